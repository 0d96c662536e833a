//! `ripple replay`

use std::fs;

use serde_json::{Value, json};

use crate::support::{Output, Repo};

const MATH: &str = "export function add() { return 1; }\nexport function sub() { return 2; }\n";

/// Three test files with one, one and two cases: for `add`, for `sub`, and for a type.
fn project() -> Repo {
    let repo = Repo::empty();
    repo.write("math.ts", MATH);
    repo.write("shape.ts", "import { add } from './math';\nexport type Shape = typeof add;\n");
    repo.write("add.test.ts", "import { add } from './math';\ntest('a', () => add());\n");
    repo.write("sub.test.ts", "import { sub } from './math';\ntest('s', () => sub());\n");
    repo.write("shape.test.ts", "import type { Shape } from './shape';\ntest('a', () => 1);\ntest('b', () => 2);\n");
    repo.commit("root");
    repo
}

fn commit(repo: &Repo, subject: &str, path: &str, text: &str) {
    repo.write(path, text);
    repo.commit(subject);
}

fn replay(repo: &Repo, args: &[&str]) -> (Output, Vec<Value>) {
    let output = repo.ripple(&[&["replay", "--out", "../lines.jsonl"], args].concat());
    assert_eq!(output.status, Some(0), "{output}");
    let lines = fs::read_to_string(repo.path("../lines.jsonl")).unwrap();
    (output, lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect())
}

#[test]
fn the_summary_weighs_four_strategies_by_test_count() {
    let repo = project();
    commit(&repo, "edit add", "math.ts", &MATH.replace('1', "3"));
    commit(&repo, "document", "README.md", "Hello");
    commit(&repo, "edit both", "math.ts", &MATH.replace('2', "4"));
    commit(&repo, "pin Node.js", ".nvmrc", "24");
    let (output, lines) = replay(&repo, &["--since", "HEAD~4", "--hubs", "5"]);
    assert_eq!(lines[0]["share"], json!({ "everything": 1.0, "fileImports": 1.0, "fileLoads": 0.5, "ripple": 0.25 }));
    insta::assert_snapshot!(output.stdout, @"
    4 commits, 2025-01-01 to 2025-01-01
    share of test cases run       mean  median     p90   empty
      everything                100.0%  100.0%  100.0%    0.0%
      files, with type imports   75.0%  100.0%  100.0%   25.0%
      files, runtime loads       50.0%   50.0%  100.0%   25.0%
      ripple                     43.8%   37.5%  100.0%   25.0%

    1 commit ran everything
         1  runtime settings

      alone  in all  commits  rule
      25.0%   25.0%        1  runtime settings
      18.8%   18.8%        2  changed code

      alone  in all  commits  cause
      25.0%   25.0%        1  runtime settings: .nvmrc
      12.5%   12.5%        2  changed code: add in math.ts
       6.2%    6.2%        1  changed code: sub in math.ts

    full runs  commits  declaration
         0.50        2  add in math.ts
         0.25        1  sub in math.ts

    --advise measures what additions to ripple.jsonc would have saved
    ");
}

/// The rule, any subject, `alone` and `share` of each entry.
fn ranking(entries: &Value) -> Vec<String> {
    let entry = |it: &Value| {
        let [rule, subject] = ["rule", "subject"].map(|field| it[field].as_str().unwrap_or("-"));
        format!("{rule}: {subject} {} {}", it["alone"], it["share"])
    };
    entries.as_array().unwrap().iter().map(entry).collect()
}

#[test]
fn a_rule_that_runs_everything_is_charged_only_what_would_not_run_without_it() {
    let repo = project();
    repo.write("math.ts", MATH.replace('1', "3"));
    commit(&repo, "edit add, and pin Node.js", ".nvmrc", "24");
    repo.write(".nvmrc", "26");
    commit(&repo, "pin it twice", ".node-version", "26");
    let (output, lines) = replay(&repo, &["--since", "HEAD~2", "--json", "--causes", "2"]);
    assert_eq!(
        ranking(&lines[0]["causes"]),
        ["runtime settings: .nvmrc 0.75 1.0", "changed code: add in math.ts 0.0 0.25"]
    );
    assert_eq!(ranking(&output.json()["rules"]), ["runtime settings: - 0.875 1.0", "changed code: - 0.0 0.125"]);
    assert_eq!(
        ranking(&output.json()["causes"]),
        ["runtime settings: .nvmrc 0.375 1.0", "runtime settings: .node-version 0.0 0.5"]
    );
}

#[test]
fn a_read_and_a_computed_load_are_charged_to_the_module_that_has_them() {
    let repo = project();
    repo.write("list.txt", "a");
    repo.write("list.ts", "import fs from 'node:fs';\nexport const list = () => fs.readFileSync('./list.txt');\n");
    repo.write("plug.ts", "export const plug = () => import(process.env.PLUGIN);\n");
    repo.write("add.test.ts", "import { list } from './list';\ntest('a', () => list());\n");
    commit(&repo, "prepare", "sub.test.ts", "import { plug } from './plug';\ntest('s', () => plug());\n");
    repo.write("list.txt", "b");
    commit(&repo, "edit", "shape.test.ts", "test('a', () => 3);\ntest('b', () => 2);\n");
    let (_, lines) = replay(&repo, &["--since", "HEAD~1"]);
    assert_eq!(
        ranking(&lines[0]["causes"]),
        ["changed test: shape.test.ts 0.5 0.5", "computed load: plug.ts 0.25 0.25", "read by path: list.ts 0.25 0.25"]
    );
}

#[test]
fn each_commit_gets_the_answer_that_affected_gives() {
    let repo = project();
    commit(&repo, "edit", "math.ts", &MATH.replace('1', "3"));
    commit(&repo, "configure", "ripple.jsonc", r#"{ "tests": { "unit": ["s*.test.ts"] } }"#);
    commit(&repo, "edit under the configuration", "math.ts", &MATH.replace('2', "4"));
    repo.remove("ripple.jsonc");
    repo.commit("stop configuring");
    repo.git(&["switch", "--quiet", "--create", "side"]);
    commit(&repo, "on a branch", "more.test.ts", "import { sub } from './math';\ntest('m', () => sub());\n");
    repo.git(&["switch", "--quiet", "main"]);
    commit(&repo, "edit again", "math.ts", MATH);
    repo.git(&["merge", "--quiet", "--no-edit", "side"]);
    repo.remove("math.ts");
    commit(&repo, "move", "math/index.ts", MATH);
    repo.write("../given.jsonc", r#"{ "tests": { "unit": ["add.test.ts"] } }"#);

    for flags in [&[][..], &["--no-cache"], &["--config", "../given.jsonc"]] {
        let (_, lines) = replay(&repo, &[&["--since", "HEAD~7"], flags].concat());
        assert_eq!(lines.len(), 7);
        for line in lines {
            let (base, head) = (line["parent"].as_str().unwrap(), line["commit"].as_str().unwrap());
            let affected = repo.ripple(&[&["affected", "--json", "--base", base, "--head", head], flags].concat());
            let affected: Value = serde_json::from_str(&affected.stdout).unwrap();
            let replayed = [&line["tests"], &line["select"], &line["testFiles"]["fileLoads"]];
            assert_eq!(replayed, [&affected["tests"], &affected["select"], &affected["byFile"]], "{line}");
        }
    }
}

#[test]
fn a_date_can_take_in_the_root_commit_whose_tests_are_all_new() {
    let (_, lines) = replay(&project(), &["--since", "2024-12-31"]);
    assert_eq!((lines.len(), &lines[0]["parent"], &lines[0]["share"]["ripple"]), (1, &Value::Null, &json!(1.0)));
}

#[test]
fn an_empty_range_is_an_answer() {
    insta::assert_snapshot!(replay(&project(), &["--since", "HEAD", "--html", "../page.html"]).0, @"
    status: 0
    --- stdout
    0 commits
    --- stderr
    notice: HEAD has no commits since HEAD
    ");
}

#[test]
fn odd_commits_count_as_running_everything_and_the_replay_goes_on() {
    let repo = project();
    commit(&repo, "misconfigure", "ripple.jsonc", "{ nonsense");
    repo.remove("ripple.jsonc");
    repo.commit("repair");
    commit(&repo, "lose an object", "math.ts", &MATH.replace('1', "3"));
    let blob = repo.git(&["rev-parse", "HEAD:math.ts"]);
    commit(&repo, "replace it", "math.ts", MATH);
    commit(&repo, "edit sub", "math.ts", &MATH.replace('2', "4"));
    repo.remove(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));

    let (output, lines) = replay(&repo, &["--since", "HEAD~5"]);
    let failed: Vec<_> = lines.iter().map(|line| line["error"].is_string()).collect();
    assert_eq!(failed, [true, false, true, true, false]);
    assert_eq!((&lines[2]["share"]["ripple"], &lines[4]["tests"]), (&json!(1.0), &json!(["sub.test.ts"])));
    assert!(output.stdout.contains("3  could not be analyzed") && output.stderr.contains("math.ts"), "{output}");

    let hopeless = repo.ripple(&["replay", "--since", "HEAD~3", "--until", "HEAD~1"]);
    assert_eq!((hopeless.status, hopeless.stdout.as_str()), (Some(2), ""));
}

#[test]
fn a_shallow_clone_that_ends_in_the_range_gives_the_fetch_to_run() {
    let repo = project();
    commit(&repo, "edit", "math.ts", &MATH.replace('1', "3"));
    repo.git(&["clone", "--quiet", "--no-local", "--depth=1", ".", "../shallow"]);
    let output = repo.ripple(&["replay", "--repo", "../shallow", "--since", "2024-01-01"]);
    assert_eq!(output.status, Some(2));
    assert!(output.stderr.contains("git fetch --unshallow"), "{output}");
}

#[test]
fn the_page_stands_alone_and_keeps_the_repositorys_text_as_text() {
    let repo = project();
    let lib = |value: u8| format!("export const o = {{ '<i>': {value} }};\n");
    repo.write("o.test.ts", "import { o } from './a&b';\ntest('o', () => o);\n");
    commit(&repo, "add", "a&b.ts", &lib(1));
    commit(&repo, "</title><script>alert(1)</script>", "a&b.ts", &lib(2));
    replay(&repo, &["--since", "HEAD~2", "--html", "../page.html"]);
    let page = fs::read_to_string(repo.path("../page.html")).unwrap();
    for present in [
        "&lt;/title&gt;&lt;script&gt;",
        "in a&amp;b.ts</code><small>changed code",
        "&lt;i&gt;",
        "<polyline",
        "prefers-color-scheme: dark",
    ] {
        assert!(page.contains(present), "{present}");
    }
    for absent in ["<script", "<i>", "src=", "href=", "url(", "NaN"] {
        assert!(!page.contains(absent), "{absent}");
    }
}
