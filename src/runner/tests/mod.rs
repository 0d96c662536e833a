//! Starts the real runners, which `sandbox` installs, on small projects.

mod reports;
mod sandbox;
mod starting;
