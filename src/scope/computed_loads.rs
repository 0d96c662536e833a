//! The `dynamic-load` caveat: no test imports a changed module, while tested code loads a computed path.

use anyhow::Result;

use super::caveats::Check;
use super::{Doubt, Finding};
use crate::facts::NodeFlags;
use crate::link::reached_among;

impl Check<'_, '_> {
    pub(super) fn computed_loads(&self) -> Result<Vec<Finding>> {
        let (head, project) = (self.versions.modules.head, &self.versions.modules.head.project);
        let has_changed_code = |at: &str| self.diff.causes.iter().any(|it| it.is_declaration() && it.path == at);
        let changed = self.live.iter().map(|change| change.path.as_str());
        let unreached: Vec<_> =
            changed.filter(|&at| !self.scope.claimed.contains(at) && has_changed_code(at)).collect();
        if unreached.is_empty() {
            return Ok(Vec::new());
        }
        let is_beside = |at: &str, file| project.workspaces().of(at) == project.workspaces().of(head.path(file));
        let mut loads = Vec::new();
        for module in head.each(self.versions.explored.head).filter(|it| !project.runner_scripts().contains(&it.file)) {
            let facts = module.facts();
            let own = facts.ids().filter(|&node| facts.node(node).flags.contains(NodeFlags::LOADS_UNKNOWN));
            loads.extend(own.map(|node| (module.file, node)));
        }
        loads.retain(|&(file, _)| unreached.iter().any(|at| is_beside(at, file)));
        let loads = reached_among(head, loads)?;
        let finding = |at: &&str| {
            let &(file, node) = loads.iter().find(|&&(file, _)| is_beside(at, file))?;
            let (loader, line) = (head.path(file).to_owned(), head.get(file)?.facts().node(node).line);
            Some(Doubt::ComputedLoad { loader, line }.at(at))
        };
        Ok(unreached.iter().filter_map(finding).collect())
    }
}
