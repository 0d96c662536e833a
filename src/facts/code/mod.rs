//! Lowers load-time code, and the functions it may call, to instructions for a small stack machine.
//!
//! The instructions keep what values flow where, what is called and what is written, and drop the rest:
//! both sides of a branch simply run. The linker runs them, across modules, to learn what loading does.
//! A function that is too long to be worth it has no instructions, and may do anything.

pub(crate) mod builtins;
mod classes;
pub(crate) mod describers;
mod elements;
mod expressions;
mod statements;

use bytemuck::{Pod, Zeroable};
use oxc_ast::ast::{ArrowFunctionBody, ClassElement, Expression, FormalParameters, Function};

use super::ast::Uncast;
use super::model::byte_enum;
use super::outline::{Outline, Part, Parts};
use super::{BodyId, ClassId, LocalId, Name, NodeFlags, NodeKind, Referent};

byte_enum! {
    /// An instruction, with what it takes from the stack and what it leaves there.
    Code {
        /// → a value that holds nothing
        PRIMITIVE = 0,
        /// → a value that may be anything
        UNKNOWN = 1,
        /// Something happens that is not understood.
        EFFECT = 2,
        POP = 3,
        DUPLICATE = 4,
        /// a, b → either
        JOIN = 5,
        /// → the variable `operand`; `count` is 1 if it is ever reassigned
        LOCAL = 6,
        /// value →
        DECLARE = 7,
        /// value → value
        SET_LOCAL = 8,
        /// → the node or import `operand`
        REFERENT = 9,
        /// value → value
        SET_REFERENT = 10,
        /// → the global named `operand`
        GLOBAL = 11,
        THIS = 12,
        /// → argument `operand`
        ARGUMENT = 13,
        /// → an array of all arguments
        ARGUMENTS = 14,
        /// object → its property `operand`, or any if that is 0
        GET = 15,
        /// object, value → value
        SET = 16,
        /// → a new object
        OBJECT = 17,
        /// `count` values → a new array
        ARRAY = 18,
        /// object, value → object, with the value as its property `operand`, or as any if that is 0
        INIT = 19,
        /// object, source → object, with the source's properties
        COPY = 20,
        /// → the function `operand`
        CLOSURE = 21,
        /// superclass → the nested class `operand`
        CLASS = 22,
        /// callee, `count` arguments → result
        CALL = 23,
        /// receiver, `count` arguments → result of its method `operand`, or of any if that is 0
        INVOKE = 24,
        /// class, `count` arguments → instance
        NEW = 25,
        /// `count` arguments → result of the superclass's method `operand`, or its constructor if that is 0
        SUPER = 26,
        /// value →
        RETURN = 27,
        /// The next `operand` instructions run any number of times.
        LOOP = 28,
        /// object, getter → object
        INIT_GETTER = 29,
        /// value →, as an operator converts it or looks into it
        COERCE = 30,
        /// iterable → any element
        ITERATE = 31,
        /// value → the same, or a primitive if a function listed in `pure` made it
        UNLESS_PURE = 32,
        /// function → the same, which if it is a package's does what row `operand` of the describers says
        DESCRIBER = 33,
        /// → a JSX element, whose parts have been evaluated
        ELEMENT = 34,
    }
}

byte_enum! {
    /// What the configuration says of a call.
    Trust {
        NONE = 0,
        PURE = 1,
        REGISTRAR = 2,
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Op {
    pub code: Code,
    pub trust: Trust,
    count: u16,
    pub operand: u32,
}

impl Op {
    /// Set where an argument is spread, so that any argument may land in any parameter.
    const SPREAD: u16 = 1 << 15;

    pub(crate) fn count(self) -> usize {
        usize::from(self.count & !Self::SPREAD)
    }

    pub(crate) fn has_spread(self) -> bool {
        self.count & Self::SPREAD != 0
    }

    pub(crate) fn name(self) -> Name {
        Name::from_bits(self.operand)
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Body {
    /// The node whose hash covers it.
    pub node: LocalId,
    pub start: u32,
    pub end: u32,
    pub kind: BodyKind,
    padding: [u8; 3],
}

byte_enum! {
    BodyKind {
        FUNCTION = 0,
        /// It has the `this` of the code around it.
        ARROW = 1,
        /// It has no instructions.
        OPAQUE = 2,
    }
}

/// The most instructions kept for one function. Methods are many, and long ones seldom run on load.
const LONGEST_METHOD: usize = 160;
const LONGEST_FUNCTION: usize = 600;
const LONGEST_LOAD: usize = 100_000;

#[derive(Clone, Copy)]
enum Source<'a> {
    Function(&'a Function<'a>),
    Arrow(&'a oxc_ast::ast::ArrowFunctionExpression<'a>),
}

struct Lowering<'o, 'a> {
    outline: &'o mut Outline<'a>,
    node: LocalId,
    class: Option<ClassId>,
    /// The length of the code table past which the current body is given up.
    limit: usize,
    /// Closures met in the current node, to be lowered after it.
    pending: Vec<(BodyId, Source<'a>, Option<ClassId>)>,
}

pub(super) fn lower_nodes(outline: &mut Outline<'_>) {
    let mut lowering = Lowering { outline, node: LocalId::INIT, class: None, limit: 0, pending: Vec::new() };
    for index in 1..lowering.outline.drafts.len() {
        lowering.lower_node(LocalId::new(index));
    }
}

impl<'a> Lowering<'_, 'a> {
    fn lower_node(&mut self, id: LocalId) {
        let draft = &self.outline.drafts[id.index()];
        let (node, parts) = (draft.node, Parts::from_slice(&draft.parts));
        (self.node, self.class) = (id, draft.class);
        let runs = |part: &Part<'_>| !matches!(part, Part::Mark(_) | Part::Uses(_) | Part::Annotations(_));
        if node.flags.contains(NodeFlags::PRIMITIVE) || node.kind == NodeKind::SINK || !parts.iter().any(runs) {
            return;
        }
        let body = self.reserve();
        self.outline.node(id).body = body;
        if node.kind == NodeKind::INSTANCE {
            self.lower(body, BodyKind::FUNCTION, LONGEST_FUNCTION, |this| this.construction(&parts));
        } else if node.flags.contains(NodeFlags::CALLABLE) {
            // Of a getter and a setter, only the getter is kept.
            let mut sources = parts.iter().filter_map(|part| function_in(*part));
            if let (Some(source), None) = (sources.next(), sources.next()) {
                self.function(
                    body,
                    source,
                    if node.kind == NodeKind::METHOD { LONGEST_METHOD } else { LONGEST_FUNCTION },
                );
            }
        } else {
            self.lower(body, BodyKind::FUNCTION, LONGEST_LOAD, |this| {
                parts.iter().for_each(|part| this.load_part(*part))
            });
        }
        while let Some((body, source, class)) = self.pending.pop() {
            self.class = class;
            self.function(body, source, LONGEST_METHOD);
        }
    }

    fn reserve(&mut self) -> BodyId {
        self.outline.tables.bodies.push(Body {
            node: self.node,
            start: 0,
            end: 0,
            kind: BodyKind::OPAQUE,
            padding: [0; 3],
        });
        BodyId::new(self.outline.tables.bodies.len() - 1)
    }

    fn lower(&mut self, body: BodyId, kind: BodyKind, longest: usize, emit: impl FnOnce(&mut Self)) {
        let tables = &self.outline.tables;
        let (start, bodies, pending) = (tables.code.len(), tables.bodies.len(), self.pending.len());
        self.limit = start + longest;
        emit(self);
        let is_too_long = self.is_spent();
        let tables = &mut self.outline.tables;
        if is_too_long {
            tables.code.truncate(start);
            tables.bodies.truncate(bodies);
            self.pending.truncate(pending);
        } else {
            let body = &mut tables.bodies[body.index()];
            (body.start, body.end, body.kind) = (start as u32, tables.code.len() as u32, kind);
        }
    }

    fn is_spent(&self) -> bool {
        self.outline.tables.code.len() > self.limit
    }

    /// What an async function or a generator does happens later, so they stay opaque.
    fn function(&mut self, body: BodyId, source: Source<'a>, longest: usize) {
        match source {
            Source::Function(it) if !it.r#async && !it.generator => {
                self.lower(body, BodyKind::FUNCTION, longest, |this| {
                    this.parameters(&it.params);
                    it.body.iter().for_each(|body| this.block(&body.statements));
                })
            }
            Source::Arrow(it) if !it.r#async => self.lower(body, BodyKind::ARROW, longest, |this| {
                this.parameters(&it.params);
                match &it.body {
                    ArrowFunctionBody::FunctionBody(body) => this.block(&body.statements),
                    value => this.returned(value.to_expression()),
                }
            }),
            _ => {}
        }
    }

    fn parameters(&mut self, parameters: &'a FormalParameters<'a>) {
        for (position, parameter) in parameters.items.iter().enumerate() {
            self.emit(Code::ARGUMENT, position as u32);
            if let Some(default) = &parameter.initializer {
                self.value(default);
                self.op(Code::JOIN);
            }
            self.bind(&parameter.pattern);
        }
        if let Some(rest) = &parameters.rest {
            self.op(Code::ARGUMENTS);
            self.bind(&rest.rest.argument);
        }
    }

    fn closure(&mut self, source: Source<'a>) {
        let body = self.reserve();
        self.pending.push((body, source, self.class));
        self.emit(Code::CLOSURE, body.index() as u32);
    }

    fn load_part(&mut self, part: Part<'a>) {
        match part {
            Part::Statement(it) => self.statement(it),
            Part::Value(it) | Part::Superclass(it) => self.returned(it),
            Part::Key(it) => self.discard(it),
            Part::Declarator(it) => {
                match &it.init {
                    Some(value) => self.value(value),
                    None => self.op(Code::PRIMITIVE),
                }
                self.op(Code::DUPLICATE);
                self.op(Code::RETURN);
                self.bind(&it.id);
            }
            Part::Destructured(source, pattern, symbol) => {
                self.emit(Code::REFERENT, Referent::Node(source).pack());
                self.extract(pattern, symbol);
                self.op(Code::RETURN);
            }
            Part::Property(it) => {
                self.op(Code::OBJECT);
                self.property(it);
                self.op(Code::RETURN);
            }
            Part::Element(ClassElement::StaticBlock(block)) => self.block(&block.body),
            Part::Element(it) => {
                it.property_key().and_then(|key| key.as_expression()).into_iter().for_each(|key| self.discard(key));
                super::ast::field_value(it).into_iter().for_each(|value| self.returned(value));
            }
            Part::Decorator(it, target) => self.decorator(it, target),
            Part::Function(_) => self.op(Code::EFFECT),
            Part::Mark(_) | Part::Uses(_) | Part::Annotations(_) => {}
        }
    }

    fn returned(&mut self, value: &'a Expression<'a>) {
        self.value(value);
        self.op(Code::RETURN);
    }

    fn op(&mut self, code: Code) {
        self.emit(code, 0);
    }

    fn emit(&mut self, code: Code, operand: u32) {
        self.push(Op { code, trust: Trust::NONE, count: 0, operand });
    }

    fn push(&mut self, op: Op) {
        self.outline.tables.code.push(op);
    }
}

fn function_in(part: Part<'_>) -> Option<Source<'_>> {
    let value = match part {
        Part::Function(it) => return Some(Source::Function(it)),
        // Its decorator may have put anything in its place.
        Part::Element(it) if !super::ast::decorators_of(it).is_empty() => return None,
        Part::Element(ClassElement::MethodDefinition(it)) => {
            return (!it.kind.is_set()).then_some(Source::Function(&it.value));
        }
        Part::Element(it) => super::ast::field_value(it)?,
        Part::Property(it) => &it.as_property().filter(|it| it.kind != oxc_ast::ast::PropertyKind::Set)?.value,
        Part::Value(it) => it,
        _ => return None,
    };
    match value.uncast() {
        Expression::FunctionExpression(it) => Some(Source::Function(it)),
        Expression::ArrowFunctionExpression(it) => Some(Source::Arrow(it)),
        _ => None,
    }
}
