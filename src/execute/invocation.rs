//! What starting any runner takes: finding it, a `node` command without a shell, and the files it shares with a driver.
//!
//! Drivers are written to a temporary folder. They read `job.json` there, which spares the command line
//! a long list, and add each file that the runner confirms to `ran.jsonl`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use anyhow::{Context, Result};
use rustc_hash::FxHashSet;
use serde::Deserialize;
use tempfile::TempDir;

use super::variables::Variables;
use super::{Batch, Output, RunOptions};
use crate::basics::error::problem;

const RECEIPTS: &str = "ran.jsonl";

/// The name and the text of a JavaScript file that is part of the binary.
macro_rules! driver {
    ($name:literal) => {
        ($name, include_str!(concat!("drivers/", $name)))
    };
}

pub(super) use driver;

/// An npm package as Node.js resolves it from the launch's folder.
#[derive(Deserialize)]
pub(super) struct Installed {
    pub folder: PathBuf,
    pub bin: PathBuf,
}

pub(super) struct Invocation<'a> {
    pub batch: &'a Batch,
    /// Absolute, and without those that are not on disk.
    pub files: Vec<PathBuf>,
    /// Where the runner starts.
    pub folder: PathBuf,
    root: PathBuf,
    variables: Variables,
    options: RunOptions<'a>,
    scratch: TempDir,
}

impl<'a> Invocation<'a> {
    pub(super) fn prepare(batch: &'a Batch, options: RunOptions<'a>) -> Result<Self> {
        // Runners compare paths with their working directory, in which links are resolved.
        let root = dunce::canonicalize(options.work_dir)
            .with_context(|| format!("cannot open {}", options.work_dir.display()))?;
        let scratch = TempDir::with_prefix("ripple-").context("cannot make a temporary folder for the runner")?;
        let files = batch.files.iter().map(|file| on_disk(&root, file)).filter(|file| file.is_file()).collect();
        let folder = on_disk(&root, &batch.launch.folder);
        let variables = Variables::of(&batch.launch.env, &folder, &root);
        let invocation = Self { batch, files, folder, root, variables, options, scratch };
        invocation.write(driver!("job.cjs"))?;
        invocation.write((RECEIPTS, ""))?;
        Ok(invocation)
    }

    /// The launch's configuration and options, less those that would keep the runner waiting, then the user's.
    pub(super) fn args(&self) -> Vec<String> {
        let launch = &self.batch.launch;
        let config = launch.config.iter().map(|config| format!("--config={}", on_disk(&self.root, config).display()));
        let own = launch.args.iter().filter(|arg| !["--watch", "--watchAll", "--ui"].contains(&arg.as_str()));
        config.chain(own.map(|arg| self.variables.fill(arg))).chain(self.options.extra_args.iter().cloned()).collect()
    }

    /// The first of `packages` that is installed.
    pub(super) fn find(&self, packages: &[&str]) -> Result<Installed> {
        let answer = self.ask(self.node().arg(self.write(driver!("locate.cjs"))?).args(packages))?;
        let found: Option<Installed> = serde_json::from_str(answer.lines().last().unwrap_or("null"))?;
        found.ok_or_else(|| {
            problem(
                format!("{} is not installed for {}", packages[0], self.folder.display()),
                "install the dependencies (`npm ci`, `pnpm install`, `yarn`); under Plug'n'Play, run `yarn ripple run`",
            )
        })
    }

    /// What the script starts in place of the runner, such as `tsx` or `ts-mocha`. `craco` is in a scope of its name.
    pub(super) fn program(&self) -> Result<Option<Installed>> {
        let name = self.batch.launch.program.as_deref();
        name.map(|name| self.find(&[name, &format!("@{name}/{name}")])).transpose()
    }

    /// Puts a file in the temporary folder.
    pub(super) fn write(&self, (name, text): (&str, &str)) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Tells the drivers what to run.
    pub(super) fn write_job(&self, runner: &Installed, args: &[String]) -> Result<()> {
        let job = serde_json::json!({ "folder": runner.folder, "bin": runner.bin, "args": args, "files": self.files });
        fs::write(self.scratch.path().join("job.json"), job.to_string()).context("cannot write the runner's file list")
    }

    /// `node` in the launch's folder and environment, with installed programs on the path as in an npm script.
    pub(super) fn node(&self) -> Command {
        let mut command = Command::new("node");
        command.current_dir(&self.folder).envs(&self.variables.0);
        // Under this variable, `node --test` takes itself for a test file and runs nothing.
        command.env_remove("NODE_TEST_CONTEXT");
        command
    }

    /// The output of a command that must succeed.
    pub(super) fn ask(&self, command: &mut Command) -> Result<String> {
        let output = command.output().map_err(cannot_start)?;
        if !output.status.success() {
            let cause =
                format!("node fails in {}: {}", self.folder.display(), String::from_utf8_lossy(&output.stderr).trim());
            return Err(problem(cause, "check NODE_OPTIONS, and that the dependencies are installed"));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Runs the runner, and gives its exit status.
    pub(super) fn wait(&self, command: &mut Command) -> Result<i32> {
        wait(command, self.options.output).map_err(cannot_start)
    }

    /// The repository paths of the batch that no driver confirmed.
    pub(super) fn unconfirmed(&self) -> Result<Vec<String>> {
        let receipts = fs::read(self.scratch.path().join(RECEIPTS)).context("cannot read which test files ran")?;
        let paths =
            receipts.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice::<PathBuf>(line).ok());
        let ran: FxHashSet<_> = paths.filter_map(|path| dunce::canonicalize(path).ok()).collect();
        let has_run = |file: &str| dunce::canonicalize(on_disk(&self.root, file)).is_ok_and(|path| ran.contains(&path));
        Ok(self.batch.files.iter().filter(|file| !has_run(file)).cloned().collect())
    }
}

pub(super) fn wait(command: &mut Command, output: Output) -> std::io::Result<i32> {
    if matches!(output, Output::Stderr) {
        command.stdout(std::io::stderr());
    }
    command.status().map(exit_code)
}

pub(super) fn on_disk(root: &Path, path: &str) -> PathBuf {
    let mut joined = root.to_owned();
    joined.extend(path.split_terminator('/'));
    joined
}

fn cannot_start(error: std::io::Error) -> anyhow::Error {
    problem(format!("cannot start node: {error}"), "install Node.js, and put `node` on the PATH")
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}
