//! Calling functions and methods, and constructing classes.

use rustc_hash::FxHashSet;

use super::heap::{Kind, ObjectId, Place, Value};
use super::machine::{Arguments, DEEPEST_CALL, Frame, Machine};
use super::trace::Action;
use crate::facts::code::{BodyKind, Code, Trust, builtins};
use crate::facts::{BodyId, ClassFlags, Name, NodeFlags, NodeKind, name_is};
use crate::graph::lookup::{Entity, Found};
use crate::graph::program::{ClassSite, ModuleId, Site};

/// How many functions are searched for the state of a registrar whose code cannot be run.
const MOST_SEARCHED: usize = 256;

/// A class, with the variables around it and its superclass.
pub(super) struct ClassValue {
    pub site: ClassSite,
    pub scope: Option<ObjectId>,
    pub parent: Value,
}

impl Machine<'_, '_> {
    /// `receiver` is `this` and the class whose method this is. An arrow function takes both from its scope.
    pub(super) fn run_body(
        &mut self,
        module: ModuleId,
        body: BodyId,
        outer: Option<ObjectId>,
        receiver: (Value, Value),
        arguments: &Arguments,
    ) -> Value {
        let facts = &self.program[module].facts;
        let Some(&info) = facts.bodies.get(body.index()) else { return self.effect() };
        let (site, length) = (Site { module, node: info.node }, info.end - info.start);
        let is_load = self.active.last() == Some(&(module, BodyId::NONE))
            && facts.node(info.node).body == body
            && site == self.now.site;
        if !is_load {
            self.now.trace.runs.push(site);
        }
        let depth = self.active.iter().filter(|&&running| running == (module, body)).count();
        if depth > 0
            && arguments.all().all(|value| value == Value::Primitive)
            && outer.is_none()
            && receiver.0 == Value::Unknown
        {
            // The same call again can do nothing new.
            return Value::Unknown;
        }
        let running = std::mem::replace(&mut self.now.running, site);
        let is_spent = !is_load && length > self.now.steps_left;
        let result = if info.kind == BodyKind::OPAQUE || is_spent || depth > 1 || self.active.len() >= DEEPEST_CALL {
            self.now.is_spent |= is_spent;
            self.assume_state_of(site, receiver.0);
            self.call_unknown(arguments)
        } else {
            self.now.steps_left -= if is_load { 0 } else { length };
            let (this, home) = match (info.kind, outer) {
                (BodyKind::ARROW, Some(outer)) => self.receiver(outer),
                _ => receiver,
            };
            let scope = self.make(Kind::Scope { outer, this, home });
            let mut frame = Frame { module, scope, arguments, result: Value::Primitive };
            self.active.push((module, body));
            self.execute(&mut frame, &facts.code[info.start as usize..info.end as usize]);
            self.active.pop();
            frame.result
        };
        self.now.running = running;
        result
    }

    /// A call that cannot be followed. A registrar may have written to any state that it handed over.
    pub(super) fn call_unknown(&mut self, arguments: &Arguments) -> Value {
        if self.now.trust == Trust::REGISTRAR {
            arguments.all().for_each(|value| self.assume_written(value, false));
        }
        self.effect()
    }

    pub(super) fn assume_written(&mut self, value: Value, is_receiver: bool) {
        for value in self.heap.each(value) {
            let place = match value {
                Value::Node(site) if is_receiver || self.program.node(site).flags.contains(NodeFlags::HAS_SINK) => {
                    Place::of_node(site, Name::NONE)
                }
                Value::Object(object) if self.heap[object].owner != self.now.site => {
                    self.heap[object].place(Name::NONE)
                }
                Value::Argument(position, of_instance) if is_receiver => {
                    self.use_argument(position, of_instance, Code::SET, Name::NONE);
                    continue;
                }
                Value::Stored(place) if is_receiver => self.heap.places[place as usize],
                _ => continue,
            };
            self.write(place, Value::Primitive);
        }
    }

    /// A registrar's code that cannot be run may write its receiver, and any state that it refers to.
    fn assume_state_of(&mut self, function: Site, this: Value) {
        if self.now.trust != Trust::REGISTRAR {
            return;
        }
        self.assume_written(this, true);
        let (program, mut pending, mut seen) = (self.program, vec![function], FxHashSet::from_iter([function]));
        while let Some(site) = pending.pop() {
            for target in program[site.module].facts.refs_of(site.node) {
                program.follow_ref(site.module, target, &mut |found: Found<'_>| {
                    let Entity::Node(site) = found.entity else { return };
                    let node = program.node(site);
                    let is_variable = matches!(node.kind, NodeKind::VARIABLE | NodeKind::MEMBER);
                    if node.flags.contains(NodeFlags::CALLABLE) {
                        pending.extend((seen.len() < MOST_SEARCHED && seen.insert(site)).then_some(site));
                    } else if is_variable && !node.is_always_primitive() {
                        self.write(Place::of_node(site, Name::NONE), Value::Primitive);
                    }
                });
            }
        }
    }

    pub(super) fn call(&mut self, callee: Value, this: Value, arguments: &Arguments) -> Value {
        self.map(callee, |machine, callee| match callee {
            Value::Primitive => callee,
            Value::Global(global, member) => machine.call_global(global, member, arguments),
            Value::Stored(place) => machine.call_stored(place, Action::Call, arguments),
            Value::Argument(position, of_instance) => {
                machine.call_unknown(arguments);
                machine.use_argument(position, of_instance, Code::CALL, Name::NONE)
            }
            Value::Node(site) => {
                let node = machine.program.node(site);
                let trust = if node.flags.contains(NodeFlags::REGISTRAR) { Trust::REGISTRAR } else { Trust::NONE };
                machine.trusting(trust, |machine| match machine.is_object(site) {
                    true if node.flags.contains(NodeFlags::CALLABLE) => {
                        machine.run_body(site.module, node.body, None, (this, Value::Unknown), arguments)
                    }
                    true => machine.call_unknown(arguments),
                    false => machine.through(site, |machine, callee| machine.call(callee, this, arguments)),
                })
            }
            Value::Object(object) => match machine.heap[object].kind {
                Kind::Function { module, body, scope } => {
                    let home = scope.map_or(Value::Unknown, |scope| machine.receiver(scope).1);
                    machine.run_body(module, body, scope, (this, home), arguments)
                }
                Kind::Described(gives) => machine.call_described(gives, arguments),
                _ => machine.call_unknown(arguments),
            },
            _ => machine.call_unknown(arguments),
        })
    }

    fn call_stored(&mut self, index: u32, action: Action, arguments: &Arguments) -> Value {
        self.rely(self.heap.places[index as usize], action, false);
        if self.now.trust == Trust::REGISTRAR {
            self.call_unknown(arguments);
        }
        Value::Stored(index)
    }

    pub(super) fn invoke(&mut self, receiver: Value, name: Name, arguments: &Arguments) -> Value {
        self.map(receiver, |machine, receiver| match receiver {
            Value::Primitive => machine.invoke_builtin(receiver, name, arguments),
            Value::Stored(index) => machine.invoke_stored(index, name, arguments),
            Value::Argument(position, of_instance) => {
                machine.call_unknown(arguments);
                // `items.forEach(item => table.push(item))` stores, whatever `items` is.
                if builtins::method(name) == Some(builtins::Method::Reads) {
                    machine.call_functions(arguments, Value::Unknown);
                }
                machine.use_argument(position, of_instance, Code::INVOKE, name)
            }
            Value::Unknown
                if machine.now.trust != Trust::NONE && builtins::method(name) == Some(builtins::Method::Reads) =>
            {
                machine.call_functions(arguments, Value::Unknown);
                machine.call_unknown(arguments)
            }
            Value::Node(site) => {
                let trust = if machine.program.node(site).flags.contains(NodeFlags::REGISTRAR) {
                    Trust::REGISTRAR
                } else {
                    Trust::NONE
                };
                machine.trusting(trust, |machine| match machine.is_object(site) {
                    true => machine.invoke_property(receiver, name, arguments),
                    false => machine.through(site, |machine, receiver| machine.invoke(receiver, name, arguments)),
                })
            }
            Value::Object(object)
                if matches!(machine.heap[object].kind, Kind::Builtin { .. } | Kind::Iterator { .. })
                    && name != Name::NONE =>
            {
                if machine.heap[object].slots.iter().any(|slot| slot.name == name) {
                    return machine.call_unknown(arguments);
                }
                if machine.heap[object].owner != machine.now.site {
                    let elements = machine.heap[object].place(Name::NONE);
                    if name_is!(name, "get") && !machine.keyed.contains(&elements) {
                        machine.keyed.push(elements);
                    }
                    machine.rely(machine.heap[object].place(name), Action::Inherit, true);
                }
                machine.invoke_builtin(receiver, name, arguments)
            }
            _ => machine.invoke_property(receiver, name, arguments),
        })
    }

    fn invoke_stored(&mut self, index: u32, name: Name, arguments: &Arguments) -> Value {
        let (receiver, owner) = (Value::Stored(index), self.heap.places[index as usize].owner);
        let trust =
            if self.program.node(owner).flags.contains(NodeFlags::REGISTRAR) { Trust::REGISTRAR } else { Trust::NONE };
        self.trusting(trust, |machine| {
            if builtins::method(name).is_some() {
                machine.rely(machine.heap.places[index as usize], Action::Invoke, false);
                return machine.invoke_builtin(receiver, name, arguments);
            }
            if machine.now.trust == Trust::REGISTRAR {
                machine.assume_written(receiver, true);
            }
            let place = machine.heap.places[index as usize];
            // What a keyed collection holds is what was registered. Listeners are kept in lists and fields.
            let is_keyed = machine.keyed.contains(&place);
            machine.call_stored(index, if is_keyed { Action::CallKeyed } else { Action::Call }, arguments)
        })
    }

    fn invoke_property(&mut self, receiver: Value, name: Name, arguments: &Arguments) -> Value {
        let is_function = match receiver {
            Value::Node(site) => {
                self.program.node(site).flags.contains(NodeFlags::CALLABLE) && self.program.member(site, name).is_none()
            }
            Value::Object(object) => matches!(self.heap[object].kind, Kind::Function { .. }),
            Value::Global(_, member) => member != Name::NONE,
            _ => false,
        };
        match name {
            _ if is_function && name_is!(name, "call") => {
                self.call(receiver, arguments.get(0), &arguments.after_first())
            }
            _ if is_function && name_is!(name, "apply") => {
                let spread = self.get(arguments.get(1), Name::NONE);
                self.call(receiver, arguments.get(0), &Arguments::spread(spread))
            }
            _ if is_function && name_is!(name, "bind") => Value::Unknown,
            _ if name_is!(name, "hasOwnProperty") => Value::Primitive,
            _ => {
                let mut method = self.get(receiver, name);
                // A property of a global is known only where it is a built-in function.
                if matches!(receiver, Value::Global(..)) && method == Value::Primitive {
                    method = Value::Unknown;
                }
                self.call(method, receiver, arguments)
            }
        }
    }

    pub(super) fn class_value(&mut self, value: Value) -> Option<ClassValue> {
        match value {
            Value::Object(object) => match self.heap[object].kind {
                Kind::Class { class, scope, parent } => Some(ClassValue { site: class, scope, parent }),
                _ => None,
            },
            Value::Node(site) => {
                let class = self.program.class_at(site)?;
                self.now.trace.reads.push(site);
                let definition = |parent: ClassSite| parent.site(self.program.class(parent).definition);
                let parent = match self.program.lineage(class).nth(1).map(definition) {
                    _ if !self.program.class(class).flags.contains(ClassFlags::EXTENDS) => Value::Primitive,
                    Some(parent) if self.program.node(parent).kind == NodeKind::CLASS => Value::Node(parent),
                    _ => self.evaluate(site),
                };
                Some(ClassValue { site: class, scope: None, parent })
            }
            _ => None,
        }
    }

    pub(super) fn construct(&mut self, callee: Value, arguments: &Arguments) -> Value {
        self.map(callee, |machine, callee| match callee {
            Value::Node(site) if !machine.is_object(site) => {
                machine.through(site, |machine, callee| machine.construct(callee, arguments))
            }
            Value::Argument(position, of_instance) => {
                machine.use_argument(position, of_instance, Code::NEW, Name::NONE)
            }
            _ if machine.class_value(callee).is_some() => {
                let instance = Value::Object(machine.make(Kind::Instance { class: callee }));
                let returned = machine.initialize(callee, instance, arguments);
                machine.heap.join(instance, returned)
            }
            Value::Primitive | Value::Global(..) | Value::Stored(..) => machine.call(callee, Value::Unknown, arguments),
            // A plain function, whose prototype is filled elsewhere.
            _ => {
                let instance = Value::Object(machine.make(Kind::Instance { class: Value::Unknown }));
                let returned = machine.call(callee, instance, arguments);
                machine.heap.join(instance, returned)
            }
        })
    }

    /// Runs a class's constructor on an instance that exists.
    fn initialize(&mut self, class: Value, instance: Value, arguments: &Arguments) -> Value {
        let Some(ClassValue { site, scope, .. }) = self.class_value(class) else {
            return match class {
                Value::Primitive => class,
                // Other built-in constructors call methods that a subclass may override.
                Value::Global(global, Name::NONE) if name_is!(global, "Error" | "TypeError" | "RangeError") => {
                    Value::Primitive
                }
                _ => self.call_unknown(arguments),
            };
        };
        let facts = self.program.class(site);
        if facts.flags.intersects(ClassFlags::DECORATED | ClassFlags::DECORATED_MEMBERS) {
            self.effect();
        }
        let node = site.site(facts.instance);
        match self.program.node(node).body {
            BodyId::NONE => {
                self.now.trace.runs.push(node);
                let parent = self.class_value(class).map_or(Value::Unknown, |it| it.parent);
                self.active.push((site.module, BodyId::NONE));
                let result = if self.active.len() < DEEPEST_CALL {
                    self.initialize(parent, instance, arguments)
                } else {
                    self.effect()
                };
                self.active.pop();
                result
            }
            body => self.run_body(site.module, body, scope, (instance, class), arguments),
        }
    }

    pub(super) fn call_super(&mut self, scope: ObjectId, name: Name, arguments: &Arguments) -> Value {
        let (this, home) = self.receiver(scope);
        let parent = self.class_value(home).map_or(Value::Unknown, |class| class.parent);
        if name == Name::NONE {
            // A superclass that returns another object makes that `this`.
            return match self.initialize(parent, this, arguments) {
                Value::Primitive => Value::Primitive,
                _ => self.effect(),
            };
        }
        let method = self.inherited(parent, this, name, false);
        self.call(method, this, arguments)
    }
}
