//! The walk itself: hands each kind of syntax to the part of the scanner that reads it.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;
use oxc_syntax::scope::ScopeFlags;

use super::Scanner;
use super::callee::Callee;
use super::computed_keys::Access;
use super::declared_types::returned_type;
use super::ledger::Holder;
use super::loads::adds_code;
use super::locals::{Local, plain_symbol};
use super::paths::{Context, looks_like_path};
use super::sources::property;
use crate::facts::ast::{
    Uncast, as_member, decorators_of, is_erased, is_function, is_primitive, key_text, parameters_of, static_name,
};
use crate::facts::outline::{This, stays_with_owner};
use crate::facts::symbols::{Level, symbol_of};
use crate::facts::{Evidence, FlowSource, ModuleFlags, Name, NodeFlags, PathUse, Place, Ref, Referent, Usage};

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
    fn function(
        &mut self,
        parameters: &FormalParameters<'a>,
        result: Option<&TSType<'a>>,
        start: u32,
        walk: impl FnOnce(&mut Self),
    ) {
        let is_own = std::mem::take(&mut self.own_function);
        if is_own {
            self.note_own_function(parameters, start);
        } else {
            self.note_inner_function(parameters);
        }
        let function = (!self.holds_no_instance(result)).then_some(start);
        let outer = (
            std::mem::replace(&mut self.function, function),
            std::mem::replace(&mut self.paths.context, Context::HELD),
        );
        self.uncertain += 1;
        self.note_parameters(parameters, start);
        walk(self);
        self.uncertain -= 1;
        (self.function, self.paths.context) = outer;
        if is_own {
            self.note_given(start, Referent::Node(self.node), Name::NONE);
        }
    }

    fn call(&mut self, call: &CallExpression<'a>, usage: Usage) {
        let call = self.alloc(call);
        let callee = &self.callee_of(&call.callee);
        if self.other_load(call, callee) {
            return;
        }
        let is_test = || callee.first.is_some_and(|it| matches!(&*it.name, "it" | "test"));
        if call.arguments.len() >= 2 && is_test() && !matches!(callee.last, "describe" | "step") {
            self.outline.tables.header.test_count += 1;
        }
        self.note_held_callee(callee);
        self.note_bound_method(callee);
        self.note_resolvers(callee);
        self.note_evaluated(callee, &call.arguments);
        self.use_value(&call.callee, usage);
        self.note_iteration(callee, &call.arguments);
        self.arguments(callee, Usage::CALL, &call.arguments);
        self.note_written_callbacks(call, callee);
        self.note_matcher(callee, &call.arguments);
        if self.outline.options.records_calls {
            self.note_call_arguments(call);
        }
    }

    fn arguments(&mut self, callee: &Callee<'a>, usage: Usage, arguments: &'a [Argument<'a>]) {
        self.note_implied_members(callee, arguments);
        if arguments.is_empty() {
            return;
        }
        let (outer, [first, others]) = (self.paths.context, self.argument_contexts(callee, arguments));
        for (index, argument) in arguments.iter().enumerate() {
            self.paths.context = if index == 0 { first } else { others };
            if let Some(function) =
                argument.as_expression().filter(|it| is_function(it) && self.keeps_no_callback(callee))
            {
                self.place_function(function);
            }
            self.visit_argument(argument);
            let Some(Expression::Identifier(name)) = argument.as_expression().map(Expression::uncast) else {
                continue;
            };
            if name.name == "require" {
                // `names.map(require)`
                self.unknown_load(name.span);
            } else if first.is_for_package && name.name == "module" && symbol_of(name).is_none() {
                // `requireDirectory(module)` loads what is beside the module.
                self.paths.context = Context::of(PathUse::LOADED);
                self.note_own_path("/..", name.span);
            }
        }
        self.paths.context = outer;
        self.note_arguments(callee, usage, arguments);
        self.note_named_callback(callee, arguments);
    }

    fn jsx(&mut self) {
        self.outline.flag(self.node, NodeFlags::USES_JSX);
        if !self.outline.tables.header.flags.contains(ModuleFlags::HAS_JSX) {
            self.outline.tables.header.flags |= ModuleFlags::HAS_JSX;
            // Which name is the factory is up to the compiler options, so the linker needs them all.
            for (id, symbol) in self.outline.symbols.iter().filter(|(_, symbol)| symbol.level == Level::Module) {
                if let Some(Referent::Node(node)) = self.outline.referent_of(id) {
                    self.outline.add_to_scope(Name::of(symbol.span.source_text(self.outline.source)), node);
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
            AstKind::ForInStatement(it) => {
                self.expose(Place::ENUMERATED, &it.right);
                if let ForStatementLeft::VariableDeclaration(left) = &it.left {
                    let keys = left.declarations.iter().filter_map(|it| plain_symbol(&it.id));
                    self.own_keys.extend(keys.map(|key| key.index()));
                }
            }
            AstKind::ForOfStatement(it) => self.note_loop(it),
            AstKind::CatchParameter(it) => self.flow_to_pattern(&it.pattern, &[property(Name::THROWN)]),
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
        match kind {
            AstKind::ReturnStatement(ReturnStatement { argument: Some(value), .. })
            | AstKind::YieldExpression(YieldExpression { argument: Some(value), .. }) => self.note_returned(value),
            AstKind::ThrowStatement(it) => self.note_thrown(&it.argument),
            AstKind::JSXSpreadAttribute(it) => self.expose(Place::ENUMERATED, &it.argument),
            AstKind::JSXElement(it) => self.note_props(it),
            _ => {}
        }
    }

    fn visit_statements(&mut self, it: &oxc_allocator::Vec<'a, Statement<'a>>) {
        let outer = self.guards.len();
        self.note_guards(self.alloc::<oxc_allocator::Vec<'a, Statement<'a>>>(it));
        it.iter().filter(|it| !is_erased(it)).for_each(|it| self.visit_statement(it));
        self.guards.truncate(outer);
    }

    fn visit_object_property_kind(&mut self, it: &ObjectPropertyKind<'a>) {
        walk_js::walk_object_property_kind(self, it);
        if let ObjectPropertyKind::SpreadProperty(spread) = it {
            self.expose(Place::ENUMERATED, &spread.argument);
        }
    }

    fn visit_object_property(&mut self, it: &ObjectProperty<'a>) {
        let (key, outer) = (key_text(&it.key), self.paths.context);
        self.visit_property_key(&it.key);
        self.paths.context = self.property_context(key.as_deref().unwrap_or_default());
        let name = key.as_deref().map(Name::of);
        let is_hook = name.is_some_and(adds_code);
        // `get` may be a descriptor's, or a proxy's trap.
        if it.kind == PropertyKind::Get || key.as_deref() == Some("get") {
            self.getters.insert(it.value.span().start);
        }
        self.plugin_hooks += u32::from(is_hook);
        self.visit_expression(&it.value);
        self.plugin_hooks -= u32::from(is_hook);
        self.paths.context = outer;
        if let Some(name) = name {
            self.names.push(name.as_key());
            self.note_property(name, &it.value);
            if key.as_deref() == Some("__proto__") {
                self.expose(Place::INDEXED, &it.value);
            }
        } else if let Some(key) = it.key.as_expression() {
            self.note_keyed_store(None, key, &it.value);
        }
        if let Some(parameters) = parameters_of(&it.value).filter(|_| it.kind == PropertyKind::Set) {
            self.note_setter(&it.key, parameters);
        }
    }

    fn visit_expression(&mut self, it: &Expression<'a>) {
        if !self.originals.is_passed_on(it) {
            self.use_value(it, Usage::empty());
        }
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
        match it.left.as_member_expression().filter(|_| it.operator.is_assign()) {
            Some(target) => {
                if !is_primitive(&it.right) {
                    self.note_assigned(target, &it.right);
                }
                self.use_member(target, Usage::empty(), true);
                let computed_receivers = self.computed_receivers;
                if matches!(target.object(), Expression::ThisExpression(_)) {
                    // It is as good as a method.
                    self.place_function(&it.right);
                }
                self.visit_expression(&it.right);
                // `A.prototype.run = function (name) { this[name]() }` may call any method of `A`.
                if self.computed_receivers > computed_receivers {
                    self.visit_expression(target.object());
                }
            }
            None => {
                self.uncertain += u32::from(it.operator.is_logical());
                walk_js::walk_assignment_expression(self, it);
                self.uncertain -= u32::from(it.operator.is_logical());
            }
        }
        if let AssignmentTarget::AssignmentTargetIdentifier(name) = &it.left
            && let value = self.alloc(&it.right)
            && let Some(assigned) = symbol_of(name).and_then(|symbol| self.assigned.get_mut(&symbol))
        {
            assigned.note(it.operator, value);
        }
        if it.operator.is_assign() || it.operator.is_logical() {
            self.note_assignment(it);
        }
    }

    fn visit_expression_statement(&mut self, it: &ExpressionStatement<'a>) {
        match &it.expression {
            Expression::CallExpression(call)
                if matches!(as_member(&call.callee).and_then(static_name), Some("push" | "set" | "add")) =>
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
        let it = self.alloc(it);
        let callee = &self.callee_of(&it.callee);
        self.note_evaluated(callee, &it.arguments);
        self.note_proxy(it);
        self.note_executor(it);
        self.use_value(&it.callee, Usage::NEW);
        self.arguments(callee, Usage::NEW, &it.arguments);
    }

    fn visit_tagged_template_expression(&mut self, it: &TaggedTemplateExpression<'a>) {
        self.use_value(&it.tag, Usage::CALL);
        self.note_tagged_command(self.alloc(it));
        self.visit_template_literal(&it.quasi);
        self.note_tagged(it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.dynamic_load(self.alloc(&it.source), it.span.end);
    }

    fn visit_unary_expression(&mut self, it: &UnaryExpression<'a>) {
        self.use_value(&it.argument, if it.operator.is_typeof() { Usage::DEFINITION } else { Usage::empty() });
    }

    fn visit_binary_expression(&mut self, it: &BinaryExpression<'a>) {
        if it.operator.is_in() && !self.note_method_pattern(self.alloc(&it.left)) {
            self.note_computed_member(&it.right, &it.left, Access::Read);
        }
        // Comparing a value with another shows only which one it is.
        let compared = if it.operator.is_equality() && it.operator.as_str().len() == 3 {
            Usage::DEFINITION
        } else {
            Usage::empty()
        };
        self.use_value(&it.left, compared);
        self.use_value(&it.right, if it.operator.is_instance_of() { Usage::DEFINITION } else { compared });
    }

    fn visit_string_literal(&mut self, it: &StringLiteral<'a>) {
        self.note_string(&it.value);
        if self.plugin_hooks > 0 {
            self.note_injected(it.value.as_str(), it.span);
        }
        if self.paths.context.evidence != Evidence::NONE || looks_like_path(&it.value) {
            self.note_path_text(it.value.as_str(), it.span);
        }
    }

    fn visit_template_literal(&mut self, it: &TemplateLiteral<'a>) {
        self.note_template(it);
        if self.plugin_hooks > 0 {
            it.quasis.iter().for_each(|quasi| self.note_injected(quasi.value.raw.as_str(), quasi.span));
        }
        self.visit_expressions(&it.expressions);
    }

    fn visit_directive(&mut self, _: &Directive<'a>) {}

    fn visit_variable_declarator(&mut self, it: &VariableDeclarator<'a>) {
        let it = self.alloc(it);
        self.visit_binding_pattern(&it.id);
        self.outline.bind_type(&it.id, it.type_annotation.as_deref());
        let symbol = plain_symbol(&it.id);
        if let Some(symbol) = symbol.filter(|&symbol| self.outline.symbols[symbol].is_assigned()) {
            self.assigned.entry(symbol).or_default().values.extend(&it.init);
        }
        let Some(value) = &it.init else { return };
        if let Some(symbol) = symbol.filter(|&symbol| !self.outline.is_reassigned(symbol)) {
            self.note_local_constant(symbol, value);
        }
        let first = self.outline.tables.paths.len();
        if symbol.is_some_and(|symbol| !self.outline.is_reassigned(symbol)) {
            self.place_function(value);
        }
        let name = it.id.get_identifier_name().map_or(self.declaring, |name| Name::of(&name));
        let outer = std::mem::replace(&mut self.declaring, name);
        if !self.use_destructured(&it.id, value) {
            self.visit_expression(value);
        }
        self.declaring = outer;
        self.note_parsed_into(&it.id, value, first);
        self.bind_pattern(&it.id, Local::Constant(value));
        self.note_counter(&it.id, value);
        match (symbol, parameters_of(value)) {
            (Some(symbol), Some(parameters)) => {
                self.note_local_function(symbol, parameters, value.uncast().span().start)
            }
            _ => {
                let sources = self.sources(value);
                self.flow_to_pattern(&it.id, &sources);
                if let BindingPattern::ObjectPattern(object) = &it.id
                    && let Some(stored) = self.stored_by_key(value)
                {
                    object.properties.iter().for_each(|taken| self.flow_to_pattern(&taken.value, &[stored]));
                }
            }
        }
    }

    fn visit_function(&mut self, it: &Function<'a>, flags: ScopeFlags) {
        self.note_type_parameters(it.type_parameters.as_deref());
        let outer = (self.this, self.parameters.replace(it.params.span.start));
        self.this = match (self.own_function, self.this) {
            (true, this @ (This::Static(_) | This::Instance(_))) => this,
            (true, _) => self.outline.drafts[self.node.index()].this,
            (false, _) => This::Unknown,
        };
        if let Some(symbol) = it.id.as_ref().and_then(|id| id.symbol_id.get()).filter(|_| !self.own_function) {
            self.note_local_function(symbol, &it.params, it.span.start);
            if it.is_declaration() {
                self.placed_function = Some(it.params.span.start);
            }
        }
        self.function(&it.params, returned_type(it.return_type.as_deref(), it.r#async), it.span.start, |scanner| {
            walk_js::walk_function(scanner, it, flags)
        });
        (self.this, self.parameters) = outer;
    }

    fn visit_arrow_function_expression(&mut self, it: &ArrowFunctionExpression<'a>) {
        self.note_type_parameters(it.type_parameters.as_deref());
        self.function(&it.params, returned_type(it.return_type.as_deref(), it.r#async), it.span.start, |scanner| {
            walk_js::walk_arrow_function_expression(scanner, it);
            it.body.as_expression().into_iter().for_each(|value| scanner.note_returned(value));
        });
    }

    /// The part of a nested class that the node around it holds.
    fn visit_class(&mut self, it: &Class<'a>) {
        let it = self.alloc(it);
        let Some(&class) = self.outline.nested_classes.get(&it.span.start) else { return };
        let instance = self.outline.tables.classes[class.index()].instance;
        self.add_ref(Ref::new(Referent::Node(instance), &[], Usage::DIRECT));
        if let Some(symbol) = it.id.as_ref().and_then(|id| id.symbol_id.get()) {
            self.bind_local(Some(symbol), Local::Class(instance));
            let variable = self.ledger.target(Holder::Variable(symbol));
            self.ledger.add(
                self.node,
                variable,
                &[FlowSource::new(Place::VALUE, Referent::Node(instance), Name::NONE)],
            );
        }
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
