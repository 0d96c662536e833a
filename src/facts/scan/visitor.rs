//! The walk itself: hands each kind of syntax to the part of the scanner that reads it.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_semantic::SymbolId;
use oxc_syntax::scope::ScopeFlags;

use super::Scanner;
use crate::facts::ast::{
    as_member, decorators_of, first_identifier, is_erased, is_primitive, key_text, last_name, property_text,
};
use crate::facts::outline::{This, stays_with_owner};
use crate::facts::{ImportId, LocalId, ModuleFlags, Name, NodeFlags, Ref, Referent, Usage};

/// Whether what is inside may run later, or not at all.
#[inline(always)]
fn is_uncertain(kind: AstKind<'_>) -> bool {
    matches!(
        kind,
        AstKind::IfStatement(_)
            | AstKind::ConditionalExpression(_)
            | AstKind::LogicalExpression(_)
            | AstKind::TryStatement(_)
            | AstKind::SwitchStatement(_)
            | AstKind::ForStatement(_)
            | AstKind::ForInStatement(_)
            | AstKind::ForOfStatement(_)
            | AstKind::WhileStatement(_)
            | AstKind::AssignmentPattern(_)
            | AstKind::ChainExpression(_)
    )
}

impl<'a> Scanner<'_, 'a> {
    fn function(&mut self, parameters: &FormalParameters<'a>, name: Option<SymbolId>, walk: impl FnOnce(&mut Self)) {
        let is_own = std::mem::take(&mut self.own_function);
        self.note_function(parameters, name, is_own);
        let strings = std::mem::take(&mut self.strings);
        self.uncertain += 1;
        walk(self);
        self.uncertain -= 1;
        self.strings = strings;
    }

    fn call(&mut self, call: &CallExpression<'a>, usage: Usage) {
        if self.other_load(call) {
            return;
        }
        let is_test = first_identifier(&call.callee).is_some_and(|it| matches!(&*it.name, "it" | "test"));
        if is_test && call.arguments.len() >= 2 && !matches!(last_name(&call.callee), Some("describe" | "step")) {
            self.outline.tables.header.test_count += 1;
        }
        self.note_held_callee(&call.callee);
        self.use_value(&call.callee, usage);
        self.arguments(&call.callee, &call.arguments, false);
    }

    fn arguments(&mut self, callee: &Expression<'a>, arguments: &oxc_allocator::Vec<'a, Argument<'a>>, is_new: bool) {
        let outer = self.strings;
        self.note_path_call(callee, arguments);
        self.note_iteration(callee, arguments);
        self.visit_arguments(arguments);
        self.strings = outer;
        self.note_handoffs(callee, arguments, is_new);
    }

    fn jsx(&mut self) {
        self.outline.flag(self.node, NodeFlags::USES_JSX);
        if !self.outline.tables.header.flags.contains(ModuleFlags::HAS_JSX) {
            self.outline.tables.header.flags |= ModuleFlags::HAS_JSX;
            // Which name is the factory is up to the compiler options, so the linker needs them all.
            let scoping = self.outline.scoping;
            for (name, &symbol) in scoping.get_bindings(scoping.root_scope_id()) {
                if let Some(Referent::Node(node)) = self.outline.referent_of(symbol) {
                    self.outline.add_to_scope(Name::of(name), node);
                }
            }
        }
    }
}

impl<'a> VisitJs<'a> for Scanner<'_, 'a> {
    #[inline(always)]
    fn enter_node(&mut self, kind: AstKind<'a>) {
        self.uncertain += u32::from(is_uncertain(kind));
        match kind {
            AstKind::SpreadElement(spread) => self.note_inspected(&spread.argument, Usage::ENUMERATE),
            AstKind::ForInStatement(it) => self.note_inspected(&it.right, Usage::ENUMERATE),
            AstKind::ForOfStatement(it) => self.note_loop(it),
            AstKind::JSXSpreadAttribute(it) => self.note_inspected(&it.argument, Usage::ENUMERATE),
            AstKind::ObjectProperty(it) => self.names.extend(key_text(&it.key).map(|key| Name::of(&key).as_key())),
            AstKind::BindingProperty(it) => self.names.extend(key_text(&it.key).map(|key| Name::of(&key))),
            AstKind::AssignmentTargetPropertyProperty(it) => {
                self.names.extend(key_text(&it.name).map(|key| Name::of(&key)))
            }
            AstKind::AssignmentTargetPropertyIdentifier(it) => self.names.push(Name::of(&it.binding.name)),
            AstKind::PrivateInExpression(it) => {
                self.names.push(self.outline.property_name(&format!("#{}", it.left.name), self.class));
            }
            AstKind::JSXOpeningElement(_) | AstKind::JSXOpeningFragment(_) => self.jsx(),
            _ => {}
        }
    }

    #[inline(always)]
    fn leave_node(&mut self, kind: AstKind<'a>) {
        self.uncertain -= u32::from(is_uncertain(kind));
    }

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        it.iter().filter(|it| !is_erased(it)).for_each(|it| self.visit_statement(it));
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        self.use_value(it, Usage::empty());
    }

    fn visit_identifier_reference(&mut self, it: &IdentifierReference<'a>) {
        self.use_identifier(it, &[], Usage::empty());
    }

    fn visit_this_expression(&mut self, _: &ThisExpression) {
        self.use_this(&[], Usage::empty());
    }

    fn visit_member_expression(&mut self, it: &MemberExpression<'a>) {
        self.use_member(it, Usage::empty(), false);
    }

    fn visit_jsx_member_expression(&mut self, it: &JSXMemberExpression<'a>) {
        self.use_jsx_member(it);
    }

    fn visit_assignment_expression(&mut self, it: &AssignmentExpression<'a>) {
        match (&it.left, it.left.as_member_expression()) {
            (AssignmentTarget::AssignmentTargetIdentifier(name), _) => self.note_reassigned(name, &it.right),
            (_, Some(target)) if matches!(target.object().get_inner_expression(), Expression::ThisExpression(_)) => {
                property_text(target).into_iter().for_each(|field| self.note_field(Name::of(&field), &it.right));
            }
            _ => {}
        }
        match it.left.as_member_expression().filter(|_| it.operator.is_assign()) {
            Some(target) => {
                if !is_primitive(&it.right) {
                    self.note_assigned(target, &it.right);
                }
                self.use_member(target, Usage::empty(), true);
                let computed_receivers = self.escapes.computed_receivers;
                self.visit_expression(&it.right);
                // `A.prototype.run = function (name) { this[name]() }` may call any method of `A`.
                if self.escapes.computed_receivers > computed_receivers {
                    self.visit_expression(target.object());
                }
            }
            None => {
                self.uncertain += u32::from(it.operator.is_logical());
                walk_js::walk_assignment_expression(self, it);
                self.uncertain -= u32::from(it.operator.is_logical());
            }
        }
    }

    fn visit_expression_statement(&mut self, it: &ExpressionStatement<'a>) {
        match &it.expression {
            Expression::CallExpression(call)
                if matches!(
                    as_member(&call.callee).and_then(|it| it.static_property_name()),
                    Some("push" | "set" | "add")
                ) =>
            {
                self.call(call, Usage::CALL | Usage::SINK);
            }
            other => self.visit_expression(other),
        }
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.call(it, Usage::CALL);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        self.use_value(&it.callee, Usage::NEW);
        self.arguments(&it.callee, &it.arguments, true);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        self.use_value(&it.tag, Usage::CALL);
        self.visit_template_literal(&it.quasi);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        if let Some(import) = self.dynamic_load(&it.source) {
            self.add_ref(Ref::new(Referent::Import(import), &[], Usage::empty()));
        }
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        self.use_value(&it.argument, if it.operator.is_typeof() { Usage::DEFINITION } else { Usage::empty() });
    }

    fn visit_binary_expression(&mut self, it: &BinaryExpression<'a>) {
        let outer = self.strings;
        if it.operator == BinaryOperator::Addition {
            self.note_concatenation(it);
        }
        if it.operator.is_in() && !self.note_method_pattern(&it.left) {
            self.note_computed_member(&it.right, false);
        }
        // Comparing a value with another shows only which one it is.
        let compared = if it.operator.is_equality() && it.operator.as_str().len() == 3 {
            Usage::DEFINITION
        } else {
            Usage::empty()
        };
        self.use_value(&it.left, compared);
        self.use_value(&it.right, if it.operator.is_instance_of() { Usage::DEFINITION } else { compared });
        self.strings = outer;
    }

    fn visit_string_literal(&mut self, it: &StringLiteral<'a>) {
        self.note_string(&it.value);
    }

    fn visit_template_literal(&mut self, it: &TemplateLiteral<'a>) {
        let outer = self.strings;
        self.note_template(it);
        self.visit_expressions(&it.expressions);
        self.strings = outer;
    }

    /// An invalid pattern fails the load of its whole module.
    fn visit_reg_exp_literal(&mut self, it: &RegExpLiteral<'a>) {
        let (allocator, flags) = (oxc_allocator::Allocator::default(), it.regex.flags.to_inline_string());
        let options = oxc_regular_expression::Options::default();
        if oxc_regular_expression::LiteralParser::new(&allocator, &it.regex.pattern.text, Some(&flags), options)
            .parse()
            .is_err()
        {
            let init = self.outline.node(LocalId::INIT);
            init.hash = init.hash.wrapping_add(Name::of(&it.regex.pattern.text).bits().into());
        }
    }

    fn visit_directive(&mut self, _: &Directive<'a>) {}

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let it = self.alloc(it);
        self.visit_binding_pattern(&it.id);
        let Some(value) = &it.init else { return };
        let symbol = it.id.get_binding_identifier().and_then(|id| id.symbol_id.get());
        let constant = symbol.filter(|&symbol| !self.outline.is_reassigned(symbol));
        let function = self.escapes.next_function();
        let imports = self.outline.tables.imports.len();
        if !self.use_destructured(&it.id, value) {
            self.visit_expression(value);
        }
        if let Some(symbol) = symbol {
            self.constants[symbol.index()] = constant.map(|_| value);
            self.note_variable(symbol, value, function);
            let is_load =
                matches!(value.get_inner_expression(), Expression::AwaitExpression(_) | Expression::CallExpression(_));
            if is_load && self.outline.tables.imports.len() == imports + 1 {
                self.note_held(
                    it.id.get_binding_identifier(),
                    Ref::new(Referent::Import(ImportId::new(imports)), &[], Usage::empty()),
                );
            }
        }
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        let outer = self.this;
        self.this = match (self.own_function, outer) {
            (true, This::Static(_) | This::Instance(_)) => outer,
            (true, _) => self.outline.drafts[self.node.index()].this,
            (false, _) => This::Unknown,
        };
        let name = it.id.as_ref().and_then(|id| id.symbol_id.get());
        self.function(&it.params, name, |scanner| walk_js::walk_function(scanner, it, flags));
        self.this = outer;
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.function(&it.params, None, |scanner| walk_js::walk_arrow_function_expression(scanner, it));
    }

    /// The part of a nested class that the node around it holds.
    fn visit_class(&mut self, it: &Class<'a>) {
        let it = self.alloc(it);
        let Some(&class) = self.outline.nested_classes.get(&it.span.start) else { return };
        let instance = self.outline.tables.classes[class.index()].instance;
        self.add_ref(Ref::new(Referent::Node(instance), &[], Usage::DIRECT));
        self.note_held(it.id.as_ref(), Ref::new(Referent::Node(instance), &[], Usage::empty()));
        self.visit_decorators(&it.decorators);
        if let Some(heritage) = &it.heritage {
            self.visit_expression(&heritage.expression);
            self.note_superclass(class, &heritage.expression);
        }
        let outer = (self.this, self.class);
        for element in &it.body.body {
            (self.this, self.class) = (This::Static(class), Some(class));
            decorators_of(element).iter().for_each(|decorator| self.visit_decorator(decorator));
            if !decorators_of(element).is_empty() || !it.decorators.is_empty() {
                self.annotations(element);
            }
            if stays_with_owner(element) {
                self.element(element);
            } else if let Some(key) = element.property_key().and_then(|key| key.as_expression()) {
                self.visit_expression(key);
            }
        }
        (self.this, self.class) = outer;
    }
}
