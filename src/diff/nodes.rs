//! Matches the nodes of one module's two versions, and finds those that differ.

use std::hash::{Hash, Hasher};

use anyhow::Result;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::{Xxh3, xxh3_64, xxh3_64_with_seed};

use super::{CauseKind, Diff, Mark, Supposed, Versions};
use crate::basics::sides::{Side, Sides};
use crate::facts::{
    BodyId, Facts, Import, LocalId, ModuleFlags, Name, NodeFlags, NodeHash, NodeKind, Referent, RequestId,
};
use crate::modules::{Entry, Module, Modules, jsx_factories};
use crate::resolve::Target;
use crate::snapshot::FileId;

/// One module in both snapshots.
pub(crate) struct Pair {
    pub files: Sides<Option<FileId>>,
    /// For each node of the head, the same node of the base.
    pub counterparts: Vec<Option<LocalId>>,
    pub is_same_shape: bool,
    has_new_settings: bool,
    differences: Vec<NodeEdit>,
}

struct NodeEdit {
    nodes: Sides<Option<LocalId>>,
    kind: CauseKind,
    is_eager: bool,
}

/// What identifies each node across versions: its place, its name, and which one of that name it is.
fn keys(facts: &Facts<'_>) -> Vec<u64> {
    let (mut keys, mut counts) = (Vec::<u64>::with_capacity(facts.nodes.len()), FxHashMap::default());
    for node in facts.nodes {
        let is_declaration = matches!(
            node.kind,
            NodeKind::FUNCTION
                | NodeKind::VARIABLE
                | NodeKind::CLASS
                | NodeKind::ENUM
                | NodeKind::NAMESPACE
                | NodeKind::MEMBER
                | NodeKind::ALIAS
        );
        let role = if is_declaration { NodeKind::VARIABLE } else { node.kind };
        let place = [
            node.parent.get().map_or(0, |parent| keys[parent.index()]),
            bytemuck::cast::<_, u8>(role).into(),
            node.name.bits().into(),
        ];
        let count = counts.entry(place).and_modify(|count| *count += 1).or_insert(0u64);
        keys.push(xxh3_64(bytemuck::bytes_of(&[place[0], place[1], place[2], *count])));
    }
    keys
}

/// Hashes a target so that it compares across snapshots.
pub(crate) fn hash_target(modules: &Modules, target: &Target, specifier: &str, state: &mut impl Hasher) {
    std::mem::discriminant(target).hash(state);
    match target {
        Target::File(file) | Target::Raw(file) => modules.path(*file).hash(state),
        Target::Folder(folder) => (folder, specifier).hash(state),
        Target::Package(name) => (name, specifier).hash(state),
        Target::Builtin | Target::Missing => specifier.trim_start_matches("node:").hash(state),
    }
}

pub(super) fn hash_request(
    modules: &Modules,
    module: &Module,
    facts: &Facts<'_>,
    id: RequestId,
    state: &mut impl Hasher,
) {
    let request = &facts.requests[id.index()];
    request.attributes.hash(state);
    facts
        .patterns_of(id)
        .iter()
        .for_each(|it| (facts.text(it.text), facts.text(it.base), facts.text(it.regex_flags), it.flags).hash(state));
    module.requests[id.index()]
        .targets
        .iter()
        .for_each(|it| hash_target(modules, it, facts.text(request.specifier), state));
    module.mocks.iter().filter(|(mocked, _)| *mocked == id).for_each(|&(_, mock)| modules.path(mock).hash(state));
}

/// Whether two modules with the same requests owe the same to their projects.
pub(super) fn resolve_alike(modules: Sides<&Modules>, module: Sides<&Module>) -> bool {
    fn all<T>(old: &[T], new: &[T], is_same: impl Fn(&T, &T) -> bool) -> bool {
        old.len() == new.len() && old.iter().zip(new).all(|(old, new)| is_same(old, new))
    }
    let Sides { base, head } = module;
    let same_file = |old: FileId, new: FileId| modules.base.path(old) == modules.head.path(new);
    let same_target = |old: &Target, new: &Target| match (old, new) {
        (Target::File(old), Target::File(new)) | (Target::Raw(old), Target::Raw(new)) => same_file(*old, *new),
        _ => old == new,
    };
    all(&base.requests, &head.requests, |old, new| {
        old.timing == new.timing && all(&old.targets, &new.targets, same_target)
    }) && all(&base.jsx_runtimes, &head.jsx_runtimes, same_target)
        && base.has_inert_jsx == head.has_inert_jsx
        && all(&base.mocks, &head.mocks, |old, new| old.0 == new.0 && same_file(old.1, new.1))
        && all(&base.named.entries, &head.named.entries, |old, new| {
            old.node == new.node && same_file(old.file, new.file)
        })
        && modules.base.project.emit(base.file) == modules.head.project.emit(head.file)
}

fn digest(write: &dyn Fn(&mut Xxh3)) -> u64 {
    let mut state = Xxh3::new();
    write(&mut state);
    state.finish()
}

/// For each import, a digest of its names and of where it leads.
pub(super) fn import_digests(modules: &Modules, module: &Module) -> Vec<u64> {
    let facts = module.facts();
    let of = |import: &Import| {
        digest(&|state| {
            (import.name, import.local).hash(state);
            hash_request(modules, module, &facts, import.request, state);
        })
    };
    facts.imports.iter().map(of).collect()
}

/// A digest of what the module's JSX is compiled to call.
pub(super) fn jsx_digest(modules: &Modules, module: &Module) -> u64 {
    let (facts, emit) = (module.facts(), modules.project.emit(module.file));
    digest(&|state| {
        module.jsx_runtimes.iter().for_each(|target| hash_target(modules, target, "", state));
        for referent in jsx_factories(&facts, emit).filter_map(|factory| factory.split('.').next()).map(Name::of) {
            for import in facts.imports.iter().filter(|import| import.local == referent) {
                (import.name, import.local).hash(state);
                hash_request(modules, module, &facts, import.request, state);
            }
        }
    })
}

/// For each node, a digest of what its text alone does not fix: the imports that it uses, and its metadata.
fn link_digests(modules: &Modules, module: &Module) -> Vec<u64> {
    let (facts, emit) = (module.facts(), modules.project.emit(module.file));
    let (imports, jsx) = (import_digests(modules, module), jsx_digest(modules, module));
    // Sums, since the order of the imports is no concern of one node.
    let mut digests: Vec<u64> = facts
        .ids()
        .map(|id| {
            let uses = facts
                .refs_of(id)
                .iter()
                .filter(|it| emit.decorator_metadata || !it.usage.contains(crate::facts::Usage::METADATA));
            let imported = uses.filter_map(|target| match target.referent() {
                Referent::Import(import) => {
                    Some(xxh3_64_with_seed(bytemuck::cast_slice(target.path()), imports[import.index()]))
                }
                _ => None,
            });
            let mut imported: Vec<_> = imported.collect();
            imported.dedup();
            imported
                .into_iter()
                .fold(if facts.node(id).flags.contains(NodeFlags::USES_JSX) { jsx } else { 0 }, u64::wrapping_add)
        })
        .collect();
    for row in facts.metadata.iter().filter(|_| emit.decorator_metadata) {
        digests[row.node.index()] = digest(&|state| (digests[row.node.index()], row.hash).hash(state));
    }
    for &Entry { node, file: entry, .. } in &module.named.entries {
        digests[node.index()] = digests[node.index()].wrapping_add(xxh3_64(modules.path(entry).as_bytes()));
    }
    digests
}

impl Pair {
    pub(super) fn compare(versions: &Versions<'_>, files: Sides<Option<FileId>>) -> Result<Self> {
        let modules = versions.modules;
        let load = |side: Side| files[side].map(|file| modules[side].load(file)).transpose();
        let mut pair = Self {
            files,
            counterparts: Vec::new(),
            is_same_shape: false,
            has_new_settings: false,
            differences: Vec::new(),
        };
        match (load(Side::Base)?, load(Side::Head)?) {
            (Some(base), Some(head)) => {
                pair.compare_nodes(modules, Sides { base, head })?;
                versions.supposed_at(modules.head.path(head.file)).for_each(|edit| pair.suppose(edit, &head.facts()));
            }
            (base, head) => {
                if let Some(module) = base.or(head) {
                    let side = if head.is_some() { Side::Head } else { Side::Base };
                    let (facts, hashes) = (module.facts(), modules[side].hashes(module.file)?);
                    let has_code =
                        |&id: &LocalId| id != LocalId::INIT || hashes[0].whole != 0 || facts.has(ModuleFlags::OPAQUE);
                    pair.differences.extend(facts.ids().filter(has_code).map(|id| NodeEdit {
                        nodes: Sides { base: base.map(|_| id), head: head.map(|_| id) },
                        kind: if head.is_some() { CauseKind::Added } else { CauseKind::Removed },
                        is_eager: true,
                    }));
                }
            }
        }
        Ok(pair)
    }

    fn compare_nodes(&mut self, modules: Sides<&Modules>, module: Sides<&Module>) -> Result<()> {
        let (before, after) = (module.base.facts(), module.head.facts());
        let emit = |side: Side| modules[side].project.emit(module[side].file).digest;
        let blob = |side: Side| modules[side].snapshot().blob(module[side].file);
        let both_are = |flag| before.has(flag) && after.has(flag);
        let is_opaque = before.has(ModuleFlags::OPAQUE) || after.has(ModuleFlags::OPAQUE);
        let has_new_bytes = is_opaque && !both_are(ModuleFlags::KEYED) && blob(Side::Base) != blob(Side::Head);
        self.is_same_shape = before.has_same_shape(&after) && resolve_alike(modules, module);
        self.has_new_settings =
            emit(Side::Base) != emit(Side::Head) && modules.head.project.is_module(module.head.file);

        let kind = |side: Side| modules[side].snapshot().kind(module[side].file);
        let hashes = match (blob(Side::Base), kind(Side::Base)) == (blob(Side::Head), kind(Side::Head)) {
            true => None,
            false => Some((modules.base.hashes(module.base.file)?, modules.head.hashes(module.head.file)?)),
        };
        let mut unmatched: FxHashMap<_, _> = keys(&before).into_iter().zip(before.ids()).collect();
        self.counterparts = keys(&after).iter().map(|key| unmatched.remove(key)).collect();
        let links = match self.is_same_shape && before.metadata.is_empty() {
            true => None,
            false => Some((link_digests(modules.base, module.base), link_digests(modules.head, module.head))),
        };
        for (head, &base) in after.ids().zip(&self.counterparts) {
            let new = after.node(head);
            let is_rebound =
                |base: LocalId| links.as_ref().is_some_and(|(old, new)| old[base.index()] != new[head.index()]);
            let (old_hash, new_hash): (NodeHash, NodeHash) = (base.zip(hashes.as_ref()))
                .map_or_else(Default::default, |(base, (old, new))| (old[base.index()], new[head.index()]));
            let has_new_eager = old_hash.eager != new_hash.eager;
            let (kind, is_eager) = match base.map(|base| (base, before.node(base))) {
                None => (CauseKind::Added, true),
                Some(_) if is_opaque && both_are(ModuleFlags::STYLESHEET) && head == LocalId::INIT => continue,
                Some((_, old)) if has_new_bytes || old.kind != new.kind => (CauseKind::Edited, true),
                Some((base, _)) if old_hash.whole != new_hash.whole => {
                    (CauseKind::Edited, has_new_eager || is_rebound(base))
                }
                Some((base, _)) if is_rebound(base) => (CauseKind::Rebound, true),
                Some(_) => continue,
            };
            let is_eager = is_eager && (base.is_none() || !new.flags.contains(NodeFlags::CALLABLE) || has_new_eager);
            self.differences.push(NodeEdit { nodes: Sides { base, head: Some(head) }, kind, is_eager });
        }
        let mut removed: Vec<_> = unmatched.into_values().collect();
        removed.sort_unstable();
        let removal =
            |base| NodeEdit { nodes: Sides { base: Some(base), head: None }, kind: CauseKind::Removed, is_eager: true };
        self.differences.extend(removed.into_iter().map(removal));
        Ok(())
    }

    fn suppose(&mut self, edit: &Supposed, facts: &Facts<'_>) {
        for head in edit.nodes(facts) {
            let Some(base) = self.counterparts[head.index()] else { continue };
            let is_eager = edit.line.is_none() || !facts.node(head).flags.contains(NodeFlags::CALLABLE);
            let nodes = Sides { base: Some(base), head: Some(head) };
            self.differences.push(NodeEdit { nodes, kind: CauseKind::Edited, is_eager });
        }
    }

    /// The nodes that both versions have, and that differ.
    pub(super) fn edited_nodes(&self) -> impl Iterator<Item = Sides<LocalId>> {
        self.differences.iter().filter_map(|difference| difference.nodes.transpose())
    }

    /// The nodes that only one version has.
    pub(crate) fn lone_nodes(&self, side: Side) -> impl Iterator<Item = LocalId> {
        self.differences.iter().filter(|it| it.nodes.transpose().is_none()).filter_map(move |it| it.nodes[side])
    }

    pub(super) fn mark(&self, modules: Sides<&Modules>, diff: &mut Diff) {
        let facts = |side: Side| Some(modules[side].get(self.files[side]?)?.facts());
        let facts = Sides { base: facts(Side::Base), head: facts(Side::Head) };
        let Some(path) = Side::BOTH.into_iter().find_map(|side| Some(modules[side].path(self.files[side]?))) else {
            return;
        };
        let is_opaque = [facts.base, facts.head]
            .iter()
            .flatten()
            .all(|it| it.has(ModuleFlags::OPAQUE) && !it.has(ModuleFlags::UNPARSED));
        let labels = Labels::new(self, &facts);
        for difference in &self.differences {
            let side = if difference.nodes.head.is_some() { Side::Head } else { Side::Base };
            let (Some(own), Some(node)) = (&facts[side], difference.nodes[side]) else { continue };
            let (label, is_own) = labels.of(side, own, node);
            let cause = match (is_opaque, is_own) {
                (true, _) => diff.cause(path, CauseKind::File, ""),
                (false, true) => diff.cause(path, difference.kind, &label),
                (false, false) => {
                    diff.cause(path, labels.kinds.get(&label).copied().unwrap_or(difference.kind), &label)
                }
            };
            for side in Side::BOTH {
                if let (Some(file), Some(node), Some(facts)) = (self.files[side], difference.nodes[side], &facts[side])
                {
                    diff.marks.push(Mark { side, file, node: Some(node), cause, is_eager: difference.is_eager });
                    if is_own {
                        diff.causes[cause.index()].add_lines(side, facts.node(node));
                    }
                }
            }
        }
        if let Some(file) = self.files.head.filter(|_| self.has_new_settings) {
            let cause = diff.cause(path, CauseKind::Settings, "");
            diff.mark(Side::Head, file, LocalId::INIT, cause);
        }
    }
}

/// Names each difference. A node that changed only along with another goes under that one's name.
struct Labels {
    /// For each side, the nodes that were added or removed.
    alone: Sides<rustc_hash::FxHashSet<LocalId>>,
    /// By the label of a parent, a member that it gained or lost.
    new_members: FxHashMap<String, String>,
    kinds: FxHashMap<String, CauseKind>,
}

impl Labels {
    fn new(pair: &Pair, facts: &Sides<Option<Facts<'_>>>) -> Self {
        let mut labels =
            Self { alone: Sides::default(), new_members: FxHashMap::default(), kinds: FxHashMap::default() };
        for difference in &pair.differences {
            let (side, alone, id) = match difference.nodes {
                Sides { base: Some(id), head: None } => (Side::Base, &mut labels.alone.base, id),
                Sides { base: None, head: Some(id) } => (Side::Head, &mut labels.alone.head, id),
                _ => continue,
            };
            let Some(facts) = &facts[side] else { continue };
            alone.insert(id);
            labels.kinds.insert(facts.label(id), difference.kind);
            if let Some(parent) =
                facts.node(id).parent.get().filter(|&it| facts.member(it, facts.node(id).name) == Some(id))
            {
                labels.new_members.entry(facts.label(parent)).or_insert_with(|| facts.label(id));
            }
        }
        labels
    }

    /// The label, and whether it is the node's own.
    fn of(&self, side: Side, facts: &Facts<'_>, id: LocalId) -> (String, bool) {
        let (node, is_alone) = (facts.node(id), self.alone[side].contains(&id));
        let owner = match (node.kind, facts.identity(id).map(|it| it.referent())) {
            (NodeKind::EXPORT, Some(Referent::Node(target))) if is_alone && self.alone[side].contains(&target) => {
                Some(facts.label(target))
            }
            (NodeKind::INSTANCE, _) if is_alone && node.body == BodyId::NONE => Some(facts.label(node.parent)),
            (NodeKind::WHOLE, _) if !is_alone && node.body == BodyId::NONE => {
                self.new_members.get(&facts.label(id)).cloned()
            }
            _ => None,
        };
        owner.map_or_else(|| (facts.label(id), true), |label| (label, false))
    }
}
