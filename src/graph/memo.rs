//! What one link leaves for the next: the traces of load-time code, and all of it where nothing that links has changed.

use std::sync::Arc;

use fixedbitset::FixedBitSet;

use super::effects::KeptTraces;
use super::{Linkage, Start};
use crate::modules::{Keepsake, Modules};
use crate::snapshot::{FileId, Snapshot};

/// For snapshots under one configuration.
#[derive(Default)]
pub(crate) struct Memo {
    pub(super) traces: KeptTraces,
    keeps_linkage: bool,
    last: Option<Last>,
}

struct Last {
    modules: Keepsake,
    starts: Vec<(u8, Option<FileId>)>,
    linkage: Arc<Linkage>,
}

impl Memo {
    /// For edits that often come one after another in one place, which is worth the memory of a graph.
    pub(crate) fn keeping_linkage() -> Self {
        Self { keeps_linkage: true, ..Self::default() }
    }

    /// Lets the next link free the traces as soon as it has them.
    pub(crate) fn expect_last_link(&mut self) {
        self.traces.is_last_use = true;
    }

    /// Drops the traces of the files that `snapshot` does not have.
    pub(crate) fn keep_within(&mut self, snapshot: &Snapshot) {
        self.traces.keep_within(snapshot);
    }

    pub(super) fn linkage(
        &mut self,
        modules: &Modules,
        files: &FixedBitSet,
        starts: &[Start<'_>],
        link: impl FnOnce(&mut KeptTraces) -> Linkage,
    ) -> Arc<Linkage> {
        let key = |start: &Start<'_>| match *start {
            Start::Test(test) => (0, Some(test.file)),
            Start::Runner(file) => (1, Some(file)),
            Start::Tool(file) => (2, Some(file)),
            Start::Absent => (3, None),
        };
        let starts: Vec<_> = starts.iter().map(key).collect();
        let last = self.last.take().filter(|last| last.starts == starts && last.modules.link_like(modules, files));
        let linkage = last.map_or_else(|| Arc::new(link(&mut self.traces)), |last| last.linkage);
        self.last = self.keeps_linkage.then(|| Last {
            modules: Keepsake::of(modules, files),
            starts,
            linkage: linkage.clone(),
        });
        linkage
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::graph::Graph;

    #[test]
    fn a_graph_is_linked_again_only_if_an_edit_alters_what_links() {
        let files = |body| [("a.test.ts", "import { f } from './f'; test('a', () => f());"), ("f.ts", body)];
        let (first, all) = Modules::of(&files("export function f(x) { return x.one + 1; }"));
        let mut memo = Memo::keeping_linkage();
        let mut link = |body| {
            let modules = first.moved_to(Snapshot::of(&files(body))).unwrap();
            modules.explore(modules.snapshot().files(), crate::modules::Follow::Link).unwrap();
            Graph::link_after(Some(&mut memo), &modules, &all, &[Start::Test(&modules.project.tests()[0])]).linkage
        };
        let before = link("export function f(x) { return x.one + 1; }");
        assert!(Arc::ptr_eq(&before, &link("\nexport function f(x) { return x.one + 2; }")));
        assert!(!Arc::ptr_eq(&before, &link("export function f(x) { return x.two + 2; }")));
    }
}
