//! Walks a graph from its starts: many at once as bits, or one alone with the way that it took.

use std::collections::VecDeque;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Edge, EdgeKind, Graph, NodeId};
use crate::basics::sparse::SparseSet;

pub(super) type Lanes = u128;

/// What is known of the nodes that one start's test executes.
#[derive(Default)]
pub(crate) struct Mask {
    /// Functions that it never calls. Reaching one leads to nothing that only its body uses.
    pub closed: Vec<NodeId>,
    /// Functions that it does call, whether or not anything is seen to lead there.
    pub entered: Vec<NodeId>,
}

/// For each group, the starts that reach any of its `watched` nodes.
pub(crate) fn reaching(graph: &Graph<'_>, starts: usize, watched: &[(NodeId, usize)], groups: usize) -> Vec<SparseSet> {
    let walk = |spread: &mut Spread, batch| spread.run(graph, first_nodes(graph, batch), |_, _| Lanes::MAX);
    let all = graph.len() - graph.first_start;
    if all > Lanes::BITS as usize || watched.is_empty() {
        return in_batches(graph, starts, watched, groups, walk);
    }
    let reached = graph.reached_by_few.get_or_init(|| {
        let mut spread = Spread::new(graph);
        walk(&mut spread, 0..all);
        spread.reached
    });
    let (asked, mut found) =
        (Lanes::MAX.unbounded_shr(Lanes::BITS - starts as u32), vec![SparseSet::default(); groups]);
    watched.iter().for_each(|&(node, group)| add_lanes(&mut found[group], 0, reached[node.index()] & asked));
    found
}

/// `first` is the start of the lowest lane.
fn add_lanes(starts: &mut SparseSet, first: usize, lanes: Lanes) {
    starts.add_word(first / 64, lanes as u64);
    starts.add_word(first / 64 + 1, (lanes >> 64) as u64);
}

/// The starts that reach any of `watched` under their masks, and without the references in `cut`.
pub(crate) fn reaching_under_masks(
    graph: &Graph<'_>,
    starts: usize,
    watched: &[NodeId],
    mask_of: impl Fn(usize) -> Mask + Sync,
    cut: &FxHashSet<(NodeId, NodeId)>,
) -> SparseSet {
    let walk = |spread: &mut Spread, batch: Range<usize>| {
        let (mut open, mut first) = (vec![Lanes::MAX; graph.len()], Vec::from_iter(first_nodes(graph, batch.clone())));
        for (lane, Mask { closed, entered }) in batch.map(&mask_of).enumerate() {
            closed.into_iter().for_each(|node| open[node.index()] &= !(1 << lane));
            first.extend(entered.into_iter().map(|node| (lane, node)));
        }
        spread.run(graph, first.into_iter(), |from, edge| match edge.kind() {
            EdgeKind::Structure | EdgeKind::Registration | EdgeKind::Replaced => Lanes::MAX,
            EdgeKind::Reference if !cut.is_empty() && cut.contains(&(from, edge.target())) => 0,
            _ => open[from.index()],
        });
    };
    let watched: Vec<_> = watched.iter().map(|&node| (node, 0)).collect();
    in_batches(graph, starts, &watched, 1, walk).swap_remove(0)
}

/// As [`reaching`], if each of `starts` came to `supposed` too. The answer counts them by their place in that list.
pub(crate) fn reaching_if(
    graph: &Graph<'_>,
    supposed: NodeId,
    starts: &[usize],
    watched: &[(NodeId, usize)],
    groups: usize,
) -> Vec<SparseSet> {
    let walk = |spread: &mut Spread, batch: Range<usize>| {
        let first =
            starts[batch].iter().enumerate().flat_map(|(lane, &start)| [(lane, graph.start(start)), (lane, supposed)]);
        spread.run(graph, first, |_, _| Lanes::MAX);
    };
    in_batches(graph, starts.len(), watched, groups, walk)
}

/// Each start's lane within its batch, and its node.
fn first_nodes(graph: &Graph<'_>, batch: Range<usize>) -> impl Iterator<Item = (usize, NodeId)> {
    batch.map(|start| graph.start(start)).enumerate()
}

/// A batch costs what it reaches, and not what the graph or `watched` hold.
fn in_batches(
    graph: &Graph<'_>,
    starts: usize,
    watched: &[(NodeId, usize)],
    groups: usize,
    walk: impl Fn(&mut Spread, Range<usize>) + Sync,
) -> Vec<SparseSet> {
    let mut found = vec![SparseSet::default(); groups];
    let firsts: Vec<_> = (0..starts).step_by(Lanes::BITS as usize).filter(|_| !watched.is_empty()).collect();
    let (mut is_watched, mut watched) = (FixedBitSet::with_capacity(graph.len()), watched.to_vec());
    is_watched.extend(watched.iter().map(|(node, _)| node.index()));
    watched.sort_unstable();
    let groups_at = |node: NodeId| {
        let from =
            if is_watched.contains(node.index()) { watched.partition_point(|it| it.0 < node) } else { watched.len() };
        watched[from..].iter().take_while(move |it| it.0 == node).map(|&(_, group)| group)
    };
    let walk_all = |firsts: &[usize]| {
        let (mut spread, mut arrivals) = (Spread::new(graph), Vec::new());
        for &first in firsts {
            walk(&mut spread, first..starts.min(first + Lanes::BITS as usize));
            let mut by_group = FxHashMap::<_, Lanes>::default();
            for node in spread.touched.drain(..) {
                let lanes = std::mem::take(&mut spread.reached[node.index()]);
                groups_at(node).for_each(|group| *by_group.entry(group).or_default() |= lanes);
            }
            arrivals.extend(by_group.into_iter().map(|(group, lanes)| (group, first, lanes)));
        }
        arrivals
    };
    let share = firsts.len().div_ceil(rayon::current_num_threads()).max(1);
    for (group, first, lanes) in firsts.par_chunks(share).map(walk_all).collect::<Vec<_>>().into_iter().flatten() {
        add_lanes(&mut found[group], first, lanes);
    }
    found
}

/// Whether a node is reached when these starts count as one. That includes what any of them reaches.
pub(crate) fn reached_together(graph: &Graph<'_>, starts: Range<usize>) -> impl Fn(NodeId) -> bool + use<> {
    let mut spread = Spread::new(graph);
    spread.run(graph, starts.map(|start| (0, graph.start(start))), |_, _| Lanes::MAX);
    move |node| spread.reached[node.index()] != 0
}

struct Spread {
    /// By node.
    reached: Vec<Lanes>,
    /// The nodes that have any lane.
    touched: Vec<NodeId>,
    /// A bit for each node that has lanes to pass on.
    stale: Vec<u64>,
}

impl Spread {
    fn new(graph: &Graph<'_>) -> Self {
        Self { reached: vec![0; graph.len()], touched: Vec::new(), stale: vec![0; graph.len().div_ceil(64)] }
    }

    fn add(&mut self, node: NodeId, lanes: Lanes) {
        let known = &mut self.reached[node.index()];
        if lanes & !*known != 0 {
            self.touched.extend((*known == 0).then_some(node));
            *known |= lanes;
            self.stale[node.index() / 64] |= 1 << (node.index() % 64);
        }
    }

    /// Spreads each lane from its first nodes to a fixpoint, along the edges that are `open` to it. Nodes are numbered
    /// from importers to imports, so sweeping them in order settles most in one pass.
    fn run(
        &mut self,
        graph: &Graph<'_>,
        first: impl Iterator<Item = (usize, NodeId)>,
        open: impl Fn(NodeId, Edge) -> Lanes,
    ) {
        first.for_each(|(lane, node)| self.add(node, 1 << lane));
        let mut is_settled = false;
        while !is_settled {
            is_settled = true;
            for word in 0..self.stale.len() {
                while self.stale[word] != 0 {
                    let node = NodeId::new(word * 64 + self.stale[word].trailing_zeros() as usize);
                    self.stale[word] &= self.stale[word] - 1;
                    is_settled = false;
                    let lanes = self.reached[node.index()];
                    for &edge in graph.edges(node) {
                        self.add(edge.target(), lanes & open(node, edge));
                    }
                    for gate in graph.gates(node) {
                        self.add(gate.edge.target(), lanes & self.reached[gate.other.index()]);
                    }
                }
            }
        }
    }
}

/// How the plain walk came to a node.
#[derive(Clone, Copy)]
pub(crate) struct Arrival {
    pub from: NodeId,
    pub kind: EdgeKind,
    /// The input of a gate that was there first.
    pub with: Option<NodeId>,
    pub order: u32,
}

/// The breadth-first walk from one start. It is the reference that [`reaching`] is tested against.
pub(crate) fn trace(graph: &Graph<'_>, start: NodeId) -> Vec<Option<Arrival>> {
    let mut arrivals = vec![None; graph.len()];
    arrivals[start.index()] = Some(Arrival { from: start, kind: EdgeKind::Start, with: None, order: 0 });
    let (mut queue, mut visited, mut order) = (VecDeque::from([start]), FixedBitSet::with_capacity(graph.len()), 0);
    while let Some(node) = queue.pop_front() {
        visited.insert(node.index());
        let open = graph.gates(node).iter().filter(|gate| visited.contains(gate.other.index()));
        let plain = graph.edges(node).iter().map(|&edge| (edge, None));
        for (edge, with) in plain.chain(open.map(|gate| (gate.edge, Some(gate.other)))) {
            let next = edge.target();
            if arrivals[next.index()].is_none() {
                order += 1;
                arrivals[next.index()] = Some(Arrival { from: node, kind: edge.kind(), with, order });
                queue.push_back(next);
            }
        }
    }
    arrivals
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Start;
    use crate::modules::Modules;

    #[test]
    fn the_batched_walk_reaches_what_the_plain_one_does() {
        let mut random = fastrand::Rng::with_seed(7);
        let mut pick = || random.usize(..20);
        let mut files = Vec::new();
        for index in 0..20 {
            let methods: String =
                (0..3).map(|_| format!("m{}(x) {{ return new Other().m{}(x); }}", pick(), pick())).collect();
            let source = format!("import {{ C as Other }} from './c{}'; export class C {{ {methods} }}", pick());
            files.push((format!("c{index}.ts"), source));
        }
        // More tests than one batch holds.
        for index in 0..Lanes::BITS + 9 {
            files.push((
                format!("{index}.test.ts"),
                format!("import {{ C }} from './c{}'; test('a', () => new C().m{}());", pick(), pick()),
            ));
        }
        let files: Vec<_> = files.iter().map(|(path, source)| (path.as_str(), source.as_str())).collect();
        let (modules, all) = Modules::of(&files);
        let starts: Vec<_> = modules.project.tests().iter().map(Start::Test).collect();
        let graph = Graph::link(&modules, &all, &starts);
        let watched: Vec<_> = (0..graph.len()).map(|index| (NodeId::new(index), index)).collect();
        let batched = reaching(&graph, starts.len(), &watched, watched.len());
        let mut opened_gates = 0;
        for start in 0..starts.len() {
            let plain = trace(&graph, graph.start(start));
            opened_gates += plain.iter().flatten().filter(|arrival| arrival.with.is_some()).count();
            assert!(plain.iter().map(Option::is_some).eq(batched.iter().map(|starts| starts.contains(start))));
        }
        assert!(opened_gates > 0);
    }
}
