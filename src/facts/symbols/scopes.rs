//! Matches references with declarations. A reference waits, in a list for its name, until a scope that declares it ends.

use std::cell::Cell;

use oxc_ast::ast::{Ident, IdentifierReference};
use oxc_span::Span;
use oxc_syntax::reference::ReferenceId;
use oxc_syntax::scope::ScopeFlags;
use oxc_syntax::symbol::{SymbolFlags, SymbolId};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Level, Rarities, Symbol, Symbols, Uses};

pub(super) struct Scopes<'a> {
    numbers: FxHashMap<Ident<'a>, u32>,
    /// By those numbers.
    names: Vec<NameState>,
    references: Vec<Reference<'a>>,
    open: Vec<Scope>,
    /// Those of the open scopes, outermost first.
    declarations: Vec<Declaration<'a>>,
    /// The same for those that belong to the function around their block, as a `var` does.
    hoisted: Vec<Declaration<'a>>,
    symbols: Vec<Symbol>,
}

/// References are counted from 1, so this ends a list of them.
const END: u32 = 0;

#[derive(Clone, Copy, Default)]
struct NameState {
    /// The latest reference that still waits.
    waiting: u32,
    /// The latest symbol of this name.
    symbol: Option<SymbolId>,
}

struct Reference<'a> {
    slot: &'a Cell<Option<ReferenceId>>,
    /// The kinds of symbol that it can mean: a type and a value may share a name.
    meanings: SymbolFlags,
    is_write: bool,
    /// The one before it that waits for the same name.
    earlier: u32,
}

struct Scope {
    flags: ScopeFlags,
    /// How many references came before the code that can see what is declared now.
    references: u32,
    declarations: usize,
    hoisted: usize,
}

struct Declaration<'a> {
    name: u32,
    span: Span,
    flags: SymbolFlags,
    /// A member of an enum has none.
    slot: Option<&'a Cell<Option<SymbolId>>>,
    /// How many references came before the code that can see it.
    references: u32,
}

fn holds_hoisted(flags: ScopeFlags) -> bool {
    flags.is_var() || flags.is_ts_conditional()
}

impl<'a> Scopes<'a> {
    /// It has room for ordinary code of that length.
    pub(super) fn new(bytes: usize) -> Self {
        Self {
            numbers: FxHashMap::with_capacity_and_hasher(16 + bytes / 128, FxBuildHasher),
            names: Vec::with_capacity(16 + bytes / 128),
            references: Vec::with_capacity(32 + bytes / 32),
            open: Vec::with_capacity(16),
            declarations: Vec::with_capacity(64),
            hoisted: Vec::new(),
            symbols: Vec::with_capacity(16 + bytes / 96),
        }
    }

    #[inline]
    fn number(&mut self, name: Ident<'a>) -> u32 {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(NameState::default());
            self.names.len() as u32 - 1
        })
    }

    pub(super) fn flags(&self) -> ScopeFlags {
        self.open.last().map_or(ScopeFlags::empty(), |scope| scope.flags)
    }

    pub(super) fn enter(&mut self, flags: ScopeFlags) {
        self.open.push(Scope {
            flags: flags | self.flags() & ScopeFlags::StrictMode,
            references: self.references.len() as u32,
            declarations: self.declarations.len(),
            hoisted: self.hoisted.len(),
        });
    }

    /// The defaults of a function's parameters do not see what its body declares.
    pub(super) fn start_body(&mut self) {
        if let Some(function) = self.open.last_mut() {
            function.references = self.references.len() as u32;
        }
    }

    pub(super) fn refer(&mut self, name: &'a IdentifierReference<'a>, meanings: SymbolFlags, is_write: bool) {
        let number = self.number(name.name) as usize;
        let earlier = std::mem::replace(&mut self.names[number].waiting, self.references.len() as u32 + 1);
        name.reference_id.set(None);
        self.references.push(Reference { slot: &name.reference_id, meanings, is_write, earlier });
    }

    pub(super) fn declare(
        &mut self,
        (name, span): (Ident<'a>, Span),
        slot: Option<&'a Cell<Option<SymbolId>>>,
        flags: SymbolFlags,
        is_hoisted: bool,
    ) {
        let name = self.number(name);
        let Some(scope) = self.open.last() else { return };
        let list = if is_hoisted && !holds_hoisted(scope.flags) { &mut self.hoisted } else { &mut self.declarations };
        list.push(Declaration { name, span, flags, slot, references: scope.references });
    }

    pub(super) fn leave(&mut self) {
        let Some(scope) = self.open.pop() else { return };
        if holds_hoisted(scope.flags) && self.hoisted.len() > scope.hoisted {
            let hoisted = self.hoisted.drain(scope.hoisted..);
            self.declarations.extend(hoisted.map(|it| Declaration { references: scope.references, ..it }));
            self.declarations[scope.declarations..].sort_by_key(|it| it.span.start);
        } else if scope.flags.is_catch_clause() {
            // In `catch (error) { var error = 1 }`, one name is declared in the function and assigned in the clause.
            let is_shared =
                |it: &mut Declaration<'_>| self.hoisted[scope.hoisted..].iter().any(|var| var.name == it.name);
            let shared: Vec<_> = self.declarations.extract_if(scope.declarations.., is_shared).collect();
            self.hoisted.extend(shared);
        }
        if self.declarations.len() > scope.declarations {
            self.make_symbols(&scope);
        }
    }

    fn make_symbols(&mut self, scope: &Scope) {
        let level = match scope.flags {
            flags if flags.is_top() => Level::Module,
            flags if flags.is_ts_module_block() => Level::Namespace,
            _ => Level::Local,
        };
        let first = self.symbols.len();
        for Declaration { name, span, flags, slot, references } in self.declarations.drain(scope.declarations..) {
            let name = &mut self.names[name as usize];
            let earlier = name.symbol.filter(|symbol| symbol.index() >= first);
            let id = *name.symbol.insert(earlier.unwrap_or_else(|| {
                self.symbols.push(Symbol { flags, span, level, is_redeclared: false, uses: Uses::default() });
                SymbolId::from_usize(self.symbols.len() - 1)
            }));
            slot.into_iter().for_each(|slot| slot.set(Some(id)));
            let symbol = &mut self.symbols[id.index()];
            symbol.is_redeclared = earlier.is_some();
            if symbol.is_redeclared && symbol.flags.contains(flags) {
                continue;
            }
            symbol.flags |= flags;

            // The references that go on waiting are linked to each other, past those that are settled.
            let (mut next, mut later) = (name.waiting, END);
            while next > references {
                let Reference { slot, meanings, is_write, earlier } = self.references[next as usize - 1];
                if meanings.intersects(flags) {
                    slot.set(Some(ReferenceId::from_usize(id.index())));
                    symbol.uses.add(is_write);
                    match later {
                        END => name.waiting = earlier,
                        _ => self.references[later as usize - 1].earlier = earlier,
                    }
                } else {
                    later = next;
                }
                next = earlier;
            }
        }
    }

    fn uses_of_global(&self, name: &'a str) -> Uses {
        let mut uses = Uses::default();
        let mut next = self.numbers.get(&Ident::from(name)).map_or(END, |&it| self.names[it as usize].waiting);
        while next != END {
            let reference = &self.references[next as usize - 1];
            uses.add(reference.is_write);
            next = reference.earlier;
        }
        uses
    }

    pub(super) fn finish(self, rarities: Rarities<'a>) -> Symbols<'a> {
        let [module, exports, arguments] = ["module", "exports", "arguments"].map(|name| self.uses_of_global(name));
        Symbols { all: self.symbols, references: self.references.len(), module, exports, arguments, rarities }
    }
}

impl Uses {
    fn add(&mut self, is_write: bool) {
        self.all += 1;
        self.writes += usize::from(is_write);
    }
}
