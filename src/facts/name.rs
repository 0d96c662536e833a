//! Hashed names.

/// The hash of an identifier, a property name or a string.
///
/// Two texts may share one. Every table keyed by it then merges their entries, which only widens a selection.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    bytemuck::Pod,
    bytemuck::Zeroable,
    serde::Serialize,
    serde::Deserialize,
)]
#[repr(transparent)]
pub(crate) struct Name(u32);

impl Name {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const DEFAULT: Self = Self::of("default");
    /// All of a class's computed methods share this name.
    pub(crate) const COMPUTED: Self = Self::of("[computed]");
    /// Used by `this[key] = value` and `Object.assign(this, values)`.
    pub(crate) const ANY_SETTER: Self = Self::of("[setter]");
    /// Used where `Object.getPrototypeOf` is passed on, so that what it is called with cannot be seen.
    pub(crate) const ANY_PROTOTYPE: Self = Self::of("[prototype]");
    /// Used by `x.constructor[key]`.
    pub(crate) const ANY_STATIC: Self = Self::of("[static]");
    /// Used by code that may come by an object of a package, or that calls unnamed methods as one might.
    pub(crate) const ANY_PACKAGE: Self = Self::of("[package]");
    /// Used where values go on by a way that is only covered for the users of [`Self::ANY_PACKAGE`].
    pub(crate) const LOST_TRACK: Self = Self::of("[lost track]");
    /// Used by a function that reads a computed key of its parameter, and that any call of a value may go to.
    pub(crate) const ANY_INDEXER: Self = Self::of("[indexer]");
    /// Used by code that lets a package compare the values of all assertions.
    pub(crate) const ANY_TESTER: Self = Self::of("[tester]");
    /// Used by `spyOn(getClock(), 'now')`, whose object cannot be placed.
    pub(crate) const ANY_SPY: Self = Self::of("[spy]");
    /// Used by a module that sets such a spy as it loads.
    pub(crate) const EARLY_SPY: Self = Self::of("[early spy]");
    /// Used by the tests and the code for which a stylesheet is more than an empty module.
    pub(crate) const STYLES: Self = Self::of("[styles]");
    /// What is thrown is kept as a property of this name, until it is caught.
    pub(crate) const THROWN: Self = Self::of("[thrown]");
    /// Likewise, what a call gives to a function as its `this`.
    pub(crate) const THIS_ARGUMENT: Self = Self::of("[this]");
    /// Assigning to a property hands a value to the object, as if by a method of this name.
    pub(crate) const STORED: Self = Self::of("[stored]");
    pub(crate) const PROTOTYPE: Self = Self::of("prototype");
    pub(crate) const CONSTRUCTOR: Self = Self::of("constructor");

    /// It can run in constants, so that known names can be matched.
    ///
    /// Texts of 4 to 16 bytes, which most names are, are all read alike, since a mispredicted branch costs more than the hash.
    pub(crate) const fn of(text: &str) -> Self {
        const fn mix(state: u64, [first, second]: [u64; 2]) -> u64 {
            let product = (first ^ state) as u128 * (second ^ 0x9e37_79b9_7f4a_7c15) as u128;
            product as u64 ^ (product >> 64) as u64
        }
        /// The four bytes from each of two offsets.
        const fn word(bytes: &[u8], low: usize, high: usize) -> u64 {
            match (bytes.split_at(low).1.first_chunk(), bytes.split_at(high).1.first_chunk()) {
                (Some(low), Some(high)) => u32::from_le_bytes(*low) as u64 | (u32::from_le_bytes(*high) as u64) << 32,
                _ => 0,
            }
        }
        let (mut rest, mut state) = (text.as_bytes(), (text.len() as u64).wrapping_mul(0xd6e8_feb8_6659_fd93));
        while rest.len() > 16 {
            // Never fewer than four bytes are left.
            (state, rest) = (mix(state, [word(rest, 0, 4), word(rest, 8, 12)]), rest.split_at(13).1);
        }
        // The pieces may overlap.
        let last = match rest.len() {
            0 => [0; 2],
            length @ 1..4 => [u32::from_le_bytes([rest[0], rest[length / 2], rest[length - 1], 0]) as u64, 0],
            length => [word(rest, 0, length / 8 * 4), word(rest, length - 4, length - 4 - length / 8 * 4)],
        };
        let hash = mix(0x2545_f491_4f6c_dd1d, [mix(state, last), 0]) as u32;
        Self(if hash == 0 { 1 } else { hash })
    }

    /// This name in `{ name: 1 }`, which can only run an accessor: `Object.assign(x, { name: 1 })`.
    pub(crate) const fn as_key(self) -> Self {
        self.within(Self(1))
    }

    /// This name in `x.constructor.name`, or in the `this.name` of a static member.
    pub(crate) const fn as_static(self) -> Self {
        self.within(Self(2))
    }

    /// This name in `module.exports = { name }`, where Node.js can find it without running the module.
    pub(crate) const fn as_importable(self) -> Self {
        self.within(Self(3))
    }

    /// Stands for all that is stored under computed keys in a variable or a property of this name.
    pub(crate) const fn as_container(self) -> Self {
        self.within(Self(4))
    }

    /// A name that is equal only in the same `scope`.
    pub(crate) const fn within(self, scope: Self) -> Self {
        Self((self.0.rotate_left(13) ^ scope.0).wrapping_mul(0x9e37_79b1) | 1)
    }

    /// It does not stop at a match, which lets the processor compare many at once.
    pub(crate) fn is_among(self, names: &[Self]) -> bool {
        names.iter().fold(false, |is_found, &name| is_found | (name == self))
    }

    pub(crate) const fn bits(self) -> u32 {
        self.0
    }

    pub(crate) const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

/// Tests a [`Name`] against texts that are hashed at compile time.
macro_rules! name_is {
    ($name:expr, $($text:literal)|+) => {{
        let name: $crate::facts::Name = $name;
        $(name == const { $crate::facts::Name::of($text) })||+
    }};
}

pub(crate) use name_is;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_byte_and_the_length_count() {
        let mut texts = Vec::new();
        for length in 0..40 {
            texts.push("a".repeat(length));
            texts.extend((0..length).map(|at| format!("{}b{}", "a".repeat(at), "a".repeat(length - at - 1))));
        }
        let names: rustc_hash::FxHashSet<_> = texts.iter().map(|text| Name::of(text)).collect();
        assert_eq!(names.len(), texts.len());
    }
}
