//! The answer of `ripple audit`, for people.

use super::{count, printable};
use crate::execute::audit::{Audit, Failure};

/// How many titles of a file, or files of a notice, are named. `--json` has them all.
const MOST_NAMED: usize = 3;

pub(crate) fn text(audit: &Audit) -> String {
    let kinds = [
        ("missed", &audit.missed_failures),
        ("unattributed", &audit.unattributed_failures),
        ("selected", &audit.selected_failures),
    ];
    let lines = kinds.iter().flat_map(|(kind, failures)| failures.iter().map(move |failure| line(kind, failure)));
    let verdict = match (audit.missed_failures.len(), audit.unattributed_failures.len()) {
        (0, 0) => "no missed failure".to_owned(),
        (0, unsure) => format!("{} of unknown origin may have been missed", count(unsure, "failure")),
        (missed, _) => format!("missed {}", count(missed, "failing file")),
    };
    let share = if audit.total_seconds > 0.0 { audit.saved_seconds / audit.total_seconds } else { 0.0 };
    format!(
        "{}{verdict}; selected {}\nwould have saved {:.1} of {:.1} seconds ({:.0}%)\n",
        lines.collect::<String>(),
        count(audit.selected_failures.len(), "failing file"),
        audit.saved_seconds,
        audit.total_seconds,
        share * 100.0,
    )
}

fn line(kind: &str, failure: &Failure) -> String {
    format!("{kind} {}: {}\n", printable(&failure.file), printable(&some_of(&failure.tests)))
}

/// What keeps the reports from being those of a full run of `known_tests` files.
pub(crate) fn notices(audit: &Audit, known_tests: usize) -> Vec<String> {
    let mut notices = Vec::new();
    if audit.unattributed_tests > 0 {
        let tests = count(audit.unattributed_tests, "test");
        notices.push(format!("the reports do not tell the file of {tests}, whose time never counts as saved"));
    }
    if !audit.selected_without_results.is_empty() {
        notices.push(format!("selected, but in no report: {}", some_of(&audit.selected_without_results)));
    }
    if audit.reported_files < known_tests {
        let (reported, known) = (audit.reported_files, count(known_tests, "test file"));
        notices.push(format!("the reports name {reported} of {known}, and a miss in any other would go unseen"));
    }
    notices
}

fn some_of(names: &[String]) -> String {
    match names.split_at(names.len().min(MOST_NAMED)) {
        (all, []) => all.join("; "),
        (first, rest) => format!("{}; and {} more", first.join("; "), rest.len()),
    }
}
