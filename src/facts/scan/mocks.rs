//! `vi.mock` and its kin.

use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::locals::plain_symbol;
use crate::facts::ast::{
    Uncast, argument, as_member, first_identifier, is_function, last_name, parameters_of, static_name, string_value,
};
use crate::facts::symbol_of;
use crate::facts::{ImportId, Name, NodeFlags, NodeKind, Ref, Referent, RequestKind, Usage};

/// The real modules that factories spread into their mocks. Whoever imports a name of such a mock is linked to the
/// real export already, so the factory itself uses only what it names.
#[derive(Default)]
pub(super) struct Originals {
    /// The expressions that load one, and those that are spread.
    passed_on: Vec<Span>,
    /// The classes that stand in for some of their exports.
    stand_ins: Vec<Span>,
    /// The constants that hold one.
    holders: Vec<(SymbolId, ImportId)>,
}

impl Originals {
    pub(super) fn is_passed_on(&self, value: &Expression<'_>) -> bool {
        !self.passed_on.is_empty() && self.passed_on.contains(&value.span())
    }
}

impl<'a> Scanner<'_, 'a> {
    /// Whether a value goes only to those who import a mock, and who are linked to the real module.
    pub(super) fn stays_in_mock(&self, value: &Expression<'_>) -> bool {
        self.originals.is_passed_on(value)
            || !self.originals.stand_ins.is_empty() && self.originals.stand_ins.contains(&value.span())
    }

    /// `Font: class extends original.Font {}`. Any of its own methods may be called where the real class escapes, and
    /// those that it inherits are opened there.
    fn note_stand_in(&mut self, export: &'a ObjectProperty<'a>, original: SymbolId, statements: &'a [Statement<'a>]) {
        let Expression::ClassExpression(class) = &export.value else { return };
        let symbol = |value: &Expression<'a>| symbol_of(value.get_identifier_reference()?);
        let written = class.heritage.as_ref().map(|it| &it.expression);
        let parent =
            written.and_then(|it| as_member(symbol(it).and_then(|it| constant_among(statements, it)).unwrap_or(it)));
        let is_real = |it: &MemberExpression<'a>| {
            symbol(it.object()) == Some(original)
                && it.static_property_name().is_some_and(|key| export.key.is_specific_static_name(key))
        };
        let Some(&id) = self.outline.nested_classes.get(&class.span.start).filter(|_| parent.is_some_and(is_real))
        else {
            return;
        };
        let instance = self.outline.tables.classes[id.index()].instance;
        for draft in
            self.outline.drafts.iter_mut().filter(|it| it.node.parent == instance && it.node.kind == NodeKind::METHOD)
        {
            draft.node.flags |= NodeFlags::IMPLICIT;
        }
        self.originals.stand_ins.push(class.span);
    }

    pub(super) fn mock(&mut self, helper: &str, call: &'a CallExpression<'a>, first: &'a Expression<'a>) -> bool {
        let source = if let Expression::ImportExpression(import) = first { &import.source } else { first };
        let factory = argument(&call.arguments, 1).filter(|it| !matches!(it, Expression::ObjectExpression(_)));
        let (mock, mut uses_actual) = match helper {
            "mock" | "doMock" | "unstable_mockModule" | "setMock" | "module" => match factory {
                Some(factory) => (Some(RequestKind::MOCK_FACTORY), !is_function(factory) || takes_arguments(factory)),
                None => (Some(RequestKind::MOCK), false),
            },
            "importMock" | "requireMock" | "createMockFromModule" | "genMockFromModule" => {
                (Some(RequestKind::MOCK), true)
            }
            "importActual" | "requireActual" => (None, true),
            "unmock" | "doUnmock" | "dontMock" => return string_value(source).is_some(),
            _ => return false,
        };
        if let (Some(kind), Some(specifier)) = (mock, string_value(source)) {
            self.load_whole(specifier, kind, call.span.start);
            uses_actual &= !factory.is_some_and(|factory| self.note_spread_original(specifier, factory));
        }
        if uses_actual || string_value(source).is_none() {
            self.dynamic_load(source, call.span.end);
        }
        true
    }

    /// `async (original) => ({ ...(await original()), log })`. True if that is all that the factory does with its parameter.
    fn note_spread_original(&mut self, specifier: &str, factory: &'a Expression<'a>) -> bool {
        let Some((statements, Expression::ObjectExpression(result))) = body_and_result(factory) else { return false };
        let Some(ObjectPropertyKind::SpreadProperty(spread)) = result.properties.first() else { return false };
        let holder = spread.argument.get_identifier_reference().and_then(symbol_of);
        let load = match holder {
            Some(symbol) => constant_among(statements, symbol),
            None => Some(&spread.argument),
        };
        let Some((load, call)) = load.and_then(|load| Some((load, awaited_call(load)?))) else { return false };
        let parameter = parameters_of(factory).and_then(|it| plain_symbol(&it.items.first()?.pattern));
        let callee = call.callee.uncast().get_identifier_reference();
        let is_parameter = parameter.is_some_and(|symbol| {
            callee.and_then(symbol_of) == Some(symbol) && self.outline.symbols[symbol].uses.all == 1
        });
        let is_actual = matches!(test_helper(&call.callee), Some("importActual" | "requireActual"))
            && argument(&call.arguments, 0).and_then(string_value) == Some(specifier);
        if is_parameter || is_actual {
            let import = self.load(specifier, RequestKind::DYNAMIC, call.span.start);
            self.add_ref(Ref::new(Referent::Import(import), &[], Usage::DEFINITION));
            self.loaded.insert(call.span.end, import);
            self.originals.passed_on.extend([load.span(), spread.argument.span()]);
            self.originals.holders.extend(holder.map(|symbol| (symbol, import)));
            if let Some(holder) = holder.filter(|_| specifier.starts_with('.')) {
                result
                    .properties
                    .iter()
                    .filter_map(|it| it.as_property())
                    .for_each(|it| self.note_stand_in(it, holder, statements));
            }
        }
        is_parameter
    }

    pub(super) fn use_original(&mut self, symbol: SymbolId, path: &[Name], usage: Usage) {
        if let Some(&(_, import)) = self.originals.holders.iter().find(|(holder, _)| *holder == symbol) {
            self.add_ref(Ref::new(Referent::Import(import), path, usage));
            if path.is_empty() {
                self.hand_over(import);
            }
        }
    }
}

/// A function's statements, and what the last of them returns.
fn body_and_result<'a>(function: &'a Expression<'a>) -> Option<(&'a [Statement<'a>], &'a Expression<'a>)> {
    let body = match function.uncast() {
        Expression::ArrowFunctionExpression(it) => match &it.body {
            ArrowFunctionBody::FunctionBody(body) => body,
            value => return Some((&[], value.as_expression()?.uncast())),
        },
        Expression::FunctionExpression(it) => it.body.as_ref()?,
        _ => return None,
    };
    let Statement::ReturnStatement(last) = body.statements.last()? else { return None };
    Some((&body.statements, last.argument.as_ref()?.uncast()))
}

fn constant_among<'a>(statements: &'a [Statement<'a>], symbol: SymbolId) -> Option<&'a Expression<'a>> {
    statements.iter().find_map(|statement| match statement {
        Statement::VariableDeclaration(it) if it.kind.is_const() => {
            it.declarations.iter().find(|it| plain_symbol(&it.id) == Some(symbol))?.init.as_ref()
        }
        _ => None,
    })
}

fn awaited_call<'a>(value: &'a Expression<'a>) -> Option<&'a CallExpression<'a>> {
    match value.uncast() {
        Expression::AwaitExpression(it) => awaited_call(&it.argument),
        Expression::CallExpression(call) => Some(call),
        _ => None,
    }
}

/// The method in `vi.method`, `jest.method` or `mock.module`, also at the end of a chain of such calls.
pub(super) fn test_helper<'a>(callee: &Expression<'a>) -> Option<&'a str> {
    let member = as_member(callee)?;
    let method = static_name(member)?;
    let is_helper = match member.object().uncast() {
        Expression::CallExpression(chained) => first_identifier(&chained.callee).is_some_and(|it| it.name == "jest"),
        object => match last_name(object)? {
            "vi" | "vitest" | "jest" => true,
            name => name == "mock" && method == "module",
        },
    };
    is_helper.then_some(method)
}

/// A mock factory's parameter loads the real module.
fn takes_arguments(factory: &Expression<'_>) -> bool {
    match factory {
        Expression::ArrowFunctionExpression(it) => it.params.has_parameter(),
        Expression::FunctionExpression(it) => it.params.has_parameter(),
        _ => true,
    }
}
