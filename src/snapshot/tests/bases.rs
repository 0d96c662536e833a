//! The default base, at a desk and in CI.

use super::*;
use crate::snapshot::ci::{Ci, Target};

/// `topic` left `main` at the commit named fork, and both went on.
const FORKED: &str = "save root; save fork; git branch topic; save later; git checkout -q topic; save a; save b";

/// The subject of the default base.
fn base(scratch: &Scratch, ci: &Ci) -> Result<String> {
    let repository = scratch.open();
    let (commit, _) = repository.default_base(repository.resolve("HEAD")?, ci)?;
    Ok(scratch.sh(&format!("git log -1 --format=%s {commit}")))
}

fn ci(target: Target) -> Ci {
    Ci { is_running: true, target: Some(target) }
}

#[test]
fn the_base_is_the_merge_base_with_the_default_branch() {
    assert_eq!(base(&Scratch::new(FORKED), &Ci::default()).unwrap(), "fork");
    let unusual = Scratch::new(&format!("{FORKED}; git branch -m main stable"));
    assert!(refusal(base(&unusual, &Ci::default())).contains("no default branch"));
}

#[test]
fn the_remotes_default_branch_wins_over_a_local_one() {
    let origin = Scratch::new(&format!("{FORKED}; git branch -m main stable; git checkout -q stable"));
    let clone = origin.cloned("");
    clone.sh("git checkout -q topic; git branch main HEAD~1");
    assert_eq!(base(&clone, &Ci::default()).unwrap(), "fork");
}

#[test]
fn in_ci_a_base_that_is_the_head_is_refused() {
    let scratch = Scratch::new("save one");
    assert_eq!(base(&scratch, &Ci::default()).unwrap(), "one");
    assert!(refusal(base(&scratch, &Ci { is_running: true, target: None })).contains("head commit itself"));
}

#[test]
fn a_shallow_clone_gets_the_fetch_that_makes_it_work() {
    let origin = Scratch::new(FORKED);
    let fork = Target::Commit { id: origin.sh("git rev-parse main~1"), source: "the base" };
    for (options, target) in [
        ("--depth=1", Target::Branch("main".to_owned())),
        ("--depth=1 --no-single-branch", Target::Branch("main".to_owned())),
        ("--depth=1", fork),
    ] {
        let (clone, ci) = (origin.cloned(options), ci(target));
        assert!(refusal(base(&clone, &ci)).contains("shallow clone"));
        clone.follow(base(&clone, &ci));
        assert_eq!(base(&clone, &ci).unwrap(), "fork");
    }
    for revision in ["HEAD^1", "HEAD~2", "origin/main"] {
        let clone = origin.cloned("--depth=1");
        clone.follow(clone.open().resolve(revision));
        assert!(clone.open().resolve(revision).is_ok());
    }
}

#[test]
fn a_pull_requests_merge_commit_needs_only_its_first_parent() {
    let origin = Scratch::new(&format!("{FORKED}; git checkout -q -b trial main; git merge -q --no-ff -m merge topic"));
    let ci = ci(Target::PullRequest { branch: "main".to_owned(), merge: origin.sh("git rev-parse HEAD") });
    assert_eq!(base(&origin.cloned("--depth=2"), &ci).unwrap(), "later");
}

#[test]
fn a_range_names_both_sides_as_it_does_for_git_diff() {
    let scratch = Scratch::new(FORKED);
    let sides = |base| {
        let comparison = scratch.open().compare(base, &Head::WorkingTree).unwrap();
        let subject = |commit: CommitId| scratch.sh(&format!("git log -1 --format=%s {commit}"));
        format!("{} {}", subject(comparison.base_commit), comparison.head_commit.map(subject).unwrap_or_default())
    };
    let ranges = ["main...topic~1", "main...", "...main", "main..topic"].map(Base::Revision);
    assert_eq!(ranges.map(sides), ["fork a", "fork b", "fork later", "later b"]);
    assert_eq!(sides(Base::Target("refs/heads/main")), "fork ");
    assert!(refusal(scratch.open().resolve("main...topic")).contains("only --base takes a range"));
}
