//! Resolves a repository path by table lookup: extensions, `.js` naming `.ts`, index files and links.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::{Request, Resolver, Target, Targets, split_package};
use crate::basics::path::{self, child};
use crate::settings::roles;
use crate::snapshot::{FileId, FileKind, Snapshot};
use crate::syntax::Dialect;

pub(super) type Found = SmallVec<[FileId; 2]>;

/// Scripts that run, by their path without its extension. JSON files too: `./limits` is `limits.json` before
/// `limits.ts` to Node.js, and to Jest as NestJS sets it up.
pub(super) struct Stems(FxHashMap<Box<str>, Found>);

impl Stems {
    pub(super) fn new(snapshot: &Snapshot) -> Self {
        let mut stems = FxHashMap::<Box<str>, Found>::default();
        stems.reserve(snapshot.len());
        for file in snapshot.files() {
            let at = snapshot.path(file);
            let script = split_script(at).filter(|_| !roles::is_declaration(at));
            if let Some(stem) = script.map(|(stem, _)| stem).or(at.strip_suffix(".json")) {
                stems.entry(stem.into()).or_default().push(file);
            }
        }
        Self(stems)
    }
}

pub(super) fn split_script(path: &str) -> Option<(&str, &str)> {
    let dot = path.bytes().rposition(|byte| byte == b'.')?;
    Dialect::of_extension(&path[dot + 1..]).map(|_| (&path[..dot], &path[dot + 1..]))
}

/// Whether an import that ends in `written` can mean a file that ends in `actual`.
fn can_name(written: &str, actual: &str) -> bool {
    written == actual
        || matches!(
            (written, actual),
            ("js", "ts" | "tsx" | "jsx") | ("jsx", "tsx" | "ts") | ("mjs", "mts") | ("cjs", "cts")
        )
}

impl Resolver {
    /// The scripts named `stem` plus an extension.
    pub(super) fn scripts(&self, stem: &str) -> impl Iterator<Item = FileId> + use<'_> {
        let stems = self.stems.get_or_init(|| Stems::new(&self.files.snapshot));
        stems.0.get(stem).into_iter().flatten().copied()
    }

    /// The one script that a specifier such as `../a/b.js` names, where no setting can alter that. Most imports end here.
    pub(super) fn plain_relative(&self, request: &Request, specifier: &str) -> Option<FileId> {
        let (mut folder, mut rest) = (request.folder, specifier.strip_prefix("./").unwrap_or(specifier));
        while let Some(after) = rest.strip_prefix("../") {
            (folder, rest) = ((!folder.is_empty()).then(|| path::parent(folder))?, after);
        }
        let alters = |lookup: &super::Lookup| {
            !lookup.extensions.is_empty() || lookup.is_for_browser() || lookup.rewritings(specifier).next().is_some()
        };
        if rest.len() == specifier.len() || request.types || request.scope.all().any(alters) {
            return None;
        }
        let snapshot = &*self.files.snapshot;
        let path = [folder, if folder.is_empty() { "" } else { "/" }, rest].concat();
        let (stem, written) = split_script(&path).unwrap_or((&path, ""));
        let mut scripts = self.scripts(stem);
        let file = scripts.next().filter(|&file| scripts.next().is_none() && snapshot.kind(file) != FileKind::Link)?;
        let is_named = match written {
            "" => !rest.ends_with('/') && snapshot.find(&path).is_none(),
            _ => can_name(written, &snapshot.path(file)[stem.len() + 1..]),
        };
        is_named.then_some(file)
    }

    /// The files that `path` can name. Runners try extensions in different orders, so every script counts.
    pub(crate) fn probe(&self, path: &str) -> Found {
        let snapshot = &*self.files.snapshot;
        let mut found = self.probe_literally(path);
        if found.is_empty()
            && let Some(real) = self.files.real_path(path).filter(|real| real != path)
        {
            found = self.probe_literally(&real);
        }
        found.retain(|file| match snapshot.kind(*file) {
            FileKind::Link => self.files.find(snapshot.path(*file)).map(|real| *file = real).is_some(),
            _ => true,
        });
        if found.is_empty() {
            found.extend(self.files.submodule_at(path));
        }
        found
    }

    fn probe_literally(&self, path: &str) -> Found {
        let snapshot = &*self.files.snapshot;
        if let Some((stem, written)) = split_script(path) {
            let named = |file: &FileId| can_name(written, &snapshot.path(*file)[stem.len() + 1..]);
            let found: Found = self.scripts(stem).filter(named).collect();
            if !found.is_empty() {
                return found;
            }
        }
        // A file without an extension is more often a shell script beside the module than the module.
        let exact = snapshot.find(path).filter(|&file| snapshot.kind(file) != FileKind::Link);
        if exact.is_some() && !path::extension(path).is_empty() {
            return exact.into_iter().collect();
        }
        let found: Found = exact.into_iter().chain(self.scripts(path)).collect();
        if !found.is_empty() {
            return found;
        }
        snapshot.find(&[path, ".node"].concat()).into_iter().collect()
    }

    /// Like [`Self::probe`], with the runner's own extensions, and declaration files where types are wanted.
    fn probe_for(&self, request: &Request, path: &str) -> Found {
        let mut found = self.probe(path);
        let extensions = request.scope.all().flat_map(|lookup| &lookup.extensions);
        found.extend(extensions.filter_map(|extension| self.files.find(&format!("{path}.{extension}"))));
        if request.types {
            found.extend(self.declarations(path));
        }
        found
    }

    fn declarations(&self, path: &str) -> impl Iterator<Item = FileId> {
        let stem = split_script(path).map_or(path, |(stem, _)| stem);
        ["d.ts", "d.mts", "d.cts"].into_iter().filter_map(move |kind| self.files.find(&[stem, ".", kind].concat()))
    }

    /// What tracked file or folder `path` names; nothing if there is none.
    pub(super) fn tracked(&self, request: &Request, path: &str, folder_only: bool) -> Targets {
        let found = if folder_only || path.is_empty() { Found::new() } else { self.probe_for(request, path) };
        let snapshot = &self.files.snapshot;
        let runs = |file: &FileId| !roles::is_declaration(snapshot.path(*file));
        let mut targets: Targets = found.iter().copied().map(Target::File).collect();
        if !request.types && !found.iter().all(runs) {
            targets.retain(|target| matches!(target, Target::File(file) if runs(file)));
        }
        if !found.iter().any(runs)
            && let Some(folder) = self.files.real_path(path)
        {
            targets.extend(match self.files.manifest(&folder) {
                Some(manifest) => self.main_entries(request, manifest),
                None => self.index(request, &folder),
            });
        }
        targets
    }

    pub(super) fn index(&self, request: &Request, folder: &str) -> Targets {
        self.probe_for(request, &child(folder, "index")).into_iter().map(Target::File).collect()
    }

    /// All that `path` can stand for, tracked or not; nothing if it is missing.
    pub(super) fn at_path(&self, request: &Request, path: &str, folder_only: bool) -> Targets {
        let tracked = self.tracked(request, path, folder_only);
        if !tracked.is_empty() {
            return tracked;
        }
        let Some(real) = self.files.real_path(path) else { return tracked };
        if let Some((_, installed)) = real.rsplit_once("node_modules/") {
            return split_package(installed).map(|_| self.package(request, installed)).unwrap_or_default();
        }
        let component = || ["vue", "svelte"].iter().find_map(|kind| self.files.find(&format!("{real}.{kind}")));
        match self.files.submodule_at(&real).or_else(component) {
            Some(file) => smallvec![Target::File(file)],
            None => {
                let sources = self.build_output(request, &real);
                if !sources.is_empty() {
                    request.note_output(&real);
                }
                sources
            }
        }
    }

    /// Whether only types are declared at `path`, so that importing it loads nothing.
    pub(super) fn only_declares(&self, path: &str) -> bool {
        (roles::is_declaration(path) && self.files.find(path).is_some())
            || self.declarations(path).next().is_some()
            || self.declarations(&child(path, "index")).next().is_some()
    }
}
