//! Which calls made on load keep the most code pinned.

use rustc_hash::FxHashMap;

use crate::facts::NodeKind;
use crate::graph::walk::reaching;
use crate::graph::{Graph, Piece, Program, Site};

/// The pinned load-time code that starts with calls of one function or object.
pub(crate) struct LoadCost {
    /// The name to put in the configuration.
    pub name: String,
    /// Whether its methods are called, and not the thing itself.
    pub is_object: bool,
    /// Whether it was seen to write module state, or is called only for what it does.
    pub stores: bool,
    pub calls: usize,
    /// The sum, over the calls, of the tests that load them.
    pub test_loads: usize,
    pub example: Site,
    /// Where the example first does something that cannot be followed.
    pub pinned_by: Site,
}

/// What the configuration can say of a name that is called on load.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Vouch {
    PureFunction,
    /// Its methods are called, and not the thing itself.
    PureObject,
    /// It was seen to write module state, or is called only for what it does.
    Registrar,
}

impl Vouch {
    /// The name whose call pins the piece at `site`, and what would unpin it.
    pub(crate) fn of<'p>(program: &'p Program<'_>, site: Site, piece: &Piece) -> Option<(&'p str, Self)> {
        let (callee, is_object) = piece.pinning_call?;
        let vouch = match is_object {
            _ if !piece.state.is_empty() || program.node(site).kind == NodeKind::STATEMENT => Self::Registrar,
            true => Self::PureObject,
            false => Self::PureFunction,
        };
        Some((program[callee.module].facts.text(program.node(callee).label), vouch))
    }
}

/// The costliest first. Calls in test files, and direct calls of globals and packages, are left out.
pub(crate) fn load_costs(graph: &Graph<'_>, starts: usize) -> Vec<LoadCost> {
    let program = &graph.program;
    let inits: Vec<_> = program.ids().map(|module| (program.init(module), module.index())).collect();
    let loaders = reaching(graph, starts, &inits, inits.len());
    let tests = program.modules.project.tests();
    let mut costs: FxHashMap<String, LoadCost> = FxHashMap::default();
    for module in program.ids() {
        let (linked, loaders) = (&program[module], loaders[module.index()].len());
        if loaders == 0 || tests.binary_search_by_key(&linked.module.file, |test| test.file).is_ok() {
            continue;
        }
        for (piece, pinned_by) in
            graph.pieces[module.index()].iter().filter_map(|piece| Some((piece, piece.pinned_by?)))
        {
            let site = Site { module, node: piece.node };
            let Some((name, vouch)) = Vouch::of(program, site, piece) else { continue };
            let cost = costs.entry(name.to_owned()).or_insert(LoadCost {
                name: name.to_owned(),
                is_object: vouch == Vouch::PureObject,
                stores: false,
                calls: 0,
                test_loads: 0,
                example: site,
                pinned_by,
            });
            cost.stores |= vouch == Vouch::Registrar;
            cost.calls += 1;
            cost.test_loads += loaders;
        }
    }
    let mut costs: Vec<_> = costs.into_values().collect();
    costs.sort_by(|a, b| b.test_loads.cmp(&a.test_loads).then_with(|| a.name.cmp(&b.name)));
    costs
}
