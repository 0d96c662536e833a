//! What became of each file that looks like a test, for `ripple stats`.

use rayon::prelude::*;

use super::Project;
use crate::settings::roles;
use crate::snapshot::FileId;
use crate::suites::evidence::{self, Evidence};
use crate::suites::{Standing, SuiteId};

pub(crate) struct Account {
    pub file: FileId,
    /// `None` for a test that only a suite's patterns show to be one.
    pub evidence: Option<Evidence>,
    pub state: State,
    pub suites: Vec<SuiteId>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum State {
    InSuite,
    Unaccounted,
    /// Patterns that were wholly read leave it out, and no unknown command could own it.
    LeftOut,
    /// It belongs to a project that is there to be tested on.
    Fixture,
    /// A `!` glob excludes its workspace.
    ExcludedWorkspace,
}

impl Project {
    pub(crate) fn accounts(&self) -> Vec<Account> {
        let files = &*self.shared.resolver.files;
        let account = |file| {
            let (at, evidence) = (self.snapshot.path(file), evidence::of(files, file));
            let test = self.test_at(file).map(|test| &self[test]);
            let state = match (test, evidence) {
                (Some(test), _) if test.excluded => State::ExcludedWorkspace,
                (Some(test), _) if self.suites_of(test).any(|it| it.standing == Standing::Known) => State::InSuite,
                (Some(_), _) => State::Unaccounted,
                (None, None) => return None,
                (None, Some(Evidence::Folder)) if evidence::is_fixture(files, at) => return None,
                (None, Some(_)) if evidence::is_fixture(files, at) => State::Fixture,
                // Beside tests that show what they are, it is one of their helpers.
                (None, Some(Evidence::Folder)) if !self.shared.inventory.closed.decides(at) => return None,
                (None, Some(_)) => State::LeftOut,
            };
            Some(Account { file, evidence, state, suites: test.map(|test| test.suites.to_vec()).unwrap_or_default() })
        };
        let scripts =
            self.snapshot.files().filter(|&it| roles::is_own_script(&self.snapshot, it) || self.test_at(it).is_some());
        scripts.collect::<Vec<_>>().into_par_iter().filter_map(account).collect()
    }
}
