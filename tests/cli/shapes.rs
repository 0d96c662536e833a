//! Each shape of repository works, or is refused with its cause. One that is not trusted can do no harm.

#![cfg(unix)]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::support::{Output, Repo};

const ANSWER: &str = "src/a.test.ts\n";

/// The last commit changes what one of two tests uses.
fn repo_with(init: &[&str]) -> Repo {
    let repo = Repo::initialized(init);
    repo.write("lib/m.ts", "export const a = 1;\n");
    repo.write("src/a.test.ts", "import { a } from '../lib/m';\ntest('a', () => a);\n");
    repo.write("src/b.test.ts", "test('b', () => 1);\n");
    repo.commit("base");
    repo.replace("lib/m.ts", "1", "2");
    repo.commit("head");
    repo
}

fn last_commit(repo: &Repo, at: &str) -> Output {
    repo.ripple(&["affected", "--repo", at, "--base", "HEAD~1", "--head", "HEAD"])
}

#[track_caller]
fn assert_selects(output: Output, tests: &str) {
    assert_eq!((output.status, &*output.stdout), (Some(0), tests), "{output}");
}

fn clone(repo: &Repo, to: &str, option: &str) {
    repo.git(&["clone", "--quiet", option, &format!("file://{}", repo.path("").display()), to]);
}

#[test]
fn bare_sparse_and_linked_checkouts_give_the_same_answer() {
    let repo = repo_with(&[]);
    clone(&repo, "../bare", "--bare");
    clone(&repo, "../sparse", "--sparse");
    repo.git(&["-C", "../sparse", "sparse-checkout", "set", "--sparse-index", "src"]);
    repo.git(&["worktree", "add", "--quiet", "--detach", "../linked"]);
    assert_selects(last_commit(&repo, "../bare"), ANSWER);
    for checkout in ["../sparse", "../linked/src"] {
        assert_selects(repo.ripple(&["affected", "--repo", checkout, "--base", "HEAD~1"]), ANSWER);
    }
}

#[test]
fn shallow_and_partial_clones_name_the_fetch_that_they_need() {
    let repo = repo_with(&[]);
    repo.git(&["config", "uploadpack.allowFilter", "true"]);
    for (at, option, cause, fetch) in [
        ("../shallow", "--depth=1", "shallow clone", "fetch --unshallow origin"),
        ("../partial", "--filter=blob:none", "partial clone", "fetch --refetch --no-filter origin"),
    ] {
        clone(&repo, at, option);
        let refused = last_commit(&repo, at);
        refused.assert_refused(cause);
        assert!(refused.stderr.contains(fetch), "{refused}");
        repo.git(&["-C", at].into_iter().chain(fetch.split(' ')).collect::<Vec<_>>());
        assert_selects(last_commit(&repo, at), ANSWER);
    }
}

#[test]
fn sha_256_works() {
    assert_selects(repo_with(&["--object-format=sha256"]).ripple(&["affected", "--base", "HEAD~1"]), ANSWER);
}

#[test]
fn reftable_needs_commit_ids() {
    let repo = repo_with(&[]);
    let [base, head] = ["HEAD~1", "HEAD"].map(|revision| repo.git(&["rev-parse", revision]));
    // As `git init --ref-format=reftable` leaves it, which older versions of git cannot do.
    repo.write(".git/config", "[core]\nrepositoryformatversion = 1\n[extensions]\nrefStorage = reftable\n");
    repo.write(".git/HEAD", "ref: refs/heads/.invalid\n");
    repo.remove(".git/refs/heads/main");
    last_commit(&repo, ".").assert_refused("reftable");
    assert_selects(repo.ripple(&["affected", "--base", &base, "--head", &head]), ANSWER);
}

#[test]
fn a_repository_without_commits_is_refused() {
    Repo::empty().ripple(&["affected"]).assert_refused("no commits yet");
}

#[test]
fn a_moved_submodule_and_a_new_mode_are_changed_files() {
    let repo = repo_with(&[]);
    repo.write("run.sh", "true\n");
    repo.write("src/a.test.ts", "test('a', () => read('../vendor/data'));\n");
    repo.write("src/b.test.ts", "test('b', () => spawn('../run.sh'));\n");
    repo.commit("read both");
    let commit_index = |edit: &[&str]| {
        repo.git(&[&["update-index"], edit].concat());
        repo.git(&["commit", "--quiet", "--message", "edit"]);
    };
    for digit in ["1", "2"] {
        commit_index(&["--add", "--cacheinfo", &format!("160000,{},vendor/data", digit.repeat(40))]);
    }
    assert_selects(last_commit(&repo, "."), ANSWER);
    commit_index(&["--chmod=+x", "run.sh"]);
    assert_selects(last_commit(&repo, "."), "src/b.test.ts\n");
}

#[test]
fn a_file_inside_a_moved_submodule_has_changed() {
    for user in ["test('a', () => read('../vendor/data/a.json'));", "import '../vendor/data/index.js';"] {
        let repo = repo_with(&[]);
        repo.write("src/a.test.ts", user);
        repo.commit("use it");
        for digit in ["1", "2"] {
            repo.git(&["update-index", "--add", "--cacheinfo", &format!("160000,{},vendor/data", digit.repeat(40))]);
            repo.git(&["commit", "--quiet", "--message", "move"]);
        }
        assert_selects(last_commit(&repo, "."), ANSWER);
    }
}

#[test]
fn links_that_loop_or_leave_the_tree_are_unresolved_imports() {
    let repo = repo_with(&[]);
    repo.write("../outside.ts", "export const a = 1;\n");
    for (link, target) in [("src/loop.ts", "loop.ts"), ("src/up.ts", "../../outside.ts"), ("src/here", ".")] {
        repo.link(link, target);
    }
    repo.write("src/a.test.ts", "import './here/here/loop';\nimport './up';\n");
    repo.commit("link");
    let output = last_commit(&repo, ".");
    assert!(
        ["./here/here/loop, which is not", "./up, which is not"].iter().all(|it| output.stderr.contains(it)),
        "{output}"
    );
    assert_selects(output, ANSWER);
}

#[test]
fn a_path_with_a_newline_is_listed_only_where_that_is_unambiguous() {
    let repo = repo_with(&[]);
    repo.write("src/new\nline.test.ts", "test('c', () => 1);\n");
    repo.ripple(&["affected"]).assert_refused("-0");
    assert_selects(repo.ripple(&["affected", "-0"]), "src/new\nline.test.ts\0");
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_that_is_not_utf_8_is_refused_only_for_a_test() {
    let repo = repo_with(&[]);
    let write = |name| fs::write(repo.path("src").join(OsStr::from_bytes(name)), "test('c', () => 1);\n").unwrap();
    write(b"caf\xE9.ts");
    assert_selects(repo.ripple(&["affected", "--base", "HEAD~1"]), ANSWER);
    write(b"caf\xE9.test.ts");
    repo.ripple(&["affected"]).assert_refused("UTF-8");
}

fn files_under(folder: &Path, found: &mut BTreeMap<PathBuf, Vec<u8>>) {
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files_under(&entry.path(), found),
            kind if kind.is_file() => drop(found.insert(entry.path(), fs::read(entry.path()).unwrap())),
            _ => {}
        }
    }
}

#[test]
fn an_untrusted_change_runs_nothing_reads_nothing_outside_and_writes_only_the_cache_and_the_plan() {
    let repo = repo_with(&[]);
    // Opening a pipe without a writer never returns, so a read of it would spend the budget.
    assert_eq!(Output::of(repo.command("mkfifo").arg("../outside.json")).status, Some(0));
    let [outside, marker] = ["../outside.json", "../ran"].map(|name| repo.path(name).display().to_string());
    let touch = format!("touch '{marker}'");
    repo.write("package.json", format!(r#"{{ "scripts": {{ "pretest": "{touch}", "test": "vitest $({touch})" }} }}"#));
    let config = format!(
        "import fs from 'node:fs';\nimport more from '{outside}';\nfs.writeFileSync('{marker}', '');
         export default {{ ...more, test: {{ exclude: [fs.readFileSync('{outside}'), fs.readFileSync('../outside.json')] }} }};"
    );
    repo.write("vitest.config.ts", config);
    repo.write("tsconfig.json", format!(r#"{{ "extends": ["{outside}", "../outside.json"] }}"#));
    repo.write("src/b.test.ts", format!("import '{outside}';\nimport '../../outside.json';\nimport './link.json';\n"));
    for link in ["src/link.json", "src/package.json", "package-lock.json", "lib/.gitattributes"] {
        repo.link(link, &outside);
    }
    repo.write(".gitattributes", "* filter=run diff=run\n");
    repo.commit("untrusted");
    repo.replace("lib/m.ts", "2", "3");
    for key in ["filter.run.clean", "filter.run.smudge", "diff.run.textconv", "core.fsmonitor"] {
        repo.git(&["config", key, &touch]);
    }
    for program in ["git", "node", "npm", "sh"] {
        repo.write(&format!("../bin/{program}"), format!("#!/bin/sh\n: >'{marker}'\n"));
        fs::set_permissions(repo.path("../bin").join(program), fs::Permissions::from_mode(0o755)).unwrap();
    }

    let (around, mut before, mut after) = (repo.path("..").canonicalize().unwrap(), BTreeMap::new(), BTreeMap::new());
    files_under(&around, &mut before);
    for command in [&["plan", "--out-dir", "../out"][..], &["affected"]] {
        let mut ripple = repo.ripple_command();
        ripple.envs(["PATH", "HOME", "TMPDIR"].map(|name| (name, repo.path("../bin"))));
        let output = Output::of(ripple.args(command).args(["--base", "HEAD~1", "--budget", "120"]));
        assert_eq!(output.status, Some(0), "{output}");
    }
    files_under(&around, &mut after);
    after.retain(|path, _| !path.starts_with(around.join("out")) && !path.starts_with(repo.path(".git/ripple")));
    assert!(before == after, "{:?}", after.keys());
}
