//! `ripple run`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::options::{Analyzed, ChangeArgs, Global, path_in};
use super::{Verdict, answer, budget, conclude, json, pre_push};
use crate::basics::error::problem;
use crate::basics::path;
use crate::execute::{self, Agenda, Ending, Output, RUNNING_IN, RunOptions, Wishes};
use crate::modules::Modules;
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
  ripple run -- --reporter=dot                        With options for the runner
  ripple run --suite test:e2e                         A suite that waits to be asked for
  ripple run --exec 'node run.js {}'                  With any other runner
  ripple run --plan ripple-plan/plan.json --shard 2   One job of a CI matrix")]
pub(super) struct Args {
    /// Run what `ripple plan` wrote instead of selecting
    #[arg(long, value_name = "FILE", conflicts_with_all = ["base", "target", "head", "staged", "strict", "by", "recordings"])]
    plan: Option<PathBuf>,
    /// Run one shard of the plan, from 1. K/N also checks that N jobs are enough for the plan
    #[arg(long, value_name = "K", requires = "plan", conflicts_with = "names", value_parser = job)]
    shard: Option<Job>,
    /// Only the tests of the workspace in this folder, as a task of a task runner would
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Give the files to this command instead, at the root. They take the place of {}, as arguments
    #[arg(long, value_name = "COMMAND", value_parser = command, conflicts_with = "runner_args")]
    exec: Option<Words>,
    /// Run this many scripts side by side. The output of each command comes when it ends
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Stop at the first command that fails
    #[arg(long)]
    bail: bool,
    /// Skip builds and what else comes before the tests, and warn of output that is older than its source
    #[arg(long)]
    no_build: bool,
    /// Print each command instead of starting it
    #[arg(long)]
    dry_run: bool,
    /// Test the commits that a pre-push hook is given on stdin [default: where git has started ripple]
    #[arg(long, conflicts_with_all = ["plan", "head", "staged"])]
    pre_push: bool,
    /// Options for the runner
    #[arg(last = true, value_name = "ARGS")]
    runner_args: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

#[derive(Clone)]
struct Words(Vec<String>);

fn command(text: &str) -> Result<Words, &'static str> {
    let words = shlex::split(text).ok_or("a quote is left open")?;
    match words.iter().filter(|word| word.contains("{}")).collect::<Vec<_>>()[..] {
        [only] if only == "{}" && words[0] != "{}" => Ok(Words(words)),
        _ => Err("expected a program and its arguments, of which exactly one is {}"),
    }
}

fn job(text: &str) -> Result<Job, &'static str> {
    let number = |text: &str| text.parse().map(NonZeroUsize::get).map_err(|_| "expected a number from 1, or K/N");
    let (index, of) = text.split_once('/').map_or((text, None), |(index, of)| (index, Some(of)));
    Ok(Job { index: number(index)?, of: of.map(number).transpose()? })
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let work_dir = checkout(&repository)?;
    let request = Request { global, args, repository: &repository, work_dir };
    let agendas = request.agendas()?;
    budget::stop();
    agendas.iter().for_each(report::print_forecast);
    if args.dry_run {
        let commands = DryRun::of(&agendas, &args.runner_args);
        return answer(&if global.json { json(&commands)? } else { commands.text() });
    }
    let output = if global.json { Output::Stderr } else { Output::Inherited };
    let options = RunOptions {
        work_dir,
        extra_args: &args.runner_args,
        output,
        jobs: args.jobs,
        bail: args.bail,
        recorder: None,
        is_whole: false,
    };
    let mut run = Run::new();
    for agenda in &agendas {
        match execute::run(agenda, options, &report::announce)? {
            Ending::Outcomes(outcomes) => run.add(agenda, outcomes),
            Ending::Signal(signal) => return Ok(Verdict::Interrupted(signal)),
        }
        if args.bail && !run.passed {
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
    work_dir: &'a Path,
}

impl Request<'_> {
    /// One, but for a push of several commits or of none.
    fn agendas(&self) -> Result<Vec<Agenda>> {
        let Self { global, args, repository, .. } = *self;
        if let Some(file) = &args.plan {
            return Ok(vec![self.planned(file)?]);
        }
        let pushes = if args.change.head().is_some() { None } else { pre_push::pushes(repository, args.pre_push)? };
        if let Some(pushes) = pushes {
            let agenda =
                |push| pre_push::analyze(global, &args.change, repository, push, |it, work| self.selected(it, work));
            return pushes.iter().filter_map(|push| agenda(push).transpose()).collect();
        }
        args.change.analyze(global, Head::WorkingTree, |change| {
            note_other_commit(repository, change.comparison.head_commit.map(|id| id.to_string()).as_deref());
            Ok(vec![self.selected(change, Work::of(change.analysis)?)?])
        })
    }

    fn selected(&self, change: &Analyzed<'_>, work: Work) -> Result<Agenda> {
        let affected = Affected::of(change.analysis, change.notices())?;
        affected.print_changes();
        affected.print_summary();
        self.agenda(change.analysis.head(), work, change.analysis.scope.selects())
    }

    fn planned(&self, file: &Path) -> Result<Agenda> {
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
        self.agenda(&modules, work, plan.select)
    }

    /// `selects` is false where every test must run.
    fn agenda(&self, modules: &Modules, mut work: Work, selects: bool) -> Result<Agenda> {
        let (project, args) = (&modules.project, self.args);
        if !selects && project.suites().is_empty() {
            return Err(problem(
                "tests must run, but no test files were found",
                "run your `test` script; `ripple stats` shows what was detected",
            ));
        }
        if let Some(given) = &args.workspace {
            // Naming something inside it lets `.` and `..` resolve as folders.
            let folder = path_in(self.repository, &given.join("_")).map(|inside| path::parent(&inside).to_owned());
            let is_project = |folder: &String| {
                ["package.json", "project.json"].iter().any(|name| project.files().find_in(folder, name).is_some())
            };
            let folder = folder.filter(is_project).ok_or_else(|| {
                problem(format!("{} is no workspace", given.display()), "name the folder of a package.json")
            })?;
            work.keep_within(project, &folder);
        }
        let wishes = Wishes {
            work_dir: self.work_dir,
            builds: !args.no_build,
            exec: args.exec.as_ref().map(|Words(words)| &words[..]),
            is_one_workspace: args.workspace.is_some(),
        };
        Agenda::of(modules, &work, &wishes)
    }
}

fn note_other_commit(repository: &Repository, head: Option<&str>) {
    if let Some(head) = head.filter(|head| repository.resolve("HEAD").is_ok_and(|ours| ours.to_string() != *head)) {
        print_notices(&[format!("the tests were selected for {head}, but run on the checkout of another commit")]);
    }
}
