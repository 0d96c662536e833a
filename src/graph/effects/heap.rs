//! Abstract values, and the objects that load-time code makes.

use smallvec::SmallVec;

use crate::basics::ids::index_type;
use crate::facts::code::describers::Gives;
use crate::facts::{BodyId, Name};
use crate::graph::program::{ClassSite, ModuleId, Site};

/// Telling more alternatives apart is not worth the time.
const MOST_ALTERNATIVES: usize = 12;

index_type! {
    ObjectId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// With a narrower tag, copies of a value are misaligned and stall.
#[repr(u32)]
pub(super) enum Value {
    /// Holds nothing and does nothing. `undefined` too.
    Primitive,
    /// May be a package's or the platform's.
    Unknown,
    /// A global, or one of its properties.
    Global(Name, Name),
    /// The value of a node, worked out only when it is looked into.
    Node(Site),
    Module(ModuleId),
    Object(ObjectId),
    /// Whatever other code has put in a place of module state, or anything inside that.
    Stored(u32),
    /// In a summary, the argument at this position, or with `true` an instance made of it.
    Argument(u8, bool),
    /// The result of a summarized call, by its number.
    Deferred(u32),
    /// A range of [`Heap::alternatives`].
    Either(u32, u32),
}

impl Value {
    /// A proxy that the repository made: any use of it runs its handler.
    pub(super) const PROXY: Self = Self::Global(Name::of("Proxy"), Name::of("(instance)"));
}

/// A slot of module state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    pub owner: Site,
    /// Which of the objects that the owner's code made, or 0 for the owner itself.
    pub object: u32,
    /// [`Name::NONE`] for any.
    pub name: Name,
}

impl Place {
    /// The slot that a variable is.
    pub(super) const VARIABLE: Name = Name::of("(variable)");

    /// Written when an object ceases to accept additions.
    pub(super) const LOCK: Name = Name::of("(lock)");

    pub(super) fn of_node(owner: Site, name: Name) -> Self {
        Self { owner, object: 0, name }
    }

    pub(super) fn overlaps(self, other: Self) -> bool {
        (self.owner, self.object) == (other.owner, other.object)
            && (self.name == other.name || self.name == Name::NONE || other.name == Name::NONE)
    }
}

bitflags::bitflags! {
    /// What a stored value may hold besides plain data.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
    pub(super) struct Content: u8 {
        const FUNCTIONS = 1 << 0;
        /// Objects that can be reached in another way, or that have methods of their own.
        const SHARED = 1 << 1;
        /// What a package or the platform gave. Reading from it is as harmless here as where it came from.
        const FOREIGN = 1 << 3;
        /// The object that is written to gains getters or setters.
        const ACCESSORS = 1 << 2;
        const ANY_VALUE = Self::FUNCTIONS.bits() | Self::SHARED.bits();
    }
}

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Plain,
    /// An array, a collection or another built-in object. Iterating one with `pairs` gives `[key, value]`.
    Builtin {
        pairs: bool,
    },
    /// What `values()` and its like give. Going through it uses it up.
    Iterator {
        pairs: bool,
    },
    Function {
        module: ModuleId,
        body: BodyId,
        scope: Option<ObjectId>,
    },
    /// A class that stands inside other code.
    Class {
        class: ClassSite,
        scope: Option<ObjectId>,
        parent: Value,
    },
    Instance {
        class: Value,
    },
    /// What a package's describer made, or that function itself. Without a result, a call of it may do anything.
    Described(Option<Gives>),
    /// The variables of one call. `home` is the class whose method it is.
    Scope {
        outer: Option<ObjectId>,
        this: Value,
        home: Value,
    },
}

pub(super) struct Slot {
    pub name: Name,
    pub value: Value,
    pub is_accessor: bool,
    /// When it was last read, to tell whether a loop must go round again.
    pub read_at: u32,
}

pub(super) struct Object {
    pub kind: Kind,
    /// The node whose evaluation made it, and its number among those that this made.
    pub owner: Site,
    pub ordinal: u32,
    pub made_at: u32,
    /// When a slot that it did not have was last looked for.
    pub searched_at: u32,
    /// Elements and computed properties are under [`Name::NONE`].
    pub slots: SmallVec<[Slot; 2]>,
}

impl Object {
    pub(super) fn place(&self, name: Name) -> Place {
        Place { owner: self.owner, object: self.ordinal, name }
    }
}

#[derive(Default)]
pub(super) struct Heap {
    pub objects: Vec<Object>,
    pub places: Vec<Place>,
    place_numbers: rustc_hash::FxHashMap<Place, u32>,
    alternatives: Vec<Value>,
}

impl Heap {
    pub(super) fn stored(&mut self, place: Place) -> Value {
        let index = *self.place_numbers.entry(place).or_insert(self.places.len() as u32);
        if index as usize == self.places.len() {
            self.places.push(place);
        }
        Value::Stored(index)
    }

    /// The values that `value` may be. None of them is an `Either`.
    pub(super) fn each(&self, value: Value) -> SmallVec<[Value; MOST_ALTERNATIVES]> {
        match value {
            Value::Either(start, end) => SmallVec::from_slice(&self.alternatives[start as usize..end as usize]),
            single => SmallVec::from_slice(&[single]),
        }
    }

    /// A value that may be either. It is `first` itself if that already covers `second`.
    pub(super) fn join(&mut self, first: Value, second: Value) -> Value {
        match (first, second) {
            (Value::Primitive, value) | (value, Value::Primitive) => return value,
            _ if first == second => return first,
            _ => {}
        }
        let start = self.alternatives.len();
        match first {
            Value::Either(from, to) => self.alternatives.extend_from_within(from as usize..to as usize),
            single => self.alternatives.push(single),
        }
        let known = self.alternatives.len();
        let (from, to) = if let Value::Either(from, to) = second { (from as usize, to as usize) } else { (0, 1) };
        for index in from..to {
            let value = if matches!(second, Value::Either(..)) { self.alternatives[index] } else { second };
            if !self.alternatives[start..known].contains(&value) {
                self.alternatives.push(value);
            }
        }
        let end = self.alternatives.len();
        if end > known && end - start <= MOST_ALTERNATIVES {
            return Value::Either(start as u32, end as u32);
        }
        // Unknown stands for the rest, and keeps a loop from growing the value for ever.
        let is_covered = end == known || self.alternatives[start..known].contains(&Value::Unknown);
        self.alternatives.truncate(start);
        if is_covered { first } else { Value::Unknown }
    }
}

impl std::ops::Index<ObjectId> for Heap {
    type Output = Object;

    fn index(&self, id: ObjectId) -> &Object {
        &self.objects[id.index()]
    }
}

impl std::ops::IndexMut<ObjectId> for Heap {
    fn index_mut(&mut self, id: ObjectId) -> &mut Object {
        &mut self.objects[id.index()]
    }
}
