//! A snapshot in a form that can be stored: a commit, and what differs from it.

use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::files::{BlobId, Blobs, Entry};
use super::objects::Objects;
use super::{CommitId, Repository, Snapshot};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Overlay {
    commit: String,
    edits: Vec<(String, Option<Entry>)>,
}

impl Overlay {
    /// `committed` is the snapshot of `commit`.
    pub(crate) fn of(snapshot: &Snapshot, commit: CommitId, committed: &Snapshot) -> Self {
        let entry = |file| (snapshot.blob(file), snapshot.kind(file));
        let edits = snapshot.changes_since(committed).into_iter().map(|it| (it.path, it.head.map(entry)));
        Self { commit: commit.to_string(), edits: edits.collect() }
    }

    /// The files whose bytes git may lack.
    pub(crate) fn edited_paths(&self) -> impl Iterator<Item = &str> {
        self.edits.iter().map(|(path, _)| path.as_str())
    }

    /// The snapshot again, with the bytes that git lacks from `kept`. Reading a file that neither has is an error.
    pub(crate) fn restore(
        &self,
        repository: &Repository,
        near: &Snapshot,
        kept: impl Fn(BlobId) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Result<Arc<Snapshot>> {
        let committed = repository.snapshot_near(repository.resolve(&self.commit)?, near)?;
        let edits = self.edits.iter().map(|(path, entry)| (path.as_str().into(), *entry)).collect();
        Ok(Arc::new(committed.edited(edits, Arc::new(Restored { kept, objects: repository.objects.clone() }))))
    }
}

struct Restored<Kept> {
    kept: Kept,
    objects: Arc<Objects>,
}

impl<Kept: Fn(BlobId) -> Option<Vec<u8>> + Send + Sync> Blobs for Restored<Kept> {
    fn read(&self, path: &str, blob: BlobId) -> Result<Vec<u8>> {
        (self.kept)(blob).map_or_else(|| self.objects.read(path, blob), Ok)
    }

    fn size(&self, path: &str, blob: BlobId) -> Result<u64> {
        (self.kept)(blob).map_or_else(|| self.objects.size(path, blob), |bytes| Ok(bytes.len() as u64))
    }
}
