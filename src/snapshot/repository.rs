//! Opens a repository, and turns revisions into commits and commits into snapshots.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{env, fmt};

use anyhow::Result;
use gix::ObjectId;

use super::Snapshot;
use super::objects::{MAX_OBJECT_BYTES, Objects, damaged, quoted};
use super::tree::{self, Folder};
use crate::basics::error::problem;

/// For each thread. By default each of its buffers grows to the largest blob of a long history.
const DELTA_CACHE_BYTES: usize = 2 << 20;

pub(crate) struct Repository {
    pub(super) objects: Arc<Objects>,
    pub(super) index_file: PathBuf,
    common_dir: PathBuf,
    work_dir: Option<PathBuf>,
}

/// A commit that the repository holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CommitId(pub(super) ObjectId);

impl CommitId {
    pub(crate) fn short(self) -> String {
        self.0.to_hex_with_len(10).to_string()
    }
}

impl fmt::Display for CommitId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Repository {
    /// Opens the repository that holds `path`. Without one it is the repository of the current
    /// folder, or the one that git names to a hook in `GIT_DIR` and `GIT_INDEX_FILE`.
    pub(crate) fn open(path: Option<&Path>) -> Result<Self> {
        let start = path.unwrap_or(Path::new("."));
        let start = dunce::canonicalize(start).map_err(|error| not_opened(start, error.into()))?;
        let mut permissions = gix::open::Permissions::default();
        if path.is_some() && env::var_os("GIT_WORK_TREE").is_some() {
            // It describes the repository that started the hook, which may not be this one.
            permissions.env.git_prefix = gix::sec::Permission::Deny;
        }
        let options = gix::open::Options::default().permissions(permissions).config_overrides([
            format!("gitoxide.objects.allocLimit={MAX_OBJECT_BYTES}"),
            format!("core.deltaBaseCacheLimit={DELTA_CACHE_BYTES}"),
        ]);
        let opened = match path {
            Some(_) => options.discover(&start),
            None => options.discover_with_environment_overrides(&start),
        };
        let mut git = opened.map_err(|error| not_opened(&start, error.into()))?;
        git.make_paths_absolute()?;

        let work_dir =
            git.workdir().map(|folder| dunce::canonicalize(folder).map_err(|error| not_opened(folder, error.into())));
        let work_dir = work_dir.transpose()?;
        // Git starts a hook at the root of the work tree, and the hook may have left it since.
        let index_file = match (path, env::var_os("GIT_INDEX_FILE"), &work_dir) {
            (None, Some(file), Some(root)) => root.join(file),
            _ => git.git_dir().join("index"),
        };
        let common_dir = dunce::canonicalize(git.common_dir())?;
        Ok(Self { objects: Arc::new(Objects::new(git)), index_file, common_dir, work_dir })
    }

    /// The git directory that all linked worktrees share.
    pub(crate) fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The root of the work tree, absolute and without links. A bare repository has none.
    pub(crate) fn work_dir(&self) -> Option<&Path> {
        self.work_dir.as_deref()
    }

    pub(crate) fn resolve(&self, revision: &str) -> Result<CommitId> {
        self.find_commit(revision).ok_or_else(|| self.unresolved(revision))
    }

    pub(crate) fn snapshot(&self, commit: CommitId) -> Result<Arc<Snapshot>> {
        self.snapshot_near(commit, &self.empty_snapshot())
    }

    /// The same as [`Self::snapshot`], at the cost of only what differs from `near`.
    pub(crate) fn snapshot_near(&self, commit: CommitId, near: &Snapshot) -> Result<Arc<Snapshot>> {
        if near.tree.is_none() {
            return self.snapshot(commit);
        }
        let tree = self.objects.with(|git| git.find_commit(commit.0)?.tree_id().map(gix::Id::detach));
        let tree = tree.map_err(|error| damaged(format!("cannot read commit {commit}: {error}")))?;
        let edits = tree::edits(&self.objects, Folder { prefix: String::new(), old: near.tree, new: Some(tree) })?;
        let mut snapshot = near.edited(edits, self.objects.clone());
        snapshot.tree = Some(tree);
        Ok(Arc::new(snapshot))
    }

    /// What a root commit is compared with.
    pub(crate) fn empty_snapshot(&self) -> Arc<Snapshot> {
        let mut snapshot = Snapshot::new(Vec::new(), self.objects.clone(), None);
        snapshot.tree = Some(self.objects.hash.empty_tree());
        Arc::new(snapshot)
    }

    /// Loads the object, since a shallow clone can name a parent that it does not hold.
    pub(super) fn find_commit(&self, revision: &str) -> Option<CommitId> {
        self.objects.with(|git| {
            let commit = git.rev_parse_single(revision).ok()?.object().ok()?.peel_to_commit().ok()?;
            Some(CommitId(commit.id))
        })
    }

    pub(super) fn is_shallow(&self) -> bool {
        self.objects.with(|git| git.is_shallow().unwrap_or(false))
    }

    /// The remote to fetch from: `origin`, unless there are only others.
    pub(super) fn remote(&self) -> String {
        let names: Vec<_> = self.objects.with(|git| git.remote_names().iter().map(ToString::to_string).collect());
        match names.first() {
            Some(first) if !names.iter().any(|name| name == "origin") => first.clone(),
            _ => "origin".to_owned(),
        }
    }

    /// The command that brings `branch` and enough history to find a merge base with it.
    pub(super) fn fetch_branch(&self, branch: &str) -> String {
        let remote = self.remote();
        let unshallow = if self.is_shallow() { " --unshallow" } else { "" };
        let refspec = quoted(&format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}"));
        format!("git fetch{unshallow} {} {refspec}", quoted(&remote))
    }

    pub(super) fn fetch_commit(&self, id: &str) -> String {
        let depth = if self.is_shallow() { " --depth=1" } else { "" };
        format!("git fetch{depth} {} {}", quoted(&self.remote()), quoted(id))
    }

    pub(super) fn fetch_history(&self) -> String {
        format!("git fetch --unshallow {}", quoted(&self.remote()))
    }

    /// Refuses a repository whose references cannot be read.
    pub(super) fn require_readable_refs(&self) -> Result<()> {
        let storage = self.objects.with(|git| Some(git.config_snapshot().string("extensions.refStorage")?.to_string()));
        match storage {
            Some(storage) if storage != "files" => Err(problem(
                format!("this repository keeps its branches in the {storage} format, which ripple cannot read"),
                "give commit ids, as in `--base $(git rev-parse main) --head $(git rev-parse HEAD)`, \
                 or run `git refs migrate --ref-format=files`",
            )),
            _ => Ok(()),
        }
    }

    fn unresolved(&self, revision: &str) -> anyhow::Error {
        if revision.contains("..") {
            return problem(
                format!("{revision:?} is a range, where one commit is needed"),
                "only --base takes a range",
            );
        }
        let name = revision.split(['~', '^']).next().unwrap_or(revision);
        let is_id = ObjectId::from_hex(name.as_bytes()).is_ok();
        let is_name_known = self.find_commit(name).is_some();
        if !is_id && let Err(error) = self.require_readable_refs() {
            return error;
        }
        if name == "HEAD" && self.objects.with(|git| git.head().is_ok_and(|head| head.is_unborn())) {
            return problem("the current branch has no commits yet", "make a first commit to compare with");
        }
        if self.objects.with(|git| git.rev_parse_single(revision).is_ok_and(|id| id.object().is_ok())) {
            return problem(format!("{revision:?} is not a commit"), "name a branch, a tag or a commit id");
        }
        let remote = self.remote();
        let is_shallow = self.is_shallow();
        let remedy = if is_name_known && is_shallow {
            format!("run `{}`", self.fetch_history())
        } else if is_name_known {
            format!("the history is shorter than that: see `git log --oneline {}`", quoted(name))
        } else if is_id {
            format!("run `{}`", self.fetch_commit(name))
        } else if let Some(branch) = name.strip_prefix(&format!("{remote}/")) {
            format!("run `{}`", self.fetch_branch(branch))
        } else if self.find_commit(&format!("refs/remotes/{remote}/{name}")).is_some() {
            format!("use {}", quoted(&format!("{remote}/{revision}")))
        } else if is_shallow {
            format!("run `{}` and use {}", self.fetch_branch(name), quoted(&format!("{remote}/{revision}")))
        } else {
            "name a branch, a tag or a commit id; `git branch --all` lists the branches".to_owned()
        };
        let place = if is_shallow { " in this shallow clone" } else { "" };
        problem(format!("unknown revision {revision:?}{place}"), remedy)
    }
}

fn not_opened(path: &Path, error: anyhow::Error) -> anyhow::Error {
    problem(
        format!("cannot open a git repository at {}: {error:#}", path.display()),
        "run ripple inside a git repository, or name one with --repo",
    )
}
