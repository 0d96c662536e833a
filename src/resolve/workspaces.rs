//! The packages of a monorepo, and which of them declares which.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::declarations::{self, Declaration};

use crate::basics::ids::index_type;
use crate::basics::path::{self, child, upwards};
use crate::scripts;
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;
use crate::settings::{BlindSpot, Config, Gap, WorkspaceProblem};
use crate::snapshot::FileKind;

index_type! {
    /// An index into [`Workspaces::all`].
    WorkspaceId
}

#[derive(Debug)]
pub(crate) struct Workspace {
    /// Empty for the root.
    pub folder: String,
    pub name: Option<String>,
    pub has_test_script: bool,
    /// Its test script only runs the other workspaces' scripts.
    pub fans_out: bool,
    /// A `!` glob takes it out.
    pub excluded: bool,
    pub problem: Option<WorkspaceProblem>,
    pub dependencies: Vec<WorkspaceId>,
    /// The folder of the list that takes it in. Only code under that finds it by name.
    listed_in: String,
}

pub(crate) struct Workspaces {
    all: Vec<Workspace>,
    by_folder: FxHashMap<String, WorkspaceId>,
    by_name: FxHashMap<String, Vec<WorkspaceId>>,
    declarations: Vec<Declaration>,
    /// The submodules that a list takes in. Their manifests, and so their names, cannot be seen.
    submodules: Vec<Submodule>,
}

struct Submodule {
    folder: String,
    /// Some manifest declares a dependency that seems to be it.
    is_claimed: bool,
}

impl Submodule {
    fn seems_to_be(&self, name: &str, range: &str) -> bool {
        range == "*" || range.starts_with("workspace:") || path::file_name(name) == path::file_name(&self.folder)
    }
}

/// The folder that a range such as `file:../lib` or `../lib` installs.
pub(super) fn linked_folder(manifest: &Manifest, range: &str) -> Option<String> {
    let written = match range.split_once(':') {
        Some(("file" | "link" | "portal", written)) => written,
        Some(("workspace", written)) if written.starts_with('.') => written,
        None if super::is_relative(range) => range,
        _ => return None,
    };
    if written.ends_with("gz") { None } else { path::join(&manifest.folder, written) }
}

impl Workspaces {
    pub(crate) fn read(files: &Files, config: &Config) -> Self {
        let declarations = declarations::read(files);
        let lister = |folder: &str| declarations.iter().find(|list| list.takes(folder));
        let mut all = vec![Workspace::new("", files.manifest(""), config)];
        let members = files.package_folders().into_par_iter().filter(|folder| !folder.is_empty());
        all.par_extend(members.filter_map(|folder| {
            let list = lister(folder)?;
            let excluded = list.excluded.matches(folder) || list.excluded.matches(&format!("{folder}/"));
            let workspace = Workspace::new(folder, files.manifest(folder), config);
            Some(Workspace { excluded, listed_in: list.folder().into(), ..workspace })
        }));
        let snapshot = &files.snapshot;
        let submodules = snapshot.files().filter(|&file| snapshot.kind(file) == FileKind::Submodule);
        let submodules = submodules.map(|file| snapshot.path(file)).filter(|folder| lister(folder).is_some());
        let submodules = submodules.map(|folder| Submodule { folder: folder.into(), is_claimed: false }).collect();
        let by_folder = all.iter().enumerate().map(|(i, w)| (w.folder.clone(), WorkspaceId::new(i))).collect();
        let mut workspaces = Self { all, by_folder, by_name: FxHashMap::default(), declarations, submodules };
        workspaces.index_names();
        workspaces.link(files);
        workspaces
    }

    fn index_names(&mut self) {
        // Included workspaces win a name over excluded ones, and those over the root.
        let rank = |workspace: &Workspace| (workspace.folder.is_empty(), workspace.excluded);
        let mut order: Vec<_> = (0..self.all.len()).collect();
        order.sort_by_key(|&index| rank(&self.all[index]));
        for index in order {
            let workspace = &self.all[index];
            let Some(name) = workspace.name.clone() else { continue };
            let holders = self.by_name.entry(name.clone()).or_default();
            let rival = holders.iter().map(|id| id.index()).find(|&it| self.all[it].listed_in == workspace.listed_in);
            if rival.is_some_and(|rival| rank(&self.all[rival]) != rank(workspace)) {
                continue;
            }
            holders.push(WorkspaceId::new(index));
            for holder in rival.map(|rival| [rival, index]).into_iter().flatten() {
                self.all[holder].problem.get_or_insert(WorkspaceProblem::SharedName(name.clone()));
            }
        }
        for list in &self.declarations {
            let Some(message) = &list.unreadable else { continue };
            for workspace in self.all.iter_mut().filter(|workspace| workspace.listed_in == list.folder()) {
                let (source, message) = (list.source.clone(), message.clone());
                workspace.problem.get_or_insert(WorkspaceProblem::UnreadableList { source, message });
            }
        }
    }

    fn link(&mut self, files: &Files) {
        for index in 0..self.all.len() {
            let Some(manifest) = files.manifest(&self.all[index].folder) else { continue };
            let folders = manifest.dependencies().flat_map(|(name, range)| self.providers(manifest, name, range));
            let mut ids: Vec<_> = folders.map(|folder| self.of(&folder)).filter(|id| id.index() != index).collect();
            ids.sort_unstable();
            ids.dedup();
            self.all[index].dependencies = ids;
            for (name, range) in manifest.dependencies().filter(|(name, _)| !self.by_name.contains_key(*name)) {
                self.submodules.iter_mut().for_each(|it| it.is_claimed |= it.seems_to_be(name, range));
            }
        }
    }

    /// The repository folders that a dependency of `manifest` can be installed from.
    pub(crate) fn providers(&self, manifest: &Manifest, name: &str, range: &str) -> Vec<String> {
        if let Some(folder) = linked_folder(manifest, range) {
            return vec![folder];
        }
        let (protocol, rest) = range.split_once(':').unwrap_or_default();
        let renamed = rest.rsplit_once('@').map(|(real, _)| real).filter(|real| self.by_name.contains_key(*real));
        let found = self.named(renamed.unwrap_or(name), &manifest.folder);
        if found.is_empty() && (protocol == "workspace" || range == "*") {
            let nameless = self.all.iter().filter(|workspace| workspace.name.is_none() && workspace.problem.is_some());
            return nameless.map(|workspace| workspace.folder.clone()).collect();
        }
        found
    }

    /// The folders of the workspaces that have this name, for code in `folder`.
    pub(crate) fn named(&self, name: &str, folder: &str) -> Vec<String> {
        let holders = self.by_name.get(name).into_iter().flatten().map(|&id| &self[id]);
        holders.filter(|it| path::is_within(folder, &it.listed_in)).map(|it| it.folder.clone()).collect()
    }

    /// The folders of the submodules that may be the package `name`, given the range that is declared for it.
    pub(super) fn submodules_for(&self, name: &str, range: Option<&str>) -> impl Iterator<Item = &str> {
        let may_be = move |it: &&Submodule| !it.is_claimed || range.is_none_or(|range| it.seems_to_be(name, range));
        self.submodules.iter().filter(may_be).map(|it| it.folder.as_str())
    }

    /// The file that declares the workspaces.
    pub(crate) fn source(&self) -> &str {
        self.declarations.first().map_or("package.json", |list| &list.source)
    }

    pub(crate) fn blind_spots(&self) -> impl Iterator<Item = BlindSpot> {
        self.all.iter().filter_map(|workspace| {
            let gap = Gap::Workspace(workspace.problem.clone()?);
            Some(BlindSpot::new(&child(&workspace.folder, "package.json"), None, gap))
        })
    }

    /// The root comes first, and is always there.
    pub(crate) fn all(&self) -> &[Workspace] {
        &self.all
    }

    /// The innermost workspace that holds a file or folder.
    pub(crate) fn of(&self, path: &str) -> WorkspaceId {
        let mut folders = upwards(path).take_while(|_| self.all.len() > 1);
        folders.find_map(|folder| self.by_folder.get(folder).copied()).unwrap_or(WorkspaceId::new(0))
    }

    /// The folder around `path` that the workspace globs claim, if it has no `package.json`.
    pub(crate) fn unmapped_folder(&self, path: &str) -> Option<String> {
        let claims = |list: &Declaration, folder: &str| list.claiming.matches(folder) && !list.excluded.matches(folder);
        let unmapped = |folder: &&str| !folder.is_empty() && self.declarations.iter().any(|list| claims(list, folder));
        let outside_members = self.of(path).index() == 0;
        path::ancestors(path).find(unmapped).filter(|_| outside_members).map(str::to_owned)
    }

    /// `seeds` and the workspaces that depend on them, directly or not, sorted.
    pub(crate) fn with_dependents(&self, seeds: &[WorkspaceId]) -> Vec<WorkspaceId> {
        let mut dependents = vec![Vec::new(); self.all.len()];
        for (index, workspace) in self.all.iter().enumerate() {
            for dependency in &workspace.dependencies {
                dependents[dependency.index()].push(WorkspaceId::new(index));
            }
        }
        self.closure(seeds, |id| &dependents[id.index()])
    }

    /// `seeds` and the workspaces that they depend on, directly or not, sorted.
    pub(crate) fn with_dependencies(&self, seeds: &[WorkspaceId]) -> Vec<WorkspaceId> {
        self.closure(seeds, |id| &self[id].dependencies)
    }

    fn closure<'a>(&self, seeds: &[WorkspaceId], next: impl Fn(WorkspaceId) -> &'a [WorkspaceId]) -> Vec<WorkspaceId> {
        let mut reached = fixedbitset::FixedBitSet::with_capacity(self.all.len());
        let mut pending = seeds.to_vec();
        while let Some(id) = pending.pop() {
            if !reached.put(id.index()) {
                pending.extend(next(id));
            }
        }
        reached.ones().map(WorkspaceId::new).collect()
    }
}

impl std::ops::Index<WorkspaceId> for Workspaces {
    type Output = Workspace;

    fn index(&self, id: WorkspaceId) -> &Workspace {
        &self.all[id.index()]
    }
}

impl Workspace {
    fn new(folder: &str, manifest: Option<&Manifest>, config: &Config) -> Self {
        let name = manifest.and_then(Manifest::name).map(str::to_owned);
        let problem = match manifest.and_then(|manifest| manifest.error.as_ref()) {
            Some(error) => Some(WorkspaceProblem::Syntax(error.message.clone())),
            None => (name.is_none() && !folder.is_empty()).then_some(WorkspaceProblem::Nameless),
        };
        let test_scripts = &config.packages.test_scripts;
        Self {
            folder: folder.into(),
            name,
            has_test_script: manifest.is_some_and(|m| test_scripts.iter().any(|name| m.script(name).is_some())),
            fans_out: manifest.is_some_and(|m| folder.is_empty() && scripts::only_fans_out(m, test_scripts)),
            excluded: false,
            listed_in: String::new(),
            problem,
            dependencies: Vec::new(),
        }
    }
}
