//! Words the plan that CI reads.

pub(crate) mod folder;
pub(crate) mod github;

use anyhow::Result;

use super::{STRONG, caveats, count, print_caveats, print_notices, printable, reasons, suites, tell};
use crate::pipeline::Analysis;
use crate::plan::{Integration, Layout, Part, Plan, SCHEMA_VERSION, Schedule, type_checks, untested};
use crate::snapshot::Comparison;

impl Plan {
    pub(crate) fn of(analysis: &Analysis<'_>, comparison: &Comparison, layout: &Layout) -> Result<Self> {
        let type_checks = type_checks(analysis, &analysis.scope.tests)?;
        let (scope, schedule) = (&analysis.scope, Schedule::of(analysis, layout, &type_checks));
        let changed_files = analysis.versions.changes.len();
        let changed_declarations = analysis.diff.causes.iter().filter(|cause| cause.is_declaration()).count();
        let reason = |part: &Part, noun| match part.everything {
            [] => format!(
                "{} of {} selected for {} in {}",
                part.selected,
                count(part.all, noun),
                count(changed_declarations, "changed declaration"),
                count(changed_files, "file"),
            ),
            [only] => reasons::text(only),
            [first, more @ ..] => format!("{}, and {}", reasons::text(first), count(more.len(), "more reason")),
        };
        Ok(Self {
            select: scope.selects(),
            reason: reason(&schedule.unit, "unit test file"),
            share: schedule.share,
            changed_files,
            changed_declarations,
            unit: schedule.unit.files,
            integration: Integration {
                select: schedule.integration.everything.is_empty(),
                reason: reason(&schedule.integration, "integration test file"),
                files: schedule.integration.files,
            },
            schema_version: SCHEMA_VERSION,
            base: comparison.base_commit.to_string(),
            head: comparison.head_commit.map(|commit| commit.to_string()),
            caveats: caveats::of(analysis)?,
            workspaces: suites::workspaces(analysis, &type_checks),
            untested: untested(analysis),
            shards: schedule.shards,
            suites: suites::of(analysis, &type_checks, |at| {
                schedule.not_run.binary_search_by(|cut| cut.as_str().cmp(at)).is_err()
            }),
            requested_suites: scope.asked.clone(),
            not_run: schedule.not_run,
        })
    }

    pub(crate) fn print_summary(&self, notices: &[String]) {
        print_notices(notices);
        print_caveats(&self.caveats);
        if !self.not_run.is_empty() {
            tell(format_args!("--max-seconds leaves out {}", count(self.not_run.len(), "selected test file")));
        }
        if !self.untested.is_empty() {
            tell(format_args!("no test reaches {}", count(self.untested.len(), "changed declaration")));
        }
        tell(format_args!("{STRONG}{} to run{STRONG:#} ({})", self.headline(), printable(&self.reason)));
    }

    /// `3 test files in 2 shards`. It holds no text from the repository.
    fn headline(&self) -> String {
        let all = if self.select { "" } else { "all " };
        let shards = if self.shards.len() > 1 { format!(" in {} shards", self.shards.len()) } else { String::new() };
        let commands = self.suites.iter().filter(|it| it.selected && it.files.is_empty() && it.suite.command.is_some());
        let others = [
            (commands.filter(|it| !self.waits(it)).count(), "command"),
            (self.suites.iter().filter(|it| it.type_check).count(), "type check"),
        ];
        let others = others.into_iter().filter(|(number, _)| *number > 0);
        let others: String = others.map(|(number, noun)| format!(" and {}", count(number, noun))).collect();
        format!("{all}{}{others}{shards}", count(self.running_files().count(), "test file"))
    }
}
