//! The law that ties selection to `ripple debug`'s list of what a test depends on.

use serde::Deserialize;

use super::Repo;

#[derive(Deserialize)]
struct Inspection {
    path: String,
    inputs: Vec<String>,
    rules: Vec<String>,
    selected: Option<bool>,
}

/// A test is selected for the last commit only if one of its inputs differs, and always if one does, but for the
/// named rules that add or spare it. Gives each breach.
pub fn breaches(repo: &Repo) -> Vec<String> {
    let output = repo.ripple(&["debug", ".", "--base", "HEAD~1", "--head", "HEAD", "--json"]);
    let Ok(files) = serde_json::from_str::<Vec<Inspection>>(&output.stdout) else {
        return vec![format!("INPUTS `ripple debug` failed\n{output}")];
    };
    let breach = |test: Inspection| {
        let differing = test.inputs.iter().find(|input| input.starts_with("* "));
        let is_spared = test.rules.iter().any(|rule| rule == "excluded");
        match (test.selected?, differing) {
            (true, None) if test.rules.is_empty() => Some(format!("INPUTS none of {} differs", test.path)),
            (false, Some(input)) if !is_spared => Some(format!("INPUTS {} is not selected for {input}", test.path)),
            _ => None,
        }
    };
    files.into_iter().filter_map(breach).collect()
}
