//! `--budget`: ends the process if no answer is ready in time.

use std::sync::Mutex;
use std::time::Duration;

use crate::basics::error::problem;

/// Whether the answer is being given. The watchdog holds the lock while it exits, so only one of the two happens.
static IS_ANSWERING: Mutex<bool> = Mutex::new(false);

pub(super) fn start(budget: Duration) {
    let watch = move || {
        std::thread::sleep(budget);
        if let Ok(is_answering) = IS_ANSWERING.lock()
            && !*is_answering
        {
            let cause = format!("no answer within the budget of {} seconds", budget.as_secs_f64());
            crate::report::print_error(&problem(
                cause,
                "run every test, raise --budget, or keep the cache between runs",
            ));
            std::process::exit(super::NO_ANSWER.into());
        }
    };
    if budget.is_zero() { watch() } else { drop(std::thread::spawn(watch)) }
}

/// Call before the first byte of an answer is written anywhere.
pub(super) fn stop() {
    if let Ok(mut is_answering) = IS_ANSWERING.lock() {
        *is_answering = true;
    }
}
