//! Finds where an instance gets into the hands of code that may call any of its methods.

use oxc_ast::ast::{Argument, ArrayExpressionElement, Expression, ObjectPropertyKind};
use oxc_semantic::SymbolId;
use rustc_hash::FxHashMap;

use super::Scanner;
use crate::facts::ast::{as_member, first_identifier, is_member_of, last_name, property_text};
use crate::facts::code::builtins;
use crate::facts::outline::{Binding, This};
use crate::facts::{Handoff, HeldInstance, LocalId, Name, NodeKind, Ref, Referent, RequestFlags, Usage, name_is};

/// How many parameters [`crate::facts::Node::reflects`] tells apart. Later ones share the last bit.
const TRACKED_PARAMETERS: usize = 4;
pub(super) const ALL_POSITIONS: u8 = (1 << TRACKED_PARAMETERS) - 1;

/// A value that may be a class or an instance of one. Locals are looked up once the whole module is scanned.
#[derive(Clone, Copy)]
pub(super) enum Subject {
    Known(Ref),
    Local(SymbolId),
    Held(Holder),
}

/// What code may put instances in, at any time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Local(SymbolId),
    Variable(LocalId),
    Field(Name),
}

#[derive(Clone, Copy)]
pub(super) enum Local {
    Other,
    Holds(Subject),
    /// What this call returned, or this import itself.
    MadeBy(Ref),
    Function(usize),
    /// A parameter, or a part of one.
    Parameter {
        function: usize,
        positions: u8,
    },
}

enum Callee {
    /// Surely not the repository's code.
    Foreign,
    Known(Ref, Name),
    Local(SymbolId, Name),
}

pub(super) struct Function {
    pub node: Option<LocalId>,
    pub reflects: u8,
}

#[derive(Default)]
pub(super) struct Escapes {
    /// How often a `this` that is no class's was read by a computed key.
    pub computed_receivers: usize,
    pub held: Vec<(LocalId, Name, Subject)>,
    /// Classes that extend a parameter: the instance, the function and the positions.
    pub mixins: Vec<(LocalId, usize, u8)>,
    /// The parameter whose elements the next function is called with.
    pub elements_of: Option<Local>,
    pub locals: Vec<Local>,
    pub contents: FxHashMap<Holder, Vec<Subject>>,
    pub functions: Vec<Function>,
    inspected: Vec<(LocalId, Subject, Usage)>,
    handoffs: Vec<(LocalId, Subject, Callee, u8)>,
}

impl Escapes {
    pub(super) fn new(symbols: usize) -> Self {
        Self { locals: vec![Local::Other; symbols], ..Self::default() }
    }

    pub(super) fn next_function(&self) -> usize {
        self.functions.len()
    }

    pub(super) fn resolve(&self, subject: Subject, found: &mut Vec<Ref>, depth: u32) {
        match subject {
            Subject::Known(target) => found.push(target),
            _ if depth > 4 => {}
            Subject::Local(symbol) => {
                if let Local::Holds(held) = self.locals[symbol.index()] {
                    self.resolve(held, found, depth + 1);
                }
                self.resolve(Subject::Held(Holder::Local(symbol)), found, depth);
            }
            Subject::Held(holder) => {
                self.contents.get(&holder).into_iter().flatten().for_each(|&held| self.resolve(held, found, depth + 1));
            }
        }
    }
}

pub(super) fn position_bit(position: usize) -> u8 {
    1 << position.min(TRACKED_PARAMETERS - 1)
}

impl<'a> Scanner<'_, 'a> {
    /// `object[key]`, where the key can be any name.
    pub(super) fn note_computed_member(&mut self, object: &Expression<'a>, is_called: bool) {
        self.names.extend(as_member(object).and_then(property_text).map(|field| Name::of(&field).as_indexed()));
        if matches!(object.get_inner_expression(), Expression::ThisExpression(_))
            && matches!(self.this, This::Unknown | This::Receiver)
        {
            self.escapes.computed_receivers += 1;
            // `f.call(x)` hands `x` over as if it were any argument.
            self.outline.node(self.node).reflects |= u8::from(self.this == This::Receiver);
        }
        match self.subject(object) {
            Some(Subject::Local(symbol))
                if !is_called && matches!(self.escapes.locals[symbol.index()], Local::Parameter { .. }) => {}
            _ => self.note_inspected(object, Usage::ESCAPE),
        }
    }

    pub(super) fn note_unnamed_write(&mut self, target: &Expression<'a>) {
        if matches!((target.get_inner_expression(), self.this), (Expression::ThisExpression(_), This::Instance(_))) {
            self.names.push(Name::ANY_SETTER);
        }
    }

    /// The value's methods (`ESCAPE`) or own properties (`ENUMERATE`) are reached without their names.
    pub(super) fn note_inspected(&mut self, value: &Expression<'a>, usage: Usage) {
        let Some(subject) = self.subject(value) else { return };
        if let Subject::Local(symbol) = subject
            && let Local::Parameter { function, positions } = self.escapes.locals[symbol.index()]
        {
            let shift = if usage == Usage::ESCAPE { 0 } else { TRACKED_PARAMETERS };
            self.escapes.functions[function].reflects |= positions << shift;
        }
        self.escapes.inspected.push((self.node, subject, usage));
    }

    /// Code swaps a function of something imported, so that other modules' calls of it may be observed.
    pub(super) fn note_replaced(&mut self, target: &Expression<'a>) {
        let Some((referent, path)) = self.outline.chain(target, self.node) else { return };
        if !matches!(referent, Referent::Node(node) if self.outline.kind(node) != NodeKind::ALIAS) {
            self.add_ref(Ref::new(referent, &path[..path.len().min(1)], Usage::REPLACE));
        }
    }

    pub(super) fn note_handoffs(&mut self, callee: &Expression<'a>, arguments: &[Argument<'a>], is_new: bool) {
        let first = first_identifier(callee);
        if arguments.is_empty() || first.is_some_and(|it| matches!(&*it.name, "expect" | "assert" | "expectTypeOf")) {
            return;
        }
        let method = as_member(callee).and_then(|member| member.static_property_name()).map_or(Name::NONE, Name::of);
        if name_is!(method, "spyOn" | "spy" | "stub" | "replace" | "replaceProperty" | "method") {
            arguments[0].as_expression().into_iter().for_each(|target| self.note_replaced(target));
        }
        if is_member_of(callee, "Object", "assign") || is_member_of(callee, "Reflect", "set") {
            arguments[0].as_expression().into_iter().for_each(|target| self.note_unnamed_write(target));
        }
        let binding = first.map(|it| (Name::of(&it.name), self.outline.resolve(it, self.node)));
        if let Some((global, Binding::Referent(Referent::Global))) = binding {
            let last = last_name(callee).map_or(Name::NONE, Name::of);
            match builtins::inspection(global, last, is_new) {
                Some(usage) if usage.is_empty() => return,
                Some(usage) => {
                    let values = arguments.iter().filter_map(|it| it.as_expression());
                    return values.for_each(|value| self.note_inspected(value, usage));
                }
                None => {}
            }
        }
        let borrowed = as_member(callee).filter(|_| name_is!(method, "call" | "apply" | "bind")).map(|it| it.object());
        let callee = borrowed.unwrap_or(callee);
        let position_bit = |position| if borrowed.is_some() { ALL_POSITIONS } else { position_bit(position) };
        let mut subjects = Vec::new();
        for (position, argument) in arguments.iter().enumerate() {
            match argument {
                Argument::SpreadElement(spread) => self.subjects_in(&spread.argument, ALL_POSITIONS, &mut subjects),
                other => self.subjects_in(other.to_expression(), position_bit(position), &mut subjects),
            }
        }
        for (subject, position) in subjects {
            let callee = match (binding, self.outline.chain(callee, self.node)) {
                (Some((_, Binding::Referent(Referent::Global))), _) => Callee::Foreign,
                (_, Some((referent, path))) => {
                    Callee::Known(Ref::new(referent, &path[..path.len().min(2)], Usage::empty()), method)
                }
                (Some((_, Binding::Referent(referent))), None) => {
                    Callee::Known(Ref::new(referent, &[], Usage::CALL), method)
                }
                (Some((_, Binding::Local(symbol))), None) => Callee::Local(symbol, method),
                (None, None) => Callee::Known(self.unnamed_callee(callee), method),
            };
            self.escapes.handoffs.push((self.node, subject, callee, position));
        }
    }

    /// The receiver in `new Client().use(x)`, `this.client.use(x)` or `super(x)`, as far as it is known.
    fn unnamed_callee(&self, callee: &Expression<'a>) -> Ref {
        let mut found = Vec::new();
        match (callee, self.this) {
            (Expression::Super(_), This::Instance(class)) => {
                found.push(self.outline.tables.classes[class.index()].superclass)
            }
            _ => {
                let receiver = as_member(callee).and_then(|member| self.subject(member.object()));
                receiver.into_iter().for_each(|receiver| self.escapes.resolve(receiver, &mut found, 0));
                found.iter_mut().for_each(|receiver| receiver.usage = Usage::CALL);
            }
        }
        found.first().copied().unwrap_or(Ref::new(Referent::Global, &[], Usage::empty()))
    }

    /// The subjects that an argument is, or holds in a literal.
    fn subjects_in(&self, value: &Expression<'a>, position: u8, found: &mut Vec<(Subject, u8)>) {
        match value.get_inner_expression() {
            Expression::ArrayExpression(array) => array.elements.iter().for_each(|element| match element {
                ArrayExpressionElement::SpreadElement(spread) => self.subjects_in(&spread.argument, position, found),
                ArrayExpressionElement::Elision(_) => {}
                other => self.subjects_in(other.to_expression(), position, found),
            }),
            Expression::ObjectExpression(object) => object.properties.iter().for_each(|property| match property {
                ObjectPropertyKind::ObjectProperty(it) => self.subjects_in(&it.value, position, found),
                ObjectPropertyKind::SpreadProperty(it) => self.subjects_in(&it.argument, position, found),
            }),
            Expression::ConditionalExpression(it) => {
                [&it.consequent, &it.alternate].into_iter().for_each(|side| self.subjects_in(side, position, found));
            }
            Expression::LogicalExpression(it) => {
                [&it.left, &it.right].into_iter().for_each(|side| self.subjects_in(side, position, found));
            }
            other => found.extend(self.subject(other).map(|subject| (subject, position))),
        }
    }

    pub(super) fn resolve_escapes(&mut self) {
        let mut escapes = std::mem::replace(&mut self.escapes, Escapes::new(0));
        for &(instance, function, positions) in &escapes.mixins {
            let escapes_this = |(_, subject, usage): &(LocalId, Subject, Usage)| {
                *usage == Usage::ESCAPE
                    && matches!(subject, Subject::Known(it) if it.referent() == Referent::Node(instance))
            };
            if escapes.inspected.iter().any(escapes_this) {
                escapes.functions[function].reflects |= positions;
            }
        }
        for function in &escapes.functions {
            function.node.into_iter().for_each(|node| self.outline.node(node).reflects |= function.reflects);
        }
        let mut values = Vec::new();
        for (node, subject, callee, position) in std::mem::take(&mut escapes.handoffs) {
            let unknown = Ref::new(Referent::Global, &[], Usage::empty());
            let (callee, method) = match callee {
                Callee::Foreign => {
                    escapes.inspected.push((node, subject, Usage::ESCAPE));
                    continue;
                }
                Callee::Known(callee, method) => (callee, method),
                Callee::Local(symbol, method) => match escapes.locals[symbol.index()] {
                    Local::Function(function) => {
                        let usage = inspection_by(escapes.functions[function].reflects, position);
                        escapes.inspected.extend((!usage.is_empty()).then_some((node, subject, usage)));
                        continue;
                    }
                    Local::MadeBy(source) | Local::Holds(Subject::Known(source)) => {
                        (Ref::new(source.referent(), source.path(), Usage::CALL), method)
                    }
                    _ => (unknown, method),
                },
            };
            if callee.referent() != Referent::Global || method != Name::NONE {
                escapes.resolve(subject, &mut values, 0);
                let handoffs =
                    values.drain(..).map(|value| Handoff { node, value, callee, method, position: position.into() });
                self.outline.tables.handoffs.extend(handoffs);
            }
        }
        for &(node, field, subject) in &escapes.held {
            escapes.resolve(subject, &mut values, 0);
            self.outline.tables.held_instances.extend(values.drain(..).map(|class| HeldInstance {
                node,
                field,
                class,
            }));
        }
        for &(node, subject, usage) in &escapes.inspected {
            escapes.resolve(subject, &mut values, 0);
            for mut target in values.drain(..) {
                target.usage |= usage;
                if let Referent::Import(import) = target.referent() {
                    self.outline.flag_import(import, RequestFlags::LOADS);
                }
                self.refs.push((node, target));
            }
        }
        self.outline.tables.handoffs.sort_unstable();
        self.outline.tables.handoffs.dedup();
    }
}

/// What a function with these [`crate::facts::Node::reflects`] bits does to the argument at `position`.
pub(crate) fn inspection_by(reflects: u8, position: u8) -> Usage {
    let mut usage = Usage::empty();
    usage.set(Usage::ESCAPE, reflects & position != 0);
    usage.set(Usage::ENUMERATE, reflects >> TRACKED_PARAMETERS & position != 0);
    usage
}
