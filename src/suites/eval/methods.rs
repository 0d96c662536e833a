//! The methods of arrays and strings that configurations use.

use std::cell::RefCell;

use super::builtins::map_texts;
use super::expressions::equals;
use super::statements::present;
use super::{Evaluator, Value};
use crate::basics::js_regex::JsRegex;

fn optional(value: Value) -> Value {
    Value::either([value, Value::Undefined])
}

/// Notes that any element may have been removed, and `added` put anywhere.
pub(super) fn disturb(items: &mut Vec<Value>, added: &[Value]) {
    let all = items.iter().chain(added).filter(|item| !matches!(item, Value::Number(_)));
    *items = all.cloned().map(optional).collect();
}

fn flatten(items: &[Value]) -> Vec<Value> {
    let is_array = |item: &Value| item.variants().iter().any(|variant| matches!(variant, Value::Array(_)));
    items.iter().flat_map(|item| if is_array(item) { item.elements() } else { vec![item.clone()] }).collect()
}

impl Evaluator<'_> {
    /// `None` if the receiver has no built-in method of that name.
    pub(super) fn method(&mut self, receiver: &Value, name: &str, arguments: &[Value]) -> Option<Value> {
        match receiver {
            Value::Array(items) => self.array_method(items, name, arguments).or_else(|| {
                self.give_away(receiver);
                None
            }),
            Value::Text(text) => self.text_method(text, name, arguments),
            Value::Regex(source, flags) if name == "test" => {
                let regex = JsRegex::new(source, flags)?;
                Some(map_texts(arguments.get(..1)?, |text| Value::Bool(regex.is_match(text[0]))))
            }
            Value::Object(object) if matches!(receiver.get(name), Value::External(it) if &*it == super::SETTER) => {
                let mut updated = object.borrow().clone();
                updated.spread(arguments.first()?, self.undecided == 0);
                updated.set(name, Value::External(super::SETTER.into()), true);
                object.replace(updated);
                Some(Value::Undefined)
            }
            Value::Object(_) if matches!(name, "isDirectory" | "isFile") => Some(receiver.get(name)),
            _ => None,
        }
    }

    fn array_method(&mut self, array: &RefCell<Vec<Value>>, name: &str, arguments: &[Value]) -> Option<Value> {
        let items = array.borrow().clone();
        self.steps += items.len() / 8;
        let first = arguments.first().cloned().unwrap_or_default();
        let results = match name {
            "push" | "unshift" | "add" => {
                let added =
                    arguments.iter().cloned().map(|item| if self.undecided == 0 { item } else { optional(item) });
                let at = if name == "unshift" { 0 } else { items.len() };
                array.borrow_mut().splice(at..at, added);
                return Some(Value::Unknown);
            }
            "pop" | "shift" | "splice" | "fill" | "delete" => {
                disturb(&mut array.borrow_mut(), arguments);
                return Some(Value::Unknown);
            }
            "includes" if items.iter().any(|item| equals(item, &first).truth() == Some(true)) => {
                return Some(Value::Bool(true));
            }
            "includes" if items.iter().all(|item| !equals(item, &first).may_be_true()) => {
                return Some(Value::Bool(false));
            }
            "join" => {
                let separator = if first.is_undefined() { "," } else { first.as_text().unwrap_or_default() };
                if separator.len() >= 64 || (!first.is_undefined() && first.as_text().is_none()) {
                    return Some(Value::Unknown);
                }
                return Some(map_texts(&items, |texts| Value::text(&texts.join(separator))));
            }
            "reduce" => {
                let mut total = arguments.get(1)?.clone();
                for item in &items {
                    let next = self.visit(&first, item, &[total.clone(), present(item), Value::Unknown]);
                    total = if item.is_one_element() { next } else { Value::either([total, next]) };
                }
                return Some(total);
            }
            // The element itself, so that `projects.find(isUnit).include.push(more)` is seen.
            "find" | "findLast" => {
                let found = items.iter().filter_map(|item| self.filtered(&first, item));
                return Some(optional(Value::either(found.collect::<Vec<_>>())));
            }
            "at" => return Some(optional(Value::either(items))),
            "includes" | "some" | "every" | "indexOf" | "findIndex" | "has" | "toString" => {
                return Some(Value::Unknown);
            }
            "concat" => [items, flatten(arguments)].concat(),
            "flat" => flatten(&items),
            "slice" if arguments.is_empty() => items,
            "slice" | "sort" | "toSorted" | "reverse" => items.into_iter().map(optional).collect(),
            "filter" => items.iter().filter_map(|item| self.filtered(&first, item)).collect(),
            "map" | "flatMap" | "forEach" => {
                let mapped = items.iter().map(|item| {
                    let result = self.visit(&first, item, &[present(item), Value::Unknown]);
                    if item.is_one_element() { result } else { optional(result) }
                });
                let mapped: Vec<_> = mapped.collect();
                if name == "flatMap" { flatten(&mapped) } else { mapped }
            }
            _ => return None,
        };
        Some(self.array(results))
    }

    /// Calls a callback for an element that may not be there.
    fn visit(&mut self, callback: &Value, item: &Value, arguments: &[Value]) -> Value {
        if item.is_one_element() {
            self.call(callback, arguments)
        } else {
            self.perhaps(|this| this.call(callback, arguments))
        }
    }

    fn filtered(&mut self, test: &Value, item: &Value) -> Option<Value> {
        if item.is_runner_default() {
            return Some(optional(item.clone()));
        }
        match self.visit(test, item, &[present(item), Value::Unknown]).truth() {
            Some(passes) => passes.then(|| item.clone()),
            None => Some(optional(item.clone())),
        }
    }

    fn text_method(&mut self, text: &str, name: &str, arguments: &[Value]) -> Option<Value> {
        // A replacement could otherwise square the length.
        if text.len() > 4096 && !matches!(name, "toString" | "trim") {
            return None;
        }
        let result = match (name, arguments) {
            ("toString", _) => text.into(),
            ("trim", []) => text.trim().into(),
            ("toLowerCase", []) => text.to_lowercase(),
            ("toUpperCase", []) => text.to_uppercase(),
            ("startsWith", [Value::Text(part)]) => return Some(Value::Bool(text.starts_with(&**part))),
            ("endsWith", [Value::Text(part)]) => return Some(Value::Bool(text.ends_with(&**part))),
            ("includes", [Value::Text(part)]) => return Some(Value::Bool(text.contains(&**part))),
            ("split", [Value::Text(by)]) if !by.is_empty() => {
                return Some(self.array(text.split(&**by).map(Value::text).collect()));
            }
            ("replace" | "replaceAll", [from, Value::Text(to)]) if to.len() <= 256 => {
                replace(text, from, to, name == "replaceAll")?
            }
            ("slice", [Value::Number(start), end @ ..]) if text.is_ascii() => {
                let index = |at: f64| (if at < 0.0 { text.len() as f64 + at } else { at } as usize).min(text.len());
                let end = match end {
                    [] => text.len(),
                    [Value::Number(end)] => index(*end),
                    _ => return None,
                };
                text.get(index(*start)..end).unwrap_or_default().into()
            }
            _ => return None,
        };
        Some(Value::text(&result))
    }
}

fn replace(text: &str, from: &Value, to: &str, all: bool) -> Option<String> {
    let (source, flags) = match from {
        Value::Text(from) => return Some(text.replacen(&**from, to, if all { usize::MAX } else { 1 })),
        Value::Regex(source, flags) => (source, flags),
        _ => return None,
    };
    let regex = JsRegex::new(source, flags)?;
    let (mut done, mut rest) = (String::new(), text);
    while let Some((before, replacement, after)) = regex.substitute(rest, to) {
        let is_empty_match = before.len() + after.len() == rest.len();
        (done, rest) = (done + before + &replacement, after);
        if !flags.contains('g') || source.starts_with('^') {
            break;
        } else if is_empty_match {
            return None;
        }
    }
    Some(done + rest)
}
