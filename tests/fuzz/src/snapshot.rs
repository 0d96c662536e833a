//! Snapshots without a repository behind them.

#[path = "../../../src/snapshot/files.rs"]
mod files;
#[path = "../../../src/snapshot/path.rs"]
pub(crate) mod path;

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use anyhow::Result;
pub(crate) use files::{BlobId, Change, FileId, FileKind, Snapshot};

struct InMemory(HashMap<BlobId, Vec<u8>>);

impl files::Blobs for InMemory {
    fn read(&self, _: &str, blob: BlobId) -> Result<Vec<u8>> {
        Ok(self.0[&blob].clone())
    }

    fn size(&self, _: &str, blob: BlobId) -> Result<u64> {
        Ok(self.0[&blob].len() as u64)
    }
}

/// Leaves out the paths that git would refuse.
pub(crate) fn of(files: &BTreeMap<&str, (FileKind, Vec<u8>)>) -> Arc<Snapshot> {
    let is_legal = |at: &str| {
        at.split('/').all(|name| path::is_safe_name(name.as_bytes()))
            && !path::ancestors(at).any(|folder| files.contains_key(folder))
    };
    let mut blobs = HashMap::new();
    let entries = files.iter().filter(|(at, _)| is_legal(at)).map(|(&at, (kind, bytes))| {
        let blob = BlobId(blake3::hash(bytes).into());
        blobs.insert(blob, bytes.clone());
        (at.into(), (blob, *kind))
    });
    let entries = entries.collect();
    Arc::new(Snapshot::new(entries, Arc::new(InMemory(blobs)), None))
}
