//! What cannot be seen of a repository, whatever the change. `report/detection.rs` words it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct BlindSpot {
    pub path: String,
    pub line: Option<u32>,
    pub gap: Gap,
}

impl BlindSpot {
    pub(crate) fn new(path: &str, line: Option<u32>, gap: Gap) -> Self {
        Self { path: path.into(), line, gap }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Gap {
    Workspace(WorkspaceProblem),
    /// A file of settings does not parse, with the parser's message.
    Syntax(String),
    /// A tsconfig extends this, which is neither tracked nor a package.
    MissingBase(String),
    EndlessExtends,
    /// A key or an option of a runner. The spot has no line where the key comes from elsewhere.
    UnreadableSetting {
        key: String,
        governs: Governed,
    },
    /// A test script has this command, which is not known as a runner, a linter, a checker or a build.
    UnknownTestCommand(String),
    /// `tests.unit` leaves out these files, which would be tests without it.
    HiddenTests(Vec<String>),
    /// A `ripple.jsonc` that is not at the root.
    IgnoredConfiguration,
    /// The runner starts an application, and what that serves is a guess.
    WebServer,
    /// A module does not parse, with the parser's message.
    UnparsedModule(String),
    /// The declaration with this label has `import(name)` or the like.
    ComputedLoad(String),
    /// This specifier names no file.
    MissingImport(String),
    NoKnownSource {
        specifier: String,
        folder: String,
    },
}

impl Gap {
    /// Whether there may be tests that ripple does not know.
    pub(crate) fn hides_tests(&self) -> bool {
        matches!(self, Self::UnreadableSetting { governs: Governed::Tests, .. } | Self::UnknownTestCommand(_))
    }
}

/// What a runner's setting decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Governed {
    Aliases,
    /// Files whose change runs the whole suite.
    Tooling,
    Setup,
    Tests,
}

/// Why a workspace's place in the graph is in doubt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum WorkspaceProblem {
    /// Its manifest does not parse, with the parser's message.
    Syntax(String),
    Nameless,
    SharedName(String),
    /// The file that lists the workspaces cannot be read, with the parser's message.
    UnreadableList {
        source: String,
        message: String,
    },
}
