//! The changes that run every test, or every integration test.

use std::collections::BTreeMap;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::{Reason, Rules, Settings};
use crate::diff::Side;
use crate::facts::{Format, ModuleFlags, RequestKind};
use crate::modules::{Follow, Modules, Timing, files_of};
use crate::project::{Globs, Target};
use crate::select::{Selection, tests_leading_to};
use crate::snapshot::{FileId, path};

/// They choose the runtime, or how packages are installed.
const RUNTIME_FILES: [&str; 5] = [".nvmrc", ".node-version", ".tool-versions", ".npmrc", ".yarnrc.yml"];

/// The files that scripts load, directly or not, and the packages that those import, each with its importer.
pub(super) struct Loaded {
    pub files: FixedBitSet,
    pub outside: Vec<(FileId, Target)>,
}

pub(super) fn loaded_by(
    modules: &Modules,
    scripts: impl Iterator<Item = FileId>,
    follows: fn(&str) -> bool,
) -> Result<Loaded> {
    let mut loaded = Loaded { files: FixedBitSet::with_capacity(modules.snapshot().len()), outside: Vec::new() };
    let mut pending: Vec<_> = scripts.filter(|file| !loaded.files.put(file.index())).collect();
    while !pending.is_empty() {
        pending.retain(|&file| matches!(Format::of_file_name(path::file_name(modules.path(file))), Format::Script(_)));
        for module in modules.load_all(&std::mem::take(&mut pending))? {
            let file = module.file;
            let facts = module.facts();
            for (request, resolved) in
                facts.requests.iter().zip(&module.requests).filter(|(_, it)| it.timing != Timing::Heritage)
            {
                let specifier = facts.text(request.specifier);
                // `${root}/${file}` is how a tool loads whatever it is given, and names no script.
                let start = specifier.lines().next().unwrap_or_default();
                let is_anything = request.kind == RequestKind::PARTIAL
                    && start.ends_with('/')
                    && start.trim_end_matches('/').ends_with("..");
                let followed = files_of(&resolved.targets).filter(|_| !is_anything && follows(specifier));
                pending.extend(followed.filter(|file| !loaded.files.put(file.index())));
                let outside = resolved.targets.iter().filter(|it| matches!(it, Target::Package(_) | Target::Folder(_)));
                loaded.outside.extend(outside.map(|target| (file, target.clone())));
            }
        }
    }
    Ok(loaded)
}

impl Rules<'_, '_> {
    pub(super) fn add_everything(&mut self, selection: &Selection<'_>, settings: &Settings) -> Result<()> {
        let (versions, head) = (self.versions, self.versions.modules.head);
        let config = head.project.config();
        self.group_reasons(&config.run_everything)?.into_iter().for_each(|reason| self.run_everything(reason));
        self.scope.every_integration_test = self.group_reasons(&config.run_every_integration_test)?;
        self.scope.claimed.extend(self.scope.every_integration_test.iter().filter_map(|reason| reason.path.clone()));

        for change in &versions.changes {
            let is_runner = Side::BOTH.iter().any(|&side| {
                side.of(change).is_some_and(|it| versions.modules[side].project.runner_scripts().contains(&it))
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
        Ok(())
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

    /// One reason for each group and each changed file or package that it lists or loads.
    fn group_reasons(&self, groups: &BTreeMap<String, Vec<String>>) -> Result<Vec<Reason>> {
        let (versions, mut reasons) = (self.versions, Vec::new());
        for (name, patterns) in groups {
            let globs = Globs::new(patterns)?;
            reasons.extend(
                versions.changes.iter().filter(|it| globs.matches(&it.path)).map(|it| Reason::changed(name, &it.path)),
            );
            // What the scripts load differs between the snapshots only if a file went away.
            let has_removals = versions.changes.iter().any(|change| change.head.is_none());
            for side in Side::BOTH.into_iter().take(if has_removals { 2 } else { 1 }) {
                let modules = versions.modules[side];
                let loaded = loaded_by(modules, listed(modules, patterns, &globs).into_iter(), |specifier| {
                    specifier.starts_with('.')
                })?;
                // A runner loads a global's data in order to inject it, and the graph knows who reads that.
                let is_injected =
                    |at: &str| at.ends_with(".json") && modules.project.config().globals_from(at).next().is_some();
                let is_loaded = |change: &&crate::snapshot::Change| {
                    side.of(change).is_some_and(|file| loaded.files.contains(file.index()))
                        && !is_injected(&change.path)
                };
                let files = versions.changes.iter().filter(is_loaded).map(|change| Reason::changed(name, &change.path));
                let packages = loaded.outside.iter().filter_map(|(importer, target)| match target {
                    Target::Package(package)
                        if versions.packages.affects(path::parent(modules.path(*importer)), package) =>
                    {
                        Some(Reason::new(name, format!("the package {package} changed")))
                    }
                    _ => None,
                });
                for reason in files.chain(packages) {
                    reasons.extend((!reasons.contains(&reason)).then_some(reason));
                }
            }
        }
        Ok(reasons)
    }

    /// Nothing is known of what a module that does not parse declares, or did.
    fn add_touched_unparsed(&mut self) {
        for change in self.live_changes() {
            let broken = Side::BOTH.into_iter().find_map(|side| {
                let facts = self.versions.modules[side].get(side.of(change)?)?.facts();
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

/// The files that match, looked for only under each pattern's fixed start.
fn listed(modules: &Modules, patterns: &[String], globs: &Globs) -> Vec<FileId> {
    let starts = patterns
        .iter()
        .filter(|it| !it.starts_with('!'))
        .map(|it| it.trim_start_matches("./").split(['*', '?', '{', '[', '\\']).next().unwrap_or_default());
    starts
        .flat_map(|start| modules.snapshot().starting_with(start))
        .filter(|&file| globs.matches(modules.path(file)))
        .collect()
}
