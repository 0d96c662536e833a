//! The edges and gates of classes: what comes with an instance, and what an escape opens.

use super::Linker;
use crate::facts::{ClassFlags, ClassId, Name, NodeFlags};
use crate::graph::EdgeKind;
use crate::graph::program::{ClassSite, ModuleId, NodeId, Opening};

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
            if flags.intersects(NodeFlags::FIELD | NodeFlags::SETTER) {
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
            self.links
                .gates
                .extend(self.names.get(Name::ANY_STATIC).map(|key| (instance, key, EdgeKind::Named.to(whole))));
        }
        if is_decorated || is_foreign {
            self.edge(instance, methods, EdgeKind::Escape);
        }
        // A package's base class may read `this.constructor.tableName`.
        if is_foreign && class.flags.contains(ClassFlags::EXTENDS) {
            self.edge(instance, itself, EdgeKind::Escape);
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
}
