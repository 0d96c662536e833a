//! Turns a piece of work into the steps that do it, in the order in which they may start.

use std::path::Path;

use anyhow::Result;

use super::outputs::{self, Stale};
use super::script::{Due, Narrowed, Narrower};
use super::step::{Action, Purpose, Step, Surroundings};
use super::{builds, task_runner};
use crate::basics::error::problem;
use crate::basics::path;
use crate::modules::Modules;
use crate::plan::Work;
use crate::project::Project;
use crate::scripts::Leg;
use crate::suites::{Place, Standing, Suite, WholeStart};

/// What the user asked of a run, where that alters its steps.
#[derive(Clone, Copy, Hash)]
pub(crate) struct Wishes<'a> {
    /// The root of the work tree.
    pub work_dir: &'a Path,
    pub builds: bool,
    /// The words of a command that takes the place of the runners. One of them is `{}`.
    pub exec: Option<&'a [String]>,
    /// Only one workspace runs, so the root's script is someone else's to run.
    pub is_one_workspace: bool,
}

#[derive(Default)]
pub(crate) struct Agenda {
    /// What the root's script does before it fans out, and the builds.
    pub opening: Vec<Step>,
    /// The steps of each script. These may run side by side.
    pub tasks: Vec<Vec<Step>>,
    pub closing: Vec<Step>,
    /// The legs that lint or check types.
    pub left_out: Vec<String>,
    pub stale: Vec<Stale>,
    /// Selected files that no known command runs.
    pub unrunnable: Vec<String>,
    /// The titles of the selected suites that wait to be asked for.
    pub waiting: Vec<String>,
    /// The titles of the selected suites that have no file to give to `--exec`.
    pub fileless: Vec<String>,
}

impl Agenda {
    pub(crate) fn of(modules: &Modules, work: &Work, wishes: &Wishes<'_>) -> Result<Self> {
        let (project, mut agenda) = (&modules.project, Self::default());
        let due = agenda.due(project, work, wishes)?;
        let built = match wishes.exec {
            Some(words) => {
                agenda.add_command(words, work, &due);
                Vec::new()
            }
            None => agenda.add_scripts(modules, &due, wishes)?,
        };
        if agenda.steps().next().is_none() {
            return Ok(agenda);
        }
        let mut unbuilt = outputs::loaded_by(modules, &due)?;
        // A task runner that starts ripple as a task has run what that depends on.
        if wishes.builds && !(wishes.is_one_workspace && task_runner::is_running()) {
            agenda.opening.extend(builds::steps(project, wishes.work_dir, &due, &mut unbuilt, &built));
        }
        agenda.stale = outputs::stale(project, wishes.work_dir, &unbuilt);
        project.check()?;
        Ok(agenda)
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = &Step> {
        self.opening.iter().chain(self.tasks.iter().flatten()).chain(&self.closing)
    }

    /// The suites that have something to run, in the order of their first files.
    fn due<'p>(&mut self, project: &'p Project, work: &Work, wishes: &Wishes<'_>) -> Result<Vec<Due<'p>>> {
        let idle = |(id, suite)| Due { id, suite, files: Vec::new(), has_tests: false, checks_types: false };
        let (mut all, mut order): (Vec<_>, _) = (project.numbered_suites().map(idle).collect(), Vec::new());
        let can_start = |suite: &Suite| wishes.exec.is_some() || suite.runner.is_some() || suite.whole_start.is_some();
        for file in &work.files {
            let test = project.find_test(file).ok_or_else(|| {
                problem(format!("{file} is not a test file here"), "check out the commit that the plan was made for")
            })?;
            let mut running = project[test].suites.clone();
            running.retain(|id| all[id.index()].suite.runs_under(&work.asked));
            let is_known = running.iter().any(|id| all[id.index()].suite.standing == Standing::Known);
            let is_stranded = !running.is_empty() && !running.iter().any(|id| can_start(all[id.index()].suite));
            // A file that only looks like a test must not stop the suites that are known.
            if is_stranded && (is_known || !project.suites().iter().any(can_start)) {
                return Err(problem(
                    format!("no runner that ripple can start was detected for {file}"),
                    "name one with `--exec 'COMMAND {}'`; `ripple stats` shows what was detected",
                ));
            }
            let is_typescript = matches!(path::extension(file), "ts" | "mts" | "cts" | "tsx");
            let takes = |it: &Suite| wishes.exec.is_some() || !(is_typescript && it.launch.listing.skips_typescript);
            let is_asked_for = !running.is_empty();
            running.retain(|id| can_start(all[id.index()].suite) && takes(all[id.index()].suite));
            self.unrunnable.extend((is_asked_for && running.is_empty()).then(|| file.clone()));
            for due in running.into_iter().map(|id| id.index()) {
                order.extend(all[due].files.is_empty().then_some(due));
                all[due].files.push(file.clone());
            }
        }
        for Due { suite, files, has_tests, checks_types, .. } in
            all.iter_mut().filter(|it| it.suite.is_among(&work.asked))
        {
            let (is_selected, runs) = (work.suites.contains(&suite.title), suite.runs_under(&work.asked));
            self.waiting.extend((is_selected && !runs).then(|| suite.title.clone()));
            *has_tests = !files.is_empty() || (is_selected && runs && suite.command().is_some());
            *checks_types = runs && work.type_checks.contains(&suite.title);
        }
        if let Some(lost) = work.type_checks.iter().find(|title| !all.iter().any(|it| it.suite.title == **title)) {
            return Err(problem(
                format!("{lost} is not a suite here"),
                "check out the commit that the plan was made for",
            ));
        }
        all.retain(|it| it.has_tests || it.checks_types);
        all.sort_by_key(|it| order.iter().position(|&index| index == it.id.index()).unwrap_or(usize::MAX));
        Ok(all)
    }

    fn add_command(&mut self, words: &[String], work: &Work, due: &[Due<'_>]) {
        let fileless = due.iter().filter(|it| it.checks_types || it.files.is_empty());
        self.fileless = fileless.map(|it| it.suite.title.clone()).collect();
        let running: rustc_hash::FxHashSet<_> = due.iter().flat_map(|it| &it.files).collect();
        let files: Vec<_> = work.files.iter().filter(|file| running.contains(file)).cloned().collect();
        let mut around = words.splitn(2, |word| word == "{}").map(<[_]>::to_vec);
        let as_operand = |file: &String| if file.starts_with('-') { format!("./{file}") } else { file.clone() };
        let action = Action::Program {
            before: around.next().unwrap_or_default(),
            paths: files.iter().map(as_operand).collect(),
            after: around.next().unwrap_or_default(),
        };
        if !files.is_empty() {
            self.tasks.push(vec![Step { files, ..Step::new(Purpose::Tests, action, Surroundings::bare("")) }]);
        }
    }

    /// Gives the legs that build packages.
    fn add_scripts(&mut self, modules: &Modules, due: &[Due<'_>], wishes: &Wishes<'_>) -> Result<Vec<Leg>> {
        let (project, narrower) = (&modules.project, Narrower { modules, builds: wishes.builds });
        let mut groups = by_start(due);
        // The root fans out to the scripts of other folders, and to the targets of a task runner.
        let is_fanned_out = |group: &[&Due<'_>]| {
            let suite = group[0].suite;
            !suite.is_on_request && suite.script.as_ref().is_some_and(|script| !script.folder.is_empty())
        };
        let has_inner = !wishes.is_one_workspace && groups.iter().any(|group| is_fanned_out(group));
        let (mut built, mut outer) = (Vec::new(), None);
        if let Some(root) = project.fan_out().filter(|_| has_inner) {
            let is_root = |group: &mut Vec<&Due<'_>>| place_of(group).is_some_and(|it| it.script == root.script);
            let own = groups.extract_if(.., is_root).next().unwrap_or_default();
            let Narrowed { mut steps, fan_out, checks, builds } = narrower.script(&root, &own, &root.turns)?;
            match fan_out {
                Some((before, leg)) => (self.closing, outer) = (steps.split_off(before), Some(leg)),
                // It runs as it is written, and so runs all of those scripts itself.
                None => {
                    let held = groups.extract_if(.., |group| is_fanned_out(group)).flatten();
                    let mut whole = steps.iter_mut().rfind(|step| step.purpose == Purpose::Tests);
                    held.for_each(|it| whole.iter_mut().for_each(|step| step.take_whole(it.suite, &it.files)));
                }
            }
            (self.opening, self.left_out, built) = (steps, checks, builds);
        }
        for group in &groups {
            let mut narrowed = match place_of(group) {
                Some(place) => narrower.script(place, group, &[])?,
                None => Narrowed { steps: narrower.without_place(group)?, ..Narrowed::default() },
            };
            if let Some(outer) = outer.as_ref().filter(|_| is_fanned_out(group)) {
                narrowed.steps.iter_mut().for_each(|step| step.nest_in(outer));
            }
            self.tasks.push(narrowed.steps);
            self.left_out.extend(narrowed.checks);
            built.extend(narrowed.builds);
        }
        let mut seen = rustc_hash::FxHashSet::default();
        self.left_out.retain(|text| seen.insert(text.clone()));
        Ok(built)
    }
}

/// `None` if one of the suites can be started only by all of its script, or by no script.
fn place_of<'p>(group: &[&Due<'p>]) -> Option<&'p Place> {
    group.iter().map(|it| it.suite.place.as_ref()).reduce(|first, other| other.and(first))?
}

/// Gathers the suites that one script, one command or one start of a runner runs.
fn by_start<'d, 'p>(due: &'d [Due<'p>]) -> Vec<Vec<&'d Due<'p>>> {
    let start = |suite: &Suite| {
        let script = suite.place.as_ref().and_then(|place| place.script.clone());
        script.map(WholeStart::Script).or_else(|| suite.whole_start.clone().filter(|_| suite.place.is_none()))
    };
    let is_shared = |a: &Suite, b: &Suite| match (start(a), start(b), &a.place, &b.place) {
        (None, None, Some(a), Some(b)) => a.legs == b.legs,
        (None, None, None, None) => (a.runner, &a.launch) == (b.runner, &b.launch),
        (one, other, ..) => one.is_some() && one == other,
    };
    let mut groups = Vec::<Vec<&Due<'_>>>::new();
    for it in due {
        match groups.iter_mut().find(|group| is_shared(group[0].suite, it.suite)) {
            Some(group) => group.push(it),
            None => groups.push(vec![it]),
        }
    }
    groups
}
