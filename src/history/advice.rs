//! Chooses the remedies that are worth a replay of their own. Only that replay says what they save.

use std::collections::{BTreeMap, BTreeSet};

use super::remedies::Remedy;
use super::strategies::Weights;
use crate::explain::{Distances, Ground, grounds};
use crate::pipeline::Analysis;
use crate::suites::{TestId, TestSet};

/// How many remedies one piece of advice may ask for.
const MOST_REMEDIES: usize = 8;

/// Remedies come in sets, since a test that reaches two computed loads is spared by neither alone.
#[derive(Default)]
pub(crate) struct Prospects(BTreeMap<BTreeSet<Remedy>, f64>);

/// What a replay with more configuration gave.
pub(crate) struct Advice {
    pub remedies: BTreeSet<Remedy>,
    /// The mean share that ripple runs with them.
    pub mean: f64,
}

impl Prospects {
    /// Credits each selected test to the remedies that together may spare it.
    pub(crate) fn add(&mut self, analysis: &Analysis<'_>) {
        let (mut reaching, mut needed, mut closable) = (TestSet::default(), TestSet::default(), Vec::new());
        for (ground, tests) in grounds(analysis) {
            let remedies = Remedy::of_ground(analysis, ground, &tests);
            match ground {
                _ if !remedies.is_empty() => closable.push((remedies, tests)),
                Ground::Reaches(_) | Ground::Reader(_) => reaching.add_all(&tests),
                _ => needed.add_all(&tests),
            }
        }
        let distances = if reaching.is_subset(&needed) { None } else { Distances::of(analysis) };
        let remedies_for = |test: TestId| {
            let own = closable.iter().filter(|(_, tests)| tests.contains(test));
            let mut remedies: BTreeSet<_> = own.flat_map(|(remedies, _)| remedies).cloned().collect();
            if reaching.contains(test) {
                remedies.insert(Remedy::of_way(distances.as_ref()?, test)?);
            }
            (remedies.len() <= MOST_REMEDIES).then_some(remedies)
        };
        let weights = Weights::of(analysis);
        for test in analysis.scope.tests.iter().filter(|&test| !needed.contains(test)) {
            if let Some(remedies) = remedies_for(test) {
                *self.0.entry(remedies).or_default() += weights.share(&TestSet::from_iter([test]));
            }
        }
    }

    /// The most promising first.
    pub(crate) fn ranked(self) -> impl Iterator<Item = BTreeSet<Remedy>> {
        let mut all = Vec::from_iter(self.0);
        all.sort_by(|(_, a), (_, b)| b.total_cmp(a));
        all.into_iter().map(|(remedies, _)| remedies)
    }
}
