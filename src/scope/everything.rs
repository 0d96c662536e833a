//! The changes that run every test, or every integration test.

use super::{GroupReasons, Reason, Rules, Settings};
use crate::basics::path;
use crate::basics::sides::Side;
use crate::facts::ModuleFlags;
use crate::modules::Follow;
use crate::select::{Selection, tests_leading_to};

/// They choose the runtime, or how packages are installed.
const RUNTIME_FILES: [&str; 5] = [".nvmrc", ".node-version", ".tool-versions", ".npmrc", ".yarnrc.yml"];

impl Rules<'_, '_> {
    pub(super) fn add_everything(&mut self, selection: &Selection<'_>, groups: GroupReasons, settings: &Settings) {
        let (versions, head) = (self.versions, self.versions.modules.head);
        groups.everything.into_iter().for_each(|reason| self.run_everything(reason));
        self.scope.every_integration_test = groups.every_integration_test;
        self.scope.claimed.extend(self.scope.every_integration_test.iter().filter_map(|reason| reason.path.clone()));

        for change in &versions.changes {
            let is_runner = Side::BOTH.iter().any(|&side| {
                change.file(side).is_some_and(|it| versions.modules[side].project.runner_scripts().contains(&it))
            });
            if change.path == "ripple.jsonc" || settings.config_path.as_ref() == Some(&change.path) {
                self.run_everything(Reason::changed("ripple's configuration", &change.path));
            } else if RUNTIME_FILES.contains(&path::file_name(&change.path)) {
                self.govern_folder(path::parent(&change.path), true, Reason::changed("runtime settings", &change.path));
            } else if is_runner
                && !self.scope.everything.iter().any(|reason| reason.path.as_ref() == Some(&change.path))
            {
                self.run_everything(Reason::changed("test runner", &change.path));
            }
        }
        for &(script, cause) in selection.runners.iter().take(1) {
            let cause = &self.diff.causes[cause.index()];
            let detail = format!("{} uses {}", head.path(script), cause.describe());
            self.run_everything(Reason { path: Some(cause.path.clone()), ..Reason::new("test runner", detail) });
        }
        self.add_package_rules();
        self.add_touched_unparsed();
    }

    /// A setting at the root governs everything; elsewhere, the tests under its folder.
    fn govern_folder(&mut self, folder: &str, reaches_all: bool, reason: Reason) {
        let workspaces = self.versions.modules.head.project.workspaces();
        let workspace = workspaces.of(&format!("{folder}/package.json"));
        let is_workspace = workspaces.all()[workspace.index()].folder == folder;
        if folder.is_empty() || is_workspace && reaches_all {
            return self.run_everything(reason);
        }
        self.scope.whole_workspaces.extend(is_workspace.then_some(workspace));
        self.add(self.tests_where(|test| path::is_within(self.path_of(test), folder)), reason);
    }

    fn add_package_rules(&mut self) {
        let packages = &self.versions.packages;
        for (lockfile, why) in packages.unreadable() {
            let reason = Reason::new("unreadable lockfile", format!("{lockfile} changed, and {why}"));
            self.run_everything(Reason { path: Some(lockfile.clone()), ..reason });
        }
        for (folder, script) in packages.changed_test_scripts() {
            let manifest = path::join(folder, "package.json").unwrap_or_default();
            let reason = Reason::new("test script", format!("`{script}` changed in {manifest}"));
            self.govern_folder(folder, false, Reason { path: Some(manifest), ..reason });
        }
        let toolchain = &self.versions.modules.head.project.config().packages.toolchain;
        for name in toolchain.iter().filter(|name| packages.affects_any_copy(name)) {
            self.run_everything(Reason::new("toolchain", format!("the package {name} changed")));
        }
    }

    /// Nothing is known of what a module that does not parse declares, or did.
    fn add_touched_unparsed(&mut self) {
        for change in self.live_changes() {
            let broken = Side::BOTH.into_iter().find_map(|side| {
                let facts = self.versions.modules[side].get(change.file(side)?)?.facts();
                facts.has(ModuleFlags::UNPARSED).then_some((side, facts))
            });
            if let Some((side, facts)) = broken {
                let when = if side == Side::Base { " in the base" } else { "" };
                let error =
                    format!("{}:{}{when}: {}", change.path, facts.header.error_line, facts.text(facts.header.error));
                self.run_everything(Reason {
                    path: Some(change.path.clone()),
                    ..Reason::new("parse error", error.clone())
                });
                self.scope.unparsed.push((change.path.clone(), error));
            }
        }
    }

    /// A module that does not parse may use anything, so its tests join every selection.
    pub(super) fn add_unparsed(&mut self) {
        let (versions, head) = (self.versions, self.versions.modules.head);
        if self.live_changes().is_empty() {
            return;
        }
        for module in head.each(&versions.explored.head).filter(|module| module.is_unparsed) {
            let (facts, at) = (module.facts(), head.path(module.file));
            if !self.scope.unparsed.iter().any(|(known, _)| known == at) {
                let tests = tests_leading_to(versions, Side::Head, [module.file], Follow::Runtime);
                let error = format!("{at}:{}: {}", facts.header.error_line, facts.text(facts.header.error));
                self.scope.unparsed.extend((!tests.is_clear()).then(|| (at.to_owned(), error.clone())));
                self.add(tests, Reason::new("parse error", format!("it loads {error}")));
            }
        }
    }
}
