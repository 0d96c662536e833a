//! `ripple why`

use std::path::Path;

use anyhow::Result;

use super::launch::{LaunchArgs, Launcher};
use super::options::{ChangeArgs, EditArgs, Global, SuiteArgs, path_in};
use super::{Verdict, answer, json};
use crate::basics::error::problem;
use crate::basics::path;
use crate::project::Project;
use crate::report::Moment;
use crate::report::why::Why;
use crate::snapshot::{Head, Repository};
use crate::suites::TestId;

/// Explain why a test is selected, or why it is not
#[derive(clap::Args)]
#[command(after_help = "Example:\n  ripple why src/cart.test.ts")]
#[command(group = clap::ArgGroup::new("which").required(true))]
pub(super) struct Args {
    /// The test file, from the current folder or the repository's root
    #[arg(group = "which", value_name = "TEST")]
    path: Option<String>,
    /// The same, as a flag
    #[arg(long, group = "which", value_name = "TEST")]
    test: Option<String>,
    /// As for `run`. Whether a pass still stands is said without it too
    #[arg(long, hide = true)]
    skip_passed: bool,
    #[command(flatten)]
    change: ChangeArgs,
    #[command(flatten)]
    edits: EditArgs,
}

pub(super) fn run(global: &Global, args: &Args) -> Result<Verdict> {
    args.change.with(&args.edits).analyze(global, Head::WorkingTree, |change| {
        let given = args.path.as_deref().or(args.test.as_deref()).unwrap_or_default();
        let test = find_test(change.repository, &change.analysis.head().project, given, &args.change.suites)?;
        let mut explanation = Why::of(change.analysis, test);
        if let Some(work_dir) = change.repository.work_dir()
            && change.analysis.scope.tests.contains(test)
            && change.settings.supposed.is_empty()
        {
            let plain = LaunchArgs::default();
            let launcher = Launcher::new(global, &plain, &args.change.suites, change.repository, work_dir);
            let passes = launcher.standing(&args.change.selected(change), &[test].into_iter().collect())?;
            explanation.passed_since = passes.first().map(|pass| Moment(pass.time));
        }
        crate::report::print_notices(&change.notices());
        answer(&if global.json { json(&explanation)? } else { explanation.text() })
    })
}

/// The test that a user named.
pub(super) fn find_test(repository: &Repository, project: &Project, given: &str, suites: &SuiteArgs) -> Result<TestId> {
    let paths: Vec<_> = project.tests().iter().map(|test| project.snapshot().path(test.file)).collect();
    let meanings = [path_in(repository, Path::new(given)), path::join("", given)];
    if let Some(test) = meanings.iter().flatten().find_map(|meant| project.find_test(meant)) {
        if !project.suites_of(&project[test]).any(|suite| suite.is_among(&suites.names)) {
            let own: Vec<_> = project.suites_of(&project[test]).map(|suite| suite.title.as_str()).collect();
            return Err(problem(
                format!("{given} is in no suite that --suite names"),
                format!("it is in {}", own.join(", ")),
            ));
        }
        return Ok(test);
    }
    let distance = |path: &&str| {
        (strsim::levenshtein(path::file_name(path), path::file_name(given)), strsim::levenshtein(path, given))
    };
    let mut closest = paths;
    closest.sort_by_cached_key(distance);
    closest.truncate(3);
    let remedy = match closest.is_empty() {
        true => "no tests were found; `ripple stats` shows what was detected".to_owned(),
        false => format!("the closest are {}", closest.join(", ")),
    };
    Err(problem(format!("{given} is not a test file"), remedy))
}
