//! The configured groups of files that run every test, or every integration test, with what their scripts load.

use std::collections::BTreeMap;

use anyhow::Result;
use fixedbitset::FixedBitSet;

use super::Reason;
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::Versions;
use crate::facts::{Format, RequestKind};
use crate::modules::{Modules, Timing, files_of};
use crate::resolve::Target;
use crate::snapshot::{Change, FileId};

/// What the groups say of a change. It needs no selection, so it can be worked out beside one.
pub(crate) struct GroupReasons {
    pub(super) everything: Vec<Reason>,
    pub(super) every_integration_test: Vec<Reason>,
}

impl GroupReasons {
    pub(crate) fn of(versions: &Versions<'_>) -> Result<Self> {
        let config = versions.modules.head.project.config();
        Ok(Self {
            everything: group_reasons(versions, &config.run_everything)?,
            every_integration_test: group_reasons(versions, &config.run_every_integration_test)?,
        })
    }
}

/// One reason for each group and each changed file or package that it lists or loads.
fn group_reasons(versions: &Versions<'_>, groups: &BTreeMap<String, Vec<String>>) -> Result<Vec<Reason>> {
    let mut reasons = Vec::new();
    for (name, patterns) in groups {
        let globs = Globs::new(patterns)?;
        reasons.extend(
            versions.changes.iter().filter(|it| globs.matches(&it.path)).map(|it| Reason::changed(name, &it.path)),
        );
        // What the scripts load differs between the snapshots only if a file went away.
        let has_removals = versions.changes.iter().any(|change| change.head.is_none());
        for side in Side::BOTH.into_iter().take(if has_removals { 2 } else { 1 }) {
            let modules = versions.modules[side];
            let loaded = loaded_by(modules, listed(modules, patterns, &globs).into_iter(), |specifier| {
                specifier.starts_with('.')
            })?;
            // A runner loads a global's data in order to inject it, and the graph knows who reads that.
            let is_injected =
                |at: &str| at.ends_with(".json") && modules.project.config().globals_from(at).next().is_some();
            let is_loaded = |change: &&Change| {
                change.file(side).is_some_and(|file| loaded.files.contains(file.index())) && !is_injected(&change.path)
            };
            let files = versions.changes.iter().filter(is_loaded).map(|change| Reason::changed(name, &change.path));
            let packages = loaded.outside.iter().filter_map(|(importer, target)| match target {
                Target::Package(package)
                    if versions.packages.affects(path::parent(modules.path(*importer)), package) =>
                {
                    Some(Reason::new(name, format!("the package {package} changed")))
                }
                _ => None,
            });
            for reason in files.chain(packages) {
                reasons.extend((!reasons.contains(&reason)).then_some(reason));
            }
        }
    }
    Ok(reasons)
}

/// The files that scripts load, directly or not, and the packages that those import, each with its importer.
pub(super) struct Loaded {
    pub files: FixedBitSet,
    pub outside: Vec<(FileId, Target)>,
}

pub(super) fn loaded_by(
    modules: &Modules,
    scripts: impl Iterator<Item = FileId>,
    follows: fn(&str) -> bool,
) -> Result<Loaded> {
    let mut loaded = Loaded { files: FixedBitSet::with_capacity(modules.snapshot().len()), outside: Vec::new() };
    let mut pending: Vec<_> = scripts.filter(|file| !loaded.files.put(file.index())).collect();
    while !pending.is_empty() {
        pending.retain(|&file| matches!(Format::of_file_name(path::file_name(modules.path(file))), Format::Script(_)));
        for module in modules.load_all(&std::mem::take(&mut pending))? {
            let file = module.file;
            let facts = module.facts();
            for (request, resolved) in
                facts.requests.iter().zip(&module.requests).filter(|(_, it)| it.timing != Timing::Heritage)
            {
                let specifier = facts.text(request.specifier);
                // `${root}/${file}` is how a tool loads whatever it is given, and names no script.
                let start = specifier.lines().next().unwrap_or_default();
                let is_anything = request.kind == RequestKind::PARTIAL
                    && start.ends_with('/')
                    && start.trim_end_matches('/').ends_with("..");
                let followed = files_of(&resolved.targets).filter(|_| !is_anything && follows(specifier));
                pending.extend(followed.filter(|file| !loaded.files.put(file.index())));
                let outside = resolved.targets.iter().filter(|it| matches!(it, Target::Package(_) | Target::Folder(_)));
                loaded.outside.extend(outside.map(|target| (file, target.clone())));
            }
        }
    }
    Ok(loaded)
}

/// The files that match, looked for only under each pattern's fixed start.
fn listed(modules: &Modules, patterns: &[String], globs: &Globs) -> Vec<FileId> {
    let starts = patterns
        .iter()
        .filter(|it| !it.starts_with('!'))
        .map(|it| it.trim_start_matches("./").split(['*', '?', '{', '[', '\\']).next().unwrap_or_default());
    starts
        .flat_map(|start| modules.snapshot().starting_with(start))
        .filter(|&file| globs.matches(modules.path(file)))
        .collect()
}
