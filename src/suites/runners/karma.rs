//! Karma, which loads all of its `files` into one page. Those that are no tests define globals for those that are.

use super::arguments::{Grammar, Invocation};
use super::reader::{Reader, anchored};
use super::{CONFIG_EXTENSIONS, Draft, Runner};
use crate::basics::path;
use crate::resolve::Target;
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::suites::eval::Value;
use crate::suites::evidence::{self, Evidence};
use crate::suites::{RunnerKind, WholeStart};

pub(super) const RUNNER: Runner = Runner {
    kind: RunnerKind::Simple("Karma"),
    name: "Karma",
    programs: &["karma"],
    provides: &[],
    packages: &["karma"],
    configs: &["karma.conf", ".config/karma.conf"],
    recognize,
    suites,
};

/// Any option reaches the configuration as an argument, and none names files by itself.
const GRAMMAR: Grammar = Grammar {
    flags: "single-run auto-watch colors",
    valued: "browsers reporters port log-level",
    harmless: "*",
    ..Grammar::EMPTY
};

fn recognize(leg: &Leg) -> Option<Invocation> {
    let (_, args) = leg.args.split_first().filter(|(subcommand, _)| *subcommand == "start")?;
    let mut invocation = Invocation::parse(RUNNER.kind, leg, args, &GRAMMAR);
    invocation.launch.config = invocation.operands.first().and_then(|named| path::join(&leg.folder, named));
    Some(invocation)
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let found = || reader.find(reader.folder(), RUNNER.configs, &CONFIG_EXTENSIONS);
    let named = reader.invocation.launch.config.as_deref();
    let file = named.map_or_else(found, |named| reader.resolver.probe(named).first().copied());
    let config = file.map_or(Value::Unknown, |file| reader.evaluator.config_set_by(file));
    let beside = file.map_or(reader.folder(), |file| path::parent(reader.path(file)));
    let base = reader.folders(&config.get("basePath"), beside, beside).swap_remove(0);
    let mut draft = reader.draft(reader.folder(), file.as_slice(), "karma");
    let at = file.map_or("", |file| &reader.path(file)[reader.folder().len().min(beside.len())..]);
    let line = format!("karma start '{}' --single-run", at.trim_start_matches('/').replace('\'', ""));
    draft.suite.whole_start = Some(WholeStart::Line { folder: reader.folder().into(), line });

    let list = config.get("files").list();
    let excluded: Vec<_> = config.get("exclude").list().certain_texts().iter().map(|it| format!("!{it}")).collect();
    let (mut loaded, mut is_unreadable) = (Vec::new(), list.unreadable);
    for (entry, _) in &list.items {
        let patterns = if entry.as_text().is_some() { entry.list() } else { entry.get("pattern").list() };
        is_unreadable |= patterns.unreadable;
        let globs = anchored(&base, &[patterns.texts(), excluded.clone()].concat());
        if entry.as_text().is_some() || !matches!(entry.get("included"), Value::Bool(false)) {
            loaded.extend(reader.glob(&globs));
        }
        // What is only served, a test may fetch.
        if matches!(entry.get("included"), Value::Bool(false)) || reader.glob(&globs).is_empty() {
            draft.triggers.extend(globs);
        }
    }
    let looks_like_test = |&file: &_| evidence::of(reader.files, file).is_some_and(|it| it != Evidence::Folder);
    let (tests, others): (Vec<_>, Vec<_>) = loaded.into_iter().partition(looks_like_test);
    draft.tests = tests;
    if is_unreadable {
        let mut candidates =
            reader.collect(&base, |at| evidence::test_folder(at).is_some() || evidence::has_test_name(at));
        candidates.retain(|file| !evidence::is_fixture(reader.files, reader.path(*file)) && looks_like_test(file));
        draft.tests.extend(candidates);
        reader.unreadable(&draft, "files", Governed::Tests);
        reader.unreadable(&draft, "files", Governed::Setup);
    }
    // `test/index.js` may be the one entry, which loads the tests itself.
    if draft.tests.is_empty() {
        draft.tests.extend(others.iter().filter(|&&file| evidence::test_folder(reader.path(file)).is_some()));
    }
    // No import shows who uses a global, so each of these counts whole, for every test.
    draft.suite.tooling.extend(others.into_iter().map(Target::File));
    let declared = reader.files.manifests_above(reader.folder()).flat_map(|manifest| manifest.dependencies());
    let plugins = declared.filter(|(name, _)| name.starts_with("karma-") || matches!(*name, "jasmine-core" | "mocha"));
    draft.suite.tooling.extend(plugins.map(|(name, _)| Target::Package(name.into())));
    vec![draft]
}
