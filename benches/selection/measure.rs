//! The wall time, CPU time and peak memory of a process.

use std::fs::File;
use std::io::{Read, Seek};
use std::process::{Child, Command};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

#[derive(Default)]
pub struct Sample {
    pub time: Duration,
    /// What the floor took around it, or zero if that was not measured.
    pub floor: Duration,
    /// With that of its children.
    pub cpu: Duration,
    pub peak_bytes: Option<u64>,
    pub stdout: String,
    pub stderr: String,
}

impl Sample {
    pub fn ratio(&self) -> f64 {
        self.time.div_duration_f64(self.floor)
    }
}

/// Runs a command, which must succeed.
pub fn once(command: &mut Command) -> Result<Sample> {
    let (succeeded, sample) = attempt(command)?;
    let args: Vec<_> = command.get_args().take(8).collect();
    ensure!(succeeded, "{:?} {args:?} failed: {}", command.get_program(), sample.stderr);
    Ok(sample)
}

/// Gives whether it succeeded, too.
pub fn attempt(command: &mut Command) -> Result<(bool, Sample)> {
    let (stdout, stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
    command.stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
    // On Linux a child's peak starts at this process's own, so bring that down to what is in use now.
    let _ = std::fs::write("/proc/self/clear_refs", "5");
    let start = Instant::now();
    let child = command.spawn().with_context(|| format!("cannot start {:?}", command.get_program()))?;
    let (succeeded, cpu, peak_bytes) = wait(child)?;
    let (time, stdout, stderr) = (start.elapsed(), text(stdout)?, text(stderr)?);
    Ok((succeeded, Sample { time, floor: Duration::ZERO, cpu, peak_bytes, stdout, stderr }))
}

/// The run with the median ratio to its floor, with time to break ties, and the highest peak of all.
pub fn median(runs: usize, run: impl FnMut() -> Result<Sample>) -> Result<Sample> {
    let mut samples = std::iter::repeat_with(run).take(runs).collect::<Result<Vec<_>>>()?;
    samples.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()).then(a.time.cmp(&b.time)));
    let peak_bytes = samples.iter().filter_map(|sample| sample.peak_bytes).max();
    Ok(Sample { peak_bytes, ..samples.swap_remove(runs / 2) })
}

fn text(mut file: File) -> Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Whether the child succeeded, its CPU time, and its peak resident memory, mapped files included.
#[cfg(unix)]
fn wait(child: Child) -> Result<(bool, Duration, Option<u64>)> {
    let mut status = 0;
    // SAFETY: `rusage` is plain integers, and both pointers outlive the call.
    let (waited, usage) = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        (libc::wait4(child.id() as libc::pid_t, &mut status, 0, &mut usage), usage)
    };
    ensure!(waited > 0, std::io::Error::last_os_error());
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let duration = |it: libc::timeval| Duration::new(it.tv_sec as u64, it.tv_usec as u32 * 1000);
    Ok((status == 0, duration(usage.ru_utime) + duration(usage.ru_stime), Some(usage.ru_maxrss as u64 * unit)))
}

#[cfg(not(unix))]
fn wait(mut child: Child) -> Result<(bool, Duration, Option<u64>)> {
    Ok((child.wait()?.success(), Duration::ZERO, None))
}
