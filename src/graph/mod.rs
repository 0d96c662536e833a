//! Links modules into one [`Graph`] of nodes, edges and two-input gates.
//!
//! Invariant: every rule of the language ends here as an edge ("reaching this reaches that") or a gate
//! ("reaching both of these reaches that"). Later stages know no TypeScript, so a dependency that is not
//! lowered here does not exist for them.

mod adjacency;
mod classes;
mod cycles;
mod edge;
mod edges;
pub(crate) mod effects;
mod escapes;
mod lookup;
mod memo;
mod names;
mod overrides;
mod program;
mod starts;
pub(crate) mod walk;

use std::sync::{Arc, OnceLock};

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

pub(crate) use self::adjacency::Adjacency;
pub(crate) use self::edge::{Edge, EdgeKind};
use self::edges::Links;
use self::effects::KeptTraces;
pub(crate) use self::effects::Piece;
pub(crate) use self::memo::Memo;
use self::names::Names;
pub(crate) use self::program::{Facet, Linked, ModuleId, NodeId, Program, Site};
pub(crate) use self::starts::Start;
use crate::facts::Name;
use crate::modules::{Follow, Modules};

/// `edge` is taken once `other` is reached, together with the node that this is listed under.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(crate) struct Gate {
    pub other: NodeId,
    pub edge: Edge,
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
    linkage: Arc<Linkage>,
}

/// All that linking adds to a program.
#[derive(Default)]
pub(crate) struct Linkage {
    /// The load-time code of each module, in its order.
    pub pieces: Vec<Vec<Piece>>,
    pub star_uses: Vec<StarUse>,
    edges: Adjacency<Edge>,
    gates: Adjacency<Gate>,
    name_nodes: std::ops::Range<usize>,
    first_start: usize,
    len: usize,
    /// Made on first use. They are kept here since a linkage may serve several changes.
    predecessors: OnceLock<Adjacency<NodeId>>,
    reached_by_few: OnceLock<Vec<walk::Lanes>>,
}

impl std::ops::Deref for Graph<'_> {
    type Target = Linkage;

    fn deref(&self) -> &Linkage {
        &self.linkage
    }
}

impl<'m> Graph<'m> {
    /// The files that a graph of these starts holds.
    pub(crate) fn files_for(modules: &Modules, starts: &[Start<'_>]) -> FixedBitSet {
        let mut files = Vec::new();
        for start in starts {
            match *start {
                Start::Test(test) => files.extend(modules.start_files(test)),
                Start::Runner(file) | Start::Tool(file) => files.push(file),
                Start::Absent => {}
            }
        }
        modules.closure(files, Follow::Link, &[])
    }

    /// Links `files`, which must hold all that they and the starts lead to.
    pub(crate) fn link(modules: &'m Modules, files: &FixedBitSet, starts: &[Start<'_>]) -> Self {
        Self::link_after(None, modules, files, starts)
    }

    /// The same graph, made faster by what `memo` has kept of earlier ones.
    pub(crate) fn link_after(
        memo: Option<&mut Memo>,
        modules: &'m Modules,
        files: &FixedBitSet,
        starts: &[Start<'_>],
    ) -> Self {
        let program = Program::new(modules, files);
        let linkage = match memo {
            Some(memo) => memo.linkage(modules, files, starts, |traces| Linkage::of(&program, starts, Some(traces))),
            None => Arc::new(Linkage::of(&program, starts, None)),
        };
        Self { program, linkage }
    }

    /// Only the program and its pieces, with no edges to walk: enough to compare another graph with.
    pub(crate) fn of_loads(memo: &mut Memo, modules: &'m Modules, files: &FixedBitSet) -> Self {
        let program = Program::new(modules, files);
        let pieces = effects::analyze(&program, Some(&mut memo.traces)).by_module;
        Self { program, linkage: Arc::new(Linkage { pieces, ..Linkage::default() }) }
    }
}

impl Linkage {
    fn of(program: &Program<'_>, starts: &[Start<'_>], memo: Option<&mut KeptTraces>) -> Self {
        let link_modules = || {
            let names = Names::collect(program);
            let (mut links, (escapes, places)): (Vec<Links>, _) = rayon::join(
                || program.par_ids().map(|module| edges::link_module(program, &names, module)).collect(),
                || escapes::link(program, &names),
            );
            links.push(escapes);
            (names, links, places)
        };
        let (pieces, (names, mut links, places)) = rayon::join(|| effects::analyze(program, memo), link_modules);
        let name_nodes = program.len()..program.len() + names.len();
        let first_start = name_nodes.end + places;
        links.push(starts::link_starts(program, &names, starts, first_start, &pieces.by_module));
        let facets = edges::link_facets(program, &names, &links);
        links.push(effects::link_pieces(program, &names, &pieces, &facets.facets));
        links.push(facets);

        let len = first_start + starts.len();
        let (edges, gates) = rayon::join(
            || Adjacency::new(len, || links.iter().flat_map(|links| links.edges.iter().copied())),
            || {
                let both_ways = |&(a, b, edge): &(NodeId, NodeId, Edge)| {
                    [(a, Gate { other: b, edge }), (b, Gate { other: a, edge })]
                };
                Adjacency::new(len, || links.iter().flat_map(|links| links.gates.iter().flat_map(both_ways)))
            },
        );
        let star_uses = links.iter().flat_map(|links| links.star_uses.iter().copied()).collect();
        let (pieces, predecessors, reached_by_few) = (pieces.by_module, OnceLock::new(), OnceLock::new());
        Self { pieces, star_uses, edges, gates, name_nodes, first_start, len, predecessors, reached_by_few }
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn edge_count(&self) -> usize {
        self.edges.len() + self.gates.len() / 2
    }

    pub(crate) fn edges(&self, node: NodeId) -> &[Edge] {
        self.edges.of(node)
    }

    pub(crate) fn gates(&self, node: NodeId) -> &[Gate] {
        self.gates.of(node)
    }

    /// The edges, and the gates of methods, which count as one step from their class.
    pub(crate) fn successors(&self, node: NodeId) -> impl Iterator<Item = Edge> {
        let named = self.gates(node).iter().filter(|gate| self.is_name(gate.other)).map(|gate| gate.edge);
        self.edges(node).iter().copied().chain(named)
    }

    pub(crate) fn predecessors(&self, node: NodeId) -> &[NodeId] {
        let reversed = |node| self.successors(node).map(move |edge| (edge.target(), node));
        let all = || (0..self.len).map(NodeId::new).flat_map(reversed);
        self.predecessors.get_or_init(|| Adjacency::new(self.len, all)).of(node)
    }

    /// Each edge or gate that leads to one of `targets`: the target, where it comes from, and its kind.
    pub(crate) fn arrivals_at(&self, targets: impl Iterator<Item = NodeId>) -> Vec<(NodeId, NodeId, EdgeKind)> {
        let mut wanted = FixedBitSet::with_capacity(self.len);
        wanted.extend(targets.map(NodeId::index));
        let mut found = Vec::new();
        for from in (0..if wanted.is_clear() { 0 } else { self.len }).map(NodeId::new) {
            // Of a gate's two inputs, the name is the rarer.
            let gates = self.gates(from).iter().filter(|gate| !self.is_name(gate.other)).map(|gate| &gate.edge);
            let arriving = self.edges(from).iter().chain(gates).filter(|edge| wanted.contains(edge.target().index()));
            found.extend(arriving.map(|edge| (edge.target(), from, edge.kind())));
        }
        found.dedup();
        found
    }

    /// The node of the start at `index` of those that were linked.
    pub(crate) fn start(&self, index: usize) -> NodeId {
        NodeId::new(self.first_start + index)
    }

    /// The node of a name that every graph has, such as [`Name::ANY_PACKAGE`].
    pub(crate) fn fixed_name(&self, name: Name) -> NodeId {
        let place = names::FIXED.iter().position(|it| *it == name).expect("the name is a fixed one");
        NodeId::new(self.name_nodes.start + place)
    }

    /// Whether the node stands for the use of a method's name.
    pub(crate) fn is_name(&self, node: NodeId) -> bool {
        self.name_nodes.contains(&node.index())
    }
}
