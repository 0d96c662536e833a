//! Some modules of a snapshot, kept to tell whether those of a later one link alike.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::{Module, Modules};

pub(crate) struct Keepsake {
    lineage: Arc<()>,
    modules: Vec<Arc<Module>>,
}

impl Keepsake {
    pub(crate) fn of(modules: &Modules, files: &FixedBitSet) -> Self {
        let kept = files.ones().filter_map(|file| modules.by_file[file].get().cloned());
        Self { lineage: modules.lineage.clone(), modules: kept.collect() }
    }

    /// Whether `files` are the same modules, but for their hashes and lines.
    pub(crate) fn link_like(&self, modules: &Modules, files: &FixedBitSet) -> bool {
        let is_alike = |(old, new): (&Arc<Module>, &Module)| std::ptr::eq(&**old, new) || old.links_like(new);
        Arc::ptr_eq(&self.lineage, &modules.lineage)
            && self.modules.len() == modules.each(files).count()
            && self.modules.iter().zip(modules.each(files)).all(is_alike)
    }
}

impl Module {
    fn links_like(&self, other: &Self) -> bool {
        (self.file, &self.requests, &self.mocks, &self.edges)
            == (other.file, &other.requests, &other.mocks, &other.edges)
            && (&self.jsx_runtimes, self.has_inert_jsx) == (&other.jsx_runtimes, other.has_inert_jsx)
            && self.named.entries == other.named.entries
            && self.named.unknown_loads.iter().map(|it| it.node).eq(other.named.unknown_loads.iter().map(|it| it.node))
            && self.facts().has_same_shape(&other.facts())
            && self.facts().has_same_names_and_flows(&other.facts())
    }
}
