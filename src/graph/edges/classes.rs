//! The edges and gates of classes: what comes with an instance, and what an escape opens.

use super::Linker;
use crate::facts::{ClassFlags, ClassId, Handoff, Name, NodeFlags, Ref, Referent, Usage, inspection_by};
use crate::graph::EdgeKind;
use crate::graph::lookup::Entity;
use crate::graph::program::{ClassSite, ModuleId, NodeId, Opening};

/// Packages that compare values, and call none of their methods that a test does not name.
const ASSERTION_PACKAGES: [&str; 4] = ["assert", "assert/strict", "chai", "expect"];

impl Linker<'_, '_> {
    pub(super) fn link_classes(&mut self) {
        for index in 0..self.program[self.module].facts.classes.len() {
            let site = ClassSite { module: self.module, class: ClassId::new(index) };
            self.link_class(site);
            self.link_superclasses(site);
        }
    }

    fn link_class(&mut self, site: ClassSite) {
        let (program, facts) = (self.program, &self.program[self.module].facts);
        let (class, instance) = (program.class(site), program.instance(site));
        let whole = program.whole(site.site(class.definition));
        let [methods, fields, itself] = Opening::ALL.map(|opening| program.opening(site, opening, false));
        self.edge(whole, instance, EdgeKind::Structure);
        self.edge(methods, instance, EdgeKind::Structure);
        self.edge(itself, whole, EdgeKind::Structure);
        for member in facts.members_of(class.instance) {
            let (flags, method) = (facts.node(member.node).flags, self.id(member.node));
            if flags.contains(NodeFlags::IMPLICIT) {
                self.edge(instance, method, EdgeKind::Implicit);
            } else {
                self.edge(methods, method, EdgeKind::Escape);
            }
            if flags.contains(NodeFlags::FIELD) {
                self.edge(fields, method, EdgeKind::Escape);
            }
        }
        for opening in Opening::ALL {
            self.edge(program.opening(site, opening, true), program.opening(site, opening, false), EdgeKind::Structure);
        }
        let is_decorated = class.flags.contains(ClassFlags::DECORATED);
        if is_decorated {
            self.edge(self.id(class.definition), whole, EdgeKind::Structure);
        }
        let is_foreign = program.info(site).is_none_or(|info| info.is_foreign);
        if is_foreign && class.flags.contains(ClassFlags::STATIC_SUPER) {
            self.edge(self.id(class.definition), program.opening(site, Opening::Itself, true), EdgeKind::Escape);
        }
        if !facts.members_of(class.definition).is_empty() {
            self.links.gates.extend(
                self.names.get(Name::CONSTRUCTOR.as_indexed()).map(|key| (instance, key, EdgeKind::Named.to(whole))),
            );
        }
        if is_decorated || is_foreign {
            self.edge(instance, methods, EdgeKind::Escape);
        }
    }

    fn link_superclasses(&mut self, site: ClassSite) {
        let program = self.program;
        let (class, instance) = (program.class(site), program.instance(site));
        if !class.flags.contains(ClassFlags::EXTENDS) {
            return;
        }
        self.link_ref(program.whole(site.site(class.definition)), &class.superclass);
        for &parent in program.info(site).iter().flat_map(|info| &info.superclasses) {
            self.edge(instance, program.instance(parent), EdgeKind::Structure);
            for opening in Opening::ALL {
                let subclass = if opening == Opening::Itself { self.id(class.definition) } else { instance };
                let downward = [parent, site].map(|class| program.opening(class, opening, true));
                self.links.gates.push((subclass, downward[0], EdgeKind::Structure.to(downward[1])));
                self.edge(
                    program.opening(site, opening, false),
                    program.opening(parent, opening, false),
                    EdgeKind::Structure,
                );
            }
        }
    }

    pub(super) fn open_classes_of(&mut self, from: NodeId, module: ModuleId) {
        for class in (0..self.program[module].facts.classes.len()).map(ClassId::new) {
            self.edge(from, self.program.opening(ClassSite { module, class }, Opening::Methods, false), EdgeKind::Mock);
        }
    }

    /// Opens the class that `value` is, or is an instance of.
    pub(super) fn link_escape(&mut self, from: NodeId, value: &Ref, usage: Usage) {
        let program = self.program;
        program.origins(self.module, value, Usage::NEW, &mut |found| {
            let Entity::Node(node) = found.entity else { return };
            let Some(class) = program.class_at(node).filter(|_| found.rest.is_empty()) else { return };
            let opening = if usage.contains(Usage::ESCAPE) { Opening::Methods } else { Opening::Fields };
            self.edge(from, program.opening(class, opening, value.usage.contains(Usage::VIA_THIS)), EdgeKind::Escape);
        });
    }

    pub(super) fn link_handoffs(&mut self) {
        let program = self.program;
        for held in program[self.module].facts.held_instances {
            let (holder, key) = (self.id(held.node), self.names.get(held.field.as_indexed()));
            program.origins(self.module, &held.class, Usage::empty(), &mut |found| {
                if let (Entity::Node(node), Some(key)) = (found.entity, key) {
                    self.links.gates.extend(program.class_at(node).map(|class| {
                        (holder, key, EdgeKind::Escape.to(program.opening(class, Opening::Methods, false)))
                    }));
                }
            });
        }
        for handoff in self.program[self.module].facts.handoffs {
            let usage = self.inspection(handoff);
            if !usage.is_empty() {
                self.link_escape(self.id(handoff.node), &handoff.value, usage);
            }
        }
    }

    /// What the callee may do to the value that it is handed.
    fn inspection(&self, handoff: &Handoff) -> Usage {
        let (program, facts) = (self.program, &self.program[self.module].facts);
        let by_name = inspection_by(self.names.reflects(handoff.method), handoff.position as u8);
        match handoff.callee.referent() {
            Referent::Global => return by_name,
            Referent::Import(import) => {
                let specifier = facts.text(facts.requests[facts.imports[import.index()].request.index()].specifier);
                if ASSERTION_PACKAGES.contains(&specifier.trim_start_matches("node:")) {
                    return Usage::empty();
                }
            }
            Referent::Node(_) => {}
        }
        let mut usage = Usage::empty();
        program.origins(self.module, &handoff.callee, Usage::NEW | Usage::CALL, &mut |found| {
            usage |= match found.entity {
                Entity::Node(site) if found.rest.is_empty() && !handoff.callee.usage.contains(Usage::CALL) => {
                    let function =
                        program.class_at(site).map_or(site, |class| class.site(program.class(class).instance));
                    inspection_by(program.node(function).reflects, handoff.position as u8)
                }
                Entity::Node(_) | Entity::Module(_) => by_name,
                Entity::Foreign | Entity::Missing => Usage::ESCAPE,
            };
        });
        usage
    }
}
