//! Collects a module's flows, and writes them as rows that skip its local variables.

use oxc_semantic::SymbolId;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::facts::{Flow, FlowSource, FlowTarget, LocalId, Name, Place, Portion, Referent};

/// A variable with more sources than this keeps rows of its own, so that rows grow as the code does.
const MOST_INLINED: usize = 6;
const DEEPEST_INLINED: u32 = 24;

pub(super) type Sources = SmallVec<[FlowSource; 4]>;

/// What holds values within one module, besides its variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Variable(SymbolId),
    /// What the function that starts here returns.
    Result(u32),
    /// An argument of the function that a variable holds.
    Argument(SymbolId, u8),
}

#[derive(Clone)]
enum State {
    Unvisited,
    Inlined(Sources),
    /// It has rows of its own, or is being worked out and may need them.
    Kept,
}

pub(super) struct Ledger {
    numbers: FxHashMap<Holder, u32>,
    /// By holder, its last entry in `inflows`.
    last: Vec<Option<u32>>,
    /// Each with the entry before it.
    inflows: Vec<(LocalId, FlowSource, Option<u32>)>,
    flows: Vec<Flow>,
}

/// `inner` arrives as a part of something, which is passed on in the `outer` way.
pub(super) fn nested(outer: Portion, inner: FlowSource) -> FlowSource {
    FlowSource { portion: if outer == Portion::ITSELF { inner.portion } else { outer }, ..inner }
}

impl Ledger {
    pub(super) fn new(symbols: usize) -> Self {
        Self { numbers: FxHashMap::default(), last: vec![None; symbols], inflows: Vec::new(), flows: Vec::new() }
    }

    fn number(&mut self, holder: Holder) -> u32 {
        match holder {
            Holder::Variable(symbol) => symbol.index() as u32,
            _ => *self.numbers.entry(holder).or_insert_with(|| {
                self.last.push(None);
                self.last.len() as u32 - 1
            }),
        }
    }

    pub(super) fn source(&mut self, holder: Holder) -> FlowSource {
        FlowSource { base: self.number(holder), ..FlowSource::new(Place::LOCAL, Referent::Global, Name::NONE) }
    }

    pub(super) fn target(&mut self, holder: Holder) -> FlowTarget {
        FlowTarget { base: self.number(holder), ..FlowTarget::anywhere(Place::LOCAL, Name::NONE) }
    }

    pub(super) fn add(&mut self, node: LocalId, target: FlowTarget, sources: &[FlowSource]) {
        for &source in sources {
            if target.place == Place::LOCAL {
                let before = self.last[target.base as usize].replace(self.inflows.len() as u32);
                self.inflows.push((node, source, before));
            } else {
                self.flows.push(Flow { node, target, source });
            }
        }
    }

    fn inflows_of(&self, holder: u32) -> impl Iterator<Item = (LocalId, FlowSource)> {
        let entry = |index: Option<u32>| Some(self.inflows[index? as usize]);
        std::iter::successors(entry(self.last[holder as usize]), move |last| entry(last.2)).map(|it| (it.0, it.1))
    }

    pub(super) fn finish(mut self) -> Vec<Flow> {
        let mut states = vec![State::Unvisited; self.last.len()];
        let mut has_rows = vec![false; self.last.len()];
        let (mut pending, mut rows) = (std::mem::take(&mut self.flows), Vec::new());
        while let Some(flow) = pending.pop() {
            let mut sources = Sources::new();
            self.inline(flow.source, &mut states, &mut sources, 0);
            for source in sources.into_iter().filter(|source| is_worth_a_row(flow.target, source)) {
                rows.push(Flow { source, ..flow });
                if source.place == Place::LOCAL && !std::mem::replace(&mut has_rows[source.base as usize], true) {
                    let target = FlowTarget { base: source.base, ..FlowTarget::anywhere(Place::LOCAL, Name::NONE) };
                    pending.extend(self.inflows_of(source.base).map(|(node, source)| Flow { node, target, source }));
                }
            }
        }
        // Any order brings equal rows together, and two numbers compare faster than a dozen fields.
        rows.sort_unstable_by_key(|&row| bytemuck::cast::<Flow, [u128; 2]>(row));
        rows.dedup();
        rows
    }

    fn inline(&self, source: FlowSource, states: &mut [State], found: &mut Sources, depth: u32) {
        let holder = source.base as usize;
        if source.place != Place::LOCAL {
            return found.push(source);
        }
        if matches!(states[holder], State::Unvisited) && depth < DEEPEST_INLINED {
            states[holder] = State::Kept;
            let mut own = Sources::new();
            self.inflows_of(source.base).for_each(|(_, inner)| self.inline(inner, states, &mut own, depth + 1));
            own.sort_unstable();
            own.dedup();
            if own.len() <= MOST_INLINED {
                states[holder] = State::Inlined(own);
            }
        }
        match &states[holder] {
            State::Inlined(own) => found.extend(own.iter().map(|&inner| FlowSource {
                guesses: inner.guesses.saturating_add(source.guesses).min(2),
                ..nested(source.portion, inner)
            })),
            _ => found.push(source),
        }
    }
}

fn is_worth_a_row(target: FlowTarget, source: &FlowSource) -> bool {
    match target.place {
        _ if source.guesses > 1 => false,
        // `[x][key]` calls no method of `x`.
        Place::ENUMERATED | Place::INDEXED => source.portion != Portion::WRAPPED,
        // A call's result counts as holding its own arguments. Were it said here, it would hold those of every call.
        Place::VALUE => !(source.place == Place::ARGUMENT && source.base == target.base),
        _ => true,
    }
}
