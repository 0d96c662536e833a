//! Finds the suites of a repository.

use super::resolve::{Lookup, Resolver};
use super::{BlindSpot, Config, Suite, roles};
use crate::snapshot::FileId;

#[derive(Default)]
pub(super) struct Draft {
    pub suite: Suite,
    pub lookup: Lookup,
    pub tests: Vec<FileId>,
    pub type_tests: Vec<FileId>,
}

impl Draft {
    pub(super) fn plain(root: &str) -> Self {
        Self { suite: Suite { root: root.into(), ..Suite::default() }, ..Self::default() }
    }
}

pub(super) fn detect(resolver: &Resolver, _: &Config, only: Option<&[FileId]>) -> (Vec<Draft>, Vec<BlindSpot>) {
    let snapshot = &resolver.files.snapshot;
    let tests =
        roles::scripts_under(snapshot, "").filter(|&f| only.is_none() && roles::is_named_as_test(snapshot.path(f)));
    (vec![Draft { tests: tests.collect(), ..Draft::plain("") }], Vec::new())
}

pub(super) fn finish(_: &Resolver, draft: &mut Draft, _: &mut Vec<BlindSpot>) {
    draft.tests.sort_unstable();
}
