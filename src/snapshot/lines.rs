//! The lines that differ between two versions of a file.

use std::ops::Range;

use gix::diff::blob::{Algorithm, Diff, InternedInput};

use crate::basics::sides::Sides;

/// Lines of the base, and the lines of the head that replace them. Both count from 0, and one may be empty.
pub(crate) type Hunk = Sides<Range<u32>>;

/// The hunks in order, without context. A line includes its line end.
pub(crate) fn line_diff(old: &[u8], new: &[u8]) -> Vec<Hunk> {
    let input = InternedInput::new(old, new);
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);
    diff.hunks().map(|hunk| Hunk { base: hunk.before, head: hunk.after }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_hold_only_the_lines_that_differ() {
        let hunks = line_diff(b"a\nb\nc\n", b"a\nB\nc\nd");
        assert_eq!(hunks, [Hunk { base: 1..2, head: 1..2 }, Hunk { base: 3..3, head: 3..4 }]);
        assert_eq!(line_diff(b"", b"\xff\n"), [Hunk { base: 0..0, head: 0..1 }]);
        assert_eq!(line_diff(b"a\n", b"a\n"), []);
    }
}
