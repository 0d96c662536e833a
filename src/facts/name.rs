//! Hashed names.

/// The hash of an identifier, a property name or a string.
///
/// Two texts may share one. Every table keyed by it then merges their entries, which only widens a selection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Name(u32);

impl Name {
    pub(crate) const NONE: Self = Self(0);
    pub(crate) const DEFAULT: Self = Self::of("default");
    /// All of a class's computed methods share this name.
    pub(crate) const COMPUTED: Self = Self::of("[computed]");
    pub(crate) const PROTOTYPE: Self = Self::of("prototype");
    pub(crate) const CONSTRUCTOR: Self = Self::of("constructor");

    /// FNV-1a, which can run in constants, so that known names can be matched.
    pub(crate) const fn of(text: &str) -> Self {
        let (bytes, mut hash, mut index) = (text.as_bytes(), 0x811c_9dc5_u32, 0);
        while index < bytes.len() {
            hash = (hash ^ bytes[index] as u32).wrapping_mul(0x0100_0193);
            index += 1;
        }
        Self(if hash == 0 { 1 } else { hash })
    }

    /// This name as the key of an object literal, which can only open an accessor.
    pub(crate) const fn as_key(self) -> Self {
        self.within(Self(1))
    }

    /// This name read from `this` in a static member, or from a `constructor`.
    pub(crate) const fn as_static(self) -> Self {
        self.within(Self(2))
    }

    /// This name as a field whose value is read by a computed key.
    pub(crate) const fn as_indexed(self) -> Self {
        self.within(Self(3))
    }

    /// A name that is equal only in the same `scope`.
    pub(crate) const fn within(self, scope: Self) -> Self {
        Self((self.0.rotate_left(13) ^ scope.0).wrapping_mul(0x9e37_79b1) | 1)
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
