//! Finds the suites that a repository starts, and accounts for every test file and test command that is left.
//!
//! Invariant: nothing that looks like a test is dropped for not being understood. It is in a suite, or patterns that
//! were wholly read leave it out, or it is unaccounted for and selected all the same.

mod configs;
mod leftovers;
mod scripts;
mod targets;
mod wrappers;

use rustc_hash::{FxHashMap, FxHashSet};

use super::arguments::Invocation;
use super::{Draft, RUNNERS, draft};
use crate::basics::path::{self, upwards};
use crate::resolve::Resolver;
use crate::scripts::{Role, Script};
use crate::settings::files::Files;
use crate::settings::{BlindSpot, Config, Gap, Governed, roles};
use crate::snapshot::FileId;
use crate::suites::Standing;
use crate::suites::evidence::{self, Evidence};

/// Packages and configurations under these are there to be copied or tested on, unless they are workspaces.
const SAMPLES: [&str; 9] =
    ["fixtures", "fixture", "__fixtures__", "template", "templates", "example", "examples", "__mocks__", "vendor"];

pub(crate) struct Found {
    pub drafts: Vec<Draft>,
    pub blind_spots: Vec<BlindSpot>,
    pub closed: Closed,
}

/// The folders whose tests are all known, but for those under a nearer folder that says otherwise.
#[derive(Clone, serde::Serialize, serde::Deserialize)]
pub(crate) struct Closed(FxHashMap<String, bool>);

impl Closed {
    /// Whether patterns that were wholly read decide if a file is a test.
    pub(crate) fn decides(&self, at: &str) -> bool {
        path::ancestors(at).find_map(|folder| self.0.get(folder)) == Some(&true)
    }
}

/// With `listed`, these files are the tests, so only their runners are looked for.
/// `former` were tests until a change broke the settings that said so.
pub(crate) fn detect(resolver: &Resolver, config: &Config, listed: Option<&[FileId]>, former: &[FileId]) -> Found {
    let files = &*resolver.files;
    let mut search = Search {
        resolver,
        files,
        config,
        drafts: Vec::new(),
        blind_spots: Vec::new(),
        settled: FxHashMap::default(),
        commands: Vec::new(),
        fanned_out: FxHashSet::default(),
    };
    let folders = search.folders(listed);
    let manifests = || folders.iter().filter_map(|folder| files.manifest(folder));
    manifests().for_each(|manifest| search.by_test_scripts(manifest));
    folders.iter().for_each(|folder| search.by_package_configs(folder));
    if listed.is_none() {
        search.by_targets();
        manifests().for_each(|manifest| search.by_other_scripts(manifest));
        search.by_other_configs();
    }
    folders.iter().rev().for_each(|folder| search.by_dependencies(folder));
    let closed = if listed.is_none() { search.account_for_leftovers(former) } else { FxHashMap::default() };
    if listed.is_none() {
        manifests().for_each(|manifest| search.by_idle_test_scripts(manifest));
        search.set_examples_aside();
    }
    Found { drafts: search.drafts, blind_spots: search.blind_spots, closed: Closed(closed) }
}

struct Search<'a> {
    resolver: &'a Resolver,
    files: &'a Files,
    config: &'a Config,
    drafts: Vec<Draft>,
    blind_spots: Vec<BlindSpot>,
    /// For a folder that runs tests: whether a known runner says which. The nearest entry speaks for a file.
    settled: FxHashMap<String, bool>,
    commands: Vec<scripts::UnknownCommand>,
    /// The scripts that a `test` script runs in other workspaces: `unit` in `turbo run unit`.
    fanned_out: FxHashSet<String>,
}

impl<'a> Search<'a> {
    /// The root, the workspaces, and the other packages that are not there as samples; outermost first.
    fn folders(&self, listed: Option<&[FileId]>) -> Vec<&'a str> {
        let snapshot = &self.files.snapshot;
        let mut folders = self.files.package_folders();
        folders.retain(|folder| {
            let holds_tests = listed.is_none_or(|listed| {
                let first = snapshot.under(folder).next().map(|first| listed.partition_point(|&file| file < first));
                first.and_then(|at| listed.get(at)).is_some_and(|&file| path::is_within(snapshot.path(file), folder))
            });
            !folder.is_empty() && holds_tests && !self.is_sample(folder)
        });
        folders.insert(0, "");
        folders
    }

    fn is_sample(&self, folder: &str) -> bool {
        let workspace = &self.resolver.workspaces[self.resolver.workspaces.of(folder)].folder;
        path::is_installed(folder) || folder[workspace.len()..].split('/').any(|name| SAMPLES.contains(&name))
    }

    /// Where the root's script runs the tests by itself, those of an example are no part of them.
    fn set_examples_aside(&mut self) {
        let is_roots =
            |script: &Script| script.folder.is_empty() && self.config.packages.test_scripts.contains(&script.name);
        let with_runner = self.drafts.iter().filter(|draft| draft.suite.runner.is_some());
        let mut places = with_runner.filter_map(|draft| draft.suite.place.as_ref());
        let own = places.find(|place| place.script.as_ref().is_some_and(is_roots));
        if own.is_some_and(|place| !place.legs.iter().any(|leg| leg.role() == Role::FanOut)) {
            for Draft { suite, .. } in
                self.drafts.iter_mut().filter(|draft| draft.suite.standing != Standing::Unaccounted)
            {
                suite.is_on_request |= suite.folder().split('/').any(|name| SAMPLES.contains(&name));
            }
        }
    }

    /// What an invocation would collect, project by project.
    fn read(&mut self, invocation: &Invocation) -> Vec<Draft> {
        let Some(runner) = RUNNERS.iter().find(|runner| runner.kind == invocation.runner) else { return Vec::new() };
        let mut spots = Vec::new();
        let mut drafts = draft::read(self.resolver, invocation, runner.suites, &mut spots);
        let hides_setup = |spot: &&BlindSpot| match spot.gap {
            Gap::UnreadableSetting { governs: Governed::Setup, .. } => self.config.tests.setup.is_none(),
            _ => false,
        };
        for draft in &mut drafts {
            let own = spots.iter().filter(hides_setup).find(|spot| spot.path == draft.lookup.source);
            draft.suite.unread_settings = own.map(|spot| spot.path.clone());
        }
        self.blind_spots.append(&mut spots);
        drafts
    }

    /// Adds suites that run unasked. Says whether they collect anything.
    fn start(&mut self, mut drafts: Vec<Draft>) -> bool {
        // A runner that seems to collect nothing was probably misread, and must not hide what names suggest.
        let collects = drafts.iter().any(|draft| !draft.tests.is_empty());
        if let Some(draft) = drafts.first().filter(|draft| collects && !draft.suite.opens_pages) {
            self.settled.entry(draft.suite.launch.folder.clone()).or_insert(true);
        }
        // A package's own script often starts what the root has already started as a project.
        drafts.retain(|new| {
            !self.drafts.iter().any(|old| {
                old.suite.launch.folder != new.suite.launch.folder
                    && (&old.tests, &old.suite.launch.env) == (&new.tests, &new.suite.launch.env)
                    && old.suite.setup == new.suite.setup
                    && is_set_up_alike(old, new)
            })
        });
        self.drafts.extend(drafts);
        collects
    }

    /// Adds suites that no `test` script starts. They wait to be asked for, unless nothing else runs their `*.test.*`.
    fn offer(&mut self, mut drafts: Vec<Draft>) {
        drafts.iter_mut().filter(|draft| !draft.is_wholly_read).for_each(|draft| self.add_possible_tests(draft));
        // `test:watch` and `test:unit` run again what `test` runs.
        drafts.retain(|new| {
            let alike = self.drafts.iter().filter(|old| is_set_up_alike(old, new));
            let known: FxHashSet<_> = alike.flat_map(|old| &old.tests).collect();
            !new.tests.iter().all(|test| known.contains(test))
        });
        if drafts.is_empty() {
            return;
        }
        let is_open = self.open_files();
        for draft in &mut drafts {
            let is_needed = |&file: &FileId| roles::is_named_as_test(self.files.snapshot.path(file)) && is_open(file);
            draft.suite.is_on_request = !draft.tests.iter().any(is_needed);
        }
        drop(is_open);
        self.drafts.extend(drafts);
    }

    /// A suite that is there for a reason, and whose readable patterns add no test, may have any that is left over.
    fn add_possible_tests(&self, draft: &mut Draft) {
        let (snapshot, collected) = (&self.files.snapshot, self.collected());
        if self.drafts.iter().any(|old| is_set_up_alike(old, draft))
            || draft.tests.iter().any(|it| !collected.contains(it))
        {
            return;
        }
        let is_possible = |&file: &FileId| {
            !collected.contains(&file)
                && !evidence::is_fixture(self.files, snapshot.path(file))
                && evidence::of(self.files, file).is_some_and(|it| it != Evidence::Folder)
        };
        draft.tests.extend(roles::scripts_under(snapshot, &draft.suite.root).filter(is_possible));
    }

    fn is_settled(&self, folder: &str) -> bool {
        upwards(folder).find_map(|folder| self.settled.get(folder)) == Some(&true)
    }

    /// The files that no suite has taken, and that no known runner has passed over.
    fn open_files(&self) -> impl Fn(FileId) -> bool {
        let collected = self.collected();
        move |file| !collected.contains(&file) && !self.is_settled(path::parent(self.files.snapshot.path(file)))
    }

    fn collected(&self) -> FxHashSet<FileId> {
        self.drafts.iter().flat_map(|draft| &draft.tests).copied().collect()
    }
}

/// Whether a test of `new` depends on nothing in it that it would not in `old`.
fn is_set_up_alike(old: &Draft, new: &Draft) -> bool {
    (old.suite.runner, &old.suite.root) == (new.suite.runner, &new.suite.root)
        && new.suite.setup.iter().all(|target| old.suite.setup.contains(target))
        && new.suite.tooling.iter().all(|target| old.suite.tooling.contains(target))
}
