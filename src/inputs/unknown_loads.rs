//! Code that loads or starts a computed path depends on what its callers pass. Where that is not known either, it may
//! run anything in its workspace, in that of the test that reaches it, and in all that those declare.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::tool_scripts::{Role, used_by};
use super::{Audience, Dependencies, Input, InputKind, tested_files, tests_leading_to};
use crate::basics::path;
use crate::facts::{NodeKind, Usage};
use crate::graph::walk::reaching;
use crate::graph::{EdgeKind, Graph, NodeId, Site, Start};
use crate::modules::{Follow, Modules, Named, OpenLoad, ReachedLoad};
use crate::resolve::WorkspaceId;
use crate::suites::TestSet;

/// Through how many functions an argument is followed.
const MOST_CALLS: usize = 4;

impl<'m> Dependencies<'m> {
    pub(super) fn add_unknown_loads(&mut self, modules: &'m Modules) -> Result<()> {
        let loads = reached_loads(modules)?;
        for (load, passed) in loads.iter().filter_map(|load| Some((load, load.passed.as_ref()?))) {
            let used = used_by(modules, passed.entries.iter().map(|entry| (entry.file, Role::Program)))?;
            let (folder, tests) =
                (path::parent(modules.path(load.file)), Audience::Tests(Arc::new(load.tests.clone())));
            let packages = passed.packages.iter().map(|(_, name)| Input::Package { folder, name: (&**name).into() });
            for input in used.inputs.into_iter().chain(packages).chain(passed.reads.iter().map(Input::Read)) {
                self.add(InputKind::PassedToLoad, input, tests.clone());
            }
        }
        let workspaces = modules.project.workspaces();
        let (mut by_owner, mut loaders) = (BTreeMap::<_, TestSet>::new(), TestSet::default());
        for load in loads.iter().filter(|load| load.passed.is_none()) {
            by_owner.entry(workspaces.of(modules.path(load.file))).or_default().add_all(&load.tests);
            loaders.add_all(&load.tests);
        }
        loaders
            .iter()
            .for_each(|test| by_owner.entry(workspaces.of(modules.project.test_path(test))).or_default().insert(test));
        for (owner, tests) in by_owner {
            let tests = Audience::Tests(Arc::new(tests));
            for input in workspaces.with_dependencies(&[owner]).into_iter().flat_map(|it| loadable(modules, it)) {
                self.add(InputKind::ComputedLoad, input, tests.clone());
            }
        }
        Ok(())
    }
}

/// What of one workspace a computed path can be.
pub(super) fn loadable(modules: &Modules, workspace: WorkspaceId) -> [Input<'_>; 2] {
    let folder = &modules.project.workspaces()[workspace].folder;
    [Input::Loadable(folder), Input::Loadables(folder)]
}

/// The computed loads that tests reach, each once for every way that they come to it.
pub(crate) fn reached_loads(modules: &Modules) -> Result<&[ReachedLoad]> {
    if let Some(loads) = modules.reached_loads.get() {
        return Ok(loads);
    }
    let loaders: Vec<_> =
        modules.each(tested_files(modules)?).filter(|it| !it.named.unknown_loads.is_empty()).collect();
    if loaders.is_empty() {
        return Ok(&[]);
    }
    let tests: Vec<_> = tests_leading_to(modules, loaders.iter().map(|it| it.file), Follow::Runtime)?.iter().collect();
    let starts: Vec<_> = tests.iter().map(|&test| Start::Test(&modules.project[test])).collect();
    let graph = Graph::link(modules, &Graph::files_for(modules, &starts), &starts);
    let mut search = Search { graph: &graph, loads: Vec::new(), watched: Vec::new() };
    let mut open = Vec::new();
    for (loader, module) in loaders.iter().filter_map(|it| Some((it, graph.program.module_of(it.file)?))) {
        for &load in &loader.named.unknown_loads {
            let way = Way {
                site: Site { module, node: load.node },
                file: loader.file,
                line: load.line,
                load: OpenLoad::new(modules, loader.file, &loader.facts(), load),
            };
            open.push(way);
        }
    }
    for _ in 0..MOST_CALLS {
        open = search.step(open)?;
    }
    open.iter().for_each(|way| search.end(way, graph.program.id(way.site), None));

    let Search { mut loads, watched, .. } = search;
    for (load, starts) in loads.iter_mut().zip(reaching(&graph, starts.len(), &watched, watched.len())) {
        load.tests.extend(starts.ones().map(|start| tests[start]));
    }
    loads.retain(|load| !load.tests.is_empty());
    Ok(modules.reached_loads.get_or_init(|| loads))
}

/// Running `site` comes to the load at `file` and `line`, whose path is not known yet.
#[derive(Clone)]
struct Way {
    site: Site,
    file: crate::snapshot::FileId,
    line: u32,
    load: OpenLoad,
}

struct Search<'g, 'm> {
    graph: &'g Graph<'m>,
    loads: Vec<ReachedLoad>,
    watched: Vec<(NodeId, usize)>,
}

impl Search<'_, '_> {
    fn end(&mut self, way: &Way, node: NodeId, passed: Option<Named>) {
        self.watched.push((node, self.loads.len()));
        self.loads.push(ReachedLoad { file: way.file, line: way.line, passed, tests: TestSet::default() });
    }

    /// Moves each way on to those who call its function.
    fn step(&mut self, ways: Vec<Way>) -> Result<Vec<Way>> {
        let (graph, program) = (self.graph, &self.graph.program);
        // A method is called by its name, on anything.
        let has_callers = |way: &Way| {
            way.load.has_parameters() && !matches!(program.node(way.site).kind, NodeKind::METHOD | NodeKind::INSTANCE)
        };
        let (ways, ended): (Vec<_>, Vec<_>) = ways.into_iter().partition(has_callers);
        ended.iter().for_each(|way| self.end(way, program.id(way.site), None));
        let mut next = Vec::new();
        for (function, user, kind) in graph.arrivals_at(ways.iter().map(|way| program.id(way.site))) {
            for way in ways.iter().filter(|way| program.id(way.site) == function) {
                match (kind, program.site(user)) {
                    // Defining a function does not call it.
                    (EdgeKind::Start | EdgeKind::RunsOnLoad, _) => {}
                    (EdgeKind::Reference, Some(caller)) => next.extend(self.through(way, caller)?),
                    _ => self.end(way, user, None),
                }
            }
        }
        Ok(next)
    }

    fn through(&mut self, way: &Way, caller: Site) -> Result<Option<Way>> {
        let program = &self.graph.program;
        let (modules, linked) = (program.modules, &program[caller.module]);
        let uses = program.uses_of(way.site, caller);
        // `module.exports = { load }` only gives it another name.
        if uses.iter().any(|it| it.usage == Usage::IDENTITY) {
            return Ok(Some(Way { site: caller, ..way.clone() }));
        }
        let calls: Vec<_> = uses.into_iter().filter(|it| !it.usage.contains(Usage::IDENTITY)).collect();
        let is_only_called = !calls.is_empty() && calls.iter().all(|it| it.usage.contains(Usage::CALL));
        let load =
            if is_only_called { way.load.called_by(modules, linked.module.file, caller.node, &calls)? } else { None };
        let Some(load) = load else {
            self.end(way, program.id(caller), None);
            return Ok(None);
        };
        let passed = load.resolve(modules);
        let is_open = !passed.unknown_loads.is_empty();
        self.end(way, program.id(caller), Some(passed));
        Ok(is_open.then_some(Way { site: caller, load, ..*way }))
    }
}
