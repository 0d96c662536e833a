//! Mocha, whose settings add up from the command line, `.mocharc.*`, `package.json` and `mocha.opts`.

use rayon::prelude::*;

use super::arguments::{Grammar, Invocation, as_setting};
use super::reader::{NAMED_AS_TESTS, Reader, anchored, glob_filter, words_in};
use super::{Draft, Runner, node_test};
use crate::basics::path::{self, upwards};
use crate::basics::{extglob, json};
use crate::resolve::Target;
use crate::scripts::{self, Leg};
use crate::settings::Governed;
use crate::settings::files::Mark;
use crate::snapshot::FileId;
use crate::suites::RunnerKind;
use crate::suites::eval::Value;

pub(super) const HAS_ROOT_HOOK: Mark = Mark("has a root hook", has_root_hook);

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
const GRAMMAR: Grammar = Grammar {
    config: "config",
    flags: "allow-uncaught async-only A bail b check-leaks clear-screen color colors c C delay diff dry-run exit \
        fail-hook-affected-tests pass-on-failing-test-suite fail-zero forbid-only forbid-pending full-trace growl G \
        inline-diffs invert i parallel p posix-exit-codes recursive sort S watch w paths type-check",
    valued: "require r reporter R reporter-option reporter-options O timeout timeouts t slow s ui u grep g fgrep f \
        package opts extension file ignore exclude spec retries jobs j global globals watch-files watch-ignore \
        watch-extensions node-option n loader experimental-loader import compilers conditions project",
    // Mocha hands these to Node.js and V8.
    harmless: "experimental* harmony* trace* inspect* debug* expose* enable* disable* max* stack* preserve* use* v8* \
        es-staging gc* *deprecation unhandled-rejections env-file* icu* perf* prof napi*",
    ..Grammar::EMPTY
};
/// What stands in for a `spec` that cannot be read.
const LIKELY_TESTS: [&str; 2] = [NAMED_AS_TESTS, "{test,tests,spec,specs}/**"];
/// The key under which the words of a command line that may be specs are kept.
const DOUBTFUL: &str = "spec?";
const MAX_EXTENDS: usize = 8;

fn recognize(leg: &Leg) -> Option<Invocation> {
    if !RUNNER.programs.contains(&leg.program.as_str()) {
        return None;
    }
    let is_wrapper = leg.program == "ts-mocha";
    // `-p` is `--project` to ts-mocha, and `--parallel` to Mocha.
    let spelt_out = |arg: &String| if is_wrapper && arg == "-p" { "--project".into() } else { arg.clone() };
    let args: Vec<_> = leg.args.iter().map(spelt_out).collect();
    let mut invocation = Invocation::parse(RunnerKind::Mocha, leg, &args, &GRAMMAR);
    invocation.launch.program = is_wrapper.then(|| leg.program.clone());
    Some(invocation)
}

/// The places that settings come from. Their lists add up.
struct Layers(Vec<Value>);

impl Layers {
    /// The lists under any of a setting's names, joined.
    fn joined(&self, reader: &mut Reader, names: &str) -> Value {
        let values: Vec<_> = self.0.iter().flat_map(|layer| names.split(' ').map(|name| layer.get(name))).collect();
        let empty = reader.evaluator.array(Vec::new());
        let joined = values.iter().fold(empty, |all, more| reader.evaluator.merge(&all, more));
        let may_be_absent = values.iter().all(|value| value.list().defaults);
        Value::either([joined].into_iter().chain(may_be_absent.then_some(Value::Undefined)))
    }

    /// Like [`Self::joined`], for the settings in which `a,b` is two entries.
    fn split(&self, reader: &mut Reader, names: &str) -> Value {
        let list = self.joined(reader, names).list();
        let texts = list.texts();
        let entries = texts.iter().flat_map(|text| text.split(',')).map(|entry| Value::text(entry.trim()));
        let entries = reader.evaluator.array(entries.chain(list.unreadable.then_some(Value::Unknown)).collect());
        Value::either([entries].into_iter().chain(list.defaults.then_some(Value::Undefined)))
    }
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let (folder, invocation) = (reader.folder(), reader.invocation);
    let (files, mut layers) = configuration_files(reader);
    let mut draft = reader.draft(folder, &files, "mocha");
    let named = invocation.values("package").pop().and_then(|named| reader.locate(folder, &named));
    let manifest = reader.files.manifests_above(named.as_deref().map_or(folder, path::parent)).next();
    if let Some(manifest) = manifest.filter(|_| !invocation.has("no-package")) {
        let settings = &manifest.json["mocha"];
        draft.suite.settings_digest = if settings.is_null() { 0 } else { json::digest(settings.clone()) };
        layers.push(if manifest.error.is_some() { Value::Unknown } else { reader.evaluator.json(settings) });
    }
    let opts = invocation.values("opts").pop().unwrap_or("test/mocha.opts".into());
    let opts = reader.locate(folder, &opts).and_then(|opts| reader.files.find(&opts));
    draft.suite.tooling.extend(opts.map(Target::File));
    let in_variable = invocation.launch.env.iter().rfind(|(name, _)| name == "MOCHA_OPTIONS").map(|it| it.1.clone());
    for line in opts.map(|file| reader.files.text(file)).into_iter().chain(in_variable) {
        let parse = |args: Vec<String>| Invocation::parse(RunnerKind::Mocha, &Leg::default(), &args, &GRAMMAR);
        layers.push(scripts::words(&line).map(parse).map_or(Value::Unknown, |options| as_settings(reader, &options)));
    }
    layers.push(as_settings(reader, invocation));
    let layers = Layers(layers);

    collect(reader, &mut draft, &layers);
    add_modules(reader, &mut draft, &layers);
    if !layers.0.iter().any(|layer| layer.get("parallel").truth() == Some(true)) {
        let files = reader.files;
        let with_hooks = draft.tests.par_iter().filter(|&&file| files.has_mark(file, HAS_ROOT_HOOK));
        draft.suite.setup.extend(with_hooks.map(|&file| Target::File(file)).collect::<Vec<_>>());
    }
    vec![draft]
}

/// The `.mocharc.*` files that may apply, each after those that it extends, and their settings.
fn configuration_files(reader: &mut Reader) -> (Vec<FileId>, Vec<Value>) {
    let (folder, version) = (reader.folder(), reader.major("mocha"));
    let mut files = match &reader.invocation.launch.config {
        Some(named) => match reader.resolver.probe(named).first() {
            Some(&file) => vec![file],
            None => return (Vec::new(), vec![Value::Unknown]),
        },
        None if reader.invocation.has("no-config") => Vec::new(),
        None => {
            // Version 12 tries each name in every folder above, before the next name.
            let by_name =
                EXTENSIONS.iter().find_map(|it| upwards(folder).find_map(|at| reader.find(at, RUNNER.configs, &[it])));
            let nearest = upwards(folder).find_map(|at| reader.find(at, RUNNER.configs, &EXTENSIONS));
            let by_name = by_name.filter(|_| version.is_none_or(|major| major >= 12));
            nearest.filter(|_| version.is_none_or(|major| major < 12)).into_iter().chain(by_name).collect()
        }
    };
    files.dedup();
    let is_in_doubt = files.len() > 1;
    let mut layers = Vec::new();
    while let Some(&file) = files.get(layers.len()).filter(|_| layers.len() < MAX_EXTENDS) {
        let config = reader.evaluator.config(file);
        let base = config.get("extends");
        let found = base.as_text().and_then(|base| reader.locate(path::parent(reader.path(file)), base));
        let found = found.and_then(|base| reader.resolver.probe(&base).first().copied());
        files.extend(found);
        let config = if found.is_none() && !base.is_undefined() {
            reader.evaluator.merge(&Value::Unknown, &config)
        } else {
            config
        };
        layers.push(Value::either([config].into_iter().chain(is_in_doubt.then_some(Value::Undefined))));
    }
    files.reverse();
    (files, layers)
}

fn as_settings(reader: &mut Reader, invocation: &Invocation) -> Value {
    let mut settings = std::collections::BTreeMap::<&str, Vec<Value>>::new();
    let operands = invocation.operands.iter().map(|operand| ("spec", operand));
    for (name, value) in invocation.options.iter().map(|(name, value)| (name.as_str(), value)).chain(operands) {
        settings.entry(name).or_default().extend((!value.is_empty()).then(|| as_setting(value)));
    }
    let perhaps = |word: &String| Value::either([as_setting(word), Value::Undefined]);
    let mut fields = vec![(DOUBTFUL, reader.evaluator.array(invocation.doubtful.iter().map(perhaps).collect()))];
    for (name, values) in settings {
        let is_flag = matches!(name, "recursive" | "parallel");
        fields.push((name, if is_flag { Value::Bool(invocation.has(name)) } else { reader.evaluator.array(values) }));
    }
    reader.evaluator.record(fields)
}

fn add_modules(reader: &mut Reader, draft: &mut Draft, layers: &Layers) {
    let names =
        [("require", "require r"), ("file", "file"), ("import", "import"), ("loader", "loader experimental-loader")];
    let lists = names.map(|(key, names)| (key, layers.split(reader, names)));
    let settings = reader.evaluator.record(lists);
    reader.add_setup(draft, &settings, &["require", "file", "import"]);
    reader.add_tooling(draft, &settings, &["loader"]);
    let for_node = layers.split(reader, "node-option nodeOption n").list().texts();
    let for_node =
        for_node.iter().flat_map(|option| format!("--{option}").split(' ').map(String::from).collect::<Vec<_>>());
    reader.add_preloads(draft, &node_test::node_options(&for_node.collect::<Vec<_>>()));
    draft.lookup.conditions.extend(layers.split(reader, "conditions").list().certain_texts());
    for entry in layers.split(reader, "compilers").list().texts() {
        draft.suite.tooling.extend(reader.module(draft, entry.split_once(':').map_or(&entry, |(_, module)| module)));
    }
    if let Some(wrapper) = &reader.invocation.launch.program {
        draft.suite.tooling.push(Target::Package(wrapper.as_str().into()));
        reader.invocation.values("project").iter().for_each(|named| reader.add_tsconfig(draft, reader.folder(), named));
    }
    layers.0.iter().for_each(|layer| reader.add_named_files(draft, &words_in(layer)));
}

/// `beforeEach(…)` outside any `describe` runs for the tests of every file. It is told by its lack of indentation.
fn has_root_hook(source: &[u8]) -> bool {
    const HOOKS: [&str; 8] =
        ["before", "after", "beforeEach", "afterEach", "setup", "teardown", "suiteSetup", "suiteTeardown"];
    let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
    let mut lines =
        [0].into_iter().chain(memchr::memchr_iter(b'\n', source).map(|end| end + 1)).map(|at| &source[at..]);
    let calls = |line: &[u8], hook: &str| {
        line.strip_prefix(hook.as_bytes()).is_some_and(|it| it.trim_ascii_start().starts_with(b"("))
    };
    lines.any(|line| HOOKS.iter().any(|hook| calls(line, hook)))
}

fn collect(reader: &mut Reader, draft: &mut Draft, layers: &Layers) {
    let (specs, doubtful) = (layers.joined(reader, "spec _").list(), layers.joined(reader, DOUBTFUL).list());
    let extensions = layers.split(reader, "extension watch-extensions").list();
    let mut endings: Vec<_> = extensions.texts().iter().map(|it| format!(".{}", it.trim_start_matches('.'))).collect();
    if extensions.defaults || extensions.unreadable {
        endings.extend([".js", ".cjs", ".mjs"].map(String::from));
    }
    if extensions.unreadable || reader.invocation.launch.program.is_some() || reader.invocation.has("compilers") {
        endings.extend([".ts", ".tsx", ".mts", ".cts", ".jsx"].map(String::from));
    }
    let recursive = layers.0.iter().any(|layer| layer.get("recursive").may_be_true());
    let ignored = layers.joined(reader, "ignore exclude").list().certain_texts();
    let mut is_lost = specs.unreadable || doubtful.unreadable;
    let default = (specs.defaults || specs.items.is_empty()).then(|| "./test".to_owned());
    for spec in specs.texts().into_iter().chain(default).chain(doubtful.texts()) {
        let globs = globs_of(reader, &spec, &endings, recursive);
        let mut found = reader.glob(&globs);
        // The default folder may simply be absent, but one that is named is there when Mocha starts.
        if found.is_empty() && specs.texts().contains(&spec) {
            found = reader.sources_of(&globs);
            is_lost |= found.is_empty() && reader.is_untracked(&spec);
        }
        let is_ignored = glob_filter(&anchored(reader.folder(), &ignored_for(reader, &spec, &ignored)));
        found.retain(|&file| !is_ignored(reader.path(file)));
        draft.tests.extend(found);
    }
    if is_lost {
        let likely = if specs.unreadable { &LIKELY_TESTS[..] } else { &LIKELY_TESTS[..1] };
        draft.tests.extend(reader.glob(&anchored(reader.folder(), likely)));
        reader.unreadable(draft, "spec", Governed::Tests);
    }
}

/// The patterns that can leave out files of a spec. Mocha matches them with a path as it is spelt, and
/// `test/a.js` is not `./test/a.js`.
fn ignored_for<'p>(reader: &Reader, spec: &str, ignored: &'p [String]) -> Vec<&'p String> {
    let is_folder = reader.locate(reader.folder(), spec).is_some_and(|at| reader.files.snapshot.is_folder(&at));
    let drops_dot = is_folder || (extglob::is_pattern(spec) && reader.major("mocha").is_some_and(|major| major >= 11));
    let applies = |pattern: &&String| match spec.as_bytes() {
        [b'/', ..] => pattern.starts_with('/') || pattern.starts_with("**"),
        [b'.', b'/', ..] if !drops_dot => pattern.starts_with("./") && !extglob::is_pattern(spec),
        [b'.', b'.', ..] => pattern.starts_with("../"),
        _ => !pattern.starts_with(['/', '!']) && !pattern.starts_with("./"),
    };
    ignored.iter().filter(applies).collect()
}

/// What a folder, a file with or without its extension, or a glob stands for.
fn globs_of(reader: &Reader, spec: &str, endings: &[String], recursive: bool) -> Vec<String> {
    let Some(at) = path::locate(reader.folder(), spec) else { return Vec::new() };
    let is_literal =
        !extglob::is_pattern(spec) || reader.files.find(&at).is_some() || reader.files.snapshot.is_folder(&at);
    let mut globs = if is_literal { vec![extglob::escape(&at)] } else { anchored(reader.folder(), &[spec]) };
    // The shell expands `test/*` to folders too.
    let paths = if is_literal { vec![at.as_str()] } else { reader.expansions(spec) };
    for path in paths.into_iter().filter(|path| reader.may_be_folder(path)) {
        let is_folder = reader.files.snapshot.is_folder(path);
        for ending in endings.iter().map(|ending| extglob::escape(ending)) {
            globs.extend(anchored(path, &[format!("{}[!.]*{ending}", if recursive { "**/" } else { "" })]));
            globs.extend((!is_folder).then(|| extglob::escape(path) + &ending));
        }
    }
    globs
}
