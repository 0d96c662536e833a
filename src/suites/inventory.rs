//! Settles the list of tests and suites from what the runners collect and what the configuration says.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::runners::{self, Closed, Draft, Found};
use super::{Standing, Suite, SuiteId, Test, TestId, TestKind, TestSet, declared, titles};
use crate::basics::error::problem;
use crate::basics::globs::Globs;
use crate::basics::{json, path};
use crate::resolve::{Lookup, Resolver, Scope, Target};
use crate::settings::{BlindSpot, Config, roles};
use crate::snapshot::{FileId, Snapshot};

type Suites = SmallVec<[SuiteId; 2]>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Inventory {
    pub tests: Vec<Test>,
    pub suites: Vec<Suite>,
    /// One for each suite.
    pub lookups: Vec<Arc<Lookup>>,
    pub members: Vec<TestSet>,
    #[serde(skip)]
    pub scopes: Vec<Scope>,
    /// For each file, an index into `scopes`.
    #[serde(skip)]
    pub scope_of: Vec<u32>,
    pub blind_spots: Vec<BlindSpot>,
    pub closed: Closed,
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
    /// `former` were tests until a change broke the settings that said so.
    pub(crate) fn take(resolver: &Resolver, config: &Config, former: &[FileId]) -> Result<Self> {
        let snapshot = &*resolver.files.snapshot;
        let mut integration = scripts_matching(snapshot, &config.tests.integration)?;
        let unit = config.tests.unit.as_ref().map(|globs| scripts_matching(snapshot, globs)).transpose()?;
        let mut listed = [unit.as_deref().unwrap_or_default(), &integration].concat();
        listed.sort_unstable();
        listed.dedup();

        let Found { mut drafts, mut blind_spots, closed } =
            runners::detect(resolver, config, unit.is_some().then_some(&listed[..]), former);
        let declared = declared::suites(resolver, config)?;
        let is_declared = |file: &FileId| declared.iter().any(|it| it.tests.binary_search(file).is_ok());
        if unit.is_some() {
            blind_spots.retain(|spot| !spot.gap.hides_tests());
            let is_kept = |file: &FileId| listed.binary_search(file).is_ok() || is_declared(file);
            blind_spots.extend(declared::hidden_tests(resolver, &drafts, is_kept));
            drafts.iter_mut().for_each(|draft| draft.tests.retain(is_kept));
        }
        for draft in drafts.iter_mut().filter(|draft| draft.suite.standing == Standing::Unaccounted) {
            draft.tests.retain(|file| !is_declared(file));
        }
        integration
            .extend(declared.iter().filter(|it| it.suite.kind == TestKind::Integration).flat_map(|it| &it.tests));
        integration.sort_unstable();
        drafts.extend(declared);
        for draft in drafts.iter_mut().filter(|draft| draft.suite.is_on_request) {
            draft.suite.kind = TestKind::Integration;
        }
        adopt(resolver, &mut drafts, &listed);
        drafts.retain(|draft| !draft.tests.is_empty() || draft.suite.command().is_some());
        titles::assign(&mut drafts);
        if let Some(globs) = &config.tests.setup {
            let setup: Vec<_> = scripts_matching(snapshot, globs)?.into_iter().map(Target::File).collect();
            drafts.iter_mut().for_each(|draft| draft.suite.setup.clone_from(&setup));
        }

        let mut members = BTreeMap::<FileId, (Suites, bool)>::new();
        blind_spots.par_extend(drafts.par_iter_mut().flat_map_iter(|draft| runners::finish(resolver, draft)));
        for (index, draft) in drafts.iter_mut().enumerate() {
            draft.suite.settings_digest ^= runtime_digest(resolver, &draft.suite.root);
            let has_only_integration =
                !draft.tests.is_empty() && draft.tests.iter().all(|it| integration.binary_search(it).is_ok());
            if has_only_integration {
                draft.suite.kind = TestKind::Integration;
            }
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
            let own = || suites.iter().map(|suite| &drafts[suite.index()].suite);
            let is_on_request = own().all(|suite| suite.is_on_request);
            let is_integration =
                own().all(|it| it.kind == TestKind::Integration) || integration.binary_search(&file).is_ok();
            Test {
                file,
                kind: if is_integration { TestKind::Integration } else { TestKind::Unit },
                is_on_request,
                is_type_test: is_type_test || roles::is_type_test(at),
                is_type_checked: suites.iter().any(|suite| drafts[suite.index()].checked_tests.contains(&file)),
                always: always.matches(at),
                excluded: resolver.workspaces[resolver.workspaces.of(at)].excluded,
                suites,
            }
        });
        let (tests, mut members): (Vec<_>, _) = (tests.collect(), vec![TestSet::default(); drafts.len()]);
        for (index, test) in tests.iter().enumerate() {
            test.suites.iter().for_each(|suite| members[suite.index()].insert(TestId::new(index)));
        }
        drafts.iter_mut().for_each(|draft| draft.lookup.make_index());
        let (suites, lookups) = drafts.into_iter().map(|draft| (draft.suite, Arc::new(draft.lookup))).unzip();
        let mut inventory =
            Self { tests, suites, lookups, members, scopes: Vec::new(), scope_of: Vec::new(), blind_spots, closed };
        inventory.assign_scopes(snapshot);
        Ok(inventory)
    }

    /// Gives each test its suites' settings, and any other file those of the suites with the nearest root.
    pub(super) fn assign_scopes(&mut self, snapshot: &Snapshot) {
        let (lookups, suites) = (&self.lookups, &self.suites);
        let around = |root: Option<&str>| {
            let is_here = |index: &usize| Some(&*lookups[*index].root) == root;
            let rank = |index: &usize| (suites[*index].runner.is_none(), suites[*index].is_on_request);
            // A suite that is less sure to load a file must not make the aliases of a surer one look optional.
            let best = (0..suites.len()).filter(is_here).map(|index| rank(&index)).min();
            let (own, others): (Vec<_>, Vec<_>) =
                (0..suites.len()).partition(|it| is_here(it) && Some(rank(it)) == best);
            let [own, mut others] =
                [own, others].map(|it| Vec::from_iter(it.into_iter().map(|index| lookups[index].clone())));
            others.retain(|lookup| lookup.matters());
            Scope::new(own, others)
        };
        self.scopes = vec![around(None)];
        self.scope_of = vec![0; snapshot.len()];
        let with_settings = lookups.iter().zip(suites).filter(|(_, it)| it.command().is_none());
        let mut roots: Vec<_> = with_settings.map(|(lookup, _)| lookup.root.as_str()).collect();
        roots.sort_unstable();
        roots.dedup();
        for root in roots {
            snapshot.under(root).for_each(|file| self.scope_of[file.index()] = self.scopes.len() as u32);
            self.scopes.push(around(Some(root)));
        }
        let mut by_suites = FxHashMap::default();
        for test in &self.tests {
            self.scope_of[test.file.index()] = *by_suites.entry(&test.suites).or_insert_with(|| {
                let has_runner = test.suites.iter().any(|suite| suites[suite.index()].runner.is_some());
                let own = test.suites.iter().filter(|suite| suites[suite.index()].runner.is_some() == has_runner);
                let own = own.map(|suite| lookups[suite.index()].clone()).collect();
                self.scopes.push(Scope::new(own, Vec::new()));
                self.scopes.len() as u32 - 1
            });
        }
    }
}

/// The version of Node.js that `package.json` pins chooses the runtime, as `.nvmrc` does.
fn runtime_digest(resolver: &Resolver, folder: &str) -> u64 {
    let pins =
        resolver.files.manifests_above(folder).flat_map(|it| [&it.json["volta"], &it.json["devEngines"]["runtime"]]);
    pins.filter(|pin| !pin.is_null()).fold(0, |digest, pin| digest ^ json::digest(pin.clone()))
}

/// Gives each configured test that no suite collects to the suites with the nearest root, or to a plain one.
fn adopt(resolver: &Resolver, drafts: &mut Vec<Draft>, listed: &[FileId]) {
    let mut collected: FxHashSet<_> =
        drafts.iter().filter(|it| !it.suite.is_on_request).flat_map(|it| &it.tests).copied().collect();
    // To list a suite's test is to ask for the suite.
    for draft in drafts.iter_mut().filter(|draft| draft.suite.is_on_request) {
        if draft.tests.iter().any(|file| listed.binary_search(file).is_ok() && !collected.contains(file)) {
            draft.suite.is_on_request = false;
            collected.extend(&draft.tests);
        }
    }
    for &file in listed.iter().filter(|file| !collected.contains(file)) {
        let at = resolver.files.snapshot.path(file);
        let depth = |draft: &Draft| {
            (path::is_within(at, &draft.suite.root) && !draft.suite.opens_pages && !draft.suite.is_on_request)
                .then_some(draft.suite.root.len())
        };
        if drafts.iter().all(|draft| depth(draft).is_none()) {
            drafts.push(Draft::plain(""));
        }
        let nearest = drafts.iter().filter_map(depth).max();
        drafts.iter_mut().filter(|draft| depth(draft) == nearest).for_each(|draft| draft.tests.push(file));
    }
}
