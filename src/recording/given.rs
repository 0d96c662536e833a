//! The recordings that a command was given, each with its commit.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::{Fault, Recording};
use crate::snapshot::{Repository, Snapshot};

#[derive(Default)]
pub(crate) struct Recordings {
    /// Those of one commit are together.
    pub opened: Vec<Given>,
    /// By the name of the file.
    pub faults: Vec<(String, Fault)>,
}

pub(crate) struct Given {
    /// As the user wrote it.
    pub name: String,
    pub recording: Recording,
    /// `None` if the clone lacks the commit.
    pub snapshot: Option<Arc<Snapshot>>,
}

impl Recordings {
    /// `near` is a snapshot that is likely to differ little from the recorded ones.
    pub(crate) fn open(repository: &Repository, files: &[PathBuf], near: &Snapshot) -> Self {
        let mut all = Self::default();
        for file in files {
            let name = file.display().to_string();
            let recording = match Recording::read(file) {
                Ok(recording) => recording,
                Err(fault) => {
                    all.faults.push((name, fault));
                    continue;
                }
            };
            // A revision such as `HEAD` would be taken for the commit that was recorded.
            let commit = repository.resolve(&recording.commit).ok().filter(|it| it.to_string() == recording.commit);
            let snapshot = commit.and_then(|commit| repository.snapshot_near(commit, near).ok());
            if snapshot.is_none() {
                all.faults.push((name.clone(), Fault::MissingCommit(recording.commit.clone())));
            }
            all.opened.push(Given { name, recording, snapshot });
        }
        all.opened.sort_by(|a, b| a.recording.commit.cmp(&b.recording.commit));
        all
    }

    /// How many seconds each test file took.
    pub(crate) fn timings(&self) -> BTreeMap<String, f64> {
        let tests = self.opened.iter().flat_map(|given| &given.recording.tests).filter(|test| test.milliseconds > 0);
        tests.map(|test| (test.path.clone(), f64::from(test.milliseconds) / 1000.0)).collect()
    }
}
