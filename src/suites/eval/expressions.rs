//! Evaluates expressions.

use super::builtins::{self, map_texts};
use super::ir::{Expr, Item, Operator};
use super::value::Closure;
use super::{Binding, Evaluator, Object, Value};
use crate::basics::path::to_absolute;

impl Evaluator<'_> {
    pub(super) fn evaluate(&mut self, expression: &Expr, scope: usize) -> Value {
        let value = self.step(|this| this.evaluate_in_budget(expression, scope)).unwrap_or(Value::Unknown);
        // Text costs by its length, which bounds memory too.
        self.steps += value.variants().iter().filter_map(Value::as_text).map(|text| text.len() / 64).sum::<usize>();
        value
    }

    fn evaluate_in_budget(&mut self, expression: &Expr, scope: usize) -> Value {
        match expression {
            Expr::Constant(value) => value.clone(),
            Expr::Name(name) => self.look_up(name, scope),
            Expr::Concat(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.evaluate(part, scope)).collect();
                let is_sum = parts.iter().all(|part| part.variants().iter().any(|v| matches!(v, Value::Number(_))));
                if is_sum { Value::Unknown } else { map_texts(&parts, |texts| Value::text(&texts.concat())) }
            }
            Expr::Array(items) => {
                let items = self.items(items, scope);
                self.array(items)
            }
            Expr::Object(properties) => {
                let mut object = Object::default();
                for (key, value) in properties {
                    let key = key.as_ref().map(|key| self.evaluate(key, scope));
                    let value = self.evaluate(value, scope);
                    self.steps += object.fields.len() / 32;
                    match key {
                        Some(key) => write(&mut object, &key, &value, true),
                        None => object.spread(&value, true),
                    }
                }
                self.object(object)
            }
            Expr::Member(object, key) => {
                let (object, key) = (self.evaluate(object, scope), self.evaluate(key, scope));
                self.member(&object, &key)
            }
            Expr::Call(callee, arguments) => self.call_expression(callee, arguments, scope),
            Expr::Function(function) => Value::Function(Closure { function: function.clone(), scope }),
            Expr::Choice(parts) => match self.evaluate(&parts[0], scope).truth() {
                Some(holds) => self.evaluate(&parts[if holds { 1 } else { 2 }], scope),
                None => self.perhaps(|this| Value::either([1, 2].map(|side| this.evaluate(&parts[side], scope)))),
            },
            Expr::Binary(operator, sides) => self.binary(*operator, sides, scope),
            Expr::Not(operand) => {
                self.evaluate(operand, scope).truth().map_or(Value::Unknown, |holds| Value::Bool(!holds))
            }
            Expr::Assign(sides) => {
                let value = self.evaluate(&sides[1], scope);
                self.assign(&sides[0], &value, scope);
                value
            }
            Expr::Sequence(parts) => parts.iter().fold(Value::Undefined, |_, part| self.evaluate(part, scope)),
        }
    }

    fn items(&mut self, items: &[Item], scope: usize) -> Vec<Value> {
        let mut values = Vec::new();
        for item in items {
            let value = self.evaluate(&item.value, scope);
            let added = if item.spread { value.elements() } else { vec![value] };
            self.steps += added.len();
            values.extend(added);
        }
        values
    }

    fn scope_of(&self, name: &str, scope: usize) -> Option<usize> {
        std::iter::successors(Some(scope), |&at| self.scopes[at].parent)
            .find(|&at| self.scopes[at].bindings.contains_key(name))
    }

    fn look_up(&mut self, name: &str, scope: usize) -> Value {
        let Some(holder) = self.scope_of(name, scope) else { return builtins::global(name) };
        match self.scopes[holder].bindings[name].clone() {
            Binding::Value(value) => value,
            Binding::Import(source, imported) => {
                let namespace = self.import(self.scopes[holder].file, &source);
                imported.map_or(namespace.clone(), |imported| namespace.get(&imported))
            }
        }
    }

    pub(super) fn member(&self, object: &Value, key: &Value) -> Value {
        map_texts(std::slice::from_ref(key), |key| match object {
            Value::External(name) if &**name == "process.env" => self.variable(key[0]),
            _ => object.get(key[0]),
        })
    }

    /// An environment variable: known only where the script sets it.
    fn variable(&self, name: &str) -> Value {
        let Some((_, value)) = self.env.iter().rfind(|(known, _)| known == name) else { return Value::Unknown };
        let here = to_absolute(&self.folder);
        let value = value.replace("${PWD}", &here).replace("$PWD", &here);
        if value.contains(['$', '`']) { Value::Unknown } else { Value::text(&value) }
    }

    fn assign(&mut self, target: &Expr, value: &Value, scope: usize) {
        let certain = self.undecided == 0;
        match target {
            Expr::Name(name) => {
                let Some(holder) = self.scope_of(name, scope) else { return };
                let value =
                    if certain { value.clone() } else { Value::either([self.look_up(name, scope), value.clone()]) };
                self.scopes[holder].bindings.insert(name.clone(), Binding::Value(value));
            }
            Expr::Member(object, key) => {
                let (object, key) = (self.evaluate(object, scope), self.evaluate(key, scope));
                for variant in object.variants() {
                    match variant {
                        Value::Object(fields) => {
                            self.steps += fields.borrow().fields.len() / 32;
                            write(&mut fields.borrow_mut(), &key, value, certain && object.variants().len() == 1);
                        }
                        Value::Array(items) => {
                            super::methods::disturb(&mut items.borrow_mut(), std::slice::from_ref(value))
                        }
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    fn binary(&mut self, operator: Operator, [left, right]: &[Expr; 2], scope: usize) -> Value {
        let left = self.evaluate(left, scope);
        match operator {
            Operator::Coalesce => self.coalesce(&left, right, scope),
            Operator::And | Operator::Or => {
                let stops_at = operator == Operator::Or;
                match left.truth() {
                    Some(holds) if holds == stops_at => left,
                    Some(_) => self.evaluate(right, scope),
                    None => {
                        let kept = left.variants().iter().filter(|variant| variant.truth() != Some(!stops_at)).cloned();
                        let kept = if stops_at { Value::either(kept) } else { Value::Undefined };
                        Value::either([kept, self.perhaps(|this| this.evaluate(right, scope))])
                    }
                }
            }
            Operator::Equals => equals(&left, &self.evaluate(right, scope)),
            Operator::In => {
                let object = self.evaluate(right, scope);
                match self.member(&object, &left) {
                    Value::Undefined => Value::Bool(false),
                    Value::Unknown | Value::Either(_) | Value::External(_) => Value::Unknown,
                    _ => Value::Bool(true),
                }
            }
        }
    }

    /// `value ?? default`
    pub(super) fn coalesce(&mut self, value: &Value, default: &Expr, scope: usize) -> Value {
        if value.is_undefined() {
            return self.evaluate(default, scope);
        }
        let may_be_absent = value.variants().iter().any(|v| matches!(v, Value::Undefined | Value::Unknown));
        let fallback = may_be_absent.then(|| self.perhaps(|this| this.evaluate(default, scope)));
        Value::either([super::statements::present(value)].into_iter().chain(fallback))
    }

    fn call_expression(&mut self, callee: &Expr, arguments: &[Item], scope: usize) -> Value {
        let (receiver, key) = match callee {
            Expr::Member(object, key) => (self.evaluate(object, scope), Some(self.evaluate(key, scope))),
            plain => (self.evaluate(plain, scope), None),
        };
        let arguments = self.items(arguments, scope);
        let each = |this: &mut Self| {
            let results = receiver.variants().iter().map(|receiver| {
                let function = match &key {
                    Some(Value::Text(name)) if let Some(result) = this.method(receiver, name, &arguments) => {
                        return result;
                    }
                    Some(key) => this.member(receiver, key),
                    None => receiver.clone(),
                };
                match &function {
                    Value::External(name) if let Some(result) = this.loader(name, &arguments, scope) => result,
                    _ => this.call(&function, &arguments),
                }
            });
            Value::either(results.collect::<Vec<_>>())
        };
        if receiver.variants().len() == 1 { each(self) } else { self.perhaps(each) }
    }

    pub(crate) fn call(&mut self, function: &Value, arguments: &[Value]) -> Value {
        let result = self.step(|this| match function {
            Value::Function(closure) => this.call_closure(closure, arguments),
            Value::External(name) if let Some(result) = this.builtin(name, arguments) => result,
            Value::Either(variants) => {
                this.perhaps(|this| Value::either(variants.iter().map(|f| this.call(f, arguments)).collect::<Vec<_>>()))
            }
            Value::Undefined => Value::Undefined,
            Value::External(name) => this.unknown_call(name, arguments),
            _ => this.unknown_call("", arguments),
        });
        result.unwrap_or(Value::Unknown)
    }
}

pub(super) fn equals(left: &Value, right: &Value) -> Value {
    let compare = |a: &Value, b: &Value| {
        if a.is_unreadable() || b.is_unreadable() { Value::Unknown } else { Value::Bool(a.is_same(b)) }
    };
    Value::either(left.variants().iter().flat_map(|a| right.variants().iter().map(move |b| compare(a, b))))
}

/// `object[key] = value`
pub(super) fn write(object: &mut Object, key: &Value, value: &Value, certain: bool) {
    for name in key.variants() {
        match name {
            Value::Text(name) => object.set(name, value.clone(), certain && key.variants().len() == 1),
            _ => object.blur(),
        }
    }
}
