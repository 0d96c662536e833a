//! Runs instructions over abstract values, and keeps a [`Trace`] of what they touch.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::heap::{Heap, Kind, Object, ObjectId, Place, Slot, Value};
use super::is_piece;
use super::protocols::Ancestry;
use super::summaries::{ArgumentUse, Call, Deferred, Summaries, Summary};
use super::trace::{Trace, Traces};
use crate::facts::code::{Code, Op, Trust};
use crate::facts::{BodyId, ClassId, LocalId, Name, NodeFlags, NodeKind, Referent};
use crate::graph::lookup::{Entity, Found, Visitor};
use crate::graph::program::{ClassSite, ModuleId, NodeId, Program, Site};

/// Instructions that the calls of one piece may take. Past that it is taken to do anything.
const MOST_STEPS: u32 = 2_500;
/// Once a piece is known to be pinned, going on only finds more of the state that it writes.
const MOST_STEPS_AFTER_EFFECT: u32 = 100;
/// Calls and evaluations inside one another, which take real stack.
pub(super) const DEEPEST_CALL: usize = 32;
/// A loop whose values still grow after this many rounds is taken to do anything.
const MOST_ROUNDS: usize = 3;

/// The evaluation of one node.
pub(super) struct Evaluation {
    pub site: Site,
    /// The node whose code is running.
    pub running: Site,
    pub trace: Trace,
    pub trust: Trust,
    pub steps_left: u32,
    pub objects: u32,
    /// A call was cut for want of steps.
    pub is_spent: bool,
    /// The calls whose summaries are in the trace.
    pub summarized: SmallVec<[Call; 2]>,
}

pub(super) struct Machine<'p, 'm> {
    pub program: &'p Program<'m>,
    pub heap: Heap,
    pub now: Evaluation,
    /// The functions that are running, and a placeholder for each evaluation.
    pub active: Vec<(ModuleId, BodyId)>,
    /// Places whose functions are called as they are stored.
    pub listened: Vec<Place>,
    pub written_by_listeners: Vec<Place>,
    /// The elements of collections that were looked into by key.
    pub keyed: Vec<Place>,
    pub deferred: Vec<Deferred>,
    pub argument_uses: Vec<ArgumentUse>,
    /// Without them, every call is run.
    summaries: Option<&'p Summaries>,
    pub known_summaries: FxHashMap<Call, Arc<Summary>>,
    pub ancestries: FxHashMap<Value, Rc<Ancestry>>,
    module: ModuleId,
    values: FxHashMap<Site, Value>,
    traces: Traces,
    stack: Vec<Value>,
    clock: u32,
    /// For each loop that is running, when its round began and whether it needs another.
    loops: Vec<(u32, bool)>,
}

/// The arguments of a call.
#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub values: SmallVec<[Value; 4]>,
    /// What any further argument may be.
    pub rest: Option<Value>,
}

impl Arguments {
    pub(super) fn spread(value: Value) -> Self {
        Self { values: SmallVec::new(), rest: Some(value) }
    }

    pub(super) fn get(&self, position: usize) -> Value {
        self.values.get(position).copied().or(self.rest).unwrap_or(Value::Primitive)
    }

    pub(super) fn all(&self) -> impl Iterator<Item = Value> {
        self.values.iter().copied().chain(self.rest)
    }

    pub(super) fn after_first(&self) -> Self {
        Self { values: self.values.iter().skip(1).copied().collect(), rest: self.rest }
    }
}

/// One running body.
pub(super) struct Frame<'a> {
    pub module: ModuleId,
    pub scope: ObjectId,
    pub arguments: &'a Arguments,
    pub result: Value,
}

impl Evaluation {
    pub(super) fn of(site: Site) -> Self {
        Self {
            site,
            running: site,
            trace: Trace::default(),
            trust: Trust::NONE,
            steps_left: MOST_STEPS,
            objects: 0,
            is_spent: false,
            summarized: SmallVec::new(),
        }
    }
}

impl<'p, 'm> Machine<'p, 'm> {
    pub(super) fn new(program: &'p Program<'m>, module: ModuleId, summaries: Option<&'p Summaries>) -> Self {
        Self {
            program,
            heap: Heap::default(),
            now: Evaluation::of(Site { module, node: LocalId::INIT }),
            active: Vec::new(),
            listened: Vec::new(),
            written_by_listeners: Vec::new(),
            keyed: Vec::new(),
            deferred: Vec::new(),
            argument_uses: Vec::new(),
            summaries,
            known_summaries: FxHashMap::default(),
            ancestries: FxHashMap::default(),
            module,
            values: FxHashMap::default(),
            traces: Vec::new(),
            stack: Vec::new(),
            clock: 1,
            loops: Vec::new(),
        }
    }

    /// The trace of each of the module's pieces, in order.
    pub(super) fn run_module(mut self) -> Traces {
        let (module, facts) = (self.module, self.program[self.module].facts);
        facts
            .ids()
            .filter(|&node| is_piece(facts.node(node)))
            .for_each(|node| _ = self.evaluate(Site { module, node }));
        self.traces.sort_unstable_by_key(|(node, _)| *node);
        self.traces.shrink_to_fit();
        self.traces
    }

    /// What the functions that a piece stores in `lists` write when they are called.
    pub(super) fn run_listeners(mut self, node: LocalId, lists: Vec<Place>) -> Vec<Place> {
        self.listened = lists;
        self.evaluate(Site { module: self.module, node });
        self.written_by_listeners
    }

    /// The value that a node's own code gives it. What that code does belongs to that node's trace.
    pub(super) fn evaluate(&mut self, site: Site) -> Value {
        let node = self.program.node(site);
        if let Some(&known) = self.values.get(&site) {
            return known;
        } else if !is_piece(node) {
            let is_empty =
                node.flags.intersects(NodeFlags::PRIMITIVE | NodeFlags::REASSIGNED) || node.kind == NodeKind::WHOLE;
            return if is_empty { Value::Primitive } else { Value::Unknown };
        } else if self.active.len() >= DEEPEST_CALL {
            return Value::Unknown;
        }
        self.values.insert(site, Value::Unknown);
        let outer = std::mem::replace(&mut self.now, Evaluation::of(site));
        let loops = std::mem::take(&mut self.loops);
        // Only a class's own code has the class as `this`.
        let class = [site.node, node.parent].into_iter().filter_map(LocalId::get).map(|node| Site { node, ..site });
        let this =
            { class }.find(|&it| self.program.node(it).kind == NodeKind::CLASS).map_or(Value::Unknown, Value::Node);
        self.active.push((site.module, BodyId::NONE));
        let value = self.run_body(site.module, node.body, None, (this, Value::Unknown), &Arguments::default());
        self.active.pop();
        self.loops = loops;
        let mut done = std::mem::replace(&mut self.now, outer);
        if site.module == self.module {
            done.trace.tidy();
            self.traces.push((site.node, done.trace));
        }
        self.values.insert(site, value);
        value
    }

    pub(super) fn effect(&mut self) -> Value {
        self.now.trace.is_partial = true;
        if self.now.trust == Trust::NONE && self.now.trace.effect.is_none() {
            self.now.trace.effect = Some(self.now.running);
            self.now.steps_left = self.now.steps_left.min(MOST_STEPS_AFTER_EFFECT);
        }
        Value::Unknown
    }

    pub(super) fn make(&mut self, kind: Kind) -> ObjectId {
        self.now.objects = self.now.objects.wrapping_add(1);
        let (owner, ordinal) = (self.now.site, self.now.objects);
        self.heap.objects.push(Object {
            kind,
            owner,
            ordinal,
            made_at: self.clock,
            searched_at: 0,
            slots: SmallVec::new(),
        });
        ObjectId::new(self.heap.objects.len() - 1)
    }

    pub(super) fn collection(&mut self, elements: Value, pairs: bool) -> Value {
        let object = self.make(Kind::Builtin { pairs });
        self.put(object, Name::NONE, elements, false);
        Value::Object(object)
    }

    /// Adds a value to those that a slot of an object under construction may hold.
    pub(super) fn put(&mut self, object: ObjectId, name: Name, value: Value, is_accessor: bool) {
        let read_at = match self.heap[object].slots.iter().position(|slot| slot.name == name) {
            Some(index) => {
                let old = self.heap[object].slots[index].value;
                let joined = self.heap.join(old, value);
                let slot = &mut self.heap[object].slots[index];
                (slot.value, slot.is_accessor) = (joined, slot.is_accessor || is_accessor);
                if joined == old { 0 } else { slot.read_at }
            }
            None if value == Value::Primitive => 0,
            None => {
                self.heap[object].slots.push(Slot { name, value, is_accessor, read_at: 0 });
                self.heap[object].searched_at
            }
        };
        let made_at = self.heap[object].made_at;
        for (began, is_stale) in &mut self.loops {
            *is_stale |= made_at < *began && read_at >= *began;
        }
    }

    /// The values of the slots that `name` may be, each with whether it is an accessor.
    pub(super) fn slots(&mut self, object: ObjectId, name: Name) -> SmallVec<[(Value, bool); 2]> {
        let (clock, object) = (self.clock, &mut self.heap[object]);
        object.searched_at = clock;
        let matching =
            object.slots.iter_mut().filter(|slot| name == Name::NONE || slot.name == name || slot.name == Name::NONE);
        let read = |slot: &mut Slot| {
            slot.read_at = clock;
            (slot.value, slot.is_accessor)
        };
        matching.map(read).collect()
    }

    /// Runs `round` until it changes nothing that it had already read.
    pub(super) fn repeat(&mut self, mut round: impl FnMut(&mut Self)) {
        for _ in 0..MOST_ROUNDS {
            self.clock += 1;
            self.loops.push((self.clock, false));
            round(self);
            if self.loops.pop().is_none_or(|(_, is_stale)| !is_stale) {
                return;
            }
        }
        self.effect();
    }

    pub(super) fn execute(&mut self, frame: &mut Frame<'_>, mut code: &[Op]) {
        while let Some((&op, rest)) = code.split_first() {
            code = rest;
            if op.code == Code::LOOP {
                let (body, after) = code.split_at(op.operand as usize);
                let mut cost = 0;
                self.repeat(|machine| {
                    match machine.now.steps_left.checked_sub(std::mem::replace(&mut cost, op.operand)) {
                        Some(left) => {
                            machine.now.steps_left = left;
                            machine.execute(frame, body);
                        }
                        None => _ = machine.effect(),
                    }
                });
                code = after;
            } else if let Some(value) = self.step(frame, op) {
                self.stack.push(value);
            }
        }
    }

    fn pop(&mut self) -> Value {
        self.stack.pop().unwrap_or(Value::Unknown)
    }

    fn pop_arguments(&mut self, op: Op) -> Arguments {
        let first = self.stack.len().saturating_sub(op.count());
        let values = SmallVec::from_slice(&self.stack[first..]);
        self.stack.truncate(first);
        match op.has_spread() {
            true => Arguments::spread(self.join_all(values)),
            false => Arguments { values, rest: None },
        }
    }

    pub(super) fn join_all(&mut self, values: impl IntoIterator<Item = Value>) -> Value {
        values.into_iter().fold(Value::Primitive, |joined, value| self.heap.join(joined, value))
    }

    /// Runs one instruction, and gives what it leaves on the stack.
    fn step(&mut self, frame: &mut Frame<'_>, op: Op) -> Option<Value> {
        let (module, scope) = (frame.module, Some(frame.scope));
        Some(match op.code {
            Code::PRIMITIVE => Value::Primitive,
            Code::UNKNOWN => Value::Unknown,
            Code::DUPLICATE => *self.stack.last()?,
            Code::JOIN => {
                let (second, first) = (self.pop(), self.pop());
                self.heap.join(first, second)
            }
            Code::LOCAL => self.local(frame.scope, op),
            Code::REFERENT => self.referent(module, Referent::unpack(op.operand)),
            Code::GLOBAL => self.global(op.name()),
            Code::THIS => self.receiver(frame.scope).0,
            Code::ARGUMENT => frame.arguments.get(op.operand as usize),
            Code::ARGUMENTS => {
                let all = self.join_all(frame.arguments.all());
                self.collection(all, false)
            }
            Code::OBJECT => Value::Object(self.make(Kind::Plain)),
            Code::ARRAY => {
                let elements = if op.count() > 0 { self.pop() } else { Value::Primitive };
                self.collection(elements, false)
            }
            Code::CLOSURE => {
                Value::Object(self.make(Kind::Function { module, body: BodyId::new(op.operand as usize), scope }))
            }
            Code::CLASS => {
                let (class, parent) = (ClassSite { module, class: ClassId::new(op.operand as usize) }, self.pop());
                Value::Object(self.make(Kind::Class { class, scope, parent }))
            }
            Code::GET => {
                let object = self.pop();
                self.get(object, op.name())
            }
            Code::ITERATE => {
                let iterable = self.pop();
                self.iterate(iterable)
            }
            Code::UNLESS_PURE => {
                let value = self.pop();
                self.unless_pure(value)
            }
            Code::DESCRIBER => {
                let function = self.pop();
                self.describer(function, op.operand)
            }
            Code::ELEMENT => self.element(module),
            Code::CALL | Code::INVOKE | Code::NEW | Code::SUPER => self.step_call(frame, op),
            _ => return self.step_store(frame, op),
        })
    }

    fn step_call(&mut self, frame: &Frame<'_>, op: Op) -> Value {
        let arguments = self.pop_arguments(op);
        let target = if op.code == Code::SUPER { Value::Primitive } else { self.pop() };
        if self.now.running == self.now.site && self.now.trace.effect.is_none() {
            self.now.trace.outermost_call = match target {
                Value::Node(callee) => Some((callee, op.code == Code::INVOKE)),
                _ => None,
            };
        }
        let trust = if self.now.trust == Trust::NONE || op.trust == Trust::PURE { op.trust } else { self.now.trust };
        let call = Call { target, code: op.code, name: op.name(), trust };
        match (target, self.summaries) {
            // In `pure().method()` the whole chain is vouched for, and gives more of the same.
            (Value::Deferred(_), _) if op.trust == Trust::PURE && arguments.values.is_empty() => target,
            _ if op.code == Code::SUPER => self.call_super(frame.scope, op.name(), &arguments),
            (Value::Node(callee), Some(summaries))
                if trust != Trust::NONE
                    || arguments.all().all(|value| value == Value::Primitive) && self.is_object(callee) =>
            {
                self.perform_summarized(summaries, call, callee, arguments)
            }
            _ => self.perform(call, &arguments),
        }
    }

    /// Runs `work` under what the configuration vouches for. The outermost claim holds.
    pub(super) fn trusting(&mut self, trust: Trust, work: impl FnOnce(&mut Self) -> Value) -> Value {
        let outer = self.now.trust;
        if outer == Trust::NONE || trust == Trust::PURE {
            self.now.trust = trust;
            self.now.trace.calls_registrar |= trust == Trust::REGISTRAR;
        }
        let result = work(self);
        self.now.trust = outer;
        result
    }

    fn step_store(&mut self, frame: &mut Frame<'_>, op: Op) -> Option<Value> {
        if op.code == Code::EFFECT {
            self.effect();
            return None;
        }
        let value = self.pop();
        match op.code {
            Code::POP => {}
            Code::COERCE => self.coerce(value, 0),
            Code::RETURN => frame.result = self.heap.join(frame.result, value),
            Code::DECLARE => self.declare(frame.scope, op, value),
            Code::SET_LOCAL => {
                match self.scope_of(frame.scope, variable(op)) {
                    Some(scope) => self.set_slot(scope, variable(op), value),
                    None => _ = self.effect(),
                }
                return Some(value);
            }
            Code::SET_REFERENT => {
                match Referent::unpack(op.operand) {
                    Referent::Node(node) => self.set_variable(Site { module: frame.module, node }, value),
                    _ => _ = self.effect(),
                }
                return Some(value);
            }
            Code::SET => {
                let object = self.pop();
                self.set(object, op.name(), value);
                return Some(value);
            }
            Code::INIT | Code::INIT_GETTER | Code::COPY => match *self.stack.last()? {
                Value::Object(object) if op.code == Code::COPY => self.copy(Value::Object(object), value),
                Value::Object(object) => self.put(object, op.name(), value, op.code == Code::INIT_GETTER),
                _ => _ = self.effect(),
            },
            _ => _ = self.effect(),
        }
        None
    }

    fn declare(&mut self, scope: ObjectId, op: Op, value: Value) {
        let name = variable(op);
        match self.heap[scope].slots.iter().position(|slot| slot.name == name) {
            Some(_) if op.count() > 0 => self.put(scope, name, value, false),
            Some(index) => self.heap[scope].slots[index].value = value,
            None => self.heap[scope].slots.push(Slot { name, value, is_accessor: false, read_at: 0 }),
        }
    }

    fn scope_of(&self, mut scope: ObjectId, name: Name) -> Option<ObjectId> {
        while !self.heap[scope].slots.iter().any(|slot| slot.name == name) {
            let Kind::Scope { outer, .. } = self.heap[scope].kind else { return None };
            scope = outer?;
        }
        Some(scope)
    }

    fn local(&mut self, scope: ObjectId, op: Op) -> Value {
        let (name, clock) = (variable(op), self.clock);
        let Some(scope) = self.scope_of(scope, name) else { return Value::Unknown };
        let Some(slot) = self.heap[scope].slots.iter_mut().find(|slot| slot.name == name) else {
            return Value::Unknown;
        };
        slot.read_at = clock;
        let value = slot.value;
        if op.count() == 0 || self.heap[scope].owner == self.now.site {
            return value;
        }
        let stored = self.read_state(self.heap[scope].place(name), Value::Primitive);
        self.heap.join(value, stored)
    }

    /// `this`, and the class whose method is running.
    pub(super) fn receiver(&self, scope: ObjectId) -> (Value, Value) {
        match self.heap[scope].kind {
            Kind::Scope { this, home, .. } => (this, home),
            _ => (Value::Unknown, Value::Unknown),
        }
    }

    fn referent(&mut self, module: ModuleId, referent: Referent) -> Value {
        match referent {
            Referent::Node(node) if !matches!(self.program[module].facts.node(node).kind, NodeKind::ALIAS) => {
                self.read_node(Site { module, node })
            }
            _ => self.look_up(|program, lookup| program.follow(module, referent, &[], lookup)),
        }
    }

    /// The value at the end of a reference.
    pub(super) fn look_up(&mut self, follow: impl FnOnce(&Program<'m>, &mut Lookup)) -> Value {
        let mut lookup = Lookup::default();
        follow(self.program, &mut lookup);
        self.now.trace.reads.extend(lookup.passed.iter().filter_map(|&node| self.program.site(node)));
        self.now.trace.reads.extend(lookup.barrels.iter().map(|&module| Site { module, node: LocalId::INIT }));
        let mut joined = Value::Primitive;
        for (entity, rest) in lookup.found {
            let value = match entity {
                Entity::Node(site) => self.read_node(site),
                Entity::Module(module) => Value::Module(module),
                Entity::Foreign | Entity::Global | Entity::Missing => Value::Unknown,
            };
            let value = rest.into_iter().fold(value, |value, name| self.get(value, name));
            joined = self.heap.join(joined, value);
        }
        joined
    }
}

/// Symbols count from 0, which as a name would mean any.
fn variable(op: Op) -> Name {
    Name::from_bits(op.operand.wrapping_add(1))
}

#[derive(Default)]
pub(super) struct Lookup {
    passed: SmallVec<[NodeId; 2]>,
    /// `export *` has no node, yet a name is there only once the barrel has come to it.
    barrels: SmallVec<[ModuleId; 1]>,
    found: SmallVec<[(Entity, SmallVec<[Name; 2]>); 1]>,
}

impl Visitor for Lookup {
    fn pass(&mut self, node: NodeId) {
        self.passed.push(node);
    }

    fn star(&mut self, barrel: ModuleId, _: Name) {
        self.barrels.push(barrel);
    }

    fn found(&mut self, found: Found<'_>) {
        self.found.push((found.entity, found.rest.into()));
    }
}
