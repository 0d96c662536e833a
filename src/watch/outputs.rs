//! Tells the files that tests write from those that a person saves during a run, so that neither loops nor is lost.
//!
//! No system says who wrote a file. So each change during a run starts another, until one place has changed in several
//! runs in a row. Its changes then wait for the next save, and count there.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::basics::path;
use crate::modules::Modules;
use crate::snapshot::Change;

const RUNS_IN_A_ROW: usize = 2;
/// For code that tests load, or a file that someone has edited. They may well save it again and again.
const RUNS_IN_A_ROW_IF_LIKELY_SAVED: usize = 8;

#[derive(Default)]
pub(crate) struct Outputs {
    /// The places that changed during the last run, with the number of runs in a row in which they did.
    streaks: FxHashMap<String, usize>,
    known: FxHashSet<String>,
    /// The files that have been edited while no test ran.
    edited: FxHashSet<String>,
    /// The files that were written during the last run and ended as they began, and those that this kept happening to.
    restored: FxHashSet<String>,
    rewritten_by_runs: FxHashSet<String>,
}

impl Outputs {
    pub(crate) fn note_between_runs(&mut self, changes: &[Change]) {
        self.streaks.clear();
        self.restored.clear();
        for change in changes {
            path::upwards(&change.path).for_each(|place| _ = self.known.remove(place));
            self.edited.extend(change.base.and(change.head).map(|_| change.path.clone()));
        }
    }

    /// Gives the places that are taken for output from now on. `settled` is the state that the run began in.
    pub(crate) fn note_during_run(&mut self, changes: &[Change], settled: &Modules) -> Vec<String> {
        let streak = |at: &str| (at.to_owned(), self.streaks.get(at).map_or(1, |runs| runs + 1));
        self.streaks = changes.iter().map(|change| streak(place_of(change, settled))).collect();
        let is_output = |&(at, &runs): &(&String, &usize)| match (is_tested_code(settled, at), self.edited.contains(at))
        {
            (true, true) => false,
            (false, false) => runs >= RUNS_IN_A_ROW,
            _ => runs >= RUNS_IN_A_ROW_IF_LIKELY_SAVED,
        };
        let mut found: Vec<_> = self.streaks.iter().filter(is_output).map(|(at, _)| at.clone()).collect();
        found.retain(|at| self.known.insert(at.clone()));
        found.sort();
        found
    }

    pub(crate) fn are_all(&self, changes: &[Change], settled: &Modules) -> bool {
        changes.iter().all(|change| self.known.contains(place_of(change, settled)))
    }

    /// Whether a run may have seen other files than it began and ended with, as under `git stash` and `git stash pop`.
    /// A file that two runs in a row write in vain is a generator's.
    pub(crate) fn doubts_run(&mut self, restored: FxHashSet<String>) -> bool {
        self.rewritten_by_runs.extend(self.restored.intersection(&restored).cloned());
        self.restored = restored;
        !self.restored.is_subset(&self.rewritten_by_runs)
    }
}

/// A file that comes or goes may have another name each time, so it stands for its folder.
fn place_of<'c>(change: &'c Change, settled: &Modules) -> &'c str {
    let folder = path::ancestors(&change.path).find(|folder| settled.snapshot().is_folder(folder)).unwrap_or_default();
    if change.base.is_some() && change.head.is_some() { &change.path } else { folder }
}

fn is_tested_code(modules: &Modules, at: &str) -> bool {
    let file = modules.snapshot().find(at).filter(|&file| modules.project.is_module(file));
    file.zip(modules.tested.get()).is_some_and(|(file, tested)| tested.contains(file.index()))
}
