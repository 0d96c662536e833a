//! A project's tests, by number and by path.

use super::Project;
use crate::snapshot::FileId;
use crate::suites::{Suite, Test, TestId, TestSet};

impl Project {
    /// In path order.
    pub(crate) fn tests(&self) -> &[Test] {
        &self.shared.inventory.tests
    }

    pub(crate) fn numbered_tests(&self) -> impl Iterator<Item = (TestId, &Test)> {
        self.tests().iter().enumerate().map(|(index, test)| (TestId::new(index), test))
    }

    /// The tests that can be walked: type tests run no code, and excluded ones are never selected.
    pub(crate) fn runtime_tests(&self) -> impl Iterator<Item = (TestId, &Test)> {
        self.numbered_tests().filter(|(_, test)| !test.is_type_test && !test.excluded)
    }

    /// The tests that can be selected, and of which `holds` is true.
    pub(crate) fn tests_where(&self, holds: impl Fn(&Test) -> bool) -> TestSet {
        self.numbered_tests().filter(|(_, test)| !test.excluded && holds(test)).map(|(id, _)| id).collect()
    }

    /// The test that a file is, if it is one.
    pub(crate) fn test_at(&self, file: FileId) -> Option<TestId> {
        self.tests().binary_search_by_key(&file, |test| test.file).ok().map(TestId::new)
    }

    pub(crate) fn suites_of<'p>(&'p self, test: &'p Test) -> impl Iterator<Item = &'p Suite> {
        test.suites.iter().map(|suite| &self.suites()[suite.index()])
    }

    pub(crate) fn find_test(&self, path: &str) -> Option<TestId> {
        self.test_at(self.snapshot.find(path)?)
    }

    pub(crate) fn test_path(&self, test: TestId) -> &str {
        self.snapshot.path(self[test].file)
    }
}

impl std::ops::Index<TestId> for Project {
    type Output = Test;

    fn index(&self, id: TestId) -> &Test {
        &self.tests()[id.index()]
    }
}
