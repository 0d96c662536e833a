//! `require`, `exports` and `module.exports`.
//!
//! The exports are one object node. Only plain top-level assignments give it members; any other code that
//! touches it is load-time code that writes module state, and is followed as such.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::facts::ast::{Uncast, argument, as_member, key_text, string_value};
use crate::facts::outline::{Outline, Part, Scope, This};
use crate::facts::symbol_of;
use crate::facts::{
    ImportId, LocalId, ModuleFlags, Name, NodeFlags, NodeKind, Ref, Referent, RequestFlags, RequestKind, Usage,
};

/// How a module fills its exports object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::facts) enum Exports {
    Absent,
    /// By `exports.name = value`.
    ByName(LocalId),
    /// By one `module.exports = value`.
    Replaced(LocalId),
    Irregular,
}

impl<'a> Outline<'a> {
    pub(in crate::facts) fn declare_exports_object(&mut self, program: &'a Program<'a>) -> Exports {
        let (module, exports) = (self.symbols.module, self.symbols.exports);
        let assigns = program.body.iter().any(|it| matches!(it, Statement::TSExportAssignment(_)));
        if module.all + exports.all == 0 && !assigns {
            return Exports::Absent;
        }
        let id = self.add(NodeKind::VARIABLE, LocalId::NONE, "exports", oxc_span::Span::default());
        self.tables.header.exports_object = id.index() as u32;
        self.drafts[id.index()].this = This::Receiver;
        let replaced = program.body.iter().filter(|it| self.replacement(it).is_some()).count();
        let by_name = program.body.iter().filter(|it| self.named_export(it).is_some());
        let through_module = by_name.filter(|it| it.span().source_text(self.source).starts_with("module")).count();
        // Any other mention of `module` may replace the object out of sight.
        let is_regular = exports.writes == 0 && module.all + usize::from(assigns) == replaced + through_module;
        match replaced {
            0 if is_regular => {
                self.whole_of(id, oxc_span::Span::default());
                Exports::ByName(id)
            }
            1 if is_regular => Exports::Replaced(id),
            _ => {
                self.flag(id, NodeFlags::REASSIGNED);
                Exports::Irregular
            }
        }
    }

    fn assignment(statement: &'a Statement<'a>) -> Option<(&'a MemberExpression<'a>, &'a Expression<'a>)> {
        let Statement::ExpressionStatement(statement) = statement else { return None };
        let Expression::AssignmentExpression(it) = &statement.expression else { return None };
        Some((it.left.as_member_expression().filter(|_| it.operator.is_assign())?, &it.right))
    }

    /// The value in `module.exports = value`.
    fn replacement(&self, statement: &'a Statement<'a>) -> Option<&'a Expression<'a>> {
        if let Statement::TSExportAssignment(it) = statement {
            return Some(&it.expression);
        }
        let (target, value) = Self::assignment(statement)?;
        (target.static_property_name() == Some("exports") && self.is_global(target.object(), "module")).then_some(value)
    }

    /// The name and value in `exports.name = value`.
    fn named_export(&self, statement: &'a Statement<'a>) -> Option<(&'a str, &'a Expression<'a>)> {
        let (target, value) = Self::assignment(statement)?;
        let is_export = self.is_global(target.object(), "exports") || self.is_module_exports(target.object());
        Some((target.static_property_name().filter(|name| is_export && *name != "__esModule")?, value))
    }

    /// Declares a statement that only exports or loads. False for any other.
    pub(in crate::facts) fn declare_commonjs_statement(
        &mut self,
        statement: &'a Statement<'a>,
        exports: Exports,
    ) -> bool {
        match (exports, self.replacement(statement), self.named_export(statement)) {
            (Exports::Replaced(exports), Some(value), _) => {
                // The node is made anew here, since its place among the statements counts.
                let id = self.add(NodeKind::VARIABLE, LocalId::NONE, "module.exports", statement.span());
                self.drafts[id.index()].this = This::Receiver;
                self.assign_export(id, value);
                self.note_importable_names(id, value);
                self.node(exports).kind = NodeKind::ALIAS;
                self.push(exports, Part::Uses(Ref::new(Referent::Node(id), &[], Usage::IDENTITY)));
            }
            (Exports::ByName(exports), _, Some((name, value))) if self.member(exports, Name::of(name)).is_none() => {
                let member = self.add_member(NodeKind::MEMBER, exports, name, statement.span());
                self.drafts[member.index()].this = This::Object(exports);
                let whole = self.node(exports).whole;
                self.mark(whole, name);
                self.assign_export(member, value);
            }
            _ => {
                let Statement::ExpressionStatement(it) = statement else { return false };
                let is_bare = matches!(it.expression, Expression::CallExpression(_));
                let Some(target) = is_bare.then(|| self.required(&it.expression)).flatten() else { return false };
                let id = self.add(NodeKind::ALIAS, LocalId::NONE, "require(…)", statement.span());
                self.alias_required(id, target);
            }
        }
        true
    }

    /// Node.js gives `import` the names of `module.exports = { a, b: c }` only up to the first value that is no plain name,
    /// and none of an object that is made in another way.
    fn note_importable_names(&mut self, id: LocalId, value: &'a Expression<'a>) {
        self.tables.header.flags.set(ModuleFlags::LISTS_IMPORTABLE, self.kind(id) != NodeKind::ALIAS);
        let Expression::ObjectExpression(object) = value else { return };
        let mut is_importable = true;
        for property in object.properties.iter().filter_map(|it| it.as_property()) {
            match key_text(&property.key).map(|key| Name::of(&key)) {
                Some(name) if is_importable => self.add_to_scope(name.as_importable(), id),
                Some(name) => self.member(id, name).into_iter().for_each(|it| self.mark(it, "hidden from import")),
                None => {}
            }
            is_importable &= property.value.is_identifier_reference();
        }
    }

    fn assign_export(&mut self, id: LocalId, value: &'a Expression<'a>) {
        match self.required(value) {
            Some(target) => {
                self.node(id).kind = NodeKind::ALIAS;
                self.alias_required(id, target);
            }
            None => self.assign_value(id, value),
        }
    }

    pub(in crate::facts) fn is_require(&self, callee: &Expression<'a>) -> bool {
        match callee.uncast() {
            Expression::Identifier(name) => {
                name.name == "require" || symbol_of(name).is_some_and(|it| self.require_functions.contains(&it))
            }
            Expression::CallExpression(call) => crate::facts::ast::last_name(&call.callee) == Some("createRequire"),
            other => crate::facts::ast::is_member_of(other, "module", "require"),
        }
    }

    /// Records `require('a')` or `require('a').b` as a load that always runs.
    fn required(&mut self, value: &Expression<'a>) -> Option<(ImportId, Option<Name>)> {
        let (call, name) = match as_member(value) {
            Some(member) => (member.object(), Some(Name::of(member.static_property_name()?))),
            None => (value, None),
        };
        let Expression::CallExpression(call) = call.uncast() else { return None };
        let specifier = string_value(argument(&call.arguments, 0)?).filter(|_| self.is_require(&call.callee))?;
        let flags = RequestFlags::LOADS | RequestFlags::HERITAGE;
        let request = self.request(specifier, RequestKind::REQUIRED, flags, call.span.start);
        Some((self.import(request, Name::NONE, Name::NONE), name))
    }

    fn alias_required(&mut self, id: LocalId, (import, name): (ImportId, Option<Name>)) {
        self.flag(id, NodeFlags::REQUIRES);
        self.push(id, Part::Uses(Ref::new(Referent::Import(import), name.as_slice(), Usage::IDENTITY)));
    }

    /// Declares `const a = require('a')` or `const { b, c } = require('a')` as aliases. False for anything else.
    pub(in crate::facts) fn declare_required(&mut self, declarator: &'a VariableDeclarator<'a>, scope: Scope) -> bool {
        let Some(value) = &declarator.init else { return false };
        let bindings: Option<Vec<_>> = match &declarator.id {
            BindingPattern::BindingIdentifier(it) => Some(vec![(&**it, None)]),
            BindingPattern::ObjectPattern(it) if it.rest.is_none() && as_member(value).is_none() => {
                let binding = |property: &'a BindingProperty<'a>| match &property.value {
                    BindingPattern::BindingIdentifier(it) => Some((&**it, Some(Name::of(&key_text(&property.key)?)))),
                    _ => None,
                };
                it.properties.iter().map(binding).collect()
            }
            _ => None,
        };
        let is_constant = |it: &BindingIdentifier<'a>| it.symbol_id.get().is_some_and(|it| !self.is_reassigned(it));
        let Some(bindings) = bindings.filter(|all| all.iter().all(|(it, _)| is_constant(it))) else { return false };
        let Some((import, member)) = self.required(value) else { return false };
        for (identifier, key) in bindings {
            let id = self.add_named(NodeKind::ALIAS, Some(identifier), scope, declarator.span);
            self.alias_required(id, (import, key.or(member)));
        }
        true
    }
}
