//! How each runner that is an npm package is made to run exactly the given files. Each function gives the exit status.

use anyhow::Result;

use super::invocation::{Invocation, driver};

/// Vitest takes a path for a substring, so a driver picks the files through its Node.js API.
pub(super) fn vitest(invocation: &Invocation) -> Result<i32> {
    invocation.write_job(&invocation.find(&["vitest"])?, &invocation.args())?;
    invocation.wait(invocation.node().arg(invocation.write(driver!("vitest.mjs"))?))
}

/// Jest takes a path for a regular expression unless it gets `--runTestsByPath`. A sequencer orders and confirms the files.
pub(super) fn jest(invocation: &Invocation) -> Result<i32> {
    let mut args = invocation.args();
    let runner = if let Some(wrapper) = invocation.program()? {
        // `react-scripts` and its kin pass their options on to Jest, and watch by default.
        args.splice(0..0, ["test", "--watchAll=false"].map(str::to_owned));
        wrapper
    } else {
        invocation.find(&["jest", "jest-cli"])?
    };
    invocation.write_job(&runner, &args)?;
    invocation.write(driver!("jest-sequencer.cjs"))?;
    invocation.wait(invocation.node().arg(invocation.write(driver!("jest.cjs"))?))
}

/// Mocha adds paths to its configured `spec`, so a required module replaces the list that it collects.
pub(super) fn mocha(invocation: &Invocation) -> Result<i32> {
    let mocha = invocation.find(&["mocha"])?;
    let wrapper = invocation.program()?;
    let mut args = invocation.args();
    args.retain(|arg| arg != "-w");
    invocation.write_job(&mocha, &args)?;
    let mut command = invocation.node();
    // One file keeps Mocha from stopping at an empty list. The driver comes after the modules that set Mocha up.
    command.arg(wrapper.unwrap_or(mocha).bin).args(invocation.files.first()).args(args);
    invocation.wait(command.arg("--require").arg(invocation.write(driver!("mocha.cjs"))?))
}

/// Playwright takes a path for a regular expression, so a driver escapes each. An added reporter confirms them.
pub(super) fn playwright(invocation: &Invocation) -> Result<i32> {
    invocation.write_job(&invocation.find(&["@playwright/test", "playwright"])?, &invocation.args())?;
    let mut command = invocation.node();
    // Unlike `--reporter`, this keeps the configured reporters.
    command.env("PW_TEST_REPORTER", invocation.write(driver!("playwright-reporter.cjs"))?);
    invocation.wait(command.arg(invocation.write(driver!("playwright.cjs"))?))
}
