//! Turns a selection into what CI runs.

pub(crate) mod shards;
