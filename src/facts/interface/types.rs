//! The little that types matter for: whether a class implements something foreign, and what a type test imports.

use oxc_ast::ast::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::facts::ast::declaration_of;
use crate::facts::outline::{Binding, Outline};
use crate::facts::symbol_of;
use crate::facts::{ClassId, Heritage, LocalId, Name, Ref, Referent, RequestFlags, RequestKind, Usage};

/// Global types that have only the members of their first argument.
const UTILITY_TYPES: [&str; 8] =
    ["Partial", "Required", "Readonly", "Pick", "Omit", "NonNullable", "Exclude", "Extract"];

/// Global types that add no member, or only those that come with any instance, such as `then` and the iterators.
const PROTOCOL_TYPES: [&str; 11] = [
    "Record",
    "ArrayLike",
    "Iterable",
    "Iterator",
    "IterableIterator",
    "AsyncIterable",
    "AsyncIterator",
    "AsyncIterableIterator",
    "PromiseLike",
    "Disposable",
    "AsyncDisposable",
];

/// A type that another is built on.
#[derive(Clone, Copy)]
enum Base<'a> {
    Named(&'a TSTypeName<'a>, Option<&'a TSTypeParameterInstantiation<'a>>),
    Written(&'a TSType<'a>),
}

/// Interfaces and aliases by name, at any depth of namespaces.
type LocalTypes<'a> = FxHashMap<&'a str, Vec<Base<'a>>>;

pub(in crate::facts) fn record_types<'a>(outline: &mut Outline<'a>, program: &'a Program<'a>) {
    if !program.source_type.is_typescript() {
        return;
    }
    let (mut types, mut exported) = (LocalTypes::default(), Vec::new());
    collect(&program.body, &mut types, &mut exported);
    for (name, local) in exported {
        let bases = match local.and_then(|local| outline.type_name_ref(local, Vec::new(), LocalId::NONE)) {
            Some(import) if matches!(import.referent(), Referent::Import(_)) => vec![import],
            _ => {
                let bases = types.get(local.map_or(name, |local| local.name.as_str())).cloned().unwrap_or_default();
                outline.flatten(bases, &types)
            }
        };
        let is_alias = outline.type_aliases.contains_key(local.map_or(name, |local| local.name.as_str()));
        let usage = if is_alias { Usage::METADATA } else { Usage::empty() };
        outline.export_type(Name::of(name), Ref::new(Referent::Node(LocalId::INIT), &[], usage));
        bases.into_iter().for_each(|base| outline.export_type(Name::of(name), base));
    }
    for index in 0..outline.classes.len() {
        let implements = outline.classes[index].syntax.implements.iter();
        let bases = implements.map(|it| Base::Named(&it.expression, it.type_arguments.as_deref())).collect();
        for base in outline.flatten(bases, &types) {
            outline.add_heritage(Heritage { name: Name::NONE, class: ClassId::new(index), base });
        }
    }
    for import in &outline.symbols.rarities.import_types {
        outline.request(&import.source.value, RequestKind::TYPES, RequestFlags::empty(), import.span.start);
    }
}

/// Gathers type declarations, and the exported names that may be types, each with the local name it passes on.
fn collect<'a>(
    statements: &'a [Statement<'a>],
    types: &mut LocalTypes<'a>,
    exported: &mut Vec<(&'a str, Option<&'a IdentifierReference<'a>>)>,
) {
    let interface = |it: &'a TSInterfaceDeclaration<'a>| {
        it.extends.iter().map(|base| Base::Named(&base.type_name, base.type_arguments.as_deref()))
    };
    for statement in statements {
        match declaration_of(statement) {
            Some(Declaration::TSInterfaceDeclaration(it)) => {
                types.entry(it.id.name.as_str()).or_default().extend(interface(it));
            }
            Some(Declaration::TSTypeAliasDeclaration(it)) => {
                types.entry(it.id.name.as_str()).or_default().push(Base::Written(&it.type_annotation));
            }
            Some(Declaration::TSNamespaceDeclaration(it)) => {
                if let TSNamespaceDeclarationBody::TSModuleBlock(block) = &it.body {
                    collect(&block.body, types, exported);
                }
            }
            _ => {}
        }
        match statement {
            Statement::ExportDeclaration(it) if crate::facts::ast::is_erased_declaration(&it.declaration) => {
                exported.extend(it.declaration.id().map(|id| (id.name.as_str(), None)));
            }
            Statement::ExportNamedDeclaration(it) => exported.extend(it.specifiers.iter().filter_map(|it| {
                let ModuleExportName::IdentifierReference(local) = &it.local else { return None };
                Some((it.exported.name().as_str(), Some(local)))
            })),
            Statement::ExportDefaultDeclaration(it) => match &it.declaration {
                ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => {
                    types.entry("default").or_default().extend(interface(it));
                    exported.push(("default", None));
                }
                ExportDefaultDeclarationKind::Identifier(local) => exported.push(("default", Some(local))),
                _ => {}
            },
            _ => {}
        }
    }
}

impl<'a> Outline<'a> {
    pub(super) fn export_type(&mut self, name: Name, base: Ref) {
        self.add_heritage(Heritage { name, class: ClassId::new(0), base });
    }

    fn add_heritage(&mut self, heritage: Heritage) {
        if let Referent::Import(import) = heritage.base.referent() {
            self.flag_import(import, RequestFlags::HERITAGE);
        }
        self.tables.heritage.push(heritage);
    }

    /// `name.path...` where the name is the module's own or an import.
    pub(in crate::facts) fn type_name_ref(
        &self,
        name: &IdentifierReference<'a>,
        path: Vec<Name>,
        within: LocalId,
    ) -> Option<Ref> {
        match self.resolve(name, within.get().unwrap_or(LocalId::INIT)) {
            Binding::Referent(Referent::Global) | Binding::Local(_) => None,
            Binding::Referent(referent) => Some(Ref::new(referent, &path, Usage::empty())),
        }
    }

    pub(in crate::facts) fn qualified_ref(&self, mut name: &TSQualifiedName<'a>, within: LocalId) -> Option<Ref> {
        let mut path = Vec::new();
        loop {
            path.insert(0, Name::of(&name.right.name));
            match &name.left {
                TSTypeName::QualifiedName(left) => name = left,
                TSTypeName::IdentifierReference(first) => return self.type_name_ref(first, path, within),
                TSTypeName::ThisExpression(_) => return None,
            }
        }
    }

    /// Follows the module's own types down to imports, classes and globals.
    fn flatten(&self, mut pending: Vec<Base<'a>>, types: &LocalTypes<'a>) -> Vec<Ref> {
        let foreign = Ref::new(Referent::Global, &[], Usage::empty());
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        while let Some(base) = pending.pop() {
            let (name, arguments) = match base {
                Base::Named(name, arguments) => (name, arguments),
                Base::Written(written) => {
                    match written {
                        TSType::TSTypeReference(it) => {
                            pending.push(Base::Named(&it.type_name, it.type_arguments.as_deref()))
                        }
                        TSType::TSIntersectionType(it) => pending.extend(it.types.iter().map(Base::Written)),
                        TSType::TSUnionType(it) => pending.extend(it.types.iter().map(Base::Written)),
                        TSType::TSParenthesizedType(it) => pending.push(Base::Written(&it.type_annotation)),
                        TSType::TSIndexedAccessType(it) => pending.push(Base::Written(&it.object_type)),
                        TSType::TSImportType(_) | TSType::TSTypeQuery(_) => found.push(foreign),
                        _ => {}
                    }
                    continue;
                }
            };
            let (last, target, is_declared) = match name {
                TSTypeName::IdentifierReference(it) => {
                    (it.name.as_str(), self.type_name_ref(it, Vec::new(), LocalId::NONE), symbol_of(it).is_some())
                }
                TSTypeName::QualifiedName(it) => (it.right.name.as_str(), self.qualified_ref(it, LocalId::NONE), false),
                TSTypeName::ThisExpression(_) => continue,
            };
            let is_import = target.is_some_and(|target| matches!(target.referent(), Referent::Import(_)));
            match (types.get(last).filter(|_| !is_import), target) {
                (Some(bases), _) if seen.insert(last) => pending.extend(bases),
                (Some(_), _) => {}
                (None, Some(target)) => found.push(target),
                (None, None) if UTILITY_TYPES.contains(&last) => {
                    pending.extend(arguments.and_then(|it| it.params.first()).map(Base::Written));
                }
                (None, None) if is_declared && self.is_type_parameter(name) || PROTOCOL_TYPES.contains(&last) => {}
                (None, None) => found.push(foreign),
            }
        }
        found.sort_unstable();
        found.dedup();
        found
    }

    fn is_type_parameter(&self, name: &TSTypeName<'a>) -> bool {
        let symbol = name.get_identifier_reference().and_then(symbol_of);
        symbol.is_some_and(|symbol| self.symbols[symbol].flags.is_type_parameter())
    }
}
