//! Finds the changed scripts of a manifest that running its tests would run.

use std::collections::BTreeSet;

use anyhow::Result;

use super::documents::entries;
use super::manifest;
use super::selector::Selector;
use crate::basics::path::{self, upwards};
use crate::basics::sides::Sides;
use crate::scripts;
use crate::settings::manifest::Manifest;
use crate::snapshot::Snapshot;

/// Words after which a command's other words may name scripts.
const SCRIPT_RUNNERS: &[&str] = &[
    "$npm_execpath",
    "--run",
    "bun",
    "conc",
    "concurrently",
    "lerna",
    "npm",
    "npm-run-all",
    "npm-run-all2",
    "nr",
    "nx",
    "pnpm",
    "run-p",
    "run-s",
    "server-test",
    "start-server-and-test",
    "start-test",
    "turbo",
    "yarn",
];
/// Words with which a command runs the scripts of other folders.
const ELSEWHERE: &[&str] = &[
    "--cwd",
    "--dir",
    "--filter",
    "--prefix",
    "--recursive",
    "--workspace",
    "--workspaces",
    "--ws",
    "-C",
    "-F",
    "-r",
    "-w",
    "-ws",
    "cd",
    "lerna",
    "nx",
    "turbo",
    "workspace",
    "workspaces",
];

pub(super) fn changed(
    head: &Snapshot,
    folder: &str,
    manifests: &Sides<Manifest>,
    test_scripts: &[String],
) -> Result<BTreeSet<String>> {
    if !manifests.map(|side| &side.json["scripts"]).differ() {
        return Ok(BTreeSet::new());
    }
    let mut starts = test_scripts.to_vec();
    for above in upwards(folder).skip(1) {
        let manifest = manifest::read(head, above)?;
        for (_, command) in reached(&manifest, test_scripts.to_vec()) {
            if commands(command).is_none_or(|all| all.iter().flatten().any(|word| ELSEWHERE.contains(&&**word))) {
                starts.extend(mentioned(command));
            }
        }
    }
    let names = manifests.both().into_iter().flat_map(|side| reached(side, starts.clone())).map(|(name, _)| name);
    Ok(names.filter(|name| manifests.map(|side| &side.json["scripts"][name]).differ()).map(str::to_owned).collect())
}

/// The scripts that match `patterns`, their hooks, and those that any of them runs, each with its command.
fn reached(manifest: &Manifest, mut patterns: Vec<String>) -> Vec<(&str, &str)> {
    let mut unreached: Vec<_> = entries(&manifest.json["scripts"]).collect();
    let mut reached = Vec::new();
    while let Some(pattern) = patterns.pop() {
        let pattern = Selector::named(pattern);
        for (name, command) in unreached.extract_if(.., |(name, _)| pattern.matches_name(name)) {
            let command = command.as_str().unwrap_or_default();
            patterns.extend([format!("pre{name}"), format!("post{name}")]);
            patterns.extend(mentioned(command));
            reached.push((name, command));
        }
    }
    reached
}

/// The words of `script` that may be names or patterns of other scripts.
fn mentioned(script: &str) -> Vec<String> {
    let Some(commands) = commands(script) else { return vec!["*".into()] };
    let arguments = commands
        .iter()
        .flat_map(|words| words.iter().skip_while(|word| !SCRIPT_RUNNERS.contains(&path::file_name(word))).skip(1));
    // A placeholder such as `{@}` names no script.
    let patterns = arguments.filter(|word| !word.starts_with('{')).map(|word| {
        // pnpm takes a regular expression between slashes; its literal start stands for it.
        if let Some(expression) = word.strip_prefix('/') {
            let is_literal = |c: &char| c.is_alphanumeric() || ":-_".contains(*c);
            let start: String = expression.chars().skip_while(|c| *c == '^').take_while(is_literal).collect();
            return start + "*";
        }
        let shorthands = ["npm:", "pnpm:", "yarn:", "bun:"];
        let name = shorthands.iter().find_map(|prefix| word.strip_prefix(prefix)).unwrap_or(word);
        name.split_once('{').map_or_else(|| name.to_owned(), |(start, _)| format!("{start}*"))
    });
    patterns.collect()
}

/// The words of each command, with those of the lines inside them: `sh -c "npm run a"`, `A=$(npm run b)`.
fn commands(script: &str) -> Option<Vec<Vec<String>>> {
    let open = |words: Vec<String>| {
        let inner =
            |word: String| scripts::words(&word.replace("$(", "(").replace(['`', '='], " ")).unwrap_or(vec![word]);
        words.into_iter().flat_map(inner).collect()
    };
    Some(scripts::commands(script)?.into_iter().map(open).map(open).collect())
}
