//! One lockfile on both sides of a change, and what edits made outside it do to its packages.

use std::collections::BTreeSet;

use anyhow::Result;

use super::compare::Verdicts;
use super::documents::Parsed;
use super::edits::{Edit, Subject};
use super::formats;
use super::lock::Lock;
use super::selector::Selector;
use crate::basics::sides::Sides;
use crate::snapshot::Snapshot;

pub(super) struct Installation {
    locks: Sides<Lock>,
    is_rewritten: bool,
}

impl Installation {
    pub(super) fn read(snapshots: Sides<&Snapshot>, path: &str) -> Result<Parsed<Self>> {
        let (base, head) = rayon::join(|| formats::read(snapshots.base, path), || formats::read(snapshots.head, path));
        let is_rewritten = snapshots.map(|side| side.find(path).map(|file| side.blob(file))).differ();
        Ok(match (base?, head?) {
            (Ok(base), Ok(head)) => Ok(Self { locks: Sides { base, head }, is_rewritten }),
            (_, Err(why)) => Err(why),
            (Err(why), _) => Err(format!("before the change, {why}")),
        })
    }

    pub(super) fn installs(&self, folder: &str) -> bool {
        self.locks.both().iter().any(|lock| lock.importers.contains_key(folder))
    }

    /// Marks the packages that `edit` changes. False if the lockfile cannot say which they are.
    pub(super) fn apply(&mut self, edit: &Edit) -> bool {
        let folder = edit.folder.as_str();
        match &edit.subject {
            Subject::Range { name, ranges } => {
                self.follows_range(folder, name, ranges) || self.mark_import(folder, name)
            }
            Subject::CatalogEntry { key, ranges } => {
                let recorded = self.locks.map(|lock| lock.catalogs.get(key));
                recorded.both() == ranges.map(Option::as_ref).both() || self.mark_import(folder, &key.1)
            }
            Subject::Override { key, values } => {
                let selector = Selector::named(Selector::parse(key).name);
                let recorded = self.locks.map(|lock| lock.overrides.get(key));
                if recorded.both() != values.map(Option::as_ref).both() && !self.replaces_copies(&selector) {
                    self.mark(&selector);
                }
                true
            }
            Subject::Content(selector) => {
                self.mark(selector);
                true
            }
            Subject::InstallScripts => {
                for lock in [&mut self.locks.base, &mut self.locks.head] {
                    lock.packages_mut().iter_mut().for_each(|package| package.edited |= package.has_install_script);
                }
                true
            }
            Subject::Everything => false,
        }
    }

    pub(super) fn verdicts(&self) -> Verdicts {
        Verdicts::of(&self.locks)
    }

    /// Whether the lockfile was written for the old ranges before the change, and for the new ones after it.
    fn follows_range(&self, folder: &str, name: &str, ranges: &Sides<Vec<String>>) -> bool {
        let records = |lock: &Lock, wanted: &[String]| {
            let recorded = lock.importers.get(folder).and_then(|importer| importer.ranges.get(name));
            // Yarn writes the default protocol out.
            let is_same = |known: &String, range: &str| known == range || known.strip_prefix("npm:") == Some(range);
            recorded.map_or(wanted.is_empty(), |recorded| {
                wanted.iter().any(|range| recorded.iter().any(|known| is_same(known, range)))
            })
        };
        if self.locks.both().iter().any(|lock| lock.omits_ranges) {
            // All that can be checked is that the new range starts at the locked version, as npm saves it.
            let locked = self.locks.head.resolve(folder, name).map(|id| self.locks.head[id].version.as_str());
            return self.is_rewritten
                && ranges.head.iter().any(|range| Some(range.trim_start_matches(['^', '~'])) == locked);
        }
        records(&self.locks.base, &ranges.base) && records(&self.locks.head, &ranges.head)
    }

    /// The only sign that a lockfile which does not record overrides has followed one.
    fn replaces_copies(&self, selector: &Selector) -> bool {
        let identities = |lock: &Lock| lock.select(selector).into_iter().map(|id| lock[id].identity).collect();
        self.locks.map::<BTreeSet<u128>>(identities).differ()
    }

    fn mark_import(&mut self, folder: &str, name: &str) -> bool {
        let mut found = false;
        for lock in [&mut self.locks.base, &mut self.locks.head] {
            if let Some(id) = lock.resolve(folder, name) {
                lock[id].edited = true;
                found = true;
            }
        }
        found
    }

    fn mark(&mut self, selector: &Selector) {
        for lock in [&mut self.locks.base, &mut self.locks.head] {
            for id in lock.select(selector) {
                lock[id].edited = true;
            }
        }
    }
}
