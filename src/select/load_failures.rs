//! Finds the modules whose load a change puts at risk: load-time code can throw or log, though no test uses its result.

use std::collections::BTreeSet;
use std::sync::Arc;

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::basics::sides::Side;
use crate::diff::{CauseId, Diff, Mark};
use crate::facts::{Facts, LocalId, ModuleFlags, NodeKind};
use crate::graph::{Graph, ModuleId, Site};
use crate::link::{Graphs, counterpart};

/// A module whose load may go otherwise than it did.
pub(super) struct Risk {
    pub module: ModuleId,
    pub cause: CauseId,
    pub hazard: Hazard,
    /// The code that may now throw. Empty where it could be any of the module's.
    pub pieces: Vec<LocalId>,
    /// Whether that code, or code that is gone, writes to the console.
    pub logs: bool,
    /// The mocked modules that hide effects which it now imports, or no longer imports, itself.
    pub shields: Vec<ModuleId>,
    pub has_other_imports: bool,
    pub only_after: Writers,
}

/// Where only changed state puts a module at risk, the modules at which that change of state begins.
type Writers = Option<Arc<BTreeSet<ModuleId>>>;

/// What may have become of a load. Each concerns more of its loaders than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hazard {
    /// Code is gone, so it can only have ceased to throw or to log.
    Lessened,
    /// It imports more modules, which are known to load where nothing is mocked.
    ThrowsUnderMocks,
    Throws,
    /// It reads from its own import cycle, so what it finds there may differ for each loader.
    ReadsCycle,
}

#[derive(Default)]
struct Risks(FxHashMap<ModuleId, Risk>);

impl Risks {
    /// The module's risk, which is now at least `hazard`.
    fn raise(&mut self, module: ModuleId, cause: CauseId, hazard: Hazard) -> &mut Risk {
        self.raise_after(None, module, cause, hazard)
    }

    /// The same for a risk that may hold `only_after` one of some modules has loaded.
    fn raise_after(&mut self, only_after: Writers, module: ModuleId, cause: CauseId, hazard: Hazard) -> &mut Risk {
        let (pieces, shields, is_new) = (Vec::new(), Vec::new(), !self.0.contains_key(&module));
        let new =
            Risk { module, cause, hazard, pieces, logs: false, shields, has_other_imports: false, only_after: None };
        let risk = self.0.entry(module).or_insert(new);
        risk.only_after = match (risk.only_after.take(), only_after) {
            (_, writers) if is_new => writers,
            (Some(known), Some(more)) if known == more => Some(known),
            (known, more) => known.zip(more).map(|(known, more)| Arc::new(&*known | &*more)),
        };
        if hazard > risk.hazard {
            (risk.cause, risk.hazard) = (cause, hazard);
        }
        risk
    }
}

/// The pieces that a change comes to while modules load, and the values that it has changed by then.
struct Spread<'g, 'm> {
    graph: &'g Graph<'m>,
    /// Nodes whose value may differ, still to be followed to their readers.
    pending: Vec<(Site, CauseId)>,
    changed_values: FxHashSet<Site>,
    /// In the base, the nodes that the head does not have as they are.
    removed: FxHashSet<Site>,
    risks: Risks,
    /// The state that pieces write, each with the module of its piece. It is followed once all else has been.
    writes: Vec<(Site, CauseId, ModuleId)>,
    /// Set from then on: the modules of the first writes.
    first_writers: Writers,
}

impl Spread<'_, '_> {
    fn change_value(&mut self, site: Site, cause: CauseId) {
        if self.changed_values.insert(site) {
            self.pending.push((site, cause));
        }
    }

    fn next(&mut self) -> Option<(Site, CauseId)> {
        if self.pending.is_empty() {
            let writes = std::mem::take(&mut self.writes);
            let writers = || Arc::new(writes.iter().map(|&(.., module)| module).collect());
            self.first_writers.get_or_insert_with(writers);
            writes.into_iter().for_each(|(state, cause, _)| self.change_value(state, cause));
        }
        self.pending.pop()
    }

    fn follow(&mut self, site: Site, cause: CauseId) {
        let (program, pieces) = (&self.graph.program, &self.graph.pieces[site.module.index()]);
        if let Ok(index) = pieces.binary_search_by_key(&site.node, |piece| piece.node) {
            let piece = &pieces[index];
            if !piece.is_pinned {
                let present = if piece.reads_cycle { Hazard::ReadsCycle } else { Hazard::Throws };
                let hazard = if self.removed.contains(&site) { Hazard::Lessened } else { present };
                let risk = self.risks.raise_after(self.first_writers.clone(), site.module, cause, hazard);
                risk.pieces.push(site.node);
                risk.logs |= piece.logs;
            }
            self.writes.extend(piece.written.iter().map(|&state| (state, cause, site.module)));
        } else if site.node != LocalId::INIT && may_not_compile(&program[site.module].facts) {
            // Data or markup that no longer parses fails whoever imports it.
            self.risks.raise(site.module, cause, Hazard::Throws);
        }
        let node = program.node(site);
        if let Some(parent) =
            node.parent.get().filter(|_| !matches!(node.kind, NodeKind::METHOD | NodeKind::EXPORT | NodeKind::INSTANCE))
        {
            let whole = program.node(Site { node: parent, ..site }).whole.get();
            whole.into_iter().for_each(|node| self.change_value(Site { node, ..site }, cause));
        }
    }
}

/// Keyed data is known to parse, and a stylesheet counts for all who process it.
fn may_not_compile(facts: &Facts<'_>) -> bool {
    facts.has(ModuleFlags::COMPONENT)
        || facts.has(ModuleFlags::OPAQUE) && !facts.has(ModuleFlags::KEYED | ModuleFlags::STYLESHEET)
}

/// The head's modules whose load is at risk. Code that is gone is found through its users in the base.
pub(super) fn find(graphs: &Graphs<'_>, head: &Graph<'_>, diff: &Diff, marks: &[Mark]) -> Vec<Risk> {
    let in_base = || graphs.sides.base.as_ref().map(|base| (base, find_in(base, marks, Side::Base)));
    let (mut risks, in_base) = rayon::join(|| find_in(head, marks, Side::Head), in_base);
    let program = &head.program;
    for (base, old) in in_base.into_iter().flat_map(|(base, risks)| risks.0.into_values().map(move |it| (base, it))) {
        let in_head = |module| counterpart(&base.program, module, program);
        if let Some(module) = in_head(old.module) {
            let only_after =
                old.only_after.and_then(|writers| writers.iter().copied().map(in_head).collect::<Option<_>>());
            let risk = risks.raise_after(only_after.map(Arc::new), module, old.cause, old.hazard);
            risk.logs |= old.logs;
            if old.hazard >= Hazard::Throws {
                risk.pieces.clear();
            }
        }
    }
    for &(file, cause) in &diff.doubtful_loads {
        if let Some(module) = program.module_of(file) {
            risks.raise(module, cause, Hazard::Throws).pieces.clear();
        }
    }
    for rewired in &graphs.rewired {
        let hazard = if rewired.imports_more { Hazard::ThrowsUnderMocks } else { Hazard::Lessened };
        let risk = risks.raise(rewired.module, rewired.cause, hazard);
        (risk.shields, risk.has_other_imports) = (rewired.shields.clone(), true);
    }
    let mut risks: Vec<_> = risks.0.into_values().collect();
    risks.sort_unstable_by_key(|risk| program[risk.module].module.file);
    risks
}

fn find_in(graph: &Graph<'_>, marks: &[Mark], side: Side) -> Risks {
    let program = &graph.program;
    let mut spread = Spread {
        graph,
        pending: Vec::new(),
        changed_values: FxHashSet::default(),
        removed: FxHashSet::default(),
        risks: Risks::default(),
        writes: Vec::new(),
        first_writers: None,
    };
    let mut changed_code = FxHashMap::default();
    for mark in marks.iter().filter(|mark| mark.side == side) {
        let Some(site) = program.module_of(mark.file).zip(mark.node).map(|(module, node)| Site { module, node }) else {
            continue;
        };
        changed_code.entry(site).or_insert(mark.cause);
        spread.removed.extend((side == Side::Base).then_some(site));
        if mark.is_eager {
            spread.change_value(site, mark.cause);
        }
    }
    let mut is_touched = FixedBitSet::with_capacity(program.ids().len());
    is_touched.extend(changed_code.keys().map(|site| site.module.index()));
    let pieces = || {
        program.ids().flat_map(|module| {
            graph.pieces[module.index()].iter().map(move |piece| (Site { module, node: piece.node }, piece))
        })
    };
    for (site, piece) in pieces() {
        let mut runs = piece.runs.iter().filter(|run| is_touched.contains(run.module.index()));
        runs.find_map(|run| changed_code.get(run)).into_iter().for_each(|&cause| spread.change_value(site, cause));
    }
    if !spread.pending.is_empty() {
        let readers = crate::graph::Adjacency::new(program.len(), || {
            pieces().flat_map(|(site, piece)| piece.reads.iter().map(move |&read| (program.id(read), program.id(site))))
        });
        while let Some((site, cause)) = spread.next() {
            spread.follow(site, cause);
            readers
                .of(program.id(site))
                .iter()
                .filter_map(|&reader| program.site(reader))
                .for_each(|reader| spread.change_value(reader, cause));
        }
    }
    spread.risks
}
