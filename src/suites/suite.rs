//! Tests, and the runner projects that they belong to.

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::Place;
use crate::basics::globs::Globs;
use crate::basics::ids::index_type;
use crate::resolve::{Target, WorkspaceId};
use crate::scripts::Script;
use crate::snapshot::{FileId, Snapshot};

index_type! {
    /// An index into [`Project::suites`](super::Project::suites).
    SuiteId
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum TestKind {
    #[default]
    Unit,
    Integration,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Test {
    pub file: FileId,
    pub kind: TestKind,
    /// It is only checked, and never run.
    pub is_type_test: bool,
    /// It is run, and its runner checks its types too.
    pub is_type_checked: bool,
    /// In `tests.always`.
    pub always: bool,
    /// In a workspace that a `!` glob excludes: never selected.
    pub excluded: bool,
    /// Only suites that wait to be asked for have it.
    pub is_on_request: bool,
    /// Never empty.
    pub suites: SmallVec<[SuiteId; 2]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) enum RunnerKind {
    Vitest,
    Jest,
    Mocha,
    NodeTest,
    Playwright,
    /// One of the table in `runners/simple.rs`, by its name.
    Simple(#[serde(deserialize_with = "super::runners::known_name")] RunnerName),
}

/// Written out, the type would tell serde to borrow it from the bytes that it reads.
type RunnerName = &'static str;

/// Tests that share a runner and a configuration, or that one command may run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Suite {
    /// What `--suite` takes. It is unique, and stays the same while the script and the project's name do.
    pub title: String,
    pub runner: Option<RunnerKind>,
    /// The runner's own name for the project.
    pub name: Option<String>,
    pub kind: TestKind,
    pub standing: Standing,
    /// The script that a person would run to start it.
    pub script: Option<Script>,
    /// No `test` script starts it, so it is listed, but gets a shard or a run only when asked for by name.
    pub is_on_request: bool,
    /// How to run all of it, where its runner cannot be handed files.
    pub whole_start: Option<WholeStart>,
    /// The legs that start it, among the others of their script.
    pub place: Option<Place>,
    /// What makes a type error fail its tests.
    pub type_checker: Option<TypeChecker>,
    /// The tests that the runner knows only as built files, each with the likely path of that.
    pub built_tests: Vec<(FileId, String)>,
    /// The configuration that may name setup files or tooling which could not be read.
    pub unread_settings: Option<String>,
    pub root: String,
    pub launch: Launch,
    /// Part of each test, by declaration.
    pub setup: Vec<Target>,
    /// Any change to these, or to what they load, runs the suite.
    pub tooling: Vec<Target>,
    /// The JSON files among them that its configuration reads.
    pub data_files: Vec<FileId>,
    /// The scripts among those that start the runner.
    pub wrappers: Vec<FileId>,
    /// A script of the repository resolves its imports, and may choose files that nothing names.
    pub has_own_resolver: bool,
    /// A change to a matching file runs the suite.
    pub triggers: Globs,
    /// Of the settings that `package.json` holds.
    pub settings_digest: u64,
    pub automock: bool,
    /// An imported stylesheet is replaced, unread.
    pub stubs_styles: bool,
    /// A package's file in `__mocks__` stands in for it even where no test asks for that.
    pub mocks_packages_unasked: bool,
    /// Its tests drive a browser, and so may open an application that they do not import.
    pub opens_pages: bool,
    /// Its tests talk to an application that the runner starts.
    pub starts_server: bool,
    /// The workspaces in which that is started, where all of them are known.
    pub served: Option<Vec<WorkspaceId>>,
    /// Folders whose `__mocks__` stand in for packages.
    pub mock_folders: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum TypeChecker {
    TsJest,
    /// With the repository's scripts that register it, where the runner does not.
    TsNode(Vec<String>),
    /// The runner compiles the whole project first.
    Tsc,
}

impl TypeChecker {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::TsJest => "ts-jest",
            Self::TsNode(_) => "ts-node",
            Self::Tsc => "tsc",
        }
    }
}

/// How much is known of which files a suite runs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Standing {
    /// A runner's settings, or ripple's own, name its files.
    #[default]
    Known,
    /// Its files look like tests, and nothing that was read runs them or leaves them out.
    Unaccounted,
    /// It is this command, which may run anything. So any change in its workspace selects all of it.
    Command(String),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum WholeStart {
    /// As this script does.
    Script(Script),
    /// Through the shell, as a script would be.
    Line { folder: String, line: String },
}

/// Whether a suite or a test is only listed, when `asked` holds the names that `--suite` gave.
pub(crate) fn waits(is_on_request: bool, asked: &[String]) -> bool {
    is_on_request && asked.is_empty()
}

impl Suite {
    pub(super) fn add_data_files(&mut self, snapshot: &Snapshot, files: &[FileId]) {
        let is_json = |file| snapshot.path(file).ends_with(".json");
        for &file in files {
            if !self.tooling.contains(&Target::File(file)) {
                self.tooling.push(Target::File(file));
                self.data_files.extend(is_json(file).then_some(file));
            }
        }
    }

    /// Whether `--suite NAME` takes it. The name of a script takes each of the projects that it starts.
    pub(crate) fn is_named(&self, name: &str) -> bool {
        self.title.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('['))
    }

    /// Whether it is listed when `asked` holds the names that `--suite` gave.
    pub(crate) fn is_among(&self, asked: &[String]) -> bool {
        asked.is_empty() || asked.iter().any(|name| self.is_named(name))
    }

    /// Whether it also gets a shard and a run then.
    pub(crate) fn runs_under(&self, asked: &[String]) -> bool {
        self.is_among(asked) && !waits(self.is_on_request, asked)
    }

    /// Whether the runtime links its modules, and not the runner.
    pub(crate) fn loads_natively(&self) -> bool {
        !matches!(self.runner, Some(RunnerKind::Vitest | RunnerKind::Jest))
    }

    /// Where its script is, or else where its runner starts.
    pub(crate) fn folder(&self) -> &str {
        self.script.as_ref().map_or(&self.launch.folder, |script| &script.folder)
    }

    pub(crate) fn command(&self) -> Option<&str> {
        if let Standing::Command(line) = &self.standing { Some(line) } else { None }
    }
}

/// How the repository starts a runner. Suites with equal launches run in one process.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Launch {
    pub folder: String,
    /// A repository path. The option that names it is not among `args`.
    pub config: Option<String>,
    /// The script's options, without its subcommand and its file arguments.
    pub args: Vec<String>,
    /// Its arguments such as `$FLAGS`, which may turn out to be options.
    pub variables: Vec<String>,
    pub env: Vec<(String, String)>,
    /// What starts the runner, where that is not the runner itself: `tsx`, `react-scripts`.
    pub program: Option<String>,
    /// For a runner that takes its files on its command line, and has no driver.
    pub listing: Listing,
}

/// How files are put after `Launch::args`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Listing {
    /// They go into `--spec`, with commas between. Otherwise each is an argument.
    pub is_spec_option: bool,
    /// It takes no path for a pattern.
    pub is_literal: bool,
    /// It would not run a TypeScript file, however that is named.
    pub skips_typescript: bool,
}

impl Listing {
    pub(crate) fn words(self, paths: &[String]) -> Vec<String> {
        if self.is_spec_option { vec!["--spec".into(), paths.join(",")] } else { paths.to_vec() }
    }
}
