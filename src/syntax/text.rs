//! Source bytes as the text that the parser reads.

use std::borrow::Cow;

use super::SyntaxError;

/// The last 256 code points, all for private use or unassigned, stand for bytes that are not UTF-8.
const FIRST_STAND_IN: u32 = 0x10_FF00;

/// Drops a byte order mark. Invalid bytes are allowed where Node.js allows them, in strings and comments,
/// and different ones give different text: otherwise an edit to them would go unseen.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, SyntaxError> {
    if bytes.starts_with(b"\xFF\xFE") || bytes.starts_with(b"\xFE\xFF") {
        return Err(SyntaxError::at("", 0, "the file is UTF-16; save it as UTF-8"));
    }
    let bytes = bytes.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(bytes);
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return Ok(text.into());
    }
    let stand_in = |byte: &u8| char::from_u32(FIRST_STAND_IN + u32::from(*byte));
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            if u32::from(character) < FIRST_STAND_IN {
                text.push(character);
            } else {
                // Marked, so that a real one differs from the byte that it would stand for.
                text.extend(stand_in(&0));
                text.push(character);
            }
        }
        text.extend(chunk.invalid().iter().filter_map(stand_in));
    }
    super::check_size(text.len() as u64)?;
    Ok(text.into())
}

/// The line of byte `offset`, from 1.
pub(super) fn line_at(text: &str, offset: usize) -> u32 {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() as u32 + 1
}
