//! Tells the files that tests write from those that a person saves during a run, so that neither loops nor is lost.
//!
//! No system says who wrote a file. So each change during a run is acted on, until one file has changed in several runs
//! in a row.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::modules::Modules;
use crate::snapshot::Change;

const RUNS_IN_A_ROW: usize = 2;
/// For code that tests load, which someone may well save again and again.
const RUNS_IN_A_ROW_FOR_CODE: usize = 8;

#[derive(Default)]
pub(crate) struct Outputs {
    /// The files that changed during the last run, with the number of runs in a row in which they did.
    streaks: FxHashMap<String, usize>,
    known: FxHashSet<String>,
    /// Code that has been saved while no test ran.
    edited: FxHashSet<String>,
}

impl Outputs {
    pub(crate) fn note_between_runs(&mut self, changes: &[Change], modules: &Modules) {
        self.streaks.clear();
        for change in changes.iter().filter(|it| is_tested_code(modules, &it.path)) {
            self.known.remove(&change.path);
            self.edited.insert(change.path.clone());
        }
    }

    /// Gives the files that are taken for output from now on.
    pub(crate) fn note_during_run(&mut self, changes: &[Change], modules: &Modules) -> Vec<String> {
        let streak = |it: &Change| (it.path.clone(), self.streaks.get(&it.path).map_or(1, |runs| runs + 1));
        self.streaks = changes.iter().map(streak).collect();
        let is_output = |at: &&String| {
            let limit = if is_tested_code(modules, at) { RUNS_IN_A_ROW_FOR_CODE } else { RUNS_IN_A_ROW };
            self.streaks[*at] >= limit && !self.edited.contains(*at) && !self.known.contains(*at)
        };
        let found: Vec<_> = changes.iter().map(|it| &it.path).filter(is_output).cloned().collect();
        self.known.extend(found.iter().cloned());
        found
    }

    pub(crate) fn are_all(&self, changes: &[Change]) -> bool {
        changes.iter().all(|it| self.known.contains(&it.path))
    }
}

fn is_tested_code(modules: &Modules, at: &str) -> bool {
    let file = modules.snapshot().find(at).filter(|&file| modules.project.is_module(file));
    file.zip(modules.tested.get()).is_some_and(|(file, tested)| tested.contains(file.index()))
}
