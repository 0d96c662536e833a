//! Vitest, with its configuration in `vitest.config.*` or `vite.config.*`, and its projects.

use super::arguments::{Grammar, Invocation};
use super::reader::{Reader, anchored, extra_extensions, glob_filter, included, is_chosen};
use super::{Draft, Runner, compilers, node_test};
use crate::basics::extglob;
use crate::basics::js_regex::JsRegex;
use crate::basics::path::{self, child, to_absolute, upwards};
use crate::resolve::{Alias, Pattern, Target};
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::snapshot::FileId;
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
const FLAGS: &str = "run watch w coverage globals ui open update u passWithNoTests typecheck dom isolate allowOnly \
    logHeapUsage hideSkippedTests clearScreen color";
const INCLUDE: &str = "**/*.{test,spec}.?(c|m)[jt]s?(x)";
const TYPE_INCLUDE: &str = "**/*.{test,spec}-d.?(c|m)[jt]s?(x)";
/// Besides `node_modules`, before version 4.
const OLD_EXCLUDE: [&str; 3] = ["**/dist/**", "**/cypress/**", "**/.{idea,git,cache,output,temp}/**"];

fn recognize(leg: &Leg) -> Option<Invocation> {
    let args = match (leg.program.as_str(), &leg.args[..]) {
        ("vitest", args) => args,
        ("vp", [test, args @ ..]) if test == "test" => args,
        _ => return None,
    };
    let mut invocation = Invocation::parse(RunnerKind::Vitest, leg, args, Grammar::Flags(FLAGS), "config c");
    match invocation.operands.first().map(String::as_str) {
        Some("bench" | "list" | "init") => return None,
        Some("run" | "watch" | "dev" | "typecheck") => drop(invocation.operands.remove(0)),
        Some("related") => invocation.operands.clear(),
        _ => {}
    }
    Some(invocation)
}

/// A configuration, with the files that it comes from and the folder that its paths start from.
struct Member {
    config: Value,
    files: Vec<FileId>,
    base: String,
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let root_option = reader.invocation.values("root r").pop();
    let base = root_option.and_then(|root| reader.locate(reader.folder(), &root)).unwrap_or(reader.folder().into());
    let found = upwards(&base).find_map(|folder| reader.find(folder, &CONFIGS, &EXTENSIONS[..6]));
    let (file, config) = reader.config_or(found);
    let main = Member { config, files: file.into_iter().collect(), base };
    let mut drafts = Vec::new();
    for member in members(reader, &main) {
        let name = member.config.at("test.name");
        let name = if name.objects().is_empty() { name } else { name.get("label") };
        if !is_chosen(&name, &reader.invocation.values("project")) {
            continue;
        }
        for root in roots(reader, &member) {
            let mut draft = suite(reader, &member, &root);
            draft.suite.name = name.as_text().map(Into::into);
            add_shared(reader, &mut draft, &main);
            drafts.push(draft);
        }
    }
    drafts
}

fn roots(reader: &Reader, member: &Member) -> Vec<String> {
    let own = member.config.at("test.root");
    reader.folders(
        &if own.list().items.is_empty() { member.config.get("root") } else { own },
        &member.base,
        &member.base,
    )
}

/// The projects of a configuration; itself if it may have none.
fn members(reader: &mut Reader, main: &Member) -> Vec<Member> {
    let root = roots(reader, main).swap_remove(0);
    let mut files = main.files.clone();
    let mut setting = main.config.at("test.projects");
    if setting.list().items.is_empty() && reader.major("vitest").is_none_or(|major| major < 4) {
        let workspace = main.config.at("test.workspace");
        let named = reader.invocation.values("workspace").pop().or(workspace.as_text().map(Into::into));
        let file = match named {
            Some(named) => reader.locate(&root, &named).and_then(|path| reader.files.find(&path)),
            None => reader.find(&root, &["vitest.workspace", "vitest.projects"], &EXTENSIONS),
        };
        files.extend(file);
        if file.is_some() || !workspace.is_undefined() {
            setting = file.map_or(workspace, |file| reader.evaluator.config(file));
        }
    }
    let list = setting.list();
    let mut members = Vec::new();
    let mut entries = reader.glob_entries(&anchored(&root, &list.texts()));
    if list.unreadable {
        reader.unreadable(&reader.draft(&root, &files, ""), "projects", Governed::Tests);
        entries.extend(reader.glob_entries(&anchored(&root, &["*/**/vitest.config.*"])));
        entries.sort_unstable();
        entries.dedup();
    }
    for entry in entries {
        let (file, folder) = match reader.files.find(entry) {
            Some(file) if path::file_name(entry).starts_with("vite") || entry.contains(".config.") => {
                (Some(file), path::parent(entry))
            }
            Some(_) => continue,
            None => (reader.find(entry, &CONFIGS, &EXTENSIONS[..6]), entry),
        };
        let config = file.map(|file| reader.evaluator.config(file)).unwrap_or_default();
        members.push(Member { config, files: files.iter().copied().chain(file).collect(), base: folder.into() });
    }
    for (inline, _) in list.items.iter().filter(|(item, _)| item.as_text().is_none()) {
        members.push(inline_member(
            reader,
            inline,
            main,
            Member { config: Value::Undefined, files: files.clone(), base: root.clone() },
        ));
    }
    if list.defaults || list.unreadable || members.is_empty() {
        members.push(Member { config: main.config.clone(), files, base: main.base.clone() });
    }
    members
}

fn inline_member(reader: &mut Reader, inline: &Value, main: &Member, mut member: Member) -> Member {
    let own = reader.evaluator.settle(inline);
    let inherited = match own.get("extends") {
        Value::Text(named) => {
            let file =
                reader.locate(&member.base, &named).and_then(|path| reader.resolver.probe(&path).first().copied());
            member.files.extend(file);
            file.map_or(Value::Unknown, |file| reader.evaluator.config(file))
        }
        Value::Undefined if reader.major("vitest").is_none_or(|major| major < 5) => Value::Undefined,
        Value::Bool(false) => Value::Undefined,
        _ => {
            member.base.clone_from(&main.base);
            main.config.clone()
        }
    };
    Member { config: reader.evaluator.merge(&inherited, &own), ..member }
}

fn suite(reader: &mut Reader, member: &Member, root: &str) -> Draft {
    let mut draft = reader.draft(root, &member.files, "vitest");
    let (config, test) = (&member.config, member.config.get("test"));
    read_resolution(reader, &mut draft, config);
    collect(reader, &mut draft, &test);
    reader.add_setup(&mut draft, &test, &["setupFiles"]);
    reader.add_tooling(
        &mut draft,
        &test,
        &["globalSetup", "snapshotSerializers", "snapshotEnvironment", "runner", "diff"],
    );
    reader.add_preloads(&mut draft, &node_test::node_options(&test.get("execArgv").list().texts()));
    for name in test.get("environment").list().texts().into_iter().chain(reader.invocation.values("environment")) {
        let module = match name.as_str() {
            "node" => continue,
            "jsdom" | "happy-dom" => name,
            "edge-runtime" => "@edge-runtime/vm".into(),
            _ if name.starts_with(['.', '/']) => name,
            _ => format!("vitest-environment-{name}"),
        };
        draft.suite.tooling.extend(reader.module(&draft, &module));
    }
    // A comment in a test file can ask for an environment too.
    reader.add_declared(&mut draft, &["vite", "jsdom", "happy-dom"]);
    if test.at("browser.enabled").may_be_true() {
        reader.add_declared(&mut draft, &["@vitest/browser", "playwright", "webdriverio"]);
    }
    let beside = ["postcss.config", ".postcssrc", "svelte.config"].map(|stem| reader.find(root, &[stem], &EXTENSIONS));
    draft.suite.tooling.extend(beside.into_iter().flatten().map(Target::File));
    for key in ["esbuild", "oxc", "plugins"] {
        compilers::read_options(&config.get(key), &mut draft.lookup);
    }
    draft.suite.mock_folders.push(root.into());
    draft
}

/// The settings of the main configuration that hold for every project.
fn add_shared(reader: &mut Reader, draft: &mut Draft, main: &Member) {
    let root = roots(reader, main).swap_remove(0);
    let mut shared = reader.draft(&root, &main.files, "");
    reader.add_tooling(&mut shared, &main.config.get("test"), &["globalSetup"]);
    draft.suite.tooling.extend(shared.suite.tooling);
    let list = main.config.at("test.forceRerunTriggers").list();
    if list.unreadable {
        reader.unreadable(draft, "forceRerunTriggers", Governed::Tooling);
    }
    for glob in list.texts() {
        // `**/package.json/**` takes the file itself too.
        let globs = [glob.as_str(), glob.trim_end_matches("/**")];
        draft.triggers.extend(anchored(if glob.starts_with("**") { "" } else { &root }, &globs));
    }
}

fn collect(reader: &mut Reader, draft: &mut Draft, test: &Value) {
    let (invocation, root) = (reader.invocation, draft.suite.root.clone());
    let dir = invocation.values("dir").pop().map_or_else(|| test.get("dir"), |dir| Value::text(&dir));
    let (include, unreadable) = included(&test.get("include").list(), &[INCLUDE]);
    let in_source = test.get("includeSource").list();
    for (key, unreadable) in
        [("include", unreadable), ("includeSource", in_source.unreadable), ("dir", dir.list().unreadable)]
    {
        if unreadable {
            reader.unreadable(draft, key, Governed::Tests);
        }
    }
    draft.triggers.extend(anchored(&root, &test.get("forceRerunTriggers").list().texts()));
    for dir in reader.folders(&dir, &root, &root) {
        let find = |include: &[String], exclude: &Value| {
            let list = exclude.list();
            let mut exclude = [list.certain_texts(), invocation.values("exclude")].concat();
            if list.surely_defaults && reader.major("vitest").is_some_and(|major| major < 4) {
                exclude.extend(OLD_EXCLUDE.map(String::from));
            }
            // Excluding a folder excludes what is in it.
            let exclude = exclude
                .iter()
                .filter(|glob| !glob.starts_with('!'))
                .flat_map(|glob| [format!("!{glob}"), format!("!{glob}/**")]);
            reader.glob(&anchored(&dir, &include.iter().cloned().chain(exclude).collect::<Vec<_>>()))
        };
        draft.tests.extend(find(&include, &test.get("exclude")));
        let sources = find(&in_source.texts(), &test.get("exclude"));
        let has_tests = |&file: &_| reader.files.text_if_small(file).is_none_or(|it| it.contains("import.meta.vitest"));
        draft.tests.extend(sources.into_iter().filter(has_tests));
        if checks_types(reader, test) {
            let typed =
                find(&included(&test.at("typecheck.include").list(), &[TYPE_INCLUDE]).0, &test.at("typecheck.exclude"));
            draft.tests.extend(&typed);
            draft.type_tests.extend(typed);
        }
    }
    if let Some(filters) = invocation.readable_operands().filter(|filters| !filters.is_empty()) {
        draft.tests.retain(|&file| filters.iter().any(|filter| passes(reader, filter, reader.path(file))));
    }
    if !draft.type_tests.is_empty() {
        if test.at("typecheck.enabled").truth() != Some(true) && !invocation.has("typecheck") {
            draft.suite.launch.args.push("--typecheck".into());
        }
        reader.add_declared(draft, &["typescript", "vue-tsc"]);
        draft.suite.tooling.extend(reader.modules(draft, &test.at("typecheck.tsconfig")).0);
    }
}

fn checks_types(reader: &Reader, test: &Value) -> bool {
    let in_a_script = reader.files.manifest(reader.folder()).is_some_and(|manifest| {
        let mut scripts = manifest.script_names().filter_map(|name| manifest.script(name));
        scripts.any(|script| script.contains("--typecheck") || script.contains("vitest typecheck"))
    });
    in_a_script || reader.invocation.guessed || test.at("typecheck.enabled").may_be_true()
}

/// A file argument is a case-blind part of the path, unless the shell expands it first.
fn passes(reader: &Reader, filter: &str, path: &str) -> bool {
    let from_folder = path::join(reader.folder(), filter).unwrap_or_default().to_lowercase();
    let expanded = anchored(reader.folder(), &[filter, &format!("{filter}/**")]);
    let lowercase = path.to_lowercase();
    lowercase.contains(&filter.to_lowercase())
        || lowercase.starts_with(&from_folder)
        || (extglob::is_pattern(filter) && glob_filter(&expanded)(path))
}

fn read_resolution(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    let mut unreadable = false;
    for setting in [config.at("test.alias"), config.at("resolve.alias")] {
        let list = setting.list();
        unreadable |= list.unreadable;
        for (item, certain) in &list.items {
            let Some(object) = item.objects().pop() else { continue };
            let is_entry = object.fields.iter().any(|(key, _)| &**key == "find");
            unreadable |= object.open && !is_entry;
            let pairs = match is_entry {
                true => vec![(item.get("find"), item.get("replacement"))],
                false => object.fields.into_iter().map(|(key, to)| (Value::Text(key), to)).collect(),
            };
            for (find, to) in pairs {
                let to = to.list();
                let alias = pattern(&find).map(|(pattern, label)| Alias {
                    pattern,
                    label,
                    replacements: to.texts(),
                    certain: *certain && !to.defaults && !to.unreadable,
                });
                unreadable |= to.unreadable || alias.is_none();
                draft.lookup.aliases.extend(alias);
            }
        }
    }
    let plugins = config.get("plugins").list().items;
    let resolves = |(plugin, _): &(Value, bool)| matches!(plugin.get("resolveId"), Value::Function(_));
    if unreadable || plugins.iter().any(resolves) {
        reader.aliases_unreadable(draft, if unreadable { "alias" } else { "plugins" });
    }
    if reader.find(&draft.suite.root, &["svelte.config"], &EXTENSIONS).is_some() {
        let library = to_absolute(&child(&draft.suite.root, "src/lib"));
        let pattern = Pattern::Prefix("$lib".into());
        draft.lookup.aliases.push(Alias { pattern, label: "$lib".into(), replacements: vec![library], certain: false });
    }
    for key in ["resolve.conditions", "ssr.resolve.conditions"] {
        draft.lookup.conditions.extend(config.at(key).list().certain_texts());
    }
    draft.lookup.main_fields = config.at("resolve.mainFields").list().texts();
    draft.lookup.extensions = extra_extensions(&config.at("resolve.extensions"));
}

fn pattern(find: &Value) -> Option<(Pattern, String)> {
    match find {
        Value::Text(prefix) => Some((Pattern::Prefix(prefix.to_string()), prefix.to_string())),
        Value::Regex(source, flags) => Some((Pattern::Part(JsRegex::new(source, flags)?), format!("/{source}/"))),
        _ => None,
    }
}
