//! Turns a revision or the working tree into a [`Snapshot`]: sorted paths, their blob ids and their bytes.
//!
//! Invariant: nothing is checked out, run or written, and an object that is needed but absent is an
//! error. Treating it as empty would shrink the selection unnoticed.

mod files;
pub(crate) mod path;

pub(crate) use files::{BlobId, Change, FileId, FileKind, Snapshot};
