//! How far each test is from the nearest change, by one walk back from the marks.
//!
//! It takes a gate by one of its inputs, so it is good for ranking and decides nothing.

use std::collections::VecDeque;

use crate::basics::sides::Side;
use crate::graph::{Edge, Graph, NodeId};
use crate::link::marked;
use crate::pipeline::Analysis;
use crate::suites::TestId;

pub(crate) struct Distances<'a> {
    pub graph: &'a Graph<'a>,
    starts: &'a [TestId],
    /// For each node, the fewest edges to a mark.
    steps: Vec<u32>,
}

const UNREACHED: u32 = u32::MAX;

impl<'a> Distances<'a> {
    /// `None` if no test leads to a change.
    pub(crate) fn of(analysis: &'a Analysis<'_>) -> Option<Self> {
        let graph = analysis.graphs.sides.head.as_ref()?;
        let mut queue: VecDeque<_> = marked(graph, &analysis.diff.marks, Side::Head).map(|(node, _)| node).collect();
        let mut steps = vec![UNREACHED; graph.len()];
        queue.iter().for_each(|node| steps[node.index()] = 0);
        while let Some(node) = queue.pop_front() {
            for &before in graph.predecessors(node) {
                if steps[before.index()] == UNREACHED {
                    steps[before.index()] = steps[node.index()] + 1;
                    queue.push_back(before);
                }
            }
        }
        Some(Self { graph, starts: &analysis.graphs.tests, steps })
    }

    /// The edges of a shortest way from a test to a change. Empty if no way was found.
    pub(crate) fn way(&self, test: TestId) -> impl Iterator<Item = Edge> {
        let onward = |node: NodeId| {
            let rest = self.steps[node.index()].checked_sub(1)?;
            self.graph.successors(node).find(|edge| self.steps[edge.target().index()] == rest)
        };
        let start = self.starts.binary_search(&test).ok().map(|start| self.graph.start(start));
        std::iter::successors(start.and_then(onward), move |edge| onward(edge.target()))
    }
}
