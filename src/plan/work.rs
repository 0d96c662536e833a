//! What one `ripple run` is to do, from a selection or from a saved plan.

use anyhow::Result;

use super::order::nearest_first;
use super::{Job, Plan};
use crate::basics::error::problem;
use crate::pipeline::Analysis;
use crate::project::Project;
use crate::suites::Suite;

#[derive(Default)]
pub(crate) struct Work {
    /// In the order to run them. Those of suites that do not run under `asked` are passed over.
    pub files: Vec<String>,
    /// The titles of the selected suites. An unknown command among them runs though it has no files.
    pub suites: Vec<String>,
    /// The names that `--suite` gave.
    pub asked: Vec<String>,
}

impl Work {
    pub(crate) fn of(analysis: &Analysis<'_>) -> Self {
        let selected = analysis.scope.suites(&analysis.head().project).into_iter().filter(|it| it.is_selected);
        let suites = selected.map(|scope| scope.suite.title.clone()).collect();
        Self { files: nearest_first(analysis), suites, asked: analysis.scope.asked.clone() }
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
        let every_test = project.tests_asked_for(&asked)?;
        if !plan.select {
            // Tests and suites that came after the plan are among "every test" too.
            let files = every_test.iter().map(|test| project.test_path(test).to_owned()).collect();
            return Ok(Self { files, suites: project.suites().iter().map(|it| it.title.clone()).collect(), asked });
        }
        let files = match plan.has_whole_shards() && asked == plan.requested_suites {
            true => plan.shards.iter().flat_map(|shard| shard.files.clone()).collect(),
            false => plan.files().map(str::to_owned).collect(),
        };
        let suites = plan.suites.iter().filter(|suite| suite.selected).map(|suite| suite.name.clone());
        Ok(Self { files, suites: suites.chain(unplanned_commands(plan, project)).collect(), asked })
    }

    pub(crate) fn of_shard(plan: &Plan, project: &Project, job: Job) -> Result<Self> {
        let (files, mut suites) = plan.shard(job)?.map(|it| (it.files.clone(), it.suites.clone())).unwrap_or_default();
        if job.index == 1 {
            suites.extend(unplanned_commands(plan, project));
        }
        if !plan.select && plan.shards.is_empty() && plan.files().next().is_none() && suites.is_empty() {
            return Err(problem("tests must run, but the plan has no shards", "plan again, or omit --shard"));
        }
        Ok(Self { files, suites, asked: plan.requested_suites.clone() })
    }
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
