//! The answer of `ripple affected`, and the summary that goes with any selection.

use anyhow::Result;
use serde::Serialize;

use super::{STRONG, count, print_caveats, print_notices, printable, suites, tell};
use crate::diff::{Cause, CauseKind};
use crate::explain::Attribution;
use crate::pipeline::Analysis;
use crate::plan::{Caveat, PlannedSuite, type_checks};
use crate::suites::TestSet;

/// How many modules, and declarations of each, are listed for people. `--json` has them all.
const MOST_MODULES: usize = 20;
const MOST_DECLARATIONS: usize = 8;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Affected {
    /// False when every test runs.
    select: bool,
    /// Why every test runs, or every integration test.
    reasons: Vec<String>,
    pub tests: Vec<String>,
    pub workspaces: Vec<String>,
    total_tests: usize,
    /// How many tests selecting by file would run.
    by_file: usize,
    main_cause: Option<MainCause>,
    changed_files: Vec<String>,
    changed_declarations: Vec<Declaration>,
    pub(super) suites: Vec<PlannedSuite>,
    caveats: Vec<Caveat>,
    notices: Vec<String>,
}

#[derive(Clone, Serialize)]
pub(super) struct Declaration {
    pub path: String,
    pub declaration: String,
    pub line: u32,
    change: CauseKind,
    /// How many of the selected tests it accounts for.
    tests: usize,
}

impl Declaration {
    /// Those that changed, by their place, each with the tests that reach it.
    pub(super) fn all<'a>(analysis: &'a Analysis<'_>) -> Vec<(Self, &'a TestSet)> {
        let causes = analysis.diff.causes.iter().zip(&analysis.selection.by_cause);
        let of = |(cause, tests): (&Cause, &'a TestSet)| {
            let (path, declaration) = (cause.path.clone(), cause.label.clone());
            (Self { path, declaration, line: cause.line(), change: cause.kind, tests: tests.len() }, tests)
        };
        let mut all: Vec<_> = causes.filter(|(cause, _)| cause.is_declaration()).map(of).collect();
        all.sort_by(|(a, _), (b, _)| (&a.path, a.line).cmp(&(&b.path, b.line)));
        all
    }
}

/// The rule that brings most of a wide selection. Of several, the one that would take most with it.
#[derive(Serialize)]
struct MainCause {
    rule: String,
    /// What it was applied to, the costliest first.
    subjects: Vec<String>,
    /// How many test files it selects, and how many of those nothing else does.
    tests: usize,
    alone: usize,
}

impl MainCause {
    fn of(analysis: &Analysis<'_>) -> Option<Self> {
        let selected = analysis.scope.tests.len();
        if selected * 2 <= analysis.scope.eligible.len() {
            return None;
        }
        let Attribution { rules, causes } = Attribution::of(analysis, super::reasons::label, |it| it.len() as f64);
        let main = rules.into_iter().find(|it| it.share * 2.0 > selected as f64)?;
        let own = causes.into_iter().filter(|it| it.label.rule == main.label.rule);
        let subjects = own.filter_map(|it| it.label.subject).collect();
        Some(Self { rule: main.label.rule, subjects, tests: main.share as usize, alone: main.alone as usize })
    }

    fn text(&self) -> String {
        let more =
            if self.subjects.len() > 1 { format!(", and {} more", self.subjects.len() - 1) } else { String::new() };
        let tests = count(self.tests, "test file");
        printable(&format!(
            "one rule selects {tests}, {} of them alone ({}: {}{more})",
            self.alone, self.rule, self.subjects[0]
        ))
    }
}

impl Affected {
    pub(crate) fn of(analysis: &Analysis<'_>, mut notices: Vec<String>) -> Result<Self> {
        let type_checks = type_checks(analysis, &analysis.scope.tests)?;
        notices.extend(type_checks.iter().filter_map(suites::type_notice));
        let scope = &analysis.scope;
        let reasons = if scope.selects() { &scope.every_integration_test } else { &scope.everything };
        Ok(Self {
            select: scope.selects(),
            reasons: reasons.iter().map(super::reasons::text).collect(),
            tests: scope.tests.iter().map(|test| analysis.test_path(test).to_owned()).collect(),
            workspaces: suites::workspaces(analysis, &type_checks),
            total_tests: scope.eligible.len(),
            by_file: scope.by_file.len(),
            main_cause: MainCause::of(analysis),
            changed_files: analysis.versions.changes.iter().map(|change| change.path.clone()).collect(),
            changed_declarations: Declaration::all(analysis).into_iter().map(|(it, _)| it).collect(),
            suites: suites::of(analysis, &type_checks, |_| true),
            caveats: super::caveats::of(analysis)?,
            notices,
        })
    }

    pub(crate) fn print_changes(&self) {
        let modules: Vec<_> = self.changed_declarations.chunk_by(|a, b| a.path == b.path).collect();
        for declarations in modules.iter().take(MOST_MODULES) {
            let label = |it: &Declaration| match it.change {
                CauseKind::Added => format!("+{}", it.declaration),
                CauseKind::Removed => format!("-{}", it.declaration),
                _ => it.declaration.clone(),
            };
            let mut labels: Vec<_> = declarations.iter().take(MOST_DECLARATIONS).map(label).collect();
            labels.extend(
                declarations.len().checked_sub(MOST_DECLARATIONS + 1).map(|more| format!("and {} more", more + 1)),
            );
            tell(format_args!("changed {}: {}", printable(&declarations[0].path), printable(&labels.join(", "))));
        }
        if modules.len() > MOST_MODULES {
            tell(format_args!("changed {}", count(modules.len() - MOST_MODULES, "more module")));
        }
    }

    pub(crate) fn print_summary(&self) {
        print_notices(&self.notices);
        if self.total_tests == 0 && self.suites.iter().all(|it| it.suite.command.is_none()) {
            print_notices(&["no test files were found; `ripple stats` shows what was detected".to_owned()]);
        }
        print_caveats(&self.caveats);
        let (tests, all) = (self.tests.len(), count(self.total_tests, "test file"));
        let more = self.reasons.len().checked_sub(2).map(|more| format!(", and {}", count(more + 1, "more reason")));
        let reason = self.reasons.first().map(|first| printable(first) + &more.unwrap_or_default());
        match (self.select, reason) {
            (false, reason) => {
                return tell(format_args!("{STRONG}all {all}{STRONG:#} ({})", reason.unwrap_or_default()));
            }
            (true, Some(reason)) => tell(format_args!("every integration test runs ({reason})")),
            (true, None) => {}
        }
        self.main_cause.iter().for_each(|cause| tell(format_args!("{}", cause.text())));
        let changes = format!(
            "{} in {}",
            count(self.changed_declarations.len(), "changed declaration"),
            count(self.changed_files.len(), "file")
        );
        tell(format_args!(
            "{STRONG}{tests} of {all}{STRONG:#} for {changes}; selecting by file would run {}",
            self.by_file
        ));
    }
}
