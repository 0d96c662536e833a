//! A file's facts, from the cache or by analyzing its bytes.

use std::hash::{Hash, Hasher};
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;
use rustc_hash::FxHashSet;
use xxhash_rust::xxh3::Xxh3;

use crate::basics::error::problem;
use crate::basics::path;
use crate::cache::{Cache, Key, Record};
use crate::facts::{self, Facts, Format, Layer, ModuleFlags, Name, NodeHash, Options, Summary, Wanted};
use crate::settings::{Config, Escapes};
use crate::snapshot::{BlobId, Change, FileId, FileKind, Snapshot};
use crate::syntax;

pub(crate) struct Analyzer {
    pub cache: Arc<Cache>,
    options: Options,
    options_digest: u64,
    /// The only blobs whose hashes are likely to be asked for, if that is known.
    changed: OnceLock<FxHashSet<BlobId>>,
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
            counts_guesses: config.escapes == Escapes::Near,
            records_calls: false,
            injected_globals: config.injected_globals.keys().map(|name| Name::of(name)).collect(),
        };
        let mut digest = Xxh3::new();
        options.hash(&mut digest);
        Self {
            cache: Cache::of_this_build(cache_folder).into(),
            options,
            options_digest: digest.finish(),
            changed: OnceLock::new(),
            parsed: AtomicUsize::new(0),
        }
    }

    /// Saves hashing the files that the two have in common. Should one's hashes be needed after all, it is parsed again.
    pub(crate) fn expect_change(&self, base: &Snapshot, head: &Snapshot) {
        let blobs = |change: Change| [change.base.map(|it| base.blob(it)), change.head.map(|it| head.blob(it))];
        self.changed.get_or_init(|| head.changes_since(base).into_iter().flat_map(blobs).flatten().collect());
    }

    pub(super) fn facts(&self, snapshot: &Snapshot, file: FileId) -> Result<Record> {
        self.facts_under(&self.options, snapshot, file)
    }

    /// The same with the arguments of each call, which only the few callers of computed loads are asked for.
    pub(super) fn facts_with_calls(&self, snapshot: &Snapshot, file: FileId) -> Result<Record> {
        self.facts_under(&Options { records_calls: true, ..self.options.clone() }, snapshot, file)
    }

    /// One for each node of `facts`, which are the file's.
    pub(super) fn hashes(&self, snapshot: &Snapshot, file: FileId, facts: &Facts<'_>) -> Result<Vec<NodeHash>> {
        if facts.has(ModuleFlags::UNPARSED) {
            return Ok(vec![NodeHash::default(); facts.nodes.len()]);
        }
        self.cache.value(self.hashes_key(snapshot, file), || {
            let summary = self.summarize(&self.options, snapshot, file, Wanted::Hashes)?;
            let failure = || problem(format!("cannot parse {:?} again", snapshot.path(file)), "run ripple again");
            if summary.is_transient { Err(failure()) } else { Ok(summary.hashes) }
        })
    }

    fn hashes_key(&self, snapshot: &Snapshot, file: FileId) -> Key {
        Key::of(("hashes", snapshot.blob(file), format_of(snapshot, file), self.options_digest))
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
        let may_change = self.changed.get().is_none_or(|changed| changed.contains(&snapshot.blob(file)));
        let wanted = if may_change && !options.records_calls { Wanted::Both } else { Wanted::Facts };
        let summary = self.summarize(options, snapshot, file, wanted)?;
        if summary.is_transient {
            return Ok(Cache::default().insert(key, summary.facts));
        }
        if wanted == Wanted::Both {
            self.cache.put(self.hashes_key(snapshot, file), &summary.hashes);
        }
        Ok(self.cache.insert(key, summary.facts))
    }

    fn summarize(&self, options: &Options, snapshot: &Snapshot, file: FileId, wanted: Wanted) -> Result<Summary> {
        let format = format_of(snapshot, file);
        Ok(if format == Format::Other {
            facts::analyze(&[], format, options, wanted)
        } else if let Err(error) = syntax::check_size(snapshot.size(file)?) {
            facts::too_large(format, &error)
        } else {
            self.parsed.fetch_add(usize::from(wanted != Wanted::Hashes), Ordering::Relaxed);
            facts::analyze(&snapshot.read(file)?, format, options, wanted)
        })
    }

    /// How many files were read for their facts, since the cache lacked those.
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_outside_the_change_is_hashed_only_on_demand() {
        let files = |edited| Snapshot::of(&[("edited.ts", edited), ("same.ts", "export function f() { class A {} }")]);
        let (base, head, [edited, same]) = (files("f(1)"), files("f(2)"), [0, 1].map(FileId::new));
        let [eager, lazy] = [(); 2].map(|()| Analyzer::new(&Config::default(), None));
        lazy.expect_change(&base, &head);
        let is_hashed = |analyzer: &Analyzer, file| {
            analyzer.facts(&head, file).unwrap();
            analyzer.cache.get(analyzer.hashes_key(&head, file)).is_some()
        };
        assert_eq!([is_hashed(&lazy, edited), is_hashed(&lazy, same), is_hashed(&eager, same)], [true, false, true]);

        let record = lazy.facts(&head, same).unwrap();
        let hashes = |analyzer: &Analyzer| analyzer.hashes(&head, same, &Facts::decode(&record)).unwrap();
        assert_eq!(hashes(&lazy), hashes(&eager));
    }
}
