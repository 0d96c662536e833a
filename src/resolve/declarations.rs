//! The files that list the workspaces: those of the package managers, and of Lerna, Rush and Nx.

use std::collections::BTreeSet;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::basics::extglob;
use crate::basics::globs::Globs;
use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path::{self, child};
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;

const LISTS: [&str; 5] = ["pnpm-workspace.yaml", "package.json", "rush.json", "lerna.json", "nx.json"];
/// A monorepo under one of these is something that is tested or shown, and no part of the repository's own.
const SAMPLES: &str = "fixture fixtures __fixtures__ template templates example examples vendor test tests __tests__ \
    testdata e2e playground playgrounds";

/// One list of workspaces. Its globs are from the repository's root.
#[derive(Default)]
pub(super) struct Declaration {
    /// The file that holds it.
    pub source: String,
    pub included: Globs,
    pub excluded: Globs,
    /// Those that claim folders of one depth. `packages/**` claims no folder in particular.
    pub claiming: Globs,
    pub unreadable: Option<String>,
}

/// The root's list, and those of other folders, such as `web/` beside a backend in another language.
pub(super) fn read(files: &Files) -> Vec<Declaration> {
    let paths = files.snapshot.files().map(|file| files.snapshot.path(file));
    let lists = paths.filter(|at| at.ends_with(['n', 'l']) && LISTS.contains(&path::file_name(at)));
    let is_sample = |folder: &&str| folder.split('/').any(|name| SAMPLES.split_whitespace().any(|it| it == name));
    let folders: BTreeSet<_> = lists.filter(|at| !path::is_installed(at)).map(path::parent).collect();
    let all =
        folders.into_par_iter().filter(|folder| !is_sample(folder)).filter_map(|folder| Declaration::at(files, folder));
    all.collect()
}

impl Declaration {
    pub(super) fn folder(&self) -> &str {
        path::parent(&self.source)
    }

    /// A list that cannot be read may take any package below it.
    pub(super) fn takes(&self, folder: &str) -> bool {
        self.included.matches(folder) || (self.unreadable.is_some() && path::is_within(folder, self.folder()))
    }

    fn at(files: &Files, folder: &str) -> Option<Self> {
        let (name, globs) = LISTS.iter().find_map(|name| Some((name, globs(files, folder, name).transpose()?)))?;
        let source = child(folder, name);
        let compiled = globs.and_then(|globs| Self::compile(&source, &globs).map_err(|error| error.to_string()));
        Some(compiled.unwrap_or_else(|why| Self { source, unreadable: Some(why), ..Self::default() }))
    }

    fn compile(source: &str, globs: &[String]) -> anyhow::Result<Self> {
        let folder = extglob::escape(path::parent(source));
        let clean = |glob: &str| path::join(&folder, glob.trim_end_matches("/package.json"));
        let included: Vec<_> = globs.iter().filter(|glob| !glob.starts_with('!')).filter_map(|g| clean(g)).collect();
        let excluded: Vec<_> = globs.iter().filter_map(|glob| clean(glob.strip_prefix('!')?)).collect();
        let claiming: Vec<_> = included.iter().filter(|glob| !glob.contains("**")).cloned().collect();
        Ok(Self {
            source: source.into(),
            included: Globs::runner(&included)?,
            excluded: Globs::runner(&excluded)?,
            claiming: Globs::runner(&claiming)?,
            unreadable: None,
        })
    }
}

/// The globs that the file `name` in `folder` lists, if it lists any, or else why it cannot be read.
fn globs(files: &Files, folder: &str, name: &str) -> Result<Option<Vec<String>>, String> {
    #[derive(Deserialize)]
    struct Listing {
        packages: Option<Vec<String>>,
    }
    let Some(file) = files.find_in(folder, name) else { return Ok(None) };
    let strings = |list: &Value| (!list.is_null()).then(|| json::strings(list).into_iter().map(Into::into).collect());
    let parsed = || json::parse::<Value>(&files.text(file), RepeatedKeys::LastWins).map_err(|error| error.message);
    Ok(match (name, files.manifest(folder)) {
        ("pnpm-workspace.yaml", _) => {
            let listing = serde_saphyr::from_str::<Option<Listing>>(&files.text(file));
            let listing = listing.map_err(|error| error.to_string().lines().take(1).collect::<String>())?;
            listing.and_then(|listing| listing.packages)
        }
        ("package.json", Some(Manifest { error: Some(error), .. })) if folder.is_empty() => {
            return Err(error.message.clone());
        }
        ("package.json", Some(Manifest { json, .. })) => {
            strings(json["workspaces"].get("packages").unwrap_or(&json["workspaces"]))
        }
        ("rush.json", _) => parsed()?["projects"].as_array().map(|projects| {
            projects.iter().filter_map(|project| project["projectFolder"].as_str()).map(extglob::escape).collect()
        }),
        ("lerna.json", _) => strings(&parsed()?["packages"]).or(Some(vec!["packages/*".into()])),
        ("nx.json", _) => {
            let is_project = |at: &&str| path::is_within(at, folder) && files.find_in(at, "project.json").is_some();
            let projects = files.package_folders().into_iter().filter(is_project);
            Some(projects.map(|at| extglob::escape(&at[folder.len()..])).collect())
        }
        _ => None,
    })
}
