//! Playwright Test, whose projects can depend on one another.

use super::arguments::{Grammar, Invocation};
use super::reader::{Reader, anchored, glob_filter, included};
use super::{Draft, Runner};
use crate::basics::js_regex::JsRegex;
use crate::basics::path::{self, to_absolute};
use crate::resolve::Target;
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::settings::{BlindSpot, Gap};
use crate::suites::RunnerKind;
use crate::suites::eval::{List, Value};

pub(super) const RUNNER: Runner = Runner {
    kind: RunnerKind::Playwright,
    name: "Playwright",
    programs: &["playwright"],
    provides: &[],
    packages: &[],
    configs: &["playwright.config"],
    recognize,
    suites,
};

const EXTENSIONS: [&str; 6] = ["ts", "js", "mts", "mjs", "cts", "cjs"];
const FLAGS: &str = "headed ui debug quiet x fully-parallel forbid-only pass-with-no-tests";
const MATCH: &str = "**/*.@(spec|test).?(c|m)[jt]s?(x)";

fn recognize(leg: &Leg) -> Option<Invocation> {
    let (_, args) = leg.args.split_first().filter(|(test, _)| leg.program == "playwright" && *test == "test")?;
    Some(Invocation::parse(RunnerKind::Playwright, leg, args, Grammar::Flags(FLAGS), "config c"))
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let named = reader.invocation.launch.config.as_deref();
    let (file, config) = match named.and_then(|folder| reader.find(folder, RUNNER.configs, &EXTENSIONS)) {
        Some(file) => (Some(file), reader.evaluator.config(file)),
        None => reader.config_or(reader.find(reader.folder(), RUNNER.configs, &EXTENSIONS)),
    };
    let base = file.map_or(reader.folder(), |file| path::parent(reader.path(file)));
    let mut shared = reader.draft(base, file.as_slice(), "@playwright/test");
    shared.suite.opens_pages = true;
    reader.add_tooling(&mut shared, &config, &["globalSetup", "globalTeardown", "tsconfig"]);
    if config.get("webServer").may_be_true() {
        let text = file.map(|file| reader.files.text(file)).unwrap_or_default();
        let line = text.lines().position(|line| line.contains("webServer")).map(|index| index as u32 + 1);
        shared.suite.starts_server = true;
        reader.blind_spots.push(BlindSpot::new(&shared.lookup.source, line, Gap::WebServer));
    }
    let list = config.get("projects").list();
    let mut projects: Vec<_> =
        list.items.iter().map(|(project, _)| reader.evaluator.overlay(&config, project)).collect();
    if list.defaults || list.unreadable || projects.is_empty() {
        projects.push(config.clone());
    }
    let mut drafts: Vec<_> = projects.iter().map(|project| suite(reader, shared.clone(), project)).collect();
    for index in 0..drafts.len() {
        let needed = dependencies(&projects, index).into_iter().flat_map(|other| drafts[other].tests.clone());
        drafts[index].suite.setup = needed.map(Target::File).collect();
    }
    let filters = reader.invocation.readable_operands().unwrap_or_default();
    let filters: Option<Vec<_>> =
        filters.iter().map(|filter| JsRegex::new(filter.trim_start_matches("./"), "i")).collect();
    for draft in &mut drafts {
        if let Some(filters) = filters.as_ref().filter(|filters| !filters.is_empty()) {
            draft.tests.retain(|&file| filters.iter().any(|filter| filter.is_match(&to_absolute(reader.path(file)))));
        }
        // A configuration that many packages share belongs, in each run, to the package that starts it.
        if path::is_within(reader.folder(), base) {
            draft.suite.root = reader.folder().into();
            draft.lookup.root = reader.folder().into();
        }
    }
    drafts
}

/// The projects that run before or after one, directly or not.
fn dependencies(projects: &[Value], of: usize) -> Vec<usize> {
    let mut reached = vec![of];
    let mut next = 0;
    while let Some(&index) = reached.get(next) {
        next += 1;
        let [before, after] = ["dependencies", "teardown"].map(|key| projects[index].get(key).list());
        let names = [before.texts(), after.texts()].concat();
        for (other, project) in projects.iter().enumerate() {
            let name = project.get("name").list();
            let may_be_named =
                (name.unreadable && !names.is_empty()) || name.texts().iter().any(|name| names.contains(name));
            if (before.unreadable || may_be_named) && !reached.contains(&other) {
                reached.push(other);
            }
        }
    }
    reached.split_off(1)
}

fn suite(reader: &mut Reader, mut draft: Draft, project: &Value) -> Draft {
    draft.suite.name = project.get("name").as_text().map(Into::into);
    let (dir, matched, mut ignored) =
        (project.get("testDir"), project.get("testMatch").list(), project.get("testIgnore").list());
    ignored.items.retain(|(_, certain)| *certain);
    let (globs, unreadable) = included(&matched, &[MATCH]);
    for (key, unreadable) in [("testMatch", unreadable), ("testDir", dir.list().unreadable)] {
        if unreadable {
            reader.unreadable(&draft, key, Governed::Tests);
        }
    }
    let (is_matched, is_ignored) = (matcher(&matched, &globs, true), matcher(&ignored, &ignored.texts(), false));
    for folder in reader.folders(&dir, &draft.suite.root, &draft.suite.root) {
        draft.tests.extend(reader.collect(&folder, |at| is_matched(at) && !is_ignored(at)));
    }
    draft
}

/// Case-blind globs that may start in any folder, and regular expressions. `in_doubt` answers for a malformed one.
fn matcher(list: &List, globs: &[String], in_doubt: bool) -> impl Fn(&str) -> bool + use<> {
    let anywhere =
        |glob: &String| if glob.starts_with('/') { glob.to_lowercase() } else { format!("**/{}", glob.to_lowercase()) };
    let by_glob = glob_filter(&anchored("", &globs.iter().map(anywhere).collect::<Vec<_>>()));
    let compile = |(item, _): &(Value, bool)| {
        if let Value::Regex(source, flags) = item { Some(JsRegex::new(source, flags)) } else { None }
    };
    let regexes: Vec<_> = list.items.iter().filter_map(compile).collect();
    move |path| {
        by_glob(&path.to_lowercase())
            || regexes
                .iter()
                .any(|regex| regex.as_ref().map_or(in_doubt, |regex| regex.surely_matches(&to_absolute(path))))
    }
}
