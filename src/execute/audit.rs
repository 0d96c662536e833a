//! Holds a plan against the results of a full run.

use std::collections::BTreeSet;

use serde::Serialize;

use super::junit::Results;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Audit {
    /// Failures that the plan would have run.
    pub selected_failures: Vec<Failure>,
    /// Failures that it would have left out.
    pub missed_failures: Vec<Failure>,
    /// Failures that may be either, since their file is not known.
    pub unattributed_failures: Vec<Failure>,
    /// Selected files that no report has: the run was not a full one, or its reports name no files.
    pub selected_without_results: Vec<String>,
    pub reported_files: usize,
    pub unattributed_tests: usize,
    pub total_seconds: f64,
    /// Of the files that the plan leaves out. Unattributed time never counts as saved.
    pub saved_seconds: f64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Failure {
    /// A repository path; for an unattributed failure, the name in the report.
    pub file: String,
    pub tests: Vec<String>,
    /// The files that an ambiguous name may mean.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub candidates: Vec<String>,
}

impl Audit {
    /// `selected` is every file that the plan runs. `runs_everything` says that its selection is off.
    pub(crate) fn of(selected: &[&str], runs_everything: bool, results: &Results) -> Self {
        let selected: BTreeSet<_> = selected.iter().copied().collect();
        let is_selected = |path: &str| runs_everything || selected.contains(path);
        let mut audit = Self { reported_files: results.files.len(), ..Self::default() };
        for (path, tally) in &results.files {
            audit.total_seconds += tally.seconds;
            if !is_selected(path) {
                audit.saved_seconds += tally.seconds;
            }
            if !tally.failures.is_empty() {
                let list = if is_selected(path) { &mut audit.selected_failures } else { &mut audit.missed_failures };
                list.push(Failure { file: path.clone(), tests: tally.failures.clone(), candidates: Vec::new() });
            }
        }
        for unsure in &results.unattributed {
            audit.total_seconds += unsure.tally.seconds;
            audit.unattributed_tests += unsure.tally.tests;
            // An ambiguous name does not matter where the plan treats all its candidates alike.
            let all =
                |wanted| !unsure.candidates.is_empty() && unsure.candidates.iter().all(|p| is_selected(p) == wanted);
            let list = if runs_everything || all(true) {
                &mut audit.selected_failures
            } else if all(false) {
                &mut audit.missed_failures
            } else {
                &mut audit.unattributed_failures
            };
            if !unsure.tally.failures.is_empty() {
                let (tests, candidates) = (unsure.tally.failures.clone(), unsure.candidates.clone());
                list.push(Failure { file: unsure.name.clone(), tests, candidates });
            }
        }
        let unreported = selected.into_iter().filter(|path| !results.files.contains_key(*path));
        audit.selected_without_results = unreported.map(str::to_owned).collect();
        audit
    }

    /// Whether the plan is known to have run every test that failed.
    pub(crate) fn holds(&self) -> bool {
        self.missed_failures.is_empty() && self.unattributed_failures.is_empty()
    }
}
