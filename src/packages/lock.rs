//! The model that every lockfile format is lowered to: installed copies, and who gets which.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128;

use super::selector::Selector;
use crate::basics::ids::index_type;
use crate::basics::path::{self, upwards};

index_type! {
    /// A package of one [`Lock`]. It means nothing in another.
    PackageId
}

/// An installed copy of a package, a linked folder, or "any copy of a name".
#[derive(Default)]
pub(super) struct Package {
    pub version: String,
    /// Of the name, version and content, and not of the place in the tree.
    pub identity: u128,
    /// By the name that it requires them under, sorted once the lock is finished.
    pub dependencies: Vec<(String, PackageId)>,
    /// Those of them for which a runner has no use in this repository.
    pub idle_peers: Vec<&'static str>,
    pub has_install_script: bool,
    /// Changed by something outside the lockfile, such as a patch.
    pub edited: bool,
}

/// A folder of the repository that the lockfile installs for.
#[derive(Default)]
pub(super) struct Importer {
    /// What its `node_modules` holds.
    pub installed: FxHashMap<String, PackageId>,
    /// The ranges that its manifest had when the lockfile was written.
    pub ranges: FxHashMap<String, Vec<String>>,
}

#[derive(Default)]
pub(super) struct Lock {
    /// The folder of the lockfile.
    pub root: String,
    pub importers: FxHashMap<String, Importer>,
    /// The overrides and catalog entries as last installed, in the formats that record them.
    pub overrides: BTreeMap<String, String>,
    pub catalogs: BTreeMap<(String, String), String>,
    /// The format does not record the ranges of its importers.
    pub omits_ranges: bool,
    /// The format does not record peer dependencies.
    pub omits_peers: bool,
    packages: Vec<Package>,
    links: FxHashMap<String, PackageId>,
    /// For each name, a package that depends on every copy installed under it.
    any_copy: FxHashMap<String, PackageId>,
}

impl Lock {
    pub(super) fn new(root: &str) -> Self {
        let mut lock = Self { root: root.to_owned(), ..Self::default() };
        lock.importer(root);
        lock
    }

    /// Adds a copy. `content` is what pins its bytes: an integrity hash, a commit or an address.
    pub(super) fn add(&mut self, name: &str, version: &str, content: &str) -> PackageId {
        let id = push(&mut self.packages, [name, version, content]);
        self[id].version = version.to_owned();
        self.known_as(name, id);
        id
    }

    /// Notes that `id` is installed under `name` somewhere, which for an alias is not its own.
    pub(super) fn known_as(&mut self, name: &str, id: PackageId) {
        let any = self.any_copy_of(name);
        if any != id {
            self[any].dependencies.push((String::new(), id));
        }
    }

    /// What to depend on where the lockfile does not say which copy is meant.
    pub(super) fn any_copy_of(&mut self, name: &str) -> PackageId {
        *self.any_copy.entry(name.to_owned()).or_insert_with(|| push(&mut self.packages, [name, "", "any"]))
    }

    /// The package that stands for a linked folder of the repository.
    pub(super) fn link(&mut self, folder: &str) -> PackageId {
        *self.links.entry(folder.to_owned()).or_insert_with(|| push(&mut self.packages, ["", folder, "link"]))
    }

    /// The repository path of a folder that the lockfile names. One outside the repository matches no other.
    pub(super) fn folder(&self, relative: &str) -> String {
        path::join(&self.root, relative).unwrap_or_else(|| format!("../{relative}"))
    }

    pub(super) fn importer(&mut self, folder: &str) -> &mut Importer {
        self.importers.entry(folder.to_owned()).or_default()
    }

    pub(super) fn depend(&mut self, from: PackageId, name: &str, on: PackageId) {
        self[from].dependencies.push((name.to_owned(), on));
    }

    /// Puts `id` in the `node_modules` of `folder`.
    pub(super) fn install(&mut self, folder: &str, name: &str, id: PackageId) {
        self.importer(folder).installed.insert(name.to_owned(), id);
        self.known_as(name, id);
    }

    /// Notes that the manifest of `folder` asks for `range`, and gets `id`.
    pub(super) fn declare(&mut self, folder: &str, name: &str, range: &str, id: Option<PackageId>) {
        self.importer(folder).ranges.entry(name.to_owned()).or_default().push(range.to_owned());
        let link = self.link(folder);
        self[link].dependencies.extend(id.map(|id| (name.to_owned(), id)));
    }

    /// Puts dependencies in an order that does not depend on the file's layout.
    pub(super) fn finish(mut self) -> Self {
        let mut only_copy = FxHashMap::default();
        for &any in self.any_copy.values() {
            let mut copies = std::mem::take(&mut self.packages[any.index()].dependencies);
            copies.sort_by_key(|&(_, id)| (self[id].identity, id));
            copies.dedup();
            if let [(_, only)] = copies[..] {
                only_copy.insert(any, only);
            }
            self.packages[any.index()].dependencies = copies;
        }
        let settle = |id: &mut PackageId| *id = only_copy.get(id).copied().unwrap_or(*id);
        for package in &mut self.packages {
            package.dependencies.iter_mut().for_each(|(_, id)| settle(id));
            package.dependencies.sort_by(|a, b| a.0.cmp(&b.0));
            package.dependencies.dedup();
        }
        self.importers.values_mut().flat_map(|importer| importer.installed.values_mut()).for_each(settle);
        self
    }

    /// What an import of `name` from `folder` gets.
    pub(super) fn resolve(&self, folder: &str, name: &str) -> Option<PackageId> {
        let nearest = upwards(folder).find_map(|folder| self.importers.get(folder)?.installed.get(name));
        nearest.copied().or_else(|| self.resolve_anywhere(name))
    }

    /// The one copy of `name`, or the package that stands for all of them.
    pub(super) fn resolve_anywhere(&self, name: &str) -> Option<PackageId> {
        let any = *self.any_copy.get(name)?;
        match self[any].dependencies[..] {
            [] => None,
            [(_, only)] => Some(only),
            _ => Some(any),
        }
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.any_copy.keys().map(String::as_str)
    }

    /// The copies that `selector` means: those of its version if there are any, else all of its name.
    pub(super) fn select(&self, selector: &Selector) -> Vec<PackageId> {
        let named = self.any_copy.iter().filter(|(name, _)| selector.matches_name(name));
        let mut copies: Vec<_> = named.flat_map(|(_, &any)| &self[any].dependencies).map(|&(_, id)| id).collect();
        let has_version = |id: &PackageId| Some(&self[*id].version) == selector.version.as_ref();
        if copies.iter().any(has_version) {
            copies.retain(has_version);
        }
        copies
    }

    pub(super) fn with_install_scripts(&self) -> Vec<PackageId> {
        (0..self.packages.len()).map(PackageId::new).filter(|&id| self[id].has_install_script).collect()
    }
}

fn push(packages: &mut Vec<Package>, identity: [&str; 3]) -> PackageId {
    packages.push(Package { identity: xxh3_128(identity.join("\0").as_bytes()), ..Package::default() });
    PackageId::new(packages.len() - 1)
}

impl std::ops::Index<PackageId> for Lock {
    type Output = Package;

    fn index(&self, id: PackageId) -> &Package {
        &self.packages[id.index()]
    }
}

impl std::ops::IndexMut<PackageId> for Lock {
    fn index_mut(&mut self, id: PackageId) -> &mut Package {
        &mut self.packages[id.index()]
    }
}
