//! The answer of `ripple replay`: a summary, a line of JSON for each commit, and a page.

mod advice;
mod charts;
mod page;

use std::fmt::Write;
use std::time::Duration;

use anyhow::Result;
use serde::Serialize;

pub(crate) use self::advice::AdviceText;
pub(crate) use self::page::page;
use super::{count, print_notices, printable, tell};
use crate::basics::error::Problem;
use crate::explain::Portion;
use crate::history::{Distribution, Hub, Outcome, Strategies, Tally, Total};
use crate::snapshot::Commit;

/// In the order of [`Strategies::each`].
const STRATEGY_NAMES: [&str; 4] = ["everything", "files, with type imports", "files, runtime loads", "ripple"];

const NO_ADVICE: &str = "no addition to ripple.jsonc was found that would have saved tests";

/// How many failed commits are named on stderr. `--json` has them all.
const MOST_FAILURES: usize = 5;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Summary<'a> {
    commits: usize,
    /// The days of the oldest and the newest commit.
    from: Option<String>,
    to: Option<String>,
    strategies: Strategies<Distribution>,
    ran_everything: usize,
    reasons: Vec<Tallied<'a>>,
    hubs: Vec<Hub>,
    failures: &'a [Failure],
    rules: Vec<Total>,
    causes: Vec<Total>,
    /// `None` unless it was asked for.
    advice: Option<&'a [AdviceText]>,
}

#[derive(Serialize)]
struct Tallied<'a> {
    reason: &'a str,
    commits: usize,
}

/// A commit that gave no answer.
#[derive(Serialize)]
pub(crate) struct Failure {
    commit: String,
    error: String,
    #[serde(skip)]
    notice: String,
}

impl Failure {
    pub(crate) fn new(commit: &Commit, error: &anyhow::Error) -> Self {
        let remedy = error.downcast_ref::<Problem>().map(|it| format!(" ({})", it.remedy)).unwrap_or_default();
        let notice = format!("{} counts as running everything: {error:#}{remedy}", commit.id.short());
        Self { commit: commit.id.to_string(), error: format!("{error:#}"), notice }
    }
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    commit: String,
    parent: Option<String>,
    subject: &'a str,
    time: i64,
    /// False when every test runs.
    select: bool,
    reasons: Vec<String>,
    share: Strategies<f64>,
    /// This and all before `error` are null where there is an error.
    test_files: Option<Strategies<usize>>,
    changed_files: Option<usize>,
    changed_declarations: Option<usize>,
    tests: Option<&'a [String]>,
    rules: Option<&'a [Portion]>,
    causes: Option<&'a [Portion]>,
    error: Option<String>,
}

pub(crate) fn json_line(commit: &Commit, outcome: &Result<Outcome>) -> Result<String> {
    let line = Line {
        commit: commit.id.to_string(),
        parent: commit.parent.map(|parent| parent.to_string()),
        subject: &commit.subject,
        time: commit.time,
        ..Line::default()
    };
    let line = match outcome {
        Ok(outcome) => Line {
            select: outcome.everything.is_empty(),
            reasons: outcome.everything.iter().map(super::reasons::text).collect(),
            share: outcome.shares,
            test_files: Some(outcome.files),
            changed_files: Some(outcome.changed_files),
            changed_declarations: Some(outcome.declarations.len()),
            tests: Some(&outcome.tests),
            rules: Some(&outcome.attribution.rules),
            causes: Some(&outcome.attribution.causes),
            ..line
        },
        Err(error) => Line { share: Strategies::from_fn(|_| 1.0), error: Some(format!("{error:#}")), ..line },
    };
    Ok(serde_json::to_string(&line)? + "\n")
}

fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

fn ranking(title: &str, totals: &[Total]) -> String {
    let mut text = if totals.is_empty() { String::new() } else { format!("\n  alone  in all  commits  {title}\n") };
    for Total { portion: Portion { label, alone, share }, commits } in totals {
        let subject = label.subject.as_ref().map(|subject| format!(": {subject}")).unwrap_or_default();
        let name = printable(&format!("{}{subject}", label.rule));
        _ = writeln!(text, "{:>7}{:>8}{commits:>9}  {name}", percent(*alone), percent(*share));
    }
    text
}

impl<'a> Summary<'a> {
    pub(crate) fn of(
        commits: &[Commit],
        tally: &'a Tally,
        failures: &'a [Failure],
        hubs: usize,
        causes: usize,
        advice: Option<&'a [AdviceText]>,
    ) -> Self {
        Self {
            commits: commits.len(),
            from: commits.first().map(Commit::date),
            to: commits.last().map(Commit::date),
            strategies: tally.distributions(),
            ran_everything: tally.points.iter().filter(|point| point.runs_everything).count(),
            reasons: tally.reasons().into_iter().map(|(reason, commits)| Tallied { reason, commits }).collect(),
            hubs: tally.hubs(hubs),
            failures,
            rules: tally.rules(),
            causes: tally.causes(causes),
            advice,
        }
    }

    /// `300 commits, 2025-01-01 to 2025-03-31`.
    fn range(&self) -> String {
        let days = self.from.as_ref().zip(self.to.as_ref()).map(|(from, to)| format!(", {from} to {to}"));
        count(self.commits, "commit") + &days.unwrap_or_default()
    }

    pub(crate) fn text(&self) -> String {
        let mut text = self.range() + "\n";
        if self.commits == 0 {
            return text;
        }
        let mut row = |name: &str, [mean, median, p90, empty]: [String; 4]| {
            _ = writeln!(text, "{name:<26}{mean:>8}{median:>8}{p90:>8}{empty:>8}");
        };
        row("share of test cases run", ["mean", "median", "p90", "empty"].map(String::from));
        for (name, it) in STRATEGY_NAMES.iter().zip(self.strategies.each()) {
            row(&format!("  {name}"), [it.mean, it.median, it.p90, it.empty].map(percent));
        }
        if self.ran_everything > 0 {
            _ = writeln!(text, "\n{} ran everything", count(self.ran_everything, "commit"));
            self.reasons.iter().for_each(|it| _ = writeln!(text, "{:>6}  {}", it.commits, printable(it.reason)));
        }
        text += &(ranking("rule", &self.rules) + &ranking("cause", &self.causes));
        if !self.hubs.is_empty() {
            _ = writeln!(text, "\nfull runs  commits  declaration");
        }
        for hub in &self.hubs {
            let name = printable(&format!("{} in {}", hub.declaration, hub.path));
            _ = writeln!(text, "{:>9.2}{:>9}  {name}", hub.full_runs, hub.commits);
        }
        text + &self.advice_text()
    }

    fn advice_text(&self) -> String {
        match self.advice {
            None => "\n--advise measures what additions to ripple.jsonc would have saved\n".to_owned(),
            Some([]) => format!("\n{NO_ADVICE}\n"),
            Some(all) => all.iter().fold(String::new(), |mut text, advice| {
                _ = writeln!(text, "\nripple would have run {} with this in ripple.jsonc:", advice.headline());
                advice.lines().for_each(|line| _ = writeln!(text, "  {}", printable(&line)));
                advice.vouches.iter().for_each(|it| _ = writeln!(text, "  // You vouch that {}.", printable(it)));
                text
            }),
        }
    }

    /// What is no part of the answer: the failures, and how long the commits took.
    pub(crate) fn print_notes(&self, mut times: Vec<Duration>) {
        let mut notices: Vec<_> = self.failures.iter().take(MOST_FAILURES).map(|it| it.notice.clone()).collect();
        if self.failures.len() > MOST_FAILURES {
            notices.push(format!("{} in all could not be analyzed; --json lists them", self.failures.len()));
        }
        print_notices(&notices);
        times.sort_unstable();
        if let Some(median) = times.get(times.len() / 2) {
            let (all, median) = (times.iter().sum::<Duration>().as_secs_f64(), median.as_secs_f64() * 1e3);
            tell(format_args!("replayed in {all:.1} s, a median of {median:.1} ms a commit"));
        }
    }
}
