//! The working tree and the index.

use super::*;

const NOTHING: [&str; 0] = [];

fn working(scratch: &Scratch) -> Vec<String> {
    scratch.changes("HEAD", Head::WorkingTree)
}

#[test]
fn the_working_tree_has_staged_unstaged_and_untracked_files_and_the_index_only_staged_ones() {
    let scratch = Scratch::new(
        "for f in staged edited gone touched kept.log; do echo 1 >$f; done; save one; echo '*.log' >.git/info/exclude
        echo 2 >staged; git add staged; echo 3 >staged; echo 2 >edited; rm gone; touch touched; echo 2 >kept.log
        mkdir -p new/deep empty; echo 1 >new/deep/file; echo 1 >new/x.log; echo 1 >meant; git add -N meant; mkfifo pipe",
    );
    let before = files_under(&scratch.path(".git"));
    assert_eq!(working(&scratch), ["edited=2", "-gone", "kept.log=2", "+meant=1", "+new/deep/file=1", "staged=3"]);
    assert_eq!(scratch.changes("HEAD", Head::Staged), ["staged=2"]);
    assert!(files_under(&scratch.path(".git")) == before, "the repository was written to");
}

#[test]
fn a_subfolder_sees_the_whole_working_tree() {
    let scratch = Scratch::new("mkdir d; echo 1 >d/a; save one; echo 1 >b");
    let repository = Repository::open(Some(&scratch.path("d"))).unwrap();
    assert_eq!(describe(&repository.compare(Base::Revision("HEAD"), &Head::WorkingTree).unwrap()), ["+b=1"]);
}

#[test]
fn an_edit_as_recent_as_the_index_is_seen_though_its_stat_data_match() {
    let scratch = Scratch::new(
        "git config core.trustCtime false; echo 1 >a; touch -t 202001010000 a; save one
        echo 2 >a; touch -t 202001010000 a .git/index",
    );
    assert_eq!(working(&scratch), ["a=2"]);
}

#[test]
fn line_ends_are_converted_as_git_would() {
    let scratch = Scratch::new(
        r"git config core.safecrlf true; printf '*.ts text\n' >.gitattributes; for f in a.ts b.ts c.bin; do echo 1 >$f; done
        save one; printf '1\r\n' >a.ts; printf '2\r\n' >b.ts; printf '1\r\n' >c.bin",
    );
    assert_eq!(working(&scratch), ["b.ts=2", "c.bin=1\r"]);
    scratch.sh("git config core.autocrlf true");
    assert_eq!(working(&scratch), ["b.ts=2"]);
}

#[test]
fn nothing_that_the_repository_configures_is_run() {
    let scratch = Scratch::new(
        "echo '* filter=x' >.gitattributes; echo 1 >a; save one; echo 2 >a; git config filter.x.required true
        for key in filter.x.clean filter.x.process core.fsmonitor; do git config $key \"touch '$PWD/ran'\"; done",
    );
    assert_eq!(working(&scratch), ["a=2"]);
    assert!(!scratch.path("ran").exists());
}

#[test]
fn a_conflict_is_read_from_disk_and_cannot_be_staged() {
    let scratch = Scratch::new(
        "echo 1 >a; save one; git checkout -q -b side; echo 2 >a; save two; git checkout -q main; echo 3 >a; save three
        git merge -q side || echo 4 >a",
    );
    assert_eq!(working(&scratch), ["a=4"]);
    assert!(refusal(scratch.open().compare(Base::Revision("HEAD"), &Head::Staged)).contains("merge conflict"));
}

#[test]
fn files_outside_a_sparse_checkout_are_not_deleted() {
    for option in ["--sparse-index", "--no-sparse-index"] {
        let scratch = Scratch::new("mkdir -p in out/deep; echo 1 >in/a; echo 1 >out/b; echo 1 >out/deep/c; save one");
        scratch.sh(&format!("git sparse-checkout set --cone {option} in; echo 2 >in/a"));
        assert_eq!(working(&scratch), ["in/a=2"]);
        assert_eq!(scratch.changes("HEAD", Head::Staged), NOTHING);
        scratch.sh("mkdir out; echo 2 >out/b; echo 1 >out/new");
        assert_eq!(working(&scratch), ["in/a=2", "out/b=2", "+out/new=1"], "{option}");
    }
}

#[test]
fn an_edit_that_git_was_told_to_overlook_counts() {
    let scratch = Scratch::new("echo 1 >a; save one; git update-index --assume-unchanged a --split-index; echo 22 >a");
    assert_eq!(working(&scratch), ["a=22"]);
}

#[test]
fn links_are_never_followed() {
    let outside = Scratch::empty("echo secret >a");
    let target = outside.0.path().display();
    let scratch = Scratch::new(&format!("mkdir d; echo 1 >d/a; echo 1 >f; save one; rm -r d f; ln -s {target} d"));
    scratch.sh("ln -s d/a f; ln -s loop loop");
    assert_eq!(working(&scratch), [&format!("+d={target}"), "-d/a", "f=d/a", "+loop=loop"]);
}

#[test]
fn a_file_and_a_folder_can_swap() {
    let scratch = Scratch::new("mkdir d; echo 1 >d/a; echo 1 >f; save one; rm -r d f; echo 2 >d; mkdir f; echo 2 >f/b");
    assert_eq!(working(&scratch), ["+d=2", "-d/a", "-f", "+f/b=2"]);
}

#[test]
fn a_mode_counts_where_git_trusts_it() {
    let scratch = Scratch::new("echo 1 >a; save one; chmod +x a");
    assert_eq!(working(&scratch), ["a=1"]);
    scratch.sh("git config core.fileMode false");
    assert_eq!(working(&scratch), NOTHING);
}

#[test]
fn a_submodule_changes_with_its_commit_or_its_files() {
    let scratch = Scratch::new("git init -q sub; (cd sub; echo 1 >a; save one); save one");
    assert_eq!(working(&scratch), NOTHING);
    scratch.sh("echo 2 >sub/a");
    assert_eq!(working(&scratch), ["sub="]);
    scratch.sh("cd sub; save two");
    assert_eq!(working(&scratch), ["sub="]);
    scratch.sh("rm -rf sub; mkdir sub");
    assert_eq!(working(&scratch), NOTHING);
}

#[test]
fn a_file_that_changes_after_it_was_hashed_is_not_read_under_the_old_id() {
    let scratch = Scratch::new("save one; echo 1 >a");
    let head = scratch.open().compare(Base::Revision("HEAD"), &Head::WorkingTree).unwrap().head;
    scratch.sh("echo 2 >a");
    assert!(refusal(head.read(head.find("a").unwrap())).contains("changed while"));
}

#[test]
#[cfg(target_os = "linux")]
fn names_that_are_not_utf_8_are_read_from_disk() {
    let scratch = Scratch::new(r#"echo 1 >"$(printf 'a\350')"; save one; echo 2 >"$(printf 'a\351')""#);
    assert_eq!(working(&scratch), ["+a\u{FFFD}E9=2"]);
}
