//! One cache file: a header, a table of rows sorted by key, then the records. It never changes once written.
//!
//! A row's checksum covers the record, its key and the identity, so damage to any part makes a miss.

#![expect(unsafe_code, reason = "it maps a file into memory")]

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use bytemuck::{Pod, Zeroable};
use memmap2::Mmap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{Bytes, Key, Record};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    identity: u64,
    rows: u64,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Row {
    key: Key,
    start: u64,
    end: u64,
    checksum: u64,
}

/// A record to write, and whether this run has used it.
pub(super) type Item = (Key, Record, bool);

pub(super) struct Segment {
    pub path: PathBuf,
    file: Arc<Mmap>,
    identity: u64,
    /// For each row, whether this run has used it.
    used: Vec<AtomicBool>,
}

impl Segment {
    pub(super) fn open(path: PathBuf, identity: u64) -> Option<Self> {
        // SAFETY: segments are renamed into place complete, and afterwards only ever unlinked.
        let file = unsafe { Mmap::map(&File::open(&path).ok()?) }.ok()?;
        let (header, rest) = file.split_at_checked(size_of::<Header>())?;
        let header: Header = bytemuck::pod_read_unaligned(header);
        if header.identity != identity || header.rows > (rest.len() / size_of::<Row>()) as u64 {
            return None;
        }
        let used = (0..header.rows).map(|_| AtomicBool::new(false)).collect();
        Some(Self { path, file: Arc::new(file), identity, used })
    }

    pub(super) fn size(&self) -> u64 {
        self.file.len() as u64
    }

    /// Gives back the memory of the pages that were read. They are read again when needed.
    pub(super) fn unload(&self) {
        // SAFETY: the mapping is read-only and its file never changes, so the same bytes come back.
        #[cfg(unix)]
        let _ = unsafe { self.file.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }

    pub(super) fn get(&self, key: Key) -> Option<Record> {
        let index = self.rows().binary_search_by_key(&key, |row| row.key).ok()?;
        let record = self.verified(&self.rows()[index])?;
        self.used[index].store(true, Relaxed);
        Some(record)
    }

    /// The records that are intact.
    pub(super) fn items(&self) -> impl Iterator<Item = Item> {
        let rows = self.rows().iter().zip(&self.used);
        rows.filter_map(|(row, used)| Some((row.key, self.verified(row)?, used.load(Relaxed))))
    }

    pub(super) fn used_size(&self) -> u64 {
        let used = self.rows().iter().zip(&self.used).filter(|(_, used)| used.load(Relaxed));
        used.map(|(row, _)| size_on_disk(row.end.saturating_sub(row.start))).sum()
    }

    /// Carries over which of `items`, as [`write`] left them, this run has used.
    pub(super) fn mark_used(&self, items: &[Item]) {
        for (used, item) in self.used.iter().zip(items) {
            used.store(item.2, Relaxed);
        }
    }

    fn rows(&self) -> &[Row] {
        bytemuck::cast_slice(&self.file[size_of::<Header>()..][..self.used.len() * size_of::<Row>()])
    }

    fn verified(&self, row: &Row) -> Option<Record> {
        let range = usize::try_from(row.start).ok()?..usize::try_from(row.end).ok()?;
        let bytes = self.file.get(range.clone())?;
        let is_intact = range.start % 8 == 0 && checksum(self.identity, row.key, bytes) == row.checksum;
        is_intact.then(|| Record(Bytes::Mapped(self.file.clone(), range)))
    }
}

pub(super) fn size_on_disk(record_bytes: u64) -> u64 {
    record_bytes + size_of::<Row>() as u64
}

/// Sorts `items`, whose keys must be distinct, and writes them as a segment.
pub(super) fn write(file: impl Write, identity: u64, items: &mut [Item]) -> io::Result<()> {
    items.sort_unstable_by_key(|item| item.0);
    let mut file = BufWriter::with_capacity(256 << 10, file);
    file.write_all(bytemuck::bytes_of(&Header { identity, rows: items.len() as u64 }))?;
    let mut start = (size_of::<Header>() + items.len() * size_of::<Row>()) as u64;
    for (key, record, _) in &*items {
        let end = start + record.len() as u64;
        file.write_all(bytemuck::bytes_of(&Row { key: *key, start, end, checksum: checksum(identity, *key, record) }))?;
        start = end;
    }
    items.iter().try_for_each(|item| file.write_all(&item.1))?;
    file.flush()
}

fn checksum(identity: u64, key: Key, bytes: &[u8]) -> u64 {
    xxh3_64_with_seed(bytes, xxh3_64_with_seed(bytemuck::bytes_of(&key), identity))
}
