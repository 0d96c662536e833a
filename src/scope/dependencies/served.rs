//! Whether a changed file may be part of the application that a test in a browser opens.

use anyhow::Result;

use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::{Diff, Difference, Versions, readers_of};
use crate::modules::{Follow, Modules, files_of};
use crate::resolve::WorkspaceId;
use crate::scope::caveats::every_module;
use crate::settings::roles::is_housekeeping;
use crate::snapshot::{Change, FileId};
use crate::suites::{is_test_support, snapshot_owner};

/// With `through`, the file lies outside the workspaces that are served, which are those.
pub(super) fn may_be_served(
    versions: &Versions<'_>,
    diff: &Diff,
    change: &Change,
    through: Option<&[WorkspaceId]>,
) -> Result<bool> {
    let at = &change.path;
    // Prose is seldom served, so it is left to a caveat.
    if path::extension(at) == "md"
        || is_housekeeping(at)
        || versions.packages.claims(at)
        || snapshot_owner(at).is_some()
    {
        return Ok(false);
    }
    let mut sides = Side::BOTH.into_iter().filter(|&side| diff.is_meaningful(versions, side, change));
    let Some((side, file)) = sides.find_map(|side| Some((side, change.file(side)?))) else { return Ok(false) };
    match through {
        _ if is_test_code(versions.modules[side], file)? => Ok(false),
        Some(served) => is_used_from(versions, side, file, served),
        None => Ok(true),
    }
}

/// Whether a file is a test, or something that only tests and their runners import.
fn is_test_code(modules: &Modules, file: FileId) -> Result<bool> {
    let project = &modules.project;
    if project.test_at(file).is_some() {
        return Ok(true);
    }
    // A page that only its unit test imports is still served, by its place.
    let is_support = is_test_support(modules.path(file));
    let suites = || project.suites().iter().filter(|suite| suite.opens_pages || is_support);
    let tests = project.tests().iter().filter(|test| is_support || project.suites_of(test).all(|it| it.opens_pages));
    let tools = suites().filter(|suite| !suite.opens_pages).flat_map(|suite| files_of(&suite.tooling));
    let tools = tools.filter(|&tool| is_test_support(modules.path(tool)));
    let loaded = modules.closure(tests.flat_map(|test| modules.start_files(test)).chain(tools), Follow::Imports, &[]);
    Ok(loaded.contains(file.index())
        && modules.dependents(&every_module(modules)?.0, [file], Follow::Imports).is_subset(&loaded))
}

/// Whether code of the served workspaces leads to the file, though they do not declare its workspace.
fn is_used_from(versions: &Versions<'_>, side: Side, file: FileId, served: &[WorkspaceId]) -> Result<bool> {
    let modules = versions.modules[side];
    let (files, all) = every_module(modules)?;
    let difference = Difference::File(modules.path(file).to_owned());
    let readers = readers_of(versions, side, &all).into_iter().filter(|(.., it)| *it == difference).map(|it| it.0);
    let users = modules.dependents(&files, readers.chain([file]), Follow::Runtime);
    let workspaces = modules.project.workspaces();
    let mut paths =
        users.ones().map(FileId::new).filter(|&it| modules.project.test_at(it).is_none()).map(|it| modules.path(it));
    Ok(paths.any(|at| served.contains(&workspaces.of(at))))
}
