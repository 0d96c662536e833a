//! Words what is uncertain about a change, one caveat for each kind.

use anyhow::Result;

use super::reasons::parse_error;
use crate::pipeline::Analysis;
use crate::plan::Caveat;
use crate::project::Project;
use crate::scope::{CaveatKind, Doubt, Finding};

/// How many findings a message spells out. `paths` has them all.
const MOST_LISTED: usize = 3;

/// Strongest first.
pub(super) fn of(analysis: &Analysis<'_>) -> Result<Vec<Caveat>> {
    let findings = analysis.scope.findings(&analysis.versions)?;
    let by_kind = findings.chunk_by(|a, b| a.doubt.kind() == b.doubt.kind());
    Ok(by_kind.map(|findings| caveat(&analysis.head().project, findings)).collect())
}

fn caveat(project: &Project, findings: &[Finding]) -> Caveat {
    let mut worded: Vec<_> = findings.iter().map(|it| (it.path.clone(), text(project, it))).collect();
    worded.sort();
    let (paths, mut listed): (Vec<_>, Vec<_>) = worded.into_iter().unzip();
    listed.dedup();
    if listed.len() > MOST_LISTED {
        let more = listed.len() - MOST_LISTED;
        listed.splice(MOST_LISTED.., [format!("and {more} more")]);
    }
    let (kind, mut paths) = (findings[0].doubt.kind(), Vec::from_iter(paths.into_iter().flatten()));
    paths.dedup();
    Caveat { kind, message: format!("{}. {}", listed.join("; "), advice(kind)).trim_end().to_owned(), paths }
}

fn text(project: &Project, finding: &Finding) -> String {
    let (at, workspaces) = (finding.path.as_deref().unwrap_or_default(), project.workspaces());
    match &finding.doubt {
        Doubt::Unparsed(module) => parse_error(module),
        Doubt::BrokenWorkspace(id) => {
            let name = if workspaces[*id].folder.is_empty() { "the root" } else { &workspaces[*id].folder };
            workspaces[*id].problem.iter().map(|problem| format!("{name}: {problem}")).collect()
        }
        Doubt::UnmappedWorkspace { folder } => format!("{folder} has no package.json"),
        Doubt::MissingImport { line, specifier } => {
            format!("{at}:{line} imports {specifier}, which is not in the repository")
        }
        Doubt::StillImported { importer, line } => format!("{importer}:{line} still imports {at}, which was deleted"),
        Doubt::ComputedLoad { loader, line } => {
            format!("no test imports {at}, but {loader}:{line} loads a computed path, so the tests that reach that run")
        }
        Doubt::UnreadSetup => format!("the setup files that {at} names cannot all be read"),
        Doubt::Unclaimed => format!("nothing is known to read {at}"),
        Doubt::UnnamedCall(tests) => {
            let first = tests.iter().next().map(|test| project.test_path(test)).unwrap_or_default();
            let more = if tests.len() > 1 { format!(" and {} more", tests.len() - 1) } else { String::new() };
            format!("{first}{more} may reach the change to {at} through a method that no code names")
        }
        Doubt::ExcludedWorkspace(id) => format!("a `!` glob excludes the workspace {}", workspaces[*id].folder),
        Doubt::UnusableRecording(name, fault) => {
            let (cause, remedy) = super::record::fault_text(name, fault);
            format!("{cause}; {remedy}")
        }
        Doubt::MostFiles { taken, all } => format!("the change selects {taken} of {all} test files"),
        Doubt::MostWorkspaces { taken, all } => {
            format!("the change selects {taken} of {all} workspaces that have tests")
        }
        Doubt::RootFanOut => {
            "the root's `test` script only runs those of the workspaces, so the root is left out of `workspaces`"
                .to_owned()
        }
    }
}

fn advice(kind: CaveatKind) -> &'static str {
    match kind {
        CaveatKind::ParseError => {
            "What does not parse cannot be followed; fix it, or list it in `inert` if no test uses it."
        }
        CaveatKind::WorkspaceGraph => "Imports of it by name may be missed; fix its package.json.",
        CaveatKind::UnmappedWorkspace => "The workspace globs claim it, but nothing can declare a dependency on it.",
        CaveatKind::UnresolvedImport => "If it is generated, name its sources in `reads`.",
        CaveatKind::DynamicLoad => "`ripple stats` says how to vouch for such a load.",
        CaveatKind::UnreadSetup => "One of them may load what changed; list them in `tests.setup`.",
        CaveatKind::UnclaimedFile => "List it in `reads` if a test depends on it, or else in `inert`.",
        CaveatKind::UnnamedCall => "`--strict` selects such tests.",
        CaveatKind::ExcludedWorkspace => "Its own tests are not selected.",
        CaveatKind::UnusableRecording => "Until then it clears no test, and may add too few.",
        CaveatKind::WideSelection => "`ripple why` shows how it reaches any of them.",
        CaveatKind::RootFanOut => "",
    }
}
