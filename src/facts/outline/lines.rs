//! Finds the line of an offset. Few are asked for, so it keeps a count for each block, and no list of all the lines.

use crate::facts::Position;

/// The line breaks of one block fit a byte, which lets the processor count many at once.
const BLOCK_BYTES: usize = 64;

pub(in crate::facts) struct Lines<'a> {
    source: &'a str,
    /// The line on which each block starts.
    by_block: Vec<u32>,
}

fn line_breaks(block: &[u8]) -> u32 {
    block.iter().map(|&byte| u8::from(byte == b'\n')).sum::<u8>().into()
}

impl<'a> Lines<'a> {
    pub(super) fn of(source: &'a str) -> Self {
        let (blocks, _) = source.as_bytes().as_chunks::<BLOCK_BYTES>();
        let (mut by_block, mut line) = (Vec::with_capacity(blocks.len() + 1), 1);
        by_block.push(line);
        by_block.extend(blocks.iter().map(|block| {
            line += line_breaks(block);
            line
        }));
        Self { source, by_block }
    }

    /// From 1.
    pub(super) fn at(&self, offset: u32) -> u32 {
        let block = offset as usize / BLOCK_BYTES;
        self.by_block[block] + line_breaks(&self.source.as_bytes()[block * BLOCK_BYTES..offset as usize])
    }

    pub(super) fn position(&self, offset: u32) -> Position {
        let before = &self.source[..offset as usize];
        let before = &before[memchr::memrchr(b'\n', before.as_bytes()).map_or(0, |at| at + 1)..];
        let column = if before.is_ascii() { before.len() } else { before.encode_utf16().count() };
        Position { line: self.at(offset), column: column as u32 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_offset_is_on_the_line_after_the_breaks_before_it() {
        for source in [String::new(), "\n".repeat(3 * BLOCK_BYTES), "ab\n\ncdefg\n".repeat(30)] {
            let lines = Lines::of(&source);
            for offset in 0..=source.len() {
                assert_eq!(lines.at(offset as u32) as usize, source[..offset].matches('\n').count() + 1);
            }
        }
    }
}
