//! What a name in the module's code refers to.

use oxc_ast::ast::{BindingIdentifier, Expression, IdentifierReference};
use oxc_semantic::{SymbolFlags, SymbolId};
use smallvec::SmallVec;

use super::Outline;
use crate::facts::ast::{as_member, key_text, property_text};
use crate::facts::{ClassId, LocalId, Name, NodeFlags, Root};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::facts) enum Binding {
    Root(Root),
    /// A variable of a function or a block.
    Local(SymbolId),
}

impl<'a> Outline<'a> {
    pub(in crate::facts) fn bind(&mut self, identifier: &BindingIdentifier<'a>, root: Root) {
        if let Some(symbol) = identifier.symbol_id.get() {
            self.bind_symbol(symbol, root);
        }
    }

    pub(in crate::facts) fn bind_symbol(&mut self, symbol: SymbolId, root: Root) {
        self.roots[symbol.index()] = Some(root);
    }

    pub(in crate::facts) fn root_of(&self, symbol: SymbolId) -> Option<Root> {
        self.roots[symbol.index()]
    }

    pub(in crate::facts) fn symbol_of(&self, identifier: &IdentifierReference<'a>) -> Option<SymbolId> {
        self.scoping.get_reference(identifier.reference_id.get()?).symbol_id()
    }

    pub(in crate::facts) fn is_reassigned(&self, symbol: SymbolId) -> bool {
        self.scoping.symbol_is_mutated(symbol)
            || self.scoping.symbol_flags(symbol).contains(SymbolFlags::FunctionScopedVariable)
                && !self.scoping.symbol_redeclarations(symbol).is_empty()
    }

    /// Resolves a name that is written inside the node `within`.
    pub(in crate::facts) fn resolve(&self, identifier: &IdentifierReference<'a>, within: LocalId) -> Binding {
        let symbol = self.symbol_of(identifier);
        let root = match symbol.map(|symbol| (symbol, self.root_of(symbol))) {
            Some((_, Some(root))) => root,
            Some((symbol, None)) if self.is_local(symbol) => return Binding::Local(symbol),
            _ => Root::Global,
        };
        let merged = self.has_merged_names.then(|| self.merged_member(Name::of(&identifier.name), root, within));
        Binding::Root(match (merged.flatten(), root) {
            (Some(member), _) => Root::Node(member),
            (None, Root::Global) if identifier.name == "exports" => self.exports_root(),
            (None, root) => root,
        })
    }

    fn is_local(&self, symbol: SymbolId) -> bool {
        let flags = self.scoping.symbol_flags(symbol);
        !flags.intersects(SymbolFlags::Ambient | SymbolFlags::EnumMember)
            && self.scoping.symbol_scope_id(symbol) != self.scoping.root_scope_id()
    }

    pub(in crate::facts) fn exports_root(&self) -> Root {
        match LocalId::new(self.tables.header.exports_object as usize) {
            LocalId::INIT => Root::Global,
            exports => Root::Node(exports),
        }
    }

    /// The parser binds names block by block, but a namespace or enum sees the exports of its other blocks.
    fn merged_member(&self, name: Name, bound: Root, mut within: LocalId) -> Option<LocalId> {
        let merges = |id: LocalId| self.drafts[id.index()].node.flags.contains(NodeFlags::MERGES);
        let bound_in = match bound {
            Root::Node(node) => self.drafts[node.index()].node.parent,
            _ => LocalId::NONE,
        };
        loop {
            let parent = self.drafts[within.index()].node.parent.get().filter(|&parent| parent != bound_in)?;
            if let Some(member) = self.member(parent, name).filter(|&member| merges(within) && merges(member)) {
                return Some(member);
            }
            within = parent;
        }
    }

    /// A property's name. A private one is told apart by the class around `class` that declares it.
    pub(in crate::facts) fn property_name(&self, text: &str, mut class: Option<ClassId>) -> Name {
        while let Some(draft) = class.filter(|_| text.starts_with('#')).map(|class| &self.classes[class.index()]) {
            let mut keys = draft.syntax.body.body.iter().filter_map(|element| element.property_key());
            if draft.outer.is_none() || keys.any(|key| key_text(key).as_deref() == Some(text)) {
                return Name::of(text).within(draft.scope);
            }
            class = draft.outer;
        }
        Name::of(text)
    }

    /// Reads `a.b.c` as a module-level root and a path. `module.exports` and known loads are roots too.
    pub(in crate::facts) fn chain(
        &self,
        expression: &Expression<'a>,
        within: LocalId,
    ) -> Option<(Root, SmallVec<[Name; 4]>)> {
        let (mut path, mut object) = (SmallVec::new(), expression);
        let root = loop {
            if self.is_module_exports(object) {
                break self.exports_root();
            }
            match (as_member(object), object.get_inner_expression()) {
                (Some(member), _) => {
                    path.push(self.property_name(&property_text(member)?, self.drafts[within.index()].class));
                    object = member.object();
                }
                (None, Expression::Identifier(identifier)) => match self.resolve(identifier, within) {
                    Binding::Root(root) => break root,
                    Binding::Local(_) => return None,
                },
                (None, Expression::CallExpression(call)) => break Root::Import(*self.loads.get(&call.span.end)?),
                _ => return None,
            }
        };
        path.reverse();
        Some((root, path))
    }

    pub(in crate::facts) fn is_global(&self, expression: &Expression<'a>, name: &str) -> bool {
        matches!(expression.get_inner_expression(), Expression::Identifier(identifier)
        if identifier.name == name && self.symbol_of(identifier).is_none_or(|symbol| {
            self.root_of(symbol).is_none() && !self.is_local(symbol)
        }))
    }

    pub(in crate::facts) fn is_module_exports(&self, expression: &Expression<'a>) -> bool {
        self.tables.header.exports_object != 0
            && as_member(expression).is_some_and(|member| {
                member.static_property_name() == Some("exports") && self.is_global(member.object(), "module")
            })
    }
}
