//! Finds the files that one path names, from each folder that it may start at.

use std::borrow::Cow;

use super::reads::{Extent, with_holes};
use super::spelling::{Base, Word};
use super::{Entry, Read, Resolver, Site, is_manifest};
use crate::basics::path;
use crate::facts::{Evidence, Format, HOLE, PathUse};
use crate::modules::patterns;
use crate::resolve::{Target, is_relative, split_package};
use crate::snapshot::FileId;
use crate::syntax::Dialect;

/// A template that may be no path must fix this many folders: `src/${name}` says nothing.
const SHALLOWEST_TEMPLATE: usize = 3;
/// To follow more modules than this is to follow their workspace, at a greater cost.
const MOST_ENTRIES: usize = 1000;

/// What a text is taken to start from.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Origin {
    /// The code says so, with `__dirname` or `process.cwd()`.
    Stated,
    /// The module's folder for `./a`, or an alias.
    Likely,
    /// Where tests run, or the module's folder for a text without `./`.
    Guessed,
    /// Some folder above the module, for `join(base, 'a')`.
    Unknown,
}

fn is_run(usage: PathUse) -> bool {
    usage >= PathUse::HELD
}

fn is_surely_run(usage: PathUse) -> bool {
    usage >= PathUse::LOADED
}

impl Resolver<'_> {
    /// Records what the word names. True if that is anything.
    pub(super) fn word(&mut self, site: Site, word: &Word, working_folders: &[&str]) -> bool {
        let text = word.text.strip_prefix("--").and_then(|flag| Some(flag.split_once('=')?.1)).unwrap_or(&word.text);
        let text = text.strip_prefix("file://").unwrap_or(text);
        let text = text.split_once('?').filter(|(path, _)| path.contains('.')).map_or(text, |(path, _)| path);
        if let Some((_, specifier)) = text.rsplit_once("node_modules/") {
            // `**/node_modules/**` and `node_modules/.cache` name no package.
            let specifier = specifier.trim_start_matches(".bin/");
            let is_package = specifier.contains(HOLE) || split_package(specifier).is_some();
            return is_run(site.usage) && is_package && self.package(site, specifier);
        }
        let own = self.own_path();
        match (word.base, text.strip_prefix(HOLE)) {
            (Base::Elsewhere, _) => false,
            // Whoever is given a module's own path may read the files that are named after it.
            (Base::Root, _) if text == own && !is_surely_run(site.usage) => {
                let stem = own.strip_suffix(path::extension(own)).unwrap_or(own);
                self.read(site, stem.to_owned(), Extent::DataPattern(vec![String::new()]));
                // `new Worker(__filename)` is surely run, but most who get it only name it.
                site.usage == PathUse::READ && self.under(site, [""], text, Origin::Stated)
            }
            (Base::Root, _) => self.under(site, [""], text, Origin::Stated),
            // `process.cwd()` as it stands is passed about by much code that reads nothing there.
            (Base::WorkingFolder, _)
                if path::join("", text).as_deref() == Some("")
                    && !matches!(site.usage, PathUse::LISTED | PathUse::READ) =>
            {
                false
            }
            (Base::WorkingFolder, _) => self.under(site, working_folders.iter().copied(), text, Origin::Stated),
            (_, Some(rest)) if is_surely_run(site.usage) => self.by_end(site, rest),
            (_, Some(rest)) => rest.starts_with('/') && self.under(site, path::ancestors(own), rest, Origin::Unknown),
            _ if text.starts_with('/') || text.contains(':') => false,
            _ if is_relative(text) => {
                let is_beside = self.under(site, [path::parent(own)], text, Origin::Likely);
                // A process or a read looks from where tests run, and `'./fixtures/a'` may go to a helper further up.
                if is_beside && !matches!(site.usage, PathUse::LISTED | PathUse::READ | PathUse::STARTED) {
                    return true;
                }
                self.under(site, working_folders.iter().copied(), text, Origin::Guessed)
                    || self.under(site, path::ancestors(own), text, Origin::Unknown)
                    || is_beside
            }
            _ => self.bare(site, text, working_folders),
        }
    }

    /// A text that starts with a name: of a folder, an alias or a package.
    fn bare(&mut self, site: Site, text: &str, working_folders: &[&str]) -> bool {
        let beside = path::parent(self.own_path());
        // In `getByText('test')`, a word for a package, the name of a top folder is chance.
        let is_chance = site.evidence == Evidence::GIVEN_TO_PACKAGE && !text.contains(['/', '.']);
        let others = working_folders.iter().copied().filter(|&folder| !is_chance && folder != beside);
        let mut is_found = self.under(site, [beside].into_iter().chain(others), text, Origin::Guessed);
        if text.contains('/') {
            for target in self.project.expand_alias(self.file, text) {
                is_found |= self.under(site, [""], &target, Origin::Likely);
            }
        }
        let (workspaces, own) = (self.project.workspaces(), self.workspace);
        let Some((name, subpath)) = split_package(text).filter(|_| site.usage != PathUse::LOADED) else {
            return is_found || site.usage == PathUse::LOADED && self.package(site, text);
        };
        let is_test = self.project.test_at(self.file).is_some();
        let is_meant = |folder: &&String| match *folder == own {
            // `name: '@scope/adapter'` in that very package is its name, and no path.
            true => !subpath.is_empty(),
            // A compiler holds the names of packages that only its output imports.
            false => site.usage == PathUse::PASSED || (is_test || !subpath.is_empty()) && self.declares(own, name),
        };
        let may_be_export = !is_found && is_run(site.usage) && text.contains('/') && !text.contains(HOLE);
        let Some(folder) = workspaces.named(name, own).iter().find(is_meant).filter(|_| may_be_export).cloned() else {
            return is_found;
        };
        let export = format!(".{}", &text[name.len()..]);
        let is_exported = self.project.manifest_at(&folder).is_some_and(|it| !it.json["exports"][&export].is_null());
        let mut targets = self.project.resolve(self.file, text);
        targets.retain(|target| is_exported || subpath.is_empty() || matches!(target, Target::File(_)));
        self.targets(site, targets)
    }

    pub(super) fn declares(&self, folder: &str, package: &str) -> bool {
        self.project.manifest_at(folder).is_some_and(|manifest| manifest.range_of(package).is_some())
    }

    pub(super) fn package(&mut self, site: Site, specifier: &str) -> bool {
        let targets = match specifier.split_once(HOLE) {
            Some(("", _)) => {
                if is_surely_run(site.usage) {
                    self.unknown(site);
                }
                return false;
            }
            Some((start, _)) => {
                let targets = patterns::in_package(self.project, self.file, start);
                targets.iter().filter(|_| is_surely_run(site.usage)).for_each(|it| self.enter_offered(site, it));
                targets
            }
            None => self.project.resolve(self.file, specifier),
        };
        // That an unknown name may be an alias matters to an import, and not to a string that only looks like one.
        let name = split_package(specifier).map_or("", |(name, _)| name);
        let is_meant = is_surely_run(site.usage) || !self.project.workspaces().named(name, self.own_path()).is_empty();
        let targets = targets.into_iter().filter(|target| is_meant || !matches!(target, Target::Folder(_)));
        self.targets(site, targets)
    }

    /// Some file of a workspace is most likely one that its manifest names, and may import what that does not declare.
    fn enter_offered(&mut self, site: Site, workspace: &Target) {
        let Target::Folder(folder) = workspace else { return };
        let offered = self.project.manifest_at(folder).map(|it| it.offered_files()).unwrap_or_default();
        for file in offered.iter().filter_map(|at| self.project.snapshot().find(at)) {
            self.enter(Site { usage: PathUse::PASSED, ..site }, file);
        }
    }

    pub(super) fn targets(&mut self, site: Site, targets: impl IntoIterator<Item = Target>) -> bool {
        let mut is_found = false;
        for target in targets {
            match target {
                Target::File(file) => self.enter(site, file),
                Target::Folder(folder) => self.read(site, folder.into(), Extent::Built),
                Target::Package(name) => self.named.packages.push((site.node, name)),
                _ => continue,
            }
            is_found = true;
        }
        is_found
    }

    /// `import(join(folder, 'main.js'))` may load any `main.js`.
    fn by_end(&mut self, site: Site, rest: &str) -> bool {
        let end = rest.rsplit(HOLE).next().unwrap_or_default();
        let end = end.rsplit("/..").next().unwrap_or_default().replace("/./", "/");
        let snapshot = self.project.snapshot();
        let is_script = matches!(Format::of_file_name(path::file_name(&end)), Format::Script(_) | Format::NoExtension);
        if !is_script && site.usage == PathUse::LOADED {
            // Data loads nothing in its turn.
            self.read(site, String::new(), Extent::Pattern(vec![end]));
            return true;
        }
        let is_named = end.contains('/') && !end.ends_with('/');
        let stem = path::file_name(&end).split('.').next().unwrap_or_default();
        let matches = |at: &str| at.contains(stem) && patterns::has_end(&format!("/{at}"), &end);
        let candidates = snapshot.files().filter(|&file| is_named && matches(snapshot.path(file)));
        let files: Vec<_> = candidates.take(MOST_ENTRIES).collect();
        if files.is_empty() || files.len() == MOST_ENTRIES {
            self.unknown(site);
            return false;
        }
        files.into_iter().for_each(|file| self.enter(site, file));
        true
    }

    fn under<'f>(
        &mut self,
        site: Site,
        folders: impl IntoIterator<Item = &'f str>,
        text: &str,
        origin: Origin,
    ) -> bool {
        let mut is_found = false;
        for folder in folders {
            // `[id].tsx` may be a file's very name.
            let exact = (!text.contains(HOLE)).then(|| path::join(folder, text)).flatten();
            is_found |= exact.is_some_and(|target| self.exact(site, target, text, origin))
                || text.contains([HOLE, '*', '{', '[', '%']) && self.pattern(site, folder, text, origin);
        }
        is_found
    }

    fn exact(&mut self, site: Site, mut target: String, text: &str, origin: Origin) -> bool {
        let (project, snapshot) = (self.project, self.project.snapshot());
        if let Some(submodule) = project.submodule_at(&target).filter(|_| text.contains('/')) {
            self.read(site, snapshot.path(submodule).to_owned(), Extent::File);
            return true;
        }
        let mut exact = snapshot.find(&target);
        if exact.is_none()
            && let Cow::Owned(real) = project.real_path(&target)
        {
            (exact, target) = (snapshot.find(&real), real);
        }
        let is_lone = text.bytes().all(|byte| matches!(byte, b'.' | b'/'));
        let may_lack_extension = matches!(origin, Origin::Stated | Origin::Likely)
            || is_surely_run(site.usage)
            || origin == Origin::Guessed && is_relative(text);
        let file = exact.or_else(|| (may_lack_extension && !is_lone).then(|| project.find_with_extensions(&target))?);
        if let Some(file) = file {
            if self.is_followed(site, file, text, origin) {
                self.enter(site, file);
            }
            if site.usage == PathUse::STARTED {
                self.read(site, snapshot.path(file).to_owned(), Extent::Mode);
            }
            if !is_surely_run(site.usage) && (exact.is_some() || !is_run(site.usage)) {
                self.read(site, snapshot.path(file).to_owned(), Extent::File);
            }
        }
        if exact.is_none() && (target.is_empty() || snapshot.is_folder(&target)) {
            // `node .` starts what the manifest there names.
            let has_main =
                site.usage == PathUse::STARTED && snapshot.find(&path::child(&target, "package.json")).is_some();
            let is_main = has_main && origin != Origin::Unknown && self.output(site, &target, origin);
            return self.folder(site, target, text, origin) || is_main || file.is_some();
        }
        let is_script = || matches!(Format::of_file_name(path::file_name(text)), Format::Script(_));
        let may_be_built = origin == Origin::Stated || origin != Origin::Unknown && text.contains('/') && is_script();
        file.is_some() || may_be_built && self.output(site, &target, origin)
    }

    /// Whether what the file loads, names or spells counts, and not only its bytes.
    fn is_followed(&self, site: Site, file: FileId, text: &str, origin: Origin) -> bool {
        // `'index.js'` alone is seldom the file of that name beside it, but for a name in data.
        let is_guess =
            origin == Origin::Guessed && site.evidence == Evidence::NONE && self.project.is_module(self.file);
        let is_chance = is_guess && !text.contains('/');
        match Format::of_file_name(path::file_name(self.project.snapshot().path(file))) {
            _ if is_surely_run(site.usage) => true,
            // An editor's settings name the files to hide or to lock, and none to run.
            _ if self.project.snapshot().path(file) == ".vscode/settings.json" => false,
            Format::Template | Format::Graphql => site.usage >= PathUse::READ,
            // Its commands are full of unknowns, so there must be more to go by than a likely path.
            Format::Shell => is_run(site.usage) && origin == Origin::Stated,
            // What it names would be a second guess, unless a function was given that very path.
            Format::Json | Format::Settings => {
                site.usage >= PathUse::READ && (!is_guess || !is_chance && site.usage == PathUse::PASSED)
            }
            _ => is_run(site.usage) && !is_chance,
        }
    }

    /// Build output stands for its source.
    fn output(&mut self, site: Site, target: &str, origin: Origin) -> bool {
        site.usage != PathUse::NAMED && {
            let mut sources = self.project.resolve(self.file, &path::to_absolute(target));
            // `'dist/a.js'`, on its own, is more often another package's than all of this one.
            let is_likely = origin == Origin::Likely && self.project.test_at(self.file).is_some();
            let is_stated = origin == Origin::Stated || is_likely || site.evidence == Evidence::MADE_AS_PATH;
            // Data in a build's output is a copy of a file of that name.
            let name = path::file_name(target);
            let is_data = name.contains('.') && Dialect::of_path(name).is_none();
            for source in sources.iter().filter(|_| is_stated && is_data) {
                if let Target::Folder(folder) = source {
                    self.read(site, folder.to_string(), Extent::Pattern(vec![name.to_owned()]));
                }
            }
            let is_sure = is_stated && !is_data || is_surely_run(site.usage);
            sources.retain(|source| if let Target::File(file) = source { *file != self.file } else { is_sure });
            self.targets(site, sources)
        }
    }

    fn folder(&mut self, site: Site, folder: String, text: &str, origin: Origin) -> bool {
        let is_one_word = text.split('/').filter(|name| !matches!(*name, "" | "." | "..")).count() < 2;
        let is_around = path::is_within(self.own_path(), &folder);
        let is_meant = match origin {
            _ if site.usage == PathUse::NAMED => false,
            // `export const ROOT = join(__dirname, '..')` counts for what it is joined with.
            _ if is_around && site.usage == PathUse::HELD => false,
            Origin::Stated => true,
            _ if (is_around || text == ".")
                && matches!(path::file_name(text.trim_end_matches('/')), "" | "." | "..") =>
            {
                origin != Origin::Unknown && matches!(site.usage, PathUse::LISTED | PathUse::READ | PathUse::STARTED)
            }
            Origin::Likely => true,
            Origin::Guessed => !is_one_word || site.evidence != Evidence::NONE || text.starts_with("./"),
            Origin::Unknown => !is_around && (!is_one_word || self.holds_only_data(&folder)),
        };
        if is_meant {
            self.read_and_run(
                site,
                origin,
                folder,
                if is_around && is_run(site.usage) || site.usage == PathUse::LOADED {
                    Extent::Sources
                } else {
                    Extent::Folder
                },
            );
        }
        is_meant
    }

    fn holds_only_data(&self, folder: &str) -> bool {
        let snapshot = self.project.snapshot();
        !snapshot.under(folder).any(|file| Dialect::of_path(snapshot.path(file)).is_some())
    }

    fn pattern(&mut self, site: Site, base: &str, text: &str, origin: Origin) -> bool {
        let holes = with_holes(text);
        let Some((start, rest)) = holes.split_once(HOLE) else { return false };
        let (fixed, name) = start.split_at(start.len() - path::file_name(start).len());
        let Some(folder) = path::join(base, fixed).map(|it| self.project.real_path(&it).into_owned()) else {
            return false;
        };
        let snapshot = self.project.snapshot();
        let start = path::child(&folder, name);
        if !folder.is_empty() && !snapshot.is_folder(&folder) {
            return origin == Origin::Stated && self.output(site, &path::child(&folder, "_"), origin);
        }
        // After `..`, what went before says nothing. An end such as `.js` may be `.ts` in the source.
        let mut parts: Vec<_> = rest.rsplit("/..").next().unwrap_or_default().split(HOLE).map(str::to_owned).collect();
        if let Some(end) = parts.last_mut().filter(|end| !end.is_empty()) {
            let stem = end.strip_suffix("js").filter(|stem| stem.ends_with('.') && is_run(site.usage));
            if stem.is_some() || !end.contains('.') {
                end.truncate(stem.unwrap_or(end.trim_end_matches('/')).len());
                parts.push(String::new());
            }
        }
        let is_glob = text.contains(['*', '{']);
        let depth = if snapshot.is_folder(&start) { &start } else { &folder }.split('/').count();
        let is_sure = match origin {
            _ if site.usage == PathUse::NAMED => return false,
            Origin::Stated => true,
            Origin::Unknown => false,
            // In a library, `**/*.html` is of its user's folder, and not of the whole repository.
            _ if fixed.is_empty()
                && !path::is_within(base, self.workspace)
                && self.project.test_at(self.file).is_none() =>
            {
                false
            }
            _ if fixed.is_empty() => is_glob && site.evidence == Evidence::MADE_AS_PATH && site.usage != PathUse::HELD,
            _ => site.evidence != Evidence::NONE || is_surely_run(site.usage) || is_glob && rest.contains('.'),
        };
        let is_plausible = match origin {
            _ if fixed.trim_matches('/').is_empty() => false,
            Origin::Likely if is_relative(text) => text.bytes().any(|byte| byte.is_ascii_alphanumeric()),
            Origin::Unknown => depth >= SHALLOWEST_TEMPLATE && name.is_empty() || self.holds_only_data(&folder),
            _ => depth >= SHALLOWEST_TEMPLATE || self.holds_only_data(&folder),
        };
        // In `join(ROOT, name)`, whoever gives the name spells it, and that counts on its own.
        let is_completed_elsewhere = !is_glob
            && !is_surely_run(site.usage)
            && name.is_empty()
            && parts.iter().all(String::is_empty)
            && path::is_within(self.own_path(), &folder);
        if site.usage == PathUse::PROBED {
            match folder.is_empty() && is_completed_elsewhere {
                true if is_sure => self.note_unknown_probe(site.node, &folder),
                false if is_sure || is_plausible => self.read(site, start, Extent::Pattern(parts)),
                _ => {}
            }
        } else if is_completed_elsewhere && folder != path::parent(self.own_path()) {
            self.unknown_reads.extend(is_sure.then_some(site.node));
        } else if is_sure && !(is_completed_elsewhere && is_run(site.usage)) {
            self.read_and_run(site, origin, start, Extent::Pattern(parts));
        } else if is_sure || is_plausible {
            self.read(site, start, Extent::DataPattern(parts));
        }
        is_sure || is_plausible
    }

    fn enter(&mut self, site: Site, file: FileId) {
        let at = self.project.snapshot().path(file);
        // Only a module that surely runs a script leads beyond the configuration's `modules`.
        let leads_out = self.project.is_module(self.file) && is_surely_run(site.usage);
        let is_outside = Dialect::of_path(at).is_some() && !self.project.is_module(file) && !leads_out;
        if is_outside || is_manifest(at) {
            return self.read(site, at.to_owned(), Extent::File);
        }
        // Nothing shows that it is run, so the lack of it is no failure.
        if !is_surely_run(site.usage) && !self.project.snapshot().has_bytes(file) {
            self.named.consulted.push(file);
            if Dialect::of_path(at).is_some() {
                self.unknown(site);
            }
            return self.read(site, at.to_owned(), Extent::File);
        }
        self.named.entries.push(Entry { node: site.node, file, usage: site.usage, key: site.key });
    }

    pub(super) fn read(&mut self, site: Site, start: String, extent: Extent) {
        self.add_read(Read { node: site.node, usage: site.usage, key: site.key, start, extent });
    }

    /// With what the symbolic links among its files lead to.
    fn add_read(&mut self, read: Read) {
        for start in self.project.link_targets(|link| read.covers(self.project, link, false)) {
            self.named.reads.push(Read { start, extent: Extent::Folder, ..read });
        }
        self.named.reads.push(read);
    }

    /// Whoever is given a folder or a glob may load each module there, but for the tests, and render each template.
    fn read_and_run(&mut self, site: Site, origin: Origin, start: String, extent: Extent) {
        let (project, read) = (self.project, Read { node: site.node, usage: site.usage, key: site.key, start, extent });
        let is_entry = |&file: &FileId| {
            let at = project.snapshot().path(file);
            let is_used = || match Format::of_file_name(path::file_name(at)) {
                Format::Template | Format::Graphql => true,
                Format::Component | Format::Mdx => is_run(site.usage),
                Format::NoExtension | Format::Shell => {
                    is_run(site.usage) && path::file_name(path::parent(at)).contains("bin")
                }
                _ => is_run(site.usage) && project.is_module(file),
            };
            read.covers(project, at, true) && is_used() && project.test_at(file).is_none()
        };
        let is_guess = origin != Origin::Stated && site.evidence == Evidence::NONE && !is_surely_run(site.usage);
        let candidates = project.snapshot().starting_with(&read.start);
        // It is not worth counting the modules of such a folder.
        let is_vast = !is_guess && is_run(site.usage) && read.is_whole_folder() && candidates.len() > 4 * MOST_ENTRIES;
        let files: Vec<_> = candidates.take_while(|_| !is_vast).filter(is_entry).take(MOST_ENTRIES + 1).collect();
        if files.len() <= MOST_ENTRIES && !is_vast {
            files.into_iter().for_each(|file| self.enter(site, file));
        } else if is_guess {
            // So many modules, on so little evidence: it is an example of a path, as in the tests of a matcher.
            return;
        } else if is_run(site.usage) {
            let workspaces = project.workspaces();
            let inside = workspaces.all().iter().map(|it| it.folder.as_str()).filter(|it| it.starts_with(&read.start));
            let owners: Vec<_> = inside.chain([read.start.as_str()]).map(|folder| workspaces.of(folder)).collect();
            workspaces
                .with_dependencies(&owners)
                .into_iter()
                .for_each(|owner| self.package_folder(site, &workspaces[owner].folder));
        }
        self.add_read(read);
    }

    /// All of a package of the repository, and the npm packages that it declares.
    pub(super) fn package_folder(&mut self, site: Site, folder: &str) {
        self.read(site, folder.to_owned(), Extent::Sources);
        self.named
            .packages
            .extend(self.project.declared_packages(folder).into_iter().map(|name| (site.node, name.into())));
    }
}
