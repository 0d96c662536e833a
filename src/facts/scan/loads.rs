//! Calls that load modules: `import()`, `require`, mocks, globs and configured loaders.

use oxc_ast::ast::{CallExpression, Expression, ObjectPropertyKind};
use oxc_ast_visit::VisitJs;
use oxc_span::GetSpan;

use super::Scanner;
use super::strings::HOLE;
use crate::facts::ast::{argument, as_member, first_identifier, is_function, is_member_of, last_name, string_value};
use crate::facts::{
    ImportId, Name, NodeFlags, Pattern, PatternFlags, Ref, Referent, RequestFlags, RequestId, RequestKind, Usage,
};
use crate::syntax::Dialect;

impl<'a> Scanner<'_, 'a> {
    /// Records an expression whose value is a module that it names: `require('a')`, `await import('a')`.
    pub(super) fn load_in(&mut self, value: &Expression<'a>) -> Option<ImportId> {
        match value {
            Expression::CallExpression(call) if call.arguments.len() == 1 => {
                let specifier = string_value(argument(&call.arguments, 0)?)?;
                let kind = match self.outline.is_require(&call.callee) {
                    true if self.uncertain == 0 => RequestKind::REQUIRED,
                    true => RequestKind::DYNAMIC,
                    false if test_helper(&call.callee) == Some("requireActual") => RequestKind::DYNAMIC,
                    false => return None,
                };
                self.use_value(&call.callee, Usage::CALL);
                let import = self.load(specifier, kind, call.span.start);
                if kind == RequestKind::REQUIRED {
                    self.outline.flag(self.node, NodeFlags::REQUIRES);
                    self.outline.loads.insert(call.span.end, import);
                }
                Some(import)
            }
            Expression::AwaitExpression(it) => match it.argument.get_inner_expression() {
                Expression::ImportExpression(import) => {
                    Some(self.load(string_value(&import.source)?, RequestKind::DYNAMIC, import.span.start))
                }
                _ => None,
            },
            _ => None,
        }
    }

    fn load(&mut self, specifier: &str, kind: RequestKind, at: u32) -> ImportId {
        let request = self.outline.request(specifier, kind, RequestFlags::LOADS, at);
        self.outline.import(request, Name::NONE, Name::NONE)
    }

    /// Narrows the request that was made last.
    fn add_pattern(&mut self, text: &str, flags: PatternFlags) -> &mut Pattern {
        let tables = &mut self.outline.tables;
        let (request, text) = (RequestId::new(tables.requests.len() - 1), tables.text(text));
        tables.patterns.push_mut(Pattern { request, text, flags, ..bytemuck::Zeroable::zeroed() })
    }

    fn load_whole(&mut self, specifier: &str, kind: RequestKind, at: u32) {
        let import = self.load(specifier, kind, at);
        self.add_ref(Ref::new(Referent::Import(import), &[], Usage::empty()));
    }

    /// A load whose path may be computed, in part or wholly.
    pub(super) fn dynamic_load(&mut self, source: &Expression<'a>) -> Option<ImportId> {
        let at = source.span().start;
        if let Some(specifier) = string_value(source) {
            return Some(self.load(specifier, RequestKind::DYNAMIC, at));
        }
        if let Expression::ConditionalExpression(choice) = source.get_inner_expression() {
            self.visit_expression(&choice.test);
            for branch in [&choice.consequent, &choice.alternate] {
                let import = self.dynamic_load(branch);
                import.into_iter().for_each(|it| self.add_ref(Ref::new(Referent::Import(it), &[], Usage::empty())));
            }
            return None;
        }
        let outer = self.strings;
        self.strings.is_composed = true;
        self.visit_expression(source);
        self.strings = outer;
        let mut sketch = self.sketch(source).text;
        // A computed query or fragment loads the same file afresh. Elsewhere than after a script, `#` is part of a name.
        let fragment = sketch.rfind('#').filter(|&at| Dialect::of_path(&sketch[..at]).is_some());
        if let Some(query) = sketch.find('?').or(fragment).filter(|&at| at > 0 && sketch[at..].contains(HOLE)) {
            sketch.truncate(query);
        }
        match (sketch.split_once(HOLE), sketch.rsplit_once(HOLE)) {
            (Some((start, _)), Some((_, end))) if start.contains('/') => {
                let import = self.load(start, RequestKind::PARTIAL, at);
                self.add_pattern(end, PatternFlags::empty());
                Some(import)
            }
            (Some(_), _) => {
                // What a configured loader loads is known from its callers.
                if !self.outline.options.module_loaders.contains(&self.outline.drafts[self.node.index()].node.name) {
                    self.outline.flag(self.node, NodeFlags::LOADS_UNKNOWN);
                }
                self.note_composed_path(source);
                None
            }
            (None, _) => Some(self.load(&sketch, RequestKind::DYNAMIC, at)),
        }
    }

    /// Records any other call that names modules, and scans it. False for an ordinary call.
    pub(super) fn other_load(&mut self, call: &CallExpression<'a>) -> bool {
        let (Some(first), Some(name)) = (argument(&call.arguments, 0), last_name(&call.callee)) else { return false };
        let on_import_meta = as_member(&call.callee).is_some_and(|it| matches!(it.object(), Expression::ImportMeta(_)));
        let is_loader = self.outline.options.module_loaders.contains(&Name::of(name))
            || self.outline.is_require(&call.callee)
            || name == "resolve"
                && (on_import_meta || as_member(&call.callee).is_some_and(|it| self.outline.is_require(it.object())));
        let handled = match test_helper(&call.callee) {
            Some(helper) => self.mock(helper, call, first),
            None if is_loader => {
                let import = self.dynamic_load(first);
                import.into_iter().for_each(|it| self.add_ref(Ref::new(Referent::Import(it), &[], Usage::empty())));
                true
            }
            None if on_import_meta && matches!(name, "glob" | "globEager") => self.glob(call, first),
            None if is_member_of(&call.callee, "require", "context") => self.context(call, first),
            None => false,
        };
        if handled {
            self.use_value(&call.callee, Usage::CALL);
            call.arguments.iter().skip(1).for_each(|argument| self.visit_argument(argument));
        }
        handled
    }

    fn mock(&mut self, helper: &str, call: &CallExpression<'a>, first: &Expression<'a>) -> bool {
        let source = if let Expression::ImportExpression(import) = first { &import.source } else { first };
        let factory = argument(&call.arguments, 1).filter(|it| !matches!(it, Expression::ObjectExpression(_)));
        let (mock, uses_actual) = match helper {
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
        }
        if uses_actual || string_value(source).is_none() {
            let import = self.dynamic_load(source);
            import.into_iter().for_each(|it| self.add_ref(Ref::new(Referent::Import(it), &[], Usage::empty())));
        }
        true
    }

    fn glob(&mut self, call: &CallExpression<'a>, first: &Expression<'a>) -> bool {
        let patterns: Option<Vec<_>> = match first {
            Expression::ArrayExpression(list) => {
                list.elements.iter().map(|it| string_value(it.as_expression()?)).collect()
            }
            single => string_value(single).map(|pattern| vec![pattern]),
        };
        let Some(patterns) = patterns else {
            self.outline.flag(self.node, NodeFlags::LOADS_UNKNOWN);
            return false;
        };
        let option = |name: &str| match argument(&call.arguments, 1)? {
            Expression::ObjectExpression(options) => options.properties.iter().find_map(|it| match it {
                ObjectPropertyKind::ObjectProperty(it) if it.key.is_specific_static_name(name) => Some(&it.value),
                _ => None,
            }),
            _ => None,
        };
        let base = self.outline.tables.text(option("base").and_then(string_value).unwrap_or("."));
        let flags =
            if option("query").or(option("as")).is_some() { PatternFlags::BYTES } else { PatternFlags::empty() };
        self.load_whole("", RequestKind::GLOB, call.span.start);
        for pattern in patterns {
            self.add_pattern(pattern, flags).base = base;
        }
        true
    }

    fn context(&mut self, call: &CallExpression<'a>, first: &Expression<'a>) -> bool {
        let Some(folder) = string_value(first) else { return false };
        let is_flat = matches!(argument(&call.arguments, 1), Some(Expression::BooleanLiteral(it)) if !it.value);
        let (pattern, flags) = match argument(&call.arguments, 2) {
            Some(Expression::RegExpLiteral(it)) => (it.regex.pattern.text.as_str(), it.regex.flags.to_string()),
            _ => ("", String::new()),
        };
        let depth = if is_flat { PatternFlags::FLAT } else { PatternFlags::empty() };
        self.load_whole(folder, RequestKind::CONTEXT, call.span.start);
        self.add_pattern(pattern, depth).regex_flags = self.outline.tables.text(&flags);
        true
    }
}

/// The method in `vi.method`, `jest.method` or `mock.module`, also at the end of a chain of such calls.
fn test_helper<'a>(callee: &Expression<'a>) -> Option<&'a str> {
    let member = as_member(callee)?;
    let method = member.static_property_name()?;
    let is_helper = match member.object().get_inner_expression() {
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
