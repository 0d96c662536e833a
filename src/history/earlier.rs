//! A test's inputs at the end of a range, to hold against the commits that did not select it.
//!
//! Two commits can each pass alone and fail together: one changes a function that the test does not reach,
//! and the other makes the test reach it. Selection names only the later of the two. This finds the earlier.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::basics::sides::Side;
use crate::diff::{CauseId, CauseKind, Difference, Mark};
use crate::facts::{Facts, LocalId, Name, NodeKind, Referent};
use crate::inputs::{self, Dependencies, Input};
use crate::modules::{Modules, Timing};
use crate::pipeline::Analysis;
use crate::resolve::Target;
use crate::snapshot::FileId;
use crate::suites::TestId;

/// A node, in terms that hold across snapshots. A statement has no name, so its hash stands in.
type Key<'m> = (&'m str, NodeKind, String, u64);

#[derive(Default)]
pub(crate) struct FinalInputs<'m> {
    nodes: FxHashSet<Key<'m>>,
    loaded: FxHashSet<&'m str>,
    /// The names that reached code takes from other modules, or declares nowhere.
    bindings: FxHashSet<Name>,
    properties: FxHashSet<Name>,
    /// All that is no node.
    others: Vec<Input<'m>>,
    imports_missing_file: bool,
}

fn key<'m>(modules: &'m Modules, file: FileId, id: LocalId) -> Result<Key<'m>> {
    let facts = modules.load(file)?.facts();
    let kind = facts.node(id).kind;
    let hash = if kind == NodeKind::STATEMENT { modules.hashes(file)?[id.index()].whole } else { 0 };
    Ok((modules.path(file), kind, facts.label(id), hash))
}

impl<'m> FinalInputs<'m> {
    pub(crate) fn of(modules: &'m Modules, test: TestId) -> Result<Self> {
        let mut all = Self::default();
        for (_, input) in inputs::of_test(modules, &Dependencies::of(modules, None)?, test)? {
            let Input::Node(file, node) = input else {
                all.others.push(input);
                continue;
            };
            let (module, path) = (modules.load(file)?, modules.path(file));
            all.nodes.insert(key(modules, file, node)?);
            all.add_uses(&module.facts(), node);
            if all.loaded.insert(path) {
                let mut loads = module.requests.iter().filter(|request| request.timing != Timing::Heritage);
                all.imports_missing_file |= loads.any(|request| request.targets.contains(&Target::Missing));
                // An asset that no test loaded at that commit has no mark there.
                all.others.extend((!modules.project.is_module(file)).then_some(Input::File(path)));
            }
        }
        Ok(all)
    }

    fn add_uses(&mut self, facts: &Facts<'_>, id: LocalId) {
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

    /// The changes of one commit that the test comes to depend on.
    pub(crate) fn among(&self, analysis: &Analysis<'_>) -> Result<(BTreeSet<CauseId>, BTreeSet<Difference>)> {
        let (mut causes, mut differences) = (BTreeSet::new(), BTreeSet::new());
        for mark in &analysis.diff.marks {
            causes.extend(self.meets(analysis, mark)?.then_some(mark.cause));
        }
        for input in &self.others {
            differences.extend(analysis.differences(Side::Head, input)?);
        }
        Ok((causes, differences))
    }

    fn meets(&self, analysis: &Analysis<'_>, mark: &Mark) -> Result<bool> {
        let modules = analysis.versions.modules[mark.side];
        let (Some(module), Some(id)) = (modules.get(mark.file), mark.node) else { return Ok(false) };
        let (path, facts) = (modules.path(mark.file), module.facts());
        if mark.side == Side::Head {
            return Ok(self.loaded.contains(path) && self.nodes.contains(&key(modules, mark.file, id)?));
        }
        // What was removed cannot be reached, but it can still be asked for.
        let node = facts.node(id);
        Ok(analysis.diff.causes[mark.cause.index()].kind == CauseKind::Removed
            && match node.parent.get().filter(|&parent| parent != LocalId::INIT) {
                Some(parent) => {
                    self.properties.contains(&node.name) && self.nodes.contains(&key(modules, mark.file, parent)?)
                }
                None => {
                    let is_gone = || self.imports_missing_file && analysis.head().snapshot().find(path).is_none();
                    self.bindings.contains(&node.name) && (self.loaded.contains(path) || is_gone())
                }
            })
    }
}
