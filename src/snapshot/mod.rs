//! Turns a revision or the working tree into a [`Snapshot`]: sorted paths, their blob ids and their bytes.
//!
//! Invariant: nothing is checked out, run or written, and an object that is needed but absent is an
//! error. Treating it as empty would shrink the selection unnoticed.

mod base;
mod ci;
mod comparison;
mod disk;
mod files;
mod history;
mod index;
mod lines;
mod live;
mod objects;
mod overlay;
mod push;
mod renames;
mod repository;
#[cfg(test)]
mod tests;
mod tree;
mod worktree;

pub(crate) use comparison::{Base, Comparison, Head};
pub(crate) use files::{BlobId, Change, FileId, FileKind, Snapshot};
pub(crate) use history::Commit;
pub(crate) use lines::{Hunk, line_diff};
pub(crate) use live::{LiveTree, Stamps};
pub(crate) use overlay::Overlay;
pub(crate) use push::Push;
pub(crate) use renames::renames;
pub(crate) use repository::{CommitId, Repository};
