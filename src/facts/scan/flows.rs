//! Notes where values go within the repository's code: to variables, properties, parameters and results.

use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;
use oxc_span::GetSpan;
use oxc_syntax::symbol::SymbolId;

use super::Scanner;
use super::callee::Callee;
use super::ledger::{Holder, Sources, nested, send};
use super::locals::{Local, plain_symbol};
use super::sources::{BOXED, property};
use crate::facts::ast::{Assignees, Uncast, argument, is_iterator_key, key_text, parameters_of};
use crate::facts::outline::{Binding, This};
use crate::facts::{
    FlowSource, FlowTarget, LocalId, Name, POSITIONS, Place, Portion, Referent, TO_CALLBACKS, Way, name_is, symbol_of,
};

pub(super) fn value_of(node: LocalId) -> FlowTarget {
    FlowTarget::new(Place::VALUE, Referent::Node(node), Name::NONE, Name::NONE)
}

pub(super) fn portions(portion: Portion, sources: &[FlowSource]) -> Sources {
    let mut parts = Sources::from_slice(sources);
    parts.iter_mut().for_each(|source| *source = nested(portion, *source));
    parts
}

pub(super) fn position_of(index: usize) -> u8 {
    index.min(usize::from(POSITIONS) - 1) as u8
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn flow(&mut self, target: FlowTarget, value: &Expression<'a>) {
        let sources = self.sources(value);
        self.ledger.add(self.node, target, &sources);
    }

    fn variable(&mut self, symbol: SymbolId) -> FlowTarget {
        match self.outline.referent_of(symbol) {
            Some(Referent::Node(node)) => value_of(node),
            _ => self.ledger.target(Holder::Variable(symbol)),
        }
    }

    pub(super) fn named_variable(&mut self, name: &IdentifierReference<'a>) -> FlowTarget {
        match self.outline.resolve(name, self.node) {
            Binding::Local(symbol) => self.ledger.target(Holder::Variable(symbol)),
            Binding::Referent(Referent::Global) => FlowTarget::anywhere(Place::HANDED_OVER, Name::NONE),
            Binding::Referent(referent) => FlowTarget::new(Place::VALUE, referent, Name::NONE, Name::NONE),
        }
    }

    pub(super) fn flow_to_pattern(&mut self, pattern: &BindingPattern<'a>, sources: &[FlowSource]) {
        match pattern {
            BindingPattern::BindingIdentifier(name) => {
                if let Some(target) = name.symbol_id.get().map(|symbol| self.variable(symbol)) {
                    self.ledger.add(self.node, target, sources);
                }
            }
            BindingPattern::AssignmentPattern(it) => {
                let default = self.sources(&it.right);
                self.flow_to_pattern(&it.left, &[sources, &default].concat());
            }
            BindingPattern::ArrayPattern(it) => {
                let elements = it.elements.iter().flatten().chain(it.rest.as_ref().map(|rest| &rest.argument));
                elements.for_each(|element| self.flow_to_pattern(element, &portions(Portion::CONTENTS, sources)));
            }
            BindingPattern::ObjectPattern(it) => {
                for taken in &it.properties {
                    self.note_pattern_key(&taken.key, sources);
                    let parts = self.taken_from(sources, &taken.key);
                    self.flow_to_pattern(&taken.value, &parts);
                }
                it.rest.iter().for_each(|rest| self.flow_to_pattern(&rest.argument, sources));
            }
        }
    }

    /// `{ [key]: method } = value` indexes the value as `value[key]` does.
    fn note_pattern_key(&mut self, key: &PropertyKey<'a>, sources: &[FlowSource]) {
        if key.as_expression().is_some_and(|key| self.may_be_any_name(key)) {
            self.ledger.add(self.node, FlowTarget::anywhere(Place::INDEXED, Name::NONE), sources);
        }
    }

    /// What `const { key } = …` takes from the sources.
    fn taken_from(&mut self, sources: &[FlowSource], key: &PropertyKey<'a>) -> Sources {
        match key_text(key).map(|key| Name::of(&key)) {
            None => {
                let mut taken = portions(Portion::CONTENTS, sources);
                key.as_expression().into_iter().for_each(|key| send(&mut taken, self.way_by_key(key)));
                taken
            }
            Some(name) if name_is!(name, "prototype" | "__proto__") => {
                self.ledger.add(self.node, FlowTarget::anywhere(Place::INDEXED, Name::NONE), sources);
                sources.into()
            }
            Some(name) => {
                let declared = sources.iter().filter(|it| it.place == Place::VALUE && it.name == Name::NONE);
                let boxed = portions(Portion::CONTENTS, if name == BOXED { sources } else { &[] });
                declared.map(|&source| FlowSource { name, ..source }).chain([property(name)]).chain(boxed).collect()
            }
        }
    }

    /// Gives each parameter what `argument` says comes at its position.
    pub(super) fn flow_to_parameters(
        &mut self,
        parameters: &FormalParameters<'a>,
        mut argument: impl FnMut(&mut Self, u8) -> Sources,
    ) {
        for (index, parameter) in parameters.items.iter().enumerate() {
            if !self.holds_no_instance(parameter.type_annotation.as_deref().map(|it| &it.type_annotation)) {
                let mut sources = argument(self, position_of(index));
                // Only a cast could get at methods that the parameter's interface lacks.
                if let Some(methods) =
                    parameter.type_annotation.as_ref().and_then(|it| self.contract(&it.type_annotation))
                {
                    send(&mut sources, self.ledger.guess());
                    sources
                        .extend(methods.into_iter().map(|name| FlowSource::new(Place::METHOD, Referent::Global, name)));
                }
                self.flow_to_pattern(&parameter.pattern, &sources);
            }
        }
        if let Some(rest) = &parameters.rest {
            for position in position_of(parameters.items.len())..POSITIONS {
                let sources = portions(Portion::WRAPPED, &argument(self, position));
                self.flow_to_pattern(&rest.rest.argument, &sources);
            }
        }
        if self.outline.symbols.arguments.all > 0 && parameters.kind != FormalParameterKind::ArrowFormalParameters {
            let all = self.ledger.target(Holder::Arguments(parameters.span.start));
            for position in 0..POSITIONS {
                let sources = portions(Portion::WRAPPED, &argument(self, position));
                self.ledger.add(self.node, all, &sources);
            }
        }
    }

    pub(super) fn flow_from_callers(&mut self, parameters: &FormalParameters<'a>, callee: FlowSource) {
        self.flow_to_parameters(parameters, |_, position| Sources::from_slice(&[FlowSource { position, ..callee }]));
    }

    /// `<T extends Closable>`
    pub(super) fn note_type_parameters(&mut self, declared: Option<&TSTypeParameterDeclaration<'a>>) {
        for parameter in declared.map(|it| self.alloc(it)).into_iter().flat_map(|it| &it.params) {
            if let Some(symbol) = parameter.name.symbol_id.get() {
                self.outline.types[symbol.index()] = parameter.constraint.as_ref();
            }
        }
    }

    /// The function that the current node is.
    pub(super) fn note_own_function(&mut self, parameters: &FormalParameters<'a>, start: u32) {
        self.flow_from_callers(parameters, FlowSource::new(Place::ARGUMENT, Referent::Node(self.node), Name::NONE));
        let result = self.ledger.source(Holder::Result(start));
        self.ledger.add(self.node, value_of(self.node), &[result]);
        for (position, parameter) in (0..=u8::MAX).zip(&parameters.items) {
            self.bind_pattern(&parameter.pattern, Local::Parameter(self.node, position, Name::NONE));
        }
    }

    /// What any function's parameters get besides arguments, and give to: `constructor(private a = new A())`.
    pub(super) fn note_parameters(&mut self, parameters: &FormalParameters<'a>, start: u32) {
        for parameter in &self.alloc(parameters).items {
            self.outline.bind_type(&parameter.pattern, parameter.type_annotation.as_deref());
            if let Some(default) = &parameter.initializer {
                let sources = self.sources(default);
                self.flow_to_pattern(&parameter.pattern, &sources);
                self.defaults.extend(plain_symbol(&parameter.pattern).map(|symbol| (symbol, &**default)));
            }
            let Some(symbol) = plain_symbol(&parameter.pattern) else { continue };
            self.parameter_owners[symbol.index()] = Some(start);
            if let Some(field) = parameter.pattern.get_identifier_name().filter(|_| parameter.has_modifier()) {
                let held = self.ledger.source(Holder::Variable(symbol));
                self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, Name::of(&field)), &[held]);
            }
        }
    }

    /// A function that a local variable holds gets what that variable is called with.
    pub(super) fn note_local_function(&mut self, symbol: SymbolId, parameters: &FormalParameters<'a>, start: u32) {
        self.flow_to_parameters(parameters, |this, position| {
            Sources::from_slice(&[this.ledger.source(Holder::Argument(symbol, position))])
        });
        let (target, result) = (self.variable(symbol), self.ledger.source(Holder::Result(start)));
        self.ledger.add(self.node, target, &[result]);
        let to_callbacks = self.ledger.target(Holder::Argument(symbol, TO_CALLBACKS));
        let given = self.ledger.source(Holder::Given(start));
        self.ledger.add(self.node, to_callbacks, &[given]);
    }

    /// `{ name: value }`, `x.name = value`, or a field.
    pub(super) fn note_property(&mut self, name: Name, value: &Expression<'a>) {
        self.flow(FlowTarget::anywhere(Place::PROPERTY, name), value);
        if let Some(parameters) = parameters_of(value) {
            self.flow_from_callers(parameters, FlowSource::new(Place::METHOD_ARGUMENT, Referent::Global, name));
            self.note_given(value.uncast().span().start, Referent::Global, name);
        } else if let Some(callback) = value.get_identifier_reference().and_then(|_| self.declared_callback(value)) {
            // `{ onSave: save }`
            let first = FlowSource::new(Place::METHOD_ARGUMENT, Referent::Global, name);
            self.ledger.add(self.node, callback, &first.at_each_position());
        }
    }

    /// `set name(value) {}` gets what is assigned to that property.
    pub(super) fn note_setter(&mut self, key: &PropertyKey<'a>, parameters: &FormalParameters<'a>) {
        if let Some(name) = key_text(key).map(|key| self.outline.property_name(&key, self.class)) {
            self.flow_to_parameters(parameters, |_, _| Sources::from_slice(&[property(name)]));
        }
    }

    /// An instance holds what its iterator gives, as a list holds its elements, and one with `then` stands for its value.
    pub(super) fn note_protocol(&mut self, key: &PropertyKey<'a>, function_start: u32) {
        let (This::Instance(class) | This::Static(class)) = self.this else { return };
        let given = if key.as_expression().is_some_and(is_iterator_key) {
            nested(Portion::WRAPPED, self.ledger.source(Holder::Result(function_start))).then(Way::CALLED_THROUGH)
        } else if key.is_specific_static_name("then") {
            self.ledger.source(Holder::Given(function_start))
        } else {
            return;
        };
        self.ledger.add(self.node, value_of(self.outline.tables.classes[class.index()].instance), &[given]);
    }

    /// Whoever catches it may be a package.
    pub(super) fn note_thrown(&mut self, value: &Expression<'a>) {
        self.flow(FlowTarget::anywhere(Place::PROPERTY, Name::THROWN), value);
        self.expose(Place::METHOD_ARGUMENT, value);
    }

    /// What a promise is rejected with is caught as if it were thrown.
    pub(super) fn note_rejected(&mut self, callee: &Callee<'a>, sources: &[FlowSource]) {
        let variable = callee.value.get_identifier_reference().and_then(symbol_of);
        if matches!(callee.last, "reject" | "throw") || variable.is_some_and(|it| self.rejecters.contains(&it)) {
            self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, Name::THROWN), sources);
        }
    }

    /// `new Promise((ok, fail) => …)`, before that function is scanned.
    pub(super) fn note_executor(&mut self, new: &NewExpression<'a>) {
        let executor = argument(&new.arguments, 0).filter(|_| new.callee.is_specific_id("Promise"));
        let parameter = |index: usize| plain_symbol(&parameters_of(executor?)?.items.get(index)?.pattern);
        self.resolvers.extend(parameter(0));
        self.rejecters.extend(parameter(1));
    }

    pub(super) fn note_returned(&mut self, value: &Expression<'a>) {
        let Some(start) = self.function else { return };
        let mut sources = self.sources(value);
        if !sources.is_empty() {
            send(&mut sources, if self.getters.contains(&start) { Way::DIRECT } else { Way::RETURNED });
            let result = self.ledger.target(Holder::Result(start));
            self.ledger.add(self.node, result, &sources);
        }
    }

    pub(super) fn note_assignment(&mut self, assignment: &AssignmentExpression<'a>) {
        let value = &assignment.right;
        match (&assignment.left, assignment.left.as_member_expression()) {
            (AssignmentTarget::AssignmentTargetIdentifier(name), _) => {
                let target = self.named_variable(name);
                self.flow(target, value);
            }
            (_, Some(member)) => {
                match (self.member_name(member), member) {
                    (Some(name), _) => {
                        self.note_property(name, value);
                        self.note_replaced_member(member.object(), name, value);
                    }
                    (None, MemberExpression::ComputedMemberExpression(it)) => {
                        self.note_keyed_store(Some(&it.object), &it.expression, value)
                    }
                    (None, _) => {}
                }
                match (member, member.object(), self.this) {
                    (MemberExpression::PrivateFieldExpression(_), ..) => {}
                    (_, Expression::ThisExpression(_), This::Instance(class)) => self.note_field(class, value),
                    (_, object, _) => self.note_stored(object, value),
                }
            }
            (pattern, None) => {
                let sources = self.sources(value);
                self.flow_to_assignees(pattern, &sources);
            }
        }
    }

    /// After `api.load = other`, a call of the declared `api.load` gives what `other` does.
    fn note_replaced_member(&mut self, object: &Expression<'a>, name: Name, value: &Expression<'a>) {
        if let Some((holder, _)) = self.known(object).filter(|(it, path)| *it != Referent::Global && path.is_empty()) {
            self.flow(FlowTarget::new(Place::VALUE, holder, Name::NONE, name), value);
        }
    }

    /// `({ a, b: [this.c = d] } = value)`. Each part may get anything that the pattern takes.
    fn flow_to_assignees(&mut self, pattern: &AssignmentTarget<'a>, value: &[FlowSource]) {
        let Assignees { names, members, keys, defaults } = Assignees::of(pattern);
        let mut taken = portions(Portion::CONTENTS, value);
        for key in keys {
            self.note_pattern_key(key, &taken);
            taken.extend(self.taken_from(value, key));
        }
        defaults.into_iter().for_each(|default| self.add_sources(default, Portion::ITSELF, &mut taken, 0));
        for name in names {
            let target = self.named_variable(name);
            self.ledger.add(self.node, target, &taken);
            self.ledger.add(self.node, target, &[property(Name::of(&name.name))]);
        }
        for member in members {
            match (self.member_name(member), member) {
                (Some(name), _) => self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, name), &taken),
                (None, MemberExpression::ComputedMemberExpression(it)) if self.may_be_a_name(&it.expression) => {
                    self.store_by_key(Some(&it.object), &it.expression, &taken)
                }
                (None, _) => {}
            }
            match (member.object(), self.this) {
                (Expression::ThisExpression(_), This::Instance(class)) => {
                    self.store_in_field(class, portions(Portion::WRAPPED, &taken))
                }
                (object, _) => self.store_in_object(object, &taken),
            }
        }
    }

    pub(super) fn note_loop(&mut self, each: &'a ForOfStatement<'a>) {
        let elements = portions(Portion::CONTENTS, &self.sources(&each.right));
        let ForStatementLeft::VariableDeclaration(left) = &each.left else {
            return self.flow_to_assignees(each.left.to_assignment_target(), &elements);
        };
        for declarator in &left.declarations {
            self.flow_to_pattern(&declarator.id, &elements);
            self.bind_pattern(&declarator.id, Local::ElementOf(&each.right));
            self.note_own_keys(&declarator.id, &each.right);
        }
    }
}
