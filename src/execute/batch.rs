//! Groups test files by the process that runs them.

use anyhow::Result;
use rustc_hash::FxHashMap;

use crate::basics::error::problem;
use crate::basics::path;
use crate::project::Project;
use crate::suites::{Launch, RunnerKind};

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

/// Those of the `workspaces`, by folder, whose `test` script runs no file that is known as a test.
pub(crate) fn without_known_tests<'a>(project: &Project, workspaces: &'a [String]) -> Vec<&'a str> {
    let tests = test_paths(project);
    let holds_none = |folder: &&str| !tests.iter().any(|test| *folder == "." || path::is_within(test, folder));
    workspaces.iter().map(String::as_str).filter(holds_none).collect()
}

/// Keeps the order of `files`, within batches and between them. A file that several launches hold is in each.
pub(crate) fn batches(project: &Project, files: &[String]) -> Result<Vec<Batch>> {
    let tests: FxHashMap<_, _> =
        project.tests().iter().map(|test| (project.snapshot().path(test.file), test)).collect();
    let mut batches: Vec<Batch> = Vec::new();
    for file in files {
        let test = tests.get(file.as_str()).ok_or_else(|| {
            problem(format!("{file} is not a test file here"), "check out the commit that the plan was made for")
        })?;
        let suites = test.suites.iter().map(|suite| &project.suites()[suite.index()]);
        let launches: Vec<_> = suites.filter_map(|suite| Some((suite.runner?, &suite.launch))).collect();
        if launches.is_empty() {
            return Err(problem(
                format!("no runner that ripple can start was detected for {file}"),
                "pass the output of `ripple affected` to your runner; `ripple stats` shows what was detected",
            ));
        }
        for (runner, launch) in launches {
            match batches.iter_mut().find(|batch| batch.runner == runner && batch.launch == *launch) {
                Some(batch) if batch.files.last() == Some(file) => {}
                Some(batch) => batch.files.push(file.clone()),
                None => batches.push(Batch { runner, launch: launch.clone(), files: vec![file.clone()] }),
            }
        }
    }
    Ok(batches)
}
