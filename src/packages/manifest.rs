//! What installing takes from a `package.json`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde_json::{Value, json};

use super::documents::{self, entries, scalar};
use crate::basics::json::JsonError;
use crate::basics::path::{self, child};
use crate::settings::files::MAX_SETTINGS_MEBIBYTES;
use crate::settings::manifest::Manifest;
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

/// The manifest of `folder`. Where there is none, or it has an `error`, it asks for nothing.
pub(super) fn read(snapshot: &Snapshot, folder: &str) -> Result<Manifest> {
    let empty = |error| Manifest { folder: folder.to_owned(), json: json!({}), error };
    let Some(file) = snapshot.find(&child(folder, FILE_NAME)) else { return Ok(empty(None)) };
    Ok(match documents::read(snapshot, file, MAX_SETTINGS_MEBIBYTES)? {
        Ok(text) => Manifest::parse(folder, &text),
        Err(message) => empty(Some(JsonError { line: None, message })),
    })
}

/// The folders at or under `folder` that have a manifest.
pub(super) fn folders<'a>(snapshot: &'a Snapshot, folder: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    let paths = snapshot.under(folder).map(|file| snapshot.path(file));
    paths.filter(|path| path::file_name(path) == FILE_NAME).map(path::parent)
}

pub(super) fn fields_for_globals(manifest: &Manifest) -> BTreeMap<&str, &Value> {
    entries(&manifest.json).filter(|(name, _)| *name != "scripts" && !DESCRIPTIVE_FIELDS.contains(name)).collect()
}

/// The packages that an install in its folder always provides.
pub(super) fn installed(manifest: &Manifest) -> FxHashSet<String> {
    let required = entries(&manifest.json["dependencies"]).chain(entries(&manifest.json["devDependencies"]));
    required.map(|(name, _)| name.to_owned()).collect()
}

/// The ranges that decide what is installed. A peer range does so only where there is no other.
pub(super) fn ranges(manifest: &Manifest) -> BTreeMap<String, BTreeSet<String>> {
    let mut ranges: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
    for (name, range) in INSTALLED_FIELDS.into_iter().flat_map(|field| entries(&manifest.json[field])) {
        ranges.entry(name.to_owned()).or_default().insert(scalar(range));
    }
    for (name, range) in entries(&manifest.json["peerDependencies"]) {
        ranges.entry(name.to_owned()).or_insert_with(|| [scalar(range)].into());
    }
    ranges
}
