//! The suites of a repository, and what became of each file that looks like a test, for `ripple stats`.

use serde::Serialize;

use super::{count, printable, suites};
use crate::plan::SuiteSummary;
use crate::project::{Project, State};
use crate::suites::evidence::Evidence;

/// How many files outside any suite are listed for people. `--json` has them all.
const MOST_FILES: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Accounts {
    suites: Vec<SuiteRow>,
    tests_in_suites: usize,
    excluded_tests: usize,
    unaccounted_tests: usize,
    test_files: Vec<FileRow>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct SuiteRow {
    #[serde(flatten)]
    suite: SuiteSummary,
    tests: usize,
}

#[derive(Serialize)]
struct FileRow {
    path: String,
    state: &'static str,
    /// What makes it look like a test.
    evidence: &'static str,
    /// Why it has this state.
    reason: &'static str,
    suites: Vec<String>,
}

const IN_SUITE: &str = "suite";
const EXCLUDED: &str = "excluded";
const UNACCOUNTED: &str = "unaccounted";

impl Accounts {
    pub(super) fn of(project: &Project) -> Self {
        let file_row = |account: crate::project::Account| {
            let (state, reason) = match account.state {
                State::InSuite => (IN_SUITE, "a suite collects it"),
                State::Unaccounted => (UNACCOUNTED, "nothing that was read collects it or leaves it out"),
                State::LeftOut => (EXCLUDED, "the patterns of its folder's runners leave it out"),
                State::Fixture => (EXCLUDED, "it is part of a fixture"),
                State::ExcludedWorkspace => (EXCLUDED, "a `!` glob excludes its workspace"),
            };
            let evidence = match account.evidence {
                Some(Evidence::Name) => "name",
                Some(Evidence::Calls) => "calls",
                Some(Evidence::Folder) => "folder",
                None => "pattern",
            };
            let suites = account.suites.iter().map(|it| project.suites()[it.index()].title.clone()).collect();
            FileRow { path: project.snapshot().path(account.file).to_owned(), state, evidence, reason, suites }
        };
        let test_files: Vec<_> = project.accounts().into_iter().map(file_row).collect();
        let suites = project
            .numbered_suites()
            .map(|(id, suite)| SuiteRow { suite: suites::summary(suite), tests: project.tests_of(id).len() });
        let in_state = |state| test_files.iter().filter(|row| row.state == state).count();
        Self {
            suites: suites.collect(),
            tests_in_suites: in_state(IN_SUITE),
            excluded_tests: in_state(EXCLUDED),
            unaccounted_tests: in_state(UNACCOUNTED),
            test_files,
        }
    }

    pub(super) fn counts(&self) -> String {
        let Self { tests_in_suites, excluded_tests, unaccounted_tests, .. } = self;
        format!("{tests_in_suites} in suites, {excluded_tests} excluded, {unaccounted_tests} unaccounted for")
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.suites.first().map(|_| "\nSuites".to_owned()));
        for SuiteRow { suite: SuiteSummary { name, runner, command, on_request, .. }, tests } in &self.suites {
            let command = command.as_ref().map(|line| format!("the unknown command `{line}`"));
            let how = command.unwrap_or_else(|| runner.as_deref().unwrap_or("no known runner").to_owned());
            let when = if *on_request { ", on request" } else { "" };
            lines.push(printable(&format!("  {name}: {how}, {}{when}", count(*tests, "test file"))));
        }
        for (title, state) in [("Unaccounted for", UNACCOUNTED), ("Excluded", EXCLUDED)] {
            let rows: Vec<_> = self.test_files.iter().filter(|row| row.state == state).collect();
            lines.extend(rows.first().map(|_| format!("\n{title}")));
            for FileRow { path, evidence, reason, .. } in rows.iter().take(MOST_FILES) {
                lines.push(printable(&format!("  {path}: a test by its {evidence}; {reason}")));
            }
            lines.extend(rows.get(MOST_FILES).map(|_| format!("  and {} more in --json", rows.len() - MOST_FILES)));
        }
        lines
    }
}
