//! What is asked of the values at a spot, and how far the search for them goes.

use super::spots::Spot;
use crate::facts::{FlowSource, Place, Portion};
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
    /// `{ ...value }`
    Enumerated,
    /// `value[key] = other`
    Filled,
}

/// What unseen code does with a value.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    /// Reaches its methods, its fields or its setters.
    Open(Opening),
    /// The same, for what it holds as well.
    OpenContents(Opening),
    /// Calls all that it can get to, and does the same with the results.
    Anything,
}

/// Which guess may still be made. Were there no bound, nearly every class of a large program would seem to get everywhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slack {
    Spent,
    /// The sink is unsure itself. Far escapes may still guess, though not that unseen code takes what methods return.
    Little,
    Full,
}

#[derive(Clone, Copy)]
pub(super) struct Query {
    pub demand: Demand,
    slack: Slack,
    /// The same for all the queries of one search.
    pub is_far: bool,
}

impl Query {
    pub(super) fn at(sink: Sink, escapes: Escapes) -> Self {
        let is_far = escapes == Escapes::Far;
        let no_guess = if is_far { Slack::Spent } else { Slack::Little };
        let (demand, slack) = match sink {
            Sink::HandedOver => (Demand::Anything, Slack::Full),
            Sink::Indexed => (Demand::Open(Opening::Methods), Slack::Full),
            Sink::Unplaced => (Demand::Anything, Slack::Little),
            Sink::MaybeIndexed => (Demand::Open(Opening::Methods), no_guess),
            Sink::Enumerated => (Demand::Open(Opening::Fields), no_guess),
            Sink::Filled => (Demand::Open(Opening::Setters), Slack::Little),
        };
        Self { demand, slack, is_far }
    }

    /// Each has its own, below 32.
    pub(super) fn number(self) -> u32 {
        let demand = match self.demand {
            Demand::Anything => 0,
            Demand::Open(opening) => 1 + 2 * opening as u32,
            Demand::OpenContents(opening) => 2 + 2 * opening as u32,
        };
        4 * demand + self.slack as u32
    }

    pub(super) fn after_guess(self) -> Option<Self> {
        let least = if self.is_far { Slack::Little } else { Slack::Full };
        (self.slack >= least).then_some(Self { slack: Slack::Spent, ..self })
    }

    /// What is asked of the results of a class's methods, when this is asked of the class.
    pub(super) fn of_results(self) -> Option<Self> {
        self.after_guess().filter(|_| self.slack == Slack::Full)
    }

    /// Where to look for what a source brings from `spot`. A call may go to the method of that name in any module.
    pub(super) fn widen(self, spot: Spot, source: &FlowSource) -> Option<Spot> {
        let is_argument = matches!(spot, Spot::MethodArgument(..));
        match self.is_far {
            true if is_argument || matches!(source.place, Place::RESULT | Place::OWN_RESULT) => spot.anywhere(),
            true => Some(spot),
            false => (!is_argument || self.slack > Slack::Spent).then_some(spot),
        }
    }

    /// What is asked of a flow's source, when this is asked of its target.
    pub(super) fn through(self, source: &FlowSource) -> Option<Self> {
        let is_of_other_object = matches!(source.place, Place::PROPERTY | Place::RESULT);
        let demand = match (self.demand, source.portion) {
            _ if is_of_other_object && !self.is_far && self.slack < Slack::Full => return None,
            (Demand::Open(_), Portion::WRAPPED) => return None,
            (Demand::Open(opening), Portion::CONTENTS) => Demand::OpenContents(opening),
            (same, _) => same,
        };
        if source.guesses == 0 { Some(Self { demand, ..self }) } else { Self { demand, ..self }.after_guess() }
    }
}
