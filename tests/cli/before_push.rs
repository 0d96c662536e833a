//! Bare `affected`, `why` and `run` wherever a developer types them, and as a hook. None writes objects or an index.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;

use crate::shop::{NODE, SUMS, logging, read, shop};
use crate::support::{Output, Repo};
use crate::team::Team;

/// Every file of a git directory, but ripple's cache.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read =
        |path: PathBuf| if path.is_dir() { contents(&path) } else { [(path.clone(), fs::read(path).unwrap())].into() };
    paths.filter(|path| !path.ends_with("ripple")).flat_map(read).collect()
}

/// Makes an unstaged and an untracked change in the work tree at `root`, and gives the commands' transcript.
fn check_from_a_subfolder(repo: &Repo, root: &str) -> String {
    repo.write(&format!("{root}/src/sums.js"), SUMS.replace("a / 5", "a * 0.2"));
    repo.write(&format!("{root}/src/new.test.js"), read(repo, "src/total.test.js").replace("'total", "'new"));
    let before = contents(&repo.path(".git"));
    let ripple =
        |args: &[&str]| logging(repo, repo.ripple_command().current_dir(repo.path(root).join("src")).args(args));
    let transcript = [&["affected"][..], &["why", "i.test.js"], &["why", "src/total.test.js"]];
    let transcript = transcript.map(|args| ripple(args).0.to_string()).join("\n");
    let (output, ran) = ripple(&["run"]);
    assert_eq!((output.status, &*ran), (Some(0), "i new"), "{output}");
    assert!(before == contents(&repo.path(".git")), "the git directory changed");
    transcript
}

#[test]
fn a_subfolder_and_a_linked_worktree_give_the_same_answers() {
    let repo = shop(&NODE);
    repo.git(&["worktree", "add", "--quiet", "../linked"]);
    let linked = check_from_a_subfolder(&repo, "../linked");
    assert_eq!(repo.ripple(&["affected"]).stdout, "", "the main work tree has no change");
    assert_eq!(check_from_a_subfolder(&repo, "."), linked);
    assert_snapshot!(linked);
}

#[test]
fn a_pre_push_hook_in_a_linked_worktree_stops_a_push_that_breaks_a_test() {
    let repo = shop(&NODE);
    repo.git(&["init", "--quiet", "--bare", "../remote"]);
    repo.git(&["worktree", "add", "--quiet", "../linked"]);
    let ripple = env!("CARGO_BIN_EXE_ripple");
    let hook =
        format!("#!/bin/sh\nset -e\n'{ripple}' affected\n'{ripple}' why src/i.test.js\ncd src\n'{ripple}' run\n");
    repo.write(".git/hooks/pre-push", hook);
    fs::set_permissions(repo.path(".git/hooks/pre-push"), fs::Permissions::from_mode(0o755)).unwrap();
    let push = |tax: &str| -> (Output, String) {
        repo.write("../linked/src/sums.js", SUMS.replace("a / 5", tax));
        repo.git(&["-C", "../linked", "commit", "--quiet", "--all", "--message", "edit"]);
        let before = contents(&repo.path(".git"));
        let pushed = logging(&repo, repo.command("git").args(["-C", "../linked", "push", "../remote", "HEAD"]));
        assert!(before == contents(&repo.path(".git")), "the git directory changed");
        pushed
    };
    for (tax, status) in [("a / 4", 1), ("a * 0.2", 0)] {
        let (output, ran) = push(tax);
        assert_eq!((output.status, &*ran), (Some(status), "i"), "{output}");
        assert!(output.stdout.starts_with("src/i.test.js\n"), "{output}");
    }
}

/// The shop with `main` on a remote, this hook, and a commit on `topic` that gives `tax` this body.
fn hooked(hook: &str, tax: &str) -> Team {
    let team = Team(shop(&NODE));
    team.shell("git init -q --bare ../remote && git remote add origin ../remote && git push -q origin main");
    team.write(".git/hooks/pre-push", format!("#!/bin/sh\nexport RAN=$LOG\n{hook}\n"));
    fs::set_permissions(team.path(".git/hooks/pre-push"), fs::Permissions::from_mode(0o755)).unwrap();
    team.edit("src/sums.js", "a / 5", tax);
    team.commit("edit");
    team
}

#[test]
fn a_push_is_refused_where_the_working_tree_would_hide_its_failure() {
    for hook in ["exec ripple run", "cat | env -u GIT_EXEC_PATH ripple run --pre-push"] {
        let team = hooked(hook, "a / 4");
        team.edit("src/sums.js", "a / 4", "a / 5");
        let (output, ran) = team.shell("git push origin topic");
        assert!(output.status == Some(1) && ran.is_empty() && output.stderr.contains("git stash"));
        let (output, ran) = team.shell("git stash -q; git switch -q main; git push origin topic");
        assert!(output.status == Some(1) && ran.is_empty() && output.stderr.contains("check out topic"));
    }
}

#[test]
fn a_push_is_tested_despite_edits_that_its_tests_do_not_reach() {
    let team = hooked("ripple run", "a * 0.2");
    team.edit("src/sums.js", "a + b", "a - b");
    team.write("notes.txt", "");
    assert_eq!(team.outcome("git push origin topic"), (0, "i".into()));
    assert_eq!(team.outcome("git tag -a -m one v1 main && git push origin v1 :topic"), (0, String::new()));
}

#[test]
fn the_default_branch_is_tested_from_what_the_remote_has_or_else_wholly() {
    let team = hooked("ripple run", "a / 4");
    team.shell("git branch -M main && git remote remove origin && git init -q --bare ../empty");
    assert_eq!(team.outcome("git push ../remote main"), (1, "i".into()));
    let (status, ran) = team.outcome("git push ../empty main");
    assert_eq!((status, ran.lines().count()), (1, 3));
}

#[test]
fn stdin_is_not_waited_on_outside_a_push() {
    let team = hooked("", "a / 4");
    for as_git in [&[][..], &[("GIT_EXEC_PATH", "/"), ("GIT_PREFIX", "")]] {
        let mut command = team.ripple_command();
        command.args(["run", "--dry-run"]).envs(as_git.iter().copied());
        let (open, _never_closed) = std::io::pipe().unwrap();
        assert_eq!(Output::of(command.stdin(open)).stdout, ".$ node --test ./src/i.test.js\n");
    }
    assert_eq!(team.outcome("echo nonsense | ripple run --pre-push").0, 2);
}
