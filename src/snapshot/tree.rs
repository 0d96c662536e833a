//! Lists the files that differ between two git trees, reading only the subtrees that differ.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;
use gix::ObjectId;
use gix::objs::tree::EntryKind;
use gix::objs::{Kind, TreeRefIter};
use rayon::prelude::*;

use super::files::{BlobId, Edit, FileKind};
use super::objects::{Objects, damaged};
use crate::basics::error::problem;
use crate::basics::path;

/// A few small trees that name each other many times can list billions of files. This allows
/// about two million of ordinary path length.
const MAX_LISTING_BYTES: usize = 256 << 20;
const BYTES_PER_ENTRY: usize = 64;
const MAX_PATH_BYTES: usize = 4096;

/// One folder on both sides. Its prefix is empty or ends with a slash.
pub(super) struct Folder {
    pub prefix: String,
    pub old: Option<ObjectId>,
    pub new: Option<ObjectId>,
}

#[derive(PartialEq)]
struct Item<'a> {
    name: Cow<'a, str>,
    id: &'a gix::oid,
    /// `None` for a folder.
    kind: Option<FileKind>,
}

/// The edits that turn `root`'s old tree into its new one, in no particular order.
pub(super) fn edits(objects: &Objects, root: Folder) -> Result<Vec<Edit>> {
    let listed = AtomicUsize::new(0);
    let mut edits = Vec::new();
    let mut level = vec![root];
    while !level.is_empty() {
        let found: Vec<_> = level.par_iter().with_min_len(8).map(|folder| compare(objects, folder, &listed)).collect();
        level.clear();
        for result in found {
            let (files, folders) = result?;
            edits.extend(files);
            level.extend(folders);
        }
    }
    Ok(edits)
}

/// The files and the subfolders that differ directly in `folder`.
fn compare(objects: &Objects, folder: &Folder, listed: &AtomicUsize) -> Result<(Vec<Edit>, Vec<Folder>)> {
    charge(listed, 0)?;
    let prefix = folder.prefix.as_str();
    let shown = if prefix.is_empty() { "/" } else { prefix };
    let load = |tree: Option<ObjectId>| tree.map_or(Ok(Vec::new()), |id| objects.load(id, Kind::Tree, shown));
    let (old, new) = (load(folder.old)?, load(folder.new)?);
    let (old, new) = (items(&old, objects, prefix)?, items(&new, objects, prefix)?);
    charge(listed, new.iter().map(|item| BYTES_PER_ENTRY + prefix.len() + item.name.len()).sum())?;

    let (mut old, mut new) = (old.iter().peekable(), new.iter().peekable());
    let (mut files, mut folders) = (Vec::new(), Vec::new());
    let mut path = prefix.to_owned();
    loop {
        let (order, name) = match (old.peek(), new.peek()) {
            (Some(a), Some(b)) => (a.name.cmp(&b.name), (&a.name).min(&b.name)),
            (Some(a), None) => (Ordering::Less, &a.name),
            (None, Some(b)) => (Ordering::Greater, &b.name),
            (None, None) => return Ok((files, folders)),
        };
        path.replace_range(prefix.len().., name);
        let sides = [old.next_if(|_| order.is_le()), new.next_if(|_| order.is_ge())];
        let [old_file, new_file] = sides.map(|item| item.and_then(|item| Some((BlobId::of(item.id), item.kind?))));
        if old_file != new_file {
            files.push((path.as_str().into(), new_file));
        }
        let [old, new] = sides.map(|item| item.filter(|item| item.kind.is_none()).map(|item| item.id.to_owned()));
        if old != new {
            folders.push(Folder { prefix: format!("{path}/"), old, new });
        }
    }
}

fn charge(listed: &AtomicUsize, bytes: usize) -> Result<()> {
    if listed.fetch_add(bytes, Relaxed) + bytes <= MAX_LISTING_BYTES {
        return Ok(());
    }
    let cause = format!("the commit holds too many files: their list passes {} MiB", MAX_LISTING_BYTES >> 20);
    Err(problem(cause, "run every test for this commit"))
}

/// A tree's entries by name. Refuses what git would refuse to check out.
fn items<'a>(tree: &'a [u8], objects: &Objects, prefix: &str) -> Result<Vec<Item<'a>>> {
    let mut items = Vec::with_capacity(tree.len() / 32);
    for entry in TreeRefIter::from_bytes(tree, objects.hash) {
        let entry = entry.map_err(|_| damaged(format!("the tree of folder {prefix:?} is malformed")))?;
        let name = path::decode(entry.filename);
        if !path::is_safe_name(entry.filename) || prefix.len() + name.len() > MAX_PATH_BYTES {
            return Err(unusable(&format!("{prefix}{name}")));
        }
        let kind = match entry.mode.kind() {
            EntryKind::Tree => None,
            EntryKind::Blob => Some(FileKind::Regular),
            EntryKind::BlobExecutable => Some(FileKind::Executable),
            EntryKind::Link => Some(FileKind::Link),
            EntryKind::Commit => Some(FileKind::Submodule),
        };
        items.push(Item { name, id: entry.oid, kind });
    }
    items.sort_by(|a, b| a.name.cmp(&b.name));
    match items.windows(2).find(|pair| pair[0].name == pair[1].name) {
        Some(pair) => Err(listed_twice(&format!("{prefix}{}", pair[0].name))),
        None => Ok(items),
    }
}

pub(super) fn unusable(path: &str) -> anyhow::Error {
    problem(format!("git cannot check out the path {path:.200?}"), "remove or rename it; `git fsck` lists such paths")
}

pub(super) fn listed_twice(path: &str) -> anyhow::Error {
    problem(format!("two files have the path {path:?}"), "remove or rename one of them")
}
