//! The suites that no script leads to: a runner's configuration shows them, or only a dependency on it.

use super::Search;
use crate::basics::path;
use crate::snapshot::FileId;
use crate::suites::runners::arguments::Invocation;
use crate::suites::runners::{CONFIG_EXTENSIONS, NARROWED, RUNNERS, Runner, find_config};
use crate::suites::{RunnerKind, evidence};

/// Words in the name of a configuration that only others build on: `jest.config.base.js`.
const SHARED: [&str; 5] = ["base", "shared", "common", "preset", "d"];

impl Search<'_> {
    fn is_started(&self, runner: RunnerKind, folder: &str) -> bool {
        let mut suites = self.drafts.iter().map(|draft| &draft.suite);
        suites.any(|suite| suite.runner == Some(runner) && (suite.launch.folder == folder || suite.root == folder))
    }

    fn is_read(&self, config: FileId) -> bool {
        self.drafts.iter().any(|draft| draft.configs.contains(&config))
    }

    /// Whether a folder has settings for a runner that nothing has started there yet.
    fn has_unread_settings(&self, runner: &Runner, folder: &str) -> bool {
        let has_field = || {
            let manifest = self.files.manifest(folder);
            manifest.is_some_and(|manifest| runner.packages.iter().any(|name| manifest.json[name].is_object()))
        };
        let file = find_config(self.files, folder, runner.configs, &CONFIG_EXTENSIONS);
        file.map_or_else(has_field, |file| !self.is_read(file)) && !self.is_started(runner.kind, folder)
    }

    /// A configuration beside a `package.json` is that package's way to run its tests.
    pub(super) fn by_package_configs(&mut self, folder: &str) {
        for runner in &NARROWED {
            if self.has_unread_settings(runner, folder) {
                let drafts = self.read(&Invocation::bare(runner.kind, folder));
                self.start(drafts);
            }
        }
    }

    /// Configurations in any folder, then those with a word of their own in their name: `vitest.e2e.config.ts`.
    pub(super) fn by_other_configs(&mut self) {
        let snapshot = &self.files.snapshot;
        let mut variants = Vec::new();
        for file in snapshot.files() {
            let (at, name) = (snapshot.path(file), path::file_name(snapshot.path(file)));
            for runner in RUNNERS.iter().filter(|runner| name == "package.json" || runner.may_be_configured_by(name)) {
                let folder = path::parent(at);
                if self.is_sample(folder) || evidence::is_fixture(self.files, at) {
                    break;
                } else if self.has_unread_settings(runner, folder) {
                    let drafts = self.read(&Invocation::bare(runner.kind, folder));
                    self.offer(drafts);
                }
                variants.extend((name != "package.json").then_some((runner, file)));
            }
        }
        for (runner, file) in variants {
            let at = snapshot.path(file);
            if self.files.was_read(file) || path::file_name(at).split(['.', '-']).any(|word| SHARED.contains(&word)) {
                continue;
            }
            let mut invocation = Invocation::bare(runner.kind, path::parent(at));
            invocation.launch.config = Some(at.into());
            // It may be meant for something else, such as merging reports, and would then take every test by default.
            let (mut drafts, collected) = (self.read(&invocation), self.collected());
            drafts.iter_mut().for_each(|draft| draft.tests.retain(|test| !collected.contains(test)));
            self.offer(drafts);
        }
    }

    pub(super) fn by_dependencies(&mut self, folder: &str) {
        let Some(manifest) = self.files.manifest(folder).filter(|_| !self.is_settled(folder)) else { return };
        let mut decides = false;
        for runner in NARROWED.iter().filter(|it| it.packages.iter().any(|name| manifest.range_of(name).is_some())) {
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
}

impl Runner {
    /// `jest.config.js`, and also `jest.e2e.config.js`, `jest.config.e2e.js` and `playwright-ct.config.ts`.
    fn may_be_configured_by(&self, name: &str) -> bool {
        self.configs.iter().any(|stem| {
            let (tool, word) = stem.rsplit_once('.').unwrap_or((stem, ""));
            let has_word = |rest: &str| rest.starts_with(['.', '-']) && rest.split('.').any(|part| part == word);
            name == *stem
                || (name.strip_prefix(tool).is_some_and(has_word) && CONFIG_EXTENSIONS.contains(&path::extension(name)))
        })
    }
}
