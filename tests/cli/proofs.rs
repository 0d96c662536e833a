//! Runs the cases' own tests with the real runners: a `fails` must pass at base and fail at head, and a `skips` must
//! pass at head. Otherwise a case could hold ripple to something that is not so.
//!
//! `PROVE` names the cases to run: those whose `folder::name` contains it, or `all`. Without it, a few of each runner do.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use rayon::prelude::*;
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::installed::INSTALLED;
use crate::support::case::{Runner, fixtures};
use crate::support::{Case, Output, Repo};

/// Lines of `folder::name: packages`, for the cases whose tests need what `tests/runners` does not install.
const NEEDS_PACKAGES: &str = include_str!("../../fixtures/needs-packages.txt");

const SAMPLE_SEED: u64 = 1;
const SAMPLE_OF_EACH_RUNNER: usize = 2;

#[test]
fn the_cases_tests_pass_and_fail_as_their_headers_say() {
    let mut cases: Vec<_> = fixtures().map(|(name, text)| (name, Case::parse(&text))).collect();
    for line in NEEDS_PACKAGES.lines().filter(|line| !line.starts_with('#')) {
        let (name, packages) = line.split_once(": ").unwrap();
        cases.remove(cases.iter().position(|case| case.0 == name).unwrap_or_else(|| panic!("no case is {name}")));
        println!("{name} is not run: it needs {packages}");
    }
    for (name, case) in cases.extract_if(.., |(_, case)| case.runner == Runner::None) {
        assert!(case.fails.is_empty(), "{name}: `fails` needs a runner");
        println!("{name} is not run: it has no runner");
    }
    let chosen: Vec<_> = match std::env::var("PROVE") {
        Ok(filter) => cases.iter().filter(|(name, _)| filter == "all" || name.contains(&filter)).collect(),
        Err(_) => {
            // By hash, so that a new case seldom changes the sample.
            cases.sort_by_key(|(name, _)| xxh3_64_with_seed(name.as_bytes(), SAMPLE_SEED));
            let of = |runner| cases.iter().filter(move |(_, case)| case.runner == runner).take(SAMPLE_OF_EACH_RUNNER);
            [Runner::Vitest, Runner::Jest, Runner::Mocha, Runner::Node].into_iter().flat_map(of).collect()
        }
    };
    assert!(!chosen.is_empty(), "PROVE matches no case that can be run");
    let problems: Vec<_> = (chosen.par_iter())
        .flat_map_iter(|(name, case)| disproofs(case).into_iter().map(move |problem| format!("{name}: {problem}")))
        .inspect(|problem| println!("{problem}"))
        .collect();
    println!("{} cases were run", chosen.len());
    assert!(problems.is_empty(), "{}", problems.join("\n"));
}

#[test]
fn a_case_whose_tests_do_otherwise_is_disproved() {
    let case = Case::parse(
        "runner: node
fails: same.test.js, red.test.js
skips: broken.test.js
-- base: same.test.js --
-- base: red.test.js --
throw 1;
-- base: broken.test.js --
-- head: broken.test.js --
throw 1;
",
    );
    let expected = ["red.test.js fails at base", "same.test.js passes at head", "broken.test.js fails at head"];
    assert_eq!(disproofs(&case), expected);
}

/// Where the runner contradicts the headers.
fn disproofs(case: &Case) -> Vec<String> {
    let repo = Repo::empty();
    repo.link("../node_modules", INSTALLED.join("node_modules").to_str().unwrap());
    case.commit_base(&repo);
    let mut problems: Vec<_> = failing(case, &repo).iter().map(|test| format!("{test} fails at base")).collect();
    case.commit_head(&repo);
    let at_head = failing(case, &repo);
    let passing = case.fails.iter().filter(|test| !at_head.contains(test.as_str()));
    problems.extend(passing.map(|test| format!("{test} passes at head")));
    let broken = case.skips.iter().filter(|test| at_head.contains(test.as_str()));
    problems.extend(broken.map(|test| format!("{test} fails at head")));
    problems
}

/// Of the tests that the headers name and the work tree has, those that fail.
fn failing<'c>(case: &'c Case, repo: &Repo) -> BTreeSet<&'c str> {
    link_workspaces(case, repo);
    let run = |program: &str, args: &[&str]| Output::of(repo.command(program).args(args).env("CI", "true"));
    let installed = |name: &str| format!("{}/node_modules/.bin/{name}", INSTALLED.display());
    let tests = || case.tests().filter(|test| repo.path(test).exists());
    let one_by_one = |program: &str, flags: &[&str]| {
        // tsx forgives what Node.js does not, such as a JSON import without its attribute.
        let is_compiled = |path: &str| [".ts", ".tsx", ".mts", ".cts", ".jsx"].iter().any(|it| path.ends_with(it));
        let loader: &[&str] = if case.paths().any(is_compiled) { &["--import=tsx"] } else { &[] };
        let fails = |test: &&str| run(program, &[loader, flags, &[test]].concat()).status != Some(0);
        tests().filter(fails).collect()
    };
    let together = |program: &str, flags: &[&str]| {
        let report = repo.path("").with_file_name("report.json");
        let output = run(program, &[flags, &[&format!("--outputFile={}", report.display())]].concat());
        let passed = passed_in(&report).unwrap_or_else(|| {
            println!("{program} wrote no report\n{output}");
            Vec::new()
        });
        _ = fs::remove_file(report);
        tests().filter(|test| !passed.iter().any(|file| Path::new(file) == repo.path(test))).collect()
    };
    match case.runner {
        Runner::Vitest => together(&installed("vitest"), &["run", "--globals", "--reporter=json"]),
        Runner::Jest => together(&installed("jest"), &["--json", "--runInBand", "--no-cache"]),
        Runner::Mocha => one_by_one(&installed("mocha"), &[]),
        Runner::Node => one_by_one("node", &["--test"]),
        Runner::None => panic!("the case has no runner"),
    }
}

/// The files that ran a test and passed, by a report in Jest's JSON format.
fn passed_in(report: &Path) -> Option<Vec<String>> {
    let report: Value = serde_json::from_slice(&fs::read(report).ok()?).ok()?;
    let has_passed = |file: &&Value| file["status"] == "passed" && file["assertionResults"].get(0).is_some();
    report["testResults"]
        .as_array()?
        .iter()
        .filter(has_passed)
        .map(|file| Some(file["name"].as_str()?.into()))
        .collect()
}

/// Links each workspace into `node_modules`, as an install would.
fn link_workspaces(case: &Case, repo: &Repo) {
    for folder in case.paths().filter_map(|path| path.strip_suffix("/package.json")) {
        let text = fs::read_to_string(repo.path(folder).join("package.json")).unwrap_or_default();
        let manifest: Value = serde_json::from_str(text.trim_start_matches('\u{FEFF}')).unwrap_or_default();
        let Some(name) = manifest["name"].as_str() else { continue };
        let link = format!("node_modules/{name}");
        if !folder.contains("node_modules") && repo.path(&link).symlink_metadata().is_err() {
            repo.link(&link, repo.path(folder).to_str().unwrap());
        }
    }
}
