//! ripple names the test files that a change can affect. `pipeline.rs` is the table of contents.

mod cache;
mod error;
mod facts;
mod ids;
mod project;
mod runner;
mod scope;
mod snapshot;
mod syntax;

fn main() {}
