//! Works out what a configuration module exports, without running it.
//!
//! Invariant: the answer covers every run. A branch that cannot be decided gives both results, and what is not
//! understood, or lies past the step budget, is [`Value::Unknown`]. Nothing but the snapshot is read.

mod builtins;
mod expressions;
mod foreign;
mod ir;
mod lower;
mod lower_expression;
mod merging;
mod methods;
mod statements;
#[cfg(test)]
mod tests;
mod value;

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

pub(super) use self::foreign::Call;
use self::ir::Name;
pub(super) use self::value::{List, Object, Value};
use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path::{self, to_absolute};
use crate::resolve::{Request, Resolver, Scope as ResolveScope, Target};
use crate::snapshot::FileId;
use crate::syntax::{self, Dialect};

const STEP_BUDGET: usize = 400_000;
const MAX_DEPTH: usize = 200;
/// The `set` method of the object that [`Evaluator::config_set_by`] hands out.
const SETTER: &str = "config.set";

/// Its values are valid only while it lives.
pub(super) struct Evaluator<'a> {
    resolver: &'a Resolver,
    /// The folder that the runner starts in.
    folder: String,
    env: Vec<(String, String)>,
    scopes: Vec<Scope>,
    /// The `module` object of each file that has been, or is being, evaluated.
    modules: FxHashMap<FileId, Value>,
    /// Every array and object, so that they can be taken apart without cycles or recursion.
    containers: Vec<Value>,
    /// What the running function may return.
    returns: Vec<Value>,
    /// How many undecided branches enclose the running code.
    undecided: usize,
    steps: usize,
    depth: usize,
    /// The files that were read as data.
    pub data_files: Vec<FileId>,
    calls: Vec<Call>,
    /// Each module with each that it has loaded.
    imports: BTreeSet<(FileId, FileId)>,
    /// The innermost module whose top level is running.
    loading: Option<FileId>,
}

struct Scope {
    parent: Option<usize>,
    file: FileId,
    bindings: FxHashMap<Name, Binding>,
}

#[derive(Clone)]
enum Binding {
    Value(Value),
    /// Evaluated on first use: most imports of a configuration are plugins.
    Import(Name, Option<Name>),
}

impl Drop for Evaluator<'_> {
    fn drop(&mut self) {
        for container in &self.containers {
            match container {
                Value::Array(items) => drop(items.take()),
                Value::Object(object) => drop(object.take()),
                _ => {}
            }
        }
    }
}

impl<'a> Evaluator<'a> {
    pub(super) fn new(resolver: &'a Resolver, folder: &str, env: &[(String, String)]) -> Self {
        Self {
            resolver,
            folder: folder.into(),
            env: env.to_vec(),
            scopes: Vec::new(),
            modules: FxHashMap::default(),
            containers: Vec::new(),
            returns: Vec::new(),
            undecided: 0,
            steps: 0,
            depth: 0,
            data_files: Vec::new(),
            calls: Vec::new(),
            imports: BTreeSet::new(),
            loading: None,
        }
    }

    /// The settings in a module, JSON or YAML file.
    pub(super) fn config(&mut self, file: FileId) -> Value {
        self.steps = 0;
        let exports = self.exports(file);
        let exported = Value::either(exports.variants().iter().map(default_export));
        self.loading = Some(file);
        let config = self.settle(&exported);
        self.loading = None;
        if self.steps > STEP_BUDGET { Value::Unknown } else { config }
    }

    /// The settings of a module such as Karma's: `module.exports = (config) => config.set({ files })`.
    pub(super) fn config_set_by(&mut self, file: FileId) -> Value {
        self.steps = 0;
        let exports = self.exports(file);
        let function = Value::either(exports.variants().iter().map(default_export));
        let config = self.record([("set", Value::External(SETTER.into()))]);
        self.loading = Some(file);
        self.call(&function, std::slice::from_ref(&config));
        self.loading = None;
        let was_set = config.objects().iter().any(|object| object.fields.len() > 1);
        if was_set && self.steps <= STEP_BUDGET { config } else { Value::Unknown }
    }

    /// Calls a configuration that is a function.
    pub(super) fn settle(&mut self, config: &Value) -> Value {
        let settled = config.variants().iter().map(|variant| match variant {
            Value::Function(_) => self.call(variant, &[Value::Unknown]),
            other => other.clone(),
        });
        Value::either(settled.collect::<Vec<_>>())
    }

    pub(super) fn array(&mut self, items: Vec<Value>) -> Value {
        self.steps += items.len();
        self.track(Value::Array(Rc::new(RefCell::new(items))))
    }

    pub(super) fn object(&mut self, object: Object) -> Value {
        self.steps += object.fields.len();
        self.track(Value::Object(Rc::new(RefCell::new(object))))
    }

    pub(super) fn record(&mut self, fields: impl IntoIterator<Item = (impl Into<Name>, Value)>) -> Value {
        self.object(Object {
            fields: fields.into_iter().map(|(key, value)| (key.into(), value)).collect(),
            open: false,
        })
    }

    /// `{ ...base, ...over }`
    pub(super) fn overlay(&mut self, base: &Value, over: &Value) -> Value {
        let mut object = Object::default();
        object.spread(base, true);
        object.spread(over, true);
        self.object(object)
    }

    fn track(&mut self, container: Value) -> Value {
        self.containers.push(container.clone());
        container
    }

    pub(super) fn json(&mut self, json: &serde_json::Value) -> Value {
        match json {
            serde_json::Value::Null => Value::Undefined,
            serde_json::Value::Bool(value) => Value::Bool(*value),
            serde_json::Value::Number(number) => number.as_f64().map_or(Value::Unknown, Value::Number),
            serde_json::Value::String(text) => Value::text(text),
            serde_json::Value::Array(items) => {
                let items = items.iter().map(|item| self.json(item)).collect();
                self.array(items)
            }
            serde_json::Value::Object(fields) => {
                let fields: Vec<_> = fields.iter().map(|(key, value)| (key.as_str(), self.json(value))).collect();
                self.record(fields)
            }
        }
    }

    pub(super) fn parse_json(&mut self, text: &str) -> Value {
        json::parse(text, RepeatedKeys::LastWins).map_or(Value::Unknown, |json| self.json(&json))
    }

    /// Runs `work` one level down, unless the budget or the depth is spent.
    fn step<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.steps += if self.depth < MAX_DEPTH { 1 } else { STEP_BUDGET };
        if self.steps > STEP_BUDGET {
            return None;
        }
        self.depth += 1;
        let result = stacker::maybe_grow(256 << 10, 4 << 20, || work(self));
        self.depth -= 1;
        Some(result)
    }

    /// Runs code that may or may not run.
    fn perhaps<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.undecided += 1;
        let result = work(self);
        self.undecided -= 1;
        result
    }

    fn exports(&mut self, file: FileId) -> Value {
        self.imports.extend(self.loading.map(|importer| (importer, file)));
        if let Some(module) = self.modules.get(&file) {
            return module.get("exports");
        }
        let files = &self.resolver.files;
        let (at, Some(text)) = (files.snapshot.path(file), files.text_if_small(file)) else { return Value::Unknown };
        let Some(dialect) = Dialect::of_extension(path::extension(at)) else {
            return match path::extension(at) {
                "toml" => toml::from_str(&text).map_or(Value::Unknown, |json| self.json(&json)),
                "yml" | "yaml" => serde_saphyr::from_str(&text).map_or(Value::Unknown, |json| self.json(&json)),
                _ => self.parse_json(&text),
            };
        };
        let Ok(Some(body)) = syntax::parse(text.as_bytes(), dialect, lower::module) else { return Value::Unknown };
        let exports = self.object(Object::default());
        let module = self.record([("exports", exports.clone())]);
        self.modules.insert(file, module.clone());
        let (name, folder) = (Value::text(&to_absolute(at)), Value::text(&to_absolute(path::parent(at))));
        let meta = self.record([
            ("url", Value::text(&format!("file://{}", to_absolute(at)))),
            ("filename", name.clone()),
            ("dirname", folder.clone()),
            ("resolve", Value::External("require.resolve".into())),
            ("env", Value::Unknown),
        ]);
        let globals = [
            ("module", module.clone()),
            ("exports", exports),
            ("__filename", name),
            ("__dirname", folder),
            ("import.meta", meta),
        ];
        let bindings = globals.into_iter().map(|(name, value)| (name.into(), Binding::Value(value))).collect();
        self.scopes.push(Scope { parent: None, file, bindings });
        // A module is evaluated once, whichever branch first asks for it.
        let outer =
            (std::mem::take(&mut self.undecided), std::mem::take(&mut self.returns), self.loading.replace(file));
        let flow = self.block(&body, self.scopes.len() - 1);
        (self.undecided, self.returns, self.loading) = outer;
        if self.steps > STEP_BUDGET || flow.always_throws() {
            let unfinished = self.record([("exports", Value::Unknown)]);
            self.modules.insert(file, unfinished);
            return Value::Unknown;
        }
        module.get("exports")
    }

    fn locate_module(&self, from: FileId, specifier: &str) -> Vec<Target> {
        let scope = ResolveScope::default();
        self.resolver
            .resolve(&Request::for_setting(self.resolver.files.snapshot.path(from), &scope), specifier)
            .to_vec()
    }

    /// What `require` gives.
    fn require(&mut self, from: FileId, specifier: &str) -> Value {
        let targets = self.locate_module(from, specifier);
        let loaded = targets.iter().map(|target| match target {
            Target::File(file) => self.exports(*file),
            Target::Package(_) if let Some(preset) = self.known_preset(specifier) => preset,
            Target::Builtin | Target::Package(_) => Value::External(specifier.trim_start_matches("node:").into()),
            _ => Value::Unknown,
        });
        Value::either(loaded.collect::<Vec<_>>())
    }

    /// What `import()` gives: CommonJS exports are also the default one.
    fn import(&mut self, from: FileId, specifier: &str) -> Value {
        let exports = self.require(from, specifier);
        if matches!(exports, Value::External(_) | Value::Unknown) {
            return exports;
        }
        let default = self.record([("default", Value::either(exports.variants().iter().map(default_export)))]);
        self.overlay(&exports, &default)
    }
}

fn default_export(exports: &Value) -> Value {
    let has_default = exports.objects().iter().any(|object| object.fields.iter().any(|(key, _)| &**key == "default"));
    if has_default { exports.get("default") } else { exports.clone() }
}
