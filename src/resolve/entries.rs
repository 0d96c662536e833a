//! Resolves bare specifiers to the entry points of the repository's own packages, or to npm packages.

use std::sync::Arc;

use nodejs_built_in_modules::is_nodejs_builtin_module;
use smallvec::smallvec;

use super::exports::{Entry, Maps};
use super::workspaces::linked_folder;
use super::{Request, Resolver, Target, Targets, split_package};
use crate::basics::path;
use crate::cache::Key;
use crate::settings::files::lock;
use crate::settings::manifest::{Manifest, major};
use crate::settings::roles;

/// The conditions that a runner may set without being told to.
const USUAL_CONDITIONS: [&str; 11] = [
    "node",
    "node-addons",
    "import",
    "require",
    "module",
    "module-sync",
    "browser",
    "development",
    "production",
    "svelte",
    "solid",
];

impl Resolver {
    /// A bare specifier that no alias claims.
    pub(super) fn package(&self, request: &Request, specifier: &str) -> Targets {
        let Some((name, subpath)) = split_package(specifier) else { return Targets::new() };
        let declaring = self.files.manifests_above(request.folder).find_map(|m| Some((m, m.range_of(name)?)));
        let own = self.files.manifests_above(request.folder).next();
        let own = own.filter(|own| own.name() == Some(name) && !own.json["exports"].is_null());
        let mut folders = match declaring {
            Some((manifest, range)) => self.workspaces.providers(manifest, name, range),
            None => self.workspaces.named(name, request.folder),
        };
        // `workspace:` can only name a package of the repository, whatever tool lists it.
        if folders.is_empty() && declaring.is_some_and(|(_, range)| range.starts_with("workspace:")) {
            let has_name = |folder: &&str| self.files.manifest(folder).is_some_and(|it| it.name() == Some(name));
            folders.extend(self.files.package_folders().into_iter().filter(has_name).map(Into::into));
        }
        if let Some(own) = own.filter(|own| !own.folder.is_empty() || folders.is_empty()) {
            folders = vec![own.folder.clone()];
        }
        let mut targets: Targets = folders.iter().flat_map(|folder| self.inside(request, folder, subpath)).collect();
        // Nothing links the root under its own name, unless it is declared or has `exports`.
        if own.is_none() && declaring.is_none() && folders == [""] {
            targets.retain(|target| matches!(target, Target::File(_)));
            folders.clear();
        }
        let is_core = is_nodejs_builtin_module(specifier);
        if targets.is_empty() && !folders.is_empty() && !is_core {
            targets.push(Target::Missing);
        }
        // A range that the workspace's version does not meet is installed from the registry.
        let version = |folder: &String| major(self.files.manifest(folder)?.json["version"].as_str()?);
        let from_registry = declaring.is_some_and(|(_, range)| {
            range.starts_with("npm:")
                || major(range).is_some_and(|wanted| {
                    folders.iter().any(|f| f.is_empty() || version(f).is_some_and(|v| v != wanted))
                })
        });
        self.add_overrides(request, name, subpath, &mut targets);
        if is_core && targets.is_empty() {
            targets.push(Target::Builtin);
        } else if folders.is_empty() || from_registry {
            targets.push(Target::Package(name.into()));
            if folders.is_empty() && !self.provided.contains(&name) {
                let submodules = self.workspaces.submodules_for(name, declaring.map(|(_, range)| range));
                targets.extend(submodules.filter_map(|folder| self.files.submodule_at(folder)).map(Target::File));
            }
        }
        targets
    }

    /// Adds the folder that `"overrides": { "lib": "file:vendor/lib" }` installs in place of a package.
    fn add_overrides(&self, request: &Request, name: &str, subpath: &str, targets: &mut Targets) {
        for manifest in self.files.manifests_above(request.folder) {
            let lists =
                [&manifest.json["overrides"], &manifest.json["resolutions"], &manifest.json["pnpm"]["overrides"]];
            for range in lists.iter().filter_map(|list| list[name].as_str()) {
                let Some(folder) = linked_folder(manifest, range) else { continue };
                targets.extend(self.inside(request, &folder, subpath));
            }
        }
    }

    /// Adds what `"browser": { "./node.js": "./web.js", "fs": "./shim.js" }` puts in place of a file or a package.
    pub(super) fn add_browser_files(&self, request: &Request, specifier: &str, targets: &mut Targets) {
        let files = targets.iter().filter_map(|it| if let Target::File(file) = it { Some(*file) } else { None });
        let replaced = files.map(|file| (path::parent(self.files.snapshot.path(file)), Some(file)));
        for (folder, file) in replaced.chain([(request.folder, None)]).collect::<Vec<_>>() {
            let Some(manifest) = self.files.manifests_above(folder).next() else { continue };
            let in_package = |written: &str| path::join(&manifest.folder, written);
            for (from, to) in manifest.json["browser"].as_object().into_iter().flatten() {
                let applies = match file {
                    Some(file) => in_package(from).is_some_and(|from| self.probe(&from).contains(&file)),
                    None => from == specifier && !super::is_relative(from),
                };
                match to.as_str() {
                    Some(to) if applies && super::is_relative(to) => {
                        targets.extend(in_package(to).into_iter().flat_map(|to| self.at_path(request, &to, false)));
                    }
                    Some(to) if applies => targets.extend(self.package(request, to)),
                    _ => {}
                }
            }
        }
    }

    /// What the package in `folder` gives for a subpath.
    fn inside(&self, request: &Request, folder: &str, subpath: &str) -> Targets {
        // The importer matters only where an entry names another package.
        let importer = self.files.manifests_above(request.folder).next().map(|manifest| &manifest.folder);
        let Request { types, hops, takes_wholes, may_be_alias, .. } = *request;
        let key = Key::of((folder, subpath, importer, types, hops, takes_wholes, may_be_alias));
        let known = request.untracked.is_none().then(|| lock(&request.scope.entries).get(&key).cloned()).flatten();
        known.unwrap_or_else(|| {
            let targets = self.search_inside(request, folder, subpath);
            lock(&request.scope.entries).insert(key, targets.clone());
            targets
        })
    }

    fn search_inside(&self, request: &Request, folder: &str, subpath: &str) -> Targets {
        let manifest = self.files.manifest(folder);
        if let Some(manifest) = manifest.filter(|manifest| !manifest.json["exports"].is_null()) {
            let exported = self.mapped(request, manifest, subpath);
            if !exported.is_empty() {
                return exported;
            }
        }
        let Some(path) = path::join(folder, subpath) else { return Targets::new() };
        let mut found = self.at_path(request, &path, subpath.is_empty());
        if found.is_empty() && self.only_declares(&path) {
            found.push(Target::Builtin);
        } else if found.is_empty() || manifest.is_some_and(|manifest| manifest.error.is_some()) {
            found.extend(self.whole(request, folder));
        }
        found
    }

    /// What `#name` stands for.
    pub(super) fn subpath_import(&self, request: &Request, specifier: &str) -> Targets {
        match self.files.manifests_above(request.folder).next() {
            Some(manifest) if manifest.error.is_some() => self.whole(request, &manifest.folder),
            Some(manifest) => self.mapped(request, manifest, specifier),
            None => Targets::new(),
        }
    }

    /// The targets of `exports` or `imports` under every condition.
    fn mapped(&self, request: &Request, manifest: &Manifest, key: &str) -> Targets {
        let maps =
            lock(&self.maps).entry(manifest.folder.clone()).or_insert_with(|| Arc::new(Maps::new(manifest))).clone();
        let (mut targets, mut unmapped, mut chosen, mut has_types) = (Targets::new(), false, false, false);
        let mut unmapped_aside = false;
        let (noted_before, mut is_source_chosen) = (request.noted(), false);
        for (conditions, entry) in maps.entries(key) {
            let is_types = conditions.iter().any(|condition| condition.starts_with("types"))
                || matches!(&entry, Entry::Path(path) if roles::is_declaration(path));
            has_types |= is_types;
            let noted_so_far = request.noted();
            let found = match entry {
                _ if is_types && !request.types => continue,
                Entry::Path(inside) => self.entry_point(request, manifest, &inside),
                Entry::Specifier(bare) if bare.contains(':') => Some(smallvec![Target::Builtin]),
                Entry::Specifier(bare) => request.deeper().map(|request| self.package(&request, &bare)),
            };
            let is_configured = |name: &String| request.scope.own.iter().all(|lookup| lookup.conditions.contains(name));
            let is_chosen = found.is_some() && !request.scope.own.is_empty() && conditions.iter().any(is_configured);
            chosen |= is_chosen;
            is_source_chosen |= is_chosen && request.noted() == noted_so_far;
            let is_usual = |name: &String| {
                USUAL_CONDITIONS.contains(&name.as_str())
                    || request.scope.all().any(|lookup| lookup.conditions.contains(name))
            };
            unmapped |= found.is_none() && conditions.iter().all(is_usual);
            unmapped_aside |= found.is_none();
            targets.extend(found.into_iter().flatten());
        }
        // Where the runner asks for a source entry by a condition of its own, nothing needs to be built.
        if is_source_chosen {
            request.doubt_outputs(noted_before);
        }
        if (unmapped && !chosen) || (unmapped_aside && targets.is_empty()) {
            targets.extend(self.whole(request, &manifest.folder));
        }
        if targets.is_empty() && has_types {
            targets.push(Target::Builtin);
        }
        targets
    }

    /// The entries of a folder with a `package.json`, `exports` aside.
    pub(super) fn main_entries(&self, request: &Request, manifest: &Manifest) -> Targets {
        let types = ["types", "typings"].into_iter().filter(|_| request.types);
        let configured = request.scope.all().flat_map(|lookup| &lookup.main_fields).map(String::as_str);
        let mut targets = Targets::new();
        for field in ["main", "module", "browser"].into_iter().chain(types).chain(configured) {
            let Some(inside) = manifest.json[field].as_str() else { continue };
            targets.extend(
                self.entry_point(request, manifest, inside).unwrap_or_else(|| self.whole(request, &manifest.folder)),
            );
        }
        if !manifest.json["main"].is_string() {
            targets.extend(self.index(request, &manifest.folder));
        }
        if manifest.error.is_some() {
            targets.extend(self.whole(request, &manifest.folder));
        }
        if targets.is_empty() && !manifest.json["exports"].is_null() {
            return request.deeper().map(|request| self.mapped(&request, manifest, "")).unwrap_or_default();
        }
        targets
    }

    /// The tracked file that an entry names, or the source that it is built from.
    fn entry_point(&self, request: &Request, manifest: &Manifest, inside: &str) -> Option<Targets> {
        let path = path::join(&manifest.folder, inside)?;
        let tracked = match path == manifest.folder {
            true => self.index(request, &path),
            false => self.tracked(&request.deeper()?, &path, false),
        };
        if !tracked.is_empty() {
            return Some(tracked);
        }
        request.note_output(&path);
        self.source_of(request, manifest, &path)
    }
}
