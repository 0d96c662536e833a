//! Finds the keys that code takes from a JSON file that it reads: `JSON.parse(readFileSync(path)).version`.

use std::ops::Range;

use oxc_ast::ast::{BindingPattern, Expression};
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::locals::plain_symbol;
use super::references::static_keys;
use crate::facts::ast::{Uncast, argument, as_member, is_member_of, last_name};
use crate::facts::{Name, PathUse, PathValue, Referent, Usage};

/// The rows of one read, and what is taken from its result. [`Name::NONE`] is all of it.
pub(super) struct Parsed {
    rows: Range<usize>,
    holder: Option<Holder>,
    keys: Vec<Name>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Holder {
    Variable(SymbolId),
    Node(crate::facts::LocalId),
}

/// The name of the function that an expression calls, through `await` and `toString()`.
fn called<'a>(value: &Expression<'a>) -> Option<&'a str> {
    match value.uncast() {
        Expression::AwaitExpression(it) => called(&it.argument),
        Expression::CallExpression(call) if last_name(&call.callee) == Some("toString") => {
            called(as_member(&call.callee)?.object())
        }
        Expression::CallExpression(call) => last_name(&call.callee),
        _ => None,
    }
}

fn is_parsed_file(value: &Expression<'_>) -> bool {
    match value.uncast() {
        Expression::CallExpression(call) if is_member_of(&call.callee, "JSON", "parse") => {
            call.arguments.len() == 1
                && matches!(argument(&call.arguments, 0).and_then(called), Some("readFile" | "readFileSync"))
        }
        other => matches!(called(other), Some("readJson" | "readJsonSync" | "readJSON" | "readJSONSync")),
    }
}

impl<'a> Scanner<'_, 'a> {
    /// `value` has just been scanned, and its paths start at the row `first`.
    pub(super) fn note_parsed(&mut self, value: &Expression<'a>, first: usize, holder: Option<Holder>, keys: &[Name]) {
        let rows = first..self.outline.tables.paths.len();
        if !rows.is_empty() && is_parsed_file(value) {
            self.parsed.push(Parsed { rows, holder, keys: keys.to_vec() });
        }
    }

    /// The same for `const pattern = value`.
    pub(super) fn note_parsed_into(&mut self, pattern: &BindingPattern<'a>, value: &Expression<'a>, first: usize) {
        match (pattern, plain_symbol(pattern)) {
            _ if first == self.outline.tables.paths.len() => {}
            (BindingPattern::ObjectPattern(object), _) => {
                static_keys(object).into_iter().for_each(|keys| self.note_parsed(value, first, None, &keys));
            }
            (_, Some(symbol)) if self.outline.referent_of(symbol).is_none() && !self.paths.was_used(symbol) => {
                self.note_parsed(value, first, Some(Holder::Variable(symbol)), &[]);
            }
            _ => {}
        }
    }

    pub(super) fn note_taken_key(&mut self, symbol: SymbolId, path: &[Name]) {
        for parsed in self.parsed.iter_mut().filter(|it| it.holder == Some(Holder::Variable(symbol))) {
            parsed.keys.push(path.first().copied().unwrap_or_default());
        }
    }

    pub(super) fn narrow_parsed_reads(&mut self) {
        let rows = &mut self.outline.tables.paths;
        for Parsed { rows: own, holder, mut keys } in std::mem::take(&mut self.parsed) {
            if let Some(Holder::Node(node)) = holder {
                let uses = self.refs.iter().map(|(_, it)| it).filter(|it| it.referent() == Referent::Node(node));
                let reads = uses.filter(|it| it.usage != Usage::DEFINITION || !it.path().is_empty());
                keys.extend(reads.map(|it| it.path().first().copied().unwrap_or_default()));
            }
            keys.sort_unstable();
            keys.dedup();
            let Some((&first, others)) = keys.split_first().filter(|(first, _)| **first != Name::NONE) else {
                continue;
            };
            for index in own {
                let row = rows[index];
                if row.usage == PathUse::READ {
                    rows[index].key = first;
                    rows.extend(others.iter().map(|&key| PathValue { key, ..row }));
                }
            }
        }
    }
}
