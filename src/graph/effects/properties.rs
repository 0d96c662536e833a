//! Reading and writing properties, and telling when that touches module state.

use smallvec::SmallVec;

use super::heap::{Content, Kind, ObjectId, Place, Value};
use super::machine::{Arguments, Machine};
use super::trace::{Action, Reliance, global_bit};
use crate::facts::code::describers::{self, Gives};
use crate::facts::code::{Code, Trust, builtins};
use crate::facts::{ClassFlags, LocalId, ModuleFlags, Name, NodeFlags, NodeKind, name_is};
use crate::graph::lookup::Entity;
use crate::graph::program::Site;

/// How many members of an object are told apart when any of them may be read.
const MOST_MEMBERS: usize = 16;
/// How many objects of a stored value are looked into.
const MOST_INSPECTED: usize = 64;

impl Machine<'_, '_> {
    /// Applies `each` to every value that `value` may be.
    pub(super) fn map(&mut self, value: Value, mut each: impl FnMut(&mut Self, Value) -> Value) -> Value {
        if !matches!(value, Value::Either(..) | Value::Deferred(_)) {
            return each(self, value);
        }
        let (mut pending, mut joined) = (self.heap.each(value), Value::Primitive);
        let mut opened = SmallVec::<[u32; 2]>::new();
        while let Some(value) = pending.pop() {
            if let Value::Deferred(index) = value {
                if !opened.contains(&index) {
                    opened.push(index);
                    let result = self.work_out(index as usize);
                    pending.extend(self.heap.each(result));
                }
            } else {
                let result = each(self, value);
                joined = self.heap.join(joined, result);
            }
        }
        joined
    }

    /// Whether a node is an object in its own right, and not a variable that holds one.
    pub(super) fn is_object(&self, site: Site) -> bool {
        let node = self.program.node(site);
        node.whole != LocalId::NONE || node.flags.contains(NodeFlags::CALLABLE)
    }

    /// What a variable holds. Under a registrar, one that holds something foreign is taken for its state.
    pub(super) fn open(&mut self, site: Site) -> Value {
        if self.program[site.module].facts.has(ModuleFlags::OPAQUE) {
            // Imported data has no functions, but a component may.
            return if site.node == LocalId::INIT {
                Value::Unknown
            } else {
                self.heap.stored(Place::of_node(site, Name::NONE))
            };
        }
        if self.active.len() >= super::machine::DEEPEST_CALL {
            return Value::Unknown;
        }
        let value = self.evaluate(site);
        if self.heap.each(value).contains(&Value::Unknown) && self.now.trust == Trust::REGISTRAR {
            self.write(Place::of_node(site, Name::NONE), Value::Unknown);
        }
        value
    }

    /// Goes on with what a variable holds. Variables can name each other in a circle.
    pub(super) fn through(&mut self, site: Site, work: impl FnOnce(&mut Self, Value) -> Value) -> Value {
        let value = self.open(site);
        self.active.push((site.module, crate::facts::BodyId::NONE));
        let result = work(self, value);
        self.active.pop();
        result
    }

    pub(super) fn read_node(&mut self, site: Site) -> Value {
        let node = self.program.node(site);
        self.now.trace.reads.push(site);
        let is_primitive = node.flags.contains(NodeFlags::PRIMITIVE);
        let value = if is_primitive { Value::Primitive } else { Value::Node(site) };
        if !node.flags.contains(NodeFlags::REASSIGNED) {
            return value;
        }
        let stored = self.read_state(self.variable_place(site), Value::Primitive);
        self.heap.join(value, stored)
    }

    /// An export of a namespace is a variable inside it, and a property outside.
    fn variable_place(&self, site: Site) -> Place {
        let node = self.program.node(site);
        match node
            .parent
            .get()
            .filter(|&parent| self.program[site.module].facts.member(parent, node.name) == Some(site.node))
        {
            Some(parent) => Place::of_node(Site { node: parent, ..site }, node.name),
            None => Place::of_node(site, Place::VARIABLE),
        }
    }

    pub(super) fn set_variable(&mut self, site: Site, value: Value) {
        // The write throws if the variable is a constant, or is not there yet.
        self.now.trace.reads.push(site);
        self.write(self.variable_place(site), value);
    }

    pub(super) fn read_state(&mut self, place: Place, first_value: Value) -> Value {
        self.now.trace.reads.push(place.owner);
        self.now.trace.reads_state = true;
        self.other_values(place, first_value)
    }

    /// What other code may have put in a place. Where that has a first value, it is taken to keep it.
    pub(super) fn other_values(&mut self, place: Place, first_value: Value) -> Value {
        if first_value == Value::Primitive {
            return self.heap.stored(place);
        }
        self.rely(place, Action::Call, true);
        if self.now.trust == Trust::NONE && self.heap.each(first_value).iter().any(|&it| self.may_be_function(it)) {
            self.now.trace.functions_taken.push(place);
        }
        Value::Primitive
    }

    fn may_be_function(&self, value: Value) -> bool {
        match value {
            Value::Node(site) => self.program.node(site).flags.contains(NodeFlags::CALLABLE) || !self.is_object(site),
            Value::Object(object) => matches!(self.heap[object].kind, Kind::Function { .. }),
            other => matches!(other, Value::Deferred(_)),
        }
    }

    pub(super) fn global(&mut self, name: Name) -> Value {
        self.now.trace.reads_global |= !builtins::is_standard(name);
        Value::Global(name, Name::NONE)
    }

    pub(super) fn get(&mut self, value: Value, name: Name) -> Value {
        self.map(value, |machine, value| match value {
            Value::PROXY => machine.effect(),
            // What other code stores may have getters.
            Value::Argument(..) => Value::Unknown,
            Value::Stored(place) => {
                machine.rely(machine.heap.places[place as usize], Action::Read, false);
                value
            }
            Value::Primitive | Value::Deferred(_) | Value::Either(..) => value,
            Value::Global(global, member) => global_property(global, member, name),
            Value::Unknown => {
                machine.now.trace.reads_state = true;
                value
            }
            Value::Module(_) if name == Name::NONE => {
                machine.now.trace.is_partial = true;
                Value::Unknown
            }
            Value::Module(module) => {
                machine.look_up(|program, lookup| program.follow_entity(Entity::Module(module), &[name], lookup))
            }
            Value::Node(site) if machine.is_object(site) => machine.get_member(site, name),
            Value::Node(site) => machine.through(site, |machine, value| machine.get(value, name)),
            Value::Object(object) => machine.get_slot(object, name),
        })
    }

    /// An enum holds only primitives, unless a namespace that is merged with it adds more.
    pub(super) fn is_plain_enum(&self, site: Site) -> bool {
        let facts = &self.program[site.module].facts;
        let node = facts.node(site.node);
        node.kind == NodeKind::ENUM && !node.flags.contains(NodeFlags::EXTENDED)
    }

    fn get_member(&mut self, site: Site, name: Name) -> Value {
        let (program, node) = (self.program, self.program.node(site));
        let place = Place::of_node(site, name);
        let is_enum = self.is_plain_enum(site);
        self.now.trace.reads_state |= !is_enum;
        if let Some(member) = program.member(site, name) {
            let value = self.read_member(site, member);
            if is_enum {
                return Value::Primitive;
            }
            let owner = Site { node: program.node(member).parent, ..member };
            let stored = self.other_values(Place { owner, ..place }, value);
            return self.heap.join(value, stored);
        }
        let mut value = self.heap.stored(place);
        let Some(whole) = node.whole.get().map(|node| Site { node, ..site }) else { return value };
        self.now.trace.reads.push(whole);
        let members = if name == Name::NONE { program[site.module].facts.members_of(site.node) } else { &[] };
        let is_primitive = |member: &crate::facts::Member| {
            program[site.module].facts.node(member.node).flags.contains(NodeFlags::PRIMITIVE)
        };
        let inherits = program.class_at(site).is_some_and(|class| {
            program.class(class).flags.intersects(ClassFlags::EXTENDS | ClassFlags::COMPUTED_STATICS)
        });
        if is_enum {
            return Value::Primitive;
        } else if inherits && name != Name::PROTOTYPE
            || members.iter().filter(|it| !is_primitive(it)).nth(MOST_MEMBERS).is_some()
        {
            return Value::Unknown;
        }
        for member in members.iter().filter(|it| !is_primitive(it)) {
            let member = self.read_member(site, Site { node: member.node, ..site });
            value = self.heap.join(value, member);
        }
        let spread = self.through(whole, |machine, others| machine.get(others, name));
        self.heap.join(value, spread)
    }

    fn read_member(&mut self, holder: Site, member: Site) -> Value {
        let node = self.program.node(member);
        match node.kind {
            NodeKind::ALIAS => self.look_up(|program, lookup| program.follow_entity(Entity::Node(member), &[], lookup)),
            _ if node.flags.contains(NodeFlags::GETTER) => {
                self.call(Value::Node(member), Value::Node(holder), &Arguments::default())
            }
            _ => self.read_node(member),
        }
    }

    fn get_slot(&mut self, object: ObjectId, name: Name) -> Value {
        let (this, kind) = (Value::Object(object), self.heap[object].kind);
        let mut joined = Value::Primitive;
        for (value, is_accessor) in self.slots(object, name) {
            let value = if is_accessor { self.call(value, this, &Arguments::default()) } else { value };
            joined = self.heap.join(joined, value);
        }
        let inherited = match kind {
            Kind::Builtin { pairs: true } | Kind::Iterator { pairs: true } if name == Name::NONE => this,
            // A method that is borrowed, as in `[].slice.call(x)`.
            Kind::Builtin { .. } if builtins::method(name).is_some() => Value::Unknown,
            Kind::Builtin { .. } if name_is!(name, "length" | "size") => {
                joined = Value::Primitive;
                Value::Primitive
            }
            Kind::Described(Some(Gives::Builder)) if !describers::acts(name) => this,
            Kind::Described(_) => Value::Unknown,
            Kind::Instance { class } if name == Name::CONSTRUCTOR => class,
            Kind::Instance { class } => self.inherited(class, this, name, joined != Value::Primitive),
            Kind::Class { parent, .. } if joined == Value::Primitive => self.get(parent, name),
            Kind::Plain if builtins::method(name).is_none() && name_is!(name, "constructor" | "__proto__") => {
                Value::Unknown
            }
            _ => Value::Primitive,
        };
        joined = self.heap.join(joined, inherited);
        if self.heap[object].owner == self.now.site {
            return joined;
        }
        let is_collection = matches!(kind, Kind::Builtin { .. }) || name == Name::NONE;
        let stored =
            self.read_state(self.heap[object].place(name), if is_collection { Value::Primitive } else { joined });
        self.heap.join(joined, stored)
    }

    pub(super) fn set(&mut self, target: Value, name: Name, value: Value) {
        self.map(target, |machine, target| {
            match target {
                Value::Primitive | Value::Either(..) | Value::Deferred(_) => {}
                Value::Argument(position, of_instance) => {
                    return machine.use_argument(position, of_instance, Code::SET, Name::NONE);
                }
                Value::Unknown | Value::Global(..) | Value::Module(_) => {
                    if let Value::Global(global, member) = target {
                        let owner = if name_is!(global, "globalThis" | "global" | "window") { name } else { global };
                        let changed = if member == Name::PROTOTYPE { member } else { owner };
                        // These shape the text of a stack, and give `new Error()` no effect.
                        let is_setting = name_is!(name, "stackTraceLimit" | "prepareStackTrace");
                        machine.now.trace.built_ins_changed |=
                            if builtins::is_standard(owner) && !is_setting { global_bit(changed) } else { 0 };
                    }
                    return machine.effect();
                }
                Value::Stored(place) => machine.write_inside(place, value),
                Value::Node(site) if !machine.is_object(site) => {
                    return machine.through(site, |machine, target| {
                        machine.set(target, name, value);
                        Value::Primitive
                    });
                }
                Value::Node(site) => {
                    if machine.has_setter(site, name) {
                        machine.effect();
                    }
                    machine.write(Place::of_node(site, name), value);
                }
                Value::Object(object) => {
                    let has_own_setter = machine.heap[object].slots.iter().any(|slot| slot.is_accessor);
                    let kind = machine.heap[object].kind;
                    if has_own_setter
                        || matches!(kind, Kind::Instance { class } if machine.inherits(class, name, NodeFlags::SETTER))
                    {
                        machine.effect();
                    }
                    machine.set_slot(object, name, value);
                }
            }
            Value::Primitive
        });
    }

    fn has_setter(&mut self, site: Site, name: Name) -> bool {
        let others =
            self.program.node(site).whole.get().map_or(Value::Primitive, |node| self.open(Site { node, ..site }));
        let has_accessor = |value: &Value| matches!(value, Value::Object(it) if self.heap[*it].slots.iter().any(|slot| slot.is_accessor));
        if self.heap.each(others).iter().any(has_accessor) {
            return true;
        }
        let is_setter = |member: Site| self.program.node(member).flags.contains(NodeFlags::SETTER);
        match name {
            Name::NONE => self.program[site.module]
                .facts
                .members_of(site.node)
                .iter()
                .any(|it| is_setter(Site { node: it.node, ..site })),
            _ => self.program.member(site, name).is_some_and(is_setter),
        }
    }

    pub(super) fn set_slot(&mut self, object: ObjectId, name: Name, value: Value) {
        match self.heap[object].owner == self.now.site {
            true => self.put(object, name, value, false),
            false => self.write(self.heap[object].place(name), value),
        }
    }

    /// Copies the properties of `source` into `target`.
    pub(super) fn copy(&mut self, target: Value, source: Value) {
        self.map(source, |machine, source| {
            match source {
                Value::Primitive => {}
                Value::Object(object) if machine.heap[object].owner == machine.now.site => {
                    let names: Vec<_> = machine.heap[object].slots.iter().map(|slot| slot.name).collect();
                    machine.heap[object].searched_at = u32::MAX;
                    for name in names {
                        let value = machine.get(source, name);
                        machine.set(target, name, value);
                    }
                }
                _ => {
                    let any = machine.get(source, Name::NONE);
                    machine.set(target, Name::NONE, any);
                }
            }
            Value::Primitive
        });
    }

    /// Writes into whatever other code has put in a place.
    pub(super) fn write_inside(&mut self, place: u32, value: Value) {
        let place = self.heap.places[place as usize];
        if place.name == Name::PROTOTYPE {
            // Every instance shares what is put here.
            return self.write(place, if value == Value::Primitive { value } else { Value::Unknown });
        }
        self.rely(place, Action::Write, false);
        self.write(place, value);
    }

    pub(super) fn rely(&mut self, place: Place, action: Action, has_first_value: bool) {
        let reliance = Reliance { place, action, has_first_value, is_vouched: self.now.trust != Trust::NONE };
        let counts = self.now.trust == Trust::NONE || self.now.trust == Trust::REGISTRAR && !has_first_value;
        if counts && !self.now.trace.reliances.iter().rev().take(8).any(|it| *it == reliance) {
            self.now.trace.reliances.push(reliance);
        }
    }

    pub(super) fn write(&mut self, place: Place, value: Value) {
        if self.now.trust == Trust::PURE {
            return;
        }
        let (mut content, functions) = self.content(value, place);
        content.set(Content::ACCESSORS, value == Value::PROXY);
        if self.now.trace.writes.last() != Some(&(place, content)) {
            self.now.trace.writes.push((place, content));
        }
        if self.listened.iter().any(|list| list.overlaps(place)) {
            let (lists, first) = (std::mem::take(&mut self.listened), self.now.trace.writes.len());
            for function in functions {
                self.trusting(Trust::REGISTRAR, |machine| {
                    machine.call(function, Value::Unknown, &Arguments::spread(Value::Unknown))
                });
            }
            self.listened = lists;
            self.written_by_listeners.extend(self.now.trace.writes[first..].iter().map(|(place, _)| *place));
        }
    }

    /// What a value holds, to any depth, with the functions among that if listeners are being run.
    fn content(&self, value: Value, place: Place) -> (Content, Vec<Value>) {
        let (mut content, mut functions) = (Content::empty(), Vec::new());
        let (mut pending, mut inspected) = (self.heap.each(value), 0);
        while let Some(value) =
            pending.pop().filter(|_| !content.contains(Content::ANY_VALUE) || !self.listened.is_empty())
        {
            inspected += 1;
            let is_function = match value {
                Value::Node(site) => self.program.node(site).flags.contains(NodeFlags::CALLABLE),
                Value::Object(object) => matches!(self.heap[object].kind, Kind::Function { .. }),
                _ => false,
            };
            match value {
                Value::Primitive => {}
                // Moving what a place holds within it adds nothing.
                Value::Stored(source) if self.heap.places[source as usize].overlaps(place) => {}
                _ if inspected > MOST_INSPECTED => return (Content::ANY_VALUE, functions),
                _ if is_function => {
                    content |= Content::FUNCTIONS;
                    functions.extend((!self.listened.is_empty()).then_some(value));
                }
                Value::Object(object) => {
                    let object = &self.heap[object];
                    // What a declaration makes may also be its value.
                    let is_private =
                        object.owner == self.now.site && self.program.node(object.owner).kind == NodeKind::STATEMENT;
                    let has_behaviour =
                        object.slots.iter().any(|slot| slot.is_accessor || builtins::method(slot.name).is_some());
                    if !is_private || has_behaviour || !matches!(object.kind, Kind::Plain | Kind::Builtin { .. }) {
                        content |= Content::ANY_VALUE;
                    }
                    pending.extend(object.slots.iter().flat_map(|slot| self.heap.each(slot.value)));
                }
                Value::Unknown | Value::Global(..) if value != Value::PROXY => {
                    content |= Content::FUNCTIONS | Content::FOREIGN
                }
                _ => content |= Content::ANY_VALUE,
            }
        }
        (content, functions)
    }
}

fn global_property(global: Name, member: Name, name: Name) -> Value {
    match member {
        Name::NONE if name_is!(global, "globalThis") && builtins::is_standard(name) => Value::Global(name, Name::NONE),
        Name::NONE if name_is!(global, "import.meta") && name_is!(name, "url" | "dirname" | "filename") => {
            Value::Primitive
        }
        Name::NONE if name_is!(global, "process") && name_is!(name, "platform" | "arch" | "version") => {
            Value::Primitive
        }
        Name::NONE if name != Name::NONE => Value::Global(global, name),
        _ if name_is!(member, "env") && name_is!(global, "process" | "import.meta") => Value::Primitive,
        Name::PROTOTYPE if name_is!(global, "Object") && name_is!(name, "hasOwnProperty" | "toString") => {
            Value::Global(global, Name::of("hasOwn"))
        }
        _ => Value::Unknown,
    }
}
