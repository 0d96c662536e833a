//! Nodes for a class: its definition, its statics, its instance and its methods.

use oxc_ast::ast::{Class, ClassElement, IdentifierReference, MethodDefinitionKind};
use oxc_span::GetSpan;

use super::{ClassDraft, Decorated, Outline, Part, This};
use crate::facts::ast::{
    decorators_of, field_value, first_identifier, is_erased_element, is_function, is_static, key_text,
};
use crate::facts::{self, ClassFlags, ClassId, LocalId, Name, NodeFlags, NodeKind, Ref, Referent, Usage, name_is};

/// Whether an element of a nested class is part of the node around the class.
pub(in crate::facts) fn stays_with_owner(element: &ClassElement<'_>) -> bool {
    is_static(element) && !is_erased_element(element)
}

/// Methods that the language or the platform calls without naming them.
fn is_protocol(name: Name) -> bool {
    name_is!(name, "toString" | "toLocaleString" | "valueOf" | "toJSON" | "then" | "next" | "return" | "throw")
        || name_is!(name, "handleEvent" | "asymmetricMatch" | "toAsymmetricMatcher" | "acceptNode")
}

/// Properties that the language reads without naming them, as `Array.from` and `await` do.
fn is_protocol_accessor(name: Name) -> bool {
    name_is!(name, "length" | "done" | "value")
}

impl<'a> Outline<'a> {
    /// `this` in a member of `parent`.
    pub(super) fn this_in(&self, parent: LocalId) -> This {
        match self.drafts[parent.index()].class {
            Some(class) if self.kind(parent) == NodeKind::CLASS => This::Static(class),
            _ => This::Object(parent),
        }
    }

    /// Splits a class that is the value of the node `id`.
    pub(super) fn declare_class(&mut self, id: LocalId, syntax: &'a Class<'a>) {
        // A redeclared name cannot be split twice. Its module fails to load anyway.
        if self.node(id).whole != LocalId::NONE {
            self.node(id).kind = NodeKind::VARIABLE;
            let class = self.add(NodeKind::CLASS, LocalId::NONE, "class", syntax.span);
            self.push(id, Part::Uses(Ref::new(Referent::Node(class), &[], Usage::empty())));
            return self.declare_class(class, syntax);
        }
        self.node(id).kind = NodeKind::CLASS;
        let whole = self.whole_of(id, syntax.span);
        let class = self.add_class(id, syntax, "", self.drafts[id.index()].class);
        for node in [id, whole] {
            self.drafts[node.index()].class = Some(class);
            self.drafts[node.index()].this = This::Static(class);
        }
        self.mark(id, "class");
        if let Some(name) = &syntax.id {
            self.mark(id, &name.name);
            self.bind(name, Referent::Node(id));
        }
        if let Some(heritage) = &syntax.heritage {
            self.push(id, Part::Superclass(&heritage.expression));
        }
        for element in syntax.body.body.iter().filter(|element| !is_erased_element(element)) {
            if is_static(element) {
                self.declare_static(id, class, element);
            } else if let Some(key) = element.property_key().filter(|key| key_text(key).is_none()) {
                self.drafts[id.index()].parts.extend(key.as_expression().map(Part::Key));
            }
        }
        self.declare_decorators(id, class, syntax);
    }

    /// Splits off the instance of a class that stands somewhere inside the node `owner`.
    pub(super) fn declare_nested_class(
        &mut self,
        owner: LocalId,
        syntax: &'a Class<'a>,
        outer: Option<ClassId>,
    ) -> ClassId {
        let label = syntax.id.as_ref().map_or("(class)", |name| name.name.as_str());
        let class = self.add_class(owner, syntax, label, outer);
        self.tables.classes[class.index()].flags |= ClassFlags::NESTED;
        self.nested_classes.insert(syntax.span.start, class);
        class
    }

    fn add_class(&mut self, owner: LocalId, syntax: &'a Class<'a>, label: &str, outer: Option<ClassId>) -> ClassId {
        let class = ClassId::new(self.classes.len());
        let scope = self.node(owner).name.within(Name::of(label));
        self.classes.push(ClassDraft { syntax, outer, scope });
        let instance = self.add(NodeKind::INSTANCE, owner, label, syntax.span);
        self.drafts[instance.index()].class = Some(class);
        self.drafts[instance.index()].this = This::Instance(class);
        let mut flags = ClassFlags::empty();
        flags.set(ClassFlags::EXTENDS, syntax.heritage.is_some());
        flags.set(ClassFlags::DECORATED, !syntax.decorators.is_empty());
        let is_decorated = |element| !is_static(element) && !decorators_of(element).is_empty();
        flags.set(ClassFlags::DECORATED_MEMBERS, syntax.body.body.iter().any(is_decorated));
        let superclass = Ref::new(Referent::Global, &[], Usage::empty());
        self.tables.classes.push(facts::Class { definition: owner, instance, superclass, flags });
        for element in syntax.body.body.iter().filter(|element| !is_erased_element(element) && !is_static(element)) {
            self.declare_instance_element(instance, class, element);
            // A computed key replaces any earlier method that has its name.
            let key = element.property_key().filter(|key| key_text(key).is_none()).and_then(|key| key.as_expression());
            if key.is_some_and(|key| !first_identifier(key).is_some_and(|first| first.name == "Symbol")) {
                (instance.index() + 1..self.drafts.len())
                    .for_each(|earlier| self.mark(LocalId::new(earlier), "may be replaced"));
            }
        }
        class
    }

    fn declare_instance_element(&mut self, instance: LocalId, class: ClassId, element: &'a ClassElement<'a>) {
        let key = element.property_key().and_then(key_text);
        let mut flags = match element {
            ClassElement::MethodDefinition(method) if method.kind == MethodDefinitionKind::Constructor => {
                self.node(instance).line = self.line(method.span.start);
                return self.push(instance, Part::Element(element));
            }
            ClassElement::MethodDefinition(method) => method_flags(method.kind),
            ClassElement::PropertyDefinition(field)
                if key.is_some() && field.value.as_ref().is_some_and(is_function) =>
            {
                NodeFlags::CALLABLE | NodeFlags::FIELD
            }
            _ => return self.push(instance, Part::Element(element)),
        };
        let method =
            self.add_member(NodeKind::METHOD, instance, key.as_deref().unwrap_or("[computed]"), element.span());
        let name = self.node(method).name;
        // A quoted `'#home'` would be taken for a private name, which no other code can use.
        let is_private = element.property_key().is_some_and(|key| key.is_private_identifier());
        let is_implicit = key.is_none()
            || is_protocol(name)
            || key.as_ref().is_some_and(|key| key.starts_with('#')) && !is_private
            || flags.contains(NodeFlags::GETTER) && is_protocol_accessor(name)
            || self.options.implicit_methods.contains(&name)
            || self.may_be_called_by_decorator(element);
        flags.set(NodeFlags::IMPLICIT, is_implicit);
        if flags.contains(NodeFlags::FIELD) {
            self.push(instance, Part::Mark(name));
        }
        self.flag(method, flags);
        self.drafts[method.index()].this = This::Instance(class);
        self.push(method, Part::Element(element));
    }

    /// A decorator that the configuration calls pure can only wrap its method, which then runs when it is named.
    fn may_be_called_by_decorator(&self, element: &ClassElement<'a>) -> bool {
        let is_pure = |name: &IdentifierReference<'_>| self.options.pure.contains(&Name::of(&name.name));
        !decorators_of(element).iter().all(|it| first_identifier(&it.expression).is_some_and(is_pure))
    }

    fn declare_static(&mut self, id: LocalId, class: ClassId, element: &'a ClassElement<'a>) {
        let whole = self.node(id).whole;
        let member = match element.property_key().map(key_text) {
            None => self.add(NodeKind::STATEMENT, id, "static {}", element.span()),
            // The language calls these unnamed, as `instanceof` does `Symbol.hasInstance`.
            Some(None) => {
                self.tables.classes[class.index()].flags |= ClassFlags::COMPUTED_STATICS;
                return self.push(id, Part::Element(element));
            }
            Some(Some(key)) => {
                let member = self.add_member(NodeKind::MEMBER, id, &key, element.span());
                if !matches!(element, ClassElement::MethodDefinition(_)) {
                    self.mark(whole, &key);
                }
                member
            }
        };
        self.drafts[member.index()].this = This::Static(class);
        match (element, field_value(element)) {
            (ClassElement::PropertyDefinition(_), Some(value)) => self.assign_value(member, value),
            (ClassElement::MethodDefinition(method), _) => {
                self.flag(member, method_flags(method.kind));
                self.push(member, Part::Element(element));
            }
            _ => self.push(member, Part::Element(element)),
        }
    }

    fn declare_decorators(&mut self, id: LocalId, class: ClassId, syntax: &'a Class<'a>) {
        let mut parts = Vec::new();
        for element in &syntax.body.body {
            let before = parts.len();
            let key = element.property_key().and_then(key_text).unwrap_or_default();
            let name = self.property_name(&key, Some(class));
            parts.extend(decorators_of(element).iter().map(|it| Part::Decorator(it, Decorated::Member(name))));
            let mut is_described = parts.len() > before;
            if is_described {
                parts.push(Part::Mark(if is_static(element) { name.as_static() } else { name }));
            }
            if let ClassElement::MethodDefinition(method) = element {
                for (index, parameter) in method.value.params.items.iter().enumerate() {
                    for decorator in &parameter.decorators {
                        parts.push(Part::Decorator(decorator, Decorated::Parameter));
                        parts.push(Part::Mark(name.within(Name::from_bits(index as u32))));
                        is_described = true;
                    }
                }
                is_described |= method.kind == MethodDefinitionKind::Constructor && !syntax.decorators.is_empty();
            }
            if is_described {
                parts.push(Part::Annotations(element));
            }
        }
        parts.extend(syntax.decorators.iter().map(|it| Part::Decorator(it, Decorated::Class)));
        if !parts.is_empty() {
            let decorators = self.add(NodeKind::DECORATORS, id, "", syntax.span);
            self.drafts[decorators.index()].parts.extend(parts);
        }
    }
}

fn method_flags(kind: MethodDefinitionKind) -> NodeFlags {
    match kind {
        MethodDefinitionKind::Get => NodeFlags::CALLABLE | NodeFlags::GETTER,
        MethodDefinitionKind::Set => NodeFlags::CALLABLE | NodeFlags::SETTER,
        _ => NodeFlags::CALLABLE,
    }
}
