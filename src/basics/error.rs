//! Errors that carry their remedy.

use std::fmt;

/// A failure in the user's terms: `main` prints `error: {cause}` and `hint: {remedy}`.
#[derive(Debug)]
pub(crate) struct Problem {
    pub cause: String,
    pub remedy: String,
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.cause)
    }
}

impl std::error::Error for Problem {}

/// An error with what failed and what to do about it.
pub(crate) fn problem(cause: impl Into<String>, remedy: impl Into<String>) -> anyhow::Error {
    Problem { cause: cause.into(), remedy: remedy.into() }.into()
}
