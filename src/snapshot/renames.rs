//! Tells which removed file an added one was made from.

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{FileId, Snapshot};
use crate::basics::path;

/// As in git, half of the text must stay.
const LEAST_SIMILARITY: f64 = 0.5;
/// Larger files are renames only if their bytes are equal.
const MOST_BYTES: u64 = 1 << 20;
/// Past this many pairs of files, only those with equal names are compared.
const MOST_PAIRS: usize = 40_000;

/// How many bytes a file has in each distinct line, by the line's hash. Indentation and line ends do not count.
struct Fingerprint {
    lines: FxHashMap<u64, usize>,
    bytes: usize,
}

impl Fingerprint {
    fn of(snapshot: &Snapshot, file: FileId) -> Result<Self> {
        let text = if snapshot.size(file)? <= MOST_BYTES { snapshot.read(file)? } else { Vec::new() };
        let mut lines = FxHashMap::default();
        for line in text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii) {
            *lines.entry(xxhash_rust::xxh3::xxh3_64(line)).or_default() += line.len();
        }
        Ok(Self { bytes: lines.values().sum(), lines })
    }

    fn similarity(&self, other: &Self) -> f64 {
        let larger = self.bytes.max(other.bytes).max(1) as f64;
        if (self.bytes.min(other.bytes) as f64) < larger * LEAST_SIMILARITY {
            return 0.0;
        }
        let shared = self.lines.iter().filter_map(|(line, bytes)| Some(*other.lines.get(line)?.min(bytes)));
        shared.sum::<usize>() as f64 / larger
    }
}

/// Pairs of a file among `removed` and the file among `added` that it became. Each file is in at most one.
pub(crate) fn renames(
    base: &Snapshot,
    removed: &[FileId],
    head: &Snapshot,
    added: &[FileId],
) -> Result<Vec<(FileId, FileId)>> {
    let is_namesake = |old, new| path::file_name(base.path(old)) == path::file_name(head.path(new));
    let mut by_blob: FxHashMap<_, Vec<_>> = FxHashMap::default();
    removed.iter().for_each(|&old| by_blob.entry(base.blob(old)).or_default().push(old));
    let (mut pairs, mut unmatched) = (Vec::new(), Vec::new());
    for &new in added {
        match by_blob.get_mut(&head.blob(new)).filter(|olds| !olds.is_empty()) {
            Some(olds) => {
                pairs.push((olds.remove(olds.iter().position(|&old| is_namesake(old, new)).unwrap_or(0)), new))
            }
            None => unmatched.push(new),
        }
    }
    let mut olds: Vec<_> = by_blob.into_values().flatten().collect();
    if olds.is_empty() || unmatched.is_empty() {
        return Ok(pairs);
    }
    olds.sort_unstable();
    let is_small = olds.len() * unmatched.len() <= MOST_PAIRS;
    let group = |snapshot: &Snapshot, file| if is_small { "" } else { path::file_name(snapshot.path(file)) }.to_owned();
    let mut groups: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for old in olds {
        groups.entry(group(base, old)).or_default().push((old, Fingerprint::of(base, old)?));
    }
    let mut scored = Vec::new();
    for new in unmatched {
        let Some(olds) = groups.get(&group(head, new)) else { continue };
        let own = Fingerprint::of(head, new)?;
        let scores = olds.iter().map(|(old, other)| (own.similarity(other), is_namesake(*old, new), *old, new));
        scored.extend(scores.filter(|(score, ..)| *score >= LEAST_SIMILARITY));
    }
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.cmp(&a.1)));
    let (mut is_old_taken, mut is_new_taken) = (vec![false; base.len()], vec![false; head.len()]);
    for (_, _, old, new) in scored {
        if !is_old_taken[old.index()] && !is_new_taken[new.index()] {
            (is_old_taken[old.index()], is_new_taken[new.index()]) = (true, true);
            pairs.push((old, new));
        }
    }
    Ok(pairs)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_and_mostly_equal_files_are_renames_and_others_are_not() {
        let base = Snapshot::of(&[("a", "same"), ("b", "one\ntwo\nthree\n"), ("c", "first\nsecond\n")]);
        let head = Snapshot::of(&[("x", "first\nsomething else\n"), ("y", "one\r\n2\r\nthree\r\n"), ("z", "same")]);
        let (removed, added): (Vec<_>, Vec<_>) = (base.files().collect(), head.files().collect());
        let pairs = renames(&base, &removed, &head, &added).unwrap();
        let paths: Vec<_> = pairs.iter().map(|&(old, new)| (base.path(old), head.path(new))).collect();
        assert_eq!(paths, [("a", "z"), ("b", "y")]);
    }
}
