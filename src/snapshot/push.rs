//! The commits that a `pre-push` hook is told of.

use anyhow::Result;
use gix::ObjectId;

use super::ci::Ci;
use super::{CommitId, Comparison, Repository};

pub(crate) struct Push {
    /// The local branch, tag or revision.
    pub name: String,
    pub commit: CommitId,
    /// What the remote has under the name that is pushed to, if this clone has it too.
    replaces: Option<CommitId>,
}

impl Repository {
    /// Reads git's lines of `LOCAL-REF LOCAL-ID REMOTE-REF REMOTE-ID`. `None` if the text is anything else.
    /// A deletion pushes no commit, nor does a tag of a blob.
    pub(crate) fn pushes(&self, text: &str) -> Option<Result<Vec<Push>>> {
        let mut pushes = Vec::<Push>::new();
        for line in text.lines().filter(|line| !line.trim().is_empty()) {
            let [theirs, _, ours, name] = line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] else { return None };
            let (id, _) = (ObjectId::from_hex(ours.as_bytes()).ok()?, ObjectId::from_hex(theirs.as_bytes()).ok()?);
            let commit = match self.resolve(ours) {
                Ok(commit) => commit,
                Err(_) if id.is_null() || self.objects.with(|git| git.has_object(id)) => continue,
                Err(error) => return Some(Err(error)),
            };
            let (name, replaces) = (name.trim_start_matches("refs/heads/").into(), self.find_commit(theirs));
            if !pushes.iter().any(|known| (known.commit, known.replaces) == (commit, replaces)) {
                pushes.push(Push { name, commit, replaces });
            }
        }
        Some(Ok(pushes))
    }

    /// As for any branch. But the default branch has left no other, so there the remote's own commit serves.
    pub(super) fn base_of_push(&self, push: &Push) -> Result<(CommitId, String)> {
        const SOURCE: &str = "what the remote has";
        let default = self.default_base(push.commit, &Ci::default());
        match push.replaces.filter(|_| !default.as_ref().is_ok_and(|(base, _)| *base != push.commit)) {
            Some(theirs) => Ok((self.merge_base(push.commit, theirs, SOURCE)?, SOURCE.into())),
            None => default,
        }
    }

    /// Whether a push has no base, as the first one of the default branch has not.
    pub(crate) fn is_all_new(&self, push: &Push, comparison: &Comparison) -> bool {
        let is_published = comparison.base_source.starts_with(&format!("{}/", self.remote()));
        comparison.base_is_head && push.replaces.is_none() && !is_published
    }
}
