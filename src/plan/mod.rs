//! Orders the selected tests, and fits them to the time and the machines that CI has.
//!
//! Invariant: every selected file is in exactly one shard, or is listed as not run, or its suites wait to be asked for.

mod order;
mod saved;
mod schedule;
pub(crate) mod shards;
mod types;
mod work;

pub(crate) use self::saved::{Caveat, Integration, Job, Plan, PlannedSuite, SCHEMA_VERSION, SuiteSummary};
pub(crate) use self::schedule::{Layout, Part, Schedule, untested};
pub(crate) use self::types::type_checks;
pub(crate) use self::work::Work;
