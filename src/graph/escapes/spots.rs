//! The places where values are kept.

use crate::facts::{FlowSource, LocalId, Name, NodeFlags, NodeKind, Place, Ref, Referent, TO_CALLBACKS, Usage};
use crate::graph::lookup::{Entity, Found};
use crate::graph::program::{ModuleId, Program, Site};

/// A [`Place`], once references are followed.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    Value(Site),
    /// The class whose instance node this is, and each subclass that is reached.
    Subclasses(Site),
    Exports(ModuleId),
    Local(ModuleId, u32),
    Argument(Site, u8),
    /// An argument of any call of a value, or with true, of any `new` of one.
    Passed(u8, bool),
    /// Of any object, as one module's code writes it, or as any does.
    Property(Name, Option<ModuleId>),
    /// Likewise.
    MethodArgument(Name, u8, Option<ModuleId>),
}

/// A spot in one word, which compares much faster: its module from 1, its kind, its position, and a number.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct SpotKey(u64);

impl SpotKey {
    const POSITION: u32 = u32::BITS;
    const KIND: u32 = Self::POSITION + 3;
    const MODULE: u32 = Self::KIND + 2;

    pub(super) fn module(self) -> Option<ModuleId> {
        ((self.0 >> Self::MODULE) as usize).checked_sub(1).map(ModuleId::new)
    }

    pub(super) fn number(self) -> u32 {
        self.0 as u32
    }

    /// The key of [`Spot::anywhere`].
    pub(super) fn anywhere(self) -> Option<Self> {
        let rest = self.0 % (1 << Self::MODULE);
        (rest != self.0 && rest >> Self::KIND >= 2).then_some(Self(rest))
    }
}

impl Spot {
    pub(super) fn key(self) -> SpotKey {
        let (kind, position, module, number): (u64, _, _, _) = match self {
            Self::Value(site) => (0, 0, Some(site.module), site.node.index() as u32),
            Self::Subclasses(site) => (0, 1, Some(site.module), site.node.index() as u32),
            Self::Exports(module) => (0, 2, Some(module), 0),
            Self::Local(module, number) => (0, 3, Some(module), number),
            Self::Argument(site, position) => (1, position, Some(site.module), site.node.index() as u32),
            Self::Passed(position, is_new) => (1, position, None, u32::from(is_new)),
            Self::Property(name, module) => (2, 0, module, name.bits()),
            Self::MethodArgument(name, position, module) => (3, position, module, name.bits()),
        };
        let module = module.map_or(0, |it| it.index() as u64 + 1) << SpotKey::MODULE;
        SpotKey(module | kind << SpotKey::KIND | u64::from(position) << SpotKey::POSITION | u64::from(number))
    }

    /// The spot of the same name in all modules.
    pub(super) fn anywhere(self) -> Option<Self> {
        match self {
            Self::Property(name, Some(_)) => Some(Self::Property(name, None)),
            Self::MethodArgument(name, position, Some(_)) => Some(Self::MethodArgument(name, position, None)),
            _ => None,
        }
    }
}

/// The name by which a node is read from any object.
pub(super) fn member_name(program: &Program<'_>, site: Site) -> Option<Name> {
    let node = program.node(site);
    let is_member = node.parent != LocalId::NONE && !matches!(node.kind, NodeKind::INSTANCE | NodeKind::WHOLE);
    is_member.then_some(node.name)
}

/// The names that a key stands for, if it is a constant or a member of an enum, whose own node spells them.
pub(super) fn names_of_key(program: &Program<'_>, module: ModuleId, key: &Ref) -> Option<Vec<Name>> {
    let (mut names, mut is_unsure) = (None, key.referent() == Referent::Global);
    let is_literal = |site: Site| {
        let node = program.node(site);
        (node.parent == LocalId::NONE || is_in_enum(program, site)) && node.is_always_primitive()
    };
    program.follow_ref(module, key, &mut |at: Found<'_>| match (at.entity, at.rest) {
        (Entity::Node(site), []) if is_literal(site) => {
            names.get_or_insert_with(Vec::new).extend(program[site.module].facts.names_of(site.node))
        }
        _ => is_unsure = true,
    });
    names.filter(|_| !is_unsure)
}

/// The nodes that get the arguments of a call of `site`. A class without a constructor passes them up.
pub(super) fn callables(program: &Program<'_>, site: Site) -> impl Iterator<Item = Site> {
    let class = program.class_at(site);
    let lineage = class.into_iter().flat_map(|class| program.lineage(class));
    lineage.map(|class| class.site(program.class(class).instance)).chain(class.is_none().then_some(site))
}

pub(super) fn spots_of(program: &Program<'_>, module: ModuleId, source: &FlowSource, visit: &mut dyn FnMut(Spot)) {
    let argument_of = |name| Spot::MethodArgument(name, source.position, Some(module));
    match (source.place, source.reference().referent()) {
        (Place::PROPERTY | Place::FIELD, _) => visit(Spot::Property(source.name, Some(module))),
        (Place::KEYED, _) => {
            let names = names_of_key(program, module, &source.reference()).unwrap_or_default();
            names.into_iter().chain([Name::COMPUTED]).for_each(|name| visit(Spot::Property(name, Some(module))));
        }
        (Place::PASSED, _) => visit(Spot::Passed(source.position, false)),
        (Place::LOCAL, _) => visit(Spot::Local(module, source.local())),
        (Place::METHOD_ARGUMENT, _) => visit(argument_of(source.name)),
        (Place::NAMESPACE, _) => program.find_ref(module, &source.reference(), &mut |found: Found<'_>| {
            if let Entity::Module(module) = found.entity {
                visit(Spot::Exports(module));
            }
        }),
        (Place::CLASS, _) => program.find_ref(module, &source.reference(), &mut |found: Found<'_>| {
            if let Entity::Node(site) = found.entity
                && program.class_at(site).is_some()
            {
                visit(Spot::Value(site));
            }
        }),
        (Place::GIVEN, Referent::Global) => visit(Spot::MethodArgument(source.name, TO_CALLBACKS, Some(module))),
        (Place::GIVEN, _) => program.origins(module, &source.reference(), Usage::NEW | Usage::CALL, &mut |found| {
            let Entity::Node(site) = found.entity else { return };
            for function in callables(program, site) {
                visit(match found.rest {
                    [] => Spot::Argument(function, TO_CALLBACKS),
                    _ => Spot::MethodArgument(source.name, TO_CALLBACKS, Some(function.module)),
                });
            }
        }),
        (Place::THIS, Referent::Node(node)) => visit(Spot::Subclasses(Site { module, node })),
        (Place::ARGUMENT, Referent::Node(node)) => {
            visit(Spot::Argument(Site { module, node }, source.position));
            member_name(program, Site { module, node }).into_iter().for_each(|name| visit(argument_of(name)));
        }
        _ => declared_spots(program, module, &source.reference(), &mut |spot| {
            visit(spot);
            if let Spot::Value(site) = spot
                && is_data_member(program, site)
            {
                visit(Spot::Property(program.node(site).name, Some(site.module)));
            }
        }),
    }
}

pub(super) fn declared_spots(program: &Program<'_>, module: ModuleId, reference: &Ref, visit: &mut dyn FnMut(Spot)) {
    program.find_ref(module, reference, &mut |found: Found<'_>| match (found.entity, found.rest.last()) {
        (Entity::Node(site), Some(&name)) => visit(Spot::Property(name, Some(site.module))),
        (Entity::Node(site), None) => visit(Spot::Value(site)),
        (Entity::Module(module), _) => visit(Spot::Exports(module)),
        (Entity::Foreign | Entity::Global | Entity::Missing, _) => {}
    });
}

/// A property or a static field, which any code that comes by its holder may assign to.
fn is_data_member(program: &Program<'_>, site: Site) -> bool {
    let node = program.node(site);
    node.kind == NodeKind::MEMBER && !node.flags.contains(NodeFlags::CALLABLE) && !is_in_enum(program, site)
}

fn is_in_enum(program: &Program<'_>, site: Site) -> bool {
    program.node(site).parent.get().is_some_and(|node| program.node(Site { node, ..site }).kind == NodeKind::ENUM)
}
