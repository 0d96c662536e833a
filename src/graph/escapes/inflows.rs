//! The flows that arrive at each spot, in a small sorted table for each module, since most flows stay within theirs.

use std::sync::atomic::{AtomicU32, Ordering};

use rayon::prelude::*;

use super::arrivals::FlowId;
use super::queries::Query;
use super::spots::{Spot, SpotKey};

/// How many tables the spots of no one module are spread over.
const SHARED_TABLES: usize = 64;

/// A spot, with a flow that arrives there. One that has parts of its own is listed without a flow, too.
pub(super) type Row = (SpotKey, Option<FlowId>);

pub(super) struct Inflows {
    /// Each with the number of its first row. A spot goes by the number of its own first row.
    tables: Vec<(usize, Vec<Row>)>,
    /// By that number, a bit for each query that was put to the spot.
    asked: Vec<AtomicU32>,
}

/// A spot that has rows.
pub(super) struct Known<'i> {
    pub number: usize,
    /// Its own come first.
    rows: &'i [Row],
}

fn table_of(key: SpotKey) -> usize {
    key.module().map_or(key.number() as usize % SHARED_TABLES, |module| SHARED_TABLES + module.index())
}

impl Inflows {
    pub(super) fn new(mut by_module: Vec<Vec<Row>>) -> Self {
        let take_foreign = |(module, rows): (usize, &mut Vec<Row>)| {
            let mut foreign: Vec<Row> = rows.iter().filter_map(|&(key, flow)| Some((key.anywhere()?, flow))).collect();
            foreign.extend(rows.extract_if(.., |row| table_of(row.0) != SHARED_TABLES + module));
            foreign
        };
        let foreign: Vec<_> = by_module.par_iter_mut().enumerate().map(take_foreign).collect();
        let mut tables: Vec<_> = std::iter::repeat_n(Vec::new(), SHARED_TABLES).chain(by_module).collect();
        foreign.into_iter().flatten().for_each(|row| tables[table_of(row.0)].push(row));
        tables.par_iter_mut().with_max_len(8).for_each(|rows| rows.sort_unstable_by_key(|row| row.0));
        let mut count = 0;
        let numbered = |rows: Vec<Row>| {
            count += rows.len();
            (count - rows.len(), rows)
        };
        let tables = tables.into_iter().map(numbered).collect();
        Self { tables, asked: std::iter::repeat_with(AtomicU32::default).take(count).collect() }
    }

    pub(super) fn find(&self, spot: Spot) -> Option<Known<'_>> {
        let key = spot.key();
        let (first, rows) = &self.tables[table_of(key)];
        let start = rows.partition_point(|row| row.0 < key);
        (rows.get(start)?.0 == key).then(|| Known { number: first + start, rows: &rows[start..] })
    }

    /// True for whoever puts this query to the spot first, and so has to answer it.
    pub(super) fn ask(&self, spot: &Known<'_>, query: Query) -> bool {
        let (asked, bit) = (&self.asked[spot.number], 1 << query.number());
        asked.load(Ordering::Relaxed) & bit == 0 && asked.fetch_or(bit, Ordering::Relaxed) & bit == 0
    }

    /// By the number of each spot, a bit for each query that was put to it.
    pub(super) fn into_asked(self) -> Vec<u32> {
        self.asked.into_iter().map(AtomicU32::into_inner).collect()
    }
}

impl<'i> Known<'i> {
    pub(super) fn flows(&self) -> impl Iterator<Item = FlowId> + use<'i> {
        let key = self.rows[0].0;
        self.rows.iter().take_while(move |row| row.0 == key).filter_map(|row| row.1)
    }
}
