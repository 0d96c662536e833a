//! Finds the tests that may reach a change by a way on which the search for escapes lost track of a value.
//!
//! Such ways are covered for a test that uses a package. To cover them for the others too would select far more than
//! they ever run, so those earn a caveat.

use crate::basics::sides::Side;
use crate::basics::sparse::SparseSet;
use crate::diff::{CauseId, Diff};
use crate::facts::Name;
use crate::graph::walk;
use crate::link::{Graphs, marked};
use crate::suites::TestSet;

/// The walk that selects watches these too.
pub(super) const SIGNS: [Name; 2] = [Name::LOST_TRACK, Name::ANY_PACKAGE];

/// The starts that lose track of a value and use no package, given those that reach each of [`SIGNS`].
pub(super) fn unsure_starts(mut by_sign: Vec<SparseSet>) -> SparseSet {
    let covered = by_sign.swap_remove(1);
    by_sign[0].remove_all(&covered);
    by_sign.swap_remove(0)
}

/// For each cause, the `unsure` tests that are not `selected`, and would be if they used a package.
pub(super) fn among(
    unsure: &SparseSet,
    selected: &TestSet,
    graphs: &Graphs<'_>,
    diff: &Diff,
    side: Side,
) -> Vec<(CauseId, TestSet)> {
    let is_left_out = |start: &usize| graphs.tests.get(*start).is_some_and(|&test| !selected.contains(test));
    let starts: Vec<_> = unsure.ones().filter(is_left_out).collect();
    let Some(graph) = graphs.sides[side].as_ref().filter(|_| !starts.is_empty()) else { return Vec::new() };
    let watched: Vec<_> = marked(graph, &diff.marks, side).map(|(node, mark)| (node, mark.cause.index())).collect();
    let by_cause = walk::reaching_if(graph, graph.fixed_name(Name::ANY_PACKAGE), &starts, &watched, diff.causes.len());
    let tests = |places: &SparseSet| places.ones().map(|place| graphs.tests[starts[place]]).collect();
    let reached = by_cause.iter().enumerate().filter(|(_, places)| !places.is_empty());
    reached.map(|(cause, places)| (CauseId::new(cause), tests(places))).collect()
}
