//! `ripple audit`

use insta::assert_snapshot;

use crate::shop::{edited_shop, plan, read, write_report};
use crate::support::{Output, Repo};

fn planned() -> Repo {
    let repo = edited_shop();
    plan(&repo, &["--out-dir", ".."]);
    repo
}

fn audit(repo: &Repo, args: &[&str]) -> Output {
    repo.ripple(&[&["audit", "--plan", "../plan.json", "../junit.xml"], args].concat())
}

#[test]
fn a_selected_failure_is_no_miss() {
    let repo = planned();
    write_report(&repo, [1, 6, 1], &["total"]);
    assert_snapshot!(audit(&repo, &[]));
}

#[test]
fn a_missed_failure_fails_the_audit() {
    let repo = planned();
    write_report(&repo, [1, 6, 1], &["i", "total"]);
    assert_snapshot!(format!("{}\n{}", audit(&repo, &[]), audit(&repo, &["--json"])));
}

#[test]
fn a_partial_report_is_noted_and_an_empty_one_is_no_answer() {
    let repo = planned();
    let with = |xml: &str| {
        repo.write("../junit.xml", xml);
        audit(&repo, &[]).to_string()
    };
    let partial = with("<testsuite name='src/total.test.js'><testcase name='a'/></testsuite>");
    let nameless = with("<testsuites><testcase name='a'><failure/></testcase></testsuites>");
    assert_snapshot!([partial, nameless, with("<testsuites/>")].join("\n"));
}

#[test]
fn a_plan_may_have_a_byte_order_mark_and_unknown_fields_but_no_newer_schema() {
    let repo = planned();
    write_report(&repo, [1, 1, 1], &[]);
    let text = read(&repo, "../plan.json");
    repo.write("../plan.json", text.replacen('{', "\u{feff}{ \"later\": 1,", 1));
    assert_eq!(audit(&repo, &[]).status, Some(0));
    repo.write("../plan.json", text.replace("\"schemaVersion\": 1", "\"schemaVersion\": 2"));
    assert_snapshot!(audit(&repo, &[]));
}

#[test]
fn a_closed_pipe_does_not_hide_a_miss() {
    let repo = planned();
    write_report(&repo, [1, 1, 1], &["i"]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = repo.ripple_command();
    command.args(["audit", "--plan", "../plan.json", "../junit.xml"]).stdout(writer);
    assert_eq!(Output::of(&mut command).status, Some(1));
}
