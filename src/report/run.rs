//! What `ripple run` says around the runners' own output.

use serde::Serialize;

use super::failures::{Failure, Suspects};
use super::{ERROR, Moment, STRONG, WARNING, count, print_notices, printable, shown_folder, tell};
use crate::execute::{Agenda, Outcome, Purpose, Results, Stale, Step};
use crate::plan::Plan;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Run {
    /// Whether each step succeeded, and each runner confirmed its files.
    pub passed: bool,
    runs: Vec<Started>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    type_checks: Vec<Started>,
    /// Builds, and the other legs around the tests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    preparations: Vec<Started>,
    /// What a failure kept from starting, or from ending.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    skipped: Vec<Planned>,
    /// Selected files that no known command runs. They do not alter `passed`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    unrunnable: Vec<String>,
    /// Selected suites that were not asked for.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    waiting: Vec<String>,
    /// The test files that are known to have failed.
    failures: Vec<Failure>,
    /// What `--skip-passed` left out.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub passed_before: Vec<PassedBefore>,
}

#[derive(Clone, Serialize)]
pub(crate) struct PassedBefore {
    pub file: String,
    pub since: Moment,
}

/// One step, before it starts.
#[derive(Serialize)]
struct Planned {
    /// The command line, where no runner is known.
    runner: String,
    /// The suite that is started whole, or whose types are checked.
    #[serde(skip_serializing_if = "Option::is_none")]
    suite: Option<String>,
    folder: String,
    files: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    #[serde(flatten)]
    step: Planned,
    status: i32,
    not_run: Vec<String>,
    #[serde(skip)]
    has_failed: bool,
}

/// The answer of `--dry-run`.
#[derive(Serialize)]
pub(crate) struct DryRun {
    commands: Vec<Command>,
}

#[derive(Serialize)]
struct Command {
    command: String,
    #[serde(flatten)]
    step: Planned,
}

impl Planned {
    fn of(step: &Step) -> Self {
        Self {
            runner: step.runner.map_or_else(|| step.command(), |runner| runner.name().to_owned()),
            suite: step.suite.clone(),
            folder: shown_folder(&step.surroundings.folder).to_owned(),
            files: step.files.clone(),
        }
    }

    fn label(&self) -> String {
        printable(&format!("{} in {}", self.runner, self.folder))
    }
}

impl DryRun {
    pub(crate) fn of<'a>(agendas: impl Iterator<Item = &'a Agenda>, extra_args: &[String]) -> Self {
        let command = |step: &Step| Command { command: step.line(extra_args), step: Planned::of(step) };
        Self { commands: agendas.flat_map(Agenda::steps).map(command).collect() }
    }

    pub(crate) fn text(&self) -> String {
        let line = |Command { command, step }: &Command| printable(&format!("{}$ {command}", step.folder)) + "\n";
        self.commands.iter().map(line).collect()
    }
}

pub(crate) fn print_planned_base(plan: &Plan) {
    let remark =
        if plan.head.as_ref() == Some(&plan.base) { " is the head itself, so nothing has changed" } else { "" };
    if let Some(commit) = plan.base.get(..10) {
        tell(format_args!("base {} (from the plan){remark}", printable(commit)));
    }
}

/// What an agenda leaves out.
pub(crate) fn print_forecast(agenda: &Agenda) {
    let mut notices = Vec::new();
    if !agenda.left_out.is_empty() {
        notices.push(format!("left out, as they lint or check types: `{}`", agenda.left_out.join("`, `")));
    }
    if !agenda.fileless.is_empty() {
        notices.push(format!("--exec runs no command and checks no types; also run {}", agenda.fileless.join(", ")));
    }
    print_notices(&notices);
    for Stale { output, newer_source } in &agenda.stale {
        let state =
            newer_source.as_ref().map_or("has not been built".into(), |source| format!("is older than {source}"));
        tell(format_args!(
            "{WARNING}warning:{WARNING:#} {}",
            printable(&format!("the tests load {output}, which {state}"))
        ));
    }
}

pub(crate) fn announce(step: &Step) {
    let (command, folder) = (format!("`{}`", step.command()), shown_folder(&step.surroundings.folder));
    let (what, how) = match (step.purpose, &step.suite) {
        (Purpose::TypeCheck(checker), Some(suite)) => {
            (format!("checking the types of {suite}"), format!(" with {checker}"))
        }
        (Purpose::Tests, Some(suite)) => (format!("running all of {suite}"), format!(" with {command}")),
        (Purpose::Tests, None) if !step.files.is_empty() => {
            let runner = step.runner.map_or(&*command, |runner| runner.name());
            (format!("running {}", count(step.files.len(), "test file")), format!(" with {runner}"))
        }
        _ => (format!("running {command}"), String::new()),
    };
    tell(format_args!("{STRONG}{}{STRONG:#}{}", printable(&what), printable(&format!("{how} in {folder}"))));
}

impl Run {
    pub(crate) fn new() -> Self {
        let (runs, type_checks, preparations, skipped, unrunnable, waiting, failures, passed_before) =
            Default::default();
        Self { passed: true, runs, type_checks, preparations, skipped, unrunnable, waiting, failures, passed_before }
    }

    pub(crate) fn add(
        &mut self,
        agenda: &Agenda,
        outcomes: &[Option<Outcome>],
        results: &Results,
        suspects: &Suspects,
    ) {
        self.failures.extend(suspects.failures(results));
        self.unrunnable.extend_from_slice(&agenda.unrunnable);
        self.waiting.extend_from_slice(&agenda.waiting);
        for (step, outcome) in agenda.steps().zip(outcomes) {
            let Some(outcome) = outcome else {
                self.passed = false;
                self.skipped.push(Planned::of(step));
                continue;
            };
            let list = match step.purpose {
                Purpose::Tests => &mut self.runs,
                Purpose::TypeCheck(_) => &mut self.type_checks,
                _ => &mut self.preparations,
            };
            let has_failed = step.has_failed(outcome);
            self.passed &= !has_failed;
            list.push(Started {
                step: Planned::of(step),
                status: outcome.status,
                not_run: outcome.not_run.clone(),
                has_failed,
            });
        }
    }

    pub(crate) fn print_summary(&self) {
        let started: Vec<_> = self.preparations.iter().chain(&self.type_checks).chain(&self.runs).collect();
        print_passed_before(self.passed_before.len());
        if started.is_empty() {
            tell(format_args!("nothing to run"));
        }
        let unrunnable = self.unrunnable.iter();
        let mut notices: Vec<_> = unrunnable
            .map(|file| {
                format!("{file} is selected, but no known command runs it; declare its suite in `tests.suites`")
            })
            .collect();
        notices.extend(self.waiting.first().map(|first| {
            format!("selected, but run only when asked for, as with `--suite {first}`: {}", self.waiting.join(", "))
        }));
        print_notices(&notices);
        if self.runs.len() + self.type_checks.len() > 1 {
            let passed = self.type_checks.iter().chain(&self.runs).filter(|it| !it.has_failed);
            passed.for_each(|it| tell(format_args!("passed: {}", it.step.label())));
        }
        self.skipped.iter().for_each(|step| tell(format_args!("{WARNING}skipped:{WARNING:#} {}", step.label())));
        for Started { step, status, not_run, .. } in started.into_iter().filter(|it| it.has_failed) {
            for file in not_run {
                tell(format_args!(
                    "{ERROR}failed:{ERROR:#} {} did not run {}",
                    printable(&step.runner),
                    printable(file)
                ));
            }
            if *status != 0 {
                tell(format_args!("{ERROR}failed:{ERROR:#} {} ended with status {status}", step.label()));
            }
        }
        self.failures.iter().for_each(Failure::print);
    }
}

pub(crate) fn print_passed_before(files: usize) {
    if files > 0 {
        tell(format_args!(
            "skipped {} that passed before, and that nothing since can affect",
            count(files, "test file")
        ));
    }
}
