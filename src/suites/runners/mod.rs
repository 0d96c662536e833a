//! Finds the suites of a repository. Each runner has a file, behind [`Runner`].
//!
//! The evidence for a runner is, strongest first: a script that starts it, its configuration file, and a
//! dependency on it. Where no runner accounts for a folder, its `*.test.*` files are the tests.

mod arguments;
mod compilers;
mod jest;
mod mocha;
mod node_test;
mod playwright;
mod reader;
pub(super) mod snapshots;
mod vitest;

use rustc_hash::{FxHashMap, FxHashSet};

use self::arguments::Invocation;
use self::reader::{LIST_TESTS, Reader};
use super::{RunnerKind, Suite};
use crate::basics::globs::Globs;
use crate::basics::path::{self, child, upwards};
use crate::resolve::{Lookup, Resolver, Target};
use crate::scripts::{self, Command};
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;
use crate::settings::{BlindSpot, Config, roles};
use crate::snapshot::FileId;

const RUNNERS: [Runner; 5] = [vitest::RUNNER, jest::RUNNER, mocha::RUNNER, node_test::RUNNER, playwright::RUNNER];
const CONFIG_EXTENSIONS: [&str; 10] = ["ts", "mts", "cts", "js", "mjs", "cjs", "json", "jsonc", "yaml", "yml"];

struct Runner {
    kind: RunnerKind,
    /// Depending on one of these suggests the runner. A `package.json` field of that name configures it.
    packages: &'static [&'static str],
    /// The stems of the files that configure this runner and nothing else.
    configs: &'static [&'static str],
    /// The invocation, if a command starts this runner.
    recognize: fn(&Command) -> Option<Invocation>,
    /// What an invocation would collect, project by project.
    suites: fn(&mut Reader) -> Vec<Draft>,
}

/// A suite with what it collects.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub suite: Suite,
    pub lookup: Lookup,
    pub tests: Vec<FileId>,
    pub type_tests: Vec<FileId>,
    /// The configuration files that it was read from; its own is the last.
    configs: Vec<FileId>,
    triggers: Vec<String>,
}

impl Draft {
    /// A suite without a runner.
    pub(crate) fn plain(root: &str) -> Self {
        let mut draft = Self::default();
        draft.suite.root = root.into();
        draft.suite.launch.folder = root.into();
        draft.lookup = Lookup { root: root.into(), source: "file names".into(), ..Lookup::default() };
        draft
    }
}

fn find_config(files: &Files, folder: &str, stems: &[&str], extensions: &[&str]) -> Option<FileId> {
    let present = stems.iter().filter(|stem| files.snapshot.starting_with(&child(folder, stem)).len() > 0);
    present
        .flat_map(|stem| extensions.iter().map(move |e| format!("{stem}.{e}")))
        .find_map(|name| files.find_in(folder, &name))
}

/// The suites and what could not be read of them. With `listed`, these files are the tests, whoever collects them.
pub(crate) fn detect(resolver: &Resolver, config: &Config, listed: Option<&[FileId]>) -> (Vec<Draft>, Vec<BlindSpot>) {
    let mut search = Search {
        resolver,
        files: &resolver.files,
        drafts: Vec::new(),
        blind_spots: Vec::new(),
        settled: FxHashMap::default(),
    };
    let folders = search.folders(listed);
    for manifest in folders.iter().filter_map(|folder| resolver.files.manifest(folder)) {
        search.by_scripts(manifest, &config.packages.test_scripts);
    }
    folders.iter().for_each(|folder| search.by_config_files(folder));
    folders.iter().rev().for_each(|folder| search.by_dependencies(folder));
    match listed {
        Some(listed) => {
            search.drafts.iter_mut().for_each(|draft| draft.tests.retain(|file| listed.binary_search(file).is_ok()));
            search.blind_spots.retain(|spot| spot.remedy != LIST_TESTS);
        }
        None => search.by_names(),
    }
    (search.drafts, search.blind_spots)
}

/// Adds what governs a suite whatever its runner, and puts its lists in order.
pub(crate) fn finish(resolver: &Resolver, draft: &mut Draft, blind_spots: &mut Vec<BlindSpot>) {
    let mut invocation = Invocation::bare(RunnerKind::NodeTest, &draft.suite.launch.folder);
    invocation.launch.env.clone_from(&draft.suite.launch.env);
    let mut reader = Reader::new(resolver, &invocation);
    compilers::add(&mut reader, draft);
    for (name, value) in &invocation.launch.env {
        match name.as_str() {
            "NODE_OPTIONS" => {
                reader.add_preloads(draft, &node_test::node_options(&shlex::split(value).unwrap_or_default()))
            }
            "NODE_PATH" => {
                draft.lookup.module_paths.extend(value.split(':').filter_map(|at| reader.locate(reader.folder(), at)))
            }
            "TS_NODE_PROJECT" | "TSX_TSCONFIG_PATH" => draft.suite.tooling.extend(reader.module(draft, value)),
            _ => {}
        }
    }
    if draft.suite.setup.iter().chain(&draft.suite.tooling).any(|target| *target == Target::Package("ts-node".into())) {
        reader.add_declared(draft, &["typescript"]);
    }
    let suite = &mut draft.suite;
    let extended = resolver.tsconfigs.family(&suite.root).iter().flat_map(|config| &config.packages);
    suite.tooling.extend(extended.map(|name| Target::Package(name.as_str().into())));
    suite.tooling.extend(reader.evaluator.data_files.iter().copied().map(Target::File));
    for targets in [&mut suite.setup, &mut suite.tooling] {
        let mut seen = FxHashSet::default();
        targets.retain(|target| *target != Target::Builtin && seen.insert(target.clone()));
    }
    draft.triggers.retain(|glob| Globs::runner(std::slice::from_ref(glob)).is_ok());
    suite.triggers = Globs::runner(&draft.triggers).unwrap_or_default();
    draft.tests.sort_unstable();
    draft.tests.dedup();
    blind_spots.append(&mut reader.blind_spots);
}

struct Search<'a> {
    resolver: &'a Resolver,
    files: &'a Files,
    drafts: Vec<Draft>,
    blind_spots: Vec<BlindSpot>,
    /// For a folder that runs tests: whether it is known which. The nearest entry speaks for a file.
    settled: FxHashMap<String, bool>,
}

impl<'a> Search<'a> {
    /// The root, the workspaces, and the other packages that are not there as samples; outermost first.
    fn folders(&self, listed: Option<&[FileId]>) -> Vec<&'a str> {
        const SAMPLES: [&str; 9] = [
            "fixtures",
            "fixture",
            "__fixtures__",
            "template",
            "templates",
            "example",
            "examples",
            "__mocks__",
            "vendor",
        ];
        let (snapshot, workspaces) = (&self.files.snapshot, &self.resolver.workspaces);
        let mut folders = self.files.package_folders();
        folders.retain(|folder| {
            let is_sample = folder.split('/').any(|name| SAMPLES.contains(&name));
            let holds_tests = listed.is_none_or(|listed| {
                let first = snapshot.under(folder).next().map(|first| listed.partition_point(|&file| file < first));
                first.and_then(|at| listed.get(at)).is_some_and(|&file| path::is_within(snapshot.path(file), folder))
            });
            !folder.is_empty() && holds_tests && (!is_sample || workspaces[workspaces.of(folder)].folder == *folder)
        });
        folders.insert(0, "");
        folders
    }

    fn read(&mut self, invocation: &Invocation) -> Vec<Draft> {
        let Some(runner) = RUNNERS.iter().find(|runner| runner.kind == invocation.runner) else { return Vec::new() };
        let mut reader = Reader::new(self.resolver, invocation);
        let mut drafts = (runner.suites)(&mut reader);
        for draft in &mut drafts {
            draft.suite.tooling.extend(reader.evaluator.data_files.iter().copied().map(Target::File));
        }
        self.blind_spots.append(&mut reader.blind_spots);
        drafts
    }

    fn start(&mut self, invocation: &Invocation) {
        let mut drafts = self.read(invocation);
        // A runner that seems to collect nothing was probably misread, and must not hide what names suggest.
        let collects = drafts.iter().any(|draft| !draft.tests.is_empty());
        // A package's own script often starts what the root has already started as a project.
        drafts.retain(|new| {
            !self.drafts.iter().any(|old| {
                old.suite.launch.folder != new.suite.launch.folder
                    && (old.suite.runner, &old.suite.root, &old.tests)
                        == (new.suite.runner, &new.suite.root, &new.tests)
                    && (&old.suite.setup, &old.suite.launch.env) == (&new.suite.setup, &new.suite.launch.env)
                    && new.suite.tooling.iter().all(|target| old.suite.tooling.contains(target))
            })
        });
        self.drafts.extend(drafts);
        if collects && invocation.runner != RunnerKind::Playwright {
            self.settled.entry(invocation.launch.folder.clone()).or_insert(true);
        }
    }

    fn by_scripts(&mut self, manifest: &Manifest, test_scripts: &[String]) {
        let recognize = |command: &Command| RUNNERS.iter().find_map(|runner| (runner.recognize)(command));
        let commands: Vec<_> = test_scripts.iter().flat_map(|name| scripts::commands(manifest, name)).collect();
        let mut invocations = Vec::<Invocation>::new();
        for invocation in commands.iter().filter_map(recognize) {
            if !invocations.contains(&invocation) {
                invocations.push(invocation);
            }
        }
        let named_one = !invocations.is_empty();
        if !named_one {
            let is_interactive =
                |name: &str| ["watch", "dev", "debug", "update"].iter().any(|word| name.contains(word));
            let mut others: Vec<_> =
                manifest.script_names().filter(|name| name.starts_with("test:") || name.starts_with("test-")).collect();
            others.sort_by_key(|name| (is_interactive(name), name.len()));
            for invocation in
                others.iter().flat_map(|name| scripts::commands(manifest, name)).filter_map(|c| recognize(&c))
            {
                if !invocations.iter().any(|known| known.collects_like(&invocation)) {
                    invocations.push(invocation);
                }
            }
        }
        let unknown = commands.iter().find(|command| !named_one && command.may_run_tests());
        if let Some(command) = unknown {
            self.settled.insert(manifest.folder.clone(), false);
            let problem = format!("its test script starts `{}`, which is no runner that ripple knows", command.program);
            self.blind_spots.push(BlindSpot::new(&manifest.path(), &problem, LIST_TESTS));
        }
        invocations.iter().for_each(|invocation| self.start(invocation));
    }

    fn is_started(&self, runner: RunnerKind, folder: &str) -> bool {
        let mut suites = self.drafts.iter().map(|draft| &draft.suite);
        suites.any(|suite| suite.runner == Some(runner) && (suite.launch.folder == folder || suite.root == folder))
    }

    fn by_config_files(&mut self, folder: &str) {
        let manifest = self.files.manifest(folder);
        for runner in &RUNNERS {
            let file = find_config(self.files, folder, runner.configs, &CONFIG_EXTENSIONS);
            let has_field =
                manifest.is_some_and(|manifest| runner.packages.iter().any(|name| manifest.json[name].is_object()));
            let is_read = |file| self.drafts.iter().any(|draft| draft.configs.contains(&file));
            if file.map_or(has_field, |file| !is_read(file)) && !self.is_started(runner.kind, folder) {
                self.start(&Invocation::bare(runner.kind, folder));
            }
        }
    }

    /// The files that no suite has taken, and that no known runner has passed over.
    fn open_files(&self) -> impl Fn(FileId) -> bool {
        let collected: FxHashSet<_> = self.drafts.iter().flat_map(|draft| &draft.tests).copied().collect();
        move |file| {
            let mut above = upwards(path::parent(self.files.snapshot.path(file)));
            !collected.contains(&file) && above.find_map(|folder| self.settled.get(folder)) != Some(&true)
        }
    }

    fn by_dependencies(&mut self, folder: &str) {
        let Some(manifest) = self.files.manifest(folder) else { return };
        if upwards(folder).find_map(|folder| self.settled.get(folder)) == Some(&true) {
            return;
        }
        let mut decides = false;
        for runner in
            RUNNERS.iter().filter(|runner| runner.packages.iter().any(|name| manifest.range_of(name).is_some()))
        {
            if self.is_started(runner.kind, folder) {
                continue;
            }
            let mut drafts = self.read(&Invocation { guessed: true, ..Invocation::bare(runner.kind, folder) });
            let is_open = self.open_files();
            drafts.iter_mut().for_each(|draft| draft.tests.retain(|&file| is_open(file)));
            drop(is_open);
            self.drafts.extend(drafts);
            // Mocha's default is one folder, so it says nothing about the others.
            decides |= runner.kind != RunnerKind::Mocha;
        }
        if decides {
            self.settled.entry(folder.into()).or_insert(true);
        }
    }

    fn by_names(&mut self) {
        let snapshot = &self.files.snapshot;
        let is_open = self.open_files();
        let is_for_tsd = |at: &str| roles::is_type_test(at) && self.files.declared(path::parent(at), "tsd").is_some();
        let mut by_folder = std::collections::BTreeMap::<_, Vec<_>>::new();
        for file in roles::scripts_under(snapshot, "") {
            let at = snapshot.path(file);
            if roles::is_named_as_test(at) && (is_open(file) || is_for_tsd(at)) {
                let folder = path::ancestors(at).find(|folder| self.settled.contains_key(*folder)).unwrap_or_default();
                by_folder.entry(folder).or_default().push(file);
            }
        }
        drop(is_open);
        self.drafts.extend(by_folder.into_iter().map(|(folder, tests)| Draft { tests, ..Draft::plain(folder) }));
    }
}
