//! One short module for each subcommand: it calls the pipeline and hands the result to `report`.

mod affected;
mod budget;
mod init;
mod options;
mod plan;
mod stats;
mod why;

use std::io::Write;

use anyhow::Result;
use clap::{Parser, Subcommand};

use self::options::Global;

/// Names the test files that a change to a TypeScript or JavaScript repository can affect.
#[derive(Parser)]
#[command(version, max_term_width = 100)]
pub(crate) struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

#[derive(Subcommand)]
enum Command {
    Affected(affected::Args),
    Why(why::Args),
    Plan(plan::Args),
    Stats(stats::Args),
    Init(init::Args),
}

/// How a command ended, if it gave an answer.
pub(crate) enum Verdict {
    Answered,
    FoundFailures,
}

impl Cli {
    pub(crate) fn run(&self) -> Result<Verdict> {
        let global = &self.global;
        global.budget.into_iter().for_each(budget::start);
        match &self.command {
            Command::Affected(args) => affected::run(global, args),
            Command::Why(args) => why::run(global, args),
            Command::Plan(args) => plan::run(global, args),
            Command::Stats(args) => stats::run(global, args),
            Command::Init(args) => init::run(global, args),
        }
    }
}

/// Prints the answer, all at once, so that a command that fails has printed nothing.
fn answer(text: &str) -> Result<Verdict> {
    budget::stop();
    let mut stdout = std::io::stdout().lock();
    stdout.write_all(text.as_bytes())?;
    stdout.flush()?;
    Ok(Verdict::Answered)
}

fn json(value: &impl serde::Serialize) -> Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}
