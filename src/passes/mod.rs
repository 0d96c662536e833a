//! Remembers in which states of the working tree each test passed, and finds the tests that need not run again.
//!
//! Invariant: a pass stands only if the ordinary analysis, from the state of that pass to the files on disk, finds no way
//! in which the test could fail. Whatever is lost or cannot be read only makes tests run.

mod ledger;

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashMap;

use self::ledger::{Ledger, State};
use crate::basics::sides::Sides;
use crate::cache::{Cache, Key};
use crate::execute::{Agenda, Conditions, Results};
use crate::modules::Modules;
use crate::pipeline::Analysis;
use crate::scope::Settings;
use crate::snapshot::{BlobId, Overlay, Repository, Snapshot, Stamps};
use crate::suites::{TestId, TestSet};

const LEDGER: &str = "passes";
/// Each costs an analysis.
const MOST_STATES_TRIED_FOR_TEST: usize = 4;
/// Of the uncommitted files of one state.
const MOST_KEPT_BYTES: u64 = 16 << 20;

pub(crate) struct Passes<'r> {
    repository: &'r Repository,
    conditions: Conditions<'r>,
    cache: Arc<Cache>,
}

/// A test that passed at `time`, in seconds since 1970, and that nothing since can have broken.
pub(crate) struct Pass {
    pub test: TestId,
    pub time: i64,
}

/// The working tree as it was when a run began.
pub(crate) struct Witness {
    on_disk: Arc<Snapshot>,
    stamps: Stamps,
    /// The tests whose passing proves nothing for later.
    unreliable: BTreeSet<String>,
}

impl<'r> Passes<'r> {
    pub(crate) fn open(repository: &'r Repository, cache_folder: &Path, conditions: Conditions<'r>) -> Self {
        Self { repository, conditions, cache: Arc::new(Cache::of_this_build(Some(cache_folder))) }
    }

    /// The passes that still stand, of those of `tests`. `on_disk` is the working tree, where the tests would run.
    pub(crate) fn standing(
        &self,
        analysis: &Analysis<'_>,
        settings: &Settings,
        on_disk: &Arc<Snapshot>,
        tests: &TestSet,
    ) -> Result<Vec<Pass>> {
        let Ledger(mut states) = self.cache.note(LEDGER);
        let mut open: FxHashMap<_, _> = tests.iter().map(|test| (analysis.test_path(test), (test, 0))).collect();
        states.retain(|state| state.passed.keys().any(|test| open.contains_key(test.as_str())));
        let Some(conditions) = states.first().and_then(|_| self.conditions.digest(on_disk)) else {
            return Ok(Vec::new());
        };
        unreliable(analysis)?.iter().for_each(|test| _ = open.remove(analysis.test_path(test)));

        let is_head = on_disk.changes_since(analysis.head().snapshot()).is_empty();
        let moved = (!is_head).then(|| analysis.head().moved_to(on_disk.clone())).transpose()?;
        let now = moved.as_ref().unwrap_or(analysis.head());
        let settings = Settings { recordings: Arc::default(), supposed: Vec::new(), ..settings.clone() };
        let mut passes = Vec::new();
        for (state, then) in self.nearest_first(states.iter().filter(|it| it.conditions == conditions.0), on_disk)? {
            if !state.passed.keys().any(|test| open.contains_key(test.as_str())) {
                continue;
            }
            // A state that has lost some of its bytes cannot speak.
            let Ok(untouched) = untouched_since(then, now, &settings) else { continue };
            for (path, &time) in &state.passed {
                let Some((test, tries)) = open.get_mut(path.as_str()) else { continue };
                let stands = now.project.find_test(path).is_some_and(|it| untouched.contains(it));
                passes.extend(stands.then_some(Pass { test: *test, time }));
                *tries += 1;
                if stands || *tries == MOST_STATES_TRIED_FOR_TEST {
                    open.remove(path.as_str());
                }
            }
        }
        passes.sort_by_key(|pass| pass.test);
        Ok(passes)
    }

    /// Those of the states whose commits are still there, by how few files differ.
    fn nearest_first<'s>(
        &self,
        states: impl Iterator<Item = &'s State>,
        on_disk: &Snapshot,
    ) -> Result<impl Iterator<Item = (&'s State, Arc<Snapshot>)>> {
        let near = self.repository.snapshot(self.repository.resolve("HEAD")?)?;
        let restore = move |state: &State| {
            let cache = self.cache.clone();
            state.tree.restore(self.repository, &near, move |blob| cache.find_value(bytes_of(blob))).ok()
        };
        let distance = |state| Some((on_disk.changes_since(&*restore(state)?).len(), state));
        let mut ranked: Vec<_> = states.filter_map(distance).collect();
        ranked.sort_by_key(|(distance, _)| *distance);
        Ok(ranked.into_iter().filter_map(move |(_, state)| Some((state, restore(state)?))))
    }

    /// Call before the first step starts.
    pub(crate) fn witness(&self, analysis: &Analysis<'_>, agenda: &Agenda, on_disk: Arc<Snapshot>) -> Result<Witness> {
        // On output that is out of date, tests pass for other code than the tree's.
        let is_stale = agenda.stale.iter().any(|output| output.newer_source.is_some());
        let tests = if is_stale { analysis.scope.eligible.clone() } else { unreliable(analysis)? };
        let unreliable = tests.iter().map(|test| analysis.test_path(test).to_owned()).collect();
        Ok(Witness { stamps: Stamps::of(self.conditions.wishes.work_dir, &on_disk), on_disk, unreliable })
    }

    /// Forgets the tests that did not pass, and remembers those that did. Gives a file that kept it from that, by changing.
    pub(crate) fn note(&self, witness: Option<&Witness>, results: &Results) -> Option<String> {
        let witness = witness.filter(|_| !results.passed.is_empty() && !self.conditions.filters());
        let changed = witness.and_then(|witness| self.changed_since(witness));
        let state = witness.filter(|_| changed.is_none()).and_then(|witness| self.state(witness, results));
        let failed: BTreeSet<_> = results.unsettled.files.iter().map(String::as_str).collect();
        if state.is_some() || !failed.is_empty() {
            self.cache.revise_note(LEDGER, |ledger: &mut Ledger| {
                ledger.forget(&failed);
                state.into_iter().for_each(|state| ledger.add(state));
            });
        }
        changed
    }

    fn state(&self, witness: &Witness, results: &Results) -> Option<State> {
        let now = gix::date::Time::now_utc().seconds;
        let passed = results.passed.difference(&witness.unreliable).map(|test| (test.clone(), now)).collect();
        Some(State {
            conditions: self.conditions.digest(&witness.on_disk)?.0,
            tree: self.keep(&witness.on_disk).ok()?,
            passed,
        })
    }

    fn changed_since(&self, Witness { on_disk, stamps, .. }: &Witness) -> Option<String> {
        let written = stamps.first_written(self.conditions.wishes.work_dir, on_disk).map(str::to_owned);
        written.or_else(|| match self.repository.working_snapshot() {
            Ok(now) => now.changes_since(on_disk).into_iter().next().map(|change| change.path),
            Err(_) => Some("the working tree".to_owned()),
        })
    }

    /// Stores what it takes to have a working snapshot again.
    fn keep(&self, snapshot: &Snapshot) -> Result<Overlay> {
        let commit = self.repository.resolve("HEAD")?;
        let overlay = Overlay::of(snapshot, commit, &*self.repository.snapshot(commit)?);
        let mut room = MOST_KEPT_BYTES;
        for file in overlay.edited_paths().filter_map(|path| snapshot.find(path)) {
            let Some(left) = room.checked_sub(snapshot.size(file)?) else { continue };
            self.cache.value(bytes_of(snapshot.blob(file)), || snapshot.read(file))?;
            room = left;
        }
        self.cache.save();
        Ok(overlay)
    }
}

fn bytes_of(blob: BlobId) -> Key {
    Key::of(("bytes", blob))
}

/// The tests that depend on more than is known: by the configuration, a caveat, or an unknown command.
fn unreliable(analysis: &Analysis<'_>) -> Result<TestSet> {
    let project = &analysis.head().project;
    let mut tests = analysis.scope.tests_in_doubt(&analysis.versions)?;
    tests.add_all(&project.tests_where(|it| it.always || project.suites_of(it).any(|suite| suite.command().is_some())));
    Ok(tests)
}

/// The tests of `now` that run as they did in `then`.
fn untouched_since(then: Arc<Snapshot>, now: &Modules, settings: &Settings) -> Result<TestSet> {
    if then.changes_since(now.snapshot()).is_empty() {
        return Ok(now.project.tests_where(|_| true));
    }
    let base = now.moved_to(then)?;
    let since = Analysis::of(Sides { base: &base, head: now }, settings, None)?;
    let mut tests = since.scope.eligible.clone();
    // A selection takes a few loaders for all, but each of the others would fail too.
    [&since.scope.tests, &since.selection.at_risk, &unreliable(&since)?].iter().for_each(|it| tests.remove_all(it));
    Ok(tests)
}
