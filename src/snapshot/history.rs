//! Lists the commits of a range along first parents.

use anyhow::Result;
use gix::ObjectId;

use super::objects::damaged;
use super::{CommitId, Repository};
use crate::basics::error::problem;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Commit {
    pub id: CommitId,
    /// The first parent. A root commit has none.
    pub parent: Option<CommitId>,
    pub subject: String,
    /// When it was committed, in seconds since 1970.
    pub time: i64,
}

impl Commit {
    /// The day of [`Self::time`] in UTC, as `2025-01-31`.
    pub(crate) fn date(&self) -> String {
        gix::date::Time::new(self.time, 0).format_or_unix(gix::date::time::format::SHORT)
    }
}

impl Repository {
    /// The first-parent commits up to `until`, oldest first: those that the revision `since` does not
    /// hold, or those made at or after the date `since`. A shallow clone that ends within them is an error.
    pub(crate) fn first_parent_range(&self, since: &str, until: CommitId) -> Result<Vec<Commit>> {
        let mut commits = match (self.resolve(since), parse_date(since)) {
            (Ok(start), _) => self.commits_after(start, until)?,
            (_, Some(time)) => self.walk_while(until, |commit| commit.time >= time)?,
            (Err(error), None) if self.is_shallow() => return Err(error),
            (Err(error), None) => {
                self.require_readable_refs()?;
                return Err(problem(
                    format!("{error}, and it is not a date"),
                    "give a revision (HEAD~100, v1.2.0) or a date (2025-01-31, \"3 months ago\")",
                ));
            }
        };
        commits.reverse();
        match commits.first() {
            Some(oldest) if oldest.parent.is_some_and(|parent| !self.holds(parent)) => Err(self.cut_short(oldest.id)),
            _ => Ok(commits),
        }
    }

    /// As the commit names them: a shallow clone may not hold them.
    pub(super) fn parents(&self, id: CommitId) -> Result<Vec<ObjectId>> {
        let parents =
            self.objects.with(|git| git.find_commit(id.0).map(|it| it.parent_ids().map(gix::Id::detach).collect()));
        parents.map_err(|error| damaged(format!("cannot read commit {id}: {error}")))
    }

    fn commits_after(&self, start: CommitId, until: CommitId) -> Result<Vec<Commit>> {
        let mut commits = self.walk_while(until, |commit| commit.id != start)?;
        if commits.last().is_some_and(|oldest| oldest.parent != Some(start)) {
            // `start` is off this line. If it holds one commit of the line, it holds all older ones.
            let is_held =
                |commit: &Commit| self.objects.with(|git| git.is_ancestor(commit.id.0, start.0).unwrap_or(false));
            commits.truncate(commits.partition_point(|commit| !is_held(commit)));
        }
        Ok(commits)
    }

    /// Newest first, as far as the repository has them.
    fn walk_while(&self, until: CommitId, is_wanted: impl Fn(&Commit) -> bool) -> Result<Vec<Commit>> {
        let mut commits = Vec::new();
        let mut next = Some(until);
        while let Some(id) = next {
            let commit = self.objects.with(|git| read_commit(git, id));
            let commit = commit.map_err(|error| damaged(format!("cannot read commit {id}: {error}")))?;
            if !is_wanted(&commit) {
                break;
            }
            next = commit.parent.filter(|&parent| self.holds(parent));
            commits.push(commit);
        }
        Ok(commits)
    }

    fn holds(&self, commit: CommitId) -> bool {
        self.objects.with(|git| git.has_object(commit.0))
    }

    fn cut_short(&self, oldest: CommitId) -> anyhow::Error {
        let oldest = oldest.short();
        if !self.is_shallow() {
            return damaged(format!("the repository lacks the parent of commit {oldest}"));
        }
        problem(
            format!("this shallow clone ends at commit {oldest}, within the range"),
            format!("run `{}`, or start there with `--since {oldest}`", self.fetch_history()),
        )
    }
}

fn read_commit(git: &gix::Repository, id: CommitId) -> gix::Result<Commit> {
    let commit = git.find_commit(id.0)?;
    let parent = commit.parent_ids().next().map(|parent| CommitId(parent.detach()));
    Ok(Commit { id, parent, subject: commit.message()?.summary().to_string(), time: commit.committer()?.seconds() })
}

/// A date alone means its first second in UTC, so that a range does not depend on the time of day.
fn parse_date(text: &str) -> Option<i64> {
    // Git's date syntax finds a date in almost any word with a digit, a mistyped revision too.
    let starts_with_year =
        text.split(['-', '/']).next().is_some_and(|year| year.len() == 4 && year.parse::<u16>().is_ok());
    let is_spelled_out = text.contains(' ') || text.ends_with(".ago") || text == "yesterday";
    if !(starts_with_year || is_spelled_out || text.starts_with('@')) {
        return None;
    }
    let date = gix::date::parse(text, None).or_else(|_| gix::date::parse(text, Some(gix::date::ZonedDateTime::now())));
    date.ok().map(|date| date.seconds)
}
