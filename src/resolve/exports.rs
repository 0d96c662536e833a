//! Matches `exports` and `imports` maps with oxc_resolver, once for each set of conditions that a map tells apart.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::{FileMetadata, FileSystem, ResolveError, ResolveOptions, ResolverGeneric};
use serde_json::{Value, json};

use crate::settings::manifest::Manifest;

const PACKAGE: &str = "/package";
/// The folder in which a bare target of `imports` is made to land.
const BARE: &str = "__bare__";

/// Where a map sends a specifier.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Entry {
    /// From the package's folder. It need not exist: it may be build output.
    Path(String),
    Specifier(String),
}

/// A package in which every file exists, so that the resolver names targets that have not been built.
#[derive(Default)]
struct PackageView(String);

impl FileSystem for PackageView {
    fn new() -> Self {
        Self::default()
    }

    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.read_to_string(path).map(String::into_bytes)
    }

    fn read_to_string(&self, path: &Path) -> io::Result<String> {
        if path == Path::new(PACKAGE).join("package.json") {
            Ok(self.0.clone())
        } else {
            Err(io::ErrorKind::NotFound.into())
        }
    }

    fn metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        let is_folder = Path::new(PACKAGE).starts_with(path);
        Ok(FileMetadata::new(!is_folder, is_folder, false))
    }

    fn symlink_metadata(&self, path: &Path) -> io::Result<FileMetadata> {
        self.metadata(path)
    }

    fn read_link(&self, path: &Path) -> Result<PathBuf, ResolveError> {
        Err(ResolveError::PathNotSupported(path.into()))
    }

    fn canonicalize(&self, path: &Path) -> io::Result<PathBuf> {
        Ok(path.into())
    }
}

fn options(condition_names: Vec<String>) -> ResolveOptions {
    ResolveOptions {
        cwd: Some(PACKAGE.into()),
        condition_names,
        modules: Vec::new(),
        symlinks: false,
        node_path: false,
        builtin_modules: true,
        ..ResolveOptions::default()
    }
}

/// The maps of one package, with a resolver for each set of conditions.
pub(super) struct Maps(Vec<(Arc<[String]>, ResolverGeneric<PackageView>)>);

impl Maps {
    pub(super) fn new(manifest: &Manifest) -> Self {
        let mut view =
            json!({ "name": "self", "exports": manifest.json["exports"], "imports": manifest.json["imports"] });
        let mut sets = vec![Vec::new()];
        for field in ["exports", "imports"] {
            prepare(&mut view[field], &mut Vec::new(), &mut sets);
        }
        let first = ResolverGeneric::new_with_file_system(PackageView(view.to_string()), options(Vec::new()));
        Self(sets.into_iter().map(|set| (set.as_slice().into(), first.clone_with_options(options(set)))).collect())
    }

    /// Every entry for a subpath (`""`, `/a`) or an import (`#a`), with the conditions that lead to it.
    pub(super) fn entries(&self, key: &str) -> impl Iterator<Item = (&[String], Entry)> {
        let specifier = if key.starts_with('#') { key.to_owned() } else { format!("self{key}") };
        self.0.iter().filter_map(move |(conditions, resolver)| {
            let resolved = resolver.resolve(PACKAGE, &specifier).ok()?;
            let inside = resolved.path().strip_prefix(PACKAGE).ok()?.to_string_lossy().replace('\\', "/");
            let entry = match inside.strip_prefix(BARE) {
                Some(bare) => Entry::Specifier(bare.trim_start_matches('/').into()),
                None => Entry::Path(inside),
            };
            Some((&**conditions, entry))
        })
    }
}

/// Collects the conditions on the way to each target, and turns bare targets into paths.
fn prepare(map: &mut Value, conditions: &mut Vec<String>, sets: &mut Vec<Vec<String>>) {
    match map {
        Value::String(target) => {
            if !target.starts_with(['.', '/']) {
                *target = format!("./{BARE}/{target}");
            }
            if !sets.contains(conditions) {
                sets.push(conditions.clone());
            }
        }
        Value::Array(fallbacks) => fallbacks.iter_mut().for_each(|fallback| prepare(fallback, conditions, sets)),
        Value::Object(branches) => {
            for (key, branch) in branches {
                let depth = conditions.len();
                if !key.starts_with(['.', '#']) && key != "default" {
                    conditions.push(key.clone());
                }
                prepare(branch, conditions, sets);
                conditions.truncate(depth);
            }
        }
        _ => {}
    }
}
