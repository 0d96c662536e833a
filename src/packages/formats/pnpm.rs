//! `pnpm-lock.yaml`, versions 5 to 9: every dependency names its exact copy, peers included.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use serde::Deserialize;
use serde_json::Value;

use crate::basics::path;
use crate::packages::documents::{self, Parsed, entries, scalar};
use crate::packages::lock::{Lock, PackageId};
use crate::packages::manifest::INSTALLED_FIELDS;
use crate::packages::selector::{split_first_package, split_name};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File {
    lockfile_version: String,
    overrides: Value,
    catalogs: Value,
    importers: BTreeMap<String, Value>,
    packages: BTreeMap<String, Entry>,
    /// From version 9 the dependencies are here, once for each set of peers.
    snapshots: BTreeMap<String, Entry>,
    // Before version 9, a project without workspaces is its own importer.
    specifiers: Value,
    dependencies: Value,
    dev_dependencies: Value,
    optional_dependencies: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    name: Option<String>,
    resolution: BTreeMap<String, Value>,
    requires_build: bool,
    dependencies: BTreeMap<String, String>,
    optional_dependencies: BTreeMap<String, String>,
}

pub(super) fn lower(text: &str, lock: &mut Lock) -> Parsed<()> {
    // An earlier document locks pnpm itself.
    let mut file: File = documents::yaml(text)?.pop().ok_or("it is empty")?;
    let major = file.lockfile_version.split('.').next().and_then(|major| major.parse().ok());
    let Some(major @ 5..=9_u32) = major else {
        return Err(format!("its version, {:?}, is not one that ripple reads", file.lockfile_version));
    };
    file.importers.entry(".".to_owned()).or_insert_with(|| {
        serde_json::json!({
            "specifiers": file.specifiers,
            "dependencies": file.dependencies,
            "devDependencies": file.dev_dependencies,
            "optionalDependencies": file.optional_dependencies,
        })
    });

    let installed = if file.snapshots.is_empty() { &file.packages } else { &file.snapshots };
    let mut copies: FxHashMap<&str, PackageId> = FxHashMap::default();
    for (key, entry) in installed {
        let described = file.packages.get(key).or_else(|| file.packages.get(key.split('(').next()?)).unwrap_or(entry);
        copies.insert(key, add(lock, key, described, major));
    }
    let root = lock.root.clone();
    for (key, entry) in installed {
        for (name, reference) in entry.dependencies.iter().chain(&entry.optional_dependencies) {
            let dependency = find(lock, &copies, &root, name, reference);
            lock.depend(copies[key.as_str()], name, dependency);
        }
    }
    for (place, importer) in &file.importers {
        add_importer(lock, &copies, &lock.folder(place), importer);
    }
    lock.overrides.extend(entries(&file.overrides).map(|(key, value)| (key.to_owned(), scalar(value))));
    for (catalog, ranges) in entries(&file.catalogs) {
        let key = |name: &str| (catalog.to_owned(), name.to_owned());
        lock.catalogs.extend(entries(ranges).map(|(name, entry)| (key(name), scalar(&entry["specifier"]))));
    }
    Ok(())
}

/// Keys read `/name/1.0.0_peers` in version 5, `/name@1.0.0(peers)` in 6 and `name@1.0.0(peers)` in 9.
fn add(lock: &mut Lock, key: &str, entry: &Entry, major: u32) -> PackageId {
    let (plain, suffix) = key.split_once('(').unwrap_or((key, ""));
    let plain = plain.trim_start_matches('/');
    let (name, version) =
        if major == 5 { split_first_package(plain).unwrap_or((plain, "")) } else { split_name(plain) };
    let patch = suffix.strip_prefix("patch_hash=").and_then(|rest| rest.split(')').next()).unwrap_or_default();
    let integrity = entry.resolution.get("integrity");
    let source = integrity.map_or_else(|| entry.resolution.values().map(scalar).collect(), scalar);
    let id = lock.add(entry.name.as_deref().unwrap_or(name), version, &format!("{source}{patch}"));
    lock[id].has_install_script = entry.requires_build;
    id
}

fn add_importer(lock: &mut Lock, copies: &FxHashMap<&str, PackageId>, folder: &str, importer: &Value) {
    lock.importer(folder);
    for (name, entry) in INSTALLED_FIELDS.into_iter().flat_map(|field| entries(&importer[field])) {
        let (range, reference) = match entry {
            Value::Object(_) => (&entry["specifier"], &entry["version"]),
            _ => (&importer["specifiers"][name], entry),
        };
        let id = find(lock, copies, folder, name, &scalar(reference));
        lock.install(folder, name, id);
        lock.declare(folder, name, &scalar(range), Some(id));
    }
}

/// A reference is a version, the whole key of an aliased copy, or a link from `folder`.
fn find(lock: &mut Lock, copies: &FxHashMap<&str, PackageId>, folder: &str, name: &str, reference: &str) -> PackageId {
    if let Some(target) = reference.strip_prefix("link:") {
        return lock.link(&path::join(folder, target).unwrap_or_else(|| reference.to_owned()));
    }
    let get = |key: &str| copies.get(key).copied();
    let own = get(&format!("{name}@{reference}"))
        .or_else(|| get(&format!("/{name}@{reference}")))
        .or_else(|| get(&format!("/{name}/{reference}")));
    own.unwrap_or_else(|| {
        let id = get(reference).unwrap_or_else(|| lock.add(name, reference, ""));
        lock.known_as(name, id);
        id
    })
}
