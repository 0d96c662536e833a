//! The places where values are kept, and what can be asked of what is there.

use crate::facts::{FlowSource, LocalId, Name, NodeKind, Place, Portion, Ref, Referent, TO_CALLBACKS, Usage};
use crate::graph::lookup::{Entity, Found};
use crate::graph::program::{ModuleId, Opening, Program, Site};

/// A [`Place`], once references are followed.
#[derive(Clone, Copy)]
pub(super) enum Spot {
    Value(Site),
    /// The class whose instance node this is, and each subclass that is reached.
    Subclasses(Site),
    Exports(ModuleId),
    Local(ModuleId, u32),
    Argument(Site, u8),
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
            Self::Property(name, module) => (2, 0, module, name.bits()),
            Self::MethodArgument(name, position, module) => (3, position, module, name.bits()),
        };
        let module = module.map_or(0, |it| it.index() as u64 + 1) << SpotKey::MODULE;
        SpotKey(module | kind << SpotKey::KIND | u64::from(position) << SpotKey::POSITION | u64::from(number))
    }

    /// The spot of the same name in all modules. That two modules mean one thing by a name is a guess.
    pub(super) fn anywhere(self) -> Option<Self> {
        match self {
            Self::Property(name, Some(_)) => Some(Self::Property(name, None)),
            Self::MethodArgument(name, position, Some(_)) => Some(Self::MethodArgument(name, position, None)),
            _ => None,
        }
    }
}

/// What unseen code does with a value.
#[derive(Clone, Copy)]
pub(super) enum Demand {
    /// Reaches its fields or its methods.
    Open(Opening),
    /// The same, for what it holds as well.
    OpenContents(Opening),
    /// Calls all that it can get to, and does the same with the results.
    Anything,
}

/// How freely flows are followed. Were every possible step taken, nearly every class of a large program would seem to
/// get everywhere.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Slack {
    /// A guess was made. Only variables, fields of `this`, and the arguments and results of functions are left.
    Spent,
    /// The arguments of methods too, within a module or on a known class.
    Methods,
    /// The properties of any object too, and one guess.
    Guess,
}

#[derive(Clone, Copy)]
pub(super) struct Query {
    pub demand: Demand,
    slack: Slack,
}

impl Query {
    pub(super) const HANDED_OVER: Self = Self { demand: Demand::Anything, slack: Slack::Guess };
    pub(super) const INDEXED: Self = Self { demand: Demand::Open(Opening::Methods), slack: Slack::Guess };
    // That these call a method at all is a guess already.
    pub(super) const UNPLACED: Self = Self { demand: Demand::Anything, slack: Slack::Methods };
    pub(super) const MAYBE_INDEXED: Self = Self { slack: Slack::Methods, ..Self::INDEXED };
    pub(super) const ENUMERATED: Self = Self { demand: Demand::Open(Opening::Fields), slack: Slack::Methods };

    /// Each has its own, below 32.
    pub(super) fn number(self) -> u32 {
        let demand = match self.demand {
            Demand::Anything => 0,
            Demand::Open(opening) => 1 + 2 * opening as u32,
            Demand::OpenContents(opening) => 2 + 2 * opening as u32,
        };
        4 * demand + self.slack as u32
    }

    pub(super) fn after_guess(self) -> Option<Self> {
        (self.slack == Slack::Guess).then_some(Self { slack: Slack::Spent, ..self })
    }

    pub(super) fn may_ask(self, spot: Spot) -> bool {
        self.slack > Slack::Spent || !matches!(spot, Spot::MethodArgument(.., Some(_)))
    }

    /// What is asked of a flow's source, when this is asked of its target.
    pub(super) fn through(self, source: &FlowSource) -> Option<Self> {
        let demand = match (self.demand, source.portion) {
            _ if source.place == Place::PROPERTY && self.slack < Slack::Guess => return None,
            (Demand::Open(_), Portion::WRAPPED) => return None,
            (Demand::Open(opening), Portion::CONTENTS) => Demand::OpenContents(opening),
            (same, _) => same,
        };
        if source.guesses == 0 { Some(Self { demand, ..self }) } else { Self { demand, ..self }.after_guess() }
    }
}

/// The name by which a node is read from any object.
pub(super) fn member_name(program: &Program<'_>, site: Site) -> Option<Name> {
    let node = program.node(site);
    let is_member = node.parent != LocalId::NONE && !matches!(node.kind, NodeKind::INSTANCE | NodeKind::WHOLE);
    is_member.then_some(node.name)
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
        (Place::LOCAL, _) => visit(Spot::Local(module, source.local())),
        (Place::METHOD_ARGUMENT, _) => visit(argument_of(source.name)),
        (Place::NAMESPACE, _) => program.follow_ref(module, &source.reference(), &mut |found: Found<'_>| {
            if let Entity::Module(module) = found.entity {
                visit(Spot::Exports(module));
            }
        }),
        (Place::CLASS, _) => program.follow_ref(module, &source.reference(), &mut |found: Found<'_>| {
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
        _ => declared_spots(program, module, &source.reference(), visit),
    }
}

pub(super) fn declared_spots(program: &Program<'_>, module: ModuleId, reference: &Ref, visit: &mut dyn FnMut(Spot)) {
    program.follow_ref(module, reference, &mut |found: Found<'_>| match (found.entity, found.rest.last()) {
        (Entity::Node(site), Some(&name)) => visit(Spot::Property(name, Some(site.module))),
        (Entity::Node(site), None) => visit(Spot::Value(site)),
        (Entity::Module(module), _) => visit(Spot::Exports(module)),
        (Entity::Foreign | Entity::Global | Entity::Missing, _) => {}
    });
}
