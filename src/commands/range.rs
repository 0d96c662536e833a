//! What the commands that walk through history share.

use anyhow::Result;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::options::{Global, RecordingArgs, SuiteArgs};
use crate::history::{Remedy, Walker};
use crate::scope::{Granularity, Settings};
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
    /// How finely to select
    #[arg(long, value_enum, default_value_t, requires_if("execution", "recordings"))]
    by: By,
    #[command(flatten)]
    recordings: RecordingArgs,
    #[command(flatten)]
    pub suites: SuiteArgs,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum By {
    /// Those by declaration, less the tests that a --recording shows to execute none of the change
    Execution,
    /// Tests that reach a changed declaration
    #[default]
    Declaration,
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
    let by = if matches!(range.by, By::Execution) { Granularity::Execution } else { Granularity::Declaration };
    let recordings = range.recordings.open(repository, &repository.empty_snapshot());
    if remedies.is_empty() {
        crate::report::record::print_faults(&recordings);
    }
    let settings = Settings { by, recordings, ..global.settings(repository, &range.suites) };
    Walker::new(repository, global.config.as_deref(), global.cache_folder(repository), settings, remedies)
}

/// Drawn on stderr if that is a terminal, and gone when dropped.
pub(super) fn progress_bar(commits: &[Commit]) -> Result<ProgressBar> {
    let style = ProgressStyle::with_template("{wide_bar} {pos}/{len} commits, {eta} left")?;
    Ok(ProgressBar::new(commits.len() as u64).with_style(style).with_finish(ProgressFinish::AndClear))
}
