//! The two sides of a change: the base, and the head that is compared with it.

use anyhow::Result;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Side {
    Base,
    Head,
}

impl Side {
    pub(crate) const BOTH: [Self; 2] = [Self::Head, Self::Base];
}

/// Something as it is on each side of the change.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Sides<T> {
    pub base: T,
    pub head: T,
}

impl<T> std::ops::Index<Side> for Sides<T> {
    type Output = T;

    fn index(&self, side: Side) -> &T {
        if side == Side::Base { &self.base } else { &self.head }
    }
}

impl<T> Sides<T> {
    pub(crate) fn both(&self) -> [&T; 2] {
        [&self.base, &self.head]
    }

    pub(crate) fn map<'a, U>(&'a self, convert: impl Fn(&'a T) -> U) -> Sides<U> {
        Sides { base: convert(&self.base), head: convert(&self.head) }
    }

    pub(crate) fn try_map<U>(&self, convert: impl Fn(&T) -> Result<U>) -> Result<Sides<U>> {
        Ok(Sides { base: convert(&self.base)?, head: convert(&self.head)? })
    }

    pub(crate) fn differ(&self) -> bool
    where
        T: PartialEq,
    {
        self.base != self.head
    }
}

impl<T> Sides<Option<T>> {
    pub(crate) fn transpose(self) -> Option<Sides<T>> {
        Some(Sides { base: self.base?, head: self.head? })
    }
}
