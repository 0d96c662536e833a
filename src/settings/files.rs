//! The snapshot as detection reads it: every read is recorded, and a failed one is kept for the caller.

use std::borrow::Cow;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};

use super::consulted::Consulted;
use super::manifest::{self, Manifest};
use crate::basics::error::{Problem, problem};
use crate::basics::path;
use crate::basics::path::{child, is_installed, upwards};
use crate::basics::prefixes::Prefixes;
use crate::cache::{Cache, Key};
use crate::snapshot::{FileId, FileKind, Snapshot};

const MAX_LINKS: usize = 40;
/// The longest target that a file system stores.
const MAX_LINK_BYTES: u64 = 4096;
/// For a manifest, a tsconfig or any other file of settings.
pub(crate) const MAX_SETTINGS_MEBIBYTES: u64 = 4;

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// `path` with every link in it replaced by its target. `None` for a loop, or a link that leaves the repository.
pub(crate) fn follow_links(snapshot: &Snapshot, path: &str) -> Result<Option<String>> {
    let mut real = path.to_owned();
    for _ in 0..MAX_LINKS {
        let link = upwards(&real).filter_map(|part| snapshot.find(part)).find(|&f| snapshot.kind(f) == FileKind::Link);
        let Some(link) = link else { return Ok(Some(real)) };
        if snapshot.size(link)? > MAX_LINK_BYTES {
            break;
        }
        let (at, target) = (snapshot.path(link), String::from_utf8_lossy(&snapshot.read(link)?).into_owned());
        match path::join(path::parent(at), &format!("{}{}", target.trim_end(), &real[at.len()..])) {
            Some(next) if !target.starts_with('/') => real = next,
            _ => break,
        }
    }
    Ok(None)
}

/// The bytes of a file of settings, which is refused by name if it is too large.
pub(crate) fn read_settings(snapshot: &Snapshot, file: FileId) -> Result<Vec<u8>> {
    if snapshot.size(file)? > MAX_SETTINGS_MEBIBYTES << 20 {
        let cause =
            format!("{} is larger than {MAX_SETTINGS_MEBIBYTES} MiB, the limit for settings", snapshot.path(file));
        return Err(problem(cause, "run every test, and move the bulk of it to another file"));
    }
    snapshot.read(file)
}

/// A question about a file's bytes. Its answers are cached under its name.
#[derive(Clone, Copy)]
pub(crate) struct Mark(pub &'static str, pub fn(&[u8]) -> bool);

pub(crate) struct Files {
    pub snapshot: Arc<Snapshot>,
    /// By folder, each parsed when first asked for.
    manifests: FxHashMap<String, OnceLock<Manifest>>,
    pub links: Vec<FileId>,
    link_paths: Prefixes,
    pub cache: Arc<Cache>,
    has_submodules: bool,
    /// Some `node_modules` folder is tracked.
    pub has_installed: bool,
    read: Mutex<FxHashSet<FileId>>,
    /// The files of which only this was asked, with the answers.
    marks: Mutex<FxHashMap<FileId, Vec<(Mark, bool)>>>,
    listings: Mutex<FxHashMap<Key, Vec<FileId>>>,
    failure: OnceLock<Problem>,
}

impl Files {
    pub(crate) fn new(snapshot: Arc<Snapshot>, cache: Arc<Cache>) -> Self {
        let paths = snapshot.files().map(|file| snapshot.path(file));
        let manifests = paths
            .filter(|path| path.ends_with("package.json") && path::file_name(path) == "package.json")
            .map(|path| (path::parent(path).to_owned(), OnceLock::new()))
            .collect();
        let links: Vec<_> = snapshot.files().filter(|&file| snapshot.kind(file) == FileKind::Link).collect();
        let link_paths = Prefixes::new(links.iter().map(|&link| snapshot.path(link)).enumerate());
        let has_submodules = snapshot.files().any(|file| snapshot.kind(file) == FileKind::Submodule);
        let has_installed = snapshot.files().any(|file| is_installed(snapshot.path(file)));
        Self {
            snapshot,
            manifests,
            links,
            link_paths,
            cache,
            has_submodules,
            has_installed,
            read: Mutex::default(),
            marks: Mutex::default(),
            listings: Mutex::default(),
            failure: OnceLock::new(),
        }
    }

    /// The file's text. Empty if it cannot be read, which [`Self::check`] then reports.
    pub(crate) fn text(&self, file: FileId) -> String {
        lock(&self.read).insert(file);
        let bytes = self.keep_failure(read_settings(&self.snapshot, file));
        String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned()
    }

    /// The text of a file that a configuration imports or reads, which may be data of any size.
    pub(crate) fn text_if_small(&self, file: FileId) -> Option<String> {
        lock(&self.read).insert(file);
        (self.keep_failure(self.snapshot.size(file)) <= MAX_SETTINGS_MEBIBYTES << 20).then(|| self.text(file))
    }

    fn keep_failure<T: Default>(&self, result: Result<T>) -> T {
        result.unwrap_or_else(|error| {
            self.failure.get_or_init(|| {
                error.downcast().unwrap_or_else(|other| Problem {
                    cause: format!("{other:#}"),
                    remedy: "check the repository with `git fsck`".into(),
                })
            });
            T::default()
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.failure.get().map_or(Ok(()), |failure| Err(problem(&failure.cause, &failure.remedy)))
    }

    pub(crate) fn was_read(&self, file: FileId) -> bool {
        lock(&self.read).contains(&file)
    }

    pub(crate) fn consulted_so_far(&self) -> Consulted {
        let (mut read, mut asked) = (Vec::from_iter(lock(&self.read).iter().copied()), Vec::new());
        for (&file, marks) in lock(&self.marks).iter() {
            asked.extend(marks.iter().map(|(Mark(name, _), _)| (file, (*name).to_owned())));
        }
        read.sort_unstable();
        asked.sort_unstable();
        asked.dedup();
        Consulted { read, asked }
    }

    /// For what an earlier run learnt from them.
    pub(super) fn note_read(&self, files: &[FileId]) {
        lock(&self.read).extend(files);
    }

    /// A digest of the paths, and of where the links lead. It covers each file that is looked for and absent.
    pub(crate) fn layout(&self) -> Key {
        let links: Vec<_> = self.links.iter().map(|&link| self.snapshot.blob(link)).collect();
        Key::of((self.snapshot.layout_digest(), links))
    }

    /// The marks that were found to hold so far, sorted.
    pub(crate) fn marked(&self) -> Vec<(FileId, &'static str)> {
        let mut marked = Vec::new();
        for (&file, marks) in lock(&self.marks).iter() {
            marked.extend(marks.iter().filter(|(_, holds)| *holds).map(|(Mark(name, _), _)| (file, *name)));
        }
        marked.sort_unstable();
        marked.dedup();
        marked
    }

    /// The files that `find` gives, which depend on the paths and on `question` alone. Many suites ask the same.
    pub(crate) fn listing(&self, question: impl Hash, find: impl FnOnce() -> Vec<FileId>) -> Vec<FileId> {
        let key = Key::of(question);
        let known = lock(&self.listings).get(&key).cloned();
        known.unwrap_or_else(|| {
            let found = find();
            lock(&self.listings).insert(key, found.clone());
            found
        })
    }

    /// Asks one thing of a file that changes often, such as a test. An edit that keeps the answer keeps the project.
    pub(crate) fn has_mark(&self, file: FileId, mark: Mark) -> bool {
        let is_marked = self.keep_failure(self.is_marked(&self.snapshot, file, mark));
        self.note_mark(file, mark, is_marked);
        is_marked
    }

    pub(super) fn note_mark(&self, file: FileId, mark: Mark, is_marked: bool) {
        lock(&self.marks).entry(file).or_default().push((mark, is_marked));
    }

    pub(super) fn was_marked(&self, file: FileId, name: &str) -> bool {
        lock(&self.marks).get(&file).is_some_and(|marks| marks.iter().any(|&(mark, holds)| holds && mark.0 == name))
    }

    pub(super) fn is_marked(&self, snapshot: &Snapshot, file: FileId, Mark(name, holds): Mark) -> Result<bool> {
        let ask = || Ok(snapshot.size(file)? <= MAX_SETTINGS_MEBIBYTES << 20 && holds(&snapshot.read(file)?));
        self.cache.value(Key::of(("mark", name, snapshot.blob(file))), ask)
    }

    /// Whether all that was learnt of a file also holds of its other bytes in `other`, which has the same paths.
    pub(crate) fn reads_alike(&self, file: FileId, other: &Snapshot) -> bool {
        let holds = |&(mark, answer): &(Mark, bool)| self.is_marked(other, file, mark).is_ok_and(|now| now == answer);
        !self.was_read(file) && lock(&self.marks).get(&file).is_none_or(|marks| marks.iter().all(holds))
    }

    pub(crate) fn real_path<'p>(&self, path: &'p str) -> Option<Cow<'p, str>> {
        if self.link_paths.of(path).is_empty() {
            return Some(path.into());
        }
        self.keep_failure(follow_links(&self.snapshot, path)).map(Cow::Owned)
    }

    /// The file at `path`, through links.
    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        match self.snapshot.find(path) {
            Some(file) if self.snapshot.kind(file) != FileKind::Link => Some(file),
            _ => self.snapshot.find(&self.real_path(path)?),
        }
    }

    /// The submodule that `path` is, or lies in. Its commit stands for every file there.
    pub(crate) fn submodule_at(&self, path: &str) -> Option<FileId> {
        let real = self.has_submodules.then(|| self.real_path(path))??;
        let holder = upwards(&real).find_map(|folder| self.snapshot.find(folder));
        holder.filter(|&file| self.snapshot.kind(file) == FileKind::Submodule)
    }

    pub(crate) fn find_in(&self, folder: &str, name: &str) -> Option<FileId> {
        self.find(&child(folder, name))
    }

    pub(crate) fn manifest(&self, folder: &str) -> Option<&Manifest> {
        let text = || self.find_in(folder, "package.json").map(|file| self.text(file)).unwrap_or_default();
        Some(self.manifests.get(folder)?.get_or_init(|| Manifest::parse(folder, &text())))
    }

    /// The manifests at and above `folder`, nearest first.
    pub(crate) fn manifests_above<'a>(&'a self, folder: &str) -> impl Iterator<Item = &'a Manifest> {
        upwards(folder).filter_map(|folder| self.manifest(folder))
    }

    /// The version range that the nearest manifest declares for a package.
    pub(crate) fn declared(&self, folder: &str, package: &str) -> Option<&str> {
        self.manifests_above(folder).find_map(|manifest| manifest.range_of(package))
    }

    /// The major version of a declared package, where its range, or the catalog that this names, shows it.
    pub(crate) fn major(&self, folder: &str, package: &str) -> Option<u32> {
        let range = self.declared(folder, package)?;
        let Some(catalog) = range.strip_prefix("catalog:") else { return manifest::major(range) };
        let listed = |settings: &serde_json::Value| {
            let unnamed = &settings["catalog"][package];
            let named = &settings["catalogs"][if catalog.is_empty() { "default" } else { catalog }][package];
            manifest::major(named.as_str().or(unnamed.as_str().filter(|_| matches!(catalog, "" | "default")))?)
        };
        match upwards(folder).find_map(|folder| self.find_in(folder, "pnpm-workspace.yaml")) {
            Some(file) => listed(&serde_saphyr::from_str(&self.text(file)).ok()?),
            None => self.manifests_above(folder).find_map(|it| listed(&it.json["workspaces"]).or(listed(&it.json))),
        }
    }

    /// The folders that hold a `package.json`, sorted.
    pub(crate) fn package_folders(&self) -> Vec<&str> {
        let mut folders: Vec<_> = self.manifests.keys().map(String::as_str).filter(|f| !is_installed(f)).collect();
        folders.sort_unstable();
        folders
    }
}
