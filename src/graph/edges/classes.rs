//! The edges and gates of classes: what comes with an instance, and what an escape opens.

use super::Linker;
use crate::facts::{ClassFlags, LocalId, Name, NodeFlags, Usage};
use crate::graph::EdgeKind;
use crate::graph::lookup::{Entity, Found};
use crate::graph::names::keys;
use crate::graph::program::{ClassSite, ModuleId, NodeId, Opening, Site};

impl Linker<'_, '_> {
    pub(super) fn link_classes(&mut self) {
        for site in self.program.classes_in(self.module) {
            self.link_class(site);
            self.link_superclasses(site);
        }
    }

    fn link_class(&mut self, site: ClassSite) {
        let (program, facts) = (self.program, &self.program[self.module].facts);
        let (class, instance) = (program.class(site), program.instance(site));
        let whole = program.whole(site.site(class.definition));
        let [methods, fields, setters, itself] = Opening::ALL.map(|opening| program.opening(site, opening, false));
        self.edge(whole, instance, EdgeKind::Structure);
        self.edge(methods, instance, EdgeKind::Structure);
        self.edge(itself, whole, EdgeKind::Structure);
        self.edge(itself, program.made(site), EdgeKind::Structure);
        for member in program.methods(site) {
            let (flags, method) = (facts.node(member.node).flags, self.id(member.node));
            match program.inheritors(site.site(member.node)) {
                Some(holders) => holders.into_iter().for_each(|holder| self.link_method(holder, member.node)),
                None => self.link_method(instance, member.node),
            }
            // Only its own class can call it, and only by name.
            if facts.is_private(member.node) {
                continue;
            }
            self.edge(methods, method, EdgeKind::Escape);
            for (opening, kind) in [(fields, NodeFlags::FIELD), (setters, NodeFlags::SETTER)] {
                if flags.contains(kind) {
                    self.edge(opening, method, EdgeKind::Escape);
                }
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
        } else if !program.methods(site).is_empty() {
            let tester = self.names.get(Name::ANY_TESTER);
            self.links.gates.extend(tester.map(|tester| (instance, tester, EdgeKind::Escape.to(methods))));
        }
        // A package's base class may read `this.constructor.tableName`.
        if is_foreign && class.flags.contains(ClassFlags::EXTENDS) {
            self.edge(instance, itself, EdgeKind::Escape);
        }
    }

    /// `holder` stands for an object that has the method.
    fn link_method(&mut self, holder: NodeId, method: LocalId) {
        let (facts, target) = (&self.program[self.module].facts, self.id(method));
        if facts.node(method).flags.contains(NodeFlags::IMPLICIT) {
            return match self.symbols_naming(method) {
                Some(symbols) => {
                    self.links.gates.extend(symbols.into_iter().map(|it| (holder, it, EdgeKind::Implicit.to(target))))
                }
                None => self.edge(holder, target, EdgeKind::Implicit),
            };
        }
        let names = keys(facts, method).into_iter().flatten().filter_map(|key| self.names.get(key));
        self.links.gates.extend(names.map(|name| (holder, name, EdgeKind::Named.to(target))));
    }

    /// Where each computed key of a class is a symbol that the repository made, only code that uses one can call them.
    fn symbols_naming(&self, method: LocalId) -> Option<Vec<NodeId>> {
        let (program, facts) = (self.program, &self.program[self.module].facts);
        let (mut symbols, mut is_unsure) = (Vec::new(), facts.node(method).name != Name::COMPUTED);
        for key in facts.refs_of(method).iter().filter(|it| it.usage.contains(Usage::KEY)) {
            program.follow_ref(self.module, key, &mut |at: Found<'_>| match (at.entity, at.rest) {
                (Entity::Node(site), []) if program.node(site).is_unique_symbol() => symbols.push(program.whole(site)),
                _ => is_unsure = true,
            });
        }
        (!is_unsure && !symbols.is_empty()).then_some(symbols)
    }

    /// `x.constructor.name` may be a static member of any class that is reached.
    pub(super) fn link_static(&mut self, id: LocalId) {
        let (program, site) = (self.program, Site { module: self.module, node: id });
        for key in keys(&program[self.module].facts, id).into_iter().flatten().filter_map(|key| self.names.get(key)) {
            let class = self.id(program.node(site).parent);
            let targets = [program.whole(site)].into_iter().chain(program.class_at(site).map(|it| program.made(it)));
            self.links.gates.extend(targets.map(|target| (class, key, EdgeKind::Named.to(target))));
        }
    }

    /// `from` has what is at `site`, which may be a class.
    pub(super) fn may_construct(&mut self, from: NodeId, site: Site) {
        if let Some(class) = self.program.class_at(site) {
            self.edge(from, self.program.made(class), EdgeKind::Reference);
        }
    }

    /// `super.name` calls a method that may be hidden from all other code. So may `super[key]`, which has no path.
    pub(super) fn link_super(&mut self, from: NodeId, instance: LocalId, path: &[Name]) {
        let program = self.program;
        let Some(class) = program.class_at(Site { module: self.module, node: instance }) else { return };
        match path.first().and_then(|&name| program.inherited_method(class, name)) {
            Some(method) => self.edge(from, program.id(method), EdgeKind::Reference),
            None => {
                program.lineage(class).skip(1).for_each(|it| self.edge(from, program.made(it), EdgeKind::Reference))
            }
        }
    }

    fn link_superclasses(&mut self, site: ClassSite) {
        let program = self.program;
        let (class, instance) = (program.class(site), program.instance(site));
        if !class.flags.contains(ClassFlags::EXTENDS) {
            return;
        }
        let whole = program.whole(site.site(class.definition));
        match program.superclass(site) {
            // A subclass has the static members of its superclass, but makes no object of that class.
            Some(parent) => {
                self.edge(whole, program.whole(parent.site(program.class(parent).definition)), EdgeKind::Reference)
            }
            None => self.link_ref(whole, &class.superclass),
        }
        let any_prototype = self.names.get(Name::ANY_PROTOTYPE);
        for &parent in program.info(site).iter().flat_map(|info| &info.superclasses) {
            self.edge(instance, program.instance(parent), EdgeKind::Structure);
            self.links
                .gates
                .extend(any_prototype.map(|name| (instance, name, EdgeKind::Structure.to(program.made(parent)))));
            // A member's decorator is handed the prototype, and can call what that hides.
            if program.superclass(site).is_none() || class.flags.contains(ClassFlags::DECORATED_MEMBERS) {
                program.lineage(parent).for_each(|it| self.edge(instance, program.made(it), EdgeKind::Structure));
            }
            for opening in Opening::ALL {
                let subclass = if opening == Opening::Itself { self.id(class.definition) } else { instance };
                let downward = [parent, site].map(|class| program.opening(class, opening, true));
                self.links.gates.push((subclass, downward[0], EdgeKind::Structure.to(downward[1])));
                if opening != Opening::Itself {
                    let [own, inherited] = [site, parent].map(|class| program.opening(class, opening, false));
                    self.edge(own, inherited, EdgeKind::Structure);
                }
            }
        }
    }

    pub(super) fn open_classes_of(&mut self, from: NodeId, module: ModuleId) {
        for class in self.program.classes_in(module) {
            self.edge(from, self.program.opening(class, Opening::Methods, false), EdgeKind::Mock);
        }
    }
}
