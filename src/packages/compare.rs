//! Compares two versions of a lockfile by what each import gets, so that hoisting and key order are no change.

use rustc_hash::{FxHashMap, FxHashSet};

use super::idle::is_fallback;
use super::lock::{Lock, Package, PackageId};
use crate::basics::path::{self, upwards};
use crate::basics::sides::Sides;
use crate::settings::package_kinds::holds_code;

/// What of a package counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aspect {
    /// The code that it needs to run the repository's files. A test may give it others, made as it runs.
    Runner,
    Code,
    /// Its declarations too, and so the packages that hold nothing else.
    Types,
}

/// Which of one lockfile's packages changed, for each folder that it installs for.
pub(super) struct Verdicts {
    pub aspect: Aspect,
    root: String,
    installed: FxHashMap<String, FxHashMap<String, bool>>,
    /// The names of which some copy changed.
    names: FxHashSet<String>,
}

impl Verdicts {
    pub(super) fn of(locks: &Sides<Lock>, aspect: Aspect) -> Self {
        let mut pairs = Pairs::default();
        let mut installed: FxHashMap<&str, FxHashMap<&str, usize>> = FxHashMap::default();
        for (folder, importer) in locks.both().into_iter().flat_map(|lock| &lock.importers) {
            let names = importer.installed.keys();
            let asked = names.map(|name| (name.as_str(), pairs.intern(locks.map(|lock| lock.resolve(folder, name)))));
            installed.entry(folder).or_default().extend(asked);
        }
        let names: Vec<_> = (locks.both().into_iter().flat_map(Lock::names))
            .map(|name| (name, pairs.intern(locks.map(|lock| lock.resolve_anywhere(name)))))
            .collect();

        let changed = pairs.solve(locks, aspect);
        let judge = |names: FxHashMap<&str, usize>| {
            names.into_iter().map(|(name, pair)| (name.to_owned(), changed[pair])).collect()
        };
        Self {
            aspect,
            root: locks.head.root.clone(),
            installed: installed.into_iter().map(|(folder, names)| (folder.to_owned(), judge(names))).collect(),
            names: names.into_iter().filter(|&(_, pair)| changed[pair]).map(|(name, _)| name.to_owned()).collect(),
        }
    }

    pub(super) fn has_changes(&self) -> bool {
        !self.names.is_empty() || self.installed.values().flat_map(FxHashMap::values).any(|&changed| changed)
    }

    pub(super) fn lies_above(&self, folder: &str) -> bool {
        folder != self.root && path::is_within(folder, &self.root)
    }

    /// Looks for `name` from `folder` upwards, as Node.js does. Where it is not found, any copy may have been hoisted.
    pub(super) fn affects(&self, folder: &str, name: &str, has_own_copy: impl Fn(&str) -> bool) -> bool {
        for folder in upwards(folder) {
            match self.installed.get(folder).map(|names| names.get(name)) {
                Some(Some(&changed)) => return changed,
                None if has_own_copy(folder) => return false,
                _ if folder == self.root => return self.names.contains(name),
                _ => {}
            }
        }
        false
    }

    pub(super) fn affects_any_copy(&self, name: &str) -> bool {
        self.names.contains(name) || self.installed.values().any(|names| names.get(name) == Some(&true))
    }
}

type Pair = (Option<PackageId>, Option<PackageId>);

/// Packages of the two sides that fill the same role.
#[derive(Default)]
struct Pairs {
    list: Vec<Pair>,
    indexes: FxHashMap<Pair, usize>,
    dependents: Vec<Vec<usize>>,
}

impl Pairs {
    fn intern(&mut self, Sides { base, head }: Sides<Option<PackageId>>) -> usize {
        *self.indexes.entry((base, head)).or_insert_with(|| {
            self.list.push((base, head));
            self.dependents.push(Vec::new());
            self.list.len() - 1
        })
    }

    /// Walks both graphs in step, then spreads each difference back to its dependents. Cycles need no care.
    fn solve(mut self, locks: &Sides<Lock>, aspect: Aspect) -> Vec<bool> {
        let mut pending = Vec::new();
        let mut next = 0;
        while let Some(&pair) = self.list.get(next) {
            match pair {
                (None, None) => {}
                (Some(base), Some(head)) if look_alike(&locks.base[base], &locks.head[head], aspect) => {
                    for (old, new) in needs(&locks.base[base], aspect).zip(needs(&locks.head[head], aspect)) {
                        let dependency = self.intern(Sides { base: Some(old.1), head: Some(new.1) });
                        self.dependents[dependency].push(next);
                    }
                }
                _ => pending.push(next),
            }
            next += 1;
        }
        let mut changed = vec![false; self.list.len()];
        while let Some(pair) = pending.pop() {
            if !std::mem::replace(&mut changed[pair], true) {
                pending.extend(&self.dependents[pair]);
            }
        }
        changed
    }
}

fn needs(package: &Package, aspect: Aspect) -> impl Iterator<Item = &(String, PackageId)> {
    package.dependencies.iter().filter(move |(name, _)| match aspect {
        Aspect::Types => true,
        Aspect::Runner if package.idle_peers.contains(&name.as_str()) => false,
        Aspect::Runner | Aspect::Code => holds_code(name) && !is_fallback(package, name),
    })
}

fn look_alike(old: &Package, new: &Package, aspect: Aspect) -> bool {
    let names = |package| needs(package, aspect).map(|(name, _)| name);
    old.identity == new.identity && !old.edited && !new.edited && names(old).eq(names(new))
}
