//! Scratch repositories, and the built binary run in them without the environment of whoever runs the tests.

mod cache_law;
pub mod case;
pub mod inputs_law;
mod unreadable_law;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

pub use case::Case;

/// Variables that would tie git or ripple to the repository, the CI job or the terminal around the tests.
const FOREIGN_PREFIXES: [&str; 14] = [
    "BITBUCKET_",
    "BUILD_SOURCE",
    "BUILDKITE",
    "SYSTEM_PULLREQUEST_",
    "PRE_COMMIT_",
    "TURBO_",
    "NX_",
    "GIT_",
    "GITHUB_",
    "GITLAB_",
    "CI_",
    "RIPPLE_",
    "CLICOLOR",
    "XDG_CONFIG_",
];
const FOREIGN_NAMES: [&str; 6] = ["CHANGE_TARGET", "CI", "TF_BUILD", "JENKINS_URL", "TEAMCITY_VERSION", "COLUMNS"];

/// A git repository on the branch `main`, removed when dropped. Its commit ids are the same in every run.
pub struct Repo {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

pub struct Output {
    /// `None` if a signal ended the process.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Repo {
    /// Without commits. `path("../name")` is a place for files outside the work tree.
    pub fn empty() -> Self {
        Self::initialized(&[])
    }

    /// Like [`Self::empty`], with more options for `git init`.
    pub fn initialized(options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let repo = Self { root: folder.path().canonicalize().unwrap().join("repo"), _folder: folder };
        fs::create_dir_all(&repo.root).unwrap();
        repo.git(&[&["init", "--quiet", "--initial-branch=main", "--template="], options].concat());
        repo.write(".git/info/exclude", "node_modules\n");
        repo
    }

    pub fn path(&self, relative: &str) -> PathBuf {
        self.root.join(relative)
    }

    pub fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        fs::write(self.prepare(path), content).unwrap();
    }

    #[cfg(unix)]
    #[allow(dead_code, reason = "only some of the test binaries install programs")]
    pub fn program(&self, path: &str, script: &str) {
        self.write(path, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path(path), std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn link(&self, path: &str, target: &str) {
        #[cfg(unix)]
        std::os::unix::fs::symlink(target, self.prepare(path)).unwrap();
        #[cfg(windows)]
        std::os::windows::fs::symlink_file(target, self.prepare(path)).unwrap();
    }

    pub fn remove(&self, path: &str) {
        fs::remove_file(self.path(path)).unwrap();
    }

    /// Commits the whole working tree.
    pub fn commit(&self, subject: &str) {
        self.git(&["add", "--all"]);
        self.git(&["commit", "--quiet", "--allow-empty", "--message", subject]);
    }

    /// Runs git, which must succeed, and gives its output.
    pub fn git(&self, args: &[&str]) -> String {
        let output = Output::of(self.command("git").args(args));
        assert_eq!(output.status, Some(0), "git {args:?}: {}", output.stderr);
        output.stdout.trim_end().to_owned()
    }

    pub fn ripple(&self, args: &[&str]) -> Output {
        Output::of(self.ripple_command().args(args))
    }

    /// For a test that sets variables or the folder itself. [`Output::of`] runs it.
    pub fn ripple_command(&self) -> Command {
        self.command(env!("CARGO_BIN_EXE_ripple"))
    }

    /// `program`, to be run at the root.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        for name in std::env::vars_os().filter_map(|(name, _)| name.into_string().ok()) {
            if FOREIGN_NAMES.contains(&&*name) || FOREIGN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        for role in ["AUTHOR", "COMMITTER"] {
            let identity = [("NAME", "test"), ("EMAIL", "test@example.test"), ("DATE", "2025-01-01T00:00:00Z")];
            command.envs(identity.map(|(field, value)| (format!("GIT_{role}_{field}"), value)));
        }
        let nowhere = self.root.with_file_name("no-configuration");
        command.envs([("GIT_CONFIG_GLOBAL", &nowhere), ("XDG_CONFIG_HOME", &nowhere)]);
        command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("NO_COLOR", "1")]).current_dir(&self.root);
        command
    }

    fn prepare(&self, path: &str) -> PathBuf {
        let file = self.path(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        file
    }
}

impl Output {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

/// A transcript of all that the user sees, for snapshots.
impl std::fmt::Display for Output {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let status = self.status.map_or("killed".to_owned(), |code| code.to_string());
        write!(f, "status: {status}\n--- stdout\n{}--- stderr\n{}", self.stdout, self.stderr)
    }
}
