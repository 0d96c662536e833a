//! What is asked of the values at a spot, and how far the search for them goes.

use super::spots::Spot;
use crate::facts::{FlowSource, Place, Portion, Way};
use crate::graph::program::Opening;
use crate::settings::Escapes;

/// Where a value gets to code that may call its methods unnamed.
#[derive(Clone, Copy)]
pub(super) enum Sink {
    /// A package or a global.
    HandedOver,
    /// `value[key]`
    Indexed,
    /// A receiver that may be a package's.
    Unplaced,
    /// A function that may be one which indexes its parameter.
    MaybeIndexed,
    /// A receiver that may be a function which calls `parameter[key]()`.
    MaybeCalled,
    /// `{ ...value }`
    Enumerated,
    /// `value[key] = other`
    Filled,
}

/// What unseen code does with a value.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    /// Reaches its methods, its fields or its setters.
    Open(Opening, Depth),
    /// Calls all that it can get to, and does the same with the results.
    Anything,
}

/// How far into the value that goes. Each includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Depth {
    Itself,
    /// What it holds.
    Contents,
    /// What the functions among all that return.
    Results,
}

/// Which guesses the search may still make.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Slack {
    Spent,
    /// The sink is unsure itself, which counts as the guess.
    Little,
    One,
    /// That of all far queries.
    Endless,
}

#[derive(Clone, Copy)]
pub(super) struct Query {
    pub demand: Demand,
    slack: Slack,
}

impl Query {
    pub(super) fn at(sink: Sink, escapes: Escapes) -> Self {
        let (demand, slack) = match sink {
            Sink::HandedOver => (Demand::Anything, Slack::One),
            Sink::Indexed => (Demand::Open(Opening::Methods, Depth::Itself), Slack::One),
            Sink::Unplaced => (Demand::Anything, Slack::Little),
            Sink::MaybeIndexed => (Demand::Open(Opening::Methods, Depth::Itself), Slack::Little),
            Sink::MaybeCalled => (Demand::Open(Opening::Methods, Depth::Contents), Slack::Little),
            Sink::Enumerated => (Demand::Open(Opening::Fields, Depth::Itself), Slack::Little),
            Sink::Filled => (Demand::Open(Opening::Setters, Depth::Itself), Slack::Little),
        };
        Self { demand, slack: if escapes == Escapes::Far { Slack::Endless } else { slack } }
    }

    pub(super) fn is_far(self) -> bool {
        self.slack == Slack::Endless
    }

    /// Whether it concerns what the value holds.
    pub(super) fn is_deep(self) -> bool {
        !matches!(self.demand, Demand::Open(_, Depth::Itself))
    }

    /// Each query of one search has its own, below 32.
    pub(super) fn number(self) -> u32 {
        let demand = match self.demand {
            Demand::Anything => 0,
            Demand::Open(opening, depth) => 1 + 3 * opening as u32 + depth as u32,
        };
        // Far and near queries never meet.
        3 * demand + self.slack as u32 % 3
    }

    pub(super) fn after_guess(self) -> Option<Self> {
        match self.slack {
            Slack::Endless => Some(self),
            Slack::One => Some(Self { slack: Slack::Spent, ..self }),
            Slack::Little | Slack::Spent => None,
        }
    }

    /// Where to look for what is at `spot`. A far search takes a name for the same in all modules.
    pub(super) fn widen(self, spot: Spot) -> Option<Spot> {
        match (self.slack, spot) {
            (Slack::Endless, _) => spot.anywhere().or(Some(spot)),
            (Slack::Spent, Spot::MethodArgument(..)) => None,
            _ => Some(spot),
        }
    }

    /// What is asked of a flow's source, when this is asked of its target.
    pub(super) fn through(self, source: &FlowSource) -> Option<Self> {
        if source.place == Place::PROPERTY && matches!(self.slack, Slack::Spent | Slack::Little) {
            return None;
        }
        let depth_by = |way: Way, portion: Portion| match (source.way.contains(way), source.portion == portion) {
            (true, _) => Depth::Results,
            (false, true) => Depth::Contents,
            (false, false) => Depth::Itself,
        };
        let demand = match self.demand {
            Demand::Open(_, depth) if depth < depth_by(Way::RETURNED, Portion::WRAPPED) => return None,
            Demand::Open(opening, depth) => Demand::Open(opening, depth.max(depth_by(Way::CALLED, Portion::CONTENTS))),
            Demand::Anything => Demand::Anything,
        };
        let query = Self { demand, ..self };
        if source.way.contains(Way::GUESSED) { query.after_guess() } else { Some(query) }
    }
}
