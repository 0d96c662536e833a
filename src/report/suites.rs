//! The `suites` of a selection's JSON.

use super::shown_folder;
use crate::pipeline::Analysis;
use crate::plan::PlannedSuite;
use crate::scope::SuiteScope;

/// `is_listed` leaves out the files that a time limit cuts.
pub(super) fn of(analysis: &Analysis<'_>, is_listed: impl Fn(&str) -> bool) -> Vec<PlannedSuite> {
    let planned = |SuiteScope { suite, tests, is_selected, .. }| PlannedSuite {
        name: suite.title.clone(),
        runner: suite.runner.map(|runner| runner.name().to_owned()),
        folder: shown_folder(suite.folder()).to_owned(),
        kind: suite.kind,
        script: suite.script.as_ref().map(|script| script.name.clone()),
        command: suite.command().map(str::to_owned),
        whole: suite.whole_start.is_some(),
        on_request: suite.is_on_request,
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
