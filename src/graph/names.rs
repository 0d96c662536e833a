//! One node for each name that some method waits for.

use rustc_hash::FxHashMap;

use super::program::{NodeId, Program};
use crate::facts::{Facts, LocalId, Name, NamePattern, NodeFlags, NodeKind};

pub(super) struct Names<'m> {
    ids: FxHashMap<Name, NodeId>,
    /// The methods that each partly static name can be.
    patterns: FxHashMap<Pattern<'m>, Vec<NodeId>>,
}

/// The start, a piece from the middle, and the end.
type Pattern<'m> = (&'m str, &'m str, &'m str);

fn pattern<'m>(facts: &Facts<'m>, row: &NamePattern) -> Pattern<'m> {
    (facts.text(row.start), facts.text(row.middle), facts.text(row.end))
}

/// The names that every graph has. Their nodes come first, in this order.
pub(super) const FIXED: [Name; 8] = [
    Name::ANY_PACKAGE,
    Name::LOST_TRACK,
    Name::ANY_INDEXER,
    Name::ANY_TESTER,
    Name::ANY_PROTOTYPE,
    Name::ANY_STATIC,
    Name::EARLY_SPY,
    Name::STYLES,
];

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
        let fixed = FIXED.into_iter().zip((program.len()..).map(NodeId::new));
        let mut names = Self { ids: fixed.collect(), patterns: FxHashMap::default() };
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
            }
            for row in facts.name_patterns {
                names.patterns.entry(pattern(facts, row)).or_default();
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

    pub(super) fn matching(&self, facts: &Facts<'m>, row: &NamePattern) -> &[NodeId] {
        self.patterns.get(&pattern(facts, row)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn styles(&self) -> NodeId {
        self.ids[&Name::STYLES]
    }

    pub(super) fn early_spy(&self) -> NodeId {
        self.ids[&Name::EARLY_SPY]
    }

    pub(super) fn any_indexer(&self) -> NodeId {
        self.ids[&Name::ANY_INDEXER]
    }

    pub(super) fn lost_track(&self) -> NodeId {
        self.ids[&Name::LOST_TRACK]
    }

    pub(super) fn any_package(&self) -> NodeId {
        self.ids[&Name::ANY_PACKAGE]
    }
}
