//! Ranks the grounds of a selection by what would go with each.

use std::collections::BTreeMap;

use serde::Serialize;

use super::grounds::{Ground, grounds};
use crate::pipeline::Analysis;
use crate::suites::TestSet;

/// A ground in words, which hold from one commit to the next.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(crate) struct Label {
    pub rule: String,
    /// `None` for the rule as a whole.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub subject: Option<String>,
}

/// What one rule or one ground accounts for.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Portion {
    #[serde(flatten)]
    pub label: Label,
    /// The weight of the tests that nothing else selects.
    pub alone: f64,
    /// The weight of all that it selects.
    pub share: f64,
}

/// Each list is ranked.
pub(crate) struct Attribution {
    pub rules: Vec<Portion>,
    pub causes: Vec<Portion>,
}

impl Portion {
    /// The one to look into comes first.
    pub(crate) fn rank(&self, other: &Self) -> std::cmp::Ordering {
        other.alone.total_cmp(&self.alone).then(other.share.total_cmp(&self.share))
    }
}

impl Attribution {
    pub(crate) fn of(analysis: &Analysis<'_>, name: fn(Ground<'_>) -> Label, weigh: impl Fn(&TestSet) -> f64) -> Self {
        let causes: Vec<_> = grounds(analysis).into_iter().map(|(ground, tests)| (name(ground), tests)).collect();
        let rules = causes.iter().map(|(label, tests)| (Label { rule: label.rule.clone(), subject: None }, tests));
        Self {
            rules: portions(rules, &weigh),
            causes: portions(causes.iter().map(|(label, tests)| (label.clone(), tests)), &weigh),
        }
    }
}

fn portions<'t>(sets: impl Iterator<Item = (Label, &'t TestSet)>, weigh: impl Fn(&TestSet) -> f64) -> Vec<Portion> {
    let mut by_label = BTreeMap::<_, TestSet>::new();
    sets.for_each(|(label, tests)| by_label.entry(label).or_default().add_all(tests));
    let (mut once, mut twice) = (TestSet::default(), TestSet::default());
    for tests in by_label.values() {
        twice.add_all(&once.common_with(tests));
        once.add_all(tests);
    }
    let portion = |(label, mut tests): (Label, TestSet)| {
        let share = weigh(&tests);
        tests.remove_all(&twice);
        Portion { label, alone: weigh(&tests), share }
    };
    let mut portions: Vec<_> = by_label.into_iter().map(portion).collect();
    portions.sort_by(Portion::rank);
    portions
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::suites::TestId;

    #[test]
    fn a_test_counts_as_alone_only_if_all_its_grounds_have_one_label() {
        let sets = [("wide", &[0, 1, 2][..]), ("wide", &[2, 3]), ("hidden", &[0, 1]), ("own", &[4])];
        let sets = sets.map(|(rule, tests)| (rule, tests.iter().map(|&it| TestId::new(it)).collect::<TestSet>()));
        let labelled = sets.iter().map(|(rule, tests)| (Label { rule: (*rule).into(), subject: None }, tests));
        let ranked = portions(labelled, |tests| tests.len() as f64);
        let ranked: Vec<_> = ranked.iter().map(|it| (&*it.label.rule, it.alone, it.share)).collect();
        assert_eq!(ranked, [("wide", 2.0, 4.0), ("own", 1.0, 1.0), ("hidden", 0.0, 2.0)]);
    }
}
