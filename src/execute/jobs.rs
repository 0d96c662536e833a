//! Takes the steps of an agenda: the scripts side by side, and the steps of each in order.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Mutex;

use anyhow::{Context, Result};

use super::children::Children;
use super::invocation::Invocation;
use super::{Agenda, Outcome, Purpose, Recorder, Standby, Step, runners};
use crate::settings::files::lock;

/// What all the steps of one run share.
#[derive(Clone, Copy)]
pub(crate) struct RunOptions<'a> {
    /// The root of the work tree, without links: runners compare paths with their working directory.
    pub work_dir: &'a Path,
    /// For each runner, after the script's own options.
    pub extra_args: &'a [String],
    pub output: Output,
    pub jobs: NonZeroUsize,
    /// Stop at the first failure.
    pub bail: bool,
    pub recorder: Option<&'a Recorder>,
    /// All the tests run, so the thresholds of coverage hold.
    pub is_whole: bool,
    /// Under `ripple watch`, which also keeps stdin for itself.
    pub standby: Option<&'a Standby>,
}

/// Where the steps print.
#[derive(Clone, Copy)]
pub(crate) enum Output {
    Inherited,
    /// All to stderr, which leaves stdout to ripple's answer.
    Stderr,
}

pub(crate) enum Ending {
    /// For each of [`Agenda::steps`]. `None` where a failure kept it from starting or from ending.
    Outcomes(Vec<Option<Outcome>>),
    Signal(i32),
}

struct Jobs<'a> {
    options: RunOptions<'a>,
    children: Children,
    /// Held while a step's output is shown.
    announce: Mutex<&'a (dyn Fn(&Step) + Sync)>,
}

/// `announce` comes before each step's output. Failing tests are an outcome; a step that cannot start is an error.
pub(crate) fn run(agenda: &Agenda, options: RunOptions<'_>, announce: &(dyn Fn(&Step) + Sync)) -> Result<Ending> {
    let jobs = Jobs { options, children: Children::default(), announce: Mutex::new(announce) };
    let (outcomes, signal) =
        jobs.children.relaying_signals(|| jobs.all(agenda)).context("cannot listen for signals")?;
    signal.map_or_else(|| outcomes.map(Ending::Outcomes), |signal| Ok(Ending::Signal(signal)))
}

/// How the steps so far have gone.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    #[default]
    Passing,
    Failing,
    /// A preparation has failed.
    Unprepared,
}

impl Jobs<'_> {
    fn all(&self, agenda: &Agenda) -> Result<Vec<Option<Outcome>>> {
        let (mut outcomes, opened) = self.in_order(&agenda.opening, Standing::Passing, false)?;
        let workers = self.options.jobs.get().min(agenda.tasks.len());
        let (pending, ended) = (Mutex::new(agenda.tasks.iter().enumerate()), Mutex::new(Vec::new()));
        let work = || {
            for (index, steps) in std::iter::from_fn(|| lock(&pending).next()) {
                let task = self.in_order(steps, opened, workers > 1);
                lock(&ended).push((index, task));
            }
        };
        std::thread::scope(|scope| (0..workers).for_each(|_| _ = scope.spawn(work)));
        let mut ended = std::mem::take(&mut *lock(&ended));
        ended.sort_by_key(|(index, _)| *index);
        let mut standing = opened;
        for (_, task) in ended {
            let (own, after) = task?;
            outcomes.extend(own);
            standing = standing.max(after.min(Standing::Failing));
        }
        outcomes.extend(self.in_order(&agenda.closing, standing, false)?.0);
        Ok(outcomes)
    }

    fn in_order(
        &self,
        steps: &[Step],
        mut standing: Standing,
        is_apart: bool,
    ) -> Result<(Vec<Option<Outcome>>, Standing)> {
        let mut outcomes = Vec::new();
        for step in steps {
            let bearable = if step.purpose == Purpose::Tidying { Standing::Passing } else { Standing::Failing };
            let outcome =
                if standing <= bearable && !self.children.is_stopped() { self.step(step, is_apart)? } else { None };
            if outcome.as_ref().is_some_and(|outcome| step.has_failed(outcome)) {
                standing = if step.purpose == Purpose::Preparation { Standing::Unprepared } else { Standing::Failing };
                if self.options.bail {
                    self.children.stop(None);
                }
            }
            outcomes.push(outcome);
        }
        Ok((outcomes, standing))
    }

    /// `is_apart` holds its output back until it has ended.
    fn step(&self, step: &Step, is_apart: bool) -> Result<Option<Outcome>> {
        let held =
            is_apart.then(tempfile::tempfile).transpose().context("cannot make a temporary file for the output")?;
        if held.is_none() {
            lock(&self.announce)(step);
        }
        let invocation = Invocation::prepare(step, self.options, &self.children, held.as_ref());
        let outcome = invocation.and_then(|invocation| runners::start(&invocation));
        let is_cut_short = self.children.is_stopped();
        if let Some(file) = held {
            let announce = lock(&self.announce);
            announce(step);
            // A reader that has gone away does not alter the verdict.
            _ = self.show(file);
        }
        match outcome {
            _ if is_cut_short => Ok(None),
            outcome => outcome.map(Some).inspect_err(|_| self.children.stop(None)),
        }
    }

    fn show(&self, mut held: File) -> io::Result<()> {
        let mut sink: Box<dyn Write> = match self.options.output {
            Output::Inherited => Box::new(io::stdout()),
            Output::Stderr => Box::new(io::stderr()),
        };
        held.rewind()?;
        io::copy(&mut held, &mut sink)?;
        sink.flush()
    }
}
