//! `ripple units`

mod laws;
mod merging;
mod report;

use serde_json::Value;

use crate::support::Repo;

/// A repository whose working tree differs from its one commit. In each text, `«old|new»` marks an edit.
/// A file that is empty on one side does not exist there.
fn changed(files: &[(&str, &str)]) -> Repo {
    let version = |text: &str, side: usize| {
        let parts = text.split(['«', '»']).enumerate();
        parts
            .map(|(index, part)| if index % 2 == 0 { part } else { part.split('|').nth(side).unwrap() })
            .collect::<String>()
    };
    let repo = Repo::empty();
    let exists = |text: &str, side| !version(text, side).is_empty();
    files.iter().filter(|(_, text)| exists(text, 0)).for_each(|(path, text)| repo.write(path, version(text, 0)));
    repo.commit("base");
    for (path, text) in files {
        if exists(text, 1) { repo.write(path, version(text, 1)) } else { repo.remove(path) }
    }
    repo
}

fn json(repo: &Repo, command: &str, args: &[&str]) -> Value {
    let output = repo.ripple(&[&[command, "--json", "--base", "HEAD"], args].concat());
    assert_eq!(output.status, Some(0), "{output}");
    serde_json::from_str(&output.stdout).unwrap()
}

fn items<'v>(value: &'v Value, field: &str) -> impl Iterator<Item = &'v Value> + use<'v> {
    value[field].as_array().unwrap().iter()
}

fn texts<'v>(value: &'v Value, field: &str) -> Vec<&'v str> {
    items(value, field).map(|item| item.as_str().unwrap()).collect()
}

/// Each unit as its fragments' declarations (or paths), then the reasons of its merges.
fn units(report: &Value) -> Vec<String> {
    let name = |id: &Value| {
        let fragment = items(report, "fragments").find(|fragment| fragment["id"] == *id).unwrap();
        let names = texts(fragment, "declarations");
        if names.is_empty() { fragment["path"].as_str().unwrap().to_owned() } else { names.join(" & ") }
    };
    let describe = |unit: &Value| {
        let reasons = items(unit, "merges").map(|merge| format!(" [{}]", merge["reason"].as_str().unwrap()));
        items(unit, "fragments").map(name).collect::<Vec<_>>().join(", ") + &reasons.collect::<String>()
    };
    items(report, "units").map(describe).collect()
}
