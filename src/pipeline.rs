//! The stages, in order: two snapshots in, the tests to run out.

use std::path::Path;
use std::sync::Arc;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use crate::basics::sides::Sides;
use crate::diff::{Diff, Versions};
use crate::graph::Memo;
use crate::modules::{Analyzer, Follow, Modules};
use crate::packages::PackageChanges;
use crate::project::Project;
use crate::scope::{Caveat, GroupReasons, Settings, TestScope};
use crate::select::{Selection, runtime_tests};
use crate::settings::Config;
use crate::snapshot::Snapshot;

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
        Ok(Modules::new(Project::load(snapshot, self.config.clone())?, self.analyzer.clone()))
    }

    /// The modules of both sides of a change.
    pub(crate) fn sides(&self, base: Arc<Snapshot>, head: Arc<Snapshot>) -> Result<Sides<Modules>> {
        let head = self.modules(head)?;
        // What is made now is shared with the base.
        explore(&head)?;
        Ok(Sides { base: head.moved_to(base)?, head })
    }
}

/// Makes the modules that tests and their runners lead to. No other module can affect a test.
pub(crate) fn explore(modules: &Modules) -> Result<FixedBitSet> {
    if let Some(files) = modules.tested.get() {
        return Ok(files.clone());
    }
    let tests = runtime_tests(modules).flat_map(|(_, test)| modules.start_files(test));
    let files = modules.explore(tests.chain(modules.project.runner_scripts().iter().copied()), Follow::Link)?;
    Ok(modules.tested.get_or_init(|| files).clone())
}

/// All that is known of one change.
pub(crate) struct Analysis<'m> {
    pub versions: Versions<'m>,
    pub diff: Diff,
    pub selection: Selection<'m>,
    pub scope: TestScope,
}

impl<'m> Analysis<'m> {
    /// A `memo` that other changes have filled saves time, and alters nothing.
    pub(crate) fn of(
        base: &'m Modules,
        head: &'m Modules,
        settings: &Settings,
        memo: Option<&mut Memo>,
    ) -> Result<Self> {
        let changes = head.snapshot().changes_since(base.snapshot());
        let rules = &head.project.config().packages;
        let packages = PackageChanges::between(
            base.snapshot(),
            head.snapshot(),
            &changes,
            &rules.test_scripts,
            &rules.ignored_fields,
        )?;
        let explored = Sides { head: explore(head)?, base: explore(base)? };
        let versions = Versions { modules: Sides { base, head }, explored, changes, packages };
        let mut diff = Diff::between(&versions)?;
        let (selection, groups) =
            rayon::join(|| Selection::of(&versions, &mut diff, memo), || GroupReasons::of(&versions));
        let scope = TestScope::of(&versions, &diff, &selection, groups?, settings)?;
        base.project.check()?;
        head.project.check()?;
        Ok(Self { versions, diff, selection, scope })
    }

    pub(crate) fn head(&self) -> &'m Modules {
        self.versions.modules.head
    }

    /// The path of a test, by its number in the head's project.
    pub(crate) fn test_path(&self, test: usize) -> &'m str {
        self.head().path(self.head().project.tests()[test].file)
    }

    /// How many test cases a file has, as a measure of its work. At least 1.
    pub(crate) fn test_count(&self, test: usize) -> u32 {
        let module = self.head().get(self.head().project.tests()[test].file);
        module.map_or(1, |module| module.facts().header.test_count.max(1))
    }

    pub(crate) fn caveats(&self) -> Result<Vec<Caveat>> {
        self.scope.caveats(&self.versions, &self.diff)
    }
}
