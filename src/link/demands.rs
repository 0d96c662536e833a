//! What a module asks of whatever loads it, besides the files that it names.
//!
//! ripple reads every dialect and finds a file by any spelling, where a runner may not: `./b` for `./b.js` fails under
//! Node.js, and `import.meta` under Jest. What a module asked before is known to work. Anything more puts its load at risk.

use rustc_hash::FxHashSet;

use crate::basics::path;
use crate::facts::{ModuleFlags, RequestKind};
use crate::graph::{ModuleId, Program};
use crate::modules::files_of;
use crate::resolve::{is_relative, split_package};

/// Syntax that some loaders refuse wherever it stands, even in a function that never runs.
const DIALECTS: [ModuleFlags; 3] = [ModuleFlags::ESM, ModuleFlags::HAS_JSX, ModuleFlags::HAS_IMPORT_META];

#[derive(PartialEq, Eq, Hash)]
pub(super) enum Demand<'m> {
    Dialect(ModuleFlags),
    Require,
    /// To find a file whose path ends in the second text, by one that ends in the first: `("", "/index.js")`.
    Completion(String, &'m str),
    /// To know the start of an alias, such as `@`, or a whole specifier that could be a package's.
    Name(&'m str),
}

pub(super) fn demands<'m>(program: &Program<'m>, module: ModuleId) -> FxHashSet<Demand<'m>> {
    let (linked, folder) = (&program[module], path::parent(program.path(module)));
    let mut all: FxHashSet<_> = DIALECTS.into_iter().filter(|&it| linked.facts.has(it)).map(Demand::Dialect).collect();
    for id in linked.module.static_requests() {
        let request = &linked.facts.requests[id.index()];
        all.extend((request.kind == RequestKind::REQUIRED).then_some(Demand::Require));
        let specifier = linked.facts.text(request.specifier);
        let Some(file) = files_of(&linked.module.requests[id.index()].targets).next() else { continue };
        all.extend(match split_package(specifier) {
            _ if is_relative(specifier) => {
                path::join(folder, specifier).and_then(|it| completion(&it, program.modules.path(file)))
            }
            Some(_) => Some(Demand::Name(specifier)),
            None => specifier.split('/').next().map(Demand::Name),
        });
    }
    all
}

/// `None` where the path is written out.
fn completion<'m>(written: &str, found: &'m str) -> Option<Demand<'m>> {
    let pairs = written.chars().zip(found.chars());
    let common = pairs.take_while(|(a, b)| a == b).map(|(it, _)| it.len_utf8()).sum();
    (written != found).then(|| Demand::Completion(written[common..].to_owned(), &found[common..]))
}
