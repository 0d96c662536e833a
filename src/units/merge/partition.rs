//! The groups of fragments while they merge, with their sizes and the reasons for each merge.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Bound, Bounds, Cut, Unit};
use crate::units::{ChangedFile, Fragment, Relation};

#[derive(Default)]
pub(super) struct Group {
    fragments: BTreeSet<usize>,
    pub files: BTreeSet<usize>,
    lines: usize,
    bytes: usize,
    merges: Vec<Relation>,
}

#[derive(Default)]
pub(super) struct Partition<'f> {
    fragments: &'f [Fragment],
    /// Each under one of its fragments that no other group has.
    pub groups: BTreeMap<usize, Group>,
    /// By fragment, the key of its group. For a shared import, of one of its groups.
    homes: Vec<usize>,
    /// The imports that have gone to the groups of their users.
    pub shared: FxHashSet<usize>,
    refused: Vec<(Relation, Bound)>,
}

impl Group {
    fn add(&mut self, index: usize, fragment: &Fragment) {
        if self.fragments.insert(index) {
            self.files.insert(fragment.file);
            self.lines += fragment.size();
            self.bytes += fragment.patch.len();
        }
    }
}

impl<'f> Partition<'f> {
    pub(super) fn new(fragments: &'f [Fragment], kept: &[usize]) -> Self {
        let mut groups = BTreeMap::<_, Group>::new();
        kept.iter().for_each(|&index| groups.entry(index).or_default().add(index, &fragments[index]));
        Self { fragments, groups, homes: (0..fragments.len()).collect(), ..Self::default() }
    }

    /// Orders groups from small to large, and is equal only for fragments of one group.
    pub(super) fn rank(&self, fragment: usize) -> (usize, usize) {
        (self.group_of(fragment).lines, self.homes[fragment])
    }

    pub(super) fn group_of(&self, fragment: usize) -> &Group {
        &self.groups[&self.homes[fragment]]
    }

    /// The two fragments' groups, the one with more fragments first.
    fn by_size(&self, a: usize, b: usize) -> (usize, usize) {
        let is_larger = self.group_of(a).fragments.len() >= self.group_of(b).fragments.len();
        if is_larger { (self.homes[a], self.homes[b]) } else { (self.homes[b], self.homes[a]) }
    }

    /// The bound that merging the groups of two fragments would break.
    pub(super) fn obstacle(&self, a: usize, b: usize, bounds: Bounds) -> Option<Bound> {
        let (large, small) = self.by_size(a, b);
        self.obstacle_to_adding(&self.groups[&large], self.groups[&small].fragments.iter().copied(), bounds)
    }

    fn obstacle_to_adding(&self, group: &Group, more: impl Iterator<Item = usize>, bounds: Bounds) -> Option<Bound> {
        let (mut files, mut lines, mut bytes) = (group.files.len(), group.lines, group.bytes);
        let mut last_file = None;
        for fragment in more.filter(|index| !group.fragments.contains(index)).map(|index| &self.fragments[index]) {
            let is_new =
                last_file.replace(fragment.file) != Some(fragment.file) && !group.files.contains(&fragment.file);
            files += usize::from(is_new);
            lines += fragment.size();
            bytes += fragment.patch.len();
        }
        bounds.broken_by(files, lines, bytes)
    }

    pub(super) fn merge_all(&mut self, relations: Vec<Relation>, bounds: Bounds) {
        relations.into_iter().for_each(|relation| self.merge(relation, bounds));
    }

    pub(super) fn merge(&mut self, relation: Relation, bounds: Bounds) {
        let [a, b] = relation.between;
        let (large, small) = self.by_size(a, b);
        if large == small {
            return;
        }
        if let Some(bound) = self.obstacle(a, b, bounds) {
            return self.refused.push((relation, bound));
        }
        let small = self.groups.remove(&small).unwrap_or_default();
        let group = self.groups.entry(large).or_default();
        for index in small.fragments {
            group.add(index, &self.fragments[index]);
            self.homes[index] = large;
        }
        group.merges.extend(small.merges.into_iter().chain([relation]));
    }

    /// Puts an import in the group of its user, and leaves it in those of its other users.
    pub(super) fn share(&mut self, relation: Relation, bounds: Bounds) {
        let [import, user] = relation.between;
        if self.group_of(user).fragments.contains(&import) {
            return;
        }
        if let Some(bound) = self.obstacle_to_adding(self.group_of(user), [import].into_iter(), bounds) {
            return self.refused.push((relation, bound));
        }
        self.groups.remove(&import);
        self.shared.insert(import);
        self.homes[import] = self.homes[user];
        let group = self.groups.entry(self.homes[user]).or_default();
        group.add(import, &self.fragments[import]);
        group.merges.push(relation);
    }

    /// Units with untagged files come first, since tests, docs and generated files follow from those.
    pub(super) fn finish(self, files: &[ChangedFile], bounds: Bounds) -> (Vec<Unit>, Vec<Cut>) {
        let mut groups: Vec<_> = self.groups.into_iter().collect();
        groups.sort_by_cached_key(|(_, group)| {
            let own = group.fragments.iter().filter(|index| !self.shared.contains(index));
            own.map(|&index| (!files[self.fragments[index].file].tags.is_empty(), index)).min()
        });
        let numbers: FxHashMap<_, _> = groups.iter().enumerate().map(|(number, (home, _))| (*home, number)).collect();
        let cuts = self.refused.into_iter().filter_map(|(relation, bound)| {
            let units = relation.between.map(|fragment| numbers[&self.homes[fragment]]);
            let is_apart = !groups[units[1]].1.fragments.contains(&relation.between[0]);
            is_apart.then_some(Cut { relation, bound, units })
        });
        let cuts = cuts.collect();
        let units = groups.into_iter().map(|(_, mut group)| {
            group.merges.sort_by_key(|merge| (merge.rule, merge.between));
            let exceeds = bounds.broken_by(group.files.len(), group.lines, group.bytes);
            Unit { fragments: group.fragments.into_iter().collect(), merges: group.merges, exceeds }
        });
        (units.collect(), cuts)
    }
}
