//! Words what was detected of a project, and what could not be.

use crate::pipeline::Analysis;

/// Silent choices that alter the answer for a changed file.
pub(crate) fn notices(analysis: &Analysis<'_>) -> Vec<String> {
    let changed = analysis.versions.changes.iter().filter_map(|change| change.head);
    let tested = changed.filter(|&file| {
        analysis.versions.explored.head.contains(file.index()) || !analysis.head().project.is_module(file)
    });
    let mut notices: Vec<_> = tested.filter_map(|file| analysis.head().project.notice_for(file)).collect();
    notices.dedup();
    notices
}
