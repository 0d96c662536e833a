//! Cuts each node into its functions, nested ones too, and the code around them. Only recordings need this.

use oxc_ast::ast::FormalParameters;
use oxc_span::Span;
use serde::{Deserialize, Serialize};

use super::outline::Outline;
use super::{LocalId, Name};

/// The line counts from 1. The column counts from 0 in UTF-16 units, as a source map's does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Position {
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Extent {
    /// No two functions have the same.
    pub parameters: Position,
    pub start: Position,
    pub body: Position,
    pub end: Position,
}

/// The code of a function less the functions in it, or that of a node outside all of its functions.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Layer {
    node: u32,
    /// `None` for the outside of a node.
    pub function: Option<Extent>,
    /// It covers what shows of the functions in it without a call: their names, sorts and `length`.
    pub hash: u64,
    /// The names and strings that it spells, sorted.
    pub words: Vec<Name>,
    /// How many of the layers that follow lie in it.
    pub inner: u32,
}

impl Layer {
    pub(crate) fn node(&self) -> LocalId {
        LocalId::new(self.node as usize)
    }
}

/// What shows of a function without a call.
pub(super) struct Signature<'s, 'a> {
    pub span: Span,
    pub name: &'s str,
    pub flags: [bool; 3],
    pub parameters: &'s FormalParameters<'a>,
    pub body: Span,
}

/// Is told by the hasher where each layer starts and ends among the bytes of a node.
#[derive(Default)]
pub(super) struct Layers {
    pub all: Vec<Layer>,
    open: Vec<(usize, blake3::Hasher)>,
    /// How many of the node's bytes are in a hash.
    taken: usize,
}

impl Layers {
    pub(super) fn enter_node(&mut self, node: LocalId) {
        self.taken = 0;
        self.open(node, None);
    }

    pub(super) fn enter_function(&mut self, outline: &Outline<'_>, node: LocalId, bytes: &[u8], it: Signature<'_, '_>) {
        let length = it.parameters.items.iter().take_while(|it| it.initializer.is_none()).count();
        if let Some(outer) = self.take(bytes) {
            outer.update(it.name.as_bytes()).update(&it.flags.map(u8::from)).update(&length.to_le_bytes());
        }
        let [parameters, start, body, end] =
            [it.parameters.span.start, it.span.start, it.body.start, it.span.end].map(|at| outline.position(at));
        self.open(node, Some(Extent { parameters, start, body, end }));
    }

    pub(super) fn spell(&mut self, text: &str) {
        self.open.last().into_iter().for_each(|&(layer, _)| self.all[layer].words.push(Name::of(text)));
    }

    pub(super) fn leave(&mut self, bytes: &[u8]) {
        self.take(bytes);
        let Some((index, hasher)) = self.open.pop() else { return };
        let inner = (self.all.len() - index - 1) as u32;
        let layer = &mut self.all[index];
        (layer.hash, layer.inner) = (bytemuck::pod_read_unaligned(&hasher.finalize().as_bytes()[..8]), inner);
        layer.words.sort_unstable();
        layer.words.dedup();
    }

    fn open(&mut self, node: LocalId, function: Option<Extent>) {
        self.open.push((self.all.len(), blake3::Hasher::new()));
        self.all.push(Layer { node: node.index() as u32, function, hash: 0, words: Vec::new(), inner: 0 });
    }

    /// Gives the bytes so far to the innermost layer.
    fn take(&mut self, bytes: &[u8]) -> Option<&mut blake3::Hasher> {
        let new = &bytes[std::mem::replace(&mut self.taken, bytes.len())..];
        Some(self.open.last_mut()?.1.update(new))
    }
}
