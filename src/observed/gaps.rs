//! Holds the analysis against a recording of the same commit: what each test used, and is not known to depend on.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::recorded_tests;
use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::{Difference, Versions};
use crate::facts::{LocalId, Position};
use crate::graph::Graph;
use crate::inputs::{self, Dependencies, Input};
use crate::modules::Modules;
use crate::recording::{RecordedTest, Recording};
use crate::scope::Use;
use crate::snapshot::FileId;
use crate::suites::TestId;

/// A link that the analysis lacks.
pub(crate) struct Gap {
    pub used: Use,
    pub tests: Vec<TestId>,
}

struct Audit<'m> {
    modules: &'m Modules,
    dependencies: Dependencies<'m>,
    /// As if each file that some test used had changed.
    versions: Versions<'m>,
    /// The node of each function of the files that were loaded.
    functions: FxHashMap<FileId, Vec<(Position, LocalId)>>,
    /// For each node, the modules whose top-level code is known to run it. Loading one of those is a link.
    run_on_load: FxHashMap<(FileId, LocalId), Vec<FileId>>,
}

/// `graph` holds all that tests lead to. Those that most tests have come first.
pub(crate) fn gaps(graph: &Graph<'_>, recordings: &[&Recording]) -> Result<Vec<Gap>> {
    let (program, modules) = (&graph.program, graph.program.modules);
    let paths = || recordings.iter().flat_map(|recording| &recording.files);
    let used: BTreeSet<_> = paths().flat_map(|file| files_at(modules, &file.path)).collect();
    let mut audit = Audit {
        modules,
        dependencies: Dependencies::of(modules, None)?,
        versions: Versions::supposing(modules, used.into_iter())?,
        functions: FxHashMap::default(),
        run_on_load: FxHashMap::default(),
    };
    for file in paths().filter(|it| !it.functions.is_empty()).filter_map(|it| modules.snapshot().find(&it.path)) {
        let layers = modules.layers(file)?.into_iter();
        audit.functions.insert(file, layers.filter_map(|it| Some((it.function?.parameters, it.node()))).collect());
    }
    for module in program.ids() {
        for run in graph.pieces[module.index()].iter().flat_map(|piece| &piece.runs) {
            let site = (program[run.module].module.file, run.node);
            audit.run_on_load.entry(site).or_default().push(program[module].module.file);
        }
    }
    let mut by_use = BTreeMap::<_, Vec<_>>::new();
    for recording in recordings {
        let tests = recorded_tests(modules, recording);
        let lacking: Vec<_> = tests.par_iter().map(|&(test, own)| audit.lacking(recording, test, own)).collect();
        for ((test, _), uses) in tests.into_iter().zip(lacking) {
            uses?.into_iter().for_each(|used| by_use.entry(used).or_default().push(test));
        }
    }
    let mut gaps: Vec<_> = by_use.into_iter().map(|(used, tests)| Gap { used, tests }).collect();
    gaps.sort_by_key(|gap| std::cmp::Reverse(gap.tests.len()));
    Ok(gaps)
}

/// The file, or those in the folder.
fn files_at(modules: &Modules, at: &str) -> impl Iterator<Item = FileId> {
    modules.snapshot().find(at).into_iter().chain(modules.snapshot().under(at))
}

impl Audit<'_> {
    fn lacking(&self, recording: &Recording, test: TestId, own: &RecordedTest) -> Result<BTreeSet<Use>> {
        let modules = self.modules;
        let (mut nodes, mut files, mut listings) = (FxHashSet::default(), FxHashSet::default(), FxHashSet::default());
        for (_, input) in inputs::of_test(modules, &self.dependencies, test)? {
            match input {
                Input::Node(file, node) => _ = nodes.insert((file, node)),
                Input::Listing(folder) => _ = listings.insert(folder),
                _ => files.extend(self.versions.differences(Side::Head, &input)),
            }
        }
        let is_covered = |file: FileId| files.contains(&Difference::File(modules.path(file).to_owned()));
        let is_loaded = |file: FileId| nodes.contains(&(file, LocalId::INIT));
        // The settings count by what they mean, for every test.
        let is_known = |file: FileId| is_covered(file) || modules.project.is_setting(modules.path(file));
        let mut lacking = BTreeSet::new();
        for &(index, _) in &own.loaded {
            let at = recording.path(index);
            let Some(file) = modules.snapshot().find(at).filter(|&file| !is_known(file) && at != own.path) else {
                continue;
            };
            if !is_loaded(file) {
                lacking.insert(Use::Loaded(at.to_owned()));
                continue;
            }
            let (execution, facts) = (recording.execution(own, index), modules.load(file)?.facts());
            for &(function, node) in self.functions.get(&file).into_iter().flatten() {
                let is_run_on_load = || {
                    let mut loaders = self.run_on_load.get(&(file, node)).into_iter().flatten();
                    loaders.any(|&loader| is_loaded(loader))
                };
                if execution.is_some_and(|it| it.may_have_run(function))
                    && !nodes.contains(&(file, node))
                    && !is_run_on_load()
                {
                    lacking.insert(Use::Executed { path: at.to_owned(), declaration: facts.label(node) });
                }
            }
        }
        let paths = |files: &[u32]| files.iter().map(|&file| recording.path(file)).collect::<Vec<_>>();
        // Data is one node, which differs with its bytes. So does a test's own file, to all intents.
        let is_read = |file: FileId| {
            is_known(file) || is_loaded(file) && (!modules.project.is_module(file) || modules.path(file) == own.path)
        };
        let unread = paths(&own.read).into_iter().filter(|at| !files_at(modules, at).all(is_read));
        lacking.extend(unread.map(|at| Use::Read(at.to_owned())));
        let is_listed = |folder: &&str| {
            let mut entries = modules.snapshot().under(folder).peekable();
            listings.contains(folder)
                || entries.peek().is_none()
                || entries.any(|it| is_covered(it) || is_loaded(it) && path::parent(modules.path(it)) == *folder)
        };
        lacking.extend(paths(&own.listed).into_iter().filter(|at| !is_listed(at)).map(|at| Use::Listed(at.to_owned())));
        Ok(lacking)
    }
}
