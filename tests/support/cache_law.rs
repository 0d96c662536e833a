//! The law that a warm run equals a cold one, whatever the last commit edits: code, paths or settings.

use super::{Output, Repo};

/// `cold` is what `affected` said of the last commit with an empty cache. Gives the breach, if there is one.
pub fn breach(repo: &Repo, cold: &Output) -> Option<String> {
    let cache = tempfile::tempdir().unwrap();
    let folder = cache.path().to_str().unwrap();
    let up_to = |head| repo.ripple(&["affected", "--base", "HEAD~1", "--head", head, "--cache-dir", folder]);
    // All that this keeps is of the base, so the head must notice what no longer holds.
    up_to("HEAD~1");
    let warm = up_to("HEAD");
    let is_same = (&warm.stdout, &warm.stderr) == (&cold.stdout, &cold.stderr);
    (!is_same).then(|| format!("CACHE after a run on the base, the answer is\n{warm}"))
}
