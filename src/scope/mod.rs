//! Turns a selection into what must run: adds the tests whose other inputs differ, and says what is uncertain.
//!
//! Invariant: this stage only adds. Every changed file ends up reached, inert, covered by a rule, or named
//! in a caveat.

mod caveats;
mod computed_loads;
mod concerned;
mod dependencies;
mod reason;
mod suites;
mod unparsed;
mod workspaces;

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

pub(crate) use self::caveats::{CaveatKind, Doubt, Finding};
pub(crate) use self::dependencies::Suspects;
pub(crate) use self::reason::{Reason, Unparsed, Use};
pub(crate) use self::suites::SuiteScope;
use crate::basics::sides::Side;
use crate::diff::{CauseKind, Diff, Supposed, Versions};
use crate::inputs::InputKind;
use crate::modules::Follow;
use crate::project::Project;
use crate::recording::Recordings;
use crate::resolve::WorkspaceId;
use crate::select::Selection;
use crate::snapshot::Change;
use crate::suites::{SuiteId, TestKind, TestSet};

/// How fine the selection is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Granularity {
    /// By declaration, less the tests that a recording clears.
    Execution,
    #[default]
    Declaration,
    File,
    Workspace,
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub by: Granularity,
    pub strict: bool,
    /// Where the repository keeps the configuration that is in use, if it does.
    pub config_path: Option<String>,
    /// The names that `--suite` gave.
    pub suites: Vec<String>,
    pub recordings: Arc<Recordings>,
    /// What `--edit` gave.
    pub supposed: Vec<Supposed>,
}

#[derive(Default)]
pub(crate) struct TestScope {
    /// All that must run.
    pub tests: TestSet,
    /// The tests that could be selected: those of the suites that were asked for, or else all.
    pub eligible: TestSet,
    /// The names that `--suite` gave.
    pub asked: Vec<String>,
    /// Why every test runs. Empty while selection is on.
    pub everything: Vec<Reason>,
    pub every_integration_test: Vec<Reason>,
    /// The tests that a rule added, with its reason.
    pub added: Vec<(TestSet, Reason)>,
    /// What selecting by file would run.
    pub by_file: TestSet,
    /// Workspaces that must run as a whole, whatever tests they are known to have.
    whole_workspaces: Vec<WorkspaceId>,
    /// The suites of unknown commands that a change selects. They may have no files.
    pub commands: FxHashSet<SuiteId>,
    /// The changed files that something reads or that a rule covers.
    claimed: FxHashSet<String>,
    /// The modules that do not parse, where that mattered.
    unparsed: Vec<Unparsed>,
    /// By changed file, the tests that may reach it through a method that they do not name.
    in_doubt: BTreeMap<String, TestSet>,
    /// For their faults.
    recordings: Arc<Recordings>,
}

/// What the rules work on.
struct Rules<'a, 'm> {
    versions: &'a Versions<'m>,
    diff: &'a Diff,
    scope: TestScope,
}

impl TestScope {
    pub(crate) fn of(
        versions: &Versions<'_>,
        diff: &Diff,
        selection: &Selection,
        suspects: &Suspects<'_>,
        settings: &Settings,
    ) -> Result<Self> {
        let mut scope = Self {
            tests: selection.tests.clone(),
            eligible: versions.modules.head.project.tests_asked_for(&settings.suites)?,
            asked: settings.suites.clone(),
            claimed: used_by_code(versions, diff),
            recordings: settings.recordings.clone(),
            ..Self::default()
        };
        for (cause, tests) in &selection.in_doubt {
            scope.in_doubt.entry(diff[*cause].path.clone()).or_default().add_all(tests);
        }
        let mut rules = Rules { versions, diff, scope };
        rules.add_touched_unparsed();
        rules.add_dependents(suspects)?;
        if let Some(&(script, cause)) = selection.runners.first() {
            rules.run_everything(Reason::RunnerUses {
                script: versions.modules.head.path(script).to_owned(),
                cause: diff[cause].clone(),
            });
        }
        rules.add_supposed_settings(&settings.supposed);
        rules.add_new_tests();
        rules.add_loaders_of_unparsed()?;
        rules.select_by_file()?;
        match settings.by {
            Granularity::Execution | Granularity::Declaration => {}
            Granularity::File => rules.add(rules.scope.by_file.clone(), Reason::ByFile),
            Granularity::Workspace => rules.add_changed_workspaces(),
        }
        if settings.strict {
            rules.widen_for_caveats()?;
        }
        Ok(rules.finish())
    }

    pub(crate) fn selects(&self) -> bool {
        self.everything.is_empty()
    }

    /// Whether something is known to read a changed file, or a rule covers it.
    pub(crate) fn claims(&self, path: &str) -> bool {
        self.claimed.contains(path)
    }

    /// Adds those of `tests` that do not run already, for what a recording shows.
    pub(crate) fn add_recorded(&mut self, tests: &TestSet, reason: Reason) {
        let mut tests = tests.common_with(&self.eligible);
        tests.remove_all(&self.tests);
        self.claimed.extend(reason.path().map(str::to_owned));
        if !tests.is_empty() {
            self.tests.add_all(&tests);
            self.by_file.add_all(&tests);
            self.added.push((tests, reason));
        }
    }

    /// Every reason, with the tests that it stands for.
    pub(crate) fn rules(&self, project: &Project) -> Vec<(TestSet, &Reason)> {
        let integration = project.tests_where(|test| test.kind == TestKind::Integration);
        let everything = self.everything.iter().map(|reason| (self.tests.clone(), reason));
        let integration = self.every_integration_test.iter().map(|reason| (integration.clone(), reason));
        everything.chain(integration).chain(self.added.iter().map(|(tests, reason)| (tests.clone(), reason))).collect()
    }

    /// Whether a change can matter: a file is inert only until something reads it.
    fn is_live(&self, versions: &Versions<'_>, change: &Change) -> bool {
        self.claimed.contains(&change.path) || !versions.modules.head.project.is_inert(&change.path)
    }

    fn live_changes<'v>(&self, versions: &'v Versions<'_>) -> Vec<&'v Change> {
        versions.changes.iter().filter(|change| self.is_live(versions, change)).collect()
    }
}

/// The changed files that tested code loads or reads. A declaration file is only looked into for heritage.
fn used_by_code(versions: &Versions<'_>, diff: &Diff) -> FxHashSet<String> {
    let is_loaded = |change: &&Change| {
        let is_explored =
            |&side: &Side| change.file(side).is_some_and(|it| versions.explored[side].contains(it.index()));
        Side::BOTH.iter().any(is_explored) && !change.path.contains(".d.")
    };
    let read = diff.causes.iter().filter(|cause| cause.kind == CauseKind::File).map(|cause| &cause.path);
    versions.changes.iter().filter(is_loaded).map(|change| &change.path).chain(read).cloned().collect()
}

impl Rules<'_, '_> {
    fn all_tests(&self) -> TestSet {
        self.versions.modules.head.project.tests_where(|_| true)
    }

    fn claim(&mut self, reason: &Reason) {
        // That a computed path may be of a file does not show that nothing else reads it.
        if !matches!(reason, Reason::Input(InputKind::ComputedLoad, _)) {
            self.scope.claimed.extend(reason.path().map(str::to_owned));
        }
    }

    fn add(&mut self, tests: TestSet, reason: Reason) {
        self.claim(&reason);
        if !tests.is_empty() {
            self.scope.tests.add_all(&tests);
            self.scope.added.push((tests, reason));
        }
    }

    fn run_everything(&mut self, reason: Reason) {
        self.claim(&reason);
        if !self.scope.everything.contains(&reason) {
            self.scope.everything.push(reason);
        }
    }

    fn add_new_tests(&mut self) {
        let mut tests = self.all_tests();
        tests.remove_all(&self.scope.tests);
        let new = tests.iter().filter(|&test| self.versions.same_test(Side::Base, test).is_none()).collect();
        self.add(new, Reason::NewTest);
    }

    fn select_by_file(&mut self) -> Result<()> {
        let (versions, diff) = (self.versions, self.diff);
        self.scope.by_file = self.scope.tests.clone();
        for &side in diff.linked_sides() {
            let marked = diff.marks.iter().filter(|mark| mark.side == side).map(|mark| mark.file);
            let seeds = versions.changes.iter().filter_map(|change| change.file(side)).chain(marked);
            self.scope.by_file.add_all(&versions.tests_leading_to(side, seeds, Follow::Runtime)?);
        }
        Ok(())
    }

    fn finish(mut self) -> TestScope {
        if !self.scope.selects() {
            self.scope.tests = self.all_tests();
        }
        self.scope.by_file.add_all(&self.scope.tests);
        self.scope.tests = self.scope.tests.common_with(&self.scope.eligible);
        self.scope.by_file = self.scope.by_file.common_with(&self.scope.eligible);
        self.scope
    }
}
