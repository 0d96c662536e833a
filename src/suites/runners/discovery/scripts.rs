//! The suites that `package.json` scripts start, and the commands in them that ripple does not know.

use super::{Search, is_set_up_alike};
use crate::scripts::{self, Leg, Script};
use crate::settings::manifest::Manifest;
use crate::settings::roles;
use crate::suites::runners::arguments::Invocation;
use crate::suites::runners::{Draft, RUNNERS, is_runner_program};
use crate::suites::{WholeStart, evidence};

/// Scripts for a person at a terminal. They are read last, so that a suite is not named after one.
const INTERACTIVE: [&str; 7] = ["watch", "dev", "debug", "update", "open", "inspect", "ui"];
/// Words in the name of a script that runs tests: `test:smoke`, `e2e`.
const TEST_WORDS: [&str; 6] = ["test", "tests", "e2e", "spec", "smoke", "integration"];

/// A command of a test script that is not known as a runner, a linter, a checker or a build.
pub(super) struct UnknownCommand {
    pub leg: Leg,
    pub script: Script,
    pub is_on_request: bool,
    /// Its script also starts a known runner.
    pub is_beside_runner: bool,
}

pub(super) fn recognize(leg: &Leg) -> Option<Invocation> {
    RUNNERS.iter().filter(|runner| runner.programs.contains(&&*leg.program)).find_map(|runner| (runner.recognize)(leg))
}

fn words(name: &str) -> impl Iterator<Item = &str> {
    name.split([':', '-', '_'])
}

fn is_interactive(name: &str) -> bool {
    words(name).any(|word| INTERACTIVE.contains(&word))
}

impl Search<'_> {
    fn legs(&self, manifest: &Manifest, name: &str) -> Vec<Leg> {
        scripts::legs_through(self.files, manifest, name, is_runner_program)
    }

    fn is_test_script(&self, name: &str) -> bool {
        self.config.packages.test_scripts.iter().any(|own| own == name) || self.fanned_out.contains(name)
    }

    pub(super) fn by_test_scripts(&mut self, manifest: &Manifest) {
        let (mut started, mut has_runner) = (Vec::new(), false);
        let names: Vec<_> = manifest.script_names().filter(|name| self.is_test_script(name)).collect();
        for name in names {
            let (script, legs) =
                (Script { folder: manifest.folder.clone(), name: name.into() }, self.legs(manifest, name));
            let passed_on = legs.iter().filter(|leg| leg.fans_out()).flat_map(|leg| &leg.args);
            self.fanned_out.extend(passed_on.filter(|arg| words(arg).any(|word| TEST_WORDS.contains(&word))).cloned());
            let (mut unknown, mut names_runner) = (Vec::new(), false);
            for leg in legs {
                match self.suites_of(&leg, &script, &mut started) {
                    Some(drafts) => {
                        let (is_repeat, is_read) = (drafts.is_empty(), drafts.iter().all(|it| it.is_wholly_read));
                        // A runner that collects nothing where there are tests was misread.
                        match self.start(drafts) || is_repeat || (is_read && !self.has_untaken_tests(&leg.folder)) {
                            true => names_runner = true,
                            false => unknown.push(leg),
                        }
                    }
                    None if leg.may_run_tests() && !self.starts_targets(&leg) => unknown.push(leg),
                    None => {}
                }
            }
            has_runner |= names_runner;
            self.add_commands(unknown, &script, names_runner, false);
        }
        if !has_runner {
            self.by_scripts_named_test(manifest);
        }
    }

    /// Where `test` names no runner, the scripts named `test:*` stand in for it.
    fn by_scripts_named_test(&mut self, manifest: &Manifest) {
        let mut others: Vec<_> =
            manifest.script_names().filter(|name| name.starts_with("test:") || name.starts_with("test-")).collect();
        others.sort_by_key(|name| (is_interactive(name), name.len()));
        let mut started = Vec::<Invocation>::new();
        for name in others {
            let script = Script { folder: manifest.folder.clone(), name: name.into() };
            for leg in self.legs(manifest, name).iter().filter(|leg| leg.guessed_wrappers.is_empty()) {
                let is_new =
                    |it: &Invocation| it.runner.takes_files() && !started.iter().any(|known| known.collects_like(it));
                if recognize(leg).is_some_and(|invocation| is_new(&invocation)) {
                    let drafts = self.suites_of(leg, &script, &mut started).unwrap_or_default();
                    self.start(drafts);
                }
            }
        }
    }

    /// Any other script that starts a runner, and the unknown commands of those that are named for tests.
    pub(super) fn by_other_scripts(&mut self, manifest: &Manifest) {
        let is_for_tests = |name: &str| words(name).next().is_some_and(|word| TEST_WORDS.contains(&word));
        let names_runner = |name: &str| {
            let mut words = manifest.script(name).unwrap_or_default().split([' ', '/', '"', '\'']);
            words.any(|word| word == "--test" || (is_runner_program(word) && !matches!(word, "node" | "tsx")))
        };
        let mut names: Vec<_> = manifest.script_names().filter(|name| !self.is_test_script(name)).collect();
        names.retain(|name| is_for_tests(name) || names_runner(name));
        names.sort_by_key(|name| (is_interactive(name), !is_for_tests(name), name.len(), *name));
        let mut started = Vec::new();
        for name in names {
            let (script, mut unknown) = (Script { folder: manifest.folder.clone(), name: name.into() }, Vec::new());
            for leg in self.legs(manifest, name) {
                match self.suites_of(&leg, &script, &mut started) {
                    Some(drafts) => {
                        drafts.iter().filter(|_| !is_interactive(name)).for_each(|draft| self.name_script_of(draft));
                        self.offer(drafts);
                    }
                    None if leg.script == script && leg.may_run_tests() && !self.starts_targets(&leg) => {
                        unknown.push(leg)
                    }
                    None => {}
                }
            }
            if is_for_tests(name) && !is_interactive(name) {
                self.add_commands(unknown, &script, true, true);
            }
        }
    }

    /// A suite that its configuration showed may turn out to have a script, as `playwright test` in `test:e2e`.
    fn name_script_of(&mut self, new: &Draft) {
        let is_same =
            |old: &&mut Draft| old.suite.name == new.suite.name && old.tests == new.tests && is_set_up_alike(old, new);
        for old in self.drafts.iter_mut().filter(|old| old.suite.script.is_none()).filter(is_same) {
            old.suite.script.clone_from(&new.suite.script);
        }
    }

    /// `None` if the leg starts no known runner, and no suites if `started` has its invocation already.
    pub(super) fn suites_of(
        &mut self,
        leg: &Leg,
        script: &Script,
        started: &mut Vec<Invocation>,
    ) -> Option<Vec<Draft>> {
        let mut drafts = match recognize(leg) {
            Some(invocation) if started.contains(&invocation) => return Some(Vec::new()),
            Some(invocation) => {
                let drafts = self.read(&invocation);
                started.push(invocation);
                drafts
            }
            None => self.through_wrapper_script(leg)?,
        };
        for draft in &mut drafts {
            if !leg.guessed_wrappers.is_empty() {
                self.add_wrapper(draft, leg, &leg.guessed_wrappers);
            }
            if draft.suite.whole_start.is_some() {
                draft.suite.whole_start = Some(WholeStart::Script(script.clone()));
            }
            draft.suite.script = Some(script.clone());
        }
        Some(drafts)
    }

    /// Whether the package in `folder` has files that are named as tests, and that no suite has.
    fn has_untaken_tests(&self, folder: &str) -> bool {
        let (snapshot, collected) = (&self.files.snapshot, self.collected());
        let package = |at| self.files.manifests_above(at).next().map(|manifest| &manifest.folder);
        let mut untaken =
            roles::scripts_under(snapshot, folder).filter(|file| !collected.contains(file)).map(|it| snapshot.path(it));
        untaken.any(|at| evidence::has_test_name(at) && package(at) == package(folder))
    }

    pub(super) fn add_commands(
        &mut self,
        legs: Vec<Leg>,
        script: &Script,
        is_beside_runner: bool,
        is_on_request: bool,
    ) {
        let workspaces = &self.resolver.workspaces;
        let is_workspace = workspaces[workspaces.of(&script.folder)].folder == script.folder;
        if !legs.is_empty() && !is_beside_runner {
            self.settled.insert(script.folder.clone(), false);
        }
        // `test/consumer/package.json` is something for the tests around it to use.
        let is_test_data = !is_workspace && evidence::test_folder(&script.folder).is_some();
        let is_declared = self.config.tests.suites.values().any(|it| it.is_started_by(&script.folder, &script.name));
        for leg in legs.into_iter().filter(|_| !is_test_data && !is_declared) {
            if !self.commands.iter().any(|known| (&known.leg.folder, &known.leg.text) == (&leg.folder, &leg.text)) {
                self.commands.push(UnknownCommand { leg, script: script.clone(), is_on_request, is_beside_runner });
            }
        }
    }
}
