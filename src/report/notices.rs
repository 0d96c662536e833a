//! Words the silent choices that alter an answer.

use super::count;
use super::detection::SpotText;
use crate::pipeline::Analysis;
use crate::project::{Notice, Project};
use crate::scope::Settings;
use crate::suites::Standing;

pub(crate) fn of(analysis: &Analysis<'_>, settings: &Settings) -> Vec<String> {
    let project = &analysis.head().project;
    let changed = analysis.versions.changes.iter().filter_map(|change| change.head);
    let tested =
        changed.filter(|&file| analysis.versions.explored.head.contains(file.index()) || !project.is_module(file));
    let mut notices: Vec<_> = tested.filter_map(|file| project.notice_for(file)).map(notice_text).collect();
    notices.dedup();
    notices.extend(of_configuration(project, settings));
    notices.extend(of_suites(analysis));
    notices.extend(analysis.observed.verdicts.iter().map(super::record::notice));
    notices
}

fn notice_text(notice: Notice<'_>) -> String {
    match notice {
        Notice::Unreadable(spot) => format!("{}: {}", spot.path, SpotText::of(spot).problem),
        Notice::UnreadableTsconfig(spot) => {
            format!("{}: {}; the files that it governs are treated widely", spot.path, SpotText::of(spot).problem)
        }
        Notice::OutsideTsconfig { file, nearest } => {
            format!("neither {nearest} nor its references include {file}; its options apply, with the paths of all")
        }
    }
}

fn of_configuration(project: &Project, settings: &Settings) -> Vec<String> {
    let ignored = project.ignored_configurations().filter(|at| settings.config_path.as_deref() != Some(at));
    let ignored = ignored.map(|at| format!("{at} is ignored: only the root's is read, so move it there"));
    let hidden = project.hidden_tests();
    let hidden = hidden.first().map(|first| {
        let files = count(hidden.len(), "detected test file");
        format!("`tests.unit` hides {files}, such as {first}; `tests.suites` adds tests without hiding others")
    });
    ignored.chain(hidden).collect()
}

fn of_suites(analysis: &Analysis<'_>) -> Vec<String> {
    let project = &analysis.head().project;
    // Where no runner is known, all tests are found by their names, and that is no news.
    let has_runner = project.suites().iter().any(|suite| suite.runner.is_some());
    let running = analysis.scope.suites(project).into_iter().filter(|scope| scope.runs);
    let notices = running.filter_map(|scope| match &scope.suite.standing {
        Standing::Command(line) => Some(format!(
            "ripple does not know what `{line}` runs, so any change selects all of the suite {}; to narrow it, give \
             its files and its script in `tests.suites`",
            scope.suite.title
        )),
        Standing::Unaccounted if has_runner => Some(format!(
            "no known runner collects {}, such as {}, so they are selected by what they import; declare their suite in \
             `tests.suites`",
            count(scope.tests.len(), "selected test file"),
            analysis.test_path(*scope.tests.first()?)
        )),
        _ => None,
    });
    notices.collect()
}
