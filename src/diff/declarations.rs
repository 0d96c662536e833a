//! Whether an edit can alter the types that a file gives to others.

use anyhow::Result;
use oxc_ast::ast::{ArrowFunctionExpression, Function, Program, VariableDeclarator};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use super::Versions;
use crate::basics::sides::Side;
use crate::snapshot::Change;
use crate::syntax::{self, Dialect};

pub(crate) fn declares_otherwise(versions: &Versions<'_>, change: &Change) -> Result<bool> {
    // In JavaScript, comments and assignments declare types.
    let Some(dialect @ (Dialect::TypeScript | Dialect::Tsx)) = Dialect::of_path(&change.path) else { return Ok(true) };
    let declared = |side: Side| -> Result<_> {
        let bytes = change.file(side).map(|file| versions.modules[side].snapshot().read(file)).transpose()?;
        Ok(bytes.and_then(|bytes| syntax::parse(&bytes, dialect, without_bodies).ok()))
    };
    let differs = declared(Side::Base)?.zip(declared(Side::Head)?).is_none_or(|(old, new)| old != new);
    Ok(differs || versions.is_supposed(&change.path))
}

/// The text, less the bodies from which no type is inferred.
fn without_bodies(program: &Program<'_>) -> String {
    let mut bodies = Bodies::default();
    bodies.visit_program(program);
    let (mut text, mut from) = (String::new(), 0);
    for body in bodies.spans {
        text.push_str(program.source_text.get(from..body.start as usize).unwrap_or_default());
        from = body.end as usize;
    }
    text + &program.source_text[from..]
}

#[derive(Default)]
struct Bodies {
    /// In order, and none inside another.
    spans: Vec<Span>,
    /// The code is part of the value of a variable that has a declared type.
    is_declared: bool,
}

impl<'a> Visit<'a> for Bodies {
    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let outer = std::mem::replace(&mut self.is_declared, it.type_annotation.is_some());
        walk::walk_variable_declarator(self, it);
        self.is_declared = outer;
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        match &it.body {
            Some(body) if it.return_type.is_some() || self.is_declared => self.spans.push(body.span),
            _ => walk::walk_function(self, it, flags),
        }
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        match it.return_type.is_some() || self.is_declared {
            true => self.spans.push(it.body.span()),
            false => walk::walk_arrow_function_expression(self, it),
        }
    }
}
