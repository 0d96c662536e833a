//! One `package.json`.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::basics::js_regex::JsRegex;
use crate::basics::json::JsonError;
use crate::basics::path;

const DEPENDENCY_FIELDS: [&str; 4] = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];

pub(crate) struct Manifest {
    pub folder: String,
    /// An object. If the file does not parse, it holds only the name, where that can be made out.
    pub json: Value,
    pub error: Option<JsonError>,
}

impl Manifest {
    /// Each order in which `exports` and `imports` list conditions, for whichever paths.
    pub(crate) fn conditions(&self) -> BTreeSet<Vec<&str>> {
        let (mut orders, mut pending) = (BTreeSet::new(), vec![&self.json["exports"], &self.json["imports"]]);
        while let Some(value) = pending.pop() {
            let entries = value.as_object().into_iter().flatten();
            orders.insert(
                entries.clone().map(|(key, _)| key.as_str()).filter(|key| !key.starts_with(['.', '#'])).collect(),
            );
            pending.extend(entries.map(|(_, inner)| inner));
        }
        orders
    }

    /// The paths of its commands, modules and types, from the repository's root.
    pub(crate) fn offered_files(&self) -> Vec<String> {
        let mut pending = Vec::from(["bin", "main", "module", "types", "exports"].map(|field| &self.json[field]));
        let mut found = Vec::new();
        while let Some(value) = pending.pop() {
            pending.extend(value.as_object().into_iter().flat_map(|it| it.values()));
            pending.extend(value.as_array().into_iter().flatten());
            found.extend(value.as_str().and_then(|at| path::join(&self.folder, at)));
        }
        found
    }

    /// The paths that it gives for a subpath (`""`, `/a`), under any condition but `types`. None if it hides that.
    pub(crate) fn entries<'m>(&'m self, subpath: &'m str) -> BTreeSet<&'m str> {
        let (exports, wanted) = (&self.json["exports"], format!(".{subpath}"));
        let fits = |key: &str| match key.split_once('*') {
            Some((start, end)) => path::between(&wanted, start, end).is_some(),
            None => key == wanted || key.ends_with('/') && wanted.starts_with(key),
        };
        let mut pending: Vec<_> = match exports.as_object() {
            Some(map) if map.keys().any(|key| key.starts_with('.')) => {
                map.iter().filter(|(key, _)| fits(key)).map(|(_, value)| value).collect()
            }
            _ if exports.is_null() && !subpath.is_empty() => return [subpath].into(),
            _ if exports.is_null() => vec![&self.json["main"], &self.json["module"]],
            _ => subpath.is_empty().then_some(exports).into_iter().collect(),
        };
        let mut found = BTreeSet::new();
        while let Some(value) = pending.pop() {
            match value {
                Value::Object(map) => pending.extend(map.iter().filter(|(key, _)| *key != "types").map(|(_, it)| it)),
                Value::Array(choices) => pending.extend(choices),
                Value::String(entry) => _ = found.insert(entry.trim_start_matches("./")),
                // In `exports` it hides the subpath.
                _ => found.extend((!exports.is_null()).then_some("")),
            }
        }
        found
    }

    pub(crate) fn parse(folder: &str, text: &str) -> Self {
        let (fields, error) = match serde_json::from_str::<serde_json::Map<_, _>>(text) {
            Ok(fields) => (fields, None),
            Err(error) => {
                let name = JsRegex::new(r#""name"\s*:\s*"([^"]+)""#, "").and_then(|name| name.substitute(text, "$1"));
                let fields = name.map(|(_, name, _)| ("name".to_owned(), name.into())).into_iter().collect();
                (fields, Some(JsonError { line: Some(error.line() as u32), message: error.to_string() }))
            }
        };
        Self { folder: folder.into(), json: Value::Object(fields), error }
    }

    pub(crate) fn path(&self) -> String {
        path::child(&self.folder, "package.json")
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.json["name"].as_str().filter(|name| !name.trim().is_empty())
    }

    pub(crate) fn script(&self, name: &str) -> Option<&str> {
        self.json["scripts"][name].as_str()
    }

    pub(crate) fn script_names(&self) -> impl Iterator<Item = &str> {
        self.json["scripts"].as_object().into_iter().flat_map(|scripts| scripts.keys().map(String::as_str))
    }

    /// The names and ranges of its dependencies of every kind.
    pub(crate) fn dependencies(&self) -> impl Iterator<Item = (&str, &str)> {
        let fields = DEPENDENCY_FIELDS.iter().filter_map(|field| self.json[field].as_object());
        fields.flatten().map(|(name, range)| (name.as_str(), range.as_str().unwrap_or_default()))
    }

    pub(crate) fn range_of(&self, package: &str) -> Option<&str> {
        DEPENDENCY_FIELDS.iter().find_map(|field| self.json[field][package].as_str())
    }
}

/// The first number of a version, or of a range that allows no other.
pub(crate) fn major(range: &str) -> Option<u32> {
    if range.contains("||") || range.contains(" - ") {
        return None;
    }
    range.trim_start_matches(['^', '~', '=', 'v']).split('.').next()?.parse().ok()
}
