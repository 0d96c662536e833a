//! Lays what a test executed over the nodes of a graph.

use super::Reading;
use super::edits::Counterparts;
use crate::basics::sides::Side;
use crate::facts::{Facts, LocalId, NodeFlags, NodeKind, Referent, Usage};
use crate::graph::walk::Mask;
use crate::graph::{Graph, NodeId, Site};
use crate::recording::{Execution, RecordedTest, Recording};

/// Whether all of a node's code is one function. `{ f() {}, ...more }` is not: `f` may be what the spread gives.
pub(super) fn is_one_function(facts: &Facts<'_>, id: LocalId) -> bool {
    let flags = facts.node(id).flags;
    let stands_for_more = facts.refs_of(id).iter().any(|it| {
        it.usage.contains(Usage::DIRECT)
            && matches!(it.referent(), Referent::Node(other) if facts.node(other).kind != NodeKind::INSTANCE)
    });
    flags.contains(NodeFlags::CALLABLE) && !flags.contains(NodeFlags::REASSIGNED) && !stands_for_more
}

/// Whether the function on these lines ran, or another that shares one with it. `None` if that is not known.
pub(super) fn ran(execution: Option<Execution<'_>>, (first, last): (u32, u32)) -> Option<bool> {
    execution.map_or(Some(false), |execution| execution.ran_within(first, last))
}

/// The nodes of a graph that are one function, by the file of the recording that has them, with their lines there.
pub(super) struct Functions(Vec<(Option<u32>, Vec<Function>)>);

type Function = (NodeId, (u32, u32));

impl Functions {
    pub(super) fn of(since: Reading<'_, '_>, side: Side, graph: &Graph<'_>, recording: &Recording) -> Self {
        let (program, counterparts) = (&graph.program, Counterparts::of(since));
        let of_module = |module| {
            let (linked, mut functions) = (&program[module], Vec::new());
            let before = since.modules().base.snapshot().find(program.path(module));
            let before = before.and_then(|file| since.modules().base.get(file)).map(|it| it.facts());
            for node in linked.facts.ids().filter(|&node| is_one_function(&linked.facts, node)) {
                if let Some((facts, (_, same))) =
                    before.as_ref().zip(counterparts.in_base(side, linked.module.file, node))
                    && is_one_function(facts, same)
                {
                    functions
                        .push((program.id(Site { module, node }), (facts.node(same).line, facts.node(same).end_line)));
                }
            }
            (recording.file(program.path(module)), functions)
        };
        Self(program.ids().map(of_module).collect())
    }

    pub(super) fn mask(&self, recording: &Recording, test: &RecordedTest) -> Mask {
        let mut mask = Mask::default();
        for (file, functions) in &self.0 {
            let execution = file.and_then(|file| recording.execution(test, file));
            for &(node, lines) in functions {
                match ran(execution, lines) {
                    Some(true) => mask.entered.push(node),
                    Some(false) => mask.closed.push(node),
                    None => {}
                }
            }
        }
        mask
    }
}
