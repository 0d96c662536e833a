//! Times the ripple binary against the floor: the least that any analysis with this parser must cost.
//!
//! Ratios to a floor measured in the same run carry over between machines, where milliseconds do not.

mod floor;
mod generate;
mod growth;
mod jest;
mod measure;
mod rows;
mod scratch;
mod watching;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};

use rows::{Bench, Recording, Row};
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
    #[command(flatten)]
    recording: Recording,
    /// Instead of the rows: how the cost of each command grows with ten times this dial of a generated repository
    #[arg(long, num_args = 0.., value_name = "DIAL", conflicts_with_all = ["rows", "repo"])]
    growth: Option<Vec<growth::Dial>>,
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
    if let Some(dials) = &args.growth {
        return growth::print(if dials.is_empty() { growth::Dial::value_variants() } else { dials }, args.runs.get());
    }
    let (scratch, edits) = match &args.repo {
        Some(repo) => (Scratch::clone_of(repo, args.config.as_deref())?, args.edit),
        None => generate::repository()?,
    };
    let bench = Bench::new(scratch, edits, args.runs.get())?;
    let can_run = |row: &Row| !matches!(row, Row::Record) || args.recording.plain.is_some();
    let rows =
        if args.rows.is_empty() { Row::value_variants().iter().copied().filter(can_run).collect() } else { args.rows };
    let mut failures = 0;
    for &row in &rows {
        if let Err(error) = bench.measure(row, args.repo.as_deref(), &args.recording) {
            eprintln!("{row:?} failed: {error:#}");
            failures += 1;
        }
    }
    anyhow::ensure!(failures == 0, "{failures} of {} rows failed", rows.len());
    Ok(())
}
