//! The edges of a module as a whole, made only for the modules that are used so.

use rustc_hash::FxHashSet;

use super::{Linker, Links};
use crate::facts::{LocalId, ModuleFlags, RequestFlags};
use crate::graph::EdgeKind;
use crate::graph::lookup::Entity;
use crate::graph::names::Names;
use crate::graph::program::{Facet, ModuleId, Program, Site};
use crate::modules::{Follow, Timing, files_of};

/// Links the facets that `others` lead to, and those that these lead to. The result lists them all.
pub(in crate::graph) fn link_facets<'m>(program: &Program<'m>, names: &Names<'m>, others: &[Links]) -> Links {
    let mut linker = Linker { program, names, module: ModuleId::new(0), links: Links::default() };
    linker.links.facets.extend(others.iter().flat_map(|links| &links.facets));
    let (mut done, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((module, facet)) = linker.links.facets.pop() {
        if seen.insert((module, facet)) {
            done.push((module, facet));
            linker.module = module;
            match facet {
                Facet::Surface => linker.link_surface(),
                Facet::Everything => linker.link_everything(),
                Facet::Mocked => linker.link_mocked_sources(),
                Facet::Late => linker.link_late_imports(),
            }
        }
    }
    Links { facets: done, ..linker.links }
}

impl Linker<'_, '_> {
    fn link_surface(&mut self) {
        let (program, module) = (self.program, self.module);
        let (facts, surface) = (&program[module].facts, program.facet(module, Facet::Surface));
        for node in facts.members_of(LocalId::INIT).iter().map(|export| export.node).chain(facts.exports_object()) {
            self.link_value(surface, Entity::Node(Site { module, node }), &[]);
        }
        for target in program[module].module.star_targets() {
            if let Entity::Module(source) = program.entity_of(target) {
                self.link_facet(surface, source, Facet::Surface, EdgeKind::Reference);
            }
        }
    }

    fn link_everything(&mut self) {
        let (program, module) = (self.program, self.module);
        let (facts, everything) = (&program[module].facts, program.facet(module, Facet::Everything));
        self.link_facet(everything, module, Facet::Surface, EdgeKind::Structure);
        self.edge(everything, program.init(module), EdgeKind::Load);
        for node in
            facts.ids().filter(|&node| facts.node(node).parent == LocalId::NONE && !facts.has(ModuleFlags::OPAQUE))
        {
            self.link_value(everything, Entity::Node(Site { module, node }), &[]);
        }
    }

    fn link_late_imports(&mut self) {
        let (program, late) = (self.program, self.program.facet(self.module, Facet::Late));
        for loaded in program[self.module].module.dependencies(Follow::Static).filter_map(|it| program.module_of(it)) {
            self.link_facet(late, loaded, Facet::Late, EdgeKind::Structure);
        }
    }

    /// Mocking a module also replaces the functions that it passes on.
    fn link_mocked_sources(&mut self) {
        let (program, linked) = (self.program, &self.program[self.module]);
        let requests = linked.facts.requests.iter().zip(&linked.module.requests);
        let passed_on = requests.filter(|(request, resolved)| {
            request.flags.contains(RequestFlags::HERITAGE) && resolved.timing != Timing::Heritage
        });
        for source in passed_on.flat_map(|(_, it)| files_of(&it.targets)).filter_map(|file| program.module_of(file)) {
            self.link_facet(program.facet(self.module, Facet::Mocked), source, Facet::Mocked, EdgeKind::Mock);
        }
    }
}
