//! Tells the loaders of a module apart: by their setup, their mocks, what they load first, and where they enter a cycle.

use std::hash::Hash;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::Xxh3;

use super::load_failures::{Hazard, Risk};
use super::loaders::LoaderRole;
use crate::facts::{LocalId, ModuleFlags, Name, RequestId, RequestKind};
use crate::graph::{Graph, Linked, ModuleId, Piece, Site};
use crate::link::mock_requests;
use crate::modules::{Follow, Timing, files_of};
use crate::resolve::Target;
use crate::suites::{Test, TestId};

/// What one test is to the load of one module.
#[derive(Clone, Copy)]
pub(super) enum Standing {
    /// No other test sees what it sees.
    Alone(LoaderRole),
    /// Any test of the same `sort`, which is a digest, shows the same failure.
    Among {
        sort: u128,
        role: LoaderRole,
    },
    Unconcerned,
}

/// What is the same for all tests and all risks.
pub(super) struct Loads<'g, 'm> {
    graph: &'g Graph<'m>,
    /// By module, what it loads with itself, in order.
    imports: Vec<Vec<ModuleId>>,
    mocks: Vec<Mock<'m>>,
    /// The modules that may change a global.
    effectful: FixedBitSet,
    /// Those that may do so, or write state, before the last of their imports.
    early: FixedBitSet,
    /// By top-level declaration, the other modules whose loads store into it.
    writers: FxHashMap<Site, Vec<ModuleId>>,
}

#[derive(Clone, Copy)]
struct Mock<'m> {
    declarer: ModuleId,
    target: &'m Target,
    has_factory: bool,
}

/// All that a test loads before its first case runs.
pub(super) struct TestLoad<'m> {
    test: &'m Test,
    /// With its mocks in place.
    order: Order,
    /// What it would load without them.
    unmocked: FixedBitSet,
    mocks: Vec<Mock<'m>>,
    /// What its own file may load or start later.
    later: FixedBitSet,
    /// What any code that it loads may load or start as it runs.
    late: FixedBitSet,
    /// No mock and no `await` can upset `order`.
    is_in_order: bool,
}

/// By module, when its load began and when it ended, if it was loaded.
struct Order(Vec<Option<(u32, u32)>>);

/// What can make the load of one module go otherwise for one test than for another.
pub(super) struct Circumstances<'l, 'g, 'm> {
    loads: &'l Loads<'g, 'm>,
    risk: &'l Risk,
    /// The module, and all that it may load.
    below: FixedBitSet,
    /// The packages and the like that those load. Empty if nothing is mocked.
    outside: FxHashSet<&'m Target>,
    /// The other modules that may write what its code reads.
    influences: Vec<ModuleId>,
    /// The import cycles that its code reads from.
    cycles: Vec<std::ops::Range<usize>>,
}

impl<'g, 'm> Loads<'g, 'm> {
    pub(super) fn of(graph: &'g Graph<'m>) -> Self {
        let program = &graph.program;
        let (mut imports, mut mocks, mut writers) = (Vec::new(), Vec::new(), FxHashMap::<_, Vec<_>>::default());
        let mut effectful = FixedBitSet::with_capacity(program.ids().len());
        let mut early = effectful.clone();
        for module in program.ids() {
            let (linked, pieces) = (&program[module], &graph.pieces[module.index()]);
            imports.push(linked.module.dependencies(Follow::Static).filter_map(|it| program.module_of(it)).collect());
            for (kind, targets) in mock_requests(linked) {
                let has_factory = kind == RequestKind::MOCK_FACTORY;
                mocks.extend(targets.iter().map(|target| Mock { declarer: module, target, has_factory }));
            }
            let is_early = acts_early(linked, pieces);
            early.set(module.index(), is_early || writes_early(linked, pieces));
            let is_pinned = linked.facts.has(ModuleFlags::EFFECTFUL) || pieces.iter().any(|piece| piece.is_pinned);
            effectful.set(module.index(), is_early || is_pinned);
            for &state in pieces.iter().flat_map(|piece| &piece.state).filter(|state| state.module != module) {
                let list = writers.entry(declaration(graph, state)).or_default();
                if list.last() != Some(&module) {
                    list.push(module);
                }
            }
        }
        Self { graph, imports, mocks, effectful, early, writers }
    }

    pub(super) fn of_test(&self, test: TestId) -> TestLoad<'m> {
        let (program, modules) = (&self.graph.program, self.graph.program.modules);
        let test = &modules.project[test];
        let starts: Vec<_> = modules.start_files(test).filter_map(|file| program.module_of(file)).collect();
        let mut order = self.order(&starts, &[]);
        let unmocked: FixedBitSet = (0..order.0.len()).filter(|&module| order.0[module].is_some()).collect();
        let mocks: Vec<_> = self.mocks.iter().copied().filter(|it| unmocked.contains(it.declarer.index())).collect();
        let mocked: Vec<_> = mocks.iter().filter_map(|mock| self.module_at(mock.target)).collect();
        if !mocked.is_empty() {
            order = self.order(&starts, &mocked);
        }
        let mut later = Vec::new();
        if let Some(own) = modules.get(test.file) {
            let is_mocked = |target: &&Target| mocks.iter().any(|mock| mock.target == *target);
            let lazy = own.requests.iter().filter(|it| it.timing == Timing::Lazy).flat_map(|it| &it.targets);
            later.extend(lazy.filter(|it| !is_mocked(it)).flat_map(|it| files_of(std::slice::from_ref(it))));
            later.extend(own.named.entries.iter().map(|entry| entry.file));
        }
        let loaded = || unmocked.ones().map(|module| &program[ModuleId::new(module)]);
        let late = loaded().flat_map(|it| it.module.late_dependencies()).collect();
        let [later, late] = [later, late].map(|files| modules.closure(files, Follow::Runtime, &[]));
        let is_in_order = mocks.is_empty() && !loaded().any(|it| it.facts.has(ModuleFlags::AWAITS));
        TestLoad { test, order, unmocked, mocks, later, late, is_in_order }
    }

    fn module_at(&self, target: &Target) -> Option<ModuleId> {
        if let Target::File(file) = target { self.graph.program.module_of(*file) } else { None }
    }

    /// Modules load depth-first, in source order, once.
    fn order(&self, starts: &[ModuleId], mocked: &[ModuleId]) -> Order {
        let (mut times, mut clock) = (vec![None; self.imports.len()], 0);
        let mut path = vec![(None, starts.iter())];
        while let Some((loading, rest)) = path.last_mut() {
            clock += 1;
            if let Some(&next) = rest.find(|it| times[it.index()].is_none() && !mocked.contains(it)) {
                times[next.index()] = Some((clock, clock));
                path.push((Some(next), self.imports[next.index()].iter()));
            } else {
                if let Some((_, ended)) = loading.and_then(|module: ModuleId| times[module.index()].as_mut()) {
                    *ended = clock;
                }
                path.pop();
            }
        }
        Order(times)
    }
}

/// `process.env.MODE = 'test'` above a `require`, `vi.hoisted(...)`, or `import 'dotenv/config'`.
fn acts_early(linked: &Linked<'_>, pieces: &[Piece]) -> bool {
    let (facts, requests) = (&linked.facts, linked.module.static_requests());
    let last_import = requests.iter().map(|request| facts.requests[request.index()].line).max();
    let is_bare_package = |&request: &RequestId| {
        matches!(linked.module.requests[request.index()].targets[..], [Target::Package(_)])
            && facts.imports.iter().all(|import| import.request != request)
    };
    let mut pinned = pieces.iter().filter(|piece| piece.is_pinned).map(|piece| piece.node);
    pinned.any(|node| Some(facts.node(node).line) <= last_import || facts.names_of(node).contains(&Name::of("hoisted")))
        || requests.iter().any(is_bare_package)
}

/// `config.level = 1` above a `require`. It is no effect, but what is required may read it.
fn writes_early(linked: &Linked<'_>, pieces: &[Piece]) -> bool {
    let facts = &linked.facts;
    let last_require = facts.requests.iter().filter(|it| it.kind == RequestKind::REQUIRED).map(|it| it.line).max();
    pieces.iter().any(|piece| !piece.written.is_empty() && Some(facts.node(piece.node).line) <= last_require)
}

/// The top-level declaration that a node is part of.
fn declaration(graph: &Graph<'_>, mut site: Site) -> Site {
    while let Some(parent) = graph.program.node(site).parent.get().filter(|&parent| parent != LocalId::INIT) {
        site.node = parent;
    }
    site
}

impl<'l, 'g, 'm> Circumstances<'l, 'g, 'm> {
    pub(super) fn of(loads: &'l Loads<'g, 'm>, risk: &'l Risk) -> Self {
        let (graph, program) = (loads.graph, &loads.graph.program);
        let below = program.modules.closure([program[risk.module].module.file], Follow::Imports, &[]);
        let mut outside = FxHashSet::default();
        if !loads.mocks.is_empty() {
            for module in program.modules.each(&below) {
                let targets = module.requests.iter().flat_map(|it| &it.targets).chain(&module.jsx_runtimes);
                outside.extend(targets.filter(|target| !matches!(target, Target::File(_))));
            }
        }
        // `const host = url.hostname` reads the environment too, if `url` was made from it.
        let own = graph.pieces[risk.module.index()].iter().map(|piece| piece.node);
        let own =
            own.filter(|node| risk.hazard >= Hazard::Throws && (risk.pieces.is_empty() || risk.pieces.contains(node)));
        let mut pending: Vec<_> = own.map(|node| Site { module: risk.module, node }).collect();
        let mut read = FxHashSet::from_iter(pending.iter().copied());
        let (mut influences, mut cycles) = (FixedBitSet::with_capacity(loads.imports.len()), Vec::new());
        let mut reads_global = false;
        while let Some(site) = pending.pop() {
            let (pieces, cycle) = (&graph.pieces[site.module.index()], &program[site.module].cycle);
            influences.extend(loads.writers.get(&declaration(graph, site)).into_iter().flatten().map(|it| it.index()));
            if let Ok(index) = pieces.binary_search_by_key(&site.node, |piece| piece.node) {
                reads_global |= pieces[index].reads_global;
                pending.extend(pieces[index].reads.iter().filter(|&&it| read.insert(it)));
                if pieces[index].reads_cycle && !cycles.contains(cycle) {
                    cycles.push(cycle.clone());
                }
            }
        }
        if reads_global {
            influences.union_with(&loads.effectful);
        }
        Self { loads, risk, below, outside, influences: influences.ones().map(ModuleId::new).collect(), cycles }
    }

    /// Whether the test loads the module before any of the state that puts it at risk has changed.
    pub(super) fn is_spared(&self, load: &TestLoad<'_>) -> bool {
        self.risk.only_after.as_ref().is_some_and(|writers| !writers.iter().any(|&it| self.may_precede(load, it)))
    }

    pub(super) fn standing(&self, load: &TestLoad<'_>) -> Standing {
        let (program, risk) = (&self.loads.graph.program, self.risk);
        if risk.hazard == Hazard::ReadsCycle {
            return Standing::Alone(LoaderRole::Cycle);
        }
        if !load.unmocked.contains(risk.module.index()) || load.later.contains(program[risk.module].module.file.index())
        {
            return Standing::Alone(LoaderRole::Late);
        }
        let own = program.modules.get(load.test.file);
        if risk.has_other_imports && own.is_some_and(|it| it.facts().has(ModuleFlags::SEES_LOADS)) {
            return Standing::Alone(LoaderRole::Inspects);
        }
        let mocks: Vec<_> = load.mocks.iter().filter(|mock| self.is_below(mock.target)).collect();
        if mocks.iter().filter_map(|mock| self.loads.module_at(mock.target)).any(|it| risk.shields.contains(&it)) {
            return Standing::Alone(LoaderRole::Mocks);
        }
        if load.order.0[risk.module.index()].is_none() {
            // A mock is in the way, but it may be made from the real module, which then meets the other mocks.
            let may_throw = risk.hazard > Hazard::Lessened && !mocks.is_empty();
            return if may_throw { Standing::Alone(LoaderRole::Mocks) } else { Standing::Unconcerned };
        }
        if risk.logs && self.may_listen(load) {
            return Standing::Alone(LoaderRole::Listens);
        }
        let role = if mocks.is_empty() { LoaderRole::Apart } else { LoaderRole::Mocks };
        match risk.hazard {
            Hazard::Lessened => Standing::Unconcerned,
            Hazard::ThrowsUnderMocks if mocks.is_empty() => Standing::Unconcerned,
            _ => Standing::Among { sort: self.sort(load, &mocks), role },
        }
    }

    fn sort(&self, load: &TestLoad<'_>, mocks: &[&Mock<'_>]) -> u128 {
        let (modules, mut digest) = (self.loads.graph.program.modules, Xxh3::new());
        load.test.suites.hash(&mut digest);
        if let Some(facts) = modules.get(load.test.file).map(|own| own.facts()) {
            // `@vitest-environment jsdom`
            let environments = facts.requests.iter().filter(|request| request.kind == RequestKind::OPTIONAL);
            environments.for_each(|request| facts.text(request.specifier).hash(&mut digest));
        }
        // Automatic mocks of one module are alike, and no two factories are.
        mocks.iter().for_each(|mock| (mock.target, mock.has_factory.then_some(mock.declarer)).hash(&mut digest));
        self.influences.iter().filter(|&&module| self.runs_first(load, module)).for_each(|it| it.hash(&mut digest));
        for cycle in &self.cycles {
            let began = |module: usize| Some((load.order.0[module]?.0, module));
            cycle.clone().filter_map(began).min().map(|(_, entry)| entry).hash(&mut digest);
        }
        digest.digest128()
    }

    /// Whether some of `module`'s code may have run when the module at risk does.
    fn runs_first(&self, load: &TestLoad<'_>, module: ModuleId) -> bool {
        let times = load.order.0[module.index()].zip(load.order.0[self.risk.module.index()]);
        times.is_some_and(|((began, ended), (_, risk_ended))| {
            ended < risk_ended || began < risk_ended && self.loads.early.contains(module.index())
        })
    }

    /// The same, where either may also load at a time that is not known.
    fn may_precede(&self, load: &TestLoad<'_>, writer: ModuleId) -> bool {
        let (own, file) = (self.risk.module, |module| self.loads.graph.program[module].module.file.index());
        let is_own_timed = load.order.0[own.index()].is_some() && !load.later.contains(file(own));
        let is_timed = is_own_timed && load.is_in_order && writer != own;
        load.late.contains(file(writer))
            || load.unmocked.contains(writer.index()) && (!is_timed || self.runs_first(load, writer))
    }

    /// Whether code of the test's choosing may have put a spy on the console. What the module loads itself is not such.
    fn may_listen(&self, load: &TestLoad<'_>) -> bool {
        let program = &self.loads.graph.program;
        let is_chosen = |&module: &ModuleId| !self.below.contains(program[module].module.file.index());
        self.loads.effectful.ones().map(ModuleId::new).filter(is_chosen).any(|module| self.runs_first(load, module))
    }

    /// Whether the module at risk may load a target, itself apart.
    fn is_below(&self, target: &Target) -> bool {
        let program = &self.loads.graph.program;
        match target {
            Target::File(file) => self.below.contains(file.index()) && *file != program[self.risk.module].module.file,
            _ => self.outside.contains(target),
        }
    }
}
