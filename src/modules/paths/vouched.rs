//! The unknown loads that the configuration vouches for.

use fixedbitset::FixedBitSet;

use super::UnknownLoad;
use crate::basics::globs::Globs;
use crate::facts::{Facts, LocalId, NodeFlags, Referent};
use crate::project::Project;
use crate::snapshot::FileId;

/// What runs the tests loads the tests, and what a function of `moduleLoaders` loads is known from its callers.
pub(super) fn drop_vouched(project: &Project, file: FileId, facts: &Facts<'_>, loads: &mut Vec<UnknownLoad>) {
    if loads.is_empty() {
        return;
    }
    let lists = |globs: &Vec<String>| Globs::new(globs).is_ok_and(|it| it.matches(project.snapshot().path(file)));
    if project.runner_scripts().contains(&file) || project.config().run_everything.values().any(lists) {
        return loads.clear();
    }
    let inside = inside_loaders(facts);
    loads.retain(|load| !inside.contains(load.node.index()));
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
