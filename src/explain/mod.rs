//! Says why a test is selected or is not, and what a selection is owed to, as values that `report/` words.
//!
//! Invariant: it only reads an [`Analysis`]. It explains one test by the plain walk, which can be held against the
//! selection.

mod attribution;
mod distances;
mod grounds;
pub(crate) mod inputs;
mod load_costs;
mod path;

pub(crate) use self::attribution::{Attribution, Label, Portion};
pub(crate) use self::distances::Distances;
pub(crate) use self::grounds::{Ground, grounds};
pub(crate) use self::load_costs::{LoadCost, Vouch, load_costs};
pub(crate) use self::path::{Note, Place, Route, Shortfall, Step};
use crate::diff::CauseId;
use crate::inputs::InputKind;
use crate::modules::{Follow, ReachedLoad};
use crate::observed::Verdict;
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::select::Loader;
use crate::suites::{TestId, TestKind};

pub(crate) enum Explanation<'a> {
    Reaches(Route),
    Added(Rule<'a>),
    Excluded,
    /// Reading the code selects it, and this recording clears it.
    Cleared(&'a Verdict),
    /// Nearest first.
    Misses(Vec<Miss<'a>>),
}

/// Why a test runs that no walk brought to a change.
pub(crate) enum Rule<'a> {
    Everything(&'a Reason),
    Loads(Loader),
    /// The change is in the test's own file.
    Holds(CauseId),
    EveryIntegrationTest(&'a Reason),
    Other(&'a Reason),
}

/// How a test falls short of a change.
pub(crate) enum Miss<'a> {
    /// It may reach the change to this file, on a way that earns a caveat.
    Doubted(&'a str),
    /// It loads the module.
    Unreached(CauseId, Option<Shortfall>),
    /// It loads this file, where only comments, layout or types changed.
    Cosmetic(&'a str),
    /// It never reaches the code that would load this file.
    Unloaded(&'a str),
}

impl<'a> Explanation<'a> {
    pub(crate) fn of(analysis: &'a Analysis<'_>, test: TestId) -> Self {
        if let Some(verdict) = analysis.observed.clearing(test) {
            return Self::Cleared(verdict);
        }
        if let Some(route) = path::shortest(analysis, test) {
            return Self::Reaches(route);
        }
        match Rule::of(analysis, test) {
            _ if analysis.head().project[test].excluded => Self::Excluded,
            Some(rule) => Self::Added(rule),
            None => Self::Misses(near_misses(analysis, test)),
        }
    }
}

impl<'a> Rule<'a> {
    pub(crate) fn of(analysis: &'a Analysis<'_>, test: TestId) -> Option<Self> {
        let (scope, selection) = (&analysis.scope, &analysis.selection);
        let is_integration = analysis.head().project[test].kind == TestKind::Integration;
        let integration = scope.every_integration_test.first().filter(|_| is_integration);
        (scope.everything.first().map(Self::Everything))
            .or_else(|| selection.loaders.iter().copied().find(|loader| loader.test == test).map(Self::Loads))
            .or_else(|| selection.causes_of(test).next().map(Self::Holds))
            .or_else(|| integration.map(Self::EveryIntegrationTest))
            .or_else(|| scope.added.iter().find(|(tests, _)| tests.contains(test)).map(|it| Self::Other(&it.1)))
    }
}

/// The computed loads that a test reaches, if those are why it runs.
pub(crate) fn computed_loads(analysis: &Analysis<'_>, test: TestId, rule: &Rule<'_>) -> Vec<Step> {
    let Rule::Other(Reason::Input(kind @ (InputKind::ComputedLoad | InputKind::PassedToLoad), _)) = rule else {
        return Vec::new();
    };
    let head = analysis.head();
    let is_meant =
        |load: &&ReachedLoad| load.tests.contains(test) && load.passed.is_some() == (*kind == InputKind::PassedToLoad);
    let mut places: Vec<_> =
        head.reached_loads.get().into_iter().flatten().filter(is_meant).map(|it| (it.file, it.line)).collect();
    places.sort_unstable();
    places.dedup();
    let step = |(file, line)| {
        let module = head.get(file)?;
        let declaration =
            module.named.unknown_loads.iter().find(|it| it.line == line).map(|it| module.facts().label(it.node));
        Some(Step {
            place: Place { path: head.path(file).to_owned(), line, declaration },
            note: Some(Note::ComputedLoad),
        })
    };
    places.into_iter().filter_map(step).collect()
}

fn near_misses<'a>(analysis: &'a Analysis<'_>, test: TestId) -> Vec<Miss<'a>> {
    let (head, diff, unreached) = (analysis.head(), &analysis.diff, path::unreached(analysis, test));
    let loaded = head.closure(head.start_files(&head.project[test]), Follow::Runtime, &[]);
    let mut others = Vec::new();
    for change in
        analysis.versions.changes.iter().filter(|it| it.head.is_some_and(|file| loaded.contains(file.index())))
    {
        if !diff.causes.iter().any(|cause| cause.path == change.path) {
            others.push(Miss::Cosmetic(&change.path));
        } else if !unreached.iter().any(|(cause, _)| diff[*cause].path == change.path) {
            others.push(Miss::Unloaded(&change.path));
        }
    }
    let doubts = analysis.scope.unnamed_calls().filter(|(_, tests)| tests.contains(test));
    let unreached = unreached.into_iter().map(|(cause, shortfall)| Miss::Unreached(cause, shortfall));
    doubts.map(|(at, _)| Miss::Doubted(at)).chain(unreached).chain(others).collect()
}
