//! Notes that a value is put into a container, so that it comes out wherever that container is read.

use oxc_ast::ast::Expression;

use super::Scanner;
use super::flows::{portions, value_of};
use super::ledger::Sources;
use super::locals::{LONGEST_TRAIL, Local};
use super::sources::method_name;
use crate::facts::ast::{Uncast, as_member};
use crate::facts::code::builtins;
use crate::facts::outline::This;
use crate::facts::{FlowSource, FlowTarget, Name, Place, Portion, symbol_of};

impl<'a> Scanner<'_, 'a> {
    /// `container.x = value`. The container may be a package's.
    pub(super) fn note_stored(&mut self, container: &Expression<'a>, value: &Expression<'a>) {
        let sources = self.sources(value);
        self.store_in_object(container, &sources);
    }

    pub(super) fn store_in_object(&mut self, container: &Expression<'a>, sources: &Sources) {
        if !sources.is_empty() {
            self.fill(container, &portions(Portion::WRAPPED, sources), 0);
            let receiver = self.receiver(container, Name::STORED);
            if !matches!(receiver.place, Place::OWN_ARGUMENT | Place::TYPED_ARGUMENT | Place::PORT_ARGUMENT) {
                self.ledger.add(self.node, receiver, sources);
            }
        }
    }

    /// `collection.push(value)`
    pub(super) fn store_in_collection(&mut self, collection: &Expression<'a>, sources: &Sources) {
        let is_traced = self.fill(collection, &portions(Portion::WRAPPED, sources), 0);
        if self.is_given_collection(collection) {
            self.ledger.add(self.node, FlowTarget::anywhere(Place::METHOD_ARGUMENT, Name::STORED), sources);
        }
        // No flow leads back to whoever lent the collection, so it counts as a receiver that cannot be placed.
        if !is_traced && !self.outline.options.counts_guesses {
            self.lose_track_of(sources);
        }
    }

    /// Gives `held` to each name that the container has. False if it is only known as a parameter or a result.
    fn fill(&mut self, container: &Expression<'a>, held: &[FlowSource], aliases: u32) -> bool {
        let (mut container, mut is_named) = (container.uncast(), false);
        while let Some(member) = as_member(container).or_else(|| match container {
            // `lists.get(key)`
            Expression::CallExpression(call) => {
                as_member(&call.callee).filter(|it| builtins::method(method_name(it)).is_some())
            }
            _ => None,
        }) {
            if let Some(name) = self.member_name(member).filter(|_| as_member(container).is_some()) {
                self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, name), held);
                is_named = true;
            }
            container = member.object().uncast();
        }
        match (container, self.this) {
            (Expression::Identifier(name), _) => {
                let variable = self.named_variable(name);
                self.ledger.add(self.node, variable, held);
                match self.local(name) {
                    _ if is_named || self.outline.options.counts_guesses => true,
                    Local::Constant(other) | Local::ElementOf(other) => {
                        aliases < LONGEST_TRAIL && self.fill(other, held, aliases + 1)
                    }
                    Local::Taken(_, name) | Local::Parameter(_, _, name) if name != Name::NONE => {
                        self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, name), held);
                        true
                    }
                    _ => symbol_of(name).is_none_or(|symbol| self.parameter_owners[symbol.index()].is_none()),
                }
            }
            (Expression::ThisExpression(_), This::Static(class)) => {
                self.ledger.add(self.node, value_of(self.outline.tables.classes[class.index()].definition), held);
                true
            }
            (Expression::LogicalExpression(it), _) if aliases < LONGEST_TRAIL => {
                self.fill(&it.left, held, aliases + 1) || is_named
            }
            (other, _) => is_named || !matches!(other, Expression::CallExpression(_) | Expression::AwaitExpression(_)),
        }
    }
}
