//! `ripple run` has each real runner run exactly the planned files, and confirm them.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use self::Runner::{Jest, Mocha, NodeTest, Playwright, Vitest};
use crate::installed::INSTALLED;
use crate::support::{Output, Repo};

const FAIL: &str = "throw new Error('expected');";

#[derive(Clone, Copy, PartialEq)]
pub enum Runner {
    Vitest,
    Jest,
    Mocha,
    NodeTest,
    Playwright,
}

impl Runner {
    fn command(self) -> &'static str {
        match self {
            Vitest => "vitest",
            Jest => "jest",
            Mocha => "mocha",
            NodeTest => "node --test",
            Playwright => "playwright test",
        }
    }
}

/// A plan that runs `files`, in this order.
pub fn plan_of(files: &[impl AsRef<str>]) -> Value {
    json!({
        "select": true, "reason": "", "share": 1, "changedFiles": 1, "changedDeclarations": 1,
        "unit": files.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
        "integration": { "select": true, "reason": "", "files": [] },
    })
}

/// A repository beside the installed runners, whose test files log that they ran.
/// All paths given to it lie in its workspace `app`.
pub struct Sandbox {
    runner: Runner,
    root: TempDir,
    /// Lends its clean environment.
    host: Repo,
}

/// What `ripple run --json` answers.
#[derive(Deserialize)]
pub struct Run {
    passed: bool,
    runs: Vec<Started>,
    /// All that the runners printed.
    #[serde(skip)]
    output: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Started {
    runner: String,
    folder: String,
    files: Vec<String>,
    status: i32,
    not_run: Vec<String>,
}

impl Run {
    /// The status of the one runner that started, and the files that it did not confirm.
    pub fn outcome(&self) -> (i32, Vec<&str>) {
        assert_eq!(self.runs.len(), 1);
        (self.runs[0].status, self.runs[0].not_run.iter().map(String::as_str).collect())
    }
}

impl Sandbox {
    pub fn new(runner: Runner) -> Self {
        let root = TempDir::with_prefix_in("a (project) ", &*INSTALLED).unwrap();
        let sandbox = Self { runner, root, host: Repo::empty() };
        sandbox.git(&["init", "--quiet"]);
        sandbox.script(runner.command());
        sandbox.write("../package.json", r#"{ "workspaces": ["app", "lib"] }"#);
        // These are tests even where the runner would pass over them.
        sandbox.write("../ripple.jsonc", r#"{ "tests": { "unit": ["**/*.test.*", "**/*.test-d.*", "app/test/*"] } }"#);
        sandbox
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root.path().join("app").join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn script(&self, line: &str) {
        self.write("package.json", &json!({ "name": "app", "scripts": { "test": line } }).to_string());
    }

    /// Writes a configuration file, and names it in the `test` script.
    pub fn configure(&self, path: &str, text: &str) {
        self.write(path, text);
        self.script(&format!("{} --config {path}", self.runner.command()));
    }

    /// Writes a file with one test, in a group, that logs its path and then runs `body`.
    pub fn test(&self, path: &str, body: &str) {
        let preamble = match self.runner {
            Vitest => "import { describe, it } from 'vitest';",
            Jest | Mocha => "",
            NodeTest => "const { describe, it } = require('node:test');",
            Playwright => "const it = require('@playwright/test').test, { describe } = it;",
        };
        let log = format!("require('node:fs').appendFileSync('ran.log', {:?});", format!("{path}\n"));
        let test = format!("describe('group', () => {{ it('works', () => {{ {log} {body} }}); }});");
        self.write(path, &format!("{preamble}\n{test}"));
    }

    /// Leaves a file in the repository but not on disk, as a sparse checkout does.
    fn leave_off_disk(&self, path: &str) {
        self.git(&["add", &format!("app/{path}")]);
        self.git(&["update-index", "--skip-worktree", &format!("app/{path}")]);
        fs::remove_file(self.path(path)).unwrap();
    }

    fn git(&self, args: &[&str]) {
        let output = Output::of(self.host.command("git").current_dir(&self.root).args(args));
        assert_eq!(output.status, Some(0), "{output}");
    }

    /// `ripple COMMAND --json --plan`, with a plan of these repository paths.
    pub fn planned(&self, command: &str, files: &[impl AsRef<str>]) -> Command {
        self.host.write("plan.json", plan_of(files).to_string());
        let mut ripple = self.host.ripple_command();
        ripple.current_dir(&self.root).args([command, "--json", "--plan"]).arg(self.host.path("plan.json"));
        ripple
    }

    /// The runner's output shows when a test fails.
    pub fn run(&self, files: &[&str], runner_args: &[&str]) -> Run {
        self.write("ran.log", "");
        let files: Vec<_> = files.iter().map(|file| format!("app/{file}")).collect();
        let output = Output::of(self.planned("run", &files).arg("--").args(runner_args));
        println!("{output}");
        let run = Run { output: output.stderr, ..serde_json::from_str(&output.stdout).unwrap() };
        assert_eq!(output.status, Some(if run.passed { 0 } else { 1 }));
        run
    }

    /// The files whose test ran in the last run, in order.
    fn ran(&self) -> Vec<String> {
        fs::read_to_string(self.path("ran.log")).unwrap().lines().map(str::to_owned).collect()
    }
}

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
fn runs_awkward_names_and_not_their_lookalikes(runner: Runner) {
    let planned =
        ["$(x) é'.test.js", "-x.test.js", "a.test.js", "test/+(b).test.js", "test/[id].test.js", "{c,d}.test.js"];
    let others =
        ["sub/a.test.js", "a.test.js.test.js", "test/b.test.js", "test/i.test.js", "c.test.js", "_c,d}.test.js"];
    let sandbox = Sandbox::new(runner);
    planned.iter().chain(&others).for_each(|path| sandbox.test(path, ""));
    let run = sandbox.run(&planned, &[]);
    assert_eq!(run.outcome(), (0, vec![]));
    let mut ran = sandbox.ran();
    ran.sort();
    assert_eq!(ran, planned);
    assert!(run.output.contains("pass"), "the default reporter still prints");

    assert!(sandbox.run(&[], &[]).passed && sandbox.ran().is_empty());
    // A runner that is left with no file would run them all.
    sandbox.leave_off_disk("a.test.js");
    assert_eq!(sandbox.run(&["a.test.js"], &[]).outcome(), (0, vec!["app/a.test.js"]));
    assert!(sandbox.ran().is_empty());
}

for_runners!(passes_on_a_failure_and_the_environment:
    vitest Vitest, jest Jest, mocha Mocha, node NodeTest, playwright Playwright);
fn passes_on_a_failure_and_the_environment(runner: Runner) {
    let sandbox = Sandbox::new(runner);
    let watch = if runner == Playwright { "" } else { "--watch" };
    sandbox.script(&format!("BREAK=yes {} {watch}", runner.command()));
    sandbox.test("a.test.js", &format!("if (process.env.BREAK) {FAIL}"));
    sandbox.test("absent.test.js", "");
    sandbox.leave_off_disk("absent.test.js");
    assert_eq!(sandbox.run(&["a.test.js", "absent.test.js"], &[]).outcome(), (1, vec!["app/absent.test.js"]));
}

for_runners!(a_file_that_the_runner_drops_fails_a_green_run:
    vitest Vitest, jest Jest, node NodeTest, playwright Playwright);
fn a_file_that_the_runner_drops_fails_a_green_run(runner: Runner) {
    let sandbox = Sandbox::new(runner);
    match runner {
        Vitest => sandbox.script("vitest --exclude=b.test.js"),
        Jest => sandbox.configure("config/jest.json", r#"{ "rootDir": "..", "testMatch": ["**/a.test.js"] }"#),
        // ripple would not give Playwright a file that it can see to be ignored.
        Playwright => sandbox.configure("pw.config.js", "module.exports = { testIgnore: eval('`b.test.js`') };"),
        _ => sandbox.script("node --test --test-shard=1/2"),
    }
    sandbox.test("a.test.js", "");
    sandbox.test("b.test.js", "");
    let run = sandbox.run(&["a.test.js", "b.test.js"], &[]);
    assert_eq!(run.outcome(), (0, vec!["app/b.test.js"]));
    assert!(!run.passed);
}

for_runners!(keeps_the_given_order: vitest Vitest, jest Jest, mocha Mocha);
fn keeps_the_given_order(runner: Runner) {
    let sandbox = Sandbox::new(runner);
    let planned = ["b.test.js", "c.test.js", "a.test.js"];
    (0..).zip(planned).for_each(|(size, path)| sandbox.test(path, &" ".repeat(size * 100)));
    let serial: &[_] = match runner {
        Vitest => &["--no-file-parallelism"],
        Jest => &["--runInBand"],
        _ => &[],
    };
    assert!(sandbox.run(&planned, serial).passed);
    assert_eq!(sandbox.ran(), planned);
}

for_runners!(takes_a_list_too_long_for_a_shell: mocha Mocha, playwright Playwright);
fn takes_a_list_too_long_for_a_shell(runner: Runner) {
    let sandbox = Sandbox::new(runner);
    let folder = vec!["f".repeat(200); 3].join("/");
    let planned: Vec<_> = (0..220).map(|index| format!("{folder}/{index}.test.js")).collect();
    planned.iter().for_each(|path| sandbox.test(path, ""));
    assert!(sandbox.run(&planned.iter().map(String::as_str).collect::<Vec<_>>(), &[]).passed);
    assert_eq!(sandbox.ran().len(), planned.len());
}

#[test]
fn vitest_runs_a_file_in_each_of_its_projects_and_counts_a_skipped_one() {
    let sandbox = Sandbox::new(Vitest);
    let projects = "[{ test: { name: 'one' } }, { test: { name: 'two' } }]";
    sandbox.configure("unit.config.mjs", &format!("export default {{ test: {{ projects: {projects} }} }};"));
    sandbox.test("a.test.js", "");
    sandbox.write("skipped.test.js", "import { it } from 'vitest'; it.skip('later', () => {});");
    assert!(sandbox.run(&["a.test.js", "skipped.test.js"], &[]).passed);
    assert_eq!(sandbox.ran(), ["a.test.js", "a.test.js"]);
}

#[test]
fn vitest_checks_a_type_test_though_the_script_does_not_ask_it_to() {
    let sandbox = Sandbox::new(Vitest);
    let tsconfig = r#"{ "compilerOptions": { "module": "nodenext", "types": [], "skipLibCheck": true } }"#;
    sandbox.write("tsconfig.json", tsconfig);
    sandbox.write("a.test-d.mts", "import { it } from 'vitest'; it('types', () => { const n: number = 'text'; });");
    let run = sandbox.run(&["a.test-d.mts"], &[]);
    assert_eq!(run.outcome(), (1, vec![]));
    assert!(run.output.contains("not assignable"));
}

#[test]
fn a_program_that_wraps_the_runner_starts_in_its_place() {
    for (runner, line, main) in
        [(Jest, "react-scripts test", "jest/bin/jest"), (Mocha, "ts-mocha", "mocha/bin/mocha.js")]
    {
        let sandbox = Sandbox::new(runner);
        sandbox.script(line);
        let words: Vec<_> = line.split(' ').collect();
        let args = format!("[require.resolve('{main}'), ...process.argv.slice({})]", 1 + words.len());
        let spawn =
            format!("require('node:child_process').spawnSync(process.execPath, {args}, {{ stdio: 'inherit' }})");
        let package = format!("node_modules/{}", words[0]);
        sandbox.write(&format!("{package}/package.json"), r#"{ "bin": "bin.js" }"#);
        sandbox.write(
            &format!("{package}/bin.js"),
            &format!("process.env.WRAPPED = 1; process.exitCode = {spawn}.status;"),
        );
        sandbox.test("a.test.js", &format!("if (!process.env.WRAPPED) {FAIL}"));
        assert!(sandbox.run(&["a.test.js"], &[]).passed);
    }
}

#[test]
fn jest_keeps_the_projects_own_sequencer() {
    let sandbox = Sandbox::new(Jest);
    sandbox.configure("jest.config.js", "console.log('{ noise'); module.exports = { testSequencer: './order.js' };");
    let sort = "sort(tests) { return tests.sort((a, b) => a.path.localeCompare(b.path)); }";
    let sequencer = format!("module.exports = class extends require('@jest/test-sequencer').default {{ {sort} }};");
    sandbox.write("order.js", &sequencer);
    sandbox.test("a.test.js", "");
    sandbox.test("b.test.js", "");
    assert!(sandbox.run(&["b.test.js", "a.test.js"], &["--runInBand"]).passed);
    assert_eq!(sandbox.ran(), ["a.test.js", "b.test.js"]);
}

for_runners!(a_broken_configuration_fails_with_the_runners_message:
    vitest Vitest, jest Jest, mocha Mocha, playwright Playwright);
fn a_broken_configuration_fails_with_the_runners_message(runner: Runner) {
    let sandbox = Sandbox::new(runner);
    sandbox.configure("broken.config.js", "throw new Error('bad settings');");
    sandbox.test("a.test.js", "");
    let run = sandbox.run(&["a.test.js"], &[]);
    assert_eq!(run.outcome(), (1, vec!["app/a.test.js"]));
    assert!(run.output.contains("bad settings"));
}

#[test]
fn mocha_drops_its_configured_spec_and_keeps_its_other_options() {
    let sandbox = Sandbox::new(Mocha);
    sandbox.write(".mocharc.yml", "spec: test/*.js\nrequire: ./setup.js\nnode-option: [expose-gc]\n");
    sandbox.write("setup.js", "globalThis.ready = () => {};");
    ["first.js", "test/a.js", "test/b.js", "test/c.js"].iter().for_each(|path| sandbox.test(path, "ready();"));
    assert!(sandbox.run(&["test/b.js"], &["--file", "first.js"]).passed);
    assert_eq!(sandbox.ran(), ["first.js", "test/b.js"]);

    assert!(sandbox.run(&["test/a.js", "test/c.js"], &["--parallel", "--jobs=2"]).passed);
    assert!(sandbox.ran().len() == 2 && !sandbox.ran().contains(&"test/b.js".to_owned()));
}

#[test]
fn a_test_that_ends_mocha_early_fails_the_run() {
    let sandbox = Sandbox::new(Mocha);
    sandbox.test("a.test.js", "process.exit(0);");
    sandbox.test("b.test.js", "");
    let run = sandbox.run(&["a.test.js", "b.test.js"], &[]);
    let (status, not_run) = run.outcome();
    assert!(status == 0 && not_run.contains(&"app/b.test.js"));
}

#[test]
fn tsx_runs_typescript_under_node() {
    let sandbox = Sandbox::new(NodeTest);
    sandbox.script("tsx --test");
    sandbox.test("[id].test.ts", "enum Kind { A }");
    sandbox.test("i.test.ts", FAIL);
    assert!(sandbox.run(&["[id].test.ts"], &[]).passed);
    assert_eq!(sandbox.ran(), ["[id].test.ts"]);
}

#[test]
fn files_are_batched_by_launch_in_the_given_order() {
    let sandbox = Sandbox::new(Jest);
    sandbox.write("../lib/package.json", r#"{ "name": "lib", "scripts": { "test": "vitest" } }"#);
    ["x.test.js", "../lib/x.test.js", "../lib/y.test.js"].iter().for_each(|path| sandbox.write(path, ""));
    let output = Output::of(&mut sandbox.planned("run", &["lib/y.test.js", "app/x.test.js", "lib/x.test.js"]));
    let Run { runs, .. } = serde_json::from_str(&output.stdout).unwrap();
    let batches: Vec<_> =
        runs.iter().map(|it| format!("{} in {}: {}", it.runner, it.folder, it.files.join(" "))).collect();
    assert_eq!(batches, ["Vitest in lib: lib/y.test.js lib/x.test.js", "Jest in app: app/x.test.js"]);
}

/// Why `file` is not run in a repository that has `test/a.test.js` and nothing installed.
fn refusal(manifest: &Value, file: &str) -> String {
    let repo = Repo::empty();
    repo.write("package.json", manifest.to_string());
    repo.write("test/a.test.js", "");
    repo.write("../plan.json", plan_of(&[file]).to_string());
    let output = Output::of(repo.ripple_command().env("NODE_PATH", "").args(["run", "--plan", "../plan.json"]));
    assert_eq!(output.status, Some(2), "{output}");
    output.stderr
}

#[test]
fn a_runner_that_is_not_installed_is_an_error_with_a_remedy() {
    for runner in [Vitest, Jest, Mocha, Playwright] {
        let error = refusal(&json!({ "scripts": { "test": runner.command() } }), "test/a.test.js");
        assert!(error.contains("is not installed") && error.contains("npm ci"), "{error}");
    }
}

#[test]
fn a_file_that_is_no_test_or_has_no_runner_is_an_error() {
    for (file, why) in [("test/a.test.js", "no runner"), ("gone.test.js", "not a test file")] {
        let error = refusal(&json!({}), file);
        assert!(error.contains(why), "{error}");
    }
}
