//! Notes where values go to code that may call any of their methods: a call, a global, or reflection.

use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;

use super::Scanner;
use super::callee::Callee;
use super::flows::{portions, position_of, value_of};
use super::ledger::{Holder, Sources, send};
use super::locals::{Local, Provider};
use super::receivers::Recipient;
use super::sources::argument_value;
use crate::facts::ast::{Uncast, argument, as_member, first_identifier, is_function, parameters_of};
use crate::facts::code::builtins::{self, Method};
use crate::facts::outline::{Binding, This};
use crate::facts::{
    ClassFlags, ClassId, FlowSource, FlowTarget, Name, NodeFlags, NodeKind, POSITIONS, Place, Portion, Ref, Referent,
    Usage, Way, name_is,
};

/// The matchers of Vitest and Jest, which call no method unnamed. A `*` stands for any end.
const OWN_MATCHERS: &str = "toBe toEqual toStrictEqual toMatch* toThrow* toContain* toHaveBeen* toHaveLength toHaveProperty \
    toHaveReturned* toBeCalled* toBeCloseTo toBeDefined toBeUndefined toBeNull toBeNaN toBeTruthy toBeFalsy toBeInstanceOf \
    toBeTypeOf toBeGreaterThan* toBeLessThan*";

impl<'a> Scanner<'_, 'a> {
    pub(super) fn expose(&mut self, place: Place, value: &Expression<'a>) {
        self.flow(FlowTarget::anywhere(place, Name::NONE), value);
    }

    /// Code swaps a function of something imported, so that other modules' calls of it may be observed.
    pub(super) fn note_replaced(&mut self, target: &Expression<'a>) {
        let Some((referent, path)) = self.outline.chain(target, self.node) else { return };
        if !matches!(referent, Referent::Node(node) if self.outline.kind(node) != NodeKind::ALIAS) {
            self.add_ref(Ref::new(referent, &path[..path.len().min(1)], Usage::REPLACE));
        }
    }

    /// `vi.spyOn(object, 'name')` and its kin.
    fn note_spy(&mut self, &Callee { method, origin, .. }: &Callee<'a>, arguments: &[Argument<'a>]) {
        if !name_is!(method, "spyOn" | "spy" | "stub" | "replace" | "replaceProperty" | "method") {
            return;
        }
        let object = argument_value(&arguments[0]);
        self.note_replaced(object);
        // A text's `replace` has two arguments, and that of a sandbox of spies three.
        let is_of_text =
            name_is!(method, "replace") && arguments.len() < 3 && origin.provider != Provider::OtherPackage;
        let is_placed =
            matches!(self.outline.chain(object, self.node), Some((Referent::Import(_) | Referent::Global, _)));
        self.names.extend((!is_of_text && !is_placed).then_some(Name::ANY_SPY));
    }

    pub(super) fn note_arguments(&mut self, callee: &Callee<'a>, usage: Usage, arguments: &[Argument<'a>]) {
        if arguments.is_empty() {
            return;
        }
        let Callee { member, method, .. } = *callee;
        let extends_runner = name_is!(method, "extend" | "addSnapshotSerializer" | "addEqualityTesters" | "use");
        if callee.first.is_some_and(|it| self.is_test_function(it)) {
            if name_is!(method, "addEqualityTesters") && !self.lists_own_functions(argument_value(&arguments[0])) {
                self.names.push(Name::ANY_TESTER);
            }
            return arguments
                .iter()
                .filter(|_| extends_runner)
                .for_each(|it| self.expose(Place::HANDED_OVER, argument_value(it)));
        }
        self.note_spy(callee, arguments);
        if name_is!(method, "spyOn" | "spy" | "stub")
            && arguments.get(1).is_some_and(|it| matches!(it, Argument::StringLiteral(_)))
        {
            return;
        }
        if let Some(global) = callee.global.filter(|&global| builtins::only_reads_data(global)) {
            if name_is!(method, "reject") {
                self.flow(FlowTarget::anywhere(Place::PROPERTY, Name::THROWN), argument_value(&arguments[0]));
            }
            return self.note_reflection(global, method, arguments);
        }
        if let (Expression::Super(_), This::Instance(class)) = (callee.value, self.this)
            && self.outline.tables.classes[class.index()].flags.contains(ClassFlags::EXTENDS_STANDARD)
        {
            return arguments.iter().for_each(|it| self.note_field(class, argument_value(it)));
        }
        let (borrowed, mut recipient) = (callee.borrowed(), None);
        for (index, argument) in arguments.iter().enumerate() {
            let sources = self.sources(argument_value(argument));
            if sources.is_empty() {
                continue;
            }
            self.note_rejected(callee, &sources);
            if !self.outline.options.counts_guesses && self.gives_as_this(callee, index) {
                self.ledger.add(self.node, FlowTarget::anywhere(Place::PROPERTY, Name::THIS_ARGUMENT), &sources);
            }
            if let Some(member) = member.filter(|_| builtins::method(method) == Some(Method::Stores))
                && !(index == 0 && self.hides_keys(member.object()))
            {
                self.store_in_collection(member.object(), &sources);
            }
            if borrowed.is_some() && !self.outline.options.counts_guesses {
                // The repository may have a method called `bind`, `call` or `apply`.
                let own = Recipient { variable: None, target: Some(FlowTarget::anywhere(Place::OWN_ARGUMENT, method)) };
                self.note_callback(own, argument_value(argument));
                self.pass(own, usage, position_of(index), &sources);
            }
            let find = || {
                let is_builtin = member.is_some_and(|member| self.is_builtin(member.object()));
                (!is_builtin).then(|| self.recipient(borrowed.unwrap_or(callee.value)))
            };
            let Some(recipient) = *recipient.get_or_insert_with(find) else { continue };
            self.note_callback(recipient, argument_value(argument));
            if borrowed.is_some() || argument.is_spread() {
                let (contents, first) = (portions(Portion::CONTENTS, &sources), borrowed.map_or(index, |_| 0));
                (position_of(first)..POSITIONS).for_each(|position| self.pass(recipient, usage, position, &contents));
            } else {
                self.pass(recipient, usage, position_of(index), &sources);
            }
        }
    }

    /// `f.call(x)`, or `list.forEach(f, x)`.
    fn gives_as_this(&self, callee: &Callee<'a>, index: usize) -> bool {
        let is_own = || callee.first.is_none_or(|it| self.outline.resolve(it, self.node) != Binding::GLOBAL);
        match index {
            0 => callee.borrowed().is_some() && is_own(),
            1 => builtins::values_given_to_callback(callee.method) == 1,
            _ => false,
        }
    }

    fn lists_own_functions(&self, list: &Expression<'a>) -> bool {
        let Expression::ArrayExpression(list) = list.uncast() else { return false };
        let is_own = |it: &Expression<'a>| {
            is_function(it) || it.is_identifier_reference() && self.origin(it).provider == Provider::Unknown
        };
        list.elements.iter().all(|it| it.as_expression().is_some_and(is_own))
    }

    /// The functions of a test runner call nothing of what they are given but callbacks and what tests name.
    pub(super) fn is_test_function(&self, name: &IdentifierReference<'a>) -> bool {
        let is_assertion = matches!(&*name.name, "expect" | "assert" | "expectTypeOf");
        let is_hook = matches!(&*name.name, "beforeEach" | "afterEach" | "beforeAll" | "afterAll");
        let may_be_passed_on = is_assertion || is_hook || matches!(&*name.name, "test" | "it" | "describe");
        // A helper of the repository is as likely to have one of these names.
        let is_common = matches!(&*name.name, "suite" | "setup" | "teardown" | "before" | "after");
        (may_be_passed_on || is_common)
            && match self.outline.resolve(name, self.node) {
                // `test('adds', ({ expect }) => …)`
                Binding::Local(symbol) => is_assertion && !self.holds_function(symbol),
                Binding::Referent(Referent::Node(node)) => {
                    !self.outline.drafts[node.index()].node.flags.contains(NodeFlags::CALLABLE)
                }
                Binding::Referent(Referent::Import(import)) => {
                    may_be_passed_on || self.origin_of_import(import, &[]).provider != Provider::Unknown
                }
                Binding::Referent(Referent::Global) => true,
            }
    }

    /// Notes all the places that one argument of a call, or of `new`, goes to.
    pub(super) fn pass(&mut self, recipient: Recipient, usage: Usage, position: u8, sources: &Sources) {
        if let Some(symbol) = recipient.variable {
            let argument = self.ledger.target(Holder::Argument(symbol, position));
            self.ledger.add(self.node, argument, sources);
            // `function withDb(use) { use(db) }` gives `db` to its caller's callback, as if it returned it.
            if let Some(owner) = self.parameter_owners[symbol.index()] {
                let (result, mut given) = (self.ledger.target(Holder::Result(owner)), sources.clone());
                // That `new Class(db)` shows `db` to others is a guess, as it is for the field of a known class.
                let constructed = Way::CALLED.then(Way::RETURNED).then(self.ledger.guess());
                send(&mut given, if usage == Usage::NEW { constructed } else { Way::RETURNED });
                self.ledger.add(self.node, result, &given);
                let to_callbacks = self.ledger.target(Holder::Given(owner));
                self.ledger.add(self.node, to_callbacks, sources);
            }
        }
        if let Some(target) = recipient.target {
            let constructs = u16::from(usage == Usage::NEW);
            self.ledger.add(self.node, FlowTarget { position, constructs, ..target }, sources);
        }
    }

    /// `expect(value).toBeOk()` gives the value to a matcher that may be a package's, and `toHaveProperty(key)` indexes it.
    pub(super) fn note_matcher(&mut self, callee: &Callee<'a>, arguments: &[Argument<'a>]) {
        let (name, is_matcher) = (callee.last, |rest: &str| rest.starts_with(char::is_uppercase));
        let Some(mut subject) = callee.member.filter(|_| name.strip_prefix("to").is_some_and(is_matcher)) else {
            return;
        };
        let is_indexed = argument(arguments, 0).is_some_and(|first| match name {
            "toHaveProperty" => self.may_be_any_name(first),
            "toMatchObject" => self.is_parsed_data(self.alloc(first)),
            _ => false,
        });
        while let Some(inner) = as_member(subject.object()) {
            subject = inner;
        }
        let Expression::CallExpression(expect) = subject.object() else { return };
        let Some(value) = argument(&expect.arguments, 0).filter(|_| expect.callee.is_specific_id("expect")) else {
            return;
        };
        let is_own = |own: &str| own.strip_suffix('*').map_or(name == own, |start| name.starts_with(start));
        if is_indexed {
            self.expose(Place::INDEXED, value);
        } else if !OWN_MATCHERS.split(' ').any(is_own) {
            self.expose(Place::METHOD_ARGUMENT, value);
        }
    }

    /// Whether an object's keys may be written in no code.
    fn is_parsed_data(&self, value: &'a Expression<'a>) -> bool {
        let value = self.written_out(value);
        matches!(value, Expression::CallExpression(_) | Expression::AwaitExpression(_))
            || matches!(self.known(value), Some((Referent::Import(_), _)))
    }

    /// `['a', 'b'].forEach(name => …)`, before the callback is scanned.
    pub(super) fn note_iteration(&mut self, callee: &Callee<'a>, arguments: &'a [Argument<'a>]) {
        if let Some(list) = callee.member.filter(|_| name_is!(callee.method, "forEach" | "map" | "flatMap"))
            && let Some(parameters) = arguments.first().and_then(|it| parameters_of(it.as_expression()?))
            && let Some(element) = parameters.items.first()
        {
            self.bind_pattern(&element.pattern, Local::ElementOf(list.object()));
            self.note_own_keys(&element.pattern, list.object());
        }
    }

    pub(super) fn store_in_field(&mut self, class: ClassId, mut held: Sources) {
        send(&mut held, self.ledger.guess());
        self.ledger.add(self.node, value_of(self.outline.tables.classes[class.index()].instance), &held);
    }

    /// Whoever gets an instance can read its public fields, and a function in one is called with it as `this`.
    pub(super) fn note_field(&mut self, class: ClassId, value: &Expression<'a>) {
        let mut held = Sources::new();
        self.add_sources(value, Portion::WRAPPED, &mut held, 0);
        self.store_in_field(class, held);
        if let Some((referent, path)) = self.known(value)
            && matches!(self.origin(value).provider, Provider::OtherPackage | Provider::Colours)
            && let Some(own) = self.own_source()
            && path.len() < 2
        {
            let callee =
                FlowTarget::new(Place::ARGUMENT, referent, Name::NONE, path.first().copied().unwrap_or_default());
            self.ledger.add(self.node, callee, &[own]);
        }
    }

    /// ``tag`${value}` ``
    pub(super) fn note_tagged(&mut self, tagged: &TaggedTemplateExpression<'a>) {
        let recipient = self.recipient(&tagged.tag);
        for (index, value) in tagged.quasi.expressions.iter().enumerate() {
            let sources = self.sources(value);
            self.pass(recipient, Usage::CALL, position_of(index + 1), &sources);
        }
    }

    /// `<Component name={value}>{child}</Component>` calls the component with an object that holds them.
    pub(super) fn note_props(&mut self, element: &JSXElement<'a>) {
        let mut sources = Sources::new();
        let children = element.children.iter().filter_map(|child| match child {
            JSXChild::ExpressionContainer(it) => Some(("children", it.expression.as_expression()?)),
            _ => None,
        });
        let props = element.opening_element.attributes.iter().filter_map(|attribute| match attribute {
            JSXAttributeItem::SpreadAttribute(it) => Some(("", &it.argument)),
            JSXAttributeItem::Attribute(it) => match &it.value {
                Some(JSXAttributeValue::ExpressionContainer(value)) => {
                    Some((it.name.get_identifier().name.as_str(), value.expression.as_expression()?))
                }
                _ => None,
            },
        });
        let (first, name) = match &element.opening_element.name {
            JSXElementName::IdentifierReference(it) => (Some(&**it), Name::NONE),
            JSXElementName::MemberExpression(it) => (it.get_identifier(), Name::of(&it.property.name)),
            _ => return,
        };
        for (key, value) in props.chain(children) {
            self.note_property(Name::of(key), value);
            self.add_sources(value, Portion::WRAPPED, &mut sources, 0);
        }
        let target = match first.map(|it| self.outline.resolve(it, self.node)) {
            Some(Binding::Referent(referent)) => FlowTarget::new(Place::ARGUMENT, referent, Name::NONE, name),
            _ => FlowTarget::anywhere(Place::METHOD_ARGUMENT, name),
        };
        self.ledger.add(self.node, target, &sources);
    }

    pub(super) fn note_superclass(&mut self, class: ClassId, superclass: &Expression<'a>) {
        let is_standard = self.global(superclass).is_some_and(builtins::is_standard);
        self.outline.tables.classes[class.index()].flags.set(ClassFlags::EXTENDS_STANDARD, is_standard);
        if self.global(superclass).is_some_and(builtins::is_collection) {
            // It holds what it is made with, and what any object is given by the methods that it inherits.
            let instance = self.outline.tables.classes[class.index()].instance;
            let stores = ["set", "add", "push", "of", "from"]
                .map(|name| FlowSource::new(Place::METHOD_ARGUMENT, Referent::Global, Name::of(name)));
            for given in
                stores.into_iter().chain([FlowSource::new(Place::ARGUMENT, Referent::Node(instance), Name::NONE)])
            {
                self.ledger.add(self.node, value_of(instance), &portions(Portion::WRAPPED, &given.at_each_position()));
            }
        }
        match self.known(superclass).filter(|(_, path)| path.len() <= 2) {
            Some((referent, path)) => {
                self.outline.tables.classes[class.index()].superclass = Ref::new(referent, &path, Usage::empty())
            }
            // `class extends Base`, in a mixin: what opens the class opens whatever `Base` is.
            None => self.flow(value_of(self.outline.tables.classes[class.index()].instance), superclass),
        }
    }

    /// What a module-level constant is another name for, or was made by.
    pub(super) fn identity_of(&self, value: &Expression<'a>) -> Option<Ref> {
        let (source, usage) = match value {
            Expression::NewExpression(new) => (&new.callee, Usage::NEW),
            Expression::CallExpression(call) => (&call.callee, Usage::CALL),
            Expression::AwaitExpression(it) => return self.identity_of(it.argument.uncast()),
            other => (other, Usage::empty()),
        };
        let (referent, path) = match (self.outline.chain(source, self.node), source.uncast()) {
            (Some(chain), _) => chain,
            (None, Expression::ClassExpression(_)) => self.known(source)?,
            (None, _) if usage == Usage::CALL => match self.outline.resolve(first_identifier(source)?, self.node) {
                Binding::Referent(referent) => (referent, Default::default()),
                Binding::Local(_) => return None,
            },
            (None, _) => return None,
        };
        let usage = if path.len() > 2 { Usage::CALL } else { usage };
        Some(Ref::new(referent, &path[..path.len().min(2)], usage | Usage::IDENTITY))
    }
}
