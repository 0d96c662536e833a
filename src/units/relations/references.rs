//! References from one changed declaration to another, within a file or through imports.

use anyhow::Result;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::{Changed, Declarations, Site};
use super::{Relation, Rule};
use crate::basics::sides::{Side, Sides};
use crate::facts::Name;
use crate::modules::{Modules, files_of};
use crate::snapshot::FileId;
use crate::units::exports::{Origin, origins};
use crate::units::outline::{Binding, Kind, Mention, Target};

/// Where a bound allows only some merges, code goes before its tests, then changed lines and values go first.
type Weakness = (bool, bool, bool);

struct Resolver<'a> {
    modules: &'a Modules,
    declarations: &'a Declarations<'a>,
    /// The files that have changed declarations, by their ids on this side.
    targets: &'a FxHashMap<FileId, usize>,
    file: usize,
    side: Side,
    /// By binding and member.
    imported: FxHashMap<(usize, Option<Name>), Vec<Site>>,
}

pub(super) fn find(modules: Sides<&Modules>, declarations: &Declarations<'_>) -> Result<Vec<Relation>> {
    let mut found = Vec::new();
    for side in Side::BOTH {
        let files =
            declarations.files.iter().enumerate().filter(|(it, _)| declarations.changed_in(*it).next().is_some());
        let files: Vec<_> = files.filter_map(|(index, file)| Some((file.versions[side].as_ref()?.id, index))).collect();
        let (modules, targets) = (modules[side], &files.iter().copied().collect());
        let by_file = files.par_iter().map(|&(_, file)| {
            Resolver { modules, declarations, targets, file, side, imported: FxHashMap::default() }.references()
        });
        found.extend(by_file.collect::<Result<Vec<_>>>()?.into_iter().flatten());
    }
    found.sort_by_key(|(weakness, _)| *weakness);
    let mut seen = FxHashSet::default();
    Ok(found.into_iter().map(|(_, relation)| relation).filter(|relation| seen.insert(relation.between)).collect())
}

impl Resolver<'_> {
    fn references(mut self) -> Result<Vec<(Weakness, Relation)>> {
        let (declarations, side, mut found) = (self.declarations, self.side, Vec::new());
        for changed in declarations.changed_in(self.file) {
            for &site in changed.sites.iter().filter(|site| site.side == side) {
                self.references_of(changed, site, &mut found)?;
            }
        }
        Ok(found)
    }

    fn references_of(&mut self, changed: &Changed, site: Site, found: &mut Vec<(Weakness, Relation)>) -> Result<()> {
        let declarations = self.declarations;
        if self.is_carried_over(site) {
            return Ok(());
        }
        let properties: FxHashSet<_> = declarations.code_of(site).flat_map(|it| &it.properties).collect();
        let mut seen = FxHashSet::default();
        for mention in declarations.code_of(site).flat_map(|element| &element.mentions) {
            let edit = declarations.fragment_at(changed, self.side, mention.line);
            if !seen.insert((edit, mention.target, mention.member, mention.is_member_only)) {
                continue;
            }
            for named in self.resolve(site, mention)? {
                // A member needs both: a reference to what holds it, and a use of its name.
                let is_used = |member: &Site| {
                    let name = Name::of(&declarations.element(*member).name);
                    mention.member == Some(name)
                        || (!mention.is_member_only && name != Name::CONSTRUCTOR && properties.contains(&name))
                };
                let holder = declarations.element(named);
                let has_members = matches!(holder.kind, Kind::Class | Kind::Namespace) || mention.is_member_only;
                let members = holder.children.iter().filter(|_| has_members).map(|&member| named.at(member));
                // What a function runs includes the functions inside it.
                let inner = Self::inside(declarations, named).filter(|_| !has_members);
                let used =
                    members.filter(is_used).flat_map(|it| [it].into_iter().chain(Self::inside(declarations, it)));
                for target in (!mention.is_member_only).then_some(named).into_iter().chain(inner).chain(used) {
                    let Some(fragment) = declarations.fragment_of(target) else { continue };
                    let between = [edit.unwrap_or(changed.fragments[0]), fragment];
                    let evidence = format!("{} refers to {}", declarations.label(site), declarations.label(target));
                    let is_tagged = !declarations.files[self.file].tags.is_empty();
                    let weakness = (is_tagged, edit.is_none(), declarations.element(target).kind == Kind::Type);
                    found.push((weakness, Relation { rule: Rule::Reference, between, evidence }));
                }
            }
        }
        Ok(())
    }

    /// The elements inside one, at any depth. They follow it in the outline.
    fn inside(declarations: &Declarations<'_>, site: Site) -> impl Iterator<Item = Site> {
        let rest = declarations.outline(site).elements.iter().enumerate().skip(site.element + 1);
        rest.take_while(move |(_, it)| it.parent >= Some(site.element)).map(move |(index, _)| site.at(index))
    }

    /// A name that stays in a list of exports is touched only because it shares a line with one that changed.
    fn is_carried_over(&self, site: Site) -> bool {
        let outlines = &self.declarations.files[site.file].outlines;
        let other = if site.side == Side::Head { Side::Base } else { Side::Head };
        let name = |side: Side, index: usize| {
            let element = &outlines[side].elements[index];
            Some((&element.name, &outlines[side].elements[element.parent?].name))
                .filter(|_| element.kind == Kind::Export)
        };
        name(site.side, site.element)
            .is_some_and(|own| (0..outlines[other].elements.len()).any(|index| name(other, index) == Some(own)))
    }

    fn resolve(&mut self, from: Site, mention: &Mention) -> Result<Vec<Site>> {
        let index = match mention.target {
            Target::Element(element) => return Ok(vec![from.at(element)]),
            // With one file to look at, imports lead to nothing that changed.
            Target::Binding(_) if self.targets.len() == 1 => return Ok(Vec::new()),
            Target::Binding(index) => index,
        };
        if let Some(sites) = self.imported.get(&(index, mention.member)) {
            return Ok(sites.clone());
        }
        let sites = self.follow(&self.declarations.outline(from).bindings[index], mention.member)?;
        self.imported.insert((index, mention.member), sites.clone());
        Ok(sites)
    }

    fn follow(&self, binding: &Binding, member: Option<Name>) -> Result<Vec<Site>> {
        let (files, side) = (self.declarations.files, self.side);
        let Some(from) = files[self.file].versions[side].as_ref().map(|it| it.id) else { return Ok(Vec::new()) };
        if binding.local == "*" {
            // `export *` of a file that comes or goes with it refers to all that the file declares.
            let targets = self.modules.project.resolve_types(from, &binding.specifier);
            let changed = files_of(&targets).filter_map(|id| self.targets.get(&id).copied());
            let whole = changed.filter(|&it| files[it].versions.base.is_none() || files[it].versions.head.is_none());
            let top_level = |file: usize| {
                files[file].outlines[side].top_level.iter().map(move |&element| Site { file, side, element })
            };
            return Ok(whole.flat_map(top_level).collect());
        }
        let origins = origins(self.modules, from, &binding.specifier, binding.imported, member)?;
        Ok(origins.into_iter().flat_map(|origin| self.sites_of(origin)).collect())
    }

    fn sites_of(&self, origin: Origin) -> Vec<Site> {
        let Some(&file) = self.targets.get(&origin.file) else { return Vec::new() };
        let outline = &self.declarations.files[file].outlines[self.side];
        let is_named = |&index: &usize| {
            let element = &outline.elements[index];
            element.kind.is_named() && Name::of(&element.name) == origin.name
        };
        let mut elements: Vec<_> = match origin.line {
            Some(line) => outline.holding(&outline.top_level, line).collect(),
            None => outline.top_level.iter().copied().filter(is_named).collect(),
        };
        if elements.iter().any(is_named) {
            elements.retain(is_named);
        }
        elements.into_iter().map(|element| Site { file, side: self.side, element }).collect()
    }
}
