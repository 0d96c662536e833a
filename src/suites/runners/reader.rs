//! What every runner needs to turn settings into files: paths, globs, module names and blind spots.

use super::Draft;
use super::arguments::Invocation;
use crate::basics::extglob;
use crate::basics::globs::{self, Globs};
use crate::basics::path;
use crate::basics::path::child;
use crate::resolve::{Request, Resolver, Scope, Target, is_relative};
use crate::settings::Governed;
use crate::settings::files::Files;
use crate::settings::{BlindSpot, Gap, manifest, roles};
use crate::snapshot::FileId;
use crate::suites::Suite;
use crate::suites::eval::{Evaluator, List, Value};

pub(super) struct Reader<'a> {
    pub resolver: &'a Resolver,
    pub files: &'a Files,
    pub invocation: &'a Invocation,
    pub evaluator: Evaluator<'a>,
    pub blind_spots: Vec<BlindSpot>,
}

/// A test of paths against those of `globs` that are well formed.
pub(super) fn glob_filter(globs: &[String]) -> impl Fn(&str) -> bool + use<> {
    let valid = globs.iter().filter(|glob| Globs::runner(std::slice::from_ref(glob)).is_ok());
    let globs = Globs::runner(&valid.cloned().collect::<Vec<_>>()).unwrap_or_default();
    move |path| globs.matches(path)
}

pub(super) fn anchored(folder: &str, globs: &[impl AsRef<str>]) -> Vec<String> {
    globs.iter().filter_map(|glob| extglob::anchor(folder, glob.as_ref())).collect()
}

/// The patterns of a setting that collects files, and whether the defaults and `*.test.*` must stand in for some.
pub(super) fn included(list: &List, defaults: &[&str]) -> (Vec<String>, bool) {
    let certain = list.certain_texts();
    let mut globs = list.texts();
    globs.retain(|glob| globs::negated(glob).is_none() || certain.contains(glob));
    let is_malformed = |glob: &String| Globs::runner(std::slice::from_ref(glob)).is_err();
    let unreadable = list.unreadable || globs.iter().any(is_malformed);
    if list.defaults || unreadable {
        globs.extend(defaults.iter().map(|glob| (*glob).into()));
    }
    globs.extend(unreadable.then(|| "**/*.{test,spec}.*".into()));
    (globs, unreadable)
}

/// Whether a command line's project names, which may hold `*` and `!`, take a project.
pub(super) fn is_chosen(name: &Value, patterns: &[String]) -> bool {
    let Some(name) = name.as_text().filter(|_| !patterns.is_empty()) else { return true };
    let flat = |text: &str| text.to_lowercase().replace('/', ":");
    // A browser project is named after its browser too: `unit (chromium)`.
    let mut globs: Vec<_> =
        patterns.iter().map(|pattern| flat(pattern.split(" (").next().unwrap_or(pattern))).collect();
    if globs.iter().all(|glob| glob.starts_with('!') || glob.contains('$')) {
        globs.push("*".into());
    }
    glob_filter(&globs)(&flat(name))
}

impl<'a> Reader<'a> {
    pub(super) fn new(resolver: &'a Resolver, invocation: &'a Invocation) -> Self {
        let evaluator = Evaluator::new(resolver, &invocation.launch.folder, &invocation.launch.env);
        Self { resolver, files: &resolver.files, invocation, evaluator, blind_spots: Vec::new() }
    }

    pub(super) fn folder(&self) -> &'a str {
        &self.invocation.launch.folder
    }

    pub(super) fn path(&self, file: FileId) -> &'a str {
        self.files.snapshot.path(file)
    }

    /// The major version of a package, where its range shows it.
    pub(super) fn major(&self, package: &str) -> Option<u32> {
        manifest::major(self.files.declared(self.folder(), package)?)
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

    /// The scripts under `folder` whose path passes `test`.
    pub(super) fn collect(&self, folder: &str, test: impl Fn(&str) -> bool) -> Vec<FileId> {
        roles::scripts_under(&self.files.snapshot, folder).filter(|&file| test(self.path(file))).collect()
    }

    /// The scripts that globs, which are from the repository's root, take.
    pub(super) fn glob(&self, globs: &[String]) -> Vec<FileId> {
        let takes = glob_filter(globs);
        let starts = globs.iter().filter(|glob| globs::negated(glob).is_none());
        let mut starts: Vec<_> = starts.map(|glob| extglob::split_literal_folders(glob).0).collect();
        starts.sort_unstable();
        starts.dedup_by(|longer, shorter| longer.starts_with(&**shorter));
        let snapshot = &self.files.snapshot;
        let candidates = starts.iter().flat_map(|start| snapshot.starting_with(start));
        candidates.filter(|&file| roles::is_own_script(snapshot, file) && takes(self.path(file))).collect()
    }

    /// For globs of tests that are compiled before they run, such as `dist/**/*.test.js`: their sources.
    pub(super) fn sources_of(&self, globs: &[String]) -> Vec<FileId> {
        let folder = extglob::escape(self.folder());
        let sources = globs.iter().filter_map(|glob| {
            let (output, rest) = glob.strip_prefix(&folder)?.trim_start_matches('/').split_once('/')?;
            let stem =
                rest.rsplit_once('.').filter(|(_, extension)| extension.ends_with("js")).map_or(rest, |(stem, _)| stem);
            let is_untracked =
                !self.files.snapshot.is_folder(&child(self.folder(), output)) && !extglob::is_pattern(output);
            // Without a name or a folder to go by, every source would be taken.
            let is_specific = stem.contains("test") || stem.contains("spec");
            let stem = if is_specific { stem } else { "**/*.{test,spec}" };
            is_untracked.then(|| ["", "src/"].map(|start| child(&folder, &format!("{start}{stem}{{,.*}}"))))
        });
        self.glob(&sources.flatten().collect::<Vec<_>>())
    }

    /// The files, and the folders that hold files, that globs take.
    pub(super) fn glob_entries(&self, globs: &[String]) -> Vec<&'a str> {
        if globs.is_empty() {
            return Vec::new();
        }
        let takes = glob_filter(globs);
        let paths = self.files.snapshot.files().map(|file| self.path(file)).filter(|path| !path::is_installed(path));
        let entries: std::collections::BTreeSet<_> = paths.flat_map(path::upwards).collect();
        entries
            .into_iter()
            .filter(|entry| takes(entry) && (!entry.is_empty() || globs.iter().any(String::is_empty)))
            .collect()
    }

    /// What a setting's module name stands for: a file from the suite's root, or a package.
    pub(super) fn module(&self, draft: &Draft, written: &str) -> Vec<Target> {
        let scope = Scope { own: vec![draft.lookup.clone().into()], others: Vec::new() };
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
    pub(super) fn add_preloads(&self, draft: &mut Draft, node: &Invocation) {
        for name in node.values("require r import") {
            draft.suite.setup.extend(self.module(draft, &name));
        }
        for name in node.values("loader experimental-loader test-global-setup env-file env-file-if-exists tsconfig") {
            draft.suite.tooling.extend(self.module(draft, &name));
        }
        draft.lookup.conditions.extend(node.values("conditions C"));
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
