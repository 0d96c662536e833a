//! Keeps resolved modules in the cache, for later runs on snapshots with the same paths.
//!
//! Invariant: a module is recalled only where [`Modules::moved_to`] would have kept it. All the paths are part of the
//! key, which covers each absence that was consulted, and the bytes that were read are compared.

use std::ops::Range;

use rayon::prelude::*;

use super::{Module, Modules};
use crate::cache::{Key, Record};
use crate::facts::{Facts, ModuleFlags};
use crate::project::Project;
use crate::snapshot::{FileId, Snapshot};

pub(super) enum Kept {
    /// With the place of each file's module in the record. That is empty for a file without one.
    Found(Record, Vec<Range<usize>>),
    Missing,
}

/// Each module is decoded only when it is asked for.
type Stored<'r> = Vec<(FileId, &'r [u8])>;

fn subject(project: &Project) -> Key {
    Key::of(("modules", project.digest()))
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
        let found = project.files().recall(subject(project), &[]).and_then(|record| {
            let mut places = vec![0..0; project.snapshot().len()];
            for (file, bytes) in postcard::from_bytes::<Stored<'_>>(&record).ok()? {
                let start = bytes.as_ptr().addr() - record.as_ptr().addr();
                places[file.index()] = start..start + bytes.len();
            }
            Some(Self::Found(record, places))
        });
        found.unwrap_or(Self::Missing)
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
    /// Gives the cache the suites and the modules that were made, unless it has some for these paths and settings.
    pub(crate) fn keep(&self) {
        let files = self.project.files();
        if !files.cache.is_on_disk() {
            return;
        }
        self.project.keep();
        let Kept::Missing = *self.kept else { return };
        let made = self.by_file.par_iter().filter_map(|slot| slot.get());
        let lasting = made.filter(|module| !module.facts().has(ModuleFlags::TRANSIENT));
        let encode = |module: &Module| postcard::to_allocvec(&(sources_of(self.snapshot(), module), module)).ok();
        let encoded: Vec<_> = lasting.filter_map(|module| Some((module.file, encode(module)?))).collect();
        let modules: Stored<'_> = encoded.iter().map(|(file, bytes)| (*file, &bytes[..])).collect();
        files.keep(subject(&self.project), &files.consulted_so_far().without_marks(), &modules);
    }
}
