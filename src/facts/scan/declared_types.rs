//! What the type that a value is declared with says of it.

use oxc_ast::ast::*;
use oxc_span::ContentEq;

use super::Scanner;
use super::locals::{LONGEST_TRAIL, Local, Provider};
use crate::facts::ast::as_member;
use crate::facts::code::builtins;
use crate::facts::outline::Binding;
use crate::facts::{Name, Referent, name_is, symbol_of};

/// Who declares the type of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Typing {
    /// A primitive, an array or a collection.
    Language,
    Repository,
    /// A function type, or a type that the module imports from the repository.
    Described,
    /// An interface of this very module.
    Port,
    Unknown,
}

/// The `T` of `T | null | undefined`. None for any other union.
fn without_absence<'t, 'a>(declared: &'t TSType<'a>) -> Option<&'t TSType<'a>> {
    let TSType::TSUnionType(union) = declared else { return Some(declared) };
    let mut others =
        union.types.iter().filter(|it| !matches!(it, TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_)));
    others.next().filter(|_| others.next().is_none())
}

/// The type of what a function's `return` gives. Only an `async` one is sure to give a promise of the language's own.
pub(super) fn returned_type<'t, 'a>(
    annotation: Option<&'t TSTypeAnnotation<'a>>,
    is_async: bool,
) -> Option<&'t TSType<'a>> {
    match &annotation?.type_annotation {
        TSType::TSTypeReference(it) if is_async => {
            let is_promise = matches!(&it.type_name, TSTypeName::IdentifierReference(name) if name.name == "Promise");
            it.type_arguments.as_ref().filter(|_| is_promise)?.params.first()
        }
        declared => Some(declared),
    }
}

fn is_anything(declared: &TSType<'_>) -> bool {
    matches!(declared, TSType::TSAnyKeyword(_) | TSType::TSUnknownKeyword(_))
}

impl<'a> Scanner<'_, 'a> {
    /// Whether something that is declared with this type, or with none, may be called.
    pub(super) fn may_be_function(&self, declared: Option<&TSType<'a>>) -> bool {
        declared.is_none_or(|declared| self.typing_of(declared, LONGEST_TRAIL) != Typing::Language)
    }

    /// Whether a type allows only primitives and lists of them, so that no flow need lead there.
    pub(super) fn holds_no_instance(&self, declared: Option<&TSType<'a>>) -> bool {
        declared.is_some_and(|it| self.is_made_of_primitives(it, LONGEST_TRAIL))
    }

    fn is_made_of_primitives(&self, declared: &TSType<'a>, steps: u32) -> bool {
        let Some(steps) = steps.checked_sub(1) else { return false };
        let is_plain = |it: &TSType<'a>| self.is_made_of_primitives(it, steps);
        match declared {
            TSType::TSStringKeyword(_) | TSType::TSNumberKeyword(_) | TSType::TSBooleanKeyword(_) => true,
            TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) | TSType::TSLiteralType(_) => true,
            TSType::TSArrayType(it) => is_plain(&it.element_type),
            TSType::TSUnionType(it) => it.types.iter().all(is_plain),
            TSType::TSTypeReference(it) if let TSTypeName::IdentifierReference(name) = &it.type_name => {
                match (symbol_of(name), &it.type_arguments) {
                    (None, Some(held)) => name.name == "Array" && held.params.iter().all(is_plain),
                    (Some(_), None) => self.outline.aliased_type(name).is_some_and(is_plain),
                    _ => false,
                }
            }
            _ => false,
        }
    }

    /// The methods of the module's own interface, if it has nothing else, and a value is declared with it.
    pub(super) fn contract(&self, declared: &TSType<'a>) -> Option<Vec<Name>> {
        let TSType::TSTypeReference(reference) = without_absence(declared)? else { return None };
        let TSTypeName::IdentifierReference(name) = &reference.type_name else { return None };
        let symbol = symbol_of(name)?;
        if let Some(TSType::TSTypeReference(constraint)) = self.outline.types[symbol.index()]
            && let TSTypeName::IdentifierReference(name) = &constraint.type_name
        {
            return self.outline.contracts.get(&symbol_of(name)?).cloned();
        }
        self.outline.contracts.get(&symbol).cloned()
    }

    /// By the type that a variable, a parameter or a field of `this` is declared with. A cast hides it.
    pub(super) fn typing(&self, value: &Expression<'a>) -> Typing {
        let declared = self.declared_type(value).or_else(|| self.declared_type(self.first_value(value)?));
        declared.map_or(Typing::Unknown, |declared| self.typing_of(declared, LONGEST_TRAIL))
    }

    /// Whether a value is only declared as a `Map` or a `Set`, and so may be of a package's subclass.
    pub(super) fn is_given_collection(&self, value: &Expression<'a>) -> bool {
        let is_named = |declared| matches!(without_absence(declared), Some(TSType::TSTypeReference(_)));
        !self.outline.options.counts_guesses
            && self.first_value(value).is_none()
            && self.declared_type(value).is_some_and(is_named)
            && self.typing(value) == Typing::Language
    }

    /// `string[]`, `number[][]`, or the strings that a tag is given.
    pub(super) fn is_list_of_builtins(&self, value: &Expression<'a>) -> bool {
        match self.declared_type(value).and_then(without_absence) {
            Some(TSType::TSArrayType(list)) => self.typing_of(&list.element_type, LONGEST_TRAIL) == Typing::Language,
            Some(TSType::TSTypeReference(it)) if let TSTypeName::IdentifierReference(name) = &it.type_name => {
                name.name == "TemplateStringsArray"
            }
            _ => false,
        }
    }

    /// Whether a value is declared as a table of data, which has no methods to call.
    pub(super) fn is_dictionary(&self, value: &Expression<'a>) -> bool {
        self.inferred_type(value, LONGEST_TRAIL).and_then(|declared| self.entries_of(declared)).is_some()
    }

    /// The same, or as one of the platform's holders of data, such as `Request`.
    pub(super) fn is_plain_data(&self, value: &Expression<'a>) -> bool {
        self.inferred_type(value, LONGEST_TRAIL).and_then(without_absence).is_some_and(|declared| match declared {
            TSType::TSTypeReference(it)
                if let TSTypeName::IdentifierReference(name) = &it.type_name
                    && symbol_of(name).is_none()
                    && name.name != "Record" =>
            {
                builtins::only_reads_data(Name::of(&name.name)) && name.name != "Object"
            }
            _ => self.entries_of(declared).is_some(),
        })
    }

    /// The declared type, also through constants and the elements of lists and dictionaries.
    fn inferred_type(&self, value: &Expression<'a>, steps: u32) -> Option<&'a TSType<'a>> {
        let steps = steps.checked_sub(1)?;
        let element_of = |list: &Expression<'a>| match without_absence(self.inferred_type(list, steps)?)? {
            TSType::TSArrayType(it) => Some(&it.element_type),
            other => self.entries_of(other),
        };
        self.declared_type(value).or_else(|| match value {
            Expression::TSNonNullExpression(it) => self.inferred_type(&it.expression, steps),
            Expression::ComputedMemberExpression(it) => {
                element_of(&it.object).or_else(|| self.tuple_element(it, steps))
            }
            Expression::PrivateFieldExpression(_) => {
                self.fields.get(&(self.class?, self.member_name(as_member(value)?)?))?.declared
            }
            Expression::Identifier(name) => match self.local(name) {
                Local::Constant(value) => self.inferred_type(value, steps),
                Local::Taken(..) => self.own_field(value)?.declared,
                // `for (const table of [first, second])`
                Local::ElementOf(Expression::ArrayExpression(list)) => {
                    let mut all = list.elements.iter().map(|it| self.inferred_type(it.as_expression()?, steps.min(2)));
                    let first = all.next()??;
                    all.all(|other| other.is_some_and(|other| other.content_eq(first))).then_some(first)
                }
                Local::ElementOf(list) => element_of(list),
                _ => None,
            },
            _ => None,
        })
    }

    /// The type of `pair[1]`. No instance passes for a tuple, so a cast to one says as much as a declaration.
    fn tuple_element(&self, member: &ComputedMemberExpression<'a>, steps: u32) -> Option<&'a TSType<'a>> {
        let Expression::NumericLiteral(index) = &member.expression else { return None };
        let declared = match self.first_value(&member.object) {
            Some(Expression::TSAsExpression(cast)) => &cast.type_annotation,
            _ => self.inferred_type(&member.object, steps)?,
        };
        let TSType::TSTupleType(tuple) = self.without_aliases(declared)? else { return None };
        tuple.element_types.get(index.value as usize)?.as_ts_type()
    }

    /// What the module's own name for a type stands for. None where that is given `any`, which may go anywhere in it.
    fn without_aliases(&self, mut declared: &'a TSType<'a>) -> Option<&'a TSType<'a>> {
        for _ in 0..LONGEST_TRAIL {
            declared = without_absence(declared)?;
            let TSType::TSTypeReference(reference) = declared else { return Some(declared) };
            let TSTypeName::IdentifierReference(name) = &reference.type_name else { return Some(declared) };
            let Some(alias) = self.outline.aliased_type(name) else { return Some(declared) };
            if reference.type_arguments.iter().flat_map(|it| &it.params).any(is_anything) {
                break;
            }
            declared = alias;
        }
        None
    }

    /// The `T` of `Record<string, T>` or `{ [key: string]: T }`. With `any` or `unknown`, that stands for any object.
    fn entries_of(&self, declared: &'a TSType<'a>) -> Option<&'a TSType<'a>> {
        let entries = match self.without_aliases(declared)? {
            TSType::TSTypeLiteral(it) if let [TSSignature::TSIndexSignature(index)] = &it.members[..] => {
                &index.type_annotation.type_annotation
            }
            TSType::TSTypeReference(it)
                if let TSTypeName::IdentifierReference(name) = &it.type_name
                    && name.name == "Record"
                    && let [TSType::TSStringKeyword(_), entries] = &it.type_arguments.as_ref()?.params[..] =>
            {
                entries
            }
            _ => return None,
        };
        (!is_anything(entries)).then_some(entries)
    }

    fn declared_type(&self, value: &Expression<'a>) -> Option<&'a TSType<'a>> {
        match value.without_parentheses() {
            Expression::TSNonNullExpression(it) => self.declared_type(&it.expression),
            Expression::Identifier(name) => self.outline.types[symbol_of(name)?.index()],
            other => self.own_field(other)?.declared,
        }
    }

    fn typing_of(&self, declared: &TSType<'a>, steps: u32) -> Typing {
        let Some(steps) = steps.checked_sub(1) else { return Typing::Unknown };
        match declared {
            TSType::TSArrayType(_) | TSType::TSTupleType(_) | TSType::TSLiteralType(_) => Typing::Language,
            TSType::TSStringKeyword(_) | TSType::TSNumberKeyword(_) | TSType::TSBooleanKeyword(_) => Typing::Language,
            TSType::TSNullKeyword(_) | TSType::TSUndefinedKeyword(_) => Typing::Language,
            TSType::TSTypeOperatorType(it) if it.operator == TSTypeOperatorOperator::Readonly => Typing::Language,
            TSType::TSFunctionType(_) => Typing::Described,
            TSType::TSParenthesizedType(it) => self.typing_of(&it.type_annotation, steps),
            TSType::TSUnionType(union) => {
                let each = union.types.iter().map(|it| self.typing_of(it, steps));
                each.max_by_key(|&typing| typing as u8).unwrap_or(Typing::Unknown)
            }
            TSType::TSTypeReference(it) if let TSTypeName::IdentifierReference(name) = &it.type_name => {
                match self.outline.aliased_type(name) {
                    Some(alias) => self.typing_of(alias, steps),
                    None => self.typing_of_name(name),
                }
            }
            _ => Typing::Unknown,
        }
    }

    fn typing_of_name(&self, name: &IdentifierReference<'a>) -> Typing {
        let is_collection = |name: Name| {
            builtins::is_collection(name) || name_is!(name, "ReadonlyArray" | "ReadonlyMap" | "ReadonlySet")
        };
        let flags = symbol_of(name).map(|symbol| self.outline.symbols[symbol].flags);
        match (flags, self.outline.resolve(name, self.node)) {
            (None, _) if is_collection(Name::of(&name.name)) => Typing::Language,
            (Some(flags), _) if flags.is_class() => Typing::Repository,
            (Some(flags), _) if flags.is_interface() => Typing::Port,
            (_, Binding::Referent(Referent::Import(import)))
                if self.origin_of_import(import, &[]).provider == Provider::Unknown =>
            {
                Typing::Described
            }
            _ => Typing::Unknown,
        }
    }
}
