//! Lowers one module's facts to edges and gates.

mod classes;
mod facets;
mod references;

pub(super) use self::facets::link_facets;

use super::lookup::Entity;
use super::names::Names;
use super::program::{Facet, ModuleId, NodeId, Program, Site};
use super::{Edge, EdgeKind, StarUse};
use crate::facts::{
    ImportId, LocalId, ModuleFlags, Name, NodeFlags, NodeKind, Ref, Referent, Request, RequestKind, Usage,
};
use crate::modules::{Follow, Resolved, Timing, files_of, jsx_factories};
use crate::resolve::Target;

/// The modules of Node.js whose objects call methods of what they are given: `source.pipe(sink)`.
const CALLING_BUILTINS: [&str; 9] = ["events", "http", "http2", "https", "net", "readline", "repl", "stream", "vm"];
const TEST_PACKAGES: [&str; 7] = ["@jest/globals", "assert", "chai", "expect", "mocha", "sinon", "vitest"];

#[derive(Default)]
pub(super) struct Links {
    pub edges: Vec<(NodeId, Edge)>,
    /// Two inputs, then where they lead together.
    pub gates: Vec<(NodeId, NodeId, Edge)>,
    pub star_uses: Vec<StarUse>,
    /// The facets that an edge leads to. Only these get edges of their own.
    pub facets: Vec<(ModuleId, Facet)>,
}

impl Links {
    /// Those of all modules are held at once.
    pub(super) fn shrink_to_fit(&mut self) {
        self.edges.shrink_to_fit();
        self.gates.shrink_to_fit();
    }
}

pub(super) struct Linker<'p, 'm> {
    pub program: &'p Program<'m>,
    pub names: &'p Names<'m>,
    pub module: ModuleId,
    pub links: Links,
}

pub(super) fn link_module<'m>(program: &Program<'m>, names: &Names<'m>, module: ModuleId) -> Links {
    let facts = &program[module].facts;
    let edges = Vec::with_capacity(facts.nodes.len() + facts.refs.len() * 2 + facts.names.len() / 2);
    let mut linker = Linker { program, names, module, links: Links { edges, ..Links::default() } };
    linker.link_loads();
    facts.ids().for_each(|node| linker.link_node(node));

    linker.link_classes();
    linker.link_package_uses();
    linker.link_strings();
    linker.link_styles();
    linker.links.shrink_to_fit();
    linker.links
}

impl Linker<'_, '_> {
    fn id(&self, node: LocalId) -> NodeId {
        self.program.id(Site { module: self.module, node })
    }

    pub(super) fn edge(&mut self, from: NodeId, to: NodeId, kind: EdgeKind) {
        if from != to && self.links.edges.last() != Some(&(from, kind.to(to))) {
            self.links.edges.push((from, kind.to(to)));
        }
    }

    fn link_loads(&mut self) {
        let (program, linked) = (self.program, &self.program[self.module]);
        let init = program.init(self.module);
        for loaded in linked.module.dependencies(Follow::Static).filter_map(|file| program.module_of(file)) {
            self.edge(init, program.init(loaded), EdgeKind::Load);
        }
        for &(request, mock) in &linked.module.mocks {
            if linked.module.requests[request.index()].timing == Timing::Static {
                program.module_of(mock).into_iter().for_each(|mock| self.link_mock(init, mock));
            }
        }
    }

    /// A file in `__mocks__` stands in for code that calls it by the real module's types.
    fn link_mock(&mut self, from: NodeId, mock: ModuleId) {
        self.link_facet(from, mock, Facet::Everything, EdgeKind::Mock);
        self.open_classes_of(from, mock);
    }

    fn link_node(&mut self, id: LocalId) {
        let facts = &self.program[self.module].facts;
        let (node, from) = (facts.node(id), self.id(id));
        match (node.kind, node.parent.get().map(|parent| (self.id(parent), facts.node(parent)))) {
            (NodeKind::SINK, Some((collection, holder))) => {
                self.edge(collection, from, EdgeKind::Structure);
                holder.parent.get().into_iter().for_each(|outer| self.edge(from, self.id(outer), EdgeKind::Structure));
            }
            (NodeKind::DECORATORS, Some((class, _))) => self.edge(class, from, EdgeKind::Structure),
            (NodeKind::EXPORT | NodeKind::METHOD, _) | (_, None) => {}
            (_, Some((parent, _))) => self.edge(from, parent, EdgeKind::Structure),
        }
        if node.kind == NodeKind::WHOLE {
            for member in facts.members_of(node.parent) {
                self.link_value(from, Entity::Node(Site { module: self.module, node: member.node }), &[]);
            }
        }
        if node.kind != NodeKind::METHOD {
            self.link_static(id);
        }
        for target in facts.refs_of(id).iter().filter(|target| !target.usage.contains(Usage::IDENTITY)) {
            self.link_ref(from, target);
        }
        for name in facts.names_of(id).iter().filter_map(|&name| self.names.get(name)) {
            self.links.edges.push((from, EdgeKind::NameUse.to(name)));
        }
        if node.flags.contains(NodeFlags::USES_JSX) {
            self.link_jsx(from);
        }
    }

    /// Links what a request does besides giving a value. False if it gives none.
    fn link_request(&mut self, from: NodeId, import: ImportId) -> bool {
        let (program, linked) = (self.program, &self.program[self.module]);
        let request = linked.facts.imports[import.index()].request;
        let resolved = &linked.module.requests[request.index()];
        if resolved.timing != Timing::Lazy {
            return true;
        }
        let mocks = linked.module.mocks.iter().filter(|(mocked, _)| *mocked == request);
        mocks.filter_map(|&(_, mock)| program.module_of(mock)).for_each(|mock| self.link_mock(from, mock));
        let kind = linked.facts.requests[request.index()].kind;
        if !matches!(kind, RequestKind::MOCK | RequestKind::MOCK_FACTORY) {
            for module in files_of(&resolved.targets).filter_map(|file| program.module_of(file)) {
                self.link_facet(from, module, Facet::Late, EdgeKind::Structure);
                // Awaiting a module calls its `then`.
                let then = Name::of("then");
                if program[module].facts.member(LocalId::INIT, then).is_some() {
                    self.link_value(from, Entity::Module(module), &[then]);
                }
            }
            return true;
        }
        for mocked in files_of(&resolved.targets).filter_map(|file| program.module_of(file)) {
            self.link_facet(from, mocked, Facet::Mocked, EdgeKind::Mock);
            // An automatic mock is made by loading the real module.
            if kind == RequestKind::MOCK {
                self.edge(from, program.init(mocked), EdgeKind::Load);
            }
        }
        false
    }

    pub(super) fn link_facet(&mut self, from: NodeId, module: ModuleId, facet: Facet, kind: EdgeKind) {
        self.edge(from, self.program.facet(module, facet), kind);
        self.links.facets.push((module, facet));
    }

    fn link_jsx(&mut self, from: NodeId) {
        let (program, linked) = (self.program, &self.program[self.module]);
        for runtime in files_of(&linked.module.jsx_runtimes).filter_map(|file| program.module_of(file)) {
            for export in ["jsx", "jsxs", "jsxDEV", "Fragment"] {
                self.link_value(from, Entity::Module(runtime), &[Name::of(export)]);
            }
        }
        for factory in jsx_factories(&linked.facts, program.modules.project.emit(linked.module.file)) {
            let path: Vec<_> = factory.split('.').map(Name::of).collect();
            let import = linked.facts.imports.iter().position(|import| import.local == path[0]).map(ImportId::new);
            let referent = import
                .map(Referent::Import)
                .or_else(|| linked.facts.member(LocalId::NONE, path[0]).map(Referent::Node));
            referent.into_iter().for_each(|referent| self.link_ref(from, &Ref::new(referent, &path[1..], Usage::CALL)));
            path[1..]
                .iter()
                .filter_map(|&name| self.names.get(name))
                .for_each(|name| self.links.edges.push((from, EdgeKind::NameUse.to(name))));
        }
    }

    /// A test that uses no package has no object of one, whatever a receiver may seem to be.
    fn link_package_uses(&mut self) {
        let linked = &self.program[self.module];
        let gives_objects = |(request, resolved): (&Request, &Resolved)| {
            let name = linked.facts.text(request.specifier).trim_start_matches("node:");
            resolved.timing != Timing::Heritage
                && resolved.targets.iter().any(|target| match target {
                    Target::Builtin => CALLING_BUILTINS.contains(&name),
                    Target::Package(name) => !TEST_PACKAGES.contains(&&**name),
                    other => matches!(other, Target::Folder(_) | Target::Missing),
                })
        };
        // What a computed path loads is as unseen as a package.
        for load in &linked.module.named.unknown_loads {
            self.edge(self.id(load.node), self.names.any_package(), EdgeKind::NameUse);
        }
        let is_package: Vec<_> = linked.facts.requests.iter().zip(&linked.module.requests).map(gives_objects).collect();
        let is_used = |it: &Ref| {
            !it.usage.contains(Usage::METADATA)
                && matches!(it.referent(), Referent::Import(import) if is_package[linked.facts.imports[import.index()].request.index()])
        };
        if is_package.contains(&true) {
            for node in linked.facts.ids().filter(|&node| linked.facts.refs_of(node).iter().any(is_used)) {
                self.edge(self.id(node), self.names.any_package(), EdgeKind::NameUse);
            }
        }
    }

    fn link_strings(&mut self) {
        let (program, linked) = (self.program, &self.program[self.module]);
        for pattern in linked.facts.name_patterns {
            let (from, methods) = (self.id(pattern.node), self.names.matching(&linked.facts, pattern));
            self.links.edges.extend(methods.iter().map(|&name| (from, EdgeKind::NameUse.to(name))));
        }
        for entry in &linked.module.named.entries {
            let (from, Some(run)) = (self.id(entry.node), program.module_of(entry.file)) else { continue };
            if entry.key == Name::NONE {
                self.link_facet(from, run, Facet::Everything, EdgeKind::Path);
                // It may be given to a bundler.
                self.edge(from, self.names.styles(), EdgeKind::NameUse);
            } else {
                self.edge(from, program.init(run), EdgeKind::Path);
                self.link_value(from, Entity::Module(run), &[entry.key]);
            }
        }
    }

    /// A runner that stubs stylesheets still processes one that is imported with a query, such as `?inline`.
    fn link_styles(&mut self) {
        let (facts, init) = (&self.program[self.module].facts, self.id(LocalId::INIT));
        if facts.has(ModuleFlags::STYLESHEET) {
            self.links.gates.push((init, self.names.styles(), EdgeKind::Load.to(self.id(LocalId::new(1)))));
        }
        let has_query =
            |request: &Request| request.kind == RequestKind::GLOB || facts.text(request.specifier).contains('?');
        if facts.requests.iter().any(has_query) {
            self.edge(init, self.names.styles(), EdgeKind::NameUse);
        }
    }
}
