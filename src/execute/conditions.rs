//! All that shapes a run besides the files of the repository, as far as ripple compares it.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use super::Wishes;
use crate::basics::path;
use crate::cache::Key;
use crate::snapshot::Snapshot;

/// What package managers write of the tree that they have installed.
const INSTALLED: [&str; 5] = [
    "node_modules/.package-lock.json",
    "node_modules/.pnpm/lock.yaml",
    "node_modules/.yarn-integrity",
    "node_modules/.yarn-state.yml",
    ".pnp.cjs",
];
/// The options by which runners leave out some of the tests in a file. Dashes and case do not count.
const FILTERS: &str = "f filter fgrep g grep grepinvert lastfailed m match only onlychanged onlyfailures t tags \
                       tagsfilter testnamepattern testonly testskippattern";

pub(crate) struct Conditions<'a> {
    pub wishes: Wishes<'a>,
    runner_args: &'a [String],
    /// The names that `--suite` gave.
    asked: &'a [String],
    /// The file of `--config`, which may lie outside the repository.
    config: Option<&'a Path>,
}

impl<'a> Conditions<'a> {
    pub(crate) fn new(
        wishes: Wishes<'a>,
        runner_args: &'a [String],
        asked: &'a [String],
        config: Option<&'a Path>,
    ) -> Self {
        Self { wishes, runner_args, asked, config }
    }

    /// `None` if Node.js does not tell its version.
    pub(crate) fn digest(&self, on_disk: &Snapshot) -> Option<Key> {
        let node = Command::new("node").arg("--version").current_dir(self.wishes.work_dir).output().ok();
        let version = node.filter(|it| it.status.success())?.stdout;
        let manifests =
            on_disk.files().map(|file| on_disk.path(file)).filter(|at| path::file_name(at) == "package.json");
        let records =
            manifests.flat_map(|at| INSTALLED.map(|name| self.wishes.work_dir.join(path::parent(at)).join(name)));
        let installed: Vec<_> = records.filter_map(|file| Some(Key::of((fs::read(&file).ok()?, file)))).collect();
        let (config, node_options) = (self.config.and_then(|file| fs::read(file).ok()), env::var_os("NODE_OPTIONS"));
        Some(Key::of((self.wishes, self.runner_args, self.asked, config, version, node_options, installed)))
    }

    /// Whether a file may pass without all of its tests having run.
    pub(crate) fn filters(&self) -> bool {
        let node_options = env::var("NODE_OPTIONS").unwrap_or_default();
        let words = self.runner_args.iter().chain(self.wishes.exec.unwrap_or_default()).map(String::as_str);
        words.chain(node_options.split_whitespace()).filter(|word| word.starts_with('-')).any(|option| {
            let name = option.split('=').next().unwrap_or(option).replace('-', "").to_lowercase();
            FILTERS.split_whitespace().any(|filter| filter == name)
        })
    }
}
