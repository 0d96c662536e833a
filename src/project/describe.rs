//! Says what was detected, for `ripple stats` and `ripple init`.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::Project;
use crate::basics::path::{self, child, from_absolute};
use crate::resolve::Target;
use crate::settings::roles::LOCKFILES;
use crate::settings::{BlindSpot, Config, Gap};
use crate::snapshot::FileId;
use crate::suites::{RunnerKind, evidence};
use crate::syntax::Dialect;

/// A finding, and the file that it comes from.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Detected {
    pub finding: Finding,
    pub source: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Finding {
    Suite {
        runner: Option<RunnerKind>,
        name: Option<String>,
        tests: usize,
    },
    /// A path, or the name of a package.
    Setup(String),
    Alias {
        from: String,
        to: Vec<String>,
    },
    /// How many there are, the root aside.
    Workspaces(usize),
    Lockfile(&'static str),
}

/// A silent choice that alters the answer for a changed file.
pub(crate) enum Notice<'a> {
    /// It is a file of settings, with this blind spot.
    Unreadable(&'a BlindSpot),
    /// Its tsconfig has this blind spot.
    UnreadableTsconfig(&'a BlindSpot),
    /// Neither the nearest tsconfig nor its references include it.
    OutsideTsconfig { file: &'a str, nearest: &'a str },
}

impl Project {
    pub(crate) fn detected(&self) -> Vec<Detected> {
        let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
        let mut add = |finding: Finding, source: &str| {
            let detected = Detected { finding, source: source.into() };
            if seen.insert(detected.clone()) {
                found.push(detected);
            }
        };
        let lookups = &self.shared.inventory.lookups;
        for ((id, suite), lookup) in self.numbered_suites().zip(lookups) {
            let tests = self.members_of(id).len();
            let is_listed = suite.runner.is_none() && self.config.tests.unit.is_some();
            let source = if is_listed { Config::FILE_NAME } else { &lookup.source };
            add(Finding::Suite { runner: suite.runner, name: suite.name.clone(), tests }, source);
        }
        for (suite, lookup) in self.suites().iter().zip(lookups) {
            let source = if self.config.tests.setup.is_some() { Config::FILE_NAME } else { &lookup.source };
            for target in &suite.setup {
                match target {
                    Target::File(file) => add(Finding::Setup(self.snapshot.path(*file).into()), source),
                    Target::Package(name) => add(Finding::Setup(name.to_string()), source),
                    _ => {}
                }
            }
        }
        for (alias, to) in &self.config.path_aliases {
            add(Finding::Alias { from: alias.clone(), to: vec![to.clone()] }, Config::FILE_NAME);
        }
        for lookup in lookups {
            for alias in &lookup.aliases {
                let to: Vec<_> = alias.replacements.iter().map(|to| from_absolute(to).unwrap_or(to.clone())).collect();
                add(Finding::Alias { from: alias.label.clone(), to }, &lookup.source);
            }
        }
        let roots: BTreeSet<_> = self.suites().iter().map(|suite| suite.root.as_str()).chain([""]).collect();
        let mut sources = FxHashSet::default();
        let configs = self.shared.resolver.tsconfigs.families(roots.iter().copied());
        for paths in configs.iter().map(|config| &config.paths).filter(|paths| sources.insert(&paths.source)) {
            paths.entries.iter().cloned().for_each(|(from, to)| add(Finding::Alias { from, to }, &paths.source));
        }
        let workspaces = self.workspaces();
        if workspaces.all().len() > 1 {
            add(Finding::Workspaces(workspaces.all().len() - 1), workspaces.source());
        }
        for (root, name) in roots.iter().flat_map(|root| LOCKFILES.map(|(name, _)| (root, name))) {
            if self.snapshot.find(&child(root, name)).is_some() {
                add(Finding::Lockfile(name), &child(root, name));
            }
        }
        found
    }

    pub(crate) fn blind_spots(&self) -> &[BlindSpot] {
        self.shared.blind_spots.get_or_init(|| {
            let resolver = &self.shared.resolver;
            let mut spots = self.shared.inventory.blind_spots.clone();
            spots.extend(self.workspaces().blind_spots());
            spots.extend(resolver.tsconfigs.all().iter().flat_map(|config| config.problems.clone()));
            for manifest in resolver.files.package_folders().into_iter().filter_map(|f| resolver.files.manifest(f)) {
                if let Some(error) = &manifest.error {
                    spots.retain(|spot| spot.path != manifest.path());
                    spots.push(BlindSpot::new(&manifest.path(), error.line, Gap::Syntax(error.message.clone())));
                }
            }
            spots.extend(self.ignored_configurations().map(|at| BlindSpot::new(at, None, Gap::IgnoredConfiguration)));
            spots.sort();
            spots.dedup();
            spots
        })
    }

    /// Each `ripple.jsonc` beside a package in a subfolder. Only the root's is read.
    pub(crate) fn ignored_configurations(&self) -> impl Iterator<Item = &str> {
        let files = &self.shared.resolver.files;
        let folders = files.package_folders().into_iter().filter(|folder| !folder.is_empty());
        let found = folders.filter_map(|folder| self.snapshot.find(&child(folder, Config::FILE_NAME)));
        found.map(|file| self.snapshot.path(file)).filter(|at| !evidence::is_fixture(files, at))
    }

    /// The files that would be tests but for `tests.unit`.
    pub(crate) fn hidden_tests(&self) -> &[String] {
        let mut gaps = self.shared.inventory.blind_spots.iter().map(|spot| &spot.gap);
        gaps.find_map(|gap| if let Gap::HiddenTests(paths) = gap { Some(&paths[..]) } else { None }).unwrap_or_default()
    }

    pub(crate) fn notice_for(&self, changed: FileId) -> Option<Notice<'_>> {
        let (at, tsconfigs) = (self.snapshot.path(changed), &self.shared.resolver.tsconfigs);
        if !self.is_module(changed) {
            let spot = self.is_setting(at).then(|| self.blind_spots().iter().find(|spot| spot.path == at))??;
            return Some(Notice::Unreadable(spot));
        }
        if let Some(spot) = tsconfigs.governing(at).iter().find_map(|config| config.problems.first()) {
            return Some(Notice::UnreadableTsconfig(spot));
        }
        if Dialect::of_extension(path::extension(at)) == Some(Dialect::JavaScript) {
            return None;
        }
        Some(Notice::OutsideTsconfig { file: at, nearest: &tsconfigs.claims(at).err()?.path })
    }
}
