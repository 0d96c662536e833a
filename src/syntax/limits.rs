//! How large, deep and ambiguous a source may be, and the stack that this takes.

use std::fmt;

/// The TypeScript compiler, bundled into one file, is about 9 MB.
pub(crate) const MAX_SOURCE_BYTES: usize = 10 << 20;

/// Levels of the syntax tree. Each link of `a + b + …` is one, and each of `.a().b()…` two.
pub(crate) const MAX_TREE_DEPTH: usize = 30_000;

/// The parser's recursion. It holds several thousand nested brackets, blocks or functions.
pub(crate) const MAX_PARSER_STACK_BYTES: usize = (8 << 20) * FRAME_SCALE;

/// The memory of one tree, with the parts that the parser built and then abandoned.
pub(crate) const MAX_TREE_BYTES: usize = 192 << 20;

/// How often the parser may read a source over, as it tries `<` and `(` one way and then another.
pub(crate) const MAX_PASSES: usize = 16;

/// What it may read on top of that, so that a short source is never refused for its proportions.
pub(super) const SPARE_PASS_BYTES: usize = 512 << 10;

/// A thread with this much stack parses and reads ordinary files without mapping another.
pub(crate) const THREAD_STACK_BYTES: usize = 64 << 20;

/// Unoptimized frames are several times larger.
const FRAME_SCALE: usize = if cfg!(debug_assertions) { 4 } else { 1 };
const READ_BYTES_PER_LEVEL: usize = 2048 * FRAME_SCALE;
const SPARE_STACK_BYTES: usize = 1 << 20;

/// Beyond its metered recursion, the parser recurses over what it has built, such as a long dotted name.
pub(super) fn stack_to_parse(source_bytes: usize) -> usize {
    let unmetered = (source_bytes * 64 * FRAME_SCALE).min(MAX_TREE_BYTES * 2);
    MAX_PARSER_STACK_BYTES + unmetered + SPARE_STACK_BYTES
}

pub(super) fn stack_to_read(tokens: usize) -> usize {
    tokens.min(MAX_TREE_DEPTH) * READ_BYTES_PER_LEVEL + SPARE_STACK_BYTES
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Exceeded {
    Size,
    Nesting,
    Backtracking,
    Memory,
}

impl fmt::Display for Exceeded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Size => write!(f, "the file is larger than the limit of {} MiB", MAX_SOURCE_BYTES >> 20),
            Self::Nesting => f.write_str("the code is nested deeper than the limit"),
            Self::Backtracking => f.write_str("the code makes the parser backtrack past the limit"),
            Self::Memory => write!(f, "the syntax tree is larger than the limit of {} MiB", MAX_TREE_BYTES >> 20),
        }
    }
}
