//! Learns what each piece of load-time code does, by running its instructions over abstract values.
//!
//! Code with an effect that is not understood is *pinned*: all who load its module depend on it. Code that
//! only writes the repository's own state counts for those who load it and use that state. The rest counts
//! for the users of what it declares.

mod calls;
mod heap;
mod library;
mod machine;
mod properties;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use self::heap::{Content, Place};
use self::machine::{Machine, Reliance, Trace};
use super::edges::Links;
use super::program::{ModuleId, NodeId, Program, Site, Slot};
use crate::facts::{BodyId, LocalId, Name, NodeFlags, NodeKind};

/// One piece of a module's load-time code.
pub(crate) struct Unit {
    pub node: LocalId,
    pub is_pinned: bool,
    /// What made it so: the node whose code did something unknown.
    pub pinned_by: Option<Site>,
    /// The function, or with `true` the object, whose call by the unit's own code led there.
    pub pinning_call: Option<(Site, bool)>,
    /// The state whose users depend on it.
    pub state: Vec<Site>,
    /// The nodes whose values it reads.
    pub reads: Vec<Site>,
    /// The nodes whose functions it runs.
    pub runs: Vec<Site>,
    /// It runs code that was not followed, so `reads` and `runs` are not all.
    pub is_partial: bool,
    /// It reads a global, or state that load-time code writes.
    pub reads_state: bool,
    /// It reads from its own import cycle, so that whether it throws depends on where that is entered.
    pub reads_cycle: bool,
}

pub(super) struct Units {
    pub by_module: Vec<Vec<Unit>>,
    /// State that a stored listener writes, with the state in which that listener is stored.
    copies: Vec<(Site, Site)>,
}

/// What load-time code may have put where.
struct Stores(FxHashMap<(Site, u32), FxHashMap<Name, Content>>);

impl Stores {
    fn content(&self, place: Place) -> Content {
        let Some(slots) = self.0.get(&(place.owner, place.object)) else { return Content::empty() };
        match place.name {
            Name::NONE => slots.values().copied().collect(),
            name => [name, Name::NONE].iter().filter_map(|name| slots.get(name)).copied().collect(),
        }
    }

    /// Whether code took a slot to hold only its first value, while other code puts in what would matter.
    fn breaks(&self, reliance: &Reliance) -> bool {
        self.content(reliance.place).intersects(if reliance.is_call { Content::all() } else { Content::SHARED })
    }
}

fn is_unit(node: &crate::facts::Node) -> bool {
    node.body != BodyId::NONE && !node.flags.contains(NodeFlags::CALLABLE) && node.kind != NodeKind::INSTANCE
}

pub(super) fn analyze(program: &Program<'_>) -> Units {
    let modules: Vec<_> = program.ids().collect();
    let traces: Vec<_> = modules.par_iter().map(|&module| Machine::new(program, module).run_module()).collect();
    let (mut stores, mut written) = (Stores(FxHashMap::default()), FxHashSet::default());
    for &(place, content) in traces.iter().flatten().flat_map(|(_, trace)| &trace.writes) {
        *stores.0.entry((place.owner, place.object)).or_default().entry(place.name).or_default() |= content;
        written.insert(state_of(program, place));
    }
    let copies = copies_by_listeners(program, &traces, &stores);
    let settle = |(traces, module): (Vec<(LocalId, Trace)>, ModuleId)| {
        traces
            .into_iter()
            .map(|(node, trace)| settle(program, Site { module, node }, trace, &stores, &written))
            .collect()
    };
    Units { by_module: traces.into_par_iter().zip(modules).map(settle).collect(), copies }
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

fn settle(program: &Program<'_>, site: Site, mut trace: Trace, stores: &Stores, written: &FxHashSet<Site>) -> Unit {
    let broken = trace.reliances.iter().find(|reliance| !reliance.is_vouched && stores.breaks(reliance));
    let mut state: Vec<_> = trace.writes.iter().map(|&(place, _)| state_of(program, place)).collect();
    // A statement that stores nothing is there for something else, such as to throw.
    let is_idle = state.is_empty() && (trace.calls_registrar || program.node(site).kind == NodeKind::STATEMENT);
    // Whoever adds to an empty list of listeners can see who calls them.
    for reliance in trace.reliances.iter().filter(|reliance| reliance.is_call && !reliance.has_first_value) {
        let list = state_of(program, reliance.place);
        let has_sink = program.node(list).flags.contains(NodeFlags::HAS_SINK);
        state.push(Site { node: LocalId::new(list.node.index() + usize::from(has_sink)), ..list });
    }
    for sites in [&mut state, &mut trace.reads, &mut trace.runs] {
        sites.sort_unstable();
        sites.dedup();
    }
    let cycle = &program[site.module].cycle;
    let pinned_by = trace.effect.or(broken.map(|reliance| reliance.place.owner)).or(is_idle.then_some(site));
    Unit {
        node: site.node,
        is_pinned: pinned_by.is_some(),
        pinned_by,
        pinning_call: trace.outermost_call,
        state,
        is_partial: trace.is_partial || broken.is_some(),
        reads_state: trace.reads_global || trace.reads.iter().any(|read| written.contains(read)),
        reads_cycle: trace.reads.iter().any(|read| read.module != site.module && cycle.contains(&read.module.index())),
        reads: trace.reads,
        runs: trace.runs,
    }
}

/// A registrar may call what other code stored. What that writes can then hold what was registered.
fn copies_by_listeners(program: &Program<'_>, traces: &[Vec<(LocalId, Trace)>], stores: &Stores) -> Vec<(Site, Site)> {
    let reliances = traces.iter().flatten().flat_map(|(_, trace)| &trace.reliances);
    let called: FxHashSet<_> =
        reliances.filter(|it| it.is_vouched && it.is_call && stores.breaks(it)).map(|it| it.place).collect();
    let called: Vec<_> = called.into_iter().collect();
    let mut copies = Vec::new();
    for (module, traces) in program.ids().zip(traces) {
        for (node, trace) in traces {
            let is_called = |(place, content): &&(Place, Content)| {
                !content.is_empty() && called.iter().any(|it| it.overlaps(*place))
            };
            let lists: Vec<_> = trace.writes.iter().filter(is_called).map(|(place, _)| *place).collect();
            if !lists.is_empty() {
                let writes = Machine::new(program, module).run_listeners(*node, lists.clone());
                let lists = lists.iter().map(|&list| state_of(program, list));
                copies.extend(lists.flat_map(|list| writes.iter().map(move |&copy| (state_of(program, copy), list))));
            }
        }
    }
    copies
}

pub(super) fn link_units(program: &Program<'_>, units: &Units, others: &[Links]) -> Links {
    let mut links = Links::default();
    let mocked = mocked_sources(program, others, &mut links);
    for (module, units) in program.ids().zip(&units.by_module) {
        let init = program.init(module);
        for unit in units {
            let entry = entry_of(program, Site { module, node: unit.node });
            if unit.is_pinned {
                links.edges.push((init, entry));
                continue;
            }
            for &state in &unit.state {
                if state.module == module {
                    links.edges.push((program.id(state), entry));
                } else {
                    links.gates.push((init, program.id(state), entry));
                }
            }
            let mut callees: Vec<_> =
                unit.runs.iter().map(|run| run.module).filter(|it| *it != module && mocked.contains(it)).collect();
            callees.dedup();
            links.gates.extend(callees.into_iter().map(|callee| (init, program.slot(callee, Slot::Mocked), entry)));
        }
    }
    links.edges.extend(units.copies.iter().map(|&(copy, list)| (program.id(copy), program.id(list))));
    links
}

/// The modules that tests mock, and those whose functions these pass on.
fn mocked_sources(program: &Program<'_>, others: &[Links], links: &mut Links) -> FxHashSet<ModuleId> {
    let mut mocked: FxHashSet<_> = others.iter().flat_map(|links| links.mocked.iter().copied()).collect();
    let mut pending: Vec<_> = program.ids().filter(|module| mocked.contains(module)).collect();
    while let Some(barrel) = pending.pop() {
        let linked = &program[barrel];
        let requests = linked.facts.requests.iter().zip(&linked.module.requests);
        let passed_on = requests.filter(|(request, _)| request.flags.contains(crate::facts::RequestFlags::HERITAGE));
        let sources = passed_on.flat_map(|(_, resolved)| crate::modules::files_of(&resolved.targets));
        for source in sources.filter_map(|file| program.module_of(file)) {
            links.edges.push((program.slot(barrel, Slot::Mocked), program.slot(source, Slot::Mocked)));
            pending.extend(mocked.insert(source).then_some(source));
        }
    }
    mocked
}

/// What depending on a unit means. Decorators are handed their whole class.
fn entry_of(program: &Program<'_>, site: Site) -> NodeId {
    match program.node(site) {
        node if node.kind == NodeKind::DECORATORS => program.whole(Site { node: node.parent, ..site }),
        _ => program.id(site),
    }
}
