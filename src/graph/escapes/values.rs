//! Where calls of values may go. `listener(event)` names no function, so it may run any that is used as a value.

use rayon::prelude::*;

use super::arrivals::{Arrivals, FlowId};
use super::inflows::Inflows;
use super::spots::{Spot, callables};
use crate::facts::{LocalId, Name, NodeFlags, NodeKind, POSITIONS, Usage};
use crate::graph::lookup::{Entity, Found};
use crate::graph::program::{ModuleId, NodeId, Opening, Program, Site};

#[derive(Default)]
pub(super) struct FunctionValues {
    /// The declared functions and constructors that some code uses other than to call them, each with that code. Sorted.
    uses: Vec<(Site, NodeId)>,
    /// Code that may put a function in a property, with its name and the position of an argument that it is called with.
    holders: Vec<(NodeId, Name, u8)>,
}

impl FunctionValues {
    pub(super) fn of(program: &Program<'_>, by_module: &[Arrivals], inflows: &Inflows) -> Self {
        let mut uses: Vec<_> = program.par_ids().flat_map_iter(|module| used_in(program, module)).collect();
        uses.par_sort_unstable();
        uses.dedup();
        let called = |&(flow, name): &(FlowId, Name)| {
            let is_passed = move |&position: &u8| inflows.find(Spot::MethodArgument(name, position, None)).is_some();
            (0..POSITIONS).filter(is_passed).map(move |position| (program.id(flow.site(program)), name, position))
        };
        Self { uses, holders: by_module.par_iter().flat_map_iter(|it| it.holders.iter().flat_map(called)).collect() }
    }

    /// `options.onSave(row)` is a call of a value too, once the code that stores one there is reached.
    pub(super) fn holders(&self, position: u8) -> impl Iterator<Item = (NodeId, Spot)> {
        let called = self.holders.iter().filter(move |it| it.2 == position);
        called.map(|&(code, name, position)| (code, Spot::MethodArgument(name, position, None)))
    }

    /// The nodes, any one of which makes a value of the function.
    pub(super) fn users(&self, program: &Program<'_>, function: Site) -> impl Iterator<Item = NodeId> + use<'_> {
        let own =
            self.uses[self.uses.partition_point(|it| it.0 < function)..].iter().take_while(move |it| it.0 == function);
        // A member is a value to whoever has all the members.
        let owner = Site { node: program.node(function).parent, ..function };
        let all_members = match program.node(function).kind {
            NodeKind::METHOD if program[function.module].facts.is_private(function.node) => None,
            NodeKind::METHOD => program.class_at(owner).map(|class| program.opening(class, Opening::Methods, false)),
            NodeKind::MEMBER => Some(program.whole(owner)),
            _ => None,
        };
        own.map(|it| it.1).chain(all_members)
    }
}

fn used_in(program: &Program<'_>, module: ModuleId) -> Vec<(Site, NodeId)> {
    let (facts, mut uses) = (&program[module].facts, Vec::new());
    let no_value = Usage::CALL | Usage::NEW | Usage::DEFINITION | Usage::DIRECT | Usage::METADATA | Usage::INHERITED;
    for node in facts.ids().filter(|&node| !matches!(facts.node(node).kind, NodeKind::EXPORT | NodeKind::ALIAS)) {
        let mut add = |found: Found<'_>| {
            if let (Entity::Node(site), []) = (found.entity, found.rest)
                && (program.node(site).flags.contains(NodeFlags::CALLABLE) || program.class_at(site).is_some())
            {
                uses.extend(callables(program, site).map(|function| (function, program.id(Site { module, node }))));
            }
        };
        for reference in facts.refs_of(node).iter().filter(|it| !it.usage.intersects(no_value)) {
            program.find_ref(module, reference, &mut |found: Found<'_>| {
                let Entity::Module(whole) = found.entity else { return add(found) };
                for export in program[whole].facts.members_of(LocalId::INIT) {
                    program.follow_entity(Entity::Node(Site { module: whole, node: export.node }), &[], &mut add);
                }
            });
        }
    }
    uses
}
