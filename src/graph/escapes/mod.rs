//! Follows flows backwards from the places where code may call methods unnamed, to the classes that get there.
//!
//! Each place that is asked about gets a node: "what is here escapes". A flow is a gate from its target's node to its
//! source's, which opens once the code that moves the value is reached. So an escape counts only for the tests that
//! run every step of it.

mod arrivals;
mod spots;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use self::arrivals::{FlowId, arrivals};
use self::spots::{Demand, Query, Spot, declared_spots, spots_of};
use super::EdgeKind;
use super::edges::Links;
use super::names::Names;
use super::program::{ClassSite, ModuleId, NodeId, Opening, Program, Site};
use crate::facts::{Flow, LocalId, Place, Ref, Referent, Usage};
use crate::modules::files_of;

/// The flows that arrive at each spot, as linked lists in one array.
#[derive(Default)]
struct Inflows {
    last: FxHashMap<u64, u32>,
    /// Each with the entry before it.
    flows: Vec<(FlowId, Option<u32>)>,
}

struct Search<'p, 'm> {
    program: &'p Program<'m>,
    names: &'p Names<'m>,
    inflows: &'p Inflows,
    first: usize,
    /// By the keys of the spot and the query.
    nodes: FxHashMap<u64, NodeId>,
    /// By node, from `first`.
    asked: Vec<(Spot, Query)>,
    links: Links,
}

/// It adds nodes after those of the names, and says how many.
pub(super) fn link<'m>(program: &Program<'m>, names: &Names<'m>) -> (Links, usize) {
    let by_module: Vec<_> = program.par_ids().map(|module| arrivals(program, module)).collect();
    let inflows = Inflows::new(by_module.iter().map(|it| &it.at_spots[..]).collect());
    let first = program.len() + names.len();
    let (nodes, asked, links) = Default::default();
    let mut search = Search { program, names, inflows: &inflows, first, nodes, asked, links };
    for (module, arrivals) in program.ids().zip(&by_module) {
        arrivals.outside.iter().for_each(|&(flow, query)| search.follow(flow, query, None));
        arrivals.unplaced.iter().for_each(|&flow| search.follow(flow, Query::UNPLACED, Some(names.any_package())));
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
    while let Some(&(spot, query)) = search.asked.get(next) {
        let node = NodeId::new(first + next);
        inflows.at(spot).for_each(|flow| search.follow(flow, query, Some(node)));
        search.open(node, spot, query);
        next += 1;
    }
    (search.links, next)
}

impl Inflows {
    fn new(by_module: Vec<&[(Spot, FlowId)]>) -> Self {
        let mut inflows = Self::default();
        let count: usize = by_module.iter().map(|arrivals| arrivals.len()).sum();
        // Most spots have several flows, and a smaller table is a faster one.
        inflows.last.reserve(count / 2);
        inflows.flows.reserve(count * 2);
        for &(spot, flow) in by_module.into_iter().flatten() {
            for spot in [Some(spot), spot.anywhere()].into_iter().flatten() {
                let before = inflows.last.insert(spot.key(), inflows.flows.len() as u32);
                inflows.flows.push((flow, before));
            }
        }
        inflows
    }

    fn at(&self, spot: Spot) -> impl Iterator<Item = FlowId> {
        let entry = |index: Option<u32>| Some(self.flows[index? as usize]);
        std::iter::successors(entry(self.last.get(&spot.key()).copied()), move |last| entry(last.1)).map(|it| it.0)
    }
}

impl Search<'_, '_> {
    /// `None` where nothing can be.
    fn node(&mut self, spot: Spot, query: Query) -> Option<NodeId> {
        let key = spot.key() | query.key();
        if let Some(&known) = self.nodes.get(&key) {
            return Some(known);
        }
        let has_parts = |site| self.program.class_at(site).is_some() || self.program.node(site).whole != LocalId::NONE;
        let is_empty = match spot {
            _ if !query.may_ask(spot) => true,
            Spot::Subclasses(_) | Spot::Exports(_) => false,
            _ if self.inflows.last.contains_key(&spot.key()) => false,
            Spot::Value(site) => !has_parts(site),
            _ => return spot.anywhere().zip(query.after_guess()).and_then(|(spot, query)| self.node(spot, query)),
        };
        if is_empty {
            return None;
        }
        let node = NodeId::new(self.first + self.asked.len());
        self.asked.push((spot, query));
        self.nodes.insert(key, node);
        Some(node)
    }

    /// Once the flow's code is reached, and `condition` too, `query` holds for what the flow brings.
    fn follow(&mut self, (module, index): FlowId, query: Query, condition: Option<NodeId>) {
        let program = self.program;
        let Flow { node, source, .. } = program[module].facts.flows[index as usize];
        let Some(query) = query.through(&source) else { return };
        let code = program.id(Site { module, node });
        let link = |links: &mut Links, target: Option<NodeId>| match (condition, target) {
            (Some(condition), Some(target)) => links.gates.push((condition, code, EdgeKind::Escape.to(target))),
            (None, Some(target)) => links.edges.push((code, EdgeKind::Escape.to(target))),
            (_, None) => {}
        };
        if source.place == Place::METHOD {
            return link(&mut self.links, self.names.get(source.name));
        }
        spots_of(program, module, &source, &mut |spot| {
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
            for method in program[class.module].facts.members_of(program.class(class).instance) {
                self.ask(from, Spot::Value(class.site(method.node)), query);
            }
        }
    }

    fn open_exports(&mut self, from: NodeId, module: ModuleId, query: Query) {
        let (program, facts) = (self.program, &self.program[module].facts);
        let exports = facts.members_of(LocalId::INIT).iter().map(|export| export.node);
        self.ask_declared(from, module, exports.chain(facts.exports_object()), query);
        for target in program.star_targets(module) {
            for source in files_of(std::slice::from_ref(target)).filter_map(|file| program.module_of(file)) {
                self.ask(from, Spot::Exports(source), query);
            }
        }
    }
}
