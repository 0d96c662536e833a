//! The `yarn.lock` of Yarn 2 and later: YAML that maps `name@range` descriptors to copies.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use crate::packages::documents::{self, Parsed, entries};
use crate::packages::lock::{Lock, PackageId};
use crate::packages::selector::{Selector, split_name};
use crate::settings::manifest::Manifest;

const METADATA: &str = "__metadata";

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    version: String,
    resolution: String,
    checksum: String,
    dependencies: BTreeMap<String, String>,
    peer_dependencies: BTreeMap<String, String>,
}

impl Entry {
    fn workspace(&self) -> Option<&str> {
        split_name(&self.resolution).1.strip_prefix("workspace:")
    }
}

pub(super) fn recognizes(text: &str) -> bool {
    text.lines().any(|line| line.trim_start_matches('"').starts_with(METADATA))
}

pub(super) fn lower(text: &str, root: &Manifest, lock: &mut Lock) -> Parsed<()> {
    // The lockfile keeps the ranges that `resolutions` replace, so those prove nothing.
    let resolved_names: FxHashSet<_> =
        entries(&root.json["resolutions"]).map(|(key, _)| Selector::parse(key).name).collect();
    let mut file: BTreeMap<String, Entry> = documents::yaml(text)?.pop().ok_or("it is empty")?;
    file.remove(METADATA);

    let mut ids = Vec::new();
    let mut descriptors: FxHashMap<(&str, &str), PackageId> = FxHashMap::default();
    for (key, entry) in &file {
        let id = if let Some(place) = entry.workspace() {
            lock.link(&lock.folder(place))
        } else {
            // What precedes the slash is the version of the cache's format.
            let checksum = entry.checksum.rsplit('/').next().unwrap_or_default();
            lock.add(split_name(&entry.resolution).0, &entry.version, &format!("{} {checksum}", entry.resolution))
        };
        ids.push(id);
        for (name, range) in key.split(", ").map(split_name) {
            lock.known_as(name, id);
            descriptors.insert((name, range.trim_start_matches("npm:")), id);
        }
    }
    for (entry, id) in file.values().zip(ids) {
        let folder = entry.workspace().map(|place| lock.folder(place));
        if let Some(folder) = &folder {
            lock.importer(folder);
        }
        for (name, range) in &entry.dependencies {
            let exact = descriptors.get(&(name.as_str(), range.trim_start_matches("npm:")));
            let exact = exact.filter(|_| !resolved_names.contains(name)).copied();
            let dependency = exact.unwrap_or_else(|| lock.any_copy_of(name));
            if let Some(folder) = &folder {
                lock.install(folder, name, dependency);
                lock.declare(folder, name, range, Some(dependency));
            } else {
                lock.depend(id, name, dependency);
            }
        }
        // A peer comes from whoever depends on the package, which the lockfile does not spell out.
        for (name, range) in &entry.peer_dependencies {
            let peer = lock.any_copy_of(name);
            match &folder {
                Some(folder) => lock.declare(folder, name, range, Some(peer)),
                None => lock.depend(id, name, peer),
            }
        }
    }
    Ok(())
}
