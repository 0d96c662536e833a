//! Subscribes to the folders of the working tree that git does not ignore.

use std::path::{Path, PathBuf};

use anyhow::Result;
use notify::{Config, ErrorKind, EventHandler, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use rustc_hash::FxHashSet;

use crate::basics::error::problem;
use crate::snapshot::LiveTree;

/// Linux spends a limited resource on each folder, so `node_modules` must be left out. Others watch a tree as one.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub(super) struct Folders {
    watcher: RecommendedWatcher,
    known: FxHashSet<PathBuf>,
}

impl Folders {
    pub(super) fn new(root: &Path, handler: impl EventHandler) -> Result<Self> {
        let config = Config::default().with_event_kinds(EventKindMask::CORE).with_follow_symlinks(false);
        let mut watcher = RecommendedWatcher::new(handler, config).map_err(|error| unwatchable(root, &error))?;
        if !WATCHES_EACH_FOLDER {
            watcher.watch(root, RecursiveMode::Recursive).map_err(|error| unwatchable(root, &error))?;
        }
        Ok(Self { watcher, known: FxHashSet::default() })
    }

    /// For a file outside the tree. Its folder is watched, since a save may replace the file.
    pub(super) fn add_folder_of(&mut self, file: &Path) -> Result<()> {
        let folder = file.parent().unwrap_or(file);
        self.watcher.watch(folder, RecursiveMode::NonRecursive).map_err(|error| unwatchable(folder, &error))
    }

    pub(super) fn has(&self, folder: &Path) -> bool {
        self.known.contains(folder)
    }

    /// Catches up with the disk. The folders in `replaced` may be others than those that were watched under their names.
    pub(super) fn renew(&mut self, tree: &LiveTree<'_>, replaced: &[PathBuf]) -> Result<()> {
        let mut wanted = tree.folders()?;
        let is_stale = |folder: &PathBuf| !wanted.contains(folder) || replaced.iter().any(|it| folder.starts_with(it));
        for folder in self.known.extract_if(is_stale).filter(|_| WATCHES_EACH_FOLDER) {
            // The watch of a folder that is gone has ended by itself.
            _ = self.watcher.unwatch(&folder);
        }
        // A folder that is made before its parent is watched raises no event, so look until nothing is new.
        while !wanted.is_subset(&self.known) {
            for folder in wanted.difference(&self.known).filter(|_| WATCHES_EACH_FOLDER) {
                match self.watcher.watch(folder, RecursiveMode::NonRecursive) {
                    Err(error) if folder.is_dir() => return Err(unwatchable(folder, &error)),
                    _ => {}
                }
            }
            self.known.extend(wanted);
            wanted = tree.folders()?;
        }
        Ok(())
    }
}

fn unwatchable(folder: &Path, error: &notify::Error) -> anyhow::Error {
    let remedy = match error.kind {
        ErrorKind::MaxFilesWatch => "raise fs.inotify.max_user_watches, or have git ignore the folders of build output",
        _ => "make the folder readable or ignore it, or close other programs that watch files",
    };
    problem(format!("cannot watch {}: {error}", folder.display()), remedy)
}
