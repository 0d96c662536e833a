//! Holds a change against recordings: which tests were seen to use it, and which run as they did when recorded.
//!
//! Invariant: a test is cleared only if it passed when it was recorded, and comes to no difference between that commit
//! and the head without entering a function that it did not execute. It then runs the same code, and passes again.

mod clearance;
mod edits;
mod gaps;
mod masks;
mod uses;

use anyhow::Result;

use self::clearance::Clearance;
use crate::basics::sides::Sides;
use crate::diff::{Diff, Versions};
use crate::link::Graphs;
use crate::modules::{Follow, Modules, files_of};
use crate::recording::{Given, RecordedTest, Recording, Recordings};
use crate::scope::{Reason, TestScope};
use crate::suites::{TestId, TestSet};

pub(crate) use self::gaps::{Gap, gaps};
pub(crate) use self::uses::users;

/// What reading the code shows of the way from one snapshot to another.
#[derive(Clone, Copy)]
pub(crate) struct Reading<'a, 'm> {
    pub versions: &'a Versions<'m>,
    pub diff: &'a Diff,
    pub graphs: &'a Graphs<'m>,
    pub scope: &'a TestScope,
}

/// What the recordings did to a selection.
#[derive(Default)]
pub(crate) struct Observed {
    /// The tests that were seen to execute a changed declaration.
    pub executing: TestSet,
    /// Under `--by execution`, one for each recording whose commit is there.
    pub verdicts: Vec<Verdict>,
}

pub(crate) struct Verdict {
    pub recording: String,
    pub commit: String,
    /// How many test files it holds, and how many of those still run as they did.
    pub recorded: usize,
    pub unchanged: usize,
    /// Those that it took out of the selection.
    pub cleared: TestSet,
}

impl Observed {
    pub(crate) fn clearing(&self, test: TestId) -> Option<&Verdict> {
        self.verdicts.iter().find(|verdict| verdict.cleared.contains(test))
    }
}

/// What each of the recordings of one commit clears of the selection for `change`. `since` starts from that commit.
pub(crate) fn verdicts(
    change: Reading<'_, '_>,
    since: Reading<'_, '_>,
    given: &[Given],
    all: &Recordings,
) -> Result<Vec<Verdict>> {
    let (clearance, head) = (Clearance::of(since)?, change.modules().head);
    let mut may_go = change.scope.tests.clone();
    // A test that passes in one recording and not in another cannot be relied on.
    let recorded = all.opened.iter().flat_map(|given| recorded_tests(head, &given.recording));
    may_go.remove_all(&recorded.filter(|(_, own)| !own.flaws.is_empty()).map(|(test, _)| test).collect());
    let strict = change.scope.added.iter().filter(|(_, reason)| matches!(reason, Reason::Strict(..)));
    strict.for_each(|(tests, _)| may_go.remove_all(tests));

    let (mut verdicts, mut spare, mut running) = (Vec::new(), TestSet::default(), change.scope.tests.clone());
    for Given { name, recording, .. } in given {
        let unchanged = clearance.unchanged(recording);
        let cleared = unchanged.common_with(&may_go);
        may_go.remove_all(&cleared);
        spare.add_all(&cleared);
        let (commit, recorded) = (recording.commit.clone(), recording.tests.len());
        verdicts.push(Verdict { recording: name.clone(), commit, recorded, unchanged: unchanged.len(), cleared });
    }
    running.remove_all(&spare);
    let loaders = clearance.needed_loaders(&spare, &running);
    verdicts.iter_mut().for_each(|verdict| verdict.cleared.remove_all(&loaders));
    Ok(verdicts)
}

impl<'m> Reading<'_, 'm> {
    fn modules(&self) -> Sides<&'m Modules> {
        self.versions.modules
    }
}

/// The tests of a snapshot that a recording holds.
fn recorded_tests<'r>(modules: &Modules, recording: &'r Recording) -> Vec<(TestId, &'r RecordedTest)> {
    let tests = modules.project.runtime_tests().map(|(test, _)| test);
    tests.filter_map(|test| Some((test, recording.test(modules.project.test_path(test))?))).collect()
}

/// The files that a test loaded, though no import or path leads there from it or from its runner.
fn strangers<'r>(modules: &Modules, recording: &'r Recording, recorded: &RecordedTest) -> Vec<&'r str> {
    let project = &modules.project;
    let starts = project.find_test(&recorded.path).into_iter().flat_map(|test| {
        let tooling = project.suites_of(&project[test]).flat_map(|suite| files_of(&suite.tooling));
        modules.start_files(&project[test]).chain(tooling)
    });
    let known = modules.closure(starts, Follow::Runtime, &[]);
    let is_known = |at: &&str| modules.snapshot().find(at).is_some_and(|file| known.contains(file.index()));
    recorded.loaded.iter().map(|&(file, _)| recording.path(file)).filter(|at| !is_known(at)).collect()
}
