//! Reduces expressions to the evaluator's language.

use std::rc::Rc;

use oxc_ast::ast::{self, Expression};
use oxc_syntax::operator::{AssignmentOperator, BinaryOperator, LogicalOperator, UnaryOperator};

use super::Value;
use super::ir::{Expr, Function, Item, Operator, Stmt};
use super::lower::{Lowering, import, text, unknown};

impl Lowering {
    pub(super) fn optional(&mut self, expression: Option<&Expression>) -> Expr {
        expression.map_or(Expr::Constant(Value::Undefined), |expression| self.expression(expression))
    }

    pub(super) fn expression(&mut self, expression: &Expression) -> Expr {
        self.nested(|this| this.plain_expression(expression.get_inner_expression())).unwrap_or_else(unknown)
    }

    fn plain_expression(&mut self, expression: &Expression) -> Expr {
        match expression {
            Expression::NullLiteral(_) => Expr::Constant(Value::Undefined),
            Expression::BooleanLiteral(it) => Expr::Constant(Value::Bool(it.value)),
            Expression::NumericLiteral(it) => Expr::Constant(Value::Number(it.value)),
            Expression::StringLiteral(it) => text(&it.value),
            Expression::RegExpLiteral(it) => {
                Expr::Constant(Value::Regex(it.regex.pattern.text.as_str().into(), it.regex.flags.to_string().into()))
            }
            Expression::Identifier(it) => Expr::Name(it.name.as_str().into()),
            Expression::ImportMeta(_) => Expr::Name("import.meta".into()),
            Expression::TemplateLiteral(it) => {
                let mut parts = Vec::new();
                for (index, quasi) in it.quasis.iter().enumerate() {
                    parts.push(quasi.value.cooked.as_ref().map_or_else(unknown, |cooked| text(cooked)));
                    parts.extend(it.expressions.get(index).map(|part| self.expression(part)));
                }
                Expr::Concat(parts)
            }
            Expression::ArrayExpression(it) => Expr::Array(it.elements.iter().map(|item| self.element(item)).collect()),
            Expression::ObjectExpression(it) => Expr::Object(it.properties.iter().map(|p| self.property(p)).collect()),
            Expression::CallExpression(it) => self.call(&it.callee, &it.arguments),
            Expression::NewExpression(it) => self.call(&it.callee, &it.arguments),
            Expression::ImportExpression(it) => import(self.expression(&it.source)),
            Expression::AwaitExpression(it) => self.expression(&it.argument),
            Expression::ChainExpression(it) => match &it.expression {
                ast::ChainElement::CallExpression(call) => self.call(&call.callee, &call.arguments),
                other => self.member(other.as_member_expression()),
            },
            Expression::FunctionExpression(it) => self.function(it),
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ast::ArrowFunctionBody::FunctionBody(body) => self.closure(&it.params, &body.statements),
                concise => {
                    let body = vec![Stmt::Return(self.optional(concise.as_expression()))];
                    Expr::Function(Rc::new(Function { parameters: self.parameters(&it.params), body }))
                }
            },
            Expression::ConditionalExpression(it) => {
                Expr::Choice([&it.test, &it.consequent, &it.alternate].map(|part| self.expression(part)).into())
            }
            Expression::LogicalExpression(it) => {
                Expr::Binary(logical(it.operator), [&it.left, &it.right].map(|part| self.expression(part)).into())
            }
            Expression::BinaryExpression(it) => self.binary(it),
            Expression::UnaryExpression(it) => match it.operator {
                UnaryOperator::LogicalNot => Expr::Not(self.expression(&it.argument).into()),
                UnaryOperator::Void => {
                    Expr::Sequence(vec![self.expression(&it.argument), Expr::Constant(Value::Undefined)])
                }
                UnaryOperator::UnaryNegation if let Expression::NumericLiteral(number) = &it.argument => {
                    Expr::Constant(Value::Number(-number.value))
                }
                UnaryOperator::Delete => {
                    Expr::Assign([self.expression(&it.argument), Expr::Constant(Value::Undefined)].into())
                }
                _ => unknown(),
            },
            Expression::AssignmentExpression(it) => self.assignment(it),
            Expression::UpdateExpression(it) => Expr::Assign([self.target(Some(&it.argument)), unknown()].into()),
            Expression::SequenceExpression(it) => {
                Expr::Sequence(it.expressions.iter().map(|e| self.expression(e)).collect())
            }
            other => self.member(other.as_member_expression()),
        }
    }

    fn element(&mut self, element: &ast::ArrayExpressionElement) -> Item {
        match element {
            ast::ArrayExpressionElement::SpreadElement(it) => {
                Item { spread: true, value: self.expression(&it.argument) }
            }
            other => Item { spread: false, value: self.optional(other.as_expression()) },
        }
    }

    fn property(&mut self, property: &ast::ObjectPropertyKind) -> (Option<Expr>, Expr) {
        match property {
            ast::ObjectPropertyKind::SpreadProperty(it) => (None, self.expression(&it.argument)),
            ast::ObjectPropertyKind::ObjectProperty(it) => {
                let value = if it.kind == ast::PropertyKind::Init { self.expression(&it.value) } else { unknown() };
                (Some(self.key(&it.key)), value)
            }
        }
    }

    pub(super) fn key(&mut self, key: &ast::PropertyKey) -> Expr {
        match key {
            ast::PropertyKey::StaticIdentifier(it) => text(&it.name),
            other => other.as_expression().map_or_else(unknown, |key| self.expression(key)),
        }
    }

    fn call(&mut self, callee: &Expression, arguments: &[ast::Argument]) -> Expr {
        let callee = self.expression(callee);
        let arguments = arguments.iter().map(|argument| match argument {
            ast::Argument::SpreadElement(it) => Item { spread: true, value: self.expression(&it.argument) },
            other => Item { spread: false, value: self.optional(other.as_expression()) },
        });
        Expr::Call(callee.into(), arguments.collect())
    }

    fn member(&mut self, member: Option<&ast::MemberExpression>) -> Expr {
        let (object, key) = match member {
            Some(ast::MemberExpression::StaticMemberExpression(it)) => (&it.object, text(&it.property.name)),
            Some(ast::MemberExpression::ComputedMemberExpression(it)) => (&it.object, self.expression(&it.expression)),
            _ => return unknown(),
        };
        Expr::Member(self.expression(object).into(), key.into())
    }

    fn binary(&mut self, binary: &ast::BinaryExpression) -> Expr {
        let sides = [&binary.left, &binary.right].map(|side| self.expression(side));
        match binary.operator {
            BinaryOperator::Addition => Expr::Concat(sides.into()),
            BinaryOperator::Equality | BinaryOperator::StrictEquality => Expr::Binary(Operator::Equals, sides.into()),
            BinaryOperator::Inequality | BinaryOperator::StrictInequality => {
                Expr::Not(Expr::Binary(Operator::Equals, sides.into()).into())
            }
            BinaryOperator::In => Expr::Binary(Operator::In, sides.into()),
            _ => unknown(),
        }
    }

    fn assignment(&mut self, assignment: &ast::AssignmentExpression) -> Expr {
        let target = assignment.left.as_simple_assignment_target();
        // `({ include } = shared)` writes to names that are not followed.
        self.incomplete |= target.is_none();
        let right = self.expression(&assignment.right);
        let value = match assignment.operator {
            AssignmentOperator::Assign => right,
            AssignmentOperator::Addition => Expr::Concat(vec![self.target(target), right]),
            other => match other.to_logical_operator() {
                Some(operator) => Expr::Binary(logical(operator), [self.target(target), right].into()),
                None => unknown(),
            },
        };
        Expr::Assign([self.target(target), value].into())
    }

    fn target(&mut self, target: Option<&ast::SimpleAssignmentTarget>) -> Expr {
        match target {
            Some(ast::SimpleAssignmentTarget::AssignmentTargetIdentifier(it)) => Expr::Name(it.name.as_str().into()),
            Some(other) if let Some(inner) = other.get_expression() => self.expression(inner),
            other => self.member(other.and_then(|target| target.as_member_expression())),
        }
    }
}

fn logical(operator: LogicalOperator) -> Operator {
    match operator {
        LogicalOperator::And => Operator::And,
        LogicalOperator::Or => Operator::Or,
        LogicalOperator::Coalesce => Operator::Coalesce,
    }
}
