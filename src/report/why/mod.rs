//! The answer of `ripple why`.

mod plain;

use std::fmt::Write;

use serde::Serialize;

use super::{Moment, printable, reasons};
use crate::basics::sides::Side;
use crate::explain::{self, Explanation, Miss, Note, Place, Rule, Shortfall};
use crate::observed::Verdict;
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::suites::TestId;

/// How many near misses are listed.
const MOST_MISSES: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Why {
    test: String,
    selected: bool,
    /// Why, in plain words.
    summary: String,
    /// `None` if the test is not selected.
    link: Option<Link>,
    /// What an assumed link takes for granted.
    assumption: Option<String>,
    /// One line: the change that it reaches, the rule that adds it, or the nearest miss.
    reason: String,
    /// From the test's code to the change.
    steps: Vec<Step>,
    /// Further near misses.
    misses: Vec<String>,
    /// When it passed in a state from which it would not be selected.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub passed_since: Option<Moment>,
    /// Whether `reason` names a rule, which the summary does not.
    #[serde(skip)]
    is_by_rule: bool,
    #[serde(skip)]
    is_recorded: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Link {
    Seen,
    Assumed,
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
        let (mut steps, mut misses, mut plain) = (Vec::new(), Vec::new(), None);
        let (explanation, path) = (Explanation::of(analysis, test), analysis.test_path(test));
        let is_recorded = matches!(explanation, Explanation::Added(Rule::Other(Reason::Recorded(..))));
        let is_by_rule = matches!(explanation, Explanation::Added(_)) && !is_recorded;
        let reason = match explanation {
            Explanation::Reaches(route) => {
                let cause = &analysis.diff[route.cause];
                plain = Some(plain::of_route(path, &route, cause));
                steps = route.steps;
                let when = if route.side == Side::Base { "in the base it reaches" } else { "it reaches" };
                format!("{when} {}", reasons::changed(cause))
            }
            Explanation::Added(rule) => {
                steps = explain::computed_loads(analysis, test, &rule);
                plain = Some(plain::of_rule(analysis, &rule, &steps));
                reasons::rule(analysis, &rule)
            }
            Explanation::Cleared(Verdict { recording, commit, .. }) => {
                format!(
                    "the recording {recording} clears it: it passed at {commit:.10}, and executes nothing that has changed since"
                )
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
        Self {
            test: path.to_owned(),
            selected: analysis.scope.tests.contains(test),
            summary: plain.as_ref().map_or(&reason, |it| &it.sentence).clone(),
            link: plain.as_ref().map(|it| if it.assumption.is_some() { Link::Assumed } else { Link::Seen }),
            assumption: plain.and_then(|it| it.assumption),
            reason,
            steps: steps.into_iter().map(step).collect(),
            misses,
            passed_since: None,
            is_by_rule,
            is_recorded,
        }
    }

    pub(crate) fn text(&self) -> String {
        let verdict = if self.selected { "is selected" } else { "is not selected" };
        let mut text = printable(&format!("{} {verdict}: {}", self.test, self.summary)) + "\n";
        match (&self.link, &self.assumption) {
            (_, Some(assumption)) => _ = writeln!(text, "The link is assumed: {}.", printable(assumption)),
            (Some(_), None) if self.is_recorded => text += "The link was seen when the test ran.\n",
            (Some(_), None) => text += "The link is seen in the code.\n",
            (None, None) => {}
        }
        if self.is_by_rule {
            _ = writeln!(text, "  {}", printable(&self.reason));
        }
        for step in &self.steps {
            let note = step.note.as_ref().map(|note| format!("  [{note}]")).unwrap_or_default();
            _ = writeln!(text, "  {}", printable(&format!("{}:{}  {}{note}", step.path, step.line, step.declaration)));
        }
        self.misses.iter().for_each(|miss| _ = writeln!(text, "  {}", printable(miss)));
        if let Some(moment) = self.passed_since {
            _ = writeln!(text, "`run --skip-passed` skips it: it passed at {moment}, and nothing since can affect it.");
        }
        text
    }
}

fn step(explain::Step { place, note }: explain::Step) -> Step {
    let at = |place: Option<Place>| match place {
        Some(Place { path, line, declaration }) => format!("{} ({path}:{line})", declaration.unwrap_or_default()),
        None => "the test".to_owned(),
    };
    let note = note.map(|note| match note {
        Note::NamedIn { name, user, .. } => format!("`{name}` is named in {}", at(user)),
        Note::NamedOn { name, user, maker } => {
            format!("`{name}` is named in {}; its class comes from {}", at(user), at(maker))
        }
        Note::Registered { state, user } => format!("registered in {state}, which the test uses in {}", at(user)),
        Note::Replaced { object, user } => format!("uses {object} on load, which may be replaced in {}", at(user)),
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
        Miss::Doubted(at) => {
            format!("it may reach the change to {at} through a method that no code names, so `--strict` selects it")
        }
        Miss::Unreached(cause, shortfall) => {
            let (cause, at) = (&analysis.diff[*cause], &analysis.diff[*cause].path);
            match shortfall {
                Some(Shortfall::Unnamed { holder, name }) => {
                    format!("it uses `{holder}`, but never names `{name}` ({at})")
                }
                Some(Shortfall::Overridden { holder, name }) => {
                    format!("it uses only subclasses of `{holder}` that have their own `{name}` ({at})")
                }
                Some(Shortfall::NoInstance { holder }) => {
                    format!("it uses `{holder}`, but never makes an instance of it ({at})")
                }
                Some(Shortfall::Unused { holder, member }) => {
                    format!("it uses `{holder}`, but not `{member}` ({at})")
                }
                None if cause.is_declaration() => {
                    format!("it loads {at}, but uses nothing that changed in it")
                }
                None => format!("it runs none of the code that uses {}", reasons::cause(cause)),
            }
        }
        Miss::Cosmetic(at) => format!("it loads {at}, where only comments, layout or types changed"),
        Miss::Unloaded(at) => format!("it never runs the code that would load {at}"),
    }
}
