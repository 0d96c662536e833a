//! What the environment says about the repository: git hooks and CI variables.

use crate::support::{Case, Output, Repo};

const TWO_TESTS: &str = "
-- base: src/a.test.ts --
test('a', () => 1);
-- base: src/b.test.ts --
test('b', () => 1);
";

fn edit(repo: &Repo, name: &str) {
    repo.write(&format!("src/{name}.test.ts"), "test('edited', () => 2);\n");
}

#[test]
#[cfg(unix)]
fn a_hook_sees_the_index_of_the_commit_being_made() {
    use std::fs;
    use std::os::unix::fs::PermissionsExt;

    let repo = Case::parse(TWO_TESTS).repo();
    let ripple = env!("CARGO_BIN_EXE_ripple");
    repo.write(
        ".git/hooks/pre-commit",
        format!("#!/bin/sh\ncd src && '{ripple}' affected --staged --base HEAD >../../seen\n"),
    );
    fs::set_permissions(repo.path(".git/hooks/pre-commit"), fs::Permissions::from_mode(0o755)).unwrap();
    let seen_by = |commit: &[&str]| {
        repo.git(commit);
        fs::read_to_string(repo.path("../seen")).unwrap()
    };
    edit(&repo, "a");
    edit(&repo, "b");
    repo.git(&["add", "src/a.test.ts"]);
    // Naming a path makes git commit from a temporary index.
    assert_eq!(seen_by(&["commit", "-m", "only b", "src/b.test.ts"]), "src/b.test.ts\n");
    assert_eq!(seen_by(&["commit", "-m", "the rest"]), "src/a.test.ts\n");
}

#[test]
fn git_dir_names_the_repository_unless_the_command_line_does() {
    let (named, other) = (Case::parse(TWO_TESTS).repo(), Case::parse(TWO_TESTS).repo());
    edit(&named, "a");
    edit(&other, "b");
    let affected = |args: &[&str]| {
        let variables = [("GIT_DIR", ".git"), ("GIT_WORK_TREE", "."), ("GIT_INDEX_FILE", ".git/index")];
        let variables = variables.map(|(name, path)| (name, named.path(path)));
        Output::of(other.ripple_command().envs(variables).arg("affected").args(args)).stdout
    };
    assert_eq!(affected(&[]), "src/a.test.ts\n");
    assert_eq!(affected(&["--repo", "."]), "src/b.test.ts\n");
}

#[test]
fn ci_names_the_base_and_may_not_compare_a_commit_with_itself() {
    let repo = Case::parse(TWO_TESTS).repo();
    repo.git(&["branch", "release"]);
    edit(&repo, "a");
    repo.commit("edit");
    let affected = |name, value| Output::of(repo.ripple_command().env(name, value).arg("affected"));
    assert_eq!(affected("GITHUB_BASE_REF", "release").stdout, "src/a.test.ts\n");
    let refused = affected("CI", "true");
    assert_eq!((refused.status, refused.stdout.as_str()), (Some(2), ""));
    assert!(refused.stderr.contains("--base"), "{refused}");
}
