//! The test runner of Node.js: `node --test` and `tsx --test`.

use super::arguments::{Grammar, Invocation, is_among, is_computed};
use super::reader::{Reader, anchored};
use super::{Draft, Runner};
use crate::basics::{extglob, path};
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::settings::roles;
use crate::snapshot::FileId;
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

const GRAMMAR: Grammar = Grammar {
    flags: "test test-only test-force-exit test-update-snapshots test-randomize watch enable-source-maps expose-gc \
        expose-internals harmony* jitless frozen-intrinsics permission pending-deprecation throw-deprecation \
        preserve-symlinks* inspect inspect-brk inspect-wait trace-warnings trace-deprecation trace-uncaught \
        experimental-test-coverage experimental-test-module-mocks experimental-test-snapshots experimental-vm-modules \
        experimental-strip-types experimental-transform-types experimental-default-config-file",
    valued: "require r import loader experimental-loader conditions C env-file env-file-if-exists tsconfig \
        experimental-config-file experimental-test-isolation test-reporter test-reporter-destination \
        test-name-pattern test-skip-pattern test-concurrency test-timeout test-shard test-isolation test-global-setup \
        test-rerun-failures test-random-seed test-coverage-* disable-warning unhandled-rejections watch-path title",
    // The options of Node.js and V8 are legion, and only those of its test runner can add tests.
    harmless: "*",
    ..Grammar::EMPTY
};
const DEFAULTS: [&str; 2] = ["**/{*.test,*-test,*_test,test-*,test}.?(c|m)[jt]s", "**/test/**/*.?(c|m)[jt]s"];

/// Reads options that are meant for Node.js itself.
pub(super) fn node_options(args: &[String]) -> Invocation {
    Invocation::parse(RunnerKind::NodeTest, &Leg::default(), args, &GRAMMAR)
}

fn recognize(leg: &Leg) -> Option<Invocation> {
    let args = match (leg.program.as_str(), &leg.args[..]) {
        ("tsx", [watch, args @ ..]) if watch == "watch" => args,
        ("node" | "tsx", args) => args,
        _ => return None,
    };
    // In `node run.js --test`, the option is the script's.
    let before = node_options(&args[..args.iter().position(|arg| arg == "--test")?]);
    if !before.operands.iter().all(|word| is_computed(word)) {
        return None;
    }
    let mut invocation = Invocation::parse(RunnerKind::NodeTest, leg, args, &GRAMMAR);
    let is_known = |name: &str| is_among(name, GRAMMAR.flags) || is_among(name, GRAMMAR.valued);
    let unknown = invocation.options.iter().filter(|(name, _)| name.starts_with("test-") && !is_known(name));
    invocation.unknown = unknown.map(|(name, _)| format!("--{name}")).collect();
    invocation.launch.program = (leg.program == "tsx").then(|| leg.program.clone());
    invocation.launch.args.retain(|arg| arg != "--test");
    Some(invocation)
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let (folder, invocation) = (reader.folder(), reader.invocation);
    let mut draft = reader.draft(folder, &[], invocation.launch.program.as_deref().unwrap_or_default());
    reader.add_preloads(&mut draft, invocation);
    let mut is_lost = invocation.readable_operands().is_none();
    for operand in invocation.operands.iter().filter(|operand| !is_computed(operand)) {
        let found = look_up(reader, operand);
        is_lost |= found.is_empty() && reader.is_untracked(operand);
        draft.tests.extend(found);
    }
    draft.tests.extend(
        invocation.doubtful.iter().filter(|word| !reader.is_untracked(word)).flat_map(|word| look_up(reader, word)),
    );
    if invocation.readable_operands().is_none_or(<[String]>::is_empty) {
        draft.tests.extend(reader.glob(&in_folder(folder)));
    }
    if is_lost {
        draft.tests.extend(reader.collect(folder, roles::is_named_as_test));
        reader.unreadable(&draft, "--test", Governed::Tests);
    }
    vec![draft]
}

/// Under a folder named `test`, every script is a test.
fn in_folder(folder: &str) -> Vec<String> {
    let is_for_tests = folder.split('/').any(|name| name == "test");
    anchored(folder, if is_for_tests { &["**/*.?(c|m)[jt]s"] } else { &DEFAULTS })
}

/// The tests that a file, a folder or a glob stands for. Node.js 20 searches a folder, and later versions import it.
fn look_up(reader: &Reader, operand: &str) -> Vec<FileId> {
    let Some(at) = path::locate(reader.folder(), operand) else { return Vec::new() };
    let mut globs = anchored(reader.folder(), &[operand]);
    globs.push(extglob::escape(&at));
    let is_folder = |entry: &&str| reader.may_be_folder(entry);
    let folders = if extglob::is_pattern(operand) { reader.expansions(operand) } else { vec![at.as_str()] };
    for folder in folders.into_iter().filter(is_folder) {
        globs.extend(in_folder(folder).into_iter().chain(anchored(folder, &["index.js"])));
    }
    let found = reader.glob(&globs);
    if found.is_empty() { reader.sources_of(&globs) } else { found }
}
