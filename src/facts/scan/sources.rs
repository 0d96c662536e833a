//! Says where the value of an expression may come from, as far as it can be a class or an instance.

use oxc_ast::ast::*;
use oxc_span::GetSpan;
use smallvec::SmallVec;

use super::Scanner;
use super::function_values::passed;
use super::ledger::{Holder, Sources, nested, send};
use super::locals::{LONGEST_TRAIL, Local};
use crate::facts::ast::{Uncast, as_member, first_identifier, is_iterator_key, last_name, property_text, static_name};
use crate::facts::code::builtins::{self, Builtin, Method};
use crate::facts::outline::{Binding, This};
use crate::facts::{FlowSource, Name, NodeKind, Place, Portion, Referent, Way, name_is};

/// Each call in a chain looks at the links before it, so the search is bounded.
const DEEPEST_VALUE: u32 = 40;

/// Where the language puts what an iterator gives, what a promise settled with, and what a descriptor describes.
pub(super) const BOXED: Name = Name::of("value");

/// A module-level referent, and the names that are read from it.
pub(super) type Chain = (Referent, SmallVec<[Name; 4]>);

pub(super) fn property(name: Name) -> FlowSource {
    FlowSource::new(Place::PROPERTY, Referent::Global, name)
}

#[inline]
fn add_source(found: &mut Sources, portion: Portion, source: Option<FlowSource>) {
    if let Some(source) = source {
        found.push(nested(portion, source));
    }
}

impl<'a> Scanner<'_, 'a> {
    /// Like `Outline::chain`, and also through local constants, local classes and loads that do not always run.
    pub(super) fn known(&self, value: &Expression<'a>) -> Option<Chain> {
        self.known_within(value, LONGEST_TRAIL)
    }

    fn known_within(&self, value: &Expression<'a>, steps: u32) -> Option<Chain> {
        let steps = steps.checked_sub(1)?;
        let alone = |referent| Some((referent, SmallVec::new()));
        let with = |(referent, mut path): Chain, name| {
            path.push(name);
            Some((referent, path))
        };
        match value.uncast() {
            _ if self.outline.is_module_exports(value) => alone(self.outline.exports_referent()),
            Expression::Identifier(name) => match self.outline.resolve(name, self.node) {
                Binding::Referent(referent) => alone(referent),
                Binding::Local(symbol) => match self.locals[symbol.index()] {
                    Local::Constant(value) => self.known_within(value, steps),
                    Local::Taken(value, key) => with(self.known_within(value, steps)?, key),
                    Local::Class(instance) => alone(Referent::Node(instance)),
                    _ => None,
                },
            },
            Expression::AwaitExpression(it) => self.known_within(&it.argument, steps),
            Expression::ClassExpression(it) => {
                let class = self.outline.nested_classes.get(&it.span.start)?;
                alone(Referent::Node(self.outline.tables.classes[class.index()].instance))
            }
            load @ (Expression::CallExpression(_) | Expression::ImportExpression(_)) => {
                alone(Referent::Import(*self.loaded.get(&load.span().end)?))
            }
            other => {
                let member = as_member(other)?;
                with(self.known_within(member.object(), steps)?, self.member_name(member)?)
            }
        }
    }

    pub(super) fn member_name(&self, member: &MemberExpression<'a>) -> Option<Name> {
        self.outline.member_name(member, self.class)
    }

    #[inline]
    pub(super) fn sources(&mut self, value: &Expression<'a>) -> Sources {
        let mut found = Sources::new();
        self.add_sources(value, Portion::ITSELF, &mut found, 0);
        found
    }

    #[inline]
    pub(super) fn add_sources(&mut self, value: &Expression<'a>, portion: Portion, found: &mut Sources, depth: u32) {
        if !value.is_literal() && depth <= DEEPEST_VALUE && !self.stays_in_mock(value) {
            self.add_sources_by_kind(value, portion, found, depth);
        }
    }

    fn add_sources_by_kind(&mut self, value: &Expression<'a>, portion: Portion, found: &mut Sources, depth: u32) {
        let mut add = |this: &mut Self, inner: &Expression<'a>, how: Portion| {
            this.add_sources(inner, if portion == Portion::ITSELF { how } else { portion }, found, depth + 1)
        };
        let source = match value.uncast() {
            Expression::Identifier(name) => match self.outline.resolve(name, self.node) {
                Binding::Local(symbol) => Some(self.ledger.source(Holder::Variable(symbol))),
                Binding::GLOBAL if name.name == "arguments" => {
                    self.parameters.map(|start| self.ledger.source(Holder::Arguments(start)))
                }
                Binding::Referent(referent) => self.declared_source(referent, &[]),
            },
            Expression::ThisExpression(_) | Expression::Super(_) => {
                let is_given =
                    matches!(self.this, This::Receiver | This::Unknown) && !self.outline.options.counts_guesses;
                add_source(found, portion, is_given.then(|| property(Name::THIS_ARGUMENT)));
                self.own_source()
            }
            Expression::ArrowFunctionExpression(it) => Some(self.ledger.source(Holder::Result(it.span.start))),
            Expression::FunctionExpression(it) => Some(self.ledger.source(Holder::Result(it.span.start))),
            Expression::ClassExpression(_) | Expression::ImportExpression(_) => {
                self.known(value).and_then(|(referent, _)| self.declared_source(referent, &[]))
            }
            Expression::ArrayExpression(array) => {
                return array.elements.iter().for_each(|element| match element {
                    ArrayExpressionElement::SpreadElement(it) => add(self, &it.argument, Portion::WRAPPED),
                    other => other.as_expression().into_iter().for_each(|it| add(self, it, Portion::WRAPPED)),
                });
            }
            Expression::ObjectExpression(object) => {
                return object.properties.iter().for_each(|property| match property {
                    ObjectPropertyKind::ObjectProperty(it) => add(self, &it.value, Portion::WRAPPED),
                    ObjectPropertyKind::SpreadProperty(it) => add(self, &it.argument, Portion::WRAPPED),
                });
            }
            Expression::ConditionalExpression(it) => {
                return [&it.consequent, &it.alternate].into_iter().for_each(|side| add(self, side, Portion::ITSELF));
            }
            Expression::LogicalExpression(it) => {
                return [&it.left, &it.right].into_iter().for_each(|side| add(self, side, Portion::ITSELF));
            }
            Expression::SequenceExpression(it) => {
                return it.expressions.last().into_iter().for_each(|last| add(self, last, Portion::ITSELF));
            }
            Expression::AssignmentExpression(it) => {
                add(self, &it.right, Portion::ITSELF);
                return self.add_assigned_sources(it, portion, found, depth);
            }
            Expression::YieldExpression(it) => {
                it.argument.iter().filter(|_| it.delegate).for_each(|inner| add(self, inner, Portion::CONTENTS));
                Some(FlowSource::new(Place::METHOD_ARGUMENT, Referent::Global, Name::of("next")))
            }
            Expression::AwaitExpression(it) => return add(self, &it.argument, Portion::ITSELF),
            Expression::TaggedTemplateExpression(it) => return self.add_called(&it.tag, portion, found, depth),
            Expression::NewExpression(new) => {
                let arguments = new.arguments.iter().map(argument_value);
                return match self.global_called(&new.callee) {
                    None => self.add_called(&new.callee, portion, found, depth),
                    Some((global, _)) if builtins::copies_data(global) => {}
                    Some((global, _)) if name_is!(global, "Promise" | "Proxy") => {
                        arguments.for_each(|it| self.add_called(it, portion, found, depth))
                    }
                    Some(_) => arguments.for_each(|it| add(self, it, Portion::WRAPPED)),
                };
            }
            Expression::CallExpression(call) => return self.add_results(call, portion, found, depth),
            Expression::ChainExpression(chain) if let ChainElement::CallExpression(call) = &chain.expression => {
                return self.add_results(call, portion, found, depth);
            }
            other => {
                return as_member(other).into_iter().for_each(|it| self.add_member_sources(it, portion, found, depth));
            }
        };
        add_source(found, portion, source);
    }

    /// The value, and what it gives if it is called.
    fn add_called(&mut self, value: &Expression<'a>, portion: Portion, found: &mut Sources, depth: u32) {
        let before = found.len();
        self.add_sources(value, portion, found, depth + 1);
        send(&mut found[before..], Way::CALLED);
    }

    /// `cache ??= new Cache()` may give what was there.
    fn add_assigned_sources(
        &mut self,
        it: &AssignmentExpression<'a>,
        portion: Portion,
        found: &mut Sources,
        depth: u32,
    ) {
        if let Some(member) = it.left.as_member_expression().filter(|_| it.operator.is_logical()) {
            self.add_member_sources(member, portion, found, depth);
        }
    }

    fn add_member_sources(&mut self, member: &MemberExpression<'a>, portion: Portion, found: &mut Sources, depth: u32) {
        let (object, mut named) = (member.object(), None);
        let contents = if portion == Portion::ITSELF { Portion::CONTENTS } else { portion };
        // A list's elements come in without their positions, so `list[0]` may be any of them.
        if member.is_computed() && property_text(member).is_none_or(|key| key.parse::<u32>().is_ok()) {
            let before = found.len();
            self.add_sources(object, contents, found, depth + 1);
            if let MemberExpression::ComputedMemberExpression(it) = member {
                named = self.read_by_key(it, &mut found[before..]);
            }
        }
        add_source(found, portion, named);
        match self.member_name(member) {
            None => {}
            Some(name) if name_is!(name, "prototype" | "constructor" | "__proto__") => {
                self.add_sources(object, portion, found, depth + 1)
            }
            Some(name) if self.outline.options.counts_guesses && is_mostly_primitive(name) => {}
            Some(name) if matches!(object, Expression::ThisExpression(_) | Expression::Super(_)) => {
                found.push(nested(portion, FlowSource { place: Place::FIELD, ..property(name) }))
            }
            Some(name) => {
                // `Promise.allSettled` and `Promise.any` hand on rejections under these names.
                add_source(found, portion, name_is!(name, "reason" | "errors").then(|| property(Name::THROWN)));
                if name == BOXED {
                    self.add_sources(object, contents, found, depth + 1);
                }
                // A spy is a value, and keeps what it is called with.
                if name_is!(name, "calls" | "lastCall") && last_name(object) == Some("mock") {
                    found.extend(passed().at_each_position());
                }
                // Where the object's class is known, its member takes no guess.
                let class = self.outline.options.counts_guesses.then(|| self.class_made(object)).flatten();
                add_source(found, portion, class.map(|class| FlowSource::new(Place::VALUE, class, name)));
                add_source(found, portion, self.stored_by_key(object));
                let known = self.known(object);
                if let Some((import @ Referent::Import(_), [first, ..])) = known.as_ref().map(|it| (it.0, &it.1[..])) {
                    let namespace = FlowSource::new(Place::NAMESPACE, import, *first);
                    found.push(nested(portion, FlowSource { portion: Portion::CONTENTS, ..namespace }));
                    // The `default` of a CommonJS module's namespace has the members of that namespace.
                    let export = FlowSource::new(Place::VALUE, import, name);
                    add_source(found, portion, (*first == Name::DEFAULT).then_some(export));
                }
                let source = match known {
                    Some((referent, path)) if path.is_empty() && referent != Referent::Global => {
                        self.declared_source(referent, &[name])
                    }
                    _ => Some(property(name)),
                };
                add_source(found, portion, source);
            }
        }
    }

    fn declared_source(&self, referent: Referent, path: &[Name]) -> Option<FlowSource> {
        let holds_nothing = match referent {
            Referent::Global => true,
            Referent::Import(_) => false,
            Referent::Node(node) => {
                let node = &self.outline.drafts[node.index()].node;
                node.is_always_primitive() || node.kind == NodeKind::ENUM
            }
        };
        (!holds_nothing).then(|| FlowSource::new(Place::VALUE, referent, path.first().copied().unwrap_or_default()))
    }

    pub(super) fn own_source(&self) -> Option<FlowSource> {
        let (place, node) = match self.this {
            This::Instance(class) | This::Static(class) => {
                (Place::THIS, self.outline.tables.classes[class.index()].instance)
            }
            This::Object(object) => (Place::VALUE, object),
            // `f.call(x)` hands `x` over as if it were any argument.
            This::Receiver => (Place::ARGUMENT, self.node),
            This::Unknown => return None,
        };
        Some(FlowSource::new(place, Referent::Node(node), Name::NONE))
    }

    /// The names in `Global(…)` or `Global.member(…)`.
    pub(super) fn global_called(&self, callee: &Expression<'a>) -> Option<(Name, Name)> {
        let member = as_member(callee);
        Some((self.global(member.map_or(callee, |it| it.object()))?, member.map_or(Name::NONE, method_name)))
    }

    /// The name of the global that the value is.
    #[inline]
    pub(super) fn global(&self, value: &Expression<'a>) -> Option<Name> {
        let Expression::Identifier(it) = value.uncast() else { return None };
        (self.outline.resolve(it, self.node) == Binding::GLOBAL).then(|| Name::of(&it.name))
    }

    /// Whether the language's method of this name gives back what its receiver holds.
    fn gives_contents(&self, member: &MemberExpression<'a>, name: Name, method: Option<Method>) -> bool {
        match (method, member) {
            (Some(Method::Reads | Method::Changes), _) => true,
            (Some(Method::Stores), _) => name_is!(name, "splice" | "fill") || self.is_builtin(member.object()),
            (_, MemberExpression::ComputedMemberExpression(it)) if is_iterator_key(&it.expression) => true,
            _ => name_is!(name, "next"),
        }
    }

    /// What a call may give back, or give to its callbacks: what the callee returns, and all that it was given.
    pub(super) fn add_results(&mut self, call: &CallExpression<'a>, portion: Portion, found: &mut Sources, depth: u32) {
        if let Some(&import) = self.loaded.get(&call.span.end) {
            return found.push(nested(portion, FlowSource::new(Place::VALUE, Referent::Import(import), Name::NONE)));
        }
        let member = as_member(&call.callee);
        let name = member.map_or(Name::NONE, method_name);
        let (method, global) = (builtins::method(name), self.global(member.map_or(&call.callee, |it| it.object())));
        let is_near = self.outline.options.counts_guesses;
        if global.is_some_and(|global| builtins::function(global, name) == Some(Builtin::Computes)) {
            return;
        }
        if method == Some(Method::Tests) && !name_is!(name, "exec" | "match" | "search" | "normalize") {
            // The language's method gives a primitive, but a query builder may have a `join` of its own.
            if !is_near && member.is_some_and(|it| !self.is_builtin(it.object())) {
                self.add_called(&call.callee, portion, found, depth);
            }
            return;
        }
        if global.is_some_and(|global| name_is!(global, "Reflect")) && name_is!(name, "construct") {
            // As with `new`, what is made is of the first argument's class, or of the third's.
            let classes = call.arguments.iter().step_by(2).map(argument_value);
            return classes.for_each(|class| self.add_called(class, portion, found, depth));
        }
        let contents = if portion == Portion::ITSELF { Portion::CONTENTS } else { portion };
        if global.is_some_and(|global| name_is!(global, "Reflect"))
            && name_is!(name, "get")
            && let [object, key, ..] = &call.arguments[..]
        {
            let before = found.len();
            self.add_called(argument_value(object), contents, found, depth);
            return send(&mut found[before..], self.way_by_key(argument_value(key)));
        }
        let is_borrowed = name_is!(name, "call" | "apply" | "bind");
        let is_passed_on = is_borrowed || name_is!(name, "then" | "catch" | "finally");
        match member {
            Some(member) if is_borrowed => {
                self.add_called(member.object(), portion, found, depth);
                add_source(found, portion, (!is_near).then(|| property(name).then(Way::CALLED)));
            }
            Some(member) if is_passed_on => self.add_sources(member.object(), portion, found, depth + 1),
            Some(member) if self.gives_contents(member, name, method) => {
                self.add_sources(member.object(), contents, found, depth + 1);
                if !self.is_builtin(member.object()) {
                    self.add_called(&call.callee, portion, found, depth);
                }
            }
            _ if global.is_some() || member.is_some_and(|it| self.is_builtin(it.object())) => {}
            _ => self.add_called(&call.callee, portion, found, depth),
        }
        // No collection gives back a key, and a far search sees what other methods of these names do.
        if !is_near && global.is_none() && name_is!(name, "get" | "at" | "slice" | "delete") {
            return;
        }
        let is_table = || {
            name_is!(name, "each" | "for") && first_identifier(&call.callee).is_some_and(|it| self.is_test_function(it))
        };
        let is_known = is_passed_on || method.is_some() || name_is!(name, "return") || global.is_some() || is_table();
        let given = found.len();
        call.arguments.iter().for_each(|it| self.add_called(argument_value(it), contents, found, depth));
        // Calls within calls are one guess.
        found[given..].iter_mut().filter(|_| !is_known).for_each(|source| source.way = Way::CALLED.then(Way::GUESSED));
        // That `build(Service)` may give an instance is no guess. It leads no further than the class.
        for argument in call.arguments.iter().filter(|_| is_near && !is_known && member.is_none()) {
            let Some((referent, path)) = self.known(argument_value(argument)).filter(|it| it.1.len() < 2) else {
                continue;
            };
            let class = self.declared_source(referent, &path).map(|it| FlowSource { place: Place::CLASS, ..it });
            add_source(found, contents, class);
        }
    }
}

fn is_mostly_primitive(property: Name) -> bool {
    name_is!(property, "length" | "size" | "name" | "id" | "message")
}

/// The `b` of `a.b` or `a['b']`, or else none.
#[inline]
pub(super) fn method_name(member: &MemberExpression<'_>) -> Name {
    static_name(member).map_or(Name::NONE, Name::of)
}

pub(super) fn argument_value<'s, 'a>(argument: &'s Argument<'a>) -> &'s Expression<'a> {
    if let Argument::SpreadElement(spread) = argument { &spread.argument } else { argument.to_expression() }
}
