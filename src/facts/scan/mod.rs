//! Notes what each node's code mentions: references, property names, loads, strings, paths and flows.
//!
//! It records what the source says, and never asks whether a file exists.

mod bases;
mod callbacks;
mod callee;
mod commands;
mod computed_keys;
mod containers;
mod declared_types;
mod escapes;
mod flows;
mod function_values;
mod implied;
mod json_keys;
mod keyed_values;
mod ledger;
mod loads;
mod locals;
mod mocks;
mod paths;
mod receivers;
mod references;
mod reflection;
mod sketch;
mod sources;
mod strings;
mod visitor;

use fixedbitset::FixedBitSet;
use oxc_ast::ast::{ClassElement, Expression, ObjectPropertyKind, TSType, TSTypeAnnotation, TSTypeName};
use oxc_ast_visit::VisitJs;
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;
use oxc_syntax::symbol::SymbolId;
use rustc_hash::{FxHashMap, FxHashSet};

use self::ledger::{Holder, Ledger};
use self::locals::{Local, Provider};
use self::paths::Paths;
use self::receivers::{Fields, fields_of};
use self::sketch::{Assigned, Guard};
pub(super) use self::strings::{names_in, words_in};
use super::ast::{Uncast, is_function};
use super::outline::{Outline, Part, Parts, This};
use super::{ClassId, ImportId, LocalId, Metadata, Name, Node, NodeKind, Ref, Referent, RequestFlags, Usage};

/// How many aliases are followed from one annotation.
const MOST_ALIASES: usize = 64;

pub(super) fn scan_nodes(outline: &mut Outline<'_>) {
    let (symbols, references) = (outline.symbols.len(), outline.symbols.references);
    let counts_guesses = outline.options.counts_guesses;
    outline.tables.names.reserve(references);
    let mut scanner = Scanner {
        paths: Paths::new(symbols, outline.drafts.len()),
        fields: fields_of(outline),
        providers: outline.tables.requests.iter().map(|it| Provider::of(outline.tables.read(it.specifier))).collect(),
        outline,
        node: LocalId::INIT,
        class: None,
        this: This::Unknown,
        own_function: false,
        placed_function: None,
        uncertain: 0,
        function: None,
        declaring: Name::NONE,
        getters: FxHashSet::default(),
        parameters: None,
        locals: vec![Local::Unknown; symbols],
        guards: Vec::new(),
        loaded: FxHashMap::default(),
        ledger: Ledger::new(symbols, references, counts_guesses),
        parameter_owners: vec![None; symbols],
        harmless_keys: FixedBitSet::with_capacity(symbols),
        own_keys: FixedBitSet::with_capacity(symbols),
        resolvers: FxHashSet::default(),
        rejecters: FxHashSet::default(),
        defaults: FxHashMap::default(),
        assigned: FxHashMap::default(),
        parsed: Vec::new(),
        originals: mocks::Originals::default(),
        plugin_hooks: 0,
        computed_receivers: 0,
        refs: Vec::with_capacity(references),
        names: Vec::with_capacity(256),
    };
    scanner.note_module_constants();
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
    /// Where the parameters start of the next function, if all its calls are seen, so that it is no mere value.
    placed_function: Option<u32>,
    /// How many functions, branches and loops are around the code: at 0 it surely runs on load.
    uncertain: u32,
    /// Where the innermost function starts, unless it is declared to give only primitives.
    function: Option<u32>,
    /// The name of the innermost variable whose first value the code is part of, or else of the top-level declaration.
    declaring: Name,
    /// Where those start that a mere read calls.
    getters: FxHashSet<u32>,
    /// Where the parameters start of the innermost function that has `arguments`.
    parameters: Option<u32>,
    /// By symbol.
    locals: Vec<Local<'a>>,
    fields: Fields<'a>,
    /// By request, for those that declarations make.
    providers: Vec<Provider>,
    guards: Vec<Guard<'a>>,
    /// The calls that load one module, by where they end.
    loaded: FxHashMap<u32, ImportId>,
    paths: Paths<'a>,
    ledger: Ledger,
    /// By symbol, where the function starts whose parameter it is.
    parameter_owners: Vec<Option<u32>>,
    /// The variables that name no method.
    harmless_keys: FixedBitSet,
    /// The variables that hold one of some object's own keys.
    own_keys: FixedBitSet,
    /// The parameters that fulfil a promise, and those that reject one.
    resolvers: FxHashSet<SymbolId>,
    rejecters: FxHashSet<SymbolId>,
    /// The default values of parameters.
    defaults: FxHashMap<SymbolId, &'a Expression<'a>>,
    assigned: FxHashMap<SymbolId, Assigned<'a>>,
    parsed: Vec<json_keys::Parsed>,
    originals: mocks::Originals,
    /// How many properties around the code are named as a bundler's ways to add code to a module.
    plugin_hooks: u32,
    /// How often a `this` that is no class's was read by a computed key.
    computed_receivers: usize,
    refs: Vec<(LocalId, Ref)>,
    names: Vec<Name>,
}

impl<'a> Scanner<'_, 'a> {
    fn scan_node(&mut self, id: LocalId) {
        let draft = &self.outline.drafts[id.index()];
        let (parts, alias, Node { kind, name, .. }) = (Parts::from_slice(&draft.parts), draft.alias, draft.node);
        (self.node, self.class) = (id, draft.class);
        self.declaring = draft.node.parent.get().map_or(name, |parent| self.outline.drafts[parent.index()].node.name);
        self.uncertain = u32::from(matches!(kind, NodeKind::METHOD | NodeKind::INSTANCE));
        let outer_this = match (draft.this, self.outline.exports_referent()) {
            (this @ (This::Static(_) | This::Instance(_)), _) => this,
            (_, Referent::Node(exports)) => This::Object(exports),
            _ => This::Unknown,
        };
        self.plugin_hooks = u32::from(kind == NodeKind::MEMBER && loads::adds_code(name));
        self.note_definition();
        if self.outline.options.module_loaders.contains(&name) {
            self.outline.flag(id, super::NodeFlags::LOADER);
        }
        for &part in &parts {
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
                if !self.own_function && self.outline.kind(self.node) == NodeKind::MEMBER {
                    let key = self.outline.tables.read(self.outline.drafts[self.node.index()].node.label);
                    self.paths.context = self.property_context(key);
                }
                let first = self.outline.tables.paths.len();
                self.visit_expression(it);
                if self.outline.drafts[self.node.index()].node.parent == LocalId::NONE {
                    self.note_parsed(it, first, Some(json_keys::Holder::Node(self.node)), &[]);
                }
                self.paths.context = paths::Context::HELD;
                self.flow(flows::value_of(self.node), it);
            }
            Part::Key(it) => self.use_value(it, Usage::KEY),
            Part::Declarator(it) => self.visit_variable_declarator(it),
            Part::Property(it) => {
                self.own_function = it.as_property().is_some_and(|it| is_function(&it.value));
                self.visit_object_property_kind(it);
                let held = match it {
                    ObjectPropertyKind::ObjectProperty(it) => self.sources(&it.value),
                    ObjectPropertyKind::SpreadProperty(it) => self.sources(&it.argument),
                };
                self.ledger.add(self.node, flows::value_of(self.node), &held);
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
            self.use_key(key);
        }
        match (element, super::ast::field_value(element)) {
            (ClassElement::MethodDefinition(method), _) => {
                self.own_function = true;
                self.getters.extend(method.kind.is_get().then_some(method.value.span.start));
                self.visit_function(&method.value, ScopeFlags::Function);
                self.note_protocol(&method.key, method.value.span.start);
                if let Some(key) = method.key.as_expression().filter(|key| method.computed && self.may_be_a_name(key)) {
                    let result = self.ledger.source(Holder::Result(method.value.span.start));
                    self.store_by_key(None, key, &[result]);
                }
                if method.kind.is_set() {
                    self.note_setter(&method.key, &method.value.params);
                }
            }
            (ClassElement::StaticBlock(block), _) => self.visit_statements(&block.body),
            (_, Some(value)) => {
                self.own_function = is_function(value);
                self.visit_expression(value);
                element.property_key().into_iter().for_each(|key| self.note_protocol(key, value.uncast().span().start));
                if let Some(key) = element.property_key().and_then(super::ast::key_text) {
                    self.note_property(self.outline.property_name(&key, self.class), value);
                } else if let Some(key) = element.property_key().and_then(|key| key.as_expression()) {
                    self.note_keyed_store(None, key, value);
                }
                if let This::Instance(class) = self.this
                    && !is_function(value)
                    && !element.property_key().is_some_and(|key| key.is_private_identifier())
                {
                    self.note_field(class, value);
                }
            }
            (_, None) => {}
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
                self.annotated_type(type_annotation, &mut text, &mut Vec::new());
            }
        }
        self.outline.tables.metadata.push(Metadata { node: self.node, hash: Name::of(&text) });
    }

    /// Adds the type's text, and that of the aliases that it names: `type Id = number` is emitted as `Number`.
    fn annotated_type(&mut self, annotated: &TSType<'a>, text: &mut String, seen: &mut Vec<&'a str>) {
        let written = annotated.span().source_text(self.outline.source);
        text.extend(written.chars().filter(|c| !c.is_whitespace() && !matches!(c, '\'' | '"')));
        let target = match annotated {
            TSType::TSUnionType(union) => return union.types.iter().for_each(|it| self.annotated_type(it, text, seen)),
            TSType::TSIntersectionType(all) => {
                return all.types.iter().for_each(|it| self.annotated_type(it, text, seen));
            }
            TSType::TSParenthesizedType(it) => return self.annotated_type(&it.type_annotation, text, seen),
            TSType::TSTypeReference(reference) => match &reference.type_name {
                TSTypeName::IdentifierReference(name) if let Some(alias) = self.outline.aliased_type(name) => {
                    if !seen.contains(&name.name.as_str()) && seen.len() < MOST_ALIASES {
                        seen.push(name.name.as_str());
                        self.annotated_type(alias, text, seen);
                    }
                    None
                }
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
        self.narrow_parsed_reads();
        // They were added node by node. A node's identity comes first among its references.
        for own in self.refs.chunk_by_mut(|a, b| a.0 == b.0) {
            own.sort_unstable_by_key(|(_, target)| {
                (!target.usage.contains(Usage::IDENTITY), bytemuck::cast::<_, u128>(*target))
            });
        }
        self.refs.dedup();
        let mut end = 0;
        for (index, draft) in self.outline.drafts.iter_mut().enumerate() {
            end += self.refs[end..].iter().take_while(|(node, _)| node.index() == index).count();
            draft.node.refs_end = end as u32;
        }
        let tables = &mut self.outline.tables;
        tables.refs = self.refs.iter().map(|(_, target)| *target).collect();
        (tables.flows, tables.sources) = self.ledger.finish();
        tables.segments.sort_unstable();
        tables.segments.dedup();
    }
}
