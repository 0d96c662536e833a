//! What `ripple run` says around the runners' own output.

use serde::Serialize;

use super::{ERROR, STRONG, count, printable, tell};
use crate::execute::{Batch, Outcome, without_known_tests};
use crate::project::Project;

#[derive(Serialize)]
pub(crate) struct Run {
    /// Whether every runner succeeded and confirmed each of its files.
    pub passed: bool,
    runs: Vec<Started>,
}

/// One start of a runner.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    runner: &'static str,
    folder: String,
    files: Vec<String>,
    status: i32,
    not_run: Vec<String>,
}

fn folder_of(batch: &Batch) -> &str {
    if batch.launch.folder.is_empty() { "." } else { &batch.launch.folder }
}

pub(crate) fn print_start(batch: &Batch) {
    let (files, runner) = (count(batch.files.len(), "test file"), batch.runner.name());
    tell(format_args!("{STRONG}running {files}{STRONG:#} with {runner} in {}", printable(folder_of(batch))));
}

/// For the due `workspaces` that no list of files stands for.
pub(crate) fn unknown_tests_notice(project: &Project, workspaces: &[String]) -> Option<String> {
    let folders = without_known_tests(project, workspaces).join(", ");
    (!folders.is_empty()).then(|| format!("also run the `test` script in {folders}, where ripple knows no test files"))
}

impl Run {
    pub(crate) fn of(outcomes: Vec<(Batch, Outcome)>) -> Self {
        let passed = outcomes.iter().all(|(_, outcome)| outcome.passed());
        let started = |(batch, outcome): (Batch, Outcome)| Started {
            runner: batch.runner.name(),
            folder: folder_of(&batch).to_owned(),
            files: batch.files,
            status: outcome.status,
            not_run: outcome.not_run,
        };
        Self { passed, runs: outcomes.into_iter().map(started).collect() }
    }

    pub(crate) fn print_summary(&self) {
        if self.runs.is_empty() {
            tell(format_args!("nothing to run"));
        }
        for Started { runner, folder, status, not_run, .. } in &self.runs {
            for file in not_run {
                tell(format_args!("{ERROR}failed:{ERROR:#} {runner} did not run {}", printable(file)));
            }
            if *status != 0 {
                tell(format_args!(
                    "{ERROR}failed:{ERROR:#} {runner} in {} ended with status {status}",
                    printable(folder)
                ));
            }
        }
    }
}
