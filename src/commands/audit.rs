//! `ripple audit`

use std::path::PathBuf;

use anyhow::Result;

use super::options::Global;
use super::{Verdict, conclude, json};
use crate::basics::error::problem;
use crate::execute::audit::Audit;
use crate::execute::junit::Results;
use crate::execute::test_paths;
use crate::plan::Plan;
use crate::recording::Recording;
use crate::report::{audit, print_notices, record};

/// Hold a plan against a full run: the failures it would have missed, and the time it would have saved
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple audit --plan ripple-plan/plan.json junit.xml")]
pub(super) struct Args {
    /// The output of `ripple plan`
    #[arg(long, value_name = "FILE")]
    plan: PathBuf,
    /// JUnit reports of a run of every test, on the plan's commit
    #[arg(required_unless_present = "recordings", value_name = "JUNIT")]
    reports: Vec<PathBuf>,
    /// Take the results from this file of `ripple record` instead. Repeatable
    #[arg(long = "recording", value_name = "FILE", conflicts_with = "reports")]
    recordings: Vec<PathBuf>,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let plan = Plan::read(&args.plan)?;
    // Reports name files loosely, so it takes the list of all tests to tell which is meant.
    let repository = global.repository()?;
    let snapshot = match plan.head.as_deref().and_then(|head| repository.resolve(head).ok()) {
        Some(commit) => repository.snapshot(commit)?,
        None => repository.working_snapshot()?,
    };
    let project = global.project(snapshot)?;
    let mut tests = test_paths(&project);
    tests.extend(plan.files().chain(plan.not_run.iter().map(String::as_str)));
    tests.sort_unstable();
    tests.dedup();

    let mut results = Results::read(&args.reports, &tests)?;
    for file in &args.recordings {
        results.add_recorded(&Recording::read(file).map_err(|fault| record::error(file, &fault))?);
    }
    if results.files.is_empty() && results.unattributed.is_empty() {
        return Err(problem("the reports hold no tests, so they prove nothing", "give the reports of a full run"));
    }
    let audit = Audit::of(&plan.files().collect::<Vec<_>>(), !plan.select, &results);
    print_notices(&audit::notices(&audit, tests.len()));
    conclude(&if global.json { json(&audit)? } else { audit::text(&audit) }, audit.holds())
}
