//! Differences that only show once both snapshots are linked.

use std::hash::Hasher;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::demands::demands;
use super::{loads, order};
use crate::basics::sides::{Side, Sides};
use crate::diff::{CauseKind, Diff, Mark, Pair, hash_target};
use crate::facts::{LocalId, Name, RequestKind};
use crate::graph::{Graph, ModuleId, Program};
use crate::modules::{Module, Modules, files_of};
use crate::resolve::Target;
use crate::snapshot::FileId;

/// The same module in the other snapshot's program.
pub(crate) fn counterpart(from: &Program<'_>, module: ModuleId, other: &Program<'_>) -> Option<ModuleId> {
    other.module_of(other.modules.snapshot().find(from.path(module))?)
}

impl Pair {
    /// The module in both programs, if both link it.
    pub(super) fn linked(&self, graphs: Sides<&Graph<'_>>) -> Option<Sides<ModuleId>> {
        let module = |side: Side| graphs[side].program.module_of(self.files[side]?);
        Some(Sides { base: module(Side::Base)?, head: module(Side::Head)? })
    }
}

fn by_head(pairs: &[Pair]) -> FxHashMap<FileId, &Pair> {
    pairs.iter().filter_map(|pair| Some((pair.files.head?, pair))).collect()
}

/// Of the targets of a module's `export *` declarations, in any order.
fn star_digest(modules: &Modules, module: &Module) -> u64 {
    let each = module.star_targets().map(|target| {
        let mut state = xxhash_rust::xxh3::Xxh3::new();
        hash_target(modules, target, "", &mut state);
        state.finish()
    });
    each.fold(0, u64::wrapping_add)
}

impl Diff {
    /// Whether the base has a mark, or may get one once it is linked. A change that only adds leaves it none.
    pub(super) fn may_mark_base(&self, modules: Sides<&Modules>) -> bool {
        let has_other_stars = |pair: &Pair| {
            let digest = |side: Side| Some(star_digest(modules[side], modules[side].get(pair.files[side]?)?));
            digest(Side::Base).is_some_and(|before| Some(before) != digest(Side::Head))
        };
        // Unchanged code that reads a changed file is marked on both sides, and the head then reaches all that the base did.
        let (of_pairs, of_readers) = self.marks.split_at(self.marks_of_pairs);
        let pairs = by_head(&self.pairs);
        let identity = |mark: &Mark| {
            let pair = pairs.get(&mark.file).filter(|_| mark.side == Side::Head);
            let in_base = |node: LocalId| pair.map_or(Some(node), |it| *it.counterparts.get(node.index())?);
            (modules[mark.side].path(mark.file), mark.node.and_then(in_base), mark.cause)
        };
        let in_head: FxHashSet<_> = of_readers.iter().filter(|it| it.side == Side::Head).map(identity).collect();
        of_pairs.iter().any(|mark| mark.side == Side::Base)
            || of_readers.iter().any(|mark| !in_head.contains(&identity(mark)))
            || self.pairs.iter().any(has_other_stars)
    }

    pub(super) fn add_linked(&mut self, graphs: Sides<&Graph<'_>>) -> Vec<loads::Rewired> {
        let pairs = std::mem::take(&mut self.pairs);
        let reshaped =
            || pairs.iter().filter(|pair| !pair.is_same_shape).filter_map(|pair| Some((pair, pair.linked(graphs)?)));
        self.mark_heritage(graphs, &pairs);
        self.mark_stars(graphs, reshaped().map(|(_, module)| module));
        self.find_doubtful_loads(graphs, &pairs);
        self.mark_unmocked(graphs, reshaped().map(|(_, module)| module));
        reshaped().for_each(|(pair, module)| order::mark(graphs, pair, module, self));
        let rewired = loads::mark(graphs, reshaped().map(|(_, module)| module), self);
        self.pairs = pairs;
        rewired
    }

    /// A class that starts or ceases to descend from something foreign has changed.
    fn mark_heritage(&mut self, graphs: Sides<&Graph<'_>>, pairs: &[Pair]) {
        let (base, head) = (&graphs.base.program, &graphs.head.program);
        let by_file = by_head(pairs);
        for module in head.ids().filter(|&module| !head[module].facts.classes.is_empty()) {
            let Some(before) = counterpart(head, module, base) else { continue };
            let file = head[module].module.file;
            let old: Vec<_> = base.heritage(before).collect();
            for (instance, is_foreign) in head.heritage(module) {
                let same = by_file.get(&file).map_or(Some(instance), |pair| pair.counterparts[instance.index()]);
                if same.is_some_and(|same| old.binary_search(&(same, !is_foreign)).is_ok()) {
                    self.mark_declaration(head.modules, Side::Head, file, instance, CauseKind::Rebound);
                }
            }
        }
    }

    /// `export *` has no node, so a change of its target is put on those who found a name through it.
    fn mark_stars(&mut self, graphs: Sides<&Graph<'_>>, modules: impl Iterator<Item = Sides<ModuleId>>) {
        let mut has_changed = false;
        for module in modules {
            let digest =
                |side: Side| star_digest(graphs[side].program.modules, graphs[side].program[module[side]].module);
            if digest(Side::Base) != digest(Side::Head) {
                let program = &graphs.head.program;
                let cause = self.cause(program.path(module.head), CauseKind::Edited, "export *");
                self.marks.push(Mark {
                    side: Side::Head,
                    file: program[module.head].module.file,
                    node: None,
                    cause,
                    is_eager: true,
                });
                has_changed = true;
            }
        }
        let (base, head) = (&graphs.base.program, &graphs.head.program);
        for star in graphs.head.star_uses.iter().filter(|_| has_changed) {
            let before = counterpart(head, star.barrel, base).map(|barrel| base.star_sources(barrel, star.name));
            if let Some((module, node)) = head.locate(star.user)
                && before.is_some_and(|before| before != head.star_sources(star.barrel, star.name))
            {
                let cause = self.cause(head.path(star.barrel), CauseKind::Edited, "export *");
                self.marks.push(Mark { side: Side::Head, file: head[module].module.file, node, cause, is_eager: true });
            }
        }
        for star in graphs.base.star_uses.iter().filter(|_| has_changed) {
            let after = counterpart(base, star.barrel, head).map(|barrel| head.star_sources(barrel, star.name));
            if let Some((module, node)) = base.locate(star.user)
                && after.is_some_and(|after| after != base.star_sources(star.barrel, star.name))
            {
                let cause = self.cause(base.path(star.barrel), CauseKind::Edited, "export *");
                self.marks.push(Mark { side: Side::Base, file: base[module].module.file, node, cause, is_eager: true });
                // Other marks of the base are on code that is gone. This code stays, and may now read `undefined`.
                if graphs.base.pieces[module.index()].iter().any(|piece| Some(piece.node) == node) {
                    self.doubtful_loads.extend(counterpart(base, module, head).map(|it| (head[it].module.file, cause)));
                }
            }
        }
    }

    /// To some runners `os` and `node:os` are two modules, so a mock of one lets go of a module that now names the other.
    fn mark_unmocked(&mut self, graphs: Sides<&Graph<'_>>, modules: impl Iterator<Item = Sides<ModuleId>>) {
        let (base, head) = (&graphs.base.program, &graphs.head.program);
        let bare = |name| str::trim_start_matches(name, "node:");
        let mut respellers = FxHashMap::default();
        for module in modules {
            let before: Vec<_> = builtins_named(base, module.base).map(|(_, name)| name).collect();
            let is_respelled = |name| !before.contains(&name) && before.iter().any(|&old| bare(old) == bare(name));
            let names = builtins_named(head, module.head).filter(|&(_, name)| is_respelled(name));
            respellers.extend(names.map(|(_, name)| (bare(name), module.head)));
        }
        for mocker in head.ids().filter(|_| !respellers.is_empty()) {
            let mocks = builtins_named(head, mocker)
                .filter(|(kind, _)| matches!(*kind, RequestKind::MOCK | RequestKind::MOCK_FACTORY));
            for &respeller in mocks.filter_map(|(_, name)| respellers.get(bare(name))) {
                let cause = self.cause(head.path(respeller), CauseKind::Rebound, "(imports)");
                let (file, node) = (head[mocker].module.file, Some(LocalId::INIT));
                self.marks.push(Mark { side: Side::Head, file, node, cause, is_eager: false });
            }
        }
    }

    /// An import of a name that is gone fails its importer's load, and a module that no test loaded may not load.
    fn find_doubtful_loads(&mut self, graphs: Sides<&Graph<'_>>, pairs: &[Pair]) {
        let (base, head) = (&graphs.base.program, &graphs.head.program);
        let is_export = |mark: &Mark| {
            let program = &graphs[mark.side].program;
            let facts = program.module_of(mark.file).map(|module| &program[module].facts);
            facts.zip(mark.node).is_none_or(|(facts, node)| {
                facts.node(node).parent == LocalId::INIT || facts.exports_object().is_some()
            })
        };
        let has_other_exports = self.marks.iter().any(is_export);
        let touched: FxHashSet<_> = pairs.iter().filter_map(|pair| pair.files.head).collect();
        let has_new_doubt = |&module: &ModuleId| {
            let missing = head.doubtful_imports(module);
            let before =
                counterpart(head, module, base).filter(|_| !missing.is_empty()).map(|it| base.doubtful_imports(it));
            missing.iter().any(|name| before.as_ref().is_none_or(|before| !before.contains(name)))
        };
        let replaced = natively_mocked(head);
        let needs_more_of_a_mock = |module: ModuleId| {
            let before = counterpart(head, module, base).map(|it| names_from(base, it, &replaced)).unwrap_or_default();
            names_from(head, module, &replaced).iter().any(|name| !before.contains(name))
        };
        let demands_more = |module: ModuleId| {
            let before = counterpart(head, module, base).filter(|_| touched.contains(&head[module].module.file));
            before.is_some_and(|before| !demands(head, module).is_subset(&demands(base, before)))
        };
        let has_new_doubt = |module: &ModuleId| {
            has_new_doubt(module) || demands_more(*module) || !replaced.is_empty() && needs_more_of_a_mock(*module)
        };
        let checked = head.par_ids().filter(|&module| has_other_exports || touched.contains(&head[module].module.file));
        for module in checked.filter(has_new_doubt).collect::<Vec<_>>() {
            let cause = self.cause(head.path(module), CauseKind::Rebound, "(imports)");
            self.doubtful_loads.push((head[module].module.file, cause));
        }
    }
}

/// A module's requests for modules of the platform, as they are written.
fn builtins_named<'m>(program: &Program<'m>, module: ModuleId) -> impl Iterator<Item = (RequestKind, &'m str)> {
    let (facts, resolved) = (program[module].facts, &program[module].module.requests);
    let requests = facts.requests.iter().zip(resolved).filter(|(_, it)| it.targets.contains(&Target::Builtin));
    requests.map(move |(request, _)| (request.kind, facts.text(request.specifier)))
}

/// What `mock.module` replaces. Unlike a mock of Vitest's or Jest's, it fails the load of whoever imports a name that it lacks.
fn natively_mocked<'m>(program: &Program<'m>) -> Vec<&'m str> {
    let mut replaced = Vec::new();
    for linked in program.ids().map(|module| &program[module]) {
        let specifiers = || linked.facts.requests.iter().map(|request| linked.facts.text(request.specifier));
        let requests = linked.facts.requests.iter().zip(&linked.module.requests);
        for (request, resolved) in
            requests.filter(|(it, _)| matches!(it.kind, RequestKind::MOCK | RequestKind::MOCK_FACTORY))
        {
            if specifiers().any(|specifier| matches!(specifier, "node:test" | "bun:test")) {
                replaced.push(source_of(program, linked.facts.text(request.specifier), &resolved.targets));
            }
        }
    }
    replaced
}

/// The names that a module imports from any of `sources`.
fn names_from<'m>(program: &Program<'m>, module: ModuleId, sources: &[&str]) -> Vec<(&'m str, Name)> {
    let linked = &program[module];
    let names = linked.facts.imports.iter().map(|import| {
        let specifier = linked.facts.text(linked.facts.requests[import.request.index()].specifier);
        (source_of(program, specifier, &linked.module.requests[import.request.index()].targets), import.name)
    });
    names.filter(|(source, _)| sources.contains(source)).collect()
}

/// A request's file, or else its specifier.
fn source_of<'m>(program: &Program<'m>, specifier: &'m str, targets: &[Target]) -> &'m str {
    files_of(targets).next().map_or(specifier.trim_start_matches("node:"), |file| program.modules.path(file))
}
