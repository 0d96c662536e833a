//! An edge: where it leads, and why.

use super::NodeId;

/// Why reaching one node reaches another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum EdgeKind {
    /// The code names it: `f()`, `X.a`.
    Reference,
    /// One cannot be used without the other: a member and its object, a class and its superclass.
    Structure,
    /// A test or a runner starts there.
    Start,
    /// To a module's initializer: `import './a'`.
    Load,
    /// From an initializer to the code that is pinned to it.
    RunsOnLoad,
    /// From state to the load-time code that stores into it: `handlers.set('a', f)`.
    Registration,
    /// From an object to the load-time code that calls one of its functions, where a test may have replaced that.
    Replaced,
    /// To the use of a method's name: `x.send`, `'send'`.
    NameUse,
    /// A gate: the name is used, and the class has an instance.
    Named,
    /// To a method that comes with any instance, such as `toString`.
    Implicit,
    /// The class is used in a way that may call methods without naming them: `x[key]()`.
    Escape,
    /// `vi.mock('./a')`, or a spy.
    Mock,
    /// A string names the module, to run it: `new Worker('./a.js')`.
    Path,
}

impl EdgeKind {
    /// In the order of their declaration.
    const ALL: [Self; 13] = [
        Self::Reference,
        Self::Structure,
        Self::Start,
        Self::Load,
        Self::RunsOnLoad,
        Self::Registration,
        Self::Replaced,
        Self::NameUse,
        Self::Named,
        Self::Implicit,
        Self::Escape,
        Self::Mock,
        Self::Path,
    ];

    pub(super) fn to(self, target: NodeId) -> Edge {
        Edge((target.index() as u32) << KIND_BITS | self as u32)
    }
}

const KIND_BITS: u32 = 4;
const _: () = assert!(EdgeKind::ALL.len() <= 1 << KIND_BITS);

/// Its target and its kind share four bytes, since a graph has millions of edges.
#[derive(Clone, Copy, PartialEq, Eq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
pub(crate) struct Edge(u32);

impl Edge {
    pub(crate) fn target(self) -> NodeId {
        NodeId::new((self.0 >> KIND_BITS) as usize)
    }

    pub(crate) fn kind(self) -> EdgeKind {
        EdgeKind::ALL[(self.0 % (1 << KIND_BITS)) as usize]
    }
}
