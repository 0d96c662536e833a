//! Keeps text from the repository from passing for a command in the log of a CI system.

/// A command where they start a line, after any white space: GitHub's, and Buildkite's groups.
const OPENINGS: [&str; 5] = ["::", "--- ", "+++ ", "~~~ ", "^^^ "];
/// A command anywhere in a line: of GitHub and Azure Pipelines, and of TeamCity.
const MARKERS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

pub(super) fn has_opening(line: &str) -> bool {
    OPENINGS.iter().any(|opening| line.trim_start().starts_with(opening))
}

pub(super) fn has_marker(text: &str) -> bool {
    MARKERS.iter().any(|marker| text.contains(marker))
}

/// Puts a backslash in the way of each.
pub(crate) fn without_ci_commands(text: &str) -> String {
    let lines = text.split_inclusive('\n').flat_map(|line| {
        let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
        [indent, if has_opening(rest) { "\\" } else { "" }, rest]
    });
    with_markers_broken(lines.collect(), r"\[")
}

/// The same value, spelled otherwise. No line of JSON starts with text of its own.
pub(crate) fn json_without_ci_commands(json: String) -> String {
    with_markers_broken(json, r"\u005b")
}

fn with_markers_broken(text: String, bracket: &str) -> String {
    MARKERS.iter().fold(text, |text, marker| text.replace(marker, &marker.replace('[', bracket)))
}
