//! `bun.lock`: a hoisted tree whose keys are chains of package names, such as `@scope/parent/child`.

use rustc_hash::FxHashMap;
use serde_json::Value;

use crate::basics::path::child;
use crate::packages::documents::{self, Parsed, entries, scalar};
use crate::packages::lock::{Lock, PackageId};
use crate::packages::manifest::INSTALLED_FIELDS;
use crate::packages::selector::{split_first_package, split_name};

pub(super) fn lower(text: &str, lock: &mut Lock) -> Parsed<()> {
    let file = documents::json5(text)?;
    if !file["workspaces"].is_object() {
        return Err("it has no `workspaces`".to_owned());
    }
    let mut ids: FxHashMap<&str, PackageId> = FxHashMap::default();
    // The key under which each workspace's own copies are nested.
    let mut workspace_keys: FxHashMap<&str, &str> =
        entries(&file["workspaces"]).filter_map(|(place, entry)| Some((place, entry["name"].as_str()?))).collect();
    for (key, entry) in entries(&file["packages"]) {
        let (name, version) =
            split_name(entry[0].as_str().ok_or_else(|| format!("its entry {key:?} names no package"))?);
        let id = if let Some(place) = version.strip_prefix("workspace:") {
            workspace_keys.insert(place, key);
            lock.link(&lock.folder(place))
        } else {
            // The hash or commit follows the metadata; what precedes it is the registry.
            let after_metadata = entry.as_array().into_iter().flatten().skip_while(|part| !part.is_object()).skip(1);
            lock.add(name, version, &after_metadata.map(scalar).collect::<String>())
        };
        ids.insert(key, id);
    }
    workspace_keys.insert("", "");
    let folders: FxHashMap<&str, String> =
        workspace_keys.iter().map(|(place, key)| (*key, lock.folder(place))).collect();

    let find = |from: &str, name: &str| {
        let mut holders = std::iter::successors(Some(from), |key| (!key.is_empty()).then(|| split_key(key).0));
        holders.find_map(|holder| ids.get(&*child(holder, name))).copied()
    };
    for (key, entry) in entries(&file["packages"]) {
        let (holder, name) = split_key(key);
        match folders.get(holder) {
            Some(folder) => lock.install(folder, name, ids[key]),
            None => lock.known_as(name, ids[key]),
        }
        for (name, _) in entry.as_array().into_iter().flatten().flat_map(dependencies) {
            if let Some(found) = find(key, name) {
                lock.depend(ids[key], name, found);
            }
        }
    }
    for (place, workspace) in entries(&file["workspaces"]) {
        let (folder, key) = (lock.folder(place), workspace_keys.get(place).copied().unwrap_or_default());
        lock.importer(&folder);
        for (name, range) in dependencies(workspace) {
            lock.declare(&folder, name, &scalar(range), find(key, name));
        }
    }
    lock.overrides.extend(entries(&file["overrides"]).map(|(key, value)| (key.to_owned(), scalar(value))));
    for (catalog, ranges) in entries(&file["catalogs"]).chain([("default", &file["catalog"])]) {
        lock.catalogs
            .extend(entries(ranges).map(|(name, range)| ((catalog.to_owned(), name.to_owned()), scalar(range))));
    }
    Ok(())
}

fn dependencies(metadata: &Value) -> impl Iterator<Item = (&str, &Value)> {
    INSTALLED_FIELDS.into_iter().chain(["peerDependencies"]).flat_map(|field| entries(&metadata[field]))
}

/// The key of the holder, empty at the top, and the name in its `node_modules`.
fn split_key(key: &str) -> (&str, &str) {
    let mut name = key;
    while let Some((_, rest)) = split_first_package(name) {
        name = rest;
    }
    (&key[..(key.len() - name.len()).saturating_sub(1)], name)
}
