//! Runs the pipeline on one commit after another, each against its first parent.
//!
//! Invariant: a commit's [`Analysis`] is the one that `ripple affected` makes for it. Only work is carried
//! from one commit to the next, and no module of a commit that failed.

mod advice;
mod earlier;
mod remedies;
mod strategies;
mod tally;
mod trail;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow};

pub(crate) use self::advice::{Advice, Prospects};
pub(crate) use self::earlier::FinalInputs;
pub(crate) use self::remedies::Remedy;
pub(crate) use self::strategies::{Outcome, Strategies, share_run};
pub(crate) use self::tally::{Distribution, Hub, Point, Tally, Total};
pub(crate) use self::trail::names_along;
use crate::basics::sides::Sides;
use crate::graph::Memo;
use crate::inputs::tested_files;
use crate::modules::Modules;
use crate::pipeline::{Analysis, Pipeline};
use crate::scope::Settings;
use crate::settings::Config;
use crate::snapshot::{BlobId, Commit, CommitId, FileKind, Repository, Snapshot};

/// How many commits' facts may gather in memory. Each release writes a cache file.
const COMMITS_BETWEEN_RELEASES: usize = 32;

pub(crate) struct Walker<'r> {
    repository: &'r Repository,
    settings: Settings,
    cache_folder: Option<PathBuf>,
    pipeline: Pipeline,
    source: ConfigSource,
    /// Added to the configuration of every commit.
    remedies: Vec<Remedy>,
    /// The last head, which is the next base.
    last: Option<(CommitId, Modules)>,
    memo: Memo,
    steps: usize,
}

/// Where the pipeline's configuration came from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ConfigSource {
    /// `--config`, which governs every commit.
    Disk,
    Absent,
    Blob(BlobId),
    /// Its target may change while it does not.
    Link,
}

impl ConfigSource {
    fn of(head: &Snapshot) -> Self {
        match head.find(Config::FILE_NAME) {
            None => Self::Absent,
            Some(file) if head.kind(file) == FileKind::Link => Self::Link,
            Some(file) => Self::Blob(head.blob(file)),
        }
    }
}

fn amended(mut config: Config, remedies: &[Remedy]) -> Config {
    remedies.iter().for_each(|remedy| remedy.apply(&mut config));
    config
}

impl<'r> Walker<'r> {
    pub(crate) fn new(
        repository: &'r Repository,
        config_file: Option<&Path>,
        cache_folder: Option<PathBuf>,
        settings: Settings,
        remedies: Vec<Remedy>,
    ) -> Result<Self> {
        let config = amended(Config::load(config_file, &repository.empty_snapshot())?, &remedies);
        let (pipeline, memo) = (Pipeline::new(config, cache_folder.as_deref()), Memo::default());
        let source = if config_file.is_some() { ConfigSource::Disk } else { ConfigSource::Absent };
        Ok(Self { repository, settings, cache_folder, pipeline, source, remedies, last: None, memo, steps: 0 })
    }

    /// The modules of one commit, under its own configuration.
    pub(crate) fn modules_at(&mut self, commit: CommitId) -> Result<Modules> {
        let snapshot = self.repository.snapshot(commit)?;
        self.configure(&snapshot)?;
        self.pipeline.modules(snapshot)
    }

    /// Lends the commit's analysis to `read`. After an error, the next commit can still be analyzed.
    pub(crate) fn analyze<T>(&mut self, commit: &Commit, read: impl FnOnce(&Analysis<'_>) -> Result<T>) -> Result<T> {
        let result = catch_unwind(AssertUnwindSafe(|| self.step(commit, read)));
        self.steps += 1;
        if self.steps.is_multiple_of(COMMITS_BETWEEN_RELEASES) {
            self.pipeline.analyzer.release();
            self.last.iter().for_each(|(_, modules)| self.memo.keep_within(modules.snapshot()));
        }
        result.unwrap_or_else(|_| Err(anyhow!("ripple failed internally")))
    }

    /// Keeps the facts for later runs.
    pub(crate) fn finish(self) {
        self.pipeline.analyzer.save();
    }

    fn step<T>(&mut self, commit: &Commit, read: impl FnOnce(&Analysis<'_>) -> Result<T>) -> Result<T> {
        let last = self.last.take().filter(|(id, _)| Some(*id) == commit.parent).map(|(_, modules)| modules);
        let before = match (&last, commit.parent) {
            (Some(modules), _) => modules.project.snapshot().clone(),
            (None, Some(parent)) => self.repository.snapshot(parent)?,
            (None, None) => self.repository.empty_snapshot(),
        };
        let after = self.repository.snapshot_near(commit.id, &before)?;
        self.configure(&after)?;
        let base = match last.filter(|modules| Arc::ptr_eq(modules.project.config(), &self.pipeline.config)) {
            Some(modules) => modules,
            None => {
                let modules = self.pipeline.modules(before)?;
                // What is made now is shared with the head.
                tested_files(&modules)?;
                modules
            }
        };
        let head = base.moved_to(after)?;
        let kept = self.pipeline.keeping_tests(&base, &head)?;
        let result = read(&Analysis::of(
            Sides { base: &base, head: kept.as_ref().unwrap_or(&head) },
            &self.settings,
            Some(&mut self.memo),
        )?)?;
        self.last = Some((commit.id, head));
        Ok(result)
    }

    /// Puts the pipeline under the configuration that governs `head`.
    fn configure(&mut self, head: &Snapshot) -> Result<()> {
        let source = ConfigSource::of(head);
        if self.source == ConfigSource::Disk || (self.source == source && source != ConfigSource::Link) {
            return Ok(());
        }
        let config = amended(Config::load(None, head)?, &self.remedies);
        if config != *self.pipeline.config {
            self.pipeline.analyzer.save();
            (self.pipeline, self.memo) = (Pipeline::new(config, self.cache_folder.as_deref()), Memo::default());
        }
        self.source = source;
        Ok(())
    }
}
