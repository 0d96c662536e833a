//! Orders the selected tests, and fits them to the time and the machines that CI has.
//!
//! Invariant: every selected file is in exactly one shard, or is listed as not run.

mod order;
mod saved;
mod schedule;
pub(crate) mod shards;

pub(crate) use self::order::nearest_first;
pub(crate) use self::saved::{Caveat, Integration, Job, Plan, SCHEMA_VERSION};
pub(crate) use self::schedule::{Layout, Part, Schedule, untested};
