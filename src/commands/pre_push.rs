//! `ripple run` as a `pre-push` hook, where the change is what git pushes and not what the working tree holds.

use std::io::{self, IsTerminal};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

use anyhow::{Context, Result};

use super::options::{Analyzed, ChangeArgs, Global};
use crate::basics::error::problem;
use crate::plan::Work;
use crate::report::{print_base, print_notices};
use crate::snapshot::{Base, Head, Push, Repository};

/// Git writes its list at once. A pipe that stays open longer is someone else's, as under `git rebase --exec`.
const PATIENCE: Duration = Duration::from_secs(2);

/// What is being pushed. `None` if git has not said: `is_hook` is false unless `--pre-push` says so.
pub(super) fn pushes(repository: &Repository, is_hook: bool) -> Result<Option<Vec<Push>>> {
    let is_started_by_git = ["GIT_EXEC_PATH", "GIT_PREFIX"].iter().all(|name| env::var_os(name).is_some());
    let text = match (is_hook, is_started_by_git) {
        _ if io::stdin().is_terminal() => String::new(),
        (true, _) => io::read_to_string(io::stdin()).context("cannot read git's list of refs from stdin")?,
        (false, true) => read_for_a_moment().unwrap_or_default(),
        (false, false) => String::new(),
    };
    let text = Some(text).filter(|text| !text.trim().is_empty()).or_else(from_pre_commit);
    match text.map(|text| repository.pushes(&text)) {
        Some(None) if is_hook => Err(problem(
            "stdin does not hold git's list of refs",
            "have the hook manager pass its stdin on, or omit --pre-push",
        )),
        None if is_hook => {
            print_notices(&["stdin names no ref to push, so the working tree is tested instead".to_owned()]);
            Ok(None)
        }
        listed => listed.flatten().transpose(),
    }
}

fn read_for_a_moment() -> Option<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(io::read_to_string(io::stdin())));
    receiver.recv_timeout(PATIENCE).ok()?.ok()
}

/// The hook manager pre-commit reads the list itself, and leaves one line of it in variables.
fn from_pre_commit() -> Option<String> {
    let names = ["LOCAL_BRANCH", "TO_REF", "REMOTE_BRANCH", "FROM_REF"];
    let fields: Option<Vec<_>> = names.iter().map(|name| env::var(format!("PRE_COMMIT_{name}")).ok()).collect();
    fields.map(|fields| fields.join(" "))
}

/// Lends `then` what one pushed commit needs, unless the working tree would give another verdict on that.
pub(super) fn analyze<T>(
    global: &Global,
    change: &ChangeArgs,
    repository: &Repository,
    push: &Push,
    then: impl FnOnce(&Analyzed<'_>, Work) -> Result<T>,
) -> Result<Option<T>> {
    let head = Head::Revision(push.commit.to_string());
    let comparison = repository.compare(change.base().unwrap_or(Base::Before(push)), &head)?;
    let is_all_new = change.base().is_none() && repository.is_all_new(push, &comparison);
    if is_all_new {
        print_notices(&[format!("the remote has nothing to compare {} with, so every test runs", push.name)]);
    } else {
        print_base(&comparison);
        if comparison.base_is_head {
            return Ok(None);
        }
    }
    change.analyze_comparison(
        global,
        repository,
        &comparison,
        |_, _| (),
        |pushed, ()| {
            let work = match is_all_new {
                true => Work::everything(&pushed.analysis.head().project, change.suites.names.clone())?,
                false => Work::of(pushed.analysis)?,
            };
            if !(work.suites.is_empty() && work.type_checks.is_empty()) {
                check_working_tree(global, change, repository, push, &work)?;
            }
            then(pushed, work).map(Some)
        },
    )
}

/// Tests run on the files on disk. Those may differ from the commit only in code that none of the `work` reaches.
fn check_working_tree(
    global: &Global,
    change: &ChangeArgs,
    repository: &Repository,
    push: &Push,
    work: &Work,
) -> Result<()> {
    let comparison = repository.compare(Base::Revision(&push.commit.to_string()), &Head::WorkingTree)?;
    let changes = comparison.head.changes_since(&comparison.base);
    if changes.is_empty() {
        return Ok(());
    }
    let culprit = change.analyze_comparison(
        global,
        repository,
        &comparison,
        |_, _| (),
        |on_disk, ()| {
            let (pushed, affected) = (&on_disk.analysis.versions.modules.base.project, Work::of(on_disk.analysis)?);
            let mut live = changes.iter().filter(|it| !pushed.is_inert(&it.path));
            let unseen = live
                .clone()
                .find(|it| it.base.is_some_and(|file| !pushed.is_module(file)) || work.files.contains(&it.path));
            let commands = pushed.suites().iter().filter(|suite| suite.command().is_some()).map(|suite| &suite.title);
            let is_reached = affected.files.iter().any(|file| work.files.contains(file))
                || commands.filter(|title| work.suites.contains(title)).any(|title| affected.suites.contains(title))
                || affected
                    .type_checks
                    .iter()
                    .any(|title| work.type_checks.contains(title) || work.suites.contains(title));
            Ok(unseen.or_else(|| live.next().or(changes.first()).filter(|_| is_reached)).map(|it| it.path.clone()))
        },
    )?;
    let Some(path) = culprit else { return Ok(()) };
    let remedy = match repository.resolve("HEAD").is_ok_and(|ours| ours == push.commit) {
        true => "commit the changes, or set them aside with `git stash --include-untracked`".to_owned(),
        false => format!("check out {} and push again", push.name),
    };
    let cause =
        format!("cannot test {} ({}): the working tree differs from it, as in {path}", push.name, push.commit.short());
    Err(problem(cause, format!("{remedy}; `git push --no-verify` skips the tests")))
}
