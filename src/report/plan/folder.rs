//! The files of `--out-dir`.
//!
//! Invariant: `plan.json` goes first and comes last, so while it exists, the lists beside it are its own.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::Result;

use crate::basics::draft;
use crate::basics::error::problem;
use crate::plan::Plan;
use crate::report::path_list;

const PLAN: &str = "plan.json";
const UNIT: &str = "unit.txt";
const INTEGRATION: &str = "integration.txt";

/// Removes an earlier plan and its lists, and nothing else.
pub(crate) fn clear(folder: &Path) -> Result<()> {
    let remove_all = || {
        let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect::<io::Result<Vec<_>>>()?;
        let lists = names.iter().filter_map(|name| name.to_str()).filter(|name| is_list(name));
        std::iter::once(PLAN).chain(lists).try_for_each(|name| unless_absent(fs::remove_file(folder.join(name))))
    };
    unless_absent(remove_all()).map_err(|why| unusable(folder, &why))
}

fn is_list(name: &str) -> bool {
    let shard = name.strip_prefix("shard-").and_then(|rest| rest.strip_suffix(".txt"));
    name == UNIT || name == INTEGRATION || shard.is_some_and(|number| number.parse::<usize>().is_ok())
}

fn unless_absent(result: io::Result<()>) -> io::Result<()> {
    result.or_else(|why| if why.kind() == ErrorKind::NotFound { Ok(()) } else { Err(why) })
}

/// Writes the plan, whose text is `json`, and its lists. An empty list is never written: runners take it for "all".
pub(crate) fn write(folder: &Path, plan: &Plan, json: &str, with_shards: bool) -> Result<()> {
    let kinds = [(UNIT, plan.select, &plan.unit), (INTEGRATION, plan.integration.select, &plan.integration.files)];
    let kinds = kinds.into_iter().filter(|(_, select, files)| *select && !files.is_empty());
    let shards = plan.shards.iter().filter(|_| with_shards);
    let lists = kinds
        .map(|(name, _, files)| (name.to_owned(), files))
        .chain(shards.map(|shard| (format!("shard-{}.txt", shard.index), &shard.files)));

    fs::create_dir_all(folder).map_err(|why| unusable(folder, &why))?;
    let write = |name: &str, text: &str| {
        draft::replace(&folder.join(name), text.as_bytes()).map_err(|why| unusable(folder, &why))
    };
    for (name, files) in lists {
        write(&name, &path_list(files, false)?)?;
    }
    write(PLAN, json)
}

fn unusable(folder: &Path, why: &io::Error) -> anyhow::Error {
    problem(
        format!("cannot write to {}: {why}", folder.display()),
        "give --out-dir a folder that you may write to, on a disk with room",
    )
}
