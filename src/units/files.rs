//! The changed files, with renames paired up, each with the outlines of its two versions.

use std::borrow::Cow;
use std::ops::Range;

use anyhow::Result;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use super::outline::Outline;
use crate::basics::sides::{Side, Sides};
use crate::cache::{Cache, Key};
use crate::snapshot::{BlobId, FileId, FileKind, Hunk, Snapshot, line_diff, renames};
use crate::syntax::Dialect;

/// As in git, a NUL byte this near the start makes a file binary.
const BINARY_PROBE_BYTES: usize = 8000;
/// A larger file is not read, and counts as binary.
const MOST_TEXT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Added,
    Deleted,
    Modified,
    Renamed,
}

pub(crate) struct Version {
    pub id: FileId,
    pub path: String,
    pub blob: BlobId,
}

pub(crate) struct ChangedFile {
    /// The head's, unless it was deleted.
    pub path: String,
    pub versions: Sides<Option<Version>>,
    /// Given once the project is known.
    pub tags: Vec<String>,
    pub is_binary: bool,
    /// Why a script has no outline.
    pub parse_error: Option<String>,
    /// Empty for what is not understood.
    pub(super) outlines: Sides<Outline>,
}

/// Each change's file on both sides, in path order.
pub(super) fn pair_up(base: &Snapshot, head: &Snapshot) -> Result<Vec<Sides<Option<FileId>>>> {
    let changes = head.changes_since(base);
    let removed: Vec<_> = changes.iter().filter(|it| it.head.is_none()).filter_map(|it| it.base).collect();
    let added: Vec<_> = changes.iter().filter(|it| it.base.is_none()).filter_map(|it| it.head).collect();
    let pairs = renames(base, &removed, head, &added)?;
    let sources: FxHashMap<_, _> = pairs.iter().map(|&(old, new)| (new, old)).collect();
    let moved: FxHashSet<_> = pairs.iter().map(|&(old, _)| old).collect();
    let kept = changes.iter().filter(|change| !change.base.is_some_and(|old| moved.contains(&old)));
    Ok(kept.map(|it| Sides { base: it.base.or_else(|| sources.get(&it.head?).copied()), head: it.head }).collect())
}

/// `None` for what is not text.
fn text_of(snapshot: &Snapshot, file: Option<FileId>) -> Result<Option<Vec<u8>>> {
    let Some(file) = file else { return Ok(Some(Vec::new())) };
    if snapshot.size(file)? > MOST_TEXT_BYTES {
        return Ok(None);
    }
    Ok(Some(snapshot.read(file)?).filter(|bytes| !bytes[..bytes.len().min(BINARY_PROBE_BYTES)].contains(&0)))
}

/// Where lines of the head are in the base, if no hunk lies among them.
fn in_base(lines: &Range<u32>, hunks: &[Hunk]) -> Option<Range<u32>> {
    let (before, after) = hunks.split_at(hunks.partition_point(|hunk| hunk.head.end <= lines.start));
    let start = before.last().map_or(lines.start, |hunk| lines.start - hunk.head.end + hunk.base.end);
    after.first().is_none_or(|hunk| hunk.head.start >= lines.end).then(|| start..start + lines.len() as u32)
}

/// The text with nothing left on some of its lines, which are given in order.
fn emptied<'t>(text: &'t [u8], lines: &[Range<u32>]) -> Cow<'t, [u8]> {
    if lines.is_empty() {
        return text.into();
    }
    let starts: Vec<_> = [0].into_iter().chain(memchr::memchr_iter(b'\n', text).map(|end| end + 1)).collect();
    let (mut kept, mut from) = (Vec::new(), 0);
    for range in lines {
        kept.extend_from_slice(&text[from..starts[range.start as usize]]);
        kept.resize(kept.len() + range.len(), b'\n');
        from = starts[range.end as usize];
    }
    kept.extend_from_slice(&text[from..]);
    kept.into()
}

impl ChangedFile {
    /// Also gives the two texts, which are empty if either is binary, and their differences.
    pub(super) fn read(
        snapshots: Sides<&Snapshot>,
        ids: Sides<Option<FileId>>,
        cache: &Cache,
    ) -> Result<(Self, Sides<Vec<u8>>, Vec<Hunk>)> {
        let version = |side: Side| {
            ids[side].map(|id| Version {
                id,
                path: snapshots[side].path(id).to_owned(),
                blob: snapshots[side].blob(id),
            })
        };
        let versions = Sides { base: version(Side::Base), head: version(Side::Head) };
        let texts = text_of(snapshots[Side::Base], ids.base)?.zip(text_of(snapshots[Side::Head], ids.head)?);
        let is_binary = texts.is_none();
        let texts = texts.map(|(base, head)| Sides { base, head }).unwrap_or_default();
        let hunks = line_diff(&texts.base, &texts.head);
        let script = |side: Side| {
            let version = versions[side].as_ref().filter(|it| snapshots[side].kind(it.id) != FileKind::Link)?;
            Some((version, Dialect::of_path(&version.path)?)).filter(|_| !hunks.is_empty())
        };
        let outline = |side: Side, left_out: &[Range<u32>]| {
            let Some((version, dialect)) = script(side) else { return Ok(Outline::default()) };
            let edited: Vec<_> = hunks.iter().map(|hunk| hunk[side].clone()).collect();
            let key = Key::of(("outline", version.blob, dialect, &edited, left_out));
            let outline = cache.value(key, || Outline::of(&emptied(&texts[side], left_out), dialect, &edited));
            outline.map_err(|error| format!("{}:{}: {}", version.path, error.line, error.message))
        };
        let head = outline(Side::Head, &[]);
        // Most of a test file is cases that did not change, and parsing those once is enough.
        let unread: Vec<_> = head.iter().flat_map(|it| &it.unread).filter_map(|it| in_base(it, &hunks)).collect();
        // An outline of one side alone would make every edit look like an addition or a removal.
        let (outlines, parse_error) = match (outline(Side::Base, &unread), head) {
            (Ok(base), Ok(head)) => (Sides { base, head }, None),
            (_, Err(error)) | (Err(error), _) => (Sides::default(), Some(error)),
        };
        let path = versions.head.as_ref().or(versions.base.as_ref()).map(|it| it.path.clone()).unwrap_or_default();
        Ok((Self { tags: Vec::new(), path, versions, is_binary, parse_error, outlines }, texts, hunks))
    }

    pub(crate) fn status(&self) -> Status {
        match (&self.versions.base, &self.versions.head) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            (Some(old), Some(new)) if old.path != new.path => Status::Renamed,
            _ => Status::Modified,
        }
    }

    /// The base's path, if it was renamed.
    pub(crate) fn old_path(&self) -> Option<&str> {
        self.versions.base.as_ref().map(|old| old.path.as_str()).filter(|&old| old != self.path)
    }

    /// Its path on each side that has it.
    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        Side::BOTH.into_iter().filter_map(|side| Some(self.versions[side].as_ref()?.path.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn test_cases_that_did_not_change_are_left_out_of_the_base_without_moving_a_line() {
        let case = |name: &str, body: &str| format!("it('{name}', () => {{\r\n  {body}\r\n}});\r\n");
        let base = [case("a", "one(`\n`);"), case("b", "two();\nthree();"), case("c", "four();")].concat();
        let head = format!("// New.\n{}", base.replace("three();", ""));
        let [base, head] = [base, head].map(|text| Snapshot::of(&[("a.test.ts", &text)]));
        let ids = Sides { base: Some(FileId::new(0)), head: Some(FileId::new(0)) };
        let (file, ..) = ChangedFile::read(Sides { base: &base, head: &head }, ids, &Cache::open(None, &[])).unwrap();
        let cases = file.outlines.base.elements.iter().map(|it| (it.name.as_str(), it.lines.clone()));
        assert_eq!(cases.collect::<Vec<_>>(), [("a", 0..4), ("b", 4..8), ("c", 8..11)]);
        assert!(file.outlines.base.is_blank(9) && !file.outlines.base.is_blank(5));
    }
}
