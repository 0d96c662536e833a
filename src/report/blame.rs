//! The answer of `ripple blame`.

use std::fmt::Write;

use serde::Serialize;

use super::why::added_by_rule;
use super::{STRONG, count, printable, tell};
use crate::history::Reach;
use crate::pipeline::Analysis;
use crate::snapshot::Commit;

/// How many of a commit's changes are listed for people. `--json` has them all.
const MOST_CHANGES: usize = 3;

#[derive(Serialize)]
pub(crate) struct Blame {
    test: String,
    /// How many the range has.
    commits: usize,
    /// Oldest first.
    candidates: Vec<Suspect>,
}

#[derive(Serialize)]
pub(crate) struct Suspect {
    commit: String,
    #[serde(skip)]
    short: String,
    subject: String,
    /// The test's path at that commit.
    test: String,
    link: Link,
    /// What changed that the test reaches.
    changes: Vec<String>,
    /// The rule that runs the test, or the error.
    reason: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Link {
    /// `ripple affected` lists the test for this commit.
    Selected,
    /// It does not, but at the end of the range the test reaches what the commit changed.
    ReachedLater,
    Unanalyzed,
}

impl Suspect {
    fn new(commit: &Commit, test: &str, link: Link, changes: Vec<String>, reason: Option<String>) -> Self {
        let (short, subject) = (commit.id.short(), commit.subject.clone());
        Self { commit: commit.id.to_string(), short, subject, test: test.to_owned(), link, changes, reason }
    }

    /// `None` if the commit cannot affect the test, which it knows as `path`.
    pub(crate) fn of(commit: &Commit, path: &str, analysis: &Analysis<'_>, reach: &Reach<'_>) -> Option<Self> {
        let Some(test) = analysis.scope.tests.ones().find(|&test| analysis.test_path(test) == path) else {
            let changes = reach.among(analysis);
            // Whatever ran every test would have run this one too, had it been there.
            let reason = analysis.scope.everything.first().map(|reason| format!("every test runs ({reason})"));
            let matters = !changes.is_empty() || reason.is_some();
            return matters.then(|| Self::new(commit, path, Link::ReachedLater, changes, reason));
        };
        let causes = analysis.diff.causes.iter().zip(&analysis.selection.by_cause);
        let mut causes: Vec<_> = causes.filter(|(_, tests)| tests.contains(test)).map(|(cause, _)| cause).collect();
        // That the test itself changed says least about why it fails.
        causes.sort_by_key(|cause| (cause.path == path, &cause.path, cause.line()));
        let mut changes: Vec<_> = causes.iter().map(|cause| cause.describe()).collect();
        let is_new = analysis.versions.modules.base.snapshot().find(path).is_none();
        if is_new {
            changes.truncate(causes.partition_point(|cause| cause.path != path));
        }
        let only_loads = analysis.selection.loaders.iter().any(|(loader, ..)| *loader == test);
        let reason = match analysis.scope.selects() {
            true if is_new => Some(format!("the test first appears as {path}")),
            true if !changes.is_empty() && !only_loads => None,
            _ => Some(added_by_rule(analysis, test)),
        };
        Some(Self::new(commit, path, Link::Selected, changes, reason))
    }

    /// A commit that gave no answer cannot be ruled out.
    pub(crate) fn unanalyzed(commit: &Commit, path: &str, error: &anyhow::Error) -> Self {
        Self::new(commit, path, Link::Unanalyzed, Vec::new(), Some(format!("could not be analyzed: {error:#}")))
    }
}

impl Blame {
    pub(crate) fn new(test: &str, commits: usize, candidates: Vec<Suspect>) -> Self {
        Self { test: test.to_owned(), commits, candidates }
    }

    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        for suspect in &self.candidates {
            _ = writeln!(text, "{} {}", suspect.short, printable(&suspect.subject));
            let verb = if suspect.link == Link::ReachedLater { "later reaches" } else { "reaches" };
            let changes = suspect.changes.iter().take(MOST_CHANGES).map(|change| format!("{verb} {change}"));
            let more = suspect.changes.len().saturating_sub(MOST_CHANGES);
            let more = (more > 0).then(|| format!("and {}", count(more, "more change")));
            for line in suspect.reason.clone().into_iter().chain(changes).chain(more) {
                _ = writeln!(text, "  {}", printable(&line));
            }
        }
        text
    }

    pub(crate) fn print_summary(&self) {
        let (found, all) = (self.candidates.len(), count(self.commits, "commit"));
        tell(format_args!("{STRONG}{found} of {all}{STRONG:#} can affect {}", printable(&self.test)));
    }
}
