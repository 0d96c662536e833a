//! Small questions about syntax that several passes ask.

use std::borrow::Cow;

use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;

pub(super) trait Uncast {
    /// The expression without the casts and parentheses around it.
    fn uncast(&self) -> &Self;
}

impl Uncast for Expression<'_> {
    /// Few have any. Inlined, oxc's loop makes a jump table of each `match` on its result, which is slow to predict.
    #[inline]
    fn uncast(&self) -> &Self {
        #[cold]
        #[inline(never)]
        fn look_within<'s, 'a>(cast: &'s Expression<'a>) -> &'s Expression<'a> {
            cast.get_inner_expression()
        }
        if self.is_typescript_syntax() || matches!(self, Self::ParenthesizedExpression(_)) {
            look_within(self)
        } else {
            self
        }
    }
}

/// Whether TypeScript emits nothing for the statement.
pub(super) fn is_erased(statement: &Statement<'_>) -> bool {
    match statement {
        Statement::EmptyStatement(_) | Statement::TSNamespaceExportDeclaration(_) => true,
        Statement::ExportDeclaration(export) => is_erased_declaration(&export.declaration),
        _ => statement.as_declaration().is_some_and(is_erased_declaration),
    }
}

pub(super) fn is_erased_declaration(declaration: &Declaration<'_>) -> bool {
    match declaration {
        Declaration::VariableDeclaration(it) => it.declare,
        Declaration::FunctionDeclaration(it) => it.body.is_none(),
        Declaration::ClassDeclaration(it) => it.declare,
        Declaration::TSEnumDeclaration(it) => it.declare && !it.r#const,
        Declaration::TSNamespaceDeclaration(it) => !is_instantiated(it, it.declare),
        Declaration::TSImportEqualsDeclaration(it) => it.import_kind.is_type(),
        _ => true,
    }
}

/// In an ambient namespace only a `const enum` has values, which the compiler inlines.
pub(super) fn is_instantiated(namespace: &TSNamespaceDeclaration<'_>, ambient: bool) -> bool {
    match &namespace.body {
        TSNamespaceDeclarationBody::TSNamespaceDeclaration(inner) => is_instantiated(inner, ambient),
        TSNamespaceDeclarationBody::TSModuleBlock(block) if ambient => {
            block.body.iter().any(|statement| match declaration_of(statement) {
                Some(Declaration::TSEnumDeclaration(it)) => it.r#const,
                Some(Declaration::TSNamespaceDeclaration(it)) => is_instantiated(it, true),
                _ => false,
            })
        }
        TSNamespaceDeclarationBody::TSModuleBlock(block) => !block.body.iter().all(is_erased),
    }
}

/// The declaration that a statement is, or exports.
pub(super) fn declaration_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Declaration<'a>> {
    match statement {
        Statement::ExportDeclaration(export) => Some(&export.declaration),
        _ => statement.as_declaration(),
    }
}

/// Whether TypeScript emits nothing for the element, its decorators aside.
pub(super) fn is_erased_element(element: &ClassElement<'_>) -> bool {
    match element {
        ClassElement::MethodDefinition(method) => method.value.body.is_none(),
        ClassElement::PropertyDefinition(field) => field.declare || field.r#type.is_abstract(),
        ClassElement::AccessorProperty(field) => field.r#type.is_abstract(),
        ClassElement::StaticBlock(_) => false,
        ClassElement::TSIndexSignature(_) => true,
    }
}

pub(super) fn decorators_of<'s, 'a>(element: &'s ClassElement<'a>) -> &'s [Decorator<'a>] {
    match element {
        ClassElement::MethodDefinition(it) => &it.decorators,
        ClassElement::PropertyDefinition(it) => &it.decorators,
        ClassElement::AccessorProperty(it) => &it.decorators,
        _ => &[],
    }
}

/// The element's own decorators, at place 0, and those of its parameters, each at its place from 1.
pub(super) fn decorators_within<'s, 'a>(
    element: &'s ClassElement<'a>,
) -> impl Iterator<Item = (u8, &'s Decorator<'a>)> {
    let parameters = if let ClassElement::MethodDefinition(it) = element { &it.value.params.items[..] } else { &[] };
    let lists = [decorators_of(element)].into_iter().chain(parameters.iter().map(|it| &it.decorators[..]));
    (0..=u8::MAX).zip(lists).flat_map(|(place, list)| list.iter().map(move |it| (place, it)))
}

/// The initializer of a field.
pub(super) fn field_value<'s, 'a>(element: &'s ClassElement<'a>) -> Option<&'s Expression<'a>> {
    match element {
        ClassElement::PropertyDefinition(it) => it.value.as_ref(),
        ClassElement::AccessorProperty(it) => it.value.as_ref(),
        _ => None,
    }
}

pub(super) fn is_static(element: &ClassElement<'_>) -> bool {
    element.r#static() || matches!(element, ClassElement::StaticBlock(_))
}

/// The text of a key that needs no evaluation. A private one has its `#`.
#[inline]
pub(super) fn key_text<'a>(key: &PropertyKey<'a>) -> Option<Cow<'a, str>> {
    match key {
        PropertyKey::StaticIdentifier(it) => Some(it.name.as_str().into()),
        PropertyKey::PrivateIdentifier(it) => Some(format!("#{}", it.name).into()),
        _ => literal_key(key.as_expression()?),
    }
}

/// The property that `x[expression]` names, where the expression is a literal.
pub(super) fn literal_key<'a>(expression: &Expression<'a>) -> Option<Cow<'a, str>> {
    match expression.uncast() {
        Expression::NumericLiteral(it) if let Some(digit) = it.raw.filter(|raw| raw.len() == 1) => {
            Some(digit.as_str().into())
        }
        // Larger and fractional numbers print differently in JavaScript.
        Expression::NumericLiteral(it) if it.value.fract() == 0.0 && it.value < 1e15 => {
            Some(it.value.to_string().into())
        }
        other => string_value(other).map(Cow::Borrowed),
    }
}

#[inline]
pub(super) fn string_value<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression.uncast() {
        Expression::StringLiteral(it) => Some(it.value.as_str()),
        Expression::TemplateLiteral(it) if it.expressions.is_empty() => Some(it.quasis[0].value.cooked?.as_str()),
        _ => None,
    }
}

pub(super) fn is_primitive(expression: &Expression<'_>) -> bool {
    match expression.uncast() {
        Expression::BooleanLiteral(_)
        | Expression::NullLiteral(_)
        | Expression::NumericLiteral(_)
        | Expression::BigIntLiteral(_)
        | Expression::StringLiteral(_) => true,
        Expression::TemplateLiteral(it) => it.expressions.is_empty(),
        Expression::UnaryExpression(it) => matches!(it.argument, Expression::NumericLiteral(_)),
        other => other.is_undefined(),
    }
}

#[inline]
pub(super) fn is_function(expression: &Expression<'_>) -> bool {
    expression.uncast().is_function()
}

/// The expression as `object.property` or `object[key]`, looking through casts and `?.`.
#[inline]
pub(super) fn as_member<'s, 'a>(expression: &'s Expression<'a>) -> Option<&'s MemberExpression<'a>> {
    match expression.uncast() {
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::TSNonNullExpression(inner) => as_member(&inner.expression),
            element => element.as_member_expression(),
        },
        other => other.as_member_expression(),
    }
}

/// The property that a member expression names, unless it is computed.
#[inline]
pub(super) fn property_text<'a>(member: &MemberExpression<'a>) -> Option<Cow<'a, str>> {
    match member {
        MemberExpression::StaticMemberExpression(it) => Some(it.property.name.as_str().into()),
        MemberExpression::PrivateFieldExpression(it) => Some(format!("#{}", it.field.name).into()),
        MemberExpression::ComputedMemberExpression(it) => literal_key(&it.expression),
    }
}

/// As oxc's `static_property_name`, whose commonest case is too short to be worth a call.
#[inline]
pub(super) fn static_name<'a>(member: &MemberExpression<'a>) -> Option<&'a str> {
    match member {
        MemberExpression::StaticMemberExpression(it) => Some(it.property.name.as_str()),
        other => other.static_property_name(),
    }
}

/// The last name in `a.b.c`.
#[inline]
pub(super) fn last_name<'a>(expression: &Expression<'a>) -> Option<&'a str> {
    match expression.uncast() {
        Expression::Identifier(it) => Some(it.name.as_str()),
        other => static_name(as_member(other)?),
    }
}

pub(super) fn is_iterator_key(key: &Expression<'_>) -> bool {
    ["iterator", "asyncIterator"].iter().any(|name| is_member_of(key, "Symbol", name))
}

/// Each link of a chain of calls asks where it starts, so the search is bounded.
pub(super) const LONGEST_CHAIN: usize = 256;

/// The first name in `a.b().c`.
pub(super) fn first_identifier<'s, 'a>(mut expression: &'s Expression<'a>) -> Option<&'s IdentifierReference<'a>> {
    for _ in 0..LONGEST_CHAIN {
        expression = match expression.uncast() {
            Expression::Identifier(it) => return Some(it),
            Expression::CallExpression(call) => &call.callee,
            Expression::TaggedTemplateExpression(tagged) => &tagged.tag,
            other => as_member(other)?.object(),
        };
    }
    None
}

/// Whether the expression is `object.property`, by those very names.
#[inline]
pub(super) fn is_member_of(expression: &Expression<'_>, object: &str, property: &str) -> bool {
    as_member(expression)
        .is_some_and(|member| static_name(member) == Some(property) && member.object().uncast().is_specific_id(object))
}

#[inline]
pub(super) fn argument<'s, 'a>(arguments: &'s [Argument<'a>], index: usize) -> Option<&'s Expression<'a>> {
    Some(arguments.get(index)?.as_expression()?.uncast())
}

#[inline]
pub(super) fn parameters_of<'s, 'a>(function: &'s Expression<'a>) -> Option<&'s FormalParameters<'a>> {
    match function.uncast() {
        Expression::ArrowFunctionExpression(it) => Some(&it.params),
        Expression::FunctionExpression(it) => Some(&it.params),
        _ => None,
    }
}

/// The value of a function that does nothing but return it.
pub(super) fn returned_by<'s, 'a>(function: &'s Expression<'a>) -> Option<&'s Expression<'a>> {
    match function.uncast() {
        Expression::ArrowFunctionExpression(it) => match &it.body {
            ArrowFunctionBody::FunctionBody(body) => returned_in(body),
            value => value.as_expression(),
        },
        Expression::FunctionExpression(it) => returned_in(it.body.as_ref()?),
        _ => None,
    }
}

pub(super) fn returned_in<'s, 'a>(body: &'s FunctionBody<'a>) -> Option<&'s Expression<'a>> {
    if let [Statement::ReturnStatement(only)] = &body.statements[..] { only.argument.as_ref() } else { None }
}

/// What a pattern such as `[a, { b, [c]: d }] = …` holds, at any depth.
#[derive(Default)]
pub(super) struct Assignees<'a> {
    pub names: Vec<&'a IdentifierReference<'a>>,
    pub members: Vec<&'a MemberExpression<'a>>,
    pub keys: Vec<&'a PropertyKey<'a>>,
    pub defaults: Vec<&'a Expression<'a>>,
}

impl<'a> Assignees<'a> {
    pub(super) fn of(pattern: &AssignmentTarget<'a>) -> Self {
        let mut found = Self::default();
        found.visit_assignment_target(pattern);
        found
    }
}

impl<'a> VisitJs<'a> for Assignees<'a> {
    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.names.push(self.alloc(it));
    }

    fn visit_property_key(&mut self, it: &PropertyKey<'a>) {
        self.keys.push(self.alloc(it));
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        self.members.push(self.alloc(it));
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.defaults.push(self.alloc(it));
    }
}
