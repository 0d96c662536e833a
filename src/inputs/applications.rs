//! Tests that open a page in a browser run an application that they do not import.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::{Audience, Dependencies, Input, InputKind, tested_files, tests_leading_to};
use crate::basics::path;
use crate::facts::Name;
use crate::modules::{Follow, Modules};
use crate::packages::Aspect;
use crate::resolve::WorkspaceId;
use crate::suites::TestSet;

impl<'m> Dependencies<'m> {
    /// The application is taken to be all under the test's workspace, and the workspaces that this declares.
    pub(super) fn add_applications(&mut self, modules: &'m Modules) -> Result<()> {
        let workspaces = modules.project.workspaces();
        let mut by_workspace = BTreeMap::<_, TestSet>::new();
        for test in visitors(modules)?.iter() {
            by_workspace.entry(workspaces.of(modules.project.test_path(test))).or_default().insert(test);
        }
        for (own, tests) in by_workspace {
            let (declared, tests) = (workspaces.with_dependencies(&[own]), Audience::Tests(Arc::new(tests)));
            for (index, served) in workspaces.all().iter().enumerate() {
                let is_declared = declared.binary_search(&WorkspaceId::new(index)).is_ok();
                if is_declared || path::is_within(&served.folder, &workspaces[own].folder) {
                    self.add(InputKind::Application, Input::Served(&served.folder), tests.clone());
                    self.add(InputKind::Application, Input::Declared(&served.folder, Aspect::Code), tests.clone());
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
