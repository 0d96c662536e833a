//! Learns what each piece of load-time code does, by running its instructions over abstract values.
//!
//! Code with an effect that is not understood is *pinned*: all who load its module depend on it. Code that
//! only writes the repository's own state counts for those who load it and use that state. The rest counts
//! for the users of what it declares.

mod calls;
mod described;
mod heap;
mod kept;
mod library;
mod machine;
mod properties;
mod protocols;
mod replaced;
mod summaries;
#[cfg(test)]
mod tests;
mod trace;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::heap::{Content, Place};
pub(crate) use self::kept::KeptTraces;
use self::machine::Machine;
use self::summaries::Summaries;
use self::trace::{Action, Reliance, Trace, Traces, global_bit};
use super::EdgeKind;
use super::edges::Links;
use super::names::Names;
use super::program::{Facet, ModuleId, NodeId, Program, Site};
use crate::facts::{BodyId, LocalId, Name, NodeFlags, NodeKind};

/// One piece of a module's load-time code.
pub(crate) struct Piece {
    pub node: LocalId,
    pub is_pinned: bool,
    /// What made it so: the node whose code did something unknown.
    pub pinned_by: Option<Site>,
    /// The function, or with `true` the object, whose call by the piece's own code led there.
    pub pinning_call: Option<(Site, bool)>,
    /// The state whose users depend on it.
    pub state: Vec<Site>,
    /// The part of that which it writes. From the rest it only calls what others put there.
    pub written: Vec<Site>,
    /// The objects and members from which it may call a function, which it takes to be their first.
    replaceable: Vec<Site>,
    /// The nodes whose values it reads.
    pub reads: Vec<Site>,
    /// The nodes whose functions it runs.
    pub runs: Vec<Site>,
    /// It runs code that was not followed, so `reads` and `runs` are not all.
    pub is_partial: bool,
    /// It reads a global, or looks into something that other code can change.
    pub reads_state: bool,
    /// It reads a global that is not the language's own, such as `process` or `window`.
    pub reads_global: bool,
    /// It writes to the console.
    pub logs: bool,
    /// It reads a global, or state that modules write from outside, so that when it loads matters.
    pub reads_shared: bool,
    /// It reads from its own import cycle, so that whether it throws depends on where that is entered.
    pub reads_cycle: bool,
    /// The rows of the describers that it calls, as bits.
    describers: u64,
}

pub(super) struct Pieces {
    pub by_module: Vec<Vec<Piece>>,
    /// State that a stored listener writes, with the state in which that listener is stored.
    copies: Vec<(Site, Site)>,
}

/// What load-time code may have put where.
#[derive(Default)]
struct Stores {
    slots: FxHashMap<(Site, u32), FxHashMap<Name, Content>>,
    /// State that was given getters or setters, so that any use of it may run them.
    with_accessors: FxHashSet<Site>,
    /// The owners of state that the load of another module writes.
    shared: FxHashSet<Site>,
    built_ins_changed: u64,
}

impl Stores {
    fn of(traces: &[Traces]) -> Self {
        let mut stores = Self::default();
        for (module, trace) in
            traces.iter().enumerate().flat_map(|(module, traces)| traces.iter().map(move |(_, it)| (module, it)))
        {
            stores.built_ins_changed |= trace.built_ins_changed;
            stores.shared.extend(
                trace.writes.iter().map(|(place, _)| place.owner).filter(|owner| owner.module.index() != module),
            );
            for &(place, content) in trace.writes.iter().filter(|(_, content)| !content.is_empty()) {
                *stores.slots.entry((place.owner, place.object)).or_default().entry(place.name).or_default() |= content;
                stores.with_accessors.extend(content.contains(Content::ACCESSORS).then_some(place.owner));
            }
        }
        stores
    }

    /// The state that holds more than the trace took it to.
    fn surprise(&self, site: Site, trace: &Trace) -> Option<Site> {
        let broken = trace.reliances.iter().find(|reliance| !reliance.is_vouched && self.breaks(reliance));
        let mut used =
            trace.reads.iter().copied().filter(|_| !self.with_accessors.is_empty() && !trace.calls_registrar);
        let added = (self.built_ins_changed & trace.built_ins_called != 0 && !trace.calls_registrar).then_some(site);
        broken
            .map(|reliance| reliance.place.owner)
            .or_else(|| used.find(|it| self.with_accessors.contains(it)))
            .or(added)
    }

    fn content(&self, place: Place) -> Content {
        let Some(slots) = self.slots.get(&(place.owner, place.object)) else { return Content::empty() };
        match place.name {
            Name::NONE => slots.values().copied().collect(),
            name => [name, Name::NONE].iter().filter_map(|name| slots.get(name)).copied().collect(),
        }
    }

    /// Whether code took a slot to hold only its first value, while other code puts in what would matter.
    fn breaks(&self, reliance: &Reliance) -> bool {
        let place = reliance.place;
        match reliance.action {
            Action::Call | Action::CallKeyed => !self.content(place).is_empty(),
            Action::Read => self.content(place).contains(Content::SHARED),
            Action::Write | Action::Invoke => self.content(place).intersects(Content::SHARED | Content::FOREIGN),
            Action::Inherit => {
                self.slots.get(&(place.owner, place.object)).is_some_and(|slots| slots.contains_key(&place.name))
            }
        }
    }
}

fn is_piece(node: &crate::facts::Node) -> bool {
    node.body != BodyId::NONE && !node.flags.contains(NodeFlags::CALLABLE) && node.kind != NodeKind::INSTANCE
}

pub(super) fn analyze(program: &Program<'_>, memo: Option<&mut KeptTraces>) -> Pieces {
    let summaries = Summaries::default();
    let run = |module| Machine::new(program, module, Some(&summaries)).run_module();
    let traces = memo.map_or_else(|| program.par_ids().map(run).collect(), |memo| memo.traces(program, run));
    let stores = Stores::of(&traces);
    let copies = copies_by_listeners(program, &traces, &stores);
    let settle = |(traces, module): (Traces, ModuleId)| {
        traces.into_iter().map(|(node, trace)| settle(program, Site { module, node }, trace, &stores)).collect()
    };
    Pieces { by_module: traces.into_par_iter().zip(program.par_ids()).map(settle).collect(), copies }
}

/// The node whose users can see what is in a place.
fn state_of(program: &Program<'_>, place: Place) -> Site {
    let (owner, node) = (place.owner, program.node(place.owner));
    if place.object != 0 || place.name == Name::NONE || node.whole == LocalId::NONE {
        return owner;
    }
    let undeclared =
        if node.flags.contains(NodeFlags::CALLABLE) || node.kind == NodeKind::CLASS { owner.node } else { node.whole };
    Site { node: program[owner.module].facts.member(owner.node, place.name).unwrap_or(undeclared), ..owner }
}

fn settle(program: &Program<'_>, site: Site, trace: Trace, stores: &Stores) -> Piece {
    let surprise = stores.surprise(site, &trace);
    let mut state: Vec<_> = trace.writes.iter().map(|&(place, _)| state_of(program, place)).collect();
    state.sort_unstable();
    state.dedup();
    let written = state.clone();
    // A statement that stores nothing is there for something else, such as to throw.
    let is_idle = state.is_empty()
        && (trace.calls_registrar && trace.runs.is_empty() || program.node(site).kind == NodeKind::STATEMENT);
    // Whoever adds to a list can see who calls what is in it, and who locks it.
    let called = trace
        .reliances
        .iter()
        .filter(|it| matches!(it.action, Action::Call | Action::CallKeyed | Action::Write) && !it.has_first_value)
        .map(|it| it.place);
    for place in called.chain(trace.writes.iter().map(|(place, _)| *place).filter(|place| place.name == Place::LOCK)) {
        let list = state_of(program, place);
        let has_sink = program.node(list).flags.contains(NodeFlags::HAS_SINK);
        state.push(Site { node: LocalId::new(list.node.index() + usize::from(has_sink)), ..list });
    }
    state.sort_unstable();
    state.dedup();
    let taken = trace.functions_taken.iter().filter(|_| !trace.runs.is_empty());
    let replaceable = taken.map(|&place| state_of(program, place)).collect();
    let cycle = &program[site.module].cycle;
    let pinned_by = trace.effect.or(surprise).or(is_idle.then_some(site));
    Piece {
        node: site.node,
        is_pinned: pinned_by.is_some(),
        pinned_by,
        pinning_call: trace.outermost_call,
        state,
        written,
        replaceable,
        is_partial: trace.is_partial || surprise.is_some(),
        reads_state: trace.reads_state || trace.reads_global,
        reads_global: trace.reads_global,
        logs: trace.built_ins_called & global_bit(Name::of("console")) != 0,
        reads_shared: trace.reads_global || trace.reads.iter().any(|read| stores.shared.contains(read)),
        reads_cycle: trace.reads.iter().any(|read| read.module != site.module && cycle.contains(&read.module.index())),
        describers: trace.describers,
        reads: trace.reads,
        runs: trace.runs,
    }
}

/// A registrar may call what other code stored. What that writes can then hold what was registered.
fn copies_by_listeners(program: &Program<'_>, traces: &[Traces], stores: &Stores) -> Vec<(Site, Site)> {
    let reliances = traces.iter().flatten().flat_map(|(_, trace)| &trace.reliances);
    let called: FxHashSet<_> = reliances
        .filter(|it| it.is_vouched && it.action == Action::Call && !it.has_first_value && stores.breaks(it))
        .map(|it| it.place)
        .collect();
    let called: Vec<_> = called.into_iter().collect();
    let is_called = |(place, content): &&(Place, Content)| {
        content.contains(Content::FUNCTIONS) && called.iter().any(|it| it.overlaps(*place))
    };
    let pieces = program
        .ids()
        .zip(traces)
        .flat_map(|(module, traces)| traces.iter().map(move |(node, trace)| (module, *node, trace)));
    // What a piece both fills and calls is its own scratch space, as an emitter's queue is.
    let lists = |trace: &Trace| {
        let is_own =
            |place: &Place| trace.reliances.iter().any(|it| it.action == Action::Call && it.place.overlaps(*place));
        trace
            .writes
            .iter()
            .filter(is_called)
            .map(|(place, _)| *place)
            .filter(|place| !is_own(place))
            .collect::<Vec<_>>()
    };
    let storing: Vec<_> = pieces
        .map(|(module, node, trace)| (module, node, lists(trace)))
        .filter(|(.., lists)| !lists.is_empty())
        .collect();
    let copies = storing.into_par_iter().flat_map_iter(|(module, node, lists)| {
        let writes = Machine::new(program, module, None).run_listeners(node, lists.clone());
        let pairs = lists
            .iter()
            .flat_map(|&list| writes.iter().map(move |&copy| (state_of(program, copy), state_of(program, list))));
        pairs.collect::<Vec<_>>()
    });
    copies.collect()
}

pub(super) fn link_pieces(
    program: &Program<'_>,
    names: &Names<'_>,
    pieces: &Pieces,
    facets: &[(ModuleId, Facet)],
) -> Links {
    let mut links = Links::default();
    replaced::link(program, names, &pieces.by_module, facets, &mut links);
    let mocked: FxHashSet<_> =
        facets.iter().filter(|(_, facet)| *facet == Facet::Mocked).map(|(module, _)| *module).collect();
    let mockers = described::mockers(program);
    for (module, pieces) in program.ids().zip(&pieces.by_module) {
        let init = program.init(module);
        let entries = |piece: &Piece| entries_of(program, Site { module, node: piece.node });
        for (piece, entry) in pieces.iter().flat_map(|piece| entries(piece).map(move |entry| (piece, entry))) {
            if piece.is_pinned {
                links.edges.push((init, EdgeKind::RunsOnLoad.to(entry)));
                continue;
            }
            for &state in &piece.state {
                if state.module == module {
                    links.edges.push((program.id(state), EdgeKind::Registration.to(entry)));
                } else {
                    links.gates.push((init, program.id(state), EdgeKind::Registration.to(entry)));
                }
            }
            let watching = mockers.iter().filter(|(_, rows)| rows & piece.describers != 0);
            links.gates.extend(watching.map(|&(mocker, _)| (init, mocker, EdgeKind::Mock.to(entry))));
            let mut callees: Vec<_> =
                piece.runs.iter().map(|run| run.module).filter(|it| *it != module && mocked.contains(it)).collect();
            callees.dedup();
            links.gates.extend(
                callees
                    .into_iter()
                    .map(|callee| (init, program.facet(callee, Facet::Mocked), EdgeKind::Mock.to(entry))),
            );
        }
    }
    links
        .edges
        .extend(pieces.copies.iter().map(|&(copy, list)| (program.id(copy), EdgeKind::Structure.to(program.id(list)))));
    links
}

/// What depending on a piece means. Decorators are handed their whole class.
fn entries_of(program: &Program<'_>, site: Site) -> impl Iterator<Item = NodeId> {
    let node = program.node(site);
    let class = (node.kind == NodeKind::DECORATORS).then_some(Site { node: node.parent, ..site });
    let made = class.and_then(|it| program.class_at(it)).map(|it| program.made(it));
    [class.map_or(program.id(site), |it| program.whole(it))].into_iter().chain(made)
}
