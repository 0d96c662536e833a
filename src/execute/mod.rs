//! Runs the repository's own test scripts, narrowed to the given files, and reads their JUnit reports.
//!
//! Invariant: a run succeeds only if each runner did, after all that its script does first. A runner with a driver
//! must also confirm each file, since runners take a path for a pattern and pass when it matches nothing. What cannot
//! be narrowed safely runs as it is written.

mod agenda;
mod attribution;
pub(crate) mod audit;
mod builds;
mod children;
mod conditions;
mod invocation;
mod jobs;
pub(crate) mod junit;
mod node_test;
mod outputs;
mod receipts;
mod record;
mod results;
mod runners;
mod script;
#[cfg(unix)]
mod standby;
mod step;
mod task_runner;
mod type_check;
mod variables;

pub(crate) use self::agenda::{Agenda, Wishes};
pub(crate) use self::conditions::Conditions;
pub(crate) use self::jobs::{Ending, Output, RunOptions, run};
pub(crate) use self::outputs::Stale;
pub(crate) use self::record::{Attempt, Recorder};
pub(crate) use self::results::{FailedTest, Results};
#[cfg(unix)]
pub(crate) use self::standby::Standby;
pub(crate) use self::step::{Outcome, Purpose, Step};
pub(crate) use self::task_runner::nx_project;
pub(crate) use self::variables::RUNNING_IN;
use crate::project::Project;

/// Without sockets for stdin, each run starts its runners anew.
#[cfg(not(unix))]
#[derive(Default)]
pub(crate) struct Standby;

#[cfg(not(unix))]
impl Standby {
    pub(crate) fn dismiss(&self) {}
}

/// Every test file that can be selected.
pub(crate) fn test_paths(project: &Project) -> Vec<&str> {
    project.tests().iter().filter(|test| !test.excluded).map(|test| project.snapshot().path(test.file)).collect()
}
