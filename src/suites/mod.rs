//! Reads test scripts and runner configurations into suites, and the tests that each collects.
//!
//! Invariant: all that is known of a runner is in `runners/`. Later stages read a [`Suite`]'s fields, and only
//! `execute/` asks which runner it has.

mod declared;
mod eval;
pub(crate) mod evidence;
pub(crate) mod inventory;
mod runners;
mod suite;
mod test_set;
mod titles;

pub(crate) use self::runners::snapshots::snapshot_owner;
pub(crate) use self::runners::{is_runner_name, provided_packages};
pub(crate) use self::suite::{Launch, RunnerKind, Standing, Suite, SuiteId, Test, TestKind, WholeStart};
pub(crate) use self::test_set::{TestId, TestSet};
