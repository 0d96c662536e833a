//! `ripple replay`

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::options::Global;
use super::range::{RangeArgs, progress_bar, walker};
use super::{Verdict, answer, json};
use crate::basics::error::problem;
use crate::history::{Outcome, Tally};
use crate::report::reasons;
use crate::report::replay::{self, Failure, Summary};

/// Measure what selection would have saved on past commits
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple replay --since HEAD~300 --hubs 10                   The last 300 commits, and what cost most
  ripple replay --since \"3 months ago\" --html replay.html    A page to show to the team")]
pub(super) struct Args {
    /// Write one line of JSON for each commit
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    /// Write a self-contained page with charts
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Rank the N declarations whose changes selected most [default: none; 10 on the page]
    #[arg(long, value_name = "N")]
    hubs: Option<usize>,
    #[command(flatten)]
    range: RangeArgs,
}

const HUBS_ON_PAGE: usize = 10;

/// A file that is opened before the work starts, so that a wrong path does not lose it.
struct Output<'p>(&'p Path, File);

impl<'p> Output<'p> {
    fn create(path: &'p Path) -> Result<Self> {
        Ok(Self(path, File::create(path).map_err(|error| unwritable(path, &error))?))
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.1.write_all(text.as_bytes()).map_err(|error| unwritable(self.0, &error))
    }
}

fn unwritable(path: &Path, error: &std::io::Error) -> anyhow::Error {
    problem(format!("cannot write {}: {error}", path.display()), "name a file in a folder that you can write to")
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let (_, commits) = args.range.commits(&repository)?;
    let mut walker = walker(global, &repository, &args.range)?;
    let mut lines = args.out.as_deref().map(Output::create).transpose()?;
    let page = args.html.as_deref().map(Output::create).transpose()?;

    let (mut tally, mut failures, mut first_error, mut times) = (Tally::default(), Vec::new(), None, Vec::new());
    for commit in progress_bar(&commits)?.wrap_iter(commits.iter()) {
        let start = Instant::now();
        let outcome = walker.analyze(commit, Outcome::of);
        if let Some(lines) = &mut lines {
            lines.write(&replay::json_line(commit, &outcome)?)?;
        }
        match outcome {
            Ok(outcome) => tally.add(outcome, reasons::group),
            Err(error) => {
                tally.add_failure();
                failures.push(Failure::new(commit, &error));
                first_error.get_or_insert(error);
            }
        }
        times.push(start.elapsed());
    }
    walker.finish();
    if let Some(error) = first_error.filter(|_| failures.len() == commits.len()) {
        return Err(error.context("no commit could be analyzed"));
    }

    let summary = |hubs| Summary::of(&commits, &tally, &failures, args.hubs.unwrap_or(hubs));
    if let Some(mut page) = page {
        page.write(&replay::page(&summary(HUBS_ON_PAGE), &commits, &tally.points))?;
    }
    let summary = summary(0);
    let verdict = answer(&if global.json { json(&summary)? } else { summary.text() });
    summary.print_notes(times);
    verdict
}
