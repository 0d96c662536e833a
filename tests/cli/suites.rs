//! Suites as a user meets them: unknown commands, suites on request, `--suite`, and what configuration hides.

use serde_json::{Value, json};

use crate::support::{Output, Repo};

const CHANGE: [&str; 4] = ["--base", "HEAD~1", "--head", "HEAD"];
const RATE_TEST: &str =
    "const { rate } = require('../rate.js');\nrequire('node:test').test('rate', () => { rate(); });\n";
const OTHER_TEST: &str = "require('node:test').test('other', () => {});\n";

/// A repository with these scripts and files, whose last commit edits `rate`.
fn edited(scripts: &Value, files: &[(&str, &str)]) -> Repo {
    let repo = Repo::empty();
    repo.write("package.json", json!({ "scripts": scripts }).to_string());
    repo.write("rate.js", "exports.rate = () => 1;\n");
    repo.write("unit/rate.test.js", RATE_TEST);
    repo.write("unit/other.test.js", OTHER_TEST);
    files.iter().for_each(|(path, text)| repo.write(path, text));
    repo.commit("base");
    repo.write("rate.js", "exports.rate = () => 2;\n");
    repo.commit("head");
    repo
}

fn ask(repo: &Repo, args: &[&str]) -> Output {
    repo.ripple(&[args, &CHANGE].concat())
}

fn json_of(output: &Output) -> Value {
    serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output}"))
}

/// The names of a list of suites, or of the files in a list of runs.
fn field<'v>(list: &'v Value, name: &str) -> Vec<&'v Value> {
    list.as_array().unwrap().iter().map(|item| &item[name]).collect()
}

fn with_smoke_suite() -> Repo {
    let scripts = json!({ "test": "node --test unit/*.test.js", "test:smoke": "node --test smoke/*.js" });
    edited(&scripts, &[("smoke/rate.js", RATE_TEST)])
}

#[test]
fn a_suite_on_request_is_listed_but_gets_no_shard_and_no_run() {
    let repo = with_smoke_suite();
    let plan = json_of(&ask(&repo, &["plan", "--out-dir", "../plan"]));
    assert_eq!(plan["integration"]["files"], json!(["smoke/rate.js"]));
    assert_eq!(field(&plan["shards"], "files"), [&json!(["unit/rate.test.js"])]);
    assert_eq!(field(&plan["suites"], "name"), ["test", "test:smoke"]);
    assert_eq!(field(&plan["suites"], "onRequest"), [false, true]);

    let saved = ["run", "--json", "--plan", "../plan/plan.json"];
    for output in [ask(&repo, &["run", "--json"]), repo.ripple(&saved)] {
        assert_eq!(field(&json_of(&output)["runs"], "files"), [&json!(["unit/rate.test.js"])]);
        assert!(output.status == Some(0) && output.stderr.contains("`--suite test:smoke`"), "{output}");
    }
    let shard = repo.ripple(&[&saved[..], &["--shard", "1/1"]].concat());
    assert_eq!(field(&json_of(&shard)["runs"], "files"), [&json!(["unit/rate.test.js"])]);
}

#[test]
fn a_suite_that_is_asked_for_is_all_that_is_listed_planned_and_run() {
    let (repo, smoke) = (with_smoke_suite(), json!(["smoke/rate.js"]));
    assert_eq!(ask(&repo, &["affected", "--suite", "test:smoke"]).stdout, "smoke/rate.js\n");
    assert_eq!(ask(&repo, &["affected", "--suite", "test:smoke", "--suite", "test"]).stdout.lines().count(), 2);
    let plan = json_of(&ask(&repo, &["plan", "--suite", "test:smoke", "--out-dir", "../smoke"]));
    assert_eq!((field(&plan["shards"], "files"), &plan["unit"]), (vec![&smoke], &json!([])));
    ask(&repo, &["plan", "--out-dir", "../all"]);
    for output in [
        ask(&repo, &["run", "--json", "--suite", "test:smoke"]),
        repo.ripple(&["run", "--json", "--plan", "../smoke/plan.json", "--shard", "1"]),
        repo.ripple(&["run", "--json", "--plan", "../all/plan.json", "--suite", "test:smoke"]),
    ] {
        assert_eq!(field(&json_of(&output)["runs"], "files"), [&smoke]);
    }
    let unplanned = repo.ripple(&["run", "--plan", "../smoke/plan.json", "--suite", "test"]);
    assert!(unplanned.status == Some(2) && unplanned.stderr.contains("leaves out the suite"), "{unplanned}");
}

#[test]
fn each_suite_has_a_name_of_its_own_from_the_script_that_starts_it() {
    let scripts = json!({ "test": "borp unit/rate.test.js && mocha unit/other.test.js", "e2e": "playwright test" });
    let config = ("playwright.config.js", "module.exports = { testDir: 'e2e' };");
    let repo = edited(&scripts, &[config, ("e2e/a.spec.js", "")]);
    let names = |args: &[&str]| json!(field(&json_of(&ask(&repo, args))["suites"], "name"));
    assert_eq!(names(&["plan"]), json!(["test[borp]", "test[Mocha]", "e2e"]));
    assert_eq!(names(&["plan", "--suite", "test"]), json!(["test[borp]", "test[Mocha]"]));
}

#[test]
fn every_selecting_command_refuses_a_suite_that_does_not_exist() {
    let repo = with_smoke_suite();
    let commands: [&[&str]; 5] = [&["affected"], &["plan"], &["run"], &["units"], &["why", "smoke/rate.js"]];
    let outputs = commands.map(|command| ask(&repo, &[command, &["--suite", "smoke"]].concat()));
    for output in outputs.iter().chain([&repo.ripple(&["replay", "--since", "HEAD~1", "--suite", "smoke"])]) {
        assert!(output.status == Some(2) && output.stderr.contains("the suites are test, test:smoke"), "{output}");
    }
}

#[test]
fn an_unknown_command_is_a_suite_that_any_change_selects_and_that_run_starts() {
    let scripts = json!({ "test": "eslint . && node --test unit/*.test.js && node verify.js" });
    let repo = edited(&scripts, &[("verify.js", "process.exit(7);\n")]);
    let plan = json_of(&ask(&repo, &["plan", "--shards", "2", "--out-dir", "../plan"]));
    assert_eq!(plan["unit"], json!(["unit/rate.test.js"]));
    assert_eq!(field(&plan["suites"], "command"), [&Value::Null, &json!("node verify.js")]);
    assert_eq!(field(&plan["suites"], "selected"), [true, true]);

    let output = ask(&repo, &["run", "--json"]);
    assert_eq!(field(&json_of(&output)["runs"], "status"), [0, 7]);
    assert!(output.status == Some(1) && output.stderr.contains("`tests.suites`"), "{output}");
    let shard = |index| repo.ripple(&["run", "--plan", "../plan/plan.json", "--shard", index]).status.unwrap();
    assert_eq!(shard("1") + shard("2"), 1, "exactly one shard starts the command");

    let mut without_suites = json_of(&ask(&repo, &["plan"]));
    without_suites.as_object_mut().unwrap().remove("suites");
    without_suites["shards"][0].as_object_mut().unwrap().remove("suites");
    repo.write("../plan/plan.json", without_suites.to_string());
    assert_eq!([shard("1"), shard("2")], [1, 0]);
}

#[test]
fn a_command_without_files_still_needs_a_job_unless_the_change_is_inert() {
    let repo = edited(&json!({ "test": "node verify.js && node --test unit/*.test.js" }), &[("verify.js", "")]);
    for (path, any) in [("unused.js", "any=true"), ("README.md", "any=false")] {
        repo.write(path, "// new\n");
        repo.commit(path);
        let file = repo.path(&format!("../{path}.outputs"));
        Output::of(repo.ripple_command().arg("plan").args(CHANGE).env("GITHUB_OUTPUT", &file));
        assert!(std::fs::read_to_string(file).unwrap().lines().any(|line| line == any), "{path}");
    }
}

#[test]
fn a_suite_that_cannot_be_narrowed_lists_all_its_files_in_one_shard_until_it_is_declared() {
    let (scripts, driver) = (json!({ "test": "node drive.js" }), ("drive.js", "console.log('driven');\n"));
    let repo = edited(&scripts, &[driver]);
    let plan = json_of(&ask(&repo, &["plan", "--shards", "2"]));
    assert_eq!(field(&plan["shards"], "files"), [&json!(["unit/rate.test.js", "unit/other.test.js"])]);

    let config = r#"{ "tests": { "suites": { "own": { "files": ["unit/*.js"], "script": "test" } } } }"#;
    let repo = edited(&scripts, &[driver, ("ripple.jsonc", config)]);
    assert_eq!(ask(&repo, &["affected", "--suite", "own"]).stdout, "unit/rate.test.js\n");
    let output = ask(&repo, &["run"]);
    assert!(output.status == Some(0) && output.stdout.contains("driven"), "{output}");
}

#[test]
fn run_names_a_file_that_no_command_runs_and_keeps_its_status() {
    let stray = RATE_TEST.replace("../", "../../");
    let manifest = r#"{ "scripts": { "test": "node --test" } }"#;
    let repo = edited(&json!({}), &[("a/package.json", manifest), ("a/unit/rate.test.js", &stray)]);
    let output = ask(&repo, &["run", "--json"]);
    assert_eq!((output.status, &json_of(&output)["unrunnable"]), (Some(0), &json!(["unit/rate.test.js"])));
    assert!(output.stderr.contains("unit/rate.test.js is selected, but no known command runs it"), "{output}");
}

#[test]
fn stats_gives_the_three_counts_and_the_evidence_for_each_file() {
    let manifest = r#"{ "scripts": { "test": "node --test kept.js" } }"#;
    let files = [("a/package.json", manifest), ("a/kept.js", OTHER_TEST), ("a/old.js", "test('a', () => {});")];
    let stats = json_of(&edited(&json!({}), &files).ripple(&["stats", "--json"]));
    assert_eq!([&stats["testsInSuites"], &stats["excludedTests"], &stats["unaccountedTests"]], [1, 1, 2]);
    assert_eq!(field(&stats["testFiles"], "state"), ["suite", "excluded", "unaccounted", "unaccounted"]);
    assert_eq!(field(&stats["testFiles"], "evidence")[1..], ["calls", "name", "name"]);
}

#[test]
fn a_configuration_that_the_change_breaks_runs_what_it_governed() {
    let files = [(".mocharc.yml", "spec: checks/*.js\n"), ("checks/a.js", "require('./generate.js')();\n")];
    let repo = edited(&json!({ "test": "mocha" }), &files);
    repo.write(".mocharc.yml", "spec: checks/*.js\n timeout: 200\n");
    repo.commit("break");
    assert!(ask(&repo, &["affected"]).stdout.lines().any(|test| test == "checks/a.js"));
}

#[test]
fn a_list_of_unit_tests_says_what_it_hides_and_a_declared_suite_hides_nothing() {
    let answer = |config: &str| {
        let files = [("odd/a.check.js", RATE_TEST), ("ripple.jsonc", config)];
        ask(&edited(&json!({ "test": "node --test" }), &files), &["affected"])
    };
    let listed = answer(r#"{ "tests": { "unit": ["odd/*.js"] } }"#);
    assert!(listed.stdout == "odd/a.check.js\n" && listed.stderr.contains("hides 2 detected test files"), "{listed}");
    let declared = answer(r#"{ "tests": { "suites": { "odd": { "files": ["odd/*.js"] } } } }"#);
    assert_eq!(declared.stdout, "odd/a.check.js\nunit/rate.test.js\n");
}

#[test]
fn a_configuration_in_a_subfolder_is_said_to_be_ignored_unless_it_is_given() {
    let repo = edited(&json!({}), &[("web/package.json", "{}"), ("web/ripple.jsonc", "{}")]);
    assert!(ask(&repo, &["affected"]).stderr.contains("web/ripple.jsonc is ignored"));
    assert!(!ask(&repo, &["affected", "--config", "web/ripple.jsonc"]).stderr.contains("ignored"));
}

#[test]
fn a_submodule_that_is_a_workspace_counts_when_its_pointer_moves() {
    let repo = Repo::empty();
    repo.write("package.json", r#"{ "workspaces": ["packages/*"], "dependencies": { "lib": "*" } }"#);
    repo.write("a.test.js", "import { f } from 'lib';\ntest('f', () => { f(); });\n");
    repo.git(&["add", "--all"]);
    for digit in ["1", "2"] {
        repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},packages/lib", digit.repeat(40))]);
        repo.git(&["commit", "--quiet", "--message", "point"]);
    }
    assert_eq!(ask(&repo, &["affected"]).stdout, "a.test.js\n");
}
