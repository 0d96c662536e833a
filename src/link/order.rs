//! Finds load-time code that moved, where its place matters.

use rustc_hash::FxHashMap;

use crate::basics::sides::{Side, Sides};
use crate::diff::{CauseKind, Diff, Pair};
use crate::facts::{Facts, LocalId, NodeFlags, NodeKind};
use crate::graph::{Graph, ModuleId, Piece, Site};

/// Whether the piece's place among others of its kind matters to all who load the module.
fn is_active(facts: &Facts<'_>, module: ModuleId, piece: &Piece) -> bool {
    let reads_own =
        |flag| piece.reads.iter().any(|read| read.module == module && facts.node(read.node).flags.contains(flag));
    piece.is_pinned || piece.logs || !piece.state.is_empty() || reads_own(NodeFlags::LET_OR_VAR)
}

/// Whether a node has no value until its own place in the module is come to.
fn is_late(facts: &Facts<'_>, id: LocalId) -> bool {
    let node = facts.node(id);
    let is_static = node.parent.get().is_some_and(|parent| facts.node(parent).kind == NodeKind::CLASS);
    let is_method = is_static && node.flags.contains(NodeFlags::CALLABLE);
    !is_method
        && matches!(
            node.kind,
            NodeKind::VARIABLE
                | NodeKind::CLASS
                | NodeKind::ENUM
                | NodeKind::NAMESPACE
                | NodeKind::MEMBER
                | NodeKind::ALIAS
        )
}

pub(super) fn mark(graphs: Sides<&Graph<'_>>, pair: &Pair, module: Sides<ModuleId>, diff: &mut Diff) {
    let facts = Sides { base: &graphs.base.program[module.base].facts, head: &graphs.head.program[module.head].facts };
    let is_evaluated = |id: LocalId| {
        is_late(facts.head, id)
            || matches!(facts.head.node(id).kind, NodeKind::STATEMENT | NodeKind::DECORATORS | NodeKind::WHOLE)
    };
    // The nodes that both versions have, in the head's order, each with its place in the base.
    let common: Vec<_> = facts
        .head
        .ids()
        .zip(&pair.counterparts)
        .filter_map(|(id, before)| Some((id, (*before)?)))
        .filter(|(id, _)| is_evaluated(*id))
        .collect();
    if common.is_sorted_by_key(|(_, before)| *before) {
        return;
    }
    let pieces = |side: Side| {
        graphs[side].pieces[module[side].index()].iter().map(|piece| (piece.node, piece)).collect::<FxHashMap<_, _>>()
    };
    let pieces = Sides { base: pieces(Side::Base), head: pieces(Side::Head) };
    let either = |(after, before): (LocalId, LocalId), test: &dyn Fn(Side, &Piece) -> bool| {
        pieces.head.get(&after).is_some_and(|it| test(Side::Head, it))
            || pieces.base.get(&before).is_some_and(|it| test(Side::Base, it))
    };
    let (modules, file) = (graphs.head.program.modules, graphs.head.program[module.head].module.file);
    let mut changed = |node| diff.mark_declaration(modules, Side::Head, file, node, CauseKind::Edited);

    let active: Vec<_> = common
        .iter()
        .copied()
        .filter(|&it| either(it, &|side, piece| is_active(facts[side], module[side], piece)))
        .collect();
    if !active.is_sorted_by_key(|(_, before)| *before) {
        return changed(LocalId::INIT);
    }
    let loads = |&(after, _): &(LocalId, LocalId)| facts.head.node(after).flags.contains(NodeFlags::REQUIRES);
    let loaders: Vec<_> = common.iter().copied().filter(loads).collect();
    let is_in_cycle = graphs.head.program[module.head].cycle.len() > 1;
    // Code that was not followed may read anything that it refers to, and so may a module of the same cycle.
    let partial: Vec<_> = active.iter().copied().filter(|&it| either(it, &|_, piece| piece.is_partial)).collect();
    let places = Sides {
        base: common.iter().map(|&it| (it.1, it)).collect::<FxHashMap<_, _>>(),
        head: common.iter().map(|&it| (it.0, it)).collect(),
    };
    for &(after, before) in &common {
        let passed = |others: &[(LocalId, LocalId)]| {
            others.partition_point(|it| it.0 < after) != others.partition_point(|it| it.1 < before)
        };
        let node = facts.head.node(after);
        let is_loader = node.flags.contains(NodeFlags::REQUIRES);
        if is_loader && passed(&active) {
            return changed(LocalId::INIT);
        }
        let passed_loader =
            (is_loader || is_in_cycle) && !loaders.is_sorted_by_key(|it| it.1) || is_in_cycle && passed(&loaders);
        let reads_state = either((after, before), &|_, piece| piece.reads_state);
        let takes_value = !is_loader || facts.head.identity(after).is_none_or(|it| !it.path().is_empty());
        if is_late(facts.head, after) && (passed(&partial) || passed_loader && takes_value)
            || reads_state && (passed(&active) || passed(&loaders))
        {
            changed(after);
        }
        for (side, piece) in [(Side::Head, pieces.head.get(&after)), (Side::Base, pieces.base.get(&before))] {
            let touched = piece.into_iter().flat_map(|piece| touched(facts[side], module[side], piece));
            for (other, _) in
                touched.filter_map(|it| places[side].get(&it)).filter(|it| (it.0 < after) != (it.1 < before))
            {
                // Only a member can be used before its place without throwing.
                if facts.head.node(*other).kind != NodeKind::MEMBER && node.kind != NodeKind::MEMBER {
                    return changed(LocalId::INIT);
                }
                [after, *other].into_iter().for_each(&mut changed);
            }
        }
    }
}

/// The module's own nodes whose values a piece reads or writes.
fn touched(facts: &Facts<'_>, module: ModuleId, piece: &Piece) -> Vec<LocalId> {
    let own =
        |sites: &[Site]| sites.iter().filter(|site| site.module == module).map(|site| site.node).collect::<Vec<_>>();
    let (mut nodes, written) = (own(&piece.reads), own(&piece.state));
    let wholes = nodes
        .iter()
        .chain(&written)
        .filter(|&&id| facts.node(id).kind == NodeKind::WHOLE)
        .map(|&id| facts.node(id).parent);
    let members: Vec<_> =
        wholes.chain(written.iter().copied()).flat_map(|parent| facts.members_of(parent)).map(|it| it.node).collect();
    nodes.extend(written.into_iter().chain(members));
    nodes.retain(|&id| is_late(facts, id));
    nodes
}
