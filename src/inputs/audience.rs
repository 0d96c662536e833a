//! Who depends on an input, in terms that cost nothing until they are worked out.

use std::sync::Arc;

use anyhow::Result;

use super::tested_files;
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::facts::Name;
use crate::modules::{Follow, Modules};
use crate::snapshot::FileId;
use crate::suites::{SuiteId, Test, TestId, TestKind, TestSet};

#[derive(Clone)]
pub(crate) enum Audience<'m> {
    All,
    Integration,
    Matching(Arc<Globs>),
    /// The tests under a folder.
    Under(&'m str),
    /// All tests if the folder is a workspace, whose settings hold for the whole install. Else those under it.
    InstalledWith(&'m str),
    /// The tests beside a folder of data whose code, or code that they load, spells its name.
    Spelling(&'m str),
    Test(TestId),
    Tests(Arc<TestSet>),
    Suite(SuiteId),
    /// The type tests that lead to a file.
    Checking(FileId),
}

impl<'m> Audience<'m> {
    /// Whether it holds ids, which mean something only in the snapshot that it was listed for.
    pub(crate) fn is_bound(&self) -> bool {
        matches!(self, Self::Test(_) | Self::Tests(_) | Self::Suite(_) | Self::Checking(_))
    }

    /// The folder whose tests it is, if it is one. The root stands for all.
    pub(crate) fn folder(&self, modules: &Modules) -> Option<&'m str> {
        let workspaces = modules.project.workspaces();
        match *self {
            Self::All => Some(""),
            Self::InstalledWith(folder) if workspaces[workspaces.of(folder)].folder == folder => Some(""),
            Self::InstalledWith(folder) | Self::Under(folder) => Some(folder),
            _ => None,
        }
    }

    /// The tests that are in any of `audiences`.
    pub(crate) fn union(modules: &Modules, audiences: &[&Self]) -> Result<TestSet> {
        let (project, mut tests, mut checked) = (&modules.project, TestSet::default(), Vec::new());
        for &audience in audiences {
            match *audience {
                Self::Test(test) => tests.insert(test),
                Self::Checking(file) => checked.push(file),
                Self::Spelling(folder) => tests.add_all(&spelling(modules, folder)?),
                _ => tests.extend(project.numbered_tests().filter(|it| audience.has(modules, *it)).map(|(id, _)| id)),
            }
        }
        if !checked.is_empty() {
            let leading = modules.dependents(&super::types::checked_files(modules)?, checked, Follow::Types);
            tests.add_all(&project.tests_where(|test| test.is_type_test && leading.contains(test.file.index())));
        }
        Ok(tests)
    }

    /// For the audiences that need no walk.
    fn has(&self, modules: &Modules, (id, test): (TestId, &Test)) -> bool {
        match self {
            Self::Integration => test.kind == TestKind::Integration,
            Self::Matching(globs) => globs.matches(modules.path(test.file)),
            Self::Test(own) => *own == id,
            Self::Tests(tests) => tests.contains(id),
            Self::Suite(suite) => test.suites.contains(suite),
            _ => self.folder(modules).is_some_and(|folder| path::is_within(modules.path(test.file), folder)),
        }
    }
}

/// A test of whether an audience has `id`.
pub(super) fn membership(modules: &Modules, id: TestId) -> Result<impl Fn(&Audience<'_>) -> bool> {
    let test = &modules.project[id];
    let checked = modules.explore(test.is_type_test.then_some(test.file), Follow::Types)?;
    Ok(move |audience: &Audience<'_>| match *audience {
        Audience::Checking(file) => checked.contains(file.index()),
        Audience::Spelling(folder) if path::parent(folder) == path::parent(modules.path(test.file)) => {
            spelling(modules, folder).is_ok_and(|tests| tests.contains(id))
        }
        _ => audience.has(modules, (id, test)),
    })
}

fn spelling(modules: &Modules, folder: &str) -> Result<TestSet> {
    let name = path::file_name(folder);
    // Sources kept as fixtures are data too.
    if !name.contains("fixture") && modules.snapshot().under(folder).any(|file| modules.project.is_module(file)) {
        return Ok(TestSet::default());
    }
    let beside = modules.project.tests_where(|test| path::parent(modules.path(test.file)) == path::parent(folder));
    let tested = modules.each(tested_files(modules)?);
    let spellers = tested.filter(|module| module.facts().segments.binary_search(&Name::of(name)).is_ok());
    Ok(beside.common_with(&tests_leading_to(modules, spellers.map(|module| module.file), Follow::Runtime)?))
}

/// The tests that lead to any of `seeds`, file by file.
pub(crate) fn tests_leading_to(
    modules: &Modules,
    seeds: impl IntoIterator<Item = FileId>,
    follow: Follow,
) -> Result<TestSet> {
    let files = modules.dependents(tested_files(modules)?, seeds, follow);
    let leads = |test| modules.start_files(test).any(|file| files.contains(file.index()));
    Ok(modules.project.runtime_tests().filter(|(_, test)| leads(test)).map(|(id, _)| id).collect())
}
