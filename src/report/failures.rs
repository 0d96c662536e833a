//! The test files that failed in a run, each with its failed tests and the changes that it reaches.

use rustc_hash::FxHashMap;
use serde::Serialize;

use super::affected::Declaration;
use super::{ERROR, printable, tell};
use crate::execute::{FailedTest, Results};
use crate::pipeline::Analysis;
use crate::suites::{TestId, TestSet};

/// How many tests and declarations of one file are listed for people. `--json` has them all.
const MOST_LISTED: usize = 8;

/// The changed declarations that each selected test reaches, kept for after the run.
#[derive(Default)]
pub(crate) struct Suspects {
    tests: FxHashMap<String, TestId>,
    declarations: Vec<(Declaration, TestSet)>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Failure {
    file: String,
    tests: Vec<FailedTest>,
    changed_declarations: Vec<Declaration>,
}

impl Suspects {
    pub(crate) fn of(analysis: &Analysis<'_>) -> Self {
        let tests = analysis.scope.tests.iter().map(|test| (analysis.test_path(test).to_owned(), test)).collect();
        let declarations = Declaration::all(analysis).into_iter().map(|(it, tests)| (it, tests.clone())).collect();
        Self { tests, declarations }
    }

    pub(super) fn failures(&self, results: &Results) -> Vec<Failure> {
        let failure = |(file, tests): (&String, &Vec<FailedTest>)| {
            let reaches = |users: &TestSet| self.tests.get(file).is_some_and(|&test| users.contains(test));
            let reached = self.declarations.iter().filter(|(_, users)| reaches(users));
            let changed_declarations = reached.map(|(it, _)| it.clone()).collect();
            Failure { file: file.clone(), tests: tests.clone(), changed_declarations }
        };
        results.failed.iter().map(failure).collect()
    }
}

impl Failure {
    pub(super) fn print(&self) {
        tell(format_args!("{ERROR}failed:{ERROR:#} {}", printable(&self.file)));
        print_some(&self.tests, |FailedTest { name, message }| {
            let parts = [name.as_str(), message.lines().next().unwrap_or_default()];
            parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(": ")
        });
        print_some(&self.changed_declarations, |it| format!("reaches {} ({}:{})", it.declaration, it.path, it.line));
    }
}

fn print_some<T>(items: &[T], line: impl Fn(&T) -> String) {
    items.iter().take(MOST_LISTED).for_each(|item| tell(format_args!("  {}", printable(&line(item)))));
    if items.len() > MOST_LISTED {
        tell(format_args!("  and {} more", items.len() - MOST_LISTED));
    }
}
