//! Says where each flow of a module goes: to a spot of the repository, to unseen code, or to either.

use super::spots::{Query, Spot, SpotKey, member_name};
use crate::facts::code::builtins;
use crate::facts::{Flow, FlowSource, Name, NodeFlags, Place, Referent, Usage, name_is};
use crate::graph::lookup::{Entity, Found};
use crate::graph::program::{ModuleId, Program};
use crate::modules::Follow;

/// Packages that compare values, and call none of their methods that a test does not name.
const ASSERTION_PACKAGES: [&str; 4] = ["assert", "assert/strict", "chai", "expect"];

/// A flow, by its module and its number there.
pub(super) type FlowId = (ModuleId, u32);

#[derive(Default)]
pub(super) struct Arrivals {
    pub at_spots: Vec<(SpotKey, FlowId)>,
    pub outside: Vec<(FlowId, Query)>,
    /// To a receiver or a function that cannot be placed, and so may be a package's.
    pub unplaced: Vec<(FlowId, Which)>,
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

pub(super) fn arrivals(program: &Program<'_>, module: ModuleId) -> Arrivals {
    let flows = program[module].facts.flows;
    let mut found = Arrivals { at_spots: Vec::with_capacity(flows.len()), ..Arrivals::default() };
    for (index, flow) in flows.iter().enumerate() {
        let (id, target) = ((module, index as u32), &flow.target);
        match target.place {
            Place::PROPERTY => found.at_spots.push((Spot::Property(target.name, Some(module)).key(), id)),
            Place::LOCAL => found.at_spots.push((Spot::Local(module, target.local()).key(), id)),
            Place::OWN_ARGUMENT => found.add_by_name(id, flow, module),
            Place::PORT_ARGUMENT => {
                found.add_by_name(id, flow, module);
                found.unplaced.push((id, Which::HandedStraight));
            }
            Place::ENUMERATED => found.outside.push((id, Query::ENUMERATED)),
            Place::INDEXED => found.outside.push((id, Query::INDEXED)),
            Place::VALUE => program.follow_ref(module, &target.reference(), &mut |at: Found<'_>| {
                if let Entity::Node(site) = at.entity {
                    let as_member = member_name(program, site).map(|name| Spot::Property(name, Some(site.module)));
                    found
                        .at_spots
                        .extend([Spot::Value(site)].into_iter().chain(as_member).map(|spot| (spot.key(), id)));
                }
            }),
            Place::ARGUMENT | Place::METHOD_ARGUMENT => found.add_argument(program, id, flow),
            _ => found.outside.push((id, Query::HANDED_OVER)),
        }
    }
    found
}

/// Whether a module that this one imports has a class with a method of this name.
fn imports_method(program: &Program<'_>, module: ModuleId, name: Name) -> bool {
    let mut imported = program[module].module.dependencies(Follow::Static).filter_map(|file| program.module_of(file));
    imported.any(|module| program.methods_in(module).binary_search(&name).is_ok())
}

impl Arrivals {
    /// To the methods of that name in `module`.
    fn add_by_name(&mut self, id: FlowId, Flow { target, .. }: &Flow, module: ModuleId) {
        if !matches!(target.name, Name::NONE | Name::STORED) {
            self.at_spots.push((Spot::MethodArgument(target.name, target.position, Some(module)).key(), id));
        }
    }

    fn add_unplaced(&mut self, program: &Program<'_>, id: FlowId, flow: &Flow) {
        let name = flow.target.name;
        self.add_by_name(id, flow, id.0);
        if name == Name::STORED {
            // What is assigned to a property mostly goes into a record.
            self.unplaced.push((id, Which::HandedStraight));
        } else if name == Name::NONE || !imports_method(program, id.0, name) {
            self.unplaced.push((id, Which::All));
        }
    }

    fn add_argument(&mut self, program: &Program<'_>, id: FlowId, flow: &Flow) {
        let (facts, target, callee) = (&program[id.0].facts, &flow.target, flow.target.reference());
        let is_direct = target.place == Place::ARGUMENT;
        match callee.referent() {
            Referent::Global if is_direct => return self.outside.push((id, Query::HANDED_OVER)),
            Referent::Global => return self.add_unplaced(program, id, flow),
            Referent::Import(import) => {
                let specifier = facts.text(facts.requests[facts.imports[import.index()].request.index()].specifier);
                let function = callee.path().last().copied().unwrap_or(facts.imports[import.index()].name);
                // These replace the methods of what they are given.
                let only_stubs = specifier == "sinon" && name_is!(function, "mock" | "createStubInstance");
                if ASSERTION_PACKAGES.contains(&specifier.trim_start_matches("node:"))
                    || only_stubs && is_direct && target.position == 0
                {
                    return;
                }
            }
            Referent::Node(_) => {}
        }
        program.origins(id.0, &callee, Usage::NEW | Usage::CALL, &mut |at| {
            let site = match at.entity {
                Entity::Node(site) => site,
                Entity::Module(module) => return self.add_by_name(id, flow, module),
                // `export const cache = new Map()` is as foreign here as `new WebSocket()`.
                Entity::Global if builtins::method(target.name).is_some() => {
                    return self.add_unplaced(program, id, flow);
                }
                _ => return self.outside.push((id, Query::HANDED_OVER)),
            };
            let is_called = is_direct && at.rest.is_empty();
            let Some(class) = program.class_at(site) else {
                return match is_called && program.node(site).flags.contains(NodeFlags::CALLABLE) {
                    true => self.at_spots.push((Spot::Argument(site, target.position).key(), id)),
                    false => {
                        self.add_by_name(id, flow, site.module);
                        self.add_unplaced(program, id, flow)
                    }
                };
            };
            // A class without a constructor passes its arguments up.
            for class in program.lineage(class) {
                let constructor = Spot::Argument(class.site(program.class(class).instance), target.position);
                if is_called {
                    self.at_spots.push((constructor.key(), id))
                } else {
                    self.add_by_name(id, flow, class.module)
                }
            }
            // What it inherits from a package may be what is called.
            if program.extends_package(class) && !program.has_method(class, target.name) {
                self.unplaced.push((id, Which::All));
            }
        });
    }
}
