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
    /// The tests whose types are checked and that lead to a file, or of those the ones that are never run.
    Checking {
        file: FileId,
        only_typed: bool,
    },
}

impl<'m> Audience<'m> {
    /// Whether it holds ids, which mean something only in the snapshot that it was listed for.
    pub(crate) fn is_bound(&self) -> bool {
        matches!(self, Self::Test(_) | Self::Tests(_) | Self::Suite(_) | Self::Checking { .. })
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
        let (project, mut tests, mut checked) = (&modules.project, TestSet::default(), [Vec::new(), Vec::new()]);
        for &audience in audiences {
            match *audience {
                Self::Test(test) => tests.insert(test),
                Self::Tests(ref own) => tests.add_all(own),
                Self::Suite(suite) => tests.add_all(project.members_of(suite)),
                Self::Checking { file, only_typed } => checked[usize::from(only_typed)].push(file),
                Self::Spelling(folder) => tests.add_all(&spelling(modules, folder)?),
                _ => tests.extend(project.numbered_tests().filter(|it| audience.has(modules, *it)).map(|(id, _)| id)),
            }
        }
        for (files, only_typed) in checked.into_iter().zip([false, true]).filter(|(files, _)| !files.is_empty()) {
            let leading = modules.dependents(&super::types::checked_files(modules)?, files, Follow::Types);
            tests.add_all(&project.tests_where(|test| checks(test, only_typed) && leading.contains(test.file.index())));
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

fn checks(test: &Test, only_typed: bool) -> bool {
    test.is_type_test || test.is_type_checked && !only_typed
}

/// A test of whether an audience has `id`.
pub(super) fn membership(modules: &Modules, id: TestId) -> Result<impl Fn(&Audience<'_>) -> bool> {
    let test = &modules.project[id];
    let checked = modules.explore(checks(test, false).then_some(test.file), Follow::Types)?;
    Ok(move |audience: &Audience<'_>| match *audience {
        Audience::Checking { file, only_typed } => checks(test, only_typed) && checked.contains(file.index()),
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
