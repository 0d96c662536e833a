//! Opening repositories and reading their commits.

use super::*;

const TWO_COMMITS: &str = "mkdir d e; echo 1 >a; echo 1 >d/b; echo 1 >e/c; echo 1 >f; save one
    echo 2 >d/b; rm -r e f; echo 2 >e; mkdir f; echo 2 >f/g; echo 2 >d.x; save two";
const CHANGES: [&str; 6] = ["+d.x=2", "d/b=2", "+e=2", "-e/c", "-f", "+f/g=2"];

#[test]
fn a_near_snapshot_equals_one_read_whole() {
    let scratch = Scratch::new(TWO_COMMITS);
    assert_eq!(scratch.changes("HEAD~1", revision("HEAD")), CHANGES);
    let repository = scratch.open();
    let near = repository.compare(Base::Revision("HEAD~1"), &revision("HEAD")).unwrap().head;
    let whole = repository.snapshot(repository.resolve("HEAD").unwrap()).unwrap();
    assert!(near.has_same_paths(&whole) && near.changes_since(&whole).is_empty());
}

#[test]
fn subfolders_linked_worktrees_and_bare_clones_open() {
    let scratch = Scratch::new(TWO_COMMITS);
    scratch.sh("git worktree add -q linked; git clone -q --bare . bare.git");
    let open = |path| Repository::open(Some(&scratch.path(path))).unwrap();
    for path in ["d", "linked/d", "bare.git"] {
        assert_eq!(describe(&open(path).compare(Base::Revision("HEAD~1"), &revision("HEAD")).unwrap()), CHANGES);
    }
    for path in ["linked/d", "bare.git"] {
        assert_eq!(describe(&open(path).compare(Base::Revision("HEAD~1"), &Head::WorkingTree).unwrap()), CHANGES);
    }
    assert_eq!(open("linked/d").common_dir(), open("d").common_dir());
    assert!(refusal(open("bare.git").compare(Base::Revision("HEAD"), &Head::Staged)).contains("bare"));
}

#[test]
fn what_is_no_repository_or_commit_is_refused() {
    let scratch = Scratch::new("");
    assert!(refusal(Repository::open(Some(&scratch.path("absent")))).contains("--repo"));
    assert!(refusal(scratch.open().compare(Base::Default, &Head::WorkingTree)).contains("no commits yet"));
    scratch.sh("save one; git tag -a -m tag v1");
    let repository = scratch.open();
    assert_eq!(repository.resolve("v1").unwrap().to_string(), scratch.sh("git rev-parse HEAD"));
    assert!(refusal(repository.resolve("mian")).starts_with("unknown revision \"mian\""));
    assert!(refusal(repository.resolve("HEAD~1")).contains("shorter"));
    assert!(refusal(repository.resolve("HEAD^{tree}")).contains("not a commit"));
}

#[test]
fn sha_256_repositories_work() {
    let scratch = Scratch::empty(&format!("git init -q --object-format=sha256; {TWO_COMMITS}"));
    assert_eq!(scratch.changes("HEAD~1", revision("HEAD")), CHANGES);
    scratch.sh("touch a; echo 3 >e");
    assert_eq!(scratch.changes("HEAD", Head::WorkingTree), ["e=3"]);
}

#[test]
fn reftable_is_refused_by_name_but_commit_ids_work() {
    // Declared by hand, since git before 2.45 cannot make one.
    let scratch = Scratch::new(TWO_COMMITS);
    let (base, head) = (scratch.sh("git rev-parse HEAD~1"), scratch.sh("git rev-parse HEAD"));
    scratch.sh("git config core.repositoryFormatVersion 1; git config extensions.refStorage reftable
        rm -r .git/refs/heads; touch .git/refs/heads; echo 'ref: refs/heads/.invalid' >.git/HEAD");
    assert!(refusal(scratch.open().resolve("HEAD")).contains("reftable"));
    assert!(refusal(scratch.open().compare(Base::Default, &revision(&head))).contains("reftable"));
    assert_eq!(scratch.changes(&base, revision(&head)), CHANGES);
}

#[test]
fn a_mode_and_a_submodule_pointer_are_changes() {
    let scratch = Scratch::new(
        "echo 1 >a; save one; point() { git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),sub; }
        point; git commit -qm two; point; git update-index --chmod=+x a; git commit -qm three",
    );
    assert_eq!(scratch.changes("HEAD~1", revision("HEAD")), ["a=1", "sub="]);
}

#[test]
fn a_partial_clone_names_the_fetch_for_an_absent_blob() {
    let origin = Scratch::new(TWO_COMMITS);
    let clone = origin.cloned("--filter=blob:none --no-checkout");
    let head = || clone.open().compare(Base::Revision("HEAD"), &revision("HEAD")).unwrap().head;
    let file = head().find("a").unwrap();
    assert!(refusal(head().size(file)).contains("partial clone"));
    clone.follow(head().read(file));
    assert_eq!(head().read(file).unwrap(), b"1\n");
}

/// Commits empty files of these names, given in Latin-1 and separated by `|`, without git's checks.
fn with_tree(names: &str) -> Result<Comparison> {
    let scratch = Scratch::new("save one");
    let blob = gix::ObjectId::empty_blob(gix::hash::Kind::Sha1);
    let names = names.split('|').map(|name| name.chars().map(|character| character as u8).collect::<Vec<_>>());
    let tree: Vec<u8> = names.flat_map(|name| [b"100644 ", &name[..], b"\0", blob.as_bytes()].concat()).collect();
    fs::write(scratch.path("tree"), tree).unwrap();
    let commit = scratch.sh("git commit-tree -m odd $(git hash-object -w -t tree --literally tree)");
    scratch.open().compare(Base::Revision("HEAD"), &revision(&commit))
}

#[test]
fn odd_names_stay_apart() {
    let changes = describe(&with_tree("a\nb|c\u{E8}|c\u{E9}").unwrap());
    assert_eq!(changes, ["+a\nb=", "+c\u{FFFD}E8=", "+c\u{FFFD}E9="]);
    assert!(refusal(with_tree("\u{E9}|\u{EF}\u{BF}\u{BD}E9")).contains("two files"));
}

#[test]
fn trees_that_git_would_not_check_out_are_refused() {
    for name in ["..", ".", ".GIT", "a/b", &"a".repeat(5000)] {
        assert!(refusal(with_tree(name)).contains("cannot check out"), "{name}");
    }
    assert!(refusal(with_tree("a|b|a")).contains("two files"));
}

#[test]
fn a_tree_that_lists_billions_of_files_is_refused() {
    let scratch = Scratch::new("echo 1 >a; save one");
    let commit = scratch.sh("tree=$(git rev-parse HEAD^{tree}); long=$(printf %0400d 0)
        for level in 1 2 3 4 5 6 7 8 9; do
            tree=$(for n in 0 1 2 3 4 5 6 7 8 9; do printf '040000 tree %s\\t%s\\n' $tree $long$n; done | git mktree)
        done; git commit-tree -m bomb $tree");
    assert!(refusal(scratch.open().compare(Base::Revision("HEAD"), &revision(&commit))).contains("too many files"));
}

#[test]
#[ignore = "only the superuser can give files away"]
fn a_repository_of_another_owner_is_read() {
    let scratch = Scratch::new(&format!("{TWO_COMMITS}; echo 3 >a; chown -R 12345 ."));
    assert_eq!(scratch.changes("HEAD~1", revision("HEAD")), CHANGES);
    assert_eq!(scratch.changes("HEAD", Head::WorkingTree), ["a=3"]);
}
