//! Bare `affected`, `why` and `run` wherever a developer types them. None writes objects or an index.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use insta::assert_snapshot;

use crate::shop::{NODE, SUMS, logging, read, shop};
use crate::support::{Output, Repo};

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
    let (output, ran) = ripple(&["run"]);
    assert_eq!((output.status, &*ran), (Some(0), "i new"), "{output}");
    let transcript = [&["affected"][..], &["why", "i.test.js"], &["why", "src/total.test.js"]];
    let transcript = transcript.map(|args| ripple(args).0.to_string()).join("\n");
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
