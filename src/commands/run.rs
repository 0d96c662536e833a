//! `ripple run`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::launch::{Ended, LaunchArgs, Launcher, Prepared};
use super::options::{Analyzed, ChangeArgs, EditArgs, Global};
use super::{Verdict, answer, budget, conclude, json, pre_push};
use crate::basics::error::problem;
use crate::execute::RUNNING_IN;
use crate::plan::{Job, Plan, Work};
use crate::report::affected::Affected;
use crate::report::run::{self as report, DryRun, Run};
use crate::report::{count, print_notices};
use crate::snapshot::{Head, Repository};

/// Run the tests that a change can affect, with the repository's own runners
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple run                                          What the working tree changes
  ripple run --skip-passed                            Less what has passed already
  ripple run -- --reporter=dot                        With options for the runner
  ripple run --suite test:e2e                         A suite that waits to be asked for
  ripple run --exec 'node run.js {}'                  With any other runner
  ripple run --plan ripple-plan/plan.json --shard 2   One job of a CI matrix")]
#[command(mut_arg("edits", |edits| edits.conflicts_with_all(["plan", "pre_push", "skip_passed"])))]
pub(super) struct Args {
    /// Run what `ripple plan` wrote instead of selecting
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "target", "head", "staged", "strict", "by", "recordings", "skip_passed"])]
    plan: Option<PathBuf>,
    /// Run one shard of the plan, from 1. K/N also checks that N jobs are enough for the plan
    #[arg(long, value_name = "K", requires = "plan", conflicts_with = "names", value_parser = job)]
    shard: Option<Job>,
    /// Print each command instead of starting it
    #[arg(long)]
    dry_run: bool,
    /// Test the commits that a pre-push hook is given on stdin [default: where git has started ripple]
    #[arg(long, conflicts_with_all = ["plan", "head", "staged"])]
    pre_push: bool,
    #[command(flatten)]
    launch: LaunchArgs,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    edits: EditArgs,
}

fn job(text: &str) -> Result<Job, &'static str> {
    let number = |text: &str| text.parse().map(NonZeroUsize::get).map_err(|_| "expected a number from 1, or K/N");
    let (index, of) = text.split_once('/').map_or((text, None), |(index, of)| (index, Some(of)));
    Ok(Job { index: number(index)?, of: of.map(number).transpose()? })
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let launcher = Launcher::new(global, &args.launch, &args.change.suites, &repository, checkout(&repository)?);
    let prepared = Request { global, args, repository: &repository, launcher: &launcher }.prepare()?;
    budget::stop();
    prepared.iter().for_each(|it| report::print_forecast(&it.agenda));
    if args.dry_run {
        report::print_passed_before(prepared.iter().map(|it| it.passed_before.len()).sum());
        let commands = DryRun::of(prepared.iter().map(|it| &it.agenda), &args.launch.runner_args);
        return answer(&if global.json { json(&commands)? } else { commands.text() });
    }
    let mut run = Run::new();
    for prepared in &prepared {
        if let Ended::Signal(signal) = launcher.start(prepared, None, &mut run)? {
            return Ok(Verdict::Interrupted(signal));
        }
        if args.launch.bail && !run.passed {
            break;
        }
    }
    run.print_summary();
    conclude(&if global.json { json(&run)? } else { String::new() }, run.passed)
}

/// The work tree in which tests can be run.
pub(super) fn checkout(repository: &Repository) -> Result<&Path> {
    let work_dir = repository
        .work_dir()
        .ok_or_else(|| problem("a bare repository has no files to run", "run this in a checkout"))?;
    if std::env::var_os(RUNNING_IN).is_some_and(|outer| outer == work_dir) {
        return Err(problem(
            "a script that `ripple run` started has started it again",
            "keep the runner in the `test` script, and give `ripple run` a script of its own",
        ));
    }
    Ok(work_dir)
}

struct Request<'a> {
    global: &'a Global,
    args: &'a Args,
    repository: &'a Repository,
    launcher: &'a Launcher<'a>,
}

impl Request<'_> {
    /// One, but for a push of several commits or of none.
    fn prepare(&self) -> Result<Vec<Prepared>> {
        let Self { global, args, repository, .. } = *self;
        if let Some(file) = &args.plan {
            return Ok(vec![self.planned(file)?]);
        }
        let is_told = args.change.head().is_some() || !args.edits.edits.is_empty();
        let pushes = if is_told { None } else { pre_push::pushes(repository, args.pre_push)? };
        if let Some(pushes) = pushes {
            let agenda =
                |push| pre_push::analyze(global, &args.change, repository, push, |it, work| self.selected(it, work));
            return pushes.iter().filter_map(|push| agenda(push).transpose()).collect();
        }
        args.change.with(&args.edits).analyze(global, Head::WorkingTree, |change| {
            note_other_commit(repository, change.comparison.head_commit.map(|id| id.to_string()).as_deref());
            Ok(vec![self.selected(change, Work::of(change.analysis)?)?])
        })
    }

    fn selected(&self, change: &Analyzed<'_>, mut work: Work) -> Result<Prepared> {
        let affected = Affected::of(change.analysis, change.notices())?;
        affected.print_changes();
        affected.print_summary();
        let selected = self.args.change.selected(change);
        let passed_before = self.launcher.narrow(&selected, &mut work)?;
        self.launcher.prepare(&selected, work, passed_before)
    }

    fn planned(&self, file: &Path) -> Result<Prepared> {
        let (plan, snapshot) = (Plan::read(file)?, self.repository.working_snapshot()?);
        let modules = self.global.pipeline(self.repository, &snapshot)?.modules(snapshot)?;
        report::print_planned_base(&plan);
        note_other_commit(self.repository, plan.head.as_deref());
        if !plan.not_run.is_empty() {
            print_notices(&[format!("the plan's time limit leaves out {}", count(plan.not_run.len(), "test file"))]);
        }
        let work = match self.args.shard {
            Some(job) => Work::of_shard(&plan, &modules.project, job)?,
            None => Work::of_plan(&plan, &modules.project, &self.args.change.suites.names)?,
        };
        self.launcher.prepare_plan(&modules, work, plan.select)
    }
}

fn note_other_commit(repository: &Repository, head: Option<&str>) {
    if let Some(head) = head.filter(|head| repository.resolve("HEAD").is_ok_and(|ours| ours.to_string() != *head)) {
        print_notices(&[format!("the tests were selected for {head}, but run on the checkout of another commit")]);
    }
}
