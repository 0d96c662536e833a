//! Turns an import specifier into everything that it can load.
//!
//! Invariant: only the snapshot is consulted, never the disk, and where several targets are possible all are given.

mod aliases;
mod build_output;
mod bundlers;
mod declarations;
mod emit;
mod entries;
mod exports;
mod generated;
mod lookup;
mod path_map;
mod paths;
mod references;
pub(crate) mod tsconfig;
mod workspaces;

use std::cell::RefCell;
use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

pub(crate) use self::emit::Emit;
pub(crate) use self::lookup::{Alias, Lookup, Pattern, Scope};
use self::tsconfig::Tsconfigs;
pub(crate) use self::workspaces::{Workspace, WorkspaceId, Workspaces};
use crate::basics::path::{self, child, upwards};
use crate::settings::Config;
use crate::settings::files::Files;
use crate::snapshot::FileId;

/// Something that an import loads.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
pub(crate) enum Target {
    /// A module, or any other file.
    File(FileId),
    /// `?raw`, `?url`: the bytes only.
    Raw(FileId),
    /// A module of the platform, or nothing but types.
    Builtin,
    /// An npm package's name, without the subpath.
    Package(Box<str>),
    /// Every file under a repository folder.
    Folder(Box<str>),
    /// Relative or aliased, and not in the snapshot.
    Missing,
}

pub(crate) type Targets = SmallVec<[Target; 1]>;

/// Who imports, and how.
#[derive(Clone, Copy)]
pub(crate) struct Request<'a> {
    file: &'a str,
    folder: &'a str,
    scope: &'a Scope,
    /// Declaration files count too.
    types: bool,
    /// How many more entry points may lead to one another.
    hops: u8,
    /// A name that nothing vouches for may be an alias that could not be read.
    may_be_alias: bool,
    /// An entry with no known source stands for its whole workspace, and all that this declares.
    takes_wholes: bool,
    /// Where to note the untracked paths that the import leads through.
    untracked: Option<&'a RefCell<Vec<Untracked>>>,
}

/// A path that an import may load, and that is not in the snapshot.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Untracked {
    pub path: String,
    /// It is a package's entry or lies in its output, and no alias or condition may lead elsewhere.
    pub is_surely_built: bool,
}

impl<'a> Request<'a> {
    pub(crate) fn new(file: &'a str, scope: &'a Scope, types: bool) -> Self {
        Self {
            file,
            folder: path::parent(file),
            scope,
            types,
            hops: 4,
            may_be_alias: true,
            takes_wholes: true,
            untracked: None,
        }
    }

    /// For a module that a setting names, to which the aliases of tests do not apply.
    pub(crate) fn for_setting(file: &'a str, scope: &'a Scope) -> Self {
        Self { may_be_alias: false, ..Self::new(file, scope, false) }
    }

    fn note_output(&self, path: &str) {
        if let Some(noted) = self.untracked {
            noted.borrow_mut().push(Untracked { path: path.into(), is_surely_built: true });
        }
    }

    fn noted(&self) -> usize {
        self.untracked.map_or(0, |noted| noted.borrow().len())
    }

    /// Where the runner likely loads a source in place of the outputs that were noted, but for the `first`.
    fn doubt_outputs(&self, first: usize) {
        if let Some(noted) = self.untracked {
            noted.borrow_mut()[first..].iter_mut().for_each(|it| it.is_surely_built = false);
        }
    }

    fn deeper(&self) -> Option<Self> {
        Some(Self { hops: self.hops.checked_sub(1)?, ..*self })
    }
}

pub(crate) struct Resolver {
    pub files: Arc<Files>,
    pub workspaces: Arc<Workspaces>,
    pub tsconfigs: Tsconfigs,
    /// `pathAliases`, longest first.
    configured: Vec<(String, String)>,
    /// Packages that a runner gives to its tests, whether or not a manifest declares them.
    provided: Vec<&'static str>,
    stems: OnceLock<paths::Stems>,
    schemas: OnceLock<Vec<generated::Schema>>,
    maps: Mutex<FxHashMap<String, Arc<exports::Maps>>>,
    wholes: Mutex<FxHashMap<String, Targets>>,
}

/// A package's name and the subpath after it, with its slash. `None` if no package can have that name.
pub(crate) fn split_package(specifier: &str) -> Option<(&str, &str)> {
    let scoped = specifier.strip_prefix('@');
    let mut slashes = specifier.bytes().enumerate().filter(|&(_, byte)| byte == b'/');
    let end = slashes.nth(usize::from(scoped.is_some())).map_or(specifier.len(), |(at, _)| at);
    let is_word = |word: &str| {
        !word.is_empty()
            && !word.starts_with('.')
            && word.bytes().all(|b| b.is_ascii_alphanumeric() || b"-._".contains(&b))
    };
    let name = &specifier[..end];
    let valid = match name.strip_prefix('@') {
        Some(scoped) => scoped.split_once('/').is_some_and(|(scope, name)| is_word(scope) && is_word(name)),
        None => is_word(name),
    };
    valid.then(|| specifier.split_at(end))
}

pub(crate) fn is_relative(specifier: &str) -> bool {
    matches!(specifier, "." | "..") || specifier.starts_with("./") || specifier.starts_with("../")
}

fn names_folder(specifier: &str) -> bool {
    specifier.ends_with(['/', '.']) && matches!(path::file_name(specifier), "" | "." | "..")
}

impl Resolver {
    pub(crate) fn new(files: Arc<Files>, config: &Config, provided: Vec<&'static str>) -> Self {
        let workspaces = Arc::new(Workspaces::read(&files, config));
        let tsconfigs = Tsconfigs::new(files.clone(), workspaces.clone());
        let mut configured: Vec<_> = config.path_aliases.clone().into_iter().collect();
        configured.sort_by_key(|(alias, _)| std::cmp::Reverse(alias.len()));
        Self {
            files,
            workspaces,
            tsconfigs,
            configured,
            provided,
            stems: OnceLock::new(),
            schemas: OnceLock::new(),
            maps: Mutex::default(),
            wholes: Mutex::default(),
        }
    }

    /// Never empty.
    pub(crate) fn resolve(&self, request: &Request, specifier: &str) -> Targets {
        if let Some(file) = self.plain_relative(request, specifier) {
            return smallvec![Target::File(file)];
        }
        // Webpack's inline loaders come before the last `!`.
        let specifier =
            specifier.rsplit_once('!').filter(|_| !is_relative(specifier)).map_or(specifier, |(_, last)| last);
        let (plain, query) = specifier.split_once('?').unwrap_or((specifier, ""));
        let mut targets = self.with_aliases(request, plain);
        if let [Target::Missing] = targets[..]
            && let Some((before, _)) = plain.rsplit_once('#').filter(|(before, _)| !before.is_empty())
        {
            targets = self.with_aliases(request, before);
        }
        self.add_schemas(request, plain, &mut targets);
        if request.scope.all().any(Lookup::is_for_browser) {
            self.add_browser_files(request, plain, &mut targets);
        }
        // `<PriceTag />` in a template needs no import where a plugin registers the components.
        if targets
            .iter()
            .any(|it| matches!(it, Target::File(file) if self.files.snapshot.path(*file).ends_with(".vue")))
        {
            targets.extend(request.scope.all().flat_map(|lookup| &lookup.components).copied().map(Target::File));
        }
        let has = |flag: &str| query.split('&').any(|part| part == flag);
        if !query.is_empty() && (has("raw") || has("url")) && !has("worker") && !has("sharedworker") {
            for target in &mut targets {
                // `?url` gives a stylesheet as it is built, with what it imports.
                if let Target::File(file) = *target
                    && (has("raw") || !self.files.snapshot.path(file).ends_with("ss"))
                {
                    *target = Target::Raw(file);
                }
            }
        }
        if targets.len() > 1 {
            targets.sort_unstable();
            targets.dedup();
        }
        targets
    }

    /// What must be built or generated before an import can load.
    pub(crate) fn untracked(&self, request: &Request, specifier: &str) -> Vec<Untracked> {
        let noted = RefCell::default();
        let request = Request { untracked: Some(&noted), ..*request };
        let is_missing = self.resolve(&request, specifier).contains(&Target::Missing);
        if !is_relative(specifier) && request.scope.own.iter().any(|lookup| lookup.may_hide(specifier)) {
            request.doubt_outputs(0);
        }
        let generated = path::join(request.folder, specifier).filter(|_| is_missing && is_relative(specifier));
        noted.take().into_iter().chain(generated.map(|path| Untracked { path, is_surely_built: false })).collect()
    }

    /// The targets, and whether a tsconfig gave them.
    fn without_aliases(&self, request: &Request, specifier: &str) -> (Targets, bool) {
        if is_relative(specifier) {
            return (self.relative(request, specifier), false);
        }
        if specifier.starts_with('/') || specifier.starts_with("file://") {
            let roots = request.scope.own.iter().map(|lookup| lookup.root.as_str()).chain([""]);
            let mut paths = roots.filter_map(|root| path::locate(root, specifier));
            let found = paths.find_map(|path| Some(self.at_path(request, &path, false)).filter(|f| !f.is_empty()));
            return (self.or_missing(found.unwrap_or_default(), path::from_absolute(specifier).as_deref()), false);
        }
        let (mut found, claimed) = self.by_tsconfig(request, specifier);
        let by_tsconfig = !found.is_empty();
        if by_tsconfig && (request.scope.own.is_empty() || !request.scope.own.iter().all(|it| it.follows_paths)) {
            found.extend(self.hidden_by_paths(request, specifier));
        }
        found.extend(self.in_module_paths(request, specifier));
        if specifier.starts_with('#') {
            found.extend(self.subpath_import(request, specifier));
        }
        (if found.is_empty() { self.bare(request, specifier, claimed) } else { found }, by_tsconfig)
    }

    /// What a runner that does not read a tsconfig loads for a name that `paths` maps: the package of that name.
    fn hidden_by_paths(&self, request: &Request, specifier: &str) -> Targets {
        let mut targets = self.package(&Request { takes_wholes: false, ..*request }, specifier);
        targets.retain(|target| match target {
            Target::Package(name) => {
                path::is_within(specifier, name) && self.files.declared(request.folder, name).is_some()
            }
            // An entry with no known source is taken to be built from what `paths` names.
            other => matches!(other, Target::File(_)),
        });
        targets
    }

    fn relative(&self, request: &Request, specifier: &str) -> Targets {
        let Some(path) = path::join(request.folder, specifier) else { return smallvec![Target::Missing] };
        let mut found = self.at_path(request, &path, names_folder(specifier));
        if found.is_empty() {
            for roots in self.tsconfigs.governing(request.file).iter().map(|config| &config.root_dirs) {
                let inside = roots.iter().filter(|root| path::is_within(&path, root)).map(|root| &path[root.len()..]);
                let merged = inside.flat_map(|rest| roots.iter().filter_map(move |root| path::join(root, rest)));
                found.extend(merged.flat_map(|path| self.tracked(request, &path, false)));
            }
        }
        self.or_missing(found, Some(&path))
    }

    fn or_missing(&self, found: Targets, path: Option<&str>) -> Targets {
        match path {
            _ if !found.is_empty() => found,
            Some(path) if self.only_declares(path) => smallvec![Target::Builtin],
            _ => smallvec![Target::Missing],
        }
    }

    /// What `paths` and `baseUrl` give; and, if a pattern claims the specifier in vain, what it then stands for.
    fn by_tsconfig(&self, request: &Request, specifier: &str) -> (Targets, Option<Target>) {
        let (mut found, mut claimed) = (Targets::new(), None);
        let mut configs =
            self.tsconfigs.claims(request.file).unwrap_or_else(|_| self.tsconfigs.families([request.folder]).into());
        // A runner takes its aliases from the configuration at its root, whichever is nearest to the file.
        let at_roots = request.scope.own.iter().flat_map(|lookup| self.tsconfigs.nearest(&lookup.root));
        configs.extend(request.scope.all().flat_map(|lookup| &lookup.tsconfigs).map(Arc::as_ref));
        let nearest = configs.len();
        for (index, config) in configs.into_iter().chain(at_roots.map(Arc::as_ref)).enumerate() {
            if index >= nearest && !found.is_empty() {
                break;
            }
            let (pattern, mut paths) = config.map_path(specifier).unwrap_or_default();
            if !pattern.is_empty() && !pattern.starts_with('*') {
                claimed = Some(if paths.iter().any(|path| self.only_declares(path)) {
                    Target::Builtin
                } else {
                    Target::Missing
                });
            }
            let mapped = if pattern.starts_with('*') { 0 } else { paths.len() };
            paths.extend(config.base_url.iter().filter_map(|base| path::join(base, specifier)));
            let tracked = paths.iter().map(|path| self.tracked(request, path, false));
            let built = paths[..mapped].iter().map(|path| self.at_path(request, path, false));
            found.extend(tracked.chain(built).find(|targets| !targets.is_empty()).unwrap_or_default());
        }
        (found, claimed)
    }

    fn in_module_paths(&self, request: &Request, specifier: &str) -> Targets {
        let folders = request.scope.all().flat_map(|lookup| {
            let named = lookup.module_directories.iter();
            let above = named.flat_map(|name| upwards(request.folder).filter_map(|folder| path::join(folder, name)));
            above.chain(lookup.module_paths.iter().cloned())
        });
        let vendored = upwards(request.folder).map(|folder| child(folder, "node_modules"));
        let paths =
            folders.chain(vendored.filter(|_| self.files.has_installed)).filter_map(|f| path::join(&f, specifier));
        paths.flat_map(|path| self.tracked(request, &path, false)).collect()
    }

    fn bare(&self, request: &Request, specifier: &str, claimed: Option<Target>) -> Targets {
        if let Some((scheme, rest)) = specifier.split_once(':').filter(|(scheme, _)| !scheme.contains('/')) {
            let unversioned = rest.rsplit_once('@').filter(|(name, _)| !name.is_empty()).map_or(rest, |(name, _)| name);
            let package = split_package(unversioned).filter(|_| scheme == "npm");
            return match package {
                Some((name, _)) => smallvec![Target::Package(name.into())],
                None => self.with_scheme(request, scheme, specifier),
            };
        }
        let mut found = self.package(request, specifier);
        if !self.is_unknown(request, &found) || !request.may_be_alias {
            return self.or_missing(found, None);
        }
        let hidden_aliases = self.configured.is_empty()
            && (request.scope.all().any(|lookup| lookup.may_hide(specifier))
                || self.tsconfigs.partly_seen(request.folder).iter().any(|config| !config.problems.is_empty()));
        let is_no_package = found.is_empty();
        // What cannot be a package's name is an alias, even if nothing that was read defines it.
        if hidden_aliases && claimed != Some(Target::Builtin) || is_no_package && claimed.is_none() {
            found.extend(self.whole(request, &self.workspaces[self.workspaces.of(request.folder)].folder));
            found.extend((!hidden_aliases).then_some(Target::Missing));
        }
        found.extend(claimed);
        found
    }

    /// Whether nothing vouches for these targets: no file, and no declared package.
    fn is_unknown(&self, request: &Request, targets: &[Target]) -> bool {
        let is_declared =
            |name: &str| self.provided.contains(&name) || self.files.declared(request.folder, name).is_some();
        targets.iter().all(|target| matches!(target, Target::Package(name) if !is_declared(name)))
    }

    /// The automatic JSX runtime. A relative source is written from the file, a suite's root or a tsconfig.
    pub(crate) fn jsx_runtime(&self, request: &Request, source: &str) -> Targets {
        let mut targets = Targets::new();
        for entry in ["jsx-runtime", "jsx-dev-runtime"] {
            let specifier = format!("{}/{entry}", source.trim_end_matches('/'));
            let found = self.resolve(request, &specifier);
            if is_relative(&specifier) && found[..] == [Target::Missing] {
                let configs = self.tsconfigs.governing(request.file);
                let roots = request.scope.all().map(|lookup| lookup.root.as_str());
                let bases = roots.chain(configs.iter().map(|config| path::parent(&config.path))).chain([""]);
                let paths = bases.filter_map(|base| path::join(base, &specifier));
                targets.extend(paths.flat_map(|path| self.tracked(request, &path, false)));
            }
            targets.extend(found);
        }
        targets.retain(|target| *target != Target::Missing);
        targets.sort_unstable();
        targets.dedup();
        self.or_missing(targets, None)
    }
}
