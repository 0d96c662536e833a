//! Hashes each node's syntax tree, leaving out layout and all that TypeScript erases.

use std::ops::Range;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;
use serde::{Deserialize, Serialize};

use super::ast::{decorators_within, is_erased, is_erased_element, key_text};
use super::functions::{Layers, Signature};
use super::outline::{Outline, Part, stays_with_owner};
use super::{LocalId, Name};

const LEAVE: u8 = 0xff;

/// Tells one version of a node from another. Only changed files need these, so they are no part of the facts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NodeHash {
    pub whole: u64,
    /// Less function bodies: what evaluating the node runs.
    pub eager: u32,
}

/// By node.
pub(super) fn hash_nodes(outline: &Outline<'_>, layers: Option<&mut Layers>) -> Vec<NodeHash> {
    let (node, bytes) = (LocalId::INIT, Vec::with_capacity(outline.source.len()));
    let mut hasher = Hasher { outline, node, bytes, deferred: Vec::new(), depth: 0, invalid_patterns: 0, layers };
    let mut hashes: Vec<_> = (0..outline.drafts.len()).map(|index| hasher.hash_node(LocalId::new(index))).collect();
    hashes[0].whole = hashes[0].whole.wrapping_add(hasher.invalid_patterns);
    hashes
}

struct Hasher<'o, 'a> {
    outline: &'o Outline<'a>,
    node: LocalId,
    bytes: Vec<u8>,
    /// Where the outermost functions are in `bytes`.
    deferred: Vec<Range<usize>>,
    depth: u32,
    /// The sum of the names of the invalid regular expressions. Each fails the load of its whole module.
    invalid_patterns: u64,
    layers: Option<&'o mut Layers>,
}

fn is_valid(regex: &RegExp<'_>) -> bool {
    let (allocator, flags) = (oxc_allocator::Allocator::default(), regex.flags.to_inline_string());
    let options = oxc_regular_expression::Options::default();
    oxc_regular_expression::LiteralParser::new(&allocator, &regex.pattern.text, Some(&flags), options).parse().is_ok()
}

impl<'a> Hasher<'_, 'a> {
    fn hash_node(&mut self, node: LocalId) -> NodeHash {
        self.node = node;
        self.bytes.clear();
        self.deferred.clear();
        self.layers.iter_mut().for_each(|layers| layers.enter_node(node));
        for part in &self.outline.drafts[node.index()].parts {
            match part {
                Part::Superclass(_) => self.text("extends"),
                Part::Mark(name) => self.bytes.extend_from_slice(&name.bits().to_le_bytes()),
                _ => {}
            }
            part.walk(self);
        }
        self.layers.iter_mut().for_each(|layers| layers.leave(&self.bytes));
        // An empty initializer is the same as none.
        if self.bytes.is_empty() && node == LocalId::INIT {
            return NodeHash::default();
        }
        let digest = blake3::hash(&self.bytes);
        let mut eager = crc32fast::Hasher::new();
        let mut from = 0;
        for range in &self.deferred {
            eager.update(&self.bytes[from..range.start]);
            from = range.end;
        }
        eager.update(&self.bytes[from..]);
        NodeHash { whole: bytemuck::pod_read_unaligned(&digest.as_bytes()[..8]), eager: eager.finalize() }
    }

    fn text(&mut self, text: &str) {
        self.layers.iter_mut().for_each(|layers| layers.spell(text));
        self.bytes.extend_from_slice(text.as_bytes());
        // No UTF-8 text holds this byte.
        self.bytes.push(0xfe);
    }

    fn flags<const N: usize>(&mut self, flags: [bool; N]) {
        self.bytes.push(flags.iter().fold(0, |bits, &flag| bits << 1 | u8::from(flag)));
    }

    fn function(&mut self, signature: Signature<'_, 'a>, walk: impl FnOnce(&mut Self)) {
        let start = self.bytes.len();
        if let Some(layers) = &mut self.layers {
            layers.enter_function(self.outline, self.node, &self.bytes, signature);
        }
        self.depth += 1;
        walk(self);
        self.depth -= 1;
        self.layers.iter_mut().for_each(|layers| layers.leave(&self.bytes));
        if self.depth == 0 {
            self.deferred.push(start..self.bytes.len());
        }
    }

    /// What kinds, names and children do not tell apart.
    #[inline(always)]
    fn attributes(&mut self, kind: AstKind<'a>) {
        match kind {
            AstKind::IdentifierName(it) => self.text(&it.name),
            AstKind::IdentifierReference(it) => self.text(&it.name),
            AstKind::BindingIdentifier(it) => self.text(&it.name),
            AstKind::LabelIdentifier(it) => self.text(&it.name),
            AstKind::PrivateIdentifier(it) => self.text(&it.name),
            AstKind::JSXIdentifier(it) => self.text(&it.name),
            AstKind::Directive(it) => self.text(&it.directive),
            AstKind::BooleanLiteral(it) => self.flags([it.value]),
            AstKind::NumericLiteral(it) => self.bytes.extend(it.value.to_le_bytes()),
            AstKind::BigIntLiteral(it) => self.text(&it.value),
            AstKind::StringLiteral(it) => {
                self.flags([it.lone_surrogates]);
                self.text(&it.value);
            }
            AstKind::RegExpLiteral(it) => {
                self.bytes.push(it.regex.flags.bits());
                self.text(&it.regex.pattern.text);
                if !is_valid(&it.regex) {
                    self.invalid_patterns += u64::from(Name::of(&it.regex.pattern.text).bits());
                }
            }
            AstKind::TemplateElement(it) => {
                self.flags([it.lone_surrogates]);
                self.text(it.value.cooked.as_deref().unwrap_or_default());
            }
            AstKind::TaggedTemplateExpression(it) => {
                it.quasi.quasis.iter().for_each(|quasi| self.text(&quasi.value.raw.replace("\r\n", "\n")));
            }
            AstKind::UnaryExpression(it) => self.bytes.push(it.operator as u8),
            AstKind::BinaryExpression(it) => self.bytes.push(it.operator as u8),
            AstKind::LogicalExpression(it) => self.bytes.push(it.operator as u8),
            AstKind::AssignmentExpression(it) => self.bytes.push(it.operator as u8),
            AstKind::UpdateExpression(it) => self.bytes.extend([it.operator as u8, u8::from(it.prefix)]),
            AstKind::StaticMemberExpression(it) => self.flags([it.optional]),
            AstKind::ComputedMemberExpression(it) => self.flags([it.optional]),
            AstKind::PrivateFieldExpression(it) => self.flags([it.optional]),
            AstKind::CallExpression(it) => self.flags([it.optional]),
            AstKind::YieldExpression(it) => self.flags([it.delegate]),
            AstKind::ImportExpression(it) => self.bytes.push(it.phase.map_or(0, |phase| phase as u8 + 1)),
            AstKind::Function(it) => self.flags([it.is_expression()]),
            AstKind::ArrowFunctionExpression(it) => self.flags([it.r#async]),
            AstKind::FormalParameter(it) => self.flags([it.has_modifier()]),
            AstKind::ObjectProperty(it) => {
                let sets_prototype = !it.shorthand && it.key.is_specific_static_name("__proto__");
                self.bytes.push(it.kind as u8);
                self.flags([it.method, it.computed, sets_prototype]);
            }
            AstKind::BindingProperty(it) => self.flags([it.computed]),
            AstKind::AssignmentTargetPropertyProperty(it) => self.flags([it.computed]),
            AstKind::MethodDefinition(it) => {
                self.bytes.push(it.kind as u8);
                self.flags([it.r#static, it.computed]);
            }
            AstKind::PropertyDefinition(it) => self.flags([it.r#static, it.computed]),
            AstKind::AccessorProperty(it) => self.flags([it.r#static, it.computed]),
            AstKind::VariableDeclaration(it) => self.bytes.push(it.kind as u8),
            AstKind::ForStatement(it) => self.flags([it.init.is_some(), it.test.is_some(), it.update.is_some()]),
            AstKind::ForOfStatement(it) => self.flags([it.r#await]),
            AstKind::ArrayPattern(it) => {
                self.bytes.extend(it.elements.iter().map(|element| u8::from(element.is_some())))
            }
            AstKind::ArrayAssignmentTarget(it) => {
                self.bytes.extend(it.elements.iter().map(|element| u8::from(element.is_some())));
            }
            AstKind::TSEnumDeclaration(it) => self.flags([it.r#const]),
            _ => {}
        }
    }
}

#[inline(always)]
fn is_cast(kind: AstKind<'_>) -> bool {
    matches!(
        kind,
        AstKind::TSAsExpression(_)
            | AstKind::TSSatisfiesExpression(_)
            | AstKind::TSNonNullExpression(_)
            | AstKind::TSTypeAssertion(_)
            | AstKind::TSInstantiationExpression(_)
            | AstKind::ParenthesizedExpression(_)
    )
}

impl<'a> VisitJs<'a> for Hasher<'_, 'a> {
    #[inline(always)]
    fn enter_node(&mut self, kind: AstKind<'a>) {
        if !is_cast(kind) {
            self.bytes.push(kind.ty() as u8);
            self.attributes(kind);
        }
    }

    #[inline(always)]
    fn leave_node(&mut self, kind: AstKind<'a>) {
        if !is_cast(kind) {
            self.bytes.push(LEAVE);
        }
    }

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        it.iter().filter(|it| !is_erased(it)).for_each(|it| self.visit_statement(it));
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        // What sort of function it is counts on load too: not all can be extended.
        self.flags([it.r#async, it.generator]);
        let signature = Signature {
            span: it.span,
            name: it.id.as_ref().map_or("", |id| id.name.as_str()),
            flags: [false, it.r#async, it.generator],
            parameters: &it.params,
            body: it.body.as_ref().map_or(it.span, |body| body.span),
        };
        self.function(signature, |hasher| walk_js::walk_function(hasher, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        let flags = [true, it.r#async, false];
        let signature = Signature { span: it.span, name: "", flags, parameters: &it.params, body: it.body.span() };
        self.function(signature, |hasher| walk_js::walk_arrow_function_expression(hasher, it));
    }

    /// A quoted key is the same key.
    fn visit_property_key(&mut self, it: &PropertyKey<'a>) {
        match (it, key_text(it)) {
            (PropertyKey::StaticIdentifier(_), Some(text)) => self.text(&text),
            (PropertyKey::StringLiteral(string), Some(text)) if !string.lone_surrogates => self.text(&text),
            _ => walk_js::walk_property_key(self, it),
        }
    }

    /// Decorators are hashed where they run: with the class.
    fn visit_decorator(&mut self, _: &Decorator<'a>) {}

    fn visit_class(&mut self, it: &Class<'a>) {
        let it = self.alloc(it);
        self.bytes.push(AstKind::Class(it).ty() as u8);
        self.text(it.id.as_ref().map_or("", |id| id.name.as_str()));
        self.flags([it.is_expression(), it.heritage.is_some()]);
        it.decorators.iter().for_each(|decorator| walk_js::walk_decorator(self, decorator));
        it.heritage.iter().for_each(|heritage| self.visit_expression(&heritage.expression));
        for element in &it.body.body {
            let decorators: Vec<_> = decorators_within(element).collect();
            for &(place, decorator) in &decorators {
                self.bytes.push(place);
                walk_js::walk_decorator(self, decorator);
            }
            let key = element.property_key();
            if stays_with_owner(element) {
                self.visit_class_element(element);
            } else if let Some(key) =
                key.filter(|key| !decorators.is_empty() || key_text(key).is_none() && !is_erased_element(element))
            {
                self.visit_property_key(key);
            }
        }
        self.bytes.push(LEAVE);
    }

    fn visit_jsx_closing_element(&mut self, _: &JSXClosingElement<'a>) {}

    fn visit_jsx_expression_container(&mut self, it: &JSXExpressionContainer<'a>) {
        if !matches!(it.expression, JSXExpression::EmptyExpression(_)) {
            walk_js::walk_jsx_expression_container(self, it);
        }
    }

    fn visit_jsx_attribute_value(&mut self, it: &JSXAttributeValue<'a>) {
        match it {
            JSXAttributeValue::StringLiteral(text) => self.text(&text.value.replace("\r\n", "\n")),
            _ => walk_js::walk_jsx_attribute_value(self, it),
        }
    }

    fn visit_jsx_text(&mut self, it: &JSXText<'a>) {
        let text = significant_text(&it.value);
        if !text.is_empty() {
            self.bytes.push(AstKind::JSXText(self.alloc(it)).ty() as u8);
            self.text(&text);
        }
    }
}

/// JSX drops blank lines and the space around line breaks, and joins what is left with one space.
fn significant_text(text: &str) -> String {
    const SPACE: [char; 3] = [' ', '\t', '\r'];
    let last = text.matches('\n').count();
    let lines = text.split('\n').enumerate().map(|(index, line)| {
        let line = if index > 0 { line.trim_start_matches(SPACE) } else { line };
        if index < last { line.trim_end_matches(SPACE) } else { line }
    });
    lines.filter(|line| !line.is_empty()).collect::<Vec<_>>().join(" ")
}
