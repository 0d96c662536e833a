//! Load-time code is taken to call the functions that objects were made with. That holds only until code that is not
//! followed has run, which may replace them under any name that it has for the object.

use super::{Piece, entries_of};
use crate::facts::{Name, RequestKind};
use crate::graph::EdgeKind;
use crate::graph::edges::Links;
use crate::graph::names::Names;
use crate::graph::program::{Facet, ModuleId, Program, Site};

/// Makes such a piece count for the tests that load it after that code, and that use the object.
pub(super) fn link(
    program: &Program<'_>,
    names: &Names<'_>,
    pieces: &[Vec<Piece>],
    facets: &[(ModuleId, Facet)],
    links: &mut Links,
) {
    let mut is_late = vec![false; pieces.len()];
    facets.iter().filter(|(_, facet)| *facet == Facet::Late).for_each(|(module, _)| is_late[module.index()] = true);
    let mut has_spy = false;
    for (module, pieces) in program.ids().zip(pieces) {
        if pieces.iter().any(|piece| spies_before_loads(program, module, piece)) {
            links.edges.push((program.init(module), EdgeKind::NameUse.to(names.early_spy())));
            has_spy = true;
        }
    }
    for (module, pieces) in program.ids().zip(pieces).filter(|(module, _)| has_spy || is_late[module.index()]) {
        let (late, count) = (program.facet(module, Facet::Late), links.gates.len());
        for piece in pieces.iter().filter(|piece| !piece.is_pinned) {
            for entry in entries_of(program, Site { module, node: piece.node }) {
                let gate = |&state| (late, program.id(state), EdgeKind::Replaced.to(entry));
                links.gates.extend(piece.replaceable.iter().map(gate));
            }
        }
        if has_spy && links.gates.len() > count {
            links.gates.push((program.init(module), names.early_spy(), EdgeKind::Structure.to(late)));
        }
    }
}

/// Whether the piece may set a spy on an object that cannot be placed, while other modules are still to load.
fn spies_before_loads(program: &Program<'_>, module: ModuleId, piece: &Piece) -> bool {
    let linked = &program[module];
    let spies = |site: &Site| program[site.module].facts.names_of(site.node).binary_search(&Name::ANY_SPY).is_ok();
    let is_before_loads = || {
        let mut required = linked.facts.requests.iter().filter(|request| request.kind == RequestKind::REQUIRED);
        program.modules.project.test_at(linked.module.file).is_none()
            || required.any(|request| request.line >= linked.facts.node(piece.node).line)
    };
    piece.is_pinned && piece.runs.iter().chain([&Site { module, node: piece.node }]).any(spies) && is_before_loads()
}
