//! Turns a selection into what must run: adds the rules that go by files, and says what is uncertain.
//!
//! Invariant: this stage only adds. Every changed file ends up reached, inert, covered by a rule, or named
//! in a caveat.

mod applications;
mod caveats;
mod data_files;
mod everything;
mod groups;
mod suites;
mod type_tests;
mod workspaces;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;

pub(crate) use self::caveats::Caveat;
pub(crate) use self::groups::GroupReasons;
use crate::basics::sides::Side;
use crate::diff::{Diff, Versions};
use crate::modules::Follow;
use crate::resolve::WorkspaceId;
use crate::select::{Selection, tests_leading_to};
use crate::snapshot::Change;
use crate::suites::{Test, TestKind};

/// How fine the selection is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Granularity {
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
}

/// Why tests run that no walk selected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Reason {
    /// What kind of thing changed, to tally by: a group's name, `test script`.
    pub group: String,
    pub detail: String,
    /// The changed file, where there is one.
    pub path: Option<String>,
}

impl Reason {
    fn changed(group: &str, path: &str) -> Self {
        Self { group: group.to_owned(), detail: format!("{path} changed"), path: Some(path.to_owned()) }
    }

    fn new(group: &str, detail: String) -> Self {
        Self { group: group.to_owned(), detail, path: None }
    }
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.group, self.detail)
    }
}

/// Tests are numbered as in the head's project.
pub(crate) struct TestScope {
    /// All that must run.
    pub tests: FixedBitSet,
    /// Why every test runs. Empty while selection is on.
    pub everything: Vec<Reason>,
    pub every_integration_test: Vec<Reason>,
    /// The tests that a rule added, with its reason.
    pub added: Vec<(FixedBitSet, Reason)>,
    /// What selecting by file would run.
    pub by_file: FixedBitSet,
    /// Workspaces that must run as a whole, whatever tests they are known to have.
    whole_workspaces: Vec<WorkspaceId>,
    /// The changed files that something reads or that a rule covers.
    claimed: FxHashSet<String>,
    /// The modules that do not parse, where that mattered, each with its error.
    unparsed: Vec<(String, String)>,
}

/// What the rules work on.
struct Rules<'a, 'm> {
    versions: &'a Versions<'m>,
    diff: &'a Diff,
    scope: TestScope,
}

impl<'a, 'm> Rules<'a, 'm> {
    fn tests(&self) -> &'m [Test] {
        self.versions.modules.head.project.tests()
    }

    fn path_of(&self, test: &Test) -> &'m str {
        self.versions.modules.head.path(test.file)
    }

    fn tests_where(&self, holds: impl Fn(&Test) -> bool) -> FixedBitSet {
        let mut tests = FixedBitSet::with_capacity(self.tests().len());
        tests.extend(
            self.tests().iter().enumerate().filter(|(_, test)| !test.excluded && holds(test)).map(|(index, _)| index),
        );
        tests
    }

    fn add(&mut self, tests: FixedBitSet, reason: Reason) {
        self.scope.claimed.extend(reason.path.clone());
        if !tests.is_clear() {
            self.scope.tests.union_with(&tests);
            self.scope.added.push((tests, reason));
        }
    }

    /// Adds the tests that a setting governs. If that is all of them, selection is off.
    fn add_governed(&mut self, tests: FixedBitSet, reason: Reason) {
        match !tests.is_clear() && tests == self.tests_where(|_| true) {
            true => self.run_everything(reason),
            false => self.add(tests, reason),
        }
    }

    fn run_everything(&mut self, reason: Reason) {
        self.scope.claimed.extend(reason.path.clone());
        if !self.scope.everything.contains(&reason) {
            self.scope.everything.push(reason);
        }
    }

    /// The changes that can matter: a file is inert only until something reads it.
    fn live_changes(&self) -> Vec<&'a Change> {
        let project = &self.versions.modules.head.project;
        let is_live = |change: &&Change| self.scope.claimed.contains(&change.path) || !project.is_inert(&change.path);
        self.versions.changes.iter().filter(is_live).collect()
    }

    fn add_always(&mut self) {
        if let Some(change) = self.live_changes().first() {
            let reason = Reason::new("tests.always", format!("{} changed", change.path));
            self.add(self.tests_where(|test| test.always), reason);
        }
    }

    /// A test that was none before has never been run by this pipeline.
    fn add_new_tests(&mut self) {
        let is_new = |test: &Test| crate::select::same_test(self.versions, Side::Base, test).is_none();
        let mut tests = self.tests_where(is_new);
        tests.difference_with(&self.scope.tests);
        self.add(tests, Reason::new("new test", "the base does not have it as a test".to_owned()));
    }

    fn select_by_file(&mut self) {
        let (versions, diff) = (self.versions, self.diff);
        self.scope.by_file = self.scope.tests.clone();
        for side in Side::BOTH.into_iter().take(if diff.is_same_graph { 1 } else { 2 }) {
            let marked = diff.marks.iter().filter(|mark| mark.side == side).map(|mark| mark.file);
            let seeds = versions.changes.iter().filter_map(|change| change.file(side)).chain(marked);
            self.scope.by_file.union_with(&tests_leading_to(versions, side, seeds, Follow::Runtime));
        }
    }

    fn finish(mut self) -> TestScope {
        if !self.scope.every_integration_test.is_empty() {
            let integration = self.tests_where(|test| test.kind == TestKind::Integration);
            self.scope.tests.union_with(&integration);
        }
        if !self.scope.everything.is_empty() {
            self.scope.tests = self.tests_where(|_| true);
        }
        self.scope.by_file.union_with(&self.scope.tests);
        self.scope
    }
}

impl TestScope {
    pub(crate) fn of(
        versions: &Versions<'_>,
        diff: &Diff,
        selection: &Selection<'_>,
        groups: GroupReasons,
        settings: &Settings,
    ) -> Result<Self> {
        let is_loaded = |change: &&Change| {
            Side::BOTH
                .iter()
                .any(|&side| change.file(side).is_some_and(|file| versions.explored[side].contains(file.index())))
        };
        let loaded = versions
            .changes
            .iter()
            .filter(is_loaded)
            .filter(|change| !change.path.contains(".d."))
            .map(|change| change.path.clone());
        let read = diff
            .causes
            .iter()
            .filter(|cause| cause.kind == crate::diff::CauseKind::File)
            .map(|cause| cause.path.clone());
        let scope = Self {
            tests: selection.tests.clone(),
            everything: Vec::new(),
            every_integration_test: Vec::new(),
            added: Vec::new(),
            by_file: FixedBitSet::new(),
            whole_workspaces: Vec::new(),
            claimed: loaded.chain(read).collect(),
            unparsed: Vec::new(),
        };
        let mut rules = Rules { versions, diff, scope };
        rules.add_everything(selection, groups, settings);
        rules.add_suites()?;
        rules.add_data_readers()?;
        rules.add_application_tests()?;
        rules.add_type_tests()?;
        rules.add_new_tests();
        rules.add_unparsed();
        rules.add_always();
        rules.select_by_file();
        match settings.by {
            Granularity::Declaration => {}
            Granularity::File => {
                rules.add(rules.scope.by_file.clone(), Reason::new("--by file", "it loads a changed file".to_owned()))
            }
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
}
