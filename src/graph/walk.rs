//! Walks a graph from its starts: many at once as bits, or one alone with the way that it took.

use std::collections::VecDeque;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Edge, EdgeKind, Graph, NodeId};

type Lanes = u128;

/// What is known of the nodes that one start's test executes.
#[derive(Default)]
pub(crate) struct Mask {
    /// Functions that it never calls. Reaching one leads to nothing that only its body uses.
    pub closed: Vec<NodeId>,
    /// Functions that it does call, whether or not anything is seen to lead there.
    pub entered: Vec<NodeId>,
}

/// For each group, the starts that reach any of its `watched` nodes.
pub(crate) fn reaching(
    graph: &Graph<'_>,
    starts: usize,
    watched: &[(NodeId, usize)],
    groups: usize,
) -> Vec<FixedBitSet> {
    in_batches(starts, watched, groups, |batch| spread(graph, first_nodes(graph, batch), |_, _| Lanes::MAX))
}

/// The starts that reach any of `watched` under their masks, and without the references in `cut`.
pub(crate) fn reaching_under_masks(
    graph: &Graph<'_>,
    starts: usize,
    watched: &[NodeId],
    mask_of: impl Fn(usize) -> Mask + Sync,
    cut: &FxHashSet<(NodeId, NodeId)>,
) -> FixedBitSet {
    let spread_batch = |batch: Range<usize>| {
        let (mut open, mut first) = (vec![Lanes::MAX; graph.len()], Vec::from_iter(first_nodes(graph, batch.clone())));
        for (lane, Mask { closed, entered }) in batch.map(&mask_of).enumerate() {
            closed.into_iter().for_each(|node| open[node.index()] &= !(1 << lane));
            first.extend(entered.into_iter().map(|node| (lane, node)));
        }
        spread(graph, first.into_iter(), |from, edge| match edge.kind() {
            EdgeKind::Structure | EdgeKind::Registration => Lanes::MAX,
            EdgeKind::Reference if !cut.is_empty() && cut.contains(&(from, edge.target())) => 0,
            _ => open[from.index()],
        })
    };
    let watched: Vec<_> = watched.iter().map(|&node| (node, 0)).collect();
    in_batches(starts, &watched, 1, spread_batch).swap_remove(0)
}

/// Each start's lane within its batch, and its node.
fn first_nodes(graph: &Graph<'_>, batch: Range<usize>) -> impl Iterator<Item = (usize, NodeId)> {
    batch.map(|start| graph.start(start)).enumerate()
}

fn in_batches(
    starts: usize,
    watched: &[(NodeId, usize)],
    groups: usize,
    spread_batch: impl Fn(Range<usize>) -> Vec<Lanes> + Sync,
) -> Vec<FixedBitSet> {
    let mut found = vec![FixedBitSet::with_capacity(starts); groups];
    let firsts: Vec<_> = (0..starts).step_by(Lanes::BITS as usize).filter(|_| !watched.is_empty()).collect();
    let batches: Vec<Vec<Lanes>> = firsts
        .par_iter()
        .map(|&first| {
            let reached = spread_batch(first..starts.min(first + Lanes::BITS as usize));
            let mut by_group = vec![0; groups];
            watched.iter().for_each(|&(node, group)| by_group[group] |= reached[node.index()]);
            by_group
        })
        .collect();
    for (first, batch) in firsts.into_iter().zip(batches) {
        for (starts, mut lanes) in found.iter_mut().zip(batch) {
            while lanes != 0 {
                starts.insert(first + lanes.trailing_zeros() as usize);
                lanes &= lanes - 1;
            }
        }
    }
    found
}

/// Whether a node is reached when these starts count as one. That includes what any of them reaches.
pub(crate) fn reached_together(graph: &Graph<'_>, starts: Range<usize>) -> impl Fn(NodeId) -> bool + use<> {
    let reached = spread(graph, starts.map(|start| (0, graph.start(start))), |_, _| Lanes::MAX);
    move |node| reached[node.index()] != 0
}

/// Spreads each lane from its first nodes to a fixpoint, along the edges that are `open` to it. Nodes are numbered from
/// importers to imports, so sweeping them in order settles most in one pass.
fn spread(
    graph: &Graph<'_>,
    first: impl Iterator<Item = (usize, NodeId)>,
    open: impl Fn(NodeId, Edge) -> Lanes,
) -> Vec<Lanes> {
    let mut reached: Vec<Lanes> = vec![0; graph.len()];
    let mut stale = vec![0u64; graph.len().div_ceil(64)];
    let add = |reached: &mut [Lanes], stale: &mut [u64], node: NodeId, lanes: Lanes| {
        let known = &mut reached[node.index()];
        if lanes & !*known != 0 {
            *known |= lanes;
            stale[node.index() / 64] |= 1 << (node.index() % 64);
        }
    };
    first.for_each(|(lane, node)| add(&mut reached, &mut stale, node, 1 << lane));
    let mut is_settled = false;
    while !is_settled {
        is_settled = true;
        for word in 0..stale.len() {
            while stale[word] != 0 {
                let node = NodeId::new(word * 64 + stale[word].trailing_zeros() as usize);
                stale[word] &= stale[word] - 1;
                is_settled = false;
                let lanes = reached[node.index()];
                for &edge in graph.edges(node) {
                    add(&mut reached, &mut stale, edge.target(), lanes & open(node, edge));
                }
                for gate in graph.gates(node) {
                    let both = lanes & reached[gate.other.index()];
                    add(&mut reached, &mut stale, gate.edge.target(), both);
                }
            }
        }
    }
    reached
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
