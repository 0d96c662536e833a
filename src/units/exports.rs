//! Follows an imported name through re-exports to where it is declared, reading only the modules on the way.

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::facts::{Facts, LocalId, Name, NodeKind, Ref, Referent, RequestFlags, RequestKind, Usage};
use crate::modules::{Modules, files_of};
use crate::snapshot::FileId;
use crate::syntax::Dialect;

/// A top-level declaration.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub file: FileId,
    pub name: Name,
    /// From 0. A type has no node to give one.
    pub line: Option<u32>,
}

struct Search<'m> {
    modules: &'m Modules,
    /// The member read from the name, which picks an export if the name turns out to be a namespace.
    member: Option<Name>,
    pending: Vec<(FileId, Name)>,
    seen: FxHashSet<(FileId, Name)>,
    origins: Vec<Origin>,
}

/// What `name`, imported into `from`, is declared as. [`Name::NONE`] imports the module itself.
pub(super) fn origins(
    modules: &Modules,
    from: FileId,
    specifier: &str,
    name: Name,
    member: Option<Name>,
) -> Result<Vec<Origin>> {
    let mut search = Search { modules, member, pending: Vec::new(), seen: FxHashSet::default(), origins: Vec::new() };
    search.request(from, specifier, name);
    while let Some((file, name)) = search.pending.pop() {
        search.look_in(file, &modules.load(file)?.facts(), name);
    }
    Ok(search.origins)
}

impl Search<'_> {
    fn request(&mut self, from: FileId, specifier: &str, name: Name) {
        let targets = self.modules.project.resolve_types(from, specifier);
        let scripts = files_of(&targets).filter(|&file| Dialect::of_path(self.modules.path(file)).is_some());
        self.pending.extend(scripts.map(|file| (file, name)).filter(|&step| self.seen.insert(step)));
    }

    fn look_in(&mut self, file: FileId, facts: &Facts<'_>, wanted: Name) {
        let name = if wanted == Name::NONE { self.member.unwrap_or(Name::NONE) } else { wanted };
        let commonjs = facts.exports_object().map(|object| facts.member(object, name).unwrap_or(object));
        let value = facts.member(LocalId::INIT, name).or(commonjs.filter(|&node| node != LocalId::INIT));
        value.into_iter().for_each(|node| self.follow(file, facts, node));
        if name == Name::NONE {
            return;
        }
        // A declared type has a row with no base; its other rows say what it is built on, not what it is.
        let rows: Vec<_> = facts.heritage.iter().filter(|row| row.name == name).map(|row| row.base).collect();
        let is_declared = rows.iter().any(|base| base.referent() == Referent::Node(LocalId::INIT));
        let is_passed_on = |base: &&Ref| match base.referent() {
            Referent::Import(import) => !is_declared || facts.imports[import.index()].name == name,
            _ => false,
        };
        rows.iter().filter(is_passed_on).for_each(|base| self.follow_import(file, facts, base));
        if value.is_none() || is_declared {
            self.origins.push(Origin { file, name, line: None });
        }
        if value.is_none() && rows.is_empty() && name != Name::DEFAULT {
            let is_star = |it: &&crate::facts::Request| {
                it.flags.contains(RequestFlags::STAR) && matches!(it.kind, RequestKind::DECLARED | RequestKind::TYPES)
            };
            facts.requests.iter().filter(is_star).for_each(|star| self.request(file, facts.text(star.specifier), name));
        }
    }

    /// Passes through exports and aliases. The count of nodes bounds a circle of them.
    fn follow(&mut self, file: FileId, facts: &Facts<'_>, mut id: LocalId) {
        for _ in facts.ids() {
            let node = facts.node(id);
            if node.kind != NodeKind::EXPORT {
                self.origins.push(Origin { file, name: node.name, line: Some(node.line.saturating_sub(1)) });
            }
            let is_alias = matches!(node.kind, NodeKind::EXPORT | NodeKind::ALIAS | NodeKind::MEMBER);
            match facts.identity(id).filter(|it| is_alias && !it.usage.intersects(Usage::CALL | Usage::NEW)) {
                Some(identity) => match identity.referent() {
                    Referent::Node(next) => id = next,
                    _ => return self.follow_import(file, facts, identity),
                },
                None => return,
            }
        }
    }

    fn follow_import(&mut self, file: FileId, facts: &Facts<'_>, reference: &Ref) {
        let Referent::Import(import) = reference.referent() else { return };
        let import = &facts.imports[import.index()];
        let name = if import.name == Name::NONE { reference.path().first().copied() } else { Some(import.name) };
        self.request(file, facts.text(facts.requests[import.request.index()].specifier), name.unwrap_or(Name::NONE));
    }
}
