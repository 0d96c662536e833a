//! What `ripple run` says around the runners' own output.

use anyhow::Result;
use serde::Serialize;

use super::{ERROR, STRONG, count, print_notices, printable, shown_folder, tell};
use crate::execute::{Batch, Outcome, Whole, without_known_tests};
use crate::project::Project;

#[derive(Serialize)]
pub(crate) struct Run {
    /// Whether every runner succeeded and confirmed each of its files.
    pub passed: bool,
    runs: Vec<Started>,
    /// Selected files that no known command runs. They do not alter `passed`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unrunnable: Vec<String>,
    /// Selected suites that were not asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waiting: Vec<String>,
}

/// One start of a runner.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    /// The command line, where no runner is known.
    runner: String,
    /// The suite that was started whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<String>,
    folder: String,
    files: Vec<String>,
    status: i32,
    not_run: Vec<String>,
}

/// For the due `workspaces` that no list of files stands for.
pub(crate) fn unknown_tests_notice(project: &Project, workspaces: &[String]) -> Option<String> {
    let folders = without_known_tests(project, workspaces).join(", ");
    (!folders.is_empty()).then(|| format!("also run the `test` script in {folders}, where ripple knows no test files"))
}

impl Run {
    pub(crate) fn new(unrunnable: Vec<String>, waiting: Vec<String>) -> Self {
        Self { passed: true, runs: Vec::new(), unrunnable, waiting }
    }

    /// Announces a batch, has `start` run it, and keeps the outcome.
    pub(crate) fn batch(&mut self, batch: &Batch, start: impl FnOnce() -> Result<Outcome>) -> Result<()> {
        let (files, runner) = (count(batch.files.len(), "test file"), batch.runner.name());
        let folder = shown_folder(&batch.launch.folder);
        tell(format_args!("{STRONG}running {files}{STRONG:#} with {runner} in {}", printable(folder)));
        self.add(runner.to_owned(), None, folder, &batch.files, start()?);
        Ok(())
    }

    pub(crate) fn whole(&mut self, whole: &Whole, start: impl FnOnce() -> Result<Outcome>) -> Result<()> {
        let (line, folder) = (whole.command_line(), shown_folder(whole.folder()));
        let how = printable(&format!("with `{line}` in {folder}"));
        tell(format_args!("{STRONG}running all of {}{STRONG:#} {how}", printable(&whole.title)));
        let runner = whole.runner.map_or(line, |runner| runner.name().to_owned());
        self.add(runner, Some(whole.title.clone()), folder, &whole.files, start()?);
        Ok(())
    }

    fn add(&mut self, runner: String, suite: Option<String>, folder: &str, files: &[String], outcome: Outcome) {
        self.passed &= outcome.passed();
        let Outcome { status, not_run } = outcome;
        self.runs.push(Started { runner, suite, folder: folder.to_owned(), files: files.to_vec(), status, not_run });
    }

    pub(crate) fn print_summary(&self) {
        if self.runs.is_empty() {
            tell(format_args!("nothing to run"));
        }
        let unrunnable = self.unrunnable.iter();
        let mut notices: Vec<_> = unrunnable
            .map(|file| {
                format!("{file} is selected, but no known command runs it; declare its suite in `tests.suites`")
            })
            .collect();
        notices.extend(self.waiting.first().map(|first| {
            format!("selected, but run only when asked for, as with `--suite {first}`: {}", self.waiting.join(", "))
        }));
        print_notices(&notices);
        for Started { runner, folder, status, not_run, .. } in &self.runs {
            let runner = printable(runner);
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
