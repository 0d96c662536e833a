//! Lowers expressions. Each leaves one value on the stack.

use oxc_ast::ast::*;

use super::{Code, Lowering, Op, Source, Trust, builtins, describers};
use crate::facts::ast::{
    LONGEST_CHAIN, Uncast, as_member, first_identifier, is_function, is_primitive, key_text, last_name, literal_key,
};
use crate::facts::outline::Binding;
use crate::facts::{Name, Referent};

impl<'a> Lowering<'_, 'a> {
    /// Evaluates an expression for its effects and its reads alone.
    pub(super) fn discard(&mut self, expression: &'a Expression<'a>) {
        match expression.uncast() {
            inner if self.is_spent() || is_primitive(inner) || is_function(inner) => {}
            Expression::Identifier(it) if matches!(self.outline.resolve(it, self.node), Binding::Local(_)) => {}
            Expression::ThisExpression(_) => {}
            Expression::BinaryExpression(it) => {
                if it.operator.is_equality() || it.operator.is_instance_of() {
                    self.discard(&it.left)
                } else {
                    self.coerce(&it.left)
                }
                if it.operator.is_equality() { self.discard(&it.right) } else { self.coerce(&it.right) }
            }
            Expression::LogicalExpression(it) if it.operator.is_and() && self.is_false(&it.left) => {
                self.discard(&it.left)
            }
            Expression::LogicalExpression(it) => [&it.left, &it.right].into_iter().for_each(|side| self.discard(side)),
            Expression::TemplateLiteral(it) => it.expressions.iter().for_each(|part| self.coerce(part)),
            Expression::UnaryExpression(it) if it.operator.is_arithmetic() => self.coerce(&it.argument),
            Expression::UnaryExpression(it) if !it.operator.is_delete() => self.discard(&it.argument),
            inner => {
                self.value(inner);
                self.op(Code::POP);
            }
        }
    }

    fn coerce(&mut self, operand: &'a Expression<'a>) {
        match operand.uncast() {
            inner if is_primitive(inner) => {}
            inner @ (Expression::BinaryExpression(_)
            | Expression::TemplateLiteral(_)
            | Expression::UnaryExpression(_)) => self.discard(inner),
            inner => {
                self.value(inner);
                self.op(Code::COERCE);
            }
        }
    }

    pub(super) fn value(&mut self, expression: &'a Expression<'a>) {
        match expression.uncast() {
            inner if self.is_spent() || is_primitive(inner) => self.op(Code::PRIMITIVE),
            // Only these keep a position between matches.
            Expression::RegExpLiteral(it) if it.regex.flags.intersects(RegExpFlags::G | RegExpFlags::Y) => {
                self.op(Code::ARRAY)
            }
            Expression::RegExpLiteral(_) => self.op(Code::PRIMITIVE),
            Expression::ImportMeta(_) => self.emit(Code::GLOBAL, Name::of("import.meta").bits()),
            Expression::Identifier(it) => self.load(it),
            Expression::ThisExpression(_) => self.op(Code::THIS),
            Expression::NewTarget(_) => self.op(Code::UNKNOWN),
            Expression::FunctionExpression(it) => {
                self.closure(Source::Function(it));
                if let Some(symbol) = it.id.as_ref().and_then(|name| name.symbol_id.get()) {
                    self.op(Code::DUPLICATE);
                    self.emit(Code::DECLARE, symbol.index() as u32);
                }
            }
            Expression::ArrowFunctionExpression(it) => self.closure(Source::Arrow(it)),
            Expression::ClassExpression(it) => self.class_value(it),
            Expression::UnaryExpression(it) if it.operator.is_delete() => match as_member(&it.argument) {
                Some(member) => self.assign_member(member, |this| this.op(Code::PRIMITIVE)),
                None => self.unknown_effect(),
            },
            inner @ (Expression::BinaryExpression(_)
            | Expression::TemplateLiteral(_)
            | Expression::UnaryExpression(_)) => {
                self.discard(inner);
                self.op(Code::PRIMITIVE);
            }
            Expression::PrivateInExpression(it) => {
                self.discard(&it.right);
                self.op(Code::PRIMITIVE);
            }
            Expression::LogicalExpression(it) => self.either(&it.left, &it.right),
            Expression::ConditionalExpression(it) => {
                self.discard(&it.test);
                match self.is_false(&it.test) {
                    true => self.value(&it.alternate),
                    false => self.either(&it.consequent, &it.alternate),
                }
            }
            Expression::SequenceExpression(it) => match it.expressions.split_last() {
                Some((last, before)) => {
                    before.iter().for_each(|part| self.discard(part));
                    self.value(last);
                }
                None => self.op(Code::PRIMITIVE),
            },
            Expression::ArrayExpression(it) => self.array(it),
            Expression::ObjectExpression(it) => {
                self.op(Code::OBJECT);
                it.properties.iter().for_each(|property| self.property(property));
            }
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => self.assign(&it.argument, true, |this| this.op(Code::PRIMITIVE)),
            Expression::CallExpression(it) => self.call(it),
            Expression::JSXElement(it) => self.element(Some(&it.opening_element), &it.children),
            Expression::JSXFragment(it) => self.element(None, &it.children),
            Expression::NewExpression(it) => {
                self.value(&it.callee);
                self.apply(Code::NEW, Name::NONE, &it.callee, &it.arguments);
            }
            Expression::TaggedTemplateExpression(it) => {
                let (code, name) = self.callee(&it.tag);
                self.op(Code::PRIMITIVE);
                it.quasi.expressions.iter().for_each(|part| self.value(part));
                self.finish_call(code, name, &it.tag, it.quasi.expressions.len() + 1, false);
            }
            inner => match (as_member(inner), inner) {
                _ if self.outline.is_module_exports(inner) => {
                    self.emit(Code::REFERENT, self.outline.exports_referent().pack())
                }
                (Some(member), _) if !member.object().is_super() => {
                    self.value(member.object());
                    let name = self.member_name(member);
                    self.emit(Code::GET, name.bits());
                }
                (None, Expression::ChainExpression(chain))
                    if let ChainElement::CallExpression(call) = &chain.expression =>
                {
                    self.call(call)
                }
                // `await`, `import()` and the like.
                _ => self.unknown_effect(),
            },
        }
    }

    pub(super) fn unknown_effect(&mut self) {
        self.op(Code::EFFECT);
        self.op(Code::UNKNOWN);
    }

    fn either(&mut self, first: &'a Expression<'a>, second: &'a Expression<'a>) {
        self.value(first);
        if !is_primitive(second) {
            self.value(second);
            self.op(Code::JOIN);
        }
    }

    pub(super) fn load(&mut self, name: &IdentifierReference<'a>) {
        match self.outline.resolve(name, self.node) {
            Binding::Local(symbol) => {
                let count = self.outline.is_reassigned(symbol).into();
                self.push(Op { code: Code::LOCAL, trust: Trust::NONE, count, operand: symbol.index() as u32 });
            }
            Binding::Referent(Referent::Global) if name.name == "arguments" => self.op(Code::ARGUMENTS),
            Binding::Referent(Referent::Global) if matches!(&*name.name, "__dirname" | "__filename") => {
                self.op(Code::PRIMITIVE)
            }
            Binding::Referent(Referent::Global) => self.emit(Code::GLOBAL, Name::of(&name.name).bits()),
            Binding::Referent(referent) => self.emit(Code::REFERENT, referent.pack()),
        }
    }

    pub(super) fn store(&mut self, name: &IdentifierReference<'a>) {
        match self.outline.resolve(name, self.node) {
            Binding::Local(symbol) => self.emit(Code::SET_LOCAL, symbol.index() as u32),
            Binding::Referent(referent @ Referent::Node(_)) => self.emit(Code::SET_REFERENT, referent.pack()),
            Binding::Referent(_) => self.op(Code::EFFECT),
        }
    }

    /// The name of a member, after evaluating its key if that is computed.
    fn member_name(&mut self, member: &'a MemberExpression<'a>) -> Name {
        match member {
            MemberExpression::ComputedMemberExpression(it)
                if literal_key(&it.expression).is_none() || it.expression.is_number_literal() =>
            {
                self.discard(&it.expression);
                Name::NONE
            }
            _ => self.outline.member_name(member, self.class).unwrap_or_default(),
        }
    }

    pub(super) fn key(&mut self, key: &'a PropertyKey<'a>) -> Name {
        match key_text(key).filter(|_| !matches!(key, PropertyKey::NumericLiteral(_))) {
            Some(text) => self.outline.property_name(&text, self.class),
            None => {
                key.as_expression().into_iter().for_each(|key| self.discard(key));
                Name::NONE
            }
        }
    }

    fn array(&mut self, array: &'a ArrayExpression<'a>) {
        let mut count = 0;
        for element in &array.elements {
            match element {
                ArrayExpressionElement::SpreadElement(spread) => self.spread(spread),
                other => match other.as_expression().filter(|value| !is_primitive(value)) {
                    Some(value) => self.value(value),
                    None => continue,
                },
            }
            count += 1;
            if count > 1 {
                self.op(Code::JOIN);
            }
        }
        self.push(Op { code: Code::ARRAY, trust: Trust::NONE, count: u16::from(count > 0), operand: 0 });
    }

    fn spread(&mut self, spread: &'a SpreadElement<'a>) {
        self.value(&spread.argument);
        self.op(Code::ITERATE);
    }

    /// Adds a property to the object on the stack. One that holds a primitive need not be there.
    pub(super) fn property(&mut self, property: &'a ObjectPropertyKind<'a>) {
        match property {
            ObjectPropertyKind::SpreadProperty(spread) => {
                self.value(&spread.argument);
                self.op(Code::COPY);
            }
            ObjectPropertyKind::ObjectProperty(it) => {
                let name = self.key(&it.key);
                if it.key.is_specific_static_name("__proto__") {
                    self.value(&it.value);
                    self.op(Code::COPY);
                } else if !is_primitive(&it.value) {
                    self.value(&it.value);
                    self.emit(if it.kind == PropertyKind::Init { Code::INIT } else { Code::INIT_GETTER }, name.bits());
                }
            }
        }
    }

    fn assignment(&mut self, assignment: &'a AssignmentExpression<'a>) {
        let Some(target) = assignment.left.as_simple_assignment_target() else {
            self.discard(&assignment.right);
            return self.unknown_effect();
        };
        self.assign(target, !assignment.operator.is_assign(), |this| {
            if assignment.operator.is_assign() || assignment.operator.is_logical() {
                this.value(&assignment.right);
            } else {
                this.coerce(&assignment.right);
                this.op(Code::PRIMITIVE);
            }
        });
    }

    /// With `keeps_old`, the target is read too, and the result may be its old value.
    fn assign(&mut self, target: &'a SimpleAssignmentTarget<'a>, keeps_old: bool, value: impl FnOnce(&mut Self)) {
        let cast = target.get_expression().map(Expression::uncast);
        let name = match (target, cast) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _) | (_, Some(Expression::Identifier(name))) => {
                Some(name)
            }
            _ => None,
        };
        match (name, target.as_member_expression().or(cast.and_then(as_member))) {
            (Some(name), _) => {
                value(self);
                self.store(name);
                if keeps_old {
                    self.load(name);
                    self.op(Code::JOIN);
                }
            }
            (None, Some(member)) => {
                self.assign_member(member, value);
                if keeps_old && !member.object().is_super() {
                    self.value(member.object());
                    let name = self.member_name(member);
                    self.emit(Code::GET, name.bits());
                    self.op(Code::JOIN);
                }
            }
            (None, None) => self.unknown_effect(),
        }
    }

    fn assign_member(&mut self, member: &'a MemberExpression<'a>, value: impl FnOnce(&mut Self)) {
        let exports = self.outline.exports_referent();
        if member.static_property_name() == Some("exports")
            && exports != Referent::Global
            && self.outline.is_global(member.object(), "module")
        {
            value(self);
            return self.emit(Code::SET_REFERENT, exports.pack());
        }
        self.value(member.object());
        let name = self.member_name(member);
        value(self);
        self.emit(Code::SET, name.bits());
    }

    fn call(&mut self, call: &'a CallExpression<'a>) {
        if let Some(&import) = self.outline.loads.get(&call.span.end) {
            return self.emit(Code::REFERENT, Referent::Import(import).pack());
        }
        if last_name(&call.callee) == Some("createRequire") {
            return self.op(Code::UNKNOWN);
        }
        let (code, name) = self.callee(&call.callee);
        self.apply(code, name, &call.callee, &call.arguments);
    }

    /// Pushes what a call needs before its arguments.
    pub(super) fn callee(&mut self, callee: &'a Expression<'a>) -> (Code, Name) {
        let imported = self.outline.imported(callee, self.node);
        if let Some(row) = imported.and_then(|(specifier, path)| describers::find(specifier, &path)) {
            self.value(callee);
            self.emit(Code::DESCRIBER, row);
            return (Code::CALL, Name::NONE);
        }
        match as_member(callee).filter(|_| !self.outline.is_module_exports(callee)) {
            Some(member) if member.object().is_super() => match self.member_name(member) {
                Name::NONE => {
                    self.op(Code::UNKNOWN);
                    (Code::CALL, Name::NONE)
                }
                name => (Code::SUPER, name),
            },
            Some(member) => {
                self.value(member.object());
                (Code::INVOKE, self.member_name(member))
            }
            None if callee.is_super() => (Code::SUPER, Name::NONE),
            None => {
                self.value(callee);
                (Code::CALL, Name::NONE)
            }
        }
    }

    fn apply(&mut self, code: Code, name: Name, callee: &'a Expression<'a>, arguments: &'a [Argument<'a>]) {
        // Nothing will look into what `describe` and its like are given.
        let is_unknown_global = first_identifier(callee).is_some_and(|first| {
            self.outline.resolve(first, self.node) == Binding::Referent(Referent::Global)
                && first.name != "module"
                && !builtins::is_standard(Name::of(&first.name))
        });
        for argument in arguments {
            match argument {
                Argument::SpreadElement(spread) => self.spread(spread),
                other if is_unknown_global && is_function(other.to_expression()) => self.op(Code::UNKNOWN),
                other => self.value(other.to_expression()),
            }
        }
        self.finish_call(code, name, callee, arguments.len(), arguments.iter().any(Argument::is_spread));
    }

    pub(super) fn finish_call(
        &mut self,
        code: Code,
        name: Name,
        callee: &Expression<'a>,
        count: usize,
        has_spread: bool,
    ) {
        let Some(count) = u16::try_from(count).ok().filter(|&count| count < Op::SPREAD) else {
            self.limit = 0;
            return;
        };
        let count = if has_spread { count | Op::SPREAD } else { count };
        self.push(Op { code, trust: self.trust(callee), count, operand: name.bits() });
    }

    /// What the configuration says of the function that a callee names, or of an object along the way to it.
    fn trust(&self, mut callee: &Expression<'a>) -> Trust {
        let options = self.outline.options;
        if options.pure.is_empty() && options.registrars.is_empty() {
            return Trust::NONE;
        }
        for _ in 0..LONGEST_CHAIN {
            let name = last_name(callee).map_or(Name::NONE, Name::of);
            callee = match (as_member(callee), callee.uncast()) {
                _ if name.is_among(&options.registrars) => return Trust::REGISTRAR,
                _ if name.is_among(&options.pure) => return Trust::PURE,
                (Some(member), _) => member.object(),
                (None, Expression::CallExpression(call)) => &call.callee,
                (None, _) => break,
            };
        }
        Trust::NONE
    }
}
