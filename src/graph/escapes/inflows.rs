//! The flows that arrive at each spot, as linked lists in one array.

use rustc_hash::FxHashMap;

use super::arrivals::FlowId;
use super::spots::{Spot, SpotKey};
use crate::graph::NodeId;

/// A place in a list of flows. The default is its end.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor(u32);

#[derive(Default)]
pub(super) struct Known {
    pub flows: Cursor,
    /// The node of the latest question about the spot. It is here so that one lookup finds both.
    pub last_asked: Option<NodeId>,
}

pub(super) struct Inflows {
    by_spot: FxHashMap<SpotKey, Known>,
    /// Each with the rest of its list.
    flows: Vec<(FlowId, Cursor)>,
}

impl Inflows {
    pub(super) fn new(by_module: Vec<Vec<(SpotKey, FlowId)>>) -> Self {
        let count: usize = by_module.iter().map(Vec::len).sum();
        let mut inflows = Self { by_spot: FxHashMap::default(), flows: Vec::with_capacity(count * 2) };
        // Most spots have several flows, and a smaller table is a faster one.
        inflows.by_spot.reserve(count / 2);
        for (key, flow) in by_module.into_iter().flatten() {
            for key in [Some(key), key.anywhere()].into_iter().flatten() {
                let known = inflows.by_spot.entry(key).or_default();
                inflows.flows.push((flow, known.flows));
                known.flows = Cursor(inflows.flows.len() as u32);
            }
        }
        inflows
    }

    /// `None` if nothing arrives there, and nothing was asked.
    pub(super) fn find(&mut self, spot: Spot) -> Option<&mut Known> {
        self.by_spot.get_mut(&spot.key())
    }

    pub(super) fn entry(&mut self, spot: Spot) -> &mut Known {
        self.by_spot.entry(spot.key()).or_default()
    }

    pub(super) fn next(&self, cursor: &mut Cursor) -> Option<FlowId> {
        let (flow, rest) = self.flows[cursor.0.checked_sub(1)? as usize];
        *cursor = rest;
        Some(flow)
    }
}
