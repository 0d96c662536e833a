//! What a name in a function stands for, as far as its declaration says, and which function a call is of.

use oxc_ast::ast::*;
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::sources::method_name;
use crate::facts::ast::{Uncast, argument, as_member, is_function, key_text, last_name, string_value};
use crate::facts::outline::{Binding, Part};
use crate::facts::symbol_of;
use crate::facts::{ImportId, LocalId, Name, NodeKind, Referent, name_is};

/// How many constants are followed, one to the next.
pub(super) const LONGEST_TRAIL: u32 = 12;

/// A variable that is never reassigned.
#[derive(Clone, Copy)]
pub(super) enum Local<'a> {
    Unknown,
    Constant(&'a Expression<'a>),
    /// `const { key: name } = value`
    Taken(&'a Expression<'a>, Name),
    /// `for (const name of list)`, `list.map(name => …)`
    ElementOf(&'a Expression<'a>),
    /// A class, by its instance node.
    Class(LocalId),
    /// Of the function that a node is. The name is that of `({ key }) => …`.
    Parameter(LocalId, u8, Name),
}

/// The packages whose functions are known.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Provider {
    Paths,
    Processes,
    Threads,
    Colours,
    OtherPackage,
    Global,
    Unknown,
}

impl Provider {
    pub(super) fn of(specifier: &str) -> Self {
        match specifier.strip_prefix("node:").unwrap_or(specifier) {
            "child_process" | "execa" | "cross-spawn" | "tinyexec" | "nano-spawn" | "zx" | "shelljs" | "node-pty"
            | "@actions/exec" | "bun" => Self::Processes,
            "worker_threads" => Self::Threads,
            "chalk" | "picocolors" | "piccolore" | "kleur" | "kleur/colors" | "ansis" | "colorette" => Self::Colours,
            "path" | "path/posix" | "pathe" | "upath" => Self::Paths,
            own if own.ends_with("/path") || own.ends_with("/path.js") => Self::Paths,
            own if own.starts_with(['.', '#', '~']) || own.starts_with("@/") => Self::Unknown,
            _ => Self::OtherPackage,
        }
    }
}

/// Where a function comes from, and its name there. A package itself has none.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub provider: Provider,
    pub name: Name,
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn local(&self, name: &IdentifierReference<'a>) -> Local<'a> {
        match self.outline.resolve(name, self.node) {
            Binding::Local(symbol) => self.locals[symbol.index()],
            Binding::Referent(Referent::Node(node)) => match self.outline.drafts[node.index()].alias {
                Some(value) => Local::Constant(value),
                None => symbol_of(name).map_or(Local::Unknown, |symbol| self.locals[symbol.index()]),
            },
            Binding::Referent(_) => Local::Unknown,
        }
    }

    pub(super) fn constant(&self, name: &IdentifierReference<'a>) -> Option<&'a Expression<'a>> {
        if let Local::Constant(value) = self.local(name) { Some(value) } else { None }
    }

    /// The expression itself, or the value of the constant that it names.
    pub(super) fn written_out(&self, value: &'a Expression<'a>) -> &'a Expression<'a> {
        let value = value.uncast();
        value.get_identifier_reference().and_then(|name| self.constant(name)).unwrap_or(value).uncast()
    }

    /// Binds the name that a pattern is, or those of its plain properties.
    pub(super) fn bind_pattern(&mut self, pattern: &BindingPattern<'a>, whole: Local<'a>) {
        let BindingPattern::ObjectPattern(object) = pattern else {
            return self.bind_local(plain_symbol(pattern), whole);
        };
        for property in &object.properties {
            let part = match (whole, key_text(&property.key)) {
                (Local::Constant(value), Some(key)) => Local::Taken(value, Name::of(&key)),
                (Local::Parameter(node, position, Name::NONE), Some(key)) => {
                    Local::Parameter(node, position, Name::of(&key))
                }
                _ => Local::Unknown,
            };
            self.bind_local(plain_symbol(&property.value), part);
        }
    }

    pub(super) fn bind_local(&mut self, symbol: Option<SymbolId>, local: Local<'a>) {
        if let Some(symbol) = symbol.filter(|&symbol| !self.outline.is_reassigned(symbol)) {
            self.locals[symbol.index()] = local;
        }
    }

    /// Sees through `import { join as j }`, `require('path').join` and `promisify(exec)`.
    pub(super) fn origin(&self, value: &Expression<'a>) -> Origin {
        self.origin_within(value, LONGEST_TRAIL)
    }

    pub(super) fn provider(&self, value: &Expression<'a>) -> Provider {
        self.provider_within(value, LONGEST_TRAIL - 1)
    }

    /// The members of an object come from where it does.
    fn provider_within(&self, value: &Expression<'a>, steps: u32) -> Provider {
        match (as_member(value), steps.checked_sub(1)) {
            (Some(member), Some(steps)) => self.provider_within(member.object(), steps),
            _ => self.origin_within(value, steps).provider,
        }
    }

    fn origin_within(&self, value: &Expression<'a>, steps: u32) -> Origin {
        let unknown = Origin { provider: Provider::Unknown, name: Name::NONE };
        let package =
            |specifier: Option<&str>| Origin { provider: specifier.map_or(Provider::Unknown, Provider::of), ..unknown };
        let Some(steps) = steps.checked_sub(1) else { return unknown };
        match value.uncast() {
            Expression::Identifier(name) => self.origin_of_name(name, steps),
            Expression::AwaitExpression(it) => self.origin_within(&it.argument, steps),
            Expression::ImportExpression(it) => package(string_value(&it.source)),
            Expression::CallExpression(call) => match argument(&call.arguments, 0) {
                Some(first) if self.outline.is_require(&call.callee) => package(string_value(first)),
                Some(first) if last_name(&call.callee) == Some("promisify") => self.origin_within(first, steps),
                _ => unknown,
            },
            other => as_member(other).map_or(unknown, |member| Origin {
                provider: self.provider_within(member.object(), steps),
                name: method_name(member),
            }),
        }
    }

    fn origin_of_name(&self, name: &IdentifierReference<'a>, steps: u32) -> Origin {
        let own = |provider| Origin { provider, name: Name::of(&name.name) };
        match self.outline.resolve(name, self.node) {
            Binding::Referent(Referent::Global) => return own(Provider::Global),
            Binding::Referent(Referent::Import(import)) => return self.origin_of_import(import, &[]),
            Binding::Referent(Referent::Node(node)) if self.outline.kind(node) == NodeKind::ALIAS => {
                for part in &self.outline.drafts[node.index()].parts {
                    if let Part::Uses(target) = part
                        && let Referent::Import(import) = target.referent()
                    {
                        return self.origin_of_import(import, target.path());
                    }
                }
            }
            _ => {}
        }
        let found = match self.local(name) {
            Local::Constant(value) if !is_function(value) => self.origin_within(value, steps),
            Local::Taken(value, key) => Origin { name: key, ..self.origin_within(value, steps) },
            _ => own(Provider::Unknown),
        };
        if found.provider == Provider::Unknown && found.name == Name::NONE { own(Provider::Unknown) } else { found }
    }

    pub(super) fn origin_of_import(&self, import: ImportId, path: &[Name]) -> Origin {
        let tables = &self.outline.tables;
        let import = tables.imports[import.index()];
        let name = path.last().copied().unwrap_or(import.name);
        let of_load = || Provider::of(tables.read(tables.requests[import.request.index()].specifier));
        Origin {
            provider: self.providers.get(import.request.index()).copied().unwrap_or_else(of_load),
            name: if name_is!(name, "default") { Name::NONE } else { name },
        }
    }
}

pub(super) fn plain_symbol(pattern: &BindingPattern<'_>) -> Option<SymbolId> {
    if let BindingPattern::BindingIdentifier(name) = pattern { name.symbol_id.get() } else { None }
}
