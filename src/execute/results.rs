//! What became of each test file, from the statuses of the steps and from what their drivers reported.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Agenda, Outcome, Purpose, Step};
use crate::plan::Work;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct FailedTest {
    /// Empty for an error outside any test, such as one on load.
    pub name: String,
    pub message: String,
}

/// What a driver said of a step's files.
#[derive(Default)]
pub(super) struct Reported {
    pub passed: BTreeSet<String>,
    pub failed: BTreeMap<String, Vec<FailedTest>>,
    /// An error belonged to no file, or the `.only` of one file kept others from running.
    pub is_inconclusive: bool,
}

#[derive(Default)]
pub(crate) struct Results {
    /// The files that passed in each step that has them.
    pub passed: BTreeSet<String>,
    /// Those that are known to have failed.
    pub failed: BTreeMap<String, Vec<FailedTest>>,
    /// All that did not pass: those files, any whose verdict is unknown, whole suites and type checks.
    pub unsettled: Work,
}

impl Results {
    pub(crate) fn of(agenda: &Agenda, outcomes: &[Option<Outcome>]) -> Self {
        let mut results = Self::default();
        agenda.steps().zip(outcomes).for_each(|(step, outcome)| results.add(step, outcome.as_ref()));
        for file in &results.unsettled.files {
            results.passed.remove(file);
        }
        results.unsettled.files.sort_by_key(|file| !results.failed.contains_key(file));
        results
    }

    fn add(&mut self, step: &Step, outcome: Option<&Outcome>) {
        let suite = step.suite.clone().filter(|_| outcome.is_none_or(|outcome| step.has_failed(outcome)));
        match step.purpose {
            Purpose::Tests => self.unsettled.suites.extend(suite),
            Purpose::TypeCheck(_) => return self.unsettled.type_checks.extend(suite),
            _ => return,
        }
        let Some(Outcome { status, not_run, reported }) = outcome else {
            return self.unsettled.files.extend_from_slice(&step.files);
        };
        for file in &step.files {
            let is_alone = *status != 0 && step.files.len() == 1 && step.suite.is_none();
            let failures = reported.failed.get(file).map(Vec::as_slice).or(is_alone.then_some(&[]));
            if let Some(failures) = failures.filter(|_| *status != 0) {
                let known = self.failed.entry(file.clone()).or_default();
                known.extend(Vec::from_iter(failures.iter().filter(|it| !known.contains(it)).cloned()));
            }
            // A runner that fails though no file does has its reasons, which may lie in any of them.
            let is_cleared = *status == 0 || reported.passed.contains(file) && !reported.failed.is_empty();
            match is_cleared && failures.is_none() && !reported.is_inconclusive && !not_run.contains(file) {
                true => _ = self.passed.insert(file.clone()),
                false => self.unsettled.files.push(file.clone()),
            }
        }
    }
}
