//! Finds what may stand anywhere in a node: a nested class, which is split off, and an `await` on load.
//!
//! Other walks pass over some code. This one passes over only the functions that hold no class.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};
use oxc_syntax::scope::ScopeFlags;

use super::{Outline, Parts, stays_with_owner};
use crate::facts::ast::{decorators_within, is_erased};
use crate::facts::{ClassId, LocalId, ModuleFlags};

impl Outline<'_> {
    pub(in crate::facts) fn find_nested(&mut self) {
        let mut finder = Finder { outline: self, node: LocalId::INIT, class: None, functions: 0 };
        // The list grows as nested classes are found.
        while let Some(draft) = finder.outline.drafts.get(finder.node.index()) {
            finder.class = draft.class;
            Parts::from_slice(&draft.parts).iter().for_each(|part| part.walk(&mut finder));
            finder.node = LocalId::new(finder.node.index() + 1);
        }
    }
}

struct Finder<'o, 'a> {
    outline: &'o mut Outline<'a>,
    node: LocalId,
    class: Option<ClassId>,
    /// How many are around the code.
    functions: u32,
}

impl Finder<'_, '_> {
    fn has_class(&self, span: Span) -> bool {
        let starts = &self.outline.symbols.rarities.classes;
        starts.get(starts.partition_point(|&at| at < span.start)).is_some_and(|&at| at < span.end)
    }

    fn function(&mut self, span: Span, walk: impl FnOnce(&mut Self)) {
        if self.has_class(span) {
            self.functions += 1;
            walk(self);
            self.functions -= 1;
        }
    }
}

impl<'a> VisitJs<'a> for Finder<'_, 'a> {
    #[inline(always)]
    fn enter_node(&mut self, kind: AstKind<'a>) {
        if matches!(kind, AstKind::AwaitExpression(_) | AstKind::ForOfStatement(ForOfStatement { r#await: true, .. }))
            && self.functions == 0
        {
            self.outline.tables.header.flags |= ModuleFlags::AWAITS;
        }
    }

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        for statement in it {
            if (self.functions == 0 || self.has_class(statement.span())) && !is_erased(statement) {
                self.visit_statement(statement);
            }
        }
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.function(it.span, |finder| walk_js::walk_function(finder, it, flags));
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.function(it.span, |finder| walk_js::walk_arrow_function_expression(finder, it));
    }

    /// Decorators are walked where they run: with the class.
    fn visit_decorator(&mut self, _: &Decorator<'a>) {}

    fn visit_class(&mut self, it: &Class<'a>) {
        let (it, outer) = (self.alloc(it), self.class);
        self.class = Some(self.outline.declare_nested_class(self.node, it, outer));
        it.decorators.iter().for_each(|decorator| walk_js::walk_decorator(self, decorator));
        it.heritage.iter().for_each(|heritage| self.visit_expression(&heritage.expression));
        for element in &it.body.body {
            decorators_within(element).for_each(|(_, decorator)| walk_js::walk_decorator(self, decorator));
            match element.property_key() {
                _ if stays_with_owner(element) => self.visit_class_element(element),
                key => key.into_iter().for_each(|key| self.visit_property_key(key)),
            }
        }
        self.class = outer;
    }
}
