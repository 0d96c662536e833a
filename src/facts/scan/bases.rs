//! Follows a folder into a function of the same module that only makes paths from it.
//!
//! With `function page(base) { return join(base, 'a.html') }`, `page(ROOT)` names one file, and not all of `ROOT`.

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::locals::plain_symbol;
use super::paths::Context;
use super::sketch::joins_paths;
use crate::facts::ast::{argument, string_value};
use crate::facts::outline::{Binding, Part};
use crate::facts::symbol_of;
use crate::facts::{Evidence, NodeFlags, PathUse, Piece, Referent};

impl<'a> Scanner<'_, 'a> {
    pub(super) fn note_bases(&mut self, callee: &'a Expression<'a>, arguments: &'a [Argument<'a>]) {
        let Some(function) = self.declared_function(callee) else { return };
        for (given, parameter) in arguments.iter().map_while(|it| it.as_expression()).zip(&function.params.items) {
            if !self.is_composed_path(self.written_out(given)) && !given.is_specific_id("__dirname") {
                continue;
            }
            let base = self.sketch(given);
            let is_stated = base.options.iter().all(|pieces| pieces.contains(&Piece::OwnFile));
            let symbol = plain_symbol(&parameter.pattern).filter(|_| is_stated);
            let Some(ends) = symbol.and_then(|symbol| self.ends_after(symbol, function)) else { continue };
            for end in ends {
                let mut path = base.clone();
                end.into_iter().for_each(|piece| path.push(piece));
                self.record(
                    &path,
                    given.span(),
                    Context { evidence: Evidence::MADE_AS_PATH, ..Context::of(PathUse::PASSED) },
                );
            }
        }
    }

    fn declared_function(&self, callee: &Expression<'a>) -> Option<&'a Function<'a>> {
        let Binding::Referent(Referent::Node(node)) =
            self.outline.resolve(callee.get_identifier_reference()?, self.node)
        else {
            return None;
        };
        let draft = &self.outline.drafts[node.index()];
        match draft.parts.last() {
            Some(&Part::Function(it)) if !draft.node.flags.contains(NodeFlags::REASSIGNED) => Some(it),
            _ => None,
        }
    }

    /// What the function puts after a parameter, if it does nothing else with it.
    fn ends_after(&self, parameter: SymbolId, function: &Function<'a>) -> Option<Vec<Vec<Piece<'a>>>> {
        let mut joins = Joins { scanner: self, parameter, ends: Vec::new(), has_arguments: false };
        joins.visit_function_body(function.body.as_ref()?);
        let uses = self.outline.symbols[parameter].uses.all;
        (joins.ends.len() == uses && !joins.has_arguments).then_some(joins.ends)
    }
}

struct Joins<'v, 's, 'a> {
    scanner: &'v Scanner<'s, 'a>,
    parameter: SymbolId,
    ends: Vec<Vec<Piece<'a>>>,
    /// `arguments[0]` is the parameter too.
    has_arguments: bool,
}

impl<'a> Joins<'_, '_, 'a> {
    fn is_parameter(&self, value: Option<&Expression<'a>>) -> bool {
        let name = value.and_then(|it| it.get_identifier_reference());
        name.and_then(symbol_of) == Some(self.parameter)
    }
}

impl<'a> VisitJs<'a> for Joins<'_, '_, 'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.has_arguments |= it.name == "arguments";
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        if self.is_parameter(argument(&it.arguments, 0)) && joins_paths(&it.callee, self.scanner.origin(&it.callee)) {
            let texts: Option<Vec<_>> =
                it.arguments[1..].iter().map(|part| string_value(part.as_expression()?)).collect();
            self.ends.extend(
                texts.map(|all| all.into_iter().flat_map(|text| [Piece::Text("/"), Piece::Text(text)]).collect()),
            );
        }
        walk_js::walk_call_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        if it.callee.is_specific_id("URL") && self.is_parameter(argument(&it.arguments, 1)) {
            let text = argument(&it.arguments, 0).and_then(string_value);
            self.ends.extend(text.map(|text| vec![Piece::Beside, Piece::Text(text)]));
        }
        walk_js::walk_new_expression(self, it);
    }
}
