//! Mocha, whose settings add up from the command line, `.mocharc.*`, `package.json` and `mocha.opts`.

use super::arguments::{Grammar, Invocation};
use super::reader::{Reader, anchored, glob_filter};
use super::{Draft, Runner, node_test};
use crate::basics::path::{self, child, upwards};
use crate::basics::{extglob, json};
use crate::resolve::Target;
use crate::scripts::{self, Leg};
use crate::settings::Governed;
use crate::settings::roles;
use crate::snapshot::FileId;
use crate::suites::RunnerKind;
use crate::suites::eval::Value;

pub(super) const RUNNER: Runner = Runner {
    kind: RunnerKind::Mocha,
    name: "Mocha",
    programs: &["mocha", "_mocha", "ts-mocha"],
    provides: &[],
    packages: &["mocha"],
    configs: &[".mocharc"],
    recognize,
    suites,
};

const EXTENSIONS: [&str; 7] = ["cjs", "js", "mjs", "yaml", "yml", "jsonc", "json"];
const VALUED: &str = "require r reporter R reporter-option reporter-options O timeout timeouts t slow s ui u grep g \
    fgrep f config package opts extension file ignore exclude spec retries jobs j global globals watch-files \
    watch-ignore watch-extensions node-option n loader experimental-loader import compilers conditions p project";

fn parse(leg: &Leg) -> Invocation {
    Invocation::parse(RunnerKind::Mocha, leg, &leg.args, Grammar::Valued(VALUED), "config")
}

fn recognize(leg: &Leg) -> Option<Invocation> {
    let mut invocation = RUNNER.programs.contains(&leg.program.as_str()).then(|| parse(leg))?;
    invocation.launch.program = (leg.program == "ts-mocha").then(|| leg.program.clone());
    Some(invocation)
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let (folder, invocation) = (reader.folder(), reader.invocation);
    let found = upwards(folder).find_map(|folder| reader.find(folder, RUNNER.configs, &EXTENSIONS));
    let (file, mut config) = reader.config_or(found.filter(|_| !invocation.has("no-config")));
    let mut draft = reader.draft(folder, file.as_slice(), "mocha");
    if let (Some(file), Value::Text(base)) = (file, config.get("extends")) {
        let base = reader.locate(path::parent(reader.path(file)), &base).and_then(|base| reader.files.find(&base));
        draft.suite.tooling.extend(base.map(Target::File));
        let inherited = base.map_or(Value::Unknown, |base| reader.evaluator.config(base));
        config = reader.evaluator.merge(&inherited, &config);
    }
    let in_manifest = reader.files.manifests_above(folder).next().map(|manifest| &manifest.json["mocha"]);
    if let Some(settings) = in_manifest.filter(|settings| !settings.is_null()) {
        draft.suite.settings_digest = json::digest(settings.clone());
        let settings = reader.evaluator.json(settings);
        config = join(reader, &settings, &config);
    }
    let opts = invocation.values("opts").pop().unwrap_or("test/mocha.opts".into());
    if let Some(file) = reader.locate(folder, &opts).and_then(|opts| reader.files.find(&opts)) {
        draft.suite.tooling.push(Target::File(file));
        let args = scripts::words(&reader.files.text(file)).unwrap_or_default();
        let settings = as_settings(reader, &parse(&Leg { args, ..Leg::default() }));
        config = join(reader, &config, &settings);
    }
    let settings = as_settings(reader, invocation);
    config = join(reader, &config, &settings);

    collect(reader, &mut draft, &config);
    reader.add_setup(&mut draft, &config, &["require", "file", "import"]);
    reader.add_tooling(&mut draft, &config, &["loader"]);
    let for_node: Vec<_> =
        config.get("node-option").list().texts().iter().map(|option| format!("--{option}")).collect();
    reader.add_preloads(&mut draft, &node_test::node_options(&for_node));
    for compiler in invocation.values("compilers").iter().filter_map(|entry| Some(entry.split_once(':')?.1.to_owned()))
    {
        draft.suite.tooling.extend(reader.module(&draft, &compiler));
    }
    draft.suite.tooling.extend(invocation.launch.program.iter().map(|name| Target::Package(name.as_str().into())));
    vec![draft]
}

/// The lists that Mocha joins, with the command line's names for them.
const LISTS: [(&str, &str); 9] = [
    ("spec", "spec"),
    ("require", "require r"),
    ("file", "file"),
    ("import", "import"),
    ("loader", "loader experimental-loader"),
    ("extension", "extension watch-extensions"),
    ("ignore", "ignore exclude"),
    ("exclude", ""),
    ("node-option", "node-option n"),
];

fn as_settings(reader: &mut Reader, invocation: &Invocation) -> Value {
    let mut fields =
        vec![("recursive", if invocation.has("recursive") { Value::Bool(true) } else { Value::Undefined })];
    for (key, names) in LISTS {
        let mut values: Vec<_> = invocation.values(names).iter().map(|value| Value::text(value)).collect();
        if key == "spec" {
            values.extend(invocation.operands.iter().map(|operand| Value::text(operand)));
            values.extend(invocation.readable_operands().is_none().then_some(Value::Unknown));
        }
        if !values.is_empty() {
            fields.push((key, reader.evaluator.array(values)));
        }
    }
    reader.evaluator.record(fields)
}

/// Like a merge, but a lone string is a list too.
fn join(reader: &mut Reader, base: &Value, over: &Value) -> Value {
    let lists = LISTS.iter().filter(|(key, _)| !base.get(key).is_undefined() && !over.get(key).is_undefined());
    let lists: Vec<_> = lists.map(|(key, _)| (*key, reader.evaluator.array(Vec::new()))).collect();
    let lists = reader.evaluator.record(lists);
    let base = reader.evaluator.merge(base, &lists);
    reader.evaluator.merge(&base, over)
}

fn collect(reader: &mut Reader, draft: &mut Draft, config: &Value) {
    let folder = reader.folder();
    let (specs, extensions) = (config.get("spec").list(), config.get("extension").list());
    let mut endings: Vec<_> =
        extensions.texts().join(",").split(',').map(|e| format!(".{}", e.trim_start_matches('.'))).collect();
    if extensions.defaults || extensions.unreadable {
        endings.extend([".js", ".cjs", ".mjs"].map(String::from));
    }
    if extensions.unreadable || reader.invocation.launch.program.is_some() {
        endings.extend([".ts", ".tsx", ".mts", ".cts"].map(String::from));
    }
    let recursive = config.get("recursive").may_be_true() || specs.unreadable;
    let mut written = specs.texts();
    written.extend((specs.defaults || specs.unreadable).then(|| "test".into()));
    if specs.unreadable {
        draft.tests.extend(reader.collect(folder, roles::is_named_as_test));
        reader.unreadable(draft, "spec", Governed::Tests);
    }
    for spec in &written {
        draft.tests.extend(look_up(reader, spec, &endings, recursive));
    }
    let ignored = [config.get("ignore"), config.get("exclude")].map(|setting| setting.list().certain_texts()).concat();
    let is_ignored = glob_filter(&anchored(folder, &ignored));
    draft.tests.retain(|&file| !is_ignored(reader.path(file)));
}

/// The files that a folder, a file with or without its extension, or a glob stands for.
fn look_up(reader: &Reader, spec: &str, endings: &[String], recursive: bool) -> Vec<FileId> {
    let has_ending = |at: &str| endings.iter().any(|ending| at.ends_with(ending));
    let in_folder = |folder: &str| {
        let is_visible = |at: &str| !path::file_name(at).starts_with('.');
        reader.collect(folder, |at| (recursive || path::parent(at) == folder) && has_ending(at) && is_visible(at))
    };
    let Some(at) = reader.locate(reader.folder(), spec) else { return Vec::new() };
    if reader.files.snapshot.is_folder(&at) {
        return in_folder(&at);
    }
    if !extglob::is_pattern(spec) || reader.files.find(&at).is_some() {
        let is_built = reader.resolver.probe(&at).is_empty();
        let found = if is_built {
            reader.sources_of(&[child(&extglob::escape(&at), "**")])
        } else {
            reader.resolver.probe(&at).to_vec()
        };
        return found.into_iter().filter(|&file| roles::is_script(&reader.files.snapshot, file)).collect();
    }
    let globs = anchored(reader.folder(), &[spec]);
    let mut found = reader.glob(&globs);
    // The shell expands `test/*` to folders too.
    if spec.ends_with(['*', '/']) {
        found.extend(reader.glob_entries(&globs).into_iter().flat_map(in_folder));
    }
    if found.is_empty() { reader.sources_of(&globs) } else { found }
}
