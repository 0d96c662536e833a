//! The test runner of Node.js: `node --test` and `tsx --test`.

use super::arguments::{Grammar, Invocation};
use super::reader::{Reader, anchored};
use super::{Draft, Runner};
use crate::basics::extglob;
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::settings::roles;
use crate::suites::RunnerKind;

pub(super) const RUNNER: Runner = Runner {
    kind: RunnerKind::NodeTest,
    name: "node --test",
    programs: &["node", "tsx", "ts-node"],
    provides: &[],
    packages: &[],
    configs: &[],
    recognize,
    suites,
};

const VALUED: &str = "require r import loader experimental-loader conditions C env-file env-file-if-exists tsconfig \
    test-reporter test-reporter-destination test-name-pattern test-skip-pattern test-concurrency test-timeout \
    test-shard test-isolation test-global-setup test-coverage-include test-coverage-exclude disable-warning";
const DEFAULTS: [&str; 2] = ["**/{*.test,*-test,*_test,test-*,test}.?(c|m)[jt]s", "**/test/**/*.?(c|m)[jt]s"];

/// Reads options that are meant for Node.js itself.
pub(super) fn node_options(args: &[String]) -> Invocation {
    Invocation::parse(RunnerKind::NodeTest, &Leg::default(), args, Grammar::Valued(VALUED), "")
}

fn recognize(leg: &Leg) -> Option<Invocation> {
    let mut invocation = Invocation::parse(RunnerKind::NodeTest, leg, &leg.args, Grammar::Valued(VALUED), "");
    invocation.launch.program = (leg.program == "tsx").then(|| leg.program.clone());
    invocation.launch.args.retain(|arg| arg != "--test");
    (matches!(leg.program.as_str(), "node" | "tsx") && invocation.has("test")).then_some(invocation)
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let (folder, invocation) = (reader.folder(), reader.invocation);
    let mut draft = reader.draft(folder, &[], invocation.launch.program.as_deref().unwrap_or_default());
    reader.add_preloads(&mut draft, invocation);
    if invocation.readable_operands().is_none() {
        draft.tests = reader.collect(folder, roles::is_named_as_test);
        reader.unreadable(&draft, "--test", Governed::Tests);
    }
    if invocation.readable_operands().is_none_or(<[String]>::is_empty) {
        draft.tests.extend(reader.glob(&anchored(folder, &DEFAULTS)));
    }
    for operand in &invocation.operands {
        let Some(at) = reader.locate(folder, operand) else { continue };
        let globs = match (reader.files.snapshot.is_folder(&at), reader.files.find(&at)) {
            (true, _) if at.split('/').any(|name| name == "test") => anchored(&at, &["**/*.?(c|m)[jt]s"]),
            (true, _) => anchored(&at, &DEFAULTS),
            (false, Some(_)) => vec![extglob::escape(&at)],
            (false, None) => anchored(folder, &[operand]),
        };
        let found = reader.glob(&globs);
        draft.tests.extend(if found.is_empty() { reader.sources_of(&globs) } else { found });
    }
    vec![draft]
}
