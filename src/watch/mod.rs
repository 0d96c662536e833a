//! Waits for saves, keys and signals, and keeps the modules of the working tree from one save to the next.
//!
//! Invariant: no save is lost. Whatever the file system reports is looked up on disk, and each change is compared with
//! the last state whose tests were run, however many saves lie between the two.

mod events;
mod folders;
mod keys;
mod outputs;
mod progress;

pub(crate) use self::events::{Event, Events};
pub(crate) use self::keys::Key;
pub(crate) use self::outputs::Outputs;
pub(crate) use self::progress::{Progress, is_only_code, unparsed};
