//! Finds the changed files in which the scripts around a runner come to a difference.

use std::sync::Arc;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::marked;
use crate::basics::sides::{Side, Sides};
use crate::diff::{Diff, Versions};
use crate::facts::ModuleFlags;
use crate::graph::walk::reached_together;
use crate::graph::{Graph, Start};
use crate::modules::Follow;
use crate::settings::files::lock;
use crate::snapshot::FileId;

/// `scripts` are paths. It is asked only when a file that they lead to has changed, and then once for each list.
pub(crate) fn changed_for_tools(versions: &Versions<'_>, scripts: &[&str]) -> Result<Arc<FxHashSet<String>>> {
    let key: Vec<_> = scripts.iter().map(|&script| script.to_owned()).collect();
    if let Some(known) = lock(&versions.changed_for_tools).get(&key) {
        return Ok(known.clone());
    }
    let found = Arc::new(search(versions, scripts)?);
    lock(&versions.changed_for_tools).insert(key, found.clone());
    Ok(found)
}

fn search(versions: &Versions<'_>, scripts: &[&str]) -> Result<FxHashSet<String>> {
    let graphs = versions.modules.try_map(|&modules| {
        let files: Vec<_> = scripts.iter().map(|script| modules.snapshot().find(script)).collect();
        let starts: Vec<_> = files.iter().map(|file| file.map_or(Start::Absent, Start::Tool)).collect();
        Ok(Graph::link(modules, &modules.explore(files.into_iter().flatten(), Follow::Link)?, &starts))
    })?;
    let module = |side: Side, file: Option<FileId>| graphs[side].program.module_of(file?);
    let changed =
        versions.changes.iter().filter(|it| Side::BOTH.iter().any(|&side| module(side, it.file(side)).is_some()));
    let mut diff = Diff::of_files(versions, changed.map(|it| Sides { base: it.base, head: it.head }).collect())?;
    let rewired = diff.add_linked(Sides { base: &graphs.base, head: &graphs.head });

    let mut causes: Vec<_> = rewired.iter().map(|it| it.cause).collect();
    causes.extend(diff.doubtful_loads.iter().map(|&(_, cause)| cause));
    for side in Side::BOTH {
        let (program, is_reached) = (&graphs[side].program, reached_together(&graphs[side], 0..scripts.len()));
        for (node, mark) in marked(&graphs[side], &diff.marks, side) {
            // A component is compiled as it loads, and may fail to.
            let is_compiled =
                module(side, Some(mark.file)).is_some_and(|it| program[it].facts.has(ModuleFlags::COMPONENT));
            causes.extend((is_reached(node) || is_compiled).then_some(mark.cause));
        }
    }
    let mut paths: FxHashSet<_> = causes.into_iter().map(|cause| diff[cause].path.clone()).collect();
    // A cause that only linking shows lies in a file that need not have changed, and any changed one may be behind it.
    if paths.iter().any(|at| versions.change_at(at).is_none()) {
        paths.extend(versions.changes.iter().map(|change| change.path.clone()));
    }
    Ok(paths)
}
