//! Which statements and class members are elements, and what they are called.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

use super::Kind;

const LONGEST_NAME: usize = 70;

pub(super) struct Description<'s, 'a> {
    pub kind: Kind,
    pub name: String,
    pub declares: Vec<&'s BindingIdentifier<'a>>,
}

fn unnamed<'s, 'a>(kind: Kind, text: &str) -> Description<'s, 'a> {
    Description { kind, name: first_words(text), declares: Vec::new() }
}

fn declaring<'s, 'a>(
    kind: Kind,
    identifiers: impl IntoIterator<Item = &'s BindingIdentifier<'a>>,
) -> Description<'s, 'a> {
    let declares: Vec<_> = identifiers.into_iter().collect();
    let names: Vec<_> = declares.iter().map(|it| it.name.as_str()).collect();
    Description { kind, name: if names.is_empty() { "default".to_owned() } else { names.join(", ") }, declares }
}

fn first_words(text: &str) -> String {
    let line = text.lines().next().unwrap_or_default().trim_end_matches([' ', '{', ';']);
    match line.char_indices().nth(LONGEST_NAME) {
        Some((end, _)) => format!("{}…", &line[..end]),
        None => line.to_owned(),
    }
}

/// Every statement of a module or a namespace is an element.
pub(super) fn outer<'s, 'a>(statement: &'s Statement<'a>, source: &str) -> Description<'s, 'a> {
    let text = statement.span().source_text(source);
    let known = match statement {
        Statement::ImportDeclaration(it) => Some(unnamed(Kind::Import, &it.source.value)),
        Statement::ExportAllDeclaration(it) => Some(unnamed(Kind::Export, &format!("* from {}", it.source.value))),
        Statement::ExportFromDeclaration(it) => Some(unnamed(Kind::Export, &format!("from {}", it.source.value))),
        Statement::ExportNamedDeclaration(_) => Some(unnamed(Kind::Export, "list")),
        Statement::ExportDeclaration(it) => declaration(&it.declaration),
        Statement::ExportDefaultDeclaration(it) => Some(match &it.declaration {
            ExportDefaultDeclarationKind::FunctionDeclaration(it) => declaring(Kind::Function, &it.id),
            ExportDefaultDeclarationKind::ClassDeclaration(it) => declaring(Kind::Class, &it.id),
            ExportDefaultDeclarationKind::TSInterfaceDeclaration(it) => declaring(Kind::Type, [&it.id]),
            _ => declaring(Kind::Variable, []),
        }),
        _ => match required(statement) {
            Some((specifier, _)) => Some(unnamed(Kind::Import, specifier)),
            None => statement.as_declaration().and_then(declaration).or_else(|| test(statement, source)),
        },
    };
    known.unwrap_or_else(|| unnamed(Kind::Statement, text))
}

/// Inside other code, only functions, classes and tests are.
pub(super) fn inner<'s, 'a>(statement: &'s Statement<'a>, source: &str) -> Option<Description<'s, 'a>> {
    let declared = statement.as_declaration().and_then(declaration);
    declared.filter(|it| matches!(it.kind, Kind::Function | Kind::Class)).or_else(|| test(statement, source))
}

fn declaration<'s, 'a>(declaration: &'s Declaration<'a>) -> Option<Description<'s, 'a>> {
    Some(match declaration {
        Declaration::FunctionDeclaration(it) => declaring(Kind::Function, &it.id),
        Declaration::ClassDeclaration(it) => declaring(Kind::Class, &it.id),
        Declaration::TSEnumDeclaration(it) => declaring(Kind::Enum, [&it.id]),
        Declaration::TSInterfaceDeclaration(it) => declaring(Kind::Type, [&it.id]),
        Declaration::TSTypeAliasDeclaration(it) => declaring(Kind::Type, [&it.id]),
        Declaration::TSNamespaceDeclaration(it) => declaring(Kind::Namespace, [&it.id]),
        Declaration::VariableDeclaration(it) => {
            let value = it.declarations.first().and_then(|it| it.init.as_ref()).map(Expression::get_inner_expression);
            let kind = match value {
                Some(Expression::ClassExpression(_)) => Kind::Class,
                Some(value) if value.is_function() => Kind::Function,
                _ => Kind::Variable,
            };
            declaring(kind, it.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()))
        }
        _ => return None,
    })
}

/// The specifier and the pattern of `const pattern = require('specifier')`.
pub(super) fn required<'s, 'a>(statement: &'s Statement<'a>) -> Option<(&'s str, &'s BindingPattern<'a>)> {
    let Statement::VariableDeclaration(declaration) = statement else { return None };
    let [declarator] = declaration.declarations.as_slice() else { return None };
    let Expression::CallExpression(call) = declarator.init.as_ref()?.get_inner_expression() else { return None };
    Some((call.common_js_require()?.value.as_str(), &declarator.id))
}

/// `it('title', ...)`, also through `.skip` or `.each(...)`.
fn test<'s, 'a>(statement: &'s Statement<'a>, source: &str) -> Option<Description<'s, 'a>> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let Expression::CallExpression(call) = &statement.expression else { return None };
    let (mut callee, mut is_suite) = (&call.callee, false);
    let kind = loop {
        callee = match callee {
            Expression::CallExpression(it) => &it.callee,
            Expression::TaggedTemplateExpression(it) => &it.tag,
            Expression::StaticMemberExpression(it) => {
                is_suite |= it.property.name == "describe";
                &it.object
            }
            Expression::Identifier(it) => match it.name.as_str() {
                "it" | "test" | "specify" | "bench" if !is_suite => break Kind::Test,
                "test" | "describe" | "suite" => break Kind::Suite,
                _ => return None,
            },
            _ => return None,
        }
    };
    let [title, _, ..] = call.arguments.as_slice() else { return None };
    let title = match title {
        Argument::StringLiteral(it) => it.value.as_str(),
        other => other.span().source_text(source).trim_matches('`'),
    };
    Some(unnamed(kind, title))
}

pub(super) fn member<'s, 'a>(element: &'s ClassElement<'a>, source: &str) -> Option<Description<'s, 'a>> {
    let (kind, key) = match element {
        ClassElement::MethodDefinition(it) => (Kind::Method, &it.key),
        ClassElement::PropertyDefinition(it) if it.value.as_ref().is_some_and(Expression::is_function) => {
            (Kind::Method, &it.key)
        }
        ClassElement::PropertyDefinition(it) => (Kind::Field, &it.key),
        ClassElement::AccessorProperty(it) => (Kind::Field, &it.key),
        _ => return None,
    };
    let name = key.static_name().unwrap_or_else(|| key.span().source_text(source).into());
    Some(unnamed(kind, &name))
}

/// The block of the function that a call such as `test(title, () => { … })` ends with.
pub(super) fn callback_block(statement: &Statement<'_>) -> Option<Span> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let Expression::CallExpression(call) = &statement.expression else { return None };
    match call.arguments.last()? {
        Argument::FunctionExpression(it) => it.body.as_ref().map(|body| body.span),
        Argument::ArrowFunctionExpression(it) if let ArrowFunctionBody::FunctionBody(body) = &it.body => {
            Some(body.span)
        }
        _ => None,
    }
}
