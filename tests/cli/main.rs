//! The command line as a user meets it. One binary with a module for each subject keeps linking short.

mod blame;
mod case_format;
mod replay;
mod repositories;
#[path = "../support/mod.rs"]
mod support;
