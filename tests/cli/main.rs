//! The command line as a user meets it. One binary with a module for each subject keeps linking short.

mod advice;
mod answers;
mod audit;
mod bases;
#[cfg(unix)]
mod before_push;
mod blame;
mod case_format;
#[cfg(unix)]
mod ci_examples;
#[cfg(unix)]
mod citizen;
mod compatibility;
mod debug;
#[cfg(unix)]
mod failures;
mod faults;
mod help;
#[path = "../runners/installed.rs"]
mod installed;
mod layout;
mod limits;
#[cfg(unix)]
mod monorepos;
#[cfg(unix)]
mod npm_package;
mod order;
#[cfg(unix)]
mod other_runners;
#[cfg(unix)]
mod pair;
mod plan;
mod plan_files;
#[cfg(unix)]
mod proofs;
#[cfg(unix)]
mod record;
mod replay;
mod reports;
mod repositories;
#[cfg(unix)]
mod run;
mod runners;
#[cfg(unix)]
mod scripts;
mod shapes;
mod shop;
mod shortcuts;
#[cfg(unix)]
mod skip_passed;
#[cfg(unix)]
mod suites;
#[path = "../support/mod.rs"]
mod support;
#[cfg(unix)]
mod supposed;
#[cfg(unix)]
mod team;
#[cfg(unix)]
mod type_errors;
mod units;
#[cfg(unix)]
mod watch;
#[cfg(unix)]
#[path = "../support/watching.rs"]
mod watching;
mod why;
