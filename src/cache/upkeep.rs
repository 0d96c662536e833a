//! Keeps the cache's files few and their total size bounded.

use rustc_hash::FxHashSet;

use super::folder::{self, Folder};
use super::segment::{Item, Segment, size_on_disk};

pub(super) const MAX_SEGMENTS: usize = 16;

/// Rewrites some of `segments` as one if there are too many or they are too large. Gives the bytes written.
pub(super) fn compact(folder: &Folder, segments: &mut Vec<Segment>, max_bytes: u64) -> u64 {
    let total: u64 = segments.iter().map(Segment::size).sum();
    let used: u64 = segments.iter().map(Segment::used_size).sum();
    // Evicting down to half leaves room for many runs before the next rewrite.
    let (largest, room) = if total > max_bytes.max(2 * used) {
        (u64::MAX, max_bytes / 2)
    } else if segments.len() > MAX_SEGMENTS {
        (largest_worth_merging(segments), u64::MAX)
    } else {
        return 0;
    };
    let is_merged = |segment: &Segment| segment.size() <= largest;
    let items = segments.iter().filter(|segment| is_merged(segment)).flat_map(Segment::items).collect();
    let Ok(merged) = folder.write(survivors(items, room)) else { return 0 };
    segments.extract_if(.., |segment| is_merged(segment)).map(|it| it.path).for_each(|path| folder::remove(&path));
    let written = merged.size();
    segments.insert(0, merged);
    written
}

/// The smaller half are merged, and any other that is no larger than all below it. So the large first
/// segment is not rewritten for the sake of a few small ones.
fn largest_worth_merging(segments: &[Segment]) -> u64 {
    let mut sizes: Vec<_> = segments.iter().map(Segment::size).collect();
    sizes.sort_unstable();
    let mut count = sizes.len() / 2;
    while sizes.get(count).is_some_and(|&next| next <= sizes[..count].iter().sum()) {
        count += 1;
    }
    sizes[count - 1]
}

/// Each key once: all that this run used, then the first of the others while they fit in `room`.
fn survivors(mut items: Vec<Item>, room: u64) -> Vec<Item> {
    items.sort_by_key(|&(_, _, is_used)| !is_used);
    let (mut seen, mut size) = (FxHashSet::default(), 0);
    items.retain(|(key, record, is_used)| {
        seen.insert(*key) && {
            size += size_on_disk(record.len() as u64);
            *is_used || size <= room
        }
    });
    items
}
