//! Playwright takes a path for a regular expression, so a driver escapes each. An added reporter confirms them.

use anyhow::Result;

use super::invocation::{Invocation, driver};

pub(super) fn run(invocation: &Invocation) -> Result<i32> {
    invocation.write_job(&invocation.find(&["@playwright/test", "playwright"])?, &invocation.args())?;
    let mut command = invocation.node();
    // Unlike `--reporter`, this keeps the configured reporters.
    command.env("PW_TEST_REPORTER", invocation.write(&driver!("playwright-reporter.cjs"))?);
    invocation.wait(command.arg(invocation.write(&driver!("playwright.cjs"))?))
}
