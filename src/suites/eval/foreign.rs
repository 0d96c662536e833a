//! Calls of code that is not in the repository, or is not understood.

use std::rc::Rc;

use super::{Evaluator, Object, Value};
use crate::snapshot::FileId;

/// How deep in its arguments a call is taken to look.
const MAX_DEPTH: usize = 8;
/// Keys by which the argument of an unknown function is known to be a configuration.
const CONFIG_KEYS: &str = "test resolve plugins projects testMatch testRegex testDir testIgnore testEnvironment \
    setupFiles setupFilesAfterEnv globalSetup moduleNameMapper moduleDirectories modulePaths roots rootDir preset \
    transform spec require jsxImportSource";
/// Functions that only look at their arguments, by the start of their names.
const OBSERVERS: [&str; 8] =
    ["console.", "JSON.", "Array.isArray", "Object.has", "Object.is", "util.", "assert", "os."];

/// A call that was not followed, such as that of a plugin.
#[derive(Clone)]
pub(crate) struct Call {
    /// As in [`Value::External`], and empty if that is not known.
    pub callee: Rc<str>,
    pub arguments: Vec<Value>,
    /// The module that was being loaded, if any.
    module: Option<FileId>,
}

/// What the presets that configurations spread say of tests, setup files and aliases.
const PRESETS: [(&str, &str); 2] = [("@nx/jest/preset", NX_PRESET), ("@nrwl/jest/preset", NX_PRESET)];
const NX_PRESET: &str = r#"{
    "testMatch": ["**/?(*.)+(spec|test).?([mc])[jt]s?(x)"],
    "resolver": "@nx/jest/plugins/resolver",
    "transform": { "^.+\\.(ts|js|html)$": ["ts-jest", { "tsconfig": "<rootDir>/tsconfig.spec.json" }] },
    "testEnvironment": "jsdom"
}"#;

impl Evaluator<'_> {
    pub(super) fn known_preset(&mut self, specifier: &str) -> Option<Value> {
        let (_, text) = PRESETS.iter().find(|(name, _)| *name == specifier)?;
        let mut preset: serde_json::Value = serde_json::from_str(text).ok()?;
        let exported = preset.clone();
        for name in ["default", "nxPreset"] {
            preset[name] = exported.clone();
        }
        Some(self.json(&preset))
    }

    /// A wrapper such as `withNext(config)` is taken to keep what it is given, and to add what it likes.
    pub(super) fn unknown_call(&mut self, callee: &str, arguments: &[Value]) -> Value {
        if OBSERVERS.iter().any(|observer| callee.starts_with(observer)) {
            return Value::Unknown;
        }
        let settled: Vec<_> = arguments.iter().map(|argument| self.perhaps(|this| this.settle(argument))).collect();
        let given: Vec<_> = settled.iter().map(|argument| self.copy(argument)).collect();
        arguments.iter().for_each(|argument| self.give_away(argument));
        let is_config =
            |object: &Object| object.fields.iter().any(|(key, _)| CONFIG_KEYS.split_whitespace().any(|k| k == &**key));
        let configs = given.iter().filter(|argument| argument.objects().iter().any(is_config));
        // `merge(base, own)` may join two lists, or keep either.
        let kept: Vec<_> = configs.map(|config| self.merge(&Value::Unknown, config)).collect();
        self.note_call(callee, given);
        if kept.is_empty() { Value::Unknown } else { Value::either(kept) }
    }

    /// The calls that were made while `configs`, or the modules that they import, were evaluated.
    pub(crate) fn calls_from(&self, configs: &[FileId]) -> Vec<Call> {
        let mut modules = configs.to_vec();
        let mut next = 0;
        while let Some(&importer) = modules.get(next) {
            next += 1;
            for &(_, imported) in self.imports.range((importer, FileId::new(0))..).take_while(|it| it.0 == importer) {
                if !modules.contains(&imported) {
                    modules.push(imported);
                }
            }
        }
        self.calls.iter().filter(|call| call.module.is_none_or(|module| modules.contains(&module))).cloned().collect()
    }

    pub(super) fn note_call(&mut self, callee: &str, arguments: Vec<Value>) {
        self.calls.push(Call { callee: callee.into(), arguments, module: self.loading });
    }

    /// After `extend(config)`, any list or object in `config` may hold more, or less.
    pub(super) fn give_away(&mut self, value: &Value) {
        self.blur(value, MAX_DEPTH);
    }

    fn blur(&mut self, value: &Value, depth: usize) {
        for variant in value.variants() {
            let inner: Vec<_> = match variant {
                Value::Array(items) => {
                    let before = items.borrow().clone();
                    super::methods::disturb(&mut items.borrow_mut(), &[Value::Unknown]);
                    before
                }
                Value::Object(object) => {
                    object.borrow_mut().blur();
                    object.borrow().fields.iter().map(|(_, field)| field.clone()).collect()
                }
                _ => continue,
            };
            if depth > 0 {
                inner.iter().for_each(|value| _ = self.step(|this| this.blur(value, depth - 1)));
            }
        }
    }

    pub(crate) fn copy(&mut self, value: &Value) -> Value {
        self.copy_to(value, MAX_DEPTH)
    }

    fn copy_to(&mut self, value: &Value, depth: usize) -> Value {
        let copy =
            |this: &mut Self, inner: &Value| this.step(|this| this.copy_to(inner, depth - 1)).unwrap_or(Value::Unknown);
        match value {
            _ if depth == 0 => value.clone(),
            Value::Either(variants) => Value::either(variants.iter().map(|it| copy(self, it)).collect::<Vec<_>>()),
            Value::Array(items) => {
                let items = items.borrow().clone();
                let items = items.iter().map(|item| copy(self, item)).collect();
                self.array(items)
            }
            Value::Object(object) => {
                let Object { fields, open } = object.borrow().clone();
                let fields = fields.iter().map(|(key, field)| (key.clone(), copy(self, field))).collect();
                self.object(Object { fields, open })
            }
            _ => value.clone(),
        }
    }
}
