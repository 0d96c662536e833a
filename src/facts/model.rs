//! The rows of a module's fact tables. All are plain bytes, so cached facts are used where they lie.

use bitflags::bitflags;
use bytemuck::{Pod, Zeroable};

use super::Name;
use crate::basics::ids::index_type;

/// Declares a one-byte enumeration that is valid for any bits, as plain data must be.
macro_rules! byte_enum {
    ($(#[$doc:meta])* $name:ident { $($(#[$variant_doc:meta])* $variant:ident = $value:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, bytemuck::Pod, bytemuck::Zeroable)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[repr(transparent)]
        pub(crate) struct $name(u8);

        impl $name {
            $($(#[$variant_doc])* pub(crate) const $variant: Self = Self($value);)+
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str(match *self { $(Self::$variant => stringify!($variant),)+ _ => "?" })
            }
        }
    };
}
pub(super) use byte_enum;

macro_rules! flags {
    ($(#[$doc:meta])* $name:ident: $bits:ty { $($body:tt)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Pod, Zeroable)]
        #[repr(transparent)]
        pub(crate) struct $name($bits);
        bitflags! { impl $name: $bits { $($body)+ } }
    };
}

index_type! {
    /// A node of one module.
    LocalId
}
index_type! {
    /// A class of one module, wherever it is written.
    ClassId
}
index_type! {
    /// A specifier that one module names.
    RequestId
}
index_type! {
    /// A name that one module takes from a request.
    ImportId
}
index_type! {
    /// A function or a piece of load-time code of one module.
    BodyId
}

const ABSENT: usize = u32::MAX as usize;

impl LocalId {
    /// The initializer, which is also the parent of the exports.
    pub(crate) const INIT: Self = Self::new(0);
    /// No node. As a parent, the module's scope.
    pub(crate) const NONE: Self = Self::new(ABSENT);

    pub(crate) fn get(self) -> Option<Self> {
        (self != Self::NONE).then_some(self)
    }
}

impl BodyId {
    pub(crate) const NONE: Self = Self::new(ABSENT);
}

/// A range of the module's text table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Text {
    pub(super) start: u32,
    pub(super) end: u32,
}

byte_enum! {
    NodeKind {
        /// Directives and pragmas. The linker hangs the module's effects on it.
        INIT = 0,
        /// Load-time code that declares nothing.
        STATEMENT = 1,
        FUNCTION = 2,
        VARIABLE = 3,
        /// A class less its members: its name and heritage.
        CLASS = 4,
        ENUM = 5,
        NAMESPACE = 6,
        /// A property, a static member or an enum member.
        MEMBER = 7,
        /// Its parent as `f(object)` sees it: all members, their order, and what is no member, such as `...rest`.
        WHOLE = 8,
        /// A class's constructor and instance fields.
        INSTANCE = 9,
        METHOD = 10,
        DECORATORS = 11,
        EXPORT = 12,
        /// Another name for something, which references pass through: `const a = require('a')`.
        ALIAS = 13,
        /// The collection in the node before it, as `hooks.push(f)` sees it: without what it already holds.
        SINK = 14,
    }
}

flags! {
    NodeFlags: u16 {
        /// Its value is the function in `body`.
        const CALLABLE = 1 << 0;
        /// Its value is a literal that holds nothing and cannot throw.
        const PRIMITIVE = 1 << 1;
        const REASSIGNED = 1 << 2;
        const LET_OR_VAR = 1 << 3;
        const GETTER = 1 << 4;
        const SETTER = 1 << 5;
        /// A method that comes with its class.
        const IMPLICIT = 1 << 6;
        /// A method written as a field that holds a function.
        const FIELD = 1 << 7;
        /// A free function that uses `this`.
        const USES_THIS = 1 << 8;
        const USES_JSX = 1 << 9;
        /// Visible by its bare name in every block of its namespace or enum.
        const MERGES = 1 << 10;
        /// Named in the configuration's `moduleLoaders`.
        const LOADER = 1 << 11;
        const HAS_SINK = 1 << 12;
        /// Named in the configuration's `registrars`.
        const REGISTRAR = 1 << 13;
        /// It holds a `require` that always runs on load.
        const REQUIRES = 1 << 14;
        /// A namespace of its name adds members to it.
        const EXTENDED = 1 << 15;
    }
}

/// A part of a module that can change, and be depended on, alone.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Node {
    pub name: Name,
    pub label: Text,
    pub parent: LocalId,
    pub whole: LocalId,
    pub body: BodyId,
    pub line: u32,
    pub end_line: u32,
    pub(super) refs_end: u32,
    pub(super) names_end: u32,
    pub flags: NodeFlags,
    pub kind: NodeKind,
    pub(super) padding: u8,
}

impl Node {
    /// `const key = Symbol()`, which no code can come by but through this node's `whole`.
    pub(crate) fn is_unique_symbol(&self) -> bool {
        self.is_always_primitive() && self.whole != LocalId::NONE
    }

    pub(crate) fn is_always_primitive(&self) -> bool {
        self.flags.contains(NodeFlags::PRIMITIVE) && !self.flags.contains(NodeFlags::REASSIGNED)
    }
}

/// What a reference starts from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Referent {
    Node(LocalId),
    Import(ImportId),
    Global,
}

impl Referent {
    const IMPORT_BIT: u32 = 1 << 31;

    pub(crate) fn pack(self) -> u32 {
        match self {
            Self::Node(node) => node.index() as u32,
            Self::Import(import) => import.index() as u32 | Self::IMPORT_BIT,
            Self::Global => u32::MAX,
        }
    }

    pub(crate) fn unpack(bits: u32) -> Self {
        match bits {
            u32::MAX => Self::Global,
            _ if bits & Self::IMPORT_BIT == 0 => Self::Node(LocalId::new(bits as usize)),
            _ => Self::Import(ImportId::new((bits & !Self::IMPORT_BIT) as usize)),
        }
    }
}

flags! {
    /// How a value is used. No flag is a plain read, which may do anything with it.
    Usage: u32 {
        const CALL = 1 << 0;
        const NEW = 1 << 1;
        /// Only its definition matters: `instanceof`, `typeof`, the `extends` of a top-level class.
        const DEFINITION = 1 << 2;
        /// The computed key of a class's member. That is no use of a symbol, unlike `object[symbol]`.
        const KEY = 1 << 3;
        /// Through `this`, which may be a subclass.
        const VIA_THIS = 1 << 5;
        /// A collection is added to, and not read.
        const SINK = 1 << 6;
        /// Named in an annotation that only `emitDecoratorMetadata` makes a value.
        const METADATA = 1 << 7;
        /// Not a dependency: the `b` of `const a = b`, and with `NEW` or `CALL` that of `new b()` or `b()`.
        const IDENTITY = 1 << 8;
        /// The node itself, whatever it holds.
        const DIRECT = 1 << 9;
        /// One of its functions may be swapped for a spy or a fake.
        const REPLACE = 1 << 10;
        /// `super.name`, in the class whose instance is referred to.
        const INHERITED = 1 << 11;
    }
}

/// A use of `a.b.c`: the referent is what `a` is bound to, and the path is `b.c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Ref {
    referent: u32,
    path: [Name; 2],
    pub usage: Usage,
}

impl Ref {
    /// A longer path is cut, and what is left counts as read whole.
    pub(crate) fn new(referent: Referent, path: &[Name], usage: Usage) -> Self {
        let kept = if path.len() > 2 { usage & (Usage::VIA_THIS | Usage::METADATA) } else { usage };
        let name = |index: usize| path.get(index).copied().unwrap_or_default();
        Self { referent: referent.pack(), path: [name(0), name(1)], usage: kept }
    }

    pub(crate) fn referent(&self) -> Referent {
        Referent::unpack(self.referent)
    }

    pub(crate) fn path(&self) -> &[Name] {
        &self.path[..self.path.iter().take_while(|name| **name != Name::NONE).count()]
    }
}

/// A node by its parent and name. The table is sorted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Member {
    pub parent: LocalId,
    pub name: Name,
    pub node: LocalId,
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Class {
    /// The `CLASS` node, or for a nested class the node that holds it.
    pub definition: LocalId,
    pub instance: LocalId,
    /// It refers to a global where the superclass is one, or is computed.
    pub superclass: Ref,
    pub flags: ClassFlags,
}

flags! {
    ClassFlags: u32 {
        const EXTENDS = 1 << 0;
        const NESTED = 1 << 1;
        const DECORATED = 1 << 2;
        const COMPUTED_STATICS = 1 << 3;
        /// A static member uses `super`.
        const STATIC_SUPER = 1 << 4;
        /// A member of its instances has a decorator, which may have added code to each construction.
        const DECORATED_MEMBERS = 1 << 5;
        /// Its superclass is the language's, as `Error` and `Map` are, and so looks at none of its fields.
        const EXTENDS_STANDARD = 1 << 6;
    }
}

byte_enum! {
    RequestKind {
        /// An `import` or `export ... from` declaration.
        DECLARED = 0,
        /// A `require` that always runs on load.
        REQUIRED = 1,
        DYNAMIC = 2,
        /// `vi.mock` and its kin, without a factory.
        MOCK = 3,
        MOCK_FACTORY = 4,
        /// `import.meta.glob(['./a/*.ts', '!./a/b.ts'])`: no specifier, and a [`Pattern`] for each glob.
        GLOB = 5,
        /// `require.context('./a', true, /\.ts$/)`: the specifier is the folder, and the [`Pattern`] the expression.
        CONTEXT = 6,
        /// ``import(`./a/${name}.ts`)``: the specifier is the fixed start, and the [`Pattern`] the fixed end.
        PARTIAL = 7,
        TYPES = 8,
        /// Something that may not be a module at all: a pragma's test environment, a `src` attribute.
        OPTIONAL = 9,
        /// A stylesheet's import, which may leave out `./`, an underscore and the extension.
        STYLE = 10,
    }
}

flags! {
    RequestFlags: u8 {
        /// It loads under every compiler option.
        const LOADS = 1 << 0;
        const LOADS_FOR_METADATA = 1 << 1;
        /// `export * from`.
        const STAR = 1 << 2;
        /// A class's heritage may be found through it.
        const HERITAGE = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Request {
    pub specifier: Text,
    pub line: u32,
    pub kind: RequestKind,
    pub flags: RequestFlags,
    /// A hash of the import attributes.
    pub attributes: u16,
}

/// Which files a request means, where it names many. The table is sorted by request.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Pattern {
    pub request: RequestId,
    pub text: Text,
    /// The folder that a glob starts from.
    pub base: Text,
    pub regex_flags: Text,
    pub flags: PatternFlags,
}

flags! {
    PatternFlags: u32 {
        /// `{ query: '?raw' }`: the files may be given as text.
        const BYTES = 1 << 0;
        /// `require.context('./a', false)`: subfolders do not count.
        const FLAT = 1 << 1;
    }
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Import {
    pub request: RequestId,
    /// [`Name::NONE`] for the module itself.
    pub name: Name,
    pub local: Name,
}

/// A type that an exported type, or a class, is built on. An exported type with none has a row with no `base`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Heritage {
    /// The exported name, or [`Name::NONE`] for a class's `implements`.
    pub name: Name,
    pub class: ClassId,
    /// It refers to the initializer where there is none, and then has `Usage::METADATA` if the type is an alias.
    pub base: Ref,
}

/// ``x[`on${event}Done`]``: a name of which the start, the end or a piece of the middle is known.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct NamePattern {
    pub node: LocalId,
    pub start: Text,
    pub middle: Text,
    pub end: Text,
}

/// The hash of a node's annotations, which count under `emitDecoratorMetadata`.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Metadata {
    pub node: LocalId,
    pub hash: Name,
}

flags! {
    ModuleFlags: u32 {
        /// One node, changed when the bytes are.
        const OPAQUE = 1 << 0;
        const UNPARSED = 1 << 1;
        const HAS_JSX = 1 << 2;
        /// Loading it has effects that no node describes.
        const EFFECTFUL = 1 << 3;
        /// It has `import` or `export` declarations.
        const ESM = 1 << 4;
        /// The analysis panicked, which may be the machine's doing, so the result is not to be kept.
        const TRANSIENT = 1 << 5;
        /// `defineProps<Props>()`: the types that it imports become code.
        const COMPILES_TYPES = 1 << 6;
        /// It runs text as code, so a script that it reads may run.
        const EVALUATES = 1 << 7;
        /// A JSON object, with a node for each of its keys. Their hashes say what changed, and not the bytes.
        const KEYED = 1 << 8;
        /// Its second node holds its rules, which count only where stylesheets are processed.
        const STYLESHEET = 1 << 9;
        /// Its second node is a Vue, Svelte or Astro component, which is compiled as the module loads.
        const COMPONENT = 1 << 10;
        /// It does not parse, but has no string and so names no other file.
        const NAMES_NOTHING = 1 << 11;
        /// It assigns `module.exports`, so `import` finds only the names that its scope lists as importable.
        const LISTS_IMPORTABLE = 1 << 12;
        /// Its `@jsxImportSource` stands where every compiler heeds it, so the configured source does not apply.
        const REPLACES_JSX_SOURCE = 1 << 13;
        const HAS_IMPORT_META = 1 << 14;
        /// It uses `require.cache`, and so can see which modules are loaded.
        const SEES_LOADS = 1 << 15;
        /// It awaits on load, so modules that are imported after it may run before its importers.
        const AWAITS = 1 << 16;
    }
}

#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Header {
    pub flags: ModuleFlags,
    pub test_count: u32,
    /// What `require` gives, where the module is not (only) ESM; the initializer where it is.
    pub(super) exports_object: u32,
    pub error_line: u32,
    pub error: Text,
    /// What the `@jsx`, `@jsxFrag` and `@jsxImportSource` pragmas say.
    pub jsx_factory: Text,
    pub jsx_fragment: Text,
    pub jsx_import_source: Text,
}
