//! `plan.json`: its fields, and reading a saved one back.

use std::path::Path;

use anyhow::Result;
use rustc_hash::FxHashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shards::Shard;
use crate::basics::error::problem;
use crate::scope::CaveatKind;
use crate::suites::{TestKind, waits};

pub(crate) const SCHEMA_VERSION: u32 = 1;

/// What CI should run for one change. Paths are relative to the repository root.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Plan {
    /// False: run every test.
    pub select: bool,
    /// Why these tests run, for people.
    pub reason: String,
    /// The part of the unit test work that runs, from 0 to 1: by timings if given, else by test count.
    pub share: f64,
    /// How many files differ between the base and the head.
    pub changed_files: usize,
    /// How many declarations were added, removed, edited or rebound.
    pub changed_declarations: usize,
    /// The unit test files to run: all of them when `select` is false.
    pub unit: Vec<String>,
    /// The integration tests to run.
    pub integration: Integration,
    /// Rises when a field changes its meaning or goes, not when one is added.
    #[serde(default)]
    pub schema_version: u32,
    /// The id of the commit that the head was compared with.
    #[serde(default)]
    pub base: String,
    /// The id of the commit that has the change; null under `--staged`.
    #[serde(default)]
    pub head: Option<String>,
    /// What is uncertain about this selection, strongest first.
    #[serde(default)]
    pub caveats: Vec<Caveat>,
    /// The folders of the workspaces whose `test` script must run, the root as `.`.
    #[serde(default)]
    pub workspaces: Vec<String>,
    /// Changed declarations that no test reaches.
    #[serde(default)]
    pub untested: Vec<Untested>,
    /// The unit and integration files, each in one shard, but for those of suites on request. One shard unless more were asked for; none is empty.
    #[serde(default)]
    pub shards: Vec<Shard>,
    /// Selected, but cut by `--max-seconds`. These are in no other list.
    #[serde(default)]
    pub not_run: Vec<String>,
    /// The repository's suites, or those that `--suite` named.
    #[serde(default)]
    pub suites: Vec<PlannedSuite>,
    /// The names that `--suite` gave. If there are any, all other fields speak of those suites alone.
    #[serde(default)]
    pub requested_suites: Vec<String>,
}

/// Tests that share a runner and a configuration, or that one command runs.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SuiteSummary {
    /// What `--suite` takes.
    pub name: String,
    /// Null where none is known.
    pub runner: Option<String>,
    /// Where it is started, the root as `.`.
    pub folder: String,
    pub kind: TestKind,
    /// The `package.json` script that starts it.
    pub script: Option<String>,
    /// The command that ripple does not know, if the suite is one.
    pub command: Option<String>,
    /// It gets a shard or a run only when `--suite` names it.
    pub on_request: bool,
}

/// A suite, and what the change means for it.
#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlannedSuite {
    #[serde(flatten)]
    pub suite: SuiteSummary,
    /// It cannot be given files, so `ripple run` starts all of it.
    pub whole: bool,
    /// Its runner checks types, and the change may break those of tests that are not selected. `ripple run` checks them.
    #[serde(default)]
    pub type_check: bool,
    /// The change can affect it. An unknown command can be selected and have no files.
    pub selected: bool,
    /// Its selected files.
    pub files: Vec<String>,
}

/// The selection among the files in `tests.integration`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Integration {
    /// False: run every integration test.
    pub select: bool,
    /// Why these tests run, for people.
    pub reason: String,
    /// The files to run: all of them when `select` is false.
    pub files: Vec<String>,
}

/// A reason why the selection may miss a test, or deserves a look.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Caveat {
    pub kind: CaveatKind,
    /// For people. Its wording may change.
    pub message: String,
    /// The files that it concerns.
    pub paths: Vec<String>,
}

/// A changed declaration that no test reaches.
#[derive(Serialize, Deserialize, JsonSchema)]
pub(crate) struct Untested {
    /// The module that holds it.
    pub path: String,
    /// Its name, such as `Cache.evict`.
    pub declaration: String,
    /// Its first line in the head.
    pub line: u32,
}

impl Plan {
    pub(crate) fn read(file: &Path) -> Result<Self> {
        let unreadable = |why: &dyn std::fmt::Display| {
            problem(
                format!("cannot read the plan {}: {why}", file.display()),
                "give the plan.json that this version of `ripple plan` wrote, or run every test",
            )
        };
        let text = std::fs::read_to_string(file).map_err(|why| unreadable(&why))?;
        let plan: Self = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|why| unreadable(&why))?;
        if plan.schema_version > SCHEMA_VERSION {
            return Err(unreadable(&format_args!("its schemaVersion is {}", plan.schema_version)));
        }
        Ok(plan)
    }

    /// The unit files, then the integration files.
    pub(crate) fn files(&self) -> impl Iterator<Item = &str> {
        self.unit.iter().chain(&self.integration.files).map(String::as_str)
    }

    pub(crate) fn waits(&self, planned: &PlannedSuite) -> bool {
        waits(planned.suite.on_request, &self.requested_suites)
    }

    /// The files that get a shard: all, less those that only suites on request have.
    pub(crate) fn running_files(&self) -> impl Iterator<Item = &str> {
        let files_of = |waiting: bool| {
            let suites = self.suites.iter().filter(|it| waiting == self.waits(it));
            suites.flat_map(|suite| &suite.files).map(String::as_str).collect::<FxHashSet<_>>()
        };
        let (waiting, running) = (files_of(true), files_of(false));
        self.files().filter(move |file| !waiting.contains(file) || running.contains(file))
    }

    /// Whether running every shard runs the plan, as it may not once another program has edited it.
    pub(super) fn has_whole_shards(&self) -> bool {
        let mut held: Vec<_> = self.shards.iter().flat_map(|shard| &shard.files).map(String::as_str).collect();
        let mut listed: Vec<_> = self.running_files().collect();
        held.sort_unstable();
        listed.sort_unstable();
        held == listed && self.shards.iter().zip(1..).all(|(shard, index)| shard.index == index)
    }

    /// `None` for a job past the last shard.
    pub(super) fn shard(&self, job: Job) -> Result<Option<&Shard>> {
        if !self.has_whole_shards() {
            return Err(problem(
                "the plan's shards do not hold the files that it lists",
                "plan again, or omit --shard",
            ));
        }
        if let Some(jobs) = job.of.filter(|&jobs| jobs < self.shards.len()) {
            let plural = if jobs == 1 { "" } else { "s" };
            let cause = format!("the plan has {} shards, too many for {jobs} job{plural}", self.shards.len());
            return Err(problem(cause, format!("plan with `--shards {jobs}`")));
        }
        Ok(self.shards.get(job.index - 1))
    }
}

/// `--shard K/N`.
#[derive(Clone, Copy)]
pub(crate) struct Job {
    pub index: usize,
    pub of: Option<usize>,
}
