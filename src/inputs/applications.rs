//! Tests that open a page in a browser run an application that they do not import.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Audience, Dependencies, Input, InputKind, tested_files, tests_leading_to};
use crate::basics::path;
use crate::facts::Name;
use crate::modules::{Follow, Modules};
use crate::resolve::{Workspace, WorkspaceId};
use crate::suites::TestSet;

impl<'m> Dependencies<'m> {
    /// The application is in the workspaces where its servers start, or else anywhere under the test's. It takes in
    /// the workspaces that those declare.
    pub(super) fn add_applications(&mut self, modules: &'m Modules) -> Result<()> {
        let (project, workspaces) = (&modules.project, modules.project.workspaces());
        let mut groups = BTreeMap::<_, TestSet>::new();
        for test in visitors(modules)?.iter() {
            let started: Option<Vec<_>> = project.suites_of(&project[test]).map(|it| it.served.clone()).collect();
            groups
                .entry((workspaces.of(project.test_path(test)), started.map(|it| it.concat())))
                .or_default()
                .insert(test);
        }
        for ((own, started), tests) in groups {
            let declared = workspaces.with_dependencies(&[started.as_deref().unwrap_or_default(), &[own]].concat());
            // Scripts of the root mention every workspace.
            let users: Arc<[_]> = declared.iter().copied().filter(|&it| it != own).collect();
            let tests = Audience::Tests(Arc::new(tests));
            for (index, Workspace { folder, .. }) in workspaces.all().iter().enumerate() {
                let is_inside = path::is_within(folder, &workspaces[own].folder);
                if declared.contains(&WorkspaceId::new(index)) || is_inside && started.is_none() {
                    self.add(InputKind::Application, Input::Served { folder, through: None }, tests.clone());
                    self.add(InputKind::Application, Input::Loadables(folder), tests.clone());
                } else if started.is_some() {
                    self.add(
                        InputKind::Application,
                        Input::Served { folder, through: Some(users.clone()) },
                        tests.clone(),
                    );
                }
            }
        }
        Ok(())
    }
}

/// The tests whose runner starts a server, and those in a browser that may navigate.
fn visitors(modules: &Modules) -> Result<TestSet> {
    let project = &modules.project;
    let mut tests = project.tests_where(|test| project.suites_of(test).any(|suite| suite.opens_pages));
    if !tests.is_empty() {
        let tested = modules.each(tested_files(modules)?);
        let navigating = tested.filter(|it| it.facts().names.contains(&Name::of("goto"))).map(|it| it.file);
        tests = tests.common_with(&tests_leading_to(modules, navigating, Follow::Runtime)?);
        tests.add_all(&project.tests_where(|test| project.suites_of(test).any(|suite| suite.starts_server)));
    }
    Ok(tests)
}
