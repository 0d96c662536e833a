//! What the language's built-in functions and methods do to abstract values.

use super::heap::{Kind, Place, Value};
use super::machine::{Arguments, Machine};
use super::trace::global_bit;
use crate::facts::code::Trust;
use crate::facts::code::builtins::{self, Builtin, Method};
use crate::facts::{Name, NodeFlags, name_is};

/// How far `JSON.stringify` and its like are followed into their arguments, and `flat` into its receiver.
const CONVERTED_DEPTH: u32 = 2;
const DEEPEST_FLATTENING: usize = 6;

impl Machine<'_, '_> {
    pub(super) fn call_global(&mut self, global: Name, member: Name, arguments: &Arguments) -> Value {
        let first = arguments.get(0);
        self.now.trace.built_ins_called |= if self.now.trust == Trust::NONE { global_bit(global) } else { 0 };
        match builtins::function(global, member) {
            None if name_is!(global, "Proxy") => {
                self.call_unknown(arguments);
                Value::PROXY
            }
            None => self.call_unknown(arguments),
            Some(Builtin::Passes) => first,
            Some(Builtin::Promises) => {
                self.call(first, Value::Unknown, &Arguments::default());
                self.collection(Value::Primitive, false)
            }
            Some(Builtin::Computes) => {
                arguments.all().for_each(|value| self.coerce(value, CONVERTED_DEPTH));
                if name_is!(global, "JSON") {
                    self.call_functions(&arguments.after_first(), Value::Primitive);
                }
                if name_is!(global, "Math" | "Symbol" | "String" | "Number" | "Boolean" | "console") {
                    return Value::Primitive;
                }
                let made = self.collection(Value::Primitive, false);
                // A view of a buffer writes to that buffer.
                if builtins::is_view(global) { self.heap.join(made, first) } else { made }
            }
            Some(Builtin::Collects) => self.collect(global, member, arguments),
            Some(Builtin::Assigns) => {
                arguments.after_first().all().for_each(|source| self.copy(first, source));
                self.touch(first);
                if !name_is!(member, "assign") {
                    self.set(first, Place::LOCK, Value::Primitive);
                }
                first
            }
            Some(Builtin::Defines) => {
                let described = self.join_all(arguments.after_first().all());
                let described = self.map(described, |_, value| value);
                let inner = self.get(described, Name::NONE);
                let is_accessor = |value: &Value| match *value {
                    Value::Object(it) => self.heap[it].slots.iter().any(|slot| name_is!(slot.name, "get" | "set")),
                    other => other != Value::Primitive && other == described,
                };
                let has_accessors =
                    [described, inner].into_iter().any(|values| self.heap.each(values).iter().any(is_accessor));
                // Descriptors are not followed, so nothing is known of what it holds now.
                self.set(first, Name::NONE, if has_accessors { Value::PROXY } else { Value::Unknown });
                if has_accessors {
                    self.effect();
                }
                first
            }
        }
    }

    /// Counts as a write of plain data, which a fresh object does not keep track of.
    fn touch(&mut self, target: Value) {
        self.set(target, Name::NONE, Value::Primitive);
    }

    fn collect(&mut self, global: Name, member: Name, arguments: &Arguments) -> Value {
        let all = self.join_all(arguments.all());
        let mut elements = match member {
            _ if name_is!(member, "of" | "resolve")
                || name_is!(global, "Array" | "WeakRef") && member == Name::NONE =>
            {
                all
            }
            _ if name_is!(member, "values" | "entries" | "create") || name_is!(global, "structuredClone") => {
                self.get(arguments.get(0), Name::NONE)
            }
            // `Array.from({ length })` iterates nothing.
            _ if matches!(arguments.get(0), Value::Object(it) if matches!(self.heap[it].kind, Kind::Plain) && self.heap[it].slots.iter().all(|slot| slot.name != Name::NONE)) => {
                Value::Primitive
            }
            _ => self.iterate(arguments.get(0)),
        };
        if name_is!(member, "resolve") {
            self.coerce(all, 0);
        }
        let is_map = name_is!(global, "Map" | "WeakMap");
        if is_map || name_is!(member, "fromEntries") {
            elements = self.get(elements, Name::NONE);
        }
        if name_is!(member, "from" | "groupBy") {
            let mapped = self.call_back(arguments.get(1), elements);
            elements = self.heap.join(elements, mapped);
        }
        if name_is!(member, "create" | "fromEntries") {
            let object = self.make(Kind::Plain);
            self.put(
                object,
                Name::NONE,
                if arguments.get(1) == Value::Primitive { elements } else { Value::Unknown },
                false,
            );
            return Value::Object(object);
        }
        self.collection(elements, is_map || name_is!(member, "entries" | "groupBy"))
    }

    /// Calls those arguments that surely are functions.
    pub(super) fn call_functions(&mut self, arguments: &Arguments, with: Value) {
        for argument in arguments.all() {
            self.map(argument, |machine, value| match value {
                Value::Node(site) if !machine.is_object(site) => machine.through(site, |machine, held| {
                    machine.call_functions(&Arguments::spread(held), with);
                    Value::Primitive
                }),
                Value::Node(site) if machine.program.node(site).flags.contains(NodeFlags::CALLABLE) => {
                    machine.call_back(value, with)
                }
                Value::Object(object) if matches!(machine.heap[object].kind, Kind::Function { .. }) => {
                    machine.call_back(value, with)
                }
                _ => Value::Primitive,
            });
        }
    }

    /// Calls a function any number of times, with an element or what it gave before as any argument.
    fn call_back(&mut self, callback: Value, elements: Value) -> Value {
        let mut results = Value::Primitive;
        if callback != Value::Primitive {
            self.repeat(|machine| {
                let result = machine.call(callback, Value::Unknown, &Arguments::spread(elements));
                results = machine.heap.join(results, result);
            });
        }
        results
    }

    /// A method of a primitive, a built-in object, or plain data in module state.
    pub(super) fn invoke_builtin(&mut self, receiver: Value, name: Name, arguments: &Arguments) -> Value {
        let all = self.join_all(arguments.all());
        self.now.trace.built_ins_called |=
            if builtins::method(name).is_none() { global_bit(Name::PROTOTYPE) } else { 0 };
        match builtins::method(name) {
            Some(Method::Tests) => {
                self.coerce(receiver, u32::from(name_is!(name, "join" | "toString")));
                // A regular expression remembers where it matched.
                if name_is!(name, "test" | "exec") && matches!(receiver, Value::Object(_)) {
                    self.touch(receiver);
                }
                let gives_array = name_is!(name, "split" | "match" | "matchAll" | "exec");
                if gives_array { self.collection(Value::Primitive, false) } else { Value::Primitive }
            }
            Some(Method::Reads) => self.read_elements(receiver, name, arguments),
            Some(Method::Stores) => {
                self.set(receiver, Name::NONE, all);
                if name_is!(name, "push" | "unshift") { Value::Primitive } else { receiver }
            }
            Some(Method::Changes) => {
                self.touch(receiver);
                let elements = self.elements(receiver);
                if name_is!(name, "sort") {
                    self.call_back(arguments.get(0), elements);
                }
                if name_is!(name, "pop" | "shift") { elements } else { receiver }
            }
            // It is `undefined`, or has no method that could reach anything.
            None if receiver == Value::Primitive => {
                self.call_functions(arguments, Value::Primitive);
                Value::Primitive
            }
            None if all == Value::Primitive && self.elements(receiver) == Value::Primitive => {
                self.touch(receiver);
                self.collection(Value::Primitive, false)
            }
            None => self.call_unknown(arguments),
        }
    }

    /// What a collection holds, without the pairs that iterating a map would give.
    fn elements(&mut self, receiver: Value) -> Value {
        let any = self.get(receiver, Name::NONE);
        let held =
            self.heap.each(any).into_iter().filter(|&value| value != receiver || !matches!(value, Value::Object(_)));
        self.join_all(held.collect::<Vec<_>>())
    }

    fn read_elements(&mut self, receiver: Value, name: Name, arguments: &Arguments) -> Value {
        if name_is!(name, "replace" | "replaceAll") {
            self.call_functions(arguments, Value::Primitive);
            return Value::Primitive;
        }
        let is_pairs = matches!(receiver, Value::Object(object) if matches!(self.heap[object].kind, Kind::Builtin { pairs: true } | Kind::Iterator { pairs: true }));
        let is_lookup = name_is!(name, "get" | "values" | "keys");
        let mut elements =
            if is_pairs && !is_lookup { self.get(receiver, Name::NONE) } else { self.elements(receiver) };
        if name_is!(name, "get" | "at" | "deref" | "valueOf") {
            return elements;
        }
        if name_is!(name, "reduce" | "reduceRight") {
            // The accumulator comes back as an argument, so it goes round in a cell.
            let cell = self.make(Kind::Plain);
            let first =
                if arguments.values.len() > 1 { arguments.get(1) } else { self.heap.join(elements, arguments.get(1)) };
            self.put(cell, Name::NONE, first, false);
            self.repeat(|machine| {
                let values = [machine.get(Value::Object(cell), Name::NONE), elements].into_iter().collect();
                let result =
                    machine.call(arguments.get(0), Value::Unknown, &Arguments { values, rest: Some(receiver) });
                machine.put(cell, Name::NONE, result, false);
            });
            return self.get(Value::Object(cell), Name::NONE);
        }
        if name_is!(name, "concat" | "with" | "toSpliced" | "flat") {
            elements = self.join_all(arguments.all().chain([elements]));
            for _ in 0..if arguments.values.is_empty() || !name_is!(name, "flat") { 1 } else { DEEPEST_FLATTENING } {
                let inner = self.get(elements, Name::NONE);
                elements = self.heap.join(elements, inner);
            }
        } else if !name_is!(name, "slice" | "keys" | "values" | "entries" | "toReversed") {
            let mut results = Value::Primitive;
            let values = [elements, if name_is!(name, "forEach") { elements } else { Value::Primitive }, receiver]
                .into_iter()
                .collect();
            let each = Arguments { values, rest: None };
            self.repeat(|machine| {
                let result = machine.call(arguments.get(0), arguments.get(1), &each);
                results = machine.heap.join(results, result);
            });
            match name {
                _ if name_is!(name, "find" | "findLast") => return elements,
                _ if name_is!(name, "map") => elements = results,
                _ if name_is!(name, "flatMap") => {
                    let inner = self.get(results, Name::NONE);
                    elements = self.heap.join(results, inner);
                }
                _ if name_is!(name, "filter" | "toSorted") => {}
                _ => return Value::Primitive,
            }
        }
        if name_is!(name, "keys" | "values" | "entries") {
            let iterator = self.make(Kind::Iterator { pairs: name_is!(name, "entries") });
            self.put(iterator, Name::NONE, elements, false);
            return Value::Object(iterator);
        }
        self.collection(elements, false)
    }
}
