//! Reduces a module's statements to the evaluator's language. What has no place in it becomes unknown.

use std::rc::Rc;

use oxc_ast::ast::{self, Declaration, ExportDefaultDeclarationKind, ImportDeclarationSpecifier, Statement};

use super::Value;
use super::ir::{Expr, Function, Item, Operator, Pattern, Stmt};

const MAX_DEPTH: usize = 64;
const MAX_NODES: usize = 200_000;

#[derive(Default)]
pub(super) struct Lowering {
    depth: usize,
    nodes: usize,
    /// A statement was left out, so nothing that the module exports can be trusted.
    pub(super) incomplete: bool,
}

pub(super) fn unknown() -> Expr {
    Expr::Constant(Value::Unknown)
}

pub(super) fn text(text: &str) -> Expr {
    Expr::Constant(Value::text(text))
}

pub(super) fn call(callee: Expr, argument: Expr) -> Expr {
    Expr::Call(callee.into(), vec![Item { spread: false, value: argument }])
}

pub(super) fn import(source: Expr) -> Expr {
    call(Expr::Constant(Value::External("import".into())), source)
}

pub(super) fn module(program: &ast::Program) -> Option<Vec<Stmt>> {
    let mut lowering = Lowering::default();
    let body = lowering.block(&program.body);
    (!lowering.incomplete).then_some(body)
}

impl Lowering {
    /// Runs `lower` one level down, unless that passes a limit.
    pub(super) fn nested<T>(&mut self, lower: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.nodes += 1;
        if self.depth == MAX_DEPTH || self.nodes > MAX_NODES {
            self.incomplete = true;
            return None;
        }
        self.depth += 1;
        let lowered = lower(self);
        self.depth -= 1;
        Some(lowered)
    }

    fn block<'s, 'a: 's>(&mut self, statements: impl IntoIterator<Item = &'s Statement<'a>>) -> Vec<Stmt> {
        let mut body = Vec::new();
        for statement in statements {
            if self.nested(|this| this.statement(statement, &mut body)).is_none() {
                break;
            }
        }
        // Imports and functions are hoisted.
        body.sort_by_key(|stmt| !matches!(stmt, Stmt::Import { .. } | Stmt::Bind(_, Expr::Function(_))));
        body
    }

    fn statement(&mut self, statement: &Statement, out: &mut Vec<Stmt>) {
        let always = |body| Stmt::If(Expr::Constant(Value::Bool(true)), body, Vec::new());
        let lowered = match statement {
            Statement::ExpressionStatement(it) => Stmt::Evaluate(self.expression(&it.expression)),
            Statement::BlockStatement(it) => always(self.block(&it.body)),
            Statement::LabeledStatement(it) => always(self.block([&it.body])),
            Statement::ReturnStatement(it) => Stmt::Return(self.optional(it.argument.as_ref())),
            Statement::ThrowStatement(_) => Stmt::Throw,
            Statement::ContinueStatement(_) => Stmt::Continue,
            Statement::BreakStatement(_) => Stmt::Break,
            Statement::IfStatement(it) => {
                Stmt::If(self.expression(&it.test), self.block([&it.consequent]), self.block(&it.alternate))
            }
            Statement::TryStatement(it) => {
                let handler = it.handler.iter().flat_map(|handler| &handler.body.body);
                out.push(Stmt::If(unknown(), self.block(&it.block.body), self.block(handler)));
                always(self.block(it.finalizer.iter().flat_map(|block| &block.body)))
            }
            Statement::SwitchStatement(it) => always(self.cases(it, 0)),
            Statement::ForOfStatement(it) => {
                Stmt::ForEach(self.loop_variable(&it.left), self.expression(&it.right), self.block([&it.body]))
            }
            Statement::ForInStatement(it) => {
                let keys = call(Expr::Constant(Value::External("Object.keys".into())), self.expression(&it.right));
                Stmt::ForEach(self.loop_variable(&it.left), keys, self.block([&it.body]))
            }
            Statement::ForStatement(it) => Stmt::ForEach(Pattern::Ignored, unknown(), self.block([&it.body])),
            Statement::WhileStatement(it) => Stmt::ForEach(Pattern::Ignored, unknown(), self.block([&it.body])),
            Statement::DoWhileStatement(it) => Stmt::ForEach(Pattern::Ignored, unknown(), self.block([&it.body])),
            _ => match statement.as_declaration() {
                Some(declaration) => return self.declaration(declaration, out),
                None => return self.module_statement(statement, out),
            },
        };
        out.push(lowered);
    }

    fn module_statement(&mut self, statement: &Statement, out: &mut Vec<Stmt>) {
        let name = |name: &str| Some(Rc::from(name));
        match statement {
            Statement::ImportDeclaration(it) => out.extend(it.specifiers.iter().flatten().map(|specifier| {
                let imported = match specifier {
                    ImportDeclarationSpecifier::ImportSpecifier(named) => name(&named.imported.name()),
                    ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => name("default"),
                    ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => None,
                };
                let (local, source) = (specifier.local().name.as_str().into(), it.source.value.as_str().into());
                Stmt::Import { local, source, imported }
            })),
            Statement::ExportDefaultDeclaration(it) => {
                let value = match &it.declaration {
                    ExportDefaultDeclarationKind::FunctionDeclaration(function) => self.function(function),
                    other => other.as_expression().map_or_else(unknown, |value| self.expression(value)),
                };
                out.push(Stmt::Export(name("default"), value));
            }
            Statement::TSExportAssignment(it) => {
                out.push(Stmt::Export(name("default"), self.expression(&it.expression)))
            }
            Statement::ExportAllDeclaration(it) => {
                let exported = it.exported.as_ref().and_then(|exported| name(&exported.name()));
                out.push(Stmt::Export(exported, import(text(&it.source.value))));
            }
            Statement::ExportDeclaration(it) => {
                let start = out.len();
                self.declaration(&it.declaration, out);
                let mut names = Vec::new();
                for stmt in &out[start..] {
                    if let Stmt::Bind(pattern, _) = stmt {
                        bound_names(pattern, &mut names);
                    }
                }
                out.extend(names.into_iter().map(|local| Stmt::Export(Some(local.clone()), Expr::Name(local))));
            }
            Statement::ExportNamedDeclaration(it) => out.extend(it.specifiers.iter().map(|specifier| {
                Stmt::Export(name(&specifier.exported.name()), Expr::Name(specifier.local.name().as_str().into()))
            })),
            Statement::ExportFromDeclaration(it) => out.extend(it.specifiers.iter().map(|specifier| {
                let value = Expr::Member(import(text(&it.source.value)).into(), text(&specifier.local.name()).into());
                Stmt::Export(name(&specifier.exported.name()), value)
            })),
            _ => {}
        }
    }

    fn declaration(&mut self, declaration: &Declaration, out: &mut Vec<Stmt>) {
        match declaration {
            Declaration::VariableDeclaration(it) if !it.declare => {
                for variable in &it.declarations {
                    out.push(Stmt::Bind(self.pattern(&variable.id), self.optional(variable.init.as_ref())));
                }
            }
            Declaration::FunctionDeclaration(it) if it.body.is_some() => {
                let name = it.id.as_ref().map_or(Pattern::Ignored, |id| Pattern::Name(id.name.as_str().into()));
                out.push(Stmt::Bind(name, self.function(it)));
            }
            _ => {}
        }
    }

    /// The cases from `from` on, as a chain of conditions.
    fn cases(&mut self, switch: &ast::SwitchStatement, from: usize) -> Vec<Stmt> {
        let next = switch.cases.iter().enumerate().skip(from).find_map(|(at, case)| Some((at, case.test.as_ref()?)));
        let Some((at, test)) = next else {
            let default = switch.cases.iter().position(|case| case.test.is_none());
            return default.map(|at| self.case_body(switch, at)).unwrap_or_default();
        };
        let matches =
            Expr::Binary(Operator::Equals, [self.expression(&switch.discriminant), self.expression(test)].into());
        let otherwise = self.nested(|this| this.cases(switch, at + 1)).unwrap_or_default();
        vec![Stmt::If(matches, self.case_body(switch, at), otherwise)]
    }

    /// A loop of one round, which `break` leaves.
    fn case_body(&mut self, switch: &ast::SwitchStatement, at: usize) -> Vec<Stmt> {
        let once = Expr::Array(vec![Item { spread: false, value: Expr::Constant(Value::Bool(true)) }]);
        vec![Stmt::ForEach(Pattern::Ignored, once, self.block(switch.cases[at..].iter().flat_map(|c| &c.consequent)))]
    }

    fn loop_variable(&mut self, left: &ast::ForStatementLeft) -> Pattern {
        match left {
            ast::ForStatementLeft::VariableDeclaration(it) if let Some(one) = it.declarations.first() => {
                self.pattern(&one.id)
            }
            ast::ForStatementLeft::AssignmentTargetIdentifier(it) => Pattern::Name(it.name.as_str().into()),
            _ => Pattern::Ignored,
        }
    }

    pub(super) fn function(&mut self, function: &ast::Function) -> Expr {
        function.body.as_ref().map_or_else(unknown, |body| self.closure(&function.params, &body.statements))
    }

    pub(super) fn closure(&mut self, parameters: &ast::FormalParameters, statements: &[Statement]) -> Expr {
        let mut body = self.block(statements);
        // A closing `switch` is taken to cover every value that it can be given.
        if matches!(statements.last(), Some(Statement::SwitchStatement(_))) {
            body.push(Stmt::Throw);
        }
        Expr::Function(Rc::new(Function { parameters: self.parameters(parameters), body }))
    }

    pub(super) fn parameters(&mut self, parameters: &ast::FormalParameters) -> Pattern {
        let items = parameters.items.iter().map(|parameter| match &parameter.initializer {
            Some(default) => Pattern::Default(self.pattern(&parameter.pattern).into(), self.expression(default)),
            None => self.pattern(&parameter.pattern),
        });
        Pattern::Array(items.collect(), self.rest(parameters.rest.as_ref().map(|it| &it.rest)))
    }

    fn rest(&mut self, rest: Option<&ast::BindingRestElement>) -> Box<Pattern> {
        rest.map_or(Pattern::Ignored, |rest| self.pattern(&rest.argument)).into()
    }

    fn pattern(&mut self, pattern: &ast::BindingPattern) -> Pattern {
        let lowered = self.nested(|this| match pattern {
            ast::BindingPattern::BindingIdentifier(it) => Pattern::Name(it.name.as_str().into()),
            ast::BindingPattern::AssignmentPattern(it) => {
                Pattern::Default(this.pattern(&it.left).into(), this.expression(&it.right))
            }
            ast::BindingPattern::ObjectPattern(it) => {
                let properties = it.properties.iter().map(|p| (this.key(&p.key), this.pattern(&p.value))).collect();
                Pattern::Object(properties, this.rest(it.rest.as_deref()))
            }
            ast::BindingPattern::ArrayPattern(it) => {
                let elements = it.elements.iter().map(|e| e.as_ref().map_or(Pattern::Ignored, |e| this.pattern(e)));
                Pattern::Array(elements.collect(), this.rest(it.rest.as_deref()))
            }
        });
        lowered.unwrap_or(Pattern::Ignored)
    }
}

fn bound_names(pattern: &Pattern, names: &mut Vec<Rc<str>>) {
    match pattern {
        Pattern::Ignored => {}
        Pattern::Name(name) => names.push(name.clone()),
        Pattern::Default(inner, _) => bound_names(inner, names),
        Pattern::Object(parts, rest) => {
            parts.iter().map(|(_, part)| part).chain([&**rest]).for_each(|p| bound_names(p, names))
        }
        Pattern::Array(parts, rest) => parts.iter().chain([&**rest]).for_each(|part| bound_names(part, names)),
    }
}
