//! Collects a module's flows, and writes them as rows that skip its local variables.

use oxc_semantic::SymbolId;
use rustc_hash::{FxBuildHasher, FxHashMap};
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
    /// By holder, the last of its `entries`.
    last: Vec<Option<u32>>,
    entries: Vec<Entry>,
    moves: Vec<Move>,
    move_numbers: FxHashMap<(LocalId, u128), u32>,
}

/// What a node puts somewhere, with the entry before it for the same place.
type Entry = (LocalId, FlowSource, Option<u32>);

/// All that one node puts in one place that is to have a row.
#[derive(Clone, Copy)]
struct Move {
    node: LocalId,
    target: FlowTarget,
    /// The last of its `entries`.
    last: Option<u32>,
}

fn prepend(entries: &mut Vec<Entry>, last: &mut Option<u32>, node: LocalId, sources: &[FlowSource]) {
    for &source in sources {
        let before = last.replace(entries.len() as u32);
        entries.push((node, source, before));
    }
}

fn tidy(sources: &mut Sources) {
    if sources.len() > 1 {
        sources.sort_unstable_by_key(|&source| bytemuck::cast::<_, [u32; 3]>(source));
        sources.dedup();
    }
}

/// `inner` arrives as a part of something, which is passed on in the `outer` way.
pub(super) fn nested(outer: Portion, inner: FlowSource) -> FlowSource {
    FlowSource { portion: if outer == Portion::ITSELF { inner.portion } else { outer }, ..inner }
}

impl Ledger {
    /// It has room for ordinary code.
    pub(super) fn new(symbols: usize, references: usize) -> Self {
        let mut last = Vec::with_capacity(symbols * 2);
        last.resize(symbols, None);
        Self {
            numbers: FxHashMap::with_capacity_and_hasher(symbols / 2, FxBuildHasher),
            last,
            entries: Vec::with_capacity(references),
            moves: Vec::with_capacity(references / 3),
            move_numbers: FxHashMap::with_capacity_and_hasher(references / 3, FxBuildHasher),
        }
    }

    #[inline]
    fn number(&mut self, holder: Holder) -> u32 {
        match holder {
            Holder::Variable(symbol) => symbol.index() as u32,
            _ => *self.numbers.entry(holder).or_insert_with(|| {
                self.last.push(None);
                self.last.len() as u32 - 1
            }),
        }
    }

    #[inline]
    pub(super) fn source(&mut self, holder: Holder) -> FlowSource {
        FlowSource { base: self.number(holder), ..FlowSource::new(Place::LOCAL, Referent::Global, Name::NONE) }
    }

    pub(super) fn target(&mut self, holder: Holder) -> FlowTarget {
        FlowTarget { base: self.number(holder), ..FlowTarget::anywhere(Place::LOCAL, Name::NONE) }
    }

    #[inline]
    pub(super) fn add(&mut self, node: LocalId, target: FlowTarget, sources: &[FlowSource]) {
        match target.place {
            _ if sources.is_empty() => {}
            Place::LOCAL => prepend(&mut self.entries, &mut self.last[target.base as usize], node, sources),
            _ => self.add_move(node, target, sources),
        }
    }

    fn add_move(&mut self, node: LocalId, target: FlowTarget, sources: &[FlowSource]) {
        // One number hashes and compares faster than six fields.
        let number = *self.move_numbers.entry((node, bytemuck::cast(target))).or_insert_with(|| {
            self.moves.push(Move { node, target, last: None });
            self.moves.len() as u32 - 1
        });
        prepend(&mut self.entries, &mut self.moves[number as usize].last, node, sources);
    }

    /// The list that starts at `last`.
    fn entries(&self, last: Option<u32>) -> impl Iterator<Item = (LocalId, FlowSource)> {
        let entry = |index: Option<u32>| Some(self.entries[index? as usize]);
        std::iter::successors(entry(last), move |last| entry(last.2)).map(|it| (it.0, it.1))
    }

    /// A row for each target of each node, and the sources of those rows.
    pub(super) fn finish(mut self) -> (Vec<Flow>, Vec<FlowSource>) {
        let mut states = vec![State::Unvisited; self.last.len()];
        let mut has_rows = vec![false; self.last.len()];
        let (mut rows, mut all) = (Vec::with_capacity(self.moves.len()), Vec::with_capacity(self.moves.len() * 2));
        let (mut next, mut sources) = (0, Sources::new());
        while let Some(&Move { node, target, last }) = self.moves.get(next) {
            next += 1;
            sources.clear();
            self.entries(last).for_each(|(_, source)| self.inline(source, &mut states, &mut sources, 0));
            sources.retain(|source| is_worth_a_row(target, source));
            if sources.is_empty() {
                continue;
            }
            tidy(&mut sources);
            all.extend_from_slice(&sources);
            rows.push(Flow { node, target, sources_end: all.len() as u32 });
            for local in sources.iter().filter(|source| source.place == Place::LOCAL) {
                if !std::mem::replace(&mut has_rows[local.base as usize], true) {
                    let target = FlowTarget { base: local.base, ..FlowTarget::anywhere(Place::LOCAL, Name::NONE) };
                    let inflows: Vec<_> = self.entries(self.last[local.base as usize]).collect();
                    inflows.into_iter().for_each(|(node, source)| self.add_move(node, target, &[source]));
                }
            }
        }
        (rows, all)
    }

    #[inline]
    fn inline(&self, source: FlowSource, states: &mut [State], found: &mut Sources, depth: u32) {
        if source.place == Place::LOCAL { self.inline_local(source, states, found, depth) } else { found.push(source) }
    }

    fn inline_local(&self, source: FlowSource, states: &mut [State], found: &mut Sources, depth: u32) {
        let holder = source.base as usize;
        if matches!(states[holder], State::Unvisited) && depth < DEEPEST_INLINED {
            states[holder] = State::Kept;
            let mut own = Sources::new();
            self.entries(self.last[holder]).for_each(|(_, inner)| self.inline(inner, states, &mut own, depth + 1));
            tidy(&mut own);
            if own.len() <= MOST_INLINED {
                states[holder] = State::Inlined(own);
            }
        }
        match &states[holder] {
            State::Inlined(own) => own.iter().for_each(|&inner| {
                let guesses = inner.guesses.saturating_add(source.guesses).min(2);
                found.push(FlowSource { guesses, ..nested(source.portion, inner) });
            }),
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
