//! What the test files of one commit did when they ran, and the file that keeps it.
//!
//! Invariant: a [`Recording`] that was read is whole and consistent, so its indexes need no checks. Users store these
//! files: the order of the fields and variants here is format 1, which docs/recording.md describes and must never change.

mod file;
mod given;

use serde::{Deserialize, Serialize};

pub(crate) use self::file::Fault;
pub(crate) use self::given::{Given, Recordings};
use crate::facts::Position;

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recording {
    /// In hex.
    pub commit: String,
    /// In path order.
    pub files: Vec<RecordedFile>,
    /// In path order. A test that is absent was not recorded.
    pub tests: Vec<RecordedTest>,
}

/// A path that some test used. It may be a folder, or name nothing.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedFile {
    pub path: String,
    /// Where the parameters of each of its functions start, in order.
    pub functions: Vec<Position>,
    /// Each way in which tests ran it: a bit for each function, the lowest first, that is set if it was executed.
    pub executions: Vec<Vec<u8>>,
}

/// Its numbers are indexes into [`Recording::files`], in order.
#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct RecordedTest {
    pub path: String,
    /// The titles of the suites that ran it.
    pub suites: Vec<String>,
    pub milliseconds: u32,
    pub flaws: Vec<Flaw>,
    /// Each with an index into that file's executions.
    pub loaded: Vec<(u32, u32)>,
    /// A folder stands for all that is in it.
    pub read: Vec<u32>,
    pub listed: Vec<u32>,
    /// It asked whether they exist.
    pub sought: Vec<u32>,
}

/// Why a recording cannot speak for a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Flaw {
    Failed,
    /// It did not end, or not in each of its suites.
    CutShort,
    Filtered,
    /// It shared its modules with another test file.
    Shared,
    /// A process or a worker that it started did not report back.
    Unfollowed,
    /// It used a script whose positions could not be mapped back.
    Unmapped,
    /// The files on disk were not the commit's.
    Altered,
}

/// What one test executed of one file.
#[derive(Clone, Copy)]
pub(crate) struct Execution<'r> {
    functions: &'r [Position],
    bits: &'r [u8],
}

impl Recording {
    pub(crate) fn file(&self, path: &str) -> Option<u32> {
        self.files.binary_search_by_key(&path, |file| &file.path).ok().map(|index| index as u32)
    }

    pub(crate) fn path(&self, file: u32) -> &str {
        &self.files[file as usize].path
    }

    pub(crate) fn test(&self, path: &str) -> Option<&RecordedTest> {
        self.tests.binary_search_by_key(&path, |test| &test.path).ok().map(|index| &self.tests[index])
    }

    /// `None` if the test did not load the file.
    pub(crate) fn execution(&self, test: &RecordedTest, file: u32) -> Option<Execution<'_>> {
        let (_, way) = test.loaded[test.loaded.binary_search_by_key(&file, |(file, _)| *file).ok()?];
        let file = &self.files[file as usize];
        Some(Execution { functions: &file.functions, bits: &file.executions[way as usize] })
    }

    fn is_consistent(&self) -> bool {
        let has_bits =
            |file: &RecordedFile| file.executions.iter().all(|it| it.len() == file.functions.len().div_ceil(8));
        let is_file = |&file: &u32| (file as usize) < self.files.len();
        let is_way =
            |(file, way): &(u32, u32)| is_file(file) && (*way as usize) < self.files[*file as usize].executions.len();
        self.files.is_sorted_by(|a, b| a.path < b.path)
            && self.tests.is_sorted_by(|a, b| a.path < b.path)
            && self.files.iter().all(|file| has_bits(file) && file.functions.is_sorted_by(|a, b| a < b))
            && self.tests.iter().all(|test| {
                test.loaded.is_sorted_by(|a, b| a.0 < b.0)
                    && test.loaded.iter().all(is_way)
                    && [&test.read, &test.listed, &test.sought]
                        .iter()
                        .all(|it| it.is_sorted() && it.iter().all(is_file))
            })
    }
}

impl Execution<'_> {
    fn has_bit(self, index: usize) -> bool {
        self.bits[index / 8] >> (index % 8) & 1 != 0
    }

    /// A function that the recording does not list may have run.
    pub(crate) fn may_have_run(self, function: Position) -> bool {
        self.functions.binary_search(&function).map_or(true, |index| self.has_bit(index))
    }

    /// Whether any of the functions on these lines ran. `None` if it lists none there.
    pub(crate) fn ran_within(self, first: u32, last: u32) -> Option<bool> {
        let start = self.functions.partition_point(|it| it.line < first);
        let count = self.functions[start..].partition_point(|it| it.line <= last);
        (count > 0).then(|| (start..start + count).any(|index| self.has_bit(index)))
    }
}
