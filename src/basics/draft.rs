//! Writes a file so that it appears whole or not at all, even when the disk is full.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// A temporary file with `bytes` beside `path`, to be persisted there.
pub(crate) fn beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = std::path::absolute(path)?.with_file_name("");
    // Created as any file is, not privately: a later step may run as another user.
    let mut draft = tempfile::Builder::new().make_in(folder, |at| File::create_new(at))?;
    draft.as_file_mut().write_all(bytes)?;
    Ok(draft)
}

pub(crate) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Ok(beside(path, bytes)?.persist(path).map(drop)?)
}
