//! Starts one step. Most of this is how each runner is made to run exactly the given files.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::json;

use super::invocation::{Installed, Invocation, driver};
use super::results::Reported;
use super::step::Action;
use super::{Outcome, Recorder, RunOptions, node_test, receipts};
use crate::basics::path;
use crate::suites::{Launch, RunnerKind, TypeChecker};

/// Flags that would keep a runner waiting.
const WATCHING: [&str; 3] = ["--watch", "--watchAll", "--ui"];
/// Options whose value is a share of the code that all the tests together must cover.
const THRESHOLDS: [&str; 5] = [
    "--coverageThreshold",
    "--coverage-threshold",
    "--test-coverage-lines",
    "--test-coverage-branches",
    "--test-coverage-functions",
];

pub(super) fn start(invocation: &Invocation) -> Result<Outcome> {
    let status = match &invocation.step.action {
        Action::Shell(line) => {
            let (shell, option) = if cfg!(windows) { ("cmd", "/C") } else { ("sh", "-c") };
            let mut command = invocation.program(shell);
            command.args([option, line]);
            invocation.wait(command)
        }
        Action::Program { before, paths, after } => invocation.wait_for_all(paths, |paths| {
            let mut words = before.iter().chain(paths).chain(after);
            let mut command = invocation.program(words.next().map_or("", String::as_str));
            command.args(words);
            command
        }),
        Action::Runner { paths, unbuilt: Some(whole), .. }
            if paths.iter().any(|it| !invocation.on_disk(it).is_file()) =>
        {
            return start(&invocation.instead(whole)?);
        }
        Action::Runner { kind, launch, paths, .. } => return on_files(invocation, *kind, launch, paths),
        Action::TypeCheck { checker, launch, project, root, modules } => {
            check_types(invocation, checker, launch, project.as_deref(), root, modules)
        }
    }?;
    Ok(Outcome { status, not_run: Vec::new(), reported: Reported::default() })
}

/// The words by which a person would start the same run, less its files.
pub(super) fn command(kind: RunnerKind, launch: &Launch) -> Vec<String> {
    let (program, subcommand) = match kind {
        RunnerKind::Vitest => ("vitest", Some("run")),
        RunnerKind::Jest => ("jest", launch.program.as_ref().map(|_| "test")),
        RunnerKind::Mocha => ("mocha", None),
        RunnerKind::NodeTest => ("node", Some("--test")),
        RunnerKind::Playwright => ("playwright", Some("test")),
        RunnerKind::Simple(name) => (name, None),
    };
    let start = [launch.program.as_deref().unwrap_or(program)].into_iter().chain(subcommand);
    start.map(Into::into).chain(options(kind, launch, false, |at| path::relative(&launch.folder, at))).collect()
}

/// The launch's configuration and options, as a run of some of the files needs them, or of all.
fn options(kind: RunnerKind, launch: &Launch, is_whole: bool, locate: impl Fn(&str) -> String) -> Vec<String> {
    let config = launch.config.iter().filter(|_| kind.has_driver());
    let mut options: Vec<_> = config.map(|at| format!("--config={}", locate(at))).collect();
    let mut args = launch.args.iter();
    while let Some(arg) = args.next() {
        let is_watching = WATCHING.contains(&arg.as_str()) || (kind == RunnerKind::Mocha && arg == "-w");
        match arg.split_once('=') {
            None if !is_whole && THRESHOLDS.contains(&arg.as_str()) => _ = args.next(),
            Some((name, _)) if !is_whole && THRESHOLDS.contains(&name) => {}
            _ => options.extend((!is_watching).then(|| arg.clone())),
        }
    }
    options
}

fn args(invocation: &Invocation, kind: RunnerKind, launch: &Launch) -> Vec<String> {
    let locate = |at: &str| invocation.on_disk(at).display().to_string();
    invocation.args(&options(kind, launch, invocation.options.is_whole, locate), launch)
}

fn on_files(invocation: &Invocation, kind: RunnerKind, launch: &Launch, paths: &[String]) -> Result<Outcome> {
    let present: Vec<_> = paths.iter().filter(|path| invocation.on_disk(path).is_file()).collect();
    // Every runner takes an empty list to mean all of its tests.
    if present.is_empty() {
        return Ok(Outcome { status: 0, not_run: invocation.step.files.clone(), reported: Reported::default() });
    }
    let (args, files) =
        (args(invocation, kind, launch), Vec::from_iter(present.iter().map(|it| invocation.on_disk(it))));
    let status = match kind {
        RunnerKind::Vitest => vitest(invocation, &args, &files),
        RunnerKind::Jest => jest(invocation, launch, args, &files),
        RunnerKind::Mocha => mocha(invocation, launch, &args, &files),
        RunnerKind::NodeTest => node_test::run(invocation, launch, &args, &files),
        RunnerKind::Playwright => playwright(invocation, &args, &files),
        RunnerKind::Simple(_) => {
            let status = listed(invocation, launch, &args, &present)?;
            let not_run = invocation.files_where(paths, |path| !path.is_file());
            return Ok(Outcome { status, not_run, reported: Reported::default() });
        }
    }?;
    receipts::outcome(invocation, status, paths)
}

fn write_job(invocation: &Invocation, runner: &Installed, args: &[String], files: &[PathBuf]) -> Result<()> {
    let RunOptions { recorder, is_whole, .. } = invocation.options;
    invocation.write_job(&json!({
        "folder": runner.folder, "bin": runner.bin, "args": args, "files": files,
        "isWhole": is_whole, "setup": recorder.map(Recorder::vitest_setup), "mayStay": invocation.standby().is_some(),
    }))
}

fn drive(invocation: &Invocation, driver: (&str, &str)) -> Result<i32> {
    let mut command = invocation.node();
    command.arg(invocation.write(driver)?);
    invocation.wait(command)
}

/// Vitest takes a path for a substring, so a driver picks the files through its Node.js API.
fn vitest(invocation: &Invocation, args: &[String], files: &[PathBuf]) -> Result<i32> {
    write_job(invocation, &invocation.find(&["vitest"])?, args, files)?;
    let mut command = invocation.node();
    command.arg(invocation.write(driver!("vitest.mjs"))?);
    invocation.wait_or_keep(command, args)
}

/// Jest takes a path for a regular expression unless it gets `--runTestsByPath`. A sequencer orders and confirms the files.
fn jest(invocation: &Invocation, launch: &Launch, mut args: Vec<String>, files: &[PathBuf]) -> Result<i32> {
    write_job(invocation, &find_jest(invocation, launch, &mut args)?, &args, files)?;
    invocation.write(driver!("jest-sequencer.cjs"))?;
    drive(invocation, driver!("jest.cjs"))
}

fn find_jest(invocation: &Invocation, launch: &Launch, args: &mut Vec<String>) -> Result<Installed> {
    let Some(wrapper) = invocation.stand_in(launch)? else { return invocation.find(&["jest", "jest-cli"]) };
    // `react-scripts` and its kin pass their options on to Jest, and watch by default.
    args.splice(0..0, ["test", "--watchAll=false"].map(str::to_owned));
    Ok(wrapper)
}

/// Mocha adds paths to its configured `spec`, so a required module replaces the list that it collects.
fn mocha(invocation: &Invocation, launch: &Launch, args: &[String], files: &[PathBuf]) -> Result<i32> {
    let mut mocha = invocation.find(&["mocha"])?;
    mocha.bin = invocation.stand_in(launch)?.map_or(mocha.bin, |it| it.bin);
    write_job(invocation, &mocha, args, files)?;
    let swapper = invocation.write(driver!("mocha.cjs"))?;
    if invocation.options.recorder.is_some() {
        return drive(invocation, driver!("record-mocha.cjs"));
    }
    let mut command = invocation.node();
    // One file keeps Mocha from stopping at an empty list. The driver comes after the modules that set Mocha up.
    command.arg(mocha.bin).args(files.first()).args(args).arg("--require").arg(swapper);
    invocation.wait(command)
}

/// Playwright takes a path for a regular expression, so a driver escapes each. An added reporter confirms them.
fn playwright(invocation: &Invocation, args: &[String], files: &[PathBuf]) -> Result<i32> {
    write_job(invocation, &invocation.find(&["@playwright/test", "playwright"])?, args, files)?;
    let mut command = invocation.node();
    // Unlike `--reporter`, this keeps the configured reporters.
    command.env("PW_TEST_REPORTER", invocation.write(driver!("playwright-reporter.cjs"))?);
    command.arg(invocation.write(driver!("playwright.cjs"))?);
    invocation.wait(command)
}

/// Any other runner gets the files on its command line.
fn listed(invocation: &Invocation, launch: &Launch, args: &[String], paths: &[&String]) -> Result<i32> {
    let paths: Vec<_> = paths.iter().map(|at| path::relative(&launch.folder, at)).collect();
    let name = launch.program.as_deref().unwrap_or_default();
    let needs_node = invocation.step.surroundings.wrappers.iter().any(|it| !it.node_options().is_empty());
    let script = needs_node.then(|| invocation.find(&[name])).transpose()?;
    invocation.wait_for_all(&paths, |paths| {
        let mut command = if needs_node { invocation.node() } else { invocation.program(name) };
        command.args(script.iter().map(|it| &it.bin)).args(args);
        command.args(launch.listing.words(paths));
        command
    })
}

/// Has the runner's own compiler compile each module, as it would when a test loads it.
fn check_types(
    invocation: &Invocation,
    checker: &TypeChecker,
    launch: &Launch,
    project: Option<&str>,
    root: &str,
    modules: &[String],
) -> Result<i32> {
    let on_disk = |paths: &[String]| -> Vec<_> {
        paths.iter().map(|path| invocation.on_disk(path)).filter(|path| path.is_file()).collect()
    };
    let (compiler, args, preloads, driver) = match checker {
        TypeChecker::TsNode(registrars) => {
            let compiler = invocation.find(&["ts-node", "ts-mocha"])?;
            (compiler, invocation.args(&launch.args, launch), on_disk(registrars), driver!("ts-node.cjs"))
        }
        _ => {
            let mut args = args(invocation, RunnerKind::Jest, launch);
            (find_jest(invocation, launch, &mut args)?, args, Vec::new(), driver!("ts-jest.cjs"))
        }
    };
    invocation.write_job(&json!({
        "folder": compiler.folder, "bin": compiler.bin, "args": args, "files": on_disk(modules),
        "project": project, "root": invocation.on_disk(root), "preloads": preloads,
    }))?;
    drive(invocation, driver)
}
