//! Finds the suites of a repository. Each runner has a file, behind [`Runner`].
//!
//! The evidence for a runner is, strongest first: a script that starts it, its configuration file, and a
//! dependency on it. Where no runner accounts for a folder, its `*.test.*` files are the tests.

mod arguments;
mod compilers;
mod draft;
mod jest;
mod mocha;
mod node_test;
mod playwright;
mod reader;
pub(super) mod snapshots;
mod vitest;

use rustc_hash::{FxHashMap, FxHashSet};

use self::arguments::Invocation;
pub(crate) use self::draft::{Draft, finish};
use self::reader::Reader;
use super::RunnerKind;
use crate::basics::path::{self, child, upwards};
use crate::resolve::Resolver;
use crate::scripts::{self, Leg};
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;
use crate::settings::{BlindSpot, Config, Gap, roles};
use crate::snapshot::FileId;

const RUNNERS: [Runner; 5] = [vitest::RUNNER, jest::RUNNER, mocha::RUNNER, node_test::RUNNER, playwright::RUNNER];
const CONFIG_EXTENSIONS: [&str; 10] = ["ts", "mts", "cts", "js", "mjs", "cjs", "json", "jsonc", "yaml", "yml"];
/// It checks `*.test-d.ts` files, and is no runner: it runs no code.
const TSD: &str = "tsd";

struct Runner {
    kind: RunnerKind,
    name: &'static str,
    /// The programs that may start it.
    programs: &'static [&'static str],
    /// The packages that its tests can import though no manifest declares them.
    provides: &'static [&'static str],
    /// Depending on one of these suggests the runner. A `package.json` field of that name configures it.
    packages: &'static [&'static str],
    /// The stems of the files that configure this runner and nothing else.
    configs: &'static [&'static str],
    /// The invocation, if a command starts this runner.
    recognize: fn(&Leg) -> Option<Invocation>,
    /// What an invocation would collect, project by project.
    suites: fn(&mut Reader) -> Vec<Draft>,
}

impl RunnerKind {
    pub(crate) fn name(self) -> &'static str {
        RUNNERS.iter().find(|runner| runner.kind == self).map_or("", |runner| runner.name)
    }
}

/// Whether a word of a package's name is a runner's, as `jest` is in `jest-extended`.
pub(crate) fn is_runner_name(word: &str) -> bool {
    RUNNERS.iter().any(|runner| runner.name.eq_ignore_ascii_case(word))
}

pub(crate) fn provided_packages() -> Vec<&'static str> {
    RUNNERS.iter().flat_map(|runner| runner.provides).copied().collect()
}

fn legs_of(manifest: &Manifest, script: &str) -> Vec<Leg> {
    let is_runner = |program: &str| program == TSD || RUNNERS.iter().any(|runner| runner.programs.contains(&program));
    scripts::legs(manifest, script, is_runner)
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
            search.blind_spots.retain(|spot| !spot.gap.hides_tests());
        }
        None => search.by_names(),
    }
    (search.drafts, search.blind_spots)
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
        draft::read(self.resolver, invocation, runner.suites, &mut self.blind_spots)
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
        let recognize = |leg: &Leg| RUNNERS.iter().find_map(|runner| (runner.recognize)(leg));
        let legs: Vec<_> = test_scripts.iter().flat_map(|name| legs_of(manifest, name)).collect();
        let mut invocations = Vec::<Invocation>::new();
        for invocation in legs.iter().filter_map(recognize) {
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
            for invocation in others.iter().flat_map(|name| legs_of(manifest, name)).filter_map(|c| recognize(&c)) {
                if !invocations.iter().any(|known| known.collects_like(&invocation)) {
                    invocations.push(invocation);
                }
            }
        }
        let unknown = legs.iter().find(|leg| !named_one && leg.may_run_tests());
        if let Some(leg) = unknown {
            self.settled.insert(manifest.folder.clone(), false);
            self.blind_spots.push(BlindSpot::new(&manifest.path(), None, Gap::UnknownTestCommand(leg.program.clone())));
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
        let is_for_tsd = |at: &str| roles::is_type_test(at) && self.files.declared(path::parent(at), TSD).is_some();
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
