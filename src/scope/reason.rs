//! Why tests run that no walk selected.

use super::CaveatKind;
use crate::basics::sides::Side;
use crate::diff::{Cause, Difference};
use crate::inputs::InputKind;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// One of their inputs differs. Each other reason is a rule that adds tests besides.
    Input(InputKind, Difference),
    /// A script of `tests.runners` reaches a change.
    RunnerUses {
        script: String,
        cause: Cause,
    },
    /// A changed module does not parse, so nothing is known of what it declares, or did.
    ParseError(Unparsed),
    /// They load a module that does not parse, which may use anything.
    LoadsUnparsed(Unparsed),
    /// The base does not have it as a test, so it has never been run.
    NewTest,
    /// The recording of this name shows them to use what changed.
    Recorded(String, Use),
    /// `--edit` names this manifest, lockfile or tsconfig.
    SupposedSetting(String),
    ByFile,
    ByWorkspace,
    /// `--strict`, and a caveat on these paths.
    Strict(CaveatKind, Vec<String>),
}

/// What a test was seen to do with a file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Use {
    Executed {
        path: String,
        declaration: String,
    },
    Loaded(String),
    Read(String),
    /// It listed the folder, or one that has the file.
    Listed(String),
    /// It asked whether that exists.
    Sought(String),
}

impl Use {
    pub(crate) fn path(&self) -> &str {
        let (Self::Executed { path, .. }
        | Self::Loaded(path)
        | Self::Read(path)
        | Self::Listed(path)
        | Self::Sought(path)) = self;
        path
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unparsed {
    pub path: String,
    pub side: Side,
    pub line: u32,
    /// The parser's.
    pub message: String,
}

impl Reason {
    /// The changed file that it accounts for.
    pub(crate) fn path(&self) -> Option<&str> {
        match self {
            // These tests run for any change, which says nothing of who reads the file.
            Self::Input(InputKind::Always | InputKind::Command, _) => None,
            Self::Input(_, Difference::File(path) | Difference::OpaqueLockfile { path, .. })
            | Self::Input(_, Difference::TestScript { manifest: path, .. })
            | Self::SupposedSetting(path)
            | Self::ParseError(Unparsed { path, .. }) => Some(path),
            Self::RunnerUses { cause, .. } => Some(&cause.path),
            Self::Recorded(_, used) => Some(used.path()),
            _ => None,
        }
    }
}
