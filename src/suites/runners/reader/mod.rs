//! What every runner needs to turn settings into files: paths, globs, module names and blind spots.

mod listing;
mod named;
mod patterns;

use std::cell::RefCell;

pub(super) use self::named::words_in;
pub(super) use self::patterns::{
    Exclusion, NAMED_AS_TESTS, anchored, glob_filter, included, may_match, without_position,
};
use super::arguments::{Invocation, is_computed};
use super::{Draft, node_test};
use crate::basics::path;
use crate::basics::path::child;
use crate::resolve::{Pattern, Request, Resolver, Scope, Target, is_relative};
use crate::scripts;
use crate::settings::files::Files;
use crate::settings::{BlindSpot, Gap, Governed, roles};
use crate::snapshot::FileId;
use crate::suites::Suite;
use crate::suites::eval::{Evaluator, Value};

pub(super) struct Reader<'a> {
    pub resolver: &'a Resolver,
    pub files: &'a Files,
    pub invocation: &'a Invocation,
    pub evaluator: Evaluator<'a>,
    pub blind_spots: Vec<BlindSpot>,
    /// The sources that were found for built tests, each with the path that led to it.
    pub built_tests: RefCell<Vec<(FileId, String)>>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(resolver: &'a Resolver, invocation: &'a Invocation) -> Self {
        let evaluator = Evaluator::new(resolver, &invocation.launch.folder, &invocation.launch.env);
        Self {
            resolver,
            files: &resolver.files,
            invocation,
            evaluator,
            blind_spots: Vec::new(),
            built_tests: RefCell::default(),
        }
    }

    pub(super) fn folder(&self) -> &'a str {
        &self.invocation.launch.folder
    }

    pub(super) fn path(&self, file: FileId) -> &'a str {
        self.files.snapshot.path(file)
    }

    /// The major version of a package, where its range shows it.
    pub(super) fn major(&self, package: &str) -> Option<u32> {
        self.files.major(self.folder(), package)
    }

    /// The first file in `folder` that has one of the stems and one of the extensions.
    pub(super) fn find(&self, folder: &str, stems: &[&str], extensions: &[&str]) -> Option<FileId> {
        super::find_config(self.files, folder, stems, extensions)
    }

    /// The configuration that the command line names, else `found`. One that is named and absent is unknown.
    pub(super) fn config_or(&mut self, found: Option<FileId>) -> (Option<FileId>, Value) {
        let file = match &self.invocation.launch.config {
            Some(named) if let Some(&file) = self.resolver.probe(named).first() => Some(file),
            Some(_) => return (None, Value::Unknown),
            None => found,
        };
        (file, file.map(|file| self.evaluator.config(file)).unwrap_or_default())
    }

    /// An empty suite, with `configs` and the runner's package as its tooling. The last of them is its own.
    pub(super) fn draft(&self, root: &str, configs: &[FileId], package: &str) -> Draft {
        let mut draft = Draft::plain(root);
        let tooling = configs.iter().copied().map(Target::File);
        draft.suite = Suite {
            runner: Some(self.invocation.runner),
            launch: self.invocation.launch.clone(),
            tooling: tooling.chain((!package.is_empty()).then(|| Target::Package(package.into()))).collect(),
            ..draft.suite
        };
        draft.configs = configs.to_vec();
        draft.lookup.source =
            configs.last().map_or_else(|| child(self.folder(), "package.json"), |&file| self.path(file).into());
        draft
    }

    /// Notes a setting that cannot be worked out.
    pub(super) fn unreadable(&mut self, draft: &Draft, key: &str, governs: Governed) {
        let source = &draft.lookup.source;
        let text = self.files.find(source).and_then(|file| self.files.text_if_small(file)).unwrap_or_default();
        let line = text.lines().position(|line| line.contains(key)).map(|index| index as u32 + 1);
        self.blind_spots.push(BlindSpot::new(source, line, Gap::UnreadableSetting { key: key.into(), governs }));
    }

    /// The repository folders that a setting may name; `default` if it may name none.
    pub(super) fn folders(&self, setting: &Value, base: &str, default: &str) -> Vec<String> {
        let list = setting.list();
        let mut folders: Vec<_> = list.texts().iter().filter_map(|folder| self.locate(base, folder)).collect();
        if list.defaults || folders.is_empty() {
            folders.push(default.into());
        }
        folders.sort_unstable();
        folders.dedup();
        folders
    }

    /// The real repository path that a setting names.
    pub(super) fn locate(&self, base: &str, written: &str) -> Option<String> {
        let path = path::locate(base, written.strip_prefix("<rootDir>").unwrap_or(written))?;
        Some(self.files.real_path(&path)?.into_owned())
    }

    /// What a setting's module name stands for: a file from the suite's root, or a package.
    pub(super) fn module(&self, draft: &Draft, written: &str) -> Vec<Target> {
        let scope = Scope::new(vec![draft.lookup.clone().into()], Vec::new());
        let from = child(&draft.suite.root, "package.json");
        let resolve = |specifier: &str| self.resolver.resolve(&Request::for_setting(&from, &scope), specifier).to_vec();
        let rooted = written.strip_prefix("<rootDir>").map(|rest| format!("./{rest}"));
        let written = rooted.as_deref().unwrap_or(written);
        let mut targets = Vec::new();
        if !is_relative(written) && !written.starts_with('/') && !written.starts_with("file:") {
            targets = resolve(&format!("./{written}"));
            targets.retain(|target| matches!(target, Target::File(_)));
            // A bare word is a package first, as `jest-extended` is.
            if !targets.is_empty() && self.files.declared(&draft.suite.root, written).is_none() {
                return targets;
            }
        }
        targets.extend(resolve(written));
        targets
    }

    /// The modules that a setting lists, alone or each with its options.
    pub(super) fn modules(&self, draft: &Draft, setting: &Value) -> (Vec<Target>, bool) {
        let list = setting.list();
        let (mut names, mut unreadable) = (list.texts(), list.unreadable);
        // `--require test/setup/*.js`
        let expanded: Vec<_> = names.iter().flat_map(|name| self.expansions(name)).map(path::to_absolute).collect();
        names.extend(expanded);
        for (item, _) in list.items.iter().filter(|(item, _)| matches!(item, Value::Array(_))) {
            let first = item.get("0").list();
            names.extend(first.texts());
            unreadable |= first.unreadable;
        }
        (names.iter().flat_map(|name| self.module(draft, name)).collect(), unreadable)
    }

    pub(super) fn add_tooling(&mut self, draft: &mut Draft, settings: &Value, keys: &[&str]) {
        for key in keys {
            let (targets, unreadable) = self.modules(draft, &settings.get(key));
            draft.suite.tooling.extend(targets);
            if unreadable {
                self.unreadable(draft, key, Governed::Tooling);
            }
        }
    }

    /// Where the list cannot be read, every script that is named like a setup file stands in.
    pub(super) fn add_setup(&mut self, draft: &mut Draft, settings: &Value, keys: &[&str]) {
        for key in keys {
            let (targets, unreadable) = self.modules(draft, &settings.get(key));
            draft.suite.setup.extend(targets);
            if unreadable {
                let is_setup = |at: &str| at.to_lowercase().contains("setup") && !roles::is_named_as_test(at);
                let root = &draft.suite.root;
                draft
                    .suite
                    .setup
                    .extend(self.collect(root, |at| is_setup(&at[root.len()..])).into_iter().map(Target::File));
                self.unreadable(draft, key, Governed::Setup);
            }
        }
    }

    /// Adds the packages among `names` that the suite's manifests declare.
    pub(super) fn add_declared(&self, draft: &mut Draft, names: &[&str]) {
        let declared = names.iter().filter(|name| self.files.declared(&draft.suite.root, name).is_some());
        draft.suite.tooling.extend(declared.map(|name| Target::Package((*name).into())));
    }

    /// Adds what Node.js options such as `--import` load before each test.
    pub(super) fn add_preloads(&mut self, draft: &mut Draft, node: &Invocation) {
        let mut options = node.options.clone();
        let default = node.has("experimental-default-config-file").then(|| "node.config.json".to_owned());
        for named in node.values("experimental-config-file").into_iter().chain(default) {
            let file = self.locate(self.folder(), &named).and_then(|at| self.files.find(&at));
            draft.suite.tooling.extend(file.map(Target::File));
            let config = file.map_or(Value::Unknown, |file| self.evaluator.config(file));
            self.add_setup(draft, &config.get("nodeOptions"), &["require", "import"]);
            for (key, value) in config.get("nodeOptions").objects().into_iter().flat_map(|object| object.fields) {
                options.extend(value.list().texts().into_iter().map(|value| (key.to_string(), value)));
            }
            self.add_named_files(draft, &words_in(&config));
        }
        for named in node.values("env-file env-file-if-exists") {
            options.extend(self.node_options_in(&named, "NODE_OPTIONS").options);
        }
        let node = Invocation { options, ..node.clone() };
        let preloads = self.evaluator.array(node.settings("require r import"));
        let settings = self.evaluator.record([("--require", preloads)]);
        self.add_setup(draft, &settings, &["--require"]);
        for name in node.values("loader experimental-loader test-global-setup env-file env-file-if-exists tsconfig") {
            if is_computed(&name) {
                self.unreadable(draft, &name, Governed::Tooling);
            }
            draft.suite.tooling.extend(self.module(draft, &name));
        }
        // A loader of the repository may resolve any name.
        let mut loaders =
            node.values("loader experimental-loader").into_iter().flat_map(|name| self.module(draft, &name));
        let has_own_loader = loaders.any(|target| matches!(target, Target::File(_)));
        draft.lookup.aliases_unreadable |= has_own_loader;
        node.values("tsconfig").iter().for_each(|named| self.add_tsconfig(draft, self.folder(), named));
        draft.lookup.conditions.extend(node.values("conditions C"));
    }

    /// The options for Node.js that a line such as `NODE_OPTIONS="--import tsx"` of a file sets.
    pub(super) fn node_options_in(&self, named: &str, key: &str) -> Invocation {
        let file = self.locate(self.folder(), named).and_then(|at| self.files.find(&at));
        let text = file.and_then(|file| self.files.text_if_small(file)).unwrap_or_default();
        let value = text.lines().filter_map(|line| line.split_once('=')).rfind(|(name, _)| name.trim() == key);
        let words = value.and_then(|(_, value)| scripts::words(value.trim().trim_matches(['"', '\''])));
        node_test::node_options(&words.unwrap_or_default())
    }

    /// Adds a tsconfig that a setting names, in place of the nearest one.
    pub(super) fn add_tsconfig(&self, draft: &mut Draft, base: &str, named: &str) {
        let tsconfigs = &self.resolver.tsconfigs;
        let Some(file) = self.locate(base, named).and_then(|at| tsconfigs.find(&at)) else { return };
        let config = tsconfigs.load(file);
        let is_set = |option: &str| config.options.get(option).is_some_and(|value| value == true);
        draft.lookup.decorator_metadata |= is_set("emitDecoratorMetadata");
        draft.lookup.keeps_unused_imports |= is_set("verbatimModuleSyntax");
        draft.lookup.aliases_unreadable |= !config.problems.is_empty();
        draft.lookup.tsconfigs.push(config);
    }

    /// The same for the names that match one pattern.
    pub(super) fn alias_unreadable(&mut self, draft: &mut Draft, key: &str, pattern: Pattern) {
        if draft.lookup.unread_aliases.is_empty() {
            self.unreadable(draft, key, Governed::Aliases);
        }
        draft.lookup.unread_aliases.push(pattern);
    }

    pub(super) fn aliases_unreadable(&mut self, draft: &mut Draft, key: &str) {
        draft.lookup.aliases_unreadable = true;
        self.unreadable(draft, key, Governed::Aliases);
    }
}

/// Keeps the extensions that resolution does not try anyway.
pub(super) fn extra_extensions(setting: &Value) -> Vec<String> {
    let all = setting.list().texts().into_iter().map(|extension| extension.trim_start_matches('.').to_owned());
    all.filter(|name| crate::syntax::Dialect::of_extension(name).is_none() && name != "json" && name != "node")
        .collect()
}
