//! Collects a module's flows, and writes them as rows that skip its local variables.

use std::hash::BuildHasher;
use std::num::NonZero;

use oxc_syntax::symbol::SymbolId;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use crate::facts::{Flow, FlowSource, FlowTarget, LocalId, Name, Place, Portion, Referent, Way};

/// A variable with more sources than this keeps rows of its own, so that rows grow as the code does.
const MOST_INLINED: usize = 6;
const DEEPEST_INLINED: u32 = 24;

pub(super) type Sources = SmallVec<[FlowSource; 6]>;
/// The sources of one place, which may repeat.
type Gathered = SmallVec<[FlowSource; 24]>;

/// What holds values within one module, besides its variables.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Holder {
    Variable(SymbolId),
    /// What the function that starts here returns.
    Result(u32),
    /// What the function that starts here gives to its callbacks.
    Given(u32),
    /// The `arguments` of the function whose parameters start here.
    Arguments(u32),
    /// An argument of the function that a variable holds.
    Argument(SymbolId, u8),
}

#[derive(Clone, Copy)]
enum State {
    Unvisited,
    /// Its sources are this range of [`Inlined::sources`].
    Inlined(u32, u32),
    /// It has rows of its own, or is being worked out and may need them.
    Kept,
}

/// What each holder stands for in a row.
struct Inlined {
    states: Vec<State>,
    sources: Vec<FlowSource>,
}

pub(super) struct Ledger {
    /// Whether the search will be near. It then asks only for the guesses on a way, so the rest is left out.
    counts_guesses: bool,
    numbers: FxHashMap<Holder, u32>,
    /// By holder, the last of its `entries`.
    last: Vec<Link>,
    entries: Vec<Entry>,
    moves: Vec<Move>,
    /// By the hash of its target, the latest of the `moves`. One that is pushed out only costs a second row.
    latest_moves: Vec<u32>,
}

/// An entry, counted from 1.
type Link = Option<NonZero<u32>>;

/// What a node puts somewhere, with the entry before it for the same place.
type Entry = (LocalId, FlowSource, Link);

/// All that one node puts in one place that is to have a row.
#[derive(Clone, Copy)]
struct Move {
    node: LocalId,
    target: FlowTarget,
    /// The last of its `entries`.
    last: Link,
}

fn prepend(entries: &mut Vec<Entry>, last: &mut Link, node: LocalId, sources: &[FlowSource]) {
    for &source in sources {
        entries.push((node, source, *last));
        *last = NonZero::new(entries.len() as u32);
    }
}

fn tidy(sources: &mut Gathered) {
    if sources.len() > 1 {
        // One number compares faster than six fields.
        let number = |[a, b, c]: [u32; 3]| u128::from(a) << 64 | u128::from(b) << 32 | u128::from(c);
        sources.sort_unstable_by_key(|&source| number(bytemuck::cast(source)));
        sources.dedup();
    }
}

/// Notes a further way that all the sources go.
pub(super) fn send(sources: &mut [FlowSource], way: Way) {
    sources.iter_mut().for_each(|source| *source = source.then(way));
}

/// `inner` arrives as a part of something, which is passed on in the `outer` way.
pub(super) fn nested(outer: Portion, inner: FlowSource) -> FlowSource {
    FlowSource { portion: if outer == Portion::ITSELF { inner.portion } else { outer }, ..inner }
}

impl Ledger {
    /// It has room for ordinary code.
    pub(super) fn new(symbols: usize, references: usize, counts_guesses: bool) -> Self {
        let mut last = Vec::with_capacity(symbols * 2);
        last.resize(symbols, None);
        Self {
            counts_guesses,
            numbers: FxHashMap::with_capacity_and_hasher(symbols / 2, FxBuildHasher),
            last,
            entries: Vec::with_capacity(16 + references * 3 / 2),
            moves: Vec::with_capacity(8 + references / 2),
            latest_moves: vec![0; (references / 2).next_power_of_two()],
        }
    }

    /// The way of what only a near search must guess.
    pub(super) fn guess(&self) -> Way {
        if self.counts_guesses { Way::GUESSED } else { Way::DIRECT }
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

    pub(super) fn has(&self, holder: Holder) -> bool {
        self.numbers.contains_key(&holder)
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
        let hash = FxBuildHasher.hash_one(bytemuck::cast::<_, u128>(target)) as usize;
        let slot = hash & (self.latest_moves.len() - 1);
        let latest = &mut self.latest_moves[slot];
        if !self.moves.get(*latest as usize).is_some_and(|it| it.node == node && it.target == target) {
            *latest = self.moves.len() as u32;
            self.moves.push(Move { node, target, last: None });
        }
        prepend(&mut self.entries, &mut self.moves[*latest as usize].last, node, sources);
    }

    /// The list that starts at `last`.
    fn entries(&self, last: Link) -> impl Iterator<Item = (LocalId, FlowSource)> {
        let entry = |link: Link| Some(self.entries[link?.get() as usize - 1]);
        std::iter::successors(entry(last), move |last| entry(last.2)).map(|it| (it.0, it.1))
    }

    /// A row for each target of each node, and the sources of those rows.
    pub(super) fn finish(mut self) -> (Vec<Flow>, Vec<FlowSource>) {
        let states = vec![State::Unvisited; self.last.len()];
        let mut inlined = Inlined { sources: Vec::with_capacity(states.len() * 2), states };
        let mut has_rows = vec![false; self.last.len()];
        let (mut rows, mut all) = (Vec::with_capacity(self.moves.len()), Vec::with_capacity(self.moves.len() * 2));
        let (mut next, mut sources) = (0, Gathered::new());
        while let Some(&Move { node, target, last }) = self.moves.get(next) {
            next += 1;
            sources.clear();
            self.entries(last).for_each(|(_, source)| self.inline(source, &mut inlined, &mut sources, 0));
            sources.retain(|source| self.is_worth_a_row(target, source));
            if sources.is_empty() {
                continue;
            }
            tidy(&mut sources);
            all.extend_from_slice(&sources);
            rows.push(Flow { node, target, sources_end: all.len() as u32 });
            for local in sources.iter().filter(|source| source.place == Place::LOCAL) {
                if !std::mem::replace(&mut has_rows[local.base as usize], true) {
                    let target = FlowTarget { base: local.base, ..FlowTarget::anywhere(Place::LOCAL, Name::NONE) };
                    let inflows: SmallVec<[_; 16]> = self.entries(self.last[local.base as usize]).collect();
                    inflows.into_iter().for_each(|(node, source)| self.add_move(node, target, &[source]));
                }
            }
        }
        (rows, all)
    }

    #[inline]
    fn inline(&self, source: FlowSource, inlined: &mut Inlined, found: &mut Gathered, depth: u32) {
        let way = if self.counts_guesses { source.way.only_guesses() } else { source.way };
        let source = FlowSource { way, ..source };
        if source.place == Place::LOCAL { self.inline_local(source, inlined, found, depth) } else { found.push(source) }
    }

    fn inline_local(&self, source: FlowSource, inlined: &mut Inlined, found: &mut Gathered, depth: u32) {
        let holder = source.base as usize;
        if matches!(inlined.states[holder], State::Unvisited) && depth < DEEPEST_INLINED {
            inlined.states[holder] = State::Kept;
            let mut own = Gathered::new();
            self.entries(self.last[holder]).for_each(|(_, inner)| self.inline(inner, inlined, &mut own, depth + 1));
            tidy(&mut own);
            if own.len() <= MOST_INLINED {
                let start = inlined.sources.len() as u32;
                inlined.sources.extend_from_slice(&own);
                inlined.states[holder] = State::Inlined(start, inlined.sources.len() as u32);
            }
        }
        match inlined.states[holder] {
            State::Inlined(start, end) => {
                let inner = inlined.sources[start as usize..end as usize].iter();
                // A key that takes a value out of its container reads none of that value's members.
                let way = |inner: FlowSource| {
                    if inner.portion == Portion::WRAPPED { source.way.unkeyed() } else { source.way }
                };
                inner.for_each(|&inner| found.push(nested(source.portion, inner).then(way(inner))));
            }
            _ => found.push(source),
        }
    }

    fn is_worth_a_row(&self, target: FlowTarget, source: &FlowSource) -> bool {
        match target.place {
            _ if self.counts_guesses && source.way.guesses() > 1 => false,
            // A far search follows arguments into functions and out again, but from a global not into mere values.
            place if !self.counts_guesses && source.way.guesses() > 0 => place == Place::HANDED_OVER,
            // `[x][key]` calls no method of `x`.
            Place::ENUMERATED | Place::FILLED | Place::INDEXED => source.portion != Portion::WRAPPED,
            // The call itself makes that guess, and only of its own arguments.
            _ => !self.counts_guesses || !target.gives_back(source),
        }
    }
}
