//! Many changes in one repository, each in a folder of its own, so that one call of ripple answers for all.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::process::Command;

use serde_json::Value;

use crate::node::pipe;
use crate::program::{Change, FOLDER, Files};
use crate::setting;
use crate::support::{Output, Repo};

pub const MANIFEST: &str = r#"{ "name": "case", "type": "module", "scripts": { "test": "node --test" }, "dependencies": { "kit": "1.0.0" } }
"#;

/// The tests that are selected for one change.
pub type Selected = BTreeSet<String>;

pub struct Batch {
    pub repo: Repo,
    count: usize,
}

impl Batch {
    pub fn of(changes: &[Change]) -> Self {
        let versions: Vec<_> = changes.iter().map(|it| [&it.base, &it.head]).collect();
        Self::of_versions(&[("package.json", MANIFEST)], &versions)
    }

    /// A commit for each version of the programs. No file goes from one version to the next.
    pub fn of_versions<const N: usize>(settings: &[(&str, &str)], programs: &[[&Files; N]]) -> Self {
        let (repo, mut stream) = (Repo::empty(), String::new());
        for version in 0..N {
            stream += "commit refs/heads/main\ncommitter test <test@example.test> 0 +0000\ndata 0\n";
            let mut add = |path: &str, text: &str| writeln!(stream, "M 644 inline {path}\ndata {}\n{text}", text.len());
            settings.iter().for_each(|(path, text)| add(path, text).unwrap());
            for (index, versions) in programs.iter().enumerate() {
                for (path, text) in versions[version] {
                    let is_new = version == 0 || versions[version - 1].get(path) != Some(text);
                    if is_new && !path.starts_with("node_modules/") {
                        add(&Self::path(index, path), &Self::placed(index, text)).unwrap();
                    }
                }
            }
        }
        pipe(repo.command("git").args(["-c", "core.compression=0", "fast-import", "--quiet"]), stream.as_bytes());
        Self { repo, count: programs.len() }
    }

    /// A text of one change as it is committed.
    pub fn placed(change: usize, text: &str) -> String {
        text.replace(FOLDER, &Self::path(change, ""))
    }

    /// Where a file of one change lies.
    pub fn path(change: usize, path: &str) -> String {
        format!("p{change}/{path}")
    }

    pub fn ripple(&self) -> Command {
        setting::<String>("BINARY").map_or_else(|| self.repo.ripple_command(), |binary| self.repo.command(&binary))
    }

    /// A command of ripple on the two commits, that prints JSON.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = self.ripple();
        command.args(args).args(["--base", "HEAD~1", "--head", "HEAD", "--json"]);
        command
    }

    pub fn ask(&self, args: &[&str]) -> Value {
        answer(&mut self.command(args))
    }

    /// The tests of an answer of `affected`, by change.
    pub fn split(&self, affected: &Value) -> Vec<Selected> {
        let mut selected = vec![Selected::new(); self.count];
        for test in affected["tests"].as_array().unwrap() {
            let (folder, path) = test.as_str().unwrap().split_once('/').unwrap();
            selected[folder[1..].parse::<usize>().unwrap()].insert(path.to_owned());
        }
        selected
    }
}

pub fn answer(command: &mut Command) -> Value {
    let output = Output::of(command);
    assert_eq!(output.status, Some(0), "{command:?}\n{output}");
    serde_json::from_str(&output.stdout).unwrap()
}

/// What ripple selects for each change. One that runs everything must not hide the misses of the others.
pub fn select(changes: &[Change]) -> Vec<Selected> {
    let batch = Batch::of(changes);
    let affected = batch.ask(&["affected", "--no-cache"]);
    if affected["select"] == true || changes.len() <= 1 {
        return batch.split(&affected);
    }
    changes.chunks(changes.len().div_ceil(2)).flat_map(select).collect()
}
