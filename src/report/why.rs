//! The answer of `ripple why`.

use std::fmt::Write;

use serde::Serialize;

use super::{printable, reasons};
use crate::basics::sides::Side;
use crate::explain::{self, Explanation, Miss, Note, Place, Shortfall};
use crate::pipeline::Analysis;
use crate::suites::TestId;

/// How many near misses are listed.
const MOST_MISSES: usize = 5;

#[derive(Serialize)]
pub(crate) struct Why {
    test: String,
    selected: bool,
    /// One line: the change that it reaches, the rule that adds it, or the nearest miss.
    reason: String,
    /// From the test's code to the change.
    steps: Vec<Step>,
    /// Further near misses.
    misses: Vec<String>,
}

#[derive(Serialize)]
struct Step {
    path: String,
    line: u32,
    declaration: String,
    note: Option<String>,
}

impl Why {
    pub(crate) fn of(analysis: &Analysis<'_>, test: TestId) -> Self {
        let (mut path, mut misses) = (Vec::new(), Vec::new());
        let reason = match Explanation::of(analysis, test) {
            Explanation::Reaches { steps, cause, side } => {
                path = steps.into_iter().map(step).collect();
                let when = if side == Side::Base { "in the base it reaches" } else { "it reaches" };
                format!("{when} {}", reasons::changed(&analysis.diff[cause]))
            }
            Explanation::Added(rule) => {
                path = explain::computed_loads(analysis, test, &rule).into_iter().map(step).collect();
                reasons::rule(analysis, &rule)
            }
            Explanation::Excluded => "a `!` glob excludes its workspace".to_owned(),
            Explanation::Misses(_) if analysis.versions.changes.is_empty() => "nothing changed".to_owned(),
            Explanation::Misses(none) if none.is_empty() => "it loads none of the changed files".to_owned(),
            Explanation::Misses(all) => {
                misses = all.iter().map(|it| miss(analysis, it)).collect();
                misses.dedup();
                misses.truncate(MOST_MISSES);
                misses.remove(0)
            }
        };
        let selected = analysis.scope.tests.contains(test);
        Self { test: analysis.test_path(test).to_owned(), selected, reason, steps: path, misses }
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

fn step(explain::Step { place, note }: explain::Step) -> Step {
    let at = |place: Option<Place>| match place {
        Some(Place { path, line, declaration }) => format!("{} ({path}:{line})", declaration.unwrap_or_default()),
        None => "the test".to_owned(),
    };
    let note = note.map(|note| match note {
        Note::NamedIn { name, user } => format!("`{name}` is named in {}", at(user)),
        Note::NamedOn { name, user, maker } => {
            format!("`{name}` is named in {}; its class comes from {}", at(user), at(maker))
        }
        Note::Registered { state, user } => format!("registered in {state}, which the test uses in {}", at(user)),
        Note::Loaded => "loaded".to_owned(),
        Note::RunsOnLoad => "runs on load".to_owned(),
        Note::Implicit => "comes with its class".to_owned(),
        Note::Escaped { by } => format!("any method of its class may be called unnamed, after {}", at(by)),
        Note::Run => "its module is named by a path, and may be run".to_owned(),
        Note::ComputedLoad => "loads or starts a computed path".to_owned(),
    });
    Step { path: place.path, line: place.line, declaration: place.declaration.unwrap_or("(exports)".to_owned()), note }
}

fn miss(analysis: &Analysis<'_>, miss: &Miss<'_>) -> String {
    match miss {
        Miss::Unreached(cause, shortfall) => {
            let (cause, at) = (&analysis.diff[*cause], &analysis.diff[*cause].path);
            match shortfall {
                Some(Shortfall::Unnamed { holder, name }) => {
                    format!("it reaches `{holder}`, never names `{name}` ({at})")
                }
                Some(Shortfall::NoInstance { holder }) => {
                    format!("it reaches `{holder}`, never makes an instance of it ({at})")
                }
                Some(Shortfall::Unused { holder, member }) => {
                    format!("it reaches `{holder}`, never uses `{member}` ({at})")
                }
                None if cause.is_declaration() => {
                    format!("it loads {at}, but reaches none of its changed declarations")
                }
                None => format!("it reaches none of the code that uses {}", reasons::cause(cause)),
            }
        }
        Miss::Cosmetic(at) => format!("it loads {at}, where only comments, layout or types changed"),
        Miss::Unloaded(at) => format!("it never reaches the code that would load {at}"),
    }
}
