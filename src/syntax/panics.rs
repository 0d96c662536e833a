//! Ends the work on one file early, on purpose or after a bug, without ending the process or printing.

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

/// Why the work ended, and at which byte of the text.
pub(super) struct Stop {
    pub offset: usize,
    pub message: String,
    pub is_panic: bool,
}

thread_local! {
    static IS_CATCHING: Cell<bool> = const { Cell::new(false) };
}

/// Unwinds to the nearest [`catch`].
pub(super) fn stop(offset: usize, message: impl ToString) -> ! {
    panic::resume_unwind(Box::new(Stop { offset, message: message.to_string(), is_panic: false }))
}

pub(super) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Stop> {
    static SILENCE: Once = Once::new();
    SILENCE.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_CATCHING.get() {
                report(info);
            }
        }));
    });
    let was_catching = IS_CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    result.map_err(|payload| match payload.downcast::<Stop>() {
        Ok(stop) => *stop,
        Err(payload) => {
            let cause = payload.downcast_ref::<String>().map(String::as_str).or(payload.downcast_ref().copied());
            let message = format!("ripple failed to analyze this file: {}", cause.unwrap_or("panic"));
            Stop { offset: 0, message, is_panic: true }
        }
    })
}

/// Keeps a library's panic quiet, where it only means that the input is bad.
pub(crate) fn unless_it_panics<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch(work).ok()
}
