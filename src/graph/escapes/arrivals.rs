//! Says where each flow of a module goes: to a spot of the repository, to unseen code, or to either.

use std::num::NonZero;

use super::inflows::Row;
use super::queries::Sink;
use super::spots::{Spot, callables, member_name, names_of_key};
use crate::facts::code::builtins;
use crate::facts::{
    Flow, FlowSource, LocalId, Name, NodeFlags, NodeKind, POSITIONS, Place, Portion, Ref, Referent, TO_CALLBACKS, Usage,
};
use crate::graph::lookup::{Entity, Found};
use crate::graph::program::{ModuleId, Program, Site};
use crate::modules::Follow;
use crate::settings::Escapes;

/// Packages that compare values, and call none of their methods that a test does not name.
const ASSERTION_PACKAGES: [&str; 4] = ["assert", "assert/strict", "chai", "expect"];

/// Functions that replace the methods of their first argument, by package.
const STUBBERS: [(&str, &str); 2] = [("sinon", "mock"), ("sinon", "createStubInstance")];

/// A flow, by its module and its number there.
#[derive(Clone, Copy)]
pub(super) struct FlowId {
    pub module: ModuleId,
    /// From 1, so that an absent flow takes no more room.
    number: NonZero<u32>,
}

impl FlowId {
    pub(super) fn index(self) -> usize {
        self.number.get() as usize - 1
    }

    /// The code that moves the value.
    pub(super) fn site(self, program: &Program<'_>) -> Site {
        Site { module: self.module, node: program[self.module].facts.flows[self.index()].node }
    }
}

#[derive(Default)]
pub(super) struct Arrivals {
    is_far: bool,
    pub at_spots: Vec<Row>,
    pub outside: Vec<(FlowId, Sink)>,
    /// To a receiver or a function that cannot be placed, and so may be a package's.
    pub unplaced: Vec<(FlowId, Which)>,
    /// To a function that is only known as a value. A near search does not follow these into any.
    pub to_values: Vec<FlowId>,
    /// The properties that may be given a function which was written elsewhere.
    pub holders: Vec<(FlowId, Name)>,
}

/// Which of a flow's sources count.
#[derive(Clone, Copy)]
pub(super) enum Which {
    All,
    /// `x.use(new Plugin())`, as against passing on what came from elsewhere.
    HandedStraight,
}

impl Which {
    pub(super) fn has(self, source: &FlowSource) -> bool {
        matches!(self, Self::All) || source.place == Place::VALUE
    }
}

pub(super) fn arrivals(program: &Program<'_>, module: ModuleId, escapes: Escapes) -> Arrivals {
    let flows = program[module].facts.flows;
    let mut found = Arrivals {
        is_far: escapes == Escapes::Far,
        at_spots: Vec::with_capacity(flows.len() * 3 / 2),
        ..Arrivals::default()
    };
    found.add_spots_with_parts(program, module);
    if module.index() == 0 {
        // These are no one module's, and lead on to calls of properties.
        found.at_spots.extend((0..POSITIONS).map(|position| (Spot::Passed(position, false).key(), None)));
    }
    for (index, flow) in flows.iter().enumerate() {
        let (id, target) = (FlowId { module, number: NonZero::<u32>::MIN.saturating_add(index as u32) }, &flow.target);
        match target.place {
            Place::PROPERTY => found.add_property(program, id, target.name, module),
            Place::LOCAL => found.add(Spot::Local(module, target.local()), id),
            // An interface of the repository may describe an object of a package.
            Place::TYPED_ARGUMENT | Place::PORT_ARGUMENT if found.is_far => found.add_unplaced(program, id, flow),
            Place::OWN_ARGUMENT | Place::TYPED_ARGUMENT => found.add_by_name(id, flow, module),
            Place::PORT_ARGUMENT => {
                found.add_by_name(id, flow, module);
                found.unplaced.push((id, Which::HandedStraight));
            }
            Place::ENUMERATED => found.outside.push((id, Sink::Enumerated)),
            Place::FILLED => found.outside.push((id, Sink::Filled)),
            Place::KEYED => match names_of_key(program, module, &target.reference()) {
                Some(names) => names.into_iter().for_each(|name| found.add_property(program, id, name, module)),
                // No flow by name leads there, so it counts as given to a receiver that cannot be placed.
                None => found.unplaced.push((id, Which::All)),
            },
            Place::INDEXED if names_of_key(program, module, &target.reference()).is_some() => {}
            // The scanner took it for a constant, so no flow leads to what the members give.
            Place::INDEXED if found.is_far && is_plain_import(&target.reference()) => {
                found.outside.push((id, Sink::Untraced))
            }
            Place::INDEXED => found.outside.push((id, Sink::Indexed)),
            Place::VALUE => program.follow_ref(module, &target.reference(), &mut |at: Found<'_>| {
                if let Entity::Node(site) = at.entity {
                    found.add(Spot::Value(site), id);
                    member_name(program, site)
                        .into_iter()
                        .for_each(|name| found.add_property(program, id, name, site.module));
                }
            }),
            Place::GIVEN => found.add_given(program, id, flow),
            Place::CALLBACK => found.add_callback(program, id, flow),
            Place::ARGUMENT | Place::METHOD_ARGUMENT => found.add_argument(program, id, flow),
            _ => found.outside.push((id, Sink::HandedOver)),
        }
    }
    found
}

fn is_plain_import(key: &Ref) -> bool {
    matches!(key.referent(), Referent::Import(_)) && key.path().is_empty()
}

/// Whether a module that this one imports has a class with a method of this name.
fn imports_method(program: &Program<'_>, module: ModuleId, name: Name) -> bool {
    let mut imported = program[module].module.dependencies(Follow::Static).filter_map(|file| program.module_of(file));
    imported.any(|module| program.methods_in(module).binary_search(&name).is_ok())
}

impl Arrivals {
    fn add(&mut self, spot: Spot, id: FlowId) {
        // A far search asks for a name in all modules at once.
        let spot = spot.anywhere().filter(|_| self.is_far).unwrap_or(spot);
        self.at_spots.push((spot.key(), Some(id)));
    }

    /// A module, a class or an object has something to open, even if nothing flows there.
    fn add_spots_with_parts(&mut self, program: &Program<'_>, module: ModuleId) {
        let (facts, site) = (&program[module].facts, |node| Site { module, node });
        let wholes = facts.ids().filter(|&id| facts.node(id).whole != LocalId::NONE).map(site);
        let instances = facts.classes.iter().map(|class| site(class.instance));
        let spots = wholes.chain(instances.clone()).map(Spot::Value).chain(instances.map(Spot::Subclasses));
        self.at_spots.extend(spots.chain([Spot::Exports(module)]).map(|spot| (spot.key(), None)));
    }

    /// A function that was written elsewhere brings along what it gives to callbacks.
    fn add_property(&mut self, program: &Program<'_>, id: FlowId, name: Name, module: ModuleId) {
        self.add(Spot::Property(name, Some(module)), id);
        let is_passed = |it: &FlowSource| it.way.returns() == 0 && it.portion != Portion::WRAPPED;
        if self.is_far && program[id.module].facts.sources_of(id.index()).iter().any(is_passed) {
            self.add(Spot::MethodArgument(name, TO_CALLBACKS, Some(module)), id);
            self.holders.push((id, name));
        }
    }

    /// To the methods of that name in `module`.
    fn add_by_name(&mut self, id: FlowId, Flow { target, .. }: &Flow, module: ModuleId) {
        if !matches!(target.name, Name::NONE | Name::STORED) {
            self.add(Spot::MethodArgument(target.name, target.position, Some(module)), id);
        }
    }

    fn add_given(&mut self, program: &Program<'_>, id: FlowId, Flow { target, .. }: &Flow) {
        let name = match target.reference().referent() {
            Referent::Node(node) => {
                let function = Site { module: id.module, node };
                self.add(Spot::Argument(function, TO_CALLBACKS), id);
                member_name(program, function)
            }
            _ => Some(target.name),
        };
        name.into_iter().for_each(|name| self.add(Spot::MethodArgument(name, TO_CALLBACKS, Some(id.module)), id));
    }

    fn add_callback(&mut self, program: &Program<'_>, id: FlowId, Flow { target, .. }: &Flow) {
        program.origins(id.module, &target.reference(), Usage::empty(), &mut |at| {
            if let (Entity::Node(site), []) = (at.entity, at.rest)
                && (program.node(site).flags.contains(NodeFlags::CALLABLE) || program.class_at(site).is_some())
            {
                for function in callables(program, site) {
                    (0..POSITIONS).for_each(|position| self.add(Spot::Argument(function, position), id));
                }
            }
        });
    }

    fn add_unplaced(&mut self, program: &Program<'_>, id: FlowId, flow: &Flow) {
        let name = flow.target.name;
        self.add_by_name(id, flow, id.module);
        if name == Name::NONE && self.is_far {
            self.add(Spot::Passed(flow.target.position, false), id);
            if flow.target.is_construction() {
                self.add(Spot::Passed(flow.target.position, true), id);
            }
        } else if name == Name::NONE {
            self.to_values.push(id);
        }
        if name == Name::STORED {
            // What is assigned to a property mostly goes into a record.
            self.unplaced.push((id, Which::HandedStraight));
        } else if name == Name::NONE || self.is_far || !imports_method(program, id.module, name) {
            self.unplaced.push((id, Which::All));
        }
    }

    fn add_argument(&mut self, program: &Program<'_>, id: FlowId, flow: &Flow) {
        let (facts, target, callee) = (&program[id.module].facts, &flow.target, flow.target.reference());
        let is_direct = target.place == Place::ARGUMENT;
        match callee.referent() {
            Referent::Global if is_direct => return self.outside.push((id, Sink::HandedOver)),
            Referent::Global => return self.add_unplaced(program, id, flow),
            Referent::Import(import) => {
                let specifier = facts.text(facts.requests[facts.imports[import.index()].request.index()].specifier);
                let function = callee.path().last().copied().unwrap_or(facts.imports[import.index()].name);
                let only_stubs =
                    STUBBERS.iter().any(|&(package, name)| package == specifier && Name::of(name) == function);
                if ASSERTION_PACKAGES.contains(&specifier.trim_start_matches("node:"))
                    || only_stubs && is_direct && target.position == 0
                {
                    return;
                }
            }
            Referent::Node(_) => {}
        }
        program.origins(id.module, &callee, Usage::NEW | Usage::CALL, &mut |at| {
            let site = match at.entity {
                Entity::Node(site) => site,
                Entity::Module(module) => return self.add_by_name(id, flow, module),
                // `export const cache = new Map()` is as foreign here as `new WebSocket()`.
                Entity::Global if builtins::method(target.name).is_some() => {
                    return self.add_unplaced(program, id, flow);
                }
                _ => return self.outside.push((id, Sink::HandedOver)),
            };
            let is_called = is_direct && at.rest.is_empty();
            let Some(class) = program.class_at(site) else {
                return match is_called && program.node(site).flags.contains(NodeFlags::CALLABLE) {
                    true => self.add(Spot::Argument(site, target.position), id),
                    false => {
                        self.add_by_name(id, flow, site.module);
                        if self.is_far && !is_called {
                            // `actions.save(row)` may call what was stored as `actions[name]`.
                            let container = at.rest.iter().rev().nth(1).copied().unwrap_or(program.node(site).name);
                            self.add(Spot::MethodArgument(container.as_container(), target.position, None), id);
                        }
                        self.add_unplaced(program, id, flow)
                    }
                };
            };
            for instance in callables(program, site) {
                let constructor = Spot::Argument(instance, target.position);
                if is_called { self.add(constructor, id) } else { self.add_by_name(id, flow, instance.module) }
            }
            // What it inherits from a package may be what is called, and so may a value in a field.
            let is_this = program.node(site).kind == NodeKind::INSTANCE;
            let may_be_field = self.is_far && !is_called && !is_this && target.name != Name::STORED;
            if (may_be_field || program.extends_package(class)) && !program.has_method(class, target.name) {
                self.unplaced.push((id, Which::All));
            }
        });
    }
}
