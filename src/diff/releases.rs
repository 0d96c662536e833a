//! Finds the manifests that changed only as a release or an update changes them.
//!
//! Where all of a folder stands for code that cannot be followed, that is no change: the installed packages count on
//! their own, and a version can break only a test that spells it.

use anyhow::Result;
use rustc_hash::FxHashSet;
use serde_json::Value;

use crate::basics::path;
use crate::basics::sides::{Side, Sides};
use crate::modules::Modules;
use crate::snapshot::{Change, FileId};
use crate::suites::snapshot_owner;

const FIELDS: [&str; 5] = ["version", "dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) fn released_manifests(modules: Sides<&Modules>, changes: &[Change]) -> Result<FxHashSet<String>> {
    let (mut found, mut versions) = (FxHashSet::default(), Vec::new());
    for change in changes.iter().filter(|it| path::file_name(&it.path) == "package.json") {
        let read = |side: Side| {
            let manifest = modules[side].project.manifest_at(path::parent(&change.path));
            manifest.filter(|it| change.file(side).is_some() && it.error.is_none())?.json.as_object()
        };
        let Some((old, new)) = read(Side::Base).zip(read(Side::Head)) else { continue };
        // The order of the conditions in `exports` matters.
        let rest = |json: &serde_json::Map<String, Value>| {
            format!("{:?}", Vec::from_iter(json.iter().filter(|(field, _)| !FIELDS.contains(&field.as_str()))))
        };
        if rest(old) == rest(new) {
            found.insert(change.path.clone());
            let version = old.get("version").filter(|&it| Some(it) != new.get("version")).and_then(Value::as_str);
            versions.extend(version.map(|version| (version, &change.path)));
        }
    }
    let (project, snapshot) = (&modules.head.project, modules.head.snapshot());
    let expects = |&file: &FileId| project.test_at(file).is_some() || snapshot_owner(snapshot.path(file)).is_some();
    for file in snapshot.files().filter(|_| !versions.is_empty()).filter(expects).filter(|&it| snapshot.has_bytes(it)) {
        let bytes = snapshot.read(file)?;
        for (_, manifest) in versions.iter().filter(|(it, _)| memchr::memmem::find(&bytes, it.as_bytes()).is_some()) {
            found.remove(*manifest);
        }
    }
    Ok(found)
}
