//! Links modules into one [`Graph`] of nodes, edges and two-input gates.
//!
//! Invariant: every rule of the language ends here as an edge ("reaching this reaches that") or a gate
//! ("reaching both of these reaches that"). Later stages know no TypeScript, so a dependency that is not
//! lowered here does not exist for them.

mod adjacency;
mod classes;
mod cycles;
mod edges;
pub(crate) mod effects;
mod lookup;
mod names;
mod program;
mod roots;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

pub(crate) use self::adjacency::Adjacency;
use self::edges::Links;
pub(crate) use self::effects::{Memo, Unit};
use self::names::Names;
pub(crate) use self::program::{Linked, ModuleId, NodeId, Program, Site, Slot};
pub(crate) use self::roots::Root;
use crate::facts::Name;
use crate::modules::Modules;

/// `target` is reached once `other` is, together with the node that this is listed under.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Gate {
    pub other: NodeId,
    pub target: NodeId,
}

/// A node found a name through a module's `export *`.
#[derive(Clone, Copy)]
pub(crate) struct StarUse {
    pub user: NodeId,
    pub barrel: ModuleId,
    pub name: Name,
}

pub(crate) struct Graph<'m> {
    pub program: Program<'m>,
    /// The load-time code of each module, in its order.
    pub units: Vec<Vec<Unit>>,
    pub star_uses: Vec<StarUse>,
    edges: Adjacency<NodeId>,
    gates: Adjacency<Gate>,
    first_name: usize,
    first_root: usize,
    len: usize,
}

impl<'m> Graph<'m> {
    /// Links `files`, which must hold all that they and the roots lead to.
    pub(crate) fn link(modules: &'m Modules, files: &FixedBitSet, roots: &[Root<'_>]) -> Self {
        Self::link_after(None, modules, files, roots)
    }

    /// The same graph, made faster by what `memo` has kept of earlier ones.
    pub(crate) fn link_after(
        memo: Option<&mut Memo>,
        modules: &'m Modules,
        files: &FixedBitSet,
        roots: &[Root<'_>],
    ) -> Self {
        let program = Program::new(modules, files);
        let link_modules = || {
            let names = Names::collect(&program);
            let links: Vec<Links> =
                program.par_ids().map(|module| edges::link_module(&program, &names, module)).collect();
            (names, links)
        };
        let (units, (names, mut links)) = rayon::join(|| effects::analyze(&program, memo), link_modules);
        let (first_name, first_root) = (program.len(), program.len() + names.len());
        links.push(roots::link_roots(&program, &names, roots, first_root, &units.by_module));
        let slots = edges::link_slots(&program, &names, &links);
        links.push(effects::link_units(&program, &units, &slots.slots));
        links.push(slots);

        let len = first_root + roots.len();
        let (edges, gates) = rayon::join(
            || Adjacency::new(len, || links.iter().flat_map(|links| links.edges.iter().copied())),
            || {
                let both_ways = |&(a, b, target): &(NodeId, NodeId, NodeId)| {
                    [(a, Gate { other: b, target }), (b, Gate { other: a, target })]
                };
                Adjacency::new(len, || links.iter().flat_map(|links| links.gates.iter().flat_map(both_ways)))
            },
        );
        let star_uses = links.iter().flat_map(|links| links.star_uses.iter().copied()).collect();
        Self { program, units: units.by_module, star_uses, edges, gates, first_name, first_root, len }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.edges.len() + self.gates.len() / 2
    }

    pub(crate) fn edges(&self, node: NodeId) -> &[NodeId] {
        self.edges.of(node)
    }

    pub(crate) fn gates(&self, node: NodeId) -> &[Gate] {
        self.gates.of(node)
    }

    /// The node of the root at `index` of those that were linked.
    pub(crate) fn root(&self, index: usize) -> NodeId {
        NodeId::new(self.first_root + index)
    }

    /// Whether the node stands for the use of a method's name.
    pub(crate) fn is_name(&self, node: NodeId) -> bool {
        (self.first_name..self.first_root).contains(&node.index())
    }
}
