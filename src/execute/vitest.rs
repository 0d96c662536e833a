//! Vitest takes a path for a substring, so a driver picks the files through its Node.js API.

use anyhow::Result;

use super::invocation::{Invocation, driver};

pub(super) fn run(invocation: &Invocation) -> Result<i32> {
    invocation.write_job(&invocation.find(&["vitest"])?, &invocation.args())?;
    invocation.wait(invocation.node().arg(invocation.write(&driver!("vitest.mjs"))?))
}
