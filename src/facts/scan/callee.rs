//! What the rules for calls ask of the expression that is called. There are many, so it is worked out once.

use oxc_ast::ast::{Expression, IdentifierReference, MemberExpression};

use super::Scanner;
use super::locals::{Origin, Provider};
use crate::facts::ast::{Uncast, as_member, first_identifier, static_name};
use crate::facts::{Name, name_is};

pub(super) struct Callee<'a> {
    pub value: &'a Expression<'a>,
    /// It, if it is `object.method` or `object[key]`.
    pub member: Option<&'a MemberExpression<'a>>,
    /// The `a` of `a.b().c`.
    pub first: Option<&'a IdentifierReference<'a>>,
    /// The `c` of `a.b().c`, or of `c` alone. Empty where that is computed.
    pub last: &'a str,
    /// That name, if it is a member's.
    pub method: Name,
    /// The `Global` of `Global(…)` or `Global.method(…)`.
    pub global: Option<Name>,
    pub origin: Origin,
}

impl<'a> Callee<'a> {
    /// The `f` of `f.call`, `f.apply` or `f.bind`.
    pub(super) fn borrowed(&self) -> Option<&'a Expression<'a>> {
        self.member.filter(|_| name_is!(self.method, "call" | "apply" | "bind")).map(|it| it.object())
    }
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn callee_of(&self, value: &'a Expression<'a>) -> Callee<'a> {
        let (member, first) = (as_member(value), first_identifier(value));
        let owner = member.map_or(value, |it| it.object()).uncast();
        let global = self.global(owner);
        let (last, method) = match (member.map(static_name), owner) {
            (Some(Some(name)), _) => (name, Name::of(name)),
            (None, Expression::Identifier(name)) => (name.name.as_str(), Name::NONE),
            _ => ("", Name::NONE),
        };
        let origin = match (member, global) {
            (Some(_), Some(_)) => Origin { provider: Provider::Global, name: method },
            (Some(_), None) => Origin { provider: self.provider(owner), name: method },
            (None, Some(name)) => Origin { provider: Provider::Global, name },
            (None, None) => self.origin(value),
        };
        Callee { value, member, first, last, method, global, origin }
    }
}
