//! Finds, among many prefixes, those that a text starts with.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Prefixes {
    items: FxHashMap<Box<[u8]>, SmallVec<[usize; 1]>>,
    /// Sorted. There are few, however many prefixes there are.
    lengths: Vec<usize>,
}

impl Prefixes {
    /// Each prefix comes with the number of its item. An item may have several.
    pub(crate) fn new<'p>(prefixes: impl IntoIterator<Item = (usize, &'p str)>) -> Self {
        let mut items = FxHashMap::<Box<[u8]>, SmallVec<_>>::default();
        prefixes.into_iter().for_each(|(item, prefix)| items.entry(prefix.as_bytes().into()).or_default().push(item));
        let mut lengths: Vec<_> = items.keys().map(|prefix| prefix.len()).collect();
        lengths.sort_unstable();
        lengths.dedup();
        Self { items, lengths }
    }

    /// The items with a prefix of `text`, in their order.
    pub(crate) fn of(&self, text: &str) -> SmallVec<[usize; 8]> {
        let starts = self.lengths.iter().map_while(|&length| text.as_bytes().get(..length));
        let mut found: SmallVec<_> = starts.filter_map(|start| self.items.get(start)).flatten().copied().collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_meets_only_the_items_that_it_starts_with() {
        let many: Vec<_> = (0..1000).map(|number| format!("@libs/p{number}/")).collect();
        let prefixes = Prefixes::new(many.iter().map(String::as_str).chain(["", "@libs/p7/é"]).enumerate());
        assert_eq!(prefixes.of("@libs/p7/è")[..], [7, 1000]);
    }
}
