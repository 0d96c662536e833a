//! `ripple affected`

use anyhow::Result;

use super::options::{ChangeArgs, Global};
use super::{Verdict, answer, json};
use crate::report::affected::Affected;
use crate::snapshot::Head;

/// List the test files that a change can affect
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple affected                              What the working tree changes, against the default branch
  ripple affected --base HEAD~1 --head HEAD    What the last commit changes")]
pub(super) struct Args {
    /// End each path with a NUL byte instead of a newline
    #[arg(short = '0')]
    null: bool,
    /// List the workspaces whose `test` script must run instead
    #[arg(long)]
    workspaces: bool,
    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    args.change.analyze(global, Head::WorkingTree, |change| {
        let affected = Affected::of(change.analysis, change.notices())?;
        let paths = if args.workspaces { &affected.workspaces } else { &affected.tests };
        let text = if global.json { json(&affected)? } else { crate::report::path_list(paths, args.null)? };
        affected.print_changes();
        let verdict = answer(&text);
        affected.print_summary();
        verdict
    })
}
