//! The step that checks the types of a suite as its runner would, without running a test.

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::script::Due;
use super::step::{Action, Purpose, Step, Surroundings};
use crate::modules::{Modules, Resolved, Timing, files_of};
use crate::settings::roles;
use crate::suites::{Suite, SuiteId, TypeChecker};

pub(super) fn step(modules: &Modules, due: &Due<'_>, mut surroundings: Surroundings) -> Result<Option<Step>> {
    let Suite { type_checker: Some(checker), launch, name, root, title, .. } = due.suite else { return Ok(None) };
    // It runs no test, so it must not replace their coverage with its own.
    surroundings.wrappers.retain(|wrapper| !wrapper.measures_coverage());
    let action = match checker {
        TypeChecker::Tsc => Action::program(["tsc"]),
        _ => Action::TypeCheck {
            checker: checker.clone(),
            launch: launch.clone(),
            project: name.clone(),
            root: root.clone(),
            modules: compiled(modules, due.id)?,
        },
    };
    Ok(Some(Step { suite: Some(title.clone()), ..Step::new(Purpose::TypeCheck(checker.name()), action, surroundings) }))
}

/// The scripts that a suite's tests load. Of those that a computed path may name, most are never compiled.
fn compiled(modules: &Modules, suite: SuiteId) -> Result<Vec<String>> {
    let tests = modules.project.tests().iter().filter(|test| test.suites.contains(&suite) && !test.excluded);
    let mut pending: Vec<_> = tests.flat_map(|test| modules.start_files(test)).collect();
    let (mut seen, mut paths) = (FxHashSet::default(), Vec::new());
    let is_loaded = |it: &Resolved| it.timing == Timing::Static || (it.timing == Timing::Lazy && it.targets.len() == 1);
    while let Some(file) = pending.pop() {
        if seen.insert(file) && roles::is_own_script(modules.snapshot(), file) {
            let module = modules.load(file)?;
            let facts = module.facts();
            for (request, resolved) in facts.requests.iter().zip(&module.requests).filter(|(_, it)| is_loaded(it)) {
                // The source of a package's output is its own build's to compile, under other settings.
                let untracked = modules.project.untracked(file, facts.text(request.specifier));
                if !untracked.iter().any(|it| it.is_surely_built) {
                    pending.extend(files_of(&resolved.targets));
                }
            }
            pending.extend(module.mocks.iter().map(|&(_, mock)| mock));
            paths.push(modules.path(file).to_owned());
        }
    }
    paths.sort_unstable();
    Ok(paths)
}
