//! Files that are read one at a time: sources, JUnit reports and cache segments.

use std::fs;
use std::path::Path;

use ripple::fuzzing;

pub fn files(input: &[u8]) {
    for (side, path, bytes) in crate::sections(input) {
        match side {
            "report" => read_report(tempfile::tempdir().unwrap().path(), &bytes),
            "cache" => {
                let folder = tempfile::tempdir().unwrap();
                fuzzing::cache(folder.path(), || damage_segment(folder.path(), &bytes));
            }
            _ => fuzzing::source(path, &bytes),
        }
    }
}

fn read_report(folder: &Path, input: &[u8]) {
    let report = folder.join("report.xml");
    fs::write(&report, input).unwrap();
    if let Ok(timings) = fuzzing::timings(&report, &["a.test.ts", "p/a.test.ts", "p/src/b.test.ts"]) {
        assert!(timings.iter().all(|seconds| seconds.is_finite() && *seconds >= 0.0));
    }
}

/// The first byte is how much to cut off a segment, and each of the next pairs a place and the bits to flip there.
fn damage_segment(folder: &Path, input: &[u8]) {
    let Some((&cut, flips)) = input.split_first() else { return };
    let mut paths = fs::read_dir(folder.join("records")).unwrap().map(|entry| entry.unwrap().path());
    let segment = paths.find(|path| path.extension().is_some_and(|it| it == "segment")).unwrap();
    let mut bytes = fs::read(&segment).unwrap();
    let length = bytes.len();
    flips.chunks_exact(2).take(8).for_each(|flip| bytes[usize::from(flip[0]) % length] ^= flip[1]);
    fs::write(segment, &bytes[..length.saturating_sub(cut.into())]).unwrap();
}
