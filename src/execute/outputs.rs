//! The untracked files that tests load, which a build must bring up to date.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::SystemTime;

use anyhow::Result;
use walkdir::WalkDir;

use super::script::Due;
use super::variables::on_disk;
use crate::basics::path;
use crate::inputs::runner_files;
use crate::modules::{Follow, Modules, Timing};
use crate::project::Project;
use crate::resolve::Untracked;
use crate::settings::roles;
use crate::suites::evidence;

/// By the folder of the package that they lie in.
pub(super) type Outputs = BTreeMap<String, Vec<Untracked>>;

/// Output that no step builds, and that cannot be what its source gives now.
pub(crate) struct Stale {
    pub output: String,
    /// `None` if there is no output at all.
    pub newer_source: Option<String>,
}

pub(super) fn loaded_by(modules: &Modules, due: &[Due<'_>]) -> Result<Outputs> {
    let (project, files) = (&modules.project, modules.project.files());
    let (mut starts, mut tools, mut found) = (Vec::new(), Vec::new(), Vec::new());
    for Due { id, suite, files: selected, checks_types, .. } in due {
        let mut tests: Vec<_> = selected.iter().filter_map(|file| project.find_test(file)).collect();
        if *checks_types || suite.whole_start.is_some() {
            tests.extend(project.tests_where(|test| test.suites.contains(id)).iter());
        }
        starts.extend(tests.iter().flat_map(|&test| modules.start_files(&project[test])));
        tools.extend(runner_files(modules, suite)?.into_iter().filter(|&file| project.is_module(file)));
        let built =
            suite.built_tests.iter().filter(|(source, _)| selected.iter().any(|it| it == modules.path(*source)));
        found.extend(built.map(|(_, path)| Untracked { path: path.clone(), is_surely_built: true }));

        // No import shows what an unknown command loads, or that a test starts a workspace's program.
        let Some(manifest) = files.manifests_above(&suite.root).next() else { continue };
        for (name, range) in manifest.dependencies() {
            for provider in project.workspaces().providers(manifest, name, range) {
                let from = files.find(&manifest.path()).filter(|_| suite.command().is_some());
                found.extend(from.into_iter().flat_map(|from| project.untracked(from, name)));
                let has_program = files.manifest(&provider).is_some_and(|it| !it.json["bin"].is_null());
                found.extend(
                    has_program.then(|| Untracked { path: path::child(&provider, "bin"), is_surely_built: false }),
                );
            }
        }
    }
    let needs_types = due.iter().any(|it| it.suite.type_checker.is_some());
    let mut loaded = modules.explore(starts, Follow::Runtime)?;
    loaded.union_with(&modules.explore(tools, Follow::Imports)?);
    for module in modules.each(&loaded) {
        let facts = module.facts();
        for (request, resolved) in facts.requests.iter().zip(&module.requests) {
            if needs_types || matches!(resolved.timing, Timing::Static | Timing::Lazy) {
                found.extend(project.untracked(module.file, facts.text(request.specifier)));
            }
        }
    }
    found.sort_unstable();
    found.dedup();
    let mut outputs = Outputs::new();
    for untracked in found {
        let Some(package) = files.manifests_above(path::parent(&untracked.path)).next() else { continue };
        outputs.entry(package.folder.clone()).or_default().push(untracked);
    }
    Ok(outputs)
}

/// An incremental build rewrites only some files, so the newest of an output folder speaks for all.
pub(super) fn stale(project: &Project, root: &Path, outputs: &Outputs) -> Vec<Stale> {
    let (snapshot, mut stale) = (project.snapshot(), Vec::new());
    let modified = |path: &Path| path.metadata().and_then(|it| it.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    for (package, untracked) in outputs {
        let outermost =
            |it: &Untracked| path::upwards(&it.path).take_while(|at| !snapshot.is_folder(at)).last().map(str::to_owned);
        let mut folders: Vec<_> = untracked.iter().filter(|it| it.is_surely_built).filter_map(outermost).collect();
        folders.dedup();
        let is_own = |at: &&str| project.files().manifests_above(at).next().is_some_and(|it| it.folder == *package);
        let sources = roles::scripts_under(snapshot, package).map(|file| snapshot.path(file)).filter(is_own);
        // A test is no source, unless it is built too.
        let has_built_tests = untracked.iter().any(|it| evidence::has_test_name(&it.path));
        let sources = sources.filter(|at| has_built_tests || project.find_test(at).is_none());
        let newest = sources.filter(|_| !folders.is_empty()).map(|at| (modified(&on_disk(root, at)), at)).max();
        let written = folders.iter().flat_map(|folder| WalkDir::new(on_disk(root, folder))).flatten();
        let built = written.filter(|entry| entry.file_type().is_file()).map(|entry| modified(entry.path())).max();
        if let Some((_, source)) = newest.filter(|&(edited, _)| built.is_none_or(|built| built < edited)) {
            stale.push(Stale { output: folders.swap_remove(0), newer_source: built.map(|_| source.to_owned()) });
        }
    }
    stale
}
