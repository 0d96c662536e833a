//! Splits one changed file into fragments, from its line diff and its two outlines alone.

use std::collections::BTreeMap;
use std::ops::Range;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::files::ChangedFile;
use super::outline::{Kind, Outline};
use crate::basics::error::problem;
use crate::basics::sides::{Side, Sides};
use crate::snapshot::Hunk;

const ID_DIGITS: usize = 16;

/// Lines that were removed, and the lines added in their place.
pub(crate) struct Fragment {
    pub id: String,
    /// An index into the changed files.
    pub file: usize,
    /// From 0. Both are empty where a file changed and no line did.
    pub lines: Hunk,
    /// The removed lines, each after a `-`, then the added ones after a `+`.
    pub patch: Vec<u8>,
    /// The elements whose own lines it touches, in order.
    pub(super) elements: Sides<Vec<usize>>,
}

pub(super) fn split(
    index: usize,
    file: &ChangedFile,
    texts: &Sides<Vec<u8>>,
    hunks: Vec<Hunk>,
) -> Result<Vec<Fragment>> {
    let texts_by_line = texts.map(|text| text.split_inclusive(|&byte| byte == b'\n').collect::<Vec<_>>());
    let mut ranges = Vec::new();
    for hunk in hunks {
        if hunk.base.is_empty() {
            ranges.extend(pieces(&file.outlines.head, hunk.head).map(|head| Hunk { base: hunk.base.clone(), head }));
        } else if hunk.head.is_empty() {
            ranges.extend(pieces(&file.outlines.base, hunk.base).map(|base| Hunk { base, head: hunk.head.clone() }));
        } else {
            // Which old line became which new one is a guess, so a replacement stays whole.
            ranges.push(hunk);
        }
    }
    if !accounts_for(&ranges, &texts_by_line) {
        let cause = format!("the fragments of {} do not add up to its change", file.path);
        return Err(problem(cause, "review this file with `git diff`, and please report it"));
    }
    if ranges.is_empty() {
        ranges.push(Hunk { base: 0..0, head: 0..0 });
    }
    Ok(ranges.into_iter().map(|lines| Fragment::new(index, file, lines, &texts_by_line)).collect())
}

/// Cuts added or removed lines where they pass from one element to another. One that they hold whole stays whole.
fn pieces(outline: &Outline, range: Range<u32>) -> impl Iterator<Item = Range<u32>> {
    let is_whole = |&index: &usize| {
        let element = &outline.elements[index];
        range.start <= element.header && element.lines.end <= range.end
    };
    let (mut cuts, mut last) = (vec![range.start], None);
    for line in range.clone().filter(|&line| !outline.is_blank(line)) {
        let owners = outline.owners(line);
        let outermost = |owner: &usize| outline.lineage(*owner).take_while(is_whole).last().unwrap_or(*owner);
        // A comment between elements goes with what follows it.
        let (Some(first), Some(final_one)) = (owners.first().map(outermost), owners.last().map(outermost)) else {
            cuts.extend(last.take().map(|_| line));
            continue;
        };
        if last.replace(final_one).is_some_and(|last| last != first) {
            cuts.push(line);
        }
    }
    cuts.push(range.end);
    (1..cuts.len()).map(move |index| cuts[index - 1]..cuts[index])
}

/// Whether the ranges are in order without overlap, and the two texts are equal outside them.
fn accounts_for(ranges: &[Hunk], lines: &Sides<Vec<&[u8]>>) -> bool {
    let (mut old, mut new) = (0, 0);
    let is_equal_before = |range: &Hunk| {
        let kept = lines.base.get(old..range.base.start as usize).zip(lines.head.get(new..range.head.start as usize));
        (old, new) = (range.base.end as usize, range.head.end as usize);
        kept.is_some_and(|(before, after)| before == after)
    };
    ranges.iter().all(is_equal_before) && lines.base.get(old..).is_some_and(|rest| Some(rest) == lines.head.get(new..))
}

/// A blank line between two methods is no edit of their class, unless there is nothing else.
fn touched(outline: &Outline, range: &Range<u32>, has_code: bool) -> Vec<usize> {
    let lines = range.clone().filter(|&line| !has_code || !outline.is_blank(line));
    let mut elements: Vec<_> = lines.flat_map(|line| outline.owners(line)).collect();
    elements.sort_unstable();
    elements.dedup();
    elements
}

impl Fragment {
    fn new(index: usize, file: &ChangedFile, lines: Hunk, texts: &Sides<Vec<&[u8]>>) -> Self {
        let (mut patch, mut id) = (Vec::new(), blake3::Hasher::new());
        for (side, sign) in [(Side::Base, b'-'), (Side::Head, b'+')] {
            let Range { start, end } = lines[side];
            for line in &texts[side][start as usize..end as usize] {
                patch.push(sign);
                patch.extend_from_slice(line);
                if !line.ends_with(b"\n") {
                    patch.extend_from_slice(b"\n\\ No newline at end of file\n");
                }
            }
            if let Some(version) = &file.versions[side] {
                id.update(version.path.as_bytes()).update(&[0]).update(&version.blob.0);
            }
            id.update(&[sign]).update(&start.to_le_bytes()).update(&end.to_le_bytes());
        }
        let id = id.update(&patch).finalize().to_hex()[..ID_DIGITS].to_owned();
        let has_code = Side::BOTH.iter().any(|&side| lines[side].clone().any(|it| !file.outlines[side].is_blank(it)));
        let touched = |side: Side| touched(&file.outlines[side], &lines[side], has_code);
        Self { id, file: index, elements: Sides { base: touched(Side::Base), head: touched(Side::Head) }, lines, patch }
    }

    /// How many lines it removes and adds.
    pub(crate) fn size(&self) -> usize {
        self.lines.base.len() + self.lines.head.len()
    }

    /// The head's first.
    pub(super) fn each_element(&self) -> impl Iterator<Item = (Side, usize)> {
        Side::BOTH.into_iter().flat_map(|side| self.elements[side].iter().map(move |&element| (side, element)))
    }

    pub(super) fn is_unknown(&self) -> bool {
        self.each_element().next().is_none()
    }

    pub(crate) fn is_import(&self, file: &ChangedFile) -> bool {
        !self.is_unknown()
            && self.each_element().all(|(side, it)| file.outlines[side].elements[it].kind == Kind::Import)
    }

    /// The title of the top-level suite that it lies in.
    pub(super) fn suite<'f>(&self, file: &'f ChangedFile) -> Option<&'f str> {
        let (side, element) = self.each_element().next()?;
        let referent = &file.outlines[side].elements[file.outlines[side].lineage(element).last()?];
        (referent.kind == Kind::Suite).then_some(&referent.name)
    }

    /// The labels of what it touches, leaving out the insides of what it holds whole.
    pub(crate) fn declarations(&self, file: &ChangedFile) -> Vec<String> {
        let mut labels = Vec::new();
        let mut seen = FxHashSet::default();
        for (side, index) in self.each_element() {
            let (outline, range) = (&file.outlines[side], &self.lines[side]);
            let parent = outline.elements[index].parent.map(|parent| &outline.elements[parent]);
            if !parent.is_some_and(|parent| range.start <= parent.header && parent.lines.end <= range.end) {
                labels.extend(Some(outline.label(index)).filter(|label| seen.insert(label.clone())));
            }
        }
        labels
    }
}

/// The kinds of the distinct elements that fragments touch on one side.
pub(crate) fn count_kinds(files: &[ChangedFile], fragments: &[&Fragment], side: Side) -> BTreeMap<Kind, usize> {
    let elements: FxHashSet<_> =
        fragments.iter().flat_map(|it| it.elements[side].iter().map(|&index| (it.file, index))).collect();
    let has_side =
        |it: &Fragment| !it.lines[side].is_empty() || (it.size() == 0 && files[it.file].versions[side].is_some());
    let unknown = fragments.iter().filter(|it| it.is_unknown() && has_side(it)).map(|_| Kind::Unknown);
    let mut counts = BTreeMap::new();
    for kind in elements.into_iter().map(|(file, index)| files[file].outlines[side].elements[index].kind).chain(unknown)
    {
        *counts.entry(kind).or_default() += 1;
    }
    counts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_check_refuses_a_lost_edit_and_an_overlap() {
        let lines: Sides<Vec<&[u8]>> = Sides { base: vec![b"a", b"b", b"c"], head: vec![b"A", b"b", b"C"] };
        let at = |range: Range<u32>| Sides { base: range.clone(), head: range };
        assert!(accounts_for(&[at(0..1), at(2..3)], &lines));
        assert!(!accounts_for(&[at(0..1)], &lines));
        assert!(!accounts_for(&[at(0..2), at(1..3)], &lines));
    }
}
