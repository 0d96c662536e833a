//! Narrows one script: its legs and the suites that are due in, the steps to take out.

use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;

use super::step::{Action, Purpose, Step, Surroundings};
use super::type_check;
use crate::modules::Modules;
use crate::project::Project;
use crate::scripts::{Join, Leg, Role};
use crate::suites::{Launch, Place, Suite, SuiteId, WholeStart, starts_runner};

/// What is to run of one suite.
pub(super) struct Due<'p> {
    pub id: SuiteId,
    pub suite: &'p Suite,
    pub files: Vec<String>,
    /// It has files, or is an unknown command that is selected.
    pub has_tests: bool,
    pub checks_types: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    LeftOut,
    AsWritten(Purpose),
    /// Its runner gets files, or its types are checked.
    Narrowed,
    /// The scripts of the workspaces take its place.
    FannedOut,
}

#[derive(Default)]
pub(super) struct Narrowed {
    pub steps: Vec<Step>,
    /// How many of the steps come before the scripts of the workspaces, and the leg that those stand for.
    pub fan_out: Option<(usize, Leg)>,
    /// The legs that lint or check types, and do not run.
    pub checks: Vec<String>,
    /// The legs that run and that build a package.
    pub builds: Vec<Leg>,
}

pub(super) struct Narrower<'a> {
    pub modules: &'a Modules,
    pub builds: bool,
}

impl Due<'_> {
    fn is_at(&self, turn: usize) -> bool {
        self.suite.place.as_ref().is_some_and(|place| place.turns.contains(&turn))
    }

    /// Whether its runner must be left to find its files.
    fn runs_whole(&self) -> bool {
        let is_plain = |file: &String| file.chars().all(|c| c.is_alphanumeric() || "-_./@ ".contains(c));
        let is_exact = self.suite.runner.is_some_and(|it| it.has_driver()) || self.suite.launch.listing.is_literal;
        // Without a driver to confirm it, a path that reads as a pattern could run nothing, and pass.
        self.has_tests && (self.suite.whole_start.is_some() || !(is_exact || self.files.iter().all(is_plain)))
    }
}

impl Narrower<'_> {
    fn project(&self) -> &Project {
        &self.modules.project
    }

    /// `fan_outs` are the turns at which the scripts of other workspaces are due.
    pub(super) fn script(&self, place: &Place, due: &[&Due<'_>], fan_outs: &[usize]) -> Result<Narrowed> {
        let legs = &place.legs[..];
        let fates = self.fates(place, due, fan_outs);
        let mut narrowed = Narrowed::default();
        for (turn, leg) in legs.iter().enumerate() {
            match fates[turn] {
                Fate::LeftOut if self.role(place, turn) == Some(Role::Check) => narrowed.checks.push(leg.text.clone()),
                Fate::AsWritten(_) if leg.builds() => narrowed.builds.push(leg.clone()),
                _ => {}
            }
        }
        let mut turn = 0;
        while let Some(leg) = legs.get(turn) {
            let mut turns = turn..turn + 1;
            match fates[turn] {
                Fate::LeftOut => {}
                Fate::FannedOut => _ = narrowed.fan_out.get_or_insert((narrowed.steps.len(), leg.clone())),
                Fate::Narrowed => {
                    let here: Vec<_> = due.iter().copied().filter(|it| it.is_at(turn)).collect();
                    narrowed.steps.extend(self.runner(&here, Some(leg))?);
                }
                Fate::AsWritten(_) => {
                    let mut step;
                    (step, turns) = self.largest_as_written(place, &fates, turn);
                    let held = due.iter().filter(|it| turns.clone().any(|turn| it.is_at(turn)));
                    held.for_each(|it| step.take_whole(it.suite, &it.files));
                    narrowed.steps.push(step);
                }
            }
            turn = turns.end;
        }
        Ok(narrowed)
    }

    /// The script, else the largest call or line around a leg, of which every leg runs as written; and those legs.
    /// The larger it is, the more is left to the package manager and the shell, which know best.
    fn largest_as_written(&self, place: &Place, fates: &[Fate], turn: usize) -> (Step, Range<usize>) {
        let (project, legs) = (self.project(), &place.legs[..]);
        let is_kept = |fate: &Fate| matches!(fate, Fate::AsWritten(_));
        let is_all_kept = |outer: &&Arc<Leg>| legs.iter().zip(fates).all(|(leg, it)| is_kept(it) || !holds(outer, leg));
        let (mut step, turns) = match (&place.script, legs[turn].within.iter().find(is_all_kept)) {
            (Some(script), _) if fates.iter().all(is_kept) => {
                (Step::script(Purpose::Tests, project, &script.folder, &script.name), turn..legs.len())
            }
            (_, Some(outer)) => {
                let held = legs[turn..].iter().take_while(|leg| holds(outer, leg)).count();
                (as_written(project, outer), turn..turn + held)
            }
            (_, None) => (as_written(project, &legs[turn]), turn..turn + 1),
        };
        let gravest_first = [Purpose::Tests, Purpose::Preparation, Purpose::Attempt, Purpose::Tidying];
        let gravest = gravest_first.into_iter().find(|&it| fates[turns.clone()].contains(&Fate::AsWritten(it)));
        step.purpose = gravest.unwrap_or(step.purpose);
        (step, turns)
    }

    /// `None` for a leg that starts a runner.
    fn role(&self, place: &Place, turn: usize) -> Option<Role> {
        let leg = &place.legs[turn];
        let is_here = |other: &Place| other.turns.contains(&turn) && other.legs.get(turn) == Some(leg);
        let mut with_runner = self.project().suites().iter().filter(|suite| suite.runner.is_some());
        match leg.role() {
            _ if starts_runner(leg) => None,
            Role::Unknown if with_runner.any(|suite| suite.place.as_ref().is_some_and(is_here)) => None,
            Role::Compiler if self.project().emits(leg) => Some(Role::Preparation),
            Role::Compiler => Some(Role::Check),
            role => Some(role),
        }
    }

    fn fates(&self, place: &Place, due: &[&Due<'_>], fan_outs: &[usize]) -> Vec<Fate> {
        let legs = &place.legs[..];
        let needed = |turn: usize| {
            let mut here = due.iter().filter(|it| it.is_at(turn)).peekable();
            let is_due = here.peek().is_some();
            if here.any(|it| it.runs_whole()) {
                Some(Fate::AsWritten(Purpose::Tests))
            } else if is_due {
                Some(Fate::Narrowed)
            } else {
                let fate = if legs[turn].stands_alone() { Fate::FannedOut } else { Fate::AsWritten(Purpose::Tests) };
                fan_outs.contains(&turn).then_some(fate)
            }
        };
        let last = (0..legs.len()).rfind(|&turn| needed(turn).is_some()).unwrap_or_default();
        let fate = |turn: usize| {
            let must_succeed = legs.get(turn + 1).is_none_or(|next| next.join != Join::Always);
            let before = Fate::AsWritten(if must_succeed { Purpose::Preparation } else { Purpose::Attempt });
            match self.role(place, turn) {
                // It may be what sets the tests up, so it runs even where it is not selected for its own sake.
                Some(Role::Unknown) if turn < last => before,
                Some(Role::Preparation | Role::Tidying) if turn < last && self.builds => before,
                Some(Role::Tidying) if self.builds && legs[turn].stands_alone() => {
                    Fate::AsWritten(if legs[turn].join == Join::Always { Purpose::Attempt } else { Purpose::Tidying })
                }
                _ => Fate::LeftOut,
            }
        };
        let mut fates: Vec<_> = (0..legs.len()).map(|turn| needed(turn).unwrap_or_else(|| fate(turn))).collect();
        for turn in 0..legs.len() {
            let Fate::AsWritten(purpose) = fates[turn] else { continue };
            let Some(tangle) = legs[turn].within.iter().find(|outer| outer.is_tangled) else { continue };
            let held = legs.iter().zip(&mut fates).filter(|(leg, _)| holds(tangle, leg));
            held.filter(|(_, fate)| !matches!(fate, Fate::AsWritten(_)))
                .for_each(|(_, it)| *it = Fate::AsWritten(purpose));
        }
        fates
    }

    /// The steps of suites that no script starts, or that only the whole of one does.
    pub(super) fn without_place(&self, due: &[&Due<'_>]) -> Result<Vec<Step>> {
        let whole = due.iter().find(|it| it.suite.place.is_none() && it.runs_whole());
        let Some(whole) = whole else { return self.runner(due, None) };
        let Suite { whole_start, launch, runner, .. } = whole.suite;
        let mut step = match (whole_start, runner) {
            (Some(WholeStart::Script(it)), _) => Step::script(Purpose::Tests, self.project(), &it.folder, &it.name),
            (Some(WholeStart::Line { folder, line }), _) => {
                Step::new(Purpose::Tests, Action::Shell(line.clone()), Surroundings::bare(folder))
            }
            (None, _) => {
                let action = Action::program(launch.program.iter().chain(&launch.args));
                Step::new(Purpose::Tests, action, self.surroundings(launch, None))
            }
        };
        due.iter().for_each(|it| step.take_whole(it.suite, &it.files));
        Ok(vec![step])
    }

    fn surroundings(&self, launch: &Launch, leg: Option<&Leg>) -> Surroundings {
        let around =
            leg.map_or_else(|| Surroundings::bare(&launch.folder), |leg| Surroundings::inside(self.project(), leg));
        Surroundings { env: launch.env.clone(), ..around }
    }

    /// The type checks of some suites of one runner, and a start of it for each of their launches.
    fn runner(&self, due: &[&Due<'_>], leg: Option<&Leg>) -> Result<Vec<Step>> {
        let mut steps = Vec::new();
        for (index, first) in due.iter().enumerate() {
            let (launch, Some(kind)) = (&first.suite.launch, first.suite.runner) else { continue };
            if due[..index].iter().any(|it| it.suite.launch == *launch) {
                continue;
            }
            let alike = || due.iter().filter(|it| it.suite.launch == *launch);
            let mut seen = rustc_hash::FxHashSet::default();
            let files: Vec<_> = alike().flat_map(|it| &it.files).filter(|&file| seen.insert(file)).cloned().collect();
            if files.is_empty() {
                continue;
            }
            let built = |file: &String| {
                let mut known = alike().flat_map(|it| &it.suite.built_tests);
                known.find(|(source, _)| self.modules.path(*source) == file).map(|(_, built)| built.clone())
            };
            let paths: Vec<_> = files.iter().map(|file| built(file).unwrap_or_else(|| file.clone())).collect();
            // Where a built test lies is a guess, which can be checked only after the build.
            let unbuilt = leg.filter(|_| paths != files).map(|leg| Box::new(as_written(self.project(), leg)));
            let action = Action::Runner { kind, launch: launch.clone(), paths, unbuilt };
            steps.push(Step {
                runner: Some(kind),
                files,
                ..Step::new(Purpose::Tests, action, self.surroundings(launch, leg))
            });
        }
        for it in due.iter().filter(|it| it.checks_types) {
            let surroundings = self.surroundings(&it.suite.launch, leg.filter(|leg| leg.stands_alone()));
            steps.extend(type_check::step(self.modules, it, surroundings)?);
        }
        Ok(steps)
    }
}

fn as_written(project: &Project, leg: &Leg) -> Step {
    Step::new(Purpose::Tests, Action::Shell(leg.text.clone()), Surroundings::around(project, leg))
}

fn holds(outer: &Arc<Leg>, leg: &Leg) -> bool {
    leg.within.contains(outer)
}
