//! What the evaluation of one node was seen to do.

use super::heap::{Content, Place};
use crate::facts::{LocalId, Name, name_is};
use crate::graph::program::{ModuleId, Site};

/// Those of one module's pieces, in order.
pub(super) type Traces = Vec<(LocalId, Trace)>;

/// What one piece was seen to do.
#[derive(Default, PartialEq)]
pub(super) struct Trace {
    /// The node whose code first did something that is not understood.
    pub effect: Option<Site>,
    /// The last node that the piece's own code called before that, with whether it called a method of it.
    pub outermost_call: Option<(Site, bool)>,
    pub is_partial: bool,
    /// It reads a global, or looks into something that other code can change.
    pub reads_state: bool,
    pub reads_global: bool,
    /// The built-ins that it calls, and those that it changes, as bits by [`global_bit`].
    pub built_ins_called: u64,
    pub built_ins_changed: u64,
    pub calls_registrar: bool,
    /// The rows of the describers that it calls, as bits.
    pub describers: u64,
    pub writes: Vec<(Place, Content)>,
    pub reliances: Vec<Reliance>,
    /// Where it finds a function that an object was made with.
    pub functions_taken: Vec<Place>,
    pub reads: Vec<Site>,
    pub runs: Vec<Site>,
}

/// Code called, or wrote into, whatever was in a place. That is harmless unless something else fills it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Reliance {
    pub place: Place,
    pub action: Action,
    pub has_first_value: bool,
    pub is_vouched: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Action {
    Call,
    /// A method was called on what a collection holds under some key.
    CallKeyed,
    Write,
    Read,
    /// A method that is named as a built-in one was taken to be that.
    Invoke,
    /// A built-in method was taken to be the object's, though it could be given its own of that name.
    Inherit,
}

/// A bit for a global. The lowest stands for the prototypes of all of them. Others may share a bit, but for `console`.
pub(super) fn global_bit(global: Name) -> u64 {
    match global {
        Name::PROTOTYPE => 1,
        _ if name_is!(global, "console") => 2,
        _ => 4 << (global.bits() % 62),
    }
}

impl Trace {
    /// Adds what a summarized call does, but for its effect.
    pub(super) fn include(&mut self, call: &Self) {
        self.is_partial |= call.is_partial;
        self.reads_state |= call.reads_state;
        self.reads_global |= call.reads_global;
        self.built_ins_called |= call.built_ins_called;
        self.built_ins_changed |= call.built_ins_changed;
        self.calls_registrar |= call.calls_registrar;
        self.describers |= call.describers;
        self.writes.extend_from_slice(&call.writes);
        self.reliances.extend_from_slice(&call.reliances);
        self.functions_taken.extend_from_slice(&call.functions_taken);
        self.reads.extend_from_slice(&call.reads);
        self.runs.extend_from_slice(&call.runs);
    }

    /// Leaves out the counters and optional hooks of other modules than those in which a registrar stores.
    /// Shared plumbing has such things, and everything uses it, so they would tie every test to the registry.
    pub(super) fn drop_bookkeeping(&mut self, home: ModuleId) {
        let is_variable = |place: &Place| place.object == 0 && place.name != Name::NONE;
        let is_bookkeeping = |(place, content): &(Place, Content)| is_variable(place) && content.is_empty();
        let mut homes: Vec<_> =
            self.writes.iter().filter(|write| !is_bookkeeping(write)).map(|(place, _)| place.owner.module).collect();
        if !homes.is_empty() {
            homes.push(home);
            self.writes.retain(|(place, _)| homes.contains(&place.owner.module));
            self.reliances
                .retain(|reliance| !is_variable(&reliance.place) || homes.contains(&reliance.place.owner.module));
        }
    }

    /// The same trace, where each module has the number that `numbers` lists for it.
    pub(super) fn renumbered(&self, numbers: &[ModuleId]) -> Self {
        let site = |site: Site| Site { module: numbers[site.module.index()], ..site };
        let place = |place: Place| Place { owner: site(place.owner), ..place };
        let mut trace = Self {
            effect: self.effect.map(site),
            outermost_call: self.outermost_call.map(|(callee, is_method)| (site(callee), is_method)),
            writes: self.writes.iter().map(|&(it, content)| (place(it), content)).collect(),
            reliances: self.reliances.iter().map(|&it| Reliance { place: place(it.place), ..it }).collect(),
            functions_taken: self.functions_taken.iter().copied().map(place).collect(),
            reads: self.reads.iter().copied().map(site).collect(),
            runs: self.runs.iter().copied().map(site).collect(),
            ..*self
        };
        trace.tidy();
        trace
    }

    pub(super) fn tidy(&mut self) {
        fn tidy<T: Ord>(items: &mut Vec<T>) {
            items.sort_unstable();
            items.dedup();
            // The traces of all modules are held at once, and most items were repeats.
            items.shrink_to_fit();
        }
        tidy(&mut self.writes);
        tidy(&mut self.reliances);
        tidy(&mut self.functions_taken);
        tidy(&mut self.reads);
        tidy(&mut self.runs);
    }
}
