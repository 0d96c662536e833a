//! Follows a reference through imports, re-exports, aliases and members to what it names.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::program::{ClassSite, ModuleId, NodeId, Program, Site};
use crate::facts::{Import, ImportId, LocalId, ModuleFlags, Name, NodeKind, Ref, Referent, Usage};
use crate::modules::{Timing, files_of};
use crate::resolve::Target;
use crate::suites::Suite;

/// Only aliases that go round in a circle lengthen a path past this.
const LONGEST_PATH: usize = 8;
/// Most references end within a few steps, and need no record of where they have been.
const STEPS_BEFORE_CHECKING: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Entity {
    Node(Site),
    /// A module's namespace.
    Module(ModuleId),
    /// A package's, or otherwise not analyzed.
    Foreign,
    /// The language's or the platform's.
    Global,
    Missing,
}

/// Where a reference ends.
pub(super) struct Found<'p> {
    pub entity: Entity,
    /// The names after it, which are not tracked.
    pub rest: &'p [Name],
    /// What it was read from, and so what `this` is if it is called.
    pub holder: Option<Entity>,
}

pub(super) trait Visitor {
    /// A node that the reference depends on along its way.
    fn pass(&mut self, _node: NodeId) {}
    /// The initializer of a module that the reference itself loads: `require('./a').f` in a function.
    fn load(&mut self, initializer: NodeId) {
        self.pass(initializer);
    }
    fn star(&mut self, _barrel: ModuleId, _name: Name) {}
    fn found(&mut self, found: Found<'_>);
}

impl<F: FnMut(Found<'_>)> Visitor for F {
    fn found(&mut self, found: Found<'_>) {
        self(found);
    }
}

/// The first steps from an import, which are the same for each of its uses.
#[derive(Clone, Copy)]
pub(super) struct Binding {
    export: NodeId,
    site: Site,
}

/// What a module's `export *` declarations bring, to any depth.
#[derive(Default)]
pub(super) struct Stars {
    names: FxHashMap<Name, SmallVec<[Site; 1]>>,
    /// Those whose names are not known.
    open: Vec<Entity>,
}

/// A short list of names that grows and shrinks at its front.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Remaining {
    names: [Name; LONGEST_PATH],
    start: u8,
}

impl Remaining {
    const EMPTY: Self = Self { names: [Name::NONE; LONGEST_PATH], start: LONGEST_PATH as u8 };

    /// With no room left, the names after this one are dropped, so that it is used whole.
    fn push(&mut self, name: Name) {
        if self.start == 0 {
            *self = Self::EMPTY;
        }
        self.start -= 1;
        self.names[usize::from(self.start)] = name;
    }

    fn pop(&mut self) {
        self.names[usize::from(self.start)] = Name::NONE;
        self.start += 1;
    }
}

impl std::ops::Deref for Remaining {
    type Target = [Name];

    fn deref(&self) -> &[Name] {
        &self.names[usize::from(self.start)..]
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct State {
    entity: Entity,
    /// The names still to be read.
    path: Remaining,
    /// How many of those the code itself spells. The ones before them come from imports and aliases.
    spelled: usize,
    holder: Option<Entity>,
}

impl State {
    fn new(entity: Entity, path: &[Name]) -> Self {
        let mut state = Self { entity, path: Remaining::EMPTY, spelled: path.len(), holder: None };
        path.iter().rev().for_each(|&name| state.path.push(name));
        state
    }

    /// Moves on to `next`, which the first name of the path gives.
    fn advance(mut self, next: Site) -> Self {
        if self.path.len() <= self.spelled {
            (self.holder, self.spelled) = (Some(self.entity), self.path.len() - 1);
        }
        self.path.pop();
        Self { entity: Entity::Node(next), ..self }
    }

    fn end(&self, visitor: &mut impl Visitor) {
        visitor.found(Found { entity: self.entity, rest: &self.path, holder: self.holder });
    }
}

type Pending = SmallVec<[State; 2]>;

impl Program<'_> {
    pub(super) fn follow_ref(&self, module: ModuleId, target: &Ref, visitor: &mut impl Visitor) {
        self.follow(module, target.referent(), target.path(), visitor);
    }

    /// The same for a caller that asks only where the reference ends, and asks often.
    pub(super) fn find_ref(&self, module: ModuleId, target: &Ref, visit: &mut impl FnMut(Found<'_>)) {
        let end_of = |import: usize| {
            let mut ends = SmallVec::<[_; 1]>::new();
            self.follow(module, Referent::Import(ImportId::new(import)), &[], &mut |found: Found<'_>| {
                ends.push(if let (Entity::Node(site), []) = (found.entity, found.rest) { Some(site) } else { None });
            });
            if let [only] = ends[..] { only } else { None }
        };
        let ends =
            || self[module].import_ends.get_or_init(|| (0..self[module].facts.imports.len()).map(end_of).collect());
        match target.referent() {
            Referent::Import(import)
                if self[module].bindings[import.index()].is_none()
                    && let Some(site) = ends()[import.index()] =>
            {
                self.follow(site.module, Referent::Node(site.node), target.path(), visit)
            }
            _ => self.follow_ref(module, target, visit),
        }
    }

    /// The references of `user` that end at `target`. One that goes on into it counts as a plain read.
    pub(crate) fn uses_of(&self, target: Site, user: Site) -> Vec<Ref> {
        let mut uses = Vec::new();
        for mut reference in self[user.module].facts.refs_of(user.node).iter().copied() {
            self.follow_ref(user.module, &{ reference }, &mut |found: Found<'_>| {
                if found.entity == Entity::Node(target) {
                    if !found.rest.is_empty() {
                        reference.usage = Usage::empty();
                    }
                    uses.push(reference);
                }
            });
        }
        uses
    }

    pub(super) fn follow(&self, module: ModuleId, referent: Referent, path: &[Name], visitor: &mut impl Visitor) {
        let site = match referent {
            Referent::Node(node) => Site { module, node },
            Referent::Import(import) if let Some(binding) = self[module].bindings[import.index()] => {
                visitor.pass(binding.export);
                binding.site
            }
            _ => {
                let mut pending = Pending::new();
                let next = self.start(module, referent, State::new(Entity::Foreign, path), &mut pending, visitor);
                return self.finish(next, pending, visitor);
            }
        };
        let node = self.node(site);
        // Most references end here, and need no search.
        if !matches!(node.kind, NodeKind::EXPORT | NodeKind::ALIAS) && (path.is_empty() || node.whole == LocalId::NONE)
        {
            return visitor.found(Found { entity: Entity::Node(site), rest: path, holder: None });
        }
        self.follow_entity(Entity::Node(site), path, visitor);
    }

    /// For each of the module's imports, the declaration that its one target plainly exports under that name.
    pub(super) fn bindings(&self, module: ModuleId) -> Vec<Option<Binding>> {
        let bind = |import: &Import| {
            let resolved = &self[module].module.requests[import.request.index()];
            let [Target::File(file)] = resolved.targets[..] else { return None };
            let module =
                self.module_of(file).filter(|_| import.name != Name::NONE && resolved.timing != Timing::Lazy)?;
            let facts = &self[module].facts;
            let export = facts.member(LocalId::INIT, import.name).filter(|_| !facts.has(ModuleFlags::OPAQUE))?;
            let identity = facts.identity(export).filter(|_| facts.node(export).kind == NodeKind::EXPORT)?;
            let (Referent::Node(node), []) = (identity.referent(), identity.path()) else { return None };
            Some(Binding { export: self.id(Site { module, node: export }), site: Site { module, node } })
        };
        self[module].facts.imports.iter().map(bind).collect()
    }

    pub(super) fn follow_entity(&self, entity: Entity, path: &[Name], visitor: &mut impl Visitor) {
        self.finish(Some(State::new(entity, path)), Pending::new(), visitor);
    }

    /// Each step gives the next one. Only where there are several do the others wait in `pending`.
    fn finish(&self, mut next: Option<State>, mut pending: Pending, visitor: &mut impl Visitor) {
        let (mut steps, mut seen) = (0, FxHashSet::default());
        while let Some(state) = next.take().or_else(|| pending.pop()) {
            steps += 1;
            if steps < STEPS_BEFORE_CHECKING || seen.insert(state) {
                next = self.step(state, &mut pending, visitor);
            }
        }
    }

    fn start(
        &self,
        module: ModuleId,
        referent: Referent,
        mut state: State,
        pending: &mut Pending,
        visitor: &mut impl Visitor,
    ) -> Option<State> {
        let linked = &self[module];
        let import = match referent {
            Referent::Node(node) => return Some(State { entity: Entity::Node(Site { module, node }), ..state }),
            Referent::Global => return Some(State { entity: Entity::Global, ..state }),
            Referent::Import(import) => linked.facts.imports[import.index()],
        };
        let resolved = &linked.module.requests[import.request.index()];
        if import.name != Name::NONE {
            state.path.push(import.name);
        }
        let mut entities = resolved.distinct_targets().map(|target| self.entity_of(target)).inspect(|entity| {
            if let (Entity::Module(loaded), Timing::Lazy) = (entity, resolved.timing) {
                visitor.load(self.init(*loaded));
            }
        });
        state.entity = entities.next()?;
        let mut last = state.entity;
        entities
            .filter(|&it| std::mem::replace(&mut last, it) != it)
            .for_each(|entity| pending.push(State { entity, ..state }));
        Some(state)
    }

    pub(super) fn entity_of(&self, target: &Target) -> Entity {
        match target {
            Target::File(file) => self.module_of(*file).map_or(Entity::Foreign, Entity::Module),
            Target::Missing => Entity::Missing,
            _ => Entity::Foreign,
        }
    }

    fn step(&self, mut state: State, pending: &mut Pending, visitor: &mut impl Visitor) -> Option<State> {
        match state.entity {
            Entity::Module(module) => return self.step_into_module(module, state, pending, visitor),
            Entity::Node(site) => {
                let node = self.node(site);
                if matches!(node.kind, NodeKind::EXPORT | NodeKind::ALIAS)
                    && let Some(identity) = self[site.module].facts.identity(site.node)
                {
                    visitor.pass(self.id(site));
                    identity.path().iter().rev().for_each(|&name| state.path.push(name));
                    return self.start(site.module, identity.referent(), state, pending, visitor);
                }
                if let Some(member) =
                    state.path.first().filter(|_| node.whole != LocalId::NONE).and_then(|&name| self.member(site, name))
                {
                    if member.module != site.module || self.node(member).parent != site.node {
                        visitor.pass(self.id(site));
                    }
                    return Some(state.advance(member));
                }
            }
            Entity::Foreign | Entity::Global | Entity::Missing => {}
        }
        state.end(visitor);
        None
    }

    fn step_into_module(
        &self,
        module: ModuleId,
        mut state: State,
        pending: &mut Pending,
        visitor: &mut impl Visitor,
    ) -> Option<State> {
        let facts = &self[module].facts;
        let name = state.path.first().copied().unwrap_or_default();
        if let Some(node) = facts.member(LocalId::INIT, name).filter(|_| !facts.has(ModuleFlags::OPAQUE)) {
            return Some(state.advance(Site { module, node }));
        }
        if let Some(node) = facts.exports_object().filter(|_| name != Name::NONE || !facts.has(ModuleFlags::ESM)) {
            // The default import of CommonJS is its exports object, unless a compiler marked that.
            if name == Name::DEFAULT {
                if facts.may_be_transpiled() { state.path = Remaining::EMPTY } else { state.path.pop() }
            }
            return Some(State { entity: Entity::Node(Site { module, node }), ..state });
        }
        if name == Name::NONE {
            state.end(visitor);
            return None;
        }
        let stars = self.stars(module);
        if !stars.names.is_empty() || !stars.open.is_empty() {
            visitor.star(module, name);
        }
        match stars.names.get(&name) {
            Some(exports) => pending.extend(exports.iter().map(|&export| state.advance(export))),
            None if stars.open.is_empty() => State { entity: Entity::Missing, ..state }.end(visitor),
            None => pending.extend(stars.open.iter().map(|&entity| State { entity, ..state })),
        }
        None
    }

    fn stars(&self, barrel: ModuleId) -> &Stars {
        self[barrel].stars.get_or_init(|| {
            let mut stars = Stars::default();
            let (mut pending, mut seen) = (vec![barrel], FxHashSet::from_iter([Entity::Module(barrel)]));
            while let Some(module) = pending.pop() {
                for entity in self[module]
                    .module
                    .star_targets()
                    .map(|target| self.entity_of(target))
                    .filter(|&it| seen.insert(it))
                {
                    let Entity::Module(module) = entity else {
                        stars.open.push(entity);
                        continue;
                    };
                    let facts = &self[module].facts;
                    stars.open.extend(facts.exports_object().map(|node| Entity::Node(Site { module, node })));
                    for export in facts.members_of(LocalId::INIT).iter().filter(|export| export.name != Name::DEFAULT) {
                        stars.names.entry(export.name).or_default().push(Site { module, node: export.node });
                    }
                    pending.push(module);
                }
            }
            stars
        })
    }

    /// The paths of the modules in which a barrel finds a name.
    pub(crate) fn star_sources(&self, barrel: ModuleId, name: Name) -> Vec<&str> {
        let stars = self.stars(barrel);
        let open =
            stars.open.iter().filter_map(|entity| if let Entity::Node(site) = entity { Some(site) } else { None });
        let mut paths: Vec<_> = match stars.names.get(&name) {
            Some(exports) => exports.iter().map(|site| self.path(site.module)).collect(),
            None => open.map(|site| self.path(site.module)).collect(),
        };
        paths.sort_unstable();
        paths
    }

    /// A member of an object, a namespace or an enum, or a static member, which may be inherited.
    pub(super) fn member(&self, site: Site, name: Name) -> Option<Site> {
        let own = |site: Site| Some(Site { node: self[site.module].facts.member(site.node, name)?, ..site });
        own(site).or_else(|| {
            let mut ancestors = self.lineage(self.class_at(site)?).skip(1);
            ancestors.find_map(|class| own(Site { module: class.module, node: self.class(class).definition }))
        })
    }

    /// What a constant's value is, following the names that it was initialised from.
    /// With `through`, also what it was made by: [`Usage::NEW`], [`Usage::CALL`] or both.
    pub(super) fn origins(&self, module: ModuleId, target: &Ref, through: Usage, visit: &mut dyn FnMut(Found<'_>)) {
        let mut pending: SmallVec<[(ModuleId, Ref, bool); 2]> = SmallVec::from_iter([(module, *target, false)]);
        for _ in 0..STEPS_BEFORE_CHECKING {
            let Some((module, target, has_rest)) = pending.pop() else { return };
            self.follow_ref(module, &target, &mut |found: Found<'_>| {
                let has_rest = has_rest || !found.rest.is_empty();
                let identity = match found.entity {
                    Entity::Node(site) => self[site.module].facts.identity(site.node).map(|it| (site.module, *it)),
                    _ => None,
                };
                match identity.filter(|(_, it)| through.contains(it.usage & (Usage::NEW | Usage::CALL))) {
                    Some((module, identity)) => {
                        pending.push((module, identity, has_rest || identity.usage.contains(Usage::CALL)));
                    }
                    None if has_rest && found.rest.is_empty() => visit(Found { rest: &[Name::NONE], ..found }),
                    None => visit(found),
                }
            });
        }
    }

    /// The imported names that may fail the module's load, each with its import attributes: those that are
    /// missing or ambiguous, and those that cannot be checked.
    pub(crate) fn doubtful_imports(&self, module: ModuleId) -> Vec<(Name, u16, bool)> {
        let linked = &self[module];
        let mut doubtful = Vec::new();
        // A compiler of single files keeps `export { Type } from`. Vitest and Jest let it pass, but Node.js does not.
        let is_checked_on_load = || self.modules.project.suites().iter().any(Suite::loads_natively);
        for (index, import) in linked.facts.imports.iter().enumerate().filter(|(_, import)| import.name != Name::NONE) {
            if linked.module.requests[import.request.index()].timing != Timing::Static {
                continue;
            }
            let is_hidden = |source: ModuleId| {
                let facts = &self[source].facts;
                facts.has(ModuleFlags::LISTS_IMPORTABLE)
                    && facts.member(LocalId::NONE, import.name.as_importable()).is_none()
            };
            let sources = files_of(&linked.module.requests[import.request.index()].targets);
            let mut is_unchecked =
                import.name != Name::DEFAULT && sources.filter_map(|file| self.module_of(file)).any(is_hidden);
            let (mut sites, mut is_missing) = (SmallVec::<[Site; 2]>::new(), false);
            self.follow(
                module,
                Referent::Import(ImportId::new(index)),
                &[],
                &mut |found: Found<'_>| match found.entity {
                    Entity::Node(site)
                        if found.rest.is_empty() && !self[site.module].facts.has(ModuleFlags::OPAQUE) =>
                    {
                        sites.extend((!sites.contains(&site)).then_some(site))
                    }
                    Entity::Missing => is_missing = true,
                    Entity::Module(_) => {}
                    _ => is_unchecked = true,
                },
            );
            is_missing = is_missing
                && (import.local == Name::NONE && is_checked_on_load()
                    || !self.names_a_type(module, ImportId::new(index)));
            if is_missing || is_unchecked || sites.len() > 1 {
                doubtful.push((import.name, linked.facts.requests[import.request.index()].attributes, is_missing));
            }
        }
        doubtful
    }
}

impl ClassSite {
    pub(super) fn site(self, node: LocalId) -> Site {
        Site { module: self.module, node }
    }
}
