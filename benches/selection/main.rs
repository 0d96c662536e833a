//! Times the ripple binary against the floor: the least that any analysis with this parser must cost.
//!
//! Ratios to a floor measured in the same run carry over between machines, where milliseconds do not.

mod floor;
mod generate;
mod jest;
mod measure;
mod rows;
mod scratch;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use rows::{Bench, Row};
use scratch::{Edit, Scratch};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Times ripple on a scratch clone. Run it as `cargo bench --bench selection -- [OPTIONS] [ROWS]`.
#[derive(Parser)]
struct Args {
    /// The rows to measure [default: all]
    rows: Vec<Row>,
    /// The repository to clone, which is only read [default: a generated one]
    #[arg(long, requires = "edit")]
    repo: Option<PathBuf>,
    /// ripple's configuration. Its `modules` are also what the floor parses
    #[arg(long, requires = "repo")]
    config: Option<PathBuf>,
    /// FILE:TEXT adds a statement after the first `{` from TEXT on. Give one in a function that few tests
    /// reach, then for the `wide` row one that hundreds reach
    #[arg(long, requires = "repo")]
    edit: Vec<Edit>,
    /// Runs for each median
    #[arg(long, default_value = "5")]
    runs: std::num::NonZeroUsize,
    /// Cargo passes this, except under `cargo test`.
    #[arg(long, hide = true)]
    bench: bool,
    /// Does the floor's work in this folder and prints its time. A new process starts as cold as ripple does.
    #[arg(long, hide = true)]
    floor_of: Option<PathBuf>,
}

fn main() -> Result<()> {
    let args = Args::parse();
    if let Some(folder) = &args.floor_of {
        return floor::print(folder);
    }
    if !args.bench {
        eprintln!("nothing measured: this is for `cargo bench`");
        return Ok(());
    }
    let (scratch, edits) = match &args.repo {
        Some(repo) => (Scratch::clone_of(repo, args.config.as_deref())?, args.edit),
        None => generate::repository()?,
    };
    let bench = Bench::new(scratch, edits, args.runs.get())?;
    let rows = if args.rows.is_empty() { Row::value_variants() } else { &args.rows };
    let mut failures = 0;
    for &row in rows {
        if let Err(error) = bench.measure(row) {
            eprintln!("{row:?} failed: {error:#}");
            failures += 1;
        }
    }
    anyhow::ensure!(failures == 0, "{failures} of {} rows failed", rows.len());
    Ok(())
}
