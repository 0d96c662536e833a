//! Marks the nodes that read a changed file or load a changed package.

use rayon::prelude::*;

use super::{CauseKind, Diff, Versions};
use crate::basics::path;
use crate::basics::sides::Side;
use crate::facts::{Facts, LocalId, Name, NodeFlags, Referent, RequestId};
use crate::modules::{Module, Modules, Timing};
use crate::resolve::Target;
use crate::snapshot::Change;

/// A changed file, with the names under which code may read it.
struct Watched<'c> {
    path: &'c str,
    is_module: bool,
    /// Its name as a string without a slash, if it lies in a folder where tests run.
    bare: Option<Name>,
    /// The injected globals that hold it.
    globals: Vec<Name>,
}

fn watch<'c>(versions: &Versions<'_>, side: Side, changes: impl Iterator<Item = &'c Change>) -> Vec<Watched<'c>> {
    let project = &versions.modules[side].project;
    let watched = changes.filter_map(|change| {
        let (at, workspaces) = (change.path.as_str(), project.workspaces());
        let is_in_working_folder = workspaces.all()[workspaces.of(at).index()].folder == path::parent(at);
        let counts_for_globals = path::file_name(at) != "package.json" || versions.packages.changed_for_globals(at);
        let globals = project.config().globals_from(at).filter(|_| counts_for_globals);
        Some(Watched {
            path: at,
            is_module: project.is_module(change.file(side)?),
            bare: is_in_working_folder.then(|| Name::of(path::file_name(at))),
            globals: globals.map(Name::of).collect(),
        })
    });
    watched.collect()
}

/// The nodes that depend on what a request names. A load that is an effect counts for the whole module.
fn users(module: &Module, facts: &Facts<'_>, request: RequestId, is_effect: bool) -> Vec<LocalId> {
    if is_effect && module.requests[request.index()].timing == Timing::Static {
        return vec![LocalId::INIT];
    }
    let uses = |id: &LocalId| {
        facts.refs_of(*id).iter().any(
            |it| matches!(it.referent(), Referent::Import(import) if facts.imports[import.index()].request == request),
        )
    };
    facts.ids().filter(uses).collect()
}

/// The nodes of a module that read any of `files`, each with the file's path.
fn file_readers<'c>(modules: &Modules, module: &Module, files: &[Watched<'c>]) -> Vec<(LocalId, &'c str)> {
    let mut found = Vec::new();
    for read in &module.reads {
        found.extend(
            files.iter().filter(|file| read.covers(file.path, file.is_module)).map(|file| (read.node, file.path)),
        );
    }
    let own = modules.path(module.file);
    for file in files.iter().filter(|file| file.bare.is_some() || !file.globals.is_empty()) {
        let facts = module.facts();
        let bare = file.bare.filter(|_| path::is_within(own, path::parent(file.path)));
        for name in bare.iter().chain(&file.globals).filter(|name| facts.names.contains(name)) {
            found.extend(facts.ids().filter(|&id| facts.names_of(id).contains(name)).map(|id| (id, file.path)));
        }
    }
    for (index, resolved) in module.requests.iter().enumerate().filter(|(_, it)| it.timing != Timing::Heritage) {
        for target in resolved.targets.iter().filter(|target| matches!(target, Target::Raw(_) | Target::Folder(_))) {
            let covers = |file: &&Watched<'_>| match target {
                Target::Raw(raw) => modules.path(*raw) == file.path,
                Target::Folder(folder) => path::is_within(file.path, folder) && !modules.project.is_inert(file.path),
                _ => false,
            };
            for file in files.iter().filter(covers) {
                let nodes = users(module, &module.facts(), RequestId::new(index), matches!(target, Target::Folder(_)));
                found.extend(nodes.into_iter().map(|node| (node, file.path)));
            }
        }
    }
    for target in &module.jsx_runtimes {
        let is_inside =
            |file: &&Watched<'_>| matches!(target, Target::Folder(folder) if path::is_within(file.path, folder));
        found.extend(files.iter().filter(is_inside).map(|file| (LocalId::INIT, file.path)));
    }
    found
}

/// Those of `changes` that one of the modules reads by path.
pub(crate) fn readers_of<'c>(
    versions: &Versions<'_>,
    side: Side,
    modules: &[&Module],
    changes: &[&'c Change],
) -> Vec<&'c str> {
    let files = watch(versions, side, changes.iter().copied());
    modules
        .par_iter()
        .flat_map_iter(|module| file_readers(versions.modules[side], module, &files))
        .map(|(_, path)| path)
        .collect()
}

fn package_users<'m>(versions: &Versions<'_>, modules: &Modules, module: &'m Module) -> Vec<(LocalId, &'m str)> {
    let (facts, folder, mut found) = (module.facts(), path::parent(modules.path(module.file)), Vec::new());
    let changed = |target: &'m Target| match target {
        Target::Package(name) if versions.packages.affects(folder, name) => Some(&**name),
        _ => None,
    };
    for (index, resolved) in module.requests.iter().enumerate().filter(|(_, it)| it.timing != Timing::Heritage) {
        // An unbuilt workspace brings the packages that it declares, in its own copies.
        let has_folder = resolved.targets.iter().any(|target| matches!(target, Target::Folder(_)));
        let any_copy = |target: &'m Target| match target {
            Target::Package(name) if has_folder && versions.packages.affects_any_copy(name) => Some(&**name),
            _ => None,
        };
        for name in resolved.targets.iter().filter_map(|target| changed(target).or_else(|| any_copy(target))) {
            found.extend(users(module, &facts, RequestId::new(index), true).into_iter().map(|node| (node, name)));
        }
    }
    for name in module.jsx_runtimes.iter().filter_map(changed) {
        let with_jsx = facts.ids().filter(|&id| facts.node(id).flags.contains(NodeFlags::USES_JSX));
        found.extend(with_jsx.chain([LocalId::INIT]).map(|node| (node, name)));
    }
    found
}

pub(super) fn mark(versions: &Versions<'_>, diff: &mut Diff) {
    for side in Side::BOTH.into_iter().take(if diff.is_same_graph { 1 } else { 2 }) {
        let modules = versions.modules[side];
        let files = watch(versions, side, versions.changes.iter());
        let explored: Vec<_> = modules.each(&versions.explored[side]).collect();
        let found: Vec<Vec<_>> = explored
            .par_iter()
            .map(|module| {
                let packages =
                    if versions.packages.is_empty() { Vec::new() } else { package_users(versions, modules, module) };
                let files =
                    file_readers(modules, module, &files).into_iter().map(|(node, path)| (node, path, CauseKind::File));
                files.chain(packages.into_iter().map(|(node, name)| (node, name, CauseKind::Package))).collect()
            })
            .collect();
        for (module, found) in explored.iter().zip(found) {
            for (node, path, kind) in found {
                let cause = diff.cause(path, kind, if kind == CauseKind::Package { path } else { "" });
                diff.mark(side, module.file, node, cause);
            }
        }
    }
}
