//! The edges of one reference, which depend on what it names and on how that is used.

use super::Linker;
use crate::facts::{LocalId, Name, Node, NodeFlags, NodeKind, Ref, Referent, Usage};
use crate::graph::lookup::{Entity, Found, Visitor};
use crate::graph::program::{Facet, ModuleId, NodeId, Opening, Site};
use crate::graph::{EdgeKind, StarUse};
use crate::modules::Follow;

struct Reference<'l, 'p, 'm> {
    linker: &'l mut Linker<'p, 'm>,
    from: NodeId,
    usage: Usage,
}

fn is_plain(node: &Node) -> bool {
    node.whole == LocalId::NONE && matches!(node.kind, NodeKind::FUNCTION | NodeKind::VARIABLE)
}

impl Linker<'_, '_> {
    pub(in crate::graph) fn link_ref(&mut self, from: NodeId, target: &Ref) {
        let (program, usage) = (self.program, target.usage);
        if usage.contains(Usage::METADATA)
            && !program.modules.project.emit(program[self.module].module.file).decorator_metadata
        {
            return;
        }
        match target.referent() {
            Referent::Node(node) if usage.contains(Usage::INHERITED) => self.link_super(from, node, target.path()),
            Referent::Node(node) if usage.contains(Usage::DIRECT) => {
                self.edge(from, self.id(node), EdgeKind::Reference);
                if program[self.module].facts.node(node).kind == NodeKind::INSTANCE {
                    self.may_construct(from, Site { module: self.module, node });
                }
            }
            Referent::Node(LocalId::INIT) => self.link_facet(from, self.module, Facet::Everything, EdgeKind::Reference),
            _ if usage.contains(Usage::REPLACE) => program.origins(self.module, target, Usage::empty(), &mut |found| {
                if let Entity::Module(module) | Entity::Node(Site { module, .. }) = found.entity {
                    self.link_facet(from, module, Facet::Mocked, EdgeKind::Mock);
                    // `holder.store` may have been handed in, from a module of which this one takes only a type.
                    let linked = program[module].module.dependencies(Follow::Link).filter(|_| !found.rest.is_empty());
                    for source in linked.filter_map(|file| program.module_of(file)) {
                        self.link_facet(from, source, Facet::Mocked, EdgeKind::Mock);
                    }
                }
            }),
            // Most references are to a plain declaration of the same module.
            Referent::Node(node)
                if target.path().is_empty() && is_plain(program.node(Site { module: self.module, node })) =>
            {
                self.edge(from, self.id(node), EdgeKind::Reference)
            }
            Referent::Import(import) if !self.link_request(from, import) => {}
            _ => program.follow_ref(self.module, target, &mut Reference { linker: self, from, usage }),
        }
    }

    /// `from` reads `entity.path`, and may do anything with it.
    pub(in crate::graph) fn link_value(&mut self, from: NodeId, entity: Entity, path: &[Name]) {
        self.program.follow_entity(entity, path, &mut Reference { linker: self, from, usage: Usage::empty() });
    }
}

impl Visitor for Reference<'_, '_, '_> {
    fn pass(&mut self, node: NodeId) {
        self.linker.edge(self.from, node, EdgeKind::Reference);
    }

    fn load(&mut self, initializer: NodeId) {
        self.linker.edge(self.from, initializer, EdgeKind::Load);
    }

    fn star(&mut self, barrel: ModuleId, name: Name) {
        self.linker.links.star_uses.push(StarUse { user: self.from, barrel, name });
    }

    fn found(&mut self, found: Found<'_>) {
        let program = self.linker.program;
        // How the value is used says nothing of an object that it was only read from.
        let usage = if found.rest.is_empty() { self.usage } else { self.usage & Usage::VIA_THIS };
        let site = match found.entity {
            Entity::Node(site) => site,
            Entity::Module(module) if !usage.contains(Usage::DEFINITION) => {
                return self.linker.link_facet(self.from, module, Facet::Surface, EdgeKind::Reference);
            }
            _ => return,
        };
        let node = program.node(site);
        let target = match (program.class_at(site), found.rest) {
            // `Object.create(this.prototype)` in a static member makes an instance of whichever subclass it runs for.
            (Some(class), [Name::PROTOTYPE]) if usage.contains(Usage::VIA_THIS) => {
                program.opening(class, Opening::Itself, true)
            }
            (Some(class), [Name::PROTOTYPE]) => program.opening(class, Opening::Methods, false),
            // To delete a method lays bare the one that it hid.
            (Some(class), [Name::PROTOTYPE, ..]) => {
                program.lineage(class).for_each(|class| self.pass(program.made(class)));
                program.instance(class)
            }
            (Some(class), _)
                if usage.contains(Usage::VIA_THIS) && found.holder.is_none() && !usage.contains(Usage::DEFINITION) =>
            {
                program.opening(class, Opening::Itself, true)
            }
            (Some(class), _) if usage.contains(Usage::NEW) => program.instance(class),
            (None, [_]) if self.usage.contains(Usage::SINK) && node.flags.contains(NodeFlags::HAS_SINK) => {
                NodeId::new(program.id(site).index() + 1)
            }
            _ if usage.contains(Usage::DEFINITION) => program.id(site),
            _ if usage.contains(Usage::KEY) && node.is_unique_symbol() => program.id(site),
            _ if usage.contains(Usage::CALL) && node.kind == NodeKind::FUNCTION => program.id(site),
            _ => program.whole(site),
        };
        self.pass(target);
        if !usage.contains(Usage::DEFINITION) || usage.contains(Usage::NEW) {
            self.linker.may_construct(self.from, site);
        }
        if let Some(holder) = found.holder.filter(|_| usage.contains(Usage::CALL)) {
            self.link_receiver(site, holder);
        }
    }
}

impl Reference<'_, '_, '_> {
    /// A function that was written elsewhere may do anything with the object that it is called on.
    fn link_receiver(&mut self, callee: Site, holder: Entity) {
        let program = self.linker.program;
        let (mut uses_this, mut is_unsure) = (false, false);
        let direct = Ref::new(Referent::Node(callee.node), &[], Usage::empty());
        program.origins(callee.module, &direct, Usage::empty(), &mut |found| match found.entity {
            Entity::Node(site) if found.rest.is_empty() => {
                let node = program.node(site);
                uses_this |= node.flags.contains(NodeFlags::USES_THIS);
                let home = Site { node: node.parent, ..site };
                let is_other_holder =
                    matches!(holder, Entity::Node(it) if program.class_at(it).is_none() && it != home);
                let is_borrowed = (site != callee || is_other_holder) && node.parent != LocalId::NONE;
                is_unsure |= is_borrowed
                    || node.flags.contains(NodeFlags::REASSIGNED)
                    || !node.flags.contains(NodeFlags::CALLABLE);
            }
            _ => is_unsure = true,
        });
        match holder {
            Entity::Module(module) if uses_this => {
                self.linker.link_facet(self.from, module, Facet::Surface, EdgeKind::Reference)
            }
            Entity::Node(site) if uses_this || is_unsure => match program.class_at(site) {
                Some(class) => self.pass(program.opening(class, Opening::Itself, true)),
                None => self.pass(program.whole(site)),
            },
            _ => {}
        }
    }
}
