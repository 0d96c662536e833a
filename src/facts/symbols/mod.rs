//! Says which declaration each name of a file means.
//!
//! `oxc_semantic` does too, but also builds tables that nothing here reads, which slowed a cold run. The tests hold
//! the two against each other.

mod scopes;
#[cfg(test)]
mod tests;
mod walk;

use oxc_ast::ast::{IdentifierReference, Program, TSImportType};
use oxc_span::Span;
use oxc_syntax::symbol::{SymbolFlags, SymbolId};

/// What one or more declarations of a name make in one scope.
pub(crate) struct Symbol {
    pub flags: SymbolFlags,
    /// Of the name in its first declaration.
    pub span: Span,
    pub level: Level,
    pub is_redeclared: bool,
    pub uses: Uses,
}

/// The kind of scope that a symbol belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Level {
    Module,
    Namespace,
    Local,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Uses {
    pub all: usize,
    /// Those that assign to the name itself.
    pub writes: usize,
}

pub(crate) struct Symbols<'a> {
    all: Vec<Symbol>,
    /// How many names the code uses, repeats included.
    pub references: usize,
    /// Of the global `module`.
    pub module: Uses,
    /// Of the global `exports`.
    pub exports: Uses,
    /// Of the `arguments` of any function.
    pub arguments: Uses,
    pub rarities: Rarities<'a>,
}

/// Syntax that may stand anywhere. Binding passes all of it, and so saves others the search.
#[derive(Default)]
pub(crate) struct Rarities<'a> {
    /// Where each class starts. Sorted.
    pub classes: Vec<u32>,
    pub has_import_meta: bool,
    /// Each `import('./a').Type`.
    pub import_types: Vec<&'a TSImportType<'a>>,
}

impl<'a> Symbols<'a> {
    /// It notes each name's symbol in the tree, for [`symbol_of`] and in `BindingIdentifier::symbol_id`.
    pub(crate) fn bind(program: &'a Program<'a>) -> Self {
        walk::bind(program)
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (SymbolId, &Symbol)> {
        self.all.iter().enumerate().map(|(index, symbol)| (SymbolId::from_usize(index), symbol))
    }
}

impl std::ops::Index<SymbolId> for Symbols<'_> {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.index()]
    }
}

impl Symbol {
    pub(crate) fn is_assigned(&self) -> bool {
        self.uses.writes > 0 && !self.flags.is_const_variable()
    }
}

/// `None` for a global. The tree's slot for the number of a reference holds that of its symbol.
#[inline]
pub(crate) fn symbol_of(name: &IdentifierReference<'_>) -> Option<SymbolId> {
    name.reference_id.get().map(|slot| SymbolId::from_usize(slot.index()))
}
