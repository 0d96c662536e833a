//! Lists what the tests of one snapshot depend on: a test in, each [`Input`] with its [`InputKind`] out.
//!
//! Invariant: this is the only model of what a test depends on, and it knows of no change. Selection asks which of
//! these inputs differ, so one that is not listed here selects nothing.

mod applications;
mod audience;
pub(crate) mod code;
mod commands;
mod data;
mod repository;
mod tool_scripts;
mod tooling;
mod types;
pub(crate) mod unknown_loads;

use std::sync::Arc;

use anyhow::Result;
use fixedbitset::FixedBitSet;

pub(crate) use self::audience::{Audience, tests_leading_to};
pub(crate) use self::tooling::runner_files;
use crate::basics::globs::Globs;
use crate::facts::LocalId;
use crate::graph::walk::reached_together;
use crate::graph::{Facet, Graph, Site, Start};
use crate::modules::{Follow, Modules, Read};
use crate::resolve::WorkspaceId;
use crate::snapshot::FileId;
use crate::suites::TestId;

/// Something that can differ between two snapshots. Many stand for files that need not exist yet.
#[derive(Clone, Debug)]
pub(crate) enum Input<'m> {
    /// A node of a module.
    Node(FileId, LocalId),
    /// The list of a module's exports.
    Surface(FileId),
    /// A file's bytes.
    File(&'m str),
    /// What the scripts `by` come to of a file that they lead to.
    Script {
        at: &'m str,
        by: Arc<[&'m str]>,
    },
    /// What a file shows to the type checker of another.
    Declarations(&'m str),
    /// What a compiler may inline of a declaration file: its enums, and the constants that those are made of.
    Constants(&'m str),
    /// A file as an injected global holds it. Of a `package.json`, only some fields count.
    Global(&'m str),
    Matching(Arc<Globs>),
    /// The files that a string in the code can name.
    Read(&'m Read),
    Folder(&'m str),
    /// The files in a folder that are not inert.
    Sources(&'m str),
    /// Those of them that tests share: all but the tests and their snapshots.
    Shared(&'m str),
    /// What of those a build may turn into code.
    Built(&'m str),
    /// The files in a folder that are no test's snapshots.
    Data(&'m str),
    /// The snapshots of the test at this path.
    Snapshots(&'m str),
    /// What a browser may be served of the workspace in `folder`: all of it, or what those in `through` lead to.
    Served {
        folder: &'m str,
        through: Option<Arc<[WorkspaceId]>>,
    },
    /// What a computed path may load of the workspace in this folder.
    Loadable(&'m str),
    /// The modules in a folder that may stand in for others: `clock.fake.js` beside `clock.js`, and those that no test loads.
    Substitutes(&'m str),
    /// The conditions in the `exports` and `imports` of the manifest in this folder.
    Conditions(&'m str),
    /// What the manifest in `folder` gives for a subpath. ripple finds a source where a runner would find nothing.
    Entry {
        folder: &'m str,
        subpath: &'m str,
    },
    /// The names of the files and folders directly in a folder.
    Listing(&'m str),
    /// The manifests, the workspace list and the tsconfigs.
    Settings,
    /// Whatever is not inert.
    AnyFile,
    /// The copy of a package that code in a folder gets, with all that it depends on.
    Package {
        folder: &'m str,
        name: std::borrow::Cow<'m, str>,
    },
    /// The same, as a part of a runner or of its configuration.
    RunnerPackage {
        folder: &'m str,
        name: std::borrow::Cow<'m, str>,
    },
    /// The same, as the type checker sees it.
    PackageTypes {
        folder: &'m str,
        name: std::borrow::Cow<'m, str>,
    },
    AnyCopy(&'m str),
    /// The packages that the manifest in this folder declares.
    Declared(&'m str),
    /// Those of them that an application or a computed path may load.
    Loadables(&'m str),
    /// The lockfiles that cannot be read, of which no single package can be asked.
    OpaqueLockfiles,
    /// The test scripts of the manifest in this folder.
    TestScripts(&'m str),
    /// What the suites of the test at this path take from `package.json`, and which setup files they have.
    SuiteSettings(&'m str),
}

/// How a test comes to depend on an input. Reasons are given in this order.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum InputKind {
    /// Its code reaches it.
    Reached,
    /// Code that it reaches reads or loads it.
    Used,
    /// A group of `runEverything`, by name.
    EverythingGroup(String),
    IntegrationGroup(String),
    /// ripple's own.
    Configuration,
    /// `.nvmrc` and its kin.
    Runtime,
    /// A script of `tests.runners`.
    RunnerScript,
    Installation,
    TestScript,
    Toolchain,
    /// A suite's runner, its configuration, and what those load.
    Tooling,
    SuiteSettings,
    /// Listed in `reads`.
    Listed,
    Snapshot,
    DataFolder,
    Application,
    /// Code that it reaches passes its path to a function that loads or starts it.
    PassedToLoad,
    /// Code that it reaches loads or starts a path that cannot be worked out.
    ComputedLoad,
    /// The type checker reads it for a type test.
    Types,
    /// A command that ripple does not know runs it, and may do anything with its workspace.
    Command,
    /// `tests.always`.
    Always,
}

/// Some tests depend on an input, though none of their code leads to it.
pub(crate) struct Dependency<'m> {
    pub kind: InputKind,
    pub input: Input<'m>,
    pub audience: Audience<'m>,
}

/// The dependencies of all of a snapshot's tests, outside the graph.
#[derive(Default)]
pub(crate) struct Dependencies<'m>(pub Vec<Dependency<'m>>);

impl<'m> Dependencies<'m> {
    /// `config_path` is where the repository keeps the configuration that `--config` names, if it does.
    pub(crate) fn of(modules: &'m Modules, config_path: Option<&'m str>) -> Result<Self> {
        let mut all = Self::of_type_tests(modules)?;
        all.add_groups(modules)?;
        all.add_repository(modules, config_path);
        all.add_tooling(modules)?;
        all.add_commands(modules);
        all.add_data(modules)?;
        all.add_applications(modules)?;
        all.add_unknown_loads(modules)?;
        Ok(all)
    }

    fn add(&mut self, kind: InputKind, input: Input<'m>, audience: Audience<'m>) {
        self.0.push(Dependency { kind, input, audience });
    }
}

/// Makes the modules that tests and their runners lead to. No other module can affect a test.
pub(crate) fn tested_files(modules: &Modules) -> Result<&FixedBitSet> {
    if let Some(files) = modules.tested.get() {
        return Ok(files);
    }
    let tests = modules.project.runtime_tests().flat_map(|(_, test)| modules.start_files(test));
    let files = modules.explore(tests.chain(modules.project.runner_scripts().iter().copied()), Follow::Link)?;
    Ok(modules.tested.get_or_init(|| files))
}

/// All that one test depends on. Selection asks the same of many tests at once, and only of what changed.
pub(crate) fn of_test<'m>(
    modules: &'m Modules,
    dependencies: &Dependencies<'m>,
    test: TestId,
) -> Result<Vec<(InputKind, Input<'m>)>> {
    tested_files(modules)?;
    let own = Some(&modules.project[test]).filter(|test| !test.is_type_test).map(Start::Test);
    let runners = modules.project.runner_scripts().iter().map(|&script| Start::Runner(script));
    let starts: Vec<_> = own.into_iter().chain(runners).collect();
    let graph = Graph::link(modules, &Graph::files_for(modules, &starts), &starts);
    // One walk for each, since a name that a runner uses opens no method for the test.
    let walks: Vec<_> = (0..starts.len()).map(|start| reached_together(&graph, start..start + 1)).collect();
    let is_reached = |node| walks.iter().any(|reaches| reaches(node));

    let named = code::NamedFile::among(modules, tested_files(modules)?, modules.snapshot().files());
    let mut inputs = Vec::new();
    for module in graph.program.ids() {
        let (linked, file) = (&graph.program[module], graph.program[module].module.file);
        let is_node_reached = |&node: &LocalId| is_reached(graph.program.id(Site { module, node }));
        let nodes = linked.facts.ids().filter(is_node_reached).map(|node| Input::Node(file, node));
        let surface = is_reached(graph.program.facet(module, Facet::Surface)).then_some(Input::Surface(file));
        inputs.extend(nodes.chain(surface).map(|input| (InputKind::Reached, input)));
        code::for_each_input(modules, linked.module, &named, |user, input| {
            if user.nodes(linked.module).iter().any(is_node_reached) {
                inputs.push((InputKind::Used, input));
            }
        });
    }
    let has_test = audience::membership(modules, test)?;
    let shared = dependencies.0.iter().filter(|it| has_test(&it.audience));
    inputs.extend(shared.map(|it| (it.kind.clone(), it.input.clone())));
    Ok(inputs)
}
