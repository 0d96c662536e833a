//! Finds the edits that lie wholly inside functions, and so show only to whoever calls those.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::nodes::{Pair, hash_request, import_digests, jsx_digest};
use crate::basics::sides::{Side, Sides};
use crate::facts::{Layer, LocalId, ModuleFlags, Name, Position, RequestId, name_is};
use crate::modules::{Module, Modules};
use crate::resolve::Target;

/// A node that differs in nothing but the bodies of some of its functions.
pub(crate) struct BodyEdit {
    pub nodes: Sides<LocalId>,
    /// The outermost that differ, as the base has them.
    pub functions: Vec<Position>,
    /// What the rest of the node spells, and the names that it imports under those.
    pub kept_words: FxHashSet<Name>,
}

impl Pair {
    pub(crate) fn body_edits(&self, modules: Sides<&Modules>) -> Result<Vec<BodyEdit>> {
        let Some(files) = self.files.transpose() else { return Ok(Vec::new()) };
        let module = Sides { base: modules.base.load(files.base)?, head: modules.head.load(files.head)? };
        let facts = module.map(|it| it.facts());
        let mut edited = self.edited_nodes().peekable();
        if edited.peek().is_none() || facts.both().iter().any(|it| it.has(ModuleFlags::OPAQUE)) {
            return Ok(Vec::new());
        }
        let Some(rebound) = rebound_names(modules, module) else { return Ok(Vec::new()) };
        let layers = Sides { base: modules.base.layers(files.base)?, head: modules.head.layers(files.head)? };
        let edit = |nodes: Sides<LocalId>| {
            let mut edit = BodyEdit { nodes, functions: Vec::new(), kept_words: FxHashSet::default() };
            edit.compare(of_node(&layers.base, nodes.base), of_node(&layers.head, nodes.head), &rebound)?;
            let imports = facts.both().into_iter().flat_map(|facts| facts.imports);
            let imported: Vec<_> = imports.filter(|it| edit.kept_words.contains(&it.local)).map(|it| it.name).collect();
            edit.kept_words.extend(imported);
            (!edit.functions.is_empty() && links_alike(modules, module, nodes)).then_some(edit)
        };
        Ok(edited.filter_map(edit).collect())
    }
}

fn of_node(layers: &[Layer], node: LocalId) -> &[Layer] {
    let rest = &layers[layers.partition_point(|layer| layer.node() < node)..];
    &rest[..rest.partition_point(|layer| layer.node() == node)]
}

impl BodyEdit {
    /// Layers that are alike have as many functions in them, so the two lists stay in step.
    /// `None` if the node differs outside its functions.
    fn compare(&mut self, mut base: &[Layer], mut head: &[Layer], rebound: &FxHashSet<Name>) -> Option<()> {
        while let Some((old, new)) = base.first().zip(head.first()) {
            let mut skipped = Sides { base: 1, head: 1 };
            if old.hash == new.hash && !old.words.iter().any(|word| rebound.contains(word)) {
                self.kept_words.extend(&old.words);
            } else {
                skipped = Sides { base: 1 + old.inner as usize, head: 1 + new.inner as usize };
                if base[..skipped.base].iter().chain(&head[..skipped.head]).any(may_be_hoisted) {
                    return None;
                }
                self.functions.push(old.function?.parameters);
            }
            (base, head) = (&base[skipped.base..], &head[skipped.head..]);
        }
        Some(())
    }
}

/// A compiler moves `vi.mock(…)` and `import.meta.glob(…)` out of a function, whether or not that is called.
fn may_be_hoisted(layer: &Layer) -> bool {
    let has = |is_wanted: fn(Name) -> bool| layer.words.iter().any(|&word| is_wanted(word));
    has(|it| name_is!(it, "vi" | "vitest" | "jest")) && has(|it| name_is!(it, "mock" | "unmock" | "hoisted"))
        || has(|it| name_is!(it, "glob")) && has(|it| name_is!(it, "eager"))
}

/// The names that are imported in one version only, or from elsewhere. `None` if a load without a name goes otherwise.
fn rebound_names(modules: Sides<&Modules>, module: Sides<&Module>) -> Option<FxHashSet<Name>> {
    let requests = |side: Side| {
        let (facts, mut by_text) = (module[side].facts(), FxHashMap::default());
        for (index, request) in facts.requests.iter().enumerate() {
            let mut digest = xxhash_rust::xxh3::Xxh3::new();
            hash_request(modules[side], module[side], &facts, RequestId::new(index), &mut digest);
            let is_missing = module[side].requests[index].targets.contains(&Target::Missing);
            let all: &mut Vec<_> = by_text.entry((facts.text(request.specifier), request.kind)).or_default();
            all.extend(Some((digest.digest(), is_missing)).filter(|it| !all.contains(it)));
        }
        by_text
    };
    let before = requests(Side::Base);
    // Vite fails a module that names a missing file, even in a function that never runs.
    let is_alike = requests(Side::Head)
        .iter()
        .all(|(text, now)| before.get(text).map_or(now.iter().all(|(_, is_missing)| !is_missing), |then| then == now));
    let bindings = |side: Side| -> FxHashSet<_> {
        let locals = module[side].facts().imports.iter().map(|import| import.local);
        locals.zip(import_digests(modules[side], module[side])).collect()
    };
    is_alike
        .then(|| bindings(Side::Base).symmetric_difference(&bindings(Side::Head)).map(|&(local, _)| local).collect())
}

/// Whether the rest that a node's text does not fix is the same: its kind, its JSX, its metadata, and the files that it may run.
fn links_alike(modules: Sides<&Modules>, module: Sides<&Module>, nodes: Sides<LocalId>) -> bool {
    let links = |side: Side| {
        let (facts, is_own) = (module[side].facts(), |node: LocalId| node == nodes[side]);
        let metadata: Vec<_> = facts.metadata.iter().filter(|row| is_own(row.node)).map(|row| row.hash).collect();
        let entries = module[side].named.entries.iter().filter(|entry| is_own(entry.node));
        let entries: Vec<_> = entries.map(|entry| modules[side].path(entry.file)).collect();
        (facts.node(nodes[side]).kind, metadata, entries, jsx_digest(modules[side], module[side]))
    };
    links(Side::Base) == links(Side::Head)
}
