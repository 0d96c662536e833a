//! The `yarn.lock` of Yarn 1, which maps `name@range` to copies and leaves the workspaces to their manifests.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::content;
use crate::basics::path::child;
use crate::packages::documents::{Parsed, strings};
use crate::packages::lock::{Lock, PackageId};
use crate::packages::manifest;
use crate::packages::selector::split_name;
use crate::settings::manifest::Manifest;
use crate::snapshot::Snapshot;

/// The root's manifest and those that may be its workspaces', by the literal start of each glob.
pub(super) fn manifests(snapshot: &Snapshot, root: &str) -> Result<Vec<Manifest>> {
    let manifest = manifest::read(snapshot, root)?;
    let globs = strings(&manifest.json["workspaces"]).chain(strings(&manifest.json["workspaces"]["packages"]));
    let starts: Vec<_> = (globs.filter(|glob| !glob.starts_with('!')))
        .filter_map(|glob| glob.trim_start_matches("./").split(['*', '?', '{', '[', '(', '!']).next())
        .map(|start| child(root, start.trim_end_matches(['/', '@', '+'])))
        .collect();
    manifest::folders(snapshot, root)
        .filter(|folder| *folder == root || starts.iter().any(|start| folder.starts_with(start)))
        .map(|folder| manifest::read(snapshot, folder))
        .collect()
}

pub(super) fn lower(text: &str, manifests: &[Manifest], lock: &mut Lock) -> Parsed<()> {
    let text = in_standard_layout(text);
    let file = yarn_lock_parser::parse_str(&text).map_err(|_| "it is not in the syntax of a yarn.lock")?;

    lock.omits_peers = true;
    let mut ids = Vec::new();
    let mut descriptors: FxHashMap<(&str, &str), PackageId> = FxHashMap::default();
    for entry in &file.entries {
        let alias = entry.descriptors.iter().find_map(|(_, range)| range.strip_prefix("npm:"));
        let name = alias.map_or(entry.name, |target| split_name(target).0);
        let id = lock.add(name, entry.version, content(entry.integrity, entry.resolved));
        ids.push(id);
        for &(name, range) in &entry.descriptors {
            lock.known_as(name, id);
            descriptors.insert((name, range), id);
        }
    }
    for (entry, id) in file.entries.iter().zip(ids) {
        for &(name, range) in entry.dependencies.iter().chain(&entry.optional_dependencies) {
            let dependency = descriptors.get(&(name, range)).copied().unwrap_or_else(|| lock.any_copy_of(name));
            lock.depend(id, name, dependency);
        }
    }
    for manifest @ Manifest { folder, .. } in manifests {
        lock.importer(folder);
        for (name, ranges) in manifest::ranges(manifest) {
            let locked = ranges.iter().filter_map(|range| Some((range, *descriptors.get(&(&*name, &**range))?)));
            let locked: Vec<_> = locked.collect();
            let id = if let [(_, only)] = locked[..] { only } else { lock.any_copy_of(&name) };
            lock.install(folder, &name, id);
            for (range, id) in locked {
                lock.declare(folder, &name, range, Some(id));
            }
        }
    }
    Ok(())
}

/// The parser takes only the layout that Yarn writes, though Yarn reads any: this header, and a blank line between entries.
fn in_standard_layout(text: &str) -> String {
    let mut standard = String::with_capacity(text.len() + 64);
    standard.push_str("#\n# yarn lockfile v1\n");
    for line in text.lines().map(str::trim_end).filter(|line| !line.is_empty() && !line.trim_start().starts_with('#')) {
        if !line.starts_with(' ') {
            standard.push('\n');
        }
        standard.push_str(line);
        standard.push('\n');
    }
    standard.push('\n');
    standard
}
