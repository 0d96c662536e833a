//! `ripple plan`

use anyhow::Result;

use super::options::{ChangeArgs, Global};
use super::{Verdict, answer, json};
use crate::report::plan::Plan;
use crate::snapshot::Head;

/// Print what CI should run, as JSON
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple plan --base HEAD^1")]
pub(super) struct Args {
    #[command(flatten)]
    change: ChangeArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    args.change.analyze(global, Head::Revision("HEAD".to_owned()), |change| {
        let plan = Plan::of(change.analysis)?;
        crate::report::print_notices(&change.notices());
        answer(&json(&plan)?)
    })
}
