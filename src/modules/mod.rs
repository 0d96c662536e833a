//! Finds the modules that tests can load, with their facts and what each of their specifiers names.
//!
//! Invariant: a [`Module`] depends on its own bytes, on the project's paths and settings, and on no other module but
//! those whose constants or types it compiles in. So it is made on first use, and shared between snapshots that differ elsewhere.

mod analyzer;
mod compiled_types;
mod keepsake;
mod kept;
mod mocks;
mod paths;
mod patterns;
mod resolve;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

pub(crate) use self::analyzer::Analyzer;
pub(crate) use self::keepsake::Keepsake;
use self::kept::Kept;
pub(crate) use self::paths::{Entry, Named, OpenLoad, ReachedLoad, Read};
pub(crate) use self::resolve::jsx_factories;
use crate::cache::Record;
use crate::facts::{Facts, Layer, NodeHash, Request, RequestFlags, RequestId, RequestKind};
use crate::project::Project;
use crate::resolve::Target;
use crate::snapshot::{FileId, Snapshot};
use crate::suites::Test;

/// When a request's target is loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Timing {
    /// With the module that names it.
    Static,
    /// When the code that names it runs.
    Lazy,
    /// Never, but a class's heritage may be declared there.
    Heritage,
    /// Never. It is not even resolved.
    Never,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Resolved {
    pub timing: Timing,
    pub targets: SmallVec<[Target; 1]>,
}

impl Resolved {
    /// An unbuilt workspace stands for hundreds of packages and folders, in a sorted list. This gives only its ends.
    pub(crate) fn distinct_targets(&self) -> impl Iterator<Item = &Target> {
        let end = self.targets.iter().position(|it| matches!(it, Target::Package(_) | Target::Folder(_)));
        let (start, rest) = self.targets.split_at(end.map_or(self.targets.len(), |at| at + 1));
        debug_assert!(files_of(rest).next().is_none());
        start.iter().chain(rest.last())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Module {
    pub file: FileId,
    #[serde(skip)]
    record: Record,
    /// As its facts say, for passes over all modules that need nothing else of them.
    pub is_unparsed: bool,
    /// By request.
    pub requests: Vec<Resolved>,
    /// Files in `__mocks__` that may stand in for a request's target.
    pub mocks: Vec<(RequestId, FileId)>,
    /// The JSX runtimes that its elements may call.
    pub jsx_runtimes: Vec<Target>,
    /// Making one of its elements runs no component.
    pub has_inert_jsx: bool,
    pub named: Named,
    /// The files of other modules, by how this one needs them.
    edges: Vec<(FileId, Follow)>,
}

/// Which edges between modules to take. Each includes those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Follow {
    Static,
    /// Loads of any timing, and mocks.
    Imports,
    /// Entry points too: all that may run.
    Runtime,
    /// Heritage too: all that the linker needs.
    Link,
    /// All type imports too.
    Types,
}

impl Module {
    pub(crate) fn facts(&self) -> Facts<'_> {
        Facts::decode(&self.record)
    }

    /// Static ones come first, in the order in which they load. Type imports need [`Modules::type_imports`].
    pub(crate) fn dependencies(&self, follow: Follow) -> impl Iterator<Item = FileId> + '_ {
        self.edges.iter().filter(move |(_, needed)| *needed <= follow).map(|(file, _)| *file)
    }

    /// The files that may be loaded or run later, or in place of others.
    pub(crate) fn late_dependencies(&self) -> impl Iterator<Item = FileId> + '_ {
        self.edges
            .iter()
            .filter(|(_, needed)| matches!(needed, Follow::Imports | Follow::Runtime))
            .map(|(file, _)| *file)
    }

    /// The targets of its own `export *` declarations.
    pub(crate) fn star_targets(&self) -> impl Iterator<Item = &Target> {
        let is_star = |it: &Request| it.flags.contains(RequestFlags::STAR) && it.kind == RequestKind::DECLARED;
        let requests = self.facts().requests.iter().zip(&self.requests);
        requests.filter(move |(request, _)| is_star(request)).flat_map(|(_, resolved)| &resolved.targets)
    }

    /// The requests that load with the module, in that order: declarations are hoisted above any `require`.
    pub(crate) fn static_requests(&self) -> Vec<RequestId> {
        resolve::static_order(&self.facts(), &self.requests)
    }
}

/// The modules of one snapshot.
pub(crate) struct Modules {
    pub project: Project,
    /// The files that tests and their runners lead to, once that is known.
    pub tested: OnceLock<FixedBitSet>,
    pub reached_loads: OnceLock<Vec<ReachedLoad>>,
    analyzer: Arc<Analyzer>,
    by_file: Vec<OnceLock<Arc<Module>>>,
    without_paths: Vec<OnceLock<Box<Module>>>,
    type_imports: Vec<OnceLock<Arc<[Target]>>>,
    /// Shared by the snapshots that resolve alike.
    lineage: Arc<()>,
    kept: Arc<Kept>,
}

impl Modules {
    pub(crate) fn new(project: Project, analyzer: Arc<Analyzer>) -> Self {
        let files = project.snapshot().len();
        let (by_file, type_imports) = (vec![OnceLock::new(); files], vec![OnceLock::new(); files]);
        Self {
            kept: Arc::new(Kept::find(&project)),
            project,
            tested: OnceLock::new(),
            reached_loads: OnceLock::new(),
            analyzer,
            without_paths: by_file.iter().map(|_| OnceLock::new()).collect(),
            by_file,
            type_imports,
            lineage: Arc::new(()),
        }
    }

    /// The modules of another snapshot, keeping all that its differences cannot have changed.
    pub(crate) fn moved_to(&self, snapshot: Arc<Snapshot>) -> Result<Self> {
        let Some(project) = self.project.reuse_for(snapshot.clone()) else {
            let project = Project::load(snapshot, self.project.config().clone(), self.analyzer.cache.clone())?;
            return Ok(Self::new(project, self.analyzer.clone()));
        };
        let (mut by_file, mut type_imports) = (self.by_file.clone(), self.type_imports.clone());
        let differs = |&file: &FileId| snapshot.blob(file) != self.snapshot().blob(file);
        let is_stale =
            |file: &FileId| differs(file) || self.get(*file).is_some_and(|it| it.named.consulted.iter().any(differs));
        for file in snapshot.files().filter(is_stale) {
            (by_file[file.index()], type_imports[file.index()]) = (OnceLock::new(), OnceLock::new());
        }
        Ok(Self {
            project,
            tested: OnceLock::new(),
            reached_loads: OnceLock::new(),
            analyzer: self.analyzer.clone(),
            without_paths: by_file.iter().map(|_| OnceLock::new()).collect(),
            by_file,
            type_imports,
            lineage: self.lineage.clone(),
            kept: self.kept.clone(),
        })
    }

    /// Whether the two have the same paths and settings, so that equal bytes make equal modules.
    pub(crate) fn resolves_like(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.lineage, &other.lineage)
    }

    pub(crate) fn snapshot(&self) -> &Snapshot {
        self.project.snapshot()
    }

    pub(crate) fn path(&self, file: FileId) -> &str {
        self.snapshot().path(file)
    }

    /// A module that was loaded or explored before.
    pub(crate) fn get(&self, file: FileId) -> Option<&Module> {
        self.by_file[file.index()].get().map(|module| &**module)
    }

    /// The modules of `files`, which must have been explored.
    pub(crate) fn each<'m>(&'m self, files: &FixedBitSet) -> impl Iterator<Item = &'m Module> {
        files.ones().filter_map(|index| self.get(FileId::new(index)))
    }

    pub(crate) fn load(&self, file: FileId) -> Result<&Module> {
        if let Some(module) = self.get(file) {
            return Ok(module);
        }
        let facts = self.analyzer.facts(self.snapshot(), file)?;
        let recalled = self.kept.recall(self.snapshot(), file, &facts);
        let module = recalled.unwrap_or_else(|| resolve::resolve_module(self, file, facts));
        Ok(self.by_file[file.index()].get_or_init(|| Arc::new(module)))
    }

    /// By node.
    pub(crate) fn hashes(&self, file: FileId) -> Result<Vec<NodeHash>> {
        self.analyzer.hashes(self.snapshot(), file, &self.load(file)?.facts())
    }

    /// The functions of a file, by node. None for one that is no script.
    pub(crate) fn layers(&self, file: FileId) -> Result<Vec<Layer>> {
        self.analyzer.layers(self.snapshot(), file)
    }

    /// The facts of a file that another module is made from, which is noted in `consulted`.
    fn consult(&self, file: FileId, consulted: &mut Vec<FileId>) -> Option<Record> {
        if !consulted.contains(&file) {
            consulted.push(file);
        }
        // A file that cannot be read is reported when it is loaded itself.
        self.analyzer.facts(self.snapshot(), file).ok()
    }

    /// Makes those that are missing in parallel.
    pub(crate) fn load_all(&self, files: &[FileId]) -> Result<Vec<&Module>> {
        let missing: Vec<_> = files.iter().filter(|&&file| self.get(file).is_none()).collect();
        // A failure is met again below, in the order of the files.
        missing.into_par_iter().for_each(|&file| _ = self.load(file));
        files.iter().map(|&file| self.load(file)).collect()
    }

    /// The same for a caller that asks only what the modules import: their paths, which are dear, may be left out.
    pub(crate) fn load_imports(&self, files: &[FileId]) -> Result<Vec<&Module>> {
        let load = |&file: &FileId| {
            let slot = &self.without_paths[file.index()];
            if let Some(module) = self.get(file).or(slot.get().map(|module| &**module)) {
                return Ok(module);
            }
            let module = resolve::resolve_imports(&self.project, file, self.analyzer.facts(self.snapshot(), file)?);
            Ok(&**slot.get_or_init(|| Box::new(module)))
        };
        files.par_iter().map(load).collect::<Vec<_>>().into_iter().collect()
    }

    /// What the module's requests name for the type checker.
    pub(crate) fn type_imports(&self, module: &Module) -> &[Target] {
        self.type_imports[module.file.index()].get_or_init(|| resolve::type_imports(&self.project, module).into())
    }

    fn for_each_dependency(&self, module: &Module, follow: Follow, mut visit: impl FnMut(FileId)) {
        module.dependencies(follow).for_each(&mut visit);
        if follow == Follow::Types {
            files_of(self.type_imports(module)).for_each(visit);
        }
    }

    /// The files that a test starts from: its own, and its setup.
    pub(crate) fn start_files<'m>(&'m self, test: &'m Test) -> impl Iterator<Item = FileId> + 'm {
        let setup = test.suites.iter().flat_map(|suite| files_of(&self.project.suites()[suite.index()].setup));
        setup.chain([test.file])
    }

    /// Loads, in parallel, every module that `starts` lead to.
    pub(crate) fn explore(&self, starts: impl IntoIterator<Item = FileId>, follow: Follow) -> Result<FixedBitSet> {
        let seen: Vec<_> = self.snapshot().files().map(|_| AtomicBool::new(false)).collect();
        let search = Search { modules: self, follow, seen, failures: Mutex::default() };
        let starts: Vec<_> = starts.into_iter().filter(|&file| search.is_new(file)).collect();
        rayon::scope(|scope| search.visit(starts, scope));
        let failures = search.failures.into_inner().unwrap_or_else(|poisoned| poisoned.into_inner());
        if let Some((_, failure)) = failures.into_iter().min_by_key(|(file, _)| *file) {
            return Err(failure);
        }
        self.project.check()?;
        let mut files = FixedBitSet::with_capacity(search.seen.len());
        files.extend((0..search.seen.len()).filter(|&index| search.seen[index].load(Ordering::Relaxed)));
        Ok(files)
    }

    /// The explored files that `starts` lead to, never entering those in `cut`.
    pub(crate) fn closure(
        &self,
        starts: impl IntoIterator<Item = FileId>,
        follow: Follow,
        cut: &[FileId],
    ) -> FixedBitSet {
        let mut seen = FixedBitSet::with_capacity(self.by_file.len());
        seen.extend(cut.iter().map(|file| file.index()));
        let mut pending: Vec<_> = starts.into_iter().filter(|file| !seen.put(file.index())).collect();
        while let Some(file) = pending.pop() {
            if let Some(module) = self.get(file) {
                self.for_each_dependency(module, follow, |next| {
                    pending.extend((!seen.put(next.index())).then_some(next))
                });
            }
        }
        cut.iter().for_each(|file| seen.remove(file.index()));
        seen
    }

    /// The files among `within` that lead to any of `seeds`, and the seeds.
    pub(crate) fn dependents(
        &self,
        within: &FixedBitSet,
        seeds: impl IntoIterator<Item = FileId>,
        follow: Follow,
    ) -> FixedBitSet {
        let mut seen = FixedBitSet::with_capacity(self.by_file.len());
        let mut pending: Vec<_> = seeds.into_iter().filter(|file| !seen.put(file.index())).collect();
        if !pending.iter().any(|file| within.contains(file.index())) {
            return seen;
        }
        // Each file's importers, as linked lists in one array.
        let (mut first, mut links) = (vec![u32::MAX; self.by_file.len()], Vec::new());
        for module in self.each(within) {
            self.for_each_dependency(module, follow, |target| {
                links.push((module.file, std::mem::replace(&mut first[target.index()], links.len() as u32)));
            });
        }
        while let Some(file) = pending.pop() {
            let mut next = first[file.index()];
            while let Some(&(importer, after)) = links.get(next as usize) {
                pending.extend((!seen.put(importer.index())).then_some(importer));
                next = after;
            }
        }
        seen
    }
}

/// The targets that are modules or assets of the repository.
pub(crate) fn files_of(targets: &[Target]) -> impl Iterator<Item = FileId> + '_ {
    targets.iter().filter_map(|target| if let Target::File(file) = target { Some(*file) } else { None })
}

struct Search<'m> {
    modules: &'m Modules,
    follow: Follow,
    seen: Vec<AtomicBool>,
    failures: Mutex<Vec<(FileId, anyhow::Error)>>,
}

impl Search<'_> {
    fn is_new(&self, file: FileId) -> bool {
        let seen = &self.seen[file.index()];
        !seen.load(Ordering::Relaxed) && !seen.swap(true, Ordering::Relaxed)
    }

    /// Works through `pending`, handing each module that is still to be made to another task.
    fn visit<'s>(&'s self, mut pending: Vec<FileId>, scope: &rayon::Scope<'s>) {
        while let Some(file) = pending.pop() {
            if !pending.is_empty() && self.modules.get(file).is_none() {
                scope.spawn(move |scope| self.visit(vec![file], scope));
                continue;
            }
            match self.modules.load(file) {
                Ok(module) => self.modules.for_each_dependency(module, self.follow, |next| {
                    pending.extend(self.is_new(next).then_some(next));
                }),
                Err(failure) => self.failures.lock().unwrap_or_else(|it| it.into_inner()).push((file, failure)),
            }
        }
    }
}

#[cfg(test)]
impl Modules {
    /// All the modules of `(path, text)` pairs, configured by their `ripple.jsonc` if there is one.
    pub(crate) fn of(files: &[(&str, &str)]) -> (Self, FixedBitSet) {
        let snapshot = Snapshot::of(files);
        let config = Arc::new(crate::settings::Config::load(None, &snapshot).unwrap());
        let modules = Self::new(
            Project::load(snapshot.clone(), config.clone(), Arc::default()).unwrap(),
            Arc::new(Analyzer::new(&config, None)),
        );
        let all =
            modules.explore(snapshot.files().filter(|&file| modules.project.is_module(file)), Follow::Link).unwrap();
        (modules, all)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const FILES: [(&str, &str); 5] = [
        (
            "a.ts",
            "import './b'; import type { T } from './t'; export const f = () => import('./c'); new Worker('./w.ts');",
        ),
        ("b.ts", ""),
        ("c.ts", ""),
        ("t.ts", ""),
        ("w.ts", ""),
    ];

    #[test]
    fn each_way_to_follow_includes_the_ones_before() {
        let (modules, _) = Modules::of(&FILES);
        let count = |follow| modules.closure([FileId::new(0)], follow, &[]).count_ones(..);
        assert_eq!(
            [Follow::Static, Follow::Imports, Follow::Runtime, Follow::Link, Follow::Types].map(count),
            [2, 3, 4, 4, 5]
        );
    }

    #[test]
    fn moving_to_another_snapshot_parses_only_what_differs() {
        let (modules, _) = Modules::of(&FILES);
        let parsed = modules.analyzer.parsed();
        let mut edited = FILES;
        edited[1].1 = "export const b = 1;";
        let moved = modules.moved_to(Snapshot::of(&edited)).unwrap();
        moved.explore([FileId::new(0)], Follow::Link).unwrap();
        assert!(moved.resolves_like(&modules));
        assert_eq!(moved.analyzer.parsed(), parsed + 1);
    }
}
