//! Changed load-time code can throw though no test uses its result, so one test must load its module.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Loader;
use crate::basics::sides::Side;
use crate::diff::{CauseId, Diff};
use crate::facts::{LocalId, ModuleFlags, NodeKind, RequestKind};
use crate::graph::{Graph, ModuleId, Site};
use crate::modules::{Follow, Modules, files_of};
use crate::snapshot::FileId;
use crate::suites::{Test, TestId, TestSet};

/// A module whose load may now fail.
pub(super) struct Risk {
    pub module: ModuleId,
    pub cause: CauseId,
    /// Whether it fails depends on where its import cycle is entered, so one loader does not speak for all.
    pub fails_for_some: bool,
}

/// The pieces that a change comes to while modules load, and the values that it has changed by then.
struct Spread<'g, 'm> {
    graph: &'g Graph<'m>,
    /// Nodes whose value may differ, still to be followed to their readers.
    pending: Vec<(Site, CauseId)>,
    changed_values: FxHashSet<Site>,
    /// In the base, the nodes that the head does not have as they are.
    removed: FxHashSet<Site>,
    risks: FxHashMap<ModuleId, Risk>,
}

impl Spread<'_, '_> {
    fn change_value(&mut self, site: Site, cause: CauseId) {
        if self.changed_values.insert(site) {
            self.pending.push((site, cause));
        }
    }

    fn add_risk(&mut self, module: ModuleId, cause: CauseId, fails_for_some: bool) {
        let risk = self.risks.entry(module).or_insert(Risk { module, cause, fails_for_some });
        if fails_for_some && !risk.fails_for_some {
            *risk = Risk { module, cause, fails_for_some };
        }
    }

    fn follow(&mut self, site: Site, cause: CauseId) {
        let (program, pieces) = (&self.graph.program, &self.graph.pieces[site.module.index()]);
        if let Ok(index) = pieces.binary_search_by_key(&site.node, |piece| piece.node) {
            let piece = &pieces[index];
            // Code that is gone cannot throw.
            if !piece.is_pinned && !self.removed.contains(&site) {
                self.add_risk(site.module, cause, piece.reads_cycle);
            }
            piece.state.iter().for_each(|&state| self.change_value(state, cause));
        } else if site.node != LocalId::INIT && program[site.module].facts.has(ModuleFlags::OPAQUE) {
            // Data that no longer parses fails whoever imports it.
            self.add_risk(site.module, cause, false);
        }
        let node = program.node(site);
        if let Some(parent) =
            node.parent.get().filter(|_| !matches!(node.kind, NodeKind::METHOD | NodeKind::EXPORT | NodeKind::INSTANCE))
        {
            let whole = program.node(Site { node: parent, ..site }).whole.get();
            whole.into_iter().for_each(|node| self.change_value(Site { node, ..site }, cause));
        }
    }
}

/// The head's modules whose load is at risk. Code that is gone is found through its users in the base.
pub(super) fn find(head: &Graph<'_>, base: Option<&Graph<'_>>, diff: &Diff) -> Vec<Risk> {
    let (mut risks, in_base) =
        rayon::join(|| find_in(head, diff, Side::Head), || base.map(|base| (base, find_in(base, diff, Side::Base))));
    let program = &head.program;
    for (base, risk) in in_base.into_iter().flat_map(|(base, risks)| risks.into_values().map(move |risk| (base, risk)))
    {
        if let Some(module) =
            program.modules.snapshot().find(base.program.path(risk.module)).and_then(|file| program.module_of(file))
        {
            risks.entry(module).or_insert(Risk { module, ..risk });
        }
    }
    for (module, cause) in
        diff.doubtful_loads.iter().filter_map(|&(file, cause)| Some((program.module_of(file)?, cause)))
    {
        risks.entry(module).or_insert(Risk { module, cause, fails_for_some: false });
    }
    let mut risks: Vec<_> = risks.into_values().collect();
    risks.sort_unstable_by_key(|risk| program[risk.module].module.file);
    risks
}

fn find_in(graph: &Graph<'_>, diff: &Diff, side: Side) -> FxHashMap<ModuleId, Risk> {
    let program = &graph.program;
    let mut spread = Spread {
        graph,
        pending: Vec::new(),
        changed_values: FxHashSet::default(),
        removed: FxHashSet::default(),
        risks: FxHashMap::default(),
    };
    let mut changed_code = FxHashMap::default();
    for mark in diff.marks.iter().filter(|mark| mark.side == side) {
        let Some(site) = program.module_of(mark.file).zip(mark.node).map(|(module, node)| Site { module, node }) else {
            continue;
        };
        changed_code.entry(site).or_insert(mark.cause);
        spread.removed.extend((side == Side::Base).then_some(site));
        if mark.is_eager {
            spread.change_value(site, mark.cause);
        }
    }
    let mut is_touched = FixedBitSet::with_capacity(program.ids().len());
    is_touched.extend(changed_code.keys().map(|site| site.module.index()));
    let pieces = || {
        program.ids().flat_map(|module| {
            graph.pieces[module.index()].iter().map(move |piece| (Site { module, node: piece.node }, piece))
        })
    };
    for (site, piece) in pieces() {
        let mut runs = piece.runs.iter().filter(|run| is_touched.contains(run.module.index()));
        runs.find_map(|run| changed_code.get(run)).into_iter().for_each(|&cause| spread.change_value(site, cause));
    }
    if !spread.pending.is_empty() {
        let readers = crate::graph::Adjacency::new(program.len(), || {
            pieces().flat_map(|(site, piece)| piece.reads.iter().map(move |&read| (program.id(read), program.id(site))))
        });
        while let Some((site, cause)) = spread.pending.pop() {
            spread.follow(site, cause);
            readers
                .of(program.id(site))
                .iter()
                .filter_map(|&reader| program.site(reader))
                .for_each(|reader| spread.change_value(reader, cause));
        }
    }
    spread.risks
}

/// The files that a test surely loads: by static imports that it does not mock.
fn surely_loaded(modules: &Modules, test: &Test) -> FixedBitSet {
    let mut mocked = Vec::new();
    for module in modules.start_files(test).filter_map(|file| modules.get(file)) {
        let requests = module.facts().requests.iter().zip(&module.requests);
        let mocks =
            requests.filter(|(request, _)| matches!(request.kind, RequestKind::MOCK | RequestKind::MOCK_FACTORY));
        mocked.extend(mocks.flat_map(|(_, resolved)| files_of(&resolved.targets)));
    }
    modules.closure(modules.start_files(test), Follow::Static, &mocked)
}

/// The fewest and smallest tests to add, so that some selected test loads each risky module.
/// Each risk comes with the tests that may load it.
pub(super) fn choose_loaders(modules: &Modules, risks: &[(FileId, &Risk, TestSet)], selected: &TestSet) -> Vec<Loader> {
    let project = &modules.project;
    let loader = |test, module: &FileId, risk: &Risk| Loader { test, module: *module, cause: risk.cause };
    let mut chosen = Vec::new();
    let mut open: Vec<_> = risks.iter().collect();
    for (file, risk, loaders) in open.extract_if(.., |(_, risk, _)| risk.fails_for_some) {
        chosen.extend(loaders.iter().map(|test| loader(test, file, risk)));
    }
    let size = |&test: &TestId| {
        (!selected.contains(test), modules.get(project[test].file).map_or(0, |it| it.facts().header.test_count), test)
    };
    let loaders: TestSet = open.iter().flat_map(|(_, _, loaders)| loaders.iter()).collect();
    let mut loaders: Vec<_> = loaders.iter().collect();
    loaders.sort_by_cached_key(size);
    for test in loaders {
        if open.iter().any(|(_, _, loaders)| loaders.contains(test)) {
            let loaded = surely_loaded(modules, &project[test]);
            let covered: Vec<_> = open.extract_if(.., |(file, ..)| loaded.contains(file.index())).collect();
            if !selected.contains(test) {
                chosen.extend(covered.first().map(|(file, risk, _)| loader(test, file, risk)));
            }
        }
    }
    // What is loaded only lazily, or always mocked, may not load in any one test.
    for (file, risk, loaders) in open {
        chosen.extend(loaders.iter().filter(|&test| !selected.contains(test)).map(|test| loader(test, file, risk)));
    }
    chosen
}
