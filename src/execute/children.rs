//! The processes that a run has started. Each leads a process group, so that a signal reaches all that it starts too.

use std::io;
use std::process::{Child, Command, ExitStatus};
use std::sync::{Mutex, MutexGuard};

use crate::settings::files::lock;

#[derive(Default)]
pub(super) struct Children(Mutex<State>);

#[derive(Default)]
struct State {
    /// The ids of the groups that may still have a process.
    groups: Vec<u32>,
    is_stopped: bool,
}

impl Children {
    /// Once the run is stopped, nothing starts.
    pub(super) fn start(&self, command: &mut Command) -> io::Result<Child> {
        let mut state = self.unless_stopped()?;
        let child = system::in_own_group(command).spawn()?;
        state.groups.push(child.id());
        Ok(child)
    }

    /// Takes over a process that an earlier run has started.
    #[cfg(unix)]
    pub(super) fn adopt(&self, child: &Child) -> io::Result<()> {
        self.unless_stopped().map(|mut state| state.groups.push(child.id()))
    }

    fn unless_stopped(&self) -> io::Result<MutexGuard<'_, State>> {
        Some(lock(&self.0)).filter(|state| !state.is_stopped).ok_or(io::ErrorKind::Interrupted.into())
    }

    /// Gives its exit status.
    pub(super) fn wait_for(&self, child: &mut Child) -> io::Result<i32> {
        let status = child.wait()?;
        // What a leg leaves running, such as a server, is still the run's to stop.
        lock(&self.0).groups.retain(|&group| system::exists(group));
        Ok(exit_code(status))
    }

    pub(super) fn is_stopped(&self) -> bool {
        lock(&self.0).is_stopped
    }

    /// Ends every process, with `signal` or else by asking it to terminate, and by force if it takes too long.
    pub(super) fn stop(&self, signal: Option<i32>) {
        let mut state = lock(&self.0);
        state.is_stopped = true;
        let groups = state.groups.clone();
        drop(state);
        system::end(&groups, signal);
    }

    /// Does `work`, and stops the run if a signal comes meanwhile. Gives that signal too.
    pub(super) fn relaying_signals<T>(&self, work: impl FnOnce() -> T) -> io::Result<(T, Option<i32>)> {
        system::catching_signals(|signal| self.stop(Some(signal)), work)
    }
}

fn exit_code(status: ExitStatus) -> i32 {
    #[cfg(unix)]
    if let Some(signal) = std::os::unix::process::ExitStatusExt::signal(&status) {
        return 128 + signal;
    }
    status.code().unwrap_or(1)
}

#[cfg(unix)]
mod system {
    use std::os::unix::process::CommandExt;
    use std::process::Command;
    use std::time::{Duration, Instant};
    use std::{io, thread};

    use rustix::process::{Pid, Signal, kill_process_group, test_kill_process_group};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    use signal_hook::iterator::{Handle, Signals};

    /// Less than CI systems wait before they kill ripple itself.
    const GRACE: Duration = Duration::from_secs(3);

    pub(super) fn in_own_group(command: &mut Command) -> &mut Command {
        command.process_group(0)
    }

    fn pid(group: u32) -> Option<Pid> {
        Pid::from_raw(group.try_into().ok()?)
    }

    pub(super) fn exists(group: u32) -> bool {
        pid(group).is_some_and(|group| test_kill_process_group(group).is_ok())
    }

    pub(super) fn end(groups: &[u32], signal: Option<i32>) {
        let send = |signal| groups.iter().filter_map(|&it| pid(it)).for_each(|it| _ = kill_process_group(it, signal));
        send(signal.and_then(Signal::from_named_raw).unwrap_or(Signal::TERM));
        let deadline = Instant::now() + GRACE;
        while groups.iter().any(|&group| exists(group)) {
            if Instant::now() > deadline {
                return send(Signal::KILL);
            }
            thread::sleep(Duration::from_millis(20));
        }
    }

    /// Lets the listener end, even if the work panics.
    struct Closing(Handle);

    impl Drop for Closing {
        fn drop(&mut self) {
            self.0.close();
        }
    }

    pub(super) fn catching_signals<T>(
        react: impl Fn(i32) + Send,
        work: impl FnOnce() -> T,
    ) -> io::Result<(T, Option<i32>)> {
        let mut signals = Signals::new([SIGINT, SIGTERM, SIGHUP, SIGQUIT])?;
        let closing = Closing(signals.handle());
        thread::scope(move |scope| {
            let listener = scope.spawn(move || signals.forever().next().inspect(|&signal| react(signal)));
            let result = work();
            drop(closing);
            Ok((result, listener.join().unwrap_or_default()))
        })
    }
}

/// The console gives Ctrl-C to every process by itself, and there are no groups to end.
#[cfg(not(unix))]
mod system {
    use std::io;
    use std::process::Command;

    pub(super) fn in_own_group(command: &mut Command) -> &mut Command {
        command
    }

    pub(super) fn exists(_: u32) -> bool {
        false
    }

    pub(super) fn end(_: &[u32], _: Option<i32>) {}

    pub(super) fn catching_signals<T>(_: impl Fn(i32), work: impl FnOnce() -> T) -> io::Result<(T, Option<i32>)> {
        Ok((work(), None))
    }
}
