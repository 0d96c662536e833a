//! Keeps runners alive between the runs of `ripple watch`, so that they need not load and compile everything again.
//!
//! The stdin of such a driver is a socket. It takes the folder of each further job there, and answers with a status. A
//! driver that cannot run another job soundly just ends.

use std::io::{self, BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::process::{Child, Command};
use std::sync::Mutex;

use rustc_hash::FxHashMap;

use super::children::Children;
use crate::settings::files::lock;

/// In place of a status: its settings have changed, so it has not begun the job.
const OUTDATED: &str = "outdated\n";

/// By the command that started each, with its folder and variables.
#[derive(Default)]
pub(crate) struct Standby(Mutex<FxHashMap<String, Driver>>);

struct Driver {
    process: Child,
    socket: BufReader<UnixStream>,
}

impl Standby {
    /// Ends the runners, after a change that they may have read once and for all.
    pub(crate) fn dismiss(&self) {
        lock(&self.0).clear();
    }

    /// Gives the job in `folder` to the driver that is waiting under `name`, or else starts `command`.
    pub(super) fn run(
        &self,
        name: String,
        mut command: Command,
        folder: &Path,
        children: &Children,
    ) -> io::Result<i32> {
        let (waiting, job) = (lock(&self.0).remove(&name), serde_json::to_string(folder)? + "\n");
        let mut waiting = waiting.filter(|it| it.socket.get_ref().write_all(job.as_bytes()).is_ok());
        let answer = waiting.as_mut().map(|it| children.adopt(&it.process).map(|()| it.answer())).transpose()?;
        let (mut driver, answer) = match waiting.zip(answer).filter(|(_, answer)| answer != OUTDATED) {
            Some(answered) => answered,
            None => {
                let (ours, theirs) = UnixStream::pair()?;
                let process = children.start(command.stdin(OwnedFd::from(theirs)))?;
                // It holds the driver's end of the socket, which would keep that from closing.
                drop(command);
                let mut driver = Driver { process, socket: BufReader::new(ours) };
                let answer = driver.answer();
                (driver, answer)
            }
        };
        let Ok(status) = answer.trim().parse() else { return children.wait_for(&mut driver.process) };
        lock(&self.0).insert(name, driver);
        Ok(status)
    }
}

impl Driver {
    /// Empty if it has ended.
    fn answer(&mut self) -> String {
        let mut line = String::new();
        _ = self.socket.read_line(&mut line);
        line
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        _ = self.socket.get_ref().shutdown(std::net::Shutdown::Both);
        _ = self.process.wait();
    }
}
