//! What a selection comes to, suite by suite.

use super::TestScope;
use crate::project::Project;
use crate::suites::{Suite, TestId};

pub(crate) struct SuiteScope<'p> {
    pub suite: &'p Suite,
    /// Its selected tests.
    pub tests: Vec<TestId>,
    /// It has a selected test, or it is an unknown command that the change selects.
    pub is_selected: bool,
    /// It is selected, and does not wait to be asked for.
    pub runs: bool,
}

impl TestScope {
    /// The suites that `--suite` named, or else all.
    pub(crate) fn suites<'p>(&self, project: &'p Project) -> Vec<SuiteScope<'p>> {
        let mut selected = vec![Vec::new(); project.suites().len()];
        for test in self.tests.iter() {
            project[test].suites.iter().for_each(|suite| selected[suite.index()].push(test));
        }
        let listed = project.numbered_suites().zip(selected).filter(|((_, suite), _)| suite.is_among(&self.asked));
        let scopes = listed.map(|((id, suite), tests)| {
            let workspace = project.workspaces().of(&suite.root);
            let is_due = !self.selects() || self.commands.contains(&id) || self.whole_workspaces.contains(&workspace);
            let is_command_due = suite.command().is_some() && is_due && !project.workspaces()[workspace].excluded;
            let is_selected = is_command_due || !tests.is_empty();
            SuiteScope { suite, tests, is_selected, runs: is_selected && suite.runs_under(&self.asked) }
        });
        scopes.collect()
    }
}
