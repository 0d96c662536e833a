//! What other programs rely on: the flags, the fields of each JSON answer, and files that were written earlier.
//! Adding to these snapshots is compatible; changing or removing a line is not.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::support::{Case, Repo};

const PROJECT: &str = r#"
-- base: package.json --
{ "name": "case", "type": "module", "scripts": { "test": "node --test" } }
-- base: src/m.js --
export class Queue { drain() { return 1; } }
export function other() { return import(process.env.PLUGIN); }
export function unused() { return 1; }
-- base: src/a.test.js --
import test from 'node:test';
import { Queue } from './m.js';
test('a', () => new Queue().drain());
-- base: src/b.test.js --
import test from 'node:test';
import './m.js';
test('b', () => 1);
-- base: src/whole.test.js --
import test from 'node:test';
test('whole', () => 1);
-- head: src/m.js --
export class Queue { drain() { return 2; } }
export function other() { return import(process.env.PLUGIN); }
export function unused() { return 2; }
-- head: schema.sql --
select 1;
"#;

const REPORT: &str = r#"<testsuites>
  <testsuite name="src/a.test.js" time="1"><testcase name="a"><failure/></testcase></testsuite>
  <testsuite name="src/b.test.js" time="2"><testcase name="b"><failure/></testcase></testsuite>
  <testsuite name="elsewhere" time="3"><testcase name="c"><failure/></testcase></testsuite>
</testsuites>"#;

fn repo() -> Repo {
    let repo = Case::parse(PROJECT).repo();
    repo.write("../junit.xml", REPORT);
    repo.write("../plan.json", include_str!("samples/plan.json"));
    repo
}

fn commands(repo: &Repo) -> Vec<String> {
    let help = repo.ripple(&["--help"]).stdout;
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let names = listed.filter_map(|line| line.strip_prefix("  ")?.split(' ').next());
    names.filter(|name| !["", "help"].contains(name)).map(str::to_owned).collect()
}

#[test]
fn flags() {
    let repo = Repo::empty();
    let help = |args: &[&str]| repo.ripple(args).stdout.replace("ripple.exe", "ripple");
    insta::assert_snapshot!("help", help(&["--help"]));
    for command in commands(&repo) {
        insta::assert_snapshot!(format!("help_{command}"), help(&[&command, "--help"]));
    }
}

/// Notes the types that occur at each path of `value`.
fn shape(value: &Value, path: String, found: &mut BTreeMap<String, BTreeSet<&str>>) {
    let kind = match value {
        Value::Object(fields) => return fields.iter().for_each(|(key, it)| shape(it, format!("{path}.{key}"), found)),
        Value::Array(items) => {
            items.iter().for_each(|item| shape(item, format!("{path}[]"), found));
            "array"
        }
        Value::String(_) => "string",
        Value::Number(_) => "number",
        Value::Bool(_) => "boolean",
        Value::Null => "null",
    };
    found.entry(path).or_default().insert(kind);
}

#[test]
fn json_fields() {
    let repo = repo();
    let lines = [
        "affected --base HEAD~1",
        "why src/a.test.js --base HEAD~1",
        "why src/b.test.js --base HEAD~1",
        "plan --base HEAD~1 --timings ../junit.xml",
        "run --base HEAD~1",
        "record --out ../main.recording",
        "audit --plan ../plan.json ../junit.xml",
        "stats",
        "replay --since HEAD~1 --hubs 1",
        "blame --test src/a.test.js --since HEAD~1",
        "units --base HEAD~1 --max-units 1",
        "init",
    ];
    // The events of `watch` hold the answers of `affected` and `run`, and its own tests name their other fields.
    for command in commands(&repo).into_iter().filter(|command| !["completions", "watch"].contains(&command.as_str())) {
        let mut found = BTreeMap::new();
        for line in lines.iter().filter(|line| line.split(' ').next() == Some(&command)) {
            let output = repo.ripple(&line.split(' ').chain(["--json"]).collect::<Vec<_>>());
            let answer = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{line}\n{output}"));
            shape(&answer, String::new(), &mut found);
        }
        assert!(!found.is_empty(), "add a line that runs `{command}`");
        let fields = found.into_iter().map(|(path, kinds)| format!("{path}: {}\n", Vec::from_iter(kinds).join(" or ")));
        insta::assert_snapshot!(format!("json_{command}"), fields.collect::<String>());
    }
}

#[test]
fn a_stored_configuration_with_every_field_loads() {
    let (repo, sample) = (repo(), include_str!("samples/ripple.jsonc"));
    repo.write("../ripple.jsonc", sample);
    let plan = repo.ripple(&["plan", "--base", "HEAD~1", "--config", "../ripple.jsonc"]).json();
    assert_eq!(plan["unit"], serde_json::json!(["src/a.test.js"]));

    let schema: Value = serde_json::from_str(include_str!("../../docs/schemas/ripple.schema.json")).unwrap();
    let objects = schema["definitions"].as_object().unwrap().values().chain([&schema]);
    for field in objects.filter_map(|object| object["properties"].as_object()).flat_map(|fields| fields.keys()) {
        assert!(sample.contains(&format!("\"{field}\":")), "add `{field}` to the sample");
    }
}

#[test]
fn a_stored_plan_runs() {
    let output = repo().ripple(&["run", "--plan", "../plan.json", "--shard", "1", "--json"]);
    let answer = output.json().to_string();
    assert!(answer.contains("src/a.test.js") && !answer.contains("src/b.test.js"), "{output}");
}
