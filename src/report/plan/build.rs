//! Makes the plan from an analysis.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{Integration, Plan, SCHEMA_VERSION, Untested};
use crate::diff::CauseKind;
use crate::pipeline::Analysis;
use crate::plan::shards::{self, Split, TestFile, Timings};
use crate::report::count;
use crate::scope::Reason;
use crate::snapshot::Comparison;
use crate::suites::TestKind;

/// How the selection is fitted to the time and the machines that CI has.
pub(crate) struct Layout {
    pub timings: Timings,
    pub split: Split,
    pub max_seconds: Option<f64>,
}

struct Entry<'m> {
    file: TestFile<'m>,
    kind: TestKind,
    is_selected: bool,
}

/// Every test that can be selected, in path order.
fn entries<'m>(analysis: &Analysis<'m>) -> Vec<Entry<'m>> {
    let distances = analysis.selection.distances(&analysis.diff);
    let tests = analysis.head().project.tests().iter().enumerate().filter(|(_, test)| !test.excluded);
    let entry = |index: usize, kind| {
        // When everything runs, the tests that reach the change are the likeliest to fail.
        let is_far = !analysis.scope.selects() && !analysis.selection.tests.contains(index);
        let distance = if is_far { u32::MAX } else { distances[index] };
        let file = TestFile { path: analysis.test_path(index), test_count: analysis.test_count(index), distance };
        Entry { file, kind, is_selected: analysis.scope.tests.contains(index) }
    };
    tests.map(|(index, test)| entry(index, test.kind)).collect()
}

/// The selected files, nearest to the change first.
pub(crate) fn nearest_first(analysis: &Analysis<'_>) -> Vec<String> {
    let mut selected: Vec<_> = entries(analysis).into_iter().filter(|entry| entry.is_selected).collect();
    selected.sort_by_key(|entry| entry.file.distance);
    selected.iter().map(|entry| entry.file.path.to_owned()).collect()
}

impl Plan {
    pub(crate) fn of(analysis: &Analysis<'_>, comparison: &Comparison, layout: &Layout) -> Result<Self> {
        let (scope, entries) = (&analysis.scope, entries(analysis));
        let all: Vec<_> = entries.iter().map(|entry| entry.file).collect();
        // Estimated once for all tests, so that the share, the cut and the shards agree.
        let seconds: Timings =
            all.iter().map(|file| file.path.to_owned()).zip(shards::estimate(&all, &layout.timings)).collect();

        let everything = |kind| match kind {
            TestKind::Integration if scope.selects() => &scope.every_integration_test[..],
            _ => &scope.everything[..],
        };
        // `select: false` promises every test of its kind, so no limit cuts those.
        let may_cut = entries.iter().filter(|entry| entry.is_selected && everything(entry.kind).is_empty());
        let may_cut: Vec<_> = may_cut.map(|entry| entry.file).collect();
        let not_run = layout.max_seconds.map(|limit| shards::cut(&may_cut, &seconds, limit).1).unwrap_or_default();
        let is_cut: FxHashSet<_> = not_run.iter().map(|file| file.path).collect();
        let runs = |entry: &&Entry| entry.is_selected && !is_cut.contains(entry.file.path);

        let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
        let files = |kind| of_kind(kind).filter(runs).map(|entry| entry.file.path.to_owned()).collect();
        let changed_files = analysis.versions.changes.len();
        let changed_declarations = analysis.diff.causes.iter().filter(|cause| cause.is_declaration()).count();
        let reason = |kind, noun| match everything(kind) {
            [] => format!(
                "{} of {} selected for {} in {}",
                of_kind(kind).filter(|entry| entry.is_selected).count(),
                count(of_kind(kind).count(), noun),
                count(changed_declarations, "changed declaration"),
                count(changed_files, "file"),
            ),
            reasons => first_of(reasons),
        };
        let work = |entry: &Entry| seconds[entry.file.path];
        let share =
            share(of_kind(TestKind::Unit).filter(runs).map(work).sum(), of_kind(TestKind::Unit).map(work).sum());
        let running: Vec<_> = entries.iter().filter(runs).map(|entry| entry.file).collect();
        Ok(Self {
            select: scope.selects(),
            reason: reason(TestKind::Unit, "unit test file"),
            share: if scope.selects() { share } else { 1.0 },
            changed_files,
            changed_declarations,
            unit: files(TestKind::Unit),
            integration: Integration {
                select: everything(TestKind::Integration).is_empty(),
                reason: reason(TestKind::Integration, "integration test file"),
                files: files(TestKind::Integration),
            },
            schema_version: SCHEMA_VERSION,
            base: comparison.base_commit.to_string(),
            head: comparison.head_commit.map(|commit| commit.to_string()),
            caveats: analysis.caveats()?,
            workspaces: scope.workspaces(&analysis.versions),
            untested: untested(analysis),
            shards: shards::split(&running, &seconds, layout.split),
            not_run: not_run.iter().map(|file| file.path.to_owned()).collect(),
        })
    }
}

/// Rounded, to hide the noise of adding floats.
fn share(part: f64, whole: f64) -> f64 {
    if part > 0.0 { (part / whole * 1e6).round() / 1e6 } else { 0.0 }
}

fn first_of(reasons: &[Reason]) -> String {
    match reasons.len() {
        1 => reasons[0].to_string(),
        all => format!("{}, and {}", reasons[0], count(all - 1, "more reason")),
    }
}

fn untested(analysis: &Analysis<'_>) -> Vec<Untested> {
    let (scope, selection) = (&analysis.scope, &analysis.selection);
    let tests = (0..analysis.head().project.tests().len()).map(|test| analysis.test_path(test));
    // What starts the tests is exercised by all of them, though none refers to it.
    let tooling = scope.everything.iter().chain(&scope.every_integration_test).filter_map(|it| it.path.as_deref());
    let exempt: FxHashSet<_> = tests.chain(tooling).collect();
    // Loading a module shows only that it does not throw.
    let loaders: FxHashSet<_> = selection.loaders.iter().map(|&(test, _, cause)| (test, cause.index())).collect();
    let is_reached = |cause: usize| {
        selection.by_cause[cause].ones().any(|test| !loaders.contains(&(test, cause)))
            || selection.runners.iter().any(|(_, used)| used.index() == cause)
    };
    let causes = analysis.diff.causes.iter().enumerate();
    let mut untested: Vec<_> = causes
        .filter(|(_, cause)| cause.is_declaration() && cause.kind != CauseKind::Removed && !cause.lines.head.is_empty())
        .filter(|(index, cause)| !exempt.contains(cause.path.as_str()) && !is_reached(*index))
        .map(|(_, cause)| Untested { path: cause.path.clone(), declaration: cause.label.clone(), line: cause.line() })
        .collect();
    untested.sort_by(|a, b| (&a.path, a.line, &a.declaration).cmp(&(&b.path, b.line, &b.declaration)));
    untested
}
