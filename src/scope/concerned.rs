//! The tests that a caveat may hide a link of.

use anyhow::Result;

use super::workspaces::{ROOT, workspace_of};
use super::{CaveatKind, Doubt, Finding, TestScope};
use crate::basics::sides::Side;
use crate::diff::Versions;
use crate::modules::Follow;
use crate::suites::TestSet;

impl TestScope {
    pub(crate) fn tests_in_doubt(&self, versions: &Versions<'_>) -> Result<TestSet> {
        let (project, mut tests) = (&versions.modules.head.project, TestSet::default());
        let (mut modules, mut holders) = (Vec::new(), Vec::new());
        for Finding { path, doubt } in self.findings(versions)? {
            let Some(path) = path.filter(|_| doubt.kind() <= CaveatKind::UnnamedCall) else { continue };
            match doubt {
                Doubt::Unparsed(_) | Doubt::MissingImport { .. } => modules.push(path),
                Doubt::StillImported { importer: module, .. } | Doubt::ComputedLoad { loader: module, .. } => {
                    modules.push(module);
                }
                Doubt::UnreadSetup => tests.add_all(&project.tests_where(|test| {
                    project.suites_of(test).any(|suite| suite.unread_settings.as_ref() == Some(&path))
                })),
                Doubt::UnnamedCall(unsure) => tests.add_all(&unsure),
                _ => holders.push(project.workspaces().of(&path)),
            }
        }
        let files = modules.iter().filter_map(|at| project.snapshot().find(at));
        tests.add_all(&versions.tests_leading_to(Side::Head, files, Follow::Runtime)?);
        let holders = project.workspaces().with_dependents(&holders);
        tests.add_all(
            &project.tests_where(|test| [ROOT, workspace_of(project, test)].iter().any(|it| holders.contains(it))),
        );
        Ok(tests)
    }
}
