//! What the language's built-in functions and methods do to abstract values.

use super::heap::{Kind, Value};
use super::machine::{Arguments, Machine};
use crate::facts::code::builtins::{self, Builtin, Method};
use crate::facts::{Name, NodeFlags, name_is};

impl Machine<'_, '_> {
    pub(super) fn call_global(&mut self, global: Name, member: Name, arguments: &Arguments) -> Value {
        let first = arguments.get(0);
        match builtins::function(global, member) {
            None => self.call_unknown(arguments),
            Some(Builtin::Passes) => first,
            Some(Builtin::Promises) => {
                self.call(first, Value::Unknown, &Arguments::default());
                self.collection(Value::Primitive, false)
            }
            Some(Builtin::Computes) => {
                // What is printed or parsed is read, to the depth that matters for what may throw.
                arguments.all().for_each(|value| self.read_whole(value));
                self.call_functions(arguments, Value::Primitive);
                let is_primitive = name_is!(global, "Math" | "Symbol" | "String" | "Number" | "Boolean" | "console");
                if is_primitive { Value::Primitive } else { self.collection(Value::Primitive, false) }
            }
            Some(Builtin::Collects) => self.collect(global, member, arguments),
            Some(Builtin::Assigns) => {
                arguments.after_first().all().for_each(|source| self.copy(first, source));
                self.touch(first);
                first
            }
            Some(Builtin::Defines) => {
                // Accessors and prototypes are not followed, so nothing is known of what it holds now.
                self.set(first, Name::NONE, Value::Unknown);
                first
            }
        }
    }

    /// Counts as a write of plain data, which a fresh object does not keep track of.
    fn touch(&mut self, target: Value) {
        self.set(target, Name::NONE, Value::Primitive);
    }

    fn read_whole(&mut self, value: Value) {
        for value in self.heap.each(value) {
            match value {
                Value::Node(site) => self
                    .now
                    .trace
                    .reads
                    .extend(self.program.node(site).whole.get().map(|node| crate::graph::Site { node, ..site })),
                Value::Object(_) => _ = self.get(value, Name::NONE),
                _ => {}
            }
        }
    }

    fn collect(&mut self, global: Name, member: Name, arguments: &Arguments) -> Value {
        let all = self.join_all(arguments.all());
        let mut elements = match member {
            _ if name_is!(member, "of" | "resolve")
                || name_is!(global, "Array" | "WeakRef") && member == Name::NONE =>
            {
                all
            }
            _ => self.get(arguments.get(0), Name::NONE),
        };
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
    fn call_functions(&mut self, arguments: &Arguments, with: Value) {
        for value in arguments.all().flat_map(|value| self.heap.each(value)).collect::<Vec<_>>() {
            let is_function = match value {
                Value::Node(site) => self.program.node(site).flags.contains(NodeFlags::CALLABLE),
                Value::Object(object) => matches!(self.heap[object].kind, Kind::Function { .. }),
                _ => false,
            };
            if is_function {
                self.call_back(value, with);
            }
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
        match builtins::method(name) {
            Some(Method::Tests) => {
                self.get(receiver, Name::of("size"));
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
        let is_pairs = matches!(receiver, Value::Object(object) if matches!(self.heap[object].kind, Kind::Builtin { pairs: true }));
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
            let added = self.join_all(arguments.all().chain([elements]));
            let inner = self.get(added, Name::NONE);
            elements = self.heap.join(added, inner);
        } else if !name_is!(name, "slice" | "keys" | "values" | "entries" | "toReversed") {
            let mut results = Value::Primitive;
            let values = [elements, if is_pairs { elements } else { Value::Primitive }, receiver].into_iter().collect();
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
        self.collection(elements, name_is!(name, "entries"))
    }
}
