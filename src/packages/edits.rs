//! Lists what a change to a folder's manifest and settings asks of the next install.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::manifest;
use super::selector::Selector;
use super::settings::{Settings, catalog_of};
use crate::basics::sides::Sides;
use crate::settings::manifest::Manifest;
use crate::snapshot::Snapshot;

pub(super) struct Edit {
    /// The folder whose install it concerns.
    pub folder: String,
    pub subject: Subject,
}

pub(super) enum Subject {
    Range {
        name: String,
        ranges: Sides<BTreeSet<String>>,
    },
    /// An entry, by catalog and package, that the folder uses.
    CatalogEntry {
        key: (String, String),
        ranges: Sides<Option<String>>,
    },
    Override {
        key: String,
        values: Sides<Option<String>>,
    },
    /// The same version installs differently: a patch, or permission to run its install script.
    Content(Selector),
    /// Unlisted packages gain or lose permission to run install scripts.
    InstallScripts,
    Everything,
}

impl Subject {
    /// The one package concerned, unless it takes a lockfile to know who depends on what changed.
    pub(super) fn direct_dependency(&self) -> Option<&str> {
        match self {
            Self::Range { name, .. } | Self::CatalogEntry { key: (_, name), .. } => Some(name),
            _ => None,
        }
    }
}

pub(super) fn in_folder(snapshots: Sides<&Snapshot>, folder: &str, manifests: &Sides<Manifest>) -> Result<Vec<Edit>> {
    let here = |subject| Edit { folder: folder.to_owned(), subject };
    let base = Settings::read(snapshots.base, folder, &manifests.base)?;
    let head = Settings::read(snapshots.head, folder, &manifests.head)?;
    let Some(settings) = Sides { base, head }.transpose() else { return Ok(vec![here(Subject::Everything)]) };

    let mut edits = catalog_users(snapshots.head, folder, differences(settings.map(|side| &side.catalogs)))?;
    for (name, ranges) in differences(manifests.map(manifest::ranges).map(|ranges| ranges)) {
        edits.push(here(Subject::Range { name, ranges: ranges.map(|side| side.clone().unwrap_or_default()) }));
    }
    for (key, values) in differences(settings.map(|side| &side.overrides)) {
        edits.push(here(Subject::Override { key, values }));
    }
    let patched = differences(settings.map(|side| &side.patches)).into_keys();
    for selector in patched.chain(differences(settings.map(|side| &side.treatments)).into_keys()) {
        edits.push(here(Subject::Content(Selector::parse(&selector))));
    }
    if settings.map(|side| side.has_allow_list).differ() {
        edits.push(here(Subject::InstallScripts));
    }
    if settings.map(|side| &side.others).differ() {
        edits.push(here(Subject::Everything));
    }
    Ok(edits)
}

/// An edit for each manifest under `root` that takes a range from a changed catalog entry.
fn catalog_users(
    head: &Snapshot,
    root: &str,
    changed: BTreeMap<(String, String), Sides<Option<String>>>,
) -> Result<Vec<Edit>> {
    let mut edits = Vec::new();
    if changed.is_empty() {
        return Ok(edits);
    }
    for folder in manifest::folders(head, root) {
        for (name, ranges) in manifest::ranges(&manifest::read(head, folder)?) {
            for key in ranges.iter().filter_map(|range| Some((catalog_of(range)?.to_owned(), name.clone()))) {
                if let Some(ranges) = changed.get(&key).cloned() {
                    edits.push(Edit { folder: folder.to_owned(), subject: Subject::CatalogEntry { key, ranges } });
                }
            }
        }
    }
    Ok(edits)
}

fn differences<K: Ord + Clone, V: PartialEq + Clone>(maps: Sides<&BTreeMap<K, V>>) -> BTreeMap<K, Sides<Option<V>>> {
    let keys: BTreeSet<_> = maps.base.keys().chain(maps.head.keys()).collect();
    let entries = keys.into_iter().map(|key| (key.clone(), maps.map(|map| map.get(key).cloned())));
    entries.filter(|(_, values)| values.differ()).collect()
}
