//! Lists by node, in two flat arrays.

use super::NodeId;

pub(crate) struct Adjacency<T> {
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Adjacency<T> {
    fn default() -> Self {
        Self { starts: Vec::new(), items: Vec::new() }
    }
}

impl<T: bytemuck::Pod> Adjacency<T> {
    /// Sorts `pairs`, which is asked for twice, by node. The order within a node is kept.
    pub(crate) fn new<I: Iterator<Item = (NodeId, T)>>(nodes: usize, pairs: impl Fn() -> I) -> Self {
        let mut starts = vec![0u32; nodes + 2];
        pairs().for_each(|(node, _)| starts[node.index() + 2] += 1);
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items = vec![T::zeroed(); starts[nodes + 1] as usize];
        pairs().for_each(|(node, item)| {
            let next = &mut starts[node.index() + 1];
            items[*next as usize] = item;
            *next += 1;
        });
        Self { starts, items }
    }

    pub(crate) fn of(&self, node: NodeId) -> &[T] {
        &self.items[self.starts[node.index()] as usize..self.starts[node.index() + 1] as usize]
    }

    pub(crate) fn len(&self) -> usize {
        self.items.len()
    }
}
