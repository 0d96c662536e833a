//! The unknown loads that the configuration vouches for.

use fixedbitset::FixedBitSet;

use super::{Entry, Resolver};
use crate::basics::globs::Globs;
use crate::facts::{Facts, LocalId, NodeFlags, PathUse, Referent};

impl Resolver<'_> {
    /// What runs the tests loads the tests, what a function of `moduleLoaders` loads is known from its callers, and
    /// `loads` says it outright.
    pub(super) fn drop_vouched(&mut self, facts: &Facts<'_>) {
        let (project, own) = (self.project, self.own_path());
        let mut loads = std::mem::take(&mut self.named.unknown_loads);
        let lists = |globs: &[String]| Globs::new(globs).is_ok_and(|it| it.matches(own));
        if loads.is_empty()
            || project.runner_scripts().contains(&self.file)
            || project.config().run_everything.values().any(|globs| lists(globs))
        {
            return;
        }
        let inside = inside_loaders(facts);
        loads.retain(|load| !inside.contains(load.node.index()));
        let mut vouched =
            project.config().loads.iter().filter(|(glob, _)| lists(std::slice::from_ref(glob))).peekable();
        if vouched.peek().is_none() {
            self.named.unknown_loads = loads;
            return;
        }
        for globs in vouched.filter(|(_, globs)| !globs.is_empty()).filter_map(|(_, globs)| Globs::new(globs).ok()) {
            for file in project.snapshot().files().filter(|&file| globs.matches(project.snapshot().path(file))) {
                self.named.entries.extend(loads.iter().map(|load| Entry {
                    node: load.node,
                    file,
                    usage: PathUse::LOADED,
                }));
            }
        }
    }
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
