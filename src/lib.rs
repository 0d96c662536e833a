//! ripple names the test files that a change can affect. `pipeline.rs` is the table of contents.
//!
//! This library exists for the binary and the fuzz targets. It promises no API to anyone else.

#![deny(unsafe_code)]

// Each module imports only from those before it, which `tests/cli/layout.rs` checks.
mod basics;

mod snapshot;

mod syntax;

mod facts;

mod cache;

mod recording;

mod settings;

mod scripts;

mod resolve;

mod suites;

mod project;

mod modules;

mod graph;

mod inputs;

mod packages;

mod diff;

mod link;

mod select;

mod scope;

mod observed;

mod pipeline;

mod explain;

mod plan;

mod history;

mod units;

mod execute;

mod passes;

mod watch;

mod report;

mod commands;

#[doc(hidden)]
pub mod fuzzing;

#[cfg(test)]
mod schemas;

pub use commands::main;
