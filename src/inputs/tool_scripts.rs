//! What the scripts around a runner load, read and start. Which of a changed file's code they use is asked later.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::Input;
use super::tooling::outside;
use super::unknown_loads::loadable;
use crate::basics::path;
use crate::facts::{PathUse, RequestKind};
use crate::modules::{Module, Modules, Timing, files_of};
use crate::resolve::is_relative;
use crate::snapshot::FileId;

/// How much of what a script names counts.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Role {
    /// Of `runEverything`, whose author lists what it uses: only its relative imports.
    Listed,
    /// It names the tests, their sources and their setup without using them. So a module or a folder counts only
    /// where it is surely read or run.
    Configuration,
    /// A global setup, a transform or a build: all that it names.
    Program,
    /// A package of the repository that one of those imports, and of which it uses little. Or a script that starts the
    /// runner, and so names and loads the tests.
    Library,
}

#[derive(Default)]
pub(super) struct Used<'m> {
    pub files: Vec<FileId>,
    /// With one for each of those files.
    pub inputs: Vec<Input<'m>>,
}

pub(super) fn used_by(modules: &Modules, scripts: impl Iterator<Item = (FileId, Role)>) -> Result<Used<'_>> {
    let (mut used, mut seen) = (Used::default(), FxHashSet::default());
    let mut pending: Vec<_> = scripts.filter(|&script| seen.insert(script)).collect();
    let by: Arc<[_]> = pending.iter().map(|&(file, _)| modules.path(file)).collect();
    while !pending.is_empty() {
        let (files, roles): (Vec<_>, Vec<_>) = std::mem::take(&mut pending).into_iter().unzip();
        let needs_paths = roles.iter().any(|&role| role != Role::Listed);
        let loaded = if needs_paths { modules.load_all(&files)? } else { modules.load_imports(&files)? };
        for (module, role) in loaded.into_iter().zip(roles) {
            used.add_imports(modules, module, role, &mut pending);
            if role != Role::Listed {
                used.add_paths(modules, module, role, &mut pending);
            }
        }
        used.files.extend(files);
        pending.retain(|&script| seen.insert(script));
    }
    used.files.sort_unstable();
    used.files.dedup();
    used.inputs.extend(used.files.iter().map(|&file| Input::Script { at: modules.path(file), by: by.clone() }));
    Ok(used)
}

impl<'m> Used<'m> {
    fn add_imports(&mut self, modules: &'m Modules, module: &'m Module, role: Role, next: &mut Vec<(FileId, Role)>) {
        let (facts, folder) = (module.facts(), path::parent(modules.path(module.file)));
        let workspace = |file| modules.project.workspaces().of(modules.path(file));
        for (request, resolved) in
            facts.requests.iter().zip(&module.requests).filter(|(_, it)| it.timing != Timing::Heritage)
        {
            let specifier = facts.text(request.specifier);
            // `${root}/${file}` is how a tool loads whatever it is given, and names no script.
            let is_anything = request.kind == RequestKind::PARTIAL
                && (specifier.ends_with('/') && specifier.trim_end_matches('/').ends_with("..")
                    || role == Role::Listed && specifier == "./");
            if !is_anything && (role != Role::Listed || is_relative(specifier)) {
                let is_library = |file| !is_relative(specifier) && workspace(file) != workspace(module.file);
                next.extend(
                    files_of(&resolved.targets).map(|file| (file, if is_library(file) { Role::Library } else { role })),
                );
            }
            self.inputs.extend(resolved.targets.iter().filter_map(|target| outside(folder, target)));
        }
    }

    fn add_paths(&mut self, modules: &'m Modules, module: &'m Module, role: Role, next: &mut Vec<(FileId, Role)>) {
        let (project, named, own) = (&modules.project, &module.named, modules.path(module.file));
        let is_data = |at: &str| {
            !project.is_setting(at)
                && !project.is_inert(at)
                && modules.snapshot().find(at).is_some_and(|it| !project.is_module(it))
        };
        let counts = |usage: PathUse, at: Option<&str>| match usage {
            _ if role == Role::Program => usage != PathUse::NAMED,
            PathUse::LOADED | PathUse::STARTED => true,
            PathUse::READ => role == Role::Configuration || at.is_some_and(is_data),
            PathUse::PASSED => at.is_some_and(is_data),
            _ => false,
        };
        for entry in named.entries.iter().filter(|it| counts(it.usage, Some(modules.path(it.file)))) {
            // A configuration names the application's page, which no unit test opens.
            let is_page = role == Role::Configuration && path::extension(modules.path(entry.file)) == "html";
            let is_rendered = entry.usage == PathUse::READ || is_page;
            next.push((entry.file, if is_rendered || role == Role::Library { Role::Library } else { Role::Program }));
        }
        for read in &named.reads {
            if read.usage == PathUse::LISTED && role != Role::Program {
                self.inputs.push(Input::Listing(read.start()));
            } else if counts(read.usage, read.is_one_file().then(|| read.start())) {
                self.inputs.push(Input::Read(read));
            }
        }
        self.inputs.extend(
            named
                .packages
                .iter()
                .map(|(_, name)| Input::PackageTypes { folder: path::parent(own), name: (&**name).into() }),
        );
        if role != Role::Library && !named.unknown_loads.is_empty() {
            let declared = project.workspaces().with_dependencies(&[project.workspaces().of(own)]);
            self.inputs.extend(declared.into_iter().flat_map(|workspace| loadable(modules, workspace)));
        }
    }
}
