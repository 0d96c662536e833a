//! Why a test runs, for someone who knows their own code and not ripple's terms.

use crate::basics::sides::Side;
use crate::diff::{Cause, CauseKind, Difference};
use crate::explain::{Note, Route, Rule, Step};
use crate::inputs::InputKind;
use crate::pipeline::Analysis;
use crate::report::reasons::{self, changed};
use crate::scope::Reason;

pub(super) struct Plain {
    /// It goes on from "TEST is selected:".
    pub sentence: String,
    /// What was taken for granted. `None` if the link is seen.
    pub assumption: Option<String>,
}

fn seen(sentence: String) -> Plain {
    Plain { sentence, assumption: None }
}

fn assumed(sentence: String, assumption: &str) -> Plain {
    Plain { sentence, assumption: Some(assumption.to_owned()) }
}

pub(super) fn of_route(test: &str, route: &Route, cause: &Cause) -> Plain {
    let last = route.steps.last();
    let is_read = cause.kind == CauseKind::File && last.is_some_and(|it| it.place.path != cause.path);
    let is_import = last.is_some_and(|it| matches!(it.note, Some(Note::Loaded)));
    let on_load = route.steps.iter().find(|it| matches!(it.note, Some(Note::RunsOnLoad))).map(|it| &it.place.path);
    let verb = if is_read { "reads" } else { "uses" };
    let sentence = match on_load {
        _ if cause.is_declaration() && cause.path == test => own_change(cause),
        _ if cause.is_declaration() && is_import => format!("it imports {}, whose own imports changed", cause.path),
        Some(module) if *module == cause.path => format!("importing {module} runs {}", changed(cause)),
        Some(module) => format!("it imports {module}, whose top-level code {verb} {}", changed(cause)),
        None => format!("it {verb} {}", changed(cause)),
    };
    let when = if route.side == Side::Base && cause.path != test { "as the code was before, " } else { "" };
    let by_pattern = last.filter(|_| route.is_by_pattern).map(|Step { place, .. }| {
        format!("{}:{} names a folder or a pattern, and may read any file that fits", place.path, place.line)
    });
    // What runs on load is surely run. That it calls what it mentions is the guess.
    let is_guess =
        |(index, step): &(usize, &Step)| index + 1 < route.steps.len() || !matches!(step.note, Some(Note::RunsOnLoad));
    let assumption = route.steps.iter().enumerate().filter(is_guess).find_map(|(_, step)| assumption(step));
    Plain { sentence: format!("{when}{sentence}"), assumption: assumption.or(by_pattern) }
}

fn own_change(cause: &Cause) -> String {
    match cause.kind {
        CauseKind::Rebound => format!("a name at line {} of the test now refers to something else", cause.line()),
        _ => format!("the test itself changed, at line {}", cause.line()),
    }
}

fn assumption(Step { place, note }: &Step) -> Option<String> {
    let (path, declaration) = (&place.path, place.declaration.as_deref().unwrap_or_default());
    Some(match note.as_ref()? {
        Note::NamedIn { name, user, maker } | Note::NamedOn { name, user, maker } => {
            // Where one module has both the class and the name, there is little doubt of the receiver.
            let user = &user.as_ref()?.path;
            if user == path || maker.as_ref().is_some_and(|maker| maker.path == *user) {
                return None;
            }
            format!("`{name}` in {user} is taken to be {declaration}, by its name alone")
        }
        Note::Registered { state, .. } => format!("whoever uses {state} may use all that {path} puts there"),
        Note::Replaced { object, .. } => format!("the test may replace {object} before {path} loads"),
        Note::RunsOnLoad => format!("the top-level code at {path}:{} may run all that it mentions", place.line),
        Note::Implicit | Note::Escaped { .. } => format!("{declaration} may be called though nothing names it"),
        Note::Run => format!("a string names {path}, so all that it exports may be run"),
        Note::Loaded | Note::ComputedLoad => return None,
    })
}

/// `loads` are the computed loads that the test comes to.
pub(super) fn of_rule(analysis: &Analysis<'_>, rule: &Rule<'_>, loads: &[Step]) -> Plain {
    match *rule {
        Rule::Holds(cause) => seen(own_change(&analysis.diff[cause])),
        Rule::Loads(loader) => {
            let (module, cause) = (analysis.head().path(loader.module), changed(&analysis.diff[loader.cause]));
            seen(format!("it imports {module}, and that import may now fail because of {cause}"))
        }
        Rule::Everything(reason) | Rule::EveryIntegrationTest(reason) | Rule::Other(reason) => of_reason(reason, loads),
    }
}

fn of_reason(reason: &Reason, loads: &[Step]) -> Plain {
    const UNREADABLE: &str = "code that cannot be read may do anything";
    match reason {
        Reason::Input(kind, difference) => of_input(kind, difference, loads),
        Reason::RunnerUses { script, cause } => {
            assumed(format!("{script} runs the tests, and uses {}", changed(cause)), STARTS_TESTS)
        }
        Reason::ParseError(module) => assumed(format!("{} changed, and does not parse", module.path), UNREADABLE),
        Reason::LoadsUnparsed(module) => {
            assumed(format!("it imports {}, which does not parse", module.path), UNREADABLE)
        }
        Reason::NewTest => seen("it is a new test".to_owned()),
        Reason::Recorded(name, used) => seen(format!("the recording {}", reasons::recorded(name, used))),
        Reason::SupposedSetting(path) => {
            assumed(format!("{path} holds settings for it"), "an edit that has not been made may alter any of them")
        }
        Reason::ByFile => assumed("it imports a changed file".to_owned(), "`--by file` counts all of that file"),
        Reason::ByWorkspace => assumed(
            "its workspace changed, or one that it depends on".to_owned(),
            "`--by workspace` counts all of those",
        ),
        Reason::Strict(_, paths) => assumed(
            format!("it is not known what the change to {} affects", paths.join(", ")),
            "`--strict` runs what is in doubt",
        ),
    }
}

const STARTS_TESTS: &str = "what starts the tests can affect any of them";

fn of_input(kind: &InputKind, difference: &Difference, loads: &[Step]) -> Plain {
    const CONFIGURED: &str = "your configuration says so";
    const INSTALLED: &str = "how Node.js and the packages are installed can affect any test";
    let change = reasons::what_changed(difference);
    let and = |link: &str| format!("{change}, and {link}");
    let load = loads.first().map_or("code".to_owned(), |it| format!("{}:{}", it.place.path, it.place.line));
    match kind {
        InputKind::Reached | InputKind::Used => seen(and("the test uses it")),
        InputKind::EverythingGroup(name) => assumed(and(&format!("`{name}` in `runEverything` covers it")), CONFIGURED),
        InputKind::IntegrationGroup(name) => {
            assumed(and(&format!("`{name}` in `runEveryIntegrationTest` covers it")), CONFIGURED)
        }
        InputKind::Toolchain => assumed(and("`packages.toolchain` lists it"), CONFIGURED),
        InputKind::Listed => assumed(and("`reads` lists it for this test"), CONFIGURED),
        InputKind::Always => assumed(and("`tests.always` lists this test"), CONFIGURED),
        InputKind::Configuration => {
            assumed(and("it configures ripple"), "new rules may select what the old ones left out")
        }
        InputKind::Runtime => assumed(and("it sets up Node.js or the package manager"), INSTALLED),
        InputKind::Installation => assumed(change, "any package may have changed"),
        InputKind::TestScript | InputKind::SuiteSettings => assumed(change, STARTS_TESTS),
        InputKind::RunnerScript => assumed(and("it runs the tests"), STARTS_TESTS),
        InputKind::Tooling => assumed(and("the test runner or its setup depends on it"), STARTS_TESTS),
        InputKind::Snapshot => seen(and("it is this test's snapshot")),
        InputKind::DataFolder => {
            assumed(and("the test names the folder that holds it"), "it may read any file in that folder")
        }
        InputKind::Application => assumed(
            and("the test opens the application in a browser"),
            "the application may use anything in its workspace, and in those that this depends on",
        ),
        InputKind::PassedToLoad => seen(and(&format!("the test uses {load}, which loads or starts it"))),
        InputKind::ComputedLoad => assumed(
            and(&format!("the test uses {load}, which loads a path that is known only when it runs")),
            "that path may be anything in the workspace; `loads` in the configuration can say what it is",
        ),
        InputKind::Types => seen(and("the test checks types that depend on it")),
        InputKind::Command => assumed(
            and("the test is run by a command that ripple does not know"),
            "that command may use anything in its workspace; `tests.suites` in the configuration can say what it runs",
        ),
    }
}
