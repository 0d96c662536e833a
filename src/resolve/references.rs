//! Which tsconfigs reference which, turned round so that no question takes a walk of all that one references.

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::tsconfig::Tsconfig;
use crate::basics::prefixes::Prefixes;
use crate::snapshot::FileId;

pub(super) struct References {
    /// Those that were given, and all that they reference, in path order.
    pub all: Vec<Arc<Tsconfig>>,
    /// The rest is by a place in `all`.
    users: Vec<Vec<usize>>,
    /// Those that lead to each, in any number of steps.
    all_users: Vec<OnceLock<FixedBitSet>>,
    /// What the paths that each can include start with.
    member_starts: Prefixes,
    /// Those that have a problem, or extend an npm package.
    partly_seen: Vec<usize>,
}

impl References {
    pub(super) fn new(files: impl Iterator<Item = FileId>, load: impl Fn(FileId) -> Arc<Tsconfig>) -> Self {
        let (mut pending, mut loaded) = (Vec::from_iter(files), FxHashMap::default());
        while let Some(file) = pending.pop() {
            loaded.entry(file).or_insert_with(|| {
                let config = load(file);
                pending.extend(&config.references);
                config
            });
        }
        let mut all: Vec<_> = loaded.into_values().collect();
        all.sort_by_key(|config| config.file);
        let mut users = vec![Vec::new(); all.len()];
        for (user, config) in all.iter().enumerate() {
            config
                .references
                .iter()
                .filter_map(|&file| place_of(&all, Some(file)))
                .for_each(|used| users[used].push(user));
        }
        let starts = all.iter().enumerate().flat_map(|(place, it)| it.member_starts().map(move |start| (place, start)));
        let partly_seen = (0..all.len()).filter(|&it| all[it].is_partly_seen());
        let (member_starts, partly_seen) = (Prefixes::new(starts), partly_seen.collect());
        Self { all_users: vec![OnceLock::new(); all.len()], users, member_starts, partly_seen, all }
    }

    pub(super) fn get(&self, file: FileId) -> Option<&Tsconfig> {
        place_of(&self.all, Some(file)).map(|place| &*self.all[place])
    }

    /// Those of the family of `first` that include a file.
    pub(super) fn including(&self, first: &Tsconfig, file: &str) -> SmallVec<[&Tsconfig; 2]> {
        let claiming = self.member_starts.of(file).into_iter().filter(|&place| self.all[place].includes(file));
        claiming.filter(|&place| self.leads_to(first, place)).map(|place| &*self.all[place]).collect()
    }

    /// Those of the family of `first` that have a problem, or extend an npm package.
    pub(super) fn partly_seen<'r>(&'r self, first: &'r Tsconfig) -> impl Iterator<Item = &'r Tsconfig> {
        self.partly_seen.iter().filter(|&&place| self.leads_to(first, place)).map(|&place| &*self.all[place])
    }

    fn leads_to(&self, first: &Tsconfig, place: usize) -> bool {
        let search = || {
            let (mut pending, mut users) = (vec![place], FixedBitSet::with_capacity(self.all.len()));
            while let Some(used) = pending.pop() {
                pending.extend(self.users[used].iter().filter(|&&user| !users.put(user)));
            }
            users
        };
        let file = self.all[place].file;
        first.file == file
            || file.is_some_and(|file| first.references.binary_search(&file).is_ok())
            || place_of(&self.all, first.file).is_some_and(|it| self.all_users[place].get_or_init(search).contains(it))
    }
}

fn place_of(all: &[Arc<Tsconfig>], file: Option<FileId>) -> Option<usize> {
    all.binary_search_by_key(&file, |config| config.file).ok()
}
