//! Orders the selected tests, and fits them to the time and the machines that CI has.

pub(crate) mod shards;
