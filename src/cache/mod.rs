//! Keeps records by content key between runs, in a few immutable files.
//!
//! Invariant: `get` gives exactly the bytes that were inserted under that key and identity, or nothing.
//! Whatever happens to the files costs time, never an answer, so nothing here returns an error.

mod folder;
mod segment;
#[cfg(test)]
mod tests;
mod upkeep;

use std::hash::Hash;
use std::ops::{Deref, Range};
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use memmap2::Mmap;
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use folder::Folder;
use segment::Segment;

/// Past this, records that the run did not use are evicted. A run that uses more may keep twice its use.
pub(crate) const MAX_DISK_BYTES: u64 = 128 << 20;

/// Writing this much takes a few milliseconds.
const MUCH_UNSAVED_BYTES: usize = 4 << 20;

/// A digest of all that a record was computed from.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable, Serialize, Deserialize,
)]
#[repr(transparent)]
pub(crate) struct Key(pub [u64; 2]);

impl Key {
    pub(crate) fn of(inputs: impl Hash) -> Self {
        let mut digest = xxhash_rust::xxh3::Xxh3::new();
        inputs.hash(&mut digest);
        Self(bytemuck::cast(digest.digest128()))
    }
}

/// Bytes aligned to 8. They stay valid whatever the cache does next.
#[derive(Clone)]
pub(crate) struct Record(Bytes);

impl Default for Record {
    fn default() -> Self {
        Self(Bytes::Owned(Arc::default()))
    }
}

#[derive(Clone)]
enum Bytes {
    Owned(Arc<Vec<u64>>),
    Mapped(Arc<Mmap>, Range<usize>),
}

impl Deref for Record {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.0 {
            Bytes::Owned(words) => bytemuck::cast_slice(words),
            Bytes::Mapped(file, range) => &file[range.clone()],
        }
    }
}

pub(crate) struct Cache {
    folder: Option<Folder>,
    max_disk_bytes: u64,
    /// Newest first.
    segments: RwLock<Vec<Segment>>,
    unsaved: RwLock<FxHashMap<Key, Record>>,
}

/// It keeps nothing on disk.
impl Default for Cache {
    fn default() -> Self {
        Self::open(None, &[])
    }
}

impl Cache {
    pub(crate) fn of_this_build(dir: Option<&Path>) -> Self {
        Self::open(dir, env!("RIPPLE_ANALYZER").as_bytes())
    }

    /// Sees only the records saved under the same `identity`. Without a folder it keeps them in memory.
    pub(crate) fn open(dir: Option<&Path>, identity: &[u8]) -> Self {
        let folder = dir.map(|dir| Folder::new(dir, identity));
        let mut segments = Vec::new();
        if let Some(folder) = &folder {
            folder.refresh(&mut segments);
        }
        Self { folder, max_disk_bytes: MAX_DISK_BYTES, segments: segments.into(), unsaved: RwLock::default() }
    }

    pub(crate) fn get(&self, key: Key) -> Option<Record> {
        let unsaved = self.unsaved.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
        unsaved.or_else(|| find(&self.segments.read().unwrap_or_else(PoisonError::into_inner), key))
    }

    pub(crate) fn insert(&self, key: Key, words: Vec<u64>) -> Record {
        let record = Record(Bytes::Owned(Arc::new(words)));
        self.unsaved.write().unwrap_or_else(PoisonError::into_inner).insert(key, record.clone());
        record
    }

    pub(crate) fn find_value<T: DeserializeOwned>(&self, key: Key) -> Option<T> {
        postcard::from_bytes(&self.get(key)?).ok()
    }

    /// The value under `key`, which `make` gives if it is not kept. A failure is not kept.
    pub(crate) fn value<T: Serialize + DeserializeOwned, E>(
        &self,
        key: Key,
        make: impl FnOnce() -> Result<T, E>,
    ) -> Result<T, E> {
        if let Some(value) = self.find_value(key) {
            return Ok(value);
        }
        let value = make()?;
        self.put(key, &value);
        Ok(value)
    }

    pub(crate) fn put(&self, key: Key, value: &impl Serialize) {
        if let Ok(bytes) = postcard::to_allocvec(value) {
            self.insert(key, bytemuck::pod_collect_to_vec(&bytes));
        }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        self.folder.is_some()
    }

    /// A value that runs revise, unlike a record. One that is absent or damaged is the default.
    pub(crate) fn note<T: DeserializeOwned + Default>(&self, name: &str) -> T {
        let bytes = self.folder.as_ref().and_then(|folder| folder.read_note(name));
        bytes.and_then(|bytes| postcard::from_bytes(&bytes).ok()).unwrap_or_default()
    }

    /// Revises a note while no other process does. If that fails, the note is removed, so that it is never out of date.
    pub(crate) fn revise_note<T: Serialize + DeserializeOwned + Default>(
        &self,
        name: &str,
        revise: impl FnOnce(&mut T),
    ) {
        let Some(folder) = &self.folder else { return };
        let written = folder.take_turn().and_then(|_turn| {
            let mut note = self.note(name);
            revise(&mut note);
            folder.write_note(name, &postcard::to_allocvec(&note).map_err(std::io::Error::other)?)
        });
        if written.is_err() {
            folder.remove_note(name);
        }
    }

    /// Drops the unsaved records that nobody else holds, which would pile up where nothing can be saved,
    /// and the pages of the saved ones.
    pub(crate) fn drop_unused(&self) {
        let is_held = |record: &Record| matches!(&record.0, Bytes::Owned(words) if Arc::strong_count(words) > 1);
        self.unsaved.write().unwrap_or_else(PoisonError::into_inner).retain(|_, record| is_held(record));
        self.segments.read().unwrap_or_else(PoisonError::into_inner).iter().for_each(Segment::unload);
    }

    /// Whether the new records take long enough to write to be worth a file of their own.
    pub(crate) fn has_much_unsaved(&self) -> bool {
        let unsaved = self.unsaved.read().unwrap_or_else(PoisonError::into_inner);
        unsaved.values().map(|record| record.len()).sum::<usize>() > MUCH_UNSAVED_BYTES
    }

    /// Writes the new records if it can, and gives the number of bytes written. Others may use the cache meanwhile.
    pub(crate) fn save(&self) -> u64 {
        let unsaved = || self.unsaved.write().unwrap_or_else(PoisonError::into_inner);
        let segments = || self.segments.write().unwrap_or_else(PoisonError::into_inner);
        let Some(folder) = self.folder.as_ref().filter(|_| !unsaved().is_empty()) else { return 0 };
        let Ok(_turn) = folder.take_turn() else { return 0 };
        let items: Vec<_> = {
            let (mut unsaved, mut segments) = (unsaved(), segments());
            // Runs that started together computed the same records; only the first needs to write them.
            folder.refresh(&mut segments);
            unsaved.retain(|&key, _| find(&segments, key).is_none());
            folder.sweep(&segments, self.max_disk_bytes);
            unsaved.iter().map(|(&key, record)| (key, record.clone(), true)).collect()
        };
        let keys: Vec<_> = items.iter().map(|item| item.0).collect();
        let Some(Ok(segment)) = (!items.is_empty()).then(|| folder.write(items)) else { return 0 };
        let (mut unsaved, mut segments, written) = (unsaved(), segments(), segment.size());
        keys.iter().for_each(|key| _ = unsaved.remove(key));
        segments.insert(0, segment);
        written + upkeep::compact(folder, &mut segments, self.max_disk_bytes)
    }
}

fn find(segments: &[Segment], key: Key) -> Option<Record> {
    segments.iter().find_map(|segment| segment.get(key))
}
