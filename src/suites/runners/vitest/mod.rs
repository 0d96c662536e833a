//! Vitest, with its configuration in `vitest.config.*` or `vite.config.*`, and its projects.

mod collection;
mod plugins;
mod projects;
mod storybook;
pub(super) mod vite;

pub(super) use self::collection::HAS_TESTS_IN_SOURCE;
pub(super) use self::plugins::is_known as is_known_plugin;
use self::projects::{Member, Origin};
use super::arguments::{Grammar, Invocation, Operands, is_computed};
use super::reader::{Reader, anchored, glob_filter, words_in};
use super::{Draft, Runner, node_test};
use crate::basics::path::{self, upwards};
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::suites::RunnerKind;
use crate::suites::eval::Value;

pub(super) const RUNNER: Runner = Runner {
    kind: RunnerKind::Vitest,
    name: "Vitest",
    programs: &["vitest", "vp"],
    provides: &["vitest"],
    packages: &["vitest"],
    configs: &["vitest.config"],
    recognize,
    suites,
};

const CONFIGS: [&str; 2] = ["vitest.config", "vite.config"];
const EXTENSIONS: [&str; 7] = ["ts", "mts", "cts", "js", "mjs", "cjs", "json"];
const GRAMMAR: Grammar = Grammar {
    operands: Operands::Narrow,
    config: "config c",
    flags: "run watch w coverage globals ui open passWithNoTests typecheck dom isolate allowOnly logHeapUsage \
        hideSkippedTests clearScreen color fileParallelism detectAsyncLeaks dangerouslyIgnoreUnhandledErrors \
        expandSnapshotDiff disableConsoleIntercept printConsoleTrace includeTaskLocation standalone strictTags cache \
        threads single-thread coverage.enabled typecheck.enabled typecheck.only browser.enabled browser.headless",
    valued: "root r dir exclude project workspace environment mode pool execArgv reporter reporters outputFile* t \
        testNamePattern shard maxWorkers minWorkers maxConcurrency testTimeout hookTimeout teardownTimeout bail retry \
        repeats slowTestThreshold diff configLoader attachmentsDir vmMemoryLimit tagsFilter",
    harmless: "update u silent changed api* browser* coverage.* typecheck.* sequence* inspect* retry.* diff.* expect* \
        experimental* poolOptions* fsModuleCache* mergeReports listTags clearCache segfault-retry",
    ..Grammar::EMPTY
};
const POOLS: [&str; 4] = ["forks", "threads", "vmForks", "vmThreads"];

fn recognize(leg: &Leg) -> Option<Invocation> {
    let args = match (leg.program.as_str(), &leg.args[..]) {
        ("vitest", args) => args,
        ("vp", [test, args @ ..]) if test == "test" => args,
        _ => return None,
    };
    let mut invocation = Invocation::parse(RunnerKind::Vitest, leg, args, &GRAMMAR);
    match invocation.operands.first().map(String::as_str) {
        Some("bench" | "list" | "init") => return None,
        Some("run" | "watch" | "dev" | "typecheck") => drop(invocation.operands.remove(0)),
        Some("related") => invocation.operands.clear(),
        _ => {}
    }
    if let (Some(root), Some(named)) = (invocation.values("root r").pop(), invocation.values("config c").pop()) {
        let from_root = path::locate(&leg.folder, &root).and_then(|root| path::locate(&root, &named));
        invocation.launch.config = from_root.or(Some(named));
    }
    Some(invocation)
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let root_option = reader.invocation.values("root r").pop();
    let base =
        root_option.as_ref().filter(|root| !is_computed(root)).and_then(|root| reader.locate(reader.folder(), root));
    let is_lost = root_option.is_some() && base.is_none();
    let base = base.unwrap_or(reader.folder().into());
    let found = upwards(&base).find_map(|folder| reader.find(folder, &CONFIGS, &EXTENSIONS[..6]));
    let (file, config) = if is_lost { (None, Value::Unknown) } else { reader.config_or(found) };
    let config = plugins::after_hooks(reader, config);
    let main = Member { config, files: file.into_iter().collect(), base, origin: Origin::Main };
    let mut drafts = Vec::new();
    for member in projects::members(reader, &main) {
        let name = member.config.at("test.name");
        let name = if name.objects().is_empty() { name } else { name.get("label") };
        if !is_chosen(reader, &member, &name) {
            continue;
        }
        for root in member.roots(reader) {
            let mut draft = suite(reader, &member, &root);
            draft.suite.name = name.as_text().map(Into::into);
            add_shared(reader, &mut draft, &main);
            drafts.push(draft);
        }
    }
    drafts
}

/// Whether `--project`, whose names may hold `*` and start with `!`, may take a project.
fn is_chosen(reader: &Reader, member: &Member, name: &Value) -> bool {
    let patterns = reader.invocation.values("project");
    // A browser's project has the name of its instance, or one such as `unit (chromium)`.
    let instances = member.config.at("test.browser.instances").list();
    let has_other_names = instances.unreadable || instances.items.iter().any(|(it, _)| !it.get("name").is_undefined());
    let Some(name) = name.as_text().filter(|_| !patterns.is_empty() && !has_other_names) else { return true };
    let flat = |text: &str| text.to_lowercase().replace('/', ":");
    let matches = |pattern: &str| flat(pattern) == flat(name) || glob_filter(&[flat(pattern)])(&flat(name));
    patterns.iter().any(|pattern| match pattern.strip_prefix('!') {
        _ if is_computed(pattern) => true,
        Some(left_out) => !matches(left_out) || !instances.items.is_empty(),
        None => {
            matches(pattern.split(" (").next().unwrap_or(pattern))
                || (pattern.contains('*') && !instances.items.is_empty())
        }
    })
}

fn suite(reader: &mut Reader, member: &Member, root: &str) -> Draft {
    let mut draft = reader.draft(root, &member.files, "vitest");
    let (config, test) = (&member.config, member.config.get("test"));
    vite::add(reader, &mut draft, config);
    if [config.get("root"), test.get("root")].iter().any(|root| root.list().unreadable) {
        reader.unreadable(&draft, "root", Governed::Tests);
    }
    // An instance of a browser may have setup files and tests of its own.
    let instances = test.at("browser.instances").list().items.into_iter();
    let instances: Vec<_> = instances.map(|(instance, _)| reader.evaluator.overlay(&test, &instance)).collect();
    for test in [&test].into_iter().chain(&instances) {
        reader.add_setup(&mut draft, test, &["setupFiles", "snapshotSerializers"]);
        collection::collect(reader, &mut draft, test, member.origin);
    }
    reader.add_tooling(&mut draft, &test, &["globalSetup", "snapshotSerializers", "snapshotEnvironment", "runner"]);
    let in_pools = POOLS.map(|pool| test.get("poolOptions").get(pool).get("execArgv"));
    let for_node = in_pools.iter().chain([&test.get("execArgv")]).flat_map(|list| list.elements()).collect::<Vec<_>>();
    let for_node = for_node.iter().flat_map(|word| word.list().texts()).chain(reader.invocation.values("execArgv"));
    reader.add_preloads(&mut draft, &node_test::node_options(&for_node.collect::<Vec<_>>()));
    add_environments(reader, &mut draft, &test);
    storybook::add(reader, &mut draft, config);
    reader.add_named_files(&mut draft, &words_in(config));
    draft.triggers.extend(anchored(root, &test.get("forceRerunTriggers").list().texts()));
    draft.suite.mock_folders.push(root.into());
    let css = test.get("css");
    draft.suite.stubs_styles = (css.is_undefined() || css.truth() == Some(false))
        && !reader.invocation.has("css*")
        && !draft.lookup.is_for_browser()
        && !plugins::may_read_styles(reader, &draft, config);
    draft
}

fn add_environments(reader: &mut Reader, draft: &mut Draft, test: &Value) {
    let by_glob = test.get("environmentMatchGlobs").list().items.into_iter().map(|(pair, _)| pair.get("1"));
    let settings =
        [test.get("environment")].into_iter().chain(by_glob).chain(reader.invocation.settings("environment"));
    for list in settings.map(|setting| setting.list()) {
        if list.unreadable {
            reader.unreadable(draft, "environment", Governed::Tooling);
        }
        for name in list.texts() {
            let module = match name.as_str() {
                "node" => continue,
                "jsdom" | "happy-dom" => name,
                "edge-runtime" => "@edge-runtime/vm".into(),
                _ if name.starts_with(['.', '/']) => name,
                _ => format!("vitest-environment-{name}"),
            };
            draft.suite.tooling.extend(reader.module(draft, &module));
        }
    }
    // A comment in a test file can ask for an environment too.
    reader.add_declared(draft, &["vite", "jsdom", "happy-dom"]);
    if test.at("browser.enabled").may_be_true() || reader.invocation.has("browser*") {
        reader.add_declared(draft, &["@vitest/browser", "playwright", "webdriverio"]);
        draft.lookup.main_fields.push("browser".into());
    }
}

/// The settings of the main configuration that hold for every project.
fn add_shared(reader: &mut Reader, draft: &mut Draft, main: &Member) {
    let (root, test) = (main.roots(reader).swap_remove(0), main.config.get("test"));
    let mut shared = reader.draft(&root, &main.files, "");
    reader.add_tooling(&mut shared, &test, &["globalSetup"]);
    reader.add_named_files(&mut shared, &words_in(&test));
    draft.suite.tooling.extend(shared.suite.tooling);
    let list = test.get("forceRerunTriggers").list();
    if list.unreadable {
        reader.unreadable(draft, "forceRerunTriggers", Governed::Tooling);
    }
    for glob in list.texts() {
        // `**/package.json/**` takes the file itself too.
        let globs = [glob.as_str(), glob.trim_end_matches("/**")];
        draft.triggers.extend(anchored(if glob.starts_with("**") { "" } else { &root }, &globs));
    }
    reader.add_snapshot_resolver(draft, &test.get("resolveSnapshotPath"));
}
