//! Whether an edit can alter the types that a file gives to others.

use anyhow::Result;
use oxc_ast::ast::{
    ArrowFunctionExpression, ClassBody, Function, Program, Statement, TSInterfaceBody, TSType, VariableDeclarator,
};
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
    differs_in(versions, change, dialect, without_bodies)
}

/// Whether an edit to a declaration file can alter the value of a `const enum`.
pub(super) fn has_other_constants(versions: &Versions<'_>, change: &Change) -> bool {
    differs_in(versions, change, Dialect::Declarations, constants).unwrap_or(true)
}

fn differs_in(
    versions: &Versions<'_>,
    change: &Change,
    dialect: Dialect,
    part: fn(&Program<'_>) -> String,
) -> Result<bool> {
    let declared = |side: Side| -> Result<_> {
        let bytes = change.file(side).map(|file| versions.modules[side].snapshot().read(file)).transpose()?;
        Ok(bytes.and_then(|bytes| syntax::parse(&bytes, dialect, part).ok()))
    };
    let differs = declared(Side::Base)?.zip(declared(Side::Head)?).is_none_or(|(old, new)| old != new);
    Ok(differs || versions.is_supposed(&change.path))
}

/// The text, less the bodies from which no type is inferred, and the helpers that only those use.
fn without_bodies(program: &Program<'_>) -> String {
    let mut bodies = Bodies::default();
    bodies.visit_program(program);
    let declared = without(program, bodies.spans.clone());
    // All that a script declares is global.
    if program.body.iter().any(Statement::is_module_declaration) {
        let is_unused = |name: &str| memchr::memmem::find_iter(declared.as_bytes(), name).nth(1).is_none();
        bodies
            .spans
            .extend(program.body.iter().filter(|it| private_name(it).is_some_and(is_unused)).map(GetSpan::span));
    }
    without(program, bodies.spans)
}

/// The one name that a statement declares and does not export.
fn private_name<'a>(statement: &Statement<'a>) -> Option<&'a str> {
    let name = match statement {
        Statement::FunctionDeclaration(it) => it.id.as_ref()?,
        Statement::VariableDeclaration(it) if it.declarations.len() == 1 => {
            it.declarations[0].id.get_binding_identifier()?
        }
        _ => return None,
    };
    Some(name.name.as_str())
}

/// The text, less the types, which give no enum its value.
fn constants(program: &Program<'_>) -> String {
    let mut types = Types::default();
    types.visit_program(program);
    without(program, types.0)
}

/// The text without the `spans`, and without the comments that the compiler passes over.
fn without(program: &Program<'_>, mut spans: Vec<Span>) -> String {
    let is_directive =
        |text: &str| text.starts_with("///") || ["@ts-", "@jsx", "@internal"].iter().any(|it| text.contains(it));
    let comments = program.comments.iter().map(|it| it.span);
    spans.extend(comments.filter(|it| !is_directive(it.source_text(program.source_text))));
    spans.sort_unstable_by_key(|it| it.start);
    let (mut text, mut from) = (String::new(), 0);
    for span in spans.into_iter().chain([Span::empty(program.source_text.len() as u32)]) {
        text.push_str(program.source_text.get(from..span.start as usize).unwrap_or_default());
        from = from.max(span.end as usize);
    }
    Vec::from_iter(text.lines().map(str::trim_end).filter(|line| !line.is_empty())).join("\n")
}

#[derive(Default)]
struct Types(Vec<Span>);

impl<'a> Visit<'a> for Types {
    fn visit_ts_interface_body(&mut self, it: &TSInterfaceBody<'a>) {
        self.0.push(it.span);
    }

    fn visit_class_body(&mut self, it: &ClassBody<'a>) {
        self.0.push(it.span);
    }

    fn visit_ts_type(&mut self, it: &TSType<'a>) {
        self.0.push(it.span());
    }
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
