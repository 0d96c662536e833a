//! Jest, with its projects and presets, and the wrappers that start it.

mod collection;
mod presets;

use self::collection::collect;
use super::arguments::{Grammar, Invocation};
use super::reader::{Reader, anchored, extra_extensions, is_chosen};
use super::{Draft, Runner, compilers};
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
const FLAGS: &str = "ci coverage runInBand i verbose silent watch watchAll passWithNoTests forceExit colors \
    detectOpenHandles logHeapUsage updateSnapshot u json runTestsByPath expand noStackTrace";
/// Settings that the command line replaces.
const LIST_OPTIONS: &str = "roots projects testMatch testRegex testPathIgnorePatterns modulePathIgnorePatterns \
    setupFiles setupFilesAfterEnv modulePaths rootDir preset testEnvironment globalSetup";

fn recognize(leg: &Leg) -> Option<Invocation> {
    let (args, program) = match (leg.program.as_str(), &leg.args[..]) {
        ("jest", args) => (args, None),
        ("react-scripts" | "craco" | "react-app-rewired", [test, args @ ..]) if test == "test" => {
            (args, Some(leg.program.clone()))
        }
        _ => return None,
    };
    let mut invocation = Invocation::parse(RunnerKind::Jest, leg, args, Grammar::Flags(FLAGS), "config c");
    invocation.launch.program = program;
    Some(invocation)
}

/// A configuration, with the files that it comes from and its `rootDir`.
struct Member {
    config: Value,
    files: Vec<FileId>,
    /// The digest of its `jest` field, if it is in a `package.json`.
    digest: u64,
    root: String,
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let main = main_member(reader);
    let list = main.config.get("projects").list();
    let mut members = Vec::new();
    let globs: Vec<_> = list.texts().iter().map(|glob| glob.replace("<rootDir>", ".")).collect();
    let mut entries = reader.glob_entries(&anchored(&main.root, &globs));
    if list.unreadable {
        reader.unreadable(&reader.draft(&main.root, &main.files, ""), "projects", Governed::Tests);
        entries.extend(reader.glob_entries(&anchored(&main.root, &["*/**/jest.config.*"])));
    }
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
        members.push(Member { config: main.config.clone(), files: Vec::new(), digest: 0, root: main.root.clone() });
    }
    let mut shared = reader.draft(&main.root, &main.files, "");
    reader.add_tooling(&mut shared, &main.config, &["globalSetup", "globalTeardown", "testSequencer", "filter"]);
    let ignored = reader.invocation.values("ignoreProjects").into_iter().map(|name| format!("!{name}"));
    let chosen: Vec<_> = reader.invocation.values("selectProjects").into_iter().chain(ignored).collect();
    members.retain(|member| is_chosen(&name(&member.config), &chosen));
    let with_main = |member: Member| {
        let files = [&main.files[..], &member.files].concat();
        let mut draft = suite(reader, Member { files, digest: main.digest.wrapping_add(member.digest), ..member });
        draft.suite.tooling.extend_from_slice(&shared.suite.tooling);
        draft
    };
    members.into_iter().map(with_main).collect()
}

fn name(config: &Value) -> Value {
    let name = config.get("displayName");
    if name.objects().is_empty() { name } else { name.get("name") }
}

fn main_member(reader: &mut Reader) -> Member {
    let invocation = reader.invocation;
    let has_config = |folder: &&str| {
        reader.files.manifest(folder).is_some() || reader.find(folder, RUNNER.configs, &EXTENSIONS).is_some()
    };
    let folder = upwards(reader.folder()).find(has_config).unwrap_or_default();
    let inline = invocation.values("config c").pop().filter(|config| config.starts_with('{'));
    let mut main = match (&invocation.launch.config, inline) {
        (None, None) => in_folder(reader, folder),
        (None, Some(json)) => {
            Member { config: reader.evaluator.parse_json(&json), files: Vec::new(), digest: 0, root: folder.into() }
        }
        (Some(named), _) => match reader.files.find(named) {
            Some(file) => in_file(reader, file),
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
    let mut options = Object::default();
    for key in LIST_OPTIONS.split_whitespace() {
        let values: Vec<_> = invocation.values(key).iter().map(|value| Value::text(value)).collect();
        if !values.is_empty() {
            options.set(key, reader.evaluator.array(values), true);
        }
    }
    let options = reader.evaluator.object(options);
    main.root = reader.folders(&options.get("rootDir"), reader.folder(), &main.root).swap_remove(0);
    Member { config: reader.evaluator.overlay(&main.config, &options), ..main }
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

fn in_folder(reader: &mut Reader, folder: &str) -> Member {
    match reader.find(folder, RUNNER.configs, &EXTENSIONS).or_else(|| reader.files.find_in(folder, "package.json")) {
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
    let config = with_preset(reader, &mut draft, &member.config);
    draft.suite.name = name(&config).as_text().map(Into::into);
    draft.suite.settings_digest = member.digest;
    draft.suite.automock = config.get("automock").may_be_true() && !config.get("automock").is_unreadable();
    draft.suite.automock |= reader.invocation.has("automock");
    draft.suite.mocks_packages_unasked = true;
    let roots = reader.folders(&config.get("roots"), &member.root, &member.root);
    draft.suite.mock_folders = mock_folders(reader, &roots);
    read_resolution(reader, &mut draft, &config);
    collect(reader, &mut draft, &config, roots);
    reader.add_setup(&mut draft, &config, &["setupFiles", "setupFilesAfterEnv", "setupTestFrameworkScriptFile"]);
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
    let mut config = config.clone();
    for name in config.get("preset").list().texts() {
        let is_file = |target: &Target| matches!(target, Target::File(_));
        let mut targets = reader.module(draft, &format!("{}/jest-preset", name.trim_end_matches('/')));
        if !targets.iter().any(is_file) {
            targets = reader.module(draft, &name);
        }
        draft.suite.tooling.extend_from_slice(&targets);
        if name.contains("react-native") || name.contains("expo") {
            let platforms = ["ios", "android", "native"].iter();
            draft
                .lookup
                .extensions
                .extend(platforms.flat_map(|os| ["js", "jsx", "ts", "tsx"].map(|e| format!("{os}.{e}"))));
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

fn read_transforms(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    let transform = config.get("transform");
    let mut unreadable = transform.list().unreadable;
    for (_, entry) in transform.objects().iter().flat_map(|object| &object.fields) {
        // An entry is a name, or a name and its options.
        let (targets, unknown) = reader.modules(draft, entry);
        draft.suite.tooling.extend(targets);
        unreadable |= unknown;
        compilers::read_options(entry, &mut draft.lookup);
    }
    let entries = transform.objects().into_iter().flat_map(|object| object.fields).map(|(_, entry)| entry.get("1"));
    for options in entries.chain([config.at("globals.ts-jest")]) {
        for key in ["tsconfig", "configFile", "babelConfig"] {
            draft.suite.tooling.extend(reader.modules(draft, &options.get(key)).0);
        }
    }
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
            unreadable |= to.unreadable || alias.is_none();
            draft.lookup.aliases.extend(alias);
        }
    }
    let (paths, directories) = (config.get("modulePaths").list(), config.get("moduleDirectories").list());
    let (fixed, named): (Vec<_>, Vec<_>) = directories.texts().into_iter().partition(|at| at.starts_with(['<', '/']));
    let folders = paths.texts().into_iter().chain(fixed);
    draft.lookup.module_paths = folders.filter_map(|folder| reader.locate(&root, &folder)).collect();
    draft.lookup.module_directories = named.into_iter().filter(|name| name != "node_modules").collect();
    draft.lookup.extensions.extend(extra_extensions(&config.get("moduleFileExtensions")));
    draft.lookup.conditions = config.at("testEnvironmentOptions.customExportConditions").list().certain_texts();
    let has_resolver = !config.get("resolver").list().items.is_empty();
    let causes = [
        ("moduleNameMapper", unreadable),
        ("modulePaths", paths.unreadable),
        ("moduleDirectories", directories.unreadable),
        ("resolver", has_resolver),
    ];
    for (key, _) in causes.into_iter().filter(|(_, holds)| *holds) {
        reader.aliases_unreadable(draft, key);
    }
}
