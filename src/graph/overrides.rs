//! Which classes inherit a method, where others override it.

use rustc_hash::{FxHashMap, FxHashSet};

use super::program::{ClassSite, NodeId, Program, Site};
use crate::facts::{Member, Name, NodeFlags};

#[derive(Default)]
pub(super) struct Overrides {
    /// Only of classes whose superclass is certain.
    subclasses: FxHashMap<ClassSite, Vec<ClassSite>>,
    /// The methods that some subclass hides with one of its own.
    hidden: FxHashSet<Site>,
}

impl Overrides {
    pub(super) fn of(program: &Program<'_>) -> Self {
        let mut overrides = Self::default();
        for class in program.ids().flat_map(|module| program.classes_in(module)) {
            let Some(parent) = program.superclass(class) else { continue };
            overrides.subclasses.entry(parent).or_default().push(class);
            for method in program.methods(class) {
                let inherited = program.inherited_method(class, method.name);
                overrides.hidden.extend(inherited.filter(|&it| program.hides(class.site(method.node), it)));
            }
        }
        overrides
    }
}

impl<'m> Program<'m> {
    /// The nodes for objects of the classes that have a method. `None` if no subclass hides it.
    pub(crate) fn inheritors(&self, method: Site) -> Option<Vec<NodeId>> {
        self.overrides.hidden.get(&method)?;
        let class = self.class_at(Site { node: self.node(method).parent, ..method })?;
        let keeps = |subclass: &&ClassSite| {
            let own = self.own_method(**subclass, self.node(method).name);
            // A hierarchy may be circular.
            **subclass != class && own.is_none_or(|own| !self.hides(own, method))
        };
        let (mut found, mut next) = (vec![class], 0);
        while let Some(class) = found.get(next) {
            found.extend(self.overrides.subclasses.get(class).into_iter().flatten().filter(keeps));
            next += 1;
        }
        Some(found.into_iter().map(|class| self.made(class)).collect())
    }

    /// What `super.name` is in a method of the class. A field is on no prototype.
    pub(super) fn inherited_method(&self, class: ClassSite, name: Name) -> Option<Site> {
        let methods = self.lineage(class).skip(1).filter_map(|class| self.own_method(class, name));
        { methods }.find(|&method| !self.node(method).flags.contains(NodeFlags::FIELD))
    }

    pub(super) fn methods(&self, class: ClassSite) -> &'m [Member] {
        self[class.module].facts.members_of(self.class(class).instance)
    }

    pub(super) fn own_method(&self, class: ClassSite, name: Name) -> Option<Site> {
        Some(class.site(self[class.module].facts.member(self.class(class).instance, name)?))
    }

    /// A field is set only once the superclass's constructor has run, and private or computed names may differ.
    fn hides(&self, own: Site, inherited: Site) -> bool {
        let label = |site: Site| self[site.module].facts.text(self.node(site).label);
        // Labels are compared because two names with one hash must never narrow a selection.
        label(own) == label(inherited)
            && !label(own).starts_with(['#', '['])
            && !self.node(own).flags.contains(NodeFlags::FIELD)
    }
}
