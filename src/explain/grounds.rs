//! Every ground on which the tests of one change run. A test may have several.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::basics::sides::Side;
use crate::diff::{Cause, CauseId, CauseKind};
use crate::facts::LocalId;
use crate::graph::walk::reaching;
use crate::inputs::InputKind;
use crate::link::marked;
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::suites::{Suite, TestSet};

/// A rule, with the file, package or declaration that it was applied to.
#[derive(Clone, Copy)]
pub(crate) enum Ground<'a> {
    /// The test at this path is new, or its own code changed.
    ChangedTest(&'a str),
    /// Their code comes to a changed declaration, asset, package or compiler option.
    Reaches(&'a Cause),
    /// They load this module, whose imports changed.
    Imports(&'a str),
    /// Their code comes to this module, which names a changed file by a path.
    Reader(&'a str),
    /// They show whether this module still loads.
    Loads(&'a str),
    /// Their code comes to this module, which loads a computed path.
    ComputedLoad(&'a str),
    /// They are this suite, which an unknown command runs.
    Command(&'a Suite),
    Rule(&'a Reason),
}

type Grounds<'a> = Vec<(Ground<'a>, TestSet)>;

/// Together they hold all that runs. Where a rule runs everything, the others are listed as well.
pub(crate) fn grounds<'a>(analysis: &'a Analysis<'_>) -> Grounds<'a> {
    let mut all = of_changes(analysis);
    all.extend(of_rules(analysis));
    for (_, tests) in &mut all {
        *tests = tests.common_with(&analysis.scope.tests);
    }
    all.retain(|(_, tests)| !tests.is_empty());
    all
}

fn of_changes<'a>(analysis: &'a Analysis<'_>) -> Grounds<'a> {
    let (diff, head, mut by_cause) = (&analysis.diff, analysis.head(), analysis.selection.by_cause.clone());
    let mut all = Grounds::new();
    let mut give = |cause: CauseId, ground, tests: TestSet| {
        by_cause[cause.index()].remove_all(&tests);
        all.push((ground, tests));
    };
    for loader in &analysis.selection.loaders {
        give(loader.cause, Ground::Loads(head.path(loader.module)), TestSet::from_iter([loader.test]));
    }
    for (cause, reader, tests) in Side::BOTH.into_iter().flat_map(|side| readers(analysis, side)) {
        give(cause, Ground::Reader(reader), tests);
    }
    let initializers: FxHashSet<_> =
        diff.marks.iter().filter(|mark| mark.node == Some(LocalId::INIT)).map(|mark| mark.cause.index()).collect();
    for (index, (cause, mut tests)) in diff.causes.iter().zip(by_cause).enumerate() {
        if cause.is_declaration() {
            let own: TestSet = head.project.find_test(&cause.path).into_iter().collect();
            tests.remove_all(&own);
            all.push((Ground::ChangedTest(&cause.path), own));
        }
        let is_of_imports = cause.is_declaration() && initializers.contains(&index);
        all.push((if is_of_imports { Ground::Imports(&cause.path) } else { Ground::Reaches(cause) }, tests));
    }
    all
}

/// Each module that names a changed file by a path, with the tests that come to the code that does.
fn readers<'a>(analysis: &'a Analysis<'_>, side: Side) -> Vec<(CauseId, &'a str, TestSet)> {
    let (graphs, diff) = (&analysis.graphs, &analysis.diff);
    let Some(graph) = &graphs.sides[side] else { return Vec::new() };
    let (mut groups, mut watched) = (BTreeMap::new(), Vec::new());
    for (node, mark) in marked(graph, &diff.marks, side) {
        let reader = analysis.versions.modules[side].path(mark.file);
        if diff[mark.cause].kind == CauseKind::File && diff[mark.cause].path != reader {
            let next = groups.len();
            watched.push((node, *groups.entry((mark.cause, reader)).or_insert(next)));
        }
    }
    let starts = reaching(graph, graphs.tests.len(), &watched, groups.len());
    let tests = |group: usize| starts[group].ones().map(|start| graphs.tests[start]).collect();
    groups.into_iter().map(|((cause, reader), group)| (cause, reader, tests(group))).collect()
}

fn of_rules<'a>(analysis: &'a Analysis<'_>) -> Grounds<'a> {
    let (scope, head) = (&analysis.scope, analysis.head());
    let commands = head.project.numbered_suites().filter(|(id, _)| scope.commands.contains(id));
    let commands: Grounds = commands.map(|(id, suite)| (Ground::Command(suite), head.project.tests_of(id))).collect();
    let (mut all, mut computed) = (Grounds::new(), TestSet::default());
    let unbounded = || head.reached_loads.get().into_iter().flatten().filter(|load| load.passed.is_none());
    // What is to blame is the load or the command, and not whichever file changed within its reach.
    for (mut tests, reason) in scope.rules(&head.project) {
        match reason {
            Reason::NewTest => continue,
            Reason::Input(InputKind::Command, _) => commands.iter().for_each(|(_, own)| tests.remove_all(own)),
            Reason::Input(InputKind::ComputedLoad, _) => {
                computed.add_all(&tests);
                unbounded().for_each(|load| tests.remove_all(&load.tests));
            }
            _ => {}
        }
        all.push((Ground::Rule(reason), tests));
    }
    all.extend(commands);
    all.extend(unbounded().map(|load| (Ground::ComputedLoad(head.path(load.file)), load.tests.common_with(&computed))));
    let new = scope.tests.iter().filter(|&test| analysis.versions.same_test(Side::Base, test).is_none());
    all.extend(new.map(|test| (Ground::ChangedTest(analysis.test_path(test)), TestSet::from_iter([test]))));
    all
}
