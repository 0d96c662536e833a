//! What four ways of choosing tests would run for one commit.

use anyhow::Result;
use serde::Serialize;

use crate::basics::sides::Side;
use crate::explain::{Attribution, Ground, Label};
use crate::modules::Follow;
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::suites::TestSet;

/// A value for each strategy. Each strategy runs all that the next one does.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Strategies<T> {
    pub everything: T,
    /// The tests that import a changed file, for its types or its values.
    pub file_imports: T,
    /// The tests that load a changed file.
    pub file_loads: T,
    pub ripple: T,
}

impl<T> Strategies<T> {
    pub(crate) fn from_fn(value: impl FnMut(usize) -> T) -> Self {
        let [everything, file_imports, file_loads, ripple] = std::array::from_fn(value);
        Self { everything, file_imports, file_loads, ripple }
    }

    /// Widest first.
    pub(crate) fn each(&self) -> [&T; 4] {
        [&self.everything, &self.file_imports, &self.file_loads, &self.ripple]
    }
}

/// What one commit costs.
pub(crate) struct Outcome {
    /// Of all test cases, from 0 to 1.
    pub shares: Strategies<f64>,
    pub files: Strategies<usize>,
    /// Why every test runs. Empty while selection is on.
    pub everything: Vec<Reason>,
    pub tests: Vec<String>,
    pub changed_files: usize,
    pub declarations: Vec<Declaration>,
    pub attribution: Attribution,
}

pub(crate) struct Declaration {
    pub path: String,
    pub label: String,
    /// What it alone would select.
    pub share: f64,
}

/// A test file weighs as much as its test cases.
pub(super) struct Weights {
    by_test: Vec<u32>,
    total: f64,
}

impl Weights {
    pub(super) fn of(analysis: &Analysis<'_>) -> Self {
        let by_test: Vec<_> = analysis.head().project.numbered_tests().map(|(it, _)| analysis.test_count(it)).collect();
        let total: f64 = analysis.scope.eligible.iter().map(|test| f64::from(by_test[test.index()])).sum();
        Self { by_test, total: total.max(1.0) }
    }

    pub(super) fn share(&self, tests: &TestSet) -> f64 {
        tests.iter().map(|test| u64::from(self.by_test[test.index()])).sum::<u64>() as f64 / self.total
    }
}

/// Ripple's share in an [`Outcome`], without the work for the rest.
pub(crate) fn share_run(analysis: &Analysis<'_>) -> f64 {
    if analysis.scope.selects() { Weights::of(analysis).share(&analysis.scope.tests) } else { 1.0 }
}

impl Outcome {
    pub(crate) fn of(analysis: &Analysis<'_>, name: fn(Ground<'_>) -> Label) -> Result<Self> {
        let (scope, all) = (&analysis.scope, &analysis.scope.eligible);
        let mut importers = scope.by_file.clone();
        if !all.is_subset(&importers) {
            importers.add_all(&type_importers(analysis)?.common_with(all));
        }
        let weights = Weights::of(analysis);
        let sets = [all, &importers, &scope.by_file, &scope.tests];
        let share = |index: usize| if index == 0 || !scope.selects() { 1.0 } else { weights.share(sets[index]) };
        let causes = analysis.diff.causes.iter().zip(&analysis.selection.by_cause);
        let declarations = causes.filter(|(cause, _)| cause.is_declaration()).map(|(cause, tests)| Declaration {
            path: cause.path.clone(),
            label: cause.label.clone(),
            share: weights.share(&tests.common_with(all)),
        });
        Ok(Self {
            shares: Strategies::from_fn(share),
            files: Strategies::from_fn(|index| sets[index].len()),
            everything: scope.everything.clone(),
            tests: scope.tests.iter().map(|test| analysis.test_path(test).to_owned()).collect(),
            changed_files: analysis.versions.changes.len(),
            declarations: declarations.collect(),
            attribution: Attribution::of(analysis, name, |tests| weights.share(tests)),
        })
    }
}

/// The tests that lead to a changed file when imports of types count too.
fn type_importers(analysis: &Analysis<'_>) -> Result<TestSet> {
    let versions = &analysis.versions;
    let mut tests = TestSet::default();
    // The first changed file on a path of the base is on a path of the head too, unless it is gone.
    let has_removal = versions.changes.iter().any(|change| change.head.is_none());
    for side in Side::BOTH.into_iter().filter(|&side| side == Side::Head || has_removal) {
        let modules = versions.modules[side];
        let imported = modules
            .explore(modules.project.runtime_tests().flat_map(|(_, it)| modules.start_files(it)), Follow::Types)?;
        let marked = analysis.diff.marks.iter().filter(|mark| mark.side == side).map(|mark| mark.file);
        let seeds = versions.changes.iter().filter_map(|change| change.file(side)).chain(marked);
        let files = modules.dependents(&imported, seeds, Follow::Types);
        let leads = |test| modules.start_files(test).any(|file| files.contains(file.index()));
        let leading = modules.project.runtime_tests().filter(|(_, test)| leads(test)).map(|(id, _)| id);
        tests.add_all(&versions.in_head(side, &leading.collect()));
    }
    Ok(tests)
}
