//! A `package.json`, by field.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::{Map, Value};

use super::documents::{self, entries, scalar};
use crate::basics::path::{self, child};
use crate::settings::files::MAX_SETTINGS_MEBIBYTES;
use crate::snapshot::Snapshot;

pub(super) const FILE_NAME: &str = "package.json";
pub(super) const INSTALLED_FIELDS: [&str; 3] = ["dependencies", "devDependencies", "optionalDependencies"];
const DESCRIPTIVE_FIELDS: [&str; 11] = [
    "author",
    "bugs",
    "contributors",
    "description",
    "funding",
    "homepage",
    "keywords",
    "license",
    "licenses",
    "maintainers",
    "repository",
];

#[derive(Default)]
pub(super) struct Manifest(Map<String, Value>);

impl Manifest {
    /// The manifest of `folder`: empty if there is none, `None` if it does not parse.
    pub(super) fn read(snapshot: &Snapshot, folder: &str) -> Result<Option<Self>> {
        let Some(file) = snapshot.find(&child(folder, FILE_NAME)) else { return Ok(Some(Self::default())) };
        Ok(documents::read(snapshot, file, MAX_SETTINGS_MEBIBYTES)?
            .and_then(|text| documents::json(&text))
            .ok()
            .map(Self))
    }

    /// The folders at or under `folder` that have a manifest.
    pub(super) fn folders<'a>(snapshot: &'a Snapshot, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        let paths = snapshot.under(folder).map(|file| snapshot.path(file));
        paths.filter(|path| path::file_name(path) == FILE_NAME).map(path::parent)
    }

    /// `null` where it is absent.
    pub(super) fn field(&self, name: &str) -> &Value {
        self.0.get(name).unwrap_or(&Value::Null)
    }

    pub(super) fn without(&self, fields: &[String]) -> Self {
        let mut kept = self.0.clone();
        kept.retain(|name, _| !fields.contains(name));
        Self(kept)
    }

    pub(super) fn fields_for_globals(&self) -> BTreeMap<&str, &Value> {
        let fields = self.0.iter().map(|(name, value)| (name.as_str(), value));
        fields.filter(|(name, _)| *name != "scripts" && !DESCRIPTIVE_FIELDS.contains(name)).collect()
    }

    /// The packages that an install in its folder always provides.
    pub(super) fn installed(&self) -> impl Iterator<Item = &str> {
        ["dependencies", "devDependencies"]
            .into_iter()
            .flat_map(|field| entries(self.field(field)))
            .map(|(name, _)| name)
    }

    /// The ranges that decide what is installed. A peer range does so only where there is no other.
    pub(super) fn ranges(&self) -> BTreeMap<String, Vec<String>> {
        let mut ranges: BTreeMap<String, Vec<String>> = BTreeMap::new();
        for (name, range) in INSTALLED_FIELDS.into_iter().flat_map(|field| entries(self.field(field))) {
            let known = ranges.entry(name.to_owned()).or_default();
            known.push(scalar(range));
            known.sort();
            known.dedup();
        }
        for (name, range) in entries(self.field("peerDependencies")) {
            ranges.entry(name.to_owned()).or_insert_with(|| vec![scalar(range)]);
        }
        ranges
    }
}
