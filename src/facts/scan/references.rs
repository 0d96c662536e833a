//! Reads `a.b.c` as one reference: where it starts, the names along it, and how its value is used.

use oxc_ast::ast::{
    BindingPattern, Expression, IdentifierReference, JSXMemberExpression, JSXMemberExpressionObject, MemberExpression,
    ObjectPattern,
};
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;
use smallvec::SmallVec;

use super::Scanner;
use super::callee::Callee;
use super::computed_keys::Access;
use crate::facts::ast::{Uncast, as_member, key_text, static_name};
use crate::facts::outline::{Binding, This};
use crate::facts::{ClassFlags, LocalId, ModuleFlags, Name, NodeFlags, Place, Ref, Referent, Usage, name_is};

type Path = SmallVec<[Name; 4]>;

impl<'a> Scanner<'_, 'a> {
    pub(super) fn use_value(&mut self, value: &Expression<'a>, usage: Usage) {
        match value {
            Expression::Identifier(identifier) => self.use_identifier(identifier, &[], usage),
            Expression::StringLiteral(text) => self.visit_string_literal(text),
            Expression::NumericLiteral(_) | Expression::BooleanLiteral(_) | Expression::NullLiteral(_) => {}
            _ => self.use_path(value, Path::new(), usage),
        }
    }

    /// The key of a class's member. One that is no plain reference is noted as a global, which no linker can place.
    pub(super) fn use_key(&mut self, key: &Expression<'a>) {
        let is_placed =
            self.outline.chain(key, self.node).is_some_and(|(it, path)| it != Referent::Global && path.len() <= 2);
        if is_placed {
            self.use_value(key, Usage::KEY);
        } else {
            self.visit_expression(key);
            self.refs.push((self.node, Ref::new(Referent::Global, &[], Usage::KEY)));
        }
    }

    pub(super) fn use_member(&mut self, member: &MemberExpression<'a>, usage: Usage, is_write: bool) {
        if static_name(member) == Some("exports") && self.outline.is_global(member.object(), "module") {
            return self.add_ref(Ref::new(self.outline.exports_referent(), &[], usage));
        }
        let mut path = Path::new();
        if self.step(member, &mut path, usage, is_write) {
            self.use_path(member.object(), path, usage);
        }
    }

    /// Adds a member's name to `reversed`. A computed key ends the path, with false, and its object is used whole.
    fn step(&mut self, member: &MemberExpression<'a>, reversed: &mut Path, usage: Usage, is_write: bool) -> bool {
        let Some(name) = self.member_name(member) else {
            if let MemberExpression::ComputedMemberExpression(computed) = member {
                // First, so that the modules which the object loads are known.
                self.use_value(&computed.object, Usage::empty());
                self.visit_expression(&computed.expression);
                let is_any = !self.note_method_pattern(self.alloc(&computed.expression));
                if is_any && is_write {
                    if !self.names_no_method(&computed.expression) {
                        self.note_unnamed_write(&computed.object);
                    }
                } else if is_any {
                    let is_bound = reversed.last().is_some_and(|&next| name_is!(next, "call" | "apply" | "bind"));
                    let is_called = usage.contains(Usage::CALL) && reversed.is_empty() || is_bound;
                    self.note_computed_member(
                        &computed.object,
                        &computed.expression,
                        if is_called { Access::Call } else { Access::Read },
                    );
                }
            }
            return false;
        };
        self.names.push(name);
        if name_is!(name, "cache") && self.outline.is_require(member.object()) {
            self.outline.tables.header.flags |= ModuleFlags::SEES_LOADS;
        }
        if self.is_constructor(member.object()) {
            self.names.push(name.as_static());
        }
        if name_is!(name, "getPrototypeOf") && !usage.contains(Usage::CALL) {
            self.names.push(Name::ANY_PROTOTYPE);
        }
        if name_is!(name, "__proto__") || name == Name::PROTOTYPE && reversed.is_empty() {
            self.expose(Place::INDEXED, member.object());
        }
        reversed.push(name);
        true
    }

    fn use_path(&mut self, mut value: &Expression<'a>, mut path: Path, usage: Usage) {
        let whole = value;
        while let Some(member) = as_member(value) {
            if self.outline.is_module_exports(value) {
                path.reverse();
                return self.add_ref(Ref::new(self.outline.exports_referent(), &path, usage));
            }
            if !self.step(member, &mut path, usage, false) {
                return;
            }
            value = member.object();
        }
        path.reverse();
        match value.uncast() {
            Expression::Identifier(identifier) => self.use_identifier(identifier, &path, usage),
            Expression::ThisExpression(_) => self.use_this(&path, usage),
            Expression::Super(_) => self.use_super(&path, usage),
            Expression::NewTarget(_) if !path.first().is_some_and(|&name| name_is!(name, "name")) => {
                self.names.extend(path.first().map(|name| name.as_static()));
                self.use_this(&[Name::CONSTRUCTOR], Usage::empty());
            }
            Expression::ImportMeta(_) => match path.first().copied().unwrap_or_default() {
                name if name_is!(name, "dirname") => self.note_own_path("/..", whole.span()),
                name if name_is!(name, "url" | "filename") => self.note_own_path("", whole.span()),
                _ => {}
            },
            other => match self.load_in(other) {
                Some(import) => self.add_ref(Ref::new(Referent::Import(import), &path, usage)),
                None => {
                    let first = self.outline.tables.paths.len();
                    self.note_path_value(self.alloc(other));
                    walk_js::walk_expression(self, other);
                    if let Some(key) = path.get(..1) {
                        self.note_parsed(other, first, None, key);
                    }
                }
            },
        }
    }

    pub(super) fn use_identifier(&mut self, identifier: &IdentifierReference<'a>, path: &[Name], usage: Usage) {
        match self.outline.resolve(identifier, self.node) {
            // A module may declare `__dirname` itself.
            _ if matches!(identifier.name.as_str(), "__dirname" | "__filename") => {
                self.note_own_path(if identifier.name == "__dirname" { "/.." } else { "" }, identifier.span);
                if let Binding::Referent(referent) = self.outline.resolve(identifier, self.node) {
                    self.add_ref(Ref::new(referent, path, usage));
                }
            }
            Binding::Local(symbol) => {
                self.note_used_symbol(symbol, identifier);
                self.note_taken_key(symbol, path);
                if !usage.contains(Usage::CALL) || !path.is_empty() {
                    self.note_local_value(symbol);
                }
                self.use_original(symbol, path, usage);
            }
            Binding::Referent(Referent::Global) => self.use_global(Name::of(&identifier.name), path, usage),
            Binding::Referent(referent) => {
                if let Referent::Node(node) = referent {
                    self.note_used_node(node, identifier);
                }
                self.add_ref(Ref::new(referent, path, usage))
            }
        }
    }

    fn use_global(&mut self, name: Name, path: &[Name], usage: Usage) {
        if self.outline.options.injected_globals.contains(&name) {
            self.names.push(name);
        } else if name_is!(name, "eval") && usage.contains(Usage::CALL) {
            // Evaluated text sees every name of the module.
            self.add_ref(Ref::new(Referent::Node(LocalId::INIT), &[], Usage::empty()));
        } else if name_is!(name, "module") && path.is_empty() && !usage.contains(Usage::DEFINITION) {
            self.add_ref(Ref::new(self.outline.exports_referent(), &[], Usage::empty()));
        }
    }

    pub(super) fn use_this(&mut self, path: &[Name], usage: Usage) {
        match self.this {
            This::Unknown => {}
            This::Receiver => self.outline.flag(self.node, NodeFlags::USES_THIS),
            This::Object(parent) => self.add_ref(Ref::new(Referent::Node(parent), path, usage)),
            This::Static(class) => {
                let class = self.outline.tables.classes[class.index()];
                self.names.extend(path.first().map(|name| name.as_static()));
                match class.flags.contains(ClassFlags::NESTED) {
                    true => self.use_own_class(class.instance),
                    false => self.add_ref(Ref::new(Referent::Node(class.definition), path, usage | Usage::VIA_THIS)),
                }
            }
            This::Instance(class) => {
                let instance = self.outline.tables.classes[class.index()].instance;
                if path == [Name::CONSTRUCTOR] && !usage.intersects(Usage::NEW | Usage::DEFINITION) {
                    self.use_own_class(instance)
                }
            }
        }
    }

    /// The class is used whole, and so is the subclass that the code runs for.
    fn use_own_class(&mut self, instance: LocalId) {
        self.add_ref(Ref::new(Referent::Node(instance), &[], Usage::VIA_THIS));
    }

    fn use_super(&mut self, path: &[Name], usage: Usage) {
        match self.this {
            This::Object(parent) => self.add_ref(Ref::new(Referent::Node(parent), &[], Usage::empty())),
            This::Static(class) => {
                self.outline.tables.classes[class.index()].flags |= ClassFlags::STATIC_SUPER;
                let superclass = self.outline.tables.classes[class.index()].superclass;
                self.add_ref(Ref::new(superclass.referent(), &[superclass.path(), path].concat(), usage));
            }
            This::Instance(class) if !path.is_empty() || !usage.contains(Usage::CALL) => {
                let instance = Referent::Node(self.outline.tables.classes[class.index()].instance);
                self.add_ref(Ref::new(instance, &path[..path.len().min(1)], Usage::INHERITED));
            }
            _ => {}
        }
    }

    /// `target = value`, where the value may be a function.
    pub(super) fn note_assigned(&mut self, target: &MemberExpression<'a>, value: &Expression<'a>) {
        if self.uncertain > 0 {
            self.note_replaced(target.object());
        }
        let Some((referent, path)) = self.outline.chain(target.object(), self.node) else { return };
        let may_use_this = match value.uncast() {
            Expression::Identifier(it) => matches!(self.outline.resolve(it, self.node), Binding::Referent(_)),
            other => matches!(other, Expression::FunctionExpression(_)),
        };
        if may_use_this && path.last() != Some(&Name::PROTOTYPE) {
            self.add_ref(Ref::new(referent, &path, Usage::empty()));
        }
        if let (Referent::Node(parent), [], Some(name)) = (referent, &path[..], target.static_property_name()) {
            let member = self.outline.member(parent, Name::of(name));
            let function = member.filter(|&it| self.outline.node(it).flags.contains(NodeFlags::CALLABLE));
            function.into_iter().for_each(|member| self.outline.flag(member, NodeFlags::REASSIGNED));
        }
    }

    /// `const step = steps[name]; step()` calls a computed member, as `steps[name]()` does.
    pub(super) fn note_held_callee(&mut self, callee: &Callee<'a>) {
        let name = callee.borrowed().unwrap_or(callee.value).get_identifier_reference();
        if let Some(MemberExpression::ComputedMemberExpression(it)) =
            name.and_then(|name| as_member(self.constant(name)?))
            && !self.note_method_pattern(&it.expression)
        {
            self.note_computed_member(&it.object, &it.expression, Access::Call);
        }
    }

    /// Whether the value is `x.constructor`, or a constant that holds that.
    pub(super) fn is_constructor(&self, value: &Expression<'a>) -> bool {
        let held = if let Expression::Identifier(it) = value.uncast() { self.constant(it) } else { None };
        as_member(held.unwrap_or(value)).and_then(static_name) == Some("constructor")
    }

    /// `const { a, b } = value` uses `value.a` and `value.b`. False where the pattern may read more.
    pub(super) fn use_destructured(&mut self, pattern: &BindingPattern<'a>, value: &Expression<'a>) -> bool {
        let BindingPattern::ObjectPattern(object) = pattern else { return false };
        for key in
            object.properties.iter().filter(|it| key_text(&it.key).is_none()).filter_map(|it| it.key.as_expression())
        {
            if !self.note_method_pattern(self.alloc(key)) {
                self.note_computed_member(value, key, Access::Call);
            }
        }
        let Some(keys) = static_keys(object) else { return false };
        if self.is_constructor(value) {
            self.names.extend(keys.iter().map(|key| key.as_static()));
        }
        let referent = match self.load_in(value.uncast()) {
            Some(import) => Some((Referent::Import(import), Path::new())),
            None => self.outline.chain(value, self.node).filter(|(referent, _)| *referent != Referent::Global),
        };
        let Some((referent, path)) = referent else { return false };
        self.names.extend(&path);
        self.add_ref(Ref::new(referent, &path, Usage::DEFINITION));
        keys.into_iter()
            .for_each(|key| self.add_ref(Ref::new(referent, &[&path[..], &[key]].concat(), Usage::empty())));
        true
    }

    pub(super) fn use_jsx_member(&mut self, mut member: &JSXMemberExpression<'a>) {
        let mut path = Path::new();
        loop {
            path.insert(0, Name::of(&member.property.name));
            self.names.push(path[0]);
            match &member.object {
                JSXMemberExpressionObject::MemberExpression(inner) => member = inner,
                JSXMemberExpressionObject::IdentifierReference(it) => {
                    return self.use_identifier(it, &path, Usage::empty());
                }
                JSXMemberExpressionObject::ThisExpression(_) => return self.use_this(&path, Usage::empty()),
            }
        }
    }
}

pub(super) fn static_keys(pattern: &ObjectPattern<'_>) -> Option<Vec<Name>> {
    let keys = pattern.properties.iter().map(|property| Some(Name::of(&key_text(&property.key)?)));
    pattern.rest.is_none().then(|| keys.collect()).flatten()
}
