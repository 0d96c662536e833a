//! Says whose code a call goes to: the repository's, a package's, or either.

use oxc_ast::ast::*;
use oxc_syntax::symbol::SymbolId;
use rustc_hash::FxHashMap;

use super::Scanner;
use super::declared_types::Typing;
use super::locals::{LONGEST_TRAIL, Local};
use super::sources::Chain;
use crate::facts::ast::{Uncast, as_member, is_function, key_text, static_name};
use crate::facts::code::builtins;
use crate::facts::outline::{Binding, Outline, This};
use crate::facts::{ClassId, FlowTarget, Name, Place, Referent, name_is};

/// What a class says of one of its fields.
#[derive(Clone, Copy, Default)]
pub(super) struct Field<'a> {
    value: Option<&'a Expression<'a>>,
    pub declared: Option<&'a TSType<'a>>,
}

pub(super) type Fields<'a> = FxHashMap<(ClassId, Name), Field<'a>>;

/// Where the arguments of a call go.
#[derive(Clone, Copy)]
pub(super) struct Recipient {
    /// The local variable that is called.
    pub variable: Option<SymbolId>,
    /// None where that variable surely holds a function of the module.
    pub target: Option<FlowTarget>,
}

/// The fields of all the module's classes, with those that their constructors make.
pub(super) fn fields_of<'a>(outline: &Outline<'a>) -> Fields<'a> {
    let mut fields = Fields::default();
    for (class, draft) in outline.classes.iter().enumerate().map(|(index, draft)| (ClassId::new(index), draft)) {
        let mut add = |key: &str, value, annotation: Option<&'a TSTypeAnnotation<'a>>| {
            let declared = annotation.map(|it| &it.type_annotation);
            fields.insert((class, outline.property_name(key, Some(class))), Field { value, declared });
        };
        let mut kept = Vec::new();
        for element in &draft.syntax.body.body {
            match element {
                ClassElement::PropertyDefinition(it) if let Some(key) = key_text(&it.key) => {
                    add(&key, it.value.as_ref(), it.type_annotation.as_deref())
                }
                ClassElement::MethodDefinition(it) if it.kind.is_constructor() => {
                    for parameter in it.value.params.items.iter().filter(|it| it.has_modifier()) {
                        let name = parameter.pattern.get_identifier_name();
                        name.into_iter().for_each(|name| add(&name, None, parameter.type_annotation.as_deref()));
                    }
                    kept.extend(it.value.body.iter().flat_map(|body| &body.statements).filter_map(kept_field));
                }
                _ => {}
            }
        }
        kept.into_iter().for_each(|name| _ = fields.entry((class, name)).or_default());
    }
    fields
}

/// `this.onSave = onSave`, which is all that JavaScript needs to have such a field.
fn kept_field(statement: &Statement<'_>) -> Option<Name> {
    let Statement::ExpressionStatement(it) = statement else { return None };
    let Expression::AssignmentExpression(it) = &it.expression else { return None };
    let field = it.left.as_member_expression().filter(|it| matches!(it.object(), Expression::ThisExpression(_)))?;
    // `this.save = this.save.bind(this)` is still the method.
    let is_own = matches!(it.right, Expression::CallExpression(_)) || is_function(&it.right);
    static_name(field).filter(|_| !is_own).map(Name::of)
}

impl<'a> Scanner<'_, 'a> {
    pub(super) fn recipient(&self, callee: &Expression<'a>) -> Recipient {
        let variable = match callee.get_identifier_reference().map(|name| self.outline.resolve(name, self.node)) {
            Some(Binding::Local(symbol)) => Some(symbol),
            _ => None,
        };
        let is_own_function = variable.is_some_and(|symbol| self.holds_function(symbol));
        Recipient { variable, target: (!is_own_function).then(|| self.callee(callee)) }
    }

    /// Whether a variable surely holds a function that is written there.
    pub(super) fn holds_function(&self, variable: SymbolId) -> bool {
        self.outline.symbols[variable].flags.is_function()
            || matches!(self.locals[variable.index()], Local::Constant(value) if is_function(value))
    }

    /// Where the arguments of `callee(…)` go, by what that is declared as or read from.
    fn callee(&self, callee: &Expression<'a>) -> FlowTarget {
        let known = match (callee, self.this) {
            (Expression::Super(_), This::Instance(class)) => {
                let superclass = self.outline.tables.classes[class.index()].superclass;
                Some((superclass.referent(), superclass.path().into()))
            }
            _ => self.known(callee),
        };
        match (known.as_ref().map(|(referent, path)| (*referent, &path[..])), as_member(callee)) {
            (Some((Referent::Global, _)), _) => FlowTarget::anywhere(Place::HANDED_OVER, Name::NONE),
            // A field may hold anyone's function.
            (_, Some(member)) if self.own_field(callee).is_some_and(|field| !field.value.is_some_and(is_function)) => {
                self.receiver(callee, self.member_name(member).unwrap_or_default())
            }
            (Some(_), Some(member)) if self.typing(member.object()) != Typing::Unknown => {
                self.receiver(member.object(), self.member_name(member).unwrap_or_default())
            }
            (Some((referent, [])), _) => FlowTarget::new(Place::ARGUMENT, referent, Name::NONE, Name::NONE),
            (Some((referent, &[name])), _) => FlowTarget::new(Place::ARGUMENT, referent, Name::NONE, name),
            (Some((referent, &[member, name])), _) => FlowTarget::new(Place::ARGUMENT, referent, member, name),
            (_, Some(member)) => self.receiver(member.object(), self.member_name(member).unwrap_or_default()),
            (_, None) => self.receiver(callee, Name::NONE),
        }
    }

    /// Where the arguments of `object.method(…)` go.
    pub(super) fn receiver(&self, object: &Expression<'a>, method: Name) -> FlowTarget {
        let by_type = match self.typing(object) {
            Typing::Language | Typing::Repository => Place::OWN_ARGUMENT,
            Typing::Described => Place::TYPED_ARGUMENT,
            Typing::Port => Place::PORT_ARGUMENT,
            Typing::Unknown => Place::METHOD_ARGUMENT,
        };
        // A variable of the module that is given its value later says no more than its type.
        let maker = self.first_value(object).or((by_type == Place::METHOD_ARGUMENT).then_some(object));
        maker.and_then(|maker| self.made_by(maker, method)).unwrap_or(FlowTarget::anywhere(by_type, method))
    }

    /// The same, by what made the object.
    fn made_by(&self, value: &Expression<'a>, method: Name) -> Option<FlowTarget> {
        let own = FlowTarget::anywhere(Place::OWN_ARGUMENT, method);
        let target = |(referent, path): Chain| match referent {
            Referent::Global => FlowTarget::anywhere(Place::HANDED_OVER, Name::NONE),
            _ => FlowTarget::new(Place::METHOD_ARGUMENT, referent, path.first().copied().unwrap_or_default(), method),
        };
        let mut maker = value.uncast();
        match (maker, self.this) {
            (Expression::ArrayExpression(_) | Expression::ObjectExpression(_), _) => return Some(own),
            (Expression::ThisExpression(_) | Expression::Super(_), This::Instance(class) | This::Static(class)) => {
                return Some(target((
                    Referent::Node(self.outline.tables.classes[class.index()].instance),
                    Default::default(),
                )));
            }
            _ => {}
        }
        for _ in 0..LONGEST_TRAIL {
            let is_plain = |(global, _)| builtins::only_reads_data(global) && !name_is!(global, "Function");
            if self.global_called(maker).is_some_and(is_plain) {
                return Some(own);
            }
            maker = match (self.known(maker), maker.uncast()) {
                (Some(chain), _) => return Some(target(chain)),
                (_, Expression::NewExpression(new)) => &new.callee,
                (_, Expression::CallExpression(call)) => &call.callee,
                (_, Expression::AwaitExpression(it)) => &it.argument,
                (_, other) => as_member(other)?.object(),
            };
        }
        None
    }

    /// Whether a value is surely a primitive, an array or a collection, whose methods are the language's.
    pub(super) fn is_builtin(&self, value: &Expression<'a>) -> bool {
        match self.first_value(value).unwrap_or(value).uncast() {
            Expression::ArrayExpression(_) => true,
            Expression::NewExpression(new) if let Some((global, _)) = self.global_called(&new.callee) => {
                builtins::is_collection(global) || builtins::is_view(global)
            }
            Expression::ComputedMemberExpression(it) if self.is_list_of_builtins(&it.object) => true,
            _ => self.typing(value) == Typing::Language,
        }
    }

    /// Whether a value is surely a weak collection, from which no code can get a key.
    pub(super) fn hides_keys(&self, value: &Expression<'a>) -> bool {
        let Some(Expression::NewExpression(new)) = self.first_value(value).map(Expression::uncast) else {
            return false;
        };
        self.global(&new.callee).is_some_and(|class| name_is!(class, "WeakMap" | "WeakSet"))
    }

    /// The `Builder` in `new Builder().add(x)`, or in a constant that holds that.
    pub(super) fn class_made(&self, object: &Expression<'a>) -> Option<Referent> {
        let mut maker = self.first_value(object).unwrap_or(object).uncast();
        for _ in 0..LONGEST_TRAIL {
            maker = match maker {
                Expression::CallExpression(call) => as_member(&call.callee)?.object().uncast(),
                Expression::NewExpression(new) => {
                    let (class, path) = self.known(&new.callee)?;
                    return (class != Referent::Global && path.is_empty()).then_some(class);
                }
                _ => break,
            };
        }
        None
    }

    /// What a constant holds, or a field of `this` at first.
    pub(super) fn first_value(&self, object: &Expression<'a>) -> Option<&'a Expression<'a>> {
        match object.uncast() {
            Expression::Identifier(name) if let Some(value) = self.constant(name) => Some(value),
            other => self.own_field(other)?.value.filter(|value| !value.is_literal() && !value.is_undefined()),
        }
    }

    /// `this.field`, or the variable of `const { field } = this`.
    pub(super) fn own_field(&self, value: &Expression<'a>) -> Option<&Field<'a>> {
        let (This::Instance(class) | This::Static(class)) = self.this else { return None };
        let name = match (value, as_member(value)) {
            (Expression::Identifier(it), _)
                if let Local::Taken(Expression::ThisExpression(_), name) = self.local(it) =>
            {
                name
            }
            (_, Some(member)) if matches!(member.object(), Expression::ThisExpression(_)) => {
                self.member_name(member)?
            }
            _ => return None,
        };
        self.fields.get(&(class, name))
    }
}
