//! The answer of `ripple why`.

use std::fmt::Write;

use serde::Serialize;

use super::printable;
use crate::basics::sides::Side;
use crate::diff::{Cause, CauseKind};
use crate::pipeline::Analysis;
use crate::select::{Miss, Step};
use crate::suites::TestKind;

/// How many near misses are listed.
const MOST_MISSES: usize = 5;

#[derive(Serialize)]
pub(crate) struct Explanation {
    test: String,
    selected: bool,
    /// One line: the change that it reaches, the rule that adds it, or the nearest miss.
    reason: String,
    /// From the test's code to the change.
    steps: Vec<Step>,
    /// Further near misses.
    misses: Vec<String>,
}

fn changed(cause: &Cause) -> String {
    let verb = match cause.kind {
        CauseKind::Added => "was added",
        CauseKind::Removed => "was removed",
        CauseKind::Rebound => "now refers to something else",
        _ => "changed",
    };
    format!("{}, which {verb}", cause.describe())
}

impl Explanation {
    pub(crate) fn of(analysis: &Analysis<'_>, test: usize) -> Self {
        let (selected, mut steps, mut misses) = (analysis.scope.tests.contains(test), Vec::new(), Vec::new());
        let reason = match analysis.selection.path(&analysis.diff, test) {
            Some((path, cause, side)) => {
                steps = path;
                let when = if side == Side::Base { "in the base it reaches" } else { "it reaches" };
                format!("{when} {}", changed(&analysis.diff.causes[cause.index()]))
            }
            None if selected => added_by_rule(analysis, test),
            None => {
                misses = near_misses(analysis, test);
                misses.remove(0)
            }
        };
        Self { test: analysis.test_path(test).to_owned(), selected, reason, steps, misses }
    }

    pub(crate) fn text(&self) -> String {
        let verdict = if self.selected { "is selected" } else { "is not selected" };
        let mut text = printable(&format!("{} {verdict}: {}", self.test, self.reason)) + "\n";
        for step in &self.steps {
            let note = step.note.as_ref().map(|note| format!("  [{note}]")).unwrap_or_default();
            _ = writeln!(text, "  {}", printable(&format!("{}:{}  {}{note}", step.path, step.line, step.declaration)));
        }
        self.misses.iter().for_each(|miss| _ = writeln!(text, "  {}", printable(miss)));
        text
    }
}

/// Why a test runs that no walk brought to a change.
pub(crate) fn added_by_rule(analysis: &Analysis<'_>, test: usize) -> String {
    let (scope, selection, causes) = (&analysis.scope, &analysis.selection, &analysis.diff.causes);
    let is_integration = analysis.head().project.tests()[test].kind == TestKind::Integration;
    if let Some(reason) = scope.everything.first() {
        format!("every test runs ({reason})")
    } else if let Some((_, module, cause)) = selection.loaders.iter().find(|(loader, ..)| *loader == test) {
        format!(
            "it loads {}, whose load may now fail because of {}",
            analysis.head().path(*module),
            causes[cause.index()].describe()
        )
    } else if let Some(cause) = selection.by_cause.iter().position(|tests| tests.contains(test)) {
        format!("it holds {}", changed(&causes[cause]))
    } else if let Some(reason) = scope.every_integration_test.first().filter(|_| is_integration) {
        format!("every integration test runs ({reason})")
    } else {
        scope
            .added
            .iter()
            .find(|(tests, _)| tests.contains(test))
            .map(|(_, reason)| reason.to_string())
            .unwrap_or_default()
    }
}

/// Never empty.
fn near_misses(analysis: &Analysis<'_>, test: usize) -> Vec<String> {
    let (head, causes) = (analysis.head(), &analysis.diff.causes);
    let own = &head.project.tests()[test];
    if own.excluded {
        return vec!["a `!` glob excludes its workspace".to_owned()];
    }
    let describe = |miss: Miss| {
        let cause = &causes[miss.cause.index()];
        match miss.reason {
            Some(reason) => format!("it {reason} ({})", cause.path),
            None if cause.is_declaration() => {
                format!("it loads {}, but reaches none of its changed declarations", cause.path)
            }
            None => format!("it reaches none of the code that uses {}", cause.describe()),
        }
    };
    let mut lines: Vec<_> = analysis.selection.misses(&analysis.diff, test).into_iter().map(describe).collect();
    lines.dedup();
    let loaded = head.closure(head.start_files(own), crate::modules::Follow::Runtime, &[]);
    for change in
        analysis.versions.changes.iter().filter(|change| change.head.is_some_and(|file| loaded.contains(file.index())))
    {
        if !causes.iter().any(|cause| cause.path == change.path) {
            lines.push(format!("it loads {}, where only comments, layout or types changed", change.path));
        } else if !lines.iter().any(|line| line.contains(&change.path)) {
            lines.push(format!("it never reaches the code that would load {}", change.path));
        }
    }
    lines.truncate(MOST_MISSES);
    if lines.is_empty() {
        lines.push(
            if analysis.versions.changes.is_empty() { "nothing changed" } else { "it loads none of the changed files" }
                .to_owned(),
        );
    }
    lines
}
