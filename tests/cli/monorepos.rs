//! Workspaces whose tests load a sibling's `dist/`, under the real Turborepo, under Nx, and under npm alone.

use serde_json::{Value, json};

use crate::team::{Team, node_test, note};

/// `app` loads the output of `lib`, which is built from that of `core`. `docs` has a build and a test of its own.
fn monorepo(test: &str, files: &[(&str, &str)]) -> Team {
    let package = |name: &str, dependencies: Value| {
        let scripts =
            json!({ "build": "node ../build.js", "test": "node --test", "test:affected": "ripple run --workspace ." });
        json!({ "name": name, "version": "1.0.0", "main": "dist/index.js", "scripts": scripts, "dependencies": dependencies }).to_string()
    };
    let build = format!(
        "{}require('fs').cpSync('src', 'dist', {{ recursive: true }});",
        note("build:' + process.env.npm_package_name + '")
    );
    let own = [
        ("build.js", &*build),
        ("core/package.json", &package("core", json!({}))),
        ("core/src/index.js", "exports.one = () => 1;\n"),
        ("lib/package.json", &package("lib", json!({ "core": "*" }))),
        ("lib/src/index.js", "exports.rate = () => require('core').one() * 1;\n"),
        ("app/package.json", &package("app", json!({ "lib": "*" }))),
        ("app/src/index.js", ""),
        ("app/rate.test.js", &node_test("rate", "require('lib').rate() === 1")),
        ("app/other.test.js", &node_test("other", "true")),
        ("docs/package.json", &package("docs", json!({}))),
        ("docs/src/index.js", ""),
        ("docs/pages.test.js", &node_test("pages", "!process.env.BREAK")),
    ];
    let workspaces = ["core", "lib", "app", "docs"];
    let root = json!({ "name": "root", "packageManager": "npm@10.0.0", "workspaces": workspaces, "scripts": { "test": test } });
    let team = Team::new(&root, &[&own, files].concat());
    assert_eq!(team.outcome("npm install --offline --no-audit && npm run build --workspaces").0, 0);
    team.commit("lock");
    team
}

fn turbo() -> Team {
    let tasks = json!({
        "build": { "dependsOn": ["^build"], "outputs": ["dist/**"] },
        "test": { "dependsOn": ["^build"] },
        "test:affected": { "dependsOn": ["^build"] },
    });
    monorepo(
        "turbo run test",
        &[("turbo.json", &json!({ "tasks": tasks, "globalPassThroughEnv": ["LOG"] }).to_string())],
    )
}

fn nx() -> Team {
    let build = json!({ "dependsOn": ["^build"], "outputs": ["{projectRoot}/dist"], "cache": true });
    let settings = json!({ "targetDefaults": { "build": build, "test": { "dependsOn": ["^build"] } } });
    let team = monorepo("nx run-many -t test", &[("nx.json", &settings.to_string())]);
    team.link("node_modules/nx", "../../node_modules/nx");
    team
}

fn builds_what_the_tests_load(team: &Team, command: &str) {
    team.edit("lib/src/index.js", "* 1", "* 1 * 1");
    assert!(team.shell("ripple run --dry-run").0.stdout.starts_with(command));
    assert_eq!(team.outcome("ripple run"), (0, "build:core build:lib rate".into()));
    team.edit("lib/src/index.js", "* 1 * 1", "* 2");
    assert_eq!(team.outcome("ripple run"), (1, "build:lib rate".into()), "the build of core is cached");
    assert_ne!(team.outcome("npm test").0, 0);
}

#[test]
fn turborepo_builds_what_the_tests_load() {
    builds_what_the_tests_load(&turbo(), ".$ turbo run build --filter=core --filter=lib\n");
}

#[test]
fn nx_builds_what_the_tests_load() {
    builds_what_the_tests_load(&nx(), ".$ nx run-many --targets=build --projects=core,lib\n");
}

#[test]
fn without_a_task_runner_the_scripts_build_in_order_and_no_build_warns() {
    let team = monorepo("npm test --workspaces", &[]);
    team.edit("core/src/index.js", "1", "2");
    let (output, noted) = team.shell("touch -t 200001010000 core/dist/index.js; ripple run --no-build");
    assert_eq!((output.status, &*noted), (Some(0), "rate"));
    assert_eq!(output.stderr.matches("warning:").count(), 1);
    assert!(output.stderr.contains("warning: the tests load core/dist, which is older than core/src/index.js"));
    assert_eq!(team.outcome("ripple run"), (1, "build:core build:lib rate".into()));
}

#[test]
fn a_folder_that_the_configuration_only_names_asks_for_no_build() {
    let scripts = json!({ "test": "vitest run", "build": "node build.js" });
    let manifest = json!({ "type": "module", "main": "dist/index.js", "scripts": scripts });
    let config = "export default { resolve: { alias: { '~': join(import.meta.dirname, 'lib') } }, test: {} };\n";
    let team = Team::new(
        &manifest,
        &[
            ("vitest.config.js", &format!("import {{ join }} from 'node:path';\n{config}")),
            ("src/index.js", "export const rate = 1;\n"),
            ("lib/speed.bench.js", "import '../dist/index.js';\n"),
            ("rate.test.js", "import { rate } from './src/index.js';\ntest('rate', () => rate);\n"),
        ],
    );
    let builds = || team.shell("ripple run --dry-run --base HEAD --edit rate.test.js").0.stdout.contains("run build");
    assert!(!builds());
    team.edit("vitest.config.js", "test: {}", "test: { globalSetup: './lib/speed.bench.js' }");
    team.commit("load the output");
    assert!(builds());
}

#[test]
fn the_roots_script_prepares_and_wraps_those_of_the_workspaces() {
    let team = monorepo("npm run build -w core -w lib && dotenv -- npm test --workspaces", &[(".env", "BREAK=1\n")]);
    team.edit("docs/pages.test.js", "wrong", "broken");
    team.agrees(false, "build:core build:lib pages");
    team.git(&["checkout", "."]);
    team.edit("lib/src/index.js", "* 1", "* 2");
    team.agrees(false, "build:core build:lib rate");
}

#[test]
fn a_task_runner_takes_the_affected_workspaces_and_each_task_narrows_itself() {
    for (team, form, command, options) in [
        (turbo(), "turbo", "turbo run test:affected", "--filter=app\n--filter=lib\n"),
        (nx(), "nx", "nx run-many -t test:affected", "--projects=app,lib\n"),
    ] {
        let line = format!("ripple affected --workspaces={form} | xargs -r $TOOLS/{command}");
        assert_eq!(team.outcome(&line), (0, String::new()));
        team.edit("lib/src/index.js", "* 1", "* 1 * 1");
        assert_eq!(team.ripple(&["affected", &format!("--workspaces={form}")]).stdout, options);
        let (status, noted) = team.outcome(&line);
        assert_eq!((status, noted.rsplit("build:lib ").next()), (0, Some("rate")));
    }
}

#[test]
fn pnpm_gets_a_workspace_by_its_name_or_else_by_its_folder() {
    let (named, nameless) =
        (r#"{ "name": "@a/b", "scripts": { "test": "make" } }"#, r#"{ "scripts": { "test": "make" } }"#);
    let files =
        [("pnpm-workspace.yaml", "packages: ['p/*']"), ("p/b/package.json", named), ("p/c/package.json", nameless)];
    let team = Team::new(&json!({}), &files);
    ["p/b/x.js", "p/c/x.js"].iter().for_each(|path| team.write(path, ""));
    assert_eq!(team.ripple(&["affected", "--workspaces=pnpm"]).stdout, "--filter=@a/b\n--filter=./p/c\n");
}

/// Workspaces `a` and `b`, each with an unknown command that runs this shell script, and each with a change.
fn pair(a: &str, b: &str) -> Team {
    let manifest = |name| json!({ "name": name, "scripts": { "test": name } }).to_string();
    let team = Team::new(
        &json!({ "workspaces": ["a", "b"] }),
        &[("a/package.json", &manifest("a")), ("b/package.json", &manifest("b"))],
    );
    for (name, script) in [("a", a), ("b", b)] {
        team.program(
            name,
            &format!("meet() {{ touch ../$1.tmp; until [ -e ../$2.tmp ]; do sleep 0.05; done; }}\n{script}"),
        );
        team.write(&format!("{name}/new.js"), "");
    }
    team
}

#[test]
fn jobs_run_side_by_side_with_their_output_apart_and_one_summary() {
    let team = pair("echo a1; meet a b; echo a2; exit 3", "echo b1; meet b a; echo b2 >&2");
    let (output, _) = team.shell("ripple run --jobs 2");
    assert!(output.stdout.contains("a1\na2\n") && output.stdout.contains("b1\nb2\n"));
    assert!(output.stderr.ends_with("passed: npm run test in b\nfailed: npm run test in a ended with status 3\n"));
    assert_eq!(output.status, Some(1));
}

#[test]
fn bail_starts_nothing_after_a_failure_and_stops_what_runs() {
    let team = pair("exit 3", "printf b >> \"$LOG\"");
    assert_eq!([team.outcome("ripple run"), team.outcome("ripple run --bail")], [(1, "b".into()), (1, String::new())]);
    let (output, _) = pair("meet a b; exit 3", "meet b never").shell("ripple run --jobs 2 --bail");
    assert!(output.status == Some(1) && output.stderr.contains("skipped: npm run test in b\n"));
}

#[test]
fn examples_that_the_roots_own_runner_leaves_out_wait_to_be_asked_for() {
    let files = [("examples/a/package.json", r#"{ "name": "a", "scripts": { "test": "node --test" } }"#)];
    let team =
        Team::new(&json!({ "workspaces": ["examples/*"], "scripts": { "test": "node --test own.test.js" } }), &files);
    team.write("own.test.js", node_test("own", "true"));
    team.write("examples/a/a.test.js", node_test("example", "false"));
    team.agrees(true, "own");
    assert_eq!(team.outcome("ripple run --suite examples/a#test"), (1, "example".into()));
}
