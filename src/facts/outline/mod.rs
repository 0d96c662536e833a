//! Cuts a module into nodes, each a list of pieces of syntax, and knows which node a name binds to.

mod bindings;
mod classes;
mod declarations;
mod lines;
mod nested;
mod objects;

use oxc_ast::ast::{
    BindingPattern, Class, ClassElement, Declaration, Decorator, Expression, Function, IdentifierReference,
    ObjectPropertyKind, Program, Statement, TSSignature, TSType, TSTypeAliasDeclaration, VariableDeclarator,
};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::Span;
use oxc_syntax::scope::ScopeFlags;
use oxc_syntax::symbol::SymbolId;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub(super) use self::bindings::Binding;
pub(super) use self::classes::stays_with_owner;
pub(super) use self::declarations::Scope;
use self::lines::Lines;
use super::symbols::Symbols;
use super::{
    BodyId, ClassId, Import, ImportId, LocalId, Member, ModuleFlags, Name, Node, NodeFlags, NodeKind, Options,
    Position, Ref, Referent, Request, RequestFlags, RequestId, RequestKind, Tables, Usage,
};

/// A piece of a node.
#[derive(Clone, Copy)]
pub(super) enum Part<'a> {
    Statement(&'a Statement<'a>),
    Function(&'a Function<'a>),
    /// The node's value.
    Value(&'a Expression<'a>),
    /// A declarator that destructures.
    Declarator(&'a VariableDeclarator<'a>),
    /// A variable that takes `symbol` out of `pattern`, which the given node holds.
    Destructured(LocalId, &'a BindingPattern<'a>, SymbolId),
    Property(&'a ObjectPropertyKind<'a>),
    /// A class element, less its decorators.
    Element(&'a ClassElement<'a>),
    /// A computed key, which runs when its class is defined.
    Key(&'a Expression<'a>),
    Superclass(&'a Expression<'a>),
    /// A decorator of a class or a member. That of a parameter is a plain reference.
    Decorator(&'a Decorator<'a>, Decorated),
    /// An element whose annotations `emitDecoratorMetadata` emits.
    Annotations(&'a ClassElement<'a>),
    /// Counts for the hash alone.
    Mark(Name),
    /// A dependency that no syntax in the node spells out.
    Uses(Ref),
}

impl<'a> Part<'a> {
    /// Visits its syntax, if it has any that runs.
    pub(super) fn walk(self, visitor: &mut impl VisitJs<'a>) {
        match self {
            Self::Statement(it) => visitor.visit_statement(it),
            Self::Function(it) => visitor.visit_function(it, ScopeFlags::Function),
            Self::Value(it) | Self::Key(it) | Self::Superclass(it) => visitor.visit_expression(it),
            Self::Declarator(it) => visitor.visit_variable_declarator(it),
            Self::Property(it) => visitor.visit_object_property_kind(it),
            Self::Element(it) => visitor.visit_class_element(it),
            Self::Decorator(it, _) => walk_js::walk_decorator(visitor, it),
            Self::Mark(_) | Self::Destructured(..) | Self::Annotations(_) | Self::Uses(_) => {}
        }
    }
}

pub(super) type Parts<'a> = SmallVec<[Part<'a>; 2]>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decorated {
    Class,
    Member(Name),
    Parameter,
}

/// What `this` is in a piece of code.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum This {
    Unknown,
    /// Whatever the free function that this node is gets called on.
    Receiver,
    Object(LocalId),
    Static(ClassId),
    Instance(ClassId),
}

pub(super) struct Draft<'a> {
    pub node: Node,
    pub parts: Parts<'a>,
    /// `this` in the node's own function.
    pub this: This,
    /// The innermost class around it, for private names.
    pub class: Option<ClassId>,
    /// What the node's value is another name for, to be resolved once all names are declared.
    pub alias: Option<&'a Expression<'a>>,
}

pub(super) struct ClassDraft<'a> {
    pub syntax: &'a Class<'a>,
    pub outer: Option<ClassId>,
    /// Tells its private names from those of other classes.
    pub scope: Name,
}

pub(super) struct Outline<'a> {
    pub symbols: &'a Symbols<'a>,
    pub options: &'a Options,
    pub source: &'a str,
    pub drafts: Vec<Draft<'a>>,
    pub classes: Vec<ClassDraft<'a>>,
    pub tables: Tables,
    /// Nested classes, by where they start.
    pub nested_classes: FxHashMap<u32, ClassId>,
    /// Calls that load a module, by where they end.
    pub loads: FxHashMap<u32, ImportId>,
    /// Top-level constants bound to `false`.
    pub false_constants: FxHashSet<SymbolId>,
    /// Variables that `createRequire` made.
    pub require_functions: FxHashSet<SymbolId>,
    /// The module's own `type A = …`, by name.
    pub type_aliases: FxHashMap<&'a str, &'a TSTypeAliasDeclaration<'a>>,
    /// By symbol, the type that a variable or a parameter is declared with, or that a type parameter extends.
    pub types: Vec<Option<&'a TSType<'a>>>,
    /// The methods of each of the module's interfaces that has nothing else.
    pub contracts: FxHashMap<SymbolId, Vec<Name>>,
    members: FxHashMap<(LocalId, Name), LocalId>,
    /// By symbol. One that is neither a function's variable nor declared yet counts as a global.
    bindings: Vec<Binding>,
    lines: Lines<'a>,
    has_merged_names: bool,
}

impl<'a> Outline<'a> {
    pub(super) fn new(program: &'a Program<'a>, symbols: &'a Symbols<'a>, options: &'a Options) -> Self {
        let source = program.source_text;
        let mut outline = Self {
            symbols,
            options,
            source,
            drafts: Vec::with_capacity(8 + source.len() / 256),
            classes: Vec::new(),
            tables: Tables::with_room_for(source.len()),
            nested_classes: FxHashMap::default(),
            loads: FxHashMap::default(),
            false_constants: FxHashSet::default(),
            require_functions: FxHashSet::default(),
            type_aliases: program
                .body
                .iter()
                .filter_map(|statement| match super::ast::declaration_of(statement)? {
                    Declaration::TSTypeAliasDeclaration(it) => Some((it.id.name.as_str(), &**it)),
                    _ => None,
                })
                .collect(),
            members: FxHashMap::with_capacity_and_hasher(8 + source.len() / 384, FxBuildHasher),
            types: vec![None; symbols.len()],
            contracts: program.body.iter().filter_map(|statement| contract(statement, symbols)).collect(),
            bindings: symbols.iter().map(|(id, symbol)| Binding::undeclared(id, symbol)).collect(),
            lines: Lines::of(source),
            has_merged_names: false,
        };
        outline.tables.header.flags.set(ModuleFlags::HAS_IMPORT_META, symbols.rarities.has_import_meta);
        outline.add(NodeKind::INIT, LocalId::NONE, "", Span::default());
        outline
    }

    /// What a name stands for, if it is one of the module's aliases and no inner type or type parameter hides that.
    pub(super) fn aliased_type(&self, name: &IdentifierReference<'a>) -> Option<&'a TSType<'a>> {
        let alias = self.type_aliases.get(name.name.as_str())?;
        (alias.id.symbol_id.get() == super::symbol_of(name)).then_some(&alias.type_annotation)
    }

    pub(super) fn line(&self, offset: u32) -> u32 {
        self.lines.at(offset)
    }

    pub(super) fn position(&self, offset: u32) -> Position {
        self.lines.position(offset)
    }

    pub(super) fn node(&mut self, id: LocalId) -> &mut Node {
        &mut self.drafts[id.index()].node
    }

    pub(super) fn kind(&self, id: LocalId) -> NodeKind {
        self.drafts[id.index()].node.kind
    }

    pub(super) fn push(&mut self, id: LocalId, part: Part<'a>) {
        self.drafts[id.index()].parts.push(part);
    }

    pub(super) fn mark(&mut self, id: LocalId, text: &str) {
        self.push(id, Part::Mark(Name::of(text)));
    }

    /// Makes `id` depend on the node `target` itself.
    pub(super) fn depend(&mut self, id: LocalId, target: LocalId) {
        self.push(id, Part::Uses(Ref::new(Referent::Node(target), &[], Usage::DIRECT)));
    }

    pub(super) fn add(&mut self, kind: NodeKind, parent: LocalId, label: &str, span: Span) -> LocalId {
        let node = Node {
            kind,
            parent,
            name: Name::of(label),
            label: self.tables.text(label),
            whole: LocalId::NONE,
            body: BodyId::NONE,
            line: self.line(span.start),
            end_line: self.line(span.end),
            ..bytemuck::Zeroable::zeroed()
        };
        let class = parent.get().and_then(|parent| self.drafts[parent.index()].class);
        self.drafts.push(Draft { node, parts: SmallVec::new(), this: This::Unknown, class, alias: None });
        LocalId::new(self.drafts.len() - 1)
    }

    pub(super) fn member(&self, parent: LocalId, name: Name) -> Option<LocalId> {
        self.members.get(&(parent, name)).copied()
    }

    /// The node that `parent.label` names, which a getter and its setter or merged declarations share.
    pub(super) fn add_member(&mut self, kind: NodeKind, parent: LocalId, label: &str, span: Span) -> LocalId {
        let class = parent.get().and_then(|parent| self.drafts[parent.index()].class);
        let name = self.property_name(label, class);
        if let Some(existing) = self.member(parent, name) {
            let end_line = self.line(span.end);
            self.node(existing).end_line = end_line;
            return existing;
        }
        let id = self.add(kind, parent, label, span);
        self.node(id).name = name;
        self.members.insert((parent, name), id);
        id
    }

    /// Lets the linker find a top-level node by its name.
    pub(super) fn add_to_scope(&mut self, name: Name, node: LocalId) {
        self.members.insert((LocalId::NONE, name), node);
    }

    /// The node that stands for `id` as a value, made on first use.
    pub(super) fn whole_of(&mut self, id: LocalId, span: Span) -> LocalId {
        self.node(id).whole.get().unwrap_or_else(|| {
            let whole = self.add(NodeKind::WHOLE, id, "", span);
            self.node(id).whole = whole;
            whole
        })
    }

    pub(super) fn request(&mut self, specifier: &str, kind: RequestKind, flags: RequestFlags, at: u32) -> RequestId {
        let request =
            Request { specifier: self.tables.text(specifier), line: self.line(at), kind, flags, attributes: 0 };
        self.tables.requests.push(request);
        RequestId::new(self.tables.requests.len() - 1)
    }

    pub(super) fn import(&mut self, request: RequestId, name: Name, local: Name) -> ImportId {
        self.tables.imports.push(Import { request, name, local });
        ImportId::new(self.tables.imports.len() - 1)
    }

    pub(super) fn flag_import(&mut self, import: ImportId, flags: RequestFlags) {
        let request = self.tables.imports[import.index()].request;
        self.tables.requests[request.index()].flags |= flags;
    }

    pub(super) fn flag(&mut self, id: LocalId, flags: NodeFlags) {
        self.node(id).flags |= flags;
    }

    pub(super) fn finish(mut self) -> Tables {
        self.tables.nodes = self.drafts.iter().map(|draft| draft.node).collect();
        self.tables.members =
            self.members.iter().map(|(&(parent, name), &node)| Member { parent, name, node }).collect();
        self.tables.members.sort_unstable();
        self.tables
    }
}

fn contract(statement: &Statement<'_>, symbols: &Symbols<'_>) -> Option<(SymbolId, Vec<Name>)> {
    let Declaration::TSInterfaceDeclaration(it) = super::ast::declaration_of(statement)? else { return None };
    let symbol = it.id.symbol_id.get().filter(|&symbol| !symbols[symbol].is_redeclared)?;
    let method = |member: &TSSignature<'_>| match member {
        TSSignature::TSMethodSignature(method) => Some(Name::of(&super::ast::key_text(&method.key)?)),
        _ => None,
    };
    let methods: Vec<_> = it.body.body.iter().map(method).collect::<Option<_>>()?;
    (it.extends.is_empty() && !methods.is_empty()).then_some((symbol, methods))
}
