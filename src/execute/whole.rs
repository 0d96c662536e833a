//! Starts a suite that cannot be given files as the repository would: by its script, or by its command line.

use std::process::Command;

use anyhow::{Context, Result};

use super::invocation::{on_disk, wait};
use super::variables::Variables;
use super::{Outcome, RunOptions};
use crate::basics::error::problem;
use crate::basics::path::{child, upwards};
use crate::project::Project;
use crate::scripts::Script;
use crate::suites::{RunnerKind, Suite, WholeStart};

const MANAGER_BY_LOCKFILE: [(&str, &str); 6] = [
    ("package-lock.json", "npm"),
    ("npm-shrinkwrap.json", "npm"),
    ("pnpm-lock.yaml", "pnpm"),
    ("yarn.lock", "yarn"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
];

/// One start of a script or a command. Only its status tells how it went.
#[derive(Debug)]
pub(crate) struct Whole {
    pub start: WholeStart,
    /// Of the first suite that it runs.
    pub title: String,
    pub runner: Option<RunnerKind>,
    /// The selected files that it is there to run.
    pub files: Vec<String>,
    package_manager: &'static str,
}

impl Whole {
    pub(super) fn new(project: &Project, suite: &Suite, start: &WholeStart) -> Self {
        let manager_in = |folder| {
            MANAGER_BY_LOCKFILE.iter().find(|(lockfile, _)| project.snapshot().find(&child(folder, lockfile)).is_some())
        };
        let package_manager = upwards(&suite.root).find_map(manager_in).map_or("npm", |(_, manager)| manager);
        Self {
            start: start.clone(),
            title: suite.title.clone(),
            runner: suite.runner,
            files: Vec::new(),
            package_manager,
        }
    }

    pub(super) fn script(&self) -> Option<&Script> {
        if let WholeStart::Script(script) = &self.start { Some(script) } else { None }
    }

    pub(crate) fn folder(&self) -> &str {
        match &self.start {
            WholeStart::Script(Script { folder, .. }) | WholeStart::Line { folder, .. } => folder,
        }
    }

    /// For people.
    pub(crate) fn command_line(&self) -> String {
        match &self.start {
            WholeStart::Script(script) => format!("{} run {}", self.package_manager, script.name),
            WholeStart::Line { line, .. } => line.clone(),
        }
    }

    /// The options for the runner are not passed on, since the last command of a script may be anything.
    pub(crate) fn run(&self, options: RunOptions) -> Result<Outcome> {
        let root = dunce::canonicalize(options.work_dir)
            .with_context(|| format!("cannot open {}", options.work_dir.display()))?;
        let folder = on_disk(&root, self.folder());
        let (mut command, assignments) = match &self.start {
            WholeStart::Script(script) => {
                // On Windows, package managers are batch files.
                let suffix = if cfg!(windows) && self.package_manager != "bun" { ".cmd" } else { "" };
                let mut command = Command::new(format!("{}{suffix}", self.package_manager));
                command.args(["run", &script.name]);
                (command, &[][..])
            }
            WholeStart::Line { line, env, .. } => {
                let (shell, option) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
                let mut command = Command::new(shell);
                command.args([option, line]);
                (command, &env[..])
            }
        };
        command.current_dir(&folder).envs(Variables::of(assignments, &folder, &root).0);
        command.env_remove("NODE_TEST_CONTEXT");
        let status = wait(&mut command, options.output).map_err(|error| {
            let program = command.get_program().display();
            problem(format!("cannot start `{}`: {error}", self.command_line()), format!("put `{program}` on the PATH"))
        })?;
        Ok(Outcome { status, not_run: Vec::new() })
    }
}
