//! What is stored: the states of the working tree in which tests passed.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::snapshot::Overlay;

const MOST_STATES: usize = 256;
/// So that a test which runs on every save does not push out the one state in which another passed.
const MOST_STATES_OF_TEST: usize = 16;
/// Of tests and of edited files, in all states together.
const MOST_PATHS: usize = 100_000;

/// Newest first.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Ledger(pub Vec<State>);

#[derive(Serialize, Deserialize)]
pub(super) struct State {
    /// A digest of how the tests were started.
    pub conditions: [u64; 2],
    pub tree: Overlay,
    /// By test, when it first passed here, in seconds since 1970.
    pub passed: BTreeMap<String, i64>,
}

impl Ledger {
    pub(super) fn add(&mut self, mut state: State) {
        for same in self.0.extract_if(.., |it| it.conditions == state.conditions && it.tree == state.tree) {
            state.passed.extend(same.passed);
        }
        self.0.insert(0, state);
        let (mut states_of_test, mut paths) = (FxHashMap::<String, usize>::default(), 0);
        self.0.retain_mut(|state| {
            state.passed.retain(|test, _| {
                *states_of_test.entry(test.clone()).and_modify(|it| *it += 1).or_insert(1) <= MOST_STATES_OF_TEST
            });
            paths += state.passed.len() + state.tree.edited_paths().count();
            !state.passed.is_empty() && paths <= MOST_PATHS
        });
        self.0.truncate(MOST_STATES);
    }

    pub(super) fn forget(&mut self, tests: &BTreeSet<&str>) {
        self.0.iter_mut().for_each(|state| state.passed.retain(|test, _| !tests.contains(test.as_str())));
        self.0.retain(|state| !state.passed.is_empty());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn state(number: u64, test: &str) -> State {
        let tree = postcard::from_bytes(&[0, 0]).unwrap();
        State { conditions: [number, 0], tree, passed: [(test.to_owned(), 0)].into() }
    }

    #[test]
    fn a_test_that_runs_often_does_not_push_out_the_others() {
        let mut ledger = Ledger::default();
        ledger.add(state(0, "rare"));
        (1..1000).for_each(|number| ledger.add(state(number, "frequent")));
        assert_eq!(ledger.0.len(), MOST_STATES_OF_TEST + 1);
        assert!(ledger.0.last().unwrap().passed.contains_key("rare"));
    }

    #[test]
    fn the_number_of_states_is_bounded() {
        let mut ledger = Ledger::default();
        (0..300).for_each(|number| ledger.add(state(number, &number.to_string())));
        assert_eq!(ledger.0.len(), MOST_STATES);
    }
}
