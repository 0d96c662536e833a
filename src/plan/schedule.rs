//! Decides which of the selected files run, and in which shard.

use rustc_hash::{FxHashMap, FxHashSet};

use super::order::likeliest_first;
use super::saved::Untested;
use super::shards::{self, Shard, Split, TestFile, Timings};
use crate::diff::CauseKind;
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::suites::{Suite, TestKind, waits};

/// How the selection is fitted to the time and the machines that CI has.
pub(crate) struct Layout {
    pub timings: Timings,
    pub split: Split,
    pub max_seconds: Option<f64>,
}

pub(crate) struct Schedule<'a> {
    pub unit: Part<'a>,
    pub integration: Part<'a>,
    /// The part of the unit test work that runs, from 0 to 1.
    pub share: f64,
    pub shards: Vec<Shard>,
    pub not_run: Vec<String>,
}

/// The tests of one kind.
pub(crate) struct Part<'a> {
    /// Those that run.
    pub files: Vec<String>,
    pub selected: usize,
    pub all: usize,
    /// Why all of them run.
    pub everything: &'a [Reason],
}

struct Entry<'m> {
    file: TestFile<'m>,
    kind: TestKind,
    is_selected: bool,
    /// It is listed, but its suites wait to be asked for.
    waits: bool,
}

/// What one start of a script or a command runs. It cannot be split, so it is one item of one shard.
#[derive(Default)]
struct Bundle<'m> {
    suites: Vec<&'m str>,
    files: Vec<&'m str>,
}

/// A file of several suites goes with the first.
fn bundles<'m>(analysis: &Analysis<'m>) -> Vec<Bundle<'m>> {
    let (mut bundles, mut by_start, mut taken) = (Vec::<Bundle>::new(), FxHashMap::default(), FxHashSet::default());
    for scope in analysis.scope.suites(&analysis.head().project).into_iter().filter(|scope| scope.runs) {
        let Some(start) = &scope.suite.whole_start else { continue };
        let index = *by_start.entry(start).or_insert(bundles.len());
        bundles.resize_with(bundles.len().max(index + 1), Bundle::default);
        bundles[index].suites.push(&scope.suite.title);
        let files = scope.tests.into_iter().filter(|&test| taken.insert(test));
        bundles[index].files.extend(files.map(|test| analysis.test_path(test)));
    }
    bundles
}

/// Each bundle and each type check is split as one file, under a name that no path has.
fn split_with(
    files: &[TestFile<'_>],
    bundles: &[Bundle<'_>],
    type_checks: &[&Suite],
    seconds: &Timings,
    split: Split,
) -> Vec<Shard> {
    let owned = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect();
    let whole =
        bundles.iter().map(|it| Shard { files: owned(&it.files), suites: owned(&it.suites), ..Shard::default() });
    let checks = type_checks.iter().map(|suite| Shard { type_checks: vec![suite.title.clone()], ..Shard::default() });
    let parts: Vec<_> = whole.chain(checks).enumerate().map(|(index, part)| (format!("/{index}"), part)).collect();

    let (mut items, mut seconds) = (files.to_vec(), seconds.clone());
    for (name, part) in &parts {
        items.push(TestFile { path: name, test_count: 1, rank: usize::MAX });
        let total = part.files.iter().map(|file| seconds[file]).reduce(|a, b| a + b);
        seconds.extend(total.map(|total| (name.clone(), total)));
    }
    let mut shards = shards::split(&items, &seconds, split);
    for shard in &mut shards {
        for (name, part) in &parts {
            if let Some(at) = shard.files.iter().position(|file| file == name) {
                shard.files.splice(at..=at, part.files.iter().cloned());
                shard.suites.extend_from_slice(&part.suites);
                shard.type_checks.extend_from_slice(&part.type_checks);
            }
        }
    }
    shards
}

/// Every test that can be selected, in path order.
fn entries<'m>(analysis: &Analysis<'m>) -> Vec<Entry<'m>> {
    let project = &analysis.head().project;
    let ranks: FxHashMap<_, _> = likeliest_first(analysis).into_iter().zip(0..).collect();
    let entry = |test| {
        let rank = ranks.get(&test).copied().unwrap_or(usize::MAX);
        let file = TestFile { path: project.test_path(test), test_count: analysis.test_count(test), rank };
        let waits = waits(project[test].is_on_request, &analysis.scope.asked);
        Entry { file, kind: project[test].kind, is_selected: analysis.scope.tests.contains(test), waits }
    };
    analysis.scope.eligible.iter().map(entry).collect()
}

impl<'a> Schedule<'a> {
    pub(crate) fn of(analysis: &'a Analysis<'_>, layout: &Layout, type_checks: &[&Suite]) -> Self {
        let (scope, entries) = (&analysis.scope, entries(analysis));
        let all: Vec<_> = entries.iter().map(|entry| entry.file).collect();
        // Estimated once for all tests, so that the share, the cut and the shards agree.
        let seconds: Timings =
            all.iter().map(|file| file.path.to_owned()).zip(shards::estimate(&all, &layout.timings)).collect();

        let everything = |kind| match kind {
            TestKind::Integration if scope.selects() => &scope.every_integration_test[..],
            _ => &scope.everything[..],
        };
        let bundles = bundles(analysis);
        let bundled: FxHashSet<_> = bundles.iter().flat_map(|bundle| &bundle.files).collect();
        let is_loose = |entry: &&Entry| entry.is_selected && !entry.waits && !bundled.contains(&entry.file.path);
        // `select: false` promises every test of its kind, so no limit cuts those.
        let may_cut = entries.iter().filter(is_loose).filter(|entry| everything(entry.kind).is_empty());
        let may_cut: Vec<_> = may_cut.map(|entry| entry.file).collect();
        let not_run = layout.max_seconds.map(|limit| shards::cut(&may_cut, &seconds, limit).1).unwrap_or_default();
        let is_cut: FxHashSet<_> = not_run.iter().map(|file| file.path).collect();
        let runs = |entry: &&Entry| entry.is_selected && !is_cut.contains(entry.file.path);

        let of_kind = |kind| entries.iter().filter(move |entry| entry.kind == kind);
        let part = |kind| Part {
            files: of_kind(kind).filter(runs).map(|entry| entry.file.path.to_owned()).collect(),
            selected: of_kind(kind).filter(|entry| entry.is_selected).count(),
            all: of_kind(kind).count(),
            everything: everything(kind),
        };
        let work = |entry: &Entry| seconds[entry.file.path];
        let share =
            share(of_kind(TestKind::Unit).filter(runs).map(work).sum(), of_kind(TestKind::Unit).map(work).sum());
        let running: Vec<_> = entries.iter().filter(is_loose).filter(runs).map(|entry| entry.file).collect();
        let mut shards = split_with(&running, &bundles, type_checks, &seconds, layout.split);
        let ranks: FxHashMap<_, _> = all.iter().map(|file| (file.path, file.rank)).collect();
        // The files of a bundle have joined their shard as one.
        shards.iter_mut().for_each(|shard| shard.files.sort_by_cached_key(|file| ranks[file.as_str()]));
        Self {
            unit: part(TestKind::Unit),
            integration: part(TestKind::Integration),
            share: if scope.selects() { share } else { 1.0 },
            shards,
            not_run: not_run.iter().map(|file| file.path.to_owned()).collect(),
        }
    }
}

/// Rounded, to hide the noise of adding floats.
fn share(part: f64, whole: f64) -> f64 {
    if part > 0.0 { (part / whole * 1e6).round() / 1e6 } else { 0.0 }
}

pub(crate) fn untested(analysis: &Analysis<'_>) -> Vec<Untested> {
    let (scope, selection, project) = (&analysis.scope, &analysis.selection, &analysis.head().project);
    // What starts the tests is exercised by all of them, though none refers to it.
    let tooling: FxHashSet<_> =
        scope.everything.iter().chain(&scope.every_integration_test).filter_map(|it| it.path()).collect();
    // Loading a module shows only that it does not throw.
    let loaders: FxHashSet<_> = selection.loaders.iter().map(|it| (it.test, it.cause.index())).collect();
    let is_reached = |cause: usize| {
        selection.by_cause[cause].iter().any(|test| !loaders.contains(&(test, cause)))
            || selection.runners.iter().any(|(_, used)| used.index() == cause)
    };
    let causes = analysis.diff.causes.iter().enumerate();
    let mut untested: Vec<_> = causes
        .filter(|(_, cause)| cause.is_declaration() && cause.kind != CauseKind::Removed && !cause.lines.head.is_empty())
        .filter(|(_, cause)| !tooling.contains(cause.path.as_str()) && project.find_test(&cause.path).is_none())
        .filter(|(index, _)| !is_reached(*index))
        .map(|(_, cause)| Untested { path: cause.path.clone(), declaration: cause.label.clone(), line: cause.line() })
        .collect();
    untested.sort_by(|a, b| (&a.path, a.line, &a.declaration).cmp(&(&b.path, b.line, &b.declaration)));
    untested
}
