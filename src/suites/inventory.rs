//! Settles the list of tests and suites from what the runners collect and what the configuration says.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::runners::{self, Draft};
use super::{Suite, SuiteId, Test, TestKind};
use crate::basics::error::problem;
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::resolve::{Lookup, Resolver, Scope, Target};
use crate::settings::{BlindSpot, Config, roles};
use crate::snapshot::{FileId, Snapshot};

type Suites = SmallVec<[SuiteId; 2]>;

pub(crate) struct Inventory {
    pub tests: Vec<Test>,
    pub suites: Vec<Suite>,
    /// One for each suite.
    pub lookups: Vec<Arc<Lookup>>,
    pub scopes: Vec<Scope>,
    /// For each file, an index into `scopes`.
    pub scope_of: Vec<u32>,
    pub blind_spots: Vec<BlindSpot>,
}

/// The scripts that `globs` take.
pub(crate) fn scripts_matching(snapshot: &Snapshot, globs: &[String]) -> Result<Vec<FileId>> {
    let globs = Globs::new(globs)?;
    let taken = |&file: &FileId| globs.matches(snapshot.path(file)) && roles::is_script(snapshot, file);
    Ok(if globs.is_empty() {
        Vec::new()
    } else {
        (0..snapshot.len()).into_par_iter().with_min_len(1024).map(FileId::new).filter(taken).collect()
    })
}

impl Inventory {
    pub(crate) fn take(resolver: &Resolver, config: &Config) -> Result<Self> {
        let snapshot = &*resolver.files.snapshot;
        let integration = scripts_matching(snapshot, &config.tests.integration)?;
        let unit = config.tests.unit.as_ref().map(|globs| scripts_matching(snapshot, globs)).transpose()?;
        let mut listed = [unit.as_deref().unwrap_or_default(), &integration].concat();
        listed.sort_unstable();
        listed.dedup();

        let (mut drafts, mut blind_spots) = runners::detect(resolver, config, unit.is_some().then_some(&listed[..]));
        adopt(resolver, &mut drafts, &listed);
        drafts.retain(|draft| !draft.tests.is_empty());
        if let Some(globs) = &config.tests.setup {
            let setup: Vec<_> = scripts_matching(snapshot, globs)?.into_iter().map(Target::File).collect();
            drafts.iter_mut().for_each(|draft| draft.suite.setup.clone_from(&setup));
        }

        let mut members = BTreeMap::<FileId, (Suites, bool)>::new();
        for (index, draft) in drafts.iter_mut().enumerate() {
            runners::finish(resolver, draft, &mut blind_spots);
            for file in &draft.tests {
                let (suites, is_type_test) = members.entry(*file).or_default();
                suites.push(SuiteId::new(index));
                *is_type_test |= draft.type_tests.contains(file);
            }
        }
        if let Some(at) = members.keys().map(|&file| snapshot.path(file)).find(|at| path::has_stand_ins(at)) {
            return Err(problem(
                format!("the path of the test {at} is not UTF-8, so no runner can be given it"),
                "rename it",
            ));
        }
        let always = Globs::new(&config.tests.always)?;
        let tests = members.into_iter().map(|(file, (suites, is_type_test))| {
            let at = snapshot.path(file);
            Test {
                file,
                kind: if integration.binary_search(&file).is_ok() { TestKind::Integration } else { TestKind::Unit },
                is_type_test: is_type_test || roles::is_type_test(at),
                always: always.matches(at),
                excluded: resolver.workspaces[resolver.workspaces.of(at)].excluded,
                suites,
            }
        });
        let tests = tests.collect();
        let (suites, lookups) = drafts.into_iter().map(|draft| (draft.suite, Arc::new(draft.lookup))).unzip();
        let mut inventory = Self { tests, suites, lookups, scopes: Vec::new(), scope_of: Vec::new(), blind_spots };
        inventory.assign_scopes(snapshot);
        Ok(inventory)
    }

    /// Gives each test its suites' settings, and any other file those of the suites with the nearest root.
    fn assign_scopes(&mut self, snapshot: &Snapshot) {
        let lookups = &self.lookups;
        let around = |root: Option<&str>| {
            let (own, mut others): (Vec<_>, Vec<_>) = lookups.iter().cloned().partition(|l| Some(&*l.root) == root);
            others.retain(|lookup| lookup.matters());
            Scope { own, others }
        };
        self.scopes = vec![around(None)];
        self.scope_of = vec![0; snapshot.len()];
        let mut roots: Vec<_> = lookups.iter().map(|lookup| lookup.root.as_str()).collect();
        roots.sort_unstable();
        roots.dedup();
        for root in roots {
            snapshot.under(root).for_each(|file| self.scope_of[file.index()] = self.scopes.len() as u32);
            self.scopes.push(around(Some(root)));
        }
        let mut by_suites = FxHashMap::default();
        for test in &self.tests {
            self.scope_of[test.file.index()] = *by_suites.entry(&test.suites).or_insert_with(|| {
                let own = test.suites.iter().map(|suite| lookups[suite.index()].clone()).collect();
                self.scopes.push(Scope { own, others: Vec::new() });
                self.scopes.len() as u32 - 1
            });
        }
    }
}

/// Gives each configured test that no suite collects to the suites with the nearest root, or to a plain one.
fn adopt(resolver: &Resolver, drafts: &mut Vec<Draft>, listed: &[FileId]) {
    let collected: rustc_hash::FxHashSet<_> = drafts.iter().flat_map(|draft| &draft.tests).copied().collect();
    for &file in listed.iter().filter(|file| !collected.contains(file)) {
        let at = resolver.files.snapshot.path(file);
        let depth = |draft: &Draft| {
            (path::is_within(at, &draft.suite.root) && !draft.suite.opens_pages).then_some(draft.suite.root.len())
        };
        if drafts.iter().all(|draft| depth(draft).is_none()) {
            drafts.push(Draft::plain(""));
        }
        let nearest = drafts.iter().filter_map(depth).max();
        drafts.iter_mut().filter(|draft| depth(draft) == nearest).for_each(|draft| draft.tests.push(file));
    }
}
