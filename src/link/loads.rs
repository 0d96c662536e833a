//! Finds modules whose loading now evaluates other effects, or the same ones in another order.

use fixedbitset::FixedBitSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::bindings::counterpart;
use crate::basics::sides::{Side, Sides};
use crate::diff::{CauseId, CauseKind, Diff, Mark};
use crate::facts::code::describers;
use crate::facts::{LocalId, ModuleFlags, RequestKind};
use crate::graph::{Graph, Linked, ModuleId, Program};
use crate::modules::{Follow, files_of};
use crate::resolve::Target;

/// A module of the head whose imports changed, though a load with nothing mocked has the same effects as before.
pub(crate) struct Rewired {
    pub module: ModuleId,
    pub cause: CauseId,
    pub imports_more: bool,
    /// The mocked modules through which it also has the effects of those imports. If `db` imports `env`, an added
    /// import of `env` changes nothing, but for a test that mocks `db`.
    pub shields: Vec<ModuleId>,
}

/// The targets of a module's calls of `vi.mock` and its kin, each with the kind of its request.
pub(crate) fn mock_requests<'m>(linked: &Linked<'m>) -> impl Iterator<Item = (RequestKind, &'m [Target])> + use<'m> {
    let requests = linked.facts.requests.iter().zip(&linked.module.requests);
    let all = requests.map(|(request, resolved)| (request.kind, &resolved.targets[..]));
    all.filter(|(kind, _)| matches!(*kind, RequestKind::MOCK | RequestKind::MOCK_FACTORY))
}

/// Something that a load evaluates.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Step<'m> {
    Module(&'m str),
    /// A package, unbuilt output or a missing file, by its specifier.
    Outside(&'m str),
}

/// What a module loads directly, in order.
fn imports<'m>(program: &Program<'m>, module: ModuleId) -> Vec<(Step<'m>, Option<ModuleId>)> {
    let linked = &program[module];
    let step = |target: &'m Target, specifier: &'m str| match target {
        Target::File(file) => Some((Step::Module(program.modules.path(*file)), program.module_of(*file))),
        Target::Builtin | Target::Raw(_) => None,
        Target::Package(name) if specifier.is_empty() => Some((Step::Outside(name), None)),
        _ => Some((Step::Outside(specifier), None)),
    };
    let mut steps: Vec<_> = linked.module.jsx_runtimes.iter().filter_map(|target| step(target, "")).collect();
    for id in linked.module.static_requests() {
        let request = &linked.facts.requests[id.index()];
        let targets =
            linked.module.requests[id.index()].targets.iter().filter(|_| request.kind != RequestKind::OPTIONAL);
        steps.extend(targets.filter_map(|target| step(target, linked.facts.text(request.specifier))));
    }
    steps
}

fn evaluation<'m>(program: &Program<'m>, start: ModuleId) -> Vec<(Step<'m>, Option<ModuleId>)> {
    evaluation_from(program, &[start], &[])
}

/// Modules evaluate depth-first, in source order, once. Those that are `mocked` do not.
fn evaluation_from<'m>(
    program: &Program<'m>,
    starts: &[ModuleId],
    mocked: &[Step<'m>],
) -> Vec<(Step<'m>, Option<ModuleId>)> {
    let (mut order, mut seen) = (Vec::new(), FxHashSet::from_iter(mocked.iter().copied()));
    let starts: Vec<_> = starts.iter().map(|&start| (Step::Module(program.path(start)), Some(start))).collect();
    let mut path = vec![(None, starts.into_iter())];
    while let Some((done, rest)) = path.last_mut() {
        match rest.find(|(step, _)| seen.insert(*step)) {
            Some(next @ (_, Some(module))) => path.push((Some(next), imports(program, module).into_iter())),
            Some(outside) => order.push(outside),
            None => {
                order.extend(*done);
                path.pop();
            }
        }
    }
    order
}

/// The modules whose place in a load matters, and the cycles in which it may decide whether the load throws.
struct Effects {
    effectful: FixedBitSet,
    in_fragile_cycle: FixedBitSet,
}

impl Effects {
    fn of(graph: &Graph<'_>) -> Self {
        let program = &graph.program;
        let empty = FixedBitSet::with_capacity(program.ids().len());
        let mut effects = Self { effectful: empty.clone(), in_fragile_cycle: empty };
        for module in program.ids() {
            let (linked, pieces) = (&program[module], &graph.pieces[module.index()]);
            let is_effect = |piece: &crate::graph::Piece| {
                piece.is_pinned || piece.state.iter().any(|state| state.module != module) || piece.reads_shared
            };
            if linked.facts.has(ModuleFlags::EFFECTFUL) || pieces.iter().any(is_effect) {
                effects.effectful.insert(module.index());
            }
            if requires_own_cycle(program, module) {
                effects.in_fragile_cycle.insert_range(linked.cycle.clone());
                effects.effectful.insert_range(linked.cycle.clone());
            }
            for piece in pieces.iter().filter(|piece| linked.cycle.len() > 1 && (piece.reads_cycle || piece.is_partial))
            {
                effects.in_fragile_cycle.insert_range(linked.cycle.clone());
                effects.effectful.insert(module.index());
                let read = piece.reads.iter().map(|read| read.module.index());
                effects.effectful.extend(read.filter(|other| linked.cycle.contains(other)));
            }
        }
        effects
    }
}

/// `require` of a module that is still loading gives the exports that it has so far, and not those that replace them.
fn requires_own_cycle(program: &Program<'_>, module: ModuleId) -> bool {
    let linked = &program[module];
    let requests = linked.facts.requests.iter().zip(&linked.module.requests);
    let required =
        requests.filter(|(it, _)| it.kind == RequestKind::REQUIRED).flat_map(|(_, it)| files_of(&it.targets));
    required.filter_map(|file| program.module_of(file)).any(|other| linked.cycle.contains(&other.index()))
}

pub(super) fn mark(
    graphs: Sides<&Graph<'_>>,
    modules: impl Iterator<Item = Sides<ModuleId>>,
    diff: &mut Diff,
) -> Vec<Rewired> {
    let (base, head) = (&graphs.base.program, &graphs.head.program);
    let steps = |side: Side, module| {
        imports(&graphs[side].program, module).into_iter().map(|(step, _)| step).collect::<Vec<_>>()
    };
    let changed: Vec<_> =
        modules.filter(|module| steps(Side::Base, module.base) != steps(Side::Head, module.head)).collect();
    if changed.is_empty() {
        return Vec::new();
    }
    let effects = Sides { base: Effects::of(graphs.base), head: Effects::of(graphs.head) };
    let paths =
        |side: Side| effects[side].effectful.ones().map(move |index| graphs[side].program.path(ModuleId::new(index)));
    // A module that gained its first effect is a change in itself, and not one of order.
    let effectful: FxHashSet<_> = paths(Side::Base).chain(paths(Side::Head)).collect();
    let mocks = head.ids().flat_map(|module| mock_requests(&head[module])).flat_map(|(_, targets)| files_of(targets));
    let mocked: FxHashSet<_> = mocks.filter_map(|file| head.module_of(file)).collect();
    let (mut compared, mut rewired, mut with_other_effects) = (FxHashSet::default(), Vec::new(), Vec::new());
    for module in changed {
        let is_fragile = Side::BOTH.iter().any(|&side| effects[side].in_fragile_cycle.contains(module[side].index()));
        // Where a cycle is entered decides its order, so each of its members is tried as the entry.
        let before = base[module.base].cycle.clone().filter_map(|index| counterpart(base, ModuleId::new(index), head));
        let mut entries =
            head[module.head].cycle.clone().map(ModuleId::new).chain(before).filter(|&it| compared.insert(it));
        // Of two `require`s of one module, only the place of the first counts among the module's own effects.
        let requires_twice = Side::BOTH.into_iter().any(|side| {
            let (steps, pieces) = (steps(side, module[side]), &graphs[side].pieces[module[side].index()]);
            let requires =
                graphs[side].program[module[side]].facts.requests.iter().any(|it| it.kind == RequestKind::REQUIRED);
            requires
                && pieces.iter().any(|piece| piece.is_pinned)
                && steps.iter().collect::<FxHashSet<_>>().len() < steps.len()
        });
        let is_local = !is_fragile && !requires_twice;
        if is_local && entries.any(|entry| differs(graphs, &Load::of(entry), &effectful, diff)) {
            with_other_effects.push(module.head);
            compared.clear();
        }
        if !is_local {
            diff.mark_declaration(
                head.modules,
                Side::Head,
                head[module.head].module.file,
                LocalId::INIT,
                CauseKind::Edited,
            );
            compared.clear();
        } else {
            let (before, after) = (steps(Side::Base, module.base), steps(Side::Head, module.head));
            // An import that adds no effect is no change in itself, and seldom comes alone.
            let path = head.path(module.head);
            let beside = diff.causes.iter().position(|cause| cause.path == path).map(CauseId::new);
            rewired.push(Rewired {
                module: module.head,
                cause: beside.unwrap_or_else(|| diff.cause(path, CauseKind::Rebound, "(imports)")),
                imports_more: after.iter().any(|step| !before.contains(step)),
                shields: shields(graphs, module, &effectful, &mocked),
            });
        }
        let is_new = |file: &crate::snapshot::FileId| {
            head.module_of(*file).is_some_and(|it| counterpart(head, it, base).is_none())
        };
        for file in head[module.head].module.dependencies(Follow::Static).filter(is_new).take(1) {
            let cause = diff.cause(head.path(module.head), CauseKind::Rebound, "(imports)");
            diff.doubtful_loads.push((file, cause));
        }
    }
    mark_loaders(graphs, &with_other_effects, &effectful, diff);
    rewired
}

/// One way in which modules come to be loaded.
struct Load<'m> {
    starts: Vec<ModuleId>,
    mocked: Vec<Step<'m>>,
    stubs_styles: bool,
}

impl Load<'_> {
    fn of(entry: ModuleId) -> Self {
        Self { starts: vec![entry], mocked: Vec::new(), stubs_styles: false }
    }
}

/// An import counts for what it adds to a load. So of the tests, and the modules that are loaded late or by a tool, those
/// are marked whose own load now has other effects.
fn mark_loaders(graphs: Sides<&Graph<'_>>, changed: &[ModuleId], effectful: &FxHashSet<&str>, diff: &mut Diff) {
    if changed.is_empty() {
        return;
    }
    let (head, modules) = (&graphs.head.program, graphs.head.program.modules);
    let (mut linked, mut imported, mut late) =
        (FixedBitSet::with_capacity(modules.snapshot().len()), FxHashSet::default(), FxHashSet::default());
    for module in head.ids().map(|it| head[it].module) {
        linked.insert(module.file.index());
        imported.extend(module.dependencies(Follow::Static));
        late.extend(module.late_dependencies());
    }
    let leading: Vec<_> =
        changed.iter().map(|&it| modules.dependents(&linked, [head[it].module.file], Follow::Static)).collect();
    for root in head.ids() {
        let file = head[root].module.file;
        let test = modules.project.test_at(file).map(|test| &modules.project[test]);
        let is_setup = || modules.project.suites().iter().any(|suite| files_of(&suite.setup).any(|it| it == file));
        let mut loads = Vec::new();
        let starts: Vec<_> = test.map_or_else(|| vec![file], |test| modules.start_files(test).collect());
        let leads = |(_, files): &(&ModuleId, &FixedBitSet)| starts.iter().any(|it| files.contains(it.index()));
        let Some((&cause, _)) = changed.iter().zip(&leading).find(leads) else { continue };
        if let Some(test) = test {
            let starts: Vec<_> = starts.iter().filter_map(|&it| head.module_of(it)).collect();
            let stubs_styles = modules.project.suites_of(test).all(|suite| suite.stubs_styles);
            let mocked = mocked_by(head, &starts);
            loads.extend((!mocked.is_empty()).then(|| Load { starts: starts.clone(), mocked, stubs_styles }));
            loads.push(Load { starts, mocked: Vec::new(), stubs_styles });
        }
        let is_unaccounted = test.is_none() && !imported.contains(&file) && !is_setup();
        loads.extend((late.contains(&file) || is_unaccounted).then(|| Load::of(root)));
        if loads.iter().any(|load| differs(graphs, load, effectful, diff)) {
            let cause = diff.cause(head.path(cause), CauseKind::Edited, &head[cause].facts.label(LocalId::INIT));
            diff.marks.push(Mark { side: Side::Head, file, node: Some(LocalId::INIT), cause, is_eager: false });
        }
    }
}

/// What the modules that load with `starts` mock.
fn mocked_by<'m>(program: &Program<'m>, starts: &[ModuleId]) -> Vec<Step<'m>> {
    let loaded = program.modules.closure(starts.iter().map(|&it| program[it].module.file), Follow::Static, &[]);
    let declarers = program.modules.each(&loaded).filter_map(|it| program.module_of(it.file));
    let targets = declarers.flat_map(|it| mock_requests(&program[it])).flat_map(|(_, targets)| files_of(targets));
    targets.map(|file| Step::Module(program.modules.path(file))).collect()
}

fn has_effect(step: &Step<'_>, effectful: &FxHashSet<&str>) -> bool {
    match step {
        Step::Module(path) => effectful.contains(path),
        Step::Outside(specifier) => !describers::loads_quietly(specifier),
    }
}

/// See [`Rewired::shields`].
fn shields(
    graphs: Sides<&Graph<'_>>,
    module: Sides<ModuleId>,
    effectful: &FxHashSet<&str>,
    mocked: &FxHashSet<ModuleId>,
) -> Vec<ModuleId> {
    let head = &graphs.head.program;
    let loaded = evaluation(head, module.head).into_iter().filter_map(|(_, it)| it);
    let mut shields: Vec<_> = loaded.filter(|it| *it != module.head && mocked.contains(it)).collect();
    if shields.is_empty() {
        return shields;
    }
    // The imports that stay at the start and at the end have not moved.
    let lists = Sides { base: imports(&graphs.base.program, module.base), head: imports(head, module.head) };
    let pairs = || lists.base.iter().zip(&lists.head);
    let start = pairs().take_while(|(old, new)| old.0 == new.0).count();
    let from_end = lists.base[start..].iter().rev().zip(lists.head[start..].iter().rev());
    let end = from_end.take_while(|(old, new)| old.0 == new.0).count();
    let mut moved = FxHashSet::default();
    for side in Side::BOTH {
        for &(step, imported) in &lists[side][start..lists[side].len() - end] {
            let below = imported.into_iter().flat_map(|it| evaluation(&graphs[side].program, it)).map(|(step, _)| step);
            moved.extend(below.chain([step]).filter(|step| has_effect(step, effectful)));
        }
    }
    shields.retain(|&shield| {
        evaluation(head, shield).iter().any(|(step, it)| *it != Some(shield) && moved.contains(step))
    });
    shields
}

/// Whether a load has other effects than before. If not, marks what now reads at another point of them.
fn differs(graphs: Sides<&Graph<'_>>, load: &Load<'_>, effectful: &FxHashSet<&str>, diff: &mut Diff) -> bool {
    let (base, head) = (&graphs.base.program, &graphs.head.program);
    let before: Vec<_> = load.starts.iter().filter_map(|&start| counterpart(head, start, base)).collect();
    if before.is_empty() {
        return false;
    }
    let mut orders = Sides {
        base: evaluation_from(base, &before, &load.mocked),
        head: evaluation_from(head, &load.starts, &load.mocked),
    };
    if load.stubs_styles {
        for (order, program) in [(&mut orders.base, base), (&mut orders.head, head)] {
            let is_stub =
                |it: ModuleId| program[it].facts.header.flags.contains(ModuleFlags::STYLESHEET | ModuleFlags::OPAQUE);
            order.retain(|(_, module)| !module.is_some_and(is_stub));
        }
    }
    let effects = |side: Side| orders[side].iter().map(|(step, _)| step).filter(|step| has_effect(step, effectful));
    if !effects(Side::Base).eq(effects(Side::Head)) {
        return true;
    }
    let places = |side: Side| {
        orders[side].iter().scan(0, |count, &(step, module)| {
            *count += usize::from(has_effect(&step, effectful));
            Some((step, module, *count))
        })
    };
    let old: FxHashMap<_, _> = places(Side::Base).map(|(step, _, count)| (step, count)).collect();
    for (_, module, _) in places(Side::Head).filter(|(step, _, count)| old.get(step).is_some_and(|old| old != count)) {
        for (module, piece) in
            module.into_iter().flat_map(|it| graphs.head.pieces[it.index()].iter().map(move |piece| (it, piece)))
        {
            if piece.reads_state {
                diff.mark_declaration(
                    head.modules,
                    Side::Head,
                    head[module].module.file,
                    piece.node,
                    CauseKind::Rebound,
                );
            }
        }
    }
    false
}
