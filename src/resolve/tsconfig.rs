//! TypeScript configurations: their `extends` chains, and which one governs a file.

use std::sync::{Arc, Mutex, OnceLock};

use rustc_hash::FxHashMap;
use serde_json::{Map, Value};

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
    pub options: Map<String, Value>,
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
    paths_folder: String,
    files: Option<Vec<String>>,
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    references: Vec<FileId>,
    members: OnceLock<Globs>,
}

impl Tsconfig {
    /// The best `paths` pattern for a specifier, and the repository paths that it gives, in order.
    pub(crate) fn map_path(&self, specifier: &str) -> Option<(&str, Vec<String>)> {
        let matches = self.options.get("paths")?.as_object()?.iter().filter_map(|(pattern, targets)| {
            let (rank, star) = match pattern.split_once('*') {
                Some((start, end)) => (start.len(), specifier.strip_prefix(start)?.strip_suffix(end)?),
                None => (pattern == specifier).then_some((usize::MAX, ""))?,
            };
            Some((rank, pattern, targets, star))
        });
        let (_, pattern, targets, star) = matches.rev().max_by_key(|(rank, ..)| *rank)?;
        let base = self.base_url.as_ref().unwrap_or(&self.paths_folder);
        let targets = json::strings(targets).into_iter().filter_map(|to| self.locate(base, &to.replacen('*', star, 1)));
        Some((pattern, targets.collect()))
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

    fn includes(&self, file: &str) -> bool {
        let members = self.members.get_or_init(|| {
            let everything = [path::parent(&self.path).to_owned()];
            let included = self.include.as_deref().unwrap_or(if self.files.is_some() { &[] } else { &everything });
            let excluded = self.exclude.iter().flatten().map(|glob| ("!", glob));
            let globs = included.iter().map(|glob| ("", glob)).chain(excluded).flat_map(|(sign, glob)| {
                let glob = extglob::escape(glob).replace(r"\*", "*").replace(r"\?", "?");
                [format!("{sign}{glob}"), format!("{sign}{}", path::child(&glob, "**"))]
            });
            Globs::runner(&globs.collect::<Vec<_>>()).unwrap_or_default()
        });
        members.matches(file) || self.files.iter().flatten().any(|listed| listed == file)
    }

    /// Lays one file of the chain, which is in `folder`, over what it extends.
    fn apply(&mut self, folder: &str, json: &Value) {
        let paths = |this: &Self, value: &Value| -> Vec<String> {
            json::strings(value).into_iter().filter_map(|written| this.locate(folder, written)).collect()
        };
        for (name, value) in json["compilerOptions"].as_object().into_iter().flatten() {
            match name.as_str() {
                "baseUrl" => self.base_url = paths(self, value).pop(),
                "outDir" => self.out_dir = paths(self, value).pop(),
                "rootDir" => self.root_dir = paths(self, value).pop(),
                "rootDirs" => self.root_dirs = paths(self, value),
                "paths" => self.paths_folder = folder.into(),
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

/// A folder's configuration, then all that this references.
type Family = Vec<Arc<Tsconfig>>;

pub(crate) struct Tsconfigs {
    files: Arc<Files>,
    workspaces: Arc<Workspaces>,
    by_folder: FxHashMap<String, (FileId, OnceLock<Family>)>,
    loaded: Mutex<FxHashMap<FileId, Arc<Tsconfig>>>,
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
        Self { files, workspaces, by_folder, loaded: Mutex::default() }
    }

    /// The nearest configuration at or above `folder`, then all that it references.
    pub(crate) fn family(&self, folder: &str) -> &[Arc<Tsconfig>] {
        let Some((file, family)) = upwards(folder).find_map(|folder| self.by_folder.get(folder)) else { return &[] };
        family.get_or_init(|| {
            let mut members = vec![*file];
            let mut family = Vec::new();
            while let Some(&next) = members.get(family.len()) {
                let config = self.load(next);
                for reference in &config.references {
                    if !members.contains(reference) {
                        members.push(*reference);
                    }
                }
                family.push(config);
            }
            family
        })
    }

    /// The `tsconfig*.json` files in a folder.
    pub(crate) fn beside(&self, folder: &str) -> impl Iterator<Item = Arc<Tsconfig>> {
        let snapshot = &self.files.snapshot;
        let files = snapshot.starting_with(&path::child(folder, "tsconfig"));
        files.filter(|&file| is_tsconfig(snapshot.path(file))).map(|file| self.load(file))
    }

    /// The configurations that may govern a file: those of its family that include it, else the nearest.
    pub(crate) fn governing(&self, file: &str) -> smallvec::SmallVec<[&Tsconfig; 2]> {
        let family = self.family(path::parent(file));
        let claiming = family.iter().filter(|config| family.len() > 1 && config.includes(file));
        let mut governing: smallvec::SmallVec<_> = claiming.map(Arc::as_ref).collect();
        if governing.is_empty() {
            governing.extend(family.first().map(Arc::as_ref));
        }
        governing
    }

    /// The nearest configuration, if it has references and neither it nor they include the file.
    pub(crate) fn unclaimed_by(&self, file: &str) -> Option<&Tsconfig> {
        let family = self.family(path::parent(file));
        (family.len() > 1 && !family.iter().any(|config| config.includes(file))).then(|| &*family[0])
    }

    /// Every configuration that resolution can come to read, in path order.
    pub(crate) fn all(&self) -> Vec<Arc<Tsconfig>> {
        let snapshot = &self.files.snapshot;
        let named = snapshot.files().filter(|&file| is_tsconfig(snapshot.path(file))).map(|file| self.load(file));
        let referenced = self.by_folder.keys().flat_map(|folder| self.family(folder)).cloned();
        let mut all: Vec<_> = named.chain(referenced).collect();
        all.sort_by(|a, b| a.path.cmp(&b.path));
        all.dedup_by(|a, b| a.path == b.path);
        all
    }

    pub(crate) fn load(&self, file: FileId) -> Arc<Tsconfig> {
        if let Some(loaded) = lock(&self.loaded).get(&file) {
            return loaded.clone();
        }
        let mut config = Tsconfig { path: self.files.snapshot.path(file).into(), ..Tsconfig::default() };
        let json = self.extend(&mut config, file, &mut Vec::new());
        let references = json["references"].as_array().into_iter().flatten().filter_map(|r| r["path"].as_str());
        let located = references.filter_map(|written| path::join(path::parent(&config.path), written));
        config.references = located.filter_map(|path| self.find(&path)).collect();
        lock(&self.loaded).entry(file).or_insert(Arc::new(config)).clone()
    }

    /// Applies `file` and what it extends to `config`, and returns the file's own content.
    fn extend(&self, config: &mut Tsconfig, file: FileId, stack: &mut Vec<FileId>) -> Value {
        let at = self.files.snapshot.path(file);
        if stack.contains(&file) || config.chain.len() >= MAX_CHAIN {
            config.problems.push(BlindSpot::new(at, None, Gap::EndlessExtends));
            return Value::Null;
        }
        let real = self.files.find(at).unwrap_or(file);
        config.chain.push(real);
        let text = self.files.text(real);
        let text = if text.trim().is_empty() { "{}" } else { &text };
        let json = json::parse(text, RepeatedKeys::LastWins).unwrap_or_else(|error| {
            config.problems.push(BlindSpot::new(at, error.line, Gap::Syntax(error.message)));
            Value::Null
        });
        stack.push(file);
        for written in json::strings(&json["extends"]) {
            match self.find_base(path::parent(at), written) {
                Ok(base) => drop(self.extend(config, base, stack)),
                Err(Some(package)) => config.packages.push(package),
                Err(None) => config.problems.push(BlindSpot::new(at, None, Gap::MissingBase(written.into()))),
            }
        }
        stack.pop();
        config.apply(path::parent(at), &json);
        json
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
