//! Where runners keep a test's snapshots.

use crate::basics::path;

/// The test that a runner keeps this file for.
pub(crate) fn snapshot_owner(file: &str) -> Option<String> {
    let folder = path::parent(file);
    if let Some(test) =
        path::file_name(file).strip_suffix(".snap").filter(|_| path::file_name(folder) == "__snapshots__")
    {
        return path::join(path::parent(folder), test);
    }
    // Node.js, then Playwright.
    let owner =
        file.strip_suffix(".snapshot").or_else(|| path::ancestors(file).find_map(|it| it.strip_suffix("-snapshots")));
    owner.map(str::to_owned)
}
