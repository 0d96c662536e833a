//! The `dynamic-load` caveat: no test imports a changed module, and tests run because a computed path may be it.

use anyhow::Result;

use super::caveats::Check;
use super::{Doubt, Finding, Reason};
use crate::diff::Difference;
use crate::inputs::InputKind;
use crate::inputs::unknown_loads::{loading, reached_loads};

impl Check<'_, '_> {
    pub(super) fn computed_loads(&self) -> Result<Vec<Finding>> {
        let (head, mut findings) = (self.versions.modules.head, Vec::new());
        for (_, reason) in &self.scope.added {
            if let Reason::Input(InputKind::ComputedLoad, Difference::File(at)) = reason
                && let Some(file) = head.snapshot().find(at)
                && !self.versions.explored.head.contains(file.index())
            {
                let workspace = head.project.workspaces().of(at);
                let widest = reached_loads(head)?.iter().max_by_key(|load| loading(head, load, workspace).len());
                let doubt =
                    widest.map(|it| Doubt::ComputedLoad { loader: head.path(it.file).to_owned(), line: it.line });
                findings.extend(doubt.map(|doubt| doubt.at(at)));
            }
        }
        Ok(findings)
    }
}
