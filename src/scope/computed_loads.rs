//! The `dynamic-load` caveat: no test imports a changed module, and tests run because a computed path may be it.

use anyhow::Result;

use super::caveats::Check;
use super::{Doubt, Finding, Reason};
use crate::diff::Difference;
use crate::inputs::InputKind;
use crate::inputs::unknown_loads::reached_loads;

impl Check<'_, '_> {
    pub(super) fn computed_loads(&self) -> Result<Vec<Finding>> {
        let (head, mut findings) = (self.versions.modules.head, Vec::new());
        for (tests, reason) in &self.scope.added {
            if let Reason::Input(InputKind::ComputedLoad, Difference::File(at)) = reason
                && let Some(file) = head.snapshot().find(at)
                && !self.versions.explored.head.contains(file.index())
            {
                let unbounded = reached_loads(head)?.iter().filter(|load| load.passed.is_none());
                let widest = unbounded.max_by_key(|load| load.tests.common_with(tests).len());
                let doubt =
                    widest.map(|it| Doubt::ComputedLoad { loader: head.path(it.file).to_owned(), line: it.line });
                findings.extend(doubt.map(|doubt| doubt.at(at)));
            }
        }
        Ok(findings)
    }
}
