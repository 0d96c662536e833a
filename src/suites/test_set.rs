//! Tests by number, alone and in sets.

use serde::{Deserialize, Serialize};

use crate::basics::ids::index_type;
use crate::basics::sparse::SparseSet;

index_type! {
    /// A test of one project. Where two snapshots are compared, it is the head's.
    TestId
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct TestSet(SparseSet);

impl TestSet {
    pub(crate) fn contains(&self, test: TestId) -> bool {
        self.0.contains(test.index())
    }

    pub(crate) fn insert(&mut self, test: TestId) {
        self.0.insert(test.index());
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_subset(&self, other: &Self) -> bool {
        self.0.is_subset(&other.0)
    }

    /// In path order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = TestId> + '_ {
        self.0.ones().map(TestId::new)
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        self.0.add_all(&other.0);
    }

    pub(crate) fn remove_all(&mut self, other: &Self) {
        self.0.remove_all(&other.0);
    }

    pub(crate) fn common_with(&self, other: &Self) -> Self {
        Self(self.0.common_with(&other.0))
    }
}

impl Extend<TestId> for TestSet {
    fn extend<I: IntoIterator<Item = TestId>>(&mut self, tests: I) {
        tests.into_iter().for_each(|test| self.insert(test));
    }
}

impl FromIterator<TestId> for TestSet {
    fn from_iter<I: IntoIterator<Item = TestId>>(tests: I) -> Self {
        let mut set = Self::default();
        set.extend(tests);
        set
    }
}
