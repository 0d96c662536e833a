//! Finds the starts that reach a marked node: candidates by module, confirmed by a walk of the linked graph.
//!
//! Invariant: a test is left out only after a walk from it, in each graph that differs, came to no mark.

mod explain;
mod load_costs;
mod load_failures;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

pub(crate) use self::explain::{Miss, Step};
pub(crate) use self::load_costs::{LoadCost, load_costs};
use crate::basics::sides::{Side, Sides};
use crate::diff::{CauseId, Diff, Mark, Versions};
use crate::graph::walk;
pub(crate) use crate::graph::walk::reached_together;
use crate::graph::{Adjacency, Facet, Graph, Memo, NodeId, Site, Start};
use crate::modules::{Follow, Modules};
use crate::snapshot::FileId;
use crate::suites::Test;

/// Tests are numbered as in the head's project.
pub(crate) struct Selection<'m> {
    /// The tests that each cause selects, by [`CauseId`].
    pub by_cause: Vec<FixedBitSet>,
    pub tests: FixedBitSet,
    /// Runner scripts that use changed code.
    pub runners: Vec<(FileId, CauseId)>,
    /// Tests added because a module's load may fail, with that module.
    pub loaders: Vec<(usize, FileId, CauseId)>,
    /// The tests that were walked. They are the graphs' first starts, in this order.
    candidates: Vec<usize>,
    graphs: Sides<Option<Graph<'m>>>,
}

/// The tests that can be walked: type tests run no code, and excluded ones are never selected.
pub(crate) fn runtime_tests(modules: &Modules) -> impl Iterator<Item = (usize, &Test)> {
    modules.project.tests().iter().enumerate().filter(|(_, test)| !test.is_type_test && !test.excluded)
}

/// The test of one snapshot that has the path of `test`, which is the head's.
pub(crate) fn same_test<'m>(versions: &Versions<'m>, side: Side, test: &Test) -> Option<&'m Test> {
    let modules = versions.modules[side];
    Some(&modules.project[modules.project.find_test(versions.modules.head.path(test.file))?])
}

/// The head's tests that lead to any of `seeds` in one snapshot.
pub(crate) fn tests_leading_to(
    versions: &Versions<'_>,
    side: Side,
    seeds: impl IntoIterator<Item = FileId>,
    follow: Follow,
) -> FixedBitSet {
    let modules = versions.modules[side];
    let files = modules.dependents(&versions.explored[side], seeds, follow);
    let mut tests = FixedBitSet::with_capacity(versions.modules.head.project.tests().len());
    for (index, test) in runtime_tests(versions.modules.head) {
        let leads = |test| modules.start_files(test).any(|file| files.contains(file.index()));
        tests.set(index, same_test(versions, side, test).is_some_and(leads));
    }
    tests
}

/// The files that a graph of these starts holds.
fn linked_files(modules: &Modules, starts: &[Start<'_>]) -> FixedBitSet {
    let mut files = Vec::new();
    for start in starts {
        match *start {
            Start::Test(test) => files.extend(modules.start_files(test)),
            Start::Runner(file) => files.push(file),
            Start::Absent => {}
        }
    }
    modules.closure(files, Follow::Link, &[])
}

pub(crate) fn link<'m>(modules: &'m Modules, starts: &[Start<'_>]) -> Graph<'m> {
    Graph::link(modules, &linked_files(modules, starts), starts)
}

/// Links the head, and the base too unless it would give the same graph.
fn link_sides<'m>(
    versions: &Versions<'m>,
    diff: &Diff,
    starts: Sides<Vec<Start<'_>>>,
    memo: Option<&mut Memo>,
) -> Sides<Option<Graph<'m>>> {
    let Sides { base, head } = versions.modules;
    if starts.head.is_empty() {
        return Sides::default();
    }
    let starts_alike = |starts: (&Start<'_>, &Start<'_>)| match starts {
        (Start::Test(old), Start::Test(new)) => {
            base.start_files(old).map(|file| base.path(file)).eq(head.start_files(new).map(|file| head.path(file)))
        }
        _ => false,
    };
    let files = linked_files(head, &starts.head);
    let is_same = diff.is_same_graph
        || starts.base.iter().zip(&starts.head).all(starts_alike) && diff.is_same_within(versions.modules, &files);
    if is_same {
        return Sides { base: None, head: Some(Graph::link_after(memo, head, &files, &starts.head)) };
    }
    let mut own = Memo::default();
    let memo = memo.unwrap_or(&mut own);
    let base = Graph::link_after(Some(memo), base, &linked_files(base, &starts.base), &starts.base);
    Sides { base: Some(base), head: Some(Graph::link_after(Some(memo), head, &files, &starts.head)) }
}

fn node_of(graph: &Graph<'_>, mark: &Mark) -> Option<NodeId> {
    let module = graph.program.module_of(mark.file)?;
    Some(
        mark.node.map_or_else(
            || graph.program.facet(module, Facet::Surface),
            |node| graph.program.id(Site { module, node }),
        ),
    )
}

/// The marks that lie in one side's graph, with their nodes.
fn marked<'d>(graph: &'d Graph<'_>, diff: &'d Diff, side: Side) -> impl Iterator<Item = (NodeId, &'d Mark)> {
    diff.marks.iter().filter(move |mark| mark.side == side).filter_map(|mark| Some((node_of(graph, mark)?, mark)))
}

impl<'m> Selection<'m> {
    pub(crate) fn of(versions: &Versions<'m>, diff: &mut Diff, memo: Option<&mut Memo>) -> Self {
        let head = versions.modules.head;
        let tests = head.project.tests();
        let sides = if diff.is_same_graph { &Side::BOTH[..1] } else { &Side::BOTH[..] };
        let mut candidates = FixedBitSet::with_capacity(tests.len());
        let mut runners = Vec::new();
        for &side in sides {
            candidates.union_with(&tests_leading_to(versions, side, diff.seeds(side), Follow::Link));
            let (modules, scripts) = (versions.modules[side], versions.modules[side].project.runner_scripts());
            let used = modules.closure(scripts.iter().copied(), Follow::Link, &[]);
            if diff.seeds(side).any(|seed| used.contains(seed.index())) {
                runners = head.project.runner_scripts().to_vec();
            }
        }
        let candidates: Vec<_> = candidates.ones().collect();
        let starts = |side: Side| {
            let modules = versions.modules[side];
            let tests = candidates
                .iter()
                .map(|&index| same_test(versions, side, &tests[index]).map_or(Start::Absent, Start::Test));
            let script = |&file| {
                modules.snapshot().find(head.path(file)).filter(|it| modules.project.runner_scripts().contains(it))
            };
            tests.chain(runners.iter().map(|file| script(file).map_or(Start::Absent, Start::Runner))).collect()
        };
        let Sides { base, head } =
            link_sides(versions, diff, Sides { base: starts(Side::Base), head: starts(Side::Head) }, memo);
        if let (Some(base), Some(head)) = (&base, &head) {
            diff.add_linked(Sides { base, head });
        }
        let none = FixedBitSet::with_capacity(tests.len());
        let mut selection = Self {
            by_cause: vec![none.clone(); diff.causes.len()],
            tests: none,
            runners: Vec::new(),
            loaders: Vec::new(),
            candidates,
            graphs: Sides { base, head },
        };
        selection.select_changed_tests(versions, diff);
        selection.confirm(versions, diff, &runners);
        selection
    }

    /// A test whose own code changed runs, whether or not anything reaches that code.
    fn select_changed_tests(&mut self, versions: &Versions<'_>, diff: &Diff) {
        let by_path: FxHashMap<_, _> = runtime_tests(versions.modules.head)
            .map(|(index, test)| (versions.modules.head.path(test.file), index))
            .collect();
        for (cause, tests) in diff.causes.iter().zip(&mut self.by_cause).filter(|(cause, _)| cause.is_declaration()) {
            tests.extend(by_path.get(cause.path.as_str()).copied());
        }
    }

    fn confirm(&mut self, versions: &Versions<'_>, diff: &Diff, runners: &[FileId]) {
        let Some(head) = &self.graphs.head else {
            return self.by_cause.iter().for_each(|tests| self.tests.union_with(tests));
        };
        let risks = load_failures::find(head, self.graphs.base.as_ref(), diff);
        let starts = self.candidates.len() + runners.len();
        let walk = |side: Side| {
            let Some(graph) = &self.graphs[side] else { return Vec::new() };
            let mut watched: Vec<_> =
                marked(graph, diff, side).map(|(node, mark)| (node, mark.cause.index())).collect();
            // The loaders of each risky module are gathered after the causes.
            let risky = risks.iter().zip(diff.causes.len()..).filter(|_| side == Side::Head);
            watched.extend(risky.map(|(risk, group)| (graph.program.init(risk.module), group)));
            walk::reaching(graph, starts, &watched, diff.causes.len() + risks.len())
        };
        let (in_base, in_head) = rayon::join(|| walk(Side::Base), || walk(Side::Head));
        let fragile = risks.iter().zip(&in_head[diff.causes.len()..]).filter(|(risk, _)| risk.fails_for_some);
        let by_cause =
            [&in_base, &in_head].into_iter().flat_map(|groups| groups.iter().take(diff.causes.len()).enumerate());
        for (cause, starts) in by_cause.chain(fragile.map(|(risk, starts)| (risk.cause.index(), starts))) {
            for start in starts.ones() {
                match self.candidates.get(start) {
                    Some(&test) => self.by_cause[cause].insert(test),
                    None => self.runners.push((runners[start - self.candidates.len()], CauseId::new(cause))),
                }
            }
        }
        self.by_cause.iter().for_each(|tests| self.tests.union_with(tests));
        let loaders = in_head[diff.causes.len()..]
            .iter()
            .map(|starts| starts.ones().filter_map(|start| self.candidates.get(start).copied()).collect());
        let risks: Vec<_> = risks
            .iter()
            .zip(loaders)
            .map(|(risk, loaders)| (head.program[risk.module].module.file, risk, loaders))
            .collect();
        self.loaders = load_failures::choose_loaders(versions.modules.head, &risks, &self.tests);
        for &(test, _, cause) in &self.loaders {
            self.by_cause[cause.index()].insert(test);
            self.tests.insert(test);
        }
    }

    /// For each test, how many steps lie between it and the nearest change. Tests selected otherwise get 0.
    pub(crate) fn distances(&self, diff: &Diff) -> Vec<u32> {
        let mut distances = vec![0; self.tests.len()];
        let Some(graph) = &self.graphs.head else { return distances };
        let nodes = || (0..graph.len()).map(NodeId::new);
        let successors = |node| {
            graph
                .edges(node)
                .iter()
                .copied()
                .chain(graph.gates(node).iter().filter(|gate| graph.is_name(gate.other)).map(|gate| gate.target))
        };
        let predecessors =
            Adjacency::new(graph.len(), || nodes().flat_map(|from| successors(from).map(move |to| (to, from))));
        let mut steps = vec![u32::MAX; graph.len()];
        let mut queue: std::collections::VecDeque<_> = marked(graph, diff, Side::Head).map(|(node, _)| node).collect();
        queue.iter().for_each(|node| steps[node.index()] = 0);
        while let Some(node) = queue.pop_front() {
            for &before in predecessors.of(node) {
                if steps[before.index()] == u32::MAX {
                    steps[before.index()] = steps[node.index()] + 1;
                    queue.push_back(before);
                }
            }
        }
        for (start, &test) in self.candidates.iter().enumerate() {
            distances[test] = steps[graph.start(start).index()];
        }
        distances
    }
}
