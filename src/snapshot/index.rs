//! Reads git's index: the files that are staged, and what they looked like on disk.

use std::borrow::Cow;
use std::sync::Arc;

use anyhow::Result;
use gix::index::entry::{Flags, Mode, Stat};

use super::files::{BlobId, Blobs, Entry, FileKind};
use super::tree::{self, Folder};
use super::{Repository, Snapshot};
use crate::basics::error::problem;
use crate::basics::path;

/// A path of the index.
pub(super) struct Tracked<'a> {
    pub path: Cow<'a, [u8]>,
    pub entry: Entry,
    pub state: State,
    /// A sparse checkout leaves it off the disk, which is no deletion.
    pub may_be_absent: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// With the file's stat data at the time that it matched the entry.
    Staged(Stat),
    IntentToAdd,
    Unmerged,
}

/// What a commit would hold if it were made now.
pub(super) fn snapshot(repository: &Repository, near: &Snapshot) -> Result<Snapshot> {
    if !repository.index_file.exists() {
        let cause = format!("there is no index at {}", repository.index_file.display());
        return Err(problem(cause, "run `git reset` to make one, or leave out --staged"));
    }
    let index = open(repository)?;
    let mut files = Vec::new();
    for file in tracked(repository, &index)? {
        let path = path::decode(&file.path);
        match file.state {
            State::Staged(_) => files.push((path.into(), file.entry)),
            State::IntentToAdd => {}
            State::Unmerged => {
                let remedy = "resolve it and run `git add`, or leave out --staged";
                return Err(problem(format!("{path:?} has a merge conflict"), remedy));
            }
        }
    }
    assemble(files, repository.objects.clone(), near)
}

pub(super) fn open(repository: &Repository) -> Result<gix::index::File> {
    let file = &repository.index_file;
    gix::index::File::at_or_default(file, repository.objects.hash, false, Default::default()).map_err(|error| {
        problem(
            format!("cannot read the index {}: {error}", file.display()),
            "check it with `git status`, or compare commits with `--head HEAD`",
        )
    })
}

/// Each path once, with the folders of a sparse index opened.
pub(super) fn tracked<'a>(repository: &Repository, index: &'a gix::index::State) -> Result<Vec<Tracked<'a>>> {
    let mut files: Vec<Tracked> = Vec::with_capacity(index.entries().len());
    for entry in index.entries() {
        let path: &[u8] = entry.path(index);
        if !path.strip_suffix(b"/").unwrap_or(path).split(|&byte| byte == b'/').all(path::is_safe_name) {
            return Err(tree::unusable(&path::decode(path)));
        }
        let kind = match entry.mode {
            Mode::DIR => {
                let folder = Folder { prefix: path::decode(path).into_owned(), old: None, new: Some(entry.id) };
                files.extend(tree::edits(&repository.objects, folder)?.into_iter().filter_map(|(path, entry)| {
                    let (path, state) = (path.as_bytes().to_vec().into(), State::Staged(Stat::default()));
                    Some(Tracked { path, entry: entry?, state, may_be_absent: true })
                }));
                continue;
            }
            Mode::COMMIT => FileKind::Submodule,
            Mode::SYMLINK => FileKind::Link,
            Mode::FILE_EXECUTABLE => FileKind::Executable,
            _ => FileKind::Regular,
        };
        let state = match entry.stage_raw() {
            0 if entry.flags.contains(Flags::INTENT_TO_ADD) => State::IntentToAdd,
            0 => State::Staged(entry.stat),
            _ if files.last().is_some_and(|last| *last.path == *path) => continue,
            _ => State::Unmerged,
        };
        let may_be_absent = entry.flags.contains(Flags::SKIP_WORKTREE);
        files.push(Tracked { path: path.into(), entry: (BlobId::of(&entry.id), kind), state, may_be_absent });
    }
    Ok(files)
}

/// A snapshot of `files`, unless two of them read as the same path.
pub(super) fn assemble(mut files: Vec<(Arc<str>, Entry)>, blobs: Arc<dyn Blobs>, near: &Snapshot) -> Result<Snapshot> {
    files.sort_by(|a, b| a.0.cmp(&b.0));
    match files.windows(2).find(|pair| pair[0].0 == pair[1].0) {
        Some(pair) => Err(tree::listed_twice(&pair[0].0)),
        None => Ok(Snapshot::new(files, blobs, Some(near))),
    }
}
