//! Snapshots of real repositories, which the `git` program builds.

mod bases;
mod commits;
mod history;
mod working_tree;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use super::*;
use crate::basics::error::Problem;

struct Scratch(tempfile::TempDir);

impl Scratch {
    /// A folder in which `script` has run.
    fn empty(script: &str) -> Self {
        let scratch = Self(tempfile::tempdir().unwrap());
        scratch.sh(script);
        scratch
    }

    /// A repository on `main` in which `script` has run.
    fn new(script: &str) -> Self {
        Self::empty(&format!("git init -q -b main; {script}"))
    }

    /// A clone that can fetch from this repository, as from a server.
    fn cloned(&self, options: &str) -> Self {
        self.sh("git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true");
        Self::empty(&format!("git clone -q {options} 'file://{}' .", self.0.path().display()))
    }

    /// Runs a shell script, in which `save NAME` commits everything. Gives its output.
    fn sh(&self, script: &str) -> String {
        let output = Command::new("sh")
            .args(["-ec", &format!("save() {{ git add -A; git commit -q --allow-empty -m \"$1\"; }}; {script}")])
            .current_dir(&self.0)
            .env_clear()
            .envs(std::env::var_os("PATH").map(|path| ("PATH", path)))
            .envs([("GIT_CONFIG_NOSYSTEM", "1"), ("EMAIL", "test@example.test")])
            .envs([("GIT_AUTHOR_NAME", "test"), ("GIT_COMMITTER_NAME", "test")])
            .output()
            .unwrap();
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim().to_owned()
    }

    fn path(&self, relative: &str) -> PathBuf {
        self.0.path().join(relative)
    }

    fn open(&self) -> Repository {
        Repository::open(Some(self.0.path())).unwrap()
    }

    fn changes(&self, base: &str, head: Head) -> Vec<String> {
        describe(&self.open().compare(Base::Revision(base), &head).unwrap())
    }

    /// Runs the command that the error's remedy quotes.
    fn follow<T>(&self, result: Result<T>) {
        self.sh(refusal(result).split('`').nth(1).unwrap());
    }
}

fn revision(name: &str) -> Head {
    Head::Revision(name.to_owned())
}

/// `+path=text` for an added file, `path=text` for a modified one and `-path` for a removed one.
fn describe(comparison: &Comparison) -> Vec<String> {
    let head = &comparison.head;
    let line = |change: Change| {
        let Some(file) = change.head else { return format!("-{}", change.path) };
        let bytes = head.read(file).unwrap();
        assert_eq!(head.size(file).unwrap(), bytes.len() as u64);
        let sign = if change.base.is_none() { "+" } else { "" };
        format!("{sign}{}={}", change.path, String::from_utf8_lossy(&bytes).trim_end_matches('\n'))
    };
    head.changes_since(&comparison.base).into_iter().map(line).collect()
}

/// The cause and the remedy.
fn refusal<T>(result: Result<T>) -> String {
    let problem = result.err().expect("should be refused").downcast::<Problem>().unwrap();
    format!("{}; {}", problem.cause, problem.remedy)
}

fn files_under(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let read =
        |path: PathBuf| if path.is_dir() { files_under(&path) } else { vec![(path.clone(), fs::read(path).unwrap())] };
    paths.into_iter().flat_map(read).collect()
}
