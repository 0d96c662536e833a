//! What a name in the module's code refers to.

use oxc_ast::ast::{
    BindingIdentifier, BindingPattern, Expression, IdentifierReference, MemberExpression, TSTypeAnnotation,
};
use oxc_syntax::symbol::{SymbolFlags, SymbolId};
use smallvec::SmallVec;

use super::{Outline, Part};
use crate::facts::ast::{Uncast, as_member, key_text, property_text};
use crate::facts::symbols::{Level, Symbol, symbol_of};
use crate::facts::{ClassId, LocalId, Name, NodeFlags, NodeKind, Referent};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::facts) enum Binding {
    Referent(Referent),
    /// A variable of a function or a block.
    Local(SymbolId),
}

impl Binding {
    pub(in crate::facts) const GLOBAL: Self = Self::Referent(Referent::Global);

    pub(super) fn undeclared(id: SymbolId, symbol: &Symbol) -> Self {
        let is_local =
            !symbol.flags.intersects(SymbolFlags::Ambient | SymbolFlags::EnumMember) && symbol.level != Level::Module;
        if is_local { Self::Local(id) } else { Self::GLOBAL }
    }
}

impl<'a> Outline<'a> {
    pub(in crate::facts) fn bind(&mut self, identifier: &BindingIdentifier<'a>, referent: Referent) {
        if let Some(symbol) = identifier.symbol_id.get() {
            self.bind_symbol(symbol, referent);
        }
    }

    pub(in crate::facts) fn bind_symbol(&mut self, symbol: SymbolId, referent: Referent) {
        self.bindings[symbol.index()] = Binding::Referent(referent);
    }

    pub(in crate::facts) fn bind_type(
        &mut self,
        pattern: &BindingPattern<'a>,
        declared: Option<&'a TSTypeAnnotation<'a>>,
    ) {
        if let (BindingPattern::BindingIdentifier(name), Some(declared)) = (pattern, declared)
            && let Some(symbol) = name.symbol_id.get()
        {
            self.types[symbol.index()] = Some(&declared.type_annotation);
        }
    }

    #[inline]
    pub(in crate::facts) fn referent_of(&self, symbol: SymbolId) -> Option<Referent> {
        match self.bindings[symbol.index()] {
            Binding::Local(_) | Binding::GLOBAL => None,
            Binding::Referent(referent) => Some(referent),
        }
    }

    pub(in crate::facts) fn is_reassigned(&self, symbol: SymbolId) -> bool {
        let symbol = &self.symbols[symbol];
        symbol.is_assigned() || symbol.is_redeclared && symbol.flags.contains(SymbolFlags::FunctionScopedVariable)
    }

    /// Resolves a name that is written inside the node `within`.
    #[inline]
    pub(in crate::facts) fn resolve(&self, identifier: &IdentifierReference<'a>, within: LocalId) -> Binding {
        match self.binding_of(identifier) {
            Binding::Referent(referent) if self.has_merged_names || referent == Referent::Global => {
                self.resolve_beyond_scope(identifier, referent, within)
            }
            plain => plain,
        }
    }

    #[inline]
    fn binding_of(&self, identifier: &IdentifierReference<'a>) -> Binding {
        symbol_of(identifier).map_or(Binding::GLOBAL, |symbol| self.bindings[symbol.index()])
    }

    /// A name may also be that of a member in another block of its namespace, or CommonJS's `exports`.
    #[inline(never)]
    fn resolve_beyond_scope(
        &self,
        identifier: &IdentifierReference<'a>,
        referent: Referent,
        within: LocalId,
    ) -> Binding {
        let merged = self.has_merged_names.then(|| self.merged_member(&identifier.name, referent, within));
        Binding::Referent(match (merged.flatten(), referent) {
            (Some(member), _) => Referent::Node(member),
            (None, Referent::Global) if identifier.name == "exports" => self.exports_referent(),
            (None, referent) => referent,
        })
    }

    #[inline]
    pub(in crate::facts) fn exports_referent(&self) -> Referent {
        match LocalId::new(self.tables.header.exports_object as usize) {
            LocalId::INIT => Referent::Global,
            exports => Referent::Node(exports),
        }
    }

    /// The parser binds names block by block, but a namespace or enum sees the exports of its other blocks.
    fn merged_member(&self, name: &str, bound: Referent, mut within: LocalId) -> Option<LocalId> {
        let merges = |id: LocalId| self.drafts[id.index()].node.flags.contains(NodeFlags::MERGES);
        let bound_in = match bound {
            Referent::Node(node) => self.drafts[node.index()].node.parent,
            _ => LocalId::NONE,
        };
        loop {
            let parent = self.drafts[within.index()].node.parent.get().filter(|&parent| parent != bound_in)?;
            if merges(within)
                && let Some(member) = self.member(parent, Name::of(name)).filter(|&member| merges(member))
            {
                return Some(member);
            }
            within = parent;
        }
    }

    /// A property's name. A private one is told apart by the class around `class` that declares it.
    #[inline]
    pub(in crate::facts) fn property_name(&self, text: &str, class: Option<ClassId>) -> Name {
        if text.starts_with('#') { self.private_name(text, class) } else { Name::of(text) }
    }

    #[inline(never)]
    fn private_name(&self, text: &str, mut class: Option<ClassId>) -> Name {
        while let Some(draft) = class.map(|class| &self.classes[class.index()]) {
            let mut keys = draft.syntax.body.body.iter().filter_map(|element| element.property_key());
            if draft.outer.is_none() || keys.any(|key| key_text(key).as_deref() == Some(text)) {
                return Name::of(text).within(draft.scope);
            }
            class = draft.outer;
        }
        Name::of(text)
    }

    /// The property that a member expression names, unless it is computed.
    #[inline]
    pub(in crate::facts) fn member_name(&self, member: &MemberExpression<'a>, class: Option<ClassId>) -> Option<Name> {
        match member {
            MemberExpression::StaticMemberExpression(it) => Some(Name::of(&it.property.name)),
            other => Some(self.property_name(&property_text(other)?, class)),
        }
    }

    /// Splits `a.b.c` into what `a` is at module level, and `b.c`. `a` may be `module.exports` or `require('a')`.
    pub(in crate::facts) fn chain(
        &self,
        expression: &Expression<'a>,
        within: LocalId,
    ) -> Option<(Referent, SmallVec<[Name; 4]>)> {
        let referent = match expression.uncast() {
            Expression::Identifier(identifier) => match self.resolve(identifier, within) {
                Binding::Referent(referent) => referent,
                Binding::Local(_) => return None,
            },
            Expression::CallExpression(call) => Referent::Import(*self.loads.get(&call.span.end)?),
            other if self.is_module_exports(other) => self.exports_referent(),
            other => {
                let member = as_member(other)?;
                let (referent, mut path) = self.chain(member.object(), within)?;
                path.push(self.member_name(member, self.drafts[within.index()].class)?);
                return Some((referent, path));
            }
        };
        Some((referent, SmallVec::new()))
    }

    /// The specifier of the package that `a.b` is taken from, with all the names that are read from it.
    pub(in crate::facts) fn imported(
        &self,
        expression: &Expression<'a>,
        within: LocalId,
    ) -> Option<(&str, SmallVec<[Name; 4]>)> {
        let (mut referent, mut path) = self.chain(expression, within)?;
        if let Referent::Node(node) = referent
            && self.kind(node) == NodeKind::ALIAS
            && let Some(Part::Uses(target)) = self.drafts[node.index()].parts.last()
        {
            referent = target.referent();
            path.insert_from_slice(0, target.path());
        }
        let Referent::Import(import) = referent else { return None };
        let import = self.tables.imports[import.index()];
        if import.name != Name::NONE {
            path.insert(0, import.name);
        }
        let specifier = self.tables.read(self.tables.requests[import.request.index()].specifier);
        (!specifier.starts_with('.')).then_some((specifier, path))
    }

    pub(in crate::facts) fn is_global(&self, expression: &Expression<'a>, name: &str) -> bool {
        matches!(expression.uncast(), Expression::Identifier(identifier)
            if identifier.name == name && self.binding_of(identifier) == Binding::GLOBAL)
    }

    #[inline]
    pub(in crate::facts) fn is_module_exports(&self, expression: &Expression<'a>) -> bool {
        self.tables.header.exports_object != 0
            && as_member(expression).is_some_and(|member| {
                member.static_property_name() == Some("exports") && self.is_global(member.object(), "module")
            })
    }
}
