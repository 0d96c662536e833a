//! The one walk that makes an [`Outline`].

use std::ops::Range;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;
use oxc_syntax::symbol::SymbolId;
use rustc_hash::FxHashMap;

use super::lines::Lines;
use super::statements::{self, Description};
use super::{Binding, Element, Kind, Mention, Outline, Target};
use crate::facts::{Name, Symbols, symbol_of};

struct Builder<'s> {
    source: &'s str,
    lines: Lines,
    edited: &'s [Range<u32>],
    outline: Outline,
    current: Option<usize>,
    /// What `this` is here, if an instance of a class that is an element.
    this: Option<This>,
    /// Whether the next function is a method, and so keeps `this`.
    is_method_next: bool,
    targets: FxHashMap<SymbolId, Target>,
    /// Mentions wait here, since a name may be declared after its use. Their targets are placeholders.
    uses: Vec<(usize, SymbolId, Mention)>,
}

#[derive(Clone, Copy)]
struct This {
    class: usize,
    superclass: Option<SymbolId>,
}

pub(super) fn build<'a>(program: &'a Program<'a>, edited: &[Range<u32>]) -> Outline {
    Symbols::bind(program);
    let mut builder = Builder {
        source: program.source_text,
        lines: Lines::of(program),
        edited,
        outline: Outline::default(),
        current: None,
        this: None,
        is_method_next: false,
        targets: FxHashMap::default(),
        uses: Vec::new(),
    };
    program.body.iter().for_each(|statement| builder.outer_statement(statement));
    let mut outline = Outline { is_blank: builder.lines.is_blank, ..builder.outline };
    for (element, symbol, mention) in builder.uses {
        let target = builder.targets.get(&symbol);
        outline.elements[element].mentions.extend(target.map(|&target| Mention { target, ..mention }));
    }
    outline
}

impl Builder<'_> {
    /// Runs `walk` inside a new element.
    fn element(&mut self, description: Description<'_, '_>, span: Span, walk: impl FnOnce(&mut Self)) {
        let (index, parent, code) = (self.outline.elements.len(), self.current, self.lines.spanned_by(span));
        for symbol in description.declares.iter().filter_map(|it| it.symbol_id.get()) {
            self.targets.entry(symbol).or_insert(Target::Element(index));
        }
        parent.map_or(&mut self.outline.top_level, |parent| &mut self.outline.elements[parent].children).push(index);
        self.outline.elements.push(Element {
            kind: description.kind,
            name: description.name,
            lines: self.lines.with_comments(code.start)..code.end,
            header: code.start,
            parent,
            children: Vec::new(),
            mentions: Vec::new(),
            properties: Vec::new(),
        });
        self.current = Some(index);
        walk(self);
        self.current = parent;
    }

    /// Walks the statement that the current element is, unless that is a test case without an edit.
    fn enter(&mut self, statement: &Statement<'_>) {
        let is_edited = |lines: &Range<u32>| {
            let next = self.edited.get(self.edited.partition_point(|edit| edit.end <= lines.start));
            next.is_some_and(|edit| edit.start < lines.end)
        };
        if !self.is_in_test() || self.current.is_some_and(|it| is_edited(&self.outline.elements[it].lines)) {
            return walk::walk_statement(self, statement);
        }
        let has_own_lines = |block: &Span| {
            let inside = block.shrink(1).source_text(self.source).trim_matches([' ', '\t', '\r']);
            inside.starts_with('\n') && inside.ends_with('\n')
        };
        let block = statements::callback_block(statement).filter(has_own_lines).map(|it| self.lines.spanned_by(it));
        self.outline.unread.extend(block.map(|lines| lines.start + 1..lines.end - 1));
    }

    /// What a test case declares for itself is part of it.
    fn is_in_test(&self) -> bool {
        self.current.is_some_and(|current| self.outline.elements[current].kind == Kind::Test)
    }

    fn outer_statement(&mut self, statement: &Statement<'_>) {
        self.element(statements::outer(statement, self.source), statement.span(), |this| match statement {
            Statement::ImportDeclaration(it) => this.import(it),
            Statement::ExportAllDeclaration(it) => this.re_export(&it.source, Name::NONE, "*", it.span),
            Statement::ExportFromDeclaration(it) => it.specifiers.iter().for_each(|name| {
                let imported = Name::of(&name.local.name());
                this.exported(name, |this| this.re_export(&it.source, imported, &name.exported.name(), name.span));
            }),
            _ => match statements::required(statement) {
                Some((specifier, pattern)) => this.require(specifier, pattern),
                None => this.enter(statement),
            },
        });
    }

    fn exported(&mut self, specifier: &ExportSpecifier<'_>, walk: impl FnOnce(&mut Self)) {
        let name = specifier.exported.name().to_string();
        self.element(Description { kind: Kind::Export, name, declares: Vec::new() }, specifier.span, walk);
    }

    fn bind(&mut self, specifier: &str, imported: Name, local: &str, span: Span) -> Target {
        let (element, line) = (self.current.unwrap_or_default(), self.lines.at(span.start));
        let binding = Binding { specifier: specifier.to_owned(), imported, local: local.to_owned(), element, line };
        self.outline.bindings.push(binding);
        Target::Binding(self.outline.bindings.len() - 1)
    }

    fn bind_local(&mut self, specifier: &str, imported: Name, local: &BindingIdentifier<'_>) {
        let target = self.bind(specifier, imported, &local.name, local.span);
        self.targets.extend(local.symbol_id.get().map(|symbol| (symbol, target)));
    }

    fn import(&mut self, declaration: &ImportDeclaration<'_>) {
        for specifier in declaration.specifiers.iter().flatten() {
            let imported = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) => Name::of(&it.imported.name()),
                ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => Name::DEFAULT,
                ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => Name::NONE,
            };
            self.bind_local(&declaration.source.value, imported, specifier.local());
        }
    }

    fn require(&mut self, specifier: &str, pattern: &BindingPattern<'_>) {
        match pattern {
            BindingPattern::BindingIdentifier(local) => self.bind_local(specifier, Name::NONE, local),
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    if let (Some(key), Some(local)) =
                        (property.key.static_name(), property.value.get_binding_identifier())
                    {
                        self.bind_local(specifier, Name::of(&key), local);
                    }
                }
            }
            _ => {}
        }
    }

    fn re_export(&mut self, source: &StringLiteral<'_>, imported: Name, exported: &str, span: Span) {
        let target = self.bind(&source.value, imported, exported, span);
        self.mention(Mention { target, member: None, is_member_only: false, line: self.lines.at(span.start) });
    }

    fn mention(&mut self, mention: Mention) {
        if let Some(current) = self.current {
            self.outline.elements[current].mentions.push(mention);
        }
    }

    fn use_name(&mut self, identifier: &IdentifierReference<'_>, member: Option<Name>) {
        if let (Some(current), Some(symbol)) = (self.current, symbol_of(identifier)) {
            let (target, line) = (Target::Element(current), self.lines.at(identifier.span.start));
            self.uses.push((current, symbol, Mention { target, member, is_member_only: false, line }));
        }
    }

    fn use_property(&mut self, name: Name) {
        if let Some(current) = self.current {
            self.outline.elements[current].properties.push(name);
        }
    }

    /// `object.member`
    fn use_member(&mut self, object: &Expression<'_>, member: Name) {
        self.use_property(member);
        match (object.get_inner_expression(), self.this.zip(self.current)) {
            (Expression::Identifier(identifier), _) => self.use_name(identifier, Some(member)),
            (receiver @ (Expression::ThisExpression(_) | Expression::Super(_)), Some((this, current))) => {
                let (target, line) = (Target::Element(this.class), self.lines.at(object.span().start));
                let mention = Mention { target, member: Some(member), is_member_only: true, line };
                self.uses.extend(this.superclass.map(|superclass| (current, superclass, mention)));
                if matches!(receiver, Expression::ThisExpression(_)) {
                    self.mention(mention);
                }
            }
            _ => self.visit_expression(object),
        }
    }
}

impl<'a> Visit<'a> for Builder<'_> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        match statements::inner(statement, self.source).filter(|_| !self.is_in_test()) {
            Some(it) => self.element(it, statement.span(), |this| this.enter(statement)),
            None => walk::walk_statement(self, statement),
        }
    }

    fn visit_ts_module_block(&mut self, block: &TSModuleBlock<'a>) {
        block.body.iter().for_each(|statement| self.outer_statement(statement));
    }

    fn visit_export_specifier(&mut self, specifier: &ExportSpecifier<'a>) {
        self.exported(specifier, |this| walk::walk_export_specifier(this, specifier));
    }

    fn visit_class(&mut self, class: &Class<'a>) {
        let superclass = class.heritage.as_ref().and_then(|it| symbol_of(it.expression.get_identifier_reference()?));
        let this = self.current.map(|class| This { class, superclass });
        let outer = std::mem::replace(&mut self.this, this);
        walk::walk_class(self, class);
        self.this = outer;
    }

    fn visit_class_element(&mut self, element: &ClassElement<'a>) {
        self.is_method_next = matches!(element, ClassElement::MethodDefinition(_));
        match statements::member(element, self.source).filter(|_| !self.is_in_test()) {
            Some(it) => self.element(it, element.span(), |this| walk::walk_class_element(this, element)),
            None => walk::walk_class_element(self, element),
        }
    }

    fn visit_function(&mut self, function: &Function<'a>, flags: ScopeFlags) {
        let outer = self.this;
        self.this = outer.filter(|_| self.is_method_next);
        self.is_method_next = false;
        walk::walk_function(self, function, flags);
        self.this = outer;
    }

    fn visit_identifier_reference(&mut self, identifier: &IdentifierReference<'a>) {
        self.use_name(identifier, None);
    }

    fn visit_static_member_expression(&mut self, member: &StaticMemberExpression<'a>) {
        self.use_member(&member.object, Name::of(&member.property.name));
    }

    fn visit_private_field_expression(&mut self, member: &PrivateFieldExpression<'a>) {
        self.use_member(&member.object, Name::of(member.field.span.source_text(self.source)));
    }

    fn visit_ts_qualified_name(&mut self, name: &TSQualifiedName<'a>) {
        self.use_property(Name::of(&name.right.name));
        match &name.left {
            TSTypeName::IdentifierReference(left) => self.use_name(left, Some(Name::of(&name.right.name))),
            left => self.visit_ts_type_name(left),
        }
    }

    fn visit_jsx_member_expression(&mut self, member: &JSXMemberExpression<'a>) {
        self.use_property(Name::of(&member.property.name));
        match &member.object {
            JSXMemberExpressionObject::IdentifierReference(it) => {
                self.use_name(it, Some(Name::of(&member.property.name)))
            }
            object => self.visit_jsx_member_expression_object(object),
        }
    }

    fn visit_new_expression(&mut self, new: &NewExpression<'a>) {
        match &new.callee {
            Expression::Identifier(class) => self.use_name(class, Some(Name::CONSTRUCTOR)),
            _ => self.use_property(Name::CONSTRUCTOR),
        }
        walk::walk_new_expression(self, new);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if matches!(call.callee, Expression::Super(_)) {
            self.use_member(&call.callee, Name::CONSTRUCTOR);
        }
        walk::walk_call_expression(self, call);
    }
}
