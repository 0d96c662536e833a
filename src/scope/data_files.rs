//! Files that tests read without naming them: snapshots, data folders, and those that `reads` lists.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Reason, Rules};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::basics::sides::Side;
use crate::facts::Name;
use crate::modules::Follow;
use crate::select::tests_leading_to;
use crate::suites::Test;
use crate::suites::snapshot_owner;

impl Rules<'_, '_> {
    pub(super) fn add_data_readers(&mut self) -> Result<()> {
        let (versions, head) = (self.versions, self.versions.modules.head);
        for (tests, files) in &head.project.config().reads {
            let (tests, files) = (Globs::new(std::slice::from_ref(tests))?, Globs::new(files)?);
            for change in versions.changes.iter().filter(|change| files.matches(&change.path)) {
                self.add(
                    self.tests_where(|test| tests.matches(self.path_of(test))),
                    Reason::changed("reads", &change.path),
                );
            }
        }
        let mut readers = FxHashMap::default();
        for change in &versions.changes {
            if let Some(owner) = snapshot_owner(&change.path).filter(|owner| versions.modules.has_test(owner)) {
                self.add(
                    self.tests_where(|test| self.path_of(test) == owner),
                    Reason::changed("snapshot", &change.path),
                );
                continue;
            }
            for folder in path::ancestors(&change.path).filter(|folder| !folder.is_empty()) {
                let tests = readers.entry(folder).or_insert_with(|| self.folder_readers(folder));
                if let Some(tests) = tests.clone().filter(|tests| !tests.is_clear()) {
                    self.add(tests, Reason::changed("data folder", &change.path));
                }
            }
        }
        Ok(())
    }

    /// The tests beside a folder of data whose code, or code that they load, spells its name.
    fn folder_readers(&self, folder: &str) -> Option<fixedbitset::FixedBitSet> {
        let (versions, head) = (self.versions, self.versions.modules.head);
        let name = path::file_name(folder);
        // Sources kept as fixtures are data too.
        if !name.contains("fixture") && head.snapshot().under(folder).any(|file| head.project.is_module(file)) {
            return None;
        }
        let mut tests = self.tests_where(|test: &Test| path::parent(self.path_of(test)) == path::parent(folder));
        if !tests.is_clear() {
            let spelling = head
                .each(&versions.explored.head)
                .filter(|module| module.facts().segments.binary_search(&Name::of(name)).is_ok());
            tests.intersect_with(&tests_leading_to(
                versions,
                Side::Head,
                spelling.map(|module| module.file),
                Follow::Runtime,
            ));
        }
        Some(tests)
    }
}
