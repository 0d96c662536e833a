//! Lowers constructors, decorators and the classes that stand inside other code.

use oxc_ast::ast::{Class, ClassElement, Decorator, MethodDefinitionKind};

use super::{Code, Lowering, Source};
use crate::facts::ast::{decorators_of, field_value, is_primitive, key_text};
use crate::facts::outline::{Decorated, Part, stays_with_owner};
use crate::facts::{ClassFlags, Name, NodeFlags, Referent};

/// What the context of a standard decorator has besides primitives. `addInitializer(f)` may call `f` on load.
const DECORATOR_CONTEXT: [&str; 3] = ["addInitializer", "access", "metadata"];

impl<'a> Lowering<'_, 'a> {
    /// All that `new` runs for one class: `super(...)`, the fields, then the constructor.
    pub(super) fn construction(&mut self, parts: &[Part<'a>]) {
        let elements = || parts.iter().filter_map(|part| if let Part::Element(it) = part { Some(*it) } else { None });
        let constructor = elements().find_map(|element| match element {
            ClassElement::MethodDefinition(it) if it.kind == MethodDefinitionKind::Constructor => Some(&it.value),
            _ => None,
        });
        let extends =
            self.class.is_some_and(|it| self.outline.tables.classes[it.index()].flags.contains(ClassFlags::EXTENDS));
        let statements = constructor.and_then(|it| it.body.as_ref()).map_or(&[][..], |body| &body.statements);
        let is_super_call = |statement: &oxc_ast::ast::Statement<'_>| matches!(statement, oxc_ast::ast::Statement::ExpressionStatement(it) if it.expression.is_super_call_expression());
        let (before, after) = statements.split_at(statements.iter().position(is_super_call).map_or(0, |at| at + 1));
        match constructor {
            Some(constructor) => self.parameters(&constructor.params),
            None if extends => {
                self.op(Code::ARGUMENTS);
                self.op(Code::GET);
                self.push(super::Op {
                    code: Code::SUPER,
                    trust: super::Trust::NONE,
                    count: 1 | super::Op::SPREAD,
                    operand: 0,
                });
                self.op(Code::POP);
            }
            None => {}
        }
        self.block(before);
        for parameter in constructor.iter().flat_map(|it| &it.params.items).filter(|it| it.has_modifier()) {
            if let Some(name) = parameter.pattern.get_binding_identifier() {
                self.op(Code::THIS);
                self.emit(Code::LOCAL, name.symbol_id.get().map_or(u32::MAX, |symbol| symbol.index() as u32));
                self.emit(Code::INIT, Name::of(&name.name).bits());
                self.op(Code::POP);
            }
        }
        for element in elements() {
            if let Some(value) = field_value(element).filter(|value| !is_primitive(value)) {
                self.op(Code::THIS);
                self.value(value);
                self.emit(Code::INIT, self.element_name(element).bits());
                self.op(Code::POP);
            }
        }
        self.block(after);
    }

    fn element_name(&self, element: &ClassElement<'a>) -> Name {
        element.property_key().and_then(key_text).map_or(Name::NONE, |key| self.outline.property_name(&key, self.class))
    }

    /// A decorator is a call with the class, a context or a key, and for a member its descriptor.
    pub(super) fn decorator(&mut self, decorator: &'a Decorator<'a>, target: Decorated) {
        let class = Referent::Node(self.outline.drafts[self.node.index()].node.parent).pack();
        let (code, name) = if target == Decorated::Parameter {
            // `const ILog = createDecorator('log')`: to vouch for the one is to vouch for `constructor(@ILog log)`.
            self.value(&decorator.expression);
            self.op(Code::UNLESS_PURE);
            (Code::CALL, Name::NONE)
        } else {
            self.callee(&decorator.expression)
        };
        self.emit(Code::REFERENT, class);
        match target {
            Decorated::Class => self.foreign_objects(&[&DECORATOR_CONTEXT, &[]]),
            Decorated::Member(_) => self.foreign_objects(&[&DECORATOR_CONTEXT, &["value"]]),
            Decorated::Parameter => self.foreign_objects(&[&[], &[]]),
        }
        self.finish_call(code, name, &decorator.expression, 3, false);
        if self.is_static_field(target) {
            // `@logged static size = 1`: what the decorator returns is called with the value, on load.
            self.finish_call(Code::CALL, Name::NONE, &decorator.expression, 0, false);
        }
        self.op(Code::POP);
    }

    /// Pushes an object for each list, whose properties of those names may be anything.
    fn foreign_objects(&mut self, lists: &[&[&str]]) {
        for names in lists {
            self.op(Code::OBJECT);
            for name in *names {
                self.op(Code::UNKNOWN);
                self.emit(Code::INIT, Name::of(name).bits());
            }
        }
    }

    fn is_static_field(&self, target: Decorated) -> bool {
        let class = self.outline.drafts[self.node.index()].node.parent;
        let member = if let Decorated::Member(name) = target { self.outline.member(class, name) } else { None };
        member.is_some_and(|member| !self.outline.drafts[member.index()].node.flags.contains(NodeFlags::CALLABLE))
    }

    pub(super) fn class_value(&mut self, class: &'a Class<'a>) {
        let Some(&id) = self.outline.nested_classes.get(&class.span.start) else { return self.unknown_effect() };
        match &class.heritage {
            Some(heritage) => self.value(&heritage.expression),
            None => self.op(Code::PRIMITIVE),
        }
        self.emit(Code::CLASS, id.index() as u32);
        if let Some(symbol) = class.id.as_ref().and_then(|name| name.symbol_id.get()).filter(|_| class.is_expression())
        {
            self.op(Code::DUPLICATE);
            self.emit(Code::DECLARE, symbol.index() as u32);
        }
        let outer = self.class.replace(id);
        let mut has_effects = !class.decorators.is_empty();
        for element in &class.body.body {
            has_effects |= !decorators_of(element).is_empty() || matches!(element, ClassElement::StaticBlock(_));
            let name = element.property_key().map_or(Name::NONE, |key| self.key(key));
            match (element, field_value(element)) {
                _ if !stays_with_owner(element) => {}
                (ClassElement::MethodDefinition(method), _) => {
                    self.closure(Source::Function(&method.value));
                    let code = if method.kind == MethodDefinitionKind::Method { Code::INIT } else { Code::INIT_GETTER };
                    self.emit(code, name.bits());
                }
                (_, Some(value)) if !is_primitive(value) => {
                    // Its `this` would be the wrong one here.
                    has_effects |= oxc_span::GetSpan::span(value).source_text(self.outline.source).contains("this");
                    self.value(value);
                    self.emit(Code::INIT, name.bits());
                }
                _ => {}
            }
        }
        self.class = outer;
        if has_effects {
            self.op(Code::EFFECT);
        }
    }
}
