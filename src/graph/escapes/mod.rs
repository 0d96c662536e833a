//! Follows flows backwards from the places where code may call methods unnamed, to the classes that get there.
//!
//! Each place that is asked about gets a node: "what is here escapes". A flow is a gate from its target's node to its
//! source's, which opens once the code that moves the value is reached. So an escape counts only for the tests that
//! run every step of it.

mod arrivals;
mod inflows;
mod spots;

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use self::arrivals::{FlowId, Which, arrivals};
use self::inflows::Inflows;
use self::spots::{Demand, Query, Spot, declared_spots, spots_of};
use super::edges::Links;
use super::names::Names;
use super::program::{ClassSite, ModuleId, NodeId, Opening, Program, Site};
use super::{Adjacency, Edge, EdgeKind};
use crate::facts::{FlowSource, LocalId, Place, Ref, Referent, Usage};
use crate::modules::files_of;

struct Search<'p, 'm> {
    program: &'p Program<'m>,
    names: &'p Names<'m>,
    inflows: Inflows,
    first: usize,
    /// By node, from `first`.
    questions: Vec<Question>,
    links: Links,
}

/// What one node stands for.
#[derive(Clone, Copy)]
struct Question {
    spot: Spot,
    query: Query,
    flows: inflows::Cursor,
    /// The question that was put to the same spot before this one.
    earlier: Option<NodeId>,
}

/// It adds nodes after those of the names, and says how many.
pub(super) fn link<'m>(program: &Program<'m>, names: &Names<'m>) -> (Links, usize) {
    let (links, places) = search(program, names);
    without_dead_ends(links, places)
}

/// Gives the nodes of the places that were asked about, too.
fn search<'m>(program: &Program<'m>, names: &Names<'m>) -> (Links, Range<usize>) {
    let mut by_module: Vec<_> = program.par_ids().map(|module| arrivals(program, module)).collect();
    let inflows = Inflows::new(by_module.iter_mut().map(|it| std::mem::take(&mut it.at_spots)).collect());
    let first = program.len() + names.len();
    // Room that is not used costs nothing, while a list that grows leaves its old copies behind.
    let room: usize = program.ids().map(|module| program[module].facts.sources.len()).sum();
    let links = Links { edges: Vec::with_capacity(room / 4), gates: Vec::with_capacity(room), ..Links::default() };
    let mut search = Search { program, names, inflows, first, questions: Vec::with_capacity(room / 4), links };
    for (module, arrivals) in program.ids().zip(by_module) {
        arrivals.outside.iter().for_each(|&(flow, query)| search.follow(flow, Which::All, query, None));
        for (flow, which) in arrivals.unplaced {
            search.follow(flow, which, Query::UNPLACED, Some(names.any_package()));
        }
        for entry in &program[module].module.named.entries {
            if let Some(run) = program.module_of(entry.file) {
                search.ask(program.id(Site { module, node: entry.node }), Spot::Exports(run), Query::HANDED_OVER);
            }
        }
        // A package's base class sees the fields of its subclasses.
        for instance in program.heirs_of_packages(module) {
            search.ask(program.id(instance), Spot::Value(instance), Query::HANDED_OVER);
        }
    }
    let mut next = 0;
    while let Some(&Question { spot, query, mut flows, .. }) = search.questions.get(next) {
        let node = NodeId::new(first + next);
        while let Some(flow) = search.inflows.next(&mut flows) {
            search.follow(flow, Which::All, query, Some(node));
        }
        search.open(node, spot, query);
        next += 1;
    }
    (search.links, first..first + next)
}

/// Most places hold no class. This drops those of `places` that lead to none, and numbers the rest anew.
fn without_dead_ends(mut links: Links, places: Range<usize>) -> (Links, usize) {
    let place = |node: NodeId| node.index().checked_sub(places.start);
    // A gate's second input is always code.
    let steps = || {
        let gates = links.gates.iter().map(|&(from, _, edge)| (from, edge));
        links.edges.iter().copied().chain(gates).filter_map(|(from, edge)| Some((place(from)?, place(edge.target()))))
    };
    // One more list holds the places that lead straight to a class.
    let before = Adjacency::new(places.len() + 1, || {
        steps().map(|(from, to)| (NodeId::new(to.unwrap_or(places.len())), NodeId::new(from)))
    });
    let (mut is_live, mut pending) = (FixedBitSet::with_capacity(places.len()), vec![NodeId::new(places.len())]);
    while let Some(node) = pending.pop() {
        pending.extend(before.of(node).iter().filter(|from| !is_live.put(from.index())));
    }
    let mut numbers = vec![None; places.len()];
    is_live.ones().zip(places.start..).for_each(|(old, new)| numbers[old] = Some(NodeId::new(new)));
    let renumber = |from: &mut NodeId, edge: &mut Edge| {
        let new = |node| place(node).map_or(Some(node), |at| numbers[at]);
        new(*from).zip(new(edge.target())).map(|(start, end)| (*from, *edge) = (start, edge.kind().to(end))).is_some()
    };
    links.edges.retain_mut(|(from, edge)| renumber(from, edge));
    links.gates.retain_mut(|(from, _, edge)| renumber(from, edge));
    links.shrink_to_fit();
    (links, is_live.count_ones(..))
}

impl Search<'_, '_> {
    /// `None` where nothing can be.
    fn node(&mut self, spot: Spot, query: Query) -> Option<NodeId> {
        let program = self.program;
        let has_parts = |site| program.class_at(site).is_some() || program.node(site).whole != LocalId::NONE;
        let known = match spot {
            _ if !query.may_ask(spot) => return None,
            Spot::Subclasses(_) | Spot::Exports(_) => self.inflows.entry(spot),
            Spot::Value(site) if has_parts(site) => self.inflows.entry(spot),
            _ => match self.inflows.find(spot) {
                Some(known) => known,
                None => {
                    return spot.anywhere().zip(query.after_guess()).and_then(|(spot, query)| self.node(spot, query));
                }
            },
        };
        let question = |node: &NodeId| self.questions[node.index() - self.first];
        let mut asked = std::iter::successors(known.last_asked, |node| question(node).earlier);
        let found = asked.find(|node| question(node).query == query);
        found.or_else(|| {
            let node = NodeId::new(self.first + self.questions.len());
            let earlier = known.last_asked.replace(node);
            self.questions.push(Question { spot, query, flows: known.flows, earlier });
            Some(node)
        })
    }

    /// Once the flow's code is reached, and `condition` too, `query` holds for what the flow brings.
    fn follow(&mut self, (module, index): FlowId, which: Which, query: Query, condition: Option<NodeId>) {
        let facts = &self.program[module].facts;
        let site = Site { module, node: facts.flows[index as usize].node };
        for source in facts.sources_of(index as usize).iter().filter(|source| which.has(source)) {
            query.through(source).into_iter().for_each(|query| self.follow_source(site, source, query, condition));
        }
    }

    fn follow_source(&mut self, site: Site, source: &FlowSource, query: Query, condition: Option<NodeId>) {
        let (program, code) = (self.program, self.program.id(site));
        let link = |links: &mut Links, target: Option<NodeId>| match (condition, target) {
            (Some(condition), Some(target)) => links.gates.push((condition, code, EdgeKind::Escape.to(target))),
            (None, Some(target)) => links.edges.push((code, EdgeKind::Escape.to(target))),
            (_, None) => {}
        };
        if source.place == Place::METHOD {
            return link(&mut self.links, self.names.get(source.name));
        }
        spots_of(program, site.module, source, &mut |spot| {
            let target = self.node(spot, query);
            link(&mut self.links, target);
        });
    }

    fn edge(&mut self, from: NodeId, to: NodeId) {
        self.links.edges.push((from, EdgeKind::Escape.to(to)));
    }

    fn ask(&mut self, from: NodeId, spot: Spot, query: Query) {
        self.node(spot, query).into_iter().for_each(|target| self.edge(from, target));
    }

    /// What a query means for a name in other modules, for a class, and for the members of an object or a module.
    fn open(&mut self, from: NodeId, spot: Spot, query: Query) {
        let (program, is_deep) = (self.program, !matches!(query.demand, Demand::Open(_)));
        if let Some((spot, query)) = spot.anywhere().zip(query.after_guess()) {
            return self.ask(from, spot, query);
        }
        let (site, is_downward) = match spot {
            Spot::Value(site) => (site, false),
            Spot::Subclasses(site) => (site, true),
            Spot::Exports(module) if is_deep => return self.open_exports(from, module, query),
            _ => return,
        };
        if let Some(class) = program.class_at(site) {
            self.open_class(from, class, query, is_downward);
        }
        if is_deep && program.node(site).whole != LocalId::NONE {
            let members = program[site.module].facts.members_of(site.node).iter().map(|member| member.node);
            self.ask_declared(from, site.module, members.chain([program.node(site).whole]), query);
        }
    }

    fn ask_declared(&mut self, from: NodeId, module: ModuleId, nodes: impl Iterator<Item = LocalId>, query: Query) {
        for node in nodes {
            let own = Ref::new(Referent::Node(node), &[], Usage::empty());
            declared_spots(self.program, module, &own, &mut |spot| self.ask(from, spot, query));
        }
    }

    fn open_class(&mut self, from: NodeId, class: ClassSite, query: Query, is_downward: bool) {
        let program = self.program;
        // A mixin's base, and what the fields hold, flow to the instance node.
        self.ask(from, Spot::Value(class.site(program.class(class).instance)), query);
        if let Demand::Open(opening) | Demand::OpenContents(opening) = query.demand {
            return self.edge(from, program.opening(class, opening, is_downward));
        }
        self.edge(from, program.opening(class, Opening::Methods, is_downward));
        self.edge(from, program.opening(class, Opening::Itself, is_downward));
        let Some(query) = query.after_guess() else { return };
        for class in program.lineage(class) {
            for method in program.methods(class) {
                self.ask(from, Spot::Value(class.site(method.node)), query);
            }
        }
    }

    fn open_exports(&mut self, from: NodeId, module: ModuleId, query: Query) {
        let (program, facts) = (self.program, &self.program[module].facts);
        let exports = facts.members_of(LocalId::INIT).iter().map(|export| export.node);
        self.ask_declared(from, module, exports.chain(facts.exports_object()), query);
        for target in program[module].module.star_targets() {
            for source in files_of(std::slice::from_ref(target)).filter_map(|file| program.module_of(file)) {
                self.ask(from, Spot::Exports(source), query);
            }
        }
    }
}
