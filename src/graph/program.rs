//! The linked modules, and the numbering of their nodes.

use std::sync::OnceLock;

use fixedbitset::FixedBitSet;
use rayon::prelude::*;

use super::classes::{self, ClassInfo};
use super::cycles;
use super::lookup::{Binding, Stars};
use super::overrides::Overrides;
use crate::basics::ids::index_type;
use crate::facts::{self, ClassId, Facts, LocalId, Node};
use crate::modules::{Follow, Module, Modules};
use crate::snapshot::FileId;

index_type! {
    /// A module of one [`Program`]. Importers come before what they import.
    ModuleId
}
index_type! {
    /// A node of one graph. It means nothing in another: compare snapshots by path and label.
    NodeId
}

/// A node of a module's facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Site {
    pub module: ModuleId,
    pub node: LocalId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct ClassSite {
    pub module: ModuleId,
    pub class: ClassId,
}

/// The nodes that the linker adds to each module.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Facet {
    /// All that it exports.
    Surface,
    /// All that it declares, and its initializer.
    Everything,
    /// Its functions are replaced by a test, which can then see who calls them.
    Mocked,
    /// It may load while a test runs, and so after code that was not followed.
    Late,
}

const FACETS: usize = 4;

/// The ways in which a class can be used without naming what is used.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Opening {
    Methods,
    /// What copying data comes to: the fields that hold functions.
    Fields,
    /// What filling it with data comes to.
    Setters,
    /// The class as a value.
    Itself,
}

impl Opening {
    pub(super) const ALL: [Self; 4] = [Self::Methods, Self::Fields, Self::Setters, Self::Itself];
}

/// The linker adds each opening in both directions, and one node for an object of that very class.
const NODES_OF_CLASS: usize = 2 * Opening::ALL.len() + 1;

pub(crate) struct Linked<'m> {
    pub module: &'m Module,
    pub facts: Facts<'m>,
    /// The modules of its import cycle, itself included.
    pub cycle: std::ops::Range<usize>,
    first_node: usize,
    pub(super) bindings: Vec<Option<Binding>>,
    pub(super) classes: Vec<ClassInfo>,
    pub(super) stars: OnceLock<Stars>,
    /// By import, the one declaration that it ends at, if there is one.
    pub(super) import_ends: OnceLock<Vec<Option<Site>>>,
    pub(super) methods: OnceLock<Vec<facts::Name>>,
}

pub(crate) struct Program<'m> {
    pub modules: &'m Modules,
    linked: Vec<Linked<'m>>,
    by_file: Vec<Option<ModuleId>>,
    pub(super) overrides: Overrides,
    len: usize,
}

impl<'m> Program<'m> {
    pub(super) fn new(modules: &'m Modules, files: &FixedBitSet) -> Self {
        let imports = |file: usize| {
            let module = modules.get(FileId::new(file));
            module.into_iter().flat_map(|module| module.dependencies(Follow::Static)).map(FileId::index)
        };
        let mut program = Self {
            modules,
            linked: Vec::new(),
            by_file: vec![None; files.len()],
            overrides: Overrides::default(),
            len: 0,
        };
        for component in cycles::components(files.len(), files.ones(), imports).into_iter().rev() {
            let members: Vec<_> = component.into_iter().filter_map(|file| modules.get(FileId::new(file))).collect();
            let cycle = program.linked.len()..program.linked.len() + members.len();
            members.into_iter().for_each(|module| program.add(module, cycle.clone()));
        }

        let bindings: Vec<_> = program.par_ids().map(|module| program.bindings(module)).collect();
        program.linked.iter_mut().zip(bindings).for_each(|(linked, bindings)| linked.bindings = bindings);
        let classes = classes::resolve(&program);
        program.linked.iter_mut().zip(classes).for_each(|(linked, classes)| linked.classes = classes);
        program.overrides = Overrides::of(&program);
        program
    }

    fn add(&mut self, module: &'m Module, cycle: std::ops::Range<usize>) {
        let facts = module.facts();
        self.by_file[module.file.index()] = Some(ModuleId::new(self.linked.len()));
        self.linked.push(Linked {
            module,
            facts,
            cycle,
            first_node: self.len,
            bindings: Vec::new(),
            classes: Vec::new(),
            stars: OnceLock::new(),
            import_ends: OnceLock::new(),
            methods: OnceLock::new(),
        });
        self.len += facts.nodes.len() + FACETS + facts.classes.len() * NODES_OF_CLASS;
    }

    /// How many nodes the modules have, the linker's included.
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn ids(&self) -> impl ExactSizeIterator<Item = ModuleId> + use<> {
        (0..self.linked.len()).map(ModuleId::new)
    }

    /// In small batches, since a few modules take most of any stage's time.
    pub(crate) fn par_ids(&self) -> impl IndexedParallelIterator<Item = ModuleId> + use<> {
        (0..self.linked.len()).into_par_iter().with_max_len(8).map(ModuleId::new)
    }

    pub(crate) fn module_of(&self, file: FileId) -> Option<ModuleId> {
        self.by_file[file.index()]
    }

    pub(crate) fn path(&self, module: ModuleId) -> &'m str {
        self.modules.path(self[module].module.file)
    }

    pub(crate) fn node(&self, site: Site) -> &'m Node {
        self[site.module].facts.node(site.node)
    }

    pub(super) fn class(&self, site: ClassSite) -> &'m facts::Class {
        &self[site.module].facts.classes[site.class.index()]
    }

    pub(super) fn classes_in(&self, module: ModuleId) -> impl Iterator<Item = ClassSite> + use<> {
        (0..self[module].facts.classes.len()).map(move |index| ClassSite { module, class: ClassId::new(index) })
    }

    pub(super) fn class_at(&self, site: Site) -> Option<ClassSite> {
        Some(ClassSite { module: site.module, class: self[site.module].facts.class_of(site.node)? })
    }

    pub(crate) fn id(&self, site: Site) -> NodeId {
        NodeId::new(self[site.module].first_node + site.node.index())
    }

    pub(crate) fn init(&self, module: ModuleId) -> NodeId {
        self.id(Site { module, node: LocalId::INIT })
    }

    /// The node that stands for a site as a value.
    pub(super) fn whole(&self, site: Site) -> NodeId {
        self.id(Site { node: self.node(site).whole.get().unwrap_or(site.node), ..site })
    }

    pub(super) fn instance(&self, class: ClassSite) -> NodeId {
        self.id(Site { module: class.module, node: self.class(class).instance })
    }

    pub(crate) fn facet(&self, module: ModuleId, facet: Facet) -> NodeId {
        let linked = &self[module];
        NodeId::new(linked.first_node + linked.facts.nodes.len() + facet as usize)
    }

    /// With `downward`, the opening also holds for each subclass that is reached.
    pub(super) fn opening(&self, site: ClassSite, opening: Opening, downward: bool) -> NodeId {
        NodeId::new(self.made(site).index() + 1 + opening as usize * 2 + usize::from(downward))
    }

    /// Reached where there may be an object of this very class. Its instance node is reached for a subclass's too.
    pub(super) fn made(&self, site: ClassSite) -> NodeId {
        let linked = &self[site.module];
        NodeId::new(linked.first_node + linked.facts.nodes.len() + FACETS + site.class.index() * NODES_OF_CLASS)
    }

    /// The module that a node belongs to, and its place there unless the linker added it.
    pub(crate) fn locate(&self, node: NodeId) -> Option<(ModuleId, Option<LocalId>)> {
        let index = self.linked.partition_point(|linked| linked.first_node <= node.index()).checked_sub(1)?;
        let (linked, module) = (&self.linked[index], ModuleId::new(index));
        let local = node.index() - linked.first_node;
        (node.index() < self.len).then_some((module, (local < linked.facts.nodes.len()).then_some(LocalId::new(local))))
    }

    pub(crate) fn site(&self, node: NodeId) -> Option<Site> {
        let (module, node) = self.locate(node)?;
        Some(Site { module, node: node? })
    }

    /// The instances of the module's classes, each with whether its class descends from something foreign.
    pub(crate) fn heritage(&self, module: ModuleId) -> impl Iterator<Item = (LocalId, bool)> {
        let linked = &self[module];
        linked.facts.classes.iter().zip(&linked.classes).map(|(class, info)| (class.instance, info.is_foreign))
    }
}

impl<'m> std::ops::Index<ModuleId> for Program<'m> {
    type Output = Linked<'m>;

    fn index(&self, id: ModuleId) -> &Linked<'m> {
        &self.linked[id.index()]
    }
}
