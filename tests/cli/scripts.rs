//! `ripple run` runs the `test` script, narrowed: its legs in order, each in its own surroundings.

use serde_json::{Value, json};

use crate::team::{Team, node_test, note};

const RATE: &str = "exports.rate = () => 1;\nexports.other = () => 1;\n";

/// `rate.test.js` passes if `check` holds, and the working tree has a harmless edit that selects it alone.
fn edited(scripts: &Value, check: &str, files: &[(&str, &str)]) -> Team {
    let rate = node_test("rate", &format!("require('./rate.js').rate() === 1 && {check}"));
    let other = node_test("other", "require('./rate.js').other()");
    let own = [("rate.js", RATE), ("rate.test.js", &rate), ("other.test.js", &other)];
    let team = Team::new(&json!({ "name": "shop", "version": "1.2.3", "scripts": scripts }), &[&own, files].concat());
    team.edit("rate.js", "rate = () => 1", "rate = () => 2 - 1");
    for name in ["eslint", "rollup", "prisma"] {
        team.program(name, &format!("printf '{name} ' >> \"$LOG\"; exit ${{FAIL_{name}:-0}}"));
    }
    team
}

#[test]
fn a_runner_that_is_started_twice_runs_under_both_set_ups() {
    let test = "node use.js old && node --test && node use.js new && node --test";
    let script = "require('fs').writeFileSync('mode.tmp', process.argv[2]);";
    let team = edited(&json!({ "test": test }), "true", &[("use.js", script)]);
    team.agrees(true, "rate rate");
    team.edit("rate.js", "2 - 1", "require('fs').readFileSync('mode' + '.tmp', 'utf8') === 'new' ? 2 : 1");
    team.agrees(false, "rate rate");
}

#[test]
fn hooks_and_builds_come_first_and_checks_stay_out() {
    let scripts = json!({
        "pretest": "npm run lint && prisma generate",
        "test": "npm run build && tsc --noEmit && echo made > made.tmp && node --test && c8 check-coverage",
        "posttest": "rm made.tmp",
        "build": "rollup -c",
        "lint": "eslint .",
    });
    let team = edited(&scripts, "require('fs').existsSync('made' + '.tmp')", &[]);
    let (output, noted) = team.shell("FAIL_eslint=1 ripple run");
    assert_eq!((output.status, &*noted), (Some(0), "prisma rollup rate"));
    assert!(output.stderr.contains("left out, as they lint or check types: `eslint .`, `tsc --noEmit`\n"));
    assert!(!team.path("made.tmp").exists());

    let (output, noted) = team.shell("ripple run --dry-run -- --test-only");
    let commands = [
        "prisma generate",
        "npm run build",
        "echo made > made.tmp",
        "node --test --test-only ./rate.test.js",
        "rm made.tmp",
    ];
    assert_eq!((output.stdout, noted), (commands.map(|line| format!(".$ {line}\n")).concat(), String::new()));
    assert_eq!(team.outcome("touch made.tmp; ripple run --no-build"), (0, "rate".into()));
}

#[test]
fn a_build_that_fails_keeps_the_tests_from_starting_unless_the_script_goes_on() {
    let team = edited(&json!({ "test": "rollup -c && node --test" }), "true", &[]);
    let (output, noted) = team.shell("FAIL_rollup=3 ripple run --json");
    let answer: Value = serde_json::from_str(&output.stdout).unwrap();
    assert_eq!((output.status, &*noted), (Some(1), "rollup"));
    assert_eq!(
        (&answer["preparations"][0]["status"], &answer["skipped"][0]["files"]),
        (&json!(3), &json!(["rate.test.js"]))
    );
    edited(&json!({ "test": "rm absent; node --test" }), "true", &[]).agrees(true, "rate");
}

#[test]
fn tsc_is_a_build_where_it_writes_and_built_tests_are_run_as_such() {
    let tsconfig = |options: Value| json!({ "compilerOptions": options, "include": ["src"] }).to_string();
    let test =
        |name: &str| format!("import {{ {name} }} from './rate';\n{}", node_test(name, &format!("{name}() === 1")));
    let files = [
        ("tsconfig.json", &*tsconfig(json!({ "outDir": "dist", "module": "commonjs", "noCheck": true, "types": [] }))),
        ("src/rate.ts", "export const rate = () => 1;\nexport const other = () => 1;\n"),
        ("src/rate.test.ts", &test("rate")),
        ("src/other.test.ts", &test("other")),
    ];
    let team = Team::new(&json!({ "scripts": { "test": "tsc && node --test dist/*.test.js" } }), &files);
    team.edit("src/rate.ts", "rate = () => 1", "rate = () => 2");
    team.agrees(false, "rate");

    let checked = edited(
        &json!({ "test": "tsc && node --test" }),
        "true",
        &[("tsconfig.json", &tsconfig(json!({ "noEmit": true })))],
    );
    assert_eq!(checked.shell("ripple run --dry-run").0.stdout, ".$ node --test ./rate.test.js\n");
}

#[test]
fn wrappers_and_the_package_managers_variables_reach_the_tests_and_the_builds() {
    let scripts =
        json!({ "test": "dotenv -e ci.env -- npm run inner", "inner": "eslint . && rollup && env B=2 node --test" });
    let check = "process.env.A + process.env.B + process.env.npm_package_version === '121.2.3' && gc";
    let team = edited(&scripts, check, &[("ci.env", "A=1\n"), (".npmrc", "node-options=--expose-gc\n")]);
    team.program("rollup", "test \"$A\" = 1");
    team.agrees(true, "rate");
}

#[test]
fn a_variable_among_the_arguments_counts_where_it_holds_options() {
    let team = edited(&json!({ "test": "node --test $MORE" }), "gc", &[]);
    assert_eq!(team.outcome("MORE='--no-warnings --expose-gc' ripple run"), (0, "rate".into()));
    assert_eq!(team.outcome("MORE=other.test.js ripple run"), (1, "rate".into()));
}

#[test]
fn options_for_node_reach_a_runner_that_it_starts() {
    for runner in ["mocha/bin/mocha.js rate.test.js", "jest/bin/jest.js"] {
        let test = format!("it('rate', () => {{ gc(); require('./rate.js').rate(); {} }});", note("rate"));
        let script = json!({ "scripts": { "test": format!("node --expose-gc ../node_modules/{runner}") } });
        let team = Team::new(&script, &[("rate.js", RATE), ("rate.test.js", &test)]);
        team.edit("rate.js", "1", "2");
        team.agrees(true, "rate");
    }
}

#[test]
fn coverage_thresholds_are_off() {
    let test = |name: &str| format!("it('{name}', () => {{ require('./rate.js').{name}(); {} }});", note(name));
    let vitest = "export default { test: { globals: true, coverage: { thresholds: { functions: 100 } } } };";
    for script in ["c8 --100 mocha '*.test.js'", "c8 mocha '*.test.js'", "jest --coverage", "vitest run --coverage"] {
        let jest =
            script.starts_with("jest").then(|| json!({ "coverageThreshold": { "global": { "functions": 100 } } }));
        let manifest =
            json!({ "scripts": { "test": script }, "jest": jest, "c8": { "check-coverage": true, "functions": 100 } });
        let files = [
            ("rate.js", RATE),
            ("rate.test.js", &test("rate")),
            ("other.test.js", &test("other")),
            ("vite.config.mjs", vitest),
        ];
        let team = Team::new(&manifest, &files);
        team.edit("rate.js", "rate = () => 1", "rate = () => 2");
        team.agrees(true, "rate");
        assert_ne!(team.outcome("rm other.test.js; npm test").0, 0, "{script} has a threshold");
    }
}

#[test]
fn a_line_that_only_a_shell_can_run_is_run_whole_and_the_rest_is_narrowed() {
    let scripts = json!({
        "test": "eslint . && npm run test:env && node --test other.test.js",
        "test:env": ". ./env.sh && node --test rate.test.js second.test.js",
    });
    let second = node_test("second", "true");
    let team = edited(&scripts, "process.env.A", &[("env.sh", "export A=1\n"), ("second.test.js", &second)]);
    assert_eq!(team.shell("ripple run --dry-run").0.stdout, ".$ npm run test:env\n");
    assert_eq!(team.outcome("ripple run").0, 0);
    edited(&json!({ "test": "node --test rate.test.js || true" }), "false", &[]).agrees(true, "rate");
}

#[test]
fn a_script_that_is_not_for_tests_lends_its_runner_and_nothing_else() {
    let team = edited(&json!({ "release": "node bump.js && node --test" }), "true", &[("bump.js", &note("bump"))]);
    assert_eq!(team.outcome("ripple run"), (0, "rate".into()));
}

#[test]
fn a_script_that_starts_ripple_again_is_refused_there() {
    let team = edited(&json!({ "test": "ripple run || node --test rate.test.js" }), "true", &[]);
    let (output, noted) = team.shell("ripple run");
    assert!(noted == "rate" && output.stderr.contains("has started it again"));
}

#[test]
fn a_script_whose_tests_cannot_be_named_gets_a_shard_and_runs_whole() {
    for (test, program) in [("make check", "make"), ("tsd", "tsd"), ("lerna run test", "lerna")] {
        let team = Team::new(&json!({ "scripts": { "test": format!("eslint . && {test}") } }), &[("rate.js", RATE)]);
        team.program(program, "exit 5");
        team.edit("rate.js", "1", "2");
        team.commit("edit");
        team.shell("GITHUB_OUTPUT=../outputs ripple plan --base HEAD~1 --shards 1 --out-dir ..");
        assert!(crate::shop::read(&team, "../outputs").contains("any=true"));
        let (output, _) = team.shell("ripple run --plan ../plan.json --shard 1/1");
        assert!(output.status == Some(1) && output.stderr.ends_with(&format!("{test} in . ended with status 5\n")));
    }
}

#[test]
fn exec_gives_any_command_the_paths_as_arguments_and_never_an_empty_list() {
    let team = Team::new(&json!({}), &[]);
    team.program("own", r#"printf '<%s>' "$@" >> "$LOG"; exit 3"#);
    assert_eq!(team.outcome("ripple run --exec 'own {}'"), (0, String::new()));
    ["-a.test.js", "b $(c) *.test.js"].iter().for_each(|path| team.write(path, ""));
    let noted = "<$A b><./-a.test.js><b $(c) *.test.js><--last>";
    assert_eq!(team.outcome(r#"ripple run --exec 'own "$A b" {} --last'"#), (1, noted.into()));
    for wrong in ["own", "own --files={}", "own {} {}", "{}", "own \"{}", "absent {}"] {
        assert_eq!(team.outcome(&format!("ripple run --exec '{wrong}'")), (2, String::new()), "{wrong}");
    }
}
