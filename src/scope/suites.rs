//! The changes that run a runner's whole project: its configuration, its tooling and its setup packages.

use anyhow::Result;

use super::groups::loaded_by;
use super::{Reason, Rules};
use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::CauseKind;
use crate::modules::files_of;
use crate::resolve::Target;
use crate::select::same_test;
use crate::suites::{Suite, SuiteId, Test};

impl Rules<'_, '_> {
    pub(super) fn add_suites(&mut self) -> Result<()> {
        let versions = self.versions;
        let resolves_alike = versions.modules.head.resolves_like(versions.modules.base);
        for side in Side::BOTH.into_iter().take(if resolves_alike { 1 } else { 2 }) {
            let mut by_reason: Vec<(Reason, Vec<SuiteId>)> = Vec::new();
            for (index, suite) in versions.modules[side].project.suites().iter().enumerate() {
                for reason in self.suite_reasons(side, suite)? {
                    match by_reason.iter_mut().find(|(known, _)| *known == reason) {
                        Some((_, suites)) => suites.push(SuiteId::new(index)),
                        None => by_reason.push((reason, vec![SuiteId::new(index)])),
                    }
                }
            }
            for (reason, suites) in by_reason {
                let is_served = |test: &Test| {
                    same_test(versions, side, test)
                        .is_some_and(|it| it.suites.iter().any(|suite| suites.contains(suite)))
                };
                self.add_governed(self.tests_where(is_served), reason);
            }
        }
        if !resolves_alike {
            let reason =
                Reason::new("runner configuration", "the settings or setup files of its project changed".to_owned());
            let mut tests = self.tests_where(|test| {
                self.settings_of(Side::Base, test).is_some_and(|old| Some(old) != self.settings_of(Side::Head, test))
            });
            if !self.scope.everything.is_empty() {
                tests.clear();
            }
            self.add_governed(tests, reason);
        }
        Ok(())
    }

    /// What a test's suites take from `package.json`, and the paths of their setup files.
    fn settings_of(&self, side: Side, test: &Test) -> Option<Vec<(u64, Vec<&str>)>> {
        let modules = self.versions.modules[side];
        let suites =
            same_test(self.versions, side, test)?.suites.iter().map(|suite| &modules.project.suites()[suite.index()]);
        Some(
            suites
                .map(|suite| (suite.settings_digest, files_of(&suite.setup).map(|file| modules.path(file)).collect()))
                .collect(),
        )
    }

    fn suite_reasons(&self, side: Side, suite: &Suite) -> Result<Vec<Reason>> {
        let (versions, modules) = (self.versions, self.versions.modules[side]);
        let loaded = loaded_by(modules, files_of(&suite.tooling), |_| true)?;
        let direct = suite.tooling.iter().chain(&suite.setup).map(|target| (suite.root.as_str(), target));
        let outside: Vec<_> =
            direct.chain(loaded.outside.iter().map(|(file, it)| (path::parent(modules.path(*file)), it))).collect();
        let mut reasons = Vec::new();
        for change in &versions.changes {
            let file = change.file(side);
            let is_listed = file.is_some_and(|file| {
                suite.tooling.iter().any(|it| matches!(it, Target::File(own) | Target::Raw(own) if *own == file))
            });
            let is_loaded = file.is_some_and(|file| {
                loaded.files.contains(file.index()) && self.is_meaningful(side, file, &change.path)
            });
            let is_inside = |(_, target): &(&str, &Target)| matches!(target, Target::Folder(folder) if path::is_within(&change.path, folder));
            let is_in_folder = outside.iter().any(is_inside) && !modules.project.is_inert(&change.path);
            if is_listed || is_loaded || is_in_folder || suite.triggers.matches(&change.path) {
                reasons.push(Reason::changed("runner configuration", &change.path));
            }
        }
        for (folder, target) in outside.iter().filter(|_| !versions.packages.is_empty()) {
            if let Target::Package(name) = target
                && versions.packages.affects(folder, name)
            {
                reasons.push(Reason::new("test runner", format!("the package {name} changed")));
            }
        }
        Ok(reasons)
    }

    /// Whether a changed file differs in more than comments, layout and types, as far as is known.
    pub(super) fn is_meaningful(&self, side: Side, file: crate::snapshot::FileId, at: &str) -> bool {
        let project = &self.versions.modules[side].project;
        !project.is_module(file)
            || project.is_inert(at)
            || self.diff.seeds(side).any(|seed| seed == file)
            || self.diff.causes.iter().any(|cause| cause.path == at && cause.kind != CauseKind::File)
    }
}
