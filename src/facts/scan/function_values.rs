//! Notes which functions are used as values. A call such as `listener(event)` may go to any of them.

use oxc_ast::ast::{Expression, FormalParameters};
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::callee::Callee;
use super::ledger::Holder;
use crate::facts::ast::{as_member, parameters_of};
use crate::facts::code::builtins::{self, Method};
use crate::facts::{FlowSource, FlowTarget, Name, Place, Referent, Way};

/// The first argument of any call of a value.
pub(super) fn passed() -> FlowSource {
    FlowSource::new(Place::PASSED, Referent::Global, Name::NONE)
}

/// What may fulfil a promise whose resolver is kept for later.
fn given_to_resolver() -> [FlowSource; 2] {
    [passed(), FlowSource::new(Place::METHOD_ARGUMENT, Referent::Global, Name::of("resolve"))]
}

impl<'a> Scanner<'_, 'a> {
    /// Says that the calls of a function which is about to be scanned are seen in another way.
    pub(super) fn place_function(&mut self, function: &Expression<'a>) {
        self.placed_function = parameters_of(function).map(|it| it.span.start);
    }

    /// Whether a callback is called by the language or the runner, and so never as a value of the repository.
    /// A near search follows no call of a value.
    pub(super) fn keeps_no_callback(&self, callee: &Callee<'a>) -> bool {
        let is_builtin = || callee.member.is_some_and(|it| self.is_builtin(it.object()));
        self.outline.options.counts_guesses
            || builtins::values_given_to_callback(callee.method) > 0
            || callee.last == "catch"
            || callee.global.is_some_and(builtins::only_reads_data)
            || callee.first.is_some_and(|it| self.is_test_function(it))
            || builtins::method(callee.method) != Some(Method::Stores) && is_builtin()
    }

    pub(super) fn note_inner_function(&mut self, parameters: &FormalParameters<'a>) {
        if self.placed_function != Some(parameters.span.start) && !self.outline.options.counts_guesses {
            self.flow_from_callers(parameters, passed());
        }
    }

    /// `store.save.bind(store)` makes a value of any method of that name.
    pub(super) fn note_bound_method(&mut self, callee: &Callee<'a>) {
        let bound = callee.borrowed().filter(|_| callee.last == "bind" && !self.outline.options.counts_guesses);
        let Some(name) = bound.and_then(as_member).and_then(|it| self.member_name(it)) else { return };
        for source in passed().at_each_position() {
            let argument = FlowTarget { position: source.position, ..FlowTarget::anywhere(Place::OWN_ARGUMENT, name) };
            self.ledger.add(self.node, argument, &[source]);
        }
    }

    /// A variable is used other than to call it.
    pub(super) fn note_local_value(&mut self, variable: SymbolId) {
        if self.outline.options.counts_guesses {
            return;
        }
        match self.parameter_owners[variable.index()] {
            Some(executor) if self.resolvers.contains(&variable) => {
                let promise = self.ledger.target(Holder::Result(executor));
                self.ledger.add(self.node, promise, &given_to_resolver().map(|it| it.then(Way::RETURNED)));
                // So that a property which holds it is known to hold a function.
                let held = self.ledger.target(Holder::Variable(variable));
                self.ledger.add(self.node, held, &[passed()]);
            }
            // The `map` of a stream keeps its callback, unlike that of a list.
            Some(method)
                if builtins::values_given_to_callback(self.outline.drafts[self.node.index()].node.name) > 0 =>
            {
                let to_callbacks = self.ledger.target(Holder::Given(method));
                self.ledger.add(self.node, to_callbacks, &[passed()]);
            }
            None if self.holds_function(variable) => {
                for source in passed().at_each_position() {
                    let argument = self.ledger.target(Holder::Argument(variable, source.position));
                    self.ledger.add(self.node, argument, &[source]);
                }
            }
            _ => {}
        }
    }

    /// `const { promise, resolve } = Promise.withResolvers()`
    pub(super) fn note_resolvers(&mut self, callee: &Callee<'a>) {
        if callee.last == "withResolvers" {
            self.ledger.add(
                self.node,
                FlowTarget::anywhere(Place::PROPERTY, Name::of("promise")),
                &given_to_resolver(),
            );
        }
    }
}
