//! Finds the tests that were seen to use something that changed.

use std::collections::BTreeMap;

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::{Reading, recorded_tests, strangers};
use crate::basics::sides::Side;
use crate::diff::Versions;
use crate::facts::Position;
use crate::modules::Modules;
use crate::recording::{RecordedTest, Recording};
use crate::scope::Use;
use crate::suites::{TestId, TestSet};

/// The changed functions of one file of a recording, each with its declaration.
type Changed = (u32, Vec<(Position, String)>);

/// `recorded` are the modules of the recording's commit. Without them, only files can be compared.
pub(crate) fn users(
    change: Reading<'_, '_>,
    recording: &Recording,
    recorded: Option<&Modules>,
) -> Result<BTreeMap<Use, TestSet>> {
    let functions =
        recorded.map(|modules| changed_functions(change, recording, modules)).transpose()?.unwrap_or_default();
    // What changed outside a function counts for whoever loads it, where it is not known what they use of it.
    let eager = change.diff.marks.iter().filter(|mark| mark.is_eager || recorded.is_none());
    let mut eager: Vec<_> =
        eager.filter_map(|mark| recording.file(change.modules()[mark.side].path(mark.file))).collect();
    let data = change.versions.changes.iter().filter(|it| it.path.ends_with(".json") && !change.scope.claims(&it.path));
    eager.extend(data.filter_map(|it| recording.file(&it.path)));
    eager.sort_unstable();
    eager.dedup();

    let use_of = |&(test, own): &(TestId, &RecordedTest)| {
        let executed = functions.iter().find_map(|(file, functions)| {
            let execution = recording.execution(own, *file)?;
            let (_, declaration) = functions.iter().find(|(function, _)| execution.may_have_run(*function))?;
            Some(Use::Executed { path: recording.path(*file).to_owned(), declaration: declaration.clone() })
        });
        let loaded = || {
            let file = eager.iter().find(|&&file| recording.execution(own, file).is_some())?;
            let is_lacking = !change.scope.tests.contains(test) && is_loosely_linked(change, recording, own);
            is_lacking.then(|| Use::Loaded(recording.path(*file).to_owned()))
        };
        Some((test, executed.or_else(|| used_file(change.versions, recording, own)).or_else(loaded)?))
    };
    let mut users = BTreeMap::<_, TestSet>::new();
    for (test, used) in
        recorded_tests(change.modules().head, recording).par_iter().filter_map(use_of).collect::<Vec<_>>()
    {
        users.entry(used).or_default().insert(test);
    }
    Ok(users)
}

/// Whether it loaded a file to which the analysis sees no way, before or after the change.
fn is_loosely_linked(change: Reading<'_, '_>, recording: &Recording, own: &RecordedTest) -> bool {
    let base = change.modules().base;
    strangers(base, recording, own).into_iter().any(|at| base.snapshot().find(at).is_some())
}

/// A changed file that the test read, or one whose coming or going it would notice.
pub(super) fn used_file(versions: &Versions<'_>, recording: &Recording, own: &RecordedTest) -> Option<Use> {
    let within = |at: &str| versions.change_at(at).or_else(|| versions.changes_under(at).next());
    let paths = |files: &'_ [u32]| files.iter().map(|&file| recording.path(file)).collect::<Vec<_>>().into_iter();
    let read = paths(&own.read).find_map(within).map(|change| Use::Read(change.path.clone()));
    let listed = || paths(&own.listed).find_map(|at| versions.changes_to_listing(at).pop());
    let sought = || paths(&own.sought).filter(|at| versions.comes_or_goes(at)).find_map(within);
    read.or_else(|| Some(Use::Listed(listed()?.path.clone()))).or_else(|| Some(Use::Sought(sought()?.path.clone())))
}

/// Declarations are matched by name, since the recording may be of another commit than the base.
fn changed_functions(change: Reading<'_, '_>, recording: &Recording, recorded: &Modules) -> Result<Vec<Changed>> {
    // All who load a module execute what its top level calls. The analysis knows that, and picks a few of them.
    let mut run_on_load = FxHashSet::default();
    for (side, graph) in Side::BOTH.into_iter().filter_map(|side| Some((side, change.graphs.sides[side].as_ref()?))) {
        let runs: FxHashSet<_> = graph.pieces.iter().flatten().flat_map(|piece| &piece.runs).collect();
        let marks = crate::link::marked(graph, &change.diff.marks, side);
        let run = marks.filter(|(node, _)| graph.program.site(*node).is_some_and(|site| runs.contains(&site)));
        run_on_load.extend(run.map(|(_, mark)| mark.cause.index()));
    }
    let causes = change.diff.causes.iter().enumerate().filter(|(index, _)| !run_on_load.contains(index));
    let mut causes: Vec<_> = causes.map(|(_, cause)| cause).filter(|cause| cause.is_declaration()).collect();
    causes.sort_by_key(|cause| &cause.path);
    let mut changed = Vec::new();
    for causes in causes.chunk_by(|a, b| a.path == b.path) {
        let Some((index, file)) = recording.file(&causes[0].path).zip(recorded.snapshot().find(&causes[0].path)) else {
            continue;
        };
        let (facts, layers) = (recorded.load(file)?.facts(), recorded.layers(file)?);
        let labels: FxHashSet<_> = causes.iter().map(|cause| &cause.label).collect();
        let functions = layers.iter().filter(|layer| layer.node().index() < facts.nodes.len());
        let functions = functions.filter_map(|layer| Some((layer.function?.parameters, facts.label(layer.node()))));
        changed.push((index, functions.filter(|(_, label)| labels.contains(label)).collect()));
    }
    Ok(changed)
}
