//! `ripple run --skip-passed`

use serde_json::{Value, json};

use crate::pair::{self, NODE_TEST, RUNNERS};
use crate::team::Team;

/// The tests that a line runs, sorted.
fn ran_by(team: &Team, line: &str) -> String {
    let noted = team.outcome(line).1;
    let mut names: Vec<_> = noted.split_whitespace().collect();
    names.sort_unstable();
    names.join(" ")
}

fn ran(team: &Team) -> String {
    ran_by(team, "ripple run --skip-passed")
}

fn edit_both(team: &Team) {
    team.edit("lib.js", "a + b", "b + a");
    team.edit("lib.js", "a * b", "b * a");
}

#[test]
fn a_test_runs_again_only_for_what_it_reaches_and_until_it_passes() {
    for (script, header) in RUNNERS {
        let team = pair::under(script, header, &[]);
        team.edit("lib.js", "a + b", "b + a");
        team.edit("lib.js", "a * b", "a ** b");
        assert_eq!(ran(&team), "add multiply", "{script}");
        assert_eq!(ran(&team), "multiply", "{script}");
        team.edit("lib.js", "a ** b", "b * a");
        assert_eq!(ran(&team), "multiply", "{script}");
        assert_eq!(ran(&team), "", "{script}");
    }
}

#[test]
fn a_pass_survives_an_undo_a_stash_and_a_rebase() {
    let team = pair::plain(&[]);
    team.git(&["checkout", "--quiet", "-b", "topic"]);
    edit_both(&team);
    assert_eq!(ran_by(&team, "ripple run"), "add multiply");
    team.edit("lib.js", "b + a", "0 + b + a");
    assert_eq!(ran(&team), "add");
    team.edit("lib.js", "0 + b + a", "b + a /* as before */");
    assert_eq!(ran(&team), "");
    assert_eq!(ran_by(&team, "git stash -q && git stash pop -q && ripple run --skip-passed"), "");

    team.commit("swap");
    team.git(&["checkout", "--quiet", "main"]);
    team.write("other.js", "exports.other = 1;");
    team.commit("elsewhere");
    let (output, noted) = team.shell("git rebase -q main topic && ripple run --skip-passed --json");
    assert_eq!(noted, "");
    assert!(output.stderr.contains("skipped 2 test files that passed before"));
    let since = serde_json::from_str::<Value>(&output.stdout).unwrap()["passedBefore"][0]["since"].clone();
    assert!(
        team.ripple(&["why", "test/add.test.js"]).stdout.contains(&format!("passed at {}", since.as_str().unwrap()))
    );
    assert_eq!(ran_by(&team, "ripple run"), "add multiply", "nothing is skipped unasked");
}

#[test]
fn other_options_settings_packages_or_node_are_another_state() {
    let team = pair::plain(&[("web/package.json", "{}")]);
    edit_both(&team);
    ran(&team);
    assert_eq!(ran_by(&team, "ripple run --skip-passed -- --test-reporter=dot"), "add multiply");
    assert_eq!(ran_by(&team, "NODE_OPTIONS=--no-warnings ripple run --skip-passed"), "add multiply");
    assert_eq!(
        ran_by(&team, "echo {} > ../other.jsonc; ripple run --skip-passed --config ../other.jsonc"),
        "add multiply"
    );
    let newer = r#"[ "$1" = --version ] && echo v20.99.0 && exit; PATH=${PATH#*../bin:} exec node "$@""#;
    team.0.program("../bin/node", newer);
    assert_eq!(ran_by(&team, "PATH=$PWD/../bin:$PATH ripple run --skip-passed"), "add multiply");
    assert_eq!(ran(&team), "");
    team.edit("package.json", "node --test", "node --no-warnings --test");
    assert_eq!([ran(&team), ran(&team)], ["add multiply", ""]);
    for record in ["node_modules/.package-lock.json", "web/node_modules/.pnpm/lock.yaml"] {
        team.write(record, "{}");
        assert_eq!(ran(&team), "add multiply", "{record}");
    }
}

#[test]
fn a_filtered_run_is_not_remembered() {
    let team = pair::plain(&[]);
    edit_both(&team);
    let filtered = "ripple run --skip-passed -- --test-name-pattern=works";
    assert_eq!([ran_by(&team, filtered), ran_by(&team, filtered)], ["add multiply"; 2]);

    let team = pair::under("mocha", "", &[]);
    edit_both(&team);
    team.edit("test/add.test.js", "it(", "it.only(");
    assert_eq!(ran(&team), "add");
    team.edit("test/add.test.js", "it.only(", "it(");
    assert_eq!(ran(&team), "add multiply");
}

#[test]
fn a_test_that_always_runs_or_that_a_caveat_concerns_is_not_remembered() {
    let team = pair::plain(&[("ripple.jsonc", r#"{ "tests": { "always": ["test/add.test.js"] } }"#)]);
    edit_both(&team);
    assert_eq!([ran(&team), ran(&team)], ["add multiply", "add"]);

    let team = pair::plain(&[]);
    edit_both(&team);
    team.write("table.bin", "who reads this?");
    assert_eq!([ran(&team), ran(&team)], ["add multiply"; 2]);
}

#[test]
fn a_run_during_which_a_file_was_edited_and_restored_is_not_remembered() {
    let meddling =
        "(([fs, at]) => fs.writeFileSync(at, fs.readFileSync(at)))([require('node:fs'), process.env.FILE]) ?? true";
    let team = pair::plain(&[(
        "test/meddles.test.js",
        &pair::test(NODE_TEST, "meddles", &format!("lib.add && ({meddling})")),
    )]);
    team.edit("lib.js", "a + b", "b + a");
    let (output, _) = team.shell("FILE=package.json ripple run --skip-passed");
    assert!(output.stderr.contains("package.json changed during the run"));
    let harmless = "FILE=$LOG ripple run --skip-passed";
    assert_eq!([ran_by(&team, harmless), ran_by(&team, harmless)], ["add meddles", ""]);
}

#[test]
fn a_failure_takes_back_the_passes_of_its_test() {
    let team =
        pair::plain(&[("test/flaky.test.js", &pair::test(NODE_TEST, "flaky", "lib.add && !process.env.UNLUCKY"))]);
    team.edit("lib.js", "a + b", "b + a");
    ran(&team);
    assert_eq!(team.outcome("UNLUCKY=1 ripple run").0, 1);
    assert_eq!(ran(&team), "flaky");
}

#[test]
fn an_error_that_mocha_blames_on_a_later_file_clears_no_earlier_one() {
    let late = "const { add } = require('../lib'); it('leaves', () => { setTimeout(() => { if (add(1, 1) !== 2) throw new Error('late'); }, 20); });";
    let waits =
        "const { add } = require('../lib'); it('waits', () => new Promise((done) => setTimeout(done, 500, add)));";
    let files = [("lib.js", pair::LIBRARY), ("test/a.test.js", late), ("test/b.test.js", waits)];
    let team = Team::new(&json!({ "scripts": { "test": "mocha --sort" } }), &files);
    team.edit("lib.js", "a + b", "a - b");
    assert_eq!([0; 2].map(|_| team.outcome("ripple run --skip-passed").0), [1, 1]);
}

#[test]
fn no_loader_of_a_module_that_may_now_throw_is_skipped() {
    let team = pair::plain(&[]);
    edit_both(&team);
    ran(&team);
    team.edit("lib.js", "module.exports", "const unused = JSON.parse('{');\nmodule.exports");
    let run: Value = serde_json::from_str(&team.shell("ripple run --skip-passed --json").0.stdout).unwrap();
    assert_eq!([&run["passedBefore"], &run["passed"]], [&Value::Null, &json!(false)]);
}

#[test]
fn runs_side_by_side_and_a_damaged_memory_do_no_harm() {
    let team = pair::plain(&[]);
    edit_both(&team);
    team.shell("ripple run & ripple run & ripple run; wait");
    assert_eq!(ran(&team), "");
    team.write(".git/ripple/records/passes", "no ledger at all");
    assert_eq!([ran(&team), ran(&team)], ["add multiply", ""]);
    team.edit("lib.js", "b + a", "b - a");
    assert_eq!(ran_by(&team, "rm .git/ripple/records/*.segment; ripple run --skip-passed"), "add multiply");
    assert_eq!(ran_by(&team, "ripple run --skip-passed --no-cache"), "add multiply");
}
