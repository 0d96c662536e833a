//! What a leg that starts no test runner is there for, which decides whether a narrowed run keeps it.

use super::Leg;
use super::programs::{
    BUILD_NAMES, BUILDS, CHECK_NAMES, COMPILERS, COVERAGE_REPORTERS, COVERAGE_TOOLS, FORMATTERS, LINTERS, TEST_WORDS,
    TIDIERS, TYPE_CHECKERS, is_among, names_check, says, words_of_name,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    /// It lints, or checks types.
    Check,
    /// It rewords, uploads or judges what the tests put out.
    Report,
    /// `tsc`, which builds or only checks as its tsconfig says.
    Compiler,
    /// The tests after it may need it.
    Preparation,
    /// The same, but after the tests it puts things back.
    Tidying,
    /// It runs the tests of other workspaces.
    FanOut,
    /// It may do any of these, or run tests.
    Unknown,
}

impl Leg {
    pub(crate) fn role(&self) -> Role {
        let is = |list| is_among(&self.program, list);
        let has = |words| self.args.iter().any(|arg| is_among(arg, words));
        let starts_with = |words| self.args.first().is_some_and(|first| is_among(first, words));
        let is_named_check = names_check(&self.script.name);
        if self.fans_out() {
            let tasks =
                || self.args.iter().map(|arg| arg.rsplit('=').next().unwrap_or(arg)).flat_map(|it| it.split(','));
            let names = |list| tasks().any(|task| says(task, list));
            let is_test = |task| words_of_name(task).any(|word| TEST_WORDS.contains(&word)) && !says(task, CHECK_NAMES);
            if tasks().any(is_test) && !self.is_in_chore {
                Role::FanOut
            } else if (names(CHECK_NAMES) || is_named_check) && !names(BUILD_NAMES) {
                Role::Check
            } else {
                Role::Preparation
            }
        } else if is(COMPILERS) {
            // A script that is named `tsc` or `types` may well be the build.
            let only_checks = has("--noEmit") || says(&self.script.name, "lint typecheck check");
            if only_checks { Role::Check } else { Role::Compiler }
        } else if is(COVERAGE_REPORTERS) || is(FORMATTERS) || (is(COVERAGE_TOOLS) && !starts_with("instrument")) {
            Role::Report
        } else if self.may_run_tests() {
            Role::Unknown
        } else if is(LINTERS) || is(TYPE_CHECKERS) || starts_with("lint audit") || (is_named_check && !is(BUILDS)) {
            Role::Check
        } else if is(TIDIERS) {
            Role::Tidying
        } else {
            Role::Preparation
        }
    }

    /// Whether it does more than lint or move files, and so could be all that a `test` script is for: `tsd`.
    pub(crate) fn may_judge_code(&self) -> bool {
        let is = |list| is_among(&self.program, list);
        is(COMPILERS) || is(TYPE_CHECKERS) || is(BUILDS) || self.role() == Role::FanOut
    }

    /// Whether it is there to build its package, or those below it.
    pub(crate) fn builds(&self) -> bool {
        const NAMES: &str = "build compile";
        is_among(&self.program, COMPILERS)
            || (self.fans_out() && self.args.iter().any(|arg| says(arg, NAMES)))
            || self.within.iter().any(|outer| says(&outer.script.name, NAMES))
    }
}
