//! Lists the scripts that a runner would find on disk, where links are followed and the build has run.

use std::collections::BTreeSet;

use rustc_hash::FxHashSet;

use super::{Reader, anchored, glob_filter};
use crate::basics::path::{self, child};
use crate::basics::{extglob, globs};
use crate::settings::roles;
use crate::snapshot::FileId;
use crate::suites::runners::arguments::Invocation;
use crate::syntax::Dialect;

const OUTPUT_FOLDERS: [&str; 4] = ["dist", "build", "lib", "out"];

/// The literal starts of the globs that include, with none inside another.
fn starts(globs: &[String]) -> Vec<String> {
    let included = globs.iter().filter(|glob| globs::negated(glob).is_none());
    let mut starts: Vec<_> = included.map(|glob| extglob::split_literal_folders(glob).0).collect();
    starts.sort_unstable();
    starts.dedup_by(|longer, shorter| longer.starts_with(&**shorter));
    starts
}

impl<'a> Reader<'a> {
    /// The scripts under `folder` whose path passes `test`.
    pub(in crate::suites) fn collect(&self, folder: &str, test: impl Fn(&str) -> bool) -> Vec<FileId> {
        roles::scripts_under(&self.files.snapshot, folder).filter(|&file| test(self.path(file))).collect()
    }

    /// The scripts that globs, which are from the repository's root, take.
    pub(in crate::suites) fn glob(&self, globs: &[String]) -> Vec<FileId> {
        self.files.listing(("glob", globs), || self.search(globs))
    }

    fn search(&self, globs: &[String]) -> Vec<FileId> {
        let (takes, starts, snapshot) = (glob_filter(globs), starts(globs), &self.files.snapshot);
        let candidates = starts.iter().flat_map(|start| snapshot.starting_with(start));
        let mut found: Vec<_> =
            candidates.filter(|&file| roles::is_own_script(snapshot, file) && takes(self.path(file))).collect();
        for link in self.files.links.iter().map(|&link| self.path(link)).filter(|link| !path::is_installed(link)) {
            let may_match = starts.iter().any(|start| link.starts_with(start) || path::is_within(start, link));
            let Some(real) = may_match.then(|| self.files.real_path(link)).flatten() else { continue };
            let behind = snapshot.find(&real).into_iter().chain(snapshot.under(&real));
            let is_taken = |&file: &FileId| {
                takes(child(link, self.path(file)[real.len()..].trim_start_matches('/')).trim_end_matches('/'))
            };
            found.extend(behind.filter(|&file| roles::is_own_script(snapshot, file)).filter(is_taken));
        }
        found
    }

    /// The files, and the folders that hold files, that globs take.
    pub(in crate::suites) fn glob_entries(&self, globs: &[String]) -> Vec<&'a str> {
        let takes = glob_filter(globs);
        let is_taken = |entry: &&str| takes(entry) && (!entry.is_empty() || globs.iter().any(String::is_empty));
        let taken_at = |file: FileId, seen: &mut FxHashSet<&'a str>| {
            let folders = path::ancestors(self.path(file)).take_while(|&folder| seen.insert(folder));
            Vec::from_iter([self.path(file)].into_iter().chain(folders).filter(is_taken))
        };
        // The files that are taken, or are the first in a folder that is.
        let witnesses = self.files.listing(("entries", globs), || {
            let files = starts(globs).into_iter().flat_map(|start| self.files.snapshot.starting_with(&start));
            let mut seen = FxHashSet::default();
            files
                .filter(|&file| !path::is_installed(self.path(file)) && !taken_at(file, &mut seen).is_empty())
                .collect()
        });
        let mut seen = FxHashSet::default();
        let mut entries: Vec<_> = witnesses.into_iter().flat_map(|file| taken_at(file, &mut seen)).collect();
        entries.sort_unstable();
        entries
    }

    /// The paths that the shell expands a word to, if it is a glob that was not quoted.
    pub(in crate::suites) fn expansions(&self, word: &str) -> Vec<&'a str> {
        if extglob::is_pattern(word) { self.glob_entries(&anchored(self.folder(), &[word])) } else { Vec::new() }
    }

    /// The invocation as its runner gets it from `sh`, to which `**` is `*`.
    pub(in crate::suites::runners) fn with_exclusions_expanded(&self) -> Invocation {
        let mut invocation = self.invocation.clone();
        for glob in &self.invocation.bare_exclusions {
            let spelled = |at| {
                let way = path::relative(self.folder(), at);
                way.strip_prefix("./").filter(|_| !glob.starts_with("./")).unwrap_or(&way).to_owned()
            };
            let paths: Vec<_> = self.expansions(&glob.replace("**", "*")).into_iter().map(spelled).collect();
            invocation.expand_exclusion(glob, &paths);
        }
        invocation
    }

    /// Whether a path is a folder, or is not tracked and is not named like a script.
    pub(in crate::suites) fn may_be_folder(&self, at: &str) -> bool {
        let Some(real) = self.files.real_path(at) else { return false };
        let is_script = Dialect::of_extension(path::extension(at)).is_some();
        self.files.snapshot.is_folder(&real) || (self.files.find(at).is_none() && !is_script)
    }

    /// Whether a path or a glob leads into something that is not tracked, such as the output of a build.
    pub(in crate::suites) fn is_untracked(&self, written: &str) -> bool {
        starts(&anchored(self.folder(), &[written]))
            .iter()
            .map(|start| start.trim_end_matches('/'))
            .all(|start| !start.is_empty() && !self.files.snapshot.is_folder(start) && self.files.find(start).is_none())
    }

    /// For globs of tests that are compiled before they run, such as `dist/**/*.test.js`: their sources.
    pub(in crate::suites) fn sources_of(&self, globs: &[String]) -> Vec<FileId> {
        let takes = glob_filter(globs);
        let mut sources = Vec::new();
        let folders: BTreeSet<_> = globs.iter().map(|glob| extglob::split_literal_folders(glob).0).collect();
        let folders: BTreeSet<_> = folders.iter().map(|start| path::parent(start)).collect();
        for folder in &folders {
            let mut answered = BTreeSet::new();
            for (package, output) in self.builds(folder) {
                // `build/esm/test/a.js` comes from `test/a.ts`, or else from `a.ts`.
                if !answered.contains(package) {
                    let found = self.built_into(package, &output, &takes);
                    answered.extend((!found.is_empty()).then_some(package));
                    sources.extend(found);
                }
            }
        }
        // Without an `outDir`, `a.js` is written beside `a.ts`.
        let beside = folders.iter().flat_map(|folder| self.collect(folder, |at| takes(&compiled(at))));
        if sources.is_empty() {
            sources.extend(beside.map(|file| (file, compiled(self.path(file)))));
        }
        self.built_tests.borrow_mut().extend_from_slice(&sources);
        sources.into_iter().map(|(file, _)| file).collect()
    }

    /// The untracked folders at, above or below `folder` that may hold a package's output, outermost first.
    fn builds(&self, folder: &str) -> Vec<(&'a str, String)> {
        let is_untracked = |at: &str| !at.is_empty() && !self.files.snapshot.is_folder(at);
        if is_untracked(folder) {
            let package = self.files.manifests_above(folder).next().map_or("", |manifest| &manifest.folder);
            let outputs: Vec<_> = path::upwards(folder).take_while(|at| is_untracked(at)).collect();
            return outputs.into_iter().rev().map(|output| (package, output.into())).collect();
        }
        let packages = self.files.package_folders().into_iter().filter(|package| path::is_within(package, folder));
        let outputs = packages.flat_map(|package| OUTPUT_FOLDERS.map(|name| (package, child(package, name))));
        outputs.filter(|(_, output)| is_untracked(output)).collect()
    }

    /// The scripts of a package whose compiled path in `output` passes `takes`, each with that path.
    fn built_into(&self, package: &str, output: &str, takes: &impl Fn(&str) -> bool) -> Vec<(FileId, String)> {
        let mut roots = ["", "src", "test"].map(|root| path::join(package, root).unwrap_or_default()).to_vec();
        for config in self.resolver.tsconfigs.beside(package) {
            roots.extend(config.root_dir.iter().cloned().chain(config.included_folders()));
        }
        // `dist/**/*.js` would make a test of every source, and the root is only a guess.
        let is_test_like = |at: &str| at[package.len().min(at.len())..].contains("test") || at.contains("spec");
        let built = |root: &str, at: &str| child(output, &compiled(at[root.len()..].trim_start_matches('/')));
        let under = |root: &String| {
            let sources = self.collect(root, |at| is_test_like(at) && takes(&built(root, at)));
            sources.into_iter().map(|file| (file, built(root, self.path(file)))).collect::<Vec<_>>()
        };
        roots.iter().flat_map(under).collect()
    }
}

/// `a.js` for `a.ts`
fn compiled(source: &str) -> String {
    match source.rsplit_once('.') {
        Some((stem, "ts" | "tsx" | "jsx")) => format!("{stem}.js"),
        Some((stem, "mts")) => format!("{stem}.mjs"),
        Some((stem, "cts")) => format!("{stem}.cjs"),
        _ => source.into(),
    }
}
