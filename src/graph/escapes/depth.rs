//! How far into a value a query goes: into what it holds, and into what it returns when it is called.

use crate::facts::{FlowSource, Portion, Way};

/// A near search tells only the first two apart.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Depth {
    Itself,
    /// To what it holds as well.
    Contents,
    /// To what it returns.
    Result,
    /// To what it holds, what the functions among all that return, and what those results hold.
    HeldResults,
    /// The same, for any number of calls.
    Endless,
}

impl Depth {
    fn new(calls: u8, is_held: bool) -> Self {
        match (calls, is_held) {
            (0, false) => Self::Itself,
            (0, true) => Self::Contents,
            (1, false) => Self::Result,
            (1, true) => Self::HeldResults,
            _ => Self::Endless,
        }
    }

    fn calls(self) -> u8 {
        match self {
            Self::Itself | Self::Contents => 0,
            Self::Result | Self::HeldResults => 1,
            Self::Endless => Way::MANY,
        }
    }

    pub(super) fn is_held(self) -> bool {
        !matches!(self, Self::Itself | Self::Result)
    }

    /// How far into a flow's source it goes. `None` where that is not far enough to get anything of it.
    pub(super) fn within(self, source: &FlowSource) -> Option<Self> {
        let calls = source.way.calls_of_source(self.calls())?;
        (self.is_held() || source.portion != Portion::WRAPPED)
            .then(|| Self::new(calls, self.is_held() || source.portion == Portion::CONTENTS))
    }
}
