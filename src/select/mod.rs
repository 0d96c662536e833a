//! Finds the tests that reach a marked node, by walking the linked graphs.
//!
//! Invariant: a test is left out only after a walk from it, in each graph that differs, came to no mark.

mod doubts;
mod load_failures;
mod loaders;
mod sorts;

use self::load_failures::Hazard;
pub(crate) use self::loaders::{Loader, LoaderRole};
use crate::basics::sides::Side;
use crate::diff::{CauseId, Diff, Mark, Versions};
use crate::graph::{Graph, walk};
use crate::link::{Graphs, marked};
use crate::snapshot::FileId;
use crate::suites::{TestId, TestSet};

#[derive(Default)]
pub(crate) struct Selection {
    /// The tests that each cause selects, by [`CauseId`].
    pub by_cause: Vec<TestSet>,
    pub tests: TestSet,
    /// Runner scripts that use changed code.
    pub runners: Vec<(FileId, CauseId)>,
    pub loaders: Vec<Loader>,
    /// All the tests that load a module whose load may now fail. The `loaders` stand for them.
    pub at_risk: TestSet,
    /// The tests that may reach a cause by a method that they do not name, on a way that the graph does not show.
    pub in_doubt: Vec<(CauseId, TestSet)>,
}

impl Selection {
    pub(crate) fn of(versions: &Versions<'_>, graphs: &Graphs<'_>, diff: &Diff) -> Self {
        let project = &versions.modules.head.project;
        let mut selection = Self { by_cause: vec![TestSet::default(); diff.causes.len()], ..Self::default() };
        // A test whose own code changed runs, whether or not anything reaches that code.
        for (cause, tests) in diff.causes.iter().zip(&mut selection.by_cause).filter(|(it, _)| it.is_declaration()) {
            let own = project.find_test(&cause.path);
            tests.extend(own.filter(|&test| !project[test].is_type_test && !project[test].excluded));
            selection.tests.add_all(tests);
        }
        if let Some(head) = &graphs.sides.head {
            selection.walk(graphs, head, diff);
        }
        selection
    }

    fn walk(&mut self, graphs: &Graphs<'_>, head: &Graph<'_>, diff: &Diff) {
        let risks = load_failures::find(graphs, head, diff, &diff.marks);
        let starts = graphs.tests.len() + graphs.runners.len();
        let walk = |side: Side| {
            let Some(graph) = &graphs.sides[side] else { return Default::default() };
            let mut watched: Vec<_> =
                marked(graph, &diff.marks, side).map(|(node, mark)| (node, mark.cause.index())).collect();
            let has_marks = !watched.is_empty();
            // The loaders of each risky module are gathered after the causes.
            let risky = risks.iter().zip(diff.causes.len()..).filter(|_| side == Side::Head);
            watched.extend(risky.map(|(risk, group)| (graph.program.init(risk.module), group)));
            let groups = diff.causes.len() + risks.len();
            let signs = doubts::SIGNS.map(|name| graph.fixed_name(name));
            watched.extend(signs.into_iter().zip(groups..).filter(|_| has_marks));
            let mut reaching = walk::reaching(graph, starts, &watched, groups + signs.len());
            let unsure = doubts::unsure_starts(reaching.split_off(groups));
            (reaching, unsure)
        };
        let ((in_base, unsure_in_base), (in_head, unsure_in_head)) =
            rayon::join(|| walk(Side::Base), || walk(Side::Head));
        let (in_head, loading) = in_head.split_at(diff.causes.len());
        for (cause, starts) in in_base.iter().take(diff.causes.len()).enumerate().chain(in_head.iter().enumerate()) {
            starts.ones().for_each(|start| self.add_start(graphs, start, CauseId::new(cause)));
        }
        for (risk, starts) in risks.iter().zip(loading).filter(|(risk, _)| risk.hazard == Hazard::ReadsCycle) {
            let runners = starts.ones().filter(|&start| start >= graphs.tests.len());
            runners.for_each(|start| self.add_start(graphs, start, risk.cause));
        }
        self.at_risk
            .extend(loading.iter().flat_map(|starts| starts.ones()).filter_map(|it| graphs.tests.get(it).copied()));
        let loaders =
            loading.iter().map(|starts| starts.ones().filter_map(|start| graphs.tests.get(start).copied()).collect());
        for loader in loaders::choose(head, risks.into_iter().zip(loaders).collect(), &self.tests) {
            self.add(loader.test, loader.cause);
            self.loaders.push(loader);
        }
        for (side, unsure) in [(Side::Base, unsure_in_base), (Side::Head, unsure_in_head)] {
            self.in_doubt.extend(doubts::among(&unsure, &self.tests, graphs, diff, side));
        }
    }

    fn add_start(&mut self, graphs: &Graphs<'_>, start: usize, cause: CauseId) {
        match graphs.tests.get(start) {
            Some(&test) => self.add(test, cause),
            None => self.runners.push((graphs.runners[start - graphs.tests.len()], cause)),
        }
    }

    fn add(&mut self, test: TestId, cause: CauseId) {
        self.by_cause[cause.index()].insert(test);
        self.tests.insert(test);
    }

    /// The causes that select a test.
    pub(crate) fn causes_of(&self, test: TestId) -> impl Iterator<Item = CauseId> {
        (0..self.by_cause.len()).filter(move |&cause| self.by_cause[cause].contains(test)).map(CauseId::new)
    }
}

/// Those of `spare` that must join `running`, so that each load that `marks` put at risk is shown by one of the two.
pub(crate) fn loaders_among(
    graphs: &Graphs<'_>,
    diff: &Diff,
    marks: &[Mark],
    spare: &TestSet,
    running: &TestSet,
) -> TestSet {
    let Some(head) = graphs.sides.head.as_ref().filter(|_| !spare.is_empty()) else { return TestSet::default() };
    let risks = load_failures::find(graphs, head, diff, marks);
    let watched: Vec<_> = risks.iter().map(|risk| head.program.init(risk.module)).zip(0..).collect();
    let loaders = walk::reaching(head, graphs.tests.len(), &watched, risks.len()).into_iter().map(|starts| {
        let tests = starts.ones().map(|start| graphs.tests[start]);
        tests.filter(|&test| spare.contains(test) || running.contains(test)).collect()
    });
    loaders::choose(head, risks.into_iter().zip(loaders).collect(), running).into_iter().map(|it| it.test).collect()
}
