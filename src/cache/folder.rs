//! The cache's files on disk, which other processes read and write at the same time.
//!
//! Readers take no lock: a segment appears by a rename, and stays readable to them after it is removed.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::segment::{self, Item, Segment};

const SEGMENT: &str = "segment";
const PARTIAL: &str = "partial";

/// Two versions of ripple may share a cache for a while, as in a hook and an editor.
const OTHER_IDENTITY_LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);

/// A writer that keeps its turn for longer than these pauses add up to may be suspended.
const TURN_ATTEMPTS: u32 = 200;
const TURN_PAUSE: Duration = Duration::from_millis(10);

pub(super) struct Folder {
    path: PathBuf,
    identity: u64,
}

impl Folder {
    /// Uses a folder of its own in `dir`, which may hold anything else.
    pub(super) fn new(dir: &Path, identity: &[u8]) -> Self {
        Self { path: dir.join("records"), identity: xxh3_64(identity) }
    }

    /// Makes `segments` those that are on disk now, newest first.
    pub(super) fn refresh(&self, segments: &mut Vec<Segment>) {
        let paths: Vec<_> = self.files(SEGMENT).filter(|path| self.is_own(path)).collect();
        segments.retain(|segment| paths.contains(&segment.path));
        for path in paths {
            if !segments.iter().any(|segment| segment.path == path) {
                segments.extend(Segment::open(path, self.identity));
            }
        }
        segments.sort_by(|a, b| b.path.cmp(&a.path));
    }

    /// Waits until no other process is writing. The turn ends when the file is dropped or the process dies.
    pub(super) fn take_turn(&self) -> io::Result<File> {
        fs::create_dir_all(&self.path)?;
        // Inside a work tree, the cache would otherwise be part of the next change.
        let ignore = self.path.join(".gitignore");
        if !ignore.symlink_metadata().is_ok_and(|file| file.len() > 0) {
            fs::write(ignore, "*\n")?;
        }
        let lock = File::options().create(true).append(true).open(self.path.join("lock"))?;
        for _ in 0..TURN_ATTEMPTS {
            match lock.try_lock() {
                Err(TryLockError::WouldBlock) => std::thread::sleep(TURN_PAUSE),
                // Where the file system has no locks, writers only repeat or undo each other's work.
                Ok(()) | Err(TryLockError::Error(_)) => return Ok(lock),
            }
        }
        Err(io::ErrorKind::TimedOut.into())
    }

    /// Adds a segment. It is not synced: what a power cut leaves of it fails its checksums.
    pub(super) fn write(&self, mut items: Vec<Item>) -> io::Result<Segment> {
        let now = SystemTime::now().duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default().as_nanos();
        let path = self.path.join(format!("{:016x}-{now:016x}-{:x}.{SEGMENT}", self.identity, std::process::id()));
        let partial = path.with_extension(PARTIAL);
        let written = segment::write(File::create_new(&partial)?, self.identity, &mut items);
        written.and_then(|()| fs::rename(&partial, &path)).inspect_err(|_| remove(&partial))?;
        let segment = Segment::open(path, self.identity).ok_or(io::ErrorKind::InvalidData)?;
        segment.mark_used(&items);
        Ok(segment)
    }

    pub(super) fn read_note(&self, name: &str) -> Option<Vec<u8>> {
        let bytes = fs::read(self.path.join(name)).ok()?;
        let (checksum, note) = bytes.split_first_chunk()?;
        (*checksum == self.checksum(note)).then(|| note.to_vec())
    }

    pub(super) fn write_note(&self, name: &str, note: &[u8]) -> io::Result<()> {
        let partial = self.path.join(name).with_extension(PARTIAL);
        let written = fs::write(&partial, [&self.checksum(note), note].concat());
        written.and_then(|()| fs::rename(&partial, self.path.join(name))).inspect_err(|_| remove(&partial))
    }

    pub(super) fn remove_note(&self, name: &str) {
        remove(&self.path.join(name));
    }

    fn checksum(&self, note: &[u8]) -> [u8; 8] {
        xxh3_64_with_seed(note, self.identity).to_le_bytes()
    }

    /// Removes what killed writers left, segments that do not open, and other identities' once they
    /// are old or take more than a quarter of `max_bytes`.
    pub(super) fn sweep(&self, open: &[Segment], max_bytes: u64) {
        self.files(PARTIAL).for_each(|path| remove(&path));
        let mut others = Vec::new();
        for path in self.files(SEGMENT).filter(|path| !open.iter().any(|segment| segment.path == *path)) {
            match path.metadata().and_then(|file| Ok((file.modified()?.elapsed().unwrap_or_default(), file.len()))) {
                Ok((age, size)) if !self.is_own(&path) && age < OTHER_IDENTITY_LIFETIME => {
                    others.push((age, size, path))
                }
                _ => remove(&path),
            }
        }
        others.sort();
        let mut kept = 0;
        for (_, size, path) in others {
            kept += size;
            if kept > max_bytes / 4 {
                remove(&path);
            }
        }
    }

    fn files(&self, extension: &str) -> impl Iterator<Item = PathBuf> {
        let entries = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let files = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_file()));
        files.map(|entry| entry.path()).filter(move |path| path.extension().is_some_and(|found| found == extension))
    }

    fn is_own(&self, path: &Path) -> bool {
        path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(&format!("{:016x}-", self.identity)))
    }
}

/// A file that cannot be removed now is tried again by a later run.
pub(super) fn remove(path: &Path) {
    let _ = fs::remove_file(path);
}
