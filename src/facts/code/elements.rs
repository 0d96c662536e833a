//! Lowers JSX. Whether making an element runs its component is up to the runtime, which the linker knows.

use oxc_ast::ast::*;

use super::{Code, Lowering};

impl<'a> Lowering<'_, 'a> {
    pub(super) fn element(&mut self, opening: Option<&'a JSXOpeningElement<'a>>, children: &'a [JSXChild<'a>]) {
        self.element_parts(opening, children);
        self.op(Code::ELEMENT);
    }

    fn element_parts(&mut self, opening: Option<&'a JSXOpeningElement<'a>>, children: &'a [JSXChild<'a>]) {
        let component = opening.and_then(|it| match &it.name {
            JSXElementName::IdentifierReference(name) => Some(&**name),
            JSXElementName::MemberExpression(member) => member.get_identifier(),
            _ => None,
        });
        if let Some(name) = component {
            self.load(name);
            self.op(Code::POP);
        }
        for attribute in opening.into_iter().flat_map(|it| &it.attributes) {
            match attribute {
                JSXAttributeItem::SpreadAttribute(it) => {
                    self.op(Code::OBJECT);
                    self.value(&it.argument);
                    self.op(Code::COPY);
                    self.op(Code::POP);
                }
                JSXAttributeItem::Attribute(it) => match &it.value {
                    Some(JSXAttributeValue::ExpressionContainer(it)) => self.contained(it),
                    Some(JSXAttributeValue::Element(it)) => self.element_parts(Some(&it.opening_element), &it.children),
                    Some(JSXAttributeValue::Fragment(it)) => self.element_parts(None, &it.children),
                    Some(JSXAttributeValue::StringLiteral(_)) | None => {}
                },
            }
        }
        for child in children {
            match child {
                JSXChild::Element(it) => self.element_parts(Some(&it.opening_element), &it.children),
                JSXChild::Fragment(it) => self.element_parts(None, &it.children),
                JSXChild::ExpressionContainer(it) => self.contained(it),
                JSXChild::Spread(_) => self.op(Code::EFFECT),
                JSXChild::Text(_) => {}
            }
        }
    }

    fn contained(&mut self, container: &'a JSXExpressionContainer<'a>) {
        container.expression.as_expression().into_iter().for_each(|value| self.discard(value));
    }
}
