//! A file's facts, from the cache or by analyzing its bytes.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use anyhow::Result;
use xxhash_rust::xxh3::Xxh3;

use crate::basics::path;
use crate::cache::{Cache, Key, Record};
use crate::facts::{self, Facts, Format, Layer, ModuleFlags, Name, Options};
use crate::settings::Config;
use crate::snapshot::{FileId, FileKind, Snapshot};
use crate::syntax;

pub(crate) struct Analyzer {
    pub cache: Arc<Cache>,
    options: Options,
    options_digest: u64,
    parsed: AtomicUsize,
}

impl Analyzer {
    /// Without a folder, nothing is kept on disk.
    pub(crate) fn new(config: &Config, cache_folder: Option<&Path>) -> Self {
        let names = |texts: &[String]| texts.iter().map(|text| Name::of(text)).collect::<Vec<_>>();
        let options = Options {
            pure: [names(&config.pure.functions), names(&config.pure.objects)].concat(),
            registrars: names(&config.registrars),
            implicit_methods: names(&config.implicit_methods),
            module_loaders: names(&config.module_loaders),
            records_calls: false,
            injected_globals: config.injected_globals.keys().map(|name| Name::of(name)).collect(),
        };
        let mut digest = Xxh3::new();
        options.hash(&mut digest);
        Self {
            cache: Cache::of_this_build(cache_folder).into(),
            options,
            options_digest: digest.finish(),
            parsed: AtomicUsize::new(0),
        }
    }

    pub(super) fn facts(&self, snapshot: &Snapshot, file: FileId) -> Result<Record> {
        self.facts_under(&self.options, snapshot, file)
    }

    /// The same with the arguments of each call, which only the few callers of computed loads are asked for.
    pub(super) fn facts_with_calls(&self, snapshot: &Snapshot, file: FileId) -> Result<Record> {
        self.facts_under(&Options { records_calls: true, ..self.options.clone() }, snapshot, file)
    }

    pub(super) fn layers(&self, snapshot: &Snapshot, file: FileId) -> Result<Vec<Layer>> {
        let format = format_of(snapshot, file);
        if !matches!(format, Format::Script(_) | Format::NoExtension) {
            return Ok(Vec::new());
        }
        let key = Key::of(("layers", snapshot.blob(file), format, self.options_digest));
        self.cache.value(key, || Ok(facts::layers(&snapshot.read(file)?, format, &self.options)))
    }

    fn facts_under(&self, options: &Options, snapshot: &Snapshot, file: FileId) -> Result<Record> {
        let format = format_of(snapshot, file);
        let key = Key::of((snapshot.blob(file), format, self.options_digest, options.records_calls));
        if let Some(record) = self.cache.get(key) {
            return Ok(record);
        }
        let words = if format == Format::Other {
            facts::analyze(&[], format, options)
        } else if let Err(error) = syntax::check_size(snapshot.size(file)?) {
            facts::too_large(format, &error)
        } else {
            self.parsed.fetch_add(1, Ordering::Relaxed);
            facts::analyze(&snapshot.read(file)?, format, options)
        };
        match Facts::decode(bytemuck::cast_slice(&words)).has(ModuleFlags::TRANSIENT) {
            true => Ok(Cache::default().insert(key, words)),
            false => Ok(self.cache.insert(key, words)),
        }
    }

    /// How many files were read and analyzed, rather than found in the cache.
    pub(crate) fn parsed(&self) -> usize {
        self.parsed.load(Ordering::Relaxed)
    }

    /// Frees the facts that no module uses any more, after saving them if it can.
    pub(crate) fn release(&self) {
        self.cache.save();
        self.cache.drop_unused();
    }

    /// Keeps the new facts for later runs, if it can. Gives the bytes written.
    pub(crate) fn save(&self) -> u64 {
        self.cache.save()
    }
}

fn format_of(snapshot: &Snapshot, file: FileId) -> Format {
    match snapshot.kind(file) {
        FileKind::Link | FileKind::Submodule => Format::Other,
        FileKind::Regular | FileKind::Executable => Format::of_file_name(path::file_name(snapshot.path(file))),
    }
}
