//! The suites that `package.json` scripts start, and the commands in them that ripple does not know.

use super::{Search, is_set_up_alike};
use crate::basics::path;
use crate::scripts::{Leg, Script, TEST_WORDS, substitutes, words_of_name as words};
use crate::settings::manifest::Manifest;
use crate::settings::roles;
use crate::suites::runners::arguments::Invocation;
use crate::suites::runners::{Draft, is_runner_program, legs_of_script, recognize};
use crate::suites::{Place, Standing, Suite, WholeStart, evidence};

/// Scripts for a person at a terminal. They are read last, so that a suite is not named after one.
const INTERACTIVE: [&str; 7] = ["watch", "dev", "debug", "update", "open", "inspect", "ui"];

/// A command of a test script that is not known as a runner, a linter, a checker or a build.
pub(super) struct UnknownCommand {
    pub place: Place,
    pub script: Script,
    pub is_on_request: bool,
    /// Its script also starts a known runner.
    pub is_beside_runner: bool,
}

fn is_interactive(name: &str) -> bool {
    words(name).any(|word| INTERACTIVE.contains(&word))
}

impl Search<'_> {
    fn read_script(&self, manifest: &Manifest, name: &str) -> (Script, Place) {
        let script = Script { folder: manifest.folder.clone(), name: name.into() };
        let legs = legs_of_script(self.files, manifest, name).into();
        (script.clone(), Place { legs, turns: Vec::new(), script: Some(script) })
    }

    fn is_test_script(&self, name: &str) -> bool {
        self.config.packages.test_scripts.iter().any(|own| own == name) || self.fanned_out.contains(name)
    }

    pub(super) fn by_test_scripts(&mut self, manifest: &Manifest) {
        let (mut started, mut has_runner) = (Vec::new(), false);
        let names: Vec<_> = manifest.script_names().filter(|name| self.is_test_script(name)).collect();
        for name in names {
            let (script, whole) = self.read_script(manifest, name);
            let passed_on = whole.legs.iter().filter(|leg| leg.fans_out()).flat_map(|leg| &leg.args);
            self.fanned_out.extend(passed_on.filter(|arg| words(arg).any(|word| TEST_WORDS.contains(&word))).cloned());
            let (mut unknown, mut names_runner) = (Vec::new(), false);
            for place in whole.each() {
                let leg = place.leg();
                match self.suites_of(&place, &script, &mut started) {
                    Some(drafts) => {
                        let (is_repeat, is_read) = (drafts.is_empty(), drafts.iter().all(|it| it.is_wholly_read));
                        // A runner that collects nothing where there are tests was misread.
                        match self.start(drafts) || is_repeat || (is_read && !self.has_untaken_tests(&leg.folder)) {
                            true => names_runner = true,
                            false => unknown.push(place),
                        }
                    }
                    None if leg.may_run_tests() && !self.starts_targets(leg) => unknown.push(place),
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
            let (script, whole) = self.read_script(manifest, name);
            for place in whole.each().filter(|place| place.leg().guessed_wrappers.is_empty()) {
                let is_new =
                    |it: &Invocation| it.runner.has_driver() && !started.iter().any(|known| known.collects_like(it));
                if recognize(place.leg()).is_some_and(|invocation| is_new(&invocation)) {
                    let drafts = self.suites_of(&place, &script, &mut started).unwrap_or_default();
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
            let ((script, whole), mut unknown) = (self.read_script(manifest, name), Vec::new());
            for mut place in whole.each() {
                // The other legs of a script such as `release` are not there for the tests.
                if !is_for_tests(name) && place.leg().stands_alone() {
                    place = Place::alone(Leg { within: Vec::new(), ..place.leg().clone() });
                }
                let leg = place.leg();
                match self.suites_of(&place, &script, &mut started) {
                    Some(drafts) => {
                        let named = drafts.iter().filter(|_| !is_interactive(name));
                        named.for_each(|draft| self.name_script_of(draft, is_for_tests(name)));
                        self.offer(drafts);
                    }
                    None if leg.script == script && leg.may_run_tests() && !self.starts_targets(leg) => {
                        unknown.push(place)
                    }
                    None => {}
                }
            }
            if is_for_tests(name) && !is_interactive(name) {
                self.add_commands(unknown, &script, true, true);
            }
        }
    }

    /// Where a workspace has no suite at all, what its `test` script builds, checks or fans out is its test.
    pub(super) fn by_idle_test_scripts(&mut self, manifest: &Manifest) {
        let workspace = &self.resolver.workspaces[self.resolver.workspaces.of(&manifest.folder)];
        let snapshot = &self.files.snapshot;
        let is_here = |draft: &Draft| {
            let mut tests = draft.tests.iter().map(|&test| snapshot.path(test));
            tests.any(|at| path::is_within(at, &manifest.folder) && !roles::is_type_test(at))
                || (draft.suite.standing != Standing::Unaccounted
                    && path::is_within(&draft.suite.root, &manifest.folder))
        };
        let is_declared = self.config.tests.suites.values().any(|it| path::is_within(&it.folder, &manifest.folder));
        if workspace.folder != manifest.folder || is_declared || self.drafts.iter().any(is_here) {
            return;
        }
        for name in self.config.packages.test_scripts.iter().filter(|name| manifest.script(name).is_some()) {
            let (script, whole) = self.read_script(manifest, name);
            let has_workspaces = self.resolver.workspaces.all().len() > 1;
            let turns: Vec<_> = (0..whole.legs.len())
                .filter(|&turn| whole.legs[turn].may_judge_code() && !(has_workspaces && whole.legs[turn].fans_out()))
                .collect();
            if !turns.is_empty() {
                let place = Place { turns, ..whole };
                for type_tests in self.drafts.iter_mut().filter(|draft| draft.suite.root == manifest.folder) {
                    type_tests.suite.whole_start = Some(WholeStart::Script(script.clone()));
                    type_tests.suite.place = Some(place.clone());
                }
                let draft = self.command_suite(&UnknownCommand {
                    place,
                    script,
                    is_on_request: false,
                    is_beside_runner: false,
                });
                self.drafts.push(draft);
            }
        }
    }

    /// A suite that its configuration showed may turn out to have a script, as `playwright test` in `test:e2e`.
    fn name_script_of(&mut self, new: &Draft, is_for_tests: bool) {
        let is_same =
            |old: &&mut Draft| old.suite.name == new.suite.name && old.tests == new.tests && is_set_up_alike(old, new);
        for old in self.drafts.iter_mut().filter(|old| old.suite.script.is_none()).filter(is_same) {
            old.suite.script.clone_from(&new.suite.script);
            // `"snapshots": "jest -u"` is no way to run them.
            if is_for_tests {
                let Suite { launch, place, whole_start, .. } = new.suite.clone();
                old.suite = Suite { launch, place, whole_start, ..old.suite.clone() };
            }
        }
    }

    /// `None` if the leg starts no known runner, and no suites if `started` has its invocation already.
    pub(super) fn suites_of(
        &mut self,
        place: &Place,
        script: &Script,
        started: &mut Vec<Invocation>,
    ) -> Option<Vec<Draft>> {
        let leg = place.leg();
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
            let stands_alone = place.turns.iter().all(|&turn| place.legs[turn].stands_alone())
                && !draft.suite.launch.args.iter().any(|arg| substitutes(arg));
            if draft.suite.whole_start.is_some() || !stands_alone {
                draft.suite.whole_start = Some(WholeStart::Script(script.clone()));
            }
            draft.suite.script = Some(script.clone());
            draft.suite.place = Some(place.clone());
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
        places: Vec<Place>,
        script: &Script,
        is_beside_runner: bool,
        is_on_request: bool,
    ) {
        let workspaces = &self.resolver.workspaces;
        let is_workspace = workspaces[workspaces.of(&script.folder)].folder == script.folder;
        if !places.is_empty() && !is_beside_runner {
            self.settled.insert(script.folder.clone(), false);
        }
        // `test/consumer/package.json` is something for the tests around it to use.
        let is_test_data = !is_workspace && evidence::test_folder(&script.folder).is_some();
        let is_declared = self.config.tests.suites.values().any(|it| it.is_started_by(&script.folder, &script.name));
        for place in places.into_iter().filter(|_| !is_test_data && !is_declared) {
            let leg = place.leg();
            let mut known = self.commands.iter().map(|known| known.place.leg());
            if !known.any(|known| (&known.folder, &known.text) == (&leg.folder, &leg.text)) {
                self.commands.push(UnknownCommand { place, script: script.clone(), is_on_request, is_beside_runner });
            }
        }
    }
}
