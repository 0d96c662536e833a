//! The two snapshots side by side, and how an input differs between them.

use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Supposed;
use super::declarations::has_other_constants;
use super::rewording::is_reworded;
use crate::basics::path;
use crate::basics::sides::{Side, Sides};
use crate::facts::{ModuleFlags, Name, PathUse, name_is};
use crate::inputs::{self, Input, tested_files};
use crate::modules::{Follow, Modules, files_of};
use crate::packages::{Aspect, PackageChanges, is_lockfile};
use crate::settings::manifest::Manifest;
use crate::settings::package_kinds::only_checks;
use crate::snapshot::{Change, FileId};
use crate::suites::{TestId, TestSet, snapshot_owner};
use crate::syntax::Dialect;

pub(crate) struct Versions<'m> {
    pub modules: Sides<&'m Modules>,
    /// The files that tests and their runners lead to.
    pub explored: Sides<&'m FixedBitSet>,
    /// In path order.
    pub changes: Vec<Change>,
    pub packages: PackageChanges,
    /// For each list of scripts that `link/` was asked about, the changed files that matter to them.
    pub changed_for_tools: Mutex<FxHashMap<Vec<String>, Arc<FxHashSet<String>>>>,
    /// Their files are among the changes, whatever their bytes.
    supposed: &'m [Supposed],
    /// The manifests that changed only in their versions and ranges.
    released: FxHashSet<String>,
    /// For each change, once it is asked.
    reworded: Vec<OnceLock<bool>>,
    /// The changed snapshots of each test, by its path.
    snapshots: FxHashMap<String, Vec<String>>,
}

/// What differs about an input.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Difference {
    File(String),
    Package(String),
    /// Some package that this manifest declares.
    Declared {
        manifest: String,
    },
    TestScript {
        manifest: String,
        script: String,
    },
    OpaqueLockfile {
        path: String,
        why: String,
    },
    SuiteSettings,
}

impl Sides<&Modules> {
    /// Whether either snapshot has a test at `path`.
    pub(crate) fn has_test(&self, path: &str) -> bool {
        self.both().iter().any(|it| it.project.find_test(path).is_some())
    }
}

impl<'m> Versions<'m> {
    pub(crate) fn new(modules: Sides<&'m Modules>, supposed: &'m [Supposed]) -> Result<Self> {
        let mut changes = modules.head.snapshot().changes_since(modules.base.snapshot());
        for edit in supposed {
            edit.check(modules.head)?;
            if let Err(index) = changes.binary_search_by_key(&&edit.path, |change| &change.path) {
                let Sides { base, head } = modules.map(|it| it.snapshot().find(&edit.path));
                changes.insert(index, Change { path: edit.path.clone(), base, head });
            }
        }
        Ok(Self { supposed, ..Self::with_changes(modules, changes)? })
    }

    pub(crate) fn supposed_at(&self, path: &str) -> impl Iterator<Item = &'m Supposed> {
        self.supposed.iter().filter(move |edit| edit.path == path)
    }

    pub(crate) fn is_supposed(&self, path: &str) -> bool {
        self.supposed_at(path).next().is_some()
    }

    /// One snapshot, as if these files had changed. They must be in path order.
    pub(crate) fn supposing(modules: &'m Modules, files: impl Iterator<Item = FileId>) -> Result<Self> {
        let change = |file| Change { path: modules.path(file).to_owned(), base: Some(file), head: Some(file) };
        Self::with_changes(Sides { base: modules, head: modules }, files.map(change).collect())
    }

    fn with_changes(modules: Sides<&'m Modules>, changes: Vec<Change>) -> Result<Self> {
        let (base, head, rules) = (modules.base, modules.head, &modules.head.project.config().packages);
        let (scripts, ignored) = (&rules.test_scripts, &rules.ignored_fields);
        let packages = PackageChanges::between(base.snapshot(), head.snapshot(), &changes, scripts, ignored)?;
        let explored = Sides { head: tested_files(head)?, base: tested_files(base)? };
        let mut snapshots = FxHashMap::<_, Vec<_>>::default();
        for (owner, change) in changes.iter().filter_map(|change| Some((snapshot_owner(&change.path)?, change))) {
            snapshots.entry(owner).or_default().push(change.path.clone());
        }
        let released = super::releases::released_manifests(modules, &changes)?;
        let changed_for_tools = Mutex::default();
        let reworded = vec![OnceLock::new(); changes.len()];
        Ok(Self {
            modules,
            explored,
            changes,
            packages,
            changed_for_tools,
            supposed: &[],
            released,
            reworded,
            snapshots,
        })
    }

    /// The test of one snapshot that has the path of the head's `test`.
    pub(crate) fn same_test(&self, side: Side, test: TestId) -> Option<TestId> {
        self.modules[side].project.find_test(self.modules.head.project.test_path(test))
    }

    /// Those of one snapshot's tests that the head can select, by the head's numbers.
    pub(crate) fn in_head(&self, side: Side, tests: &TestSet) -> TestSet {
        let (own, head) = (&self.modules[side].project, &self.modules.head.project);
        let same = |test| if side == Side::Head { Some(test) } else { head.find_test(own.test_path(test)) };
        tests.iter().filter_map(same).filter(|&test| !head[test].excluded).collect()
    }

    /// The head's tests that lead to any of `seeds` in one snapshot.
    pub(crate) fn tests_leading_to(
        &self,
        side: Side,
        seeds: impl IntoIterator<Item = FileId>,
        follow: Follow,
    ) -> Result<TestSet> {
        Ok(self.in_head(side, &inputs::tests_leading_to(self.modules[side], seeds, follow)?))
    }

    pub(crate) fn change_at(&self, path: &str) -> Option<&Change> {
        self.changes.binary_search_by_key(&path, |change| &change.path).ok().map(|index| &self.changes[index])
    }

    pub(crate) fn changes_under<'v>(&'v self, folder: &str) -> impl Iterator<Item = &'v Change> + use<'v> {
        self.changes_starting_with(&path::child(folder, ""))
    }

    fn changes_starting_with<'v>(&'v self, start: &str) -> std::slice::Iter<'v, Change> {
        if start.is_empty() {
            return self.changes.iter();
        }
        let from = &self.changes[self.changes.partition_point(|change| *change.path < *start)..];
        from[..from.partition_point(|change| change.path.starts_with(start))].iter()
    }

    /// Whether only one snapshot has a file or a folder at `path`.
    pub(crate) fn comes_or_goes(&self, path: &str) -> bool {
        self.modules.map(|it| it.snapshot().find(path).is_some() || it.snapshot().is_folder(path)).differ()
    }

    /// The changes that give a folder another entry, or take one away.
    pub(crate) fn changes_to_listing(&self, folder: &str) -> Vec<&Change> {
        let alters = |change: &&Change| {
            let mut upwards = std::iter::once(change.path.as_str()).chain(path::ancestors(&change.path));
            self.comes_or_goes(upwards.find(|it| path::parent(it) == folder).unwrap_or(&change.path))
        };
        self.changes_under(folder).filter(alters).collect()
    }

    /// The changed files that an input of one side's test stands for.
    fn changes_in(&self, side: Side, input: &Input<'_>) -> Vec<&Change> {
        let project = &self.modules[side].project;
        let all = self.changes.iter();
        let under = |folder: &str| self.changes_under(folder);
        let is_for_tests = |at: &str| self.modules.has_test(at) || snapshot_owner(at).is_some();
        let is_of_packages = |at: &str| is_lockfile(at) || self.released.contains(at);
        match *input {
            Input::Global(at) if path::file_name(at) == "package.json" && !self.packages.changed_for_globals(at) => {
                Vec::new()
            }
            Input::File(at) | Input::Script { at, .. } | Input::Global(at) | Input::Declarations(at) => {
                self.change_at(at).into_iter().collect()
            }
            Input::Constants(at) => self.change_at(at).filter(|it| has_other_constants(self, it)).into_iter().collect(),
            Input::Matching(ref globs) => all.filter(|it| globs.matches(&it.path)).collect(),
            Input::Read(read) if read.is_of_mode() => {
                self.change_at(read.start()).filter(|it| self.starts_otherwise(it)).into_iter().collect()
            }
            Input::Read(read) if read.is_of_presence() => {
                under(read.start()).take(1).filter(|_| self.comes_or_goes(read.start())).collect()
            }
            Input::Conditions(folder) => {
                let conditions = |modules: &&'m Modules| modules.project.manifest_at(folder).map(Manifest::conditions);
                let manifest = self.change_at(&path::child(folder, "package.json"));
                manifest.filter(|_| self.modules.map(conditions).differ()).into_iter().collect()
            }
            Input::Entry { folder, subpath } => {
                let entry = |modules: &&'m Modules| modules.project.manifest_at(folder).map(|it| it.entries(subpath));
                let manifest = self.change_at(&path::child(folder, "package.json"));
                manifest.filter(|_| self.modules.map(entry).differ()).into_iter().collect()
            }
            Input::Substitutes(folder) => {
                let is_variant = |at: &str| {
                    let plain = at.rsplitn(3, '.').nth(2).and_then(|stem| project.find_with_extensions(stem));
                    plain.is_some() && !self.modules.has_test(at)
                };
                let may_stand_in = |at: &str, file: FileId| {
                    project.is_module(file) && (is_variant(at) || !self.explored[side].contains(file.index()))
                };
                under(folder).filter(|it| it.file(side).is_some_and(|file| may_stand_in(&it.path, file))).collect()
            }
            Input::Read(read) => (self.changes_starting_with(read.start()))
                .filter(|it| !read.is_of_build() || !is_for_tests(&it.path) && !is_data_of_tests(&it.path))
                .filter(|it| !read.is_loaded_folder() || !is_for_tests(&it.path))
                .filter(|it| !read.takes_only_code() || !self.is_reworded(it))
                .filter(|it| !read.stands_for_code() || !is_of_packages(&it.path))
                .filter(|it| it.file(side).is_some_and(|file| read.covers(project, &it.path, project.is_module(file))))
                .filter(|it| read.usage != PathUse::PROBED || self.comes_or_goes(&it.path))
                .filter(|it| !read.is_of_loss() || it.head.is_none())
                .filter(|it| read.key == Name::NONE || self.differs_at(it, read.key))
                .collect(),
            Input::Folder(folder) => under(folder).collect(),
            Input::Sources(folder) => under(folder).filter(|it| !project.is_inert(&it.path)).collect(),
            Input::Built(folder) => {
                let mut changes = self.changes_in(side, &Input::Shared(folder));
                changes.retain(|it| !is_data_of_tests(&it.path) && !self.is_reworded(it));
                changes
            }
            Input::Shared(folder) => under(folder)
                .filter(|it| !project.is_inert(&it.path) && !is_for_tests(&it.path) && !is_of_packages(&it.path))
                .collect(),
            Input::Data(folder) => {
                let is_snapshot = |at: &str| snapshot_owner(at).is_some_and(|owner| self.modules.has_test(&owner));
                under(folder).filter(|it| !is_snapshot(&it.path)).collect()
            }
            Input::Snapshots(test) => {
                self.snapshots.get(test).into_iter().flatten().filter_map(|at| self.change_at(at)).collect()
            }
            Input::Served { folder, .. } => {
                let workspaces = self.modules.head.project.workspaces();
                under(folder).filter(|it| workspaces[workspaces.of(&it.path)].folder == folder).collect()
            }
            Input::Loadable(folder) => {
                let workspaces = project.workspaces();
                let is_loadable = |at: &str| {
                    !is_for_tests(at)
                        && !project.is_inert(at)
                        && path::extension(at) != "md"
                        && !self.packages.claims(at)
                };
                under(folder)
                    .filter(|it| workspaces[workspaces.of(&it.path)].folder == folder && is_loadable(&it.path))
                    .collect()
            }
            Input::Listing(folder) => self.changes_to_listing(folder),
            Input::Settings => all.filter(|it| it.file(side).is_some() && project.is_setting(&it.path)).collect(),
            Input::AnyFile => all.collect(),
            _ => Vec::new(),
        }
    }

    /// Whether a script differs only in its layout and in comments that no tool acts on.
    pub(super) fn is_reworded(&self, change: &Change) -> bool {
        let Ok(index) = self.changes.binary_search_by_key(&&change.path, |it| &it.path) else { return false };
        // Not `get_or_init`: loading a module may run other tasks of the pool, which may ask the same.
        let known = &self.reworded[index];
        known.get().copied().unwrap_or_else(|| {
            let found = !self.is_supposed(&change.path) && is_reworded(self.modules, change);
            *known.get_or_init(|| found)
        })
    }

    /// Whether a script has another mode, or another `#!` line. The system takes a carriage return for part of that.
    fn starts_otherwise(&self, change: &Change) -> bool {
        let start = |side: Side| {
            let (snapshot, file) = (self.modules[side].snapshot(), change.file(side)?);
            let mut line = snapshot.read(file).ok()?;
            line.truncate(if line.starts_with(b"#!") { memchr::memchr(b'\n', &line).unwrap_or(line.len()) } else { 0 });
            Some((snapshot.kind(file), line))
        };
        start(Side::Base).zip(start(Side::Head)).is_none_or(|(old, new)| old != new)
    }

    /// Whether a changed file, taken as JSON, may have another value under `key`.
    fn differs_at(&self, change: &Change, key: Name) -> bool {
        let value = |side: Side| {
            let (modules, file) = (self.modules[side], change.file(side)?);
            let facts = modules.load(file).ok()?.facts();
            let object = facts.exports_object().filter(|_| facts.has(ModuleFlags::KEYED))?;
            let keys = name_is!(key, "hasOwnProperty").then_some(facts.node(object).whole);
            let hashes = modules.hashes(file).ok()?;
            Some(facts.member(object, key).or(keys).map(|node| hashes[node.index()]))
        };
        self.is_supposed(&change.path) || value(Side::Base).zip(value(Side::Head)).is_none_or(|(old, new)| old != new)
    }

    /// How an input may differ, by bytes and versions alone. Marks say how nodes do.
    pub(crate) fn differences(&self, side: Side, input: &Input<'_>) -> Vec<Difference> {
        let packages = &self.packages;
        let manifest = |folder| path::child(folder, "package.json");
        match *input {
            Input::Package { folder, ref name } if packages.affects(folder, name, Aspect::Code) => {
                vec![Difference::Package(name.to_string())]
            }
            Input::RunnerPackage { folder, ref name } if packages.affects(folder, name, Aspect::Runner) => {
                vec![Difference::Package(name.to_string())]
            }
            Input::PackageTypes { folder, ref name } if packages.affects(folder, name, Aspect::Types) => {
                vec![Difference::Package(name.to_string())]
            }
            Input::AnyCopy(name) if packages.affects_any_copy(name) => vec![Difference::Package(name.to_owned())],
            Input::Loadables(folder) if self.has_changed_loadable(side, folder) => {
                vec![Difference::Declared { manifest: manifest(folder) }]
            }
            Input::Declared(folder) if self.has_changed_package(folder) => {
                vec![Difference::Declared { manifest: manifest(folder) }]
            }
            Input::OpaqueLockfiles => {
                let lockfiles = packages.unreadable().iter().cloned();
                lockfiles.map(|(path, why)| Difference::OpaqueLockfile { path, why }).collect()
            }
            Input::TestScripts(folder) => {
                let own = packages.changed_test_scripts().iter().filter(|(holder, _)| holder == folder);
                own.map(|(_, name)| Difference::TestScript { manifest: manifest(folder), script: name.clone() })
                    .collect()
            }
            Input::SuiteSettings(test) if self.has_other_settings(test) => vec![Difference::SuiteSettings],
            _ => self.changes_in(side, input).into_iter().map(|it| Difference::File(it.path.clone())).collect(),
        }
    }

    /// Whether a package that the manifest in `folder` declares has changed.
    pub(crate) fn has_changed_package(&self, folder: &str) -> bool {
        let declared = || self.modules.head.project.declared_packages(folder);
        !self.packages.is_empty() && declared().iter().any(|name| self.packages.affects(folder, name, Aspect::Types))
    }

    /// The same for the packages that an application or a computed path may load. A tool that only checks the
    /// repository is among them only if tested code spells its name.
    fn has_changed_loadable(&self, side: Side, folder: &str) -> bool {
        let (modules, project) = (self.modules[side], &self.modules.head.project);
        let is_spelled = |name: &str| {
            let mut tested = modules.each(self.explored[side]).filter(|it| modules.project.is_module(it.file));
            tested.any(|it| it.facts().names.contains(&Name::of(name)))
        };
        let is_needed =
            |name: &str| project.manifest_at(folder).is_some_and(|it| !it.json["dependencies"][name].is_null());
        let counts = |name: &String| {
            self.packages.affects(folder, name, Aspect::Code)
                && (!only_checks(name) || is_needed(name) || is_spelled(name))
        };
        !self.packages.is_empty() && project.declared_packages(folder).iter().any(counts)
    }

    fn has_other_settings(&self, test: &str) -> bool {
        let settings = |modules: &&'m Modules| {
            let suites = modules.project.suites_of(&modules.project[modules.project.find_test(test)?]);
            let setup = |targets| files_of(targets).map(|file| modules.path(file)).collect::<Vec<_>>();
            Some(suites.map(|suite| (suite.settings_digest, setup(&suite.setup))).collect::<Vec<_>>())
        };
        !self.modules.head.resolves_like(self.modules.base)
            && self.modules.map(settings).transpose().is_some_and(|settings| settings.differ())
    }
}

/// A build may take a helper from among the tests, but none of their fixtures.
fn is_data_of_tests(at: &str) -> bool {
    Dialect::of_path(at).is_none() && path::ancestors(at).any(|folder| path::file_name(folder) == "__tests__")
}
