//! `ripple plan`

use std::ffi::OsString;
use std::fs::OpenOptions;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;

use super::options::{Analyzed, ChangeArgs, Global, seconds};
use super::{Verdict, answer, budget, is_closed_pipe, json};
use crate::basics::error::problem;
use crate::execute::junit::Results;
use crate::execute::test_paths;
use crate::plan::shards::Split;
use crate::plan::{Layout, Plan};
use crate::report::plan::{folder, github};
use crate::snapshot::Head;

/// Print what CI should run, as JSON
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple plan --out-dir ripple-plan                     A pull request, against its target branch
  ripple plan --shard-seconds 300 --timings junit.xml   In shards of five minutes")]
pub(super) struct Args {
    /// Also write plan.json and the lists of files there, in place of an earlier plan's
    #[arg(long, value_name = "DIR")]
    out_dir: Option<PathBuf>,
    /// Split the selection evenly into at most this many shards
    #[arg(long, value_name = "N", conflicts_with = "shard_seconds")]
    shards: Option<NonZeroUsize>,
    /// Split the selection into shards of at most this duration
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    shard_seconds: Option<Duration>,
    /// JUnit reports of a full run, which tell how long each file takes [default: by test count]
    #[arg(long, value_name = "JUNIT", num_args = 1..)]
    timings: Vec<PathBuf>,
    /// Keep the tests likeliest to fail that fit in this time, and list the rest in notRun
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    max_seconds: Option<Duration>,
    #[command(flatten)]
    change: ChangeArgs,
}

impl Args {
    /// Comes before all that can fail, so that no failure leaves a plan for CI to trust.
    pub(super) fn remove_earlier_plan(&self) -> Result<()> {
        self.out_dir.as_deref().map_or(Ok(()), folder::clear)
    }

    fn split(&self) -> Option<Split> {
        let by_time = self.shard_seconds.map(|limit| Split::Seconds(limit.as_secs_f64()));
        self.shards.map(|count| Split::AtMost(count.get())).or(by_time)
    }
}

/// The same for a command line that does not parse, where clap stops at the first mistake.
pub(super) fn remove_earlier_plan(words: &[OsString]) -> Result<()> {
    let words: Vec<_> = words.iter().skip_while(|word| *word != "plan").take_while(|word| *word != "--").collect();
    let apart = words.windows(2).filter(|pair| pair[0] == "--out-dir").map(|pair| Path::new(pair[1]));
    let joined = words.iter().filter_map(|word| word.to_str()?.strip_prefix("--out-dir=")).map(Path::new);
    apart.chain(joined).filter(|path| !path.as_os_str().is_empty()).try_for_each(folder::clear)
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let verdict = args.change.analyze(global, Head::Revision("HEAD".to_owned()), |change| publish(args, change));
    if verdict.as_ref().is_err_and(|error| !is_closed_pipe(error)) {
        args.remove_earlier_plan()?;
    }
    verdict
}

fn publish(args: &Args, change: &Analyzed<'_>) -> Result<Verdict> {
    let tests = test_paths(&change.analysis.head().project);
    let reported = Results::read(&args.timings, &tests)?.timings();
    let names_no_test = !args.timings.is_empty() && reported.is_empty();
    let layout = Layout {
        timings: change.settings.recordings.timings().into_iter().chain(reported).collect(),
        split: args.split().unwrap_or(Split::AtMost(1)),
        max_seconds: args.max_seconds.map(|limit| limit.as_secs_f64()),
    };
    let plan = Plan::of(change.analysis, change.comparison, &layout)?;
    let doubts = [
        (
            tests.is_empty() && plan.suites.is_empty(),
            "no test files were found; `ripple stats` shows what was detected",
        ),
        (names_no_test && layout.timings.is_empty(), "--timings names no test file, so test counts stand in"),
        (change.comparison.base_is_head && plan.head.is_some(), "the base is the head itself, so nothing has changed"),
        (
            args.max_seconds.is_some() && args.timings.is_empty() && layout.timings.is_empty(),
            "without --timings, --max-seconds goes by a guess",
        ),
        (args.max_seconds.is_some() && !plan.select, "--max-seconds cuts nothing when every test must run"),
    ];
    let mut notices = change.notices();
    notices.extend(doubts.into_iter().filter(|(holds, _)| *holds).map(|(_, notice)| notice.to_owned()));
    let text = json(&plan)?;

    budget::stop();
    if let Some(out_dir) = &args.out_dir {
        folder::write(out_dir, &plan, &text, args.split().is_some())?;
    }
    append("GITHUB_STEP_SUMMARY", || github::summary(&plan, change.analysis, &notices))?;
    append("GITHUB_OUTPUT", || github::outputs(&plan))?;
    let verdict = answer(&text);
    plan.print_summary(&notices);
    verdict
}

/// Adds to the file that `variable` names, if it is set.
fn append(variable: &str, text: impl FnOnce() -> String) -> Result<()> {
    let Some(path) = std::env::var_os(variable).filter(|path| !path.is_empty()) else { return Ok(()) };
    let file = OpenOptions::new().create(true).append(true).open(&path);
    file.and_then(|mut file| file.write_all(text().as_bytes())).map_err(|why| {
        problem(
            format!("cannot write to {}, which {variable} names: {why}", path.display()),
            format!("make that file writable, or unset {variable}"),
        )
    })
}
