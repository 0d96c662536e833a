//! What is uncertain about this change. Standing blind spots belong to `ripple stats`.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use super::workspaces::{ROOT, workspace_of};
use super::{Reason, Rules, TestScope, Unparsed};
use crate::basics::path;
use crate::basics::sides::Side;
use crate::diff::{Difference, Versions, readers_of};
use crate::facts::{Format, RequestKind};
use crate::modules::{Follow, Module, Modules, Read, Timing, files_of};
use crate::recording::Fault;
use crate::resolve::{Target, WorkspaceId};
use crate::settings::WorkspaceProblem;
use crate::snapshot::Change;
use crate::suites::{Standing, TestSet};

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum CaveatKind {
    ParseError,
    WorkspaceGraph,
    UnmappedWorkspace,
    UnresolvedImport,
    DynamicLoad,
    UnreadSetup,
    UnclaimedFile,
    UnnamedCall,
    ExcludedWorkspace,
    UnusableRecording,
    WideSelection,
    RootFanOut,
}

impl std::fmt::Display for CaveatKind {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// A reason why the selection may miss a test, or deserves a look.
pub(crate) struct Finding {
    /// The file that it concerns.
    pub path: Option<String>,
    pub doubt: Doubt,
}

pub(crate) enum Doubt {
    Unparsed(Unparsed),
    BrokenWorkspace(WorkspaceId),
    UnmappedWorkspace { folder: String },
    MissingImport { line: u32, specifier: String },
    StillImported { importer: String, line: u32 },
    ComputedLoad { loader: String, line: u32 },
    UnreadSetup,
    Unclaimed,
    UnnamedCall(TestSet),
    ExcludedWorkspace(WorkspaceId),
    UnusableRecording(String, Fault),
    MostFiles { taken: usize, all: usize },
    MostWorkspaces { taken: usize, all: usize },
    RootFanOut,
}

impl Doubt {
    pub(crate) fn kind(&self) -> CaveatKind {
        match self {
            Self::Unparsed(_) => CaveatKind::ParseError,
            Self::BrokenWorkspace(_) => CaveatKind::WorkspaceGraph,
            Self::UnmappedWorkspace { .. } => CaveatKind::UnmappedWorkspace,
            Self::MissingImport { .. } | Self::StillImported { .. } => CaveatKind::UnresolvedImport,
            Self::ComputedLoad { .. } => CaveatKind::DynamicLoad,
            Self::UnreadSetup => CaveatKind::UnreadSetup,
            Self::Unclaimed => CaveatKind::UnclaimedFile,
            Self::UnnamedCall(_) => CaveatKind::UnnamedCall,
            Self::ExcludedWorkspace(_) => CaveatKind::ExcludedWorkspace,
            Self::UnusableRecording(..) => CaveatKind::UnusableRecording,
            Self::MostFiles { .. } | Self::MostWorkspaces { .. } => CaveatKind::WideSelection,
            Self::RootFanOut => CaveatKind::RootFanOut,
        }
    }

    pub(super) fn at(self, path: &str) -> Finding {
        Finding { path: Some(path.to_owned()), doubt: self }
    }
}

pub(super) struct Check<'a, 'm> {
    pub versions: &'a Versions<'m>,
    pub scope: &'a TestScope,
    pub live: Vec<&'a Change>,
}

impl TestScope {
    /// Every doubt that applies, strongest first.
    pub(crate) fn findings(&self, versions: &Versions<'_>) -> Result<Vec<Finding>> {
        let workspaces = versions.modules.head.project.workspaces();
        let check = Check { versions, scope: self, live: self.live_changes(versions) };
        let mut found: Vec<_> = self.unparsed.iter().map(|it| Doubt::Unparsed(it.clone()).at(&it.path)).collect();
        found.extend(check.broken_workspaces());
        found
            .extend(check.each_change(|at| Some(Doubt::UnmappedWorkspace { folder: workspaces.unmapped_folder(at)? })));
        found.extend(check.unresolved_imports()?);
        found.extend(check.computed_loads()?);
        found.extend(check.unread_setup());
        found.extend(check.unclaimed_files()?);
        found.extend(self.unnamed_calls().map(|(at, tests)| Doubt::UnnamedCall(tests).at(at)));
        let excluded = |id: WorkspaceId| workspaces[id].excluded.then_some(Doubt::ExcludedWorkspace(id));
        found.extend(check.each_change(|at| excluded(workspaces.of(at))));
        found.extend(
            self.recordings.faults.iter().map(|(name, fault)| Finding {
                path: None,
                doubt: Doubt::UnusableRecording(name.clone(), fault.clone()),
            }),
        );
        found.extend(check.wide_selection().map(|doubt| Finding { path: None, doubt }));
        if workspaces[ROOT].fans_out && self.selects() && self.due_workspaces(versions).contains(&ROOT) {
            found.push(Doubt::RootFanOut.at("package.json"));
        }
        Ok(found)
    }

    /// The changed files that have tests in doubt, with those of them that do not run anyway.
    pub(crate) fn unnamed_calls(&self) -> impl Iterator<Item = (&String, TestSet)> {
        self.in_doubt.iter().filter(|_| self.selects()).filter_map(|(at, tests)| {
            let mut tests = tests.common_with(&self.eligible);
            tests.remove_all(&self.tests);
            (!tests.is_empty()).then_some((at, tests))
        })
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
    fn each_change(&self, doubt: impl Fn(&str) -> Option<Doubt>) -> Vec<Finding> {
        self.live.iter().filter_map(|change| Some(doubt(&change.path)?.at(&change.path))).collect()
    }

    fn broken_workspaces(&self) -> Vec<Finding> {
        let workspaces = self.versions.modules.head.project.workspaces();
        let mut findings = Vec::new();
        for id in (0..workspaces.all().len()).map(WorkspaceId::new).filter(|&id| workspaces[id].problem.is_some()) {
            // One that lacks a name of its own still says what it depends on.
            let is_read = !matches!(workspaces[id].problem, Some(WorkspaceProblem::Syntax(_)));
            let concerned = if is_read { vec![id] } else { workspaces.with_dependencies(&[id]) };
            findings.extend(
                self.each_change(|at| concerned.contains(&workspaces.of(at)).then_some(Doubt::BrokenWorkspace(id))),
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
            findings.extend(
                missing(module).into_iter().map(|(specifier, line)| Doubt::MissingImport { line, specifier }.at(at)),
            );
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
                    findings
                        .extend(deleted.map(|path| Doubt::StillImported { importer: at.to_owned(), line }.at(path)));
                }
            }
        }
        Ok(findings)
    }

    /// A suite whose setup files are not all known may depend on any change in reach of its workspace.
    fn unread_setup(&self) -> Vec<Finding> {
        let project = &self.versions.modules.head.project;
        let workspaces = project.workspaces();
        // A file that only looks like a test may be a helper.
        let is_test = |at: &str| {
            let test = project.find_test(at);
            test.is_some_and(|it| project.suites_of(&project[it]).any(|suite| suite.standing != Standing::Unaccounted))
        };
        let changed = self.live.iter().filter(|change| !is_test(&change.path));
        let changed: FxHashSet<_> = changed.map(|change| workspaces.of(&change.path)).collect();
        let mut configs = BTreeSet::new();
        for (id, suite) in project.numbered_suites().filter(|(_, suite)| suite.runs_under(&self.scope.asked)) {
            let Some(config) = &suite.unread_settings else { continue };
            let own = project.tests_of(id);
            let holders: Vec<_> = own.iter().map(|test| workspace_of(project, &project[test])).chain([ROOT]).collect();
            let is_in_reach = workspaces.with_dependencies(&holders).iter().any(|it| changed.contains(it));
            if is_in_reach && self.scope.selects() && !own.is_subset(&self.scope.tests) {
                configs.insert(config);
            }
        }
        configs.into_iter().map(|config| Doubt::UnreadSetup.at(config)).collect()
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
        // What only untested modules use is understood, and simply has no test. But tests may read data unseen.
        let mut tested = versions.modules.head.each(versions.explored.head);
        let reads_unseen =
            !unclaimed.is_empty() && tested.any(|it| it.named.reads.iter().any(Read::is_of_unknown_path));
        let may_be_read = |at: &str| {
            reads_unseen && matches!(Format::of_file_name(path::file_name(at)), Format::Json | Format::Settings)
        };
        for side in Side::BOTH {
            if unclaimed
                .iter()
                .any(|change| change.file(side).is_some() && (side == Side::Head || change.head.is_none()))
            {
                let (imported, modules) = every_module(versions.modules[side])?;
                let read: FxHashSet<_> = readers_of(versions, side, &modules).into_iter().map(|(.., it)| it).collect();
                unclaimed.retain(|it| {
                    may_be_read(&it.path)
                        || !read.contains(&Difference::File(it.path.clone()))
                            && !it.file(side).is_some_and(|file| imported.contains(file.index()))
                });
            }
        }
        Ok(unclaimed.iter().map(|change| Doubt::Unclaimed.at(&change.path)).collect())
    }

    fn wide_selection(&self) -> Option<Doubt> {
        let project = &self.versions.modules.head.project;
        let runs = project.tests_where(|test| !crate::suites::waits(test.is_on_request, &self.scope.asked));
        let every = self.scope.eligible.common_with(&runs);
        let selected = &self.scope.tests.common_with(&every);
        let workspaces = |tests: &TestSet| {
            tests.iter().map(|it| workspace_of(project, &project[it])).collect::<FxHashSet<_>>().len()
        };
        if !self.scope.selects() {
            return None;
        }
        if selected.len() * 2 > every.len() {
            return Some(Doubt::MostFiles { taken: selected.len(), all: every.len() });
        }
        let (taken, all) = (workspaces(selected), workspaces(&every));
        (all >= 2 && taken * 2 > all).then_some(Doubt::MostWorkspaces { taken, all })
    }
}

impl Rules<'_, '_> {
    /// Under `--strict`, what may be missed is run.
    pub(super) fn widen_for_caveats(&mut self) -> Result<()> {
        let workspaces = self.versions.modules.head.project.workspaces();
        let mut paths = BTreeMap::<_, BTreeSet<_>>::new();
        for finding in self.scope.findings(self.versions)? {
            paths.entry(finding.doubt.kind()).or_default().extend(finding.path);
        }
        for (kind, paths) in paths.into_iter().filter(|(kind, _)| *kind <= CaveatKind::UnclaimedFile) {
            let seeds: Vec<_> = paths.iter().map(|path| workspaces.of(path)).collect();
            let reason = Reason::Strict(kind, paths.into_iter().collect());
            match seeds.contains(&ROOT) {
                true => self.run_everything(reason),
                false => self.add_workspaces(&seeds, reason),
            }
        }
        for (at, tests) in Vec::from_iter(self.scope.unnamed_calls().map(|(at, tests)| (at.clone(), tests))) {
            self.add(tests, Reason::Strict(CaveatKind::UnnamedCall, vec![at]));
        }
        Ok(())
    }
}
