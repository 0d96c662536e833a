//! What `ripple run` says of the tests that failed.

use serde_json::{Value, json};

use crate::pair::{self, RUNNERS};

#[test]
fn each_failed_file_comes_with_its_tests_and_the_changes_that_it_reaches() {
    for (script, header) in RUNNERS {
        let team = pair::under(script, header, &[]);
        team.edit("lib.js", "a + b", "b + a");
        team.edit("lib.js", "a * b", "a ** b");
        let (output, _) = team.shell("ripple run --json");
        let run: Value = serde_json::from_str(&output.stdout).unwrap();
        let [failure] = &run["failures"].as_array().unwrap()[..] else { panic!("{script}") };
        let [test] = &failure["tests"].as_array().unwrap()[..] else { panic!("{script}") };
        assert_eq!(failure["file"], "test/multiply.test.js");
        assert_eq!(test["name"], "multiply > works", "{script}");
        assert!(test["message"].as_str().unwrap().contains("wrong result"), "{script}");
        let reached = json!({ "path": "lib.js", "declaration": "multiply", "line": 6, "change": "edited", "tests": 1 });
        assert_eq!(failure["changedDeclarations"], json!([reached]));
        assert!(output.stderr.ends_with("wrong result\n  reaches multiply (lib.js:6)\n"), "{script}");
    }
}

#[test]
fn a_file_that_fails_to_load_has_a_failure_without_a_name() {
    for (script, header) in RUNNERS.into_iter().filter(|(script, _)| *script != "mocha") {
        let team = pair::under(script, header, &[]);
        team.edit("lib.js", "a + b", "b + a");
        team.edit("test/multiply.test.js", "const lib", "JSON.parse('{');\nconst lib");
        let run: Value = serde_json::from_str(&team.shell("ripple run --json").0.stdout).unwrap();
        let failure = &run["failures"][0];
        assert_eq!([&failure["file"], &failure["tests"][0]["name"]], ["test/multiply.test.js", ""], "{script}");
        assert!(failure["tests"][0]["message"].as_str().unwrap().contains("JSON"), "{script}");
    }
}

#[test]
fn a_command_that_reports_nothing_fails_a_file_only_if_it_had_no_other() {
    let team = pair::plain(&[]);
    let failures = || {
        serde_json::from_str::<Value>(&team.shell("ripple run --json --exec 'false {}'").0.stdout).unwrap()["failures"]
            .clone()
    };
    team.edit("lib.js", "a + b", "b + a");
    assert_eq!(failures()[0]["file"], "test/add.test.js");
    team.edit("lib.js", "a * b", "b * a");
    assert_eq!(failures(), json!([]));
}
