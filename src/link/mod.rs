//! Links the graphs of the tests that may come to a difference, and finishes the [`Diff`] with what only they show.
//!
//! Invariant: no later stage links a graph for the selection, or adds a mark.

mod bindings;
mod demands;
mod loads;
mod order;
mod tools;

use anyhow::Result;

pub(crate) use self::bindings::counterpart;
pub(crate) use self::loads::{Rewired, mock_requests};
pub(crate) use self::tools::changed_for_tools;
use crate::basics::sides::{Side, Sides};
use crate::diff::{Diff, Mark, Versions};
use crate::graph::{Facet, Graph, Memo, NodeId, Site, Start};
use crate::modules::Follow;
use crate::snapshot::FileId;
use crate::suites::{TestId, TestSet};

pub(crate) struct Graphs<'m> {
    /// The head's is absent if nothing leads to a difference, and the base's also if it would be the same or has no mark.
    pub sides: Sides<Option<Graph<'m>>>,
    /// The tests that lead to a difference, sorted. They are the graphs' first starts.
    pub tests: Vec<TestId>,
    /// The scripts of `tests.runners`, if one leads to a difference. They are the other starts.
    pub runners: Vec<FileId>,
    pub rewired: Vec<Rewired>,
}

/// A `memo` that other changes have filled saves time, and alters nothing.
pub(crate) fn link<'m>(versions: &Versions<'m>, mut diff: Diff, memo: Option<&mut Memo>) -> Result<(Graphs<'m>, Diff)> {
    let head = versions.modules.head;
    let (mut candidates, mut runners) = (TestSet::default(), Vec::new());
    for &side in diff.linked_sides() {
        candidates.add_all(&versions.tests_leading_to(side, diff.seeds(side), Follow::Link)?);
        let modules = versions.modules[side];
        let used = modules.closure(modules.project.runner_scripts().iter().copied(), Follow::Link, &[]);
        if diff.seeds(side).any(|seed| used.contains(seed.index())) {
            runners = head.project.runner_scripts().to_vec();
        }
    }
    let tests: Vec<_> = candidates.iter().filter(|&test| !head.project[test].is_type_test).collect();
    let starts = |side: Side| {
        let project = &versions.modules[side].project;
        let test = |&test| versions.same_test(side, test).map_or(Start::Absent, |same| Start::Test(&project[same]));
        let script =
            |&file| project.snapshot().find(head.path(file)).filter(|it| project.runner_scripts().contains(it));
        tests.iter().map(test).chain(runners.iter().map(|it| script(it).map_or(Start::Absent, Start::Runner))).collect()
    };
    let starts = Sides { base: starts(Side::Base), head: starts(Side::Head) };
    let walks_base = diff.may_mark_base(versions.modules);
    let mut sides = link_sides(versions, &diff, starts, walks_base, memo);
    let rewired = sides.map(Option::as_ref).transpose().map_or_else(Vec::new, |graphs| diff.add_linked(graphs));
    sides.base.take_if(|_| !walks_base);
    Ok((Graphs { sides, tests, runners, rewired }, diff))
}

/// Links the head, and the base too unless it would give the same graph.
fn link_sides<'m>(
    versions: &Versions<'m>,
    diff: &Diff,
    starts: Sides<Vec<Start<'_>>>,
    walks_base: bool,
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
    let files = Graph::files_for(head, &starts.head);
    let is_same = diff.is_same_graph
        || starts.base.iter().zip(&starts.head).all(starts_alike) && diff.is_same_within(versions.modules, &files);
    if is_same {
        return Sides { base: None, head: Some(Graph::link_after(memo, head, &files, &starts.head)) };
    }
    let (mut own, is_own) = (Memo::default(), memo.is_none());
    let memo = memo.unwrap_or(&mut own);
    let base_files = Graph::files_for(base, &starts.base);
    let base = match walks_base {
        true => Graph::link_after(Some(memo), base, &base_files, &starts.base),
        false => Graph::of_loads(memo, base, &base_files),
    };
    if is_own {
        memo.expect_last_link();
    }
    Sides { base: Some(base), head: Some(Graph::link_after(Some(memo), head, &files, &starts.head)) }
}

/// The marks that lie in one side's graph, with their nodes.
pub(crate) fn marked<'d>(
    graph: &'d Graph<'_>,
    marks: &'d [Mark],
    side: Side,
) -> impl Iterator<Item = (NodeId, &'d Mark)> {
    marks.iter().filter(move |mark| mark.side == side).filter_map(|mark| {
        let (program, module) = (&graph.program, graph.program.module_of(mark.file)?);
        Some((mark.node.map_or(program.facet(module, Facet::Surface), |node| program.id(Site { module, node })), mark))
    })
}
