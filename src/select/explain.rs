//! Says how a test comes to a change, or how near it gets.

use serde::Serialize;

use super::{Selection, marked};
use crate::basics::sides::Side;
use crate::diff::{CauseId, Diff};
use crate::facts::{LocalId, ModuleFlags, NodeKind};
use crate::graph::walk::{Arrival, trace};
use crate::graph::{Graph, NodeId, Site};

/// A place that a test's code comes to.
#[derive(Clone, Serialize)]
pub(crate) struct Step {
    pub path: String,
    pub line: u32,
    pub declaration: String,
    /// Why it follows from the step before, where that is no plain reference.
    pub note: Option<String>,
}

/// How a test falls short of a change.
pub(crate) struct Miss {
    pub cause: CauseId,
    pub reason: Option<String>,
}

struct Walked<'g, 'm> {
    graph: &'g Graph<'m>,
    arrivals: Vec<Option<Arrival>>,
}

impl<'m> Selection<'m> {
    fn walked(&self, test: usize, side: Side) -> Option<Walked<'_, 'm>> {
        let graph = self.graphs[side].as_ref()?;
        Some(Walked { graph, arrivals: trace(graph, graph.start(self.candidates.binary_search(&test).ok()?)) })
    }

    /// The shortest path from a test's code to a marked node, with that node's cause and the side that it is on.
    pub(crate) fn path(&self, diff: &Diff, test: usize) -> Option<(Vec<Step>, CauseId, Side)> {
        Side::BOTH.into_iter().find_map(|side| {
            let walked = self.walked(test, side)?;
            let reached = marked(walked.graph, diff, side)
                .filter_map(|(node, mark)| Some((walked.arrivals[node.index()]?.order, node, mark.cause)));
            let (_, node, cause) = reached.min()?;
            Some((walked.steps_to(node), cause, side))
        })
    }

    /// The changes in modules that a test loads and does not reach, nearest first.
    pub(crate) fn misses(&self, diff: &Diff, test: usize) -> Vec<Miss> {
        let mut misses = Vec::new();
        for (side, walked) in Side::BOTH.into_iter().filter_map(|side| Some((side, self.walked(test, side)?))) {
            let program = &walked.graph.program;
            for (site, mark) in
                marked(walked.graph, diff, side).filter_map(|(node, mark)| Some((program.site(node)?, mark)))
            {
                if walked.reaches(program.init(site.module)) && !misses.iter().any(|it: &Miss| it.cause == mark.cause) {
                    misses.push(Miss { cause: mark.cause, reason: walked.shortfall(site) });
                }
            }
        }
        misses.sort_by_key(|miss| miss.reason.is_none());
        misses
    }
}

impl Walked<'_, '_> {
    fn reaches(&self, node: NodeId) -> bool {
        self.arrivals[node.index()].is_some()
    }

    fn label(&self, site: Site) -> String {
        self.graph.program[site.module].facts.label(site.node)
    }

    /// The nearest piece of code on the way back from a node, as `label (path:line)`.
    fn code_before(&self, mut node: NodeId, skip: impl Fn(Site) -> bool) -> String {
        let program = &self.graph.program;
        loop {
            match (program.site(node).filter(|&site| !skip(site)), self.arrivals[node.index()]) {
                (Some(site), _) => {
                    return format!("{} ({}:{})", self.label(site), program.path(site.module), program.node(site).line);
                }
                (None, Some(arrival)) if arrival.from != node => node = arrival.from,
                _ => return "the test".to_owned(),
            }
        }
    }

    fn steps_to(&self, target: NodeId) -> Vec<Step> {
        let program = &self.graph.program;
        let arrivals =
            std::iter::successors(self.arrivals[target.index()].map(|it| (target, it)), |(node, arrival)| {
                Some((arrival.from, self.arrivals[arrival.from.index()].filter(|_| arrival.from != *node)?))
            });
        let mut steps: Vec<Step> = Vec::new();
        for (node, arrival) in arrivals.collect::<Vec<_>>().into_iter().rev() {
            let Some((module, local)) = program.locate(node) else { continue };
            let site = Site { module, node: local.unwrap_or(LocalId::INIT) };
            let is_plumbing = local.is_none() || matches!(program.node(site).kind, NodeKind::EXPORT | NodeKind::ALIAS);
            let is_start = steps.is_empty() && site.node == LocalId::INIT;
            let step = Step {
                path: program.path(module).to_owned(),
                line: program.node(site).line,
                declaration: if local.is_some() { self.label(site) } else { "(exports)".to_owned() },
                note: local.and_then(|_| self.note(site, arrival)),
            };
            let is_repeat =
                steps.last().is_some_and(|last| (&last.path, &last.declaration) == (&step.path, &step.declaration));
            if !is_repeat && (node == target || !is_plumbing && !is_start) {
                steps.push(step);
            }
        }
        steps
    }

    fn note(&self, site: Site, arrival: Arrival) -> Option<String> {
        let program = &self.graph.program;
        let (node, from) = (program.node(site), program.site(arrival.from));
        let name = program[site.module].facts.text(node.label);
        let inputs = || [Some(arrival.from), arrival.with].into_iter().flatten();
        if let Some(key) = inputs().find(|&input| self.graph.is_name(input)) {
            let used = self.code_before(key, |_| false);
            let class = program.id(Site { node: node.parent, ..site });
            let made =
                self.code_before(class, |it| matches!(program.node(it).kind, NodeKind::INSTANCE | NodeKind::WHOLE));
            return Some(match key == arrival.from {
                true => format!("`{name}` is named in {used}; its class comes from {made}"),
                false => format!("`{name}` is named in {used}"),
            });
        }
        let pieces = &self.graph.pieces[site.module.index()];
        let piece = pieces.binary_search_by_key(&site.node, |piece| piece.node).ok().map(|index| &pieces[index]);
        let state = inputs()
            .filter_map(|input| program.site(input))
            .find(|input| piece.is_some_and(|piece| piece.state.contains(input)));
        match (state, node.kind) {
            (Some(state), _) => {
                let user =
                    self.code_before(program.id(state), |it| it == state || program.node(it).kind == NodeKind::WHOLE);
                Some(format!("registered in {}, which the test uses in {user}", self.label(state)))
            }
            (None, NodeKind::INIT) => {
                (!program[site.module].facts.has(ModuleFlags::OPAQUE)).then(|| "loaded".to_owned())
            }
            (None, NodeKind::METHOD) if from.is_none() => {
                Some("any method of its class may be called unnamed".to_owned())
            }
            (None, NodeKind::METHOD) => Some("comes with its class".to_owned()),
            (None, _) if from.is_some_and(|from| from.node == LocalId::INIT) => Some("runs on load".to_owned()),
            _ => None,
        }
    }

    fn shortfall(&self, site: Site) -> Option<String> {
        let (program, facts) = (&self.graph.program, &self.graph.program[site.module].facts);
        let node = facts.node(site.node);
        let parent = Site { node: node.parent.get()?, ..site };
        let name = facts.text(node.label);
        let class =
            facts.class_of(parent.node).map(|class| Site { node: facts.classes[class.index()].definition, ..site });
        match node.kind {
            NodeKind::METHOD if self.reaches(program.id(parent)) => {
                Some(format!("reaches `{}`, never names `{name}`", self.label(class?)))
            }
            NodeKind::METHOD | NodeKind::INSTANCE if self.reaches(program.id(class?)) => {
                Some(format!("reaches `{}`, never makes an instance of it", self.label(class?)))
            }
            NodeKind::EXPORT | NodeKind::METHOD => None,
            _ => self
                .reaches(program.id(parent))
                .then(|| format!("reaches `{}`, never uses `{}`", self.label(parent), self.label(site))),
        }
    }
}
