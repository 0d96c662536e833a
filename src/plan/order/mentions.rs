//! How much a test's text speaks of what changed: a test that spells `maxRetries` likely checks the line that has it.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::basics::sides::Side;
use crate::diff::Versions;
use crate::snapshot::{Change, FileId, Snapshot};

/// A longer file is generated, and is not worth reading for this.
const MOST_BYTES: u64 = 1 << 20;
const SHORTEST_WORD: usize = 3;

/// For each of `tests`, its part of the words in the changed lines. A word is shared among the tests that have it.
pub(super) fn of(versions: &Versions<'_>, changes: &[&Change], tests: &[FileId]) -> Vec<f64> {
    let changed_words = |change: &&Change| {
        let text = |side| change.file(side).map(|file| text(versions.modules[side].snapshot(), file));
        words_that_differ(&text(Side::Base).unwrap_or_default(), &text(Side::Head).unwrap_or_default())
    };
    let changed: Vec<_> = changes.par_iter().flat_map_iter(changed_words).collect();
    let texts = tests.par_iter().filter(|_| !changed.is_empty()).map(|&it| text(versions.modules.head.snapshot(), it));
    let mut parts = parts(&changed, texts);
    parts.resize(tests.len(), 0.0);
    parts
}

/// Empty if it cannot be read, as the order can do without it.
fn text(snapshot: &Snapshot, file: FileId) -> Vec<u8> {
    let is_short = snapshot.size(file).is_ok_and(|size| size <= MOST_BYTES);
    if is_short { snapshot.read(file).unwrap_or_default() } else { Vec::new() }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    let is_name = |word: &&[u8]| word.len() >= SHORTEST_WORD && !word[0].is_ascii_digit();
    text.split(|byte| !byte.is_ascii_alphanumeric() && !matches!(byte, b'_' | b'$')).filter(is_name)
}

/// The words of the lines that only one side has.
fn words_that_differ<'t>(base: &'t [u8], head: &'t [u8]) -> Vec<Vec<u8>> {
    let lines = |text: &'t [u8]| text.split(|&byte| byte == b'\n').map(<[u8]>::trim_ascii).collect::<FxHashSet<_>>();
    let (base, head) = (lines(base), lines(head));
    let distinct: FxHashSet<_> = base.symmetric_difference(&head).flat_map(|line| words(line)).collect();
    distinct.into_iter().map(<[u8]>::to_vec).collect()
}

fn parts(changed: &[Vec<u8>], texts: impl ParallelIterator<Item = Vec<u8>>) -> Vec<f64> {
    let changed: FxHashSet<_> = changed.iter().map(Vec::as_slice).collect();
    let found = |text: Vec<u8>| words(&text).filter_map(|word| changed.get(word).copied()).collect::<FxHashSet<_>>();
    let (found, mut holders): (Vec<_>, _) = (texts.map(found).collect(), FxHashMap::<_, f64>::default());
    found.iter().flatten().for_each(|word| *holders.entry(word).or_default() += 1.0);
    found.iter().map(|words| words.iter().map(|word| 1.0 / holders[word]).sum()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_word_of_the_changed_lines_is_shared_among_the_tests_that_spell_it() {
        let changed = words_that_differ(b"keep(same);\nwait(delay);\n", b"  keep(same);\r\nwait(maxRetries);\n");
        let texts = ["wait({ maxRetries })", "wait(); wait();", "keep(same, maxRetries2)"];
        assert_eq!(parts(&changed, texts.into_par_iter().map(Vec::from)), [1.5, 0.5, 0.0]);
    }
}
