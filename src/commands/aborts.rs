//! Ends with status 2 where Rust would abort, as it does when memory runs out. No answer has been printed by then.

#[cfg(unix)]
#[expect(unsafe_code, reason = "a signal handler is the only place that every failed allocation comes to")]
pub(super) fn catch() {
    use signal_hook::consts::SIGABRT;
    use signal_hook::low_level::{exit, register};

    const MESSAGE: &[u8] = b"error: ripple ran out of memory, or was aborted\n\
        hint: run every test this time; allow it more memory, or leave generated files out of `modules`\n";
    let report = || {
        _ = rustix::io::write(std::io::stderr(), MESSAGE);
        exit(super::NO_ANSWER.into())
    };
    // SAFETY: the handler only makes two system calls, both of which a handler may make. It takes no lock.
    _ = unsafe { register(SIGABRT, report) };
}

#[cfg(not(unix))]
pub(super) fn catch() {}
