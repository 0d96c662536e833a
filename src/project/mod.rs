//! Joins what `settings/`, `resolve/` and `suites/` read of one snapshot into a [`Project`], which later stages ask.
//!
//! Invariant: a project is reused for another snapshot only if no path, and no file that it has read, differs.

mod accounts;
mod describe;
mod running;
mod test_list;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) use self::accounts::{Account, State};
pub(crate) use self::describe::{Detected, Finding, Notice};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::cache::{Cache, Key};
use crate::resolve::tsconfig;
use crate::resolve::{Emit, Target, Untracked, Workspaces};
use crate::resolve::{Request, Resolver};
use crate::settings::consulted::Consulted;
use crate::settings::files::{Files, lock};
use crate::settings::roles;
use crate::settings::{BlindSpot, Config};
use crate::snapshot::{FileId, FileKind, Snapshot};
use crate::suites::inventory;
use crate::suites::inventory::Inventory;
use crate::suites::{Standing, Suite};
use crate::syntax::Dialect;

pub(crate) struct Project {
    snapshot: Arc<Snapshot>,
    config: Arc<Config>,
    shared: Arc<Shared>,
}

/// All that holds for every snapshot with the same paths and settings.
struct Shared {
    digest: Key,
    resolver: Resolver,
    inventory: Inventory,
    /// What the inventory is to be kept by, unless it came from the cache.
    unkept: Option<(Key, Consulted)>,
    modules: FixedBitSet,
    runner_scripts: Vec<FileId>,
    inert: Globs,
    emit_of: Vec<OnceLock<Arc<Emit>>>,
    emits: Mutex<FxHashMap<EmitKey, Arc<Emit>>>,
    blind_spots: OnceLock<Vec<BlindSpot>>,
}

/// What an [`Emit`] is made from: the tsconfigs, the package's `type`, the scope, and whether it is JavaScript.
type EmitKey = (SmallVec<[FileId; 2]>, bool, u32, bool);

impl Project {
    pub(crate) fn load(snapshot: Arc<Snapshot>, config: Arc<Config>, cache: Arc<Cache>) -> Result<Self> {
        Self::load_keeping(snapshot, config, cache, &[])
    }

    /// The same project with the tests of `base` that it has lost only because their settings no longer say what is
    /// a test. `None` if there are none.
    pub(crate) fn keeping_tests_of(&self, base: &Self) -> Result<Option<Self>> {
        if Arc::ptr_eq(&self.shared, &base.shared) || self.config.tests.unit.is_some() {
            return Ok(None);
        }
        let known = base.tests().iter().filter(|test| base.suites_of(test).any(|it| it.standing == Standing::Known));
        let paths = known.map(|test| base.snapshot.path(test.file));
        let in_doubt =
            paths.filter(|at| !self.shared.inventory.closed.decides(at)).filter_map(|at| self.snapshot.find(at));
        let lost: Vec<_> = in_doubt.filter(|&file| self.test_at(file).is_none()).collect();
        let load = || Self::load_keeping(self.snapshot.clone(), self.config.clone(), self.files().cache.clone(), &lost);
        (!lost.is_empty()).then(load).transpose()
    }

    fn load_keeping(
        snapshot: Arc<Snapshot>,
        config: Arc<Config>,
        cache: Arc<Cache>,
        former: &[FileId],
    ) -> Result<Self> {
        let resolver =
            Resolver::new(Arc::new(Files::new(snapshot.clone(), cache)), &config, crate::suites::provided_packages());
        let subject = Key::of(("suites", resolver.files.layout(), serde_json::to_string(&*config)?, former));
        let (inventory, unkept) = match Inventory::recall(&resolver, subject) {
            Some(inventory) => (inventory, None),
            None => (Inventory::take(&resolver, &config, former)?, Some((subject, resolver.files.consulted_so_far()))),
        };
        let listed = match &config.modules {
            Some(globs) => inventory::scripts_matching(&snapshot, globs)?,
            None => roles::scripts_under(&snapshot, "").collect(),
        };
        let mut modules = FixedBitSet::with_capacity(snapshot.len());
        modules.extend(listed.into_iter().chain(inventory.tests.iter().map(|test| test.file)).map(FileId::index));
        let shared = Shared {
            digest: Key::of((subject, resolver.files.marked())),
            resolver,
            inventory,
            unkept,
            modules,
            runner_scripts: inventory::scripts_matching(&snapshot, &config.tests.runners)?,
            inert: Globs::new(&config.inert)?,
            emit_of: vec![OnceLock::new(); snapshot.len()],
            emits: Mutex::default(),
            blind_spots: OnceLock::new(),
        };
        let project = Self { snapshot, config, shared: Arc::new(shared) };
        project.check()?;
        Ok(project)
    }

    /// Fails if a file that was needed could not be read. Settings are read as they are needed, so ask after resolving.
    pub(crate) fn check(&self) -> Result<()> {
        self.shared.resolver.files.check()
    }

    /// Gives the cache the suites, unless they came from there.
    pub(crate) fn keep(&self) {
        if let Some((subject, consulted)) = &self.shared.unkept {
            self.shared.inventory.keep(self.files(), *subject, consulted);
        }
    }

    /// The same project for another snapshot, if that has the same paths, links and settings.
    pub(crate) fn reuse_for(&self, snapshot: Arc<Snapshot>) -> Option<Self> {
        let files = &self.shared.resolver.files;
        let first = &files.snapshot;
        if !snapshot.has_same_paths(first) {
            return None;
        }
        let is_plain = |kind| matches!(kind, FileKind::Regular | FileKind::Executable);
        let mut changed =
            first.files().filter(|&f| first.blob(f) != snapshot.blob(f) || first.kind(f) != snapshot.kind(f));
        let reusable = changed.all(|file| {
            is_plain(first.kind(file))
                && is_plain(snapshot.kind(file))
                && !self.is_setting(first.path(file))
                && files.reads_alike(file, &snapshot)
        });
        reusable.then(|| Self { snapshot, config: self.config.clone(), shared: self.shared.clone() })
    }

    /// With the texts that were read, it decides all that the project says.
    pub(crate) fn digest(&self) -> Key {
        self.shared.digest
    }

    pub(crate) fn snapshot(&self) -> &Arc<Snapshot> {
        &self.snapshot
    }

    pub(crate) fn config(&self) -> &Arc<Config> {
        &self.config
    }

    pub(crate) fn is_module(&self, file: FileId) -> bool {
        self.shared.modules.contains(file.index())
    }

    /// Whether a file affects no test unless code reads it.
    pub(crate) fn is_inert(&self, path: &str) -> bool {
        roles::is_inert(path) || self.shared.inert.matches(path)
    }

    /// Whether a file is a manifest, the workspace list, or part of a tsconfig.
    pub(crate) fn is_setting(&self, path: &str) -> bool {
        let is_extended = |file| self.shared.resolver.tsconfigs.is_chained(file);
        Self::is_named_as_setting(path)
            || (matches!(path::extension(path), "json" | "jsonc") && self.snapshot.find(path).is_some_and(is_extended))
    }

    /// The same by its name alone, which reads no tsconfig.
    pub(crate) fn is_named_as_setting(path: &str) -> bool {
        matches!(path::file_name(path), "package.json" | "pnpm-workspace.yaml") || tsconfig::is_tsconfig(path)
    }

    pub(crate) fn suites(&self) -> &[Suite] {
        &self.shared.inventory.suites
    }

    /// The files of `tests.runners`.
    pub(crate) fn runner_scripts(&self) -> &[FileId] {
        &self.shared.runner_scripts
    }

    /// The nearest `package.json` at or above `folder`.
    pub(crate) fn manifest_at(&self, folder: &str) -> Option<&crate::settings::manifest::Manifest> {
        self.shared.resolver.files.manifests_above(folder).next()
    }

    /// Whether a tsconfig in `folder`, or the nearest above, may let the compiler take JavaScript.
    pub(crate) fn compiles_javascript(&self, folder: &str) -> bool {
        self.shared.resolver.tsconfigs.families([folder]).iter().any(|config| {
            let is_set = |option: &&str| config.options.get(*option).is_some_and(|value| value == true);
            ["allowJs", "checkJs"].iter().any(is_set) || !config.problems.is_empty()
        })
    }

    /// Whether a `package.json` at or above `folder` declares the package.
    pub(crate) fn declares(&self, folder: &str, package: &str) -> bool {
        self.shared.resolver.files.declared(folder, package).is_some()
    }

    /// The packages that the `package.json` in `folder` declares.
    pub(crate) fn declared_packages(&self, folder: &str) -> Vec<String> {
        let manifest = self.shared.resolver.files.manifests_above(folder).next();
        let fields = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
        let lists =
            manifest.iter().flat_map(|manifest| fields.iter().filter_map(|field| manifest.json[field].as_object()));
        lists.flat_map(|list| list.keys().cloned()).collect()
    }

    pub(crate) fn workspaces(&self) -> &Workspaces {
        &self.shared.resolver.workspaces
    }

    pub(crate) fn emit(&self, file: FileId) -> &Emit {
        let Shared { resolver, inventory, emit_of, emits, .. } = &*self.shared;
        emit_of[file.index()].get_or_init(|| {
            let at = self.snapshot.path(file);
            let configs = resolver.tsconfigs.governing(at);
            let manifest = resolver.files.manifests_above(path::parent(at)).next();
            let is_esm = manifest.is_some_and(|manifest| manifest.json["type"] == "module");
            let is_javascript = Dialect::of_extension(path::extension(at)).is_none_or(|d| d == Dialect::JavaScript);
            let scope = inventory.scope_of[file.index()];
            let key = (configs.iter().map(|config| config.chain[0]).collect(), is_esm, scope, is_javascript);
            let make =
                || Emit::new(&resolver.files, &configs, &inventory.scopes[scope as usize], is_esm, is_javascript);
            lock(emits).entry(key).or_insert_with(|| Arc::new(make())).clone()
        })
    }

    fn request(&self, from: FileId, types: bool) -> Request<'_> {
        let inventory = &self.shared.inventory;
        Request::new(self.snapshot.path(from), &inventory.scopes[inventory.scope_of[from.index()] as usize], types)
    }

    /// Every possible target of an import. Never empty.
    pub(crate) fn resolve(&self, from: FileId, specifier: &str) -> SmallVec<[Target; 1]> {
        self.shared.resolver.resolve(&self.request(from, false), specifier)
    }

    /// The files outside the snapshot that an import leads through.
    pub(crate) fn untracked(&self, from: FileId, specifier: &str) -> Vec<Untracked> {
        self.shared.resolver.untracked(&self.request(from, false), specifier)
    }

    /// Like [`Self::resolve`], with declaration files too.
    pub(crate) fn resolve_types(&self, from: FileId, specifier: &str) -> SmallVec<[Target; 1]> {
        self.shared.resolver.resolve(&self.request(from, true), specifier)
    }

    /// The `jsx-runtime` and `jsx-dev-runtime` of an import source.
    pub(crate) fn resolve_jsx_runtime(&self, from: FileId, import_source: &str) -> SmallVec<[Target; 1]> {
        self.shared.resolver.jsx_runtime(&self.request(from, false), import_source)
    }

    /// The repository paths, existing or not, that text starting with a path alias stands for, a trailing slash kept.
    pub(crate) fn expand_alias(&self, from: FileId, text: &str) -> SmallVec<[String; 1]> {
        self.shared.resolver.expand_alias(&self.request(from, false), text)
    }

    /// The file at `path`: exactly, with an extension added, or as the source of a `.js` name.
    pub(crate) fn find_with_extensions(&self, path: &str) -> Option<FileId> {
        let found = self.shared.resolver.probe(path);
        found.iter().find(|&&file| self.snapshot.path(file) == path).or(found.first()).copied()
    }

    /// The path through any symbolic links that stay within the repository.
    pub(crate) fn real_path<'p>(&self, path: &'p str) -> Cow<'p, str> {
        self.shared.resolver.files.real_path(path).unwrap_or(path.into())
    }

    /// Where the symbolic links that `is_wanted` lead, within the repository.
    pub(crate) fn link_targets(&self, is_wanted: impl Fn(&str) -> bool) -> Vec<String> {
        let files = &self.shared.resolver.files;
        let links = files.links.iter().map(|&link| self.snapshot.path(link)).filter(|link| is_wanted(link));
        links.filter_map(|link| Some(files.real_path(link)?.into_owned())).collect()
    }

    /// The submodule that `path` is, or lies in.
    pub(crate) fn submodule_at(&self, path: &str) -> Option<FileId> {
        self.shared.resolver.files.submodule_at(path)
    }
}

#[cfg(test)]
impl Project {
    /// The project of `(path, text)` pairs, configured by their `ripple.jsonc` if there is one.
    pub(crate) fn of(files: &[(&str, &str)]) -> Self {
        let snapshot = Snapshot::of(files);
        let config = Config::load(None, &snapshot).unwrap();
        Self::load(snapshot, Arc::new(config), Arc::default()).unwrap()
    }

    fn label(&self, targets: &[Target]) -> String {
        let label = |target: &Target| match target {
            Target::File(file) => self.snapshot.path(*file).to_owned(),
            Target::Raw(file) => format!("raw:{}", self.snapshot.path(*file)),
            Target::Package(name) => format!("npm:{name}"),
            Target::Folder(folder) => format!("{folder}/**"),
            Target::Builtin | Target::Missing => format!("{target:?}"),
        };
        targets.iter().map(label).collect::<Vec<_>>().join(" ")
    }
}
