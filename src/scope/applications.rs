//! Tests that open a page in a browser run an application that they do not import.

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::caveats::every_module;
use super::workspaces::{uses_changed_package, workspace_of};
use super::{Reason, Rules};
use crate::basics::path;
use crate::basics::sides::Side;
use crate::facts::Name;
use crate::modules::Follow;
use crate::project::Project;
use crate::resolve::WorkspaceId;
use crate::select::tests_leading_to;
use crate::snapshot::{Change, FileId};
use crate::suites::snapshot_owner;
use crate::suites::{SuiteId, Test};

const GROUP: &str = "application";

fn is_playwright(project: &Project, test: &Test) -> bool {
    test.suites.iter().any(|suite| project.suites()[suite.index()].opens_pages)
}

impl Rules<'_, '_> {
    /// The application is taken to be all under the test's workspace, and the workspaces that this declares.
    pub(super) fn add_application_tests(&mut self) -> Result<()> {
        let versions = self.versions;
        let (project, visitors) = (&versions.modules.head.project, self.visitors());
        if visitors.is_clear() {
            return Ok(());
        }
        let mut by_workspace = FxHashMap::default();
        for change in self.live_changes() {
            let workspace = project.workspaces().of(&change.path);
            let tests = by_workspace.entry(workspace).or_insert_with(|| self.visitors_of(workspace, &visitors));
            if !tests.is_clear() && self.may_be_served(change)? {
                self.add(tests.clone(), Reason::changed(GROUP, &change.path));
            }
        }
        for (index, workspace) in project.workspaces().all().iter().enumerate() {
            if uses_changed_package(versions, &workspace.folder) {
                let manifest = path::join(&workspace.folder, "package.json").unwrap_or_default();
                let reason = Reason::new(GROUP, format!("a package that {manifest} declares changed"));
                self.add(self.visitors_of(WorkspaceId::new(index), &visitors), reason);
            }
        }
        Ok(())
    }

    /// The Playwright tests that have a `webServer`, or that may navigate.
    fn visitors(&self) -> FixedBitSet {
        let (versions, head) = (self.versions, self.versions.modules.head);
        let mut tests = self.tests_where(|test| is_playwright(&head.project, test));
        if !tests.is_clear() {
            let modules = head.each(&versions.explored.head);
            let navigating = modules.filter(|it| it.facts().names.contains(&Name::of("goto"))).map(|it| it.file);
            tests.intersect_with(&tests_leading_to(versions, Side::Head, navigating, Follow::Runtime));
            let starts_server = |suite: &SuiteId| head.project.suites()[suite.index()].starts_server;
            tests.union_with(&self.tests_where(|test| test.suites.iter().any(starts_server)));
        }
        tests
    }

    fn visitors_of(&self, workspace: WorkspaceId, visitors: &FixedBitSet) -> FixedBitSet {
        let project = &self.versions.modules.head.project;
        let workspaces = project.workspaces();
        let (folder, dependents) = (&workspaces[workspace].folder, workspaces.with_dependents(&[workspace]));
        let is_part_of = |own| dependents.contains(&own) || path::is_within(folder, &workspaces[own].folder);
        let mut tests = self.tests_where(|test| is_part_of(workspace_of(project, test)));
        tests.intersect_with(visitors);
        tests
    }

    /// Prose is seldom served, so it is left to a caveat.
    fn may_be_served(&self, change: &Change) -> Result<bool> {
        let at = &change.path;
        if path::extension(at) == "md" || self.versions.packages.claims(at) || snapshot_owner(at).is_some() {
            return Ok(false);
        }
        for side in Side::BOTH {
            if let Some(file) = change.file(side).filter(|&file| self.is_meaningful(side, file, at)) {
                return Ok(!self.is_test_code(side, file)?);
            }
        }
        Ok(false)
    }

    /// Whether a file is a test, or something that only Playwright's tests import.
    fn is_test_code(&self, side: Side, file: FileId) -> Result<bool> {
        let modules = self.versions.modules[side];
        if modules.project.test_at(file).is_some() {
            return Ok(true);
        }
        let tests = modules.project.tests();
        let starts =
            tests.iter().filter(|it| is_playwright(&modules.project, it)).flat_map(|it| modules.start_files(it));
        let loaded = modules.closure(starts, Follow::Imports, &[]);
        Ok(loaded.contains(file.index())
            && modules.dependents(&every_module(modules)?.0, [file], Follow::Runtime).is_subset(&loaded))
    }
}
