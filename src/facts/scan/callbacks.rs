//! Notes what a function gets when it is given to a call, and so is called by other code.

use std::ops::Range;

use oxc_ast::ast::{Argument, CallExpression, Expression};
use oxc_span::GetSpan;

use super::Scanner;
use super::callee::Callee;
use super::flows::portions;
use super::function_values::passed;
use super::ledger::{Holder, Sources};
use super::receivers::Recipient;
use super::sources::{argument_value, property};
use crate::facts::ast::{Uncast, argument, as_member, is_member_of, last_name, parameters_of, static_name};
use crate::facts::code::builtins;
use crate::facts::outline::This;
use crate::facts::symbol_of;
use crate::facts::{
    FlowSource, FlowTarget, LocalId, Name, NodeFlags, NodeKind, POSITIONS, Place, Portion, Referent, TO_CALLBACKS,
    Usage, Way, name_is,
};

/// Whether the argument at `index` is called when a promise is rejected.
fn catches(callee: &Callee<'_>, index: usize) -> bool {
    name_is!(callee.method, "catch") || name_is!(callee.method, "then") && index == 1
}

impl<'a> Scanner<'_, 'a> {
    /// A callback that is written in place gets what the call could give back, or what was thrown.
    pub(super) fn note_written_callbacks(&mut self, call: &'a CallExpression<'a>, callee: &Callee<'a>) {
        let mut results = None;
        for (index, argument) in call.arguments.iter().enumerate() {
            let Some(parameters) = argument.as_expression().and_then(parameters_of) else { continue };
            if catches(callee, index) {
                self.flow_to_parameters(parameters, |_, _| Sources::from_slice(&[property(Name::THROWN)]));
            } else if parameters.has_parameter() || self.outline.symbols.arguments.all > 0 {
                let sources = results.get_or_insert_with(|| {
                    let mut found = Sources::new();
                    self.add_results(call, Portion::ITSELF, &mut found, 0);
                    // What a method gives to callbacks is known apart from what it returns.
                    let is_result = |it: &FlowSource| {
                        it.place == Place::PROPERTY && it.name == callee.method && it.portion == Portion::ITSELF
                    };
                    found.retain(|it| self.outline.options.counts_guesses || !is_result(it));
                    found
                });
                self.flow_to_parameters(parameters, |_, _| Sources::from_slice(sources));
                if let Some(total) =
                    parameters.items.first().filter(|_| name_is!(callee.method, "reduce" | "reduceRight"))
                {
                    let earlier = self.ledger.source(Holder::Result(argument.span().start)).then(Way::CALLED);
                    self.flow_to_pattern(&total.pattern, &[earlier]);
                }
            }
        }
    }

    /// `withDb(save)`: an argument that may be a function or a class gets what the recipient gives to its callbacks.
    pub(super) fn note_callback(&mut self, recipient: Recipient, value: &Expression<'a>) {
        let value = match value.uncast() {
            Expression::CallExpression(call) => match as_member(&call.callee) {
                Some(bound) if static_name(bound) == Some("bind") => bound.object().uncast(),
                _ => return,
            },
            other => other,
        };
        let variable = value.get_identifier_reference().and_then(symbol_of);
        if let Some(parameters) = parameters_of(value) {
            let given = self.given_by(recipient);
            self.flow_to_parameters(parameters, |_, _| Sources::from_slice(given.as_slice()));
        } else if let Some((symbol, owner)) = variable.and_then(|it| Some((it, self.parameter_owners[it.index()]?))) {
            // `function withDb(use) { connect(use) }`
            if self.may_be_function(self.outline.types[symbol.index()]) {
                let (given, target) = (self.given_by(recipient), self.ledger.target(Holder::Given(owner)));
                self.ledger.add(self.node, target, given.as_slice());
            }
        } else if let Some(target) = self.declared_callback(value) {
            let given = self.given_by(recipient);
            self.ledger.add(self.node, target, given.as_slice());
            if as_member(value).is_some_and(|it| matches!(it.object(), Expression::ThisExpression(_)))
                && !self.outline.options.counts_guesses
            {
                // The linker sees which declared functions are values, but for the methods of `this`.
                self.ledger.add(self.node, target, &passed().at_each_position());
            }
        } else if let Some(symbol) = variable.filter(|&it| self.holds_function(it)) {
            let given = self.given_by(recipient);
            for position in 0..POSITIONS {
                let argument = self.ledger.target(Holder::Argument(symbol, position));
                self.ledger.add(self.node, argument, given.as_slice());
            }
        }
    }

    /// A function or a class of the module, a method of `this`, or an import, which may be either.
    pub(super) fn declared_callback(&self, value: &Expression<'a>) -> Option<FlowTarget> {
        let (referent, path) = match (as_member(value), self.this) {
            (Some(member), This::Instance(class)) if matches!(member.object(), Expression::ThisExpression(_)) => {
                let instance = self.outline.tables.classes[class.index()].instance;
                (Referent::Node(self.outline.member(instance, self.member_name(member)?)?), Default::default())
            }
            _ => self.known(value)?,
        };
        let is_data = |node: LocalId| {
            let node = &self.outline.drafts[node.index()].node;
            node.kind == NodeKind::ENUM || node.flags.contains(NodeFlags::PRIMITIVE)
        };
        match (referent, &path[..]) {
            (Referent::Global, _) | (_, [_, _, _, ..]) => None,
            (Referent::Node(node), _) if is_data(node) => None,
            (_, &[member, name]) => Some(FlowTarget::new(Place::CALLBACK, referent, member, name)),
            _ => {
                Some(FlowTarget::new(Place::CALLBACK, referent, Name::NONE, path.first().copied().unwrap_or_default()))
            }
        }
    }

    /// None for a package, whose callbacks get only what was handed over to it.
    fn given_by(&mut self, recipient: Recipient) -> Option<FlowSource> {
        match (recipient.variable, recipient.target) {
            (Some(symbol), None) => Some(self.ledger.source(Holder::Argument(symbol, TO_CALLBACKS))),
            // A function that is passed about counts as what it returns, and as what it gives to callbacks.
            (Some(symbol), _) => Some(self.ledger.source(Holder::Variable(symbol)).then(Way::CALLED)),
            (None, target) => target.filter(|it| it.place != Place::HANDED_OVER).map(|it| it.given().then(Way::CALLED)),
        }
    }

    /// Makes what a function gives to its callbacks known to its callers, once its body is scanned.
    pub(super) fn note_given(&mut self, function_start: u32, referent: Referent, name: Name) {
        if self.ledger.has(Holder::Given(function_start)) {
            let given = self.ledger.source(Holder::Given(function_start));
            self.ledger.add(self.node, FlowTarget::new(Place::GIVEN, referent, Name::NONE, name), &[given]);
        }
    }

    /// `rows.map(save)`, `setTimeout(save, 0, row)`, `test.each(rows)('saves', save)`: each is as good as `save(row)`.
    pub(super) fn note_named_callback(&mut self, callee: &Callee<'a>, arguments: &[Argument<'a>]) {
        let of_platform = callee.global.filter(|&global| builtins::only_reads_data(global));
        if let Some((callback, given)) = of_platform.and_then(|global| builtins::called_argument(global, callee.method))
        {
            let values = arguments.iter().take(given.end).skip(given.start).map(argument_value);
            let is_new = name_is!(callee.method, "construct");
            self.give(
                values,
                argument(arguments, callback),
                if is_new { Usage::NEW } else { Usage::CALL },
                0..POSITIONS,
            );
        } else if let Some(list) = callee.member {
            for (_, callback) in arguments.iter().enumerate().filter(|(index, _)| catches(callee, *index)) {
                if self.may_be_named_function(argument_value(callback)) {
                    let thrown = Sources::from_slice(&[property(Name::THROWN)]);
                    self.pass(self.recipient(argument_value(callback)), Usage::CALL, 0, &thrown);
                }
            }
            let count = builtins::values_given_to_callback(callee.method);
            let is_listing = |it| ["keys", "values", "entries"].iter().any(|name| is_member_of(it, "Object", name));
            if count > 0 && argument(arguments, 0).is_some_and(is_listing) {
                let elements = portions(Portion::CONTENTS, &self.sources(list.object()));
                self.ledger.add(self.node, FlowTarget::anywhere(Place::ENUMERATED, Name::NONE), &elements);
            }
            self.give([list.object()], argument(arguments, 0), Usage::CALL, 0..count);
        } else if let Expression::CallExpression(table) = callee.value
            && matches!(last_name(&table.callee), Some("each" | "for"))
        {
            self.give(argument(&table.arguments, 0), argument(arguments, 1), Usage::CALL, 0..POSITIONS);
        }
    }

    /// The callback gets the values, and what they hold.
    fn give<'e>(
        &mut self,
        values: impl IntoIterator<Item = &'e Expression<'a>>,
        callback: Option<&Expression<'a>>,
        usage: Usage,
        positions: Range<u8>,
    ) where
        'a: 'e,
    {
        let Some(callback) = callback.filter(|it| !positions.is_empty() && self.may_be_named_function(it)) else {
            return;
        };
        let recipient = self.recipient(callback);
        for value in values {
            let sources = portions(Portion::CONTENTS, &self.sources(value));
            positions.clone().for_each(|position| self.pass(recipient, usage, position, &sources));
        }
    }

    fn may_be_named_function(&self, value: &Expression<'a>) -> bool {
        let is_data =
            value.is_literal() || matches!(value, Expression::ArrayExpression(_) | Expression::ObjectExpression(_));
        !is_data
            && parameters_of(value).is_none()
            && self.global_called(value).is_none_or(|(global, _)| !builtins::only_reads_data(global))
    }
}
