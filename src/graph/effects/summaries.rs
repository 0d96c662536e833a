//! Most of what runs on load is the same few calls, thousands of times. Where the arguments are primitives,
//! or the configuration vouches for the callee, it is run once and its summary stands for every call.

use std::sync::{Arc, RwLock};

use rustc_hash::FxHashMap;

use super::heap::Value;
use super::machine::{Arguments, Evaluation, Machine};
use super::trace::Trace;
use crate::facts::code::builtins::{self, Method};
use crate::facts::code::{Code, Trust};
use crate::facts::{LocalId, Name};
use crate::graph::program::Site;

/// A summary is made once, so it can afford to follow far more than a piece can.
const MOST_STEPS: u32 = 20_000;
const PARAMETERS: u8 = 6;
/// Object numbers kept free for a result that is worked out later.
const RESERVED_OBJECTS: u32 = 1 << 12;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Call {
    pub target: Value,
    pub code: Code,
    pub name: Name,
    pub trust: Trust,
}

/// What a callee does with an argument, to be done again with the real one.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct ArgumentUse {
    position: u8,
    /// It concerns the instance that the callee made of the argument.
    of_instance: bool,
    code: Code,
    name: Name,
}

pub(super) struct Summary {
    trace: Trace,
    uses: Vec<ArgumentUse>,
    /// The arguments that it may return, if it returns nothing else but primitives.
    returns: Option<Vec<u8>>,
}

#[derive(Default)]
pub(super) struct Summaries(RwLock<FxHashMap<Call, Arc<Summary>>>);

/// A call whose result is worked out only if code looks into it.
pub(super) struct Deferred {
    call: Call,
    arguments: Arguments,
    site: Site,
    first_object: u32,
    value: Option<Value>,
}

impl Machine<'_, '_> {
    /// Notes a use of a placeholder, and gives its result.
    pub(super) fn use_argument(&mut self, position: u8, of_instance: bool, code: Code, name: Name) -> Value {
        let used = ArgumentUse { position, of_instance, code, name };
        // Only what runs the caller's code, or may store into its state, is worth doing for each call.
        let is_read = matches!(builtins::method(name), Some(Method::Tests | Method::Reads));
        let matters = matches!(code, Code::CALL | Code::NEW) || self.now.trust == Trust::REGISTRAR && !is_read;
        if matters && !self.argument_uses.contains(&used) {
            self.argument_uses.push(used);
        }
        if code == Code::NEW { Value::Argument(position, true) } else { Value::Unknown }
    }

    pub(super) fn perform(&mut self, call: Call, arguments: &Arguments) -> Value {
        self.trusting(call.trust, |machine| match call.code {
            Code::CALL => machine.call(call.target, Value::Unknown, arguments),
            Code::INVOKE => machine.invoke(call.target, call.name, arguments),
            Code::NEW => machine.construct(call.target, arguments),

            _ => {
                machine.assume_written(call.target, true);
                Value::Primitive
            }
        })
    }

    fn summarize(&self, call: Call, callee: Site) -> Summary {
        let mut machine = Machine::new(self.program, callee.module, None);
        machine.now.steps_left = MOST_STEPS;
        let values = (0..PARAMETERS).map(|position| Value::Argument(position, false)).collect();
        let placeholders = Arguments { values, rest: Some(Value::Unknown) };
        let arguments = if call.trust == Trust::NONE { Arguments::default() } else { placeholders };
        let result = machine.perform(call, &arguments);
        let returned = machine.heap.each(result).into_iter().filter(|&value| value != Value::Primitive);
        let returns = returned
            .map(|value| if let Value::Argument(position, false) = value { Some(position) } else { None })
            .collect();
        let mut trace = machine.now.trace;
        trace.tidy();
        if call.trust == Trust::REGISTRAR {
            trace.drop_bookkeeping(callee.module);
        }
        Summary { trace, uses: machine.argument_uses, returns }
    }

    pub(super) fn perform_summarized(
        &mut self,
        summaries: &Summaries,
        call: Call,
        callee: Site,
        arguments: Arguments,
    ) -> Value {
        let summary = match self.known_summaries.get(&call) {
            Some(summary) => summary.clone(),
            None => {
                let shared = summaries.0.read().ok().and_then(|summaries| summaries.get(&call).cloned());
                let summary = shared.unwrap_or_else(|| {
                    let summary = Arc::new(self.summarize(call, callee));
                    summaries.0.write().iter_mut().for_each(|summaries| _ = summaries.insert(call, summary.clone()));
                    summary
                });
                self.known_summaries.insert(call, summary.clone());
                summary
            }
        };
        if let Some(place) = summary.trace.effect {
            let running =
                std::mem::replace(&mut self.now.running, if place.node == LocalId::INIT { callee } else { place });
            self.effect();
            self.now.running = running;
        }
        if !self.now.summarized.contains(&call) {
            self.now.summarized.push(call);
            self.now.trace.include(&summary.trace);
        }
        let mut instances = [Value::Primitive; PARAMETERS as usize];
        for used in &summary.uses {
            let position = usize::from(used.position);
            let target = if used.of_instance { instances[position] } else { arguments.get(position) };
            if target != Value::Primitive {
                let result = self.perform(
                    Call { target, code: used.code, name: used.name, ..call },
                    &Arguments::spread(Value::Unknown),
                );
                instances[position] = if used.code == Code::NEW { result } else { instances[position] };
            }
        }
        if let Some(returns) = &summary.returns {
            return self.join_all(returns.iter().map(|&position| arguments.get(position.into())));
        }
        let (site, first_object) = (self.now.site, self.now.objects);
        self.now.objects = first_object.wrapping_add(RESERVED_OBJECTS);
        self.deferred.push(Deferred { call, arguments, site, first_object, value: None });
        Value::Deferred(self.deferred.len() as u32 - 1)
    }

    /// The value, or a primitive if a call that is vouched to be pure gave it.
    pub(super) fn unless_pure(&mut self, value: Value) -> Value {
        match value {
            Value::Deferred(index) if self.deferred[index as usize].call.trust == Trust::PURE => Value::Primitive,
            Value::Node(site) if !self.is_object(site) => match self.through(site, Self::unless_pure) {
                Value::Primitive => Value::Primitive,
                _ => value,
            },
            _ => value,
        }
    }

    /// The result of a summarized call. What the call does has been counted already.
    pub(super) fn work_out(&mut self, index: usize) -> Value {
        if let Some(value) = self.deferred[index].value.replace(Value::Unknown) {
            self.deferred[index].value = Some(value);
            return value;
        }
        let Deferred { call, ref arguments, site, first_object, .. } = self.deferred[index];
        let arguments = arguments.clone();
        // It spends the steps of the code that asks, or results could multiply for ever.
        let steps_left = self.now.steps_left;
        let outer =
            std::mem::replace(&mut self.now, Evaluation { objects: first_object, steps_left, ..Evaluation::of(site) });
        let result = self.perform(call, &arguments);
        let inner = std::mem::replace(&mut self.now, outer);
        self.now.steps_left = inner.steps_left;
        let is_cut_short = inner.trace.effect.is_some() || inner.is_spent;
        let value = if is_cut_short { self.heap.join(result, Value::Unknown) } else { result };
        self.deferred[index].value = Some(value);
        value
    }
}
