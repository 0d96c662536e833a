//! The suites whose runner checks types, and in which a change may break a test that is not selected.
//!
//! Selection erases types. Selecting each test that could meet a type error would select nearly all, so the files
//! that the suite loads are checked once instead.

use anyhow::Result;

use crate::basics::path;
use crate::basics::sides::Side;
use crate::modules::Follow;
use crate::pipeline::Analysis;
use crate::settings::roles;
use crate::snapshot::Change;
use crate::suites::{Suite, TestSet, TypeChecker};

const TYPESCRIPT: [&str; 4] = ["ts", "tsx", "mts", "cts"];

/// `running` are the tests that will be started.
pub(crate) fn type_checks<'m>(analysis: &Analysis<'m>, running: &TestSet) -> Result<Vec<&'m Suite>> {
    let (head, versions, scope) = (analysis.head(), &analysis.versions, &analysis.scope);
    let (project, mut due) = (&head.project, Vec::new());
    for (id, suite) in project.numbered_suites().filter(|(_, suite)| suite.runs_under(&scope.asked)) {
        let Some(checker) = &suite.type_checker else { continue };
        let tests = project.tests_of(id);
        // A runner that starts all of its tests meets each error by itself.
        let is_started = tests.iter().any(|test| running.contains(test));
        let is_covered = is_started && (suite.whole_start.is_some() || *checker == TypeChecker::Tsc);
        if versions.changes.is_empty() || is_covered || tests.is_subset(running) {
            continue;
        }
        let checked = head.explore(tests.iter().flat_map(|test| head.start_files(&project[test])), Follow::Types)?;
        let workspaces = project.workspaces();
        let reach = workspaces.with_dependencies(&[workspaces.of(&suite.root)]);
        let is_near = |at: &str| {
            let mut folders = reach.iter().map(|&it| &workspaces[it].folder);
            folders.any(|folder| path::is_within(at, folder) || path::is_within(folder, path::parent(at)))
        };
        let mut is_due = !versions.packages.is_empty();
        for change in &versions.changes {
            is_due = is_due
                || change.head.is_some_and(|file| checked.contains(file.index()))
                || (is_near(&change.path) && counts_unimported(analysis, checker, change)?);
        }
        due.extend(is_due.then_some(suite));
    }
    Ok(due)
}

/// Whether a file may alter the types of others though none of them imports it now.
fn counts_unimported(analysis: &Analysis<'_>, checker: &TypeChecker, change: &Change) -> Result<bool> {
    if !TYPESCRIPT.contains(&path::extension(&change.path)) {
        return Ok(analysis.head().project.is_setting(&change.path));
    }
    let mut counts = *checker == TypeChecker::Tsc || roles::is_declaration(&change.path) || change.head.is_none();
    for side in Side::BOTH {
        let Some(file) = change.file(side).filter(|_| !counts) else { continue };
        let source = analysis.versions.modules[side].snapshot().read(file)?;
        let has = |text: &str| memchr::memmem::find(&source, text.as_bytes()).is_some();
        // A file that is no module declares globals too.
        counts = has("declare global") || has("declare module") || !(has("import") || has("export"));
    }
    Ok(counts)
}
