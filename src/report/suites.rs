//! The `suites` of a selection's JSON, and the workspaces that they make due.

use super::shown_folder;
use crate::pipeline::Analysis;
use crate::plan::{PlannedSuite, SuiteSummary};
use crate::scope::SuiteScope;
use crate::suites::Suite;

pub(super) fn summary(suite: &Suite) -> SuiteSummary {
    SuiteSummary {
        name: suite.title.clone(),
        runner: suite.runner.map(|runner| runner.name().to_owned()),
        folder: shown_folder(suite.folder()).to_owned(),
        kind: suite.kind,
        script: suite.script.as_ref().map(|script| script.name.clone()),
        command: suite.command().map(str::to_owned),
        on_request: suite.is_on_request,
    }
}

/// `is_listed` leaves out the files that a time limit cuts.
pub(super) fn of(
    analysis: &Analysis<'_>,
    type_checks: &[&Suite],
    is_listed: impl Fn(&str) -> bool,
) -> Vec<PlannedSuite> {
    let planned = |SuiteScope { suite, tests, is_selected, .. }| PlannedSuite {
        suite: summary(suite),
        whole: suite.whole_start.is_some(),
        type_check: type_checks.iter().any(|it| it.title == suite.title),
        selected: is_selected,
        files: tests
            .iter()
            .map(|&test| analysis.test_path(test))
            .filter(|at| is_listed(at))
            .map(str::to_owned)
            .collect(),
    };
    analysis.scope.suites(&analysis.head().project).into_iter().map(planned).collect()
}

/// The folders of those whose `test` script must run, be it only for the types that it checks.
pub(super) fn workspaces(analysis: &Analysis<'_>, type_checks: &[&Suite]) -> Vec<String> {
    let workspaces = analysis.head().project.workspaces();
    let holders = type_checks.iter().map(|suite| &workspaces[workspaces.of(suite.folder())]);
    let mut folders = analysis.scope.workspaces(&analysis.versions);
    folders
        .extend(holders.filter(|it| it.has_test_script && !it.fans_out).map(|it| shown_folder(&it.folder).to_owned()));
    folders.sort_unstable();
    folders.dedup();
    folders
}

pub(super) fn type_notice(suite: &&Suite) -> Option<String> {
    let (checker, title) = (suite.type_checker.as_ref()?.name(), &suite.title);
    Some(format!(
        "{checker} checks types in the suite {title}, so a type error may fail tests that are not selected; \
         `ripple run` checks for that"
    ))
}
