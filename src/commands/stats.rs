//! `ripple stats`

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;

use super::options::Global;
use super::{Verdict, answer, json};
use crate::basics::error::problem;
use crate::graph::Start;
use crate::modules::Follow;
use crate::recording::Recordings;
use crate::report::record::{self, Comparison};
use crate::report::stats::{Stats, Timing};

/// Show what ripple sees in the repository, and its standing blind spots
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple stats --rev main")]
pub(super) struct Args {
    /// The revision to describe [default: the working tree]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
    /// Describe the commit of this file of `ripple record`, and list what its tests used that the analysis lacks. Repeatable
    #[arg(long = "recording", value_name = "FILE", conflicts_with = "rev")]
    recordings: Vec<PathBuf>,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let (mut timings, mut last) = (Vec::new(), Instant::now());
    let mut lap = |stage| {
        timings.push(Timing { stage, seconds: std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64() })
    };
    let repository = global.repository()?;
    let recordings = Recordings::open(&repository, &args.recordings, &repository.empty_snapshot());
    if let Some((name, fault)) = recordings.faults.first() {
        return Err(record::error(Path::new(name), fault));
    }
    if recordings.opened.array_windows().any(|[a, b]| a.recording.commit != b.recording.commit) {
        return Err(problem("the recordings are of different commits", "give the shards of one run"));
    }
    let snapshot = match (&args.rev, recordings.opened.first().and_then(|given| given.snapshot.clone())) {
        (_, Some(recorded)) => recorded,
        (Some(revision), _) => repository.snapshot(repository.resolve(revision)?)?,
        (None, _) => repository.working_snapshot()?,
    };
    lap("snapshot");
    let pipeline = global.pipeline(&repository, &snapshot)?;
    let modules = pipeline.modules(snapshot.clone())?;
    lap("project");
    let tested = crate::inputs::tested_files(&modules)?;
    let mut all = modules.explore(snapshot.files().filter(|&file| modules.project.is_module(file)), Follow::Link)?;
    all.union_with(tested);
    lap("modules");
    let starts: Vec<_> = modules.project.runtime_tests().map(|(_, test)| Start::Test(test)).collect();
    let graph = crate::graph::Graph::link(&modules, &all, &starts);
    lap("link");
    let costs = crate::explain::load_costs(&graph, starts.len());
    lap("walk");
    let recorded: Vec<_> = recordings.opened.iter().map(|given| &given.recording).collect();
    let gaps = (!recorded.is_empty()).then(|| crate::observed::gaps(&graph, &recorded)).transpose()?;
    let written = pipeline.analyzer.save();
    let mut stats = Stats::of(&graph, tested, &costs, timings, (pipeline.analyzer.parsed(), written));
    stats.recording = gaps.map(|gaps| Comparison::of(&modules.project, &recorded, &gaps));
    answer(&if global.json { json(&stats)? } else { stats.text() })
}
