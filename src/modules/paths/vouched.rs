//! The unknown loads that the configuration vouches for.

use fixedbitset::FixedBitSet;

use super::{Entry, Resolver};
use crate::basics::globs::Globs;
use crate::facts::{Facts, LocalId, Name, NodeFlags, PathUse, Referent};
use crate::project::Project;
use crate::snapshot::FileId;

impl Resolver<'_> {
    /// What runs the tests loads the tests, what a function of `moduleLoaders` loads is known from its callers, and
    /// `loads` says it outright.
    pub(super) fn drop_vouched(&mut self, facts: &Facts<'_>) {
        let (project, own) = (self.project, self.own_path());
        let mut loads = std::mem::take(&mut self.named.unknown_loads);
        if loads.is_empty()
            || project.runner_scripts().contains(&self.file)
            || project.config().run_everything.values().any(|globs| lists(globs, own))
        {
            return;
        }
        let inside = inside_loaders(facts);
        loads.retain(|load| !inside.contains(load.node.index()));
        let Some(files) = listed_loads(project, self.file) else {
            self.named.unknown_loads = loads;
            return;
        };
        for file in files {
            self.named.entries.extend(loads.iter().map(|load| Entry {
                node: load.node,
                file,
                usage: PathUse::LOADED,
                key: Name::NONE,
            }));
        }
    }
}

fn lists(globs: &[String], at: &str) -> bool {
    Globs::new(globs).is_ok_and(|it| it.matches(at))
}

/// All that a module's computed loads can be, if `loads` says so.
pub(in crate::modules) fn listed_loads(project: &Project, file: FileId) -> Option<Vec<FileId>> {
    let (snapshot, mut listed) = (project.snapshot(), None::<Vec<_>>);
    for (loader, globs) in &project.config().loads {
        if lists(std::slice::from_ref(loader), snapshot.path(file)) {
            let (files, globs) = (listed.get_or_insert_default(), Globs::new(globs).ok().filter(|_| !globs.is_empty()));
            files
                .extend(globs.iter().flat_map(|globs| snapshot.files().filter(|&it| globs.matches(snapshot.path(it)))));
        }
    }
    listed
}

/// The configured loaders, and the code of their module that they use.
fn inside_loaders(facts: &Facts<'_>) -> FixedBitSet {
    let mut seen = FixedBitSet::with_capacity(facts.nodes.len());
    let mut pending: Vec<_> = facts.ids().filter(|&id| facts.node(id).flags.contains(NodeFlags::LOADER)).collect();
    while let Some(node) = pending.pop() {
        if node != LocalId::INIT && !seen.put(node.index()) {
            pending.extend(facts.refs_of(node).iter().filter_map(|it| match it.referent() {
                Referent::Node(used) => Some(used),
                _ => None,
            }));
            pending.extend(facts.ids().filter(|&part| facts.node(part).parent == node));
        }
    }
    seen
}
