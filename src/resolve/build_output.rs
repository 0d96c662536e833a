//! Maps untracked build output back to its source, or else to the whole workspace that builds it.

use rustc_hash::FxHashSet;

use super::paths::split_script;
use super::{Request, Resolver, Target, Targets};
use crate::basics::path::{self, child};
use crate::settings::files::lock;
use crate::settings::manifest::Manifest;

const OUTPUT_FOLDERS: [&str; 10] =
    ["dist", "build", "lib", "out", "output", "esm", "cjs", "es", "types", "distribution"];
/// Folders and name parts that tell the formats of one source apart.
const FORMATS: [&str; 16] = [
    "esm",
    "cjs",
    "mjs",
    "es",
    "umd",
    "commonjs",
    "module",
    "modern",
    "legacy",
    "types",
    "min",
    "d",
    "dev",
    "prod",
    "development",
    "production",
];

impl Resolver {
    /// What a path that is not tracked stands for, if it lies in a package's build output.
    pub(super) fn build_output(&self, request: &Request, missing: &str) -> Targets {
        let Some(manifest) = self.files.manifests_above(missing).next() else { return Targets::new() };
        let inside = missing[manifest.folder.len()..].trim_start_matches('/');
        let top = inside.split('/').next().unwrap_or_default();
        let by_compiler = self.by_compiler_options(request, manifest, missing);
        if !by_compiler.is_empty() || !OUTPUT_FOLDERS.contains(&top) {
            return by_compiler;
        }
        let names_it = |field: &&str| manifest.json[field].to_string().contains(&format!("{top}/"));
        let is_published = ["main", "module", "exports", "imports", "bin"].iter().any(names_it);
        let is_output =
            top == "dist" || (is_published && !self.files.snapshot.is_folder(&child(&manifest.folder, top)));
        if is_output {
            self.source_of(request, manifest, missing).unwrap_or_else(|| self.whole(request, &manifest.folder))
        } else {
            by_compiler
        }
    }

    /// The source of a package's untracked file.
    pub(super) fn source_of(&self, request: &Request, manifest: &Manifest, output: &str) -> Option<Targets> {
        let by_compiler = self.by_compiler_options(request, manifest, output);
        if !by_compiler.is_empty() {
            return Some(by_compiler);
        }
        let inside = output.strip_prefix(&manifest.folder)?.trim_start_matches('/');
        let mut rest = inside.split_once('/').filter(|(top, _)| OUTPUT_FOLDERS.contains(top))?.1.to_owned();
        let root = self.source_root(manifest);
        loop {
            let found = self.by_bundler(manifest, &rest).unwrap_or_else(|| self.source(request, &root, &rest));
            if !found.is_empty() {
                return Some(found);
            }
            // `esm/utils/index.js`, `utils/esm/index.js`
            let mut names: Vec<_> = rest.split('/').collect();
            let folders = &names[..names.len() - 1];
            names.remove(
                folders.iter().enumerate().position(|(at, it)| FORMATS.contains(it) || (at, *it) == (0, "src"))?,
            );
            rest = names.join("/");
        }
    }

    /// The folder that a package's output mirrors, where no setting names it.
    fn source_root(&self, manifest: &Manifest) -> String {
        let scripts = manifest.json["scripts"].as_object().into_iter().flat_map(|scripts| scripts.values());
        let is_svelte = scripts.filter_map(|it| it.as_str()).any(|script| script.contains("svelte-package"));
        let usual = child(&manifest.folder, if is_svelte { "src/lib" } else { "src" });
        if self.files.snapshot.is_folder(&usual) { usual } else { manifest.folder.clone() }
    }

    fn by_compiler_options(&self, request: &Request, manifest: &Manifest, output: &str) -> Targets {
        let mut sources = Targets::new();
        for config in self.tsconfigs.beside(&manifest.folder) {
            let out_dir = config.out_dir.as_ref().filter(|out_dir| !out_dir.is_empty());
            let Some(rest) = out_dir.and_then(|out_dir| output.strip_prefix(out_dir)) else { continue };
            let Some(rest) = rest.strip_prefix('/').or(rest.is_empty().then_some("index")) else { continue };
            // Without `rootDir`, it is the folder that the sources share.
            let roots = match &config.root_dir {
                Some(root) => vec![root.clone()],
                None => {
                    [vec![child(&manifest.folder, "src"), manifest.folder.clone()], config.included_folders()].concat()
                }
            };
            sources.extend(roots.iter().flat_map(|root| self.source(request, root, rest)));
        }
        sources
    }

    fn source(&self, request: &Request, root: &str, output: &str) -> Targets {
        let mut stem = split_script(output).map_or(output, |(stem, _)| stem);
        loop {
            let Some(candidate) = path::join(root, stem) else { return Targets::new() };
            let mut found: Targets = self.probe(&candidate).into_iter().map(Target::File).collect();
            if found.is_empty() {
                found = self.index(request, &candidate);
            }
            match stem.rsplit_once('.') {
                Some((shorter, format)) if found.is_empty() && FORMATS.contains(&format) => stem = shorter,
                _ => return found,
            }
        }
    }

    /// Every file of the package in `folder` and of the workspaces it declares, and their npm dependencies.
    pub(super) fn whole(&self, request: &Request, folder: &str) -> Targets {
        if !request.takes_wholes {
            return smallvec::smallvec![Target::Folder(folder.into())];
        }
        let known = lock(&self.wholes).get(folder).cloned();
        known.unwrap_or_else(|| {
            let targets = self.gather_whole(folder);
            lock(&self.wholes).insert(folder.to_owned(), targets.clone());
            targets
        })
    }

    fn gather_whole(&self, folder: &str) -> Targets {
        let (mut folders, mut seen) = (vec![folder.to_owned()], FxHashSet::from_iter([folder.to_owned()]));
        let mut targets = Targets::new();
        let mut next = 0;
        while let Some(folder) = folders.get(next).cloned() {
            next += 1;
            targets.push(Target::Folder(folder.as_str().into()));
            let Some(manifest) = self.files.manifest(&folder) else { continue };
            for (name, range) in manifest.dependencies() {
                let mut providers = self.workspaces.providers(manifest, name, range);
                if providers.is_empty() {
                    targets.push(Target::Package(name.into()));
                }
                providers.retain(|provider| seen.insert(provider.clone()));
                folders.extend(providers);
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }
}
