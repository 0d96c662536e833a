//! A `ripple watch --list` on the scratch clone, and what Linux says of its process.

use std::fs;
use std::io::{BufRead, BufReader, Lines};
use std::process::{Child, ChildStdout, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::measure::Sample;
use crate::scratch::Scratch;

/// How long ripple waits for a save to end.
const DEBOUNCE: Duration = Duration::from_millis(25);

pub struct Watching {
    process: Child,
    events: Lines<BufReader<ChildStdout>>,
}

impl Watching {
    pub fn start(scratch: &Scratch) -> Result<Self> {
        let mut command = scratch.ripple(&["watch", "--list", "--json", "--base", "HEAD"]);
        let mut process = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let events = BufReader::new(process.stdout.take().context("no stdout")?).lines();
        let mut watching = Self { process, events };
        watching.event("selected").and_then(|_| watching.event("idle"))?;
        Ok(watching)
    }

    /// From the save to the list of tests, less the debounce.
    pub fn save(&mut self, scratch: &Scratch, (path, bytes): (String, Vec<u8>)) -> Result<Sample> {
        let start = Instant::now();
        fs::write(scratch.path("repo").join(path), bytes)?;
        let selected = self.event("selected")?;
        let time = start.elapsed().saturating_sub(DEBOUNCE);
        self.event("idle")?;
        let stdout = selected["tests"].as_array().into_iter().flatten().map(|it| format!("{it}\n")).collect();
        Ok(Sample { time, stdout, peak_bytes: self.bytes("VmHWM").ok(), ..Sample::default() })
    }

    fn event(&mut self, name: &str) -> Result<Value> {
        let event: Value = serde_json::from_str(&self.events.next().context("ripple watch has ended")??)?;
        ensure!(event["event"] == name, "expected the event {name}, but got {event}");
        Ok(event)
    }

    /// A figure of memory, such as `RssAnon`.
    pub fn bytes(&self, field: &str) -> Result<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id()))?;
        let line = status.lines().find(|line| line.starts_with(field));
        Ok(line.and_then(|line| line.split_whitespace().nth(1)).context("no such figure")?.parse::<u64>()? * 1024)
    }

    /// The time that all of its threads have spent running.
    pub fn cpu(&self) -> Result<Duration> {
        let of_thread = |thread: fs::DirEntry| {
            let figures = fs::read_to_string(thread.path().join("schedstat"))?;
            Ok(Duration::from_nanos(figures.split_whitespace().next().unwrap_or_default().parse()?))
        };
        fs::read_dir(format!("/proc/{}/task", self.process.id()))?.map(|thread| of_thread(thread?)).sum()
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
