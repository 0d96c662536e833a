//! Reads what the recorder's processes and workers have noted. `drivers/record-journal.cjs` writes it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::recording::Flaw;

/// The start and the end of a function in a script, in UTF-16 units, and whether it ran.
pub(super) type Range = (u32, u32, bool);

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum How {
    Loaded,
    Read,
    Listed,
    Sought,
}

/// A *part* is what one process or worker does for one test, and has an id.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Event {
    Began {
        test: PathBuf,
        id: String,
        is_test: bool,
    },
    /// A child is about to start.
    Expected {
        test: PathBuf,
        id: String,
    },
    Ended {
        id: String,
    },
    Concluded {
        test: PathBuf,
        passed: bool,
        milliseconds: u32,
    },
    Flawed {
        test: PathBuf,
        flaw: Flaw,
    },
    Used {
        test: PathBuf,
        path: PathBuf,
        how: How,
        #[serde(default)]
        is_old: bool,
    },
    Script {
        key: String,
        path: PathBuf,
        text: String,
    },
    Ran {
        test: PathBuf,
        key: String,
        ranges: Vec<Range>,
    },
}

/// Code as V8 got it.
pub(super) struct Script {
    pub path: PathBuf,
    pub text: String,
}

#[derive(Default)]
pub(super) struct Notes {
    /// The parts that its runner began, one for each time that it ran.
    pub runs: Vec<String>,
    pub children: Vec<String>,
    pub verdicts: Vec<bool>,
    pub milliseconds: u32,
    pub flaws: Vec<Flaw>,
    /// Each with whether the file is older than the test's run.
    pub used: Vec<(PathBuf, How, bool)>,
    /// By the key of the script.
    pub ran: Vec<(String, Vec<Range>)>,
}

#[derive(Default)]
pub(super) struct Journal {
    /// By the file that the runner was given.
    pub tests: FxHashMap<PathBuf, Notes>,
    pub scripts: FxHashMap<String, Script>,
    pub ended: FxHashSet<String>,
}

impl Journal {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let read = || -> std::io::Result<Vec<Vec<Event>>> {
            let mut files =
                fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
            files.retain(|file| file.extension().is_some_and(|it| it == "jsonl"));
            files.par_iter().map(|file| Ok(events(&fs::read(file)?))).collect()
        };
        let mut journal = Self::default();
        read()
            .context("cannot read what the recorder noted")?
            .into_iter()
            .flatten()
            .for_each(|event| journal.add(event));
        Ok(journal)
    }

    fn add(&mut self, event: Event) {
        let tests = &mut self.tests;
        match event {
            Event::Began { test, id, is_test: true } => tests.entry(test).or_default().runs.push(id),
            Event::Began { test, id, .. } | Event::Expected { test, id } => {
                tests.entry(test).or_default().children.push(id)
            }
            Event::Ended { id } => _ = self.ended.insert(id),
            Event::Concluded { test, passed, milliseconds } => {
                let notes = tests.entry(test).or_default();
                notes.verdicts.push(passed);
                notes.milliseconds = notes.milliseconds.saturating_add(milliseconds);
            }
            Event::Flawed { test, flaw } => tests.entry(test).or_default().flaws.push(flaw),
            Event::Used { test, path, how, is_old } => tests.entry(test).or_default().used.push((path, how, is_old)),
            Event::Script { key, path, text } => _ = self.scripts.insert(key, Script { path, text }),
            Event::Ran { test, key, ranges } => tests.entry(test).or_default().ran.push((key, ranges)),
        }
    }
}

/// Nothing after a line that cannot be read is taken, so the parts that it may belong to never end.
fn events(bytes: &[u8]) -> Vec<Event> {
    serde_json::Deserializer::from_slice(bytes).into_iter().map_while(Result::ok).collect()
}
