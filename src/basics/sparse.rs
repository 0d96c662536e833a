//! A set of numbers whose size follows what it holds, and not the largest of them.

use serde::{Deserialize, Serialize};

const BITS: usize = u64::BITS as usize;

/// The words of a bit set that are not zero, each after its place, sorted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct SparseSet(Vec<(usize, u64)>);

impl SparseSet {
    fn find(&self, place: usize) -> Result<usize, usize> {
        self.0.binary_search_by_key(&place, |&(place, _)| place)
    }

    fn word(&self, place: usize) -> u64 {
        self.find(place).map_or(0, |index| self.0[index].1)
    }

    /// Adds the numbers from `place * 64` on whose bits are set.
    pub(crate) fn add_word(&mut self, place: usize, bits: u64) {
        match self.find(place) {
            Ok(index) => self.0[index].1 |= bits,
            Err(index) if bits != 0 => self.0.insert(index, (place, bits)),
            Err(_) => {}
        }
    }

    pub(crate) fn insert(&mut self, number: usize) {
        self.add_word(number / BITS, 1 << (number % BITS));
    }

    pub(crate) fn contains(&self, number: usize) -> bool {
        self.word(number / BITS) >> (number % BITS) & 1 == 1
    }

    pub(crate) fn len(&self) -> usize {
        self.0.iter().map(|(_, bits)| bits.count_ones() as usize).sum()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().all(|&(place, bits)| bits & !other.word(place) == 0)
    }

    /// From the least.
    pub(crate) fn ones(&self) -> impl Iterator<Item = usize> + '_ {
        self.0.iter().flat_map(|&(place, bits)| {
            let rests = std::iter::successors(Some(bits), |rest| Some(rest & (rest - 1)).filter(|&it| it != 0));
            rests.map(move |rest| place * BITS + rest.trailing_zeros() as usize)
        })
    }

    pub(crate) fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&(place, bits)| self.add_word(place, bits));
    }

    pub(crate) fn remove_all(&mut self, other: &Self) {
        let mut is_any_zero = false;
        for (place, bits) in self.common_with(other).0 {
            if let Ok(index) = self.find(place) {
                self.0[index].1 &= !bits;
                is_any_zero |= self.0[index].1 == 0;
            }
        }
        if is_any_zero {
            self.0.retain(|&(_, bits)| bits != 0);
        }
    }

    pub(crate) fn common_with(&self, other: &Self) -> Self {
        let (small, large) = if self.0.len() < other.0.len() { (self, other) } else { (other, self) };
        let words = small.0.iter().map(|&(place, bits)| (place, bits & large.word(place)));
        Self(words.filter(|&(_, bits)| bits != 0).collect())
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn it_acts_as_any_set_does() {
        let mut random = fastrand::Rng::with_seed(0);
        let mut pair = || {
            let plain: BTreeSet<_> =
                (0..random.usize(..12)).map(|_| random.usize(..4) * 100 + random.usize(..3)).collect();
            let mut sparse = SparseSet::default();
            plain.iter().rev().for_each(|&number| sparse.insert(number));
            (plain, sparse)
        };
        for _ in 0..1000 {
            let ((a, mut first), (b, second)) = (pair(), pair());
            assert_eq!(
                (first.len(), first.contains(101), first.is_subset(&second)),
                (a.len(), a.contains(&101), a.is_subset(&b))
            );
            assert!(first.common_with(&second).ones().eq(&a & &b));
            first.remove_all(&second);
            assert!(first.ones().eq(&a - &b) && first.is_empty() == a.is_subset(&b));
            first.add_all(&second);
            assert!(first.ones().eq(&a | &b));
        }
    }

    #[test]
    fn one_large_number_takes_one_word() {
        let mut set = SparseSet::default();
        set.insert(1 << 30);
        assert_eq!(set.0.len(), 1);
    }
}
