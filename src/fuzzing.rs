//! The stages that read untrusted bytes, for `tests/fuzz`. Each function may refuse its input, and panics on a bug.

use std::hint::black_box;
use std::path::Path;

use anyhow::Result;

use crate::basics::path;
use crate::cache::{Cache, Key};
use crate::execute::junit::Results;
use crate::facts::{self, Facts, Format, Options};
use crate::pipeline::{Analysis, Pipeline};
use crate::scope::Settings;
use crate::settings::Config;
use crate::snapshot::Snapshot;
use crate::syntax;

/// Runs `check` on a worker, which has the deep stack that parsing needs.
pub fn on_worker(check: impl FnOnce() + Send) {
    static THREADS: std::sync::Once = std::sync::Once::new();
    THREADS.call_once(|| syntax::start_threads().unwrap());
    rayon::scope(|_| check());
}

/// Selects the tests of a change, whose sides are `(path, text)` pairs with distinct paths.
pub fn change(base: &[(&str, &str)], head: &[(&str, &str)]) -> Result<()> {
    let [base, head] = [base, head].map(|files| {
        let git_allows = |at: &str| {
            at.split('/').all(|name| path::is_safe_name(name.as_bytes()))
                && !path::ancestors(at).any(|folder| files.iter().any(|(other, _)| *other == folder))
        };
        Snapshot::of(&files.iter().copied().filter(|(at, _)| git_allows(at)).collect::<Vec<_>>())
    });
    let sides = Pipeline::new(Config::load(None, &head)?, None).sides(base, head)?;
    let settings = Settings::default();
    let analysis = Analysis::of(sides.map(|side| side), &settings, None)?;
    black_box(analysis.scope.findings(&analysis.versions)?);
    Ok(())
}

/// Reduces a module, a component, a stylesheet or JSON to facts, and reads them back.
pub fn source(path: &str, bytes: &[u8]) {
    // The analysis catches its own panics, and says this in place of a syntax error.
    let tells_of_panic = |text| memchr::memmem::find(text, b"ripple failed to analyze this file").is_some();
    let words = facts::analyze(bytes, Format::of_file_name(path), &Options::default(), facts::Wanted::Both).facts;
    let record = bytemuck::cast_slice(&words);
    assert!(!tells_of_panic(record) || tells_of_panic(bytes), "{}", String::from_utf8_lossy(record));
    let facts = Facts::decode(record);
    for node in facts.ids() {
        black_box((facts.label(node), facts.refs_of(node), facts.names_of(node)));
    }
}

/// The seconds that a JUnit report gives to each of `tests` that it names.
pub fn timings(report: &Path, tests: &[&str]) -> Result<Vec<f64>> {
    Ok(Results::read(&[report.to_owned()], tests)?.timings().into_values().collect())
}

/// Saves a cache in `folder`, lets `damage` at its files, and checks that it neither lies nor stops working.
pub fn cache(folder: &Path, damage: impl FnOnce()) {
    let records = || (1..4).map(|n| (Key([n; 2]), vec![n; n as usize]));
    let cache = Cache::open(Some(folder), b"identity");
    records().for_each(|(key, words)| drop(cache.insert(key, words)));
    cache.save();
    drop(cache);
    damage();
    let cache = Cache::open(Some(folder), b"identity");
    for (key, words) in records() {
        assert!(cache.get(key).is_none_or(|record| *record == *bytemuck::cast_slice::<_, u8>(&words)));
    }
    cache.insert(Key([9; 2]), vec![9]);
    assert!(cache.save() > 0);
}
