//! What `ripple plan` writes: `--out-dir`, and GitHub's outputs and summary.

use insta::assert_snapshot;

use crate::shop::{NODE, edited_shop, plan, read, shop};
use crate::support::{Output, Repo};

fn listing(repo: &Repo) -> String {
    let entries = std::fs::read_dir(repo.path("../out")).unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names.join(" ")
}

/// The outputs and the summary.
fn on_github(repo: &Repo, args: &[&str]) -> (String, String) {
    repo.write("../outputs", "earlier=kept\n");
    repo.write("../summary", "");
    let files = [("GITHUB_OUTPUT", "../outputs"), ("GITHUB_STEP_SUMMARY", "../summary")];
    let output = Output::of(repo.ripple_command().envs(files).arg("plan").args(args));
    assert_eq!(output.status, Some(0), "{output}");
    (read(repo, "../outputs"), read(repo, "../summary"))
}

#[test]
fn the_folder_holds_the_lists_of_the_latest_plan_alone() {
    let repo = edited_shop();
    repo.write("../out/shard-notes.txt", "not ripple's");
    let output = repo.ripple(&["plan", "--out-dir", "../out", "--shards", "2"]);
    assert_eq!(listing(&repo), "plan.json shard-1.txt shard-2.txt shard-notes.txt unit.txt");
    assert_eq!(read(&repo, "../out/plan.json"), output.stdout);
    assert_eq!(read(&repo, "../out/unit.txt"), "src/[id].test.js\nsrc/total.test.js\n");
    assert_eq!(read(&repo, "../out/shard-1.txt"), "src/[id].test.js\n");

    plan(&repo, &["--out-dir", "../out", "--base", "HEAD", "--shards", "2"]);
    assert_eq!(listing(&repo), "plan.json shard-notes.txt", "an empty selection has no list");
    repo.write(".nvmrc", "24\n");
    repo.commit("upgrade");
    plan(&repo, &["--out-dir", "../out"]);
    assert_eq!(listing(&repo), "plan.json shard-notes.txt", "nor has running everything");
}

#[test]
fn no_failure_leaves_a_plan() {
    let repo = edited_shop();
    let failures = [
        ("--base absent --out-dir ../out", ""),
        ("--budget 0 --out-dir ../out", ""),
        ("--timings absent.xml --out-dir ../out", ""),
        ("--repo absent --out-dir ../out", ""),
        ("--misspelt --out-dir ../out", ""),
        ("--shards 0 --out-dir=../out", ""),
        ("--out-dir ../out", "absent/outputs"),
    ];
    for (args, outputs) in failures {
        plan(&repo, &["--out-dir", "../out", "--shards", "2"]);
        let output = Output::of(repo.ripple_command().env("GITHUB_OUTPUT", outputs).arg("plan").args(args.split(' ')));
        assert_eq!((output.status, &*output.stdout, &*listing(&repo)), (Some(2), "", ""), "{args}: {output}");
    }
}

#[test]
fn github_gets_a_matrix_of_shard_numbers_and_a_gate_for_an_empty_one() {
    let repo = edited_shop();
    assert_snapshot!([&["--shards", "3"], &["--base", "HEAD"]].map(|args| on_github(&repo, args).0).join("\n"));
}

#[test]
#[cfg(unix)]
fn the_summary_says_what_runs_and_why_and_keeps_names_as_text() {
    let repo = shop(&NODE);
    crate::shop::edit_total(&repo, "b + a");
    repo.write("src/`<img src=x>.js", "export function spare() {}\n");
    repo.write("notes\n# @team [a](b).txt", "");
    repo.commit("edit");
    assert_snapshot!(on_github(&repo, &[]).1);
}
