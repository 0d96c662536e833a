//! Finds the packages that changed patch files apply to.

use std::collections::BTreeSet;

use anyhow::Result;

use super::edits::{Edit, Subject};
use super::manifest;
use super::selector::{Selector, split_name};
use super::settings::Settings;
use crate::basics::path::{self, child, upwards};
use crate::basics::sides::Sides;
use crate::snapshot::Snapshot;

/// Each of the changed `paths` that patches a package, with its edit.
pub(super) fn edits<'a>(
    snapshots: Sides<&Snapshot>,
    paths: impl Iterator<Item = &'a str>,
) -> Result<Vec<(String, Edit)>> {
    let changed: BTreeSet<_> = paths.filter(|path| may_be_patch(path)).collect();
    if changed.is_empty() {
        return Ok(Vec::new());
    }
    let mut found = BTreeSet::new();
    for snapshot in snapshots.both() {
        for folder in std::iter::once("").chain(manifest::folders(snapshot, "")) {
            let declared = declared(snapshot, folder)?.into_iter().filter(|(patch, _)| changed.contains(&**patch));
            found.extend(declared.map(|(patch, selector)| (patch, folder, selector)));
        }
    }
    for patch in changed {
        let has_manifest = |folder: &&str| snapshots.head.find(&child(folder, manifest::FILE_NAME)).is_some();
        if let Some(selector) = named_by_patch_package(patch) {
            found.insert((patch.to_owned(), path::ancestors(patch).find(has_manifest).unwrap_or(""), selector));
        }
    }
    let edit = |folder: &str, selector| Edit { folder: folder.to_owned(), subject: Subject::Content(selector) };
    Ok(found.into_iter().map(|(patch, folder, selector)| (patch, edit(folder, selector))).collect())
}

fn may_be_patch(path: &str) -> bool {
    matches!(path::extension(path), "patch" | "diff") || path::file_name(path::parent(path)) == "patches"
}

/// The patch files that the settings of pnpm or Bun, or Yarn's `patch:` ranges, name in `folder`.
fn declared(snapshot: &Snapshot, folder: &str) -> Result<Vec<(String, Selector)>> {
    let manifest = manifest::read(snapshot, folder)?;
    let settings = Settings::read(snapshot, folder, &manifest)?.unwrap_or_default();
    let listed = settings.patches.iter();
    let mut declared: Vec<_> =
        listed.filter_map(|(key, patch)| Some((path::join(folder, patch)?, Selector::parse(key)))).collect();

    for range in manifest::ranges(&manifest).values().flatten().chain(settings.overrides.values()) {
        let Some((source, _)) = range.strip_prefix("patch:").and_then(|rest| rest.split_once('#')) else { continue };
        let (name, version) = split_name(source);
        let version = version.trim_start_matches("npm%3A").trim_start_matches("npm:");
        let selector = Selector { name: name.to_owned(), version: Some(version.to_owned()) };
        // A patch of a patch nests its source's range, escaped.
        let unescaped = range.replace("%23", "#").replace("%3A", ":");
        for patch in unescaped.split(['#', '&']).skip(1).filter_map(|patch| patch.split("::").next()) {
            let patch = patch.trim_start_matches("optional!");
            // `~/` is the project's root, which is this folder or one above it.
            let (patch, reach) = patch.strip_prefix("~/").map_or((patch, 1), |patch| (patch, usize::MAX));
            let places = upwards(folder).take(reach).filter_map(|folder| path::join(folder, patch));
            declared.extend(places.map(|place| (place, selector.clone())));
        }
    }
    Ok(declared)
}

/// Reads `name+1.0.0.patch`, `@scope+name+1.0.0+001+fix.dev.patch` and `parent++name+1.0.0.patch`.
fn named_by_patch_package(patch: &str) -> Option<Selector> {
    let stem = path::file_name(patch).strip_suffix(".patch")?.trim_end_matches(".dev");
    let mut parts = stem.rsplit("++").next()?.split('+');
    let first = parts.next()?;
    let name = if first.starts_with('@') { format!("{first}/{}", parts.next()?) } else { first.to_owned() };
    let version = parts.next().filter(|version| version.starts_with(|c: char| c.is_ascii_digit()))?;
    Some(Selector { name, version: Some(version.to_owned()) })
}
