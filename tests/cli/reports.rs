//! How `ripple audit` reads JUnit reports: those that each runner really writes, then awkward ones.

use serde::Deserialize;

use crate::runners::Runner::{Jest, Mocha, NodeTest, Playwright, Vitest};
use crate::runners::{Sandbox, plan_of};
use crate::support::{Output, Repo};

/// What `ripple audit --json` answers.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Audit {
    selected_failures: Vec<Failure>,
    missed_failures: Vec<Failure>,
    unattributed_failures: Vec<Failure>,
    selected_without_results: Vec<String>,
    reported_files: usize,
    unattributed_tests: usize,
    total_seconds: f64,
    saved_seconds: f64,
    /// By the exit status.
    #[serde(skip)]
    holds: bool,
}

#[derive(Debug, Deserialize)]
struct Failure {
    file: String,
    tests: Vec<String>,
    #[serde(default)]
    candidates: Vec<String>,
}

impl Audit {
    fn of(output: &Output) -> Self {
        assert!(matches!(output.status, Some(0 | 1)), "{output}");
        Self { holds: output.status == Some(0), ..serde_json::from_str(&output.stdout).unwrap() }
    }
}

const KNOWN: [&str; 4] =
    ["app/e2e/green.test.js", "app/e2e/red & [x].test.js", "app/e2e/broken.test.js", "lib/a.test.js"];

/// Runs a slow passing file and one that fails in colour, then `more`.
fn run(sandbox: &Sandbox, more: &[&str], args: &[&str]) {
    sandbox.test("e2e/green.test.js", "for (const end = Date.now() + 20; Date.now() < end; );");
    sandbox.test("e2e/red & [x].test.js", r"console.log('\x1b[1m]]>'); throw new Error('\x1b[31m<red> & \x22');");
    sandbox.write("e2e/broken.test.js", "throw new Error('on load');");
    sandbox.write("../lib/a.test.js", "");
    let run = sandbox.run(&[&["e2e/green.test.js", "e2e/red & [x].test.js"], more].concat(), args);
    assert_eq!(run.outcome(), (1, vec![]));
}

fn audit(sandbox: &Sandbox, selected: &[&str]) -> Audit {
    Audit::of(&Output::of(sandbox.planned("audit", selected).arg(sandbox.path("junit.xml"))))
}

/// `failures` has a count for each of the known files that the report names.
#[track_caller]
fn check(sandbox: &Sandbox, failures: &[usize]) {
    let all = audit(sandbox, &KNOWN);
    assert_eq!(all.unattributed_tests, 0);
    let found = KNOWN.iter().filter(|path| !all.selected_without_results.iter().any(|absent| absent == *path));
    let count = |path: &&str| all.selected_failures.iter().find(|it| it.file == *path).map_or(0, |it| it.tests.len());
    assert_eq!(found.map(count).collect::<Vec<_>>(), failures);
    assert!(audit(sandbox, &KNOWN[1..]).saved_seconds > 0.0, "the slow file has a time");
    let missed = audit(sandbox, &KNOWN[..1]).missed_failures;
    assert!(missed.iter().any(|failure| failure.file == KNOWN[1] && failure.tests[0].contains("works")));
}

#[test]
fn vitest_names_files_from_its_root() {
    let sandbox = Sandbox::new(Vitest);
    let config = "export default { test: { reporters: ['junit'], outputFile: 'junit.xml' } };";
    sandbox.configure("vitest.config.mjs", config);
    run(&sandbox, &["e2e/broken.test.js"], &[]);
    check(&sandbox, &[0, 1, 1]);
}

#[test]
fn jest_names_files_only_when_asked_to() {
    let sandbox = Sandbox::new(Jest);
    sandbox.configure("jest.config.json", r#"{ "reporters": ["jest-junit"] }"#);
    run(&sandbox, &[], &[]);
    assert_eq!(audit(&sandbox, &KNOWN).unattributed_failures.len(), 1);

    sandbox.script("JEST_JUNIT_ADD_FILE_ATTRIBUTE=true JEST_JUNIT_REPORT_TEST_SUITE_ERRORS=true jest");
    run(&sandbox, &["e2e/broken.test.js"], &[]);
    check(&sandbox, &[0, 1, 2]);
}

#[test]
fn mocha_names_files_by_absolute_path() {
    let sandbox = Sandbox::new(Mocha);
    run(&sandbox, &[], &["--reporter=xunit", "--reporter-option=output=junit.xml"]);
    check(&sandbox, &[0, 1]);
}

#[test]
fn node_names_files_only_in_later_versions() {
    let sandbox = Sandbox::new(NodeTest);
    run(&sandbox, &["e2e/broken.test.js"], &["--test-reporter=junit", "--test-reporter-destination=junit.xml"]);
    if std::fs::read_to_string(sandbox.path("junit.xml")).unwrap().contains(" file=") {
        check(&sandbox, &[0, 1, 1]);
    } else {
        // A file that fails to load is a test named by its path.
        let audit = audit(&sandbox, &[]);
        assert_eq!((&*audit.missed_failures[0].file, audit.unattributed_failures.len()), (KNOWN[2], 1));
    }
}

#[test]
fn playwright_names_files_from_its_test_folder() {
    let sandbox = Sandbox::new(Playwright);
    let config = "module.exports = { testDir: 'e2e', reporter: [['junit', { outputFile: 'junit.xml' }]] };";
    sandbox.configure("playwright.config.js", config);
    run(&sandbox, &[], &[]);
    check(&sandbox, &[0, 1]);
}

/// A repository with these test files, and a report in `r.xml`.
struct Reported(Repo);

impl Reported {
    fn new(tests: &[&str], xml: &str) -> Self {
        let repo = Repo::empty();
        repo.write("ripple.jsonc", r#"{ "tests": { "unit": ["**/*.js"] } }"#);
        tests.iter().for_each(|test| repo.write(test, ""));
        repo.write("r.xml", xml);
        Self(repo)
    }

    fn against(&self, plan: &serde_json::Value, report: &str) -> Output {
        self.0.write("../plan.json", plan.to_string());
        self.0.ripple(&["audit", "--json", "--plan", "../plan.json", report])
    }

    fn audit(&self, selected: &[&str]) -> Audit {
        Audit::of(&self.against(&plan_of(selected), "r.xml"))
    }
}

/// A report with one test in each file: its name, its seconds, and what the test's element holds.
fn report<'a>(files: impl IntoIterator<Item = (&'a str, u32, &'a str)>) -> String {
    let case = |(file, time, inside)| format!("<testcase name='title' file='{file}' time='{time}'>{inside}</testcase>");
    format!("<testsuites>{}</testsuites>", files.into_iter().map(case).collect::<String>())
}

const FAILED: &str = "<failure/>";

#[test]
fn failures_are_selected_or_missed_and_the_rest_is_time_saved() {
    let xml = report([("a.js", 1, FAILED), ("b.js", 2, FAILED), ("c.js", 4, "")]);
    let reported = Reported::new(&["a.js", "b.js", "c.js", "d.js"], &xml);
    let audit = reported.audit(&["a.js", "d.js"]);
    assert_eq!((&*audit.selected_failures[0].file, &*audit.missed_failures[0].file), ("a.js", "b.js"));
    assert_eq!((audit.total_seconds, audit.saved_seconds), (7.0, 6.0));
    assert_eq!(audit.selected_without_results, ["d.js"]);
    assert!(!audit.holds && reported.audit(&["a.js", "b.js"]).holds);
}

#[test]
fn a_failure_of_an_unknown_file_does_not_hold_unless_everything_runs() {
    let reported = Reported::new(&["a.js"], &report([("x.js", 5, FAILED)]));
    let audit = reported.audit(&["a.js"]);
    assert_eq!((audit.unattributed_failures.len(), audit.saved_seconds, audit.holds), (1, 0.0, false));
    let mut everything = plan_of(&[""; 0]);
    everything["select"] = false.into();
    assert!(Audit::of(&reported.against(&everything, "r.xml")).holds);
}

#[test]
fn an_ambiguous_failure_is_judged_where_its_candidates_agree() {
    let reported = Reported::new(&["a/x.js", "b/x.js"], &report([("x.js", 5, FAILED)]));
    assert_eq!(reported.audit(&["a/x.js", "b/x.js"]).selected_failures.len(), 1);
    assert_eq!(reported.audit(&["a/x.js"]).unattributed_failures.len(), 1);
    assert_eq!(reported.audit(&[]).missed_failures.len(), 1);
}

/// The test files that the first of a report's names may mean, where the report lies at `place`.
fn meanings(names: &[&str], place: &str) -> Vec<String> {
    let known = ["test/x.js", "test/root.js", "app/test/x.js", "app/test/app.js", "lib/test/x.js", "lib/test/lib.js"];
    let files = names.iter().enumerate().map(|(index, &name)| (name, 1, if index == 0 { FAILED } else { "" }));
    let reported = Reported::new(&known, "");
    reported.0.write(place, report(files));
    let missed = Audit::of(&reported.against(&plan_of(&[""; 0]), place)).missed_failures;
    missed.into_iter().flat_map(|it| if it.candidates.is_empty() { vec![it.file] } else { it.candidates }).collect()
}

#[test]
fn an_absolute_path_from_any_machine_is_matched_by_its_end() {
    assert_eq!(meanings(&["/ci/repo/lib/test/x.js"], "r.xml"), ["lib/test/x.js"]);
    assert_eq!(meanings(&[r"D:\a\repo\test\x.js"], "r.xml"), ["test/x.js"]);
    assert!(meanings(&["/ci/latest/x.js"], "r.xml").is_empty());
}

#[test]
fn the_other_names_tell_where_the_checkout_is() {
    assert_eq!(meanings(&["/app/test/x.js", "/app/test/root.js"], "r.xml"), ["test/x.js"]);
    assert!(meanings(&["/ci/new/test/x.js", "/ci/test/root.js", "/ci/app/test/app.js"], "r.xml").is_empty());
}

#[test]
fn a_relative_name_is_settled_by_the_other_names_or_the_reports_folder() {
    assert_eq!(meanings(&["test/x.js", "test/app.js"], "r.xml"), ["app/test/x.js"]);
    assert_eq!(meanings(&["./test/x.js", "test/root.js"], "r.xml"), ["test/x.js"]);
    assert_eq!(meanings(&["test/x.js"], "lib/reports/r.xml"), ["lib/test/x.js"]);
}

#[test]
fn a_report_merged_from_several_workspaces_settles_nothing() {
    let all = ["app/test/x.js", "lib/test/x.js", "test/x.js"];
    assert_eq!(meanings(&["test/x.js", "test/app.js", "test/lib.js"], "r.xml"), all);
}

#[test]
fn failures_are_counted_by_element_through_escapes_and_a_byte_order_mark() {
    let xml = "\u{feff}<?xml version='1.0'?>\r\n<testsuites failures='0'><testsuite name='src/a&amp;b.js' time='3'>
        <testcase name='red \u{1b}[31m' time='1'><failure>\u{1b}[31m &#x1B;</failure><failure/></testcase>
        <testcase name='broken' time='NaN'><error/></testcase>
        <testcase name='flaky'><flakyFailure/><system-out><![CDATA[<failure/>]]></system-out></testcase>
        <testcase name='later'><skipped type='todo'/><failure/></testcase>
        <error message='hook'/></testsuite></testsuites>";
    let audit = Reported::new(&["src/a&b.js"], xml).audit(&[]);
    assert_eq!((&*audit.missed_failures[0].file, audit.saved_seconds), ("src/a&b.js", 3.0));
    assert_eq!(audit.missed_failures[0].tests, ["red \u{1b}[31m", "broken", "hook"]);
    // The number of tests shows only where their file is unknown.
    assert_eq!(Reported::new(&[], xml).audit(&[]).unattributed_tests, 5);
}

#[test]
fn ambiguous_and_unknown_names_are_kept() {
    let audit = |nameless: &str| {
        let xml = format!(
            "<testsuites><testsuite name='x.js'><testcase name='a'>{FAILED}</testcase></testsuite>
             <testcase name='nameless' classname='test' time='2'>{nameless}</testcase></testsuites>"
        );
        Reported::new(&["one/x.js", "two/x.js"], &xml).audit(&["one/x.js"])
    };
    let kept = |audit: &Audit| -> Vec<_> {
        audit.unattributed_failures.iter().map(|it| (it.file.clone(), it.candidates.len(), it.tests.len())).collect()
    };
    let passing = audit("");
    assert_eq!((passing.unattributed_tests, passing.reported_files), (2, 0));
    assert_eq!(kept(&passing), [("x.js".to_owned(), 2, 1)]);
    assert_eq!(kept(&audit(FAILED)), [("nameless".to_owned(), 0, 1), ("x.js".to_owned(), 2, 1)]);
}

#[test]
fn what_is_no_whole_report_is_an_error_that_says_why() {
    for (file, xml, why) in [
        ("r.xml", "", "no <testsuites>"),
        ("r.xml", "{ \"json\": true }", "no <testsuites>"),
        ("r.xml", "<testsuites><testsuite><testcase/>", "cut short"),
        ("r.xml", "<testsuites>\n<testcase></testsuites>", "line 2"),
        ("r.xml", &"<testsuite>".repeat(100_000), "nests over"),
        ("absent.xml", "", "absent.xml"),
    ] {
        let output = Reported::new(&["a.js"], xml).against(&plan_of(&["a.js"]), file);
        assert!(output.status == Some(2) && output.stderr.contains(why), "{output}");
    }
}
