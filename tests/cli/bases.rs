//! Which two commits are compared, and what is said of that.

use serde_json::json;

use crate::shop::{NODE, edited_shop, shop};
use crate::support::{Output, Repo};

const SELECTED: &str = "src/[id].test.js\nsrc/total.test.js\n";

/// `topic` has an edit and then a harmless commit, and `next` has gone on from the edit.
fn stacked() -> Repo {
    let repo = edited_shop();
    repo.git(&["switch", "--quiet", "--create", "next"]);
    repo.write("src/next.test.js", "");
    repo.commit("go on");
    repo.git(&["switch", "--quiet", "topic"]);
    repo.write("README.md", "");
    repo.commit("harmless");
    repo
}

#[test]
fn a_merge_queue_plans_for_the_entries_before_this_one_too() {
    let repo = stacked();
    let group = json!({ "base_sha": repo.git(&["rev-parse", "HEAD~1"]), "base_ref": "refs/heads/main" });
    repo.write("../event.json", json!({ "merge_group": group }).to_string());
    let output = Output::of(repo.ripple_command().arg("affected").env("GITHUB_EVENT_PATH", "../event.json"));
    assert_eq!(output.stdout, SELECTED);
}

#[test]
fn a_target_or_a_range_gives_the_merge_base_and_the_base_is_named() {
    let repo = stacked();
    let base = format!("base {} (from next)\n", &repo.git(&["rev-parse", "HEAD~1"])[..10]);
    for output in [
        repo.ripple(&["affected", "--target", "next"]),
        repo.ripple(&["affected", "--base", "next...HEAD"]),
        Output::of(repo.ripple_command().arg("affected").env("CHANGE_TARGET", "next")),
        Output::of(repo.ripple_command().args(["affected", "--target", "next"]).env("CHANGE_TARGET", "main")),
    ] {
        assert!(output.status == Some(0) && output.stdout.is_empty() && output.stderr.starts_with(&base), "{output}");
    }
    assert_eq!(repo.ripple(&["affected", "--base", "main...next~1"]).stdout, SELECTED);
}

#[test]
fn a_range_that_cannot_be_read_gets_a_hint_that_can_be_followed() {
    let repo = stacked();
    let absent = repo.ripple(&["affected", "--base", "origin/gone...HEAD"]);
    assert!(absent.status == Some(2) && absent.stderr.contains("+refs/heads/gone:") && !absent.stderr.contains("..."));
    assert_eq!(repo.ripple(&["affected", "--base", "main...next", "--head", "topic"]).status, Some(2));
}

#[test]
fn a_base_that_is_the_head_is_said_to_be() {
    let repo = shop(&NODE);
    for (command, words) in [("affected", "is HEAD itself"), ("run", "is HEAD itself"), ("plan", "is the head itself")]
    {
        assert!(repo.ripple(&[command]).stderr.contains(&format!("(from main) {words}")), "{command}");
    }
}
