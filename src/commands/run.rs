//! `ripple run`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::options::{ChangeArgs, Global};
use super::{Verdict, budget, conclude, json};
use crate::basics::error::problem;
use crate::execute::{self, Output, RunOptions, Starts};
use crate::plan::{Job, Plan, Work};
use crate::project::Project;
use crate::report::affected::Affected;
use crate::report::run::{Run, unknown_tests_notice};
use crate::report::{count, print_notices};
use crate::snapshot::{Head, Repository};

/// Run the tests that a change can affect, with the repository's own runners
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple run                                          What the working tree changes
  ripple run -- --reporter=dot                        With options for the runner
  ripple run --suite test:e2e                         A suite that waits to be asked for
  ripple run --plan ripple-plan/plan.json --shard 2   One job of a CI matrix")]
pub(super) struct Args {
    /// Run what `ripple plan` wrote instead of selecting
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "head", "staged", "strict", "by"])]
    plan: Option<PathBuf>,
    /// Run one shard of the plan, from 1. K/N also checks that N jobs are enough for the plan
    #[arg(long, value_name = "K", requires = "plan", conflicts_with = "names", value_parser = job)]
    shard: Option<Job>,
    /// Options for the runner
    #[arg(last = true, value_name = "ARGS")]
    runner_args: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

fn job(text: &str) -> Result<Job, &'static str> {
    let number = |text: &str| text.parse().map(NonZeroUsize::get).map_err(|_| "expected a number from 1, or K/N");
    let (index, of) = text.split_once('/').map_or((text, None), |(index, of)| (index, Some(of)));
    Ok(Job { index: number(index)?, of: of.map(number).transpose()? })
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let work_dir = repository
        .work_dir()
        .ok_or_else(|| problem("a bare repository has no files to run", "run this in a checkout"))?;
    let starts = match &args.plan {
        Some(file) => planned(global, &repository, file, args)?,
        None => selected(global, &args.change)?,
    };
    budget::stop();
    let output = if global.json { Output::Stderr } else { Output::Inherited };
    let options = RunOptions { work_dir, extra_args: &args.runner_args, output };
    let mut run = Run::new(starts.unrunnable, starts.waiting);
    for batch in starts.batches {
        run.batch(&batch, || execute::run(&batch, options))?;
    }
    for whole in starts.wholes {
        run.whole(&whole, || whole.run(options))?;
    }
    run.print_summary();
    conclude(&if global.json { json(&run)? } else { String::new() }, run.passed)
}

fn selected(global: &Global, change: &ChangeArgs) -> Result<Starts> {
    change.analyze(global, Head::WorkingTree, |change| {
        let (analysis, project) = (change.analysis, &change.analysis.head().project);
        let affected = Affected::of(analysis, change.notices())?;
        affected.print_changes();
        affected.print_summary();
        note_other_commit(change.repository, change.comparison.head_commit.map(|id| id.to_string()).as_deref());
        check_reach(project, analysis.scope.selects(), &affected.workspaces)?;
        Starts::of(project, &Work::of(analysis))
    })
}

fn planned(global: &Global, repository: &Repository, file: &Path, args: &Args) -> Result<Starts> {
    let plan = Plan::read(file)?;
    let project = global.project(repository.working_snapshot()?)?;
    note_other_commit(repository, plan.head.as_deref());
    if !plan.not_run.is_empty() {
        print_notices(&[format!("the plan's time limit leaves out {}", count(plan.not_run.len(), "test file"))]);
    }
    check_reach(&project, plan.select, &plan.workspaces)?;
    let work = match args.shard {
        Some(job) => Work::of_shard(&plan, &project, job)?,
        None => Work::of_plan(&plan, &project, &args.change.suites.names)?,
    };
    Starts::of(&project, &work)
}

fn note_other_commit(repository: &Repository, head: Option<&str>) {
    if let Some(head) = head.filter(|head| repository.resolve("HEAD").is_ok_and(|ours| ours.to_string() != *head)) {
        print_notices(&[format!("the tests were selected for {head}, but run on the checkout of another commit")]);
    }
}

/// Speaks up where tests are due that no list of files can stand for.
fn check_reach(project: &Project, selects: bool, workspaces: &[String]) -> Result<()> {
    let is_blind = project.tests_where(|_| true).is_empty() && project.suites().iter().all(|it| it.command().is_none());
    if is_blind && (!selects || !workspaces.is_empty()) {
        return Err(problem(
            "tests must run, but no test files were found",
            "run your `test` script; `ripple stats` shows what was detected",
        ));
    }
    print_notices(unknown_tests_notice(project, workspaces).as_slice());
    Ok(())
}
