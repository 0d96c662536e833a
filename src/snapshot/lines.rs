//! The lines that differ between two versions of a file.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};

/// Lines `old` were replaced by lines `new`. Both count from 0, and one may be empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Hunk {
    pub old: Range<u32>,
    pub new: Range<u32>,
}

/// The hunks in order, without context. A line includes its line end.
pub(crate) fn line_diff(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    diff.hunks().map(|hunk| Hunk { old: hunk.before, new: hunk.after }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_hold_only_the_lines_that_differ() {
        let hunks = line_diff(b"a\nb\nc\n", b"a\nB\nc\nd");
        assert_eq!(hunks, [Hunk { old: 1..2, new: 1..2 }, Hunk { old: 3..3, new: 3..4 }]);
        assert_eq!(line_diff(b"", b"\xff\n"), [Hunk { old: 0..0, new: 0..1 }]);
        assert_eq!(line_diff(b"a\n", b"a\n"), []);
    }
}
