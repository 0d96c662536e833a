//! What one `ripple run` is to do, from a selection or from a saved plan.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::order::likeliest_first;
use super::shards::Shard;
use super::{Job, Plan, PlannedSuite, type_checks};
use crate::basics::error::problem;
use crate::basics::path;
use crate::pipeline::Analysis;
use crate::project::Project;
use crate::suites::{Suite, TestSet};

#[derive(Clone, Default)]
pub(crate) struct Work {
    /// In the order to run them. Those of suites that do not run under `asked` are passed over.
    pub files: Vec<String>,
    /// The titles of the selected suites. An unknown command among them runs though it has no files.
    pub suites: Vec<String>,
    /// The titles of the suites whose types are to be checked.
    pub type_checks: Vec<String>,
    /// The names that `--suite` gave.
    pub asked: Vec<String>,
}

impl Work {
    pub(crate) fn of(analysis: &Analysis<'_>) -> Result<Self> {
        let selected = analysis.scope.suites(&analysis.head().project).into_iter().filter(|it| it.is_selected);
        let suites = selected.map(|scope| scope.suite.title.clone()).collect();
        let files = likeliest_first(analysis).into_iter().map(|test| analysis.test_path(test).to_owned()).collect();
        let type_checks = checked_titles(analysis, &analysis.scope.tests)?;
        Ok(Self { files, suites, type_checks, asked: analysis.scope.asked.clone() })
    }

    pub(crate) fn tests(&self, project: &Project) -> TestSet {
        self.files.iter().filter_map(|file| project.find_test(file)).collect()
    }

    /// A type error that only those tests would have met then takes a check of its own.
    pub(crate) fn leave_out(&mut self, analysis: &Analysis<'_>, tests: &TestSet) -> Result<()> {
        let project = &analysis.head().project;
        self.files.retain(|file| project.find_test(file).is_none_or(|test| !tests.contains(test)));
        self.type_checks.extend(checked_titles(analysis, &self.tests(project))?);
        Ok(())
    }

    /// Puts first what an earlier run left failing, as far as the project still has it.
    pub(crate) fn after(mut self, failing: &Self, project: &Project) -> Self {
        let is_test = |at: &&String| project.find_test(at).is_some_and(|test| !project[test].excluded);
        let is_suite = |title: &&String| project.suites().iter().any(|suite| suite.title == **title);
        self.files.splice(0..0, failing.files.iter().filter(is_test).cloned());
        self.suites.extend(failing.suites.iter().filter(is_suite).cloned());
        self.type_checks.extend(failing.type_checks.iter().filter(is_suite).cloned());
        for list in [&mut self.files, &mut self.suites, &mut self.type_checks] {
            let mut seen = FxHashSet::default();
            list.retain(|it| seen.insert(it.clone()));
        }
        self
    }

    pub(crate) fn everything(project: &Project, asked: Vec<String>) -> Result<Self> {
        let files = project.tests_asked_for(&asked)?.iter().map(|test| project.test_path(test).to_owned()).collect();
        let suites = project.suites().iter().map(|suite| suite.title.clone()).collect();
        Ok(Self { files, suites, type_checks: Vec::new(), asked })
    }

    /// Keeps the tests that lie in the workspace at `folder`, and the suites that start there.
    pub(crate) fn keep_within(&mut self, project: &Project, folder: &str) {
        let workspaces = project.workspaces();
        let holds = |at: &str| path::is_within(at, folder) && workspaces.of(at) == workspaces.of(folder);
        let is_own = |suite: &Suite| holds(suite.folder()) || holds(&suite.root);
        let has_own_suite =
            |file: &str| project.find_test(file).is_none_or(|it| project.suites_of(&project[it]).any(is_own));
        self.files.retain(|file| holds(file) || has_own_suite(file));
        for titles in [&mut self.suites, &mut self.type_checks] {
            titles.retain(|title| project.suites().iter().filter(|suite| suite.title == *title).all(is_own));
        }
    }

    /// Keeps the part at `index`, from 1, of `count` that together are all. The first has the suites that run whole.
    pub(crate) fn keep_part(&mut self, project: &Project, index: usize, count: usize) {
        let is_loose = |file: &str| {
            project
                .find_test(file)
                .is_some_and(|it| project.suites_of(&project[it]).all(|suite| suite.whole_start.is_none()))
        };
        let mut turns = (1..=count).cycle();
        self.files.retain(|file| if is_loose(file) { turns.next() == Some(index) } else { index == 1 });
        self.suites.retain(|_| index == 1);
    }

    /// All of a plan, or the suites of it that `asked` names. The planned order is kept where the shards have it.
    pub(crate) fn of_plan(plan: &Plan, project: &Project, asked: &[String]) -> Result<Self> {
        let is_planned = |name: &String| {
            let mut named = project.suites().iter().filter(|suite| suite.is_named(name));
            named.all(|suite| suite.is_among(&plan.requested_suites))
        };
        if let Some(name) = asked.iter().find(|name| !is_planned(name)) {
            return Err(problem(
                format!("the plan leaves out the suite `{name}`"),
                "plan again, with that --suite or none",
            ));
        }
        let asked = if asked.is_empty() { &plan.requested_suites } else { asked }.to_vec();
        let everything = Self::everything(project, asked.clone())?;
        if !plan.select {
            // Tests and suites that came after the plan are among "every test" too.
            return Ok(Self { files: in_planned_order(plan, everything.files), ..everything });
        }
        let files = match plan.has_whole_shards() && asked == plan.requested_suites {
            true => plan.running_files().map(str::to_owned).collect(),
            false => plan.files().map(str::to_owned).collect(),
        };
        let files = in_planned_order(plan, files);
        let titles =
            |holds: fn(&&PlannedSuite) -> bool| plan.suites.iter().filter(holds).map(|it| it.suite.name.clone());
        let suites = titles(|it| it.selected).chain(unplanned_commands(plan, project)).collect();
        Ok(Self { files, suites, type_checks: titles(|it| it.type_check).collect(), asked })
    }

    pub(crate) fn of_shard(plan: &Plan, project: &Project, job: Job) -> Result<Self> {
        let Shard { files, mut suites, type_checks, .. } = plan.shard(job)?.cloned().unwrap_or_default();
        if job.index == 1 {
            suites.extend(unplanned_commands(plan, project));
        }
        if !plan.select && plan.shards.is_empty() && plan.files().next().is_none() && suites.is_empty() {
            return Err(problem("tests must run, but the plan has no shards", "plan again, or omit --shard"));
        }
        Ok(Self { files, suites, type_checks, asked: plan.requested_suites.clone() })
    }
}

fn checked_titles(analysis: &Analysis<'_>, running: &TestSet) -> Result<Vec<String>> {
    Ok(type_checks(analysis, running)?.into_iter().map(|suite| suite.title.clone()).collect())
}

/// The first file of each shard, then the second of each, and so on. Files of no shard come last.
fn in_planned_order(plan: &Plan, mut files: Vec<String>) -> Vec<String> {
    let places: FxHashMap<_, _> = plan.shards.iter().flat_map(|shard| shard.files.iter().zip(0..)).collect();
    files.sort_by_cached_key(|file| places.get(file).copied().unwrap_or(usize::MAX));
    files
}

/// A plan without `suites` says only which workspaces are due, so each unknown command of those runs.
fn unplanned_commands(plan: &Plan, project: &Project) -> Vec<String> {
    let is_due = |suite: &&Suite| {
        let folder = &project.workspaces()[project.workspaces().of(&suite.root)].folder;
        !plan.select || plan.workspaces.iter().any(|due| due == if folder.is_empty() { "." } else { folder })
    };
    let commands = project.suites().iter().filter(|suite| plan.suites.is_empty() && suite.command().is_some());
    commands.filter(is_due).map(|suite| suite.title.clone()).collect()
}
