//! Keeps the [`Inventory`] in the cache, for later runs on snapshots with the same paths and settings.

use std::sync::Arc;

use super::inventory::Inventory;
use super::runners::MARKS;
use crate::cache::Key;
use crate::resolve::Resolver;
use crate::settings::consulted::Consulted;
use crate::settings::files::Files;
use crate::snapshot::FileId;

/// The tsconfigs of each lookup. They are read again, since the resolver shares them.
type Tsconfigs = Vec<Vec<FileId>>;

impl Inventory {
    /// `subject` covers all that it was taken from, but for the bytes of files.
    pub(crate) fn recall(resolver: &Resolver, subject: Key) -> Option<Self> {
        let record = resolver.files.recall(subject, &MARKS)?;
        let (mut inventory, tsconfigs): (Self, Tsconfigs) = postcard::from_bytes(&record).ok()?;
        for (lookup, files) in inventory.lookups.iter_mut().zip(tsconfigs) {
            Arc::get_mut(lookup)?.tsconfigs = files.into_iter().map(|file| resolver.tsconfigs.load(file)).collect();
        }
        inventory.assign_scopes(&resolver.files.snapshot);
        Some(inventory)
    }

    pub(crate) fn keep(&self, files: &Files, subject: Key, consulted: &Consulted) {
        let tsconfigs: Tsconfigs =
            self.lookups.iter().map(|lookup| lookup.tsconfigs.iter().filter_map(|it| it.file).collect()).collect();
        files.keep(subject, consulted, &(self, tsconfigs));
    }
}
