//! A scratch project beside the installed runners, whose test files log that they ran.

use std::fs;
use std::path::PathBuf;

use tempfile::TempDir;

use super::installed::INSTALLED;
use crate::execute::{Batch, Outcome, Output, RunOptions, run};
use crate::suites::{Launch, RunnerKind};

pub(super) struct Sandbox {
    pub runner: RunnerKind,
    /// Starts in the workspace `app`, where all paths given to this type lie.
    pub launch: Launch,
    root: TempDir,
}

impl Sandbox {
    pub(super) fn new(runner: RunnerKind) -> Self {
        let root = TempDir::with_prefix_in("a (project) ", &*INSTALLED).unwrap();
        let sandbox = Self { runner, launch: Launch { folder: "app".into(), ..Launch::default() }, root };
        sandbox.write("package.json", "{}");
        sandbox
    }

    pub(super) fn path(&self, path: &str) -> PathBuf {
        self.root.path().join("app").join(path)
    }

    pub(super) fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub(super) fn configure(&mut self, path: &str, text: &str) {
        self.write(path, text);
        self.launch.config = Some(format!("app/{path}"));
    }

    /// Writes a file with one test, in a group, that logs its path and then runs `body`.
    pub(super) fn test(&self, path: &str, body: &str) {
        let preamble = match self.runner {
            RunnerKind::Vitest => "import { describe, it } from 'vitest';",
            RunnerKind::Jest | RunnerKind::Mocha => "",
            RunnerKind::NodeTest => "const { describe, it } = require('node:test');",
            RunnerKind::Playwright => "const it = require('@playwright/test').test, { describe } = it;",
        };
        let log = format!("require('node:fs').appendFileSync('ran.log', {:?});", format!("{path}\n"));
        self.write(
            path,
            &format!("{preamble}\ndescribe('group', () => {{ it('works', () => {{ {log} {body} }}); }});"),
        );
    }

    /// The runner's output shows when a test fails.
    pub(super) fn run(&self, files: &[&str], extra_args: &[&str]) -> Outcome {
        self.write("ran.log", "");
        let files = files.iter().map(|file| format!("app/{file}")).collect();
        let batch = Batch { runner: self.runner, launch: self.launch.clone(), files };
        let extra_args: Vec<_> = extra_args.iter().map(|&arg| arg.to_owned()).collect();
        self.write("output.log", "");
        let outcome =
            run(&batch, RunOptions { work_dir: self.root.path(), extra_args: &extra_args, output: Output::Log });
        println!("{}", self.output());
        outcome.unwrap()
    }

    pub(super) fn output(&self) -> String {
        fs::read_to_string(self.path("output.log")).unwrap()
    }

    /// The files whose test ran in the last run, in order.
    pub(super) fn ran(&self) -> Vec<String> {
        fs::read_to_string(self.path("ran.log")).unwrap().lines().map(str::to_owned).collect()
    }
}
