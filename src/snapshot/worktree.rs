//! Finds the working tree's files, as `git add --all` would stage them.

use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use anyhow::Result;
use gix::dir::entry::Status;
use gix::dir::walk::{EmissionMode, delegate::Collect};
use gix::index::entry::{Flags, Stat, stat};
use gix::index::fs::Metadata;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::disk::{Content, Hasher, WorkingBlobs, unreadable};
use super::files::{BlobId, Entry, FileKind};
use super::index::{self, State, Tracked};
use super::{Repository, Snapshot};
use crate::basics::error::problem;
use crate::basics::path;

/// Files for one task. Neighbours share their folders' checks and attributes.
const BATCH: usize = 256;

/// A file that exists, with its bytes' place if git does not hold them.
pub(super) struct Found {
    pub path: Arc<str>,
    pub entry: Entry,
    pub content: Option<Content>,
}

pub(super) struct Scan<'a> {
    repository: &'a Repository,
    root: &'a Path,
    index: &'a gix::index::State,
    stat_options: stat::Options,
    has_executable_bit: bool,
    has_links: bool,
    holds_bytes: bool,
}

pub(super) fn snapshot(repository: &Repository, root: &Path, near: &Snapshot) -> Result<Snapshot> {
    let index = index::open(repository)?;
    Ok(Scan::new(repository, root, &index, false)?.everything(near)?.0)
}

impl<'a> Scan<'a> {
    pub(super) fn new(
        repository: &'a Repository,
        root: &'a Path,
        index: &'a gix::index::State,
        holds_bytes: bool,
    ) -> Result<Self> {
        let stat_options = stat::Options { use_nsec: true, ..repository.objects.with(|git| git.stat_options())? };
        let is_on = |key: &str| repository.objects.with(|git| git.config_snapshot().boolean(key).unwrap_or(true));
        let (has_executable_bit, has_links) = (cfg!(unix) && is_on("core.fileMode"), is_on("core.symlinks"));
        Ok(Self { repository, root, index, stat_options, has_executable_bit, has_links, holds_bytes })
    }

    pub(super) fn everything(&self, near: &Snapshot) -> Result<(Snapshot, Arc<WorkingBlobs>)> {
        let tracked = index::tracked(self.repository, self.index)?;
        let (untracked, found) = rayon::join(
            || self.untracked(&tracked),
            || self.look_at(&tracked.iter().map(|file| (&*file.path, Some(file))).collect::<Vec<_>>()),
        );
        let mut found = found?;
        found.extend(self.look_at(&untracked?.iter().map(|path| (&path[..], None)).collect::<Vec<_>>())?);

        let contents = found.iter_mut().filter_map(|file| Some((file.path.clone(), file.content.take()?))).collect();
        let blobs = Arc::new(WorkingBlobs { objects: self.repository.objects.clone(), contents });
        let files = found.into_iter().map(|file| (file.path, file.entry)).collect();
        Ok((index::assemble(files, blobs.clone(), near)?, blobs))
    }

    /// The paths that are neither tracked nor ignored.
    fn untracked(&self, tracked: &[Tracked]) -> Result<Vec<Vec<u8>>> {
        // The walk does not enter the folders that a sparse checkout leaves out, though they may be on disk.
        let without_folders = tracked.iter().any(|file| file.may_be_absent).then(|| {
            let mut index = self.index.clone();
            index.remove_entries(|_, _, entry| entry.flags.contains(Flags::SKIP_WORKTREE));
            index
        });
        let index = without_folders.as_ref().unwrap_or(self.index);
        let mut walked = Collect::default();
        let outcome = self.repository.objects.with(|git| {
            let options = git.dirwalk_options()?.emit_untracked(EmissionMode::Matching);
            git.dirwalk(index, None::<&str>, &AtomicBool::new(false), options, &mut walked).map(drop)
        });
        outcome.map_err(|error| {
            let cause = format!("cannot list the working tree: {:#}", anyhow::Error::from(error));
            problem(cause, "make the folder readable or ignore it, or compare commits with `--head HEAD`")
        })?;
        let entries = walked.into_entries_by_path().into_iter().map(|(entry, _)| entry);
        let mut paths: Vec<Vec<u8>> =
            entries.filter(|entry| entry.status == Status::Untracked).map(|entry| entry.rela_path.into()).collect();
        if !paths.is_empty() {
            // The walk also reports conflicted files, and the tracked ones in those folders.
            let known: FxHashSet<&[u8]> = tracked.iter().map(|file| &*file.path).collect();
            paths.retain(|path| !known.contains(&path[..]));
        }
        Ok(paths)
    }

    pub(super) fn look_at(&self, files: &[(&[u8], Option<&Tracked>)]) -> Result<Vec<Found>> {
        let batches = files.par_chunks(BATCH).map(|batch| {
            self.repository.objects.with(|git| {
                let mut hasher = Hasher::new(git, self.index, self.holds_bytes);
                let mut real_folder = &b""[..];
                let look = |&(path, tracked)| self.look(path, tracked, &mut real_folder, &mut hasher).transpose();
                batch.iter().filter_map(look).collect::<Result<Vec<_>>>()
            })
        });
        let mut found = Vec::with_capacity(files.len());
        for batch in batches.collect::<Vec<_>>() {
            found.extend(batch?);
        }
        Ok(found)
    }

    /// What is at `path` now, if it is something that git would track.
    fn look<'p>(
        &self,
        path: &'p [u8],
        tracked: Option<&Tracked>,
        real_folder: &mut &'p [u8],
        hasher: &mut Hasher,
    ) -> Result<Option<Found>> {
        let found = |entry, content| Some(Found { path: path::decode(path).into(), entry, content });
        let metadata = if self.has_real_folders(path, real_folder)? { self.metadata(path)? } else { None };
        let Some(metadata) = metadata else {
            return Ok(tracked.filter(|file| file.may_be_absent).and_then(|file| found(file.entry, None)));
        };
        let Some(kind) = self.kind_of(&metadata, tracked.map(|file| file.entry.1)) else { return Ok(None) };
        let staged = tracked.filter(|file| file.entry.1 == kind);
        if let Some(file) = staged.filter(|file| kind != FileKind::Submodule && self.is_untouched(file, &metadata)) {
            return Ok(found(file.entry, None));
        }
        let relative = gix::path::from_byte_slice(path)?;
        let file = self.root.join(relative);
        if kind == FileKind::Submodule {
            return Ok(submodule(&file, staged.map(|file| file.entry.0))?.and_then(|id| found((id, kind), None)));
        }
        let (blob, content) = hasher.hash(&file, relative, &metadata).map_err(|error| unreadable(&file, &error))?;
        let is_stored = staged.is_some_and(|file| file.entry.0 == blob);
        Ok(found((blob, kind), (!is_stored).then_some(content)))
    }

    /// Whether no folder above `path` is missing or a link, which could lead out of the repository.
    /// `real` is the last folder found to be so, with its final slash.
    fn has_real_folders<'p>(&self, path: &'p [u8], real: &mut &'p [u8]) -> Result<bool> {
        for end in memchr::memchr_iter(b'/', path) {
            if !real.starts_with(&path[..=end]) {
                if !self.metadata(&path[..end])?.is_some_and(|metadata| metadata.is_dir()) {
                    return Ok(false);
                }
                *real = &path[..=end];
            }
        }
        Ok(true)
    }

    fn metadata(&self, path: &[u8]) -> Result<Option<Metadata>> {
        let file = self.root.join(gix::path::from_byte_slice(path)?);
        match Metadata::from_path_no_follow(&file) {
            Ok(metadata) => Ok(Some(metadata)),
            Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
            Err(error) => Err(unreadable(&file, &error.into())),
        }
    }

    /// Where the file system cannot tell, the index's kind stands. Pipes and devices have none.
    fn kind_of(&self, metadata: &Metadata, staged: Option<FileKind>) -> Option<FileKind> {
        Some(match staged {
            _ if metadata.is_symlink() => FileKind::Link,
            _ if metadata.is_dir() => FileKind::Submodule,
            _ if !metadata.is_file() => return None,
            Some(FileKind::Link) if !self.has_links => FileKind::Link,
            Some(FileKind::Executable) if !self.has_executable_bit => FileKind::Executable,
            _ if self.has_executable_bit && metadata.is_executable() => FileKind::Executable,
            _ => FileKind::Regular,
        })
    }

    /// A file written in the same instant as the index may have changed without its stat data.
    /// Git marks the ones that it knows of with a size of zero.
    fn is_untouched(&self, file: &Tracked, metadata: &Metadata) -> bool {
        let State::Staged(staged) = file.state else { return false };
        staged.size != 0
            && !staged.is_racy(self.index.timestamp(), self.stat_options)
            && Stat::from_fs(metadata).is_ok_and(|now| staged.matches(&now, self.stat_options))
    }
}

/// The commit that the repository in `folder` has checked out, or `staged` if it holds none.
/// Edits in a tracked submodule give an id of their own, since tests run them too.
fn submodule(folder: &Path, staged: Option<BlobId>) -> Result<Option<BlobId>> {
    if !folder.join(".git").exists() {
        return Ok(staged);
    }
    let inner = Repository::open(Some(folder))?;
    if staged.is_none() {
        return Ok(inner.find_commit("HEAD").map(|head| BlobId::of(&head.0)));
    }
    let head = inner.resolve("HEAD")?;
    let committed = inner.snapshot(head)?;
    let working = snapshot(&inner, folder, &committed)?;
    let is_clean = working.changes_since(&committed).is_empty();
    Ok(Some(if is_clean { BlobId::of(&head.0) } else { BlobId(blake3::hash(head.0.as_bytes()).into()) }))
}
