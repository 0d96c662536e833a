//! Playwright Test, whose projects can depend on one another.

use super::arguments::{Grammar, Invocation, Operands};
use super::reader::{Exclusion, Reader, anchored, glob_filter, included, may_match, without_position, words_in};
use super::vitest::vite;
use super::{Draft, Runner};
use crate::basics::js_regex::JsRegex;
use crate::basics::path::{self, child};
use crate::resolve::{Target, WorkspaceId};
use crate::scripts::{self, Leg};
use crate::settings::Governed;
use crate::settings::{BlindSpot, Gap};
use crate::suites::RunnerKind;
use crate::suites::eval::Value;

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
const GRAMMAR: Grammar = Grammar {
    operands: Operands::Narrow,
    config: "config c",
    flags: "headed ui quiet x fully-parallel forbid-only pass-with-no-tests fail-on-flaky-tests ignore-snapshots \
        last-failed list",
    valued: "project add-reporter browser grep g grep-invert G global-timeout workers j last-failed-file max-failures \
        output repeat-each reporter retries run-agents shard test-list test-list-invert timeout trace tsconfig ui-host \
        ui-port update-source-method",
    lists: "project",
    harmless: "debug only-changed shuffle update-snapshots u",
};
const COMPONENT_TESTS: &str = "@playwright/experimental-ct-";
const MATCH: &str = "**/*.@(spec|test).?(c|m)[jt]s?(x)";

fn recognize(leg: &Leg) -> Option<Invocation> {
    let (_, args) = leg.args.split_first().filter(|(test, _)| leg.program == "playwright" && *test == "test")?;
    Some(Invocation::parse(RunnerKind::Playwright, leg, args, &GRAMMAR))
}

/// The workspaces in which the servers start. `None` if one starts in a folder that holds others, or cannot be read.
fn served_workspaces(reader: &Reader, base: &str, servers: &Value) -> Option<Vec<WorkspaceId>> {
    let (workspaces, list, mut served) = (&reader.resolver.workspaces, servers.list(), Vec::new());
    for (server, _) in list.items.iter().filter(|_| !list.unreadable) {
        let (commands, cwd) = (server.get("command").list(), server.get("cwd"));
        let folder = if cwd.is_undefined() { base.to_owned() } else { reader.locate(base, cwd.as_text()?)? };
        let lines = Some(commands.texts()).filter(|lines| !commands.unreadable && !lines.is_empty())?;
        for leg in lines.iter().flat_map(|line| scripts::legs_of_line(reader.files, &folder, line, |_| false)) {
            let holds_others =
                |at: &str| workspaces.all().iter().filter(|it| path::is_within(&it.folder, at)).count() > 1;
            let named = |word: &str| {
                let by_path = path::join(&leg.folder, word).filter(|at| workspaces[workspaces.of(at)].folder == *at);
                workspaces.named(word, &leg.folder).into_iter().chain(by_path)
            };
            let words = leg.args.iter().filter_map(|arg| arg.rsplit('=').next());
            let folders: Vec<_> =
                if leg.fans_out() { words.flat_map(named).collect() } else { vec![leg.folder.clone()] };
            let is_open = leg.args.iter().any(|arg| arg.contains(['*', '$', '!']) || arg.contains("..."));
            if leg.is_unreadable || is_open || folders.is_empty() || folders.iter().any(|it| holds_others(it)) {
                return None;
            }
            served.extend(folders.iter().map(|it| workspaces.of(it)));
        }
    }
    (!served.is_empty()).then_some(served)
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
    reader.add_named_files(&mut shared, &words_in(&config.at("build.babelPlugins")));
    shared.lookup.follows_paths = true;
    config.get("tsconfig").list().texts().iter().for_each(|named| reader.add_tsconfig(&mut shared, base, named));
    reader
        .invocation
        .values("tsconfig")
        .iter()
        .for_each(|named| reader.add_tsconfig(&mut shared, reader.folder(), named));
    reader.add_named_files(&mut shared, &words_in(&config));
    if config.get("webServer").may_be_true() {
        let text = file.map(|file| reader.files.text(file)).unwrap_or_default();
        let line = text.lines().position(|line| line.contains("webServer")).map(|index| index as u32 + 1);
        shared.suite.starts_server = true;
        shared.suite.served = served_workspaces(reader, base, &config.get("webServer"));
        reader.blind_spots.push(BlindSpot::new(&shared.lookup.source, line, Gap::WebServer));
    }
    let list = config.get("projects").list();
    let mut projects: Vec<_> = list.items.iter().map(|(project, _)| project.clone()).collect();
    if list.defaults || list.unreadable || projects.is_empty() {
        projects.push(Value::Undefined);
    }
    if list.unreadable {
        reader.unreadable(&shared, "projects", Governed::Tests);
    }
    // Where nothing can be read, any project may be the setup of others.
    if list.unreadable && config.get("testDir").list().unreadable {
        reader.unreadable(&shared, "projects", Governed::Setup);
    }
    let mut drafts: Vec<_> = projects.iter().map(|project| suite(reader, shared.clone(), &config, project)).collect();
    let needs: Vec<_> = (0..projects.len()).map(|index| dependencies(&projects, index)).collect();
    for (index, others) in needs.iter().enumerate() {
        let needed: Vec<_> = others.iter().flat_map(|&other| drafts[other].tests.clone()).map(Target::File).collect();
        drafts[index].suite.setup.extend(needed);
    }
    for (index, draft) in drafts.iter_mut().enumerate() {
        // File arguments do not narrow a project that another needs.
        if !needs.iter().any(|others| others.contains(&index)) {
            reader.narrow(&mut draft.tests, &reader.invocation.filters(), passes);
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

/// A file argument is a case-blind regular expression, which may stand between slashes.
fn passes(filter: &str, path: &str) -> bool {
    let filter = without_position(filter);
    let between_slashes = filter.strip_prefix('/').and_then(|rest| rest.trim_end_matches(['g', 'i']).strip_suffix('/'));
    let source = between_slashes.unwrap_or(filter).trim_start_matches("./");
    JsRegex::new(source, "i").is_none_or(|regex| regex.is_match(&format!("/{path}")))
}

fn suite(reader: &mut Reader, mut draft: Draft, config: &Value, project: &Value) -> Draft {
    let setting = |key: &str| project.at(key).or(&config.at(key));
    let root = draft.suite.root.clone();
    draft.suite.name = setting("name").as_text().map(Into::into);
    let (dir, matched, ignored) = (setting("testDir"), setting("testMatch").list(), setting("testIgnore").list());
    let (globs, unreadable) = included(&matched, &[MATCH]);
    let regexes: Vec<_> = matched
        .items
        .iter()
        .filter_map(|(item, _)| as_regex(item))
        .map(|(it, flags)| JsRegex::new(it, flags))
        .collect();
    for (key, unreadable) in [("testMatch", unreadable), ("testDir", dir.list().unreadable)] {
        if unreadable {
            reader.unreadable(&draft, key, Governed::Tests);
        }
    }
    // Playwright puts `**/` before a glob, and `**/./a` matches nothing.
    let mut ignored_globs = ignored.certain_texts();
    ignored_globs.retain(|glob| !glob.starts_with("./") && !glob.starts_with("../") && !glob.ends_with('/'));
    let certain = ignored.items.iter().filter(|(_, certain)| *certain);
    let exclusions: Vec<_> =
        certain.filter_map(|(item, _)| as_regex(item)).filter_map(|(it, flags)| Exclusion::new(it, flags)).collect();
    let (by_glob, is_ignored) = (anywhere(&globs), anywhere(&ignored_globs));
    let is_test = |at: &str| {
        (by_glob(at)
            || by_glob(&child("checkout", at))
            || regexes.iter().any(|it| it.as_ref().is_none_or(|it| may_match(it, at))))
            && !is_ignored(at)
            && !exclusions.iter().any(|exclusion| exclusion.covers(at))
    };
    for folder in reader.folders(&dir, &root, &root) {
        let question = ("playwright", &folder, &globs, &regexes, &ignored_globs, &exclusions);
        draft.tests.extend(reader.files.listing(question, || reader.collect(&folder, is_test)));
        add_snapshots(reader, &mut draft, &folder, &setting);
    }
    if reader.evaluator.calls_from(&draft.configs).iter().any(|call| call.callee.starts_with(COMPONENT_TESTS)) {
        add_components(reader, &mut draft, &setting);
    }
    reader.add_named_files(&mut draft, &words_in(project));
    draft
}

fn as_regex(value: &Value) -> Option<(&str, &str)> {
    if let Value::Regex(source, flags) = value { Some((source, flags)) } else { None }
}

/// Case-blind globs that may start in any folder.
fn anywhere(globs: &[String]) -> impl Fn(&str) -> bool + use<> {
    let rooted =
        |glob: &String| if glob.starts_with('/') { glob.to_lowercase() } else { format!("**/{}", glob.to_lowercase()) };
    let takes = glob_filter(&anchored("", &globs.iter().map(rooted).collect::<Vec<_>>()));
    move |path| takes(&path.to_lowercase())
}

/// Snapshots that are not beside their tests may belong to any test of the project.
fn add_snapshots(reader: &Reader, draft: &mut Draft, test_dir: &str, setting: &impl Fn(&str) -> Value) {
    let root = draft.suite.root.clone();
    let keys =
        ["snapshotPathTemplate", "expect.toHaveScreenshot.pathTemplate", "expect.toMatchAriaSnapshot.pathTemplate"];
    let mut templates: Vec<_> = keys.iter().flat_map(|key| setting(key).list().texts()).collect();
    templates
        .extend((!setting("snapshotDir").list().items.is_empty()).then(|| "{snapshotDir}/**/*-snapshots/{arg}".into()));
    for folder in reader.folders(&setting("snapshotDir"), &root, test_dir) {
        for template in &templates {
            let template = template.replace("{testDir}", &path::to_absolute(test_dir));
            let template = template.replace("{snapshotDir}", &path::to_absolute(&folder));
            let segments: Vec<_> = template.split('/').map(|it| if it.contains('{') { "**" } else { it }).collect();
            // A script there is a test or its helper.
            draft
                .triggers
                .extend(anchored(&root, &[format!("{}/!(*.[jt]s|*.[jt]sx|*.[cm][jt]s)", segments.join("/"))]));
        }
    }
}

/// Component tests are built by Vite, into a page that runs `playwright/index.tsx` first.
fn add_components(reader: &mut Reader, draft: &mut Draft, setting: &impl Fn(&str) -> Value) {
    let root = draft.suite.root.clone();
    let config = reader.evaluator.settle(&setting("use.ctViteConfig"));
    vite::add(reader, draft, &config);
    draft.lookup.main_fields.push("browser".into());
    for folder in reader.folders(&setting("use.ctTemplateDir"), &root, &child(&root, "playwright")) {
        draft.suite.setup.extend(reader.resolver.probe(&child(&folder, "index")).into_iter().map(Target::File));
        draft.suite.tooling.extend(reader.files.find_in(&folder, "index.html").map(Target::File));
    }
}
