//! Puts the selected tests in the order in which they are likely to fail.
//!
//! Invariant: it only sorts. Its evidence is loose, since a wrong guess costs no more than a wait.

mod kinship;
mod mentions;

use rustc_hash::FxHashMap;

use self::kinship::{Kinship, subject};
use crate::basics::path;
use crate::explain::Distances;
use crate::pipeline::Analysis;
use crate::snapshot::Change;
use crate::suites::{TestId, TestSet, snapshot_owner};

/// These bound the work on a huge change or selection.
const MOST_CHANGES: usize = 256;
const MOST_READ_TESTS: usize = 128;
/// Beyond this, one more step says nothing.
const MOST_STEPS: usize = 10;
/// What a test has of each kind of evidence if it has none, so that the other kinds still count.
const LEAST_RARITY: f64 = 0.002;
const LEAST_MENTIONS: f64 = 0.1;

/// Strongest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    /// The test or its snapshot.
    Changed,
    /// It is named for a file whose change it reaches.
    Namesake,
    /// A recording shows it to execute a changed declaration.
    Executing,
    /// It reaches a change, or is named for a changed file.
    Linked,
    /// Only a coarse rule brings it.
    Swept,
}

struct Candidate {
    test: TestId,
    standing: Standing,
    /// It ranks those of one standing, the highest first.
    score: f64,
}

pub(super) fn likeliest_first(analysis: &Analysis<'_>) -> Vec<TestId> {
    let selected = &analysis.scope.tests;
    if selected.len() < 2 {
        return selected.iter().collect();
    }
    let (versions, project) = (&analysis.versions, &analysis.head().project);
    // A note of the change affects no test, but its author has named it for the subject. Those in `.changeset` are
    // named at random.
    let is_note = |at: &str| path::file_name(path::parent(at)) == ".changes";
    let is_source = |it: &&Change| {
        (!project.is_inert(&it.path) || is_note(&it.path))
            && !versions.packages.claims(&it.path)
            && !versions.modules.has_test(&it.path)
    };
    let sources: Vec<_> = versions.changes.iter().filter(is_source).take(MOST_CHANGES).collect();
    let (standing, score) = (standings(analysis, &sources), scores(analysis, &sources));
    let mut all: Vec<_> =
        selected.iter().map(|test| Candidate { test, standing: standing(test), score: score(test) }).collect();
    let rank = |a: &Candidate, b: &Candidate| a.standing.cmp(&b.standing).then(b.score.total_cmp(&a.score));
    all.sort_by(rank);

    let leading = &mut all[..selected.len().min(MOST_READ_TESTS)];
    let files: Vec<_> = leading.iter().map(|it| project[it.test].file).collect();
    for (candidate, mentions) in leading.iter_mut().zip(mentions::of(versions, &sources, &files)) {
        candidate.score *= LEAST_MENTIONS + mentions;
    }
    leading.sort_by(rank);
    all.into_iter().map(|it| it.test).collect()
}

fn standings(analysis: &Analysis<'_>, sources: &[&Change]) -> impl Fn(TestId) -> Standing {
    let (project, selection) = (&analysis.head().project, &analysis.selection);
    let owner = |it: &Change| project.find_test(&it.path).or_else(|| project.find_test(&snapshot_owner(&it.path)?));
    let changed: TestSet = analysis.versions.changes.iter().filter_map(owner).collect();
    let mut reaching = selection.tests.clone();
    reaching.remove_all(&selection.loaders.iter().map(|loader| loader.test).collect());
    let mut by_subject: FxHashMap<_, _> = sources.iter().map(|it| (subject(&it.path), TestSet::default())).collect();
    for (cause, tests) in analysis.diff.causes.iter().zip(&selection.by_cause) {
        by_subject.entry(subject(&cause.path)).and_modify(|known| known.add_all(tests));
    }
    move |test| match by_subject.get(&subject(project.test_path(test))) {
        _ if changed.contains(test) => Standing::Changed,
        Some(tests) if tests.contains(test) => Standing::Namesake,
        _ if analysis.observed.executing.contains(test) => Standing::Executing,
        None if !reaching.contains(test) => Standing::Swept,
        _ => Standing::Linked,
    }
}

/// A test scores by how like its path is to a changed one, how few tests share its changes, and how near those are.
fn scores(analysis: &Analysis<'_>, sources: &[&Change]) -> impl Fn(TestId) -> f64 {
    let (project, distances) = (&analysis.head().project, Distances::of(analysis));
    let paths = project.numbered_tests().map(|(test, _)| project.test_path(test));
    let kinship = Kinship::new(paths, sources.iter().map(|it| it.path.as_str()));
    let mut rarity = vec![LEAST_RARITY; project.tests().len()];
    let causes = analysis.diff.causes.iter().zip(&analysis.selection.by_cause);
    for (_, tests) in causes.filter(|(cause, _)| cause.is_declaration()) {
        let share = 1.0 / tests.len() as f64;
        tests.iter().for_each(|test| rarity[test.index()] += share);
    }
    move |test| {
        let way = distances.iter().flat_map(|it| it.way(test)).take(MOST_STEPS).count();
        let steps = if way == 0 { MOST_STEPS } else { way };
        kinship.of(project.test_path(test)) * (rarity[test.index()] / steps as f64).sqrt()
    }
}
