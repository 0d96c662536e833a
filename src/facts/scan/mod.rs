//! Notes what each node's code mentions: references, property names, loads, strings and escapes.
//!
//! It records what the source says, and never asks whether a file exists.

mod escapes;
mod holdings;
mod loads;
mod references;
mod strings;
mod visitor;

use oxc_ast::ast::{ClassElement, Expression, IdentifierReference, TSType, TSTypeAnnotation, TSTypeName};
use oxc_ast_visit::VisitJs;
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use self::escapes::Escapes;
pub(crate) use self::escapes::inspection_by;
pub(super) use self::strings::names_in;
use super::ast::is_function;
use super::outline::{Binding, Outline, Part, This};
use super::{ClassId, LocalId, Metadata, Name, NodeKind, Ref, Referent, RequestFlags, Usage};

pub(super) fn scan_nodes(outline: &mut Outline<'_>) {
    let (symbols, references) = (outline.scoping.symbols_len(), outline.scoping.references_len());
    let mut scanner = Scanner {
        outline,
        node: LocalId::INIT,
        class: None,
        this: This::Unknown,
        own_function: false,
        uncertain: 0,
        strings: strings::Context::default(),
        constants: vec![None; symbols],
        escapes: Escapes::new(symbols),
        refs: Vec::with_capacity(references),
        names: Vec::new(),
    };
    for index in 0..scanner.outline.drafts.len() {
        scanner.scan_node(LocalId::new(index));
    }
    scanner.finish();
}

struct Scanner<'o, 'a> {
    outline: &'o mut Outline<'a>,
    node: LocalId,
    class: Option<ClassId>,
    this: This,
    /// Whether the next function is the node's own, which has the node's `this`.
    own_function: bool,
    /// How many functions, branches and loops are around the code: at 0 it surely runs on load.
    uncertain: u32,
    strings: strings::Context,
    /// The values of local variables that are never reassigned, by symbol.
    constants: Vec<Option<&'a Expression<'a>>>,
    escapes: Escapes,
    refs: Vec<(LocalId, Ref)>,
    names: Vec<Name>,
}

impl<'a> Scanner<'_, 'a> {
    fn scan_node(&mut self, id: LocalId) {
        let draft = &self.outline.drafts[id.index()];
        let (parts, alias, kind) = (draft.parts.clone(), draft.alias, draft.node.kind);
        (self.node, self.class) = (id, draft.class);
        self.uncertain = u32::from(matches!(kind, NodeKind::METHOD | NodeKind::INSTANCE));
        let outer_this = match (draft.this, self.outline.exports_referent()) {
            (this @ (This::Static(_) | This::Instance(_)), _) => this,
            (_, Referent::Node(exports)) => This::Object(exports),
            _ => This::Unknown,
        };
        for part in parts {
            self.this = outer_this;
            self.part(part);
            self.own_function = false;
        }
        if let Some(identity) = alias.and_then(|value| self.identity_of(value)) {
            self.refs.push((id, identity));
        }
        self.names.sort_unstable();
        self.names.dedup();
        self.outline.tables.names.append(&mut self.names);
        self.outline.node(id).names_end = self.outline.tables.names.len() as u32;
    }

    fn part(&mut self, part: Part<'a>) {
        match part {
            Part::Statement(it) => self.visit_statement(it),
            Part::Function(it) => {
                self.own_function = true;
                self.visit_function(it, ScopeFlags::Function);
            }
            Part::Value(it) => {
                self.own_function = is_function(it);
                self.visit_expression(it);
                if self.outline.kind(self.node) == NodeKind::MEMBER {
                    let name = self.outline.node(self.node).name;
                    self.note_field(name, it);
                }
                self.note_own_value(it);
            }
            Part::Key(it) => self.visit_expression(it),
            Part::Declarator(it) => self.visit_variable_declarator(it),
            Part::Property(it) => {
                self.own_function = it.as_property().is_some_and(|it| is_function(&it.value));
                self.visit_object_property_kind(it);
            }
            Part::Element(it) => self.element(it),
            Part::Superclass(it) => {
                self.use_value(it, Usage::DEFINITION);
                self.class.into_iter().for_each(|class| self.note_superclass(class, it));
            }
            Part::Decorator(it, _) => self.use_value(&it.expression, Usage::CALL),
            Part::Annotations(it) => self.annotations(it),
            Part::Uses(target) => self.add_ref(target),
            Part::Destructured(..) | Part::Mark(_) => {}
        }
    }

    /// A member of a class, whose functions have the `this` that is current.
    fn element(&mut self, element: &'a ClassElement<'a>) {
        if let Some(key) = element.property_key().and_then(|key| key.as_expression()) {
            self.visit_expression(key);
        }
        match (element, super::ast::field_value(element)) {
            (ClassElement::MethodDefinition(method), _) => {
                self.own_function = true;
                self.visit_function(&method.value, ScopeFlags::Function);
            }
            (ClassElement::StaticBlock(block), _) => self.visit_statements(&block.body),
            (_, Some(value)) => {
                self.own_function = is_function(value);
                let key = element.property_key().and_then(super::ast::key_text);
                key.into_iter().for_each(|key| self.note_field(Name::of(&key), value));
                self.visit_expression(value);
            }
            (_, None) => {}
        }
    }

    /// The value of a variable that is never reassigned.
    fn constant(&self, name: &IdentifierReference<'a>) -> Option<&'a Expression<'a>> {
        match self.outline.resolve(name, self.node) {
            Binding::Local(symbol) => self.constants[symbol.index()],
            Binding::Referent(Referent::Node(node)) => self.outline.drafts[node.index()].alias,
            Binding::Referent(_) => None,
        }
    }

    fn add_ref(&mut self, target: Ref) {
        match target.referent() {
            Referent::Global => return,
            Referent::Import(import) if target.usage.contains(Usage::METADATA) => {
                self.outline.flag_import(import, RequestFlags::LOADS_FOR_METADATA);
            }
            Referent::Import(import) => self.outline.flag_import(import, RequestFlags::LOADS),
            Referent::Node(_) => {}
        }
        self.refs.push((self.node, target));
    }

    fn annotations(&mut self, element: &'a ClassElement<'a>) {
        let annotations: Vec<Option<&TSTypeAnnotation<'a>>> = match element {
            ClassElement::MethodDefinition(method) => {
                let parameters = method.value.params.items.iter().map(|it| it.type_annotation.as_deref());
                let rest = method.value.params.rest.iter().map(|it| it.type_annotation.as_deref());
                parameters.chain(rest).chain([method.value.return_type.as_deref()]).collect()
            }
            ClassElement::PropertyDefinition(field) => vec![field.type_annotation.as_deref()],
            ClassElement::AccessorProperty(field) => vec![field.type_annotation.as_deref()],
            _ => Vec::new(),
        };
        let mut text = String::new();
        for annotation in annotations {
            text.push(',');
            if let Some(TSTypeAnnotation { type_annotation, .. }) = annotation {
                let written = type_annotation.span().source_text(self.outline.source);
                text.extend(written.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '"')));
                self.annotated_type(type_annotation);
            }
        }
        self.outline.tables.metadata.push(Metadata { node: self.node, hash: Name::of(&text) });
    }

    fn annotated_type(&mut self, annotated: &TSType<'a>) {
        let target = match annotated {
            TSType::TSUnionType(union) => return union.types.iter().for_each(|it| self.annotated_type(it)),
            TSType::TSParenthesizedType(it) => return self.annotated_type(&it.type_annotation),
            TSType::TSTypeReference(reference) => match &reference.type_name {
                TSTypeName::IdentifierReference(name) => self.outline.type_name_ref(name, Vec::new(), self.node),
                TSTypeName::QualifiedName(name) => self.outline.qualified_ref(name, self.node),
                TSTypeName::ThisExpression(_) => None,
            },
            _ => None,
        };
        if let Some(mut target) = target {
            target.usage |= Usage::METADATA;
            self.add_ref(target);
        }
    }

    fn finish(mut self) {
        self.resolve_escapes();
        // A node's identity comes first among its references.
        self.refs.sort_unstable_by_key(|(node, target)| (*node, !target.usage.contains(Usage::IDENTITY), *target));
        self.refs.dedup();
        let mut end = 0;
        for (index, draft) in self.outline.drafts.iter_mut().enumerate() {
            end += self.refs[end..].iter().take_while(|(node, _)| node.index() == index).count();
            draft.node.refs_end = end as u32;
        }
        let tables = &mut self.outline.tables;
        tables.refs = self.refs.iter().map(|(_, target)| *target).collect();
        tables.segments.sort_unstable();
        tables.segments.dedup();
    }
}
