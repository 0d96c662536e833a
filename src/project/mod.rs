//! Reads a snapshot and its configuration into a `Project`.

pub(crate) mod packages;
