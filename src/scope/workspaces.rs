//! Selection by workspace, and the workspaces whose `test` script must run.

use super::{Reason, Rules, TestScope};
use crate::basics::path;
use crate::diff::{Supposed, Versions};
use crate::packages::is_lockfile;
use crate::project::Project;
use crate::resolve::WorkspaceId;
use crate::suites::Test;

pub(super) const ROOT: WorkspaceId = WorkspaceId::new(0);

pub(super) fn workspace_of(project: &Project, test: &Test) -> WorkspaceId {
    project.workspaces().of(project.snapshot().path(test.file))
}

impl Rules<'_, '_> {
    /// Runs the whole of some workspaces, and of those that declare a dependency on them.
    pub(super) fn add_workspaces(&mut self, seeds: &[WorkspaceId], reason: Reason) {
        let project = &self.versions.modules.head.project;
        let closure = project.workspaces().with_dependents(seeds);
        self.add(project.tests_where(|test| closure.contains(&workspace_of(project, test))), reason);
        self.scope.whole_workspaces.extend(closure);
    }

    /// Settings count by what differs in them, and of a supposed edit that may be anything.
    pub(super) fn add_supposed_settings(&mut self, supposed: &[Supposed]) {
        let project = &self.versions.modules.head.project;
        for Supposed { path, .. } in supposed.iter().filter(|it| project.is_setting(&it.path) || is_lockfile(&it.path))
        {
            let (holder, reason) = (project.workspaces().of(path), Reason::SupposedSetting(path.clone()));
            match holder != ROOT && path::file_name(path) == "package.json" {
                true => self.add_workspaces(&[holder], reason),
                false => self.run_everything(reason),
            }
        }
    }

    pub(super) fn add_changed_workspaces(&mut self) {
        let project = &self.versions.modules.head.project;
        let holders = self.versions.changes.iter().map(|change| (project.workspaces().of(&change.path), change));
        let counts = |(workspace, change): &(WorkspaceId, &crate::snapshot::Change)| {
            *workspace != ROOT || !project.is_inert(&change.path)
        };
        let seeds: Vec<_> = holders.filter(counts).map(|(workspace, _)| workspace).collect();
        self.add_workspaces(&seeds, Reason::ByWorkspace);
    }
}

impl TestScope {
    /// The folders of the workspaces whose `test` script must run, the root as `.`.
    pub(crate) fn workspaces(&self, versions: &Versions<'_>) -> Vec<String> {
        let all = versions.modules.head.project.workspaces().all();
        let due = self.due_workspaces(versions).into_iter().filter(|&id| id != ROOT || !all[0].fans_out);
        let mut folders: Vec<_> =
            due.map(|id| if id == ROOT { "." } else { &all[id.index()].folder }.to_owned()).collect();
        folders.sort_unstable();
        folders
    }

    pub(super) fn due_workspaces(&self, versions: &Versions<'_>) -> Vec<WorkspaceId> {
        let project = &versions.modules.head.project;
        let workspaces = project.workspaces();
        let all = workspaces.all();
        // A workspace without a script of its own has its tests run from above.
        let runs = |test: &Test| {
            let holder = workspace_of(project, test);
            let launch = &project.suites()[test.suites[0].index()].launch.folder;
            if all[holder.index()].has_test_script {
                holder
            } else {
                workspaces.of(&path::join(launch, "package.json").unwrap_or_default())
            }
        };
        let (mut has_tests, mut is_due) = (vec![false; all.len()], vec![!self.selects(); all.len()]);
        for (id, test) in project.numbered_tests().filter(|(_, test)| !test.is_on_request) {
            has_tests[runs(test).index()] = true;
            is_due[runs(test).index()] |= self.tests.contains(id);
        }
        let mut changed: Vec<_> = self.live_changes(versions).iter().map(|it| workspaces.of(&it.path)).collect();
        changed.extend(
            (0..all.len()).map(WorkspaceId::new).filter(|id| versions.has_changed_package(&all[id.index()].folder)),
        );
        // A root that only fans out runs nothing of its own, so its own files make only its dependents due.
        let root_dependents = workspaces.with_dependents(&[ROOT]).into_iter().filter(|&id| id != ROOT);
        if all[ROOT.index()].fans_out && changed.contains(&ROOT) {
            changed.retain(|&id| id != ROOT);
            changed.extend(root_dependents);
        }
        workspaces.with_dependents(&changed).into_iter().for_each(|id| is_due[id.index()] |= !has_tests[id.index()]);
        self.whole_workspaces.iter().for_each(|id| is_due[id.index()] = true);
        let suites = self.suites(project);
        for scope in
            suites.iter().filter(|it| it.is_selected && !it.suite.is_on_request && it.suite.command().is_some())
        {
            is_due[workspaces.of(&scope.suite.root).index()] = true;
        }
        let is_asked =
            |id| self.asked.is_empty() || suites.iter().any(|it| workspaces.of(&it.suite.launch.folder) == id);
        (0..all.len())
            .filter(|&index| is_due[index] && all[index].has_test_script && !all[index].excluded)
            .map(WorkspaceId::new)
            .filter(|&id| is_asked(id))
            .collect()
    }
}
