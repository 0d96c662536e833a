//! Has the runners note what each test file does, and makes a [`Recording`] of their notes.
//!
//! Invariant: a function counts as not executed only where V8 says so of code that surely came from it. Whatever else
//! is in doubt about a test becomes one of its flaws.

mod assembly;
mod journal;
mod positions;
mod source_maps;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::TempDir;

pub(crate) use self::assembly::Attempt;
use super::invocation::driver;
use crate::recording::Recording;

const PRELOAD: &str = "record.cjs";
/// With the extension `mjs`, Vitest would leave it to Node.js, which runs it only once.
const VITEST_SETUP: &str = "record-vitest.js";

/// The recorder's scripts, in a temporary folder that also takes their journals.
pub(crate) struct Recorder {
    folder: PathBuf,
    _removal: TempDir,
}

impl Recorder {
    pub(crate) fn install(work_dir: &Path) -> Result<Self> {
        let removal = TempDir::with_prefix("ripple-").context("cannot make a temporary folder for the recorder")?;
        let (folder, root) = (dunce::canonicalize(removal.path())?, work_dir.to_string_lossy());
        for (name, text) in [
            driver!("record.cjs"),
            driver!("record-children.cjs"),
            driver!("record-coverage.cjs"),
            driver!("record-files.cjs"),
            driver!("record-journal.cjs"),
            (VITEST_SETUP, driver!("record-vitest.mjs").1),
            ("root", &root),
        ] {
            fs::write(folder.join(name), text).with_context(|| format!("cannot write to {}", folder.display()))?;
        }
        Ok(Self { folder, _removal: removal })
    }

    /// For `NODE_OPTIONS`.
    pub(super) fn node_option(&self) -> String {
        format!("--require {}", serde_json::json!(self.folder.join(PRELOAD)))
    }

    pub(super) fn vitest_setup(&self) -> PathBuf {
        self.folder.join(VITEST_SETUP)
    }

    /// Gives the scripts that could not be mapped to their sources, too.
    pub(crate) fn finish(self, attempt: &Attempt<'_>) -> Result<(Recording, BTreeSet<String>)> {
        assembly::assemble(attempt, journal::Journal::read(&self.folder)?)
    }
}
