//! Starts the repository's own test runners on exactly the given files, and reads their JUnit reports.
//!
//! Invariant: a run succeeds only if the runner did, and confirmed each file. Runners take a path for
//! a pattern, and pass when it matches nothing or something else, so their status alone proves little.
//! A suite that cannot be given files is started whole, and there the status is all.

mod attribution;
pub(crate) mod audit;
mod batch;
mod invocation;
pub(crate) mod junit;
mod node_test;
mod runners;
mod variables;
mod whole;

use std::path::Path;

use anyhow::{Result, anyhow};

pub(crate) use self::batch::{Batch, Starts, test_paths, without_known_tests};
use self::invocation::Invocation;
pub(crate) use self::whole::Whole;
use crate::suites::RunnerKind;

/// What all the batches of one run share.
#[derive(Clone, Copy)]
pub(crate) struct RunOptions<'a> {
    /// The root of the work tree.
    pub work_dir: &'a Path,
    /// For the runner, after the script's own options.
    pub extra_args: &'a [String],
    pub output: Output,
}

/// Where a runner prints.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Inherited,
    /// All to stderr, which leaves stdout to ripple's answer.
    Stderr,
}

pub(crate) struct Outcome {
    /// The runner's exit status; 128 plus the signal, if one ended it.
    pub status: i32,
    /// The files that the runner did not confirm.
    pub not_run: Vec<String>,
}

impl Outcome {
    pub(crate) fn passed(&self) -> bool {
        self.status == 0 && self.not_run.is_empty()
    }
}

/// Runs one batch and waits for it. Failing tests are an outcome; a runner that cannot start is an error.
pub(crate) fn run(batch: &Batch, options: RunOptions) -> Result<Outcome> {
    let invocation = Invocation::prepare(batch, options)?;
    // Every runner takes an empty list to mean all of its tests.
    if invocation.files.is_empty() {
        return Ok(Outcome { status: 0, not_run: batch.files.clone() });
    }
    let status = match batch.runner {
        RunnerKind::Vitest => runners::vitest(&invocation),
        RunnerKind::Jest => runners::jest(&invocation),
        RunnerKind::Mocha => runners::mocha(&invocation),
        RunnerKind::NodeTest => node_test::run(&invocation),
        RunnerKind::Playwright => runners::playwright(&invocation),
        RunnerKind::Simple(name) => Err(anyhow!("{name} cannot be given files")),
    }?;
    Ok(Outcome { status, not_run: invocation.unconfirmed()? })
}
