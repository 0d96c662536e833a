//! Groups test files by the process that runs them.

use anyhow::Result;

use super::Whole;
use crate::basics::error::problem;
use crate::basics::path;
use crate::plan::Work;
use crate::project::Project;
use crate::suites::{Launch, RunnerKind, Standing, Suite, WholeStart};

/// Files that one process runs.
#[derive(Debug)]
pub(crate) struct Batch {
    pub runner: RunnerKind,
    pub launch: Launch,
    /// Repository paths, in the order to run them.
    pub files: Vec<String>,
}

/// Every test file that can be selected.
pub(crate) fn test_paths(project: &Project) -> Vec<&str> {
    project.tests().iter().filter(|test| !test.excluded).map(|test| project.snapshot().path(test.file)).collect()
}

/// Those of the `workspaces`, by folder, whose `test` script runs no file that is known as a test, and no suite.
pub(crate) fn without_known_tests<'a>(project: &Project, workspaces: &'a [String]) -> Vec<&'a str> {
    let tests = project.tests().iter().filter(|test| !test.excluded && !test.is_on_request);
    let commands = project.suites().iter().filter(|suite| suite.command().is_some() && !suite.is_on_request);
    let known: Vec<_> = (tests.map(|test| project.snapshot().path(test.file).to_owned()))
        .chain(commands.map(|suite| path::child(&suite.root, "package.json")))
        .collect();
    let holds_none = |folder: &&str| !known.iter().any(|at| *folder == "." || path::is_within(at, folder));
    workspaces.iter().map(String::as_str).filter(holds_none).collect()
}

/// The processes that a piece of work takes, and what none of them runs.
#[derive(Debug, Default)]
pub(crate) struct Starts {
    pub batches: Vec<Batch>,
    pub wholes: Vec<Whole>,
    /// Selected files that no known command runs.
    pub unrunnable: Vec<String>,
    /// The titles of the selected suites that wait to be asked for.
    pub waiting: Vec<String>,
}

impl Starts {
    /// Keeps the order of the files, within batches and between them. A file that several launches hold is in each.
    pub(crate) fn of(project: &Project, work: &Work) -> Result<Self> {
        let (mut starts, mut narrowed) = (Self::default(), Vec::new());
        let can_start = |suite: &Suite| suite.runner.is_some() || suite.whole_start.is_some();
        for file in &work.files {
            let test = project.find_test(file).ok_or_else(|| {
                problem(format!("{file} is not a test file here"), "check out the commit that the plan was made for")
            })?;
            let running: Vec<_> = project.suites_of(&project[test]).filter(|it| it.runs_under(&work.asked)).collect();
            for &suite in &running {
                match (&suite.whole_start, suite.runner) {
                    (Some(start), _) => starts.whole(project, suite, start).files.push(file.clone()),
                    (None, Some(runner)) => narrowed.push((file, suite, runner)),
                    (None, None) => {}
                }
            }
            if running.is_empty() || running.iter().any(|suite| can_start(suite)) {
                continue;
            }
            // A file that only looks like a test must not stop the suites that are known.
            if running.iter().any(|it| it.standing == Standing::Known) || !project.suites().iter().any(can_start) {
                return Err(problem(
                    format!("no runner that ripple can start was detected for {file}"),
                    "pass the output of `ripple affected` to your runner; `ripple stats` shows what was detected",
                ));
            }
            starts.unrunnable.push(file.clone());
        }
        for suite in project.suites().iter().filter(|it| it.is_among(&work.asked) && work.suites.contains(&it.title)) {
            match &suite.whole_start {
                _ if !suite.runs_under(&work.asked) => starts.waiting.push(suite.title.clone()),
                Some(start) if suite.command().is_some() => _ = starts.whole(project, suite, start),
                _ => {}
            }
        }
        for (file, suite, runner) in narrowed {
            // A script that is started whole runs this suite as well.
            match starts
                .wholes
                .iter_mut()
                .find(|whole| suite.script.is_some() && whole.script() == suite.script.as_ref())
            {
                Some(whole) => whole.files.push(file.clone()),
                None => starts.add_to_batch(file, runner, &suite.launch),
            }
        }
        for whole in &mut starts.wholes {
            whole.files.sort_unstable();
            whole.files.dedup();
        }
        Ok(starts)
    }

    fn whole(&mut self, project: &Project, suite: &Suite, start: &WholeStart) -> &mut Whole {
        let index = self.wholes.iter().position(|whole| whole.start == *start).unwrap_or_else(|| {
            self.wholes.push(Whole::new(project, suite, start));
            self.wholes.len() - 1
        });
        &mut self.wholes[index]
    }

    fn add_to_batch(&mut self, file: &String, runner: RunnerKind, launch: &Launch) {
        match self.batches.iter_mut().find(|batch| batch.runner == runner && batch.launch == *launch) {
            Some(batch) if batch.files.last() == Some(file) => {}
            Some(batch) => batch.files.push(file.clone()),
            None => self.batches.push(Batch { runner, launch: launch.clone(), files: vec![file.clone()] }),
        }
    }
}
