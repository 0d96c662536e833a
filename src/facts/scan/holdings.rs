//! Notes which class, instance or argument each variable, field and parameter of a module may hold.

use oxc_ast::ast::*;
use oxc_semantic::SymbolId;

use super::Scanner;
use super::escapes::{ALL_POSITIONS, Function, Holder, Local, Subject, position_bit};
use crate::facts::ast::{argument, as_member, first_identifier, is_function, property_text};
use crate::facts::outline::{Binding, This};
use crate::facts::{ClassId, LocalId, Name, NodeKind, Ref, Referent, Usage};

impl<'a> Scanner<'_, 'a> {
    pub(super) fn subject(&self, value: &Expression<'a>) -> Option<Subject> {
        let instance = |class: ClassId, usage| {
            Subject::Known(Ref::new(Referent::Node(self.outline.tables.classes[class.index()].instance), &[], usage))
        };
        match value.get_inner_expression() {
            Expression::ThisExpression(_) | Expression::Super(_) => match self.this {
                This::Instance(class) | This::Static(class) => Some(instance(class, Usage::VIA_THIS)),
                _ => None,
            },
            Expression::ClassExpression(it) => {
                Some(instance(*self.outline.nested_classes.get(&it.span.start)?, Usage::empty()))
            }
            Expression::NewExpression(new) => self.subject(&new.callee),
            Expression::Identifier(it) => match self.outline.resolve(it, self.node) {
                Binding::Local(symbol) => Some(Subject::Local(symbol)),
                Binding::Referent(referent) if self.may_hold_class(referent) => {
                    Some(Subject::Known(Ref::new(referent, &[], Usage::empty())))
                }
                Binding::Referent(Referent::Node(node)) => Some(Subject::Held(Holder::Variable(node))),
                Binding::Referent(_) => None,
            },
            other => {
                let member = as_member(other)?;
                if member.static_property_name() == Some("constructor") && self.parameter(member.object()).is_some() {
                    return self.subject(member.object());
                }
                if matches!(member.object().get_inner_expression(), Expression::ThisExpression(_)) {
                    return Some(Subject::Held(Holder::Field(Name::of(&property_text(member)?))));
                }
                if let Some(Subject::Local(symbol)) =
                    member.object().get_identifier_reference().and_then(|_| self.subject(member.object()))
                    && let Local::Holds(Subject::Known(module)) = self.escapes.locals[symbol.index()]
                {
                    return Some(Subject::Known(Ref::new(
                        module.referent(),
                        &[module.path(), &[Name::of(&property_text(member)?)]].concat(),
                        Usage::empty(),
                    )));
                }
                let (referent, path) = self.outline.chain(other, self.node)?;
                (referent != Referent::Global).then(|| Subject::Known(Ref::new(referent, &path, Usage::empty())))
            }
        }
    }

    fn may_hold_class(&self, referent: Referent) -> bool {
        match referent {
            Referent::Global => false,
            Referent::Import(_) => true,
            Referent::Node(node) => {
                let draft = &self.outline.drafts[node.index()];
                matches!(draft.node.kind, NodeKind::CLASS | NodeKind::ALIAS)
                    || draft.node.whole != LocalId::NONE
                    || matches!(draft.alias, Some(Expression::NewExpression(_) | Expression::Identifier(_)))
            }
        }
    }

    /// What a module-level constant is another name for, or was made by.
    pub(super) fn identity_of(&self, value: &Expression<'a>) -> Option<Ref> {
        let (source, usage) = match value {
            Expression::NewExpression(new) => (&new.callee, Usage::NEW),
            Expression::CallExpression(call) => (&call.callee, Usage::CALL),
            Expression::AwaitExpression(it) => return self.identity_of(it.argument.get_inner_expression()),
            other => (other, Usage::empty()),
        };
        if let (Expression::ClassExpression(_), Some(Subject::Known(class))) =
            (source.get_inner_expression(), self.subject(source))
        {
            return Some(Ref::new(class.referent(), &[], usage | Usage::IDENTITY));
        }
        let (referent, path) = match self.outline.chain(source, self.node) {
            Some(chain) => chain,
            None if usage == Usage::CALL => match self.outline.resolve(first_identifier(source)?, self.node) {
                Binding::Referent(referent) => (referent, Default::default()),
                Binding::Local(_) => return None,
            },
            None => return None,
        };
        let usage = if path.len() > 2 { Usage::CALL } else { usage };
        Some(Ref::new(referent, &path[..path.len().min(2)], usage | Usage::IDENTITY))
    }

    pub(super) fn note_variable(&mut self, symbol: SymbolId, value: &Expression<'a>, function: usize) {
        let value = value.get_inner_expression();
        let is_held = matches!(
            value,
            Expression::NewExpression(_) | Expression::ClassExpression(_) | Expression::ThisExpression(_)
        );
        let made_by =
            self.identity_of(value).filter(|it| it.referent() != Referent::Global && it.usage.contains(Usage::CALL));
        self.escapes.locals[symbol.index()] = match (self.subject(value), made_by) {
            _ if is_function(value) => Local::Function(function),
            (Some(subject), _) if is_held || matches!(subject, Subject::Known(_)) => Local::Holds(subject),
            (Some(Subject::Local(other)), _) => self.escapes.locals[other.index()],
            (_, Some(made_by)) => Local::MadeBy(made_by),
            (Some(field @ Subject::Held(_)), _) => Local::Holds(field),
            _ => {
                self.note_contents(Holder::Local(symbol), value);
                Local::Other
            }
        };
    }

    /// `name = value`, anywhere.
    pub(super) fn note_reassigned(&mut self, name: &IdentifierReference<'a>, value: &Expression<'a>) {
        match self.outline.resolve(name, self.node) {
            Binding::Local(symbol) => self.note_contents(Holder::Local(symbol), value),
            Binding::Referent(Referent::Node(node)) => self.note_contents(Holder::Variable(node), value),
            Binding::Referent(_) => {}
        }
    }

    /// The first value of the variable that the current node is.
    pub(super) fn note_own_value(&mut self, value: &Expression<'a>) {
        self.note_contents(Holder::Variable(self.node), value);
    }

    /// `const { field: name } = this`
    pub(super) fn note_taken_field(&mut self, name: &BindingIdentifier<'a>, field: Name) {
        self.bind(name, Local::Holds(Subject::Held(Holder::Field(field))));
    }

    /// A local variable is another name for `held`.
    pub(super) fn note_held(&mut self, name: Option<&BindingIdentifier<'a>>, held: Ref) {
        name.into_iter().for_each(|name| self.bind(name, Local::Holds(Subject::Known(held))));
    }

    fn bind(&mut self, name: &BindingIdentifier<'a>, local: Local) {
        if let Some(symbol) = name.symbol_id.get() {
            self.escapes.locals[symbol.index()] = local;
        }
    }

    pub(super) fn note_superclass(&mut self, class: ClassId, superclass: &Expression<'a>) {
        let mut found = Vec::new();
        let is_named =
            !matches!(superclass.get_inner_expression(), Expression::NewExpression(_) | Expression::ThisExpression(_));
        match (self.outline.chain(superclass, self.node), self.subject(superclass)) {
            (Some((referent, path)), _) if path.len() <= 2 => found.push(Ref::new(referent, &path, Usage::empty())),
            (None, Some(subject @ (Subject::Local(_) | Subject::Known(_)))) if is_named => {
                self.escapes.resolve(subject, &mut found, 0)
            }
            _ => {}
        }
        if let Some(Subject::Local(symbol)) = self.subject(superclass)
            && let Local::Parameter { function, positions } = self.escapes.locals[symbol.index()]
        {
            self.escapes.mixins.push((self.outline.tables.classes[class.index()].instance, function, positions));
        }
        if let Some(&target) = found.first() {
            self.outline.tables.classes[class.index()].superclass = target;
        }
    }

    pub(super) fn note_field(&mut self, name: Name, value: &Expression<'a>) {
        self.note_contents(Holder::Field(name), value);
    }

    fn note_contents(&mut self, holder: Holder, value: &Expression<'a>) {
        match value.get_inner_expression() {
            Expression::LogicalExpression(it) => {
                [&it.left, &it.right].into_iter().for_each(|side| self.note_contents(holder, side))
            }
            Expression::ConditionalExpression(it) => {
                [&it.consequent, &it.alternate].into_iter().for_each(|side| self.note_contents(holder, side))
            }
            Expression::NewExpression(_) if let Some(subject) = self.subject(value) => {
                self.escapes.contents.entry(holder).or_default().push(subject);
                if let Holder::Field(name) = holder {
                    self.escapes.held.push((self.node, name, subject));
                }
            }
            _ => {}
        }
    }

    pub(super) fn note_function(&mut self, parameters: &FormalParameters<'a>, name: Option<SymbolId>, is_own: bool) {
        let function = self.escapes.next_function();
        self.escapes.functions.push(Function { node: is_own.then_some(self.node), reflects: 0 });
        if let Some(symbol) = name {
            self.escapes.locals[symbol.index()] = Local::Function(function);
        }
        if let Some(rest) = &parameters.rest {
            let positions = ALL_POSITIONS & !(position_bit(parameters.items.len()) - 1);
            self.bind_parts(&rest.rest.argument, Local::Parameter { function, positions });
        }
        let mut elements_of = self.escapes.elements_of.take();
        for (position, parameter) in parameters.items.iter().enumerate() {
            let own = Local::Parameter { function, positions: position_bit(position) };
            self.bind_parts(&parameter.pattern, elements_of.take().unwrap_or(own));
            if let BindingPattern::ObjectPattern(it) = &parameter.pattern
                && it.properties.iter().any(|property| property.key.is_specific_static_name("prototype"))
            {
                self.escapes.functions[function].reflects |= position_bit(position);
            }
            let Some(name) = parameter.pattern.get_binding_identifier() else { continue };
            let Some(symbol) = name.symbol_id.get() else { continue };
            if let Some(default) = &parameter.initializer {
                self.note_contents(Holder::Local(symbol), default);
                if parameter.has_modifier() {
                    self.note_field(Name::of(&name.name), default);
                }
            }
        }
    }

    fn bind_parts(&mut self, pattern: &BindingPattern<'a>, local: Local) {
        match pattern {
            BindingPattern::BindingIdentifier(name) => self.bind(name, local),
            _ => pattern.get_binding_identifiers().into_iter().for_each(|name| self.bind(name, local)),
        }
    }

    fn parameter(&self, value: &Expression<'a>) -> Option<Local> {
        let symbol = self.outline.symbol_of(value.get_identifier_reference()?)?;
        Some(self.escapes.locals[symbol.index()]).filter(|local| matches!(local, Local::Parameter { .. }))
    }

    /// In `parameter.forEach(element => …)`, what is done to the element is done to the argument.
    pub(super) fn note_iteration(&mut self, callee: &Expression<'a>, arguments: &[Argument<'a>]) {
        if argument(arguments, 0).is_some_and(is_function) {
            let iterates =
                |it: &&MemberExpression<'a>| matches!(it.static_property_name(), Some("forEach" | "map" | "flatMap"));
            self.escapes.elements_of = as_member(callee).filter(iterates).and_then(|it| self.parameter(it.object()));
        }
    }

    /// And so in `for (const element of parameter)`.
    pub(super) fn note_loop(&mut self, each: &ForOfStatement<'a>) {
        if let (ForStatementLeft::VariableDeclaration(left), Some(parameter)) =
            (&each.left, self.parameter(&each.right))
        {
            left.declarations.iter().for_each(|it| self.bind_parts(&it.id, parameter));
        }
    }
}
