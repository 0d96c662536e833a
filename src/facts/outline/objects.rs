//! Nodes for values: the properties of object literals, functions, collections and aliases.

use oxc_ast::ast::{ArrayExpressionElement, Expression, ObjectExpression, ObjectPropertyKind, PropertyKind};
use oxc_span::GetSpan;

use super::{Outline, Part, This};
use crate::facts::ast::{Uncast, argument, as_member, is_function, is_member_of, is_primitive, key_text, static_name};
use crate::facts::{LocalId, NodeFlags, NodeKind};

/// Deeper objects are data that is used whole, and would cost a node for each leaf.
const DEEPEST_MEMBER: usize = 2;

impl<'a> Outline<'a> {
    /// Gives a new node its value, splitting that into members where it has some.
    pub(in crate::facts) fn assign_value(&mut self, id: LocalId, value: &'a Expression<'a>) {
        let draft = &self.drafts[id.index()];
        let is_first = draft.node.whole == LocalId::NONE && draft.parts.iter().all(|it| matches!(it, Part::Mark(_)));
        if !is_first {
            self.node(id).flags.remove(NodeFlags::CALLABLE | NodeFlags::PRIMITIVE);
            self.flag(id, NodeFlags::REASSIGNED);
        }
        let is_constant = !self.node(id).flags.contains(NodeFlags::REASSIGNED);
        let inner = value.uncast();
        match (inner, self.object_literal(inner)) {
            (_, Some((object, frozen))) if is_constant && self.depth(id) < DEEPEST_MEMBER => {
                self.mark(id, if frozen { "frozen object" } else { "object" });
                return self.declare_properties(id, object);
            }
            (Expression::ClassExpression(class), _) if is_constant => {
                self.node(id).kind = NodeKind::CLASS;
                return self.declare_class(id, class);
            }
            _ if is_first && is_function(inner) => self.flag(id, NodeFlags::CALLABLE),
            _ if is_first && (is_primitive(inner) || self.makes_symbol(inner, Some("for"))) => {
                self.flag(id, NodeFlags::PRIMITIVE)
            }
            _ if is_first && is_constant && self.makes_symbol(inner, None) => {
                self.flag(id, NodeFlags::PRIMITIVE);
                // A class that only has it as a key refers to the node, and all other code to this whole.
                self.whole_of(id, value.span());
            }
            _ if is_constant && id.index() + 1 == self.drafts.len() && self.is_empty_collection(inner) => {
                self.flag(id, NodeFlags::HAS_SINK);
                let sink = self.add(NodeKind::SINK, id, "", value.span());
                self.push(sink, Part::Value(value));
            }
            _ => {}
        }
        self.drafts[id.index()].alias = is_constant.then_some(inner);
        self.push(id, Part::Value(value));
    }

    /// How many object literals are around the node.
    fn depth(&self, id: LocalId) -> usize {
        let parents = std::iter::successors(Some(id), |id| self.drafts[id.index()].node.parent.get());
        parents.filter(|&id| self.kind(id) == NodeKind::MEMBER).count()
    }

    fn object_literal(&self, value: &'a Expression<'a>) -> Option<(&'a ObjectExpression<'a>, bool)> {
        match value {
            Expression::ObjectExpression(object) => Some((object, false)),
            Expression::CallExpression(call) if call.arguments.len() == 1 => {
                let is_freeze = is_member_of(&call.callee, "Object", "freeze")
                    && as_member(&call.callee).is_some_and(|it| self.is_global(it.object(), "Object"));
                match argument(&call.arguments, 0)? {
                    Expression::ObjectExpression(object) if is_freeze => Some((object, true)),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// `Symbol('name')`, or with a `method`, `Symbol.method('name')`.
    fn makes_symbol(&self, value: &Expression<'a>, method: Option<&str>) -> bool {
        let Expression::CallExpression(call) = value else { return false };
        let member = as_member(&call.callee);
        member.map(static_name) == method.map(Some)
            && self.is_global(member.map_or(&call.callee, |it| it.object()), "Symbol")
            && call.arguments.iter().all(|it| it.as_expression().is_some_and(is_primitive))
    }

    fn is_empty_collection(&self, value: &Expression<'a>) -> bool {
        match value {
            Expression::ArrayExpression(array) => {
                array.elements.iter().all(|it| matches!(it, ArrayExpressionElement::Elision(_)))
            }
            Expression::NewExpression(new) => {
                new.arguments.is_empty() && ["Map", "Set"].iter().any(|name| self.is_global(&new.callee, name))
            }
            _ => false,
        }
    }

    fn declare_properties(&mut self, id: LocalId, object: &'a ObjectExpression<'a>) {
        let whole = self.whole_of(id, object.span);
        self.drafts[whole.index()].this = This::Object(id);
        let key_of = |property: &'a ObjectPropertyKind<'a>| key_text(&property.as_property()?.key);
        // A spread or a computed key may overwrite any property before it.
        let first_safe = object.properties.iter().rposition(|it| key_of(it).is_none()).map_or(0, |last| last + 1);
        for (index, kind) in object.properties.iter().enumerate() {
            let key = key_of(kind).filter(|key| index >= first_safe && key != "__proto__");
            let (Some(key), Some(property)) = (key, kind.as_property()) else {
                self.push(whole, Part::Property(kind));
                continue;
            };
            let member = self.add_member(NodeKind::MEMBER, id, &key, property.span);
            self.drafts[member.index()].this = This::Object(id);
            self.mark(whole, &key);
            match property.kind {
                PropertyKind::Init => {
                    self.mark(member, if property.method { "method" } else { "value" });
                    self.assign_value(member, &property.value);
                }
                accessor => {
                    let flag = if accessor == PropertyKind::Get { NodeFlags::GETTER } else { NodeFlags::SETTER };
                    self.flag(member, flag | NodeFlags::CALLABLE);
                    self.push(member, Part::Property(kind));
                }
            }
        }
        if first_safe > 0 {
            // One half of an accessor may stand on each side of the spread.
            for member in self.accessors_of(id, whole) {
                self.depend(member, whole);
            }
        }
    }

    fn accessors_of(&self, parent: LocalId, after: LocalId) -> Vec<LocalId> {
        let is_accessor = |&index: &usize| {
            let node = &self.drafts[index].node;
            node.parent == parent && node.flags.intersects(NodeFlags::GETTER | NodeFlags::SETTER)
        };
        (after.index()..self.drafts.len()).filter(is_accessor).map(LocalId::new).collect()
    }
}
