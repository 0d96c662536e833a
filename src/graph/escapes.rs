//! Follows flows backwards from the places where code may call methods unnamed, to the classes that get there.
//!
//! Each place that is asked about gets a node: "what is here escapes". A flow is a gate from its target's node to its
//! source's, which opens once the code that moves the value is reached. So an escape counts only for the tests that
//! run every step of it.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::EdgeKind;
use super::edges::Links;
use super::lookup::{Entity, Found};
use super::program::{ClassSite, ModuleId, NodeId, Opening, Program, Site};
use crate::facts::{
    Flow, FlowSource, FlowTarget, LocalId, Name, NodeFlags, NodeKind, Place, Portion, Ref, Referent, Usage,
};
use crate::modules::files_of;

/// Packages that compare values, and call none of their methods that a test does not name.
const ASSERTION_PACKAGES: [&str; 4] = ["assert", "assert/strict", "chai", "expect"];

/// A [`Place`], once references are followed.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Spot {
    Value(NodeId),
    /// The class whose instance node this is, and each subclass that is reached.
    Subclasses(NodeId),
    Exports(ModuleId),
    Property(Name),
    Local(ModuleId, u32),
    Argument(NodeId, u8),
    MethodArgument(Name, u8),
}

/// What unseen code does with a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Demand {
    /// Reaches its fields or its methods.
    Open(Opening),
    /// The same, for what it holds as well.
    OpenContents(Opening),
    /// Calls all that it can get to, and does the same with the results.
    Anything,
}

impl Demand {
    /// What is asked of a flow's source, when this is asked of its target.
    fn through(self, portion: Portion) -> Option<Self> {
        match (self, portion) {
            (Self::Open(_), Portion::WRAPPED) => None,
            (Self::Open(opening), Portion::CONTENTS) => Some(Self::OpenContents(opening)),
            _ => Some(self),
        }
    }
}

/// A flow, by its module and its number there.
type FlowId = (ModuleId, u32);

/// Where one module's flows go.
#[derive(Default)]
struct Arrivals {
    at_spots: Vec<(Spot, FlowId)>,
    outside: Vec<(FlowId, Demand)>,
    /// To a receiver or a function that cannot be placed, and so may be a package's.
    unplaced: Vec<FlowId>,
}

struct Search<'p, 'm> {
    program: &'p Program<'m>,
    first: usize,
    nodes: FxHashMap<(Spot, Demand), NodeId>,
    /// By node, from `first`.
    asked: Vec<(Spot, Demand)>,
    links: Links,
}

/// `uses_package` is reached by the tests that use any package. It adds nodes from `first` on, and says how many.
pub(super) fn link(program: &Program<'_>, uses_package: NodeId, first: usize) -> (Links, usize) {
    let by_module: Vec<_> = program.par_ids().map(|module| arrivals(program, module)).collect();
    let mut inflows: Vec<_> = by_module.iter().flat_map(|it| it.at_spots.iter().copied()).collect();
    inflows.par_sort_unstable();

    let mut search = Search { program, first, nodes: FxHashMap::default(), asked: Vec::new(), links: Links::default() };
    for (module, arrivals) in program.ids().zip(&by_module) {
        arrivals.outside.iter().for_each(|&(flow, demand)| search.follow(flow, demand, None));
        arrivals.unplaced.iter().for_each(|&flow| search.follow(flow, Demand::Anything, Some(uses_package)));
        for entry in &program[module].module.named.entries {
            if let Some(run) = program.module_of(entry.file) {
                let exports = search.node(Spot::Exports(run), Demand::Anything);
                search.edge(program.id(Site { module, node: entry.node }), exports);
            }
        }
    }
    let mut next = 0;
    while let Some(&(spot, demand)) = search.asked.get(next) {
        let node = NodeId::new(first + next);
        let rest = &inflows[inflows.partition_point(|(at, _)| *at < spot)..];
        rest.iter().take_while(|(at, _)| *at == spot).for_each(|&(_, flow)| search.follow(flow, demand, Some(node)));
        search.open(node, spot, demand);
        next += 1;
    }
    (search.links, next)
}

fn arrivals(program: &Program<'_>, module: ModuleId) -> Arrivals {
    let (facts, mut found) = (&program[module].facts, Arrivals::default());
    for (index, flow) in facts.flows.iter().enumerate() {
        let (id, target) = ((module, index as u32), &flow.target);
        match target.place {
            Place::PROPERTY => found.at_spots.push((Spot::Property(target.name), id)),
            Place::LOCAL => found.at_spots.push((Spot::Local(module, target.local()), id)),
            Place::OWN_ARGUMENT => found.at_spots.push((Spot::MethodArgument(target.name, target.position), id)),
            Place::ENUMERATED => found.outside.push((id, Demand::Open(Opening::Fields))),
            Place::INDEXED => found.outside.push((id, Demand::Open(Opening::Methods))),
            Place::VALUE => program.follow_ref(module, &target.reference(), &mut |at: Found<'_>| {
                if let Entity::Node(site) = at.entity {
                    found.at_spots.push((Spot::Value(program.id(site)), id));
                    found.at_spots.extend(member_name(program, site).map(|name| (Spot::Property(name), id)));
                }
            }),
            Place::ARGUMENT | Place::METHOD_ARGUMENT => add_argument(program, id, target, &mut found),
            _ => found.outside.push((id, Demand::Anything)),
        }
    }
    found
}

/// The name by which a node is read from any object.
fn member_name(program: &Program<'_>, site: Site) -> Option<Name> {
    let node = program.node(site);
    let is_member = node.parent != LocalId::NONE && !matches!(node.kind, NodeKind::INSTANCE | NodeKind::WHOLE);
    is_member.then_some(node.name)
}

fn add_argument(program: &Program<'_>, id: FlowId, target: &FlowTarget, found: &mut Arrivals) {
    let (facts, callee) = (&program[id.0].facts, target.reference());
    if let Referent::Import(import) = callee.referent() {
        let specifier = facts.text(facts.requests[facts.imports[import.index()].request.index()].specifier);
        if ASSERTION_PACKAGES.contains(&specifier.trim_start_matches("node:")) {
            return;
        }
    }
    let by_name = (Spot::MethodArgument(target.name, target.position), id);
    if callee.referent() == Referent::Global {
        found.at_spots.extend((target.name != Name::NONE).then_some(by_name));
        return match target.place {
            Place::ARGUMENT => found.outside.push((id, Demand::Anything)),
            _ => found.unplaced.push(id),
        };
    }
    let is_direct = target.place == Place::ARGUMENT;
    program.origins(id.0, &callee, Usage::NEW | Usage::CALL, &mut |at| {
        let Entity::Node(site) = at.entity else {
            // `export const cache = new Map()` is as foreign here as `new WebSocket()`.
            let may_be_collection = crate::facts::code::builtins::method(target.name).is_some();
            return match at.entity {
                Entity::Module(_) => found.at_spots.push(by_name),
                _ if may_be_collection => found.unplaced.push(id),
                _ => found.outside.push((id, Demand::Anything)),
            };
        };
        let argument = |node| (Spot::Argument(node, target.position), id);
        match program.class_at(site) {
            // A class without a constructor passes its arguments up.
            Some(class) if is_direct && at.rest.is_empty() => {
                found.at_spots.extend(program.lineage(class).map(|class| argument(program.instance(class))))
            }
            None if is_direct && at.rest.is_empty() && program.node(site).flags.contains(NodeFlags::CALLABLE) => {
                found.at_spots.push(argument(program.id(site)))
            }
            class => {
                found.at_spots.extend((target.name != Name::NONE).then_some(by_name));
                found.unplaced.extend(class.is_none().then_some(id));
            }
        }
        // What it inherits from a package may be what is called.
        let is_foreign = program.class_at(site).and_then(|class| program.info(class)).is_some_and(|it| it.is_foreign);
        found.unplaced.extend(is_foreign.then_some(id));
    });
}

impl Search<'_, '_> {
    fn node(&mut self, spot: Spot, demand: Demand) -> NodeId {
        *self.nodes.entry((spot, demand)).or_insert_with(|| {
            self.asked.push((spot, demand));
            NodeId::new(self.first + self.asked.len() - 1)
        })
    }

    /// Once the flow's code is reached, and `condition` too, `demand` holds for what the flow brings.
    fn follow(&mut self, (module, index): FlowId, demand: Demand, condition: Option<NodeId>) {
        let program = self.program;
        let Flow { node, source, .. } = program[module].facts.flows[index as usize];
        let (Some(demand), code) = (demand.through(source.portion), program.id(Site { module, node })) else { return };
        spots_of(program, module, &source, &mut |spot| {
            let target = self.node(spot, demand);
            match condition {
                Some(condition) => self.links.gates.push((condition, code, EdgeKind::Escape.to(target))),
                None => self.edge(code, target),
            }
        });
    }

    fn edge(&mut self, from: NodeId, to: NodeId) {
        self.links.edges.push((from, EdgeKind::Escape.to(to)));
    }

    fn ask(&mut self, from: NodeId, spot: Spot, demand: Demand) {
        let target = self.node(spot, demand);
        self.edge(from, target);
    }

    /// What a demand means for a class, and for the members of an object or a module.
    fn open(&mut self, from: NodeId, spot: Spot, demand: Demand) {
        let program = self.program;
        let (site, is_downward) = match spot {
            Spot::Value(node) if let Some(site) = program.site(node) => (site, false),
            Spot::Subclasses(node) if let Some(site) = program.site(node) => (site, true),
            Spot::Exports(module) if !matches!(demand, Demand::Open(_)) => {
                return self.open_exports(from, module, demand);
            }
            _ => return,
        };
        if let Some(class) = program.class_at(site) {
            self.open_class(from, class, demand, is_downward);
        }
        if !matches!(demand, Demand::Open(_)) && program.node(site).whole != LocalId::NONE {
            let members = program[site.module].facts.members_of(site.node).iter().map(|member| member.node);
            for node in members.chain([program.node(site).whole]) {
                let own = Ref::new(Referent::Node(node), &[], Usage::empty());
                declared_spots(program, site.module, &own, &mut |spot| self.ask(from, spot, demand));
            }
        }
    }

    fn open_class(&mut self, from: NodeId, class: ClassSite, demand: Demand, is_downward: bool) {
        let program = self.program;
        // A mixin's base flows to the instance node.
        self.ask(from, Spot::Value(program.instance(class)), demand);
        let (Demand::Open(opening) | Demand::OpenContents(opening)) = demand else {
            [Opening::Methods, Opening::Itself]
                .into_iter()
                .for_each(|it| self.edge(from, program.opening(class, it, is_downward)));
            for class in program.lineage(class) {
                for method in program[class.module].facts.members_of(program.class(class).instance) {
                    self.ask(from, Spot::Value(program.id(class.site(method.node))), demand);
                }
            }
            return;
        };
        self.edge(from, program.opening(class, opening, is_downward));
    }

    fn open_exports(&mut self, from: NodeId, module: ModuleId, demand: Demand) {
        let (program, facts) = (self.program, &self.program[module].facts);
        for node in facts.members_of(LocalId::INIT).iter().map(|export| export.node).chain(facts.exports_object()) {
            let export = Ref::new(Referent::Node(node), &[], Usage::empty());
            declared_spots(program, module, &export, &mut |spot| self.ask(from, spot, demand));
        }
        for target in program.star_targets(module) {
            for source in files_of(std::slice::from_ref(target)).filter_map(|file| program.module_of(file)) {
                self.ask(from, Spot::Exports(source), demand);
            }
        }
    }
}

fn spots_of(program: &Program<'_>, module: ModuleId, source: &FlowSource, visit: &mut dyn FnMut(Spot)) {
    match (source.place, source.reference().referent()) {
        (Place::PROPERTY, _) => visit(Spot::Property(source.name)),
        (Place::LOCAL, _) => visit(Spot::Local(module, source.local())),
        (Place::METHOD_ARGUMENT, _) => visit(Spot::MethodArgument(source.name, source.position)),
        (Place::THIS, Referent::Node(node)) => visit(Spot::Subclasses(program.id(Site { module, node }))),
        (Place::ARGUMENT, Referent::Node(node)) => {
            let function = Site { module, node };
            visit(Spot::Argument(program.id(function), source.position));
            member_name(program, function)
                .into_iter()
                .for_each(|name| visit(Spot::MethodArgument(name, source.position)));
        }
        _ => declared_spots(program, module, &source.reference(), visit),
    }
}

fn declared_spots(program: &Program<'_>, module: ModuleId, reference: &Ref, visit: &mut dyn FnMut(Spot)) {
    program.follow_ref(module, reference, &mut |found: Found<'_>| match (found.entity, found.rest.last()) {
        (Entity::Node(_), Some(&name)) => visit(Spot::Property(name)),
        (Entity::Node(site), None) => visit(Spot::Value(program.id(site))),
        (Entity::Module(module), _) => visit(Spot::Exports(module)),
        (Entity::Foreign | Entity::Missing, _) => {}
    });
}
