//! Types that a compiler turns into code: `@Column() id: UserId` under `emitDecoratorMetadata`, and `defineProps<Props>()`.

use rustc_hash::FxHashSet;

use super::{Modules, Named, Read, files_of};
use crate::facts::{Facts, ImportId, LocalId, ModuleFlags, Name, Ref, Referent, RequestFlags, Usage};
use crate::snapshot::FileId;

/// How many files deep the types of a component's properties are followed.
const DEEPEST_PROPERTY: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Compiled {
    /// Every interface is emitted as `Object`, so only aliases matter.
    Metadata,
    /// With how many types of properties lie behind.
    Props(u32),
}

struct Search<'s> {
    modules: &'s Modules,
    named: &'s mut Named,
    node: LocalId,
    seen: FxHashSet<(FileId, Name)>,
}

/// Makes the nodes that compile a type read the files that declare it.
pub(super) fn add(modules: &Modules, file: FileId, facts: &Facts<'_>, named: &mut Named) {
    let mut search = Search { modules, named, node: LocalId::INIT, seen: FxHashSet::default() };
    if facts.has(ModuleFlags::COMPILES_TYPES) {
        search.node = LocalId::new(facts.has(ModuleFlags::COMPONENT).into());
        search.every_import(file, facts, Compiled::Props(0));
    }
    if !facts.metadata.is_empty() && modules.project.emit(file).decorator_metadata {
        for node in facts.ids() {
            search.node = node;
            search.seen.clear();
            let annotations = facts.refs_of(node).iter().filter(|it| it.usage.contains(Usage::METADATA));
            annotations.for_each(|annotation| search.reference(file, facts, annotation, Compiled::Metadata));
        }
    }
}

impl Search<'_> {
    fn every_import(&mut self, file: FileId, facts: &Facts<'_>, how: Compiled) {
        for import in (0..facts.imports.len()).map(ImportId::new) {
            self.reference(file, facts, &Ref::new(Referent::Import(import), &[], Usage::empty()), how);
        }
    }

    fn reference(&mut self, file: FileId, facts: &Facts<'_>, to: &Ref, how: Compiled) {
        if let Referent::Import(import) = to.referent() {
            let import = facts.imports[import.index()];
            let name = to.path().last().copied().unwrap_or(import.name);
            self.export(file, facts.text(facts.requests[import.request.index()].specifier), name, how);
        }
    }

    fn export(&mut self, from: FileId, specifier: &str, name: Name, how: Compiled) {
        for file in files_of(&self.modules.project.resolve_types(from, specifier)) {
            let Some(record) =
                self.seen.insert((file, name)).then(|| self.modules.consult(file, &mut self.named.consulted)).flatten()
            else {
                continue;
            };
            let facts = Facts::decode(&record);
            let rows = || facts.heritage.iter().filter(|row| row.name == name && name != Name::NONE);
            let value = facts.member(LocalId::INIT, name).and_then(|export| facts.identity(export));
            let is_declared = match how {
                Compiled::Metadata => rows().any(|row| row.base.usage.contains(Usage::METADATA)),
                Compiled::Props(_) => {
                    value.is_none() && rows().any(|row| row.base.referent() == Referent::Node(LocalId::INIT))
                }
            };
            if is_declared || self.modules.path(file).contains(".d.") {
                self.named.reads.push(Read::of_file(self.node, self.modules.path(file)));
            }
            rows().map(|row| &row.base).chain(value).for_each(|base| self.reference(file, &facts, base, how));
            match how {
                Compiled::Props(depth) if is_declared && depth < DEEPEST_PROPERTY => {
                    self.every_import(file, &facts, Compiled::Props(depth + 1))
                }
                _ if value.is_none() && rows().next().is_none() && name != Name::NONE => {
                    let stars = facts.requests.iter().filter(|request| request.flags.contains(RequestFlags::STAR));
                    stars.for_each(|star| self.export(file, facts.text(star.specifier), name, how));
                }
                _ => {}
            }
        }
    }
}
