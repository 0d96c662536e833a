//! The scripts of the GitHub Action and of the example pipelines, run as their CI systems run them.

use std::process::Command;

use serde_json::Value;

use crate::shop::{NODE, edit_total, edited_shop, logging, read, shop, write_report};
use crate::support::{Output, Repo};

const ACTION: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/actions/plan");
const RIPPLE: &str = env!("CARGO_BIN_EXE_ripple");

fn example(name: &str) -> Value {
    yaml(&format!("{}/packaging/ci/{name}", env!("CARGO_MANIFEST_DIR")))
}

fn yaml(file: &str) -> Value {
    serde_saphyr::from_str(&std::fs::read_to_string(file).unwrap()).unwrap()
}

fn bash(repo: &Repo, script: &str) -> Command {
    let mut command = repo.command("bash");
    command.args(["-eo", "pipefail", "-c", script]);
    command
}

/// The script of the step with this id or name, in a job of a pull request into `main`.
fn step(repo: &Repo, job: &Value, name: &str) -> Command {
    let step = job["steps"].as_array().unwrap().iter().find(|step| step["id"] == name || step["name"] == name);
    let mut command = bash(repo, step.unwrap()["run"].as_str().unwrap());
    let files = [("RUNNER_TEMP", "../temp"), ("GITHUB_OUTPUT", "../outputs"), ("GITHUB_STEP_SUMMARY", "../summary")];
    command.envs(files.map(|(name, path)| (name, repo.path(path))));
    command.envs([("GITHUB_ACTION_PATH", ACTION), ("GITHUB_ACTIONS", "true"), ("GITHUB_BASE_REF", "main")]);
    command
}

/// Runs the action's scripts, and gives its outputs.
fn action(repo: &Repo, inputs: &[(&str, &str)]) -> String {
    let runs = &yaml(&format!("{ACTION}/action.yml"))["runs"];
    repo.write("../temp/.keep", "");
    repo.write("../outputs", "");
    // The action goes on if this step fails.
    Output::of(step(repo, runs, "install").env("INPUT_BINARY", RIPPLE).envs(inputs.iter().copied()));
    let planned = Output::of(step(repo, runs, "plan").envs(inputs.iter().copied()));
    assert_eq!(planned.status, Some(0), "{planned}");
    read(repo, "../outputs").replace('\n', " ")
}

fn run_shard(repo: &Repo, shard: &str) -> (Option<i32>, String) {
    let job = &example("github.yml")["jobs"]["selected"];
    let (output, ran) = logging(repo, step(repo, job, "Run this shard").env("SHARD", shard));
    (output.status, ran)
}

#[test]
fn a_pull_request_is_planned_and_its_shards_fail_with_their_tests() {
    let repo = shop(&NODE);
    edit_total(&repo, "a * b");
    repo.commit("break one test");
    write_report(&repo, [1, 1, 9], &[]);
    let inputs =
        [("INPUT_SHARD_SECONDS", "5"), ("INPUT_TIMINGS", "absent.xml\n../*.xml\n"), ("INPUT_ARGS", "--strict")];
    assert_eq!(
        action(&repo, &inputs),
        r#"select=true any=true unit-count=2 integration-count=0 matrix={"shard":[1,2]} planned=true "#
    );
    assert_eq!(run_shard(&repo, "1"), (Some(0), "total".to_owned()));
    assert_eq!(run_shard(&repo, "2"), (Some(1), "[id]".to_owned()));
}

#[test]
fn a_planner_that_fails_or_is_missing_runs_every_test() {
    for input in [("INPUT_BASE", "absent"), ("INPUT_BINARY", "absent"), ("INPUT_BUDGET", "0")] {
        let repo = edited_shop();
        assert_eq!(action(&repo, &[input]), r#"select=false any=true matrix={"shard":[1]} planned=false "#);
        assert_eq!(run_shard(&repo, "1"), (Some(0), "[id] i total".to_owned()));
    }
}

#[test]
fn the_required_check_passes_a_skip_only_if_the_plan_asked_for_it() {
    let (repo, job) = (Repo::empty(), &example("github.yml")["jobs"]["passed"]);
    let passes = |(result, any)| {
        let mut command = step(&repo, job, "Require the selected tests");
        Output::of(command.envs([("RESULT", result), ("ANY", any)])).status == Some(0)
    };
    let results = [("success", ""), ("skipped", "false"), ("skipped", "true"), ("skipped", ""), ("failure", "true")];
    assert_eq!(results.map(passes), [true, true, false, false, false]);
}

#[test]
fn the_binarys_cache_key_is_a_digest() {
    let repo = Repo::empty();
    Output::of(&mut step(&repo, &yaml(&format!("{ACTION}/action.yml"))["runs"], "source"));
    assert_eq!(read(&repo, "../outputs").strip_prefix("digest=").map(|digest| digest.trim().len()), Some(40));
}

#[test]
fn shadow_mode_puts_a_miss_in_the_summary() {
    let repo = edited_shop();
    action(&repo, &[]);
    write_report(&repo, [1, 1, 1], &["i"]);
    repo.write("junit.xml", read(&repo, "../junit.xml"));
    let mut audit = step(&repo, &example("github-shadow.yml")["jobs"]["tests"], "Audit the plan");
    assert_eq!(Output::of(audit.env("FOLDER", repo.path("../temp/ripple"))).status, Some(1));
    assert!(read(&repo, "../summary").contains("\n    missed src/i.test.js: adds up\n"));
}

#[test]
fn gitlab_jobs_share_the_plan_and_the_first_runs_everything_without_one() {
    let (repo, pipeline) = (edited_shop(), example("gitlab.yml"));
    repo.link(".ripple/bin/ripple", RIPPLE);
    let job = |name: &str, variable: (&str, &str)| {
        let lines: Vec<_> = pipeline[name]["script"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
        logging(&repo, bash(&repo, &lines.join("\n")).envs([("GITLAB_CI", "true"), ("CI_NODE_TOTAL", "4"), variable]))
    };
    let pipeline_from = |base: &str| {
        job("plan", ("CI_MERGE_REQUEST_DIFF_BASE_SHA", base));
        ["1", "2", "3"].map(|index| {
            let (output, ran) = job("selected", ("CI_NODE_INDEX", index));
            assert_eq!(output.status, Some(0), "{output}");
            ran
        })
    };
    assert_eq!(pipeline_from(&repo.git(&["rev-parse", "main"])), ["[id]", "total", ""]);
    assert_eq!(pipeline_from(&"1".repeat(40)), ["[id] i total", "", ""]);
}
