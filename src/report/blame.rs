//! The answer of `ripple blame`.

use std::fmt::Write;

use anyhow::Result;
use serde::Serialize;

use super::{STRONG, count, printable, reasons, tell};
use crate::diff::Difference;
use crate::explain::Rule;
use crate::history::FinalInputs;
use crate::pipeline::Analysis;
use crate::scope::Reason;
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
    pub(crate) fn of(
        commit: &Commit,
        path: &str,
        analysis: &Analysis<'_>,
        inputs: &FinalInputs<'_>,
    ) -> Result<Option<Self>> {
        let Some(test) = analysis.head().project.find_test(path).filter(|&test| analysis.scope.tests.contains(test))
        else {
            let (causes, differences) = inputs.among(analysis)?;
            let mut changes: Vec<_> = causes.into_iter().map(|cause| reasons::cause(&analysis.diff[cause])).collect();
            // Whatever ran every test would have run this one too, had it been there.
            let everything = analysis.scope.everything.first();
            let is_told = |it: &&Difference| matches!(everything, Some(Reason::Input(_, told)) if told == *it);
            let others = differences.iter().filter(|it| !is_told(it)).map(reasons::difference);
            changes.extend(others.filter(|other| !changes.contains(other)).collect::<Vec<_>>());
            let reason = everything.map(|reason| reasons::rule(analysis, &Rule::Everything(reason)));
            let matters = !changes.is_empty() || reason.is_some();
            return Ok(matters.then(|| Self::new(commit, path, Link::ReachedLater, changes, reason)));
        };
        let mut causes: Vec<_> = analysis.selection.causes_of(test).map(|cause| &analysis.diff[cause]).collect();
        // That the test itself changed says least about why it fails.
        causes.sort_by_key(|cause| (cause.path == path, &cause.path, cause.line()));
        let mut changes: Vec<_> = causes.iter().map(|cause| reasons::cause(cause)).collect();
        let is_new = analysis.versions.modules.base.snapshot().find(path).is_none();
        if is_new {
            changes.truncate(causes.partition_point(|cause| cause.path != path));
        }
        let only_loads = analysis.selection.loaders.iter().any(|loader| loader.test == test);
        let reason = match analysis.scope.selects() {
            true if is_new => Some(format!("the test first appears as {path}")),
            true if !changes.is_empty() && !only_loads => None,
            _ => Rule::of(analysis, test).map(|rule| reasons::rule(analysis, &rule)),
        };
        Ok(Some(Self::new(commit, path, Link::Selected, changes, reason)))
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
