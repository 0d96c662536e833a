//! A `ripple watch --json` that is running, and its events.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use serde_json::Value;

use crate::support::Repo;

/// Only a test that fails waits this long.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Watching {
    pub process: Child,
    events: Receiver<Value>,
}

impl Watching {
    /// `command` is ripple's, with its stdin and any variables.
    pub fn start(command: &mut Command, flags: &[&str]) -> Self {
        let mut process = command.args(["watch", "--json"]).args(flags).stdout(Stdio::piped()).spawn().unwrap();
        let (lines, (sender, events)) = (BufReader::new(process.stdout.take().unwrap()).lines(), mpsc::channel());
        std::thread::spawn(move || {
            lines.map_while(Result::ok).try_for_each(|line| sender.send(serde_json::from_str(&line).unwrap()))
        });
        Self { process, events }
    }

    pub fn event(&self) -> Value {
        self.events.recv_timeout(PATIENCE).expect("ripple watch says nothing")
    }

    /// The events up to the next `idle`, by their names.
    pub fn round(&self) -> Value {
        let mut round = Value::Null;
        while round["idle"].is_null() {
            let event = self.event();
            round[event["event"].as_str().unwrap()] = event.clone();
        }
        round
    }

    /// The round for all that `save` does, however slowly. ripple waits for git's lock.
    pub fn after(&self, repo: &Repo, save: impl FnOnce()) -> Value {
        repo.write(".git/index.lock", "");
        save();
        repo.remove(".git/index.lock");
        self.round()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
