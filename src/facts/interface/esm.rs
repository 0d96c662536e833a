//! `import` and `export` declarations.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use crate::facts::ast::{Uncast, is_erased_declaration};
use crate::facts::outline::{Binding, Outline, Part, Scope};
use crate::facts::symbol_of;
use crate::facts::{
    ImportId, LocalId, ModuleFlags, Name, NodeKind, Ref, Referent, RequestFlags, RequestId, RequestKind, Usage,
};

impl<'a> Outline<'a> {
    /// Records the requests of all declarations, in the order in which they load.
    pub(in crate::facts) fn declare_imports(&mut self, program: &'a Program<'a>) {
        for statement in &program.body {
            match statement {
                Statement::ImportDeclaration(it) => self.declare_import(it),
                Statement::ExportAllDeclaration(it) => {
                    let mut flags = RequestFlags::HERITAGE | RequestFlags::LOADS;
                    flags.set(RequestFlags::STAR, it.exported.is_none());
                    let request = self.declared_request(&it.source, it.export_kind, flags, it.with_clause.as_deref());
                    if let Some(name) = &it.exported {
                        let import = self.import(request, Name::NONE, Name::NONE);
                        self.export_import(name, import, it.export_kind.is_type());
                    }
                }
                Statement::ExportFromDeclaration(it) => {
                    let mut flags = RequestFlags::HERITAGE;
                    flags.set(RequestFlags::LOADS, it.specifiers.iter().any(|it| it.export_kind.is_value()));
                    let request = self.declared_request(&it.source, it.export_kind, flags, it.with_clause.as_deref());
                    for specifier in &it.specifiers {
                        let import = self.import(request, Name::of(&specifier.local.name()), Name::NONE);
                        let is_type = it.export_kind.is_type() || specifier.export_kind.is_type();
                        self.export_import(&specifier.exported, import, is_type);
                    }
                }
                _ => {}
            }
            if statement.is_module_declaration() && !matches!(statement, Statement::TSExportAssignment(_)) {
                self.tables.header.flags |= ModuleFlags::ESM;
            }
        }
    }

    fn declared_request(
        &mut self,
        source: &StringLiteral<'a>,
        kind: ImportOrExportKind,
        flags: RequestFlags,
        attributes: Option<&WithClause<'a>>,
    ) -> RequestId {
        let kind = if kind.is_type() { RequestKind::TYPES } else { RequestKind::DECLARED };
        let request = self.request(&source.value, kind, flags, source.span.start);
        for attribute in attributes.iter().flat_map(|clause| &clause.with_entries) {
            self.tables.requests[request.index()].attributes ^= Name::of(&attribute.value.value).bits() as u16;
        }
        request
    }

    fn declare_import(&mut self, declaration: &'a ImportDeclaration<'a>) {
        let flags = if declaration.specifiers.is_none() { RequestFlags::LOADS } else { RequestFlags::empty() };
        let attributes = declaration.with_clause.as_deref();
        let request = self.declared_request(&declaration.source, declaration.import_kind, flags, attributes);
        for specifier in declaration.specifiers.iter().flatten() {
            let name = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => Name::of(&it.imported.name()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Name::DEFAULT,
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Name::NONE,
            };
            let import = self.import(request, name, Name::of(&specifier.local().name));
            self.bind(specifier.local(), Referent::Import(import));
        }
    }

    fn export_import(&mut self, name: &ModuleExportName<'a>, import: ImportId, is_type: bool) {
        if is_type {
            self.export_type(Name::of(&name.name()), Ref::new(Referent::Import(import), &[], Usage::empty()));
        } else {
            self.export(&name.name(), Referent::Import(import), name.span());
        }
    }

    pub(in crate::facts) fn export(&mut self, name: &str, target: Referent, span: Span) -> LocalId {
        let export = self.add_member(NodeKind::EXPORT, LocalId::INIT, name, span);
        // Two names with one hash are no alias of either target, and depend on both.
        let usage = if self.drafts[export.index()].parts.is_empty() { Usage::IDENTITY } else { Usage::empty() };
        self.push(export, Part::Uses(Ref::new(target, &[], usage)));
        export
    }

    /// A component's template may use any import.
    pub(in crate::facts) fn use_every_import(&mut self, user: LocalId) {
        for index in 0..self.tables.imports.len() {
            let request = self.tables.imports[index].request;
            if self.tables.requests[request.index()].kind == RequestKind::DECLARED {
                self.push(user, Part::Uses(Ref::new(Referent::Import(ImportId::new(index)), &[], Usage::empty())));
            }
        }
    }

    /// Declares what a module declaration holds. False for any other statement.
    pub(in crate::facts) fn declare_esm_statement(&mut self, statement: &'a Statement<'a>) -> bool {
        match statement {
            Statement::ExportDeclaration(export) => self.declare(&export.declaration, Scope::MODULE),
            Statement::ExportDefaultDeclaration(export) => self.declare_default(export),
            Statement::TSExportAssignment(_) => return false,
            other => return other.is_module_declaration(),
        }
        true
    }

    fn declare_default(&mut self, export: &'a ExportDefaultDeclaration<'a>) {
        let id = match &export.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) if it.body.is_some() => {
                self.declare_function(it, Scope::MODULE)
            }
            ExportDefaultDeclarationKind::ClassDeclaration(it) => self.declare_named_class(it, Scope::MODULE),
            other => {
                let Some(value) = other.as_expression().filter(|_| self.default_alias(export).is_none()) else {
                    return;
                };
                let id = self.add_named(NodeKind::VARIABLE, None, Scope::MODULE, export.span);
                self.assign_value(id, value);
                id
            }
        };
        self.export("default", Referent::Node(id), export.span);
    }

    /// The name in `export default name`, where that only passes on something declared before it.
    fn default_alias(&self, export: &'a ExportDefaultDeclaration<'a>) -> Option<&'a IdentifierReference<'a>> {
        let Expression::Identifier(name) = export.declaration.as_expression()?.uncast() else {
            return None;
        };
        let symbol = symbol_of(name)?;
        let flags = self.symbols[symbol].flags;
        let is_ready = flags.is_function() || self.symbols[symbol].span.start < export.span.start;
        (is_ready && !flags.is_import() && !self.is_reassigned(symbol) || !flags.is_value() && !flags.is_import())
            .then_some(name)
    }

    /// Adds the export nodes of local names, once all of them are bound.
    pub(in crate::facts) fn declare_exports(&mut self, program: &'a Program<'a>) {
        for statement in &program.body {
            match statement {
                Statement::ExportDeclaration(export) if !is_erased_declaration(&export.declaration) => {
                    for identifier in declared_identifiers(&export.declaration) {
                        if let Some(referent) = identifier.symbol_id.get().and_then(|symbol| self.referent_of(symbol)) {
                            self.export_local(&identifier.name, &identifier.name, referent, identifier.span);
                        }
                    }
                }
                Statement::ExportNamedDeclaration(export) if export.export_kind.is_value() => {
                    for specifier in export.specifiers.iter().filter(|it| it.export_kind.is_value()) {
                        if let ModuleExportName::IdentifierReference(local) = &specifier.local {
                            self.export_name(&specifier.exported.name(), local);
                        }
                    }
                }
                Statement::ExportDefaultDeclaration(export) => {
                    self.default_alias(export).into_iter().for_each(|local| self.export_name("default", local));
                }
                _ => {}
            }
        }
    }

    fn export_name(&mut self, exported: &str, local: &IdentifierReference<'a>) {
        match self.resolve(local, LocalId::INIT) {
            Binding::Referent(Referent::Global) | Binding::Local(_) => {}
            Binding::Referent(referent) => self.export_local(exported, &local.name, referent, local.span),
        }
    }

    fn export_local(&mut self, exported: &str, local: &str, referent: Referent, span: Span) {
        if let Referent::Import(import) = referent {
            self.flag_import(import, RequestFlags::HERITAGE);
        }
        let target = Ref::new(referent, &[], Usage::IDENTITY);
        let is_merged = self.member(LocalId::INIT, Name::of(exported)).is_some_and(
            |export| matches!(self.drafts[export.index()].parts.first(), Some(Part::Uses(first)) if *first == target),
        );
        if !is_merged {
            let export = self.export(exported, referent, span);
            if matches!(referent, Referent::Node(_)) {
                self.mark(export, local);
            }
        }
    }

    pub(in crate::facts) fn declare_import_equals(&mut self, it: &'a TSImportEqualsDeclaration<'a>, scope: Scope) {
        let target = match &it.module_reference {
            TSModuleReference::ExternalModuleReference(external) => {
                let request =
                    self.request(&external.expression.value, RequestKind::REQUIRED, RequestFlags::LOADS, it.span.start);
                Some(Ref::new(Referent::Import(self.import(request, Name::NONE, Name::NONE)), &[], Usage::IDENTITY))
            }
            TSModuleReference::IdentifierReference(name) => self.type_name_ref(name, Vec::new(), scope.parent),
            TSModuleReference::QualifiedName(name) => self.qualified_ref(name, scope.parent),
        };
        let id = self.add_named(NodeKind::ALIAS, Some(&it.id), scope, it.span);
        self.mark(id, &it.module_reference.span().source_text(self.source).replace(['\'', '"'], ""));
        if let Some(mut target) = target {
            target.usage |= Usage::IDENTITY;
            self.push(id, Part::Uses(target));
        }
    }
}

fn declared_identifiers<'s, 'a>(declaration: &'s Declaration<'a>) -> Vec<&'s BindingIdentifier<'a>> {
    match declaration {
        Declaration::VariableDeclaration(it) => {
            it.declarations.iter().flat_map(|declarator| declarator.id.get_binding_identifiers()).collect()
        }
        other => other.id().into_iter().collect(),
    }
}
