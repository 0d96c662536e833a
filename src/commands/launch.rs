//! What `run` and `watch` share: how selected tests are started, skipped and remembered.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;

use super::options::{Analyzed, ChangeArgs, Global, SuiteArgs, path_in};
use crate::basics::error::problem;
use crate::basics::path;
use crate::execute::{self, Agenda, Conditions, Ending, Output, Results, RunOptions, Standby, Wishes};
use crate::modules::Modules;
use crate::passes::{Pass, Passes, Witness};
use crate::pipeline::Analysis;
use crate::plan::Work;
use crate::project::Project;
use crate::report::failures::Suspects;
use crate::report::run::{self as report, PassedBefore, Run};
use crate::report::{Moment, print_notices};
use crate::scope::Settings;
use crate::snapshot::{Repository, Snapshot};
use crate::suites::TestSet;

#[derive(Default, clap::Args)]
pub(super) struct LaunchArgs {
    /// Leave out the tests that have passed in a state from which they would not be selected
    #[arg(long)]
    pub skip_passed: bool,
    /// Only the tests of the workspace in this folder, as a task of a task runner would
    #[arg(long, value_name = "DIR")]
    workspace: Option<PathBuf>,
    /// Give the files to this command instead, at the root. They take the place of {}, as arguments
    #[arg(long, value_name = "COMMAND", value_parser = command, conflicts_with = "runner_args")]
    exec: Option<Words>,
    /// Run this many scripts side by side. The output of each command comes when it ends [default: 1]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Stop at the first command that fails
    #[arg(long)]
    pub bail: bool,
    /// Skip builds and what else comes before the tests, and warn of output that is older than its source
    #[arg(long)]
    no_build: bool,
    /// Options for the runner
    #[arg(last = true, value_name = "ARGS")]
    pub runner_args: Vec<String>,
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

/// A selection, and the working tree if that is its head.
pub(super) struct Selected<'a> {
    pub analysis: &'a Analysis<'a>,
    pub settings: &'a Settings,
    pub on_disk: Option<&'a Arc<Snapshot>>,
}

impl ChangeArgs {
    pub(super) fn selected<'a>(&self, change: &Analyzed<'a>) -> Selected<'a> {
        let is_on_disk = self.head().is_none() && change.comparison.head_commit.is_none();
        let on_disk = is_on_disk.then_some(&change.comparison.head);
        Selected { analysis: change.analysis, settings: change.settings, on_disk }
    }
}

/// A run that needs its analysis no more.
#[derive(Default)]
pub(super) struct Prepared {
    pub agenda: Agenda,
    pub passed_before: Vec<PassedBefore>,
    suspects: Suspects,
    witness: Option<Witness>,
}

pub(super) enum Ended {
    Results(Results),
    Signal(i32),
}

pub(super) struct Launcher<'a> {
    args: &'a LaunchArgs,
    repository: &'a Repository,
    wishes: Wishes<'a>,
    output: Output,
    /// `None` without a cache.
    passes: Option<Passes<'a>>,
}

impl<'a> Launcher<'a> {
    pub(super) fn new(
        global: &'a Global,
        args: &'a LaunchArgs,
        suites: &'a SuiteArgs,
        repository: &'a Repository,
        work_dir: &'a Path,
    ) -> Self {
        let exec = args.exec.as_ref().map(|Words(words)| &words[..]);
        let wishes = Wishes { work_dir, builds: !args.no_build, exec, is_one_workspace: args.workspace.is_some() };
        let conditions = Conditions::new(wishes, &args.runner_args, &suites.names, global.config.as_deref());
        let passes = global.cache_folder(repository).map(|folder| Passes::open(repository, &folder, conditions));
        if args.skip_passed && passes.is_none() {
            print_notices(&["passes are kept in the cache, so under --no-cache none is skipped".to_owned()]);
        }
        Self { args, repository, wishes, output: if global.json { Output::Stderr } else { Output::Inherited }, passes }
    }

    /// The memory, with the files on which tests would run. A tree that cannot be read has none.
    fn memory(&self, selected: &Selected<'_>) -> Option<(&Passes<'a>, Arc<Snapshot>)> {
        let passes = self.passes.as_ref()?;
        Some((passes, selected.on_disk.cloned().or_else(|| self.repository.working_snapshot().ok())?))
    }

    pub(super) fn standing(&self, selected: &Selected<'_>, tests: &TestSet) -> Result<Vec<Pass>> {
        let Some((passes, on_disk)) = self.memory(selected) else { return Ok(Vec::new()) };
        passes.standing(selected.analysis, selected.settings, &on_disk, tests)
    }

    /// Takes out of `work` what `--workspace` and `--skip-passed` leave out. Gives the latter.
    pub(super) fn narrow(&self, selected: &Selected<'_>, work: &mut Work) -> Result<Vec<PassedBefore>> {
        let (analysis, project) = (selected.analysis, &selected.analysis.head().project);
        self.keep_workspace(project, work)?;
        let passes = if self.args.skip_passed { self.standing(selected, &work.tests(project))? } else { Vec::new() };
        if !passes.is_empty() {
            work.leave_out(analysis, &passes.iter().map(|pass| pass.test).collect())?;
        }
        let entry = |it: Pass| PassedBefore { file: analysis.test_path(it.test).to_owned(), since: Moment(it.time) };
        Ok(passes.into_iter().map(entry).collect())
    }

    pub(super) fn prepare(
        &self,
        selected: &Selected<'_>,
        work: Work,
        passed_before: Vec<PassedBefore>,
    ) -> Result<Prepared> {
        let analysis = selected.analysis;
        let Prepared { agenda, .. } = self.prepare_plan(analysis.head(), work, analysis.scope.selects())?;
        let memory = agenda.steps().next().and_then(|_| self.memory(selected));
        let witness = memory.map(|(passes, on_disk)| passes.witness(analysis, &agenda, on_disk)).transpose()?;
        Ok(Prepared { agenda, passed_before, suspects: Suspects::of(analysis), witness })
    }

    /// Without an analysis, passes are not remembered. `selects` is false where every test must run.
    pub(super) fn prepare_plan(&self, modules: &Modules, mut work: Work, selects: bool) -> Result<Prepared> {
        if !selects && modules.project.suites().is_empty() {
            return Err(problem(
                "tests must run, but no test files were found",
                "run your `test` script; `ripple stats` shows what was detected",
            ));
        }
        self.keep_workspace(&modules.project, &mut work)?;
        Ok(Prepared { agenda: Agenda::of(modules, &work, &self.wishes)?, ..Prepared::default() })
    }

    fn keep_workspace(&self, project: &Project, work: &mut Work) -> Result<()> {
        let Some(given) = &self.args.workspace else { return Ok(()) };
        // Naming something inside it lets `.` and `..` resolve as folders.
        let folder = path_in(self.repository, &given.join("_")).map(|inside| path::parent(&inside).to_owned());
        let is_project = |folder: &String| {
            ["package.json", "project.json"].iter().any(|name| project.files().find_in(folder, name).is_some())
        };
        let folder = folder.filter(is_project).ok_or_else(|| {
            problem(format!("{} is no workspace", given.display()), "name the folder of a package.json")
        })?;
        work.keep_within(project, &folder);
        Ok(())
    }

    /// Takes the steps, and adds what came of them to `run` and to the memory.
    pub(super) fn start(&self, prepared: &Prepared, standby: Option<&Standby>, run: &mut Run) -> Result<Ended> {
        let options = RunOptions {
            work_dir: self.wishes.work_dir,
            extra_args: &self.args.runner_args,
            output: self.output,
            jobs: self.args.jobs.unwrap_or(NonZeroUsize::MIN),
            bail: self.args.bail,
            recorder: None,
            is_whole: false,
            standby,
        };
        let outcomes = match execute::run(&prepared.agenda, options, &report::announce)? {
            Ending::Outcomes(outcomes) => outcomes,
            Ending::Signal(signal) => return Ok(Ended::Signal(signal)),
        };
        let results = Results::of(&prepared.agenda, &outcomes);
        run.add(&prepared.agenda, &outcomes, &results, &prepared.suspects);
        run.passed_before.extend_from_slice(&prepared.passed_before);
        let changed = self.passes.as_ref().and_then(|passes| passes.note(prepared.witness.as_ref(), &results));
        if let Some(path) = changed.filter(|_| self.args.skip_passed) {
            print_notices(&[format!("{path} changed during the run, so its passes are not remembered")]);
        }
        Ok(Ended::Results(results))
    }
}
