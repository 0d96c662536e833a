//! Finds the compilers that check types as the tests load, so that a type error fails a test.
//!
//! Where the settings leave it open, a checker is assumed. `execute/` asks the compiler itself, which knows.

use super::Draft;
use super::reader::Reader;
use crate::basics::path;
use crate::resolve::Target;
use crate::settings::files::Mark;
use crate::suites::eval::Value;
use crate::suites::{RunnerKind, TypeChecker};

pub(super) const NAMES_TS_NODE: Mark = Mark("names ts-node", |text| memchr::memmem::find(text, b"ts-node").is_some());

const TS_JEST: [&str; 2] = ["ts-jest", "jest-preset-angular"];
const TRANSPILE_ONLY: [&str; 4] = ["transpile-only", "TRANSPILE_ONLY=1", "TRANSPILE_ONLY=true", "TRANSPILE_ONLY=yes"];

/// `options` are those of the transformers. With `is_unreadable`, there may be others.
pub(super) fn add_ts_jest(reader: &Reader, draft: &mut Draft, options: &[Value], is_unreadable: bool) {
    let is_declared = |name: &&str| reader.files.declared(&draft.suite.root, name).is_some();
    let is_used = TS_JEST.iter().any(|name| has_package(draft, name) || (is_unreadable && is_declared(name)));
    let is_off = |options: &Value| {
        matches!(options.get("isolatedModules"), Value::Bool(true))
            || matches!(options.get("diagnostics"), Value::Bool(false))
            || matches!(options.at("diagnostics.warnOnly"), Value::Bool(true))
    };
    if is_used && !options.iter().any(is_off) {
        draft.suite.type_checker = Some(TypeChecker::TsJest);
    }
}

pub(super) fn add_ts_node(reader: &Reader, draft: &mut Draft) {
    let suite = &draft.suite;
    // These load their configuration with ts-node, and their tests in other ways.
    if matches!(suite.runner, None | Some(RunnerKind::Vitest | RunnerKind::Jest | RunnerKind::Playwright)) {
        return;
    }
    let is_asked_for = has_package(draft, "ts-mocha") && suite.launch.args.iter().any(|arg| arg == "--type-check");
    let is_preloaded = has_package(draft, "ts-node") || is_asked_for;
    let may_register = !is_preloaded && reader.files.declared(&suite.root, "ts-node").is_some();
    let setup = suite.setup.iter().filter_map(|it| if let Target::File(file) = it { Some(*file) } else { None });
    let registers = |&file: &_| {
        matches!(path::extension(reader.path(file)), "js" | "cjs") && reader.files.has_mark(file, NAMES_TS_NODE)
    };
    let registrars: Vec<_> =
        setup.filter(|_| may_register).filter(registers).map(|it| reader.path(it).into()).collect();
    if (is_preloaded || !registrars.is_empty()) && !only_transpiles(reader, draft) {
        draft.suite.type_checker = Some(TypeChecker::TsNode(registrars));
    }
}

fn only_transpiles(reader: &Reader, draft: &Draft) -> bool {
    let launch = &draft.suite.launch;
    let wrappers = draft.suite.place.iter().flat_map(|place| &place.leg().wrappers);
    let fields =
        reader.files.manifest(&launch.folder).map(|it| ["mocha", "ava", "nyc"].map(|key| it.json[key].to_string()));
    let mut texts = (launch.args.iter().chain(wrappers.flat_map(|wrapper| &wrapper.words)).cloned())
        .chain(launch.env.iter().map(|(name, value)| format!("{name}={value}")))
        .chain(draft.configs.iter().filter_map(|&file| reader.files.text_if_small(file)))
        .chain(fields.into_iter().flatten());
    let nearest = reader.resolver.tsconfigs.nearest(&draft.suite.root);
    let tsconfig = draft.lookup.tsconfigs.first().or(nearest);
    let is_set = |key: &&str| tsconfig.is_some_and(|it| it.ts_node.get(*key) == Some(&true.into()));
    ["transpileOnly", "swc"].iter().any(is_set) || texts.any(|text| TRANSPILE_ONLY.iter().any(|it| text.contains(it)))
}

fn has_package(draft: &Draft, name: &str) -> bool {
    let mut loaded = draft.suite.setup.iter().chain(&draft.suite.tooling);
    loaded.any(|target| matches!(target, Target::Package(package) if **package == *name))
}
