//! Notes what the functions of `Object` and `Reflect` do with the values that they are given.

use oxc_ast::ast::{Argument, Expression, ObjectPropertyKind};

use super::Scanner;
use super::flows::portions;
use super::ledger::send;
use super::sources::argument_value;
use crate::facts::ast::{Uncast, key_text, string_value};
use crate::facts::{FlowTarget, Name, Place, Portion, Way, name_is};

impl<'a> Scanner<'_, 'a> {
    /// The language's own functions call only the methods that come with a class, but for these.
    pub(super) fn note_reflection(&mut self, global: Name, name: Name, arguments: &[Argument<'a>]) {
        if !name_is!(global, "Object" | "Reflect") {
            return;
        }
        let first = argument_value(&arguments[0]);
        let rest = || arguments[1..].iter().map(argument_value);
        if name_is!(name, "getPrototypeOf" | "get" | "has" | "getOwnPropertyDescriptor" | "getOwnPropertyDescriptors") {
            if arguments.get(1).is_none_or(|key| self.may_be_any_name(argument_value(key))) {
                self.expose(Place::INDEXED, first);
            }
        } else if name_is!(name, "keys" | "values" | "entries" | "assign") {
            let listed = &arguments[usize::from(name_is!(name, "assign"))..];
            listed.iter().for_each(|it| self.expose(Place::ENUMERATED, argument_value(it)));
        }
        match arguments {
            [_, key, value, ..] if name_is!(name, "set") => {
                self.note_keyed_store(Some(first), argument_value(key), argument_value(value))
            }
            _ if name_is!(name, "fromEntries" | "groupBy") => self.note_keyed_contents(first),
            _ => {}
        }
        if name_is!(name, "assign" | "set") {
            self.note_unnamed_write(first);
        }
        if name_is!(name, "assign" | "set" | "defineProperty" | "defineProperties") {
            rest().for_each(|value| self.note_stored(first, value));
        }
        match arguments {
            [_, key, descriptor] if name_is!(name, "defineProperty") => {
                let key = key.as_expression().and_then(string_value);
                self.note_descriptor(key.map(Name::of), argument_value(descriptor))
            }
            [_, all] if name_is!(name, "defineProperties" | "create") => self.note_descriptors(argument_value(all)),
            [_, prototype] if name_is!(name, "setPrototypeOf") => {
                self.expose(Place::INDEXED, argument_value(prototype))
            }
            _ => {}
        }
        // A descriptor's `get` and `set` are called unnamed.
        if name_is!(name, "defineProperty" | "defineProperties" | "create") {
            self.names.extend(["get", "set", "value"].map(Name::of).into_iter().filter(|_| arguments.len() > 1));
        }
    }

    /// What a descriptor holds or gets is the property of that name. Under an unknown name, anyone may come by it.
    fn note_descriptor(&mut self, key: Option<Name>, descriptor: &Expression<'a>) {
        let Some(key) = key else { return self.expose(Place::HANDED_OVER, descriptor) };
        let mut held = portions(Portion::CONTENTS, &self.sources(descriptor));
        send(&mut held, Way::CALLED);
        self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, key), &held);
    }

    fn note_descriptors(&mut self, all: &Expression<'a>) {
        let Expression::ObjectExpression(all) = all.uncast() else { return self.note_keyed_contents(all) };
        for entry in &all.properties {
            match entry {
                ObjectPropertyKind::ObjectProperty(it) => {
                    self.note_descriptor(key_text(&it.key).map(|key| Name::of(&key)), &it.value)
                }
                ObjectPropertyKind::SpreadProperty(it) => self.note_keyed_contents(&it.argument),
            }
        }
    }
}
