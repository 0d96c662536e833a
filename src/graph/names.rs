//! One node for each name that some method waits for.

use rustc_hash::FxHashMap;

use super::program::{NodeId, Program};
use crate::facts::{Facts, LocalId, Mention, MentionFlags, MentionKind, Name, NodeFlags, NodeKind};

pub(super) struct Names<'m> {
    ids: FxHashMap<Name, NodeId>,
    /// The methods that each partly static name can be.
    patterns: FxHashMap<Pattern<'m>, Vec<NodeId>>,
    /// What methods of each name do to their arguments.
    reflects: FxHashMap<Name, u8>,
}

/// The start, a piece from the middle, and the end.
type Pattern<'m> = (&'m str, &'m str, &'m str);

fn pattern<'m>(facts: &Facts<'m>, mention: &Mention) -> Pattern<'m> {
    let (start, end) = (facts.text(mention.start), facts.text(mention.end));
    if mention.flags.contains(MentionFlags::HOLE) { (start, "", end) } else { ("", start, "") }
}

/// The names, any one of which opens the node.
pub(super) fn keys(facts: &Facts<'_>, id: LocalId) -> [Option<Name>; 3] {
    let node = facts.node(id);
    match node.kind {
        NodeKind::METHOD if !node.flags.contains(NodeFlags::IMPLICIT) => [
            Some(node.name),
            node.flags.intersects(NodeFlags::GETTER | NodeFlags::SETTER).then(|| node.name.as_key()),
            node.flags.contains(NodeFlags::SETTER).then_some(Name::ANY_SETTER),
        ],
        NodeKind::STATEMENT | NodeKind::WHOLE | NodeKind::INSTANCE | NodeKind::DECORATORS => [None; 3],
        _ => {
            let is_static = node.parent.get().is_some_and(|parent| facts.node(parent).kind == NodeKind::CLASS);
            [is_static.then(|| node.name.as_static()), None, None]
        }
    }
}

impl<'m> Names<'m> {
    pub(super) fn collect(program: &Program<'m>) -> Self {
        let mut names =
            Self { ids: FxHashMap::default(), patterns: FxHashMap::default(), reflects: FxHashMap::default() };
        let mut methods = Vec::new();
        for facts in program.ids().map(|module| &program[module].facts) {
            for id in facts.ids() {
                let node = facts.node(id);
                for key in keys(facts, id).into_iter().flatten() {
                    let next = NodeId::new(program.len() + names.ids.len());
                    if *names.ids.entry(key).or_insert(next) == next && key == node.name {
                        methods.push((facts.text(node.label), next));
                    }
                }
                if node.reflects != 0 && matches!(node.kind, NodeKind::METHOD | NodeKind::MEMBER) {
                    *names.reflects.entry(node.name).or_default() |= node.reflects;
                }
            }
            let indexed = facts.held_instances.iter().map(|held| held.field).chain([Name::CONSTRUCTOR]);
            for key in indexed.map(Name::as_indexed) {
                let next = NodeId::new(program.len() + names.ids.len());
                names.ids.entry(key).or_insert(next);
            }
            for mention in facts.mentions.iter().filter(|mention| mention.kind == MentionKind::METHOD) {
                names.patterns.entry(pattern(facts, mention)).or_default();
            }
        }
        for ((start, middle, end), matches) in &mut names.patterns {
            let fits = |(text, _): &&(&str, NodeId)| {
                text.strip_prefix(start).is_some_and(|rest| rest.ends_with(end) && rest.contains(middle))
            };
            matches.extend(methods.iter().filter(fits).map(|(_, id)| *id));
        }
        names
    }

    pub(super) fn len(&self) -> usize {
        self.ids.len()
    }

    pub(super) fn get(&self, name: Name) -> Option<NodeId> {
        self.ids.get(&name).copied()
    }

    pub(super) fn matching(&self, facts: &Facts<'m>, mention: &Mention) -> &[NodeId] {
        self.patterns.get(&pattern(facts, mention)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn reflects(&self, method: Name) -> u8 {
        self.reflects.get(&method).copied().unwrap_or_default()
    }
}
