//! The files of one version of a repository.

use std::cmp::Ordering;
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use gix::ObjectId;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::basics::ids::index_type;
use crate::basics::path;
use crate::basics::sides::Side;

index_type! {
    /// A file of one [`Snapshot`], in path order. Snapshots with the same paths agree on it; no others do.
    FileId
}

/// A git blob id, SHA-1 ones padded with zeros. Equal ids mean equal bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct BlobId(pub [u8; 32]);

impl BlobId {
    pub(super) fn of(id: &gix::oid) -> Self {
        let mut bytes = [0; 32];
        bytes[..id.as_bytes().len()].copy_from_slice(id.as_bytes());
        Self(bytes)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum FileKind {
    Regular,
    Executable,
    /// Its bytes are the target.
    Link,
    /// It has no bytes; the id is the commit that it points at.
    Submodule,
}

/// Where a snapshot's bytes come from.
pub(super) trait Blobs: Send + Sync {
    fn read(&self, path: &str, blob: BlobId) -> Result<Vec<u8>>;
    fn size(&self, path: &str, blob: BlobId) -> Result<u64>;
    fn has(&self, path: &str, blob: BlobId) -> bool {
        self.size(path, blob).is_ok()
    }
}

/// What a path holds.
pub(super) type Entry = (BlobId, FileKind);

/// A path and what it holds from now on, if anything.
pub(super) type Edit = (Arc<str>, Option<Entry>);

/// The sorted paths, shared between snapshots that have the same ones.
struct Paths {
    sorted: Vec<Arc<str>>,
    ids: FxHashMap<Arc<str>, FileId>,
    folders: OnceLock<FxHashSet<Box<str>>>,
}

pub(crate) struct Snapshot {
    paths: Arc<Paths>,
    entries: Vec<Entry>,
    blobs: Arc<dyn Blobs>,
    has_bytes: OnceLock<Vec<OnceLock<bool>>>,
    /// The git tree that holds exactly these files, if one is known.
    pub(super) tree: Option<ObjectId>,
}

/// A path that was added, removed or modified, with its id on each side where it exists.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Change {
    pub path: String,
    pub base: Option<FileId>,
    pub head: Option<FileId>,
}

impl Change {
    pub(crate) fn file(&self, side: Side) -> Option<FileId> {
        if side == Side::Base { self.base } else { self.head }
    }
}

impl Snapshot {
    /// The paths must be distinct. They are shared with `near` if it has the same ones.
    pub(super) fn new(mut files: Vec<(Arc<str>, Entry)>, blobs: Arc<dyn Blobs>, near: Option<&Self>) -> Self {
        files.sort_by(|a, b| a.0.cmp(&b.0));
        let (sorted, entries): (Vec<_>, _) = files.into_iter().unzip();
        let paths = match near {
            Some(near) if near.paths.sorted == sorted => near.paths.clone(),
            _ => {
                let ids = sorted.iter().enumerate().map(|(index, path)| (path.clone(), FileId::new(index))).collect();
                Arc::new(Paths { sorted, ids, folders: OnceLock::new() })
            }
        };
        Self { paths, entries, blobs, has_bytes: OnceLock::new(), tree: None }
    }

    /// This snapshot after `edits`, which name each path at most once.
    pub(super) fn edited(&self, edits: Vec<Edit>, blobs: Arc<dyn Blobs>) -> Self {
        let mut entries: Vec<_> = self.entries.iter().copied().map(Some).collect();
        let mut added = Vec::new();
        for (path, entry) in edits {
            match self.find(&path) {
                Some(file) => entries[file.index()] = entry,
                None => added.extend(entry.map(|entry| (path, entry))),
            }
        }
        if added.is_empty() && !entries.contains(&None) {
            let entries = entries.into_iter().flatten().collect();
            return Self { paths: self.paths.clone(), entries, blobs, has_bytes: OnceLock::new(), tree: None };
        }
        let kept = self.paths.sorted.iter().zip(entries).filter_map(|(path, entry)| Some((path.clone(), entry?)));
        Self::new(kept.chain(added).collect(), blobs, None)
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = FileId> + use<> {
        (0..self.len()).map(FileId::new)
    }

    pub(crate) fn path(&self, file: FileId) -> &str {
        &self.paths.sorted[file.index()]
    }

    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        self.paths.ids.get(path).copied()
    }

    pub(crate) fn blob(&self, file: FileId) -> BlobId {
        self.entries[file.index()].0
    }

    pub(crate) fn kind(&self, file: FileId) -> FileKind {
        self.entries[file.index()].1
    }

    pub(crate) fn read(&self, file: FileId) -> Result<Vec<u8>> {
        match self.kind(file) {
            FileKind::Submodule => Ok(Vec::new()),
            _ => self.blobs.read(self.path(file), self.blob(file)),
        }
    }

    /// The length of what [`Self::read`] would give, found without reading it.
    pub(crate) fn size(&self, file: FileId) -> Result<u64> {
        match self.kind(file) {
            FileKind::Submodule => Ok(0),
            _ => self.blobs.size(self.path(file), self.blob(file)),
        }
    }

    /// False for a file that a partial clone left out.
    pub(crate) fn has_bytes(&self, file: FileId) -> bool {
        let known = self.has_bytes.get_or_init(|| vec![OnceLock::new(); self.len()]);
        *known[file.index()].get_or_init(|| self.blobs.has(self.path(file), self.blob(file)))
    }

    /// A digest of the paths and their kinds.
    pub(crate) fn layout_digest(&self) -> u128 {
        let mut digest = xxhash_rust::xxh3::Xxh3::new();
        for (path, (_, kind)) in self.paths.sorted.iter().zip(&self.entries) {
            digest.update(path.as_bytes());
            digest.update(&[0, *kind as u8]);
        }
        digest.digest128()
    }

    /// The files whose path starts with `prefix`.
    pub(crate) fn starting_with(&self, prefix: &str) -> impl ExactSizeIterator<Item = FileId> + use<> {
        let sorted = &self.paths.sorted;
        let start = sorted.partition_point(|path| &**path < prefix);
        let count = sorted[start..].partition_point(|path| path.starts_with(prefix));
        (start..start + count).map(FileId::new)
    }

    /// The files in `folder`, at any depth.
    pub(crate) fn under(&self, folder: &str) -> impl ExactSizeIterator<Item = FileId> + use<> {
        if folder.is_empty() { self.starting_with("") } else { self.starting_with(&[folder, "/"].concat()) }
    }

    pub(crate) fn is_folder(&self, path: &str) -> bool {
        let list = || {
            let mut folders = FxHashSet::<Box<str>>::default();
            for file in &self.paths.sorted {
                path::ancestors(file).any(|folder| folders.contains(folder) || !folders.insert(folder.into()));
            }
            folders
        };
        self.paths.folders.get_or_init(list).contains(path)
    }

    /// Whether both are known to be one git tree.
    pub(crate) fn is_same_tree(&self, other: &Self) -> bool {
        self.tree.is_some() && self.tree == other.tree
    }

    pub(crate) fn has_same_paths(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.paths, &other.paths) || self.paths.sorted == other.paths.sorted
    }

    /// What differs from `base`, in path order. A rename is a removal and an addition.
    pub(crate) fn changes_since(&self, base: &Self) -> Vec<Change> {
        if Arc::ptr_eq(&self.paths, &base.paths) {
            let differing = self.files().filter(|file| base.entries[file.index()] != self.entries[file.index()]);
            let change = |file| Change { path: self.path(file).to_owned(), base: Some(file), head: Some(file) };
            return differing.map(change).collect();
        }
        let (mut old, mut new) = (base.files().peekable(), self.files().peekable());
        let mut changes = Vec::new();
        loop {
            let order = match (old.peek(), new.peek()) {
                (Some(&a), Some(&b)) => base.path(a).cmp(self.path(b)),
                (Some(_), None) => Ordering::Less,
                (None, Some(_)) => Ordering::Greater,
                (None, None) => return changes,
            };
            let before = old.next_if(|_| order.is_le());
            let after = new.next_if(|_| order.is_ge());
            let path = match (before, after) {
                (Some(a), Some(b)) if base.entries[a.index()] == self.entries[b.index()] => continue,
                (_, Some(file)) => self.path(file),
                (Some(file), None) => base.path(file),
                (None, None) => continue,
            };
            changes.push(Change { path: path.to_owned(), base: before, head: after });
        }
    }
}

impl Snapshot {
    /// For tests and fuzzing: a snapshot of `(path, text)` pairs. Text of the form `-> target` makes a symbolic link.
    pub(crate) fn of(files: &[(&str, &str)]) -> Arc<Self> {
        struct InMemory(FxHashMap<BlobId, Vec<u8>>);
        impl Blobs for InMemory {
            fn read(&self, _: &str, blob: BlobId) -> Result<Vec<u8>> {
                Ok(self.0[&blob].clone())
            }

            fn size(&self, _: &str, blob: BlobId) -> Result<u64> {
                Ok(self.0[&blob].len() as u64)
            }
        }
        let mut bytes = FxHashMap::default();
        let files = files.iter().map(|&(path, text)| {
            let (text, kind) = text.strip_prefix("-> ").map_or((text, FileKind::Regular), |to| (to, FileKind::Link));
            let blob = BlobId(blake3::hash(text.as_bytes()).into());
            bytes.insert(blob, text.as_bytes().to_vec());
            (path.into(), (blob, kind))
        });
        let files = files.collect();
        Arc::new(Self::new(files, Arc::new(InMemory(bytes)), None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_list_added_removed_and_modified_paths() {
        let base = Snapshot::of(&[("a", "1"), ("b", "1"), ("c", "1")]);
        let head = Snapshot::of(&[("b", "2"), ("c", "1"), ("d", "1")]);
        let changes = head.changes_since(&base);
        let sides: Vec<_> = changes.iter().map(|c| (&*c.path, c.base.is_some(), c.head.is_some())).collect();
        assert_eq!(sides, [("a", true, false), ("b", true, true), ("d", false, true)]);
    }

    #[test]
    fn a_folder_holds_only_what_is_under_it() {
        let snapshot = Snapshot::of(&[("a.ts", ""), ("a/b.ts", ""), ("a/c/d.ts", ""), ("ab/e.ts", "")]);
        assert_eq!(snapshot.under("a").map(|file| snapshot.path(file)).collect::<Vec<_>>(), ["a/b.ts", "a/c/d.ts"]);
    }
}
