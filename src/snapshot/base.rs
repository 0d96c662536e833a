//! Finds the base of a change when the user names no commit.

use anyhow::Result;

use super::ci::{Ci, Target};
use super::objects::damaged;
use super::{CommitId, Repository};
use crate::basics::error::problem;

const USUAL_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

impl Repository {
    /// The commit to compare `head` with, and the name of the branch or variable that it comes from.
    pub(super) fn default_base(&self, head: CommitId, ci: &Ci) -> Result<(CommitId, String)> {
        let (base, source) = match &ci.target {
            Some(Target::Commit { id, source }) => (self.named_commit(id, source)?, (*source).to_owned()),
            Some(Target::PullRequest { branch, merge }) => match self.parents(head)?[..] {
                [target, _] if *merge == head.to_string() => {
                    (self.named_commit(&target.to_string(), "the pull request's target")?, branch.clone())
                }
                _ => self.fork_from(head, branch)?,
            },
            Some(Target::Branch(branch)) => self.fork_from(head, branch)?,
            None => self.fork_from(head, &self.default_branch()?)?,
        };
        if ci.is_running && base == head {
            return Err(problem(
                format!("the default base, from {source}, is the head commit itself, so nothing would be tested"),
                "name the last commit that passed with --base (for one commit, `--base HEAD~1`), or run every test",
            ));
        }
        Ok((base, source))
    }

    fn named_commit(&self, id: &str, source: &str) -> Result<CommitId> {
        self.find_commit(id).ok_or_else(|| {
            let clone = if self.is_shallow() { "shallow clone" } else { "clone" };
            problem(format!("this {clone} lacks {source}, {id:?}"), format!("run `{}`", self.fetch_commit(id)))
        })
    }

    /// The merge base of `head` and `branch`, by the remote's copy of the branch if there is one.
    fn fork_from(&self, head: CommitId, branch: &str) -> Result<(CommitId, String)> {
        self.require_readable_refs()?;
        let clone = if self.is_shallow() { "shallow clone" } else { "clone" };
        let remote_branch = format!("{}/{branch}", self.remote());
        let (tip, name) = [("remotes", remote_branch.as_str()), ("heads", branch), ("remotes", branch)]
            .into_iter()
            .find_map(|(space, name)| Some((self.find_commit(&format!("refs/{space}/{name}"))?, name)))
            .ok_or_else(|| {
                problem(format!("this {clone} lacks the branch {branch:?} to compare with"), self.how_to_fetch(branch))
            })?;
        Ok((self.merge_base(head, tip, name)?, name.to_owned()))
    }

    fn how_to_fetch(&self, branch: &str) -> String {
        let branch = branch.strip_prefix(&format!("{}/", self.remote())).unwrap_or(branch);
        format!("run `{}`, or name the base with --base", self.fetch_branch(branch))
    }

    /// `name` is how the user knows `tip`.
    pub(super) fn merge_base(&self, head: CommitId, tip: CommitId, name: &str) -> Result<CommitId> {
        let base = self.objects.with(|git| git.merge_base(head.0, tip.0).map(|base| base.map(gix::Id::detach)));
        match base {
            Ok(Some(base)) => Ok(CommitId(base)),
            _ if self.is_shallow() => Err(problem(
                format!("this shallow clone lacks the merge base with {name}"),
                format!("run `{}`", self.fetch_history()),
            )),
            Ok(None) => Err(problem(format!("the head shares no history with {name}"), "name the base with --base")),
            Err(error) => Err(damaged(format!("cannot find the merge base with {name}: {error}"))),
        }
    }

    /// The branch that the remote's `HEAD` names, or else one of a usual name, the remote's first.
    fn default_branch(&self) -> Result<String> {
        self.require_readable_refs()?;
        let remote = format!("refs/remotes/{}/", self.remote());
        let (declared, configured) = self.objects.with(|git| {
            let head = git.find_reference(format!("{remote}HEAD").as_str()).ok();
            let target = head.and_then(|head| Some(head.target().try_name()?.as_bstr().to_string()));
            (target, git.config_snapshot().string("init.defaultBranch").map(|name| name.to_string()))
        });
        let declared = declared.as_deref().and_then(|target| target.strip_prefix(&remote));
        let names: Vec<_> = declared.into_iter().chain(USUAL_BRANCHES).chain(configured.as_deref()).collect();
        let found = [remote.as_str(), "refs/heads/"]
            .into_iter()
            .find_map(|space| names.iter().find(|name| self.find_commit(&format!("{space}{name}")).is_some()));
        found.map(|&name| name.to_owned()).ok_or_else(|| match self.is_shallow() {
            true => problem(
                "this shallow clone lacks the default branch to compare with",
                format!("run `{}` (if it is main), or name the base with --base", self.fetch_branch("main")),
            ),
            false => problem(
                "found no default branch to compare with",
                format!("name the base with --base, or if the branch is main, run `{}`", self.fetch_branch("main")),
            ),
        })
    }
}
