//! The rows that say where a module's code moves values that may be classes or their instances.

use bytemuck::{Pod, Zeroable};

use super::model::byte_enum;
use super::{LocalId, Name, Ref, Referent, Usage, Way};

/// How many arguments of a call are told apart. Later ones share the last position.
pub(crate) const POSITIONS: u8 = 4;

/// The position that stands for all that a function gives to the functions among its arguments.
pub(crate) const TO_CALLBACKS: u8 = POSITIONS;

/// Running `node` may move a value from any of the flow's sources to `target`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Flow {
    pub node: LocalId,
    pub target: FlowTarget,
    pub(super) sources_end: u32,
}

byte_enum! {
    /// Somewhere that values are kept. A function counts as what it returns, and an instance as its class.
    Place {
        /// A declaration or an import, or its member `name`.
        VALUE = 0,
        /// The `this` of a class, which may be a subclass's.
        THIS = 1,
        /// The property `name` of any object.
        PROPERTY = 2,
        /// A variable of a function, by a number that is the module's own.
        LOCAL = 3,
        /// An argument of the function that is referred to.
        ARGUMENT = 4,
        /// An argument of a method `name`, on something that the reference holds or made.
        METHOD_ARGUMENT = 5,
        /// An argument of the method `name` of an object that is surely the repository's.
        OWN_ARGUMENT = 6,
        /// `{ ...x }`: its fields are reached without their names.
        ENUMERATED = 7,
        /// `x[name]`, `Object.getPrototypeOf(x)`: its methods are. The reference is to the key, if that may be a constant.
        INDEXED = 8,
        /// `globalThis.x = …`: unseen code may do anything with it.
        HANDED_OVER = 9,
        /// The property `name` of `this`.
        FIELD = 10,
        /// An argument of the method `name` of an object that is declared with one of the module's own interfaces. That may
        /// describe an object of a package.
        PORT_ARGUMENT = 11,
        /// Some object, of which only the method `name` can be used.
        METHOD = 12,
        /// The exports of a module, if the member `name` of an import is one: the `shapes` of `all.shapes.Circle`.
        NAMESPACE = 13,
        /// A declaration or an import, or its member `name`, if that is a class.
        CLASS = 14,
        /// What the function that is referred to gives to its callbacks. With a global, any function called `name`.
        GIVEN = 15,
        /// Every argument of what is referred to, if that is a function or a class.
        CALLBACK = 16,
        /// An argument of the method `name` of an object, or of a function, whose type another module declares.
        TYPED_ARGUMENT = 17,
        /// `x[name] = value`: its setters are reached without their names.
        FILLED = 18,
        /// An argument of any call of a value, such as a listener.
        PASSED = 19,
        /// The property that a computed key names. The reference is to the key, if that may be a constant.
        KEYED = 20,
    }
}

byte_enum! {
    /// What part of the source arrives.
    Portion {
        /// `[x]`: the target holds it.
        WRAPPED = 0,
        ITSELF = 1,
        /// `x[0]`, `pick(x)`: it, or anything that it holds.
        CONTENTS = 2,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FlowSource {
    /// A packed [`Referent`], or the number of a local variable.
    pub(super) base: u32,
    pub name: Name,
    pub place: Place,
    pub position: u8,
    pub portion: Portion,
    pub way: Way,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct FlowTarget {
    pub place: Place,
    pub position: u8,
    /// 1 for an argument of `new`.
    pub(super) constructs: u16,
    pub(super) base: u32,
    /// The `b` of `a.b.name(…)`.
    pub(super) member: Name,
    pub name: Name,
}

impl FlowSource {
    pub(super) fn new(place: Place, referent: Referent, name: Name) -> Self {
        Self { base: referent.pack(), name, place, position: 0, portion: Portion::ITSELF, way: Way::DIRECT }
    }

    /// The same value, after it has gone a further way.
    pub(super) fn then(self, later: Way) -> Self {
        Self { way: self.way.then(later), ..self }
    }

    pub(super) fn at_each_position(self) -> [Self; POSITIONS as usize] {
        std::array::from_fn(|position| Self { position: position as u8, ..self })
    }

    pub(crate) fn reference(&self) -> Ref {
        Ref::new(Referent::unpack(self.base), &[self.name], Usage::empty())
    }

    pub(crate) fn local(&self) -> u32 {
        self.base
    }
}

impl FlowTarget {
    pub(super) fn new(place: Place, referent: Referent, member: Name, name: Name) -> Self {
        Self { place, position: 0, constructs: 0, base: referent.pack(), member, name }
    }

    pub(super) fn anywhere(place: Place, name: Name) -> Self {
        Self::new(place, Referent::Global, Name::NONE, name)
    }

    pub(crate) fn is_construction(&self) -> bool {
        self.constructs != 0
    }

    /// What the function whose argument this is gives to its callbacks.
    pub(super) fn given(&self) -> FlowSource {
        let base = if self.member == Name::NONE { self.base } else { Referent::Global.pack() };
        FlowSource { base, ..FlowSource::new(Place::GIVEN, Referent::Global, self.name) }
    }

    /// Whether this is the result of a function, and the source one of its own arguments.
    pub(super) fn gives_back(&self, source: &FlowSource) -> bool {
        self.place == Place::VALUE && source.place == Place::ARGUMENT && source.base == self.base
    }

    /// For a `METHOD_ARGUMENT` it lacks the method's name.
    pub(crate) fn reference(&self) -> Ref {
        let last = if self.place == Place::METHOD_ARGUMENT { Name::NONE } else { self.name };
        let path = if self.member == Name::NONE { [last, Name::NONE] } else { [self.member, last] };
        Ref::new(Referent::unpack(self.base), &path, Usage::empty())
    }

    pub(crate) fn local(&self) -> u32 {
        self.base
    }
}
