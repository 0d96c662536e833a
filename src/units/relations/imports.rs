//! The changed declarations that use what a changed import brings.

use rustc_hash::FxHashSet;

use super::declarations::Declarations;
use super::{Relation, Rule};
use crate::basics::sides::Side;
use crate::units::outline::{Binding, Target};
use crate::units::{ChangedFile, Fragment};

pub(super) fn find(declarations: &Declarations<'_>, kept: &[usize]) -> Vec<Relation> {
    let mut relations = Vec::new();
    for &index in kept {
        let fragment = &declarations.fragments[index];
        let file = &declarations.files[fragment.file];
        if !fragment.is_import(file) {
            continue;
        }
        let locals = changed_names(file, fragment);
        for changed in declarations.changed_in(fragment.file) {
            let used = changed.sites.iter().find_map(|&site| {
                let mut mentions = declarations.code_of(site).flat_map(|element| &element.mentions);
                mentions.find_map(|mention| {
                    let Target::Binding(binding) = mention.target else { return None };
                    let local = declarations.outline(site).bindings[binding].local.as_str();
                    let user = || declarations.fragment_at(changed, site.side, mention.line);
                    locals.contains(local).then(|| (site, local, user().unwrap_or(changed.fragments[0])))
                })
            });
            relations.extend(used.map(|(site, local, user)| Relation {
                rule: Rule::Import,
                between: [index, user],
                evidence: format!("{} uses the import of {local}", declarations.label(site)),
            }));
        }
    }
    relations
}

/// The local names that the fragment adds, removes or retargets. If it only rearranges some, those.
fn changed_names<'f>(file: &'f ChangedFile, fragment: &Fragment) -> FxHashSet<&'f str> {
    let same = |a: &Binding, b: &Binding| (&a.local, a.imported, &a.specifier) == (&b.local, b.imported, &b.specifier);
    let (mut changed, mut rearranged) = (FxHashSet::default(), FxHashSet::default());
    for (side, other) in [(Side::Head, Side::Base), (Side::Base, Side::Head)] {
        let bindings = file.outlines[side].bindings.iter().filter(|it| fragment.elements[side].contains(&it.element));
        let is_on_lines = |binding: &Binding| fragment.lines[side].contains(&binding.line);
        // Lines with no name on them hold the specifier, which all the names share.
        let has_names = bindings.clone().any(is_on_lines);
        for binding in bindings.filter(|binding| !has_names || is_on_lines(binding)) {
            let is_kept = file.outlines[other].bindings.iter().any(|it| same(it, binding));
            if is_kept { &mut rearranged } else { &mut changed }.insert(binding.local.as_str());
        }
    }
    if changed.is_empty() { rearranged } else { changed }
}
