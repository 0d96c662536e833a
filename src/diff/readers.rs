//! Marks the nodes that read a changed file or load a changed package.

use rayon::prelude::*;

use super::{CauseKind, Diff, Difference, Versions};
use crate::basics::sides::Side;
use crate::facts::LocalId;
use crate::inputs::code::{NamedFile, for_each_input};
use crate::modules::Module;
use crate::settings::package_kinds::loads_without_effects;
use crate::snapshot::FileId;

/// Each node of `modules` that uses something that differs.
pub(crate) fn readers_of(
    versions: &Versions<'_>,
    side: Side,
    modules: &[&Module],
) -> Vec<(FileId, LocalId, Difference)> {
    let own = versions.modules[side];
    let named =
        NamedFile::among(own, versions.explored[side], versions.changes.iter().filter_map(|change| change.file(side)));
    let in_module = |module: &&Module| {
        let mut found = Vec::new();
        for_each_input(own, module, &named, |user, input| {
            let differences = versions.differences(side, &input);
            for node in if differences.is_empty() { Vec::new() } else { user.nodes(module) } {
                found.extend(differences.iter().map(|difference| (module.file, node, difference.clone())));
            }
        });
        found
    };
    modules.par_iter().flat_map_iter(in_module).collect()
}

pub(super) fn mark(versions: &Versions<'_>, diff: &mut Diff) {
    for &side in diff.linked_sides() {
        let explored: Vec<_> = versions.modules[side].each(versions.explored[side]).collect();
        for (file, node, difference) in readers_of(versions, side, &explored) {
            let cause = match difference {
                Difference::File(path) => diff.cause(&path, CauseKind::File, ""),
                Difference::Package(name) => {
                    let cause = diff.cause(&name, CauseKind::Package, &name);
                    // Only its users are marked, but the new version may not load, or may lack a name.
                    if side == Side::Head
                        && loads_without_effects(&name)
                        && diff.doubtful_loads.last() != Some(&(file, cause))
                    {
                        diff.doubtful_loads.push((file, cause));
                    }
                    cause
                }
                _ => continue,
            };
            diff.mark(side, file, node, cause);
        }
    }
}
