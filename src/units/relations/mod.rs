//! Finds the evidence that two fragments belong together, strongest first.
//!
//! Invariant: every relation follows a scope, an import or a nesting in the source. Nothing is matched by an
//! equal name alone, and nothing passes through a declaration that did not change.

mod declarations;
mod imports;
mod references;

use anyhow::Result;
use serde::Serialize;

use self::declarations::Declarations;
use super::{ChangedFile, Fragment};
use crate::basics::sides::Sides;
use crate::modules::Modules;

/// Why fragments merge, in the order in which they do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Rule {
    SameDeclaration,
    Containment,
    Reference,
    Import,
    UnknownEdits,
    LooseImports,
    SameSuite,
    SameFile,
    SameFolder,
}

#[derive(Clone, Debug)]
pub(crate) struct Relation {
    pub rule: Rule,
    /// Two fragments. For an import, that one and then its user.
    pub between: [usize; 2],
    pub evidence: String,
}

pub(super) fn find(
    modules: Sides<&Modules>,
    files: &[ChangedFile],
    fragments: &[Fragment],
    kept: &[usize],
) -> Result<Vec<Relation>> {
    let declarations = Declarations::of(files, fragments, kept);
    let mut relations = same_declarations(&declarations);
    relations.extend(containments(&declarations));
    relations.extend(references::find(modules, &declarations)?);
    relations.extend(imports::find(&declarations, kept));
    relations.retain(|relation| relation.between[0] != relation.between[1]);
    Ok(relations)
}

fn same_declarations(declarations: &Declarations<'_>) -> Vec<Relation> {
    let mut relations = Vec::new();
    for changed in declarations.changed() {
        for pair in changed.fragments.windows(2) {
            let evidence = format!("edits of {}", declarations.label(changed.sites[0]));
            relations.push(Relation { rule: Rule::SameDeclaration, between: [pair[0], pair[1]], evidence });
        }
    }
    relations
}

fn containments(declarations: &Declarations<'_>) -> Vec<Relation> {
    let contained = declarations.changed().filter_map(|inner| {
        let site = inner.sites[0];
        let mut around = declarations.outline(site).lineage(site.element).skip(1).map(|element| site.at(element));
        let (outer, fragment) = around.find_map(|outer| Some((outer, declarations.fragment_of(outer)?)))?;
        let evidence = format!("{} holds {}", declarations.label(outer), declarations.label(site));
        Some(Relation { rule: Rule::Containment, between: [fragment, inner.fragments[0]], evidence })
    });
    contained.collect()
}
