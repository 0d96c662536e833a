//! Runs each case in `fixtures/` as a test of its own, named `folder::file`.

mod support;

use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use support::Case;
use support::case::fixtures;

fn main() -> ExitCode {
    let trial = |(name, text): (String, String)| Trial::test(name, move || Ok(Case::parse(&text).check()?));
    let trials: Vec<_> = fixtures().map(trial).collect();
    assert!(!trials.is_empty(), "fixtures/ holds no cases");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}
