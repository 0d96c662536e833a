//! Runs statements, through both sides of a branch that cannot be decided.

use rustc_hash::FxHashMap;

use super::ir::{Name, Pattern, Stmt};
use super::value::Closure;
use super::{Binding, Evaluator, Scope, Value};

/// The ways in which control may leave a statement. None of them: it throws.
#[derive(Clone, Copy, Default)]
pub(super) struct Flow {
    falls_through: bool,
    continues: bool,
    breaks: bool,
    returns: bool,
}

impl Flow {
    const NEXT: Self = Self { falls_through: true, continues: false, breaks: false, returns: false };

    fn or(self, other: Self) -> Self {
        Self {
            falls_through: self.falls_through || other.falls_through,
            continues: self.continues || other.continues,
            breaks: self.breaks || other.breaks,
            returns: self.returns || other.returns,
        }
    }

    pub(super) fn always_throws(self) -> bool {
        !self.falls_through && !self.may_jump()
    }

    fn may_jump(self) -> bool {
        self.continues || self.breaks || self.returns
    }
}

impl Evaluator<'_> {
    fn child_scope(&mut self, parent: usize) -> usize {
        self.scopes.push(Scope {
            parent: Some(parent),
            file: self.scopes[parent].file,
            bindings: FxHashMap::default(),
        });
        self.scopes.len() - 1
    }

    pub(super) fn block(&mut self, body: &[Stmt], parent: usize) -> Flow {
        let scope = self.child_scope(parent);
        let mut flow = Flow::NEXT;
        for statement in body {
            let run = |this: &mut Self| this.step(|this| this.statement(statement, scope)).unwrap_or_default();
            let next = if flow.may_jump() { self.perhaps(run) } else { run(self) };
            flow = Flow { falls_through: false, ..flow }.or(next);
            if !flow.falls_through {
                break;
            }
        }
        flow
    }

    fn statement(&mut self, statement: &Stmt, scope: usize) -> Flow {
        match statement {
            Stmt::Bind(pattern, value) => {
                let value = self.evaluate(value, scope);
                self.bind(pattern, value, scope);
            }
            Stmt::Import { local, source, imported } => {
                self.scopes[scope].bindings.insert(local.clone(), Binding::Import(source.clone(), imported.clone()));
            }
            Stmt::Export(name, value) => {
                let value = self.evaluate(value, scope);
                self.export(name.as_ref(), value, scope);
            }
            Stmt::Evaluate(expression) => drop(self.evaluate(expression, scope)),
            Stmt::If(test, then, otherwise) => {
                return match self.evaluate(test, scope).truth() {
                    Some(holds) => self.block(if holds { then } else { otherwise }, scope),
                    None => self.perhaps(|this| this.block(then, scope).or(this.block(otherwise, scope))),
                };
            }
            Stmt::ForEach(pattern, items, body) => {
                let items = self.evaluate(items, scope);
                return self.for_each(pattern, &items, body, scope);
            }
            Stmt::Return(value) => {
                let value = self.evaluate(value, scope);
                self.returns.push(value);
                return Flow { returns: true, ..Flow::default() };
            }
            Stmt::Throw => return Flow::default(),
            Stmt::Continue => return Flow { continues: true, ..Flow::default() },
            Stmt::Break => return Flow { breaks: true, ..Flow::default() },
        }
        Flow::NEXT
    }

    fn export(&mut self, name: Option<&Name>, value: Value, scope: usize) {
        let Some(Value::Object(exports)) = self.modules.get(&self.scopes[scope].file).map(|m| m.get("exports")) else {
            return;
        };
        let mut updated = exports.borrow().clone();
        match name {
            Some(name) => updated.set(name, value, true),
            None => {
                // `export *` overrides nothing, and passes no default on.
                let own = std::mem::take(&mut updated.fields);
                updated.spread(&value, true);
                updated.fields.retain(|(key, _)| &**key != "default");
                own.into_iter().for_each(|(key, value)| updated.set(&key, value, true));
            }
        }
        self.steps += updated.fields.len();
        exports.replace(updated);
    }

    fn for_each(&mut self, pattern: &Pattern, items: &Value, body: &[Stmt], scope: usize) -> Flow {
        let (mut left_early, mut returns) = (false, false);
        for item in items.elements() {
            let round = |this: &mut Self| {
                let inner = this.child_scope(scope);
                this.bind(pattern, present(&item), inner);
                this.block(body, inner)
            };
            let certain = item.is_one_element();
            let flow = if certain && !left_early && !returns { round(self) } else { self.perhaps(round) };
            (left_early, returns) = (left_early || flow.breaks, returns || flow.returns);
            if (certain && !flow.falls_through && !flow.continues) || self.step(|_| ()).is_none() {
                return Flow { falls_through: left_early, returns, ..Flow::default() };
            }
        }
        Flow { returns, ..Flow::NEXT }
    }

    pub(super) fn call_closure(&mut self, closure: &Closure, arguments: &[Value]) -> Value {
        let scope = self.child_scope(closure.scope);
        if let Pattern::Array(parameters, rest) = &closure.function.parameters {
            for (index, parameter) in parameters.iter().enumerate() {
                // An unknown last argument may have been a spread.
                let spread = arguments.last().filter(|last| matches!(last, Value::Unknown));
                self.bind(parameter, arguments.get(index).or(spread).cloned().unwrap_or_default(), scope);
            }
            let others = self.array(arguments.iter().skip(parameters.len()).cloned().collect());
            self.bind(rest, others, scope);
        }
        let outer = std::mem::take(&mut self.returns);
        let flow = self.block(&closure.function.body, scope);
        let results = std::mem::replace(&mut self.returns, outer);
        Value::either(results.into_iter().chain(flow.falls_through.then_some(Value::Undefined)))
    }

    fn bind(&mut self, pattern: &Pattern, value: Value, scope: usize) {
        match pattern {
            Pattern::Ignored => {}
            Pattern::Name(name) => drop(self.scopes[scope].bindings.insert(name.clone(), Binding::Value(value))),
            Pattern::Default(inner, default) => {
                let value = self.coalesce(&value, default, scope);
                self.bind(inner, value, scope);
            }
            Pattern::Object(properties, rest) => {
                let mut others = super::Object::default();
                others.spread(&value, true);
                for (key, inner) in properties {
                    let key = self.evaluate(key, scope);
                    others.fields.retain(|(name, _)| Some(&**name) != key.as_text());
                    let member = self.member(&value, &key);
                    self.bind(inner, member, scope);
                }
                let others = self.object(others);
                self.bind(rest, others, scope);
            }
            Pattern::Array(elements, rest) => {
                for (index, inner) in elements.iter().enumerate() {
                    self.bind(inner, value.get(&index.to_string()), scope);
                }
                let items = value.elements();
                let settled = items.iter().take(elements.len()).all(Value::is_one_element);
                let others = self.array(items.into_iter().skip(elements.len()).collect());
                self.bind(rest, if settled { others } else { Value::Unknown }, scope);
            }
        }
    }
}

/// An element of an array, given that it is there.
pub(super) fn present(element: &Value) -> Value {
    Value::either(element.variants().iter().filter(|variant| !variant.is_undefined()).cloned())
}
