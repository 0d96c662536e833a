//! Gives each suite the name that `--suite` takes: `test:e2e`, `packages/api#test[unit]`, `cypress.config.ts`.

use rustc_hash::FxHashSet;

use super::runners::Draft;
use super::{RunnerKind, Standing};

pub(super) fn assign(drafts: &mut [Draft]) {
    let mut taken: FxHashSet<_> = drafts.iter().map(|draft| draft.suite.title.clone()).collect();
    for draft in drafts.iter_mut().filter(|draft| draft.suite.title.is_empty()) {
        let suite = &draft.suite;
        let in_folder =
            |folder: &str, name: &str| if folder.is_empty() { name.into() } else { format!("{folder}#{name}") };
        let start: String = match (&suite.script, &suite.standing) {
            (_, Standing::Unaccounted) => in_folder(&suite.root, "unaccounted"),
            (Some(script), _) => in_folder(&script.folder, &script.name),
            (None, _) if suite.runner.is_none() || draft.lookup.source.ends_with("package.json") => {
                in_folder(&suite.root, "tests")
            }
            (None, _) => draft.lookup.source.clone(),
        };
        let project = suite.name.as_deref().or(Some(&*suite.root).filter(|root| *root != suite.launch.folder));
        let tool = suite.runner.map(RunnerKind::name).or(suite.command().map(first_two_words));
        let named = [project, tool].into_iter().flatten().map(|detail| format!("{start}[{detail}]"));
        let candidates = project.is_none().then(|| start.clone()).into_iter().chain(named);
        let title = candidates
            .chain((2..).map(|number| format!("{start}[{number}]")))
            .find(|title| taken.insert(title.clone()))
            .unwrap_or_default();
        draft.suite.title = title;
    }
}

/// `node check.js` for `node check.js --all`, so that a name outlives a change of options.
fn first_two_words(line: &str) -> &str {
    line.match_indices(' ').nth(1).map_or(line, |(end, _)| &line[..end])
}
