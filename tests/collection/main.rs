//! Generates projects for the five runners that ripple reads, and asks each real runner what it collects: ripple
//! must know every such file as a test.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `COLLECTION_SEED` | The first seed. Each project has the next, and the runners take turns. |
//! | `COLLECTION_PROJECTS` | How many projects are generated. |
//! | `COLLECTION_BINARY` | The absolute path of a ripple to test instead of the one that was built. |
#![cfg(unix)]

mod generate;
#[path = "../runners/installed.rs"]
mod installed;
mod runners;
#[allow(dead_code, unused_imports)]
#[path = "../support/mod.rs"]
mod support;

use std::collections::BTreeSet;
use std::{env, fs};

use generate::Project;
use installed::INSTALLED;
use support::{Output, Repo};

fn setting(name: &str, default: u64) -> u64 {
    env::var(format!("COLLECTION_{name}")).map_or(default, |value| value.parse().expect("a number"))
}

/// The project's scripts that its runner lists or loads.
fn collected(repo: &Repo, project: &Project) -> BTreeSet<String> {
    let (log, installed) = (repo.path("../collected"), INSTALLED.join("node_modules"));
    std::os::unix::fs::symlink(&installed, repo.path("../node_modules")).unwrap();
    let path = format!("{}:{}", installed.join(".bin").display(), env::var("PATH").unwrap());
    let output = Output::of(repo.command("sh").args(["-c", &project.listing]).env("PATH", path).env("COLLECTED", &log));
    let said = output.stdout + &fs::read_to_string(log).unwrap_or_default();
    let listed: BTreeSet<_> = said.split(['\n', '"']).filter_map(|it| fs::canonicalize(repo.path(it)).ok()).collect();
    project.scripts.iter().filter(|script| listed.contains(&repo.path(script))).cloned().collect()
}

/// Every test that ripple knows: to a commit without files, all are new.
fn known(repo: &Repo) -> BTreeSet<String> {
    let mut ripple = env::var("COLLECTION_BINARY").map_or_else(|_| repo.ripple_command(), |it| repo.command(&it));
    let output = Output::of(ripple.args(["affected", "--base", "HEAD~1", "--head", "HEAD"]));
    assert_eq!(output.status, Some(0), "{output}");
    output.stdout.lines().map(String::from).collect()
}

#[test]
fn every_file_that_a_runner_collects_is_a_test() {
    let (first, count) = (setting("SEED", 0), setting("PROJECTS", 20));
    let (mut with_tests, mut exact, mut files, mut misses) = (0, 0, 0, 0);
    for seed in first..first + count {
        let project = generate::project(seed);
        let repo = Repo::empty();
        repo.commit("nothing");
        project.write(&repo);
        repo.commit("everything");
        let (known, collected) = (known(&repo), collected(&repo, &project));
        with_tests += u64::from(!collected.is_empty());
        exact += u64::from(!collected.is_empty() && known == collected);
        files += collected.len();
        if !collected.is_subset(&known) {
            misses += 1;
            println!("Seed {seed} misses {:?}\n{project}", collected.difference(&known).collect::<Vec<_>>());
        }
    }
    println!("{count} projects, {with_tests} with tests ({files} files), {exact} of them exact, {misses} with a miss");
    assert_eq!(misses, 0, "a runner collects a file that ripple does not know");
    assert!(with_tests * 2 >= count, "too few runners collected anything to prove much");
}
