//! What a package uses of the repository, though the code that calls it gives no path.

use super::reads::Extent;
use super::spelling::{Base, Word};
use super::{Resolver, Site};
use crate::basics::path;
use crate::facts::{Evidence, Facts, LocalId, Name, PathUse, Ref, Referent, RequestId, Usage};
use crate::modules::{Resolved, Timing};
use crate::resolve::Target;
use crate::syntax::Dialect;

/// What is known of some packages, besides that each may look for the configuration that is named after it.
enum Habit {
    /// It looks for these where tests run.
    Seeks(&'static [&'static str]),
    /// It looks for something only through these exports.
    SeeksThrough(&'static [&'static str]),
    /// It runs `tool-list.js` for the subcommand `list` of `tool.js`.
    StartsSiblings,
    /// It finds the settings of whichever tool it is told of.
    FindsSettings,
    /// Its output may keep types and comments.
    Compiles,
    /// Its configuration governs suites, and counts there, or is read only by its command.
    IgnoresConfiguration,
}

const HABITS: [(&[&str], Habit); 16] = [
    (&["config"], Habit::Seeks(&["config"])),
    (&["dotenv", "dotenv/config"], Habit::Seeks(&[".env"])),
    (&["express"], Habit::Seeks(&["views"])),
    (&["i18n"], Habit::Seeks(&["locales"])),
    (&["knex"], Habit::Seeks(&["migrations", "seeds"])),
    (&["next"], Habit::Seeks(&["app", "pages", "src/app", "src/pages"])),
    (&["umzug"], Habit::Seeks(&["migrations"])),
    (&["vite"], Habit::Seeks(&["index.html"])),
    (&["eslint"], Habit::SeeksThrough(&["ESLint", "loadESLint"])),
    (&["prettier"], Habit::SeeksThrough(&["resolveConfig", "getFileInfo"])),
    (
        &["vite"],
        Habit::SeeksThrough(&[
            "build",
            "createBuilder",
            "createServer",
            "loadConfigFromFile",
            "preview",
            "resolveConfig",
        ]),
    ),
    (&["commander"], Habit::StartsSiblings),
    (&["c12", "cosmiconfig", "lilconfig", "pkg-conf", "rc", "unconfig"], Habit::FindsSettings),
    (
        &["esbuild", "rolldown", "rollup", "ts-morph", "tsdown", "tsup", "typescript", "vite", "webpack"],
        Habit::Compiles,
    ),
    (&["ava", "cypress", "jest", "karma", "mocha", "playwright", "tap", "vitest"], Habit::IgnoresConfiguration),
    (&["graphql", "postcss", "rollup", "svelte", "tailwindcss", "vue", "webpack"], Habit::IgnoresConfiguration),
];

fn habits_of(specifier: &str) -> impl Iterator<Item = &'static Habit> {
    HABITS.iter().filter(move |(packages, _)| packages.contains(&specifier)).map(|(_, habit)| habit)
}

impl Resolver<'_> {
    /// It must come after the module's own paths, which tell what a compiler is given.
    pub(super) fn sought_by_packages(&mut self, facts: &Facts<'_>, requests: &[Resolved]) {
        let is_package =
            |it: &Resolved| it.timing != Timing::Heritage && matches!(it.targets[..], [Target::Package(_)]);
        let packages = || facts.requests.iter().enumerate().filter(|&(index, _)| is_package(&requests[index]));
        let mut habits = packages().flat_map(|(_, request)| habits_of(facts.text(request.specifier)));
        if habits.any(|it| matches!(it, Habit::Compiles)) && self.project.test_at(self.file).is_some() {
            self.read_compiled_sources();
        }
        for (index, request) in packages() {
            let specifier = facts.text(request.specifier);
            let tool = specifier.strip_prefix('@').and_then(|it| it.strip_suffix("/core")).unwrap_or(specifier);
            let others = habits_of(specifier).flat_map(|habit| self.sought_by(habit)).collect();
            let sought = [(PathUse::LOADED, self.configurations(tool)), (PathUse::PASSED, others)];
            let sites = |usage| {
                let (line, evidence) = (request.line, Evidence::MADE_AS_PATH);
                let nodes = users(facts, RequestId::new(index)).into_iter();
                nodes.map(move |node| Site { node, line, row: 0, usage, evidence, key: Name::NONE })
            };
            for (usage, paths) in sought.into_iter().filter(|(_, paths)| !paths.is_empty()) {
                sites(usage).for_each(|site| self.use_all(site, &paths));
            }
            if habits_of(specifier).any(|it| matches!(it, Habit::FindsSettings)) {
                sites(PathUse::PASSED).for_each(|site| self.search_settings(site, facts));
            }
        }
    }

    /// A package that is given the word `'acme'` may look for `acme.config.js`.
    pub(super) fn configured_by(&mut self, site: Site, name: &str) {
        self.use_all(site, &self.configurations(name));
    }

    /// The settings of a tool whose name the module spells, or that is named as its workspace, also in a manifest.
    fn search_settings(&mut self, site: Site, facts: &Facts<'_>) {
        for manifest in self.working_folders().into_iter().filter_map(|folder| self.project.manifest_at(folder)) {
            let own = manifest.name().map(path::file_name).unwrap_or_default();
            self.configured_by(site, own);
            let keys = manifest.json.as_object().into_iter().flat_map(|it| it.keys());
            for key in keys.filter(|key| *key == own || facts.segments.binary_search(&Name::of(key)).is_ok()) {
                self.read(Site { usage: PathUse::READ, key: Name::of(key), ..site }, manifest.path(), Extent::File);
            }
        }
    }

    fn use_all(&mut self, site: Site, paths: &[String]) {
        paths.iter().for_each(|text| _ = self.word(site, &Word { base: Base::Root, text: text.clone() }, &[]));
    }

    fn sought_by(&self, habit: &Habit) -> Vec<String> {
        let (snapshot, own) = (self.project.snapshot(), self.own_path());
        match habit {
            Habit::Seeks(names) => {
                let places = |name| self.working_folders().into_iter().map(move |folder| path::child(folder, name));
                let is_there = |at: &String| snapshot.find(at).is_some() || snapshot.is_folder(at);
                names.iter().copied().flat_map(places).filter(is_there).collect()
            }
            Habit::StartsSiblings => {
                let stem = own.strip_suffix(&format!(".{}", path::extension(own))).unwrap_or(own);
                snapshot.starting_with(&format!("{stem}-")).map(|file| snapshot.path(file).to_owned()).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `tool.config.js`, `.toolrc.json`, `toolfile.ts`. A configuration that imports its tool does not start it.
    fn configurations(&self, tool: &str) -> Vec<String> {
        if tool.is_empty()
            || tool.contains(['/', '.'])
            || habits_of(tool).any(|it| matches!(it, Habit::IgnoresConfiguration))
        {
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
        if found.is_empty() || self.is_configuration(&found) { Vec::new() } else { found }
    }

    /// Whether the module is one of these, or is named after a package that it can use. `src/app.config.ts` is ordinary code.
    fn is_configuration(&self, of_tool: &[String]) -> bool {
        let own = self.own_path();
        let tool = path::file_name(own).split('.').next().filter(|_| own.contains(".config."));
        of_tool.iter().any(|at| at == own) || tool.is_some_and(|it| self.project.declares(path::parent(own), it))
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

/// The nodes through which a package may look for files, or the initializer after a bare `import 'a'`.
fn users(facts: &Facts<'_>, request: RequestId) -> Vec<LocalId> {
    let specifier = facts.text(facts.requests[request.index()].specifier);
    let exports =
        habits_of(specifier).find_map(|it| if let Habit::SeeksThrough(names) = it { Some(names) } else { None });
    let seeks = |it: &Ref| {
        let Referent::Import(import) = it.referent() else { return false };
        let import = &facts.imports[import.index()];
        let mut names = [import.name].into_iter().chain(it.path().iter().copied());
        import.request == request
            && match names.find(|name| !matches!(*name, Name::NONE | Name::DEFAULT)).zip(exports) {
                Some((name, exports)) => exports.iter().any(|export| Name::of(export) == name),
                None => exports.is_none() || !it.usage.contains(Usage::DEFINITION),
            }
    };
    match facts.imports.iter().any(|import| import.request == request) {
        true => facts.ids().filter(|&id| facts.refs_of(id).iter().any(seeks)).collect(),
        false => vec![LocalId::INIT],
    }
}
