//! Follows values between computed keys and names: `services[name] = a` may fill `services.mailer`, and
//! `shop[part]` may give what the getter `shop.cart` does. A near search follows neither.

use oxc_ast::ast::{ComputedMemberExpression, Expression};
use oxc_span::ContentEq;

use super::Scanner;
use super::flows::portions;
use super::ledger::send;
use super::sources::property;
use crate::facts::ast::{Uncast, as_member, is_function, last_name, parameters_of};
use crate::facts::{FlowSource, FlowTarget, Name, Place, Portion, Referent, Way};

impl<'a> Scanner<'_, 'a> {
    /// `object[key] = value`, or without an object, `{ [key]: value }` or a field with such a key.
    pub(super) fn note_keyed_store(
        &mut self,
        object: Option<&Expression<'a>>,
        key: &Expression<'a>,
        value: &Expression<'a>,
    ) {
        // `copy[key] = original[key]` keeps the name that the value had.
        let is_copy = || {
            let Expression::ComputedMemberExpression(read) = value.uncast() else { return false };
            self.is_own_key(key) && read.expression.content_eq(key)
        };
        if !self.may_be_a_name(key) || object.is_some_and(|it| self.is_builtin(it)) || is_copy() {
            return;
        }
        let sources = self.sources(value);
        if !sources.is_empty() || is_function(value) {
            self.store_by_key(object, key, &sources);
        }
        if let Some((container, parameters)) = self.container_filled(object).zip(parameters_of(value)) {
            self.flow_from_callers(parameters, FlowSource::new(Place::METHOD_ARGUMENT, Referent::Global, container));
        }
    }

    pub(super) fn store_by_key(
        &mut self,
        object: Option<&Expression<'a>>,
        key: &Expression<'a>,
        sources: &[FlowSource],
    ) {
        self.store_in_container(object, sources);
        self.ledger.add(self.node, self.by_key(Place::KEYED, key), sources);
        if !matches!(self.constant_key(key), Some(Referent::Node(_))) {
            self.names.push(Name::LOST_TRACK);
        }
    }

    /// `Object.fromEntries(pairs)`
    pub(super) fn note_keyed_contents(&mut self, list: &Expression<'a>) {
        if !self.outline.options.counts_guesses {
            let held = portions(Portion::CONTENTS, &self.sources(list));
            self.lose_track_of(&held);
            self.store_in_container(None, &held);
        }
    }

    /// No flow leads on from here. The values escape in a test that uses a package, and put any other in doubt.
    pub(super) fn lose_track_of(&mut self, sources: &[FlowSource]) {
        self.ledger.add(self.node, FlowTarget::anywhere(Place::KEYED, Name::NONE), sources);
        self.names.extend((!sources.is_empty()).then_some(Name::LOST_TRACK));
    }

    fn store_in_container(&mut self, object: Option<&Expression<'a>>, sources: &[FlowSource]) {
        if let Some(container) = self.container_filled(object) {
            self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, container), sources);
        }
    }

    /// An object that is being made has the name of the declaration that it is made in.
    fn container_filled(&self, object: Option<&Expression<'a>>) -> Option<Name> {
        object.map_or(Some(self.declaring.as_container()), container_name)
    }

    /// Whether `x.name` may give what is kept under the key.
    pub(super) fn may_be_a_name(&self, key: &Expression<'a>) -> bool {
        let is_symbol = || as_member(key).is_some_and(|it| it.object().is_specific_id("Symbol"));
        !(self.outline.options.counts_guesses || self.names_no_method(key) || is_symbol())
    }

    /// What `object.name` may give that was stored under a computed key.
    pub(super) fn stored_by_key(&self, object: &Expression<'a>) -> Option<FlowSource> {
        (!self.outline.options.counts_guesses).then(|| container_name(object)).flatten().map(property)
    }

    /// The way from an object to what a key takes from it, in a pattern or by reflection.
    pub(super) fn way_by_key(&self, key: &Expression<'a>) -> Way {
        if self.may_be_a_name(key) { Way::KEYED } else { Way::DIRECT }
    }

    /// Makes the sources of the object stand for what its getters and methods give, too. A key that may be a constant
    /// leads to the member that it names instead, and that source is given back.
    pub(super) fn read_by_key(
        &self,
        member: &ComputedMemberExpression<'a>,
        object: &mut [FlowSource],
    ) -> Option<FlowSource> {
        if self.outline.options.counts_guesses || object.is_empty() || !self.may_read_class_member(member) {
            return None;
        }
        let constant = self.constant_key(&member.expression);
        if constant.is_none() {
            send(object, Way::KEYED);
        }
        constant.map(|key| FlowSource::new(Place::KEYED, key, Name::NONE))
    }

    /// A constant of this module, or an import, of which only the linker can tell.
    fn constant_key(&self, key: &Expression<'a>) -> Option<Referent> {
        let (referent, _) = self.known(key).filter(|(_, path)| path.is_empty())?;
        match referent {
            Referent::Node(node) => self.outline.drafts[node.index()].node.is_always_primitive().then_some(referent),
            Referent::Import(_) => Some(referent),
            Referent::Global => None,
        }
    }

    /// Whether `object[key]` may be any getter or method of one of the repository's classes.
    fn may_read_class_member(&self, member: &ComputedMemberExpression<'a>) -> bool {
        let (object, key) = (&member.object, &member.expression);
        let is_namespace = || match self.known(object) {
            Some((Referent::Import(import), path)) => {
                path.is_empty() && self.outline.tables.imports[import.index()].name == Name::NONE
            }
            _ => false,
        };
        let is_literal = || matches!(self.first_value(object), Some(Expression::ObjectExpression(_)));
        let is_no_instance = || self.is_builtin(object) || self.is_plain_data(object) || is_literal() || is_namespace();
        !(self.names_no_method(key) || self.is_own_key(key) || is_no_instance())
    }
}

fn container_name(object: &Expression<'_>) -> Option<Name> {
    last_name(object).map(|name| Name::of(name).as_container())
}
