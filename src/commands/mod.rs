//! One short module for each subcommand: it calls the pipeline and hands the result to `report`.

mod aborts;
mod affected;
mod audit;
mod blame;
mod budget;
mod completions;
mod debug;
mod init;
mod launch;
mod options;
mod plan;
mod pre_push;
mod range;
mod record;
mod replay;
mod run;
mod stats;
mod units;
mod watch;
mod why;

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::options::Global;
use crate::basics::error::problem;
use crate::{report, syntax};

/// Names the test files that a change to a TypeScript or JavaScript repository can affect.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Affected(affected::Args),
    Why(why::Args),
    Run(run::Args),
    Watch(watch::Args),
    Record(record::Args),
    Plan(plan::Args),
    Audit(audit::Args),
    Stats(stats::Args),
    Replay(replay::Args),
    Blame(blame::Args),
    Units(units::Args),
    Init(init::Args),
    Completions(completions::Args),
    Debug(debug::Args),
}

/// How a command ended, if it gave an answer.
enum Verdict {
    Answered,
    FoundFailures,
    /// By this signal.
    Interrupted(i32),
}

/// The status for "no answer", on which CI falls back to running everything.
const NO_ANSWER: u8 = 2;

/// Runs the command that the process was started with.
pub fn main() -> ExitCode {
    aborts::catch();
    let cli = Cli::from_args();
    let threads = syntax::start_threads();
    // On a worker, the command has the deep stack that parsing needs.
    let outcome = threads.map_err(anyhow::Error::from).and_then(|()| {
        let run = std::panic::AssertUnwindSafe(|| rayon::scope(|_| cli.run()));
        std::panic::catch_unwind(run).unwrap_or_else(|_| {
            Err(problem("ripple failed internally", "run every test this time, and please report the message above"))
        })
    });
    match outcome {
        Ok(Verdict::Answered) => ExitCode::SUCCESS,
        Ok(Verdict::FoundFailures) => ExitCode::FAILURE,
        Ok(Verdict::Interrupted(signal)) => ExitCode::from(128_u8.saturating_add(signal as u8)),
        Err(error) if is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report::print_error(&error);
            ExitCode::from(NO_ANSWER)
        }
    }
}

impl Cli {
    /// Ends the process on a usage error, and after `--help`.
    fn from_args() -> Self {
        let words: Vec<_> = std::env::args_os().collect();
        Self::try_parse_from(&words).unwrap_or_else(|mistake| {
            if mistake.use_stderr()
                && let Err(error) = plan::remove_earlier_plan(&words)
            {
                report::print_error(&error);
            }
            mistake.exit()
        })
    }

    fn run(&self) -> Result<Verdict> {
        let global = &self.global;
        if let Command::Plan(args) = &self.command {
            args.remove_earlier_plan()?;
        }
        global.budget.into_iter().for_each(budget::start);
        match &self.command {
            Command::Affected(args) => affected::run(global, args),
            Command::Why(args) => why::run(global, args),
            Command::Run(args) => run::run(global, args),
            Command::Watch(args) => watch::run(global, args),
            Command::Record(args) => record::run(global, args),
            Command::Plan(args) => plan::run(global, args),
            Command::Audit(args) => audit::run(global, args),
            Command::Stats(args) => stats::run(global, args),
            Command::Replay(args) => replay::run(global, args),
            Command::Blame(args) => blame::run(global, args),
            Command::Units(args) => units::run(global, args),
            Command::Init(args) => init::run(global, args),
            Command::Completions(args) => completions::run(args),
            Command::Debug(args) => debug::run(global, args),
        }
    }
}

/// Prints the answer, all at once, so that a command that fails has printed nothing.
fn answer(text: &str) -> Result<Verdict> {
    answer_exactly(&report::without_ci_commands(text))
}

/// For an answer that is no lines of a log.
fn answer_exactly(text: &str) -> Result<Verdict> {
    budget::stop();
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()?;
    Ok(Verdict::Answered)
}

/// Prints the answer of a command that can find failures. A closed pipe must not hide them.
fn conclude(text: &str, passed: bool) -> Result<Verdict> {
    let verdict = answer(text);
    if passed { verdict } else { Ok(Verdict::FoundFailures) }
}

fn unwritable(path: &Path, error: &std::io::Error) -> anyhow::Error {
    problem(
        format!("cannot write {}: {error}", path.display()),
        "name a file in a folder that you can write to, on a disk with room",
    )
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<std::io::Error>().is_some_and(|it| it.kind() == std::io::ErrorKind::BrokenPipe)
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(report::json_without_ci_commands(serde_json::to_string_pretty(value)? + "\n"))
}
