//! `ripple record`

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::options::{Global, SuiteArgs};
use super::run::checkout;
use super::{Verdict, budget, conclude, json, unwritable};
use crate::basics::error::problem;
use crate::execute::{self, Agenda, Attempt, Ending, Output, Recorder, Results, RunOptions, Wishes};
use crate::plan::Work;
use crate::report::failures::Suspects;
use crate::report::print_notices;
use crate::report::record::Recorded;
use crate::report::run::{self as report, Run};

/// Run every test, and keep what each file executes for --recording
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple record --out main.recording                     The full run after a merge
  ripple record --out 2.recording --shard 2/4            One of four jobs
  ripple run --by execution --recording main.recording   Later, on a branch")]
pub(super) struct Args {
    /// Where to write the recording. It is replaced only when the run has ended
    #[arg(long, value_name = "FILE")]
    out: PathBuf,
    /// Run only the Kth of N parts of the tests
    #[arg(long, value_name = "K/N", value_parser = part)]
    shard: Option<(usize, usize)>,
    /// Run this many scripts side by side. The output of each command comes when it ends
    #[arg(long, short, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Skip builds and what else comes before the tests
    #[arg(long)]
    no_build: bool,
    #[command(flatten)]
    suites: SuiteArgs,
    /// Options for the runner
    #[arg(last = true, value_name = "ARGS")]
    runner_args: Vec<String>,
}

fn part(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/').and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()));
    numbers.filter(|&(index, count)| (1..=count).contains(&index)).ok_or("expected K/N, with K from 1 to N")
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let (work_dir, commit) = (checkout(&repository)?, repository.resolve("HEAD")?);
    check_writable(&args.out)?;
    let snapshot = repository.snapshot(commit)?;
    let pipeline = global.pipeline(&repository, &snapshot)?;
    let modules = pipeline.modules(snapshot.clone())?;
    if modules.project.suites().is_empty() {
        return Err(problem("no test files were found", "`ripple stats` shows what was detected"));
    }
    let changes = repository.working_snapshot()?.changes_since(&snapshot);
    let altered = changes.iter().find(|it| it.base.is_some() && !modules.project.is_inert(&it.path));
    print_notices(&Vec::from_iter(
        altered.map(|it| format!("{} is not as it was committed, so this recording will clear no test", it.path)),
    ));

    let mut work = Work::everything(&modules.project, args.suites.names.clone())?;
    args.shard.into_iter().for_each(|(index, count)| work.keep_part(&modules.project, index, count));
    let wishes = Wishes { work_dir, builds: !args.no_build, exec: None, is_one_workspace: false };
    let (agenda, recorder) = (Agenda::of(&modules, &work, &wishes)?, Recorder::install(work_dir)?);
    budget::stop();
    report::print_forecast(&agenda);
    let options = RunOptions {
        work_dir,
        extra_args: &args.runner_args,
        output: if global.json { Output::Stderr } else { Output::Inherited },
        jobs: args.jobs,
        bail: false,
        recorder: Some(&recorder),
        is_whole: args.shard.is_none_or(|(_, count)| count == 1),
        standby: None,
    };
    let outcomes = match execute::run(&agenda, options, &report::announce)? {
        Ending::Outcomes(outcomes) => outcomes,
        Ending::Signal(signal) => return Ok(Verdict::Interrupted(signal)),
    };
    let (recording, unmapped) = recorder.finish(&Attempt {
        commit: commit.to_string(),
        modules: &modules,
        work_dir,
        agenda: &agenda,
        outcomes: &outcomes,
        asked: &work.asked,
        is_altered: altered.is_some(),
    })?;
    pipeline.analyzer.save();
    let mut run = Run::new();
    run.add(&agenda, &outcomes, &Results::of(&agenda, &outcomes), &Suspects::default());
    run.print_summary();
    recording.write(&args.out).map_err(|error| unwritable(&args.out, &error))?;
    let recorded = Recorded::of(run, &agenda, &recording, unmapped, &args.out);
    recorded.print_summary();
    conclude(&if global.json { json(&recorded)? } else { String::new() }, recorded.run.passed)
}

/// Comes before the tests, so that a wrong path does not lose their run.
fn check_writable(out: &Path) -> Result<()> {
    let is_folder = if out.is_dir() { Err(std::io::ErrorKind::IsADirectory.into()) } else { Ok(()) };
    let folder = std::path::absolute(out)?.with_file_name("");
    is_folder.and_then(|()| tempfile::tempfile_in(folder).map(drop)).map_err(|error| unwritable(out, &error))
}
