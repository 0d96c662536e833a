//! What an object inherits, and the calls that the language makes unasked: conversion and iteration.

use std::rc::Rc;

use smallvec::SmallVec;

use super::calls::ClassValue;
use super::heap::{Kind, Place, Value};
use super::machine::{Arguments, DEEPEST_CALL, Machine};
use super::trace::Action;
use crate::facts::{ClassFlags, Name, NodeFlags, name_is};
use crate::graph::program::Site;

const CONVERSIONS: [Name; 4] = [Name::of("toString"), Name::of("valueOf"), Name::of("toJSON"), Name::of("then")];

/// A class and its superclasses.
pub(super) struct Ancestry {
    chain: Vec<(Value, ClassValue)>,
    /// Whether that is all of them.
    is_complete: bool,
}

impl Machine<'_, '_> {
    fn ancestry(&mut self, first: Value) -> Rc<Ancestry> {
        if let Some(known) = self.ancestries.get(&first) {
            return known.clone();
        }
        let (mut class, mut ancestry) = (first, Ancestry { chain: Vec::new(), is_complete: false });
        while ancestry.chain.len() < DEEPEST_CALL {
            ancestry.is_complete = class == Value::Primitive
                || matches!(class, Value::Global(global, Name::NONE) if name_is!(global, "Error"));
            let Some(value) = self.class_value(class) else { break };
            let parent = value.parent;
            ancestry.chain.push((std::mem::replace(&mut class, parent), value));
        }
        self.ancestries.entry(first).or_insert(Rc::new(ancestry)).clone()
    }

    fn method(&self, class: &ClassValue, name: Name) -> Option<Site> {
        let instance = self.program.class(class.site).instance;
        Some(class.site.site(self.program[class.site.module].facts.member(instance, name)?))
    }

    /// The method `name` of an instance of `class`, or what its getter gives.
    /// `has_own` says that the instance may hold something of that name itself.
    pub(super) fn inherited(&mut self, class: Value, this: Value, name: Name, has_own: bool) -> Value {
        if name == Name::NONE {
            return if self.inherits(class, name, NodeFlags::GETTER) { self.effect() } else { Value::Unknown };
        }
        let Ancestry { ref chain, is_complete } = *self.ancestry(class);
        let methods = chain.iter().filter_map(|(home, class)| Some((self.method(class, name)?, *home, class.scope)));
        // A field of any superclass is the instance's own, and hides every method.
        let found = methods.min_by_key(|(method, ..)| !self.program.node(*method).flags.contains(NodeFlags::FIELD));
        let value = match found {
            None if has_own
                || is_complete && chain.iter().all(|(_, class)| self.method(class, Name::COMPUTED).is_none()) =>
            {
                Value::Primitive
            }
            None => Value::Unknown,
            Some((method, home, outer)) => {
                let node = self.program.node(method);
                let scope = Some(self.make(Kind::Scope { outer, this, home }));
                let function =
                    Value::Object(self.make(Kind::Function { module: method.module, body: node.body, scope }));
                match node.flags {
                    flags if flags.contains(NodeFlags::GETTER) => self.call(function, this, &Arguments::default()),
                    flags if flags.contains(NodeFlags::SETTER) => Value::Primitive,
                    _ => function,
                }
            }
        };
        // Load-time code may have put something else on a prototype.
        for (home, _) in chain.iter().filter(|_| !has_own) {
            if let Value::Node(site) = *home {
                self.other_values(Place::of_node(site, Name::PROTOTYPE), Value::Unknown);
            }
        }
        value
    }

    /// Whether instances have an accessor of this kind called `name`, or any if that is none.
    pub(super) fn inherits(&mut self, class: Value, name: Name, accessor: NodeFlags) -> bool {
        self.ancestry(class).chain.iter().any(|(_, class)| {
            let members = || self.program[class.site.module].facts.members_of(self.program.class(class.site).instance);
            let is_accessor = |method: Site| self.program.node(method).flags.contains(accessor);
            let found = self.method(class, name);
            // Writing to a getter throws, so its being there counts.
            self.now.trace.reads.extend(found);
            match name {
                Name::NONE => members().iter().any(|member| is_accessor(class.site.site(member.node))),
                _ => found.into_iter().chain(self.method(class, Name::COMPUTED)).any(is_accessor),
            }
        })
    }

    /// An operator or a built-in converts a value, and looks `depth` levels into it.
    pub(super) fn coerce(&mut self, value: Value, depth: u32) {
        self.map(value, |machine, value| {
            if value == Value::Primitive {
                return value;
            }
            let mut hooks: SmallVec<[Name; 4]> = SmallVec::new();
            match value {
                Value::PROXY => return machine.effect(),
                Value::Unknown | Value::Module(_) => machine.now.trace.reads_state = true,
                Value::Node(site) if !machine.is_object(site) => {
                    return machine.through(site, |machine, value| {
                        machine.coerce(value, depth);
                        Value::Primitive
                    });
                }
                Value::Node(site) => {
                    let node = machine.program.node(site);
                    if machine
                        .program
                        .class_at(site)
                        .is_some_and(|it| machine.program.class(it).flags.contains(ClassFlags::COMPUTED_STATICS))
                    {
                        machine.effect();
                    }
                    machine.now.trace.reads.extend(node.whole.get().map(|node| Site { node, ..site }));
                    machine.now.trace.reads_state |= !machine.is_plain_enum(site);
                    hooks.extend(CONVERSIONS.into_iter().filter(|&name| machine.program.member(site, name).is_some()));
                }
                Value::Object(object) => {
                    let ancestry = match machine.heap[object].kind {
                        Kind::Instance { class } => Some(machine.ancestry(class)),
                        _ => None,
                    };
                    let chain = ancestry.as_ref().map_or(&[][..], |it| &it.chain);
                    let has = |name: &Name| {
                        machine.heap[object].slots.iter().any(|slot| slot.name == *name)
                            || chain.iter().any(|(_, class)| machine.method(class, *name).is_some())
                    };
                    hooks.extend(CONVERSIONS.into_iter().chain([Name::COMPUTED]).filter(has));
                    if machine.heap[object].owner != machine.now.site {
                        machine.now.trace.reads.push(machine.heap[object].owner);
                        machine.now.trace.reads_state = true;
                    }
                    if depth > 0 && hooks.is_empty() {
                        let held = machine.slots(object, Name::NONE);
                        for (inner, is_getter) in held {
                            let inner =
                                if is_getter { machine.call(inner, value, &Arguments::default()) } else { inner };
                            machine.coerce(inner, depth - 1);
                        }
                    }
                }
                _ => {}
            }
            hooks.into_iter().for_each(|name| _ = machine.invoke(value, name, &Arguments::default()));
            Value::Primitive
        });
    }

    /// Any element of an iterable. Only the built-in ones are followed.
    pub(super) fn iterate(&mut self, value: Value) -> Value {
        self.map(value, |machine, value| match value {
            Value::Primitive => value,
            Value::Stored(place) => {
                machine.rely(machine.heap.places[place as usize], Action::Invoke, false);
                value
            }
            Value::Node(site) if !machine.is_object(site) => {
                machine.through(site, |machine, value| machine.iterate(value))
            }
            Value::Object(object)
                if matches!(machine.heap[object].kind, Kind::Builtin { .. } | Kind::Iterator { .. }) =>
            {
                if matches!(machine.heap[object].kind, Kind::Iterator { .. }) {
                    machine.set(value, Name::NONE, Value::Primitive);
                }
                machine.get(value, Name::NONE)
            }
            _ => machine.effect(),
        })
    }
}
