//! TypeScript configurations: their `extends` chains, and which one governs a file.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::{Map, Value};
use smallvec::SmallVec;

use super::path_map::PathMap;
use super::references::References;
use super::{Workspaces, split_package};
use crate::basics::extglob;
use crate::basics::globs::Globs;
use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path::{self, upwards};
use crate::settings::files::{Files, lock};
use crate::settings::{BlindSpot, Gap};
use crate::snapshot::FileId;

const MAX_CHAIN: usize = 64;

/// One configuration with all that it extends. Paths are from the repository's root.
#[derive(Debug, Default)]
pub(crate) struct Tsconfig {
    pub path: String,
    pub file: Option<FileId>,
    /// All but `paths`.
    pub options: Map<String, Value>,
    pub paths: Arc<PathMap>,
    pub base_url: Option<String>,
    pub out_dir: Option<String>,
    pub root_dir: Option<String>,
    pub root_dirs: Vec<String>,
    /// The npm packages that it extends, whose options cannot be seen.
    pub packages: Vec<String>,
    /// The repository files that it is made of.
    pub chain: Vec<FileId>,
    pub problems: Vec<BlindSpot>,
    /// Its `ts-node` section.
    pub ts_node: Map<String, Value>,
    files: Option<Vec<String>>,
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    /// Sorted.
    pub(super) references: Vec<FileId>,
    members: OnceLock<Globs>,
}

impl Tsconfig {
    /// The best `paths` pattern for a specifier, and the repository paths that it gives, in order.
    pub(crate) fn map_path(&self, specifier: &str) -> Option<(&str, Vec<String>)> {
        let (pattern, targets) = self.paths.best(specifier)?;
        let base = self.base_url.as_deref().unwrap_or(path::parent(&self.paths.source));
        Some((pattern, targets.filter_map(|to| self.locate(base, &to)).collect()))
    }

    pub(super) fn is_partly_seen(&self) -> bool {
        !self.problems.is_empty() || !self.packages.is_empty()
    }

    /// The folders that `include` starts from.
    pub(crate) fn included_folders(&self) -> Vec<String> {
        let start = |glob: &String| glob.split('*').next().unwrap_or_default().trim_end_matches('/').to_owned();
        self.include.iter().flatten().map(start).collect()
    }

    fn locate(&self, folder: &str, written: &str) -> Option<String> {
        match written.strip_prefix("${configDir}") {
            Some(rest) => path::join(path::parent(&self.path), rest),
            None => path::join(folder, written),
        }
    }

    fn included(&self) -> impl Iterator<Item = &str> {
        let everything = (self.include.is_none() && self.files.is_none()).then(|| path::parent(&self.path));
        self.include.iter().flatten().map(String::as_str).chain(everything)
    }

    /// Each file that it includes starts with one of these.
    pub(super) fn member_starts(&self) -> impl Iterator<Item = &str> {
        let fixed = self.included().map(|glob| glob.split(['*', '?']).next().unwrap_or_default().trim_end_matches('/'));
        fixed.chain(self.files.iter().flatten().map(String::as_str))
    }

    pub(super) fn includes(&self, file: &str) -> bool {
        let members = self.members.get_or_init(|| {
            let excluded = self.exclude.iter().flatten().map(|glob| ("!", glob.as_str()));
            let globs = self.included().map(|glob| ("", glob)).chain(excluded).flat_map(|(sign, glob)| {
                let glob = extglob::escape(glob).replace(r"\*", "*").replace(r"\?", "?");
                [format!("{sign}{glob}"), format!("{sign}{}", path::child(&glob, "**"))]
            });
            Globs::runner(&globs.collect::<Vec<_>>()).unwrap_or_default()
        });
        members.matches(file) || self.files.iter().flatten().any(|listed| listed == file)
    }

    /// Lays one file of the chain, which is in `folder`, over what it extends.
    fn apply(&mut self, folder: &str, Layer { json, paths: path_map, .. }: &Layer) {
        self.paths = path_map.as_ref().unwrap_or(&self.paths).clone();
        let paths = |this: &Self, value: &Value| -> Vec<String> {
            json::strings(value).into_iter().filter_map(|written| this.locate(folder, written)).collect()
        };
        for (name, value) in json["compilerOptions"].as_object().into_iter().flatten() {
            match name.as_str() {
                "baseUrl" => self.base_url = paths(self, value).pop(),
                "outDir" => self.out_dir = paths(self, value).pop(),
                "rootDir" => self.root_dir = paths(self, value).pop(),
                "rootDirs" => self.root_dirs = paths(self, value),
                _ => {}
            }
            self.options.insert(name.clone(), value.clone());
        }
        self.ts_node.extend(json["ts-node"].as_object().cloned().unwrap_or_default());
        self.files = json.get("files").map(|value| paths(self, value)).or(self.files.take());
        self.include = json.get("include").map(|value| paths(self, value)).or(self.include.take());
        self.exclude = json.get("exclude").map(|value| paths(self, value)).or(self.exclude.take());
    }
}

/// One file of a chain, read once for all that extend it.
struct Layer {
    /// Less `paths`.
    json: Value,
    paths: Option<Arc<PathMap>>,
    problem: Option<BlindSpot>,
}

/// The *family* of a folder is its nearest configuration, and all that this references.
pub(crate) struct Tsconfigs {
    files: Arc<Files>,
    workspaces: Arc<Workspaces>,
    by_folder: FxHashMap<String, (FileId, OnceLock<Arc<Tsconfig>>)>,
    layers: Mutex<FxHashMap<FileId, Arc<Layer>>>,
    loaded: Mutex<FxHashMap<FileId, Arc<Tsconfig>>>,
    references: OnceLock<References>,
    chained: OnceLock<FxHashSet<FileId>>,
}

/// Whether a file is named as TypeScript configurations are.
pub(crate) fn is_tsconfig(path: &str) -> bool {
    let name = path::file_name(path);
    name.ends_with(".json") && (name.starts_with("tsconfig") || name.starts_with("jsconfig"))
}

impl Tsconfigs {
    pub(crate) fn new(files: Arc<Files>, workspaces: Arc<Workspaces>) -> Self {
        let mut by_folder = FxHashMap::default();
        // In path order, so that tsconfig.json replaces a jsconfig.json beside it.
        for file in files.snapshot.files() {
            let at = files.snapshot.path(file);
            if at.ends_with("sconfig.json") && matches!(path::file_name(at), "tsconfig.json" | "jsconfig.json") {
                by_folder.insert(path::parent(at).to_owned(), (file, OnceLock::new()));
            }
        }
        let (layers, loaded, references, chained) = Default::default();
        Self { files, workspaces, by_folder, layers, loaded, references, chained }
    }

    /// The nearest configuration at or above `folder`.
    pub(crate) fn nearest(&self, folder: &str) -> Option<&Arc<Tsconfig>> {
        let (file, config) = upwards(folder).find_map(|folder| self.by_folder.get(folder))?;
        Some(config.get_or_init(|| self.load(*file)))
    }

    /// The families of all of `folders`, nearest members first. This can be as long as the repository has packages.
    pub(crate) fn families<'f>(&self, folders: impl IntoIterator<Item = &'f str>) -> Vec<&Tsconfig> {
        let mut seen = FxHashSet::default();
        let nearest = folders.into_iter().filter_map(|folder| self.nearest(folder));
        let mut members: Vec<&Tsconfig> = nearest.filter(|it| seen.insert(it.file)).map(Arc::as_ref).collect();
        let mut next = 0;
        while let Some(&member) = members.get(next) {
            let new = member.references.iter().filter(|&&file| seen.insert(Some(file)));
            members.extend(new.filter_map(|&file| self.references().get(file)));
            next += 1;
        }
        members
    }

    /// The members of a folder's family that have a problem, or extend an npm package.
    pub(crate) fn partly_seen(&self, folder: &str) -> SmallVec<[&Tsconfig; 2]> {
        match self.nearest(folder) {
            Some(nearest) if !nearest.references.is_empty() => self.references().partly_seen(nearest).collect(),
            nearest => nearest.map(Arc::as_ref).filter(|it| it.is_partly_seen()).into_iter().collect(),
        }
    }

    fn references(&self) -> &References {
        let snapshot = &self.files.snapshot;
        let named = || snapshot.files().filter(|&file| is_tsconfig(snapshot.path(file)));
        self.references.get_or_init(|| References::new(named(), |file| self.load(file)))
    }

    /// The `tsconfig*.json` files in a folder.
    pub(crate) fn beside(&self, folder: &str) -> impl Iterator<Item = Arc<Tsconfig>> {
        let snapshot = &self.files.snapshot;
        let files = snapshot.starting_with(&path::child(folder, "tsconfig"));
        files.filter(|&file| is_tsconfig(snapshot.path(file))).map(|file| self.load(file))
    }

    /// The configurations that may govern a file: those of its family that include it, else the nearest.
    pub(crate) fn governing(&self, file: &str) -> SmallVec<[&Tsconfig; 2]> {
        self.claims(file).unwrap_or_else(|nearest| smallvec::smallvec![nearest])
    }

    /// The same, but an error with the nearest if that has references, and neither it nor they include the file.
    pub(crate) fn claims(&self, file: &str) -> Result<SmallVec<[&Tsconfig; 2]>, &Tsconfig> {
        match self.nearest(path::parent(file)) {
            Some(nearest) if !nearest.references.is_empty() => {
                Some(self.references().including(nearest, file)).filter(|all| !all.is_empty()).ok_or(&**nearest)
            }
            nearest => Ok(nearest.map(Arc::as_ref).into_iter().collect()),
        }
    }

    /// Every configuration that resolution can come to read, in path order.
    pub(crate) fn all(&self) -> &[Arc<Tsconfig>] {
        &self.references().all
    }

    /// Whether any of them is made of this file.
    pub(crate) fn is_chained(&self, file: FileId) -> bool {
        self.chained.get_or_init(|| self.all().iter().flat_map(|it| &it.chain).copied().collect()).contains(&file)
    }

    pub(crate) fn load(&self, file: FileId) -> Arc<Tsconfig> {
        if let Some(loaded) = lock(&self.loaded).get(&file) {
            return loaded.clone();
        }
        let mut config =
            Tsconfig { path: self.files.snapshot.path(file).into(), file: Some(file), ..Tsconfig::default() };
        self.extend(&mut config, file, &mut Vec::new());
        let own = self.layer(file);
        let references = own.json["references"].as_array().into_iter().flatten().filter_map(|r| r["path"].as_str());
        let located = references.filter_map(|written| path::join(path::parent(&config.path), written));
        config.references = located.filter_map(|path| self.find(&path)).filter(|&other| other != file).collect();
        config.references.sort_unstable();
        lock(&self.loaded).entry(file).or_insert(Arc::new(config)).clone()
    }

    fn layer(&self, file: FileId) -> Arc<Layer> {
        if let Some(layer) = lock(&self.layers).get(&file) {
            return layer.clone();
        }
        let at = self.files.snapshot.path(file);
        let text = self.files.text(self.files.find(at).unwrap_or(file));
        let (mut json, problem) =
            match json::parse(if text.trim().is_empty() { "{}" } else { &text }, RepeatedKeys::LastWins) {
                Ok(json) => (json, None),
                Err(error) => (Value::Null, Some(BlindSpot::new(at, error.line, Gap::Syntax(error.message)))),
            };
        let options = json.get_mut("compilerOptions").and_then(Value::as_object_mut);
        let paths = options.and_then(|it| it.shift_remove("paths")).map(|paths| Arc::new(PathMap::new(at, &paths)));
        lock(&self.layers).entry(file).or_insert(Arc::new(Layer { json, paths, problem })).clone()
    }

    /// Applies `file` and what it extends to `config`.
    fn extend(&self, config: &mut Tsconfig, file: FileId, stack: &mut Vec<FileId>) {
        let at = self.files.snapshot.path(file);
        if stack.contains(&file) || config.chain.len() >= MAX_CHAIN {
            return config.problems.push(BlindSpot::new(at, None, Gap::EndlessExtends));
        }
        let layer = self.layer(file);
        config.chain.push(self.files.find(at).unwrap_or(file));
        config.problems.extend(layer.problem.clone());
        stack.push(file);
        for written in json::strings(&layer.json["extends"]) {
            match self.find_base(path::parent(at), written) {
                Ok(base) => self.extend(config, base, stack),
                Err(Some(package)) => config.packages.push(package),
                Err(None) => config.problems.push(BlindSpot::new(at, None, Gap::MissingBase(written.into()))),
            }
        }
        stack.pop();
        config.apply(path::parent(at), &layer);
    }

    /// The file that `extends` names; else the npm package that it is in, if any.
    fn find_base(&self, folder: &str, written: &str) -> Result<FileId, Option<String>> {
        let written = written.rsplit_once("node_modules/").map_or(written, |(_, installed)| installed);
        if written.starts_with('.') {
            return path::join(folder, written).and_then(|path| self.find(&path)).ok_or(None);
        }
        let (name, subpath) = split_package(written).ok_or(None)?;
        let package = self.workspaces.named(name, folder).pop().ok_or_else(|| Some(name.to_owned()))?;
        let manifest = self.files.manifest(&package).ok_or(None)?;
        let exported = &manifest.json["exports"][format!(".{subpath}")];
        let entry = manifest.json["tsconfig"].as_str().filter(|_| subpath.is_empty());
        let candidates = [exported.as_str(), exported["default"].as_str(), entry, Some(subpath)];
        candidates.into_iter().flatten().find_map(|inside| self.find(&path::join(&package, inside)?)).ok_or(None)
    }

    /// The file that a path names, with or without `.json`, or as its folder.
    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        let files = &self.files;
        files
            .find(path)
            .or_else(|| files.find(&format!("{path}.json")))
            .or_else(|| files.find_in(path, "tsconfig.json"))
    }
}
