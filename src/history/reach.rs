//! What a test reaches at the end of a range, to hold against the commits that did not select it.
//!
//! Two commits can each pass alone and fail together: one changes a function that the test does not reach,
//! and the other makes the test reach it. Selection names only the later of the two. This finds the earlier.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::{CauseKind, Mark};
use crate::facts::{Facts, LocalId, Name, NodeKind, Referent};
use crate::graph::{Graph, Site, Start};
use crate::modules::{Follow, Modules, Read, Timing};
use crate::pipeline::Analysis;
use crate::resolve::Target;
use crate::select::reached_together;
use crate::suites::Test;

/// A node, in terms that hold across snapshots. A statement has no name, so its hash stands in.
type Key<'m> = (&'m str, NodeKind, String, u64);

#[derive(Default)]
pub(crate) struct Reach<'m> {
    nodes: FxHashSet<Key<'m>>,
    loaded: FxHashSet<&'m str>,
    /// The names that reached code takes from other modules, or declares nowhere.
    bindings: FxHashSet<Name>,
    properties: FxHashSet<Name>,
    reads: Vec<&'m Read>,
    /// Each with the folder that imports it.
    packages: FxHashSet<(&'m str, &'m str)>,
    imports_missing_file: bool,
}

fn key<'m>(path: &'m str, facts: &Facts<'_>, id: LocalId) -> Key<'m> {
    let node = facts.node(id);
    (path, node.kind, facts.label(id), if node.kind == NodeKind::STATEMENT { node.hash } else { 0 })
}

impl<'m> Reach<'m> {
    pub(crate) fn of(modules: &'m Modules, test: &'m Test) -> Result<Self> {
        let files = modules.explore(modules.start_files(test), Follow::Link)?;
        let graph = Graph::link(modules, &files, &[Start::Test(test)]);
        let (is_reached, mut reach) = (reached_together(&graph, 1), Self::default());
        for module in graph.program.ids().filter(|&module| is_reached(graph.program.init(module))) {
            let (linked, path) = (&graph.program[module], graph.program.path(module));
            let is_reached = |node| is_reached(graph.program.id(Site { module, node }));
            reach.loaded.insert(path);
            linked.facts.ids().filter(|&id| is_reached(id)).for_each(|id| reach.add_node(path, &linked.facts, id));
            reach.reads.extend(linked.module.reads.iter().filter(|read| is_reached(read.node)));
            let loads = linked.module.requests.iter().filter(|request| request.timing != Timing::Heritage);
            for target in loads.flat_map(|request| &request.targets) {
                match target {
                    Target::Package(name) => _ = reach.packages.insert((path::parent(path), name)),
                    Target::Missing => reach.imports_missing_file = true,
                    _ => {}
                }
            }
        }
        Ok(reach)
    }

    fn add_node(&mut self, path: &'m str, facts: &Facts<'_>, id: LocalId) {
        self.nodes.insert(key(path, facts, id));
        self.properties.extend(facts.names_of(id));
        for reference in facts.refs_of(id) {
            self.properties.extend(reference.path());
            self.bindings.extend(match reference.referent() {
                Referent::Import(import) if facts.imports[import.index()].name != Name::NONE => {
                    Some(facts.imports[import.index()].name)
                }
                Referent::Import(_) | Referent::Global => reference.path().first().copied(),
                Referent::Node(_) => None,
            });
        }
    }

    /// The changes of one commit that the test comes to depend on, as a person would name them.
    pub(crate) fn among(&self, analysis: &Analysis<'_>) -> Vec<String> {
        let (versions, diff) = (&analysis.versions, &analysis.diff);
        let mut causes: Vec<_> = diff.marks.iter().filter(|it| self.meets(analysis, it)).map(|it| it.cause).collect();
        causes.sort_unstable();
        causes.dedup();
        let mut found: Vec<_> = causes.iter().map(|cause| diff.causes[cause.index()].describe()).collect();
        let mut others = Vec::new();
        for change in &versions.changes {
            let is_module = change.head.is_some_and(|file| analysis.head().project.is_module(file));
            let is_asset = !is_module && self.loaded.contains(change.path.as_str());
            if is_asset || self.reads.iter().any(|read| read.covers(&change.path, is_module)) {
                others.push(change.path.clone());
            }
        }
        let packages = self.packages.iter().filter(|(folder, name)| versions.packages.affects(folder, name));
        others.extend(packages.map(|(_, name)| format!("the package {name}")));
        others.retain(|other| !found.contains(other));
        others.sort_unstable();
        others.dedup();
        found.extend(others);
        found
    }

    fn meets(&self, analysis: &Analysis<'_>, mark: &Mark) -> bool {
        let modules = analysis.versions.modules[mark.side];
        let (Some(module), Some(id)) = (modules.get(mark.file), mark.node) else { return false };
        let (path, facts) = (modules.path(mark.file), module.facts());
        if mark.side == Side::Head {
            return self.loaded.contains(path) && self.nodes.contains(&key(path, &facts, id));
        }
        // What was removed cannot be reached, but it can still be asked for.
        let node = facts.node(id);
        analysis.diff.causes[mark.cause.index()].kind == CauseKind::Removed
            && match node.parent.get().filter(|&parent| parent != LocalId::INIT) {
                Some(parent) => self.properties.contains(&node.name) && self.nodes.contains(&key(path, &facts, parent)),
                None => {
                    let is_gone = || self.imports_missing_file && analysis.head().snapshot().find(path).is_none();
                    self.bindings.contains(&node.name) && (self.loaded.contains(path) || is_gone())
                }
            }
    }
}
