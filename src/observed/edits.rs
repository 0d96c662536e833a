//! Sorts the marks of a change by what it takes to come to them: to execute a function, or only to reach a node.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reading;
use super::masks::is_one_function;
use crate::basics::sides::{Side, Sides};
use crate::diff::{BodyEdit, CauseKind, Mark};
use crate::facts::LocalId;
use crate::graph::{Graph, NodeId, Site};
use crate::snapshot::FileId;

pub(super) struct Edits {
    /// By the files of their modules.
    pub in_bodies: Vec<(Sides<FileId>, BodyEdit)>,
    /// Functions of the base that read a changed file, or load a changed package.
    pub readers: Vec<(FileId, LocalId)>,
    /// Reaching one is enough.
    pub outside: Vec<Mark>,
}

impl Edits {
    pub(super) fn of(since: Reading<'_, '_>) -> Result<Self> {
        let (diff, modules) = (since.diff, since.modules());
        let by_pair: Vec<_> = diff.pairs.par_iter().map(|pair| pair.body_edits(modules)).collect();
        let mut edits = Self { in_bodies: Vec::new(), readers: Vec::new(), outside: Vec::new() };
        for (pair, own) in diff.pairs.iter().zip(by_pair) {
            edits.in_bodies.extend(own?.into_iter().filter_map(|edit| Some((pair.files.transpose()?, edit))));
        }
        let sides =
            |(files, edit): &(Sides<FileId>, BodyEdit)| Side::BOTH.map(|it| (it, files[it], Some(edit.nodes[it])));
        let in_bodies: FxHashSet<_> = edits.in_bodies.iter().flat_map(sides).collect();
        let counterparts = Counterparts::of(since);
        let (of_pairs, others) = diff.marks.split_at(diff.marks_of_pairs);
        edits.outside.extend(of_pairs.iter().filter(|mark| !in_bodies.contains(&(mark.side, mark.file, mark.node))));
        for mark in others {
            let is_reader = matches!(diff[mark.cause].kind, CauseKind::File | CauseKind::Package);
            let in_base = mark.node.and_then(|node| counterparts.in_base(mark.side, mark.file, node));
            let is_function = |&(file, node): &(FileId, LocalId)| {
                modules.base.get(file).is_some_and(|it| is_one_function(&it.facts(), node))
            };
            match in_base.filter(|it| is_reader && is_function(it)) {
                Some(function) => edits.readers.push(function),
                None => edits.outside.push(*mark),
            }
        }
        Ok(edits)
    }

    /// The references that only the edited functions of a node can hold: those to a declaration that the other side lacks,
    /// and that the rest of the node does not spell. Whoever executes such a function is affected already.
    pub(super) fn references_of_bodies(
        &self,
        since: Reading<'_, '_>,
        side: Side,
        graph: &Graph<'_>,
    ) -> FxHashSet<(NodeId, NodeId)> {
        let (program, mut lone, mut cut) = (&graph.program, FxHashSet::default(), FxHashSet::default());
        for pair in &since.diff.pairs {
            let module = pair.files[side].and_then(|file| program.module_of(file));
            lone.extend(
                module.into_iter().flat_map(|module| pair.lone_nodes(side).map(move |node| Site { module, node })),
            );
        }
        for (files, edit) in &self.in_bodies {
            let Some(module) = program.module_of(files[side]) else { continue };
            let from = program.id(Site { module, node: edit.nodes[side] });
            let is_spelled = |site: Site| {
                let outwards =
                    std::iter::successors(Some(site), |&it| Some(Site { node: program.node(it).parent.get()?, ..it }));
                outwards.map(|it| program.node(it).name).any(|name| edit.kept_words.contains(&name))
            };
            let is_cut = |to: &NodeId| program.site(*to).is_some_and(|site| lone.contains(&site) && !is_spelled(site));
            cut.extend(graph.edges(from).iter().map(|edge| edge.target()).filter(is_cut).map(|to| (from, to)));
        }
        cut
    }
}

/// Finds the node of the base that one of the head is.
pub(super) struct Counterparts<'a, 'm> {
    since: Reading<'a, 'm>,
    changed: FxHashMap<FileId, &'a [Option<LocalId>]>,
}

impl<'a, 'm> Counterparts<'a, 'm> {
    pub(super) fn of(since: Reading<'a, 'm>) -> Self {
        let changed = since.diff.pairs.iter().filter_map(|pair| Some((pair.files.head?, &pair.counterparts[..])));
        Self { since, changed: changed.collect() }
    }

    pub(super) fn in_base(&self, side: Side, file: FileId, node: LocalId) -> Option<(FileId, LocalId)> {
        if side == Side::Base {
            return Some((file, node));
        }
        let Sides { base, head } = self.since.modules();
        let node = self.changed.get(&file).map_or(Some(node), |nodes| *nodes.get(node.index())?)?;
        Some((base.snapshot().find(head.path(file))?, node))
    }
}
