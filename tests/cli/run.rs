//! `ripple run`, from the `test` script to the real runner's verdict.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::installed::INSTALLED;
use crate::shop::{NODE, Runner, edit_total, edited_shop, logging, plan, read, shop};
use crate::support::{Output, Repo};

fn run(repo: &Repo, args: &[&str]) -> (Output, String) {
    logging(repo, repo.ripple_command().arg("run").args(args))
}

fn runs_the_broken_tests_alone(runner: &Runner) {
    let repo = shop(runner);
    repo.link("node_modules", INSTALLED.join("node_modules").to_str().unwrap());
    let (output, ran) = run(&repo, &[]);
    assert_eq!((output.status, &*ran), (Some(0), ""), "{output}");
    for (body, status) in [("b + a", 0), ("a - b", 1)] {
        edit_total(&repo, body);
        let (output, ran) = run(&repo, &[]);
        assert_eq!((output.status, &*ran), (Some(status), "[id] total"), "{output}");
    }
}

#[test]
fn vitest_runs_the_selection() {
    runs_the_broken_tests_alone(&Runner("vitest run", "import { it } from 'vitest';"));
}

#[test]
fn jest_runs_the_selection() {
    runs_the_broken_tests_alone(&Runner("jest", ""));
}

#[test]
fn mocha_runs_the_selection() {
    runs_the_broken_tests_alone(&Runner("mocha 'src/*.test.js'", ""));
}

#[test]
fn node_runs_the_selection() {
    runs_the_broken_tests_alone(&NODE);
}

#[test]
fn playwright_runs_the_selection() {
    runs_the_broken_tests_alone(&Runner("playwright test", "const it = require('@playwright/test').test;"));
}

#[test]
fn the_scripts_variables_are_expanded() {
    let repo = shop(&Runner("RAN=$PWD/../elsewhere node --test", NODE.1));
    repo.write("src/sums.js", crate::shop::SUMS.replace("a / 5", "a * 0.2"));
    assert_eq!(run(&repo, &[]).0.status, Some(0));
    assert_eq!(read(&repo, "../elsewhere"), "i\n");
}

#[test]
fn a_file_that_the_runner_drops_fails_the_run_and_json_keeps_stdout_to_itself() {
    let (output, ran) = run(&edited_shop(), &["--json", "--", "--test-shard=1/2"]);
    let started = json!({
        "runner": "node --test", "folder": ".", "files": ["src/[id].test.js", "src/total.test.js"],
        "status": 0, "notRun": ["src/total.test.js"],
    });
    assert_eq!(
        serde_json::from_str::<Value>(&output.stdout).unwrap(),
        json!({ "passed": false, "runs": [started], "failures": [] })
    );
    assert_eq!((output.status, &*ran), (Some(1), "[id]"));
    assert!(output.stderr.ends_with("failed: node --test did not run src/total.test.js\n"), "{output}");
}

#[test]
fn each_shard_runs_its_files_and_one_past_the_last_runs_none() {
    let repo = edited_shop();
    plan(&repo, &["--out-dir", "..", "--shards", "4"]);
    for (shard, files) in [("1", "[id]"), ("2/4", "total"), ("3", "")] {
        let (output, ran) = run(&repo, &["--plan", "../plan.json", "--shard", shard]);
        assert_eq!((output.status, &*ran), (Some(0), files), "{output}");
    }
    assert_eq!(run(&repo, &["--plan", "../plan.json"]).1, "[id] total");
}

#[test]
fn a_plan_to_run_everything_does_so_whatever_it_lists() {
    let repo = edited_shop();
    let mut plan = plan(&repo, &["--base", "HEAD"]);
    plan["select"] = json!(false);
    repo.write("../plan.json", plan.to_string());
    assert_eq!(run(&repo, &["--plan", "../plan.json"]).1, "[id] i total");
    assert_eq!(run(&repo, &["--plan", "../plan.json", "--shard", "1"]).0.status, Some(2));
}

#[test]
fn a_plan_that_cannot_be_run_in_full_is_no_answer() {
    let repo = edited_shop();
    let mut plan = plan(&repo, &["--out-dir", "..", "--shards", "2"]);
    let too_few_jobs = run(&repo, &["--plan", "../plan.json", "--shard", "1/1"]).0;
    plan["shards"] = json!([]);
    repo.write("../edited.json", plan.to_string());
    let no_shards = run(&repo, &["--plan", "../edited.json", "--shard", "1"]).0;
    repo.remove("src/total.test.js");
    repo.commit("remove a test");
    let other_commit = run(&repo, &["--plan", "../plan.json"]).0;
    assert_snapshot!(format!("{too_few_jobs}\n{no_shards}\n{other_commit}"));
}

#[test]
fn nothing_changed_is_nothing_to_run() {
    assert_snapshot!(run(&shop(&NODE), &[]).0);
}
