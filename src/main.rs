//! ripple names the test files that a change can affect. `pipeline.rs` is the table of contents.

mod cache;
mod commands;
mod diff;
mod error;
mod facts;
mod graph;
mod history;
mod ids;
mod modules;
mod pipeline;
mod project;
mod report;
mod runner;
#[cfg(test)]
mod schemas;
mod scope;
mod select;
mod snapshot;
mod syntax;
mod units;

use std::process::ExitCode;

use crate::commands::{Cli, Verdict};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The status for "no answer", on which CI falls back to running everything.
const NO_ANSWER: u8 = 2;

fn main() -> ExitCode {
    let cli = Cli::from_args();
    let threads = syntax::start_threads();
    // On a worker, the command has the deep stack that parsing needs.
    let outcome = threads.map_err(anyhow::Error::from).and_then(|()| {
        let run = std::panic::AssertUnwindSafe(|| rayon::scope(|_| cli.run()));
        std::panic::catch_unwind(run).unwrap_or_else(|_| {
            Err(error::problem(
                "ripple failed internally",
                "run every test this time, and please report the message above",
            ))
        })
    });
    match outcome {
        Ok(Verdict::Answered) => ExitCode::SUCCESS,
        Ok(Verdict::FoundFailures) => ExitCode::FAILURE,
        Err(error) if commands::is_closed_pipe(&error) => ExitCode::SUCCESS,
        Err(error) => {
            report::print_error(&error);
            ExitCode::from(NO_ANSWER)
        }
    }
}
