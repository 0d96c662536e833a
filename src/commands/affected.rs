//! `ripple affected`

use anyhow::Result;

use super::options::{ChangeArgs, EditArgs, Global};
use super::{Verdict, answer_exactly, json};
use crate::report::affected::Affected;
use crate::report::filters::{self, Form};
use crate::report::path_list;
use crate::snapshot::Head;

/// List the test files that a change can affect
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple affected                              What the working tree changes, against the default branch
  ripple affected --base HEAD~1 --head HEAD    What the last commit changes
  ripple affected --edit src/cart.ts:12        What an edit there would affect
  ripple affected --workspaces=turbo | xargs -r turbo run test")]
pub(super) struct Args {
    /// End each path with a NUL byte instead of a newline
    #[arg(short = '0')]
    null: bool,
    /// List the workspaces whose `test` script must run instead, as folders or as a task runner's options
    #[arg(long, value_name = "FORM", value_enum, require_equals = true)]
    #[arg(num_args = 0..=1, default_missing_value = "folders")]
    workspaces: Option<Form>,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    edits: EditArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    args.change.with(&args.edits).analyze(global, Head::WorkingTree, |change| {
        let affected = Affected::of(change.analysis, change.notices())?;
        let text = match args.workspaces {
            _ if global.json => json(&affected)?,
            Some(form) => path_list(&filters::of(change.analysis, &affected, form), args.null)?,
            None => path_list(&affected.tests, args.null)?,
        };
        affected.print_changes();
        let verdict = answer_exactly(&text);
        affected.print_summary();
        verdict
    })
}
