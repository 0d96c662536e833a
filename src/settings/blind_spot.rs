//! What cannot be seen of a repository, whatever the change.

/// Something that cannot be seen, whatever the change, and what would close the gap.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub(crate) struct BlindSpot {
    pub path: String,
    pub line: Option<u32>,
    pub problem: String,
    pub remedy: String,
}

impl BlindSpot {
    pub(crate) fn new(path: &str, problem: &str, remedy: &str) -> Self {
        Self { path: path.into(), line: None, problem: problem.into(), remedy: remedy.into() }
    }
}
