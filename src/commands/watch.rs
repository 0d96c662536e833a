//! `ripple watch`

use std::sync::Arc;

use anyhow::Result;

use super::launch::{Ended, LaunchArgs, Launcher, Prepared, Selected};
use super::options::{Global, SuiteArgs};
use super::run::checkout;
use super::{Verdict, budget, is_closed_pipe};
use crate::basics::error::problem;
use crate::basics::sides::Sides;
use crate::execute::Standby;
use crate::graph::Memo;
use crate::modules::Modules;
use crate::pipeline::Analysis;
use crate::plan::Work;
use crate::report::affected::Affected;
use crate::report::run::{Run, print_forecast};
use crate::report::watch::Reporter;
use crate::report::{notices, print_base};
use crate::scope::Settings;
use crate::snapshot::{Base, Head, Snapshot};
use crate::watch::{self, Event, Events, Key, Outputs, Progress};

/// Run the tests of the branch, and then those that each save can affect
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  ripple watch                  Enter or `a` runs all tests, `f` those that fail, and `q` quits
  ripple watch --skip-passed    Less what has passed already, as after an undo
  ripple watch --list --json    Only name the tests, one event a line")]
pub(super) struct Args {
    /// Name the tests instead of running them
    #[arg(long)]
    list: bool,
    /// Start with what differs from this revision [default: the merge base with the default branch]
    #[arg(long, value_name = "REV")]
    base: Option<String>,
    /// Start with what differs from the merge base of this branch
    #[arg(long, value_name = "BRANCH", conflicts_with = "base")]
    target: Option<String>,
    /// Let caveats widen the selection
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    suites: SuiteArgs,
    #[command(flatten)]
    launch: LaunchArgs,
}

/// What starts a round.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Occasion {
    Save,
    /// A test may have written it.
    ChangeDuringRun,
    Key(Key),
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let repository = global.repository()?;
    let root = checkout(&repository)?;
    if args.base.as_ref().is_some_and(|base| repository.is_range(base)) {
        return Err(problem("a range in --base names the head too, which here is the working tree", "use --target"));
    }
    let base = args.base.as_deref().map(Base::Revision).or(args.target.as_deref().map(Base::Target));
    let start = repository.compare(base.unwrap_or(Base::Default), &Head::WorkingTree)?;
    // A mistake on the command line ends the command. One in a file waits for the next save.
    global.project(start.head.clone()).map_or(Ok(()), |it| it.tests_asked_for(&args.suites.names).map(drop))?;
    print_base(&start);
    let (mut events, cache_folder) =
        (Events::start(&repository, root, &start.base, global.config.as_deref())?, global.cache_folder(&repository));
    let mut progress = Progress::new(start.base.clone(), global.config.as_deref(), cache_folder.as_deref());
    let mut session = Session {
        launcher: Launcher::new(global, &args.launch, &args.suites, &repository, root),
        settings: Settings { strict: args.strict, ..global.settings(&repository, &args.suites) },
        reporter: Reporter { json: global.json, lists: args.list },
        last_seen: events.snapshot()?,
        memo: Memo::keeping_linkage(),
        standby: Standby::default(),
        outputs: Outputs::default(),
        failing: Work::default(),
        last_run: Work::default(),
        has_just_run: false,
    };
    budget::stop();
    let mut occasion = Occasion::Save;
    loop {
        match session.round(&mut progress, &mut events, occasion) {
            Err(error) if is_closed_pipe(&error) => return Err(error),
            Err(error) => {
                session.reporter.error(&error).and_then(|()| session.reporter.idle(&session.failing.files))?
            }
            Ok(true) => session.reporter.idle(&session.failing.files)?,
            Ok(false) => {}
        }
        progress.tidy();
        occasion = loop {
            match events.next() {
                Event::Saved { was_waiting } if was_waiting && session.has_just_run => break Occasion::ChangeDuringRun,
                Event::Saved { .. } => break Occasion::Save,
                Event::Key(Key::Help) => session.reporter.help(),
                Event::Key(Key::Quit) => return Ok(Verdict::Answered),
                Event::Key(key) => break Occasion::Key(key),
                Event::Signal(signal) => return Ok(Verdict::Interrupted(signal)),
            }
        };
    }
}

struct Session<'a> {
    launcher: Launcher<'a>,
    settings: Settings,
    reporter: Reporter,
    /// The tree of the last round, whether or not that settled.
    last_seen: Arc<Snapshot>,
    memo: Memo,
    standby: Standby,
    outputs: Outputs,
    /// What has been selected and has not passed since.
    failing: Work,
    last_run: Work,
    has_just_run: bool,
}

impl Session<'_> {
    /// Selects and runs. False if there was nothing to say.
    fn round(&mut self, progress: &mut Progress<'_>, events: &mut Events<'_>, mut occasion: Occasion) -> Result<bool> {
        let (mut written, now) = (events.written(), events.snapshot()?);
        let changes = now.changes_since(&self.last_seen);
        (self.last_seen, self.has_just_run) = (now.clone(), false);
        let last_run = std::mem::take(&mut self.last_run);
        match (progress.settled(&now), occasion) {
            (None, _) => {
                self.memo = Memo::keeping_linkage();
                self.standby.dismiss();
            }
            (_, Occasion::Key(_)) => {}
            (_, Occasion::Save) if changes.is_empty() => return Ok(false),
            (_, Occasion::Save) => self.outputs.note_between_runs(&changes),
            (Some(settled), Occasion::ChangeDuringRun) => {
                let is_changed = |at: &String| changes.binary_search_by_key(&at, |change| &change.path).is_ok();
                written.retain(|at| now.find(at).is_some() && !is_changed(at) && !settled.project.is_inert(at));
                self.reporter.outputs(&self.outputs.note_during_run(&changes, settled));
                if self.outputs.doubts_run(written) {
                    self.failing = last_run.after(&self.failing, &settled.project);
                    occasion = Occasion::Save;
                } else if self.outputs.are_all(&changes, settled) {
                    return Ok(false);
                }
            }
        }
        let prepared = progress.advance(now, |sides| self.select(sides, occasion))?;
        let Some(prepared) = prepared.filter(|_| !self.reporter.lists) else { return Ok(true) };
        print_forecast(&prepared.agenda);
        self.has_just_run = prepared.agenda.steps().next().is_some();
        let mut run = Run::new();
        // A signal has reached the events too, and ends the command there.
        let Ended::Results(results) = self.launcher.start(&prepared, Some(&self.standby), &mut run)? else {
            return Ok(false);
        };
        if self.has_just_run || occasion != Occasion::ChangeDuringRun {
            self.failing = results.unsettled;
        }
        self.reporter.finished(&run).map(|()| true)
    }

    /// `None` while a file does not parse.
    fn select(&mut self, sides: Sides<&Modules>, occasion: Occasion) -> Result<Option<Prepared>> {
        let analysis = Analysis::of(sides, &self.settings, Some(&mut self.memo))?;
        let unparsed = watch::unparsed(&analysis);
        if !unparsed.is_empty() && occasion != Occasion::Key(Key::All) {
            return unparsed.iter().try_for_each(|it| self.reporter.waiting(it)).map(|()| None);
        }
        let (project, on_disk) = (&sides.head.project, Some(sides.head.project.snapshot()));
        let selected = Selected { analysis: &analysis, settings: &self.settings, on_disk };
        let is_all = occasion == Occasion::Key(Key::All);
        let mut work =
            if is_all { Work::everything(project, self.settings.suites.clone())? } else { Work::of(&analysis)? };
        // Else a failing test that writes a file would start itself again.
        if occasion != Occasion::ChangeDuringRun || !work.files.is_empty() || !work.suites.is_empty() {
            work = work.after(&self.failing, project);
        }
        let passed_before = if is_all { Vec::new() } else { self.launcher.narrow(&selected, &mut work)? };
        let affected = Affected::of(&analysis, notices::of(&analysis, &self.settings))?;
        self.reporter.selected(&affected, &work.files, &passed_before)?;
        if self.reporter.lists {
            return Ok(Some(Prepared::default()));
        }
        if !watch::is_only_code(&analysis) {
            self.standby.dismiss();
        }
        let prepared = self.launcher.prepare(&selected, work.clone(), passed_before)?;
        // Until the run says otherwise, as it cannot if its runner does not start.
        (self.failing, self.last_run) = (work.clone().after(&self.failing, project), work);
        Ok(Some(prepared))
    }
}
