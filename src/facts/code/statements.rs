//! Lowers statements and binding patterns.

use oxc_ast::ast::*;
use oxc_syntax::symbol::SymbolId;

use super::{Code, Lowering, Op, Source, Trust};
use crate::facts::Name;
use crate::facts::ast::{Uncast, is_erased, key_text};
use crate::facts::symbol_of;

impl<'a> Lowering<'_, 'a> {
    pub(super) fn block(&mut self, statements: &'a [Statement<'a>]) {
        for statement in statements {
            if let Statement::FunctionDeclaration(function) = statement
                && let (Some(name), Some(_)) = (&function.id, &function.body)
            {
                self.closure(Source::Function(function));
                self.declare(name);
            }
        }
        statements.iter().filter(|it| !is_erased(it)).for_each(|it| self.statement(it));
    }

    pub(super) fn statement(&mut self, statement: &'a Statement<'a>) {
        match statement {
            _ if self.is_spent() => {}
            Statement::ExpressionStatement(it) => self.discard(&it.expression),
            Statement::BlockStatement(it) => self.block(&it.body),
            Statement::LabeledStatement(it) => self.statement(&it.body),
            Statement::VariableDeclaration(it) => self.variables(it),
            Statement::ThrowStatement(it) => self.discard(&it.argument),
            Statement::ReturnStatement(it) => {
                // At the top level it skips the rest of the module.
                if self.outline.kind(self.node) == crate::facts::NodeKind::STATEMENT && self.is_top_level() {
                    self.op(Code::EFFECT);
                }
                it.argument.iter().for_each(|value| self.returned(value));
            }
            Statement::IfStatement(it) => {
                self.discard(&it.test);
                if !self.is_false(&it.test) {
                    self.statement(&it.consequent);
                }
                it.alternate.iter().for_each(|alternate| self.statement(alternate));
            }
            Statement::SwitchStatement(it) => {
                self.discard(&it.discriminant);
                for case in &it.cases {
                    case.test.iter().for_each(|test| self.discard(test));
                    self.block(&case.consequent);
                }
            }
            Statement::TryStatement(it) => {
                self.block(&it.block.body);
                if let Some(handler) = &it.handler {
                    if let Some(parameter) = &handler.param {
                        self.op(Code::UNKNOWN);
                        self.bind(&parameter.pattern);
                    }
                    self.block(&handler.body.body);
                }
                it.finalizer.iter().for_each(|finalizer| self.block(&finalizer.body));
            }
            Statement::WhileStatement(it) => self.repeat(Some(&it.test), &it.body, None),
            Statement::DoWhileStatement(it) => self.repeat(None, &it.body, Some(&it.test)),
            Statement::ForStatement(it) => {
                match &it.init {
                    Some(ForStatementInit::VariableDeclaration(variables)) => self.variables(variables),
                    Some(value) => self.discard(value.to_expression()),
                    None => {}
                }
                self.repeat(it.test.as_ref(), &it.body, it.update.as_ref());
            }
            Statement::ForInStatement(it) => {
                self.value(&it.right);
                self.op(Code::COERCE);
                self.looped(|this| {
                    this.op(Code::PRIMITIVE);
                    this.iteration(&it.left, &it.body);
                });
            }
            Statement::ForOfStatement(it) if !it.r#await => self.looped(|this| {
                this.value(&it.right);
                this.op(Code::ITERATE);
                this.iteration(&it.left, &it.body);
            }),
            Statement::ClassDeclaration(class) => {
                self.class_value(class);
                match &class.id {
                    Some(name) => self.declare(name),
                    None => self.op(Code::POP),
                }
            }
            Statement::FunctionDeclaration(_)
            | Statement::BreakStatement(_)
            | Statement::ContinueStatement(_)
            | Statement::DebuggerStatement(_)
            | Statement::EmptyStatement(_) => {}
            _ => self.op(Code::EFFECT),
        }
    }

    fn is_top_level(&self) -> bool {
        let own = self.outline.drafts[self.node.index()].node.body;
        self.outline.tables.bodies[own.index()].kind == super::BodyKind::OPAQUE
    }

    /// `false`, or a module constant bound to it.
    pub(super) fn is_false(&self, test: &Expression<'a>) -> bool {
        match test.uncast() {
            Expression::BooleanLiteral(it) => !it.value,
            Expression::Identifier(it) => symbol_of(it).is_some_and(|it| self.outline.false_constants.contains(&it)),
            Expression::LogicalExpression(it) => it.operator.is_and() && self.is_false(&it.left),
            _ => false,
        }
    }

    fn repeat(
        &mut self,
        before: Option<&'a Expression<'a>>,
        body: &'a Statement<'a>,
        after: Option<&'a Expression<'a>>,
    ) {
        self.looped(|this| {
            before.into_iter().for_each(|test| this.discard(test));
            this.statement(body);
            after.into_iter().for_each(|update| this.discard(update));
        });
    }

    fn looped(&mut self, emit: impl FnOnce(&mut Self)) {
        let start = self.outline.tables.code.len();
        self.op(Code::LOOP);
        emit(self);
        let code = &mut self.outline.tables.code;
        code[start].operand = (code.len() - start - 1) as u32;
    }

    /// One turn of a loop, with the element on the stack.
    fn iteration(&mut self, left: &'a ForStatementLeft<'a>, body: &'a Statement<'a>) {
        match left {
            ForStatementLeft::VariableDeclaration(it) if it.declarations.len() == 1 => {
                self.bind(&it.declarations[0].id)
            }
            other => {
                match other.as_assignment_target().and_then(|target| target.as_simple_assignment_target()) {
                    Some(SimpleAssignmentTarget::AssignmentTargetIdentifier(name)) => self.store(name),
                    _ => self.op(Code::EFFECT),
                }
                self.op(Code::POP);
            }
        }
        self.statement(body);
    }

    fn variables(&mut self, declaration: &'a VariableDeclaration<'a>) {
        if declaration.kind.is_using() {
            self.op(Code::EFFECT);
        }
        for declarator in &declaration.declarations {
            match &declarator.init {
                Some(value) => self.value(value),
                None => self.op(Code::PRIMITIVE),
            }
            self.bind(&declarator.id);
        }
    }

    /// Takes the value on the stack into a variable.
    fn declare(&mut self, name: &BindingIdentifier<'a>) {
        let Some(symbol) = name.symbol_id.get() else { return self.op(Code::POP) };
        match self.outline.referent_of(symbol) {
            // The variables of a top-level pattern are nodes that take their own values.
            Some(_) if self.outline.kind(self.node) != crate::facts::NodeKind::STATEMENT => self.op(Code::POP),
            Some(referent) => {
                self.emit(Code::SET_REFERENT, referent.pack());
                self.op(Code::POP);
            }
            None => {
                let count = self.outline.is_reassigned(symbol).into();
                self.push(Op { code: Code::DECLARE, trust: Trust::NONE, count, operand: symbol.index() as u32 });
            }
        }
    }

    /// Takes the value on the stack apart into the pattern's variables.
    pub(super) fn bind(&mut self, pattern: &'a BindingPattern<'a>) {
        let rest = match pattern {
            BindingPattern::BindingIdentifier(name) => return self.declare(name),
            BindingPattern::AssignmentPattern(it) => {
                self.value(&it.right);
                self.op(Code::JOIN);
                return self.bind(&it.left);
            }
            BindingPattern::ObjectPattern(it) => {
                for property in &it.properties {
                    let name = self.key(&property.key);
                    self.op(Code::DUPLICATE);
                    self.emit(Code::GET, name.bits());
                    self.bind(&property.value);
                }
                &it.rest
            }
            BindingPattern::ArrayPattern(it) => {
                for element in it.elements.iter().flatten() {
                    self.op(Code::DUPLICATE);
                    self.op(Code::ITERATE);
                    self.bind(element);
                }
                &it.rest
            }
        };
        // A rest element holds what its source holds, so the source stands for it.
        match rest {
            Some(rest) => {
                self.op(Code::DUPLICATE);
                self.op(if pattern.is_array_pattern() { Code::ITERATE } else { Code::GET });
                self.op(Code::POP);
                self.bind(&rest.argument);
            }
            None => self.op(Code::POP),
        }
    }

    /// Replaces the value on the stack by the part of it that the pattern gives to `symbol`.
    pub(super) fn extract(&mut self, pattern: &'a BindingPattern<'a>, symbol: SymbolId) {
        let holds = |pattern: &BindingPattern<'a>| {
            pattern.get_binding_identifiers().iter().any(|name| name.symbol_id.get() == Some(symbol))
        };
        let (name, inner) = match pattern {
            BindingPattern::BindingIdentifier(_) => return,
            BindingPattern::AssignmentPattern(it) => {
                self.op(if crate::facts::ast::is_primitive(&it.right) { Code::PRIMITIVE } else { Code::UNKNOWN });
                self.op(Code::JOIN);
                return self.extract(&it.left, symbol);
            }
            BindingPattern::ObjectPattern(it) => match it.properties.iter().find(|property| holds(&property.value)) {
                Some(property) => (key_text(&property.key).map_or(Name::NONE, |key| Name::of(&key)), &property.value),
                None => return,
            },
            BindingPattern::ArrayPattern(it) => match it.elements.iter().flatten().find(|element| holds(element)) {
                Some(element) => (Name::NONE, element),
                None => return,
            },
        };
        self.emit(Code::GET, name.bits());
        self.extract(inner, symbol);
    }
}
