//! Follows one file back through a range of commits, across renames.

use std::sync::Arc;

use anyhow::Result;

use crate::snapshot::{Commit, Repository, Snapshot, renames};

/// The path that a file had after each of `commits`, given the one it has in `last`, the newest one's snapshot.
/// Before it was added, that is the path it was added under.
pub(crate) fn names_along(
    repository: &Repository,
    commits: &[Commit],
    last: &Arc<Snapshot>,
    path: &str,
) -> Vec<Arc<str>> {
    let (mut after, mut name) = (last.clone(), Arc::<str>::from(path));
    let mut names = Vec::with_capacity(commits.len());
    for commit in commits.iter().rev() {
        // A commit that cannot be read is reported when it is analyzed. The trail goes on past it.
        if let Ok(snapshot) = repository.snapshot_near(commit.id, &after) {
            name = former_name(&snapshot, &after, &name).ok().flatten().unwrap_or(name);
            after = snapshot;
        }
        names.push(name.clone());
    }
    names.reverse();
    names
}

fn former_name(before: &Snapshot, after: &Snapshot, path: &str) -> Result<Option<Arc<str>>> {
    let (None, Some(file)) = (before.find(path), after.find(path)) else { return Ok(None) };
    let changes = after.changes_since(before);
    let removed: Vec<_> = changes.iter().filter(|it| it.head.is_none()).filter_map(|it| it.base).collect();
    Ok(renames(before, &removed, after, &[file])?.first().map(|&(old, _)| before.path(old).into()))
}
