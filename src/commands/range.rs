//! What the commands that walk through history share.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::options::{Global, SuiteArgs};
use crate::history::{Remedy, Walker};
use crate::snapshot::{Commit, CommitId, Repository};

#[derive(clap::Args)]
#[command(next_help_heading = "The range")]
pub(super) struct RangeArgs {
    /// Start after this revision, or at this date (2025-01-31, "3 months ago")
    #[arg(long, value_name = "DATE|REV")]
    since: String,
    /// End with this revision
    #[arg(long, value_name = "REV", default_value = "HEAD")]
    until: String,
    #[command(flatten)]
    pub suites: SuiteArgs,
}

impl RangeArgs {
    /// The end of the range, and its first-parent commits, oldest first.
    pub(super) fn commits(&self, repository: &Repository) -> Result<(CommitId, Vec<Commit>)> {
        let until = repository.resolve(&self.until)?;
        let commits = repository.first_parent_range(&self.since, until)?;
        if commits.is_empty() {
            crate::report::print_notices(&[format!("{} has no commits since {}", self.until, self.since)]);
        }
        Ok((until, commits))
    }
}

pub(super) fn walker<'r>(
    global: &Global,
    repository: &'r Repository,
    range: &RangeArgs,
    remedies: Vec<Remedy>,
) -> Result<Walker<'r>> {
    Walker::new(
        repository,
        global.config.as_deref(),
        global.cache_folder(repository),
        global.settings(repository, &range.suites),
        remedies,
    )
}

/// Drawn on stderr if that is a terminal, and gone when dropped.
pub(super) fn progress_bar(commits: &[Commit]) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} commits, {eta} left")?;
    Ok(ProgressBar::new(commits.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}
