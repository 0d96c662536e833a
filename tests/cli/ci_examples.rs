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

fn gitlab_job(repo: &Repo, name: &str, variable: (&str, &str)) -> (Output, String) {
    let pipeline = example("gitlab.yml");
    let lines: Vec<_> = pipeline[name]["script"].as_array().unwrap().iter().filter_map(Value::as_str).collect();
    logging(repo, bash(repo, &lines.join("\n")).envs([("GITLAB_CI", "true"), ("CI_NODE_TOTAL", "4"), variable]))
}

#[test]
fn gitlab_jobs_share_the_plan_and_the_first_runs_everything_without_one() {
    let repo = edited_shop();
    repo.link(".ripple/bin/ripple", RIPPLE);
    let job = |name: &str, variable: (&str, &str)| gitlab_job(&repo, name, variable);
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

/// The shop on `main`, where `tax` names `total` on a path that its test does not take.
fn shop_with_a_path_not_taken() -> Repo {
    let repo = shop(&NODE);
    repo.git(&["switch", "--quiet", "main"]);
    repo.write("src/sums.js", read(&repo, "src/sums.js").replace("a / 5", "a ? a / 5 : exports.total(0, 0)"));
    repo.commit("name total");
    repo
}

fn edit_on_a_branch(repo: &Repo) {
    repo.git(&["switch", "--quiet", "--create", "later"]);
    repo.write("src/sums.js", read(repo, "src/sums.js").replace("a + b", "b + a"));
    repo.git(&["commit", "--quiet", "--all", "--message=edit"]);
}

#[test]
fn the_full_run_records_and_a_pull_request_uses_the_file_if_it_is_there() {
    for (workflow, job, name) in [
        ("github.yml", "everything", "Run and record every test"),
        ("github-shadow.yml", "record", "Record every test"),
    ] {
        let repo = shop_with_a_path_not_taken();
        repo.link("../temp/ripple/bin/ripple", RIPPLE);
        let (output, ran) = logging(&repo, &mut step(&repo, &example(workflow)["jobs"][job], name));
        assert_eq!((output.status, ran.as_str()), (Some(0), "[id] i total"));
        repo.remove("../temp/ripple/bin/ripple");
        edit_on_a_branch(&repo);
        assert!(action(&repo, &[("INPUT_RECORDINGS", "absent.recording")]).contains("unit-count=3"));
        let only_adding = [("INPUT_RECORDINGS", "main.recording"), ("INPUT_ARGS", "--by declaration")];
        assert!(action(&repo, &only_adding).contains("unit-count=3"));
        assert!(action(&repo, &[("INPUT_RECORDINGS", "main.recording")]).contains("unit-count=2"));
        assert_eq!(run_shard(&repo, "1"), (Some(0), "[id] total".to_owned()));

        let audit = ["audit", "--plan", "../temp/ripple/plan/plan.json", "--recording", "main.recording", "--json"];
        assert_eq!(repo.ripple(&audit).json()["reportedFiles"], 3);
    }
}

#[test]
fn the_full_run_needs_no_ripple() {
    let (repo, job) = (edited_shop(), &example("github.yml")["jobs"]["everything"]);
    let (output, ran) = logging(&repo, &mut step(&repo, job, "Run and record every test"));
    assert_eq!((output.status, ran.as_str()), (Some(0), "[id] i total"));
}

#[test]
fn gitlab_plans_by_the_recording_of_the_default_branch() {
    let repo = shop_with_a_path_not_taken();
    repo.link(".ripple/bin/ripple", RIPPLE);
    assert_eq!(gitlab_job(&repo, "everything", ("CI_NODE_INDEX", "1")).1, "[id] i total");
    edit_on_a_branch(&repo);
    gitlab_job(&repo, "plan", ("CI_MERGE_REQUEST_DIFF_BASE_SHA", &repo.git(&["rev-parse", "main"])));
    assert_eq!(read(&repo, ".ripple/plan/unit.txt"), "src/[id].test.js\nsrc/total.test.js\n");
}
