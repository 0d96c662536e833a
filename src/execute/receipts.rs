//! Reads what a driver has written of each file, one JSON value a line.

use std::path::PathBuf;

use anyhow::{Context, Result};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Deserialize;

use super::invocation::Invocation;
use super::results::Reported;
use super::{FailedTest, Outcome};

pub(super) const FILE: &str = "receipts.jsonl";

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Receipt {
    Ran(PathBuf),
    Passed(PathBuf),
    Failed(PathBuf, Vec<FailedTest>),
    Inconclusive,
}

/// `paths` stand for the step's files on disk.
pub(super) fn outcome(invocation: &Invocation, status: i32, paths: &[String]) -> Result<Outcome> {
    let text = std::fs::read(invocation.scratch().join(FILE)).context("cannot read which test files ran")?;
    let mut by_real_path = FxHashMap::<_, Vec<_>>::default();
    for (file, path) in invocation.step.files.iter().zip(paths) {
        by_real_path.entry(dunce::canonicalize(invocation.on_disk(path)).ok()).or_default().push(file);
    }
    let files_at = |path: PathBuf| {
        let files = dunce::canonicalize(path).ok().and_then(|real| by_real_path.get(&Some(real)));
        files.into_iter().flatten().map(|&file| file.clone())
    };
    let (mut ran, mut reported) = (FxHashSet::default(), Reported::default());
    for receipt in text.split(|&byte| byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok()) {
        match receipt {
            Receipt::Ran(path) => ran.extend(files_at(path)),
            Receipt::Passed(path) => reported.passed.extend(files_at(path)),
            Receipt::Failed(path, tests) => {
                files_at(path).for_each(|file| reported.failed.entry(file).or_default().extend_from_slice(&tests));
            }
            Receipt::Inconclusive => reported.is_inconclusive = true,
        }
    }
    let not_run = invocation.step.files.iter().filter(|&file| !ran.contains(file)).cloned().collect();
    Ok(Outcome { status, not_run, reported })
}
