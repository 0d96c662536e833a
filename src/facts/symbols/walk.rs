//! Says which syntax declares a name, which uses one, and as what.

use std::cell::Cell;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;
use oxc_syntax::scope::{ScopeFlags, ScopeId};
use oxc_syntax::symbol::SymbolFlags;

use super::scopes::Scopes;
use super::{Rarities, Symbols};
use crate::facts::ast::{Uncast, is_instantiated};

const IMPORT: SymbolFlags = SymbolFlags::Import.union(SymbolFlags::TypeImport);

// What a name can mean, by where it is written.
const VALUE: SymbolFlags = SymbolFlags::Value.union(SymbolFlags::Import);
const VALUE_IN_TYPE: SymbolFlags = SymbolFlags::Value.union(IMPORT);
const NAMESPACE: SymbolFlags = SymbolFlags::Namespace.union(IMPORT);
const TYPE: SymbolFlags = SymbolFlags::Type.union(NAMESPACE);
const ANYTHING: SymbolFlags = VALUE.union(TYPE);

struct Binder<'a> {
    scopes: Scopes<'a>,
    rarities: Rarities<'a>,
    is_typescript: bool,
    /// What a name in an expression can mean here.
    values: SymbolFlags,
}

pub(super) fn bind<'a>(program: &'a Program<'a>) -> Symbols<'a> {
    let scopes = Scopes::new(program.source_text.len());
    let mut binder = Binder {
        scopes,
        rarities: Rarities::default(),
        is_typescript: program.source_type.is_typescript(),
        values: VALUE,
    };
    binder.visit_program(program);
    binder.rarities.classes.sort_unstable();
    binder.scopes.finish(binder.rarities)
}

fn ambient_if(is_declared: bool) -> SymbolFlags {
    if is_declared { SymbolFlags::Ambient } else { SymbolFlags::empty() }
}

impl<'a> Binder<'a> {
    fn declare(&mut self, name: &BindingIdentifier<'a>, flags: SymbolFlags) {
        self.declare_in(name, flags, false);
    }

    fn declare_in(&mut self, name: &BindingIdentifier<'a>, flags: SymbolFlags, is_hoisted: bool) {
        self.scopes.declare((name.name, name.span), Some(&self.alloc(name).symbol_id), flags, is_hoisted);
    }

    fn declare_pattern(&mut self, pattern: &BindingPattern<'a>, flags: SymbolFlags, is_hoisted: bool) {
        match pattern {
            BindingPattern::BindingIdentifier(name) => self.declare_in(name, flags, is_hoisted),
            _ => {
                pattern.get_binding_identifiers().iter().for_each(|name| self.declare_in(name, flags, is_hoisted));
                self.visit_binding_pattern(pattern);
            }
        }
    }

    fn declare_imports(&mut self, import: &ImportDeclaration<'a>) {
        for specifier in import.specifiers.iter().flatten() {
            let is_type = import.import_kind.is_type()
                || matches!(specifier, ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type());
            self.declare(specifier.local(), if is_type { SymbolFlags::TypeImport } else { SymbolFlags::Import });
        }
    }

    fn declare_function(&mut self, function: &Function<'a>, name: &BindingIdentifier<'a>) {
        // Sloppy code also sees a plain function outside its block, as a `var`.
        let is_sloppy_block =
            !self.is_typescript && !self.scopes.flags().intersects(ScopeFlags::Var | ScopeFlags::StrictMode);
        let is_var = is_sloppy_block && !function.r#async && !function.generator;
        let as_var = if is_var { SymbolFlags::FunctionScopedVariable } else { SymbolFlags::empty() };
        self.declare_in(name, SymbolFlags::Function | ambient_if(function.declare) | as_var, is_var);
    }

    /// The name of a function or a class that is an expression is seen only inside it.
    fn within_own_name(&mut self, name: &BindingIdentifier<'a>, flags: SymbolFlags, walk: impl FnOnce(&mut Self)) {
        self.scopes.enter(ScopeFlags::empty());
        self.declare(name, flags);
        walk(self);
        self.scopes.leave();
    }

    fn refer(&mut self, name: &IdentifierReference<'a>, meanings: SymbolFlags) {
        self.scopes.refer(self.alloc(name), meanings, false);
    }

    fn assign(&mut self, name: &IdentifierReference<'a>) {
        self.scopes.refer(self.alloc(name), VALUE, true);
    }

    fn refer_to_first(&mut self, name: &TSTypeName<'a>, meanings: SymbolFlags) {
        if let Some(first) = name.get_identifier_reference() {
            self.refer(first, meanings);
        }
    }

    /// `export default name` passes on a type as well as a value.
    fn export(&mut self, value: &Expression<'a>) {
        match value {
            Expression::Identifier(name) => self.refer(name, ANYTHING),
            _ => self.visit_expression(value),
        }
    }
}

impl<'a> Visit<'a> for Binder<'a> {
    fn enter_scope(&mut self, flags: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.scopes.enter(flags);
    }

    fn leave_scope(&mut self) {
        self.scopes.leave();
    }

    #[inline(always)]
    fn enter_node(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::Class(it) => self.rarities.classes.push(it.span.start),
            AstKind::ImportMeta(_) => self.rarities.has_import_meta = true,
            AstKind::TSImportType(it) => self.rarities.import_types.push(it),
            AstKind::FunctionBody(_) => self.scopes.start_body(),
            AstKind::ImportDeclaration(it) => self.declare_imports(it),
            AstKind::TSImportEqualsDeclaration(it) => self.declare(&it.id, SymbolFlags::Import),
            AstKind::TSTypeAliasDeclaration(it) => {
                self.declare(&it.id, SymbolFlags::TypeAlias | ambient_if(it.declare))
            }
            AstKind::TSInterfaceDeclaration(it) => {
                self.declare(&it.id, SymbolFlags::Interface | ambient_if(it.declare))
            }
            AstKind::TSTypeParameter(it) => self.declare(&it.name, SymbolFlags::TypeParameter),
            AstKind::TSEnumDeclaration(it) => {
                let kind = if it.r#const { SymbolFlags::ConstEnum } else { SymbolFlags::RegularEnum };
                self.declare(&it.id, kind | ambient_if(it.declare));
            }
            AstKind::TSEnumMember(it) => {
                self.scopes.declare((it.id.static_name().into(), it.id.span()), None, SymbolFlags::EnumMember, false)
            }
            AstKind::TSNamespaceDeclaration(it) => {
                let is_value = it.declare || is_instantiated(it, false);
                let kind = if is_value { SymbolFlags::ValueModule } else { SymbolFlags::NamespaceModule };
                self.declare(&it.id, kind | ambient_if(it.declare));
            }
            _ => {}
        }
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.refer(it, self.values);
    }

    fn visit_simple_assignment_target(&mut self, it: &SimpleAssignmentTarget<'a>) {
        match (it, it.get_expression().map(Expression::uncast)) {
            (SimpleAssignmentTarget::AssignmentTargetIdentifier(name), _) => self.assign(name),
            // `(name as Type) = value`
            (_, Some(Expression::Identifier(name))) => self.assign(name),
            _ => walk::walk_simple_assignment_target(self, it),
        }
    }

    fn visit_assignment_target_property_identifier(&mut self, it: &AssignmentTargetPropertyIdentifier<'a>) {
        self.assign(&it.binding);
        it.init.iter().for_each(|default| self.visit_expression(default));
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        let kind = match it.kind {
            VariableDeclarationKind::Var => SymbolFlags::FunctionScopedVariable,
            VariableDeclarationKind::Let => SymbolFlags::BlockScopedVariable,
            _ => SymbolFlags::BlockScopedVariable | SymbolFlags::ConstVariable,
        };
        for declarator in &it.declarations {
            self.declare_pattern(&declarator.id, kind | ambient_if(it.declare), it.kind.is_var());
            declarator.type_annotation.iter().for_each(|it| self.visit_ts_type_annotation(it));
            declarator.init.iter().for_each(|it| self.visit_expression(it));
        }
    }

    fn visit_catch_parameter(&mut self, it: &CatchParameter<'a>) {
        self.declare_pattern(&it.pattern, SymbolFlags::FunctionScopedVariable, false);
        it.type_annotation.iter().for_each(|it| self.visit_ts_type_annotation(it));
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        // They run with the class, and so do not see the parameters.
        it.params.items.iter().for_each(|parameter| self.visit_decorators(&parameter.decorators));
        it.params.rest.iter().for_each(|rest| self.visit_decorators(&rest.decorators));
        match &it.id {
            Some(name) if it.is_expression() => {
                return self.within_own_name(name, SymbolFlags::Function, |this| walk::walk_function(this, it, flags));
            }
            Some(name) => self.declare_function(it, name),
            None => {}
        }
        walk::walk_function(self, it, flags);
    }

    fn visit_formal_parameters(&mut self, it: &FormalParameters<'a>) {
        for parameter in &it.items {
            self.declare_pattern(&parameter.pattern, SymbolFlags::FunctionScopedVariable, false);
            parameter.type_annotation.iter().for_each(|it| self.visit_ts_type_annotation(it));
            parameter.initializer.iter().for_each(|it| self.visit_expression(it));
        }
        if let Some(rest) = &it.rest {
            self.declare_pattern(&rest.rest.argument, SymbolFlags::FunctionScopedVariable, false);
            rest.type_annotation.iter().for_each(|it| self.visit_ts_type_annotation(it));
        }
    }

    fn visit_class(&mut self, it: &Class<'a>) {
        match &it.id {
            Some(name) if it.is_expression() => {
                return self.within_own_name(name, SymbolFlags::Class, |this| walk::walk_class(this, it));
            }
            Some(name) => self.declare(name, SymbolFlags::Class | ambient_if(it.declare)),
            None => {}
        }
        walk::walk_class(self, it);
    }

    fn visit_export_specifier(&mut self, it: &ExportSpecifier<'a>) {
        if let ModuleExportName::IdentifierReference(name) = &it.local {
            self.refer(name, ANYTHING);
        }
    }

    fn visit_export_default_declaration_kind(&mut self, it: &ExportDefaultDeclarationKind<'a>) {
        match it.as_expression() {
            Some(value) => self.export(value),
            None => walk::walk_export_default_declaration_kind(self, it),
        }
    }

    fn visit_ts_export_assignment(&mut self, it: &TSExportAssignment<'a>) {
        self.export(&it.expression);
    }

    fn visit_ts_module_reference(&mut self, it: &TSModuleReference<'a>) {
        match it {
            TSModuleReference::IdentifierReference(name) => self.refer(name, NAMESPACE),
            _ => walk::walk_ts_module_reference(self, it),
        }
    }

    fn visit_ts_type_name(&mut self, it: &TSTypeName<'a>) {
        self.refer_to_first(it, if it.is_qualified_name() { NAMESPACE } else { TYPE });
    }

    fn visit_ts_qualified_name(&mut self, it: &TSQualifiedName<'a>) {
        self.refer_to_first(&it.left, NAMESPACE);
    }

    fn visit_ts_type_query_expr_name(&mut self, it: &TSTypeQueryExprName<'a>) {
        match it.as_ts_type_name() {
            Some(name) => self.refer_to_first(name, VALUE_IN_TYPE),
            None => walk::walk_ts_type_query_expr_name(self, it),
        }
    }

    /// `{ [key]: T }`
    fn visit_ts_signature(&mut self, it: &TSSignature<'a>) {
        let outer = std::mem::replace(&mut self.values, VALUE_IN_TYPE);
        walk::walk_ts_signature(self, it);
        self.values = outer;
    }

    /// `infer T` declares it for the conditional type around it.
    fn visit_ts_infer_type(&mut self, it: &TSInferType<'a>) {
        self.declare_in(&it.type_parameter.name, SymbolFlags::TypeParameter, true);
        it.type_parameter.constraint.iter().for_each(|it| self.visit_ts_type(it));
    }

    fn visit_ts_mapped_type(&mut self, it: &TSMappedType<'a>) {
        self.within_own_name(&it.key, SymbolFlags::TypeParameter, |this| walk::walk_ts_mapped_type(this, it));
    }
}
