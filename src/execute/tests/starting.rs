//! Each runner runs exactly the given files, and confirms them.

use super::sandbox::Sandbox;
use crate::basics::error::Problem;
use crate::execute::{Batch, Outcome, Output, RunOptions, batches, run};
use crate::project::Project;
use crate::settings::Config;
use crate::snapshot::Snapshot;
use crate::suites::Launch;
use crate::suites::RunnerKind::{self, Jest, Mocha, NodeTest, Playwright, Vitest};

const FAIL: &str = "throw new Error('expected');";

/// Declares a test for each of the runners named.
macro_rules! for_runners {
    ($check:ident: $($name:ident $runner:ident),+) => {
        mod $check {
            $(#[test] fn $name() { super::$check(super::$runner); })+
        }
    };
}

for_runners!(runs_awkward_names_and_not_their_lookalikes:
    vitest Vitest, jest Jest, mocha Mocha, node NodeTest, playwright Playwright);
fn runs_awkward_names_and_not_their_lookalikes(runner: RunnerKind) {
    let planned =
        ["$(x) é'.test.js", "-x.test.js", "a.test.js", "test/+(b).test.js", "test/[id].test.js", "{c,d}.test.js"];
    let others =
        ["sub/a.test.js", "a.test.js.test.js", "test/b.test.js", "test/i.test.js", "c.test.js", "_c,d}.test.js"];
    let sandbox = Sandbox::new(runner);
    planned.iter().chain(&others).for_each(|path| sandbox.test(path, ""));
    assert_eq!(sandbox.run(&planned, &[]), Outcome::default());
    let mut ran = sandbox.ran();
    ran.sort();
    assert_eq!(ran, planned);
    assert!(sandbox.output().contains("pass"), "the default reporter still prints");

    assert!(sandbox.run(&[], &[]).passed() && sandbox.ran().is_empty());
}

for_runners!(passes_on_a_failure_and_the_environment:
    vitest Vitest, jest Jest, mocha Mocha, node NodeTest, playwright Playwright);
fn passes_on_a_failure_and_the_environment(runner: RunnerKind) {
    let mut sandbox = Sandbox::new(runner);
    sandbox.launch.env.push(("BREAK".into(), "yes".into()));
    sandbox.launch.args.extend((runner != Playwright).then(|| "--watch".into()));
    sandbox.test("a.test.js", &format!("if (process.env.BREAK) {FAIL}"));
    let outcome = sandbox.run(&["a.test.js", "deleted.test.js"], &[]);
    assert_eq!(outcome, Outcome { status: 1, not_run: vec!["app/deleted.test.js".into()] });
}

for_runners!(a_file_that_the_runner_drops_fails_a_green_run:
    vitest Vitest, jest Jest, node NodeTest, playwright Playwright);
fn a_file_that_the_runner_drops_fails_a_green_run(runner: RunnerKind) {
    let mut sandbox = Sandbox::new(runner);
    match runner {
        Vitest => sandbox.launch.args.push("--exclude=b.test.js".into()),
        Jest => sandbox.configure("config/jest.json", r#"{ "rootDir": "..", "testMatch": ["**/a.test.js"] }"#),
        Playwright => sandbox.configure("pw.config.js", "module.exports = { testIgnore: 'b.test.js' };"),
        _ => sandbox.launch.args.push("--test-shard=1/2".into()),
    }
    sandbox.test("a.test.js", "");
    sandbox.test("b.test.js", "");
    let outcome = sandbox.run(&["a.test.js", "b.test.js"], &[]);
    assert_eq!(outcome, Outcome { status: 0, not_run: vec!["app/b.test.js".into()] });
    assert!(!outcome.passed());
}

for_runners!(keeps_the_given_order: vitest Vitest, jest Jest, mocha Mocha);
fn keeps_the_given_order(runner: RunnerKind) {
    let sandbox = Sandbox::new(runner);
    let planned = ["b.test.js", "c.test.js", "a.test.js"];
    (0..).zip(planned).for_each(|(size, path)| sandbox.test(path, &" ".repeat(size * 100)));
    let serial: &[_] = match runner {
        Vitest => &["--no-file-parallelism"],
        Jest => &["--runInBand"],
        _ => &[],
    };
    assert!(sandbox.run(&planned, serial).passed());
    assert_eq!(sandbox.ran(), planned);
}

for_runners!(takes_a_list_too_long_for_a_shell: mocha Mocha, playwright Playwright);
fn takes_a_list_too_long_for_a_shell(runner: RunnerKind) {
    let sandbox = Sandbox::new(runner);
    let folder = vec!["f".repeat(200); 3].join("/");
    let planned: Vec<_> = (0..220).map(|index| format!("{folder}/{index}.test.js")).collect();
    planned.iter().for_each(|path| sandbox.test(path, ""));
    assert!(sandbox.run(&planned.iter().map(String::as_str).collect::<Vec<_>>(), &[]).passed());
    assert_eq!(sandbox.ran().len(), planned.len());
}

#[test]
fn vitest_runs_a_file_in_each_of_its_projects_and_counts_a_skipped_one() {
    let mut sandbox = Sandbox::new(Vitest);
    let projects = "[{ test: { name: 'one' } }, { test: { name: 'two' } }]";
    sandbox.configure("unit.config.mjs", &format!("export default {{ test: {{ projects: {projects} }} }};"));
    sandbox.test("a.test.js", "");
    sandbox.write("skipped.test.js", "import { it } from 'vitest'; it.skip('later', () => {});");
    assert!(sandbox.run(&["a.test.js", "skipped.test.js"], &[]).passed());
    assert_eq!(sandbox.ran(), ["a.test.js", "a.test.js"]);
}

#[test]
fn vitest_checks_a_type_test_though_the_script_does_not_ask_it_to() {
    let sandbox = Sandbox::new(Vitest);
    sandbox.write(
        "tsconfig.json",
        r#"{ "compilerOptions": { "module": "nodenext", "types": [], "skipLibCheck": true } }"#,
    );
    sandbox.write("a.test-d.mts", "import { it } from 'vitest'; it('types', () => { const n: number = 'text'; });");
    assert_eq!(sandbox.run(&["a.test-d.mts"], &[]), Outcome { status: 1, not_run: vec![] });
    assert!(sandbox.output().contains("not assignable"));
}

#[test]
fn a_program_that_wraps_the_runner_starts_in_its_place() {
    for (runner, skipped, script) in [(Jest, 3, "jest/bin/jest"), (Mocha, 2, "mocha/bin/mocha.js")] {
        let mut sandbox = Sandbox::new(runner);
        sandbox.launch.program = Some("wrap".into());
        sandbox.write("node_modules/wrap/package.json", r#"{ "bin": "bin.js" }"#);
        let args = format!("[require.resolve('{script}'), ...process.argv.slice({skipped})]");
        let spawn =
            format!("require('node:child_process').spawnSync(process.execPath, {args}, {{ stdio: 'inherit' }})");
        sandbox
            .write("node_modules/wrap/bin.js", &format!("process.env.WRAPPED = 1; process.exitCode = {spawn}.status;"));
        sandbox.test("a.test.js", &format!("if (!process.env.WRAPPED) {FAIL}"));
        assert!(sandbox.run(&["a.test.js"], &[]).passed());
    }
}

#[test]
fn jest_keeps_the_projects_own_sequencer() {
    let mut sandbox = Sandbox::new(Jest);
    sandbox.configure("jest.config.js", "console.log('{ noise'); module.exports = { testSequencer: './order.js' };");
    let sort = "sort(tests) { return tests.sort((a, b) => a.path.localeCompare(b.path)); }";
    sandbox.write(
        "order.js",
        &format!("module.exports = class extends require('@jest/test-sequencer').default {{ {sort} }};"),
    );
    sandbox.test("a.test.js", "");
    sandbox.test("b.test.js", "");
    assert!(sandbox.run(&["b.test.js", "a.test.js"], &["--runInBand"]).passed());
    assert_eq!(sandbox.ran(), ["a.test.js", "b.test.js"]);
}

for_runners!(a_broken_configuration_fails_with_the_runners_message:
    vitest Vitest, jest Jest, mocha Mocha, playwright Playwright);
fn a_broken_configuration_fails_with_the_runners_message(runner: RunnerKind) {
    let mut sandbox = Sandbox::new(runner);
    sandbox.configure("broken.config.js", "throw new Error('bad settings');");
    sandbox.test("a.test.js", "");
    assert_eq!(sandbox.run(&["a.test.js"], &[]), Outcome { status: 1, not_run: vec!["app/a.test.js".into()] });
    assert!(sandbox.output().contains("bad settings"));
}

#[test]
fn mocha_drops_its_configured_spec_and_keeps_its_other_options() {
    let sandbox = Sandbox::new(Mocha);
    sandbox.write(".mocharc.yml", "spec: test/*.js\nrequire: ./setup.js\nnode-option: [expose-gc]\n");
    sandbox.write("setup.js", "globalThis.ready = () => {};");
    ["first.js", "test/a.js", "test/b.js", "test/c.js"].iter().for_each(|path| sandbox.test(path, "ready();"));
    assert!(sandbox.run(&["test/b.js"], &["--file", "first.js"]).passed());
    assert_eq!(sandbox.ran(), ["first.js", "test/b.js"]);

    assert!(sandbox.run(&["test/a.js", "test/c.js"], &["--parallel", "--jobs=2"]).passed());
    assert!(sandbox.ran().len() == 2 && !sandbox.ran().contains(&"test/b.js".to_owned()));
}

#[test]
fn a_test_that_ends_mocha_early_fails_the_run() {
    let sandbox = Sandbox::new(Mocha);
    sandbox.test("a.js", "process.exit(0);");
    sandbox.test("b.js", "");
    let outcome = sandbox.run(&["a.js", "b.js"], &[]);
    assert!(outcome.status == 0 && outcome.not_run.contains(&"app/b.js".to_owned()));
}

#[test]
fn tsx_runs_typescript_under_node() {
    let mut sandbox = Sandbox::new(NodeTest);
    sandbox.launch.program = Some("tsx".into());
    sandbox.test("[id].test.ts", "enum Kind { A }");
    sandbox.test("i.test.ts", FAIL);
    assert!(sandbox.run(&["[id].test.ts"], &[]).passed());
    assert_eq!(sandbox.ran(), ["[id].test.ts"]);
}

#[test]
fn a_runner_that_is_not_installed_is_an_error_with_a_remedy() {
    let root = tempfile::tempdir().unwrap();
    std::fs::write(root.path().join("a.test.js"), "").unwrap();
    for runner in [Vitest, Jest, Mocha, Playwright] {
        let launch = Launch { env: vec![("NODE_PATH".into(), String::new())], ..Launch::default() };
        let batch = Batch { runner, launch, files: vec!["a.test.js".into()] };
        let error =
            run(&batch, RunOptions { work_dir: root.path(), extra_args: &[], output: Output::Inherited }).unwrap_err();
        let problem: Problem = error.downcast().unwrap();
        assert!(problem.cause.contains("is not installed") && problem.remedy.contains("npm ci"));
    }
}

fn project(files: &[(&str, &str)]) -> Project {
    Project::load(Snapshot::of(files), Config::default().into()).unwrap()
}

#[test]
fn files_are_batched_by_launch_in_the_given_order() {
    let project = project(&[
        ("package.json", r#"{ "workspaces": ["a", "b"] }"#),
        ("a/package.json", r#"{ "name": "a", "scripts": { "test": "jest" }, "devDependencies": { "jest": "30" } }"#),
        ("b/package.json", r#"{ "name": "b", "scripts": { "test": "vitest" }, "devDependencies": { "vitest": "4" } }"#),
        ("a/x.test.js", ""),
        ("b/x.test.js", ""),
        ("b/y.test.js", ""),
    ]);
    let batches = batches(&project, &["b/y.test.js", "a/x.test.js", "b/x.test.js"].map(str::to_owned)).unwrap();
    let summary: Vec<_> =
        batches.iter().map(|batch| (batch.runner, &*batch.launch.folder, batch.files.join(" "))).collect();
    assert_eq!(summary, [(Vitest, "b", "b/y.test.js b/x.test.js".into()), (Jest, "a", "a/x.test.js".into())]);
}

#[test]
fn a_file_that_is_no_test_or_has_no_runner_is_an_error() {
    let project = project(&[("a.test.js", "")]);
    for (file, why) in [("a.test.js", "no runner"), ("gone.test.js", "not a test file")] {
        assert!(batches(&project, &[file.to_owned()]).unwrap_err().to_string().contains(why));
    }
}
