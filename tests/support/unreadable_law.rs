//! A law for every case: making one runner configuration or one test script unreadable never makes a test file
//! unknown, and never shrinks a selection without a caveat.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Case, Repo};

const CONFIGURED: [&str; 9] =
    ["vitest", "vite", "jest", "playwright", "karma", "cypress", "ava", "web-test-runner", ".mocharc"];
/// These say nothing of what a selection may miss.
const IDLE_CAVEATS: [&str; 2] = ["wide-selection", "root-fan-out"];

struct Answer {
    known: BTreeSet<String>,
    selected: BTreeSet<String>,
    has_caveat: bool,
}

impl Answer {
    fn of(repo: &Repo) -> Self {
        let ask = |args: &[&str]| {
            let output = repo.ripple(args);
            serde_json::from_str::<Value>(&output.stdout).unwrap_or_else(|_| panic!("{args:?} failed\n{output}"))
        };
        let change = ask(&["affected", "--json", "--base", "HEAD~1", "--head", "HEAD"]);
        let stats = ask(&["stats", "--json", "--rev", "HEAD"]);
        let items = |list: &Value| list.as_array().unwrap().clone();
        let text = |value: &Value| value.as_str().unwrap().to_owned();
        let known = items(&stats["testFiles"]).into_iter().filter(|file| file["state"] != "excluded");
        Self {
            known: known.map(|file| text(&file["path"])).collect(),
            selected: items(&change["tests"]).iter().map(text).collect(),
            has_caveat: items(&change["caveats"]).iter().any(|it| !IDLE_CAVEATS.contains(&&*text(&it["kind"]))),
        }
    }
}

/// What a file says once it is unreadable, if it is a runner's configuration or has a `test` script.
fn spoiled(path: &str, text: &str) -> Option<String> {
    let name = path.rsplit('/').next().unwrap();
    if name == "package.json" {
        let mut manifest: Value = serde_json::from_str(text).ok()?;
        *manifest.get_mut("scripts")?.get_mut("test")? = "$RUN_THE_TESTS".into();
        return Some(manifest.to_string());
    }
    let is_configuration = CONFIGURED.iter().any(|tool| name.starts_with(tool))
        && [".config.", ".conf.", ".workspace.", ".mocharc."].iter().any(|part| name.contains(part));
    is_configuration.then(|| "{ ] this does not parse\n".to_owned())
}

pub fn breaches(case: &Case, repo: &Repo) -> Vec<String> {
    let mut breaches = Vec::new();
    let mut clean = None;
    for path in case.paths().collect::<BTreeSet<_>>().into_iter().filter(|path| !path.contains("node_modules/")) {
        let Some(text) = std::fs::read_to_string(repo.path(path)).ok().and_then(|text| spoiled(path, &text)) else {
            continue;
        };
        let clean = clean.get_or_insert_with(|| Answer::of(repo));
        for (when, in_base) in [("in the head", false), ("on both sides", true)] {
            let spoil =
                |own: &str, in_head: bool| (in_head || in_base).then(|| spoiled(path, own).unwrap_or(text.clone()));
            let answer = Answer::of(&case.repo_with(path, spoil));
            let unknown = clean.known.difference(&answer.known).filter(|test| !answer.selected.contains(*test));
            breaches.extend(unknown.map(|test| format!("UNKNOWN {test}, once {path} is unreadable {when}")));
            // On both sides, a change to the file itself is gone, and rightly selects nothing.
            let is_change_gone = in_base && case.changes(path);
            if !answer.has_caveat && !is_change_gone {
                let lost = clean.selected.difference(&answer.selected);
                breaches.extend(lost.map(|test| format!("LOST {test}, once {path} is unreadable {when}")));
            }
        }
    }
    breaches
}
