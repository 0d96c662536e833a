//! What happens to a value between the source of a flow and its target, besides going into and out of containers.

use bytemuck::{Pod, Zeroable};

/// Counts of two bits each: the calls that the source gets, the functions that then return the value, and the guesses.
/// So `() => make()` is one call of `make`, and then one return. The last bit is [`Way::KEYED`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Way(u8);

impl Way {
    /// No count goes higher. Of calls, it stands for any number.
    pub(crate) const MANY: u8 = 3;

    pub(super) const DIRECT: Self = Self::new(0, 0, 0, false);
    pub(super) const CALLED: Self = Self::new(1, 0, 0, false);
    /// What it gives may be called too, and so on.
    pub(super) const CALLED_THROUGH: Self = Self::new(Self::MANY, 0, 0, false);
    pub(super) const RETURNED: Self = Self::new(0, 1, 0, false);
    /// Something must be assumed: that a function gives back what it was given, or that a value is cast.
    pub(super) const GUESSED: Self = Self::new(0, 0, 1, false);
    /// A member is taken by a computed key, so the value may be what any getter or method of the source gives.
    pub(super) const KEYED: Self = Self::new(0, 0, 0, true);

    const fn new(calls: u8, returns: u8, guesses: u8, is_keyed: bool) -> Self {
        const fn capped(count: u8) -> u8 {
            if count < Way::MANY { count } else { Way::MANY }
        }
        Self(capped(calls) | capped(returns) << 2 | capped(guesses) << 4 | (is_keyed as u8) << 6)
    }

    fn calls(self) -> u8 {
        self.0 & Self::MANY
    }

    pub(crate) fn returns(self) -> u8 {
        self.0 >> 2 & Self::MANY
    }

    pub(crate) fn guesses(self) -> u8 {
        self.0 >> 4 & Self::MANY
    }

    pub(crate) fn is_keyed(self) -> bool {
        self.0 & Self::KEYED.0 != 0
    }

    pub(super) fn unkeyed(self) -> Self {
        Self(self.0 & !Self::KEYED.0)
    }

    /// All that a near search asks for.
    pub(super) fn only_guesses(self) -> Self {
        Self::new(0, 0, self.guesses(), false)
    }

    /// This way, and then `later`, whose calls undo this one's returns.
    pub(super) fn then(self, later: Self) -> Self {
        if self == Self::DIRECT || later == Self::DIRECT {
            return Self(self.0 | later.0);
        }
        let (calls, returns) = match self.calls_of_source(later.calls()) {
            Some(calls) => (calls, later.returns()),
            None => (self.calls(), later.returns() + self.returns() - later.calls()),
        };
        Self::new(calls, returns, self.guesses() + later.guesses(), self.is_keyed() || later.is_keyed())
    }

    /// How often the source may be called, if the target may be so often. `None` where that is too few to get the value.
    pub(crate) fn calls_of_source(self, calls_of_target: u8) -> Option<u8> {
        match calls_of_target {
            Self::MANY => Some(Self::MANY),
            calls => Some((calls.checked_sub(self.returns())? + self.calls()).min(Self::MANY)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_call_undoes_one_return() {
        let factory = Way::RETURNED.then(Way::RETURNED);
        assert_eq!(factory.then(Way::CALLED), Way::RETURNED);
        assert_eq!(factory.then(Way::CALLED).then(Way::CALLED), Way::DIRECT);
        assert_eq!(
            [0, 1, 2, Way::MANY].map(|calls| factory.calls_of_source(calls)),
            [None, None, Some(0), Some(Way::MANY)]
        );
    }

    #[test]
    fn a_return_undoes_no_call() {
        let wrapper = Way::CALLED.then(Way::RETURNED);
        assert_eq!([0, 1].map(|calls| wrapper.calls_of_source(calls)), [None, Some(1)]);
        assert_eq!(wrapper.then(Way::CALLED_THROUGH), Way::CALLED_THROUGH);
    }
}
