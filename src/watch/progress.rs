//! The last state of the working tree whose tests were run, and what keeps a newer one from taking its place.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path;
use crate::basics::sides::{Side, Sides};
use crate::inputs::InputKind;
use crate::modules::Modules;
use crate::pipeline::{Analysis, Pipeline};
use crate::scope::{Reason, Unparsed};
use crate::settings::Config;
use crate::settings::files::read_settings;
use crate::snapshot::{Change, FileId, Snapshot};

/// After so many saves, the facts of files that are no more are freed.
const SAVES_BETWEEN_RELEASES: usize = 32;

pub(crate) struct Progress<'a> {
    config_file: Option<&'a Path>,
    cache_folder: Option<&'a Path>,
    /// The base of the branch, to which another `--config` goes back.
    start: Arc<Snapshot>,
    settled: Option<Settled>,
    saves: usize,
}

struct Settled {
    pipeline: Pipeline,
    config_text: Option<Vec<u8>>,
    modules: Modules,
}

impl<'a> Progress<'a> {
    pub(crate) fn new(start: Arc<Snapshot>, config_file: Option<&'a Path>, cache_folder: Option<&'a Path>) -> Self {
        Self { config_file, cache_folder, start, settled: None, saves: 0 }
    }

    /// `None` until the first state has settled, or a configuration that has changed is in force.
    pub(crate) fn settled(&self, now: &Snapshot) -> Option<&Modules> {
        self.settled.as_ref().filter(|it| it.config_text == self.config_text(now)).map(|it| &it.modules)
    }

    fn config_text(&self, now: &Snapshot) -> Option<Vec<u8>> {
        let in_tree =
            || crate::settings::files::follow_links(now, Config::FILE_NAME).ok()?.and_then(|at| now.find(&at));
        self.config_file.map_or_else(|| now.read(in_tree()?).ok(), |file| std::fs::read(file).ok())
    }

    /// Lends `work` the way from the settled state to `now`. If that gives a value, `now` is the settled state.
    pub(crate) fn advance<T>(
        &mut self,
        now: Arc<Snapshot>,
        work: impl FnOnce(Sides<&Modules>) -> Result<Option<T>>,
    ) -> Result<Option<T>> {
        let config_text = self.config_text(&now);
        if let Some(Settled { pipeline, modules, .. }) =
            self.settled.as_mut().filter(|it| it.config_text == config_text)
        {
            let head = modules.moved_to(now)?;
            let head = pipeline.keeping_tests(modules, &head)?.unwrap_or(head);
            let value = work(Sides { base: modules, head: &head })?;
            if value.is_some() {
                *modules = head;
            }
            return Ok(value);
        }
        let pipeline = Pipeline::new(Config::load(self.config_file, &now)?, self.cache_folder);
        let settled = self.settled.as_ref().filter(|_| self.config_file.is_none());
        let sides = pipeline.sides(settled.map_or(&self.start, |it| it.modules.project.snapshot()).clone(), now)?;
        let value = work(sides.map(|side| side));
        pipeline.analyzer.save();
        if matches!(value, Ok(Some(_))) {
            self.settled = Some(Settled { pipeline, config_text, modules: sides.head });
        }
        value
    }

    /// Call when there is time.
    pub(crate) fn tidy(&mut self) {
        self.saves += 1;
        if self.saves.is_multiple_of(SAVES_BETWEEN_RELEASES) {
            self.settled.iter().for_each(|it| it.pipeline.analyzer.release());
        }
    }
}

/// The files that the change has broken, of those that tests or their runners need. One that never parsed is no news.
pub(crate) fn unparsed(analysis: &Analysis<'_>) -> Vec<Unparsed> {
    let versions = &analysis.versions;
    let fault = |side: Side, change: &Change| {
        let (modules, file) = (versions.modules[side], change.file(side)?);
        match path::extension(&change.path) == "json" && modules.project.is_setting(&change.path) {
            true => unparsed_setting(modules.snapshot(), side, file),
            false => Unparsed::of(modules, side, modules.load(file).ok()?),
        }
    };
    let is_needed = |change: &&Change| {
        let is_read = |file: FileId| {
            versions.explored.head.contains(file.index()) || analysis.head().project.files().was_read(file)
        };
        change.head.is_some_and(is_read) || analysis.scope.claims(&change.path) && !analysis.scope.selects()
    };
    let broken = |change| fault(Side::Head, change).filter(|_| fault(Side::Base, change).is_none());
    versions.changes.iter().filter(is_needed).filter_map(broken).collect()
}

fn unparsed_setting(snapshot: &Snapshot, side: Side, file: FileId) -> Option<Unparsed> {
    let text = String::from_utf8_lossy(&read_settings(snapshot, file).ok()?).into_owned();
    let error = json::parse::<serde_json::Value>(text.trim_start_matches('\u{feff}'), RepeatedKeys::LastWins).err()?;
    Some(Unparsed { path: snapshot.path(file).to_owned(), side, line: error.line.unwrap_or(1), message: error.message })
}

/// Whether a runner that is still alive needs only to compile the changed modules again.
pub(crate) fn is_only_code(analysis: &Analysis<'_>) -> bool {
    let (versions, project) = (&analysis.versions, &analysis.head().project);
    let is_of_runner = |(_, reason): &(_, Reason)| {
        matches!(reason, Reason::Input(InputKind::Tooling | InputKind::SuiteSettings | InputKind::RunnerScript, _))
    };
    versions.modules.head.resolves_like(versions.modules.base)
        && versions.changes.iter().all(|it| it.head.is_some_and(|file| project.is_module(file)))
        && analysis.scope.selects()
        && !analysis.scope.added.iter().any(is_of_runner)
}
