//! Mocha adds paths to its configured `spec`, so a required module replaces the list that it collects.

use anyhow::Result;

use super::invocation::{Invocation, driver};

pub(super) fn run(invocation: &Invocation) -> Result<i32> {
    let mocha = invocation.find(&["mocha"])?;
    let wrapper = invocation.program()?;
    let mut args = invocation.args();
    args.retain(|arg| arg != "-w");
    invocation.write_job(&mocha, &args)?;
    let mut command = invocation.node();
    // One file keeps Mocha from stopping at an empty list. The driver comes after the modules that set Mocha up.
    command.arg(wrapper.unwrap_or(mocha).bin).args(invocation.files.first()).args(args);
    invocation.wait(command.arg("--require").arg(invocation.write(&driver!("mocha.cjs"))?))
}
