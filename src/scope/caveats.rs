//! What is uncertain about this change. Standing blind spots belong to `ripple stats`.

use anyhow::Result;
use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::workspaces::{ROOT, workspace_of};
use super::{Reason, Rules, TestScope};
use crate::basics::sides::Side;
use crate::diff::{Diff, Versions, readers_of};
use crate::facts::{NodeFlags, RequestKind};
use crate::graph::{Site, Start};
use crate::modules::{Follow, Module, Modules, Timing, files_of};
use crate::resolve::{Target, WorkspaceId};
use crate::select::{link, reached_together, runtime_tests, tests_leading_to};
use crate::snapshot::Change;

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CaveatKind {
    ParseError,
    WorkspaceGraph,
    UnmappedWorkspace,
    UnresolvedImport,
    DynamicLoad,
    UnclaimedFile,
    ExcludedWorkspace,
    WideSelection,
    RootFanOut,
}

impl std::fmt::Display for CaveatKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A reason why the selection may miss a test, or deserves a look.
#[derive(Clone, Debug, Serialize, Deserialize, schemars::JsonSchema)]
pub(crate) struct Caveat {
    pub kind: CaveatKind,
    /// For people. Its wording may change.
    pub message: String,
    /// The files that it concerns.
    pub paths: Vec<String>,
}

/// A path that a caveat concerns, and what is to be said of it.
type Finding = (String, String);

/// How many findings a message spells out. `paths` has them all.
const MOST_LISTED: usize = 3;

fn caveat(kind: CaveatKind, mut findings: Vec<Finding>, advice: &str) -> Option<Caveat> {
    findings.sort();
    let mut listed: Vec<_> = findings.iter().map(|(_, text)| text.clone()).collect();
    listed.dedup();
    if listed.len() > MOST_LISTED {
        let more = listed.len() - MOST_LISTED;
        listed.splice(MOST_LISTED.., [format!("and {more} more")]);
    }
    let mut paths: Vec<_> = findings.into_iter().map(|(path, _)| path).collect();
    paths.dedup();
    (!paths.is_empty()).then(|| Caveat { kind, message: format!("{}. {advice}", listed.join("; ")), paths })
}

struct Check<'a, 'm> {
    versions: &'a Versions<'m>,
    diff: &'a Diff,
    scope: &'a TestScope,
    live: Vec<&'a Change>,
}

impl TestScope {
    /// Every caveat that applies, strongest first.
    pub(crate) fn caveats(&self, versions: &Versions<'_>, diff: &Diff) -> Result<Vec<Caveat>> {
        let project = &versions.modules.head.project;
        let live = versions
            .changes
            .iter()
            .filter(|it| self.claimed.contains(&it.path) || !project.is_inert(&it.path))
            .collect();
        let check = Check { versions, diff, scope: self, live };
        let unmapped =
            |path: &str| Some(format!("{} has no package.json", project.workspaces().unmapped_folder(path)?));
        let excluded = |path: &str| {
            let workspace = &project.workspaces().all()[project.workspaces().of(path).index()];
            workspace.excluded.then(|| format!("a `!` glob excludes the workspace {}", workspace.folder))
        };
        let caveats = [
            caveat(
                CaveatKind::ParseError,
                self.unparsed.clone(),
                "What does not parse cannot be followed; fix it, or list it in `inert` if no test uses it.",
            ),
            caveat(
                CaveatKind::WorkspaceGraph,
                check.broken_workspaces(),
                "Imports of it by name may be missed; fix its package.json.",
            ),
            caveat(
                CaveatKind::UnmappedWorkspace,
                check.each_change(unmapped),
                "The workspace globs claim it, but nothing can declare a dependency on it.",
            ),
            caveat(
                CaveatKind::UnresolvedImport,
                check.unresolved_imports()?,
                "If it is generated, name its sources in `reads`.",
            ),
            caveat(CaveatKind::DynamicLoad, check.dynamic_loads(), "If a test loads it that way, say so in `reads`."),
            caveat(
                CaveatKind::UnclaimedFile,
                check.unclaimed_files()?,
                "List it in `reads` if a test depends on it, or else in `inert`.",
            ),
            caveat(CaveatKind::ExcludedWorkspace, check.each_change(excluded), "Its own tests are not selected."),
            check.wide_selection(),
            check.root_fan_out(),
        ];
        Ok(caveats.into_iter().flatten().collect())
    }
}

/// All of a snapshot's modules and what they import, whether or not a test leads to them.
pub(super) fn every_module(modules: &Modules) -> Result<(FixedBitSet, Vec<&Module>)> {
    let files =
        modules.explore(modules.snapshot().files().filter(|&file| modules.project.is_module(file)), Follow::Runtime)?;
    let all = modules.each(&files).collect();
    Ok((files, all))
}

impl Check<'_, '_> {
    fn each_change(&self, finding: impl Fn(&str) -> Option<String>) -> Vec<Finding> {
        self.live.iter().filter_map(|change| Some((change.path.clone(), finding(&change.path)?))).collect()
    }

    fn broken_workspaces(&self) -> Vec<Finding> {
        let workspaces = self.versions.modules.head.project.workspaces();
        let mut findings = Vec::new();
        for (index, workspace) in workspaces.all().iter().enumerate() {
            let Some(problem) = &workspace.problem else { continue };
            let concerned = workspaces.with_dependencies(&[WorkspaceId::new(index)]);
            let name = if workspace.folder.is_empty() { "the root" } else { &workspace.folder };
            findings.extend(
                self.each_change(|path| concerned.contains(&workspaces.of(path)).then(|| format!("{name}: {problem}"))),
            );
        }
        findings
    }

    fn unresolved_imports(&self) -> Result<Vec<Finding>> {
        let (base, head) = (self.versions.modules.base, self.versions.modules.head);
        let missing = |module: &Module| {
            let facts = module.facts();
            let requests = facts.requests.iter().zip(&module.requests).filter(|(request, resolved)| {
                resolved.targets[..] == [Target::Missing]
                    && resolved.timing != Timing::Heritage
                    && request.kind != RequestKind::MOCK_FACTORY
            });
            requests.map(|(request, _)| (facts.text(request.specifier).to_owned(), request.line)).collect::<Vec<_>>()
        };
        let mut findings = Vec::new();
        let loaded = self
            .live
            .iter()
            .filter_map(|change| change.head.filter(|file| self.versions.explored.head.contains(file.index())));
        for module in loaded.filter_map(|file| head.get(file)) {
            let at = head.path(module.file);
            findings.extend(missing(module).iter().map(|(name, line)| {
                (at.to_owned(), format!("{at}:{line} imports {name}, which is not in the repository"))
            }));
        }
        if self.live.iter().any(|change| change.head.is_none()) {
            for module in every_module(head)?.1 {
                let at = head.path(module.file);
                for (specifier, line) in missing(module) {
                    let before =
                        base.snapshot().find(at).map(|file| base.project.resolve(file, &specifier)).unwrap_or_default();
                    let deleted = files_of(&before)
                        .map(|file| base.path(file))
                        .filter(|path| head.snapshot().find(path).is_none());
                    findings.extend(
                        deleted.map(|path| {
                            (path.to_owned(), format!("{at}:{line} still imports {path}, which was deleted"))
                        }),
                    );
                }
            }
        }
        Ok(findings)
    }

    fn dynamic_loads(&self) -> Vec<Finding> {
        let (versions, head) = (self.versions, self.versions.modules.head);
        let workspaces = head.project.workspaces();
        let has_changed_code = |change: &&&Change| {
            self.diff.causes.iter().any(|cause| cause.is_declaration() && cause.path == change.path)
        };
        let unreached: Vec<_> = self
            .live
            .iter()
            .filter(|change| !self.scope.claimed.contains(&change.path))
            .filter(has_changed_code)
            .collect();
        let is_concerned = |module: &&Module| {
            let workspace = workspaces.of(head.path(module.file));
            module.facts().nodes.iter().any(|node| node.flags.contains(NodeFlags::LOADS_UNKNOWN))
                && !head.project.runner_scripts().contains(&module.file)
                && unreached.iter().any(|change| workspaces.of(&change.path) == workspace)
        };
        if unreached.is_empty() {
            return Vec::new();
        }
        let loaders: Vec<_> = head.each(&versions.explored.head).filter(is_concerned).collect();
        let tests = tests_leading_to(versions, Side::Head, loaders.iter().map(|module| module.file), Follow::Runtime);
        let starts: Vec<_> = runtime_tests(head)
            .filter(|(index, _)| tests.contains(*index))
            .map(|(_, test)| Start::Test(test))
            .collect();
        let graph = link(head, &starts);
        let reached = reached_together(&graph, starts.len());
        let mut findings = Vec::new();
        for module in loaders.iter().filter_map(|loader| graph.program.module_of(loader.file)) {
            let (facts, at) = (&graph.program[module].facts, graph.program.path(module));
            let loads = |&node: &_| {
                facts.node(node).flags.contains(NodeFlags::LOADS_UNKNOWN)
                    && reached(graph.program.id(Site { module, node }))
            };
            let Some(node) = facts.ids().find(loads) else { continue };
            for change in unreached.iter().filter(|change| workspaces.of(&change.path) == workspaces.of(at)) {
                if !findings.iter().any(|(path, _)| *path == change.path) {
                    let text = format!(
                        "no test imports {}, but {at}:{} loads a computed path",
                        change.path,
                        facts.node(node).line
                    );
                    findings.push((change.path.clone(), text));
                }
            }
        }
        findings
    }

    fn unclaimed_files(&self) -> Result<Vec<Finding>> {
        let versions = self.versions;
        let is_covered = |change: &Change| {
            let is_known = |side: Side| {
                let project = &versions.modules[side].project;
                change.file(side).is_some_and(|file| project.is_module(file) || project.is_setting(&change.path))
            };
            let is_injected = versions.modules.head.project.config().globals_from(&change.path).next().is_some();
            self.scope.claimed.contains(&change.path)
                || versions.packages.claims(&change.path)
                || is_injected
                || Side::BOTH.into_iter().any(is_known)
        };
        let mut unclaimed: Vec<_> = self.live.iter().copied().filter(|change| !is_covered(change)).collect();
        // What only untested modules use is understood, and simply has no test.
        for side in Side::BOTH {
            if unclaimed
                .iter()
                .any(|change| change.file(side).is_some() && (side == Side::Head || change.head.is_none()))
            {
                let (imported, modules) = every_module(versions.modules[side])?;
                let read = readers_of(versions, side, &modules, &unclaimed);
                unclaimed.retain(|it| {
                    !read.contains(&it.path.as_str())
                        && !it.file(side).is_some_and(|file| imported.contains(file.index()))
                });
            }
        }
        Ok(unclaimed
            .iter()
            .map(|change| (change.path.clone(), format!("nothing is known to read {}", change.path)))
            .collect())
    }

    fn wide_selection(&self) -> Option<Caveat> {
        let project = &self.versions.modules.head.project;
        let tests = || project.tests().iter().enumerate().filter(|(_, test)| !test.excluded);
        let workspaces = |only_selected: bool| {
            let tests = tests().filter(|(index, _)| !only_selected || self.scope.tests.contains(*index));
            tests.map(|(_, test)| workspace_of(project, test)).collect::<rustc_hash::FxHashSet<_>>().len()
        };
        let files = (self.scope.tests.count_ones(..), tests().count(), "test files");
        let folders =
            Some((workspaces(true), workspaces(false), "workspaces that have tests")).filter(|(_, all, _)| *all >= 2);
        let (taken, all, what) =
            [files].into_iter().chain(folders).find(|(taken, all, _)| self.scope.selects() && taken * 2 > *all)?;
        let message =
            format!("the change selects {taken} of {all} {what}. `ripple why` shows how it reaches any of them.");
        Some(Caveat { kind: CaveatKind::WideSelection, message, paths: Vec::new() })
    }

    fn root_fan_out(&self) -> Option<Caveat> {
        let fans_out = self.versions.modules.head.project.workspaces().all()[ROOT.index()].fans_out;
        let message =
            "the root's `test` script only runs those of the workspaces, so the root is left out of `workspaces`."
                .to_owned();
        let applies = fans_out && self.scope.selects() && self.scope.due_workspaces(self.versions).contains(&ROOT);
        applies.then(|| Caveat { kind: CaveatKind::RootFanOut, message, paths: vec!["package.json".to_owned()] })
    }
}

impl Rules<'_, '_> {
    /// Under `--strict`, what may be missed is run.
    pub(super) fn widen_for_caveats(&mut self) -> Result<()> {
        let workspaces = self.versions.modules.head.project.workspaces();
        for caveat in
            self.scope.caveats(self.versions, self.diff)?.into_iter().filter(|it| it.kind <= CaveatKind::UnclaimedFile)
        {
            let seeds: Vec<_> = caveat.paths.iter().map(|path| workspaces.of(path)).collect();
            let reason = Reason::new("--strict", format!("{} ({})", caveat.kind, caveat.paths.join(", ")));
            match seeds.contains(&ROOT) {
                true => self.run_everything(reason),
                false => self.add_workspaces(&seeds, reason),
            }
        }
        Ok(())
    }
}
