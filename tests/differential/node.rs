//! Starts the scripts in `scripts/`, which take and give JSON.

use std::collections::BTreeMap;
use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::installed::INSTALLED;
use crate::program::Change;
use crate::support::Output;

/// What one test file did.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
pub struct Outcome {
    pub values: Vec<String>,
    pub throws: bool,
    /// What it threw came from the load of a module.
    pub load_throws: bool,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Outcomes {
    pub base: Outcome,
    pub head: Outcome,
}

/// By the path of the test.
pub type Behaviour = BTreeMap<String, Outcomes>;

/// `None` for a change with a version that does not parse.
pub fn execute(changes: &[Change]) -> Vec<Option<Behaviour>> {
    run("execute.mjs", &changes)
}

pub fn script_path(script: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/differential/scripts").join(script)
}

pub fn run<T: DeserializeOwned>(script: &str, input: &impl Serialize) -> T {
    let mut node = Command::new("node");
    node.args(["--experimental-vm-modules", "--no-warnings"]).env("NODE_PATH", INSTALLED.join("node_modules"));
    node.arg(script_path(script));
    serde_json::from_str(&pipe(&mut node, &serde_json::to_vec(input).unwrap())).unwrap()
}

/// The output of a command that reads `input` and must succeed.
pub fn pipe(command: &mut Command, input: &[u8]) -> String {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input).unwrap();
    file.rewind().unwrap();
    let output = Output::of(command.stdin(file));
    assert_eq!(output.status, Some(0), "{command:?}: {}", output.stderr);
    output.stdout
}
