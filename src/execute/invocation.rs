//! What starting any step takes: its variables and wrappers, finding its program, and the files it shares with a driver.
//!
//! Drivers are written to a temporary folder. They read `job.json` there, which spares the command line
//! a long list, and write their receipts beside it.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::children::Children;
use super::variables::{Variables, on_disk};
use super::{Output, Purpose, RunOptions, Standby, Step, receipts};
use crate::basics::error::problem;
use crate::scripts::Wrapper;
use crate::suites::Launch;

const INSTALL: &str =
    "install the dependencies (`npm ci`, `pnpm install`, `yarn`); under Plug'n'Play, run `yarn ripple run`";

/// What paths may take of a command line, well within each system's limit. More take several starts.
const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 24_000 } else { 500_000 };

/// The name and the text of a JavaScript file that is part of the binary.
macro_rules! driver {
    ($name:literal) => {
        ($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/execute/drivers/", $name)))
    };
}

pub(super) use driver;

/// An npm package as Node.js resolves it from the step's folder.
#[derive(Deserialize)]
pub(super) struct Installed {
    pub folder: PathBuf,
    pub bin: PathBuf,
}

pub(super) struct Invocation<'a> {
    pub step: &'a Step,
    /// Where it starts.
    pub folder: PathBuf,
    variables: Variables,
    pub options: RunOptions<'a>,
    children: &'a Children,
    /// Takes all of its output, where that is held back.
    held: Option<&'a File>,
    scratch: TempDir,
}

impl<'a> Invocation<'a> {
    pub(super) fn prepare(
        step: &'a Step,
        options: RunOptions<'a>,
        children: &'a Children,
        held: Option<&'a File>,
    ) -> Result<Self> {
        let scratch = TempDir::with_prefix("ripple-").context("cannot make a temporary folder for the runner")?;
        let folder = on_disk(options.work_dir, &step.surroundings.folder);
        let mut variables = Variables::of(&step.surroundings, options.work_dir);
        if let Some(recorder) = options.recorder.filter(|_| step.purpose == Purpose::Tests) {
            variables.preload(&recorder.node_option());
        }
        let invocation = Self { step, folder, variables, options, children, held, scratch };
        invocation.write(driver!("job.cjs"))?;
        invocation.write((receipts::FILE, ""))?;
        Ok(invocation)
    }

    /// The same for a step that starts in this one's place.
    pub(super) fn instead(&self, step: &'a Step) -> Result<Self> {
        Self::prepare(step, self.options, self.children, self.held)
    }

    pub(super) fn on_disk(&self, path: &str) -> PathBuf {
        on_disk(self.options.work_dir, path)
    }

    /// The script's options with their variables filled in, then the user's.
    pub(super) fn args(&self, own: &[String], launch: &Launch) -> Vec<String> {
        let values = launch.variables.iter().map(|word| self.variables.fill(word)).filter(|it| it.starts_with('-'));
        let held = values.flat_map(|value| value.split_whitespace().map(str::to_owned).collect::<Vec<_>>());
        own.iter()
            .map(|arg| self.variables.fill(arg))
            .chain(held)
            .chain(self.options.extra_args.iter().cloned())
            .collect()
    }

    /// The first of `packages` that is installed.
    pub(super) fn find(&self, packages: &[&str]) -> Result<Installed> {
        let answer = self.ask(self.program("node").arg(self.write(driver!("locate.cjs"))?).args(packages))?;
        let found: Option<Installed> = serde_json::from_str(answer.lines().last().unwrap_or("null"))?;
        found.ok_or_else(|| problem(format!("{} is not installed for {}", packages[0], self.folder.display()), INSTALL))
    }

    /// What the script starts in place of the runner, such as `tsx` or `ts-mocha`. `craco` is in a scope of its name.
    pub(super) fn stand_in(&self, launch: &Launch) -> Result<Option<Installed>> {
        launch.program.as_deref().map(|name| self.find(&[name, &format!("@{name}/{name}")])).transpose()
    }

    pub(super) fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    /// Puts a file in the temporary folder.
    pub(super) fn write(&self, (name, text): (&str, &str)) -> Result<PathBuf> {
        let path = self.scratch.path().join(name);
        fs::write(&path, text).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    /// Tells the drivers what to run.
    pub(super) fn write_job(&self, job: &Value) -> Result<()> {
        self.write(("job.json", &job.to_string())).map(drop)
    }

    /// A program in the step's folder and environment, without a shell.
    pub(super) fn program(&self, name: &str) -> Command {
        self.program_in(&self.folder, name)
    }

    fn program_in(&self, folder: &Path, name: &str) -> Command {
        let file = if name.contains('/') { Some(folder.join(name)) } else { self.variables.locate(name) };
        let mut command = Command::new(file.unwrap_or_else(|| name.into()));
        self.variables.give_to(command.current_dir(folder));
        command
    }

    /// `node`, with the options that the script gives it.
    pub(super) fn node(&self) -> Command {
        let mut command = self.program("node");
        let options = self.step.surroundings.wrappers.iter().flat_map(Wrapper::node_options);
        command.args(options.map(|option| self.variables.fill(option)));
        command
    }

    /// The output of a command that must succeed.
    pub(super) fn ask(&self, command: &mut Command) -> Result<String> {
        let output = command.output().map_err(|error| cannot_start(command.get_program(), &error))?;
        if !output.status.success() {
            let cause =
                format!("node fails in {}: {}", self.folder.display(), String::from_utf8_lossy(&output.stderr).trim());
            return Err(problem(cause, "check NODE_OPTIONS, and that the dependencies are installed"));
        }
        Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    }

    /// Runs a command within the step's wrappers, and gives its exit status.
    pub(super) fn wait(&self, mut command: Command) -> Result<i32> {
        for (depth, wrapper) in self.step.surroundings.wrappers.iter().enumerate().rev() {
            let words = if self.options.is_whole { wrapper.around_whole() } else { wrapper.around_part() };
            let Some(words) = words else { continue };
            command = self.wrapped(&command, &wrapper.folder, &words, depth)?;
        }
        self.direct_output(&mut command)?;
        // A group that is not in the foreground would be suspended for reading the terminal.
        if self.options.standby.is_some() || std::io::stdin().is_terminal() {
            command.stdin(Stdio::null());
        }
        let status = self.children.start(&mut command).and_then(|mut child| self.children.wait_for(&mut child));
        status.map_err(|error| cannot_start(command.get_program(), &error))
    }

    fn direct_output(&self, command: &mut Command) -> Result<()> {
        match (self.held, self.options.output) {
            (Some(file), _) => _ = command.stdout(file.try_clone()?).stderr(file.try_clone()?),
            (None, Output::Stderr) => _ = command.stdout(std::io::stderr()),
            (None, Output::Inherited) => {}
        }
        Ok(())
    }

    /// Where the step's driver may wait for another job. A wrapper must see each run end.
    pub(super) fn standby(&self) -> Option<&'a Standby> {
        let is_wrapped = self.step.surroundings.wrappers.iter().any(|it| it.around_part().is_some());
        self.options.standby.filter(|_| cfg!(unix) && self.held.is_none() && !is_wrapped)
    }

    /// Like [`Self::wait`], for a driver that can take further jobs with the same `args`.
    pub(super) fn wait_or_keep(&self, mut command: Command, args: &[String]) -> Result<i32> {
        #[cfg(unix)]
        if let Some(standby) = self.standby() {
            self.direct_output(&mut command)?;
            let status =
                standby.run(format!("{:?} {args:?}", self.step.surroundings), command, self.scratch(), self.children);
            return status.map_err(|error| cannot_start("node".as_ref(), &error));
        }
        self.wait(command)
    }

    /// A wrapper starts a script that starts `inner`, so it can neither take its options nor alter its folder.
    fn wrapped(&self, inner: &Command, folder: &str, words: &[String], depth: usize) -> Result<Command> {
        let text = |word: &OsStr| word.to_string_lossy().into_owned();
        let set = inner.get_envs().filter_map(|(name, value)| Some((text(name), value?)));
        let start = json!({
            "program": text(inner.get_program()),
            "args": inner.get_args().map(text).collect::<Vec<_>>(),
            "folder": inner.get_current_dir().map(|folder| text(folder.as_os_str())),
        });
        let start = self.write((&format!("start-{depth}.json"), &start.to_string()))?;
        let mut command = self.program_in(&self.on_disk(folder), &words[0]);
        command.args(words[1..].iter().map(|word| self.variables.fill(word))).envs(set);
        command.arg("node").arg(self.write(driver!("start.cjs"))?).arg(start);
        Ok(command)
    }

    /// Runs the command that `make` gives for `paths`, in several parts if they are too many. Gives the worst status.
    pub(super) fn wait_for_all(&self, paths: &[String], make: impl Fn(&[String]) -> Command) -> Result<i32> {
        let mut parts: Vec<_> = command_lines(paths, MAX_ARGUMENT_BYTES).collect();
        parts.resize(parts.len().max(1), &[]);
        parts.into_iter().try_fold(0, |worst: i32, part| Ok(worst.max(self.wait(make(part))?.abs())))
    }

    /// The step's files of whose `paths` on disk `holds` is true.
    pub(super) fn files_where(&self, paths: &[String], holds: impl Fn(&Path) -> bool) -> Vec<String> {
        let pairs = self.step.files.iter().zip(paths);
        pairs.filter(|(_, path)| holds(&self.on_disk(path))).map(|(file, _)| file.clone()).collect()
    }
}

fn command_lines(paths: &[String], limit: usize) -> impl Iterator<Item = &[String]> {
    let mut used = 0;
    paths.chunk_by(move |previous, next| {
        used += previous.len() + size_of::<usize>() + 1;
        let fits = used + next.len() <= limit;
        if !fits {
            used = 0;
        }
        fits
    })
}

fn cannot_start(program: &OsStr, error: &std::io::Error) -> anyhow::Error {
    let program = program.display();
    problem(format!("cannot start {program}: {error}"), format!("put `{program}` on the PATH, or {INSTALL}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_split_without_loss() {
        let paths = vec!["x".repeat(91); 25];
        assert_eq!(command_lines(&paths, 1000).map(<[_]>::len).collect::<Vec<_>>(), [10, 10, 5]);
    }
}
