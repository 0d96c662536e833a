//! `ripple blame`

use anyhow::Result;

use super::options::Global;
use super::range::{RangeArgs, progress_bar, walker};
use super::why::find_test;
use super::{Verdict, answer, json};
use crate::history::{FinalInputs, names_along};
use crate::report::blame::{Blame, Suspect};

/// List the commits that can have broken a test
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple blame --test src/cart.test.ts --since v1.4.0")]
pub(super) struct Args {
    /// The test file as it is named at the end of the range, from the current folder or the repository's root
    #[arg(long, value_name = "TEST")]
    test: String,
    #[command(flatten)]
    range: RangeArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let (until, commits) = args.range.commits(&repository)?;
    let mut walker = walker(global, &repository, &args.range, Vec::new())?;
    let last = walker.modules_at(until)?;
    let test = find_test(&repository, &last.project, &args.test, &args.range.suites)?;
    let (path, inputs) = (last.project.test_path(test), FinalInputs::of(&last, test)?);
    let names = names_along(&repository, &commits, last.project.snapshot(), path);

    let mut suspects = Vec::new();
    for (commit, name) in progress_bar(&commits)?.wrap_iter(commits.iter().zip(&names)) {
        let suspect = walker.analyze(commit, |analysis| Suspect::of(commit, name, analysis, &inputs));
        suspects.extend(suspect.unwrap_or_else(|error| Some(Suspect::unanalyzed(commit, name, &error))));
    }
    walker.finish();
    let blame = Blame::new(path, commits.len(), suspects);
    let verdict = answer(&if global.json { json(&blame)? } else { blame.text() });
    blame.print_summary();
    verdict
}
