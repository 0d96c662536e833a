//! The runners without a driver get their files on the command line.

use serde_json::{Value, json};

use crate::team::{Team, note};

const SUMS: &str = "exports.total = () => 1;\nexports.tax = () => 1;\n";

/// Each file of `spec/` calls one function of `sums.js`. `header` gives it `it`, whose callback may get a `t`.
fn team(mut manifest: Value, script: &str, header: &str, tests: &[(&str, &str)]) -> Team {
    manifest["scripts"] = json!({ "test": script });
    let test = |&(name, function): &(&str, &str)| {
        let body =
            format!("{} if (require('../sums.js').{function}() !== 1) throw new Error('wrong');", note(function));
        (format!("spec/{name}"), format!("{header}\nit('works', () => {{ {body} }});\n"))
    };
    let tests: Vec<_> = tests.iter().map(test).collect();
    let config = r#"{ "spec_dir": "spec", "spec_files": ["**/*.test.js"] }"#;
    let own = [("sums.js", SUMS), ("spec/support/jasmine.json", config)];
    Team::new(&manifest, &tests.iter().map(|(path, text)| (&**path, &**text)).chain(own).collect::<Vec<_>>())
}

fn runs_the_selection(manifest: &Value, script: &str, header: &str) {
    let plain = team(manifest.clone(), script, header, &[("a.test.js", "total"), ("more/a.test.js", "tax")]);
    plain.edit("spec/more/a.test.js", "../sums", "../../sums");
    plain.commit("nest");
    plain.edit("sums.js", "total = () => 1", "total = () => 2 - 1");
    plain.agrees(true, "total");
    plain.edit("sums.js", "2 - 1", "2");
    plain.agrees(false, "total");

    // As a pattern, this name would match the other file and not its own.
    let odd = team(manifest.clone(), script, header, &[("[id].test.js", "total"), ("i.test.js", "tax")]);
    odd.edit("sums.js", "total = () => 1", "total = () => 2");
    let (status, noted) = odd.outcome("ripple run");
    assert!(status == 1 && noted.contains("total"));
}

#[test]
fn bun_runs_the_selection() {
    runs_the_selection(&json!({}), "bun test --timeout 9000", "const { it } = require('bun:test');");
}

#[test]
fn ava_runs_the_selection() {
    let header = "const it = (name, run) => require('ava')(name, (t) => { run(); t.pass(); });";
    runs_the_selection(&json!({ "ava": { "files": ["spec/**/*.test.js"] } }), "c8 --100 ava --serial", header);
}

#[test]
fn jasmine_runs_the_selection() {
    runs_the_selection(&json!({}), "jasmine --random=false", "");
}

#[test]
fn borp_runs_the_selection() {
    let script = "borp --coverage --check-coverage --functions 100";
    runs_the_selection(
        &json!({ "devDependencies": { "borp": "^0.21.0" } }),
        script,
        "const { it } = require('node:test');",
    );
}

#[test]
fn a_runner_that_would_fail_on_some_of_its_files_alone_is_started_whole() {
    let team =
        team(json!({}), "eslint . && jasmine --filter=works", "", &[("a.test.js", "total"), ("b.test.js", "tax")]);
    team.edit("sums.js", "total = () => 1", "total = () => 2");
    assert_eq!(team.shell("ripple run --dry-run").0.stdout, ".$ jasmine --filter=works\n");
}

#[test]
fn cypress_gets_its_files_in_one_option() {
    let files = [("cypress/e2e/a.cy.js", ""), ("cypress/e2e/b.cy.js", ""), ("cypress/e2e/c.cy.js", "")];
    let team = Team::new(&json!({ "scripts": { "test": "cypress run --headed" } }), &files);
    team.program("cypress", r#"echo "$@" >> "$LOG""#);
    ["a", "b"].iter().for_each(|name| team.write(&format!("cypress/e2e/{name}.cy.js"), "it('new', () => {});"));
    assert_eq!(team.outcome("ripple run").1, "run --headed --spec ./cypress/e2e/a.cy.js,./cypress/e2e/b.cy.js");
}
