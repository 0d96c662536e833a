//! Follows the working tree as it is edited. Each snapshot holds its own bytes, so it stays readable after the next save.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use gix::index::entry::{Mode, Stat};
use gix::index::fs::Metadata;
use gix::worktree::stack::state::ignore::Source;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::disk::WorkingBlobs;
use super::index::{self, State, Tracked};
use super::worktree::Scan;
use super::{Repository, Snapshot};
use crate::basics::path;

pub(crate) struct LiveTree<'r> {
    repository: &'r Repository,
    root: &'r Path,
    index: gix::index::File,
    blobs: Arc<WorkingBlobs>,
    snapshot: Arc<Snapshot>,
}

impl<'r> LiveTree<'r> {
    pub(crate) fn scan(repository: &'r Repository, root: &'r Path, near: &Snapshot) -> Result<Self> {
        let index = index::open(repository)?;
        let (snapshot, blobs) = Scan::new(repository, root, &index, true)?.everything(near)?;
        Ok(Self { repository, root, index, blobs, snapshot: Arc::new(snapshot) })
    }

    pub(crate) fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    pub(crate) fn rescan(&mut self) -> Result<()> {
        *self = Self::scan(self.repository, self.root, &self.snapshot)?;
        Ok(())
    }

    /// Takes in what has happened at `paths`. Only an edit of known files spares a scan of the whole tree.
    pub(crate) fn update(&mut self, paths: &FxHashSet<String>) -> Result<()> {
        let mut known = Vec::new();
        for at in paths {
            let governs_others = matches!(path::file_name(at), ".gitignore" | ".gitattributes");
            // The temporary file of an atomic save has come and gone.
            let is_nothing = || {
                let is_in_submodule = path::ancestors(at).any(|folder| self.snapshot.find(folder).is_some());
                self.root.join(at).symlink_metadata().is_err() && !self.snapshot.is_folder(at) && !is_in_submodule
            };
            match self.snapshot.find(at) {
                _ if governs_others => return self.rescan(),
                Some(file) => {
                    let (entry, state) = ((self.snapshot.blob(file), self.snapshot.kind(file)), State::IntentToAdd);
                    known.push(Tracked { path: at.as_bytes().into(), entry, state, may_be_absent: false });
                }
                None if is_nothing() => {}
                None => return self.rescan(),
            }
        }
        let scan = Scan::new(self.repository, self.root, &self.index, true)?;
        let found = scan.look_at(&known.iter().map(|file| (&*file.path, Some(file))).collect::<Vec<_>>())?;
        if found.len() < known.len() {
            return self.rescan();
        }
        let blobs = Arc::make_mut(&mut self.blobs);
        blobs.contents.extend(found.iter().filter_map(|file| Some((file.path.clone(), file.content.clone()?))));
        let edits = found.into_iter().map(|file| (file.path, Some(file.entry))).collect();
        self.snapshot = Arc::new(self.snapshot.edited(edits, self.blobs.clone()));
        Ok(())
    }

    /// Where git keeps its index, which decides whether an ignored file is part of the tree.
    pub(crate) fn index_file(&self) -> &Path {
        &self.repository.index_file
    }

    /// The folders in which a file of the tree lies or could be made: those that are not ignored, or hold a tracked file.
    pub(crate) fn folders(&self) -> Result<FxHashSet<PathBuf>> {
        self.repository.objects.with(|git| {
            let mut excludes = git.excludes(&self.index, None, Source::WorktreeThenIdMappingIfNotSkipped)?;
            let is_wanted = |entry: &walkdir::DirEntry| {
                let inside = entry.path().strip_prefix(self.root).unwrap_or(entry.path());
                let mut is_ignored = || excludes.at_path(inside, Some(Mode::DIR)).is_ok_and(|it| it.is_excluded());
                let is_tracked = || self.snapshot.is_folder(&path::of_relative(inside));
                entry.file_type().is_dir()
                    && (entry.depth() == 0 || entry.file_name() != ".git" && (is_tracked() || !is_ignored()))
            };
            // A folder that goes meanwhile needs no watching, and a scan reports one that cannot be read.
            let folders = walkdir::WalkDir::new(self.root).into_iter().filter_entry(is_wanted).flatten();
            Ok(folders.map(walkdir::DirEntry::into_path).collect())
        })
    }
}

/// When each file of a working snapshot was last written. An edit that was undone again still shows in this.
pub(crate) struct Stamps(Vec<Option<Stat>>);

impl Stamps {
    pub(crate) fn of(root: &Path, snapshot: &Snapshot) -> Self {
        let stamp = |file| Stat::from_fs(&Metadata::from_path_no_follow(&root.join(snapshot.path(file))).ok()?).ok();
        Self(Vec::from_iter(snapshot.files()).into_par_iter().map(stamp).collect())
    }

    /// The first file of the same snapshot that has been written since.
    pub(crate) fn first_written<'s>(&self, root: &Path, snapshot: &'s Snapshot) -> Option<&'s str> {
        let now = Self::of(root, snapshot);
        snapshot.files().find(|file| self.0[file.index()] != now.0[file.index()]).map(|file| snapshot.path(file))
    }
}
