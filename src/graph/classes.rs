//! Each class's superclass, and whether it descends from something whose calls cannot be seen.

use rayon::prelude::*;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use super::lookup::Entity;
use super::program::{ClassSite, ModuleId, Program, Site};
use crate::facts::{ClassFlags, ImportId, LocalId, ModuleFlags, Name, Ref, Referent, RequestFlags, Usage};

type Path = SmallVec<[Name; 4]>;

/// No real hierarchy is this deep; one that seems so is circular.
const DEEPEST_HIERARCHY: usize = 4096;

#[derive(Clone, Default)]
pub(super) struct ClassInfo {
    /// Several where resolution leaves several targets possible.
    pub superclasses: SmallVec<[ClassSite; 1]>,
    /// True also where it is unsure.
    pub is_foreign: bool,
}

/// What a search for a type came upon.
#[derive(Default)]
struct TypeSearch {
    is_declared: bool,
    is_foreign: bool,
    passed_foreign_star: bool,
}

pub(super) fn resolve(program: &Program<'_>) -> Vec<Vec<ClassInfo>> {
    let own = |module| program.classes_in(module).map(|class| program.class_info(class)).collect();
    let mut infos: Vec<Vec<ClassInfo>> = program.par_ids().map(own).collect();
    // Modules come before what they import, so going backwards settles most chains in one round.
    loop {
        let mut has_changed = false;
        for module in (0..infos.len()).rev() {
            for class in 0..infos[module].len() {
                let is_foreign = |parent: &ClassSite| infos[parent.module.index()][parent.class.index()].is_foreign;
                if !infos[module][class].is_foreign && infos[module][class].superclasses.iter().any(is_foreign) {
                    (infos[module][class].is_foreign, has_changed) = (true, true);
                }
            }
        }
        if !has_changed {
            return infos;
        }
    }
}

impl Program<'_> {
    pub(super) fn info(&self, class: ClassSite) -> Option<&ClassInfo> {
        self[class.module].classes.get(class.class.index())
    }

    /// `None` also where it is uncertain.
    pub(super) fn superclass(&self, class: ClassSite) -> Option<ClassSite> {
        match self.info(class)?.superclasses[..] {
            [only] => Some(only),
            _ => None,
        }
    }

    /// The class, then its superclasses for as long as each is certain.
    pub(super) fn lineage(&self, class: ClassSite) -> impl Iterator<Item = ClassSite> {
        std::iter::successors(Some(class), |&class| self.superclass(class)).take(DEEPEST_HIERARCHY)
    }

    pub(super) fn has_method(&self, class: ClassSite, name: Name) -> bool {
        self.lineage(class).any(|class| self.own_method(class, name).is_some())
    }

    /// The methods that the module's classes have or inherit, sorted.
    pub(super) fn methods_in(&self, module: ModuleId) -> &[Name] {
        self[module].methods.get_or_init(|| {
            let methods =
                self.classes_in(module).flat_map(|class| self.lineage(class)).flat_map(|class| self.methods(class));
            let mut names: Vec<_> = methods.map(|method| method.name).collect();
            names.sort_unstable();
            names.dedup();
            names
        })
    }

    /// Whether the class's instances may have methods that a package gave them.
    pub(super) fn extends_package(&self, class: ClassSite) -> bool {
        let top = self.lineage(class).last().unwrap_or(class);
        self.class(top).flags.contains(ClassFlags::EXTENDS) && self.info(top).is_none_or(|info| info.is_foreign)
    }

    /// The instance nodes of the module's classes that extend a package's.
    pub(super) fn heirs_of_packages(&self, module: ModuleId) -> impl Iterator<Item = Site> {
        let is_standard =
            |class| self.lineage(class).any(|it| self.class(it).flags.contains(ClassFlags::EXTENDS_STANDARD));
        self.classes_in(module)
            .filter(move |&class| self.extends_package(class) && !is_standard(class))
            .map(|class| class.site(self.class(class).instance))
    }

    fn class_info(&self, site: ClassSite) -> ClassInfo {
        let (class, mut info) = (self.class(site), ClassInfo::default());
        if class.flags.contains(ClassFlags::EXTENDS) {
            self.origins(site.module, &class.superclass, Usage::empty(), &mut |found| match found.entity {
                Entity::Node(node)
                    if found.rest.is_empty()
                        && let Some(parent) = self.class_at(node) =>
                {
                    info.superclasses.push(parent)
                }
                _ => info.is_foreign = true,
            });
            info.is_foreign |= info.superclasses.is_empty();
        }
        let heritage = self[site.module].facts.heritage.iter();
        let mut implemented = heritage.filter(|row| row.name == Name::NONE && row.class == site.class);
        info.is_foreign = info.is_foreign || implemented.any(|row| self.is_foreign_type(site.module, &row.base));
        info
    }

    fn is_foreign_type(&self, module: ModuleId, base: &Ref) -> bool {
        let search = self.search_type(module, base, true);
        search.is_foreign || search.passed_foreign_star && !search.is_declared
    }

    pub(super) fn names_a_type(&self, module: ModuleId, import: ImportId) -> bool {
        self.search_type(module, &Ref::new(Referent::Import(import), &[], Usage::empty()), false).is_declared
    }

    /// Looks for a type through imports and re-exports, and with `deep` for all that it is built on.
    fn search_type(&self, module: ModuleId, base: &Ref, deep: bool) -> TypeSearch {
        let mut search = TypeSearch::default();
        let (mut pending, mut seen) = (Vec::new(), FxHashSet::default());
        self.enter_type(module, base.referent(), base.path(), &mut pending, &mut search);
        while let Some((module, path)) = pending.pop() {
            if path.len() > 4 || !seen.insert((module, path.clone())) {
                continue;
            }
            let (facts, mut is_here) = (&self[module].facts, false);
            // Types inside a namespace are listed by their own names.
            for row in facts.heritage.iter().filter(|row| path.contains(&row.name)) {
                is_here = true;
                let is_passed_on = matches!(row.base.referent(), Referent::Import(_));
                let is_value = facts.member(LocalId::INIT, row.name).is_some();
                search.is_declared |= deep || !is_value;
                if deep || is_passed_on {
                    let rest = if path[0] == row.name { &path[1..] } else { &[] };
                    self.enter_type(
                        module,
                        row.base.referent(),
                        &[row.base.path(), rest].concat(),
                        &mut pending,
                        &mut search,
                    );
                }
            }
            if let Some(identity) = facts.member(LocalId::INIT, path[0]).and_then(|export| facts.identity(export)) {
                is_here = true;
                search.is_declared |= deep && matches!(identity.referent(), Referent::Node(_));
                self.enter_type(module, identity.referent(), &path[1..], &mut pending, &mut search);
            }
            let requests = facts.requests.iter().zip(&self[module].module.requests);
            for (_, resolved) in requests.filter(|(request, _)| !is_here && request.flags.contains(RequestFlags::STAR))
            {
                for target in &resolved.targets {
                    match self.typed_module(self.entity_of(target)) {
                        Some(module) => pending.push((module, path.clone())),
                        None => search.passed_foreign_star = true,
                    }
                }
            }
        }
        search
    }

    fn enter_type(
        &self,
        module: ModuleId,
        referent: Referent,
        path: &[Name],
        pending: &mut Vec<(ModuleId, Path)>,
        search: &mut TypeSearch,
    ) {
        let linked = &self[module];
        let import = match referent {
            Referent::Import(import) => linked.facts.imports[import.index()],
            Referent::Global => return search.is_foreign = true,
            Referent::Node(_) => return,
        };
        let path: Path = [import.name].iter().chain(path).copied().filter(|&name| name != Name::NONE).collect();
        for target in &linked.module.requests[import.request.index()].targets {
            match self.typed_module(self.entity_of(target)) {
                Some(module) => pending.extend((!path.is_empty()).then(|| (module, path.clone()))),
                None => search.is_foreign = true,
            }
        }
    }

    /// A declaration file describes code that is not there to be read.
    fn typed_module(&self, entity: Entity) -> Option<ModuleId> {
        match entity {
            Entity::Module(module) if !self[module].facts.has(ModuleFlags::OPAQUE) => Some(module),
            _ => None,
        }
    }
}
