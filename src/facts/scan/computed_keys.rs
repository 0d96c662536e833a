//! Notes reads and writes by a computed key, which may name any member, and knows the keys that name none.

use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::ledger::send;
use super::locals::plain_symbol;
use crate::facts::ast::{Uncast, argument, is_member_of, last_name, parameters_of};
use crate::facts::outline::This;
use crate::facts::{FlowSource, FlowTarget, Name, Place, Referent, symbol_of};

/// What is done with `object[key]`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Read,
    Call,
}

impl<'a> Scanner<'_, 'a> {
    /// `object[key]`, where the key can be any name.
    pub(super) fn note_computed_member(&mut self, object: &Expression<'a>, key: &Expression<'a>, access: Access) {
        if self.is_constructor(object) {
            self.names.push(Name::ANY_STATIC);
        }
        if matches!(object.uncast(), Expression::ThisExpression(_))
            && matches!(self.this, This::Unknown | This::Receiver)
        {
            self.computed_receivers += 1;
        }
        // The listing of an object's own keys is noted itself.
        let is_listed = access == Access::Read && self.is_own_key(key);
        if is_listed || self.is_builtin(object) || self.names_no_method(key) {
            return;
        }
        let mut sources = self.sources(object);
        let name = self.written_out(self.alloc(object)).get_identifier_reference();
        if access == Access::Read && self.is_dictionary(object) {
            // Only a cast could put an instance there.
            send(&mut sources, self.ledger.guess());
        } else if self.outline.options.counts_guesses
            && name.and_then(symbol_of).is_some_and(|it| self.parameter_owners[it.index()].is_some())
        {
            // A near search does not follow calls of values, which may go here. To call methods is as good as a package.
            let gate = if access == Access::Call { Name::ANY_PACKAGE } else { Name::ANY_INDEXER };
            sources.push(FlowSource::new(Place::METHOD, Referent::Global, gate));
        }
        self.ledger.add(self.node, self.by_key(Place::INDEXED, key), &sources);
    }

    /// A target that refers to the key, so that the linker can tell whether that is a constant.
    pub(super) fn by_key(&self, place: Place, key: &Expression<'a>) -> FlowTarget {
        let (referent, path) =
            self.known(key).filter(|(_, path)| path.len() < 2).unwrap_or((Referent::Global, Default::default()));
        FlowTarget::new(place, referent, Name::NONE, path.first().copied().unwrap_or_default())
    }

    /// Whether it comes from a listing of some object's own keys, among which are no methods or getters of a class.
    pub(super) fn is_own_key(&self, key: &Expression<'a>) -> bool {
        let variable = key.uncast().get_identifier_reference().and_then(symbol_of);
        variable.is_some_and(|symbol| self.own_keys.contains(symbol.index()))
    }

    /// A number, or the key that a proxy's trap gets, which whoever uses the proxy names.
    pub(super) fn names_no_method(&self, key: &Expression<'a>) -> bool {
        let is_harmless = |symbol: SymbolId| {
            self.harmless_keys.contains(symbol.index())
                || matches!(self.outline.types[symbol.index()], Some(TSType::TSNumberKeyword(_)))
        };
        match key.uncast() {
            Expression::NumericLiteral(_) | Expression::UpdateExpression(_) | Expression::UnaryExpression(_) => true,
            Expression::BinaryExpression(it) if it.operator == BinaryOperator::Addition => {
                it.right.is_number_literal() || self.names_no_method(&it.right) && self.names_no_method(&it.left)
            }
            Expression::BinaryExpression(_) => true,
            Expression::Identifier(name) if symbol_of(name).is_some_and(is_harmless) => true,
            other => last_name(other)
                .is_some_and(|name| matches!(name, "i" | "j" | "idx" | "index" | "length") || name.ends_with("Index")),
        }
    }

    /// Whether a key may name any method. Otherwise the names that it can be are noted.
    pub(super) fn may_be_any_name(&mut self, key: &Expression<'a>) -> bool {
        !self.note_method_pattern(self.alloc(key)) && !self.names_no_method(key)
    }

    /// `let at = 0`
    pub(super) fn note_counter(&mut self, pattern: &BindingPattern<'a>, value: &Expression<'a>) {
        if self.names_no_method(value) {
            self.harmless_keys.extend(plain_symbol(pattern).map(|symbol| symbol.index()));
        }
    }

    /// `for (const key of Object.keys(x))`
    pub(super) fn note_own_keys(&mut self, pattern: &BindingPattern<'a>, list: &Expression<'a>) {
        if matches!(list, Expression::CallExpression(call) if is_member_of(&call.callee, "Object", "keys")) {
            self.own_keys.extend(plain_symbol(pattern).map(|symbol| symbol.index()));
        }
    }

    /// `new Proxy(target, { get(target, key) {} })`
    pub(super) fn note_proxy(&mut self, new: &'a NewExpression<'a>) {
        match argument(&new.arguments, 1).filter(|_| new.callee.is_specific_id("Proxy")) {
            Some(Expression::ObjectExpression(handler)) => {
                // What this trap gives may be read under any name.
                let getter = handler
                    .properties
                    .iter()
                    .filter_map(|it| it.as_property())
                    .find(|it| it.key.is_specific_static_name("get"));
                getter.into_iter().for_each(|it| self.expose(Place::HANDED_OVER, &it.value));
                let traps = handler.properties.iter().filter_map(|it| parameters_of(&it.as_property()?.value));
                let keys = traps.filter_map(|parameters| plain_symbol(&parameters.items.get(1)?.pattern));
                self.harmless_keys.extend(keys.map(|key| key.index()));
            }
            Some(handler) => self.expose(Place::INDEXED, handler),
            None => {}
        }
    }

    pub(super) fn note_unnamed_write(&mut self, target: &Expression<'a>) {
        if matches!((target.uncast(), self.this), (Expression::ThisExpression(_), This::Instance(_))) {
            self.names.push(Name::ANY_SETTER);
        } else if !self.is_builtin(target) {
            self.expose(Place::FILLED, target);
        }
    }
}
