//! Starts the real runners, on small projects.

#[path = "../../../tests/runners/installed.rs"]
mod installed;
mod reports;
mod sandbox;
mod starting;
