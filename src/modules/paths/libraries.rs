//! What a package uses of the repository, though the code that calls it gives no path.

use super::reads::Extent;
use super::spelling::{Base, Word};
use super::{Resolver, Site};
use crate::basics::path;
use crate::facts::{Evidence, Facts, LocalId, Name, PathUse, RequestId};
use crate::modules::{Resolved, Timing};
use crate::resolve::Target;
use crate::syntax::Dialect;

/// What each specifier looks for where tests run, besides the configuration that is named after it.
const SOUGHT: [(&str, &[&str]); 8] = [
    ("config", &["config"]),
    ("dotenv", &[".env"]),
    ("dotenv/config", &[".env"]),
    ("i18n", &["locales"]),
    ("knex", &["migrations", "seeds"]),
    ("next", &["app", "pages", "src/app", "src/pages"]),
    ("umzug", &["migrations"]),
    ("vite", &["index.html"]),
];

/// They run `tool-list.js` for the subcommand `list` of `tool.js`.
const START_SIBLINGS: [&str; 1] = ["commander"];

/// Their output may keep types and comments.
const COMPILERS: [&str; 9] =
    ["esbuild", "rolldown", "rollup", "ts-morph", "tsdown", "tsup", "typescript", "vite", "webpack"];

/// Their configurations govern suites, and count there.
const RUNNERS: [&str; 8] = ["ava", "cypress", "jest", "karma", "mocha", "playwright", "tap", "vitest"];

impl Resolver<'_> {
    /// It must come after the module's own paths, which tell what a compiler is given.
    pub(super) fn sought_by_packages(&mut self, facts: &Facts<'_>, requests: &[Resolved]) {
        let is_package =
            |it: &Resolved| it.timing != Timing::Heritage && matches!(it.targets[..], [Target::Package(_)]);
        for (index, request) in facts.requests.iter().enumerate().filter(|&(index, _)| is_package(&requests[index])) {
            let specifier = facts.text(request.specifier);
            if COMPILERS.contains(&specifier) && self.project.test_at(self.file).is_some() {
                self.read_compiled_sources();
            }
            let tool = specifier.strip_prefix('@').and_then(|it| it.strip_suffix("/core")).unwrap_or(specifier);
            let sought = [(PathUse::LOADED, self.configurations(tool)), (PathUse::PASSED, self.sought_by(specifier))];
            for (usage, paths) in sought.into_iter().filter(|(_, paths)| !paths.is_empty()) {
                for node in users(facts, RequestId::new(index)) {
                    let (line, evidence) = (request.line, Evidence::MADE_AS_PATH);
                    self.use_all(Site { node, line, row: 0, usage, evidence, key: Name::NONE }, &paths);
                }
            }
        }
    }

    /// `cosmiconfig('acme')` looks for `acme.config.js`.
    pub(super) fn configured_by(&mut self, site: Site, name: &str) {
        self.use_all(site, &self.configurations(name));
    }

    fn use_all(&mut self, site: Site, paths: &[String]) {
        paths.iter().for_each(|text| _ = self.word(site, &Word { base: Base::Root, text: text.clone() }, &[]));
    }

    fn sought_by(&self, specifier: &str) -> Vec<String> {
        let (snapshot, own, mut paths) = (self.project.snapshot(), self.own_path(), Vec::new());
        for name in SOUGHT.iter().filter(|(package, _)| *package == specifier).flat_map(|(_, names)| *names) {
            let places = self.working_folders().into_iter().map(|folder| path::child(folder, name));
            paths.extend(places.filter(|at| snapshot.find(at).is_some() || snapshot.is_folder(at)));
        }
        if START_SIBLINGS.contains(&specifier) {
            let stem = own.strip_suffix(&format!(".{}", path::extension(own))).unwrap_or(own);
            paths.extend(snapshot.starting_with(&format!("{stem}-")).map(|file| snapshot.path(file).to_owned()));
        }
        paths
    }

    /// `tool.config.js`, `.toolrc.json`, `toolfile.ts`. A configuration that imports its tool does not start it.
    fn configurations(&self, tool: &str) -> Vec<String> {
        if tool.contains(['/', '.']) || RUNNERS.contains(&tool) || self.own_path().contains(".config.") {
            return Vec::new();
        }
        let (snapshot, mut found) = (self.project.snapshot(), Vec::new());
        for folder in self.working_folders() {
            for parts in [[tool, ".config", ""], [".", tool, "rc"], [tool, "file", ""]] {
                let stem = path::child(folder, &parts.concat());
                let is_named = |at: &&str| matches!(at.as_bytes().get(stem.len()), None | Some(b'.'));
                found
                    .extend(snapshot.starting_with(&stem).map(|it| snapshot.path(it)).filter(is_named).map(Into::into));
            }
        }
        found
    }

    /// A test that compiles a script may look at the types and comments of all behind it. A fixture keeps to its folder.
    fn read_compiled_sources(&mut self) {
        let (workspaces, beside) = (self.project.workspaces(), path::parent(self.own_path()));
        for entry in self.named.entries.clone() {
            let at = self.project.snapshot().path(entry.file);
            let is_fixture = path::parent(at) != beside && path::is_within(at, beside);
            let folder = if is_fixture { path::parent(at) } else { &workspaces[workspaces.of(at)].folder };
            if Dialect::of_path(at).is_some() && entry.usage <= PathUse::PASSED {
                self.add_plain_read(entry.node, PathUse::PASSED, folder, Extent::Built);
            }
        }
    }
}

/// The nodes that refer to what a request gives, or the initializer after a bare `import 'a'`.
fn users(facts: &Facts<'_>, request: RequestId) -> Vec<LocalId> {
    let nodes: Vec<_> = facts.ids().filter(|&id| facts.uses_request(id, request)).collect();
    if nodes.is_empty() { vec![LocalId::INIT] } else { nodes }
}
