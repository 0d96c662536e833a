//! Words what changed, and why a test runs.

use crate::basics::sides::Side;
use crate::diff::{Cause, CauseKind, Difference};
use crate::explain::{Ground, Label, Rule};
use crate::inputs::InputKind;
use crate::pipeline::Analysis;
use crate::scope::{Reason, Unparsed, Use};
use crate::select::LoaderRole;

/// `Cache.evict in src/cache.ts`, `the package left-pad`.
pub(super) fn cause(cause: &Cause) -> String {
    match cause.kind {
        CauseKind::Package => format!("the package {}", cause.path),
        CauseKind::Settings => format!("the compiler options of {}", cause.path),
        CauseKind::File => cause.path.clone(),
        _ => format!("{} in {}", cause.label, cause.path),
    }
}

pub(super) fn changed(changed: &Cause) -> String {
    let verb = match changed.kind {
        CauseKind::Added => "was added",
        CauseKind::Removed => "was removed",
        CauseKind::Rebound => "now refers to something else",
        _ => "changed",
    };
    format!("{}, which {verb}", cause(changed))
}

pub(super) fn rule(analysis: &Analysis<'_>, rule: &Rule<'_>) -> String {
    match *rule {
        Rule::Everything(reason) => format!("every test runs ({})", text(reason)),
        Rule::Loads(loader) => {
            let (module, because) = (analysis.head().path(loader.module), cause(&analysis.diff[loader.cause]));
            let role = match loader.role {
                LoaderRole::Smallest => "",
                LoaderRole::Mocks => "; it mocks something that this module loads",
                LoaderRole::Apart => "; no other selected test loads it after the same setup and modules",
                LoaderRole::Cycle => "; the module reads from its own import cycle",
                LoaderRole::Late => "; it does so as it runs, and may expect the outcome",
                LoaderRole::Listens => "; the load logs, and code that runs before it may be listening",
                LoaderRole::Inspects => "; the test looks into `require.cache`",
            };
            format!("it loads {module}, whose load may now fail because of {because}{role}")
        }
        Rule::Holds(own) => format!("it holds {}", changed(&analysis.diff[own])),
        Rule::EveryIntegrationTest(reason) => format!("every integration test runs ({})", text(reason)),
        Rule::Other(reason) => text(reason),
    }
}

/// `runtime settings: .nvmrc changed`.
pub(super) fn text(reason: &Reason) -> String {
    let detail = match reason {
        Reason::Input(InputKind::Types, Difference::Package(_)) => "a package whose types it uses changed".to_owned(),
        Reason::Input(_, it) => what_changed(it),
        Reason::RunnerUses { script, cause: used } => format!("{script} uses {}", cause(used)),
        Reason::ParseError(module) => parse_error(module),
        Reason::LoadsUnparsed(module) => format!("it loads {}", parse_error(module)),
        Reason::NewTest => "the base does not have it as a test".to_owned(),
        Reason::Recorded(name, used) => recorded(name, used),
        Reason::SupposedSetting(path) => format!("an edit of {path} may alter any setting in it"),
        Reason::ByFile => "it loads a changed file".to_owned(),
        Reason::ByWorkspace => "its workspace changed, or one that it depends on".to_owned(),
        Reason::Strict(kind, paths) => format!("{kind} ({})", paths.join(", ")),
    };
    format!("{}: {detail}", group(reason))
}

pub(super) fn recorded(name: &str, used: &Use) -> String {
    match used {
        Use::Listed(path) => format!("{name} shows it to list a folder of {path}, which was added or removed"),
        Use::Sought(path) => format!("{name} shows it to look for {path}, which was added or removed"),
        _ => format!("{name} shows it to {}, which changed", super::record::use_text(used)),
    }
}

/// A whole clause: `.nvmrc changed`.
pub(super) fn what_changed(it: &Difference) -> String {
    match it {
        Difference::TestScript { .. } | Difference::OpaqueLockfile { .. } => difference(it),
        _ => format!("{} changed", difference(it)),
    }
}

pub(super) fn difference(difference: &Difference) -> String {
    match difference {
        Difference::File(path) => path.clone(),
        Difference::Package(name) => format!("the package {name}"),
        Difference::Declared { manifest } => format!("a package that {manifest} declares"),
        Difference::TestScript { manifest, script } => format!("`{script}` changed in {manifest}"),
        Difference::OpaqueLockfile { path, why } => format!("{path} changed, and {why}"),
        Difference::SuiteSettings => "the settings or setup files of its project".to_owned(),
    }
}

pub(crate) fn label(ground: Ground<'_>) -> Label {
    let (rule, subject) = match ground {
        Ground::ChangedTest(test) => ("changed test", test.to_owned()),
        Ground::Reaches(it) => match it.kind {
            CauseKind::Package => ("imported package", it.path.clone()),
            CauseKind::Settings => ("compiler options", it.path.clone()),
            CauseKind::File => ("imported file", it.path.clone()),
            _ => ("changed code", cause(it)),
        },
        Ground::Imports(module) => ("changed imports", module.to_owned()),
        Ground::Reader(module) => ("read by path", module.to_owned()),
        Ground::Loads(module) => ("load may fail", module.to_owned()),
        Ground::ComputedLoad(module) => (input_kind(&InputKind::ComputedLoad), module.to_owned()),
        Ground::Command(suite) => (input_kind(&InputKind::Command), suite.title.clone()),
        Ground::Rule(reason) => (group(reason), subject(reason)),
    };
    Label { rule: rule.to_owned(), subject: Some(subject) }
}

fn subject(reason: &Reason) -> String {
    match reason {
        Reason::Input(_, Difference::TestScript { manifest: path, .. } | Difference::OpaqueLockfile { path, .. })
        | Reason::Input(_, Difference::Package(path))
        | Reason::SupposedSetting(path)
        | Reason::ParseError(Unparsed { path, .. })
        | Reason::LoadsUnparsed(Unparsed { path, .. }) => path.clone(),
        Reason::Input(_, it) => difference(it),
        Reason::RunnerUses { cause: used, .. } => cause(used),
        Reason::Recorded(_, used) => used.path().to_owned(),
        Reason::Strict(kind, _) => kind.to_string(),
        Reason::NewTest | Reason::ByFile | Reason::ByWorkspace => "the changed files".to_owned(),
    }
}

/// What kind of thing changed, to tally by.
pub(crate) fn group(reason: &Reason) -> &str {
    match reason {
        Reason::Input(InputKind::Tooling, Difference::Package(_)) | Reason::RunnerUses { .. } => "test runner",
        Reason::Input(kind, _) => input_kind(kind),
        Reason::ParseError(_) | Reason::LoadsUnparsed(_) => "parse error",
        Reason::NewTest => "new test",
        Reason::Recorded(..) => "recording",
        Reason::SupposedSetting(_) => "--edit",
        Reason::ByFile => "--by file",
        Reason::ByWorkspace => "--by workspace",
        Reason::Strict(..) => "--strict",
    }
}

pub(super) fn input_kind(kind: &InputKind) -> &str {
    match kind {
        InputKind::Reached => "reached",
        InputKind::Used => "used",
        InputKind::EverythingGroup(name) | InputKind::IntegrationGroup(name) => name,
        InputKind::Configuration => "ripple's configuration",
        InputKind::Runtime => "runtime settings",
        InputKind::RunnerScript => "test runner",
        InputKind::Installation => "unreadable lockfile",
        InputKind::TestScript => "test script",
        InputKind::Toolchain => "toolchain",
        InputKind::Tooling | InputKind::SuiteSettings => "runner configuration",
        InputKind::Listed => "reads",
        InputKind::Snapshot => "snapshot",
        InputKind::DataFolder => "data folder",
        InputKind::Application => "application",
        InputKind::PassedToLoad => "passed to a load",
        InputKind::ComputedLoad => "computed load",
        InputKind::Types => "type test",
        InputKind::Command => "unknown test command",
        InputKind::Always => "tests.always",
    }
}

pub(super) fn parse_error(Unparsed { path, side, line, message }: &Unparsed) -> String {
    format!("{path}:{line}{}: {message}", if *side == Side::Base { " in the base" } else { "" })
}
