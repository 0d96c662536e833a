//! The functions of Node.js and of the runners that configurations call.

use super::expressions::write;
use super::statements::present;
use super::{Evaluator, Object, Value};
use crate::basics::path::{self, ROOT, to_absolute};
use crate::resolve::is_relative;

const MAX_COMBINATIONS: usize = 64;
const MAX_TEXT: usize = 1 << 20;

pub(super) fn global(name: &str) -> Value {
    match name {
        "undefined" => Value::Undefined,
        "require" | "process" | "Object" | "JSON" | "URL" | "Boolean" | "String" | "RegExp" | "Array" | "Promise"
        | "structuredClone" | "console" | "Set" => Value::External(name.into()),
        _ => Value::Unknown,
    }
}

pub(super) fn external_member(name: &str, key: &str) -> Value {
    match (name, key) {
        (_, "default") | ("path", "posix") => Value::External(name.into()),
        ("path" | "pathe" | "path/posix", "sep") => Value::text("/"),
        ("process", "platform" | "argv" | "version" | "versions") => Value::Unknown,
        ("pathe" | "path/posix" | "upath", _) => Value::External(format!("path.{key}").into()),
        ("url", "URL") => Value::External(key.into()),
        _ => Value::External(format!("{name}.{key}").into()),
    }
}

/// Applies `apply` to every combination of the strings that `values` may be.
pub(super) fn map_texts(values: &[Value], mut apply: impl FnMut(&[&str]) -> Value) -> Value {
    let mut unknown = false;
    let mut combinations = vec![Vec::<std::rc::Rc<str>>::new()];
    for value in values {
        let text = |variant: &Value| match variant {
            Value::Text(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string().into()),
            _ => None,
        };
        let texts: Vec<_> = value.variants().iter().filter_map(text).collect();
        unknown |= texts.len() < value.variants().len();
        if let [only] = &texts[..] {
            combinations.iter_mut().for_each(|start| start.push(only.clone()));
        } else {
            let extend = |start: &Vec<_>| {
                texts.iter().map(|text| [&start[..], std::slice::from_ref(text)].concat()).collect::<Vec<_>>()
            };
            combinations = combinations.iter().flat_map(extend).collect();
        }
        if combinations.len() > MAX_COMBINATIONS {
            return Value::Unknown;
        }
    }
    let results = combinations.iter().map(|texts| match texts.iter().map(|text| text.len()).sum() {
        0..MAX_TEXT => apply(&texts.iter().map(|text| &**text).collect::<Vec<_>>()),
        _ => Value::Unknown,
    });
    Value::either(results.chain(unknown.then_some(Value::Unknown)))
}

/// `path.normalize`
fn normalize(written: &str) -> String {
    let mut kept = Vec::new();
    for segment in written.split('/').filter(|segment| !matches!(*segment, "" | ".")) {
        match kept.last() {
            Some(last) if segment == ".." && *last != ".." => drop(kept.pop()),
            _ => kept.push(segment),
        }
    }
    let start = if written.starts_with('/') {
        "/"
    } else if kept.is_empty() {
        "."
    } else {
        ""
    };
    let end = if written.ends_with('/') && !kept.is_empty() { "/" } else { "" };
    format!("{start}{}{end}", kept.join("/"))
}

impl Evaluator<'_> {
    /// The functions that work from the file that calls them.
    pub(super) fn loader(&mut self, name: &str, arguments: &[Value], scope: usize) -> Option<Value> {
        let (from, specifier) = (self.scopes[scope].file, arguments.get(..1)?);
        let folder = to_absolute(path::parent(self.resolver.files.snapshot.path(from)));
        Some(match name {
            "require" => map_texts(specifier, |specifier| self.require(from, specifier[0])),
            "import" => map_texts(specifier, |specifier| self.import(from, specifier[0])),
            "require.resolve" => map_texts(specifier, |specifier| match specifier[0] {
                relative if is_relative(relative) => Value::text(&normalize(&format!("{folder}/{relative}"))),
                bare => Value::text(bare),
            }),
            _ => return None,
        })
    }

    pub(super) fn builtin(&mut self, name: &str, arguments: &[Value]) -> Option<Value> {
        let first = arguments.first().cloned().unwrap_or_default();
        let (owner, function) = name.rsplit_once('.').unwrap_or(("", name));
        Some(match (owner, function) {
            ("path" | "url", _) | ("", "URL" | "String" | "RegExp") | ("process", "cwd") => {
                map_texts(arguments, |texts| self.text_function(function, texts).unwrap_or(Value::Unknown))
            }
            ("fs" | "fs/promises" | "fs.promises" | "fs-extra", _) => map_texts(&[first], |at| {
                self.file_function(function, at[0], arguments.get(1)).unwrap_or(Value::Unknown)
            }),
            _ if name.trim_end_matches(".js") == "next/jest" => {
                // It gives a wrapper that only adds Next.js's compiler and stubs for assets.
                let files = &self.resolver.files;
                self.data_files.extend(files.snapshot.starting_with(&path::child(&self.folder, "next.config.")));
                Value::External("next.defineConfig".into())
            }
            ("module", "createRequire") => Value::External("require".into()),
            ("JSON", "parse") => map_texts(&[first], |text| self.parse_json(text[0])),
            ("", "Boolean") => first.truth().map_or(Value::Unknown, Value::Bool),
            ("Object", "freeze") | ("Promise", "resolve" | "all") | ("vite", "normalizePath") | ("", "slash") => first,
            ("", "structuredClone") => self.copy(&first),
            ("Array", "from") | ("", "Set") if arguments.len() <= 1 => self.array(first.elements()),
            ("Object", _) => self.object_function(function, &first, arguments)?,
            (_, "mergeConfig") => self.merge(&first, arguments.get(1)?),
            (_, "defineConfig") if owner.contains("playwright") => {
                self.note_call(name, Vec::new());
                arguments.iter().skip(1).fold(first, |all, next| self.merge_as_playwright(&all, next))
            }
            // The plugin stands for its options, so that the reader can tell which project has it.
            (_, "storybookTest") => {
                let options = self.overlay(&first, &Value::Undefined);
                self.record([(function, options)])
            }
            (_, "pathsToModuleNameMapper") => {
                self.paths_to_mapper(&first, arguments.get(1).unwrap_or(&Value::Undefined))?
            }
            (
                _,
                "defineConfig" | "defineProject" | "defineWorkspace" | "defineWorkersConfig" | "defineWorkersProject",
            ) => first,
            ("ts-jest", _) if function.ends_with("Preset") => self.record([("preset", Value::text("ts-jest"))]),
            _ => return None,
        })
    }

    fn absolute(&self, parts: &[&str]) -> String {
        let from = parts.iter().rposition(|part| part.starts_with('/'));
        let start = if from.is_some() { String::new() } else { to_absolute(&self.folder) };
        normalize(&format!("{start}/{}", parts[from.unwrap_or(0)..].join("/"))).trim_end_matches('/').to_owned()
    }

    fn text_function(&self, name: &str, texts: &[&str]) -> Option<Value> {
        let result = match (name, texts) {
            ("cwd" | "resolve", _) => self.absolute(texts),
            ("join" | "normalize", _) => {
                normalize(&texts.iter().filter(|t| !t.is_empty()).copied().collect::<Vec<_>>().join("/"))
            }
            ("dirname", [of]) => of.trim_end_matches('/').rsplit_once('/').map_or(".", |(folder, _)| folder).into(),
            ("basename", [of, suffix @ ..]) => {
                let name = path::file_name(of.trim_end_matches('/'));
                // The name of the checkout's own folder is not in the repository.
                if name == &ROOT[1..] {
                    return None;
                }
                suffix.first().and_then(|suffix| name.strip_suffix(suffix)).unwrap_or(name).into()
            }
            ("relative", [from, to]) => {
                let (from, to) = (self.absolute(&[from]), self.absolute(&[to]));
                let shared = from.split('/').zip(to.split('/')).take_while(|(a, b)| a == b).count();
                from.split('/')
                    .skip(shared)
                    .map(|_| "..")
                    .chain(to.split('/').skip(shared))
                    .collect::<Vec<_>>()
                    .join("/")
            }
            ("fileURLToPath", [url]) => url.trim_start_matches("file://").into(),
            ("pathToFileURL", [at]) => format!("file://{}", self.absolute(&[at])),
            ("URL", [relative, base]) if !relative.contains(':') && !relative.starts_with('/') => {
                let slash = if relative.is_empty() || relative.ends_with('.') { "/" } else { "" };
                format!(
                    "file://{}",
                    normalize(&format!("{}/{relative}{slash}", path::parent(base.strip_prefix("file://")?)))
                )
            }
            ("URL" | "String", [text]) => (*text).into(),
            ("RegExp", [source, flags @ ..]) => return Some(Value::Regex((*source).into(), flags.concat().into())),
            _ => return None,
        };
        Some(Value::text(&result))
    }

    /// Reads the snapshot. What is not tracked may still exist when the tests run.
    fn file_function(&mut self, name: &str, written: &str, options: Option<&Value>) -> Option<Value> {
        let files = &self.resolver.files;
        let at = files.real_path(&path::locate(&self.folder, written)?)?.into_owned();
        let (file, is_folder) = (files.find(&at), files.snapshot.is_folder(&at));
        if file.is_none() && !is_folder {
            return None;
        }
        let option =
            |key| options.filter(|options| options.as_text().is_none()).map_or(Some(false), |o| o.get(key).truth());
        let entry = |this: &mut Self, name: &str, is_folder: bool| {
            let kinds = [("isDirectory", Value::Bool(is_folder)), ("isFile", Value::Bool(!is_folder))];
            let fields = [("name", Value::text(name))].into_iter().chain(kinds).map(|(key, value)| (key.into(), value));
            this.object(Object { fields: fields.collect(), open: true })
        };
        Some(match name.trim_end_matches("Sync") {
            "exists" => Value::Bool(true),
            "stat" | "lstat" => entry(self, path::file_name(&at), is_folder),
            "realpath" => Value::text(&to_absolute(&at)),
            "readFile" => {
                self.data_files.push(file?);
                Value::text(&files.text_if_small(file?)?)
            }
            "readdir" if !option("recursive")? => {
                let inside =
                    files.snapshot.under(&at).map(|file| files.snapshot.path(file)[at.len()..].trim_start_matches('/'));
                let mut names: Vec<_> =
                    inside.map(|rest| rest.split_once('/').map_or((rest, false), |(name, _)| (name, true))).collect();
                self.steps += names.len() / 16;
                names.dedup();
                let typed = option("withFileTypes")?;
                let entries = names
                    .iter()
                    .map(|&(name, is_folder)| if typed { entry(self, name, is_folder) } else { Value::text(name) });
                let entries = entries.collect();
                self.array(entries)
            }
            _ => return None,
        })
    }

    fn object_function(&mut self, name: &str, first: &Value, arguments: &[Value]) -> Option<Value> {
        let mut object = Object::default();
        match (name, first) {
            ("assign", _) => {
                for target in first.variants() {
                    if let Value::Object(target) = target {
                        object = target.borrow().clone();
                        let certain = self.undecided == 0 && first.variants().len() == 1;
                        arguments[1..].iter().for_each(|source| object.spread(source, certain));
                        self.steps += object.fields.len();
                        target.replace(object);
                    }
                }
                Some(if first.is_unreadable() { self.unknown_call("", arguments) } else { first.clone() })
            }
            ("fromEntries", _) => {
                for element in first.elements() {
                    let pair = present(&element);
                    write(&mut object, &pair.get("0"), &pair.get("1"), element.is_one_element());
                }
                Some(self.object(object))
            }
            ("keys" | "values" | "entries", _) => {
                object.spread(first, true);
                let mut items = Vec::new();
                for (key, value) in object.fields {
                    let optional = value.variants().iter().any(Value::is_undefined).then_some(Value::Undefined);
                    let item = match name {
                        "keys" => Value::Text(key),
                        "values" => value,
                        _ => self.array(vec![Value::Text(key), present(&value)]),
                    };
                    items.push(Value::either([item].into_iter().chain(optional)));
                }
                items.extend(object.open.then_some(Value::Unknown));
                Some(self.array(items))
            }
            _ => None,
        }
    }
}
