//! `ripple replay`

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::options::Global;
use super::range::{RangeArgs, progress_bar, walker};
use super::{Verdict, answer, json, unwritable};
use crate::history::{Advice, Outcome, Prospects, Tally, share_run};
use crate::report::reasons;
use crate::report::replay::{self, AdviceText, Failure, Summary};
use crate::snapshot::{Commit, Repository};

/// Measure what selection would have saved on past commits
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple replay --since HEAD~300 --hubs 10                   The last 300 commits, and what cost most
  ripple replay --since HEAD~100 --advise                    What configuration would have saved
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
    /// Rank the N files, packages or declarations that alone selected most
    #[arg(long, value_name = "N", default_value_t = 10)]
    causes: usize,
    /// Replay again with each of the most promising additions to the configuration, and print those that save
    #[arg(long)]
    advise: bool,
    #[command(flatten)]
    range: RangeArgs,
}

const HUBS_ON_PAGE: usize = 10;
/// Each costs a replay.
const MOST_TRIALS: usize = 5;
/// Less than this of the mean share is not worth vouching for.
const LEAST_SAVING: f64 = 0.001;

/// A file that is opened before the work starts, so that a wrong path does not lose it.
struct Output<'p>(&'p Path, File);

impl<'p> Output<'p> {
    fn create(path: &'p Path) -> Result<Self> {
        Ok(Self(path, File::create(path).map_err(|error| unwritable(path, &error))?))
    }

    fn write(&mut self, text: &str) -> Result<()> {
        self.1.write_all(text.as_bytes()).map_err(|error| {
            // A part must not pass for the whole. A device or a pipe is not ours to remove.
            if self.0.symlink_metadata().is_ok_and(|it| it.is_file()) {
                _ = std::fs::remove_file(self.0);
            }
            unwritable(self.0, &error)
        })
    }
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let (_, commits) = args.range.commits(&repository)?;
    let mut walker = walker(global, &repository, &args.range, Vec::new())?;
    let mut lines = args.out.as_deref().map(Output::create).transpose()?;
    let page = args.html.as_deref().map(Output::create).transpose()?;

    let (mut tally, mut failures, mut first_error, mut times) = (Tally::default(), Vec::new(), None, Vec::new());
    let mut prospects = Prospects::default();
    for commit in progress_bar(&commits)?.wrap_iter(commits.iter()) {
        let start = Instant::now();
        let outcome = walker.analyze(commit, |analysis| {
            if args.advise {
                prospects.add(analysis);
            }
            Outcome::of(analysis, reasons::label)
        });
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

    let before = tally.distributions().ripple.mean;
    let advice = measure(global, &repository, &args.range, &commits, prospects)?;
    let saving = advice.iter().filter(|it| before - it.mean >= LEAST_SAVING);
    let advice = saving.map(|it| AdviceText::of(it, before)).collect::<Result<Vec<_>>>()?;
    let advice = args.advise.then_some(&advice[..]);
    let summary = |hubs| Summary::of(&commits, &tally, &failures, args.hubs.unwrap_or(hubs), args.causes, advice);
    if let Some(mut page) = page {
        page.write(&replay::page(&summary(HUBS_ON_PAGE), &commits, &tally.points))?;
    }
    let summary = summary(0);
    let verdict = answer(&if global.json { json(&summary)? } else { summary.text() });
    summary.print_notes(times);
    verdict
}

/// Replays the whole range with each of the best prospects, since a remedy can also select more. The best come first.
fn measure(
    global: &Global,
    repository: &Repository,
    range: &RangeArgs,
    commits: &[Commit],
    prospects: Prospects,
) -> Result<Vec<Advice>> {
    let mut advice = Vec::new();
    for remedies in prospects.ranked().take(MOST_TRIALS) {
        let mut walker = walker(global, repository, range, remedies.iter().cloned().collect())?;
        let share = |commit| walker.analyze(commit, |analysis| Ok(share_run(analysis))).unwrap_or(1.0);
        let sum: f64 = progress_bar(commits)?.wrap_iter(commits.iter()).map(share).sum();
        walker.finish();
        advice.push(Advice { remedies, mean: sum / commits.len() as f64 });
    }
    advice.sort_by(|a, b| a.mean.total_cmp(&b.mean));
    Ok(advice)
}
