//! The changed files, with renames paired up, each with the outlines of its two versions.

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::outline::Outline;
use crate::diff::{Side, Sides};
use crate::snapshot::{BlobId, FileId, FileKind, Snapshot, renames};
use crate::syntax::Dialect;

/// As in git, a NUL byte this near the start makes a file binary.
const BINARY_PROBE_BYTES: usize = 8000;
/// A larger file is not read, and counts as binary.
const MOST_TEXT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Added,
    Deleted,
    Modified,
    Renamed,
}

pub(crate) struct Version {
    pub id: FileId,
    pub path: String,
    pub blob: BlobId,
}

pub(crate) struct ChangedFile {
    /// The head's, unless it was deleted.
    pub path: String,
    pub versions: Sides<Option<Version>>,
    /// Given once the project is known.
    pub tags: Vec<String>,
    pub is_binary: bool,
    /// Why a script has no outline.
    pub parse_error: Option<String>,
    /// Empty for what is not understood.
    pub(super) outlines: Sides<Outline>,
}

/// Each change's file on both sides, in path order.
pub(super) fn pair_up(base: &Snapshot, head: &Snapshot) -> Result<Vec<Sides<Option<FileId>>>> {
    let changes = head.changes_since(base);
    let removed: Vec<_> = changes.iter().filter(|it| it.head.is_none()).filter_map(|it| it.base).collect();
    let added: Vec<_> = changes.iter().filter(|it| it.base.is_none()).filter_map(|it| it.head).collect();
    let pairs = renames(base, &removed, head, &added)?;
    let sources: FxHashMap<_, _> = pairs.iter().map(|&(old, new)| (new, old)).collect();
    let moved: FxHashSet<_> = pairs.iter().map(|&(old, _)| old).collect();
    let kept = changes.iter().filter(|change| !change.base.is_some_and(|old| moved.contains(&old)));
    Ok(kept.map(|it| Sides { base: it.base.or_else(|| sources.get(&it.head?).copied()), head: it.head }).collect())
}

/// `None` for what is not text.
fn text_of(snapshot: &Snapshot, file: Option<FileId>) -> Result<Option<Vec<u8>>> {
    let Some(file) = file else { return Ok(Some(Vec::new())) };
    if snapshot.size(file)? > MOST_TEXT_BYTES {
        return Ok(None);
    }
    Ok(Some(snapshot.read(file)?).filter(|bytes| !bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0)))
}

impl ChangedFile {
    /// Also gives the two texts, which are empty if either is binary.
    pub(super) fn read(snapshots: Sides<&Snapshot>, ids: Sides<Option<FileId>>) -> Result<(Self, Sides<Vec<u8>>)> {
        let snapshot = |side: Side| snapshots[side];
        let version = |side: Side| {
            ids[side].map(|id| Version { id, path: snapshot(side).path(id).to_owned(), blob: snapshot(side).blob(id) })
        };
        let versions = Sides { base: version(Side::Base), head: version(Side::Head) };
        let texts = text_of(snapshot(Side::Base), ids.base)?.zip(text_of(snapshot(Side::Head), ids.head)?);
        let is_binary = texts.is_none();
        let texts = texts.map(|(base, head)| Sides { base, head }).unwrap_or_default();
        let outline = |side: Side| {
            let script = versions[side].as_ref().filter(|it| snapshot(side).kind(it.id) != FileKind::Link);
            match script.and_then(|it| Some((&it.path, Dialect::of_path(&it.path)?))) {
                Some((path, dialect)) if texts.base != texts.head => Outline::of(&texts[side], dialect)
                    .map_err(|error| format!("{path}:{}: {}", error.line, error.message)),
                _ => Ok(Outline::default()),
            }
        };
        // An outline of one side alone would make every edit look like an addition or a removal.
        let (outlines, parse_error) = match rayon::join(|| outline(Side::Base), || outline(Side::Head)) {
            (Ok(base), Ok(head)) => (Sides { base, head }, None),
            (_, Err(error)) | (Err(error), _) => (Sides::default(), Some(error)),
        };
        let path = versions.head.as_ref().or(versions.base.as_ref()).map(|it| it.path.clone()).unwrap_or_default();
        Ok((Self { tags: Vec::new(), path, versions, is_binary, parse_error, outlines }, texts))
    }

    pub(crate) fn status(&self) -> Status {
        match (&self.versions.base, &self.versions.head) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            (Some(old), Some(new)) if old.path != new.path => Status::Renamed,
            _ => Status::Modified,
        }
    }

    /// The base's path, if it was renamed.
    pub(crate) fn old_path(&self) -> Option<&str> {
        self.versions.base.as_ref().map(|old| old.path.as_str()).filter(|&old| old != self.path)
    }

    /// Its path on each side that has it.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        Side::BOTH.into_iter().filter_map(|side| Some(self.versions[side].as_ref()?.path.as_str()))
    }
}
