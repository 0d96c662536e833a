//! The JUnit that each runner really writes, through the reporter that the project chose.

use super::sandbox::Sandbox;
use crate::execute::audit::Audit;
use crate::execute::junit::Results;
use crate::suites::RunnerKind::{Jest, Mocha, NodeTest, Playwright, Vitest};

const KNOWN: [&str; 4] =
    ["app/e2e/green.test.js", "app/e2e/red & [x].test.js", "app/e2e/broken.test.js", "lib/a.test.js"];

/// Runs a slow passing file and one that fails in colour, then `more`.
fn results(sandbox: &Sandbox, more: &[&str], args: &[&str]) -> Results {
    sandbox.test("e2e/green.test.js", "for (const end = Date.now() + 20; Date.now() < end; );");
    sandbox.test("e2e/red & [x].test.js", r"console.log('\x1b[1m]]>'); throw new Error('\x1b[31m<red> & \x22');");
    sandbox.write("e2e/broken.test.js", "throw new Error('on load');");
    let outcome = sandbox.run(&[&["e2e/green.test.js", "e2e/red & [x].test.js"], more].concat(), args);
    assert_eq!((outcome.status, outcome.not_run), (1, vec![]));
    Results::read(&[sandbox.path("junit.xml")], &KNOWN).unwrap()
}

#[track_caller]
fn check(results: &Results, failures: &[usize]) {
    assert_eq!(results.unattributed, []);
    let found: Vec<_> = KNOWN.iter().filter_map(|path| results.files.get(*path)).collect();
    assert_eq!(found.iter().map(|tally| tally.failures.len()).collect::<Vec<_>>(), failures);
    assert!(results.timings()[KNOWN[0]] > 0.0);
    let audit = Audit::of(&KNOWN[..1], false, results);
    assert!(audit.missed_failures.iter().any(|failure| failure.file == KNOWN[1] && failure.tests[0].contains("works")));
}

#[test]
fn vitest_names_files_from_its_root() {
    let mut sandbox = Sandbox::new(Vitest);
    sandbox
        .configure("vitest.config.mjs", "export default { test: { reporters: ['junit'], outputFile: 'junit.xml' } };");
    check(&results(&sandbox, &["e2e/broken.test.js"], &[]), &[0, 1, 1]);
}

#[test]
fn jest_names_files_only_when_asked_to() {
    let mut sandbox = Sandbox::new(Jest);
    sandbox.configure("jest.config.json", r#"{ "reporters": ["jest-junit"] }"#);
    assert_eq!(Audit::of(&KNOWN, false, &results(&sandbox, &[], &[])).unattributed_failures.len(), 1);

    let options = ["JEST_JUNIT_ADD_FILE_ATTRIBUTE", "JEST_JUNIT_REPORT_TEST_SUITE_ERRORS"];
    sandbox.launch.env.extend(options.map(|name| (name.into(), "true".into())));
    check(&results(&sandbox, &["e2e/broken.test.js"], &[]), &[0, 1, 2]);
}

#[test]
fn mocha_names_files_by_absolute_path() {
    check(&results(&Sandbox::new(Mocha), &[], &["--reporter=xunit", "--reporter-option=output=junit.xml"]), &[0, 1]);
}

#[test]
fn node_names_files_only_in_later_versions() {
    let args = ["--test-reporter=junit", "--test-reporter-destination=junit.xml"];
    let sandbox = Sandbox::new(NodeTest);
    let results = results(&sandbox, &["e2e/broken.test.js"], &args);
    if std::fs::read_to_string(sandbox.path("junit.xml")).unwrap().contains(" file=") {
        check(&results, &[0, 1, 1]);
    } else {
        // A file that fails to load is a test named by its path.
        let audit = Audit::of(&[], false, &results);
        assert_eq!((&*audit.missed_failures[0].file, audit.unattributed_failures.len()), (KNOWN[2], 1));
    }
}

#[test]
fn playwright_names_files_from_its_test_folder() {
    let mut sandbox = Sandbox::new(Playwright);
    let config = "module.exports = { testDir: 'e2e', reporter: [['junit', { outputFile: 'junit.xml' }]] };";
    sandbox.configure("playwright.config.js", config);
    check(&results(&sandbox, &[], &[]), &[0, 1]);
}
