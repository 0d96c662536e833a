//! A project's tests, by number and by path.

use anyhow::Result;

use super::Project;
use crate::basics::error::problem;
use crate::snapshot::FileId;
use crate::suites::{Suite, SuiteId, Test, TestId, TestSet};

/// How many suites an error lists.
const MOST_NAMED: usize = 12;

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

    /// All the tests of a suite, the excluded ones too.
    pub(crate) fn members_of(&self, suite: SuiteId) -> &TestSet {
        &self.shared.inventory.members[suite.index()]
    }

    /// Those of them that can be selected.
    pub(crate) fn tests_of(&self, suite: SuiteId) -> TestSet {
        self.members_of(suite).iter().filter(|&test| !self[test].excluded).collect()
    }

    /// The test that a file is, if it is one.
    pub(crate) fn test_at(&self, file: FileId) -> Option<TestId> {
        self.tests().binary_search_by_key(&file, |test| test.file).ok().map(TestId::new)
    }

    pub(crate) fn suites_of<'p>(&'p self, test: &'p Test) -> impl Iterator<Item = &'p Suite> {
        test.suites.iter().map(|suite| &self.suites()[suite.index()])
    }

    pub(crate) fn numbered_suites(&self) -> impl Iterator<Item = (SuiteId, &Suite)> {
        self.suites().iter().enumerate().map(|(index, suite)| (SuiteId::new(index), suite))
    }

    /// The tests of the suites that `--suite` names, or of all if it names none.
    pub(crate) fn tests_asked_for(&self, names: &[String]) -> Result<TestSet> {
        if let Some(name) = names.iter().find(|name| !self.suites().iter().any(|suite| suite.is_named(name))) {
            let titles: Vec<_> = self.suites().iter().map(|suite| suite.title.as_str()).collect();
            let remedy = match titles.len() {
                1..=MOST_NAMED => format!("the suites are {}", titles.join(", ")),
                _ => "`ripple stats` lists the suites".to_owned(),
            };
            return Err(problem(format!("there is no suite named `{name}`"), remedy));
        }
        Ok(self.tests_where(|test| self.suites_of(test).any(|suite| suite.is_among(names))))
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
