//! Picks the two snapshots of a change.

use std::sync::Arc;

use anyhow::Result;

use super::ci::Ci;
use super::{CommitId, Push, Repository, Snapshot, index, worktree};
use crate::basics::error::problem;

/// The new side of a change.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Head {
    Revision(String),
    Staged,
    WorkingTree,
}

/// The old side of a change.
#[derive(Clone, Copy)]
pub(crate) enum Base<'a> {
    /// What CI names, or else where the head left the default branch.
    Default,
    /// Where the head left this branch.
    Target(&'a str),
    /// Exactly this commit. `A..B` and `A...B` name the head too, as they do for `git diff`.
    Revision(&'a str),
    /// The last commit of this push that the remote has.
    Before(&'a Push),
}

pub(crate) struct Comparison {
    pub base: Arc<Snapshot>,
    pub head: Arc<Snapshot>,
    pub base_commit: CommitId,
    /// The branch, revision or variable that it comes from.
    pub base_source: String,
    /// The base is the head's commit, or the one that is checked out, so no commit is part of the change.
    pub base_is_head: bool,
    /// `None` for the index or the working tree.
    pub head_commit: Option<CommitId>,
    /// Choices that were made for the user and shape the answer.
    pub notices: Vec<String>,
}

/// `A..B`, or `A...B`, which starts where `B` left `A`.
struct Range<'a> {
    from: &'a str,
    to: &'a str,
    from_fork: bool,
}

impl<'a> Range<'a> {
    /// `None` also for a revision that only holds dots, such as `:/wait...`.
    fn of(repository: &Repository, text: &'a str) -> Option<Self> {
        let (from, rest) = text.split_once("..").filter(|_| repository.find_commit(text).is_none())?;
        let or_head = |side: &'a str| if side.is_empty() { "HEAD" } else { side };
        let to = rest.strip_prefix('.');
        Some(Self { from: or_head(from), to: or_head(to.unwrap_or(rest)), from_fork: to.is_some() })
    }
}

impl Repository {
    pub(crate) fn is_range(&self, text: &str) -> bool {
        Range::of(self, text).is_some()
    }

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

    pub(crate) fn compare(&self, base: Base<'_>, head: &Head) -> Result<Comparison> {
        let mut notices = Vec::new();
        let range = if let Base::Revision(text) = base { Range::of(self, text) } else { None };
        let head_commit = match (head, self.work_dir()) {
            _ if let Some(range) = &range => Some(self.resolve(range.to)?),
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
        let tip = head_commit.map_or_else(|| self.resolve("HEAD"), Ok);
        let tip_commit = tip.as_ref().ok().copied();
        let ci = |target| Ci::detect(&|name| std::env::var(name).ok(), target);
        let (base_commit, base_source) = match (base, range) {
            (_, Some(Range { from, from_fork: true, .. })) => {
                (self.merge_base(tip?, self.resolve(from)?, from)?, from.into())
            }
            (_, Some(Range { from: revision, .. })) | (Base::Revision(revision), _) => {
                (self.resolve(revision)?, revision.into())
            }
            (Base::Target(branch), _) => self.default_base(tip?, &ci(Some(branch))?)?,
            (Base::Default, _) => self.default_base(tip?, &ci(None)?)?,
            (Base::Before(push), _) => self.base_of_push(push)?,
        };
        let base_is_head = tip_commit == Some(base_commit);
        let base = self.snapshot(base_commit)?;
        let head = match (head_commit, self.work_dir()) {
            (Some(commit), _) => self.snapshot_near(commit, &base)?,
            (None, Some(root)) if *head == Head::WorkingTree => Arc::new(worktree::snapshot(self, root, &base)?),
            (None, _) => Arc::new(index::snapshot(self, &base)?),
        };
        Ok(Comparison { base, head, base_commit, base_source, base_is_head, head_commit, notices })
    }
}
