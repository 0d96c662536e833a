//! Jest, with its projects and presets, and the wrappers that start it.

mod collection;
mod presets;

use self::collection::collect;
use super::arguments::{Grammar, Invocation, Operands, is_computed};
use super::reader::{Reader, anchored, extra_extensions, words_in};
use super::{Draft, Runner, compilers, type_checkers};
use crate::basics::js_regex::JsRegex;
use crate::basics::json;
use crate::basics::path::{self, to_absolute, upwards};
use crate::resolve::{Alias, Pattern, Target, split_package};
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::snapshot::FileId;
use crate::suites::RunnerKind;
use crate::suites::eval::{Object, Value};

pub(super) const RUNNER: Runner = Runner {
    kind: RunnerKind::Jest,
    name: "Jest",
    programs: &["jest", "react-scripts", "craco", "react-app-rewired"],
    provides: &["@jest/globals"],
    packages: &["jest"],
    configs: &["jest.config"],
    recognize,
    suites,
};

const EXTENSIONS: [&str; 7] = ["js", "ts", "mjs", "mts", "cjs", "cts", "json"];
const GRAMMAR: Grammar = Grammar {
    operands: Operands::Narrow,
    config: "config c",
    flags: "all automock cache changedFilesWithAncestor ci clearCache clearMocks collectCoverage collectTests color \
        colors coverage debug detectLeaks detectOpenHandles errorOnDeprecated expand e findRelatedTests forceExit \
        injectGlobals json lastCommit listTests logHeapUsage noStackTrace notify onlyChanged o onlyFailures f \
        passWithNoTests randomize resetMocks resetModules restoreMocks runInBand i runTestsByPath showConfig showSeed \
        silent skipFilter testLocationInResults updateSnapshot u useStderr verbose waitForUnhandledRejections watch \
        watchAll watchman workerThreads",
    valued: "cacheDirectory changedSince collectCoverageFrom coverageDirectory coverageProvider coverageThreshold \
        filter globalSetup globalTeardown globals haste maxWorkers w maxConcurrency moduleNameMapper notifyMode \
        openHandlesTimeout outputFile preset prettierPath resolver rootDir runner seed shard testEnvironment env \
        testEnvironmentOptions testFailureExitCode testNamePattern t testResultsProcessor testRunner testSequencer \
        testTimeout testURL timers transform worker*",
    lists: "coveragePathIgnorePatterns coverageReporters ignoreProjects moduleDirectories moduleFileExtensions \
        modulePathIgnorePatterns modulePaths projects reporters roots selectProjects setupFiles setupFilesAfterEnv \
        snapshotSerializers testMatch testPathIgnorePatterns testPathPattern testPathPatterns testRegex \
        transformIgnorePatterns unmockedModulePathPatterns watchPathIgnorePatterns",
    harmless: "bail b",
};
/// Settings that the option of the same name replaces, in every project.
const REPLACED: &str = "roots testMatch testRegex testPathIgnorePatterns modulePathIgnorePatterns setupFiles \
    setupFilesAfterEnv modulePaths moduleDirectories moduleFileExtensions snapshotSerializers preset testEnvironment \
    globalSetup globalTeardown resolver runner testRunner testSequencer filter";
/// Likewise, with JSON for a value.
const REPLACED_BY_JSON: &str = "moduleNameMapper transform haste globals testEnvironmentOptions";
const SOURCE_EXTENSIONS: [&str; 6] = ["js", "jsx", "ts", "tsx", "mjs", "cjs"];

fn recognize(leg: &Leg) -> Option<Invocation> {
    let (args, program) = match (leg.program.as_str(), &leg.args[..]) {
        ("jest", args) => (args, None),
        ("react-scripts" | "craco" | "react-app-rewired", [test, args @ ..]) if test == "test" => {
            (args, Some(leg.program.clone()))
        }
        _ => return None,
    };
    let mut invocation = Invocation::parse(RunnerKind::Jest, leg, args, &GRAMMAR);
    if invocation.has("findRelatedTests") {
        invocation.operands.clear();
    }
    invocation.launch.program = program;
    Some(invocation)
}

/// A configuration, with the files that it comes from and its `rootDir`.
#[derive(Clone)]
struct Member {
    config: Value,
    files: Vec<FileId>,
    /// The digest of its `jest` field, if it is in a `package.json`.
    digest: u64,
    root: String,
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let main = main_member(reader);
    let mut shared = reader.draft(&main.root, &main.files, "");
    let config = with_options(reader, &main.config);
    let config = with_preset(reader, &mut shared, &config);
    reader.add_tooling(&mut shared, &config, &["globalSetup", "globalTeardown", "testSequencer", "filter"]);
    reader.add_named_files(&mut shared, &words_in(&config));
    let mut drafts = Vec::new();
    for member in members(reader, &main, &config.get("projects")) {
        if !is_chosen(reader.invocation, &name(&member.config)) {
            continue;
        }
        let files = [&main.files[..], &member.files].concat();
        let by_option = reader.invocation.settings("rootDir").pop().unwrap_or_default();
        let root = reader.folders(&by_option, reader.folder(), &member.root).swap_remove(0);
        let mut draft =
            suite(reader, Member { files, root, digest: main.digest.wrapping_add(member.digest), ..member });
        draft.suite.tooling.extend_from_slice(&shared.suite.tooling);
        drafts.push(draft);
    }
    drafts
}

/// The projects of the main configuration; itself too if it may have none.
fn members(reader: &mut Reader, main: &Member, setting: &Value) -> Vec<Member> {
    let by_option = reader.invocation.settings("projects");
    let (list, base) = match by_option.is_empty() {
        true => (setting.list(), &*main.root),
        false => (reader.evaluator.array(by_option).list(), reader.folder()),
    };
    let globs: Vec<_> = list.texts().iter().map(|glob| glob.replace("<rootDir>", ".")).collect();
    let mut entries = reader.glob_entries(&anchored(base, &globs));
    if list.unreadable {
        reader.unreadable(&reader.draft(&main.root, &main.files, ""), "projects", Governed::Tests);
        entries.extend(reader.glob_entries(&anchored(&main.root, &["*/**/jest.config.*"])));
    }
    let mut members = Vec::new();
    for entry in entries {
        members.extend(match reader.files.find(entry) {
            Some(file) if EXTENSIONS.contains(&path::extension(entry)) => Some(in_file(reader, file)),
            Some(_) => None,
            None => Some(in_folder(reader, entry)),
        });
    }
    let beside = main.files.last().map_or(&*main.root, |&file| path::parent(reader.path(file)));
    for (config, _) in list.items.into_iter().filter(|(item, _)| item.as_text().is_none()) {
        // Jest leaves a relative `rootDir` of an inline project relative to where it was started.
        let written = config.get("rootDir");
        let base =
            if written.as_text().is_some_and(|root| root.starts_with("<rootDir>")) { beside } else { reader.folder() };
        let root = reader.folders(&written, base, beside).swap_remove(0);
        members.push(Member { config, files: Vec::new(), digest: 0, root });
    }
    if list.defaults || list.unreadable || members.is_empty() {
        members.push(Member { files: Vec::new(), digest: 0, ..main.clone() });
    }
    members
}

fn is_chosen(invocation: &Invocation, name: &Value) -> bool {
    let Some(name) = name.as_text() else { return true };
    let (selected, ignored) = (invocation.values("selectProjects"), invocation.values("ignoreProjects"));
    (selected.is_empty() || selected.iter().any(|it| it == name || is_computed(it)))
        && !ignored.iter().any(|it| it == name)
}

/// The configuration under the command line's settings.
fn with_options(reader: &mut Reader, config: &Value) -> Value {
    let invocation = reader.invocation;
    let mut options = Object::default();
    if let Some(json) = invocation.values("config c").pop().filter(|config| config.starts_with('{')) {
        options.spread(&reader.evaluator.parse_json(&json), true);
    }
    for key in REPLACED.split_whitespace().filter(|key| invocation.has(key)) {
        options.set(key, reader.evaluator.array(invocation.settings(key)), true);
    }
    for key in REPLACED_BY_JSON.split(' ') {
        if let Some(json) = invocation.values(key).pop() {
            options.set(key, reader.evaluator.parse_json(&json), true);
        }
    }
    let options = reader.evaluator.object(options);
    reader.evaluator.overlay(config, &options)
}

fn name(config: &Value) -> Value {
    let name = config.get("displayName");
    if name.objects().is_empty() { name } else { name.get("name") }
}

fn main_member(reader: &mut Reader) -> Member {
    let invocation = reader.invocation;
    let folder = reader.folder();
    let inline = invocation.values("config c").pop().filter(|config| config.starts_with('{'));
    let mut main = match (&invocation.launch.config, inline) {
        (None, None) => in_folder(reader, folder),
        (None, Some(json)) => {
            let config = reader.evaluator.parse_json(&json);
            let root = reader.folders(&config.get("rootDir"), folder, folder).swap_remove(0);
            Member { config, files: Vec::new(), digest: 0, root }
        }
        (Some(named), _) => match reader.files.find(named) {
            Some(file) => in_file(reader, file),
            None if reader.files.snapshot.is_folder(named) => in_folder(reader, named),
            None => Member { config: Value::Unknown, files: Vec::new(), digest: 0, root: folder.into() },
        },
    };
    if invocation.launch.program.is_some() {
        let defaults = create_react_app(reader, &main.root);
        main.config = reader.evaluator.merge(&defaults, &main.config);
        let overrides = reader.find(&main.root, &["craco.config", "config-overrides"], &EXTENSIONS);
        main.files.extend(overrides);
        let more = overrides.map(|file| reader.evaluator.config(file).at("jest.configure")).unwrap_or_default();
        main.config = reader.evaluator.merge(&main.config, &more);
    }
    let by_option = invocation.settings("rootDir").pop().unwrap_or_default();
    Member { root: reader.folders(&by_option, folder, &main.root).swap_remove(0), ..main }
}

fn create_react_app(reader: &mut Reader, root: &str) -> Value {
    let setup = reader.find(root, &["src/setupTests"], &["js", "ts", "jsx", "tsx"]);
    reader.evaluator.json(&serde_json::json!({
        "roots": ["<rootDir>/src"],
        "testMatch": ["<rootDir>/src/**/__tests__/**/*.{js,jsx,ts,tsx}", "<rootDir>/src/**/*.{spec,test}.{js,jsx,ts,tsx}"],
        "setupFilesAfterEnv": setup.map(|file| to_absolute(reader.path(file))),
        "runner": "react-scripts",
    }))
}

/// Jest looks for a configuration in the folder, and then above it.
fn in_folder(reader: &mut Reader, folder: &str) -> Member {
    let config_in =
        |at| reader.find(at, RUNNER.configs, &EXTENSIONS).or_else(|| reader.files.find_in(at, "package.json"));
    match upwards(folder).find_map(config_in) {
        Some(file) => in_file(reader, file),
        None => Member { config: Value::Undefined, files: Vec::new(), digest: 0, root: folder.into() },
    }
}

fn in_file(reader: &mut Reader, file: FileId) -> Member {
    let (at, folder) = (reader.path(file), path::parent(reader.path(file)));
    let (config, files, digest) = match reader.files.manifest(folder).filter(|_| path::file_name(at) == "package.json")
    {
        Some(manifest) if manifest.error.is_some() => (Value::Unknown, Vec::new(), 0),
        Some(manifest) if let Some(named) = manifest.json["jest"].as_str() => {
            let file = reader.locate(folder, named).and_then(|path| reader.files.find(&path));
            match file.filter(|&file| path::file_name(reader.path(file)) != "package.json") {
                Some(file) => return in_file(reader, file),
                None => (Value::Unknown, Vec::new(), 0),
            }
        }
        Some(manifest) if manifest.json["jest"].is_null() => (Value::Undefined, Vec::new(), 0),
        // The order of `moduleNameMapper` matters, so keys are not sorted.
        Some(manifest) => (
            reader.evaluator.json(&manifest.json["jest"]),
            Vec::new(),
            json::digest(manifest.json["jest"].to_string().into()),
        ),
        None => (reader.evaluator.config(file), vec![file], 0),
    };
    Member { root: reader.folders(&config.get("rootDir"), folder, folder).swap_remove(0), config, files, digest }
}

fn suite(reader: &mut Reader, member: Member) -> Draft {
    let mut draft = reader.draft(&member.root, &member.files, "jest");
    let config = with_options(reader, &member.config);
    let config = with_preset(reader, &mut draft, &config);
    let roots = [member.config.get("rootDir")].into_iter().chain(reader.invocation.settings("rootDir"));
    if roots.map(|root| root.list()).any(|list| list.unreadable || list.items.len() > 1) {
        reader.unreadable(&draft, "rootDir", Governed::Tests);
    }
    draft.suite.name = name(&config).as_text().map(Into::into);
    draft.suite.settings_digest = member.digest;
    draft.suite.automock = config.get("automock").may_be_true() && !config.get("automock").is_unreadable();
    draft.suite.automock |= reader.invocation.has("automock");
    draft.suite.mocks_packages_unasked = true;
    let roots = reader.folders(&config.get("roots"), &member.root, &member.root);
    draft.suite.mock_folders = mock_folders(reader, &roots);
    read_resolution(reader, &mut draft, &config);
    collect(reader, &mut draft, &config, roots);
    reader.add_setup(
        &mut draft,
        &config,
        &["setupFiles", "setupFilesAfterEnv", "setupTestFrameworkScriptFile", "snapshotSerializers"],
    );
    let tooling = [
        "globalSetup",
        "globalTeardown",
        "resolver",
        "snapshotResolver",
        "snapshotSerializers",
        "testRunner",
        "runner",
    ];
    reader.add_tooling(&mut draft, &config, &tooling);
    let mut resolvers = config.get("resolver").list().texts().into_iter().flat_map(|name| reader.module(&draft, &name));
    draft.suite.has_own_resolver = resolvers.any(|target| matches!(target, Target::File(_)));
    for name in config.get("testEnvironment").list().texts().into_iter().chain(reader.invocation.values("env")) {
        if !matches!(name.as_str(), "node" | "jsdom") {
            draft.suite.tooling.extend(reader.module(&draft, &name));
        }
        draft
            .suite
            .tooling
            .extend(split_package(&name).map(|_| Target::Package(format!("jest-environment-{name}").into())));
    }
    read_transforms(reader, &mut draft, &config);
    // A comment in a test file can ask for an environment too.
    reader.add_declared(&mut draft, &["jest-environment-jsdom"]);
    reader.add_snapshot_resolver(&mut draft, &config.get("snapshotResolver"));
    reader.add_named_files(&mut draft, &words_in(&config));
    draft
}

/// Jest takes a package's mock from a `__mocks__` at any depth under its roots.
fn mock_folders(reader: &Reader, roots: &[String]) -> Vec<String> {
    let paths = roots.iter().flat_map(|root| reader.files.snapshot.under(root)).map(|file| reader.path(file));
    let holders = paths.filter_map(|at| Some(at.split_once("/__mocks__/")?.0.to_owned()));
    roots.iter().cloned().chain(holders).collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}

/// The configuration over its preset.
fn with_preset(reader: &mut Reader, draft: &mut Draft, config: &Value) -> Value {
    let presets = config.get("preset").list();
    let mut config = if presets.unreadable { presets::under(reader, draft, "", config) } else { config.clone() };
    for name in presets.texts() {
        let is_file = |target: &Target| matches!(target, Target::File(_));
        let mut targets = reader.module(draft, &format!("{}/jest-preset", name.trim_end_matches('/')));
        if !targets.iter().any(is_file) {
            targets = reader.module(draft, &name);
        }
        draft.suite.tooling.extend_from_slice(&targets);
        if name.contains("react-native") || name.contains("expo") {
            draft.lookup.main_fields.extend(["react-native".into(), "browser".into()]);
            let has_web = name.contains("web") || name.contains("universal") || name.ends_with("/node");
            add_platforms(draft, ["ios", "android", "native"].into_iter().chain(has_web.then_some("web")));
        }
        let Some(&Target::File(file)) = targets.iter().find(|target| is_file(target)) else {
            reader.add_declared(draft, &["typescript"]);
            config = presets::under(reader, draft, &name, &config);
            continue;
        };
        let preset = reader.evaluator.config(file);
        let joined = ["setupFiles", "setupFilesAfterEnv", "modulePathIgnorePatterns", "transform", "moduleNameMapper"]
            .map(|key| {
                // The configuration's own entries come first, and win.
                let both = reader.evaluator.merge(&config.get(key), &preset.get(key));
                (key, if both.objects().is_empty() { both } else { reader.evaluator.merge(&both, &config.get(key)) })
            });
        let joined = reader.evaluator.record(joined);
        config = reader.evaluator.overlay(&preset, &config);
        config = reader.evaluator.overlay(&config, &joined);
    }
    config
}

/// Lets `./a` stand for `a.ios.js` too.
fn add_platforms<'p>(draft: &mut Draft, platforms: impl IntoIterator<Item = &'p str>) {
    let extensions =
        platforms.into_iter().flat_map(|os| SOURCE_EXTENSIONS.map(|extension| format!("{os}.{extension}")));
    draft.lookup.extensions.extend(extensions);
}

fn read_transforms(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    let transform = config.get("transform");
    let mut unreadable = transform.list().unreadable;
    for (_, entry) in transform.objects().iter().flat_map(|object| &object.fields) {
        // An entry is a name, or a name and its options.
        let (targets, unknown) = reader.modules(draft, entry);
        draft.suite.tooling.extend(targets);
        unreadable |= unknown;
        compilers::read_transformer(reader, draft, &entry.get("1"));
    }
    let entries = transform.objects().into_iter().flat_map(|object| object.fields).map(|(_, entry)| entry.get("1"));
    let all_options: Vec<_> = entries.chain([config.at("globals.ts-jest")]).collect();
    for options in &all_options {
        let root = draft.suite.root.clone();
        options.get("tsconfig").list().texts().iter().for_each(|named| reader.add_tsconfig(draft, &root, named));
        for key in ["tsconfig", "configFile", "babelConfig"] {
            draft.suite.tooling.extend(reader.modules(draft, &options.get(key)).0);
        }
    }
    type_checkers::add_ts_jest(reader, draft, &all_options, unreadable);
    if unreadable {
        reader.unreadable(draft, "transform", Governed::Tooling);
    }
    for (transformer, compiler) in [("ts-jest", "typescript"), ("@swc/jest", "@swc/core")] {
        if draft.suite.tooling.contains(&Target::Package(transformer.into())) {
            draft.suite.tooling.push(Target::Package(compiler.into()));
        }
    }
    reader.add_declared(draft, &["babel-jest", "@babel/core"]);
}

fn read_resolution(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    let root = draft.suite.root.clone();
    let mapper = config.get("moduleNameMapper").list();
    let mut unreadable = mapper.unreadable;
    for (object, certain) in mapper.items.iter().filter_map(|(item, certain)| Some((item.objects().pop()?, *certain))) {
        unreadable |= object.open;
        for (source, to) in object.fields {
            let to = to.list();
            let replacements = to.texts().iter().map(|to| to.replace("<rootDir>", &to_absolute(&root))).collect();
            let certain = certain && !to.defaults && !to.unreadable;
            let alias = JsRegex::new(&source, "").map(|regex| Alias {
                pattern: Pattern::Whole(regex),
                label: source.to_string(),
                replacements,
                certain,
            });
            unreadable |= alias.is_none();
            if let Some(alias) = alias.as_ref().filter(|_| to.unreadable) {
                reader.alias_unreadable(draft, "moduleNameMapper", alias.pattern.clone());
            }
            draft.lookup.aliases.extend(alias);
        }
    }
    let (paths, directories) = (config.get("modulePaths").list(), config.get("moduleDirectories").list());
    let (fixed, named): (Vec<_>, Vec<_>) = directories.texts().into_iter().partition(|at| at.starts_with(['<', '/']));
    let folders = paths.texts().into_iter().chain(fixed);
    draft.lookup.module_paths.extend(folders.filter_map(|folder| reader.locate(&root, &folder)));
    draft.lookup.module_directories = named.into_iter().filter(|name| name != "node_modules").collect();
    draft.lookup.extensions.extend(extra_extensions(&config.get("moduleFileExtensions")));
    let haste = ["defaultPlatform", "platforms"].map(|key| config.get("haste").get(key).list().texts());
    add_platforms(draft, haste.iter().flatten().map(String::as_str));
    draft.lookup.conditions = config.at("testEnvironmentOptions.customExportConditions").list().certain_texts();
    let has_resolver = !config.get("resolver").list().items.is_empty();
    let causes = [
        ("moduleNameMapper", unreadable),
        ("modulePaths", paths.unreadable),
        ("moduleDirectories", directories.unreadable),
        ("resolver", has_resolver),
        ("hasteImplModulePath", !config.at("haste.hasteImplModulePath").list().items.is_empty()),
    ];
    for (key, _) in causes.into_iter().filter(|(_, holds)| *holds) {
        reader.aliases_unreadable(draft, key);
    }
}
