//! Finds the tests that run at the head as they did when they were recorded.

use anyhow::Result;
use rayon::prelude::*;

use super::edits::Edits;
use super::masks::{Functions, ran};
use super::uses::used_file;
use super::{Reading, recorded_tests, strangers};
use crate::basics::sides::Side;
use crate::diff::Difference;
use crate::graph::walk::{Mask, reaching_under_masks};
use crate::inputs::InputKind;
use crate::link::marked;
use crate::recording::{RecordedTest, Recording};
use crate::resolve::Target;
use crate::scope::Reason;
use crate::select::loaders_among;
use crate::suites::{TestId, TestSet};
use crate::syntax::Dialect;

/// They read sources without Node.js, so what they make of a function shows though nothing executes it.
const NATIVE_COMPILERS: &str =
    "@parcel/core @rsbuild/core @rspack/core @swc/core esbuild oxc-transform rolldown tsdown tsup vite";

/// The way from a recorded commit, as the base, to the head.
pub(super) struct Clearance<'a, 'm> {
    since: Reading<'a, 'm>,
    edits: Edits,
    /// The tests that a rule selects, whatever they execute.
    ruled: TestSet,
    /// Those that a computed load selects. The recording shows which files that was, but not what they use of them.
    loose: TestSet,
}

impl<'a, 'm> Clearance<'a, 'm> {
    pub(super) fn of(since: Reading<'a, 'm>) -> Result<Self> {
        let (project, mut ruled, mut loose) = (&since.modules().head.project, TestSet::default(), TestSet::default());
        for (tests, reason) in since.scope.rules(project) {
            match reason {
                Reason::Recorded(..) => {}
                Reason::Input(InputKind::ComputedLoad | InputKind::PassedToLoad, Difference::File(at))
                    if since.scope.selects() && !since.versions.comes_or_goes(at) && Dialect::of_path(at).is_some() =>
                {
                    loose.add_all(&tests)
                }
                _ => ruled.add_all(&tests),
            }
        }
        ruled.add_all(&project.tests_where(|test| test.always || !since.scope.selects()));
        ruled.extend(since.diff.causes.iter().filter_map(|cause| project.find_test(&cause.path)));
        Ok(Self { since, edits: Edits::of(since)?, ruled, loose })
    }

    pub(super) fn unchanged(&self, recording: &Recording) -> TestSet {
        let (head, asked) = (self.since.modules().head, &self.since.scope.asked);
        let (compilers, outside) = (self.users_of_native_compilers(recording), self.files_changed_outside(recording));
        let holds = |&(test, own): &(TestId, &RecordedTest)| {
            let mut suites =
                head.project.suites_of(&head.project[test]).filter(|suite| suite.runs_under(asked)).peekable();
            let loads = |files: &[u32]| files.iter().any(|&file| recording.execution(own, file).is_some());
            let may_link_otherwise = || {
                loads(&outside)
                    || !self.since.versions.packages.is_empty()
                    || !head.resolves_like(self.since.modules().base)
            };
            let is_loose =
                || self.loose.contains(test) || !strangers(self.since.modules().base, recording, own).is_empty();
            own.flaws.is_empty()
                && suites.peek().is_some()
                && suites.all(|suite| own.suites.contains(&suite.title))
                && !self.ruled.contains(test)
                && !loads(&compilers)
                && !self.executes_edit(recording, own)
                && used_file(self.since.versions, recording, own).is_none()
                && !(may_link_otherwise() && is_loose())
        };
        let tests: Vec<_> =
            recorded_tests(head, recording).into_par_iter().filter(holds).map(|(test, _)| test).collect();
        let mut unchanged: TestSet = tests.into_iter().collect();
        for side in Side::BOTH {
            unchanged.remove_all(&self.reaching_outside(side, recording, &unchanged));
        }
        unchanged
    }

    /// Code that runs on load can throw though nothing uses it, so some of the `spare` tests must still load it.
    pub(super) fn needed_loaders(&self, spare: &TestSet, running: &TestSet) -> TestSet {
        loaders_among(self.since.graphs, self.since.diff, &self.edits.outside, spare, running)
    }

    fn executes_edit(&self, recording: &Recording, own: &RecordedTest) -> bool {
        let base = self.since.modules().base;
        let execution = |file| recording.execution(own, recording.file(base.path(file))?);
        let in_body = self.edits.in_bodies.iter().any(|(files, edit)| {
            execution(files.base).is_some_and(|it| edit.functions.iter().any(|&function| it.may_have_run(function)))
        });
        in_body
            || self.edits.readers.iter().any(|&(file, node)| {
                let node = base.get(file).map(|module| *module.facts().node(node));
                node.is_none_or(|node| ran(execution(file), (node.line, node.end_line)) != Some(false))
            })
    }

    /// The files of the recording that differ in more than the bodies of functions.
    fn files_changed_outside(&self, recording: &Recording) -> Vec<u32> {
        let (versions, modules) = (self.since.versions, self.since.modules());
        let marked = self.edits.outside.iter().map(|mark| modules[mark.side].path(mark.file));
        let data = versions.changes.iter().map(|it| it.path.as_str()).filter(|at| Dialect::of_path(at).is_none());
        let mut files: Vec<_> = marked.chain(data).filter_map(|at| recording.file(at)).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    fn users_of_native_compilers(&self, recording: &Recording) -> Vec<u32> {
        let (base, is_compiler) =
            (self.since.modules().base, |name: &str| NATIVE_COMPILERS.split(' ').any(|it| it == name));
        let users = base.each(self.since.versions.explored.base).filter(|module| {
            let mut targets = module.requests.iter().flat_map(|request| &request.targets);
            targets.any(|target| matches!(target, Target::Package(name) if is_compiler(name)))
        });
        users.filter_map(|module| recording.file(base.path(module.file))).collect()
    }

    /// Those of `tests` that come to a mark outside the bodies of functions, in one side's graph.
    fn reaching_outside(&self, side: Side, recording: &Recording, tests: &TestSet) -> TestSet {
        let graphs = self.since.graphs;
        let Some(graph) = &graphs.sides[side] else { return TestSet::default() };
        let watched: Vec<_> = marked(graph, &self.edits.outside, side).map(|(node, _)| node).collect();
        if watched.is_empty() || tests.is_empty() {
            return TestSet::default();
        }
        let functions = Functions::of(self.since, side, graph, recording);
        let mask_of = |start: usize| {
            let own = recording.test(self.since.modules().head.project.test_path(graphs.tests[start]));
            own.filter(|_| tests.contains(graphs.tests[start]))
                .map_or_else(Mask::default, |own| functions.mask(recording, own))
        };
        let cut = self.edits.references_of_bodies(self.since, side, graph);
        let starts = reaching_under_masks(graph, graphs.tests.len(), &watched, mask_of, &cut);
        starts.ones().map(|start| graphs.tests[start]).collect()
    }
}
