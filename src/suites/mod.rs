//! Reads test scripts and runner configurations into suites, and the tests that each collects.
//!
//! Invariant: all that is known of a runner is in `runners/`. Later stages read a [`Suite`]'s fields, and only
//! `execute/` asks which runner it has.

mod declared;
mod eval;
pub(crate) mod evidence;
pub(crate) mod inventory;
mod kept;
mod runners;
mod suite;
mod test_set;
mod titles;

pub(crate) use self::evidence::is_test_support;
pub(crate) use self::runners::snapshots::snapshot_owner;
pub(crate) use self::runners::{Place, is_runner_name, legs_of_script, provided_packages, starts_runner};
pub(crate) use self::suite::{
    Launch, RunnerKind, Standing, Suite, SuiteId, Test, TestKind, TypeChecker, WholeStart, waits,
};
pub(crate) use self::test_set::{TestId, TestSet};
