//! The plan that CI reads.

use anyhow::Result;
use serde::Serialize;

use crate::pipeline::Analysis;
use crate::project::TestKind;
use crate::scope::Caveat;

#[derive(Serialize)]
pub(crate) struct Plan {
    select: bool,
    unit: Vec<String>,
    integration: Integration,
    caveats: Vec<Caveat>,
}

#[derive(Serialize)]
struct Integration {
    files: Vec<String>,
}

impl Plan {
    pub(crate) fn of(analysis: &Analysis<'_>) -> Result<Self> {
        let files = |kind| {
            let tests = analysis.scope.tests.ones().filter(|&test| analysis.head().project.tests()[test].kind == kind);
            tests.map(|test| analysis.test_path(test).to_owned()).collect()
        };
        let integration = Integration { files: files(TestKind::Integration) };
        Ok(Self {
            select: analysis.scope.selects(),
            unit: files(TestKind::Unit),
            integration,
            caveats: analysis.caveats()?,
        })
    }
}
