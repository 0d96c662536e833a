//! Jest takes a path for a regular expression unless it gets `--runTestsByPath`. A sequencer orders and confirms the files.

use anyhow::Result;

use super::invocation::{Invocation, driver};

pub(super) fn run(invocation: &Invocation) -> Result<i32> {
    let mut args = invocation.args();
    let runner = if let Some(wrapper) = invocation.program()? {
        // `react-scripts` and its kin pass their options on to Jest, and watch by default.
        args.splice(0..0, ["test", "--watchAll=false"].map(str::to_owned));
        wrapper
    } else {
        invocation.find(&["jest", "jest-cli"])?
    };
    invocation.write_job(&runner, &args)?;
    invocation.write(&driver!("jest-sequencer.cjs"))?;
    invocation.wait(invocation.node().arg(invocation.write(&driver!("jest.cjs"))?))
}
