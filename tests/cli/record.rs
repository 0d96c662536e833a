//! `ripple record` under the real runners, and what its file does to a selection.

use serde_json::{Value, json};

use crate::team::Team;

/// Reading cannot tell `add` from `multiply`, nor that `LIMIT` counts only for who calls `capped`.
const LIBRARY: &str = "const LIMIT = 5;
function calculator() {
  const add = (a, b) => a + b;
  function multiply(a, b) {
    return a * b;
  }
  return { add, multiply };
}
function capped(n) { return Math.min(n, LIMIT); }
";
const NODE_TEST: &str = "const { it } = require('node:test');";
const BY_EXECUTION: &str = "--by execution --recording ../recording";

/// Tests of [`LIBRARY`], in CommonJS for the extension `js` and else as modules.
fn calculator(script: &str, extension: &str, header: &str, more: &[(&str, &str)]) -> Team {
    let (exports, imports) = match extension {
        "js" => ("module.exports = { calculator, capped };", "const { calculator, capped } = require('../lib');"),
        _ => ("export { calculator, capped };", "import { calculator, capped } from '../lib';"),
    };
    let test = |name: &str, check: &str| {
        let body = format!("it('{name}', () => {{ if ({check}) throw new Error('wrong ' + capped(1)); }});");
        (format!("test/{name}.test.{extension}"), format!("{header}\n{imports}\n{body}\n"))
    };
    let files = [
        (format!("lib.{extension}"), format!("{LIBRARY}{exports}\n")),
        test("add", "calculator().add(2, 3) !== 5"),
        test("multiply", "calculator().multiply(2, 3) !== 6"),
        test("capped", "capped(9) !== 5"),
    ];
    let files = files.iter().map(|(path, text)| (path.as_str(), text.as_str())).chain(more.iter().copied());
    Team::new(&json!({ "scripts": { "test": script } }), &Vec::from_iter(files))
}

fn plain(more: &[(&str, &str)]) -> Team {
    calculator("node --test", "js", NODE_TEST, more)
}

fn answer(team: &Team, line: &str) -> Value {
    serde_json::from_str(&team.shell(&format!("ripple {line}")).0.stdout).unwrap()
}

fn record(team: &Team) -> Value {
    answer(team, "record --json --out ../recording")
}

/// The names of the tests that an edit selects. It is then undone.
fn selected(team: &Team, flags: &str, (path, from, to): (&str, &str, &str)) -> String {
    team.edit(path, from, to);
    let (output, _) = team.shell(&format!("ripple affected --base HEAD {flags}"));
    assert_eq!(output.status, Some(0));
    team.git(&["checkout", "--quiet", "."]);
    let mut names: Vec<_> = output.stdout.lines().filter_map(|it| it.split(['/', '.']).nth(1)).collect();
    names.sort_unstable();
    names.join(" ")
}

fn tells_functions_apart(team: &Team, library: &str) {
    let recorded = record(team);
    assert_eq!(
        [&recorded["passed"], &recorded["recorded"], &recorded["flawed"]],
        [&json!(true), &json!(3), &json!({})]
    );
    assert_eq!(selected(team, "", (library, "a + b", "a - b")), "add multiply");
    assert_eq!(selected(team, BY_EXECUTION, (library, "a + b", "a - b")), "add");
    assert_eq!(selected(team, BY_EXECUTION, (library, "a * b", "a / b")), "multiply");
    assert_eq!(selected(team, BY_EXECUTION, (library, "= 5", "= 6")), "capped");
    assert_eq!(selected(team, BY_EXECUTION, (library, "{ add, multiply }", "{ add }")), "add multiply");
}

#[test]
fn node_records_by_itself_and_under_tsx_and_borp() {
    tells_functions_apart(&plain(&[]), "lib.js");
    let header = "import { it } from 'node:test';";
    tells_functions_apart(&calculator("tsx --test test/*.test.ts", "ts", header, &[]), "lib.ts");
    tells_functions_apart(&calculator("borp", "js", NODE_TEST, &[]), "lib.js");
}

#[test]
fn mocha_and_jest_record() {
    tells_functions_apart(&calculator("mocha", "js", "", &[]), "lib.js");
    tells_functions_apart(&calculator("jest", "js", "", &[]), "lib.js");
}

#[test]
fn vitest_records_in_forks_and_threads() {
    for script in ["vitest run --pool=forks", "vitest run --pool=threads"] {
        tells_functions_apart(&calculator(script, "ts", "import { it } from 'vitest';", &[]), "lib.ts");
    }
}

#[test]
fn an_arrow_function_that_only_returns_another_is_told_apart() {
    let test = "import { it } from 'vitest'; import { curried, other } from '../curry'; it('x', () => { if (Math.abs(0)) curried(other); });";
    let more = [
        ("curry.ts", "export const curried = a => b => a + b;\nexport const other = a => (c, d) => a + c + d;"),
        ("test/idle.test.ts", test),
    ];
    let team = calculator("vitest run", "ts", "import { it } from 'vitest';", &more);
    record(&team);
    assert_eq!(selected(&team, BY_EXECUTION, ("curry.ts", "b =>", "(b = 1) =>")), "");
    assert_eq!(selected(&team, BY_EXECUTION, ("curry.ts", "(c, d)", "(c, d = 1)")), "");
}

#[test]
fn the_callback_of_a_timer_counts_though_the_test_ended_before_it_fired() {
    let library = "exports.later = () => setTimeout(() => { globalThis.fired = 1; }, 60000).unref();";
    let test = |check| format!("{NODE_TEST} it('x', () => {{ if ({check}) require('../later').later(); }});");
    let team = plain(&[
        ("later.js", library),
        ("test/sets.test.js", &test("Math.abs(1)")),
        ("test/idle.test.js", &test("Math.abs(0)")),
    ]);
    record(&team);
    assert_eq!(selected(&team, BY_EXECUTION, ("later.js", "= 1", "= 2")), "sets");
}

#[test]
fn the_teams_own_coverage_is_reported_as_without_a_recording() {
    for (script, extension, header) in [
        ("c8 --reporter=json-summary node --test", "js", NODE_TEST),
        ("jest --coverage --coverageReporters=json-summary", "js", ""),
        ("jest --coverage --coverageProvider=v8 --coverageReporters=json-summary", "js", ""),
        ("vitest run --coverage --coverage.reporter=json-summary", "ts", "import { it } from 'vitest';"),
    ] {
        let team = calculator(script, extension, header, &[]);
        team.edit(&format!("lib.{extension}"), "const LIMIT", "function unused() {\n  return 1;\n}\nconst LIMIT");
        team.commit("leave something uncovered");
        let take = || team.shell("cat coverage/coverage-summary.json && rm -r coverage").0.stdout;
        tells_functions_apart(&team, &format!("lib.{extension}"));
        let beside = take();
        team.shell("npm test");
        assert!(beside.contains("lib.") && beside == take(), "{script}");
    }
}

#[test]
fn children_and_workers_count_for_their_test() {
    let child = format!(
        "{NODE_TEST} it('x', () => {{ require('node:child_process').execFileSync(process.execPath, ['child.js']); }});"
    );
    let worker = format!(
        "{NODE_TEST} const {{ Worker }} = require('node:worker_threads');
it('x', () => new Promise((done) => {{ const it = new Worker('./worker.js'); it.on('message', () => done(it.terminate())); }}));"
    );
    let shell =
        format!("{NODE_TEST} it('x', () => {{ require('node:child_process').execSync('node child.js | cat'); }});");
    let team = plain(&[
        ("child.js", "require('./lib').calculator().add(1, 2);"),
        (
            "worker.js",
            "setInterval(() => {}, 1000);
require('node:worker_threads').parentPort.postMessage(require('./lib').calculator().multiply(1, 2));",
        ),
        ("test/child.test.js", &child),
        ("test/shell.test.js", &shell),
        ("test/worker.test.js", &worker),
    ]);
    assert_eq!(record(&team)["flawed"], json!({ "unfollowed": ["test/shell.test.js"] }));
    assert_eq!(selected(&team, BY_EXECUTION, ("lib.js", "a + b", "a - b")), "add child shell");
    assert_eq!(selected(&team, BY_EXECUTION, ("lib.js", "a * b", "a / b")), "multiply shell worker");
}

#[test]
fn a_recording_adds_what_leaves_no_trace_and_stats_lists_it() {
    let team = plain(&[
        ("words.txt", "one"),
        ("test/hidden.test.js", &format!("{NODE_TEST} it('x', () => require('dictionary').open());")),
    ]);
    team.write("node_modules/dictionary/index.js", "exports.open = () => require('fs').readFileSync('words.txt');");
    record(&team);
    let edit = ("words.txt", "one", "two");
    assert_eq!(selected(&team, "", edit), "");
    assert_eq!(selected(&team, "--recording ../recording", edit), "hidden");
    assert_eq!(selected(&team, BY_EXECUTION, edit), "hidden");
    assert_eq!(selected(&team, "--recording ../recording", ("lib.js", "a + b", "a - b")), "add multiply");

    let links = &answer(&team, "stats --json --recording ../recording")["recording"]["missingLinks"];
    assert_eq!(links.as_array().unwrap().len(), 1);
    assert_eq!([&links[0]["used"], &links[0]["tests"]], [&json!("read words.txt"), &json!(["test/hidden.test.js"])]);

    team.edit("words.txt", "one", "two");
    team.edit("lib.js", "a + b", "a - b");
    let why = |test: &str| team.shell(&format!("ripple why test/{test}.test.js --base HEAD {BY_EXECUTION}")).0.stdout;
    insta::assert_snapshot!(
        (why("hidden") + &why("multiply")).replace(&team.git(&["rev-parse", "HEAD"])[..10], "COMMIT")
    );
}

#[test]
fn a_test_that_failed_or_was_filtered_or_shared_its_modules_is_never_cleared() {
    let edit = ("lib.js", "a + b", "a - b");
    let team = plain(&[]);
    team.edit("lib.js", "a * b", "a ** b");
    team.commit("break one");
    assert_eq!(team.outcome("ripple record --out ../recording").0, 1);
    assert_eq!(selected(&team, BY_EXECUTION, edit), "add multiply");

    let team = plain(&[]);
    team.shell("ripple record --out ../recording -- --test-name-pattern=add");
    assert_eq!(selected(&team, BY_EXECUTION, edit), "add multiply");

    let team = calculator("vitest run --no-isolate --maxWorkers=1", "ts", "import { it } from 'vitest';", &[]);
    assert_eq!(record(&team)["flawed"]["shared"].as_array().unwrap().len(), 3);
    assert!(selected(&team, BY_EXECUTION, ("lib.ts", "a + b", "a - b")).contains("multiply"));
}

#[test]
fn another_runner_runs_and_counts_as_not_recorded() {
    let team = calculator("jasmine 'test/*.test.js'", "js", "", &[]);
    let recorded = record(&team);
    assert_eq!([&recorded["passed"], &recorded["recorded"]], [&json!(true), &json!(0)]);
    assert_eq!(recorded["notRecorded"].as_array().unwrap().len(), 3);
    assert_eq!(selected(&team, BY_EXECUTION, ("lib.js", "a + b", "a - b")), "add multiply");
}

#[test]
fn what_changed_since_the_recording_counts_wherever_its_commit_lies() {
    let team = plain(&[]);
    team.git(&["checkout", "--quiet", "-b", "aside"]);
    team.edit("lib.js", "Math.min(n, LIMIT)", "Math.min(LIMIT, n)");
    team.commit("not an ancestor");
    record(&team);
    team.git(&["checkout", "--quiet", "main"]);
    assert_eq!(selected(&team, BY_EXECUTION, ("lib.js", "a + b", "a - b")), "add");
    team.edit("lib.js", "return a * b", "return a * add(b, 0)");
    team.commit("multiply now executes add");
    assert_eq!(selected(&team, BY_EXECUTION, ("lib.js", "a + b", "a - b")), "add multiply");

    team.edit("lib.js", "=> a + b", "=> b + a");
    team.commit("swap");
    let replay = |flags: &str| {
        answer(&team, &format!("replay --json --since HEAD~1 {flags}"))["strategies"]["ripple"]["mean"].clone()
    };
    assert!(replay(BY_EXECUTION).as_f64().unwrap() > 0.6);
    record(&team);
    assert_eq!(replay(BY_EXECUTION), 0.0, "the head itself was recorded");
}

#[test]
fn shards_are_given_together() {
    let team = plain(&[]);
    let counts =
        [1, 2].map(|it| answer(&team, &format!("record --json --shard {it}/2 --out ../{it}"))["recorded"].clone());
    assert_eq!(counts.iter().filter_map(Value::as_u64).sum::<u64>(), 3);
    let flags = "--by execution --recording ../1 --recording ../2";
    assert_eq!(selected(&team, flags, ("lib.js", "= 5", "= 6")), "capped");
}

#[test]
fn a_recording_that_cannot_be_used_clears_nothing_and_earns_a_caveat() {
    let (team, other) = (plain(&[]), plain(&[("other.md", "")]));
    record(&team);
    record(&other);
    let whole = std::fs::read(team.path("../recording")).unwrap();
    team.write("../cut", &whole[..whole.len() - 1]);
    team.write("../foreign", std::fs::read(other.path("../recording")).unwrap());
    team.edit("lib.js", "a + b", "a - b");
    for (file, cause) in
        [("../cut", "damaged"), ("../foreign", "lacks"), ("../absent", "cannot read"), ("lib.js", "not a recording")]
    {
        let affected = answer(&team, &format!("affected --json --base HEAD --by execution --recording {file}"));
        assert_eq!(affected["tests"].as_array().unwrap().len(), 2);
        assert_eq!(affected["caveats"][0]["kind"], "unusable-recording");
        assert!(affected["caveats"][0].to_string().contains(cause));
    }
}

#[test]
fn an_interrupted_run_leaves_the_earlier_file() {
    let stop = format!(
        "{NODE_TEST} it('x', () => {{ process.kill(Number(process.env.RIPPLE), 'SIGTERM'); return new Promise((it) => setTimeout(it, 60000)); }});"
    );
    let team = plain(&[("test/stop.test.js", &stop)]);
    team.write("../recording", "earlier");
    assert_ne!(team.shell("RIPPLE=$$ exec ripple record --out ../recording").0.status, Some(0));
    assert_eq!(crate::shop::read(&team, "../recording"), "earlier");
}
