//! Gives each suite the name that `--suite` takes: `test:e2e`, `packages/api#test[unit]`, `cypress.config.ts`.

use rustc_hash::FxHashSet;

use super::runners::Draft;
use super::{RunnerKind, Standing};

pub(super) fn assign(drafts: &mut [Draft]) {
    let mut taken: FxHashSet<_> = drafts.iter().map(|draft| draft.suite.title.clone()).collect();
    let starts: Vec<_> = drafts.iter().map(start_of).collect();
    for (draft, start) in drafts.iter_mut().zip(&starts).filter(|(draft, _)| draft.suite.title.is_empty()) {
        let suite = &draft.suite;
        let project = suite.name.as_deref().or(Some(&*suite.root).filter(|root| *root != suite.launch.folder));
        let tool = suite.runner.map(RunnerKind::name).or(suite.command().map(first_two_words));
        let named = [project, tool].into_iter().flatten().map(|detail| format!("{start}[{detail}]"));
        // The bare name takes all that start with it, so it can be one suite's own only if there is no other.
        let is_alone = project.is_none() && starts.iter().filter(|other| *other == start).count() == 1;
        let numbered = (1..).map(|number| format!("{start}[{number}]"));
        let title = is_alone
            .then(|| start.clone())
            .into_iter()
            .chain(named)
            .chain(numbered)
            .find(|it| taken.insert(it.clone()));
        draft.suite.title = title.unwrap_or_default();
    }
}

/// The name of what starts a suite: its script, or else its configuration.
fn start_of(Draft { suite, lookup, .. }: &Draft) -> String {
    let in_folder = |folder: &str, name: &str| if folder.is_empty() { name.into() } else { format!("{folder}#{name}") };
    match (&suite.script, &suite.standing) {
        _ if !suite.title.is_empty() => suite.title.clone(),
        (_, Standing::Unaccounted) => in_folder(&suite.root, "unaccounted"),
        (Some(script), _) => in_folder(&script.folder, &script.name),
        (None, _) if suite.runner.is_none() || lookup.source.ends_with("package.json") => {
            in_folder(&suite.root, "tests")
        }
        (None, _) => lookup.source.clone(),
    }
}

/// `node check.js` for `node check.js --all`, so that a name outlives a change of options.
fn first_two_words(line: &str) -> &str {
    line.match_indices(' ').nth(1).map_or(line, |(end, _)| &line[..end])
}
