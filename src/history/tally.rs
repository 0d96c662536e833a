//! Sums up the outcomes of a range of commits.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::strategies::{Declaration, Outcome, Strategies};
use crate::explain::{Label, Portion};
use crate::scope::Reason;

/// The reason under which a commit that gave no answer counts as running everything.
const NO_ANSWER: &str = "could not be analyzed";

#[derive(Default)]
pub(crate) struct Tally {
    /// One for each commit, in order.
    pub points: Vec<Point>,
    reasons: BTreeMap<String, usize>,
    /// By path and label.
    hubs: BTreeMap<(String, String), Hub>,
    rules: BTreeMap<Label, Total>,
    causes: BTreeMap<Label, Total>,
}

/// What a rule or a cause accounts for over the range.
#[derive(Clone, Serialize)]
pub(crate) struct Total {
    #[serde(flatten)]
    pub portion: Portion,
    /// Those in which it selects a test.
    pub commits: usize,
}

pub(crate) struct Point {
    pub shares: Strategies<f64>,
    pub runs_everything: bool,
}

/// Of the shares that one strategy runs, each from 0 to 1.
#[derive(Debug, Default, PartialEq, Serialize)]
pub(crate) struct Distribution {
    pub mean: f64,
    pub median: f64,
    pub p90: f64,
    /// The share of commits that run nothing.
    pub empty: f64,
}

/// A declaration whose changes select much.
#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Hub {
    pub path: String,
    pub declaration: String,
    pub commits: usize,
    /// All that its changes selected, in runs of the whole suite.
    pub full_runs: f64,
}

impl Distribution {
    fn of(mut shares: Vec<f64>) -> Self {
        if shares.is_empty() {
            return Self::default();
        }
        shares.sort_by(f64::total_cmp);
        let len = shares.len();
        Self {
            mean: shares.iter().sum::<f64>() / len as f64,
            median: shares[(len - 1) / 2].midpoint(shares[len / 2]),
            p90: shares[(len * 9).div_ceil(10) - 1],
            empty: shares.partition_point(|&share| share == 0.0) as f64 / len as f64,
        }
    }
}

impl Tally {
    /// `group` names the kind of thing that a reason is about.
    pub(crate) fn add(&mut self, outcome: Outcome, group: fn(&Reason) -> &str) {
        let groups: BTreeSet<_> = outcome.everything.iter().map(|reason| group(reason).to_owned()).collect();
        self.points.push(Point { shares: outcome.shares, runs_everything: !groups.is_empty() });
        add_portions(&mut self.rules, outcome.attribution.rules);
        add_portions(&mut self.causes, outcome.attribution.causes);
        // Where everything runs anyway, no declaration costs anything.
        for Declaration { path, label, share } in outcome.declarations {
            if groups.is_empty() && share > 0.0 {
                let new = Hub { path: path.clone(), declaration: label.clone(), commits: 0, full_runs: 0.0 };
                let hub = self.hubs.entry((path, label)).or_insert(new);
                hub.commits += 1;
                hub.full_runs += share;
            }
        }
        groups.into_iter().for_each(|group| *self.reasons.entry(group).or_default() += 1);
    }

    /// Without an answer, CI runs everything.
    pub(crate) fn add_failure(&mut self) {
        self.points.push(Point { shares: Strategies::from_fn(|_| 1.0), runs_everything: true });
        *self.reasons.entry(NO_ANSWER.to_owned()).or_default() += 1;
    }

    pub(crate) fn distributions(&self) -> Strategies<Distribution> {
        Strategies::from_fn(|index| Distribution::of(self.points.iter().map(|it| *it.shares.each()[index]).collect()))
    }

    /// Why commits ran everything, commonest first. A commit may have several reasons.
    pub(crate) fn reasons(&self) -> Vec<(&str, usize)> {
        let mut reasons: Vec<_> = self.reasons.iter().map(|(reason, commits)| (reason.as_str(), *commits)).collect();
        reasons.sort_by_key(|&(_, commits)| std::cmp::Reverse(commits));
        reasons
    }

    pub(crate) fn rules(&self) -> Vec<Total> {
        self.means(&self.rules, usize::MAX)
    }

    pub(crate) fn causes(&self, most: usize) -> Vec<Total> {
        self.means(&self.causes, most)
    }

    /// Ranked, and over all commits, so that `alone` is what the mean share would lose.
    fn means(&self, sums: &BTreeMap<Label, Total>, most: usize) -> Vec<Total> {
        let mut ranked: Vec<_> = sums.values().collect();
        ranked.sort_by(|a, b| a.portion.rank(&b.portion));
        let mut means: Vec<_> = ranked.into_iter().take(most).cloned().collect();
        for Total { portion, .. } in &mut means {
            portion.alone /= self.points.len() as f64;
            portion.share /= self.points.len() as f64;
        }
        means
    }

    /// Dearest first.
    pub(crate) fn hubs(&self, most: usize) -> Vec<Hub> {
        let mut hubs: Vec<_> = self.hubs.values().collect();
        hubs.sort_by(|a, b| b.full_runs.total_cmp(&a.full_runs));
        hubs.into_iter().take(most).cloned().collect()
    }
}

fn add_portions(sums: &mut BTreeMap<Label, Total>, portions: Vec<Portion>) {
    for portion in portions {
        if let Some(sum) = sums.get_mut(&portion.label) {
            sum.portion.alone += portion.alone;
            sum.portion.share += portion.share;
            sum.commits += 1;
        } else {
            sums.insert(portion.label.clone(), Total { portion, commits: 1 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_median_lies_between_the_middle_two_and_p90_is_the_nearest_rank() {
        let shares = [1.0, 0.0, 0.25, 0.0, 0.5, 0.125, 0.0, 0.75, 0.125, 0.25];
        assert_eq!(Distribution::of(shares.into()), Distribution { mean: 0.3, median: 0.1875, p90: 0.75, empty: 0.3 });
        assert_eq!(Distribution::of(vec![0.5]), Distribution { mean: 0.5, median: 0.5, p90: 0.5, empty: 0.0 });
    }
}
