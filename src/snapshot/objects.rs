//! Reads git objects from any thread, and says how to get one that is absent.

use std::sync::Mutex;

use anyhow::Result;
use gix::ObjectId;
use gix::objs::{Find, Kind};

use super::files::{BlobId, Blobs};
use crate::basics::error::problem;

/// No object or working file larger than this is read into memory.
pub(super) const MAX_OBJECT_BYTES: u64 = 512 << 20;

pub(super) struct Objects {
    shared: gix::ThreadSafeRepository,
    /// A handle serves one thread at a time and keeps its pack caches and inflater between reads.
    idle: Mutex<Vec<Handle>>,
    pub hash: gix::hash::Kind,
}

/// Boxed, since a handle is large and moves in and out of the pool for each read.
type Handle = Box<gix::Repository>;

impl Objects {
    pub(super) fn new(git: gix::Repository) -> Self {
        Self { hash: git.object_hash(), shared: git.into_sync(), idle: Mutex::default() }
    }

    /// Lends a handle that no other thread is using.
    pub(super) fn with<T>(&self, work: impl FnOnce(&gix::Repository) -> T) -> T {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let git = idle.unwrap_or_else(|| Box::new(self.shared.to_thread_local()));
        let result = work(&git);
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(git);
        }
        result
    }

    /// The bytes of object `id`, which stands for `path` in errors.
    pub(super) fn load(&self, id: ObjectId, kind: Kind, path: &str) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        if id.is_empty_tree() && kind == Kind::Tree || id.is_empty_blob() && kind == Kind::Blob {
            return Ok(bytes);
        }
        self.with(|git| match git.objects.try_find(&id, &mut bytes) {
            Ok(Some(object)) if object.kind == kind => Ok(()),
            Ok(Some(object)) => Err(damaged(format!("{path:?} should be a {kind}, but {id} is a {}", object.kind))),
            Ok(None) => Err(absent(git, id, path)),
            Err(_) if git.find_header(id).is_ok_and(|header| header.size() > MAX_OBJECT_BYTES) => Err(too_large(path)),
            Err(error) => Err(damaged(format!("cannot read {path:?} (object {id}): {error}"))),
        })?;
        Ok(bytes)
    }

    pub(super) fn id_of(&self, blob: BlobId) -> ObjectId {
        ObjectId::from_bytes_or_panic(&blob.0[..self.hash.len_in_bytes()])
    }
}

impl Blobs for Objects {
    fn read(&self, path: &str, blob: BlobId) -> Result<Vec<u8>> {
        self.load(self.id_of(blob), Kind::Blob, path)
    }

    fn has(&self, _: &str, blob: BlobId) -> bool {
        self.with(|git| git.has_object(self.id_of(blob)))
    }

    fn size(&self, path: &str, blob: BlobId) -> Result<u64> {
        let id = self.id_of(blob);
        self.with(|git| match git.try_find_header(id) {
            Ok(Some(header)) => Ok(header.size()),
            Ok(None) if id.is_empty_blob() => Ok(0),
            Ok(None) => Err(absent(git, id, path)),
            Err(error) => Err(damaged(format!("cannot read {path:?} (object {id}): {error}"))),
        })
    }
}

pub(super) fn damaged(cause: String) -> anyhow::Error {
    problem(cause, "check the repository with `git fsck`, or clone it again")
}

pub(super) fn too_large(path: &str) -> anyhow::Error {
    problem(
        format!("{path:?} is larger than {} MiB, the most that ripple reads", MAX_OBJECT_BYTES >> 20),
        "keep the file out of the repository, or store it with Git LFS",
    )
}

fn absent(git: &gix::Repository, id: ObjectId, path: &str) -> anyhow::Error {
    match promisor(git) {
        Some(remote) => problem(
            format!("this partial clone lacks {path:?} (object {id})"),
            format!("run `git fetch --refetch --no-filter {}`, or clone without --filter", quoted(&remote)),
        ),
        None => damaged(format!("the repository lacks {path:?} (object {id})")),
    }
}

/// The remote that holds what a partial clone left out.
fn promisor(git: &gix::Repository) -> Option<String> {
    let config = git.config_snapshot();
    let mut remotes = git.remote_names().into_iter().map(|name| name.to_string());
    remotes
        .find(|name| config.boolean(format!("remote.{name}.promisor").as_str()) == Some(true))
        .or_else(|| config.string("extensions.partialClone").map(|name| name.to_string()))
}

/// `word` as it can be pasted into a shell.
pub(super) fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| format!("{word:?}"), Into::into)
}
