//! One command of a run, with all that it takes to start it.

use std::borrow::Cow;

use super::results::Reported;
use crate::basics::path;
use crate::project::Project;
use crate::scripts::{Leg, Wrapper};
use crate::suites::{Launch, RunnerKind, Suite, TypeChecker};

#[derive(Clone, Debug)]
pub(crate) struct Step {
    pub purpose: Purpose,
    pub(super) action: Action,
    pub(crate) surroundings: Surroundings,
    pub runner: Option<RunnerKind>,
    /// The suite that it runs whole, or whose types it checks.
    pub suite: Option<String>,
    /// The selected files that it is there to run, in order.
    pub files: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    Tests,
    TypeCheck(&'static str),
    /// If it fails, the steps after it do not start.
    Preparation,
    /// The script goes on whatever its status: `rm -r out; jest`.
    Attempt,
    /// It follows the tests with `&&`, so it starts only if they passed. Its own status does not count.
    Tidying,
}

#[derive(Clone, Debug)]
pub(super) enum Action {
    /// A line for the shell.
    Shell(String),
    /// The words of a command, with `paths` between those `before` and `after`.
    Program { before: Vec<String>, paths: Vec<String>, after: Vec<String> },
    /// A runner, on the files that stand for the step's on disk. `unbuilt` starts instead if one of those is absent.
    Runner { kind: RunnerKind, launch: Launch, paths: Vec<String>, unbuilt: Option<Box<Step>> },
    /// The runner's own compiler, on the modules that the tests of its project load.
    TypeCheck { checker: TypeChecker, launch: Launch, project: Option<String>, root: String, modules: Vec<String> },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Surroundings {
    pub folder: String,
    /// Those of the package manager.
    pub(super) given: Vec<(String, String)>,
    /// Those that the script sets.
    pub(super) env: Vec<(String, String)>,
    pub(super) wrappers: Vec<Wrapper>,
}

pub(crate) struct Outcome {
    /// The exit status; 128 plus the signal, if one ended the process.
    pub status: i32,
    /// The files that the runner did not confirm.
    pub not_run: Vec<String>,
    pub(super) reported: Reported,
}

impl Surroundings {
    pub(super) fn bare(folder: &str) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    /// For a command that takes the place of the leg's program.
    pub(super) fn inside(project: &Project, leg: &Leg) -> Self {
        let given = project.variables_of(&leg.script);
        Self { folder: leg.folder.clone(), given, env: leg.env.clone(), wrappers: leg.wrappers.clone() }
    }

    /// For the leg's text, which has its own wrappers.
    pub(super) fn around(project: &Project, leg: &Leg) -> Self {
        let inherited = &leg.wrappers[..leg.inherited_wrappers];
        Self { wrappers: inherited.to_vec(), ..Self::inside(project, leg) }
    }
}

impl Action {
    pub(super) fn program(words: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self::Program { before: words.into_iter().map(Into::into).collect(), paths: Vec::new(), after: Vec::new() }
    }
}

impl Step {
    pub(super) fn new(purpose: Purpose, action: Action, surroundings: Surroundings) -> Self {
        Self { purpose, action, surroundings, runner: None, suite: None, files: Vec::new() }
    }

    /// `npm run NAME`, by the folder's own package manager.
    pub(super) fn script(purpose: Purpose, project: &Project, folder: &str, name: &str) -> Self {
        Self::new(purpose, Action::program([project.package_manager(folder), "run", name]), Surroundings::bare(folder))
    }

    /// Makes this the step that runs all of a suite.
    pub(super) fn take_whole(&mut self, suite: &Suite, files: &[String]) {
        if self.suite.is_none() {
            (self.purpose, self.suite, self.runner) = (Purpose::Tests, Some(suite.title.clone()), suite.runner);
        }
        self.files.extend_from_slice(files);
        self.files.sort_unstable();
        self.files.dedup();
    }

    /// Puts it within a leg that fans out to its script.
    pub(super) fn nest_in(&mut self, outer: &Leg) {
        self.surroundings.env.splice(0..0, outer.env.iter().cloned());
        self.surroundings.wrappers.splice(0..0, outer.wrappers.iter().cloned());
        if let Action::Runner { unbuilt: Some(step), .. } = &mut self.action {
            step.nest_in(outer);
        }
    }

    pub(crate) fn has_failed(&self, outcome: &Outcome) -> bool {
        !matches!(self.purpose, Purpose::Attempt | Purpose::Tidying)
            && (outcome.status != 0 || !outcome.not_run.is_empty())
    }

    /// What it starts, without files or surroundings.
    pub(crate) fn command(&self) -> String {
        match &self.action {
            Action::Shell(line) => line.clone(),
            Action::Program { before, .. } => join(before),
            Action::Runner { kind, launch, .. } => join(&super::runners::command(*kind, launch)),
            Action::TypeCheck { checker, .. } => checker.name().into(),
        }
    }

    /// A line that does the same from the step's folder. `extra_args` are those for a runner.
    pub(crate) fn line(&self, extra_args: &[String]) -> String {
        let Surroundings { folder, env, wrappers, .. } = &self.surroundings;
        let is_written =
            |name: &String| matches!(&self.action, Action::Shell(line) if line.contains(&format!("{name}=")));
        let env =
            env.iter().filter(|(name, _)| !is_written(name)).map(|(name, value)| format!("{name}={}", quote(value)));
        let mut parts: Vec<_> = env.collect();
        parts.extend(wrappers.iter().filter_map(Wrapper::around_part).map(|words| join(&words)));
        let node_options: Vec<_> = wrappers.iter().flat_map(Wrapper::node_options).cloned().collect();
        parts.extend((!node_options.is_empty()).then(|| format!("node {}", join(&node_options))));
        parts.push(self.command());
        match &self.action {
            Action::Shell(_) => {}
            Action::Program { paths, after, .. } => parts.push(join(&[&paths[..], after].concat())),
            Action::Runner { launch, paths, .. } => {
                let paths: Vec<_> = paths.iter().map(|at| path::relative(folder, at)).collect();
                parts.push(join(&[extra_args, &launch.listing.words(&paths)].concat()));
            }
            Action::TypeCheck { modules, .. } => parts.push(format!("# checks the types of {} modules", modules.len())),
        }
        parts.retain(|part| !part.is_empty());
        parts.join(" ")
    }
}

fn quote(word: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_alphanumeric() || "-_./=:@,+".contains(c);
    if !word.is_empty() && word.chars().all(is_plain) {
        word.into()
    } else {
        shlex::try_quote(word).unwrap_or(word.into())
    }
}

fn join(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}
