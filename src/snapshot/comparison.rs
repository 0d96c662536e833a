//! Picks the two snapshots of a change.

use std::sync::Arc;

use anyhow::Result;

use super::ci::Ci;
use super::{CommitId, Repository, Snapshot, index, worktree};
use crate::basics::error::problem;

/// The new side of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Head {
    Revision(String),
    Staged,
    WorkingTree,
}

pub(crate) struct Comparison {
    pub base: Arc<Snapshot>,
    pub head: Arc<Snapshot>,
    pub base_commit: CommitId,
    /// `None` for the index or the working tree.
    pub head_commit: Option<CommitId>,
    /// Choices that were made for the user and shape the answer.
    pub notices: Vec<String>,
}

impl Repository {
    /// The working tree, or `HEAD` where there is none. It needs no commit.
    pub(crate) fn working_snapshot(&self) -> Result<Arc<Snapshot>> {
        match self.work_dir() {
            Some(root) => {
                let near =
                    self.resolve("HEAD").map_or_else(|_| Ok(self.empty_snapshot()), |head| self.snapshot(head))?;
                Ok(Arc::new(worktree::snapshot(self, root, &near)?))
            }
            None => self.snapshot(self.resolve("HEAD")?),
        }
    }

    /// Compares `head` with `base` as given, or else with where it left the default branch.
    pub(crate) fn compare(&self, base: Option<&str>, head: &Head) -> Result<Comparison> {
        let mut notices = Vec::new();
        let head_commit = match (head, self.work_dir()) {
            (Head::Revision(revision), _) => Some(self.resolve(revision)?),
            (Head::Staged, None) => {
                return Err(problem("a bare repository has nothing staged", "name a commit with --head instead"));
            }
            (Head::WorkingTree, None) => {
                notices.push("this repository has no working tree, so the head is HEAD".to_owned());
                Some(self.resolve("HEAD")?)
            }
            _ => None,
        };
        let base_commit = match base {
            Some(revision) => self.resolve(revision)?,
            None => {
                let tip = head_commit.map_or_else(|| self.resolve("HEAD"), Ok)?;
                let (commit, source) = self.default_base(tip, &Ci::detect(&|name| std::env::var(name).ok())?)?;
                if head_commit == Some(commit) {
                    notices.push(format!("the head is already in {source}; name an earlier commit with --base"));
                }
                commit
            }
        };
        let base = self.snapshot(base_commit)?;
        let head = match (head_commit, self.work_dir()) {
            (Some(commit), _) => self.snapshot_near(commit, &base)?,
            (None, Some(root)) if *head == Head::WorkingTree => Arc::new(worktree::snapshot(self, root, &base)?),
            (None, _) => Arc::new(index::snapshot(self, &base)?),
        };
        Ok(Comparison { base, head, base_commit, head_commit, notices })
    }
}
