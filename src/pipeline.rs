//! The stages, in order: two snapshots in, the tests to run out.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;

use crate::basics::sides::{Side, Sides};
use crate::diff::{Diff, Difference, Versions};
use crate::graph::Memo;
use crate::inputs::{Input, tested_files};
use crate::link::{Graphs, link};
use crate::modules::{Analyzer, Modules};
use crate::observed::{self, Observed, Reading, Verdict};
use crate::project::Project;
use crate::recording::Given;
use crate::scope::{Granularity, Reason, Settings, Suspects, TestScope, Use};
use crate::select::Selection;
use crate::settings::Config;
use crate::snapshot::Snapshot;
use crate::suites::TestId;

/// What stays the same across the snapshots of one command: the configuration, and the facts made under it.
pub(crate) struct Pipeline {
    pub config: Arc<Config>,
    pub analyzer: Arc<Analyzer>,
}

impl Pipeline {
    pub(crate) fn new(config: Config, cache_folder: Option<&Path>) -> Self {
        Self { analyzer: Arc::new(Analyzer::new(&config, cache_folder)), config: Arc::new(config) }
    }

    /// The modules of a first snapshot. [`Modules::moved_to`] gives those of others, sharing what it can.
    pub(crate) fn modules(&self, snapshot: Arc<Snapshot>) -> Result<Modules> {
        Ok(Modules::new(
            Project::load(snapshot, self.config.clone(), self.analyzer.cache.clone())?,
            self.analyzer.clone(),
        ))
    }

    /// The modules of both sides of a change.
    pub(crate) fn sides(&self, base: Arc<Snapshot>, head: Arc<Snapshot>) -> Result<Sides<Modules>> {
        let head = self.modules(head)?;
        // What is made now is shared with the base.
        tested_files(&head)?;
        let base = head.moved_to(base)?;
        Ok(Sides { head: self.keeping_tests(&base, &head)?.unwrap_or(head), base })
    }

    /// A configuration that the change breaks still governs the tests that it did in the base.
    pub(crate) fn keeping_tests(&self, base: &Modules, head: &Modules) -> Result<Option<Modules>> {
        Ok(head.project.keeping_tests_of(&base.project)?.map(|project| Modules::new(project, self.analyzer.clone())))
    }
}

/// All that is known of one change.
pub(crate) struct Analysis<'m> {
    pub versions: Versions<'m>,
    pub diff: Diff,
    pub graphs: Graphs<'m>,
    pub selection: Selection,
    pub scope: TestScope,
    pub observed: Observed,
}

impl<'m> Analysis<'m> {
    /// A `memo` that other changes have filled saves time, and alters nothing.
    pub(crate) fn of(modules: Sides<&'m Modules>, settings: &'m Settings, memo: Option<&mut Memo>) -> Result<Self> {
        let mut analysis = Self::by_reading(modules, settings, memo)?;
        let mut by_commit = Vec::new();
        for given in settings.recordings.opened.chunk_by(|a, b| a.recording.commit == b.recording.commit) {
            let snapshot = given[0].snapshot.as_ref();
            let other = snapshot.filter(|it| !it.is_same_tree(modules.base.snapshot()));
            let other = other.map(|it| modules.head.moved_to(it.clone())).transpose()?;
            for given in given {
                analysis.add_users(given, snapshot.map(|_| other.as_ref().unwrap_or(modules.base)))?;
            }
            by_commit.extend(snapshot.map(|_| (given, other)));
        }
        if settings.by == Granularity::Execution && analysis.scope.selects() {
            for (given, other) in &by_commit {
                let since =
                    other.as_ref().map(|base| Analysis::by_reading(Sides { base, head: modules.head }, settings, None));
                let since = since.transpose()?;
                let verdicts = observed::verdicts(
                    analysis.reading(),
                    since.as_ref().map_or(analysis.reading(), Analysis::reading),
                    given,
                    &settings.recordings,
                )?;
                verdicts.into_iter().for_each(|verdict| analysis.clear(verdict));
            }
        }
        Ok(analysis)
    }

    fn by_reading(modules: Sides<&'m Modules>, settings: &'m Settings, memo: Option<&mut Memo>) -> Result<Self> {
        let versions = Versions::new(modules, &settings.supposed)?;
        let diff = Diff::between(&versions)?;
        let select = || -> Result<_> {
            let (graphs, diff) = link(&versions, diff, memo)?;
            let selection = Selection::of(&versions, &graphs, &diff);
            Ok((graphs, diff, selection))
        };
        let (selected, suspects) = rayon::join(select, || Suspects::of(&versions, settings.config_path.as_deref()));
        let (graphs, diff, selection) = selected?;
        let scope = TestScope::of(&versions, &diff, &selection, &suspects?, settings)?;
        modules.try_map(|side| side.project.check())?;
        Ok(Self { versions, diff, graphs, selection, scope, observed: Observed::default() })
    }

    fn reading(&self) -> Reading<'_, 'm> {
        Reading { versions: &self.versions, diff: &self.diff, graphs: &self.graphs, scope: &self.scope }
    }

    fn add_users(&mut self, given: &Given, recorded: Option<&Modules>) -> Result<()> {
        for (used, tests) in observed::users(self.reading(), &given.recording, recorded)? {
            if matches!(used, Use::Executed { .. }) {
                self.observed.executing.add_all(&tests);
            }
            self.scope.add_recorded(&tests, Reason::Recorded(given.name.clone(), used));
        }
        Ok(())
    }

    fn clear(&mut self, verdict: Verdict) {
        let selection = &mut self.selection;
        let sets = selection.by_cause.iter_mut().chain([&mut selection.tests, &mut self.scope.tests]);
        sets.for_each(|tests| tests.remove_all(&verdict.cleared));
        selection.loaders.retain(|loader| !verdict.cleared.contains(loader.test));
        self.observed.verdicts.push(verdict);
    }

    pub(crate) fn head(&self) -> &'m Modules {
        self.versions.modules.head
    }

    pub(crate) fn test_path(&self, test: TestId) -> &'m str {
        self.head().project.test_path(test)
    }

    /// How many test cases a file has, as a measure of its work. At least 1.
    pub(crate) fn test_count(&self, test: TestId) -> u32 {
        self.head().get(self.head().project[test].file).map_or(1, |module| module.facts().header.test_count.max(1))
    }

    pub(crate) fn differences(&self, side: Side, input: &Input<'_>) -> Result<Vec<Difference>> {
        self.scope.differences(&self.versions, &self.diff, side, input)
    }
}
