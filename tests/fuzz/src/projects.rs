//! Whole changes: scripts, runner configurations, manifests, tsconfigs and lockfiles, then linking and selection.

use std::collections::BTreeMap;

pub fn projects(input: &[u8]) {
    let (mut base, mut head) = (BTreeMap::new(), BTreeMap::new());
    for (side, path, bytes) in crate::sections(input) {
        let text = String::from_utf8_lossy(&bytes);
        let text = if side == "link" { format!("-> {}", text.trim()) } else { text.into_owned() };
        if matches!(side, "base" | "link") {
            base.insert(path, text.clone());
        }
        if side == "delete" {
            head.remove(path);
        } else {
            head.insert(path, text);
        }
    }
    let [base, head] =
        [&base, &head].map(|files| files.iter().map(|(&path, text)| (path, &**text)).collect::<Vec<_>>());
    // To refuse a project is an answer too.
    _ = ripple::fuzzing::change(&base, &head);
}
