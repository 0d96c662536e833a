//! `ripple stats`

use std::time::Instant;

use anyhow::Result;

use super::options::Global;
use super::{Verdict, answer, json};
use crate::graph::Start;
use crate::modules::Follow;
use crate::report::stats::{Stats, Timing};

/// Show what ripple sees in the repository, and its standing blind spots
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple stats --rev main")]
pub(super) struct Args {
    /// The revision to describe [default: the working tree]
    #[arg(long, value_name = "REV")]
    rev: Option<String>,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    let (mut timings, mut last) = (Vec::new(), Instant::now());
    let mut lap = |stage| {
        timings.push(Timing { stage, seconds: std::mem::replace(&mut last, Instant::now()).elapsed().as_secs_f64() })
    };
    let repository = global.repository()?;
    let snapshot = match &args.rev {
        Some(revision) => repository.snapshot(repository.resolve(revision)?)?,
        None => repository.working_snapshot()?,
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
    let written = pipeline.analyzer.save();
    let stats = Stats::of(&graph, tested, &costs, timings, (pipeline.analyzer.parsed(), written));
    answer(&if global.json { json(&stats)? } else { stats.text() })
}
