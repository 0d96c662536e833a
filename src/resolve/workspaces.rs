//! The packages of a monorepo, and which of them declares which.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::basics::globs::Globs;
use crate::basics::ids::index_type;
use crate::basics::json;
use crate::basics::path::{self, child, upwards};
use crate::scripts;
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;
use crate::settings::{BlindSpot, Config, Gap, WorkspaceProblem};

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
}

pub(crate) struct Workspaces {
    all: Vec<Workspace>,
    by_folder: FxHashMap<String, WorkspaceId>,
    by_name: FxHashMap<String, Vec<WorkspaceId>>,
    declaration: Declaration,
}

/// The workspace globs.
#[derive(Default)]
struct Declaration {
    source: &'static str,
    included: Globs,
    excluded: Globs,
    /// Those that claim folders of one depth. `packages/**` claims no folder in particular.
    claiming: Globs,
    unreadable: Option<String>,
}

impl Workspaces {
    pub(crate) fn read(files: &Files, config: &Config) -> Self {
        let declaration = Declaration::read(files);
        let excludes =
            |folder: &str| declaration.excluded.matches(folder) || declaration.excluded.matches(&format!("{folder}/"));
        let members = files.package_folders().into_iter().filter(|folder| {
            !folder.is_empty() && (declaration.unreadable.is_some() || declaration.included.matches(folder))
        });
        let all: Vec<_> = std::iter::once("")
            .chain(members)
            .map(|folder| {
                let excluded = !folder.is_empty() && excludes(folder);
                Workspace::new(folder, files.manifest(folder), excluded, config)
            })
            .collect();
        let by_folder = all.iter().enumerate().map(|(i, w)| (w.folder.clone(), WorkspaceId::new(i))).collect();
        let mut workspaces = Self { all, by_folder, by_name: FxHashMap::default(), declaration };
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
            let Some(name) = &self.all[index].name else { continue };
            let holders = self.by_name.entry(name.clone()).or_default();
            if holders.first().is_none_or(|first| rank(&self.all[first.index()]) == rank(&self.all[index])) {
                holders.push(WorkspaceId::new(index));
            }
        }
        for (name, holders) in self.by_name.iter().filter(|(_, holders)| holders.len() > 1) {
            for id in holders {
                self.all[id.index()].problem.get_or_insert(WorkspaceProblem::SharedName(name.clone()));
            }
        }
        if let Some(why) = &self.declaration.unreadable {
            for workspace in &mut self.all {
                let (source, message) = (self.declaration.source.into(), why.clone());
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
        }
    }

    /// The repository folders that a dependency of `manifest` can be installed from.
    pub(crate) fn providers(&self, manifest: &Manifest, name: &str, range: &str) -> Vec<String> {
        let (protocol, rest) = range.split_once(':').unwrap_or_default();
        let is_path =
            matches!(protocol, "file" | "link" | "portal") || (protocol == "workspace" && rest.starts_with('.'));
        if is_path && !rest.ends_with("gz") {
            return path::join(&manifest.folder, rest).into_iter().collect();
        }
        let renamed = rest.rsplit_once('@').map(|(real, _)| real).filter(|real| self.by_name.contains_key(*real));
        let found = self.named(renamed.unwrap_or(name));
        if found.is_empty() && (protocol == "workspace" || range == "*") {
            let nameless = self.all.iter().filter(|workspace| workspace.name.is_none() && workspace.problem.is_some());
            return nameless.map(|workspace| workspace.folder.clone()).collect();
        }
        found
    }

    /// The folders of the workspaces that have this name.
    pub(crate) fn named(&self, name: &str) -> Vec<String> {
        self.by_name.get(name).into_iter().flatten().map(|&id| self[id].folder.clone()).collect()
    }

    /// The file that declares the workspaces.
    pub(crate) fn source(&self) -> &str {
        self.declaration.source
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
        upwards(path).find_map(|folder| self.by_folder.get(folder).copied()).unwrap_or(WorkspaceId::new(0))
    }

    /// The folder around `path` that the workspace globs claim, if it has no `package.json`.
    pub(crate) fn unmapped_folder(&self, path: &str) -> Option<String> {
        let Declaration { claiming, excluded, .. } = &self.declaration;
        let unmapped = |folder: &&str| !folder.is_empty() && claiming.matches(folder) && !excluded.matches(folder);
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
    fn new(folder: &str, manifest: Option<&Manifest>, excluded: bool, config: &Config) -> Self {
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
            excluded,
            problem,
            dependencies: Vec::new(),
        }
    }
}

impl Declaration {
    fn read(files: &Files) -> Self {
        let (source, globs) = Self::globs(files);
        let compiled = globs.and_then(|globs| Self::compile(source, &globs).map_err(|error| error.to_string()));
        compiled.unwrap_or_else(|why| Self { source, unreadable: Some(why), ..Self::default() })
    }

    fn globs(files: &Files) -> (&'static str, Result<Vec<String>, String>) {
        #[derive(Deserialize)]
        struct Listing {
            packages: Option<Vec<String>>,
        }
        if let Some(file) = files.find("pnpm-workspace.yaml") {
            let listing = serde_saphyr::from_str::<Option<Listing>>(&files.text(file));
            let first_line = |error: serde_saphyr::Error| error.to_string().lines().take(1).collect();
            if let Some(globs) = listing.map(|listing| listing?.packages).map_err(first_line).transpose() {
                return ("pnpm-workspace.yaml", globs);
            }
        }
        let globs = match files.manifest("") {
            Some(Manifest { error: Some(error), .. }) => Err(error.message.clone()),
            Some(Manifest { json, .. }) => {
                let listed = json["workspaces"].get("packages").unwrap_or(&json["workspaces"]);
                Ok(json::strings(listed).into_iter().map(str::to_owned).collect())
            }
            None => Ok(Vec::new()),
        };
        ("package.json", globs)
    }

    fn compile(source: &'static str, globs: &[String]) -> anyhow::Result<Self> {
        let clean = |glob: &str| path::join("", glob.trim_end_matches("/package.json"));
        let included: Vec<_> = globs.iter().filter(|glob| !glob.starts_with('!')).filter_map(|g| clean(g)).collect();
        let excluded: Vec<_> = globs.iter().filter_map(|glob| clean(glob.strip_prefix('!')?)).collect();
        let claiming: Vec<_> = included.iter().filter(|glob| !glob.contains("**")).cloned().collect();
        Ok(Self {
            source,
            included: Globs::runner(&included)?,
            excluded: Globs::runner(&excluded)?,
            claiming: Globs::runner(&claiming)?,
            unreadable: None,
        })
    }
}
