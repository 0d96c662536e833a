//! One lockfile on both sides of a change, and what edits made outside it do to its packages.

use std::collections::BTreeSet;

use anyhow::Result;

use super::documents::Parsed;
use super::edits::{Edit, Subject};
use super::formats;
use super::lock::{Lock, PackageId};
use super::selector::Selector;
use crate::basics::sides::Sides;
use crate::snapshot::Snapshot;

pub(super) struct Installation {
    pub locks: Sides<Lock>,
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
                return self.follows_range(folder, name, ranges) || self.mark(|lock| lock.resolve(folder, name));
            }
            Subject::CatalogEntry { key, ranges } => {
                let is_recorded = self.locks.map(|lock| lock.catalogs.get(key)) == ranges.map(Option::as_ref);
                return is_recorded || self.mark(|lock| lock.resolve(folder, &key.1));
            }
            Subject::Override { key, values } => {
                let selector = Selector::named(Selector::parse(key).name);
                let is_recorded = self.locks.map(|lock| lock.overrides.get(key)) == values.map(Option::as_ref);
                if !is_recorded && !self.replaces_copies(&selector) {
                    self.mark(|lock| lock.select(&selector));
                }
            }
            Subject::Content(selector) => _ = self.mark(|lock| lock.select(selector)),
            Subject::InstallScripts => _ = self.mark(Lock::with_install_scripts),
            Subject::Everything => return false,
        }
        true
    }

    /// Whether the lockfile was written for the old ranges before the change, and for the new ones after it.
    fn follows_range(&self, folder: &str, name: &str, ranges: &Sides<BTreeSet<String>>) -> bool {
        let records = |lock: &Lock, wanted: &BTreeSet<String>| {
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

    /// Marks what `pick` finds on each side as edited. False if it finds nothing.
    fn mark<Ids: IntoIterator<Item = PackageId>>(&mut self, pick: impl Fn(&Lock) -> Ids) -> bool {
        let mut found = false;
        for lock in [&mut self.locks.base, &mut self.locks.head] {
            for id in pick(lock) {
                lock[id].edited = true;
                found = true;
            }
        }
        found
    }
}
