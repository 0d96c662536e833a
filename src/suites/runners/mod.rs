//! All that is known of test runners. One with settings of its own kind has a file, behind [`Runner`]. A simple one
//! is a row of the table in `simple.rs`. `discovery/` decides which of them a repository starts, and how.

mod arguments;
mod compilers;
mod discovery;
mod draft;
mod jest;
mod karma;
mod mocha;
mod node_test;
mod place;
mod playwright;
mod reader;
mod simple;
pub(super) mod snapshots;
mod type_checkers;
mod vitest;

use std::sync::LazyLock;

use serde::de::{Deserialize, Deserializer, Error};

use self::arguments::Invocation;
pub(crate) use self::discovery::{Closed, Found, detect};
pub(crate) use self::draft::{Draft, finish};
pub(crate) use self::place::Place;
use self::reader::Reader;
use super::{RunnerKind, evidence};
use crate::basics::path::child;
use crate::scripts::{self, Leg};
use crate::settings::files::{Files, Mark};
use crate::settings::manifest::Manifest;
use crate::snapshot::FileId;

/// Those that `execute/` has a driver for.
const NARROWED: [Runner; 5] = [vitest::RUNNER, jest::RUNNER, mocha::RUNNER, node_test::RUNNER, playwright::RUNNER];
static RUNNERS: LazyLock<Vec<Runner>> =
    LazyLock::new(|| NARROWED.into_iter().chain([karma::RUNNER]).chain(simple::runners()).collect());
const CONFIG_EXTENSIONS: [&str; 10] = ["ts", "mts", "cts", "js", "mjs", "cjs", "json", "jsonc", "yaml", "yml"];
/// Each question that detection asks of a file which it does not read as settings.
pub(super) const MARKS: [Mark; 4] =
    [evidence::DECLARES_TESTS, mocha::HAS_ROOT_HOOK, type_checkers::NAMES_TS_NODE, vitest::HAS_TESTS_IN_SOURCE];
/// It checks `*.test-d.ts` files, and is no runner: it runs no code.
const TSD: &str = "tsd";

struct Runner {
    kind: RunnerKind,
    name: &'static str,
    /// The programs that may start it.
    programs: &'static [&'static str],
    /// The packages that its tests can import though no manifest declares them.
    provides: &'static [&'static str],
    /// Depending on one of these suggests the runner. A `package.json` field of that name configures it.
    packages: &'static [&'static str],
    /// The stems of the files that configure this runner and nothing else.
    configs: &'static [&'static str],
    /// The invocation, if a command starts this runner.
    recognize: fn(&Leg) -> Option<Invocation>,
    /// What an invocation would collect, project by project.
    suites: fn(&mut Reader) -> Vec<Draft>,
}

impl RunnerKind {
    /// Whether `execute/` has a driver for it, which confirms each file.
    pub(crate) fn has_driver(self) -> bool {
        !matches!(self, Self::Simple(_))
    }

    pub(crate) fn name(self) -> &'static str {
        RUNNERS.iter().find(|runner| runner.kind == self).map_or("", |runner| runner.name)
    }
}

/// Reads back the name of a runner.
pub(super) fn known_name<'de, D: Deserializer<'de>>(stored: D) -> Result<&'static str, D::Error> {
    let name = <&str>::deserialize(stored)?;
    RUNNERS.iter().map(|runner| runner.name).find(|&known| known == name).ok_or_else(|| D::Error::custom(name))
}

/// Whether a word of a package's name is a runner's, as `jest` is in `jest-extended`.
pub(crate) fn is_runner_name(word: &str) -> bool {
    NARROWED.iter().any(|runner| runner.name.eq_ignore_ascii_case(word))
}

pub(crate) fn provided_packages() -> Vec<&'static str> {
    RUNNERS.iter().flat_map(|runner| runner.provides).copied().collect()
}

pub(crate) fn legs_of_script(files: &Files, manifest: &Manifest, name: &str) -> Vec<Leg> {
    scripts::legs_through(files, manifest, name, is_runner_program)
}

pub(crate) fn starts_runner(leg: &Leg) -> bool {
    recognize(leg).is_some()
}

fn recognize(leg: &Leg) -> Option<Invocation> {
    RUNNERS.iter().filter(|runner| runner.programs.contains(&&*leg.program)).find_map(|runner| (runner.recognize)(leg))
}

fn is_runner_program(program: &str) -> bool {
    program == TSD || RUNNERS.iter().any(|runner| runner.programs.contains(&program))
}

fn find_config(files: &Files, folder: &str, stems: &[&str], extensions: &[&str]) -> Option<FileId> {
    let present = stems.iter().filter(|stem| files.snapshot.starting_with(&child(folder, stem)).len() > 0);
    present
        .flat_map(|stem| extensions.iter().map(move |e| format!("{stem}.{e}")))
        .find_map(|name| files.find_in(folder, &name))
}
