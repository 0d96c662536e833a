//! Reads a snapshot's files of settings: ripple's own [`Config`], the manifests, and what a file's name says of it.
//!
//! Invariant: settings are read, never run. What cannot be read widens the answer and becomes a [`BlindSpot`];
//! dropping it would hide tests or imports unnoticed.

mod blind_spot;
mod config;
pub(crate) mod consulted;
pub(crate) mod files;
pub(crate) mod manifest;
pub(crate) mod package_kinds;
pub(crate) mod roles;

pub(crate) use self::blind_spot::{BlindSpot, Gap, Governed, WorkspaceProblem};
pub(crate) use self::config::{Config, Escapes, SuiteConfig};
