//! Chooses the tests that must load a module whose load is at risk.
//!
//! A load that throws does so for all tests that make it alike, so one test of each sort shows it.

use std::collections::BTreeMap;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::load_failures::{Hazard, Risk};
use super::sorts::{Circumstances, Loads, Standing};
use crate::diff::CauseId;
use crate::graph::Graph;
use crate::snapshot::FileId;
use crate::suites::{TestId, TestSet};

/// A test that is added because the load of a module may now fail.
#[derive(Clone, Copy)]
pub(crate) struct Loader {
    pub test: TestId,
    pub module: FileId,
    pub cause: CauseId,
    pub role: LoaderRole,
}

/// Why no other selected test can stand in for a loader.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LoaderRole {
    /// None loads the module.
    Smallest,
    /// It mocks something that the module loads.
    Mocks,
    /// It has another setup, loads other modules first, or enters an import cycle elsewhere.
    Apart,
    /// The module reads from its own import cycle.
    Cycle,
    /// It loads the module as it runs, so it can catch what is thrown: `expect(import('./server')).rejects`.
    Late,
    /// The load logs, and code that ran before it may have replaced the console.
    Listens,
    /// The module's imports changed, and the test can see which modules are loaded.
    Inspects,
}

/// Each risk comes with the tests that may load its module.
pub(super) fn choose(graph: &Graph<'_>, mut risks: Vec<(Risk, TestSet)>, selected: &TestSet) -> Vec<Loader> {
    risks.retain(|(_, loaders)| !loaders.is_subset(selected));
    if risks.is_empty() {
        return Vec::new();
    }
    let (modules, loads) = (graph.program.modules, Loads::of(graph));
    let circumstances: Vec<_> = risks.par_iter().map(|(risk, _)| Circumstances::of(&loads, risk)).collect();
    let mut risks_of = BTreeMap::<_, Vec<_>>::new();
    for (index, (_, loaders)) in risks.iter().enumerate() {
        loaders.iter().for_each(|test| risks_of.entry(test).or_default().push(index));
    }
    let mut tests: Vec<_> = risks_of.keys().copied().collect();
    tests.sort_by_cached_key(|&test| modules.get(modules.project[test].file).map(|it| it.facts().header.test_count));
    let judge = |&test: &TestId| {
        let load = loads.of_test(test);
        let concerning = risks_of[&test].iter().filter(|&&index| !circumstances[index].is_spared(&load));
        concerning.map(|&index| (index, test, circumstances[index].standing(&load))).collect::<Vec<_>>()
    };
    let mut standings = vec![Vec::new(); risks.len()];
    for (index, test, standing) in tests.par_iter().flat_map_iter(judge).collect::<Vec<_>>() {
        standings[index].push((test, standing));
    }

    let (mut running, mut chosen) = (selected.clone(), Vec::new());
    // Those that must run come first, since they may stand in for others.
    for pick in [indispensable, one_of_each_sort] {
        for ((risk, _), standings) in risks.iter().zip(&standings) {
            for (test, role) in pick(risk, standings, &running) {
                if !running.contains(test) {
                    running.insert(test);
                    chosen.push(Loader {
                        test,
                        module: graph.program[risk.module].module.file,
                        cause: risk.cause,
                        role,
                    });
                }
            }
        }
    }
    chosen
}

fn indispensable(_: &Risk, standings: &[(TestId, Standing)], _: &TestSet) -> Vec<(TestId, LoaderRole)> {
    let alone = |&(test, standing)| if let Standing::Alone(role) = standing { Some((test, role)) } else { None };
    standings.iter().filter_map(alone).collect()
}

/// The smallest test of each sort that has none running. The smallest come first in `standings`.
fn one_of_each_sort(risk: &Risk, standings: &[(TestId, Standing)], running: &TestSet) -> Vec<(TestId, LoaderRole)> {
    let mut sorts = FxHashMap::default();
    for &(test, standing) in standings {
        if let Standing::Among { sort, role } = standing {
            let best = sorts.entry(sort).or_insert((test, role));
            if running.contains(test) {
                best.0 = test;
            }
        }
    }
    let mut picked: Vec<_> = sorts.into_values().collect();
    picked.sort_unstable_by_key(|&(test, _)| test);
    match &mut picked[..] {
        [(_, role @ LoaderRole::Apart)] => *role = LoaderRole::Smallest,
        // Every way to the module is mocked. A mock may be undone, so any of these tests may load it.
        [] if risk.hazard >= Hazard::Throws => {
            picked.extend(standings.iter().map(|&(it, _)| (it, LoaderRole::Smallest)))
        }
        _ => {}
    }
    picked
}
