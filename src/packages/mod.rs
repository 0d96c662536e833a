//! Tells which installed npm packages a change replaces: two snapshots in, [`PackageChanges`] out.
//!
//! Invariant: a lockfile speaks for a manifest's edit only where it records that edit. Otherwise the
//! next install would differ from what is locked, and the package counts as changed.

mod compare;
mod documents;
mod edits;
mod formats;
mod idle;
mod installation;
mod lock;
mod manifest;
mod patches;
mod scripts;
mod selector;
mod settings;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::Value;

pub(crate) use self::compare::Aspect;
use self::compare::Verdicts;
use self::edits::{Edit, Subject};
pub(crate) use self::formats::is_lockfile;
use self::installation::Installation;
use crate::basics::path::{self, child, upwards};
use crate::basics::sides::Sides;
use crate::settings::package_kinds::holds_code;
use crate::settings::roles::LOCKFILES;
use crate::snapshot::{Change, Snapshot};

/// What a change does to the installed packages and to the fields of each `package.json`.
#[derive(Default)]
pub(crate) struct PackageChanges {
    /// One for each lockfile and aspect in which some package changed.
    locked: Vec<Verdicts>,
    /// Changes that no lockfile can trace: the folder, and the package or `None` for all.
    unlocked: BTreeSet<(String, Option<String>)>,
    /// What folders with a lockfile of their own install, which hides the copies further up.
    own_installs: FxHashMap<String, FxHashSet<String>>,
    unreadable: Vec<(String, String)>,
    test_scripts: Vec<(String, String)>,
    changed_for_globals: FxHashSet<String>,
    patches: FxHashSet<String>,
}

impl PackageChanges {
    /// Reads nothing unless a manifest, lockfile, `pnpm-workspace.yaml` or patch is among `changes`.
    pub(crate) fn between(
        base: &Snapshot,
        head: &Snapshot,
        changes: &[Change],
        test_scripts: &[String],
        ignored_fields: &[String],
    ) -> Result<Self> {
        let snapshots = Sides { base, head };
        let paths = || changes.iter().map(|change| change.path.as_str());
        let mut found = Self::default();
        let mut edits = Vec::new();

        let folders: BTreeSet<_> = paths().filter(|path| holds_settings(path)).map(path::parent).collect();
        for folder in folders {
            let mut manifests = snapshots.try_map(|side| manifest::read(side, folder))?;
            if manifests.both().iter().any(|side| side.error.is_some()) {
                found.changed_for_globals.insert(child(folder, manifest::FILE_NAME));
                edits.push(Edit { folder: folder.to_owned(), subject: Subject::Everything });
                continue;
            }
            let jsons = [&mut manifests.base.json, &mut manifests.head.json];
            for fields in jsons.into_iter().filter_map(Value::as_object_mut) {
                fields.retain(|field, _| !ignored_fields.contains(field));
            }
            if manifests.map(manifest::fields_for_globals).differ() {
                found.changed_for_globals.insert(child(folder, manifest::FILE_NAME));
            }
            let scripts = scripts::changed(head, folder, &manifests, test_scripts)?;
            found.test_scripts.extend(scripts.into_iter().map(|script| (folder.to_owned(), script)));
            edits.extend(edits::in_folder(snapshots, folder, &manifests)?);
        }
        for (patch, edit) in patches::edits(snapshots, paths())? {
            found.patches.insert(patch);
            edits.push(edit);
        }
        found.trace(snapshots, paths().filter(|path| is_lockfile(path)).collect(), &edits)?;
        found.note_own_installs(snapshots)?;
        Ok(found)
    }

    /// Follows changed lockfiles, and `edits` through the lockfiles above them, to the packages that change.
    fn trace(&mut self, snapshots: Sides<&Snapshot>, changed: BTreeSet<&str>, edits: &[Edit]) -> Result<()> {
        let folders: BTreeSet<_> = edits.iter().flat_map(|edit| upwards(&edit.folder)).collect();
        let lockfiles: BTreeSet<String> = (folders.into_iter())
            .flat_map(|folder| LOCKFILES.map(|(name, _)| child(folder, name)))
            .filter(|path| snapshots.head.find(path).is_some())
            .chain(changed.iter().map(|&path| path.to_owned()))
            .collect();
        let read = lockfiles.par_iter().map(|path| Installation::read(snapshots, path));
        let mut installations = Vec::new();
        for (path, outcome) in lockfiles.iter().zip(read.collect::<Result<Vec<_>>>()?) {
            match outcome {
                Ok(installation) => installations.push(installation),
                Err(why) if changed.contains(path.as_str()) => self.unreadable.push((path.clone(), why)),
                Err(_) => {}
            }
        }
        for edit in edits {
            let governing = installations.iter_mut().filter(|installation| installation.installs(&edit.folder));
            let traced: Vec<bool> = governing.map(|installation| installation.apply(edit)).collect();
            if traced.is_empty() || traced.contains(&false) {
                self.unlocked.insert((edit.folder.clone(), edit.subject.direct_dependency().map(str::to_owned)));
            }
        }
        for Installation { locks, .. } in &mut installations {
            idle::note_idle_peers(locks, snapshots);
            let aspects = [Aspect::Runner, Aspect::Code, Aspect::Types].into_par_iter();
            self.locked.par_extend(aspects.map(|aspect| Verdicts::of(locks, aspect)).filter(Verdicts::has_changes));
        }
        Ok(())
    }

    fn note_own_installs(&mut self, snapshots: Sides<&Snapshot>) -> Result<()> {
        if self.locked.is_empty() {
            return Ok(());
        }
        let paths = snapshots.head.files().map(|file| snapshots.head.path(file));
        for lockfile in paths.filter(|path| is_lockfile(path) && snapshots.base.find(path).is_some()) {
            let folder = path::parent(lockfile);
            if self.locked.iter().any(|verdicts| verdicts.lies_above(folder)) {
                let names = snapshots.try_map(|side| Ok(manifest::installed(&manifest::read(side, folder)?)))?;
                self.own_installs.insert(folder.to_owned(), &names.base & &names.head);
            }
        }
        Ok(())
    }

    /// Whether there is nothing at all to report.
    pub(crate) fn is_empty(&self) -> bool {
        self.locked.is_empty()
            && self.unlocked.is_empty()
            && self.unreadable.is_empty()
            && self.test_scripts.is_empty()
            && self.changed_for_globals.is_empty()
    }

    /// Whether the copy of `name` that code in `folder` resolves, or anything it depends on, changed.
    pub(crate) fn affects(&self, folder: &str, name: &str, aspect: Aspect) -> bool {
        let has_own_copy = |folder: &str| self.own_installs.get(folder).is_some_and(|names| names.contains(name));
        (aspect == Aspect::Types || holds_code(name))
            && (self.unlocked_folders(name).any(|changed| path::is_within(folder, changed))
                || self.verdicts(aspect).any(|verdicts| verdicts.affects(folder, name, has_own_copy)))
    }

    /// Whether any copy of `name` changed, wherever it is installed: for tools that no file imports.
    pub(crate) fn affects_any_copy(&self, name: &str) -> bool {
        self.unlocked_folders(name).next().is_some() || self.verdicts(Aspect::Code).any(|it| it.affects_any_copy(name))
    }

    fn verdicts(&self, aspect: Aspect) -> impl Iterator<Item = &Verdicts> {
        self.locked.iter().filter(move |verdicts| verdicts.aspect == aspect)
    }

    fn unlocked_folders(&self, name: &str) -> impl Iterator<Item = &str> {
        let matching = self.unlocked.iter().filter(move |(_, only)| only.as_ref().is_none_or(|only| only == name));
        matching.map(|(folder, _)| folder.as_str())
    }

    /// Changed lockfiles that cannot be read, each with the reason. Any of them runs everything.
    pub(crate) fn unreadable(&self) -> &[(String, String)] {
        &self.unreadable
    }

    /// The folder and name of each changed script that a test script is, runs or has as a hook.
    pub(crate) fn changed_test_scripts(&self) -> &[(String, String)] {
        &self.test_scripts
    }

    /// Whether a field other than scripts, descriptive metadata and the ignored ones changed.
    pub(crate) fn changed_for_globals(&self, manifest_path: &str) -> bool {
        self.changed_for_globals.contains(manifest_path)
    }

    /// Whether the rules for packages account for this changed file.
    pub(crate) fn claims(&self, path: &str) -> bool {
        holds_settings(path) || is_lockfile(path) || self.patches.contains(path)
    }
}

fn holds_settings(path: &str) -> bool {
    [manifest::FILE_NAME, settings::PNPM_FILE_NAME].contains(&path::file_name(path))
}
