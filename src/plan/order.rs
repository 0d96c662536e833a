//! How near each test is to the change. The nearest are the likeliest to fail, so they run first.

use std::collections::VecDeque;

use crate::basics::sides::Side;
use crate::graph::{Adjacency, Graph, NodeId};
use crate::link::marked;
use crate::pipeline::Analysis;
use crate::suites::TestId;

/// The selected files, nearest to the change first.
pub(super) fn nearest_first(analysis: &Analysis<'_>) -> Vec<String> {
    let mut selected: Vec<_> = analysis.scope.tests.iter().collect();
    let distance = distances(analysis);
    selected.sort_by_key(|&test| distance(test));
    selected.into_iter().map(|test| analysis.test_path(test).to_owned()).collect()
}

/// How many steps lie between a test and the nearest change. Tests selected otherwise get 0.
pub(super) fn distances(analysis: &Analysis<'_>) -> impl Fn(TestId) -> u32 {
    let graph = analysis.graphs.sides.head.as_ref();
    let steps = graph.map(|graph| steps_to(graph, marked(graph, &analysis.diff, Side::Head).map(|(node, _)| node)));
    move |test| match (graph.zip(steps.as_ref()), analysis.graphs.tests.binary_search(&test)) {
        // When everything runs, the tests that reach the change still come first.
        _ if !analysis.scope.selects() && !analysis.selection.tests.contains(test) => u32::MAX,
        (Some((graph, steps)), Ok(start)) => steps[graph.start(start).index()],
        _ => 0,
    }
}

/// For each node, the fewest edges to any of `targets`. A method counts as one step from its class.
fn steps_to(graph: &Graph<'_>, targets: impl Iterator<Item = NodeId>) -> Vec<u32> {
    let successors = |node| {
        let named = graph.gates(node).iter().filter(|gate| graph.is_name(gate.other)).map(|gate| &gate.edge);
        graph.edges(node).iter().chain(named).map(move |edge| (edge.target(), node))
    };
    let predecessors = Adjacency::new(graph.len(), || (0..graph.len()).map(NodeId::new).flat_map(successors));
    let (mut steps, mut queue) = (vec![u32::MAX; graph.len()], VecDeque::from_iter(targets));
    queue.iter().for_each(|node| steps[node.index()] = 0);
    while let Some(node) = queue.pop_front() {
        for &before in predecessors.of(node) {
            if steps[before.index()] == u32::MAX {
                steps[before.index()] = steps[node.index()] + 1;
                queue.push_back(before);
            }
        }
    }
    steps
}
