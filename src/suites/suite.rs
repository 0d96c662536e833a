//! Tests, and the runner projects that they belong to.

use smallvec::SmallVec;

use crate::basics::globs::Globs;
use crate::basics::ids::index_type;
use crate::resolve::Target;
use crate::snapshot::FileId;

index_type! {
    /// An index into [`Project::suites`](super::Project::suites).
    SuiteId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum TestKind {
    Unit,
    Integration,
}

#[derive(Clone, Debug)]
pub(crate) struct Test {
    pub file: FileId,
    pub kind: TestKind,
    pub is_type_test: bool,
    /// In `tests.always`.
    pub always: bool,
    /// In a workspace that a `!` glob excludes: never selected.
    pub excluded: bool,
    /// Never empty.
    pub suites: SmallVec<[SuiteId; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum RunnerKind {
    Vitest,
    Jest,
    Mocha,
    NodeTest,
    Playwright,
}

/// One runner project: tests that share a configuration.
#[derive(Clone, Debug, Default)]
pub(crate) struct Suite {
    pub runner: Option<RunnerKind>,
    pub name: Option<String>,
    pub root: String,
    pub launch: Launch,
    /// Part of each test, by declaration.
    pub setup: Vec<Target>,
    /// Any change to these, or to what they load, runs the suite.
    pub tooling: Vec<Target>,
    /// A change to a matching file runs the suite.
    pub triggers: Globs,
    /// Of the settings that `package.json` holds.
    pub settings_digest: u64,
    pub automock: bool,
    /// A package's file in `__mocks__` stands in for it even where no test asks for that.
    pub mocks_packages_unasked: bool,
    /// Its tests drive a browser, and so may open an application that they do not import.
    pub opens_pages: bool,
    /// Its tests talk to an application that the runner starts.
    pub starts_server: bool,
    /// Folders whose `__mocks__` stand in for packages.
    pub mock_folders: Vec<String>,
}

/// How the repository starts a runner. Suites with equal launches run in one process.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Launch {
    pub folder: String,
    /// A repository path. The option that names it is not among `args`.
    pub config: Option<String>,
    /// The script's options, without its subcommand and its file arguments.
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// What starts the runner, where that is not the runner itself: `tsx`, `react-scripts`.
    pub program: Option<String>,
}
