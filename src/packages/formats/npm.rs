//! `package-lock.json` and `npm-shrinkwrap.json`, versions 1 to 3: a picture of the `node_modules` tree.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use super::content;
use crate::basics::path::{child, upwards};
use crate::packages::documents::{Parsed, entries};
use crate::packages::lock::{Lock, PackageId};
use crate::packages::selector::split_name;

/// Each dependency is looked for in every folder of its dependent's path.
const MAX_PLACE_BYTES: usize = 1024;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    lockfile_version: Option<u32>,
    packages: Option<BTreeMap<String, Entry>>,
    #[serde(default)]
    dependencies: BTreeMap<String, Nested>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    version: String,
    /// Some versions of npm wrote `false`.
    resolved: Value,
    integrity: String,
    link: bool,
    has_install_script: bool,
    dependencies: BTreeMap<String, String>,
    dev_dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
}

/// An entry of version 1.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Nested {
    version: String,
    resolved: Value,
    integrity: String,
    requires: Value,
    dependencies: BTreeMap<String, Nested>,
}

pub(super) fn lower(text: &str, lock: &mut Lock) -> Parsed<()> {
    let file: File = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if let Some(version @ 4..) = file.lockfile_version {
        return Err(format!("its version, {version}, is newer than those that ripple reads"));
    }
    lock.omits_ranges = file.packages.is_none();
    lock.omits_peers = file.packages.is_none();
    let entries = file.packages.unwrap_or_else(|| flatten(file.dependencies));
    if entries.keys().any(|place| place.len() > MAX_PLACE_BYTES) {
        return Err(format!("it has a path of more than {MAX_PLACE_BYTES} bytes"));
    }

    let mut ids: FxHashMap<&str, PackageId> = FxHashMap::default();
    for (place, entry) in &entries {
        ids.insert(place, add(lock, place, entry));
    }
    for (place, entry) in &entries {
        let is_importer = split_place(place).is_none();
        let all =
            [&entry.dependencies, &entry.dev_dependencies, &entry.optional_dependencies, &entry.peer_dependencies];
        for (name, range) in all.into_iter().flatten() {
            let inside = format!("node_modules/{name}");
            let found = upwards(place).find_map(|folder| ids.get(&*child(folder, &inside))).copied();
            if is_importer {
                lock.declare(&lock.folder(place), name, range, found);
            } else if let Some(found) = found {
                lock.depend(ids[place.as_str()], name, found);
            }
        }
    }
    Ok(())
}

fn add(lock: &mut Lock, place: &str, entry: &Entry) -> PackageId {
    let Some((holder, name)) = split_place(place) else {
        let folder = lock.folder(place);
        lock.importer(&folder);
        return lock.link(&folder);
    };
    let resolved = entry.resolved.as_str().unwrap_or_default();
    let id = if entry.link {
        lock.link(&lock.folder(resolved))
    } else {
        lock.add(entry.name.as_deref().unwrap_or(name), &entry.version, content(&entry.integrity, resolved))
    };
    lock[id].has_install_script |= entry.has_install_script;
    match split_place(holder) {
        None => lock.install(&lock.folder(holder), name, id),
        Some(_) => lock.known_as(name, id),
    }
    id
}

/// The folder whose `node_modules` holds `place`, and the name in there.
fn split_place(place: &str) -> Option<(&str, &str)> {
    place.rsplit_once("/node_modules/").or_else(|| Some(("", place.strip_prefix("node_modules/")?)))
}

/// Restates the nested entries of version 1 as those of later versions.
fn flatten(top: BTreeMap<String, Nested>) -> BTreeMap<String, Entry> {
    let mut flat = BTreeMap::new();
    let mut pending = vec![(String::new(), top)];
    while let Some((holder, level)) = pending.pop() {
        for (name, nested) in level {
            let place = child(&holder, &format!("node_modules/{name}"));
            let alias = nested.version.strip_prefix("npm:").map(split_name);
            let entry = Entry {
                name: alias.map(|(name, _)| name.to_owned()),
                version: alias.map_or(&*nested.version, |(_, version)| version).to_owned(),
                resolved: nested.resolved,
                integrity: nested.integrity,
                dependencies: entries(&nested.requires).map(|(name, _)| (name.to_owned(), String::new())).collect(),
                ..Entry::default()
            };
            flat.insert(place.clone(), entry);
            pending.push((place, nested.dependencies));
        }
    }
    flat
}
