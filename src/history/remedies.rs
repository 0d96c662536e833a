//! The additions to a configuration that take a ground away, each of which the user must vouch for.

use std::collections::BTreeSet;

use crate::basics::globs::Globs;
use crate::basics::path;
use crate::diff::Difference;
use crate::explain::{Distances, Ground, Vouch};
use crate::graph::EdgeKind;
use crate::inputs::InputKind;
use crate::modules::{Follow, Modules, files_of};
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::settings::{Config, SuiteConfig};
use crate::suites::{Suite, TestId, TestSet};

/// Folders that by custom hold neither a product nor its tests.
const ASIDE: [&str; 8] = ["bench", "benchmark", "benchmarks", "demo", "docs", "examples", "scripts", "website"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Remedy {
    /// The computed loads of this module run nothing of the repository.
    Loads(String),
    /// A glob for `inert`.
    Inert(String),
    /// The unknown command of a script runs these files and no others.
    Suite { title: String, command: String, folder: String, script: String, files: Vec<String> },
    /// What calling this name does while a module loads.
    Call(String, Vouch),
}

impl Remedy {
    pub(crate) fn apply(&self, config: &mut Config) {
        match self.clone() {
            Self::Loads(module) => _ = config.loads.entry(globset::escape(&module)).or_default(),
            Self::Inert(glob) => config.inert.push(glob),
            Self::Suite { title, folder, script, files, .. } => {
                let suite = SuiteConfig { files, script: Some(script), folder, setup: Vec::new(), integration: false };
                config.tests.suites.insert(title, suite);
            }
            Self::Call(name, Vouch::Registrar) => config.registrars.push(name),
            Self::Call(name, Vouch::PureFunction) => config.pure.functions.push(name),
            Self::Call(name, Vouch::PureObject) => config.pure.objects.push(name),
        }
    }

    /// Those that together may take away a coarse rule, if there are any. `tests` are those that it selects.
    pub(super) fn of_ground(analysis: &Analysis<'_>, ground: Ground<'_>, tests: &TestSet) -> Vec<Self> {
        let is_untested = |at: &str| {
            let file = analysis.head().snapshot().find(at);
            file.is_none_or(|file| !analysis.versions.explored.head.contains(file.index()))
        };
        let inert = |at: &str| aside(at).filter(|_| is_untested(at)).map(Self::Inert);
        Vec::from_iter(match ground {
            Ground::ComputedLoad(module) => Some(Self::Loads(module.to_owned())),
            Ground::Command(suite) => Self::of_command(analysis, suite, tests),
            Ground::Rule(Reason::Input(InputKind::Tooling, Difference::File(at))) => match inert(at) {
                None => return Self::of_tooling(analysis.head()),
                remedy => remedy,
            },
            Ground::Rule(Reason::Input(InputKind::Application | InputKind::Always, Difference::File(at))) => inert(at),
            _ => None,
        })
    }

    /// A computed load in a runner's configuration or setup makes the suite depend on its whole workspace.
    fn of_tooling(modules: &Modules) -> Vec<Self> {
        let scripts = modules.project.suites().iter().flat_map(|suite| files_of(&suite.tooling));
        let loaded = modules.closure(scripts, Follow::Runtime, &[]);
        let loaders = modules.each(&loaded).filter(|module| !module.named.unknown_loads.is_empty());
        loaders.map(|module| Self::Loads(modules.path(module.file).to_owned())).collect()
    }

    /// For the call on load by which a test comes to a change, if that is its shortest way.
    pub(super) fn of_way(distances: &Distances<'_>, test: TestId) -> Option<Self> {
        let (graph, program) = (distances.graph, &distances.graph.program);
        let site = program.site(distances.way(test).find(|edge| edge.kind() == EdgeKind::RunsOnLoad)?.target())?;
        let piece = graph.pieces[site.module.index()].iter().find(|piece| piece.node == site.node)?;
        let (name, vouch) = Vouch::of(program, site, piece)?;
        Some(Self::Call(name.to_owned(), vouch))
    }

    /// Only where globs say just which files the suite has: a list of paths would leave out each later test.
    fn of_command(analysis: &Analysis<'_>, suite: &Suite, tests: &TestSet) -> Option<Self> {
        let (head, script) = (analysis.head(), suite.script.as_ref()?);
        let paths: Vec<_> = tests.iter().map(|test| analysis.test_path(test)).collect();
        let files = globs_for(&paths)?;
        let globs = Globs::new(&files).ok()?;
        let matching = head.snapshot().files().filter(|&file| globs.matches(head.path(file)));
        let (title, command) = (suite.title.clone(), suite.command()?.to_owned());
        let (folder, script) = (script.folder.clone(), script.name.clone());
        (matching.count() == paths.len()).then_some(Self::Suite { title, command, folder, script, files })
    }
}

/// A glob for the folder, the dotfile or the extension by which `at` seems to be no part of the product.
fn aside(at: &str) -> Option<String> {
    let is_aside = |it: &&str| path::file_name(it).starts_with('.') || ASIDE.contains(&path::file_name(it));
    match path::upwards(at).filter(is_aside).last() {
        Some(outermost) => Some(globset::escape(outermost) + if outermost == at { "" } else { "/**" }),
        None => (path::extension(at) == "md").then(|| "**/*.md".to_owned()),
    }
}

/// `test/**/*.spec.js`: one for each ending, under the folder that holds them all.
fn globs_for(paths: &[&str]) -> Option<Vec<String>> {
    let folder = path::ancestors(paths.first()?).find(|folder| paths.iter().all(|at| path::is_within(at, folder)))?;
    let glob = |at: &&str| {
        let name = path::file_name(at);
        let ending = &name[name.rmatch_indices('.').take(2).last()?.0..];
        Some(path::child(&globset::escape(folder), &format!("**/*{}", globset::escape(ending))))
    };
    Some(paths.iter().map(glob).collect::<Option<BTreeSet<_>>>()?.into_iter().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_lies_aside_is_offered_as_inert() {
        assert_eq!(aside("web/examples/a/scripts/b.ts").as_deref(), Some("web/examples/**"));
        assert_eq!(aside("[a]/.browserslistrc").as_deref(), Some("[[]a[]]/.browserslistrc"));
        assert_eq!(aside("src/scripts.ts"), None);
    }

    #[test]
    fn a_suite_gets_a_glob_for_each_ending() {
        let globs = globs_for(&["test/a/x.y.spec.js", "test/b.spec.js", "test/c.mjs"]).unwrap();
        assert_eq!(globs, ["test/**/*.mjs", "test/**/*.spec.js"]);
    }
}
