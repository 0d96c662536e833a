//! Turns what the search found into edges and gates, leaving out the questions that lead to no class.

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::queries::Query;
use crate::graph::edges::Links;
use crate::graph::{Adjacency, EdgeKind, NodeId};

/// A node of the graph, or a question, which has none yet.
#[derive(Clone, Copy)]
pub(super) struct Point(u32);

impl Point {
    const QUESTION: u32 = 1 << 31;

    pub(super) fn of_question(spot: usize, query: Query) -> Self {
        assert!(spot < (Self::QUESTION / u32::BITS) as usize, "the modules have too many flows to link at once");
        Self(Self::QUESTION | (spot as u32 * u32::BITS + query.number()))
    }

    /// The number of its spot, and that of its query.
    fn question(self) -> Option<(usize, u32)> {
        let number = self.0.checked_sub(Self::QUESTION)?;
        Some(((number / u32::BITS) as usize, number % u32::BITS))
    }
}

impl From<NodeId> for Point {
    fn from(node: NodeId) -> Self {
        Self(node.index() as u32)
    }
}

/// From one point to another, once `code` is reached too.
pub(super) struct Step {
    pub from: Point,
    pub code: Option<NodeId>,
    pub to: Point,
}

/// A step between nodes, as one number, which sorts much faster than three.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Link(u128);

impl Link {
    fn new(from: NodeId, code: Option<NodeId>, to: NodeId) -> Self {
        let code = code.map_or(0, |code| code.index() + 1);
        Self((from.index() as u128) << 64 | (code as u128) << 32 | to.index() as u128)
    }

    fn add_to(self, links: &mut Links) {
        let [from, code, to] = [64, 32, 0].map(|shift| (self.0 >> shift) as u32 as usize);
        let (from, edge) = (NodeId::new(from), EdgeKind::Escape.to(NodeId::new(to)));
        match code.checked_sub(1) {
            Some(code) => links.gates.push((from, NodeId::new(code), edge)),
            None => links.edges.push((from, edge)),
        }
    }
}

/// `asked` has the queries of each spot. The questions that are kept get nodes from `first` on, and are counted.
pub(super) fn link(steps: &[Vec<Step>], asked: &[u32], first: usize) -> (Links, usize) {
    let mut questions = 0;
    let count = |queries: &u32| {
        questions += queries.count_ones();
        (questions - queries.count_ones(), *queries)
    };
    let before: Vec<_> = asked.iter().map(count).collect();
    // Among all the questions.
    let index = |point: Point| {
        let (spot, query) = point.question()?;
        let (earlier, queries) = before[spot];
        Some((earlier + (queries % (1 << query)).count_ones()) as usize)
    };
    // Backwards. One more list than there are questions holds those that lead straight out.
    let out = questions as usize;
    let back = |step: &Step| Some((NodeId::new(index(step.to).unwrap_or(out)), NodeId::new(index(step.from)?)));
    let backwards: Vec<Vec<_>> = steps.par_iter().map(|steps| steps.iter().filter_map(back).collect()).collect();
    let live = leading_to(out, backwards);

    let mut nodes = vec![None; live.len()];
    live.ones().zip(first..).for_each(|(question, node)| nodes[question] = Some(NodeId::new(node)));
    let node = |point: Point| index(point).map_or(Some(NodeId::new(point.0 as usize)), |question| nodes[question]);
    let kept = |step: &Step| Some(Link::new(node(step.from)?, step.code, node(step.to)?));
    let mut kept: Vec<_> = steps.par_iter().flat_map_iter(|steps| steps.iter().filter_map(kept)).collect();
    // The order in which they were found depends on the threads.
    kept.par_sort_unstable();
    kept.dedup();
    let mut links = Links::default();
    kept.into_iter().for_each(|link| link.add_to(&mut links));
    (links, live.count_ones(..))
}

/// The questions from which the steps lead to `out`, which comes after all of them.
fn leading_to(out: usize, backwards: Vec<Vec<(NodeId, NodeId)>>) -> FixedBitSet {
    let before = Adjacency::new(out + 1, || backwards.iter().flatten().copied());
    let (mut live, mut pending) = (FixedBitSet::with_capacity(out), vec![NodeId::new(out)]);
    while let Some(node) = pending.pop() {
        pending.extend(before.of(node).iter().filter(|from| !live.put(from.index())));
    }
    live
}
