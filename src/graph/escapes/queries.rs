//! What is asked of the values at a spot, and how far the search for them goes.

use super::depth::Depth;
use super::spots::Spot;
use crate::facts::{FlowSource, Place};
use crate::graph::program::Opening;
use crate::settings::Escapes;

/// Where a value gets to code that may call its methods unnamed.
#[derive(Clone, Copy)]
pub(super) enum Sink {
    /// A package or a global.
    HandedOver,
    /// Code of the repository that cannot be traced, such as whatever runs a module by its path.
    Untraced,
    /// `value[key]`
    Indexed,
    /// A receiver that may be a package's.
    Unplaced,
    /// A function that may be one which indexes its parameter.
    MaybeIndexed,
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
    /// The same, by code of the repository, and so also in a test that uses no package.
    AnyMember,
}

impl Demand {
    /// Deep searches cover much the same ground, so the rarer ones are widened until they are the same.
    fn open(opening: Opening, depth: Depth) -> Self {
        match (opening, depth) {
            (Opening::Setters, Depth::Result | Depth::HeldResults | Depth::Endless) => {
                Self::Open(opening, Depth::Endless)
            }
            (Opening::Fields, Depth::Result) => Self::Open(opening, Depth::HeldResults),
            (Opening::Fields, Depth::Endless) => Self::Open(Opening::Methods, depth),
            _ => Self::Open(opening, depth),
        }
    }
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
            Sink::Untraced if escapes == Escapes::Far => (Demand::AnyMember, Slack::One),
            Sink::HandedOver | Sink::Untraced => (Demand::Anything, Slack::One),
            Sink::Indexed => (Demand::Open(Opening::Methods, Depth::Itself), Slack::One),
            Sink::Unplaced => (Demand::Anything, Slack::Little),
            Sink::MaybeIndexed => (Demand::Open(Opening::Methods, Depth::Itself), Slack::Little),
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
        !matches!(self.demand, Demand::Open(_, depth) if !depth.is_held())
    }

    /// Each query of one search has its own, below 32.
    pub(super) fn number(self) -> u32 {
        let demand = match self.demand {
            Demand::Anything => 0,
            Demand::Open(opening, depth) => 1 + 3 * depth as u32 + opening as u32,
            Demand::AnyMember => 16,
        };
        // Near queries have only the first seven demands, and never meet far ones.
        if self.is_far() { demand } else { demand + 7 * self.slack as u32 }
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
        let demand = match self.demand {
            Demand::Open(opening, depth) => {
                let within = depth.within(source)?;
                // In `value[a][b]`, the first key may lead to whatever any method or getter of the value gives.
                if source.way.is_keyed() { Demand::AnyMember } else { Demand::open(opening, within) }
            }
            same => same,
        };
        let query = Self { demand, ..self };
        if source.way.guesses() > 0 { query.after_guess() } else { Some(query) }
    }
}
