//! Keeps resolved modules in the cache, for later runs on snapshots with the same paths.
//!
//! Invariant: a module is recalled only where [`Modules::moved_to`] would have kept it. All the paths are part of the
//! key, which covers each absence that was consulted, and the bytes that were read are compared.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Module, Modules};
use crate::cache::{Key, Record};
use crate::facts::{Facts, ModuleFlags};
use crate::project::Project;
use crate::snapshot::{FileId, Snapshot};

pub(super) enum Kept {
    /// With the place of each file's module in the record. That is empty for a file without one.
    Found(Record, Vec<Range<usize>>),
    /// With the key to keep them under.
    Missing(Key),
}

#[derive(Serialize, Deserialize)]
struct Stored<'r> {
    /// The settings that had been read, and a digest of their blobs.
    settings: Vec<FileId>,
    blobs: [u64; 2],
    /// Each is decoded only when it is asked for.
    #[serde(borrow)]
    modules: Vec<(FileId, &'r [u8])>,
}

fn blobs_of(snapshot: &Snapshot, files: &[FileId]) -> Key {
    Key::of(Vec::from_iter(files.iter().map(|&file| snapshot.blob(file))))
}

/// A digest of what a module was made from, besides its project.
fn sources_of(snapshot: &Snapshot, module: &Module) -> [u64; 2] {
    let consulted = &module.named.consulted;
    let named = consulted.iter().copied().chain(module.named.entries.iter().map(|entry| entry.file));
    let absent: Vec<_> = named.filter(|&file| !snapshot.has_bytes(file)).collect();
    Key::of((snapshot.blob(module.file), blobs_of(snapshot, consulted), absent)).0
}

impl Kept {
    pub(super) fn find(project: &Project) -> Self {
        let (files, mut key) = (project.files(), Key::of(("modules", project.digest())));
        // Which settings are read shows only in resolving, so a record for other bytes of them leads on to the next.
        while let Some(record) = files.cache.get(key) {
            let Ok(stored) = postcard::from_bytes::<Stored<'_>>(&record) else { break };
            let blobs = blobs_of(&files.snapshot, &stored.settings);
            if blobs.0 == stored.blobs {
                files.note_read(&stored.settings);
                let mut places = vec![0..0; files.snapshot.len()];
                for (file, bytes) in stored.modules {
                    let start = bytes.as_ptr().addr() - record.as_ptr().addr();
                    places[file.index()] = start..start + bytes.len();
                }
                return Self::Found(record, places);
            }
            key = Key::of((key, blobs));
        }
        Self::Missing(key)
    }

    /// The module of `file`, whose facts these are.
    pub(super) fn recall(&self, snapshot: &Snapshot, file: FileId, facts: &Record) -> Option<Module> {
        let Self::Found(record, places) = self else { return None };
        let (sources, module): ([u64; 2], Module) = postcard::from_bytes(&record[places[file.index()].clone()]).ok()?;
        let is_current = sources == sources_of(snapshot, &module) && !Facts::decode(facts).has(ModuleFlags::TRANSIENT);
        is_current.then(|| Module { record: facts.clone(), ..module })
    }
}

impl Modules {
    /// Gives the cache the modules that were made, unless it has some for these paths and settings.
    pub(crate) fn keep(&self) {
        let (files, &Kept::Missing(key)) = (self.project.files(), &*self.kept) else { return };
        if !files.cache.is_on_disk() || files.check().is_err() {
            return;
        }
        let made = self.by_file.par_iter().filter_map(|slot| slot.get());
        let lasting = made.filter(|module| !module.facts().has(ModuleFlags::TRANSIENT));
        let encode = |module: &Module| postcard::to_allocvec(&(sources_of(self.snapshot(), module), module)).ok();
        let encoded: Vec<_> = lasting.filter_map(|module| Some((module.file, encode(module)?))).collect();
        let settings = files.read_so_far();
        let modules = encoded.iter().map(|(file, bytes)| (*file, &bytes[..])).collect();
        files.cache.put(key, &Stored { blobs: blobs_of(&files.snapshot, &settings).0, settings, modules });
    }
}
