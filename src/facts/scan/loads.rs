//! Calls that load modules: `import()`, `require`, mocks, globs and configured loaders.

use oxc_ast::ast::{Argument, CallExpression, Expression, ObjectPropertyKind};
use oxc_ast_visit::VisitJs;
use oxc_span::GetSpan;

use super::Scanner;
use super::callee::Callee;
use super::mocks::test_helper;
use super::paths::Context;
use super::sketch::{Sketch, Trail, spelled};
use crate::facts::assets::specifiers_in;
use crate::facts::ast::{Uncast, argument, as_member, is_member_of, string_value};
use crate::facts::{
    FlowSource, FlowTarget, HOLE, ImportId, ModuleFlags, Name, NodeFlags, PathUse, Pattern, PatternFlags, Piece, Place,
    Ref, Referent, RequestFlags, RequestId, RequestKind, Usage, name_is,
};
use crate::syntax::Dialect;

/// Whether a property is named as one of a bundler's ways to add code to a module.
pub(super) fn adds_code(key: Name) -> bool {
    name_is!(key, "transform" | "load" | "process" | "jsxInject")
}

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
                self.note_anchored_load(self.alloc(call));
                let import = self.load(specifier, kind, call.span.start);
                self.loaded.insert(call.span.end, import);
                if kind == RequestKind::REQUIRED {
                    self.outline.flag(self.node, NodeFlags::REQUIRES);
                    self.outline.loads.insert(call.span.end, import);
                }
                Some(import)
            }
            Expression::AwaitExpression(it) => match it.argument.uncast() {
                Expression::ImportExpression(import) => {
                    let loaded = self.load(string_value(&import.source)?, RequestKind::DYNAMIC, import.span.start);
                    self.loaded.insert(import.span.end, loaded);
                    Some(loaded)
                }
                _ => None,
            },
            _ => None,
        }
    }

    pub(super) fn load(&mut self, specifier: &str, kind: RequestKind, at: u32) -> ImportId {
        let request = self.outline.request(specifier, kind, RequestFlags::LOADS, at);
        self.outline.import(request, Name::NONE, Name::NONE)
    }

    /// Narrows the request that was made last.
    fn add_pattern(&mut self, text: &str, flags: PatternFlags) -> &mut Pattern {
        let tables = &mut self.outline.tables;
        let (request, text) = (RequestId::new(tables.requests.len() - 1), tables.text(text));
        tables.patterns.push_mut(Pattern { request, text, flags, ..bytemuck::Zeroable::zeroed() })
    }

    pub(super) fn load_whole(&mut self, specifier: &str, kind: RequestKind, at: u32) -> ImportId {
        let import = self.load(specifier, kind, at);
        self.add_ref(Ref::new(Referent::Import(import), &[], Usage::empty()));
        import
    }

    /// Whoever gets a module in a way that is not followed may use its classes in any way.
    pub(super) fn hand_over(&mut self, import: ImportId) {
        let module = FlowSource::new(Place::VALUE, Referent::Import(import), Name::NONE);
        self.ledger.add(self.node, FlowTarget::anywhere(Place::HANDED_OVER, Name::NONE), &[module]);
    }

    /// A load whose path may be computed, in part or wholly. `end` is where the call ends.
    pub(super) fn dynamic_load(&mut self, source: &'a Expression<'a>, end: u32) {
        let (mut sketch, at) = (self.sketch_specifier(source), source.span());
        self.set_understood(&sketch);
        if string_value(source).is_none() {
            self.visit_expression(source);
        }
        let is_single = sketch.options.len() == 1;
        sketch.options.retain(|pieces| {
            let Some(specifier) = specifier(pieces) else { return true };
            match specifier.split_once(HOLE).zip(specifier.rsplit_once(HOLE)) {
                Some(((start, _), _)) if !start.trim_start_matches('/').contains('/') => return true,
                Some(((start, _), (_, end))) => {
                    let import = self.load_whole(start, RequestKind::PARTIAL, at.start);
                    self.add_pattern(end, PatternFlags::empty());
                    self.hand_over(import);
                }
                None => match self.load_whole(&specifier, RequestKind::DYNAMIC, at.start) {
                    import if is_single => _ = self.loaded.insert(end, import),
                    import => self.hand_over(import),
                },
            }
            false
        });
        self.record(&sketch, at, Context::of(PathUse::LOADED));
    }

    pub(super) fn unknown_load(&mut self, at: oxc_span::Span) {
        let mut sketch = Sketch::new();
        sketch.push(Piece::Unknown);
        self.record(&sketch, at, Context::of(PathUse::LOADED));
    }

    /// `Function('path', 'return import(path)')` keeps a load from the compiler. Other code may come from a file.
    pub(super) fn note_evaluated(&mut self, callee: &Callee<'a>, arguments: &[Argument<'a>]) {
        let name = callee.last;
        if matches!(name, "Function" | "eval" | "Script" | "compileFunction" | "_compile")
            || name.starts_with("runIn") && name.ends_with("Context")
        {
            // Evaluated text is as unseen as a package.
            self.names.push(Name::ANY_PACKAGE);
            match arguments.last().and_then(|it| string_value(it.as_expression()?)) {
                Some(code) if code.contains("import(") => self.unknown_load(callee.value.span()),
                _ => self.outline.tables.header.flags |= ModuleFlags::EVALUATES,
            }
        }
    }

    /// After `require = createRequire(anchor)`, a relative path starts beside the anchor.
    fn note_anchored_load(&mut self, call: &'a CallExpression<'a>) {
        if self.outline.is_require(&call.callee)
            && let Expression::CallExpression(made) = self.written_out(&call.callee)
            && let Some((anchor, specifier)) = argument(&made.arguments, 0).zip(argument(&call.arguments, 0))
            && spelled(&self.sketch(specifier).options[0]).starts_with('.')
        {
            let mut sketch = self.sketch(anchor);
            sketch.options.retain(|pieces| pieces[..] != [Piece::OwnFile]);
            sketch.push(Piece::Beside);
            self.append(specifier, &mut sketch, Trail::default());
            sketch.understood.clear();
            self.record(&sketch, call.span, Context::of(PathUse::LOADED));
        }
    }

    /// Code in a text may import modules: what a bundler's plugin adds to one, or what a process is given to run.
    pub(super) fn note_injected(&mut self, code: &'a str, at: oxc_span::Span) {
        for specifier in specifiers_in(code) {
            let mut sketch = Sketch::new();
            if specifier.starts_with('/') {
                // Vite takes such a path from the project's root.
                sketch.push(Piece::Text("."));
            }
            sketch.push(Piece::Text(specifier));
            self.record(&sketch, at, Context::of(PathUse::LOADED));
        }
    }

    /// `require.resolve` or `import.meta.resolve`.
    pub(super) fn is_resolver(&self, callee: &Expression<'a>) -> bool {
        as_member(callee).is_some_and(|member| {
            member.static_property_name() == Some("resolve")
                && (matches!(member.object(), Expression::ImportMeta(_)) || self.outline.is_require(member.object()))
        })
    }

    /// Records any other call that names modules, and scans it. False for an ordinary call.
    pub(super) fn other_load(&mut self, call: &'a CallExpression<'a>, callee: &Callee<'a>) -> bool {
        let name = callee.last;
        let Some(first) = argument(&call.arguments, 0).filter(|_| !name.is_empty()) else { return false };
        let on_import_meta = || callee.member.is_some_and(|it| matches!(it.object(), Expression::ImportMeta(_)));
        let hashed = if callee.member.is_some() { callee.method } else { Name::of(name) };
        let is_loader = self.outline.options.module_loaders.contains(&hashed)
            || self.outline.is_require(&call.callee)
            || name == "resolve" && self.is_resolver(&call.callee);
        let handled = match test_helper(&call.callee) {
            Some(helper) => self.mock(helper, call, first),
            None if is_loader => {
                self.note_anchored_load(call);
                self.dynamic_load(first, call.span.end);
                // `{ reporter: require.resolve('./reporter') }` is loaded by whoever gets the path.
                if let Some(&import) = self.loaded.get(&call.span.end).filter(|_| name == "resolve") {
                    self.hand_over(import);
                }
                true
            }
            None if matches!(name, "glob" | "globEager") && on_import_meta() => self.glob(call, first),
            None if name == "context" && is_member_of(&call.callee, "require", "context") => self.context(call, first),
            None => false,
        };
        if handled {
            self.use_value(&call.callee, Usage::CALL);
            call.arguments.iter().skip(1).for_each(|argument| self.visit_argument(argument));
            // What a mock's factory returns goes to whoever imports the module, which may be a package.
            argument(&call.arguments, 1).into_iter().for_each(|factory| self.expose(Place::HANDED_OVER, factory));
        }
        handled
    }

    fn glob(&mut self, call: &CallExpression<'a>, first: &Expression<'a>) -> bool {
        let patterns: Option<Vec<_>> = match first {
            Expression::ArrayExpression(list) => {
                list.elements.iter().map(|it| string_value(it.as_expression()?)).collect()
            }
            single => string_value(single).map(|pattern| vec![pattern]),
        };
        let Some(patterns) = patterns else {
            self.unknown_load(call.span);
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
        let import = self.load_whole("", RequestKind::GLOB, call.span.start);
        self.hand_over(import);
        for pattern in patterns {
            self.add_pattern(pattern, flags).base = base;
        }
        true
    }

    fn context(&mut self, call: &CallExpression<'a>, first: &Expression<'a>) -> bool {
        let Some(folder) = string_value(first) else {
            self.unknown_load(call.span);
            return false;
        };
        let is_flat = matches!(argument(&call.arguments, 1), Some(Expression::BooleanLiteral(it)) if !it.value);
        let (pattern, flags) = match argument(&call.arguments, 2) {
            Some(Expression::RegExpLiteral(it)) => (it.regex.pattern.text.as_str(), it.regex.flags.to_string()),
            _ => ("", String::new()),
        };
        let depth = if is_flat { PatternFlags::FLAT } else { PatternFlags::empty() };
        let import = self.load_whole(folder, RequestKind::CONTEXT, call.span.start);
        self.hand_over(import);
        self.add_pattern(pattern, depth).regex_flags = self.outline.tables.text(&flags);
        true
    }
}

/// The pieces as an import would spell them, unless that takes more than this module to know.
fn specifier(pieces: &[Piece<'_>]) -> Option<String> {
    let (start, rest) = match pieces {
        [Piece::WorkingFolder, Piece::Text("/"), rest @ ..] if rest.first() == Some(&Piece::OwnFile) => {
            return specifier(rest);
        }
        [Piece::OwnFile, Piece::Text("/.."), rest @ ..] => (".", rest),
        [Piece::OwnFile, Piece::Beside, rest @ ..] => ("./", rest),
        _ => ("", pieces),
    };
    let is_known = |piece: &Piece<'_>| {
        matches!(piece, Piece::Text(_) | Piece::Unknown | Piece::Parameter(..) | Piece::Imported(..))
    };
    let mut text = rest.iter().all(is_known).then(|| format!("{start}{}", spelled(rest)))?;
    // A computed query or fragment loads the same file afresh. Elsewhere than after a script, `#` is part of a name.
    let fragment = text.rfind('#').filter(|&at| Dialect::of_path(&text[..at]).is_some());
    if let Some(query) = text.find('?').or(fragment).filter(|&at| at > 0 && text[at..].contains(HOLE)) {
        text.truncate(query);
    }
    (!text.starts_with("file:")).then_some(text)
}
