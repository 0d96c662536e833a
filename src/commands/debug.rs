//! `ripple debug`

use anyhow::Result;

use super::options::{ChangeArgs, Global};
use super::units::find_path;
use super::{Verdict, answer, json};
use crate::report::debug::Inspection;
use crate::snapshot::Head;

/// Print a file's facts, its edges and, for a test, its inputs. The output may change in any release
#[derive(clap::Args)]
#[command(hide = true, after_help = "Example:\n  ripple debug src/cart.test.ts")]
pub(super) struct Args {
    /// Files or folders. Without --base, a `*` marks the inputs that differ from HEAD
    #[arg(required = true, value_name = "FILE")]
    paths: Vec<String>,
    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let mut change = args.change.clone();
    if change.base().is_none() {
        change.base = Some("HEAD".to_owned());
    }
    change.analyze(global, Head::WorkingTree, |change| {
        let paths: Vec<_> = args.paths.iter().map(|given| find_path(change, given)).collect::<Result<_>>()?;
        let files = Inspection::of_each(change.analysis, change.settings, &paths)?;
        answer(&if global.json { json(&files)? } else { files.iter().map(Inspection::text).collect() })
    })
}
