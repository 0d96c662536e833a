//! Nodes for the statements of a module or a namespace.

use std::ops::RangeInclusive;

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::{Outline, Part, This};
use crate::facts::ast::{Uncast, argument, as_member, is_erased, is_erased_declaration, last_name, string_value};
use crate::facts::symbols::{Level, Symbol};
use crate::facts::{Grain, LocalId, ModuleFlags, Name, NodeFlags, NodeKind, Ref, Referent, Usage};

/// Where a declaration stands.
#[derive(Clone, Copy)]
pub(in crate::facts) struct Scope {
    /// The namespace around it, if any.
    pub parent: LocalId,
    pub exported: bool,
}

impl Scope {
    pub(in crate::facts) const MODULE: Self = Self { parent: LocalId::NONE, exported: false };
}

const LONGEST_LABEL: usize = 60;
/// The values of a wider pattern's variables are unknown, since each would have to search it.
const WIDEST_PATTERN: usize = 256;

impl<'a> Outline<'a> {
    pub(in crate::facts) fn declare_module(&mut self, program: &'a Program<'a>, grain: Grain, early_errors: usize) {
        self.declare_preamble(program, early_errors);
        self.declare_imports(program);
        if grain == Grain::OneNode {
            return self.declare_one_node(program);
        }
        if let Grain::Component(first, last) = grain {
            return self.declare_component(program, first..=last);
        }
        let commonjs = self.declare_exports_object(program);
        for statement in program.body.iter().filter(|statement| !is_erased(statement)) {
            if !self.declare_esm_statement(statement) && !self.declare_commonjs_statement(statement, commonjs) {
                self.declare_statement(statement, LocalId::NONE);
            }
        }
        self.bind_hoisted_variables();
        self.declare_exports(program);
    }

    fn declare_one_node(&mut self, program: &'a Program<'a>) {
        self.tables.header.flags |= ModuleFlags::OPAQUE | ModuleFlags::EFFECTFUL;
        self.use_every_import(LocalId::INIT);
        self.node(LocalId::INIT).end_line = self.line(program.span.end);
        for statement in
            program.body.iter().filter(|it| !is_erased(it) && !matches!(it, Statement::ImportDeclaration(_)))
        {
            self.push(LocalId::INIT, Part::Statement(statement));
        }
    }

    fn declare_component(&mut self, program: &'a Program<'a>, on_load: RangeInclusive<u32>) {
        self.tables.header.flags |= ModuleFlags::COMPONENT | ModuleFlags::ESM;
        let component = self.add(NodeKind::FUNCTION, LocalId::NONE, "(component)", Span::default());
        self.flag(component, NodeFlags::CALLABLE);
        self.use_every_import(component);
        for statement in program.body.iter().filter(|it| !is_erased(it)) {
            if matches!(statement, Statement::ImportDeclaration(_) | Statement::EmptyStatement(_)) {
                continue;
            } else if !on_load.contains(&self.line(statement.span().start)) {
                self.push(component, Part::Statement(statement));
            } else if !self.declare_esm_statement(statement) {
                self.declare_statement(statement, LocalId::NONE);
            }
        }
        self.bind_hoisted_variables();
        // Its markup may use any declaration.
        for index in component.index() + 1..self.drafts.len() {
            if self.drafts[index].node.parent == LocalId::NONE {
                self.push(component, Part::Uses(Ref::new(Referent::Node(LocalId::new(index)), &[], Usage::empty())));
            }
        }
        self.declare_exports(program);
        self.export("default", Referent::Node(component), Span::default());
    }

    fn declare_statement(&mut self, statement: &'a Statement<'a>, parent: LocalId) {
        match (statement, statement.as_declaration()) {
            (Statement::ExportDeclaration(export), _) => {
                self.declare(&export.declaration, Scope { parent, exported: true })
            }
            (_, Some(Declaration::VariableDeclaration(it))) if self.redeclares(it) => {
                self.add_statement(statement, parent)
            }
            (_, Some(declaration)) => self.declare(declaration, Scope { parent, exported: false }),
            (_, None) => self.add_statement(statement, parent),
        }
    }

    fn add_statement(&mut self, statement: &'a Statement<'a>, parent: LocalId) {
        let id = self.add(NodeKind::STATEMENT, parent, &statement_label(statement), statement.span());
        self.push(id, Part::Statement(statement));
        if parent != LocalId::NONE {
            self.flag(id, NodeFlags::MERGES);
        }
    }

    /// A second `var x = ...` is an assignment.
    fn redeclares(&self, declaration: &VariableDeclaration<'a>) -> bool {
        let mut identifiers = declaration.declarations.iter().flat_map(|it| it.id.get_binding_identifiers());
        declaration.kind.is_var()
            && identifiers.any(|it| it.symbol_id.get().and_then(|it| self.referent_of(it)).is_some())
    }

    /// A `var` inside a top-level block belongs to the node around it.
    fn bind_hoisted_variables(&mut self) {
        for (symbol, &Symbol { flags, span, level, .. }) in self.symbols.iter() {
            if level == Level::Local || self.referent_of(symbol).is_some() || flags.is_ambient() || !flags.is_value() {
                continue;
            }
            let holds = |part: &Part<'_>| matches!(part, Part::Statement(it) if it.span().contains_inclusive(span));
            if let Some(index) = self.drafts.iter().position(|draft| draft.parts.iter().any(holds)) {
                self.bind_symbol(symbol, Referent::Node(LocalId::new(index)));
                self.flag(LocalId::new(index), NodeFlags::REASSIGNED | NodeFlags::LET_OR_VAR);
            }
        }
    }

    pub(in crate::facts) fn declare(&mut self, declaration: &'a Declaration<'a>, scope: Scope) {
        match declaration {
            _ if is_erased_declaration(declaration) => {}
            Declaration::VariableDeclaration(it) => {
                it.declarations.iter().for_each(|declarator| self.declare_variable(declarator, it.kind, scope));
            }
            Declaration::FunctionDeclaration(it) => _ = self.declare_function(it, scope),
            Declaration::ClassDeclaration(it) => _ = self.declare_named_class(it, scope),
            Declaration::TSEnumDeclaration(it) => self.declare_enum(it, scope),
            Declaration::TSNamespaceDeclaration(it) => self.declare_namespace(it, scope),
            Declaration::TSImportEqualsDeclaration(it) => self.declare_import_equals(it, scope),
            _ => {}
        }
    }

    /// The node of a name, which merged declarations share. Without one it is the default export.
    pub(in crate::facts) fn add_named(
        &mut self,
        kind: NodeKind,
        identifier: Option<&BindingIdentifier<'a>>,
        scope: Scope,
        span: Span,
    ) -> LocalId {
        let label = identifier.map_or("default", |identifier| identifier.name.as_str());
        let symbol = identifier.and_then(|identifier| identifier.symbol_id.get());
        let is_member = scope.exported && scope.parent != LocalId::NONE;
        let id = match symbol.and_then(|symbol| self.referent_of(symbol)) {
            Some(Referent::Node(existing)) => existing,
            _ if is_member => self.add_member(kind, scope.parent, label, span),
            _ => self.add(kind, scope.parent, label, span),
        };
        if let Some(symbol) = symbol {
            self.bind_symbol(symbol, Referent::Node(id));
            if self.is_reassigned(symbol) {
                self.flag(id, NodeFlags::REASSIGNED);
            }
        }
        if self.options.registrars.contains(&Name::of(label)) {
            self.flag(id, NodeFlags::REGISTRAR);
        }
        self.drafts[id.index()].this = if is_member { self.this_in(scope.parent) } else { This::Receiver };
        if scope.parent != LocalId::NONE {
            self.flag(id, NodeFlags::MERGES);
        }
        if is_member {
            let whole = self.whole_of(scope.parent, span);
            self.mark(whole, label);
        }
        id
    }

    pub(in crate::facts) fn declare_function(&mut self, function: &'a Function<'a>, scope: Scope) -> LocalId {
        let id = self.add_named(NodeKind::FUNCTION, function.id.as_ref(), scope, function.span);
        self.push(id, Part::Function(function));
        self.flag(id, NodeFlags::CALLABLE);
        id
    }

    pub(in crate::facts) fn declare_named_class(&mut self, class: &'a Class<'a>, scope: Scope) -> LocalId {
        let id = self.add_named(NodeKind::CLASS, class.id.as_ref(), scope, class.span);
        self.declare_class(id, class);
        id
    }

    fn declare_variable(
        &mut self,
        declarator: &'a VariableDeclarator<'a>,
        kind: VariableDeclarationKind,
        scope: Scope,
    ) {
        if self.declare_required(declarator, scope) {
            return;
        }
        self.bind_type(&declarator.id, declarator.type_annotation.as_deref());
        let first = self.drafts.len();
        let id = match &declarator.id {
            BindingPattern::BindingIdentifier(identifier) => {
                let id = self.add_named(NodeKind::VARIABLE, Some(identifier), scope, declarator.span);
                self.note_special_constant(identifier, declarator.init.as_ref());
                match &declarator.init {
                    Some(value) => self.assign_value(id, value),
                    None => self.flag(id, NodeFlags::PRIMITIVE),
                }
                id
            }
            pattern => self.declare_destructured(declarator, pattern, scope),
        };
        self.mark(id, kind.as_str());
        if matches!(kind, VariableDeclarationKind::Let | VariableDeclarationKind::Var) {
            let declared = self.drafts[first..].iter_mut().filter(|draft| draft.node.kind == NodeKind::VARIABLE);
            declared.for_each(|draft| draft.node.flags |= NodeFlags::LET_OR_VAR);
        } else if kind.is_using() {
            // Disposal runs when the module has loaded.
            self.depend(LocalId::INIT, id);
            self.tables.header.flags |= ModuleFlags::EFFECTFUL;
        }
    }

    fn note_special_constant(&mut self, identifier: &BindingIdentifier<'a>, value: Option<&Expression<'a>>) {
        let Some(symbol) = identifier.symbol_id.get().filter(|&symbol| !self.is_reassigned(symbol)) else { return };
        match value.map(Expression::uncast) {
            Some(Expression::BooleanLiteral(it)) if !it.value => _ = self.false_constants.insert(symbol),
            Some(Expression::CallExpression(call)) if last_name(&call.callee) == Some("createRequire") => {
                self.require_functions.insert(symbol);
            }
            _ => {}
        }
    }

    fn declare_destructured(
        &mut self,
        declarator: &'a VariableDeclarator<'a>,
        pattern: &'a BindingPattern<'a>,
        scope: Scope,
    ) -> LocalId {
        let identifiers = pattern.get_binding_identifiers();
        let names: Vec<_> = identifiers.iter().map(|identifier| identifier.name.as_str()).collect();
        let label = shorten(format!("{{ {} }}", names.join(", ")));
        let source = self.add(NodeKind::VARIABLE, scope.parent, &label, declarator.span);
        self.push(source, Part::Declarator(declarator));
        if scope.parent != LocalId::NONE {
            self.flag(source, NodeFlags::MERGES);
        }
        let is_followed = identifiers.len() <= WIDEST_PATTERN;
        for identifier in identifiers {
            let id = self.add_named(NodeKind::VARIABLE, Some(identifier), scope, declarator.span);
            self.depend(id, source);
            if let Some(symbol) = identifier.symbol_id.get().filter(|_| is_followed) {
                self.push(id, Part::Destructured(source, pattern, symbol));
            }
        }
        source
    }

    fn declare_enum(&mut self, declaration: &'a TSEnumDeclaration<'a>, scope: Scope) {
        let id = self.add_named(NodeKind::ENUM, Some(&declaration.id), scope, declaration.span);
        self.mark(id, if declaration.r#const { "const enum" } else { "enum" });
        self.has_merged_names = true;
        let whole = self.whole_of(id, declaration.span);
        let mut previous = None;
        for member in &declaration.body.members {
            let label = member.id.static_name();
            let node = self.add_member(NodeKind::MEMBER, id, &label, member.span);
            self.mark(whole, &label);
            self.flag(node, NodeFlags::MERGES);
            match (&member.initializer, previous) {
                (Some(value), _) => self.assign_value(node, value),
                (None, before) => {
                    self.flag(node, NodeFlags::PRIMITIVE);
                    if let Some(before) = before {
                        let name = self.node(before).name;
                        self.push(node, Part::Mark(name));
                        self.depend(node, before);
                    }
                }
            }
            previous = Some(node);
        }
    }

    fn declare_namespace(&mut self, namespace: &'a TSNamespaceDeclaration<'a>, scope: Scope) {
        let id = self.add_named(NodeKind::NAMESPACE, Some(&namespace.id), scope, namespace.span);
        self.whole_of(id, namespace.span);
        self.flag(id, NodeFlags::EXTENDED);
        self.has_merged_names = true;
        match &namespace.body {
            TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => {
                self.declare_namespace(inner, Scope { parent: id, exported: true });
            }
            TSNamespaceDeclarationBody::TSModuleBlock(block) => {
                for statement in block.body.iter().filter(|statement| !is_erased(statement)) {
                    match statement.as_declaration() {
                        Some(it) if namespace.declare => self.declare(it, Scope { parent: id, exported: true }),
                        _ => self.declare_statement(statement, id),
                    }
                }
            }
        }
    }
}

/// Names a statement by what it calls or assigns: `register('open')`. The label also matches it across versions.
fn statement_label(statement: &Statement<'_>) -> String {
    let Statement::ExpressionStatement(statement) = statement else { return "(statement)".to_owned() };
    shorten(match statement.expression.uncast() {
        Expression::CallExpression(call) => {
            let first = match argument(&call.arguments, 0) {
                Some(Expression::ClassExpression(class)) => class.id.as_ref().map(|id| id.name.to_string()),
                Some(other) => string_value(other).map(|text| format!("'{text}'")).or_else(|| dotted(other)),
                None => Some(String::new()),
            };
            format!("{}({})", dotted(&call.callee).unwrap_or_default(), first.as_deref().unwrap_or("…"))
        }
        Expression::AssignmentExpression(assignment) => match assignment.left.as_member_expression() {
            Some(member) => format!("{} = …", dotted_member(member).unwrap_or_default()),
            None => format!("{} = …", assignment.left.get_identifier_name().unwrap_or_default()),
        },
        _ => "(statement)".to_owned(),
    })
}

fn dotted(expression: &Expression<'_>) -> Option<String> {
    match expression.uncast() {
        Expression::Identifier(identifier) => Some(identifier.name.to_string()),
        other => dotted_member(as_member(other)?),
    }
}

fn dotted_member(member: &MemberExpression<'_>) -> Option<String> {
    let property = member.static_property_name()?;
    Some(match dotted(member.object()) {
        Some(object) if object.len() < LONGEST_LABEL => format!("{object}.{property}"),
        _ => property.to_owned(),
    })
}

fn shorten(mut label: String) -> String {
    if let Some((cut, _)) = label.char_indices().nth(LONGEST_LABEL) {
        label.replace_range(cut.., "…");
    }
    label
}
