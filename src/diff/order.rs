//! Finds load-time code that moved, where its place matters.

use rustc_hash::FxHashMap;

use super::nodes::Pair;
use super::{CauseKind, Diff, Side, Sides};
use crate::facts::{Facts, LocalId, NodeFlags, NodeKind};
use crate::graph::{Graph, ModuleId, Unit};

/// Whether the unit's place among others of its kind matters to all who load the module.
fn is_active(facts: &Facts<'_>, module: ModuleId, unit: &Unit) -> bool {
    let reads_own =
        |flag| unit.reads.iter().any(|read| read.module == module && facts.node(read.node).flags.contains(flag));
    unit.is_pinned || !unit.state.is_empty() || reads_own(NodeFlags::LET_OR_VAR)
}

/// Whether a node has no value until its own place in the module is come to.
fn is_late(facts: &Facts<'_>, id: LocalId) -> bool {
    let node = facts.node(id);
    let is_method = node.flags.contains(NodeFlags::CALLABLE) && node.kind == NodeKind::MEMBER;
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
    let units = |side: Side| {
        graphs[side].units[module[side].index()].iter().map(|unit| (unit.node, unit)).collect::<FxHashMap<_, _>>()
    };
    let units = Sides { base: units(Side::Base), head: units(Side::Head) };
    let either = |(after, before): (LocalId, LocalId), test: &dyn Fn(Side, &Unit) -> bool| {
        units.head.get(&after).is_some_and(|it| test(Side::Head, it))
            || units.base.get(&before).is_some_and(|it| test(Side::Base, it))
    };
    let (modules, file) = (graphs.head.program.modules, graphs.head.program[module.head].module.file);
    let mut changed = |node| diff.mark_declaration(modules, Side::Head, file, node, CauseKind::Edited);

    let active: Vec<_> = common
        .iter()
        .copied()
        .filter(|&it| either(it, &|side, unit| is_active(facts[side], module[side], unit)))
        .collect();
    if !active.is_sorted_by_key(|(_, before)| *before) {
        return changed(LocalId::INIT);
    }
    let partial: Vec<_> = active.iter().copied().filter(|&it| either(it, &|_, unit| unit.is_partial)).collect();
    for &(after, before) in &common {
        let passed = |units: &[(LocalId, LocalId)]| {
            units.partition_point(|it| it.0 < after).cmp(&units.partition_point(|it| it.1 < before))
        };
        let reads_early = units.head.get(&after).is_some_and(|unit| {
            let own = unit
                .reads
                .iter()
                .filter(|read| read.module == module.head && read.node > after && is_late(facts.head, read.node));
            { own }.any(|read| pair.counterparts[read.node.index()].is_some_and(|was| was < before))
        });
        let read_early = units.base.get(&before).is_some_and(|unit| {
            let own = unit
                .reads
                .iter()
                .filter(|read| read.module == module.base && read.node > before && is_late(facts.base, read.node));
            { own }.any(|read| common.iter().any(|&(now, was)| was == read.node && now < after))
        });
        let loads = facts.head.node(after).flags.contains(NodeFlags::REQUIRES);
        let is_member = facts.head.node(after).kind == NodeKind::MEMBER;
        if (reads_early || read_early) && !is_member || loads && passed(&active).is_ne() {
            return changed(LocalId::INIT);
        }
        // Code that was not followed may read anything that it refers to.
        let is_now_unready = is_late(facts.head, after) && passed(&partial).is_ne();
        if reads_early
            || read_early
            || is_now_unready
            || passed(&active).is_ne() && either((after, before), &|_, unit| unit.reads_state)
        {
            changed(after);
        }
    }
}
