//! A suite while it is being read.

use rustc_hash::FxHashSet;

use super::arguments::Invocation;
use super::reader::{Reader, words_in};
use super::{compilers, node_test, type_checkers, vitest};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::resolve::{Lookup, Resolver, Target};
use crate::scripts::{self, Leg};
use crate::settings::{BlindSpot, Governed};
use crate::snapshot::FileId;
use crate::suites::{RunnerKind, Suite};

const INTERPRETERS: [&str; 9] = ["node", "tsx", "ts-node", "vite-node", "jiti", "esno", "zx", "bash", "sh"];

/// A suite with what it collects.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub suite: Suite,
    pub lookup: Lookup,
    pub tests: Vec<FileId>,
    pub type_tests: Vec<FileId>,
    /// The tests that are run, and checked too.
    pub checked_tests: Vec<FileId>,
    /// Nothing that could add to `tests` was unreadable: no pattern, project, file argument or option.
    pub is_wholly_read: bool,
    /// The configuration files that it was read from; its own is the last.
    pub(super) configs: Vec<FileId>,
    pub(super) triggers: Vec<String>,
}

impl Draft {
    /// A suite without a runner.
    pub(crate) fn plain(root: &str) -> Self {
        let mut draft = Self::default();
        draft.suite.root = root.into();
        draft.suite.launch.folder = root.into();
        draft.lookup = Lookup { root: root.into(), source: "file names".into(), ..Lookup::default() };
        draft
    }
}

/// What an invocation would collect, project by project, as its runner's `suites` reads it.
pub(super) fn read(
    resolver: &Resolver,
    invocation: &Invocation,
    suites: fn(&mut Reader) -> Vec<Draft>,
    blind_spots: &mut Vec<BlindSpot>,
) -> Vec<Draft> {
    let invocation = &Reader::new(resolver, invocation).with_exclusions_expanded();
    let mut reader = Reader::new(resolver, invocation);
    let mut drafts = suites(&mut reader);
    for option in &invocation.unknown {
        reader.unreadable(&reader.draft(reader.folder(), &[], ""), option, Governed::Tests);
    }
    for draft in &mut drafts {
        add_command_line(&mut reader, draft);
        draft.suite.built_tests.clone_from(&reader.built_tests.borrow());
        for call in reader.evaluator.calls_from(&draft.configs).iter().filter(|call| !vitest::is_known_plugin(call)) {
            call.arguments.iter().for_each(|argument| reader.add_named_files(draft, &words_in(argument)));
        }
        draft.suite.add_data_files(&reader.files.snapshot, &reader.evaluator.data_files);
    }
    let is_wholly_read =
        invocation.readable_operands().is_some() && !reader.blind_spots.iter().any(|spot| spot.gap.hides_tests());
    drafts.iter_mut().for_each(|draft| draft.is_wholly_read = is_wholly_read);
    blind_spots.append(&mut reader.blind_spots);
    drafts
}

/// Adds the files that unknown options name, and what the wrappers load: `node -r ./boot.js`, `dotenv -e ci.env`.
fn add_command_line(reader: &mut Reader, draft: &mut Draft) {
    let invocation = reader.invocation;
    let unknown = invocation.unknown.iter().map(|option| option.trim_start_matches('-'));
    reader.add_named_files(draft, &unknown.flat_map(|name| invocation.values(name)).collect::<Vec<_>>());
    reader.add_named_files(draft, &invocation.values("reporter reporters test-reporter diff"));
    for (program, args) in invocation.wrappers.iter().filter_map(|it| it.words.split_first()) {
        let mut options = node_test::node_options(args);
        match path::file_name(program) {
            "node" => reader.add_preloads(draft, &options),
            // To these, `-r` names a reporter.
            "nyc" | "c8" | "istanbul" => {
                options.options.retain(|(name, _)| name == "require");
                reader.add_preloads(draft, &options);
                add_nyc_preloads(reader, draft);
            }
            _ => {
                let values = args.iter().map(|arg| arg.rsplit('=').next().unwrap_or(arg).to_owned());
                reader.add_named_files(draft, &values.collect::<Vec<_>>());
            }
        }
    }
}

fn add_nyc_preloads(reader: &mut Reader, draft: &mut Draft) {
    let folder = reader.folder();
    let file = reader.files.find_in(folder, ".nycrc").or(reader.find(
        folder,
        &[".nycrc", "nyc.config"],
        &["json", "yml", "yaml", "js", "cjs", "mjs"],
    ));
    let in_file = file.map(|file| reader.evaluator.config(file));
    let in_manifest = reader.files.manifest(folder).map(|manifest| reader.evaluator.json(&manifest.json["nyc"]));
    for settings in in_file.into_iter().chain(in_manifest) {
        draft.suite.setup.extend(reader.modules(draft, &settings.get("require")).0);
    }
}

/// Adds the scripts that run before the tests, and may write what they load: `"pretest": "node tools/emit.js"`.
fn add_generators(reader: &Reader, draft: &mut Draft) {
    let Some(manifest) = reader.files.manifest(reader.folder()) else { return };
    let is_runner = |leg: &Leg| super::is_runner_name(&leg.program) || leg.args.iter().any(|arg| arg == "--test");
    let mut legs =
        scripts::legs(manifest, "test", |program| INTERPRETERS.contains(&program) || super::is_runner_name(program));
    let hooks = scripts::legs(manifest, "pretest", |program| INTERPRETERS.contains(&program)).len();
    legs.truncate(legs.iter().position(is_runner).unwrap_or(hooks));
    for leg in legs {
        let script = match INTERPRETERS.contains(&leg.program.as_str()) {
            true => node_test::node_options(&leg.args).operands.into_iter().next(),
            false => Some(leg.program).filter(|program| program.contains('/')),
        };
        let files = script.and_then(|script| reader.locate(&leg.folder, &script)).map(|at| reader.resolver.probe(&at));
        let is_generator = |file: &FileId| !draft.tests.contains(file);
        draft.suite.tooling.extend(files.into_iter().flatten().filter(is_generator).map(Target::File));
    }
}

/// Adds what governs a suite whatever its runner, and puts its lists in order.
pub(crate) fn finish(resolver: &Resolver, draft: &mut Draft) -> Vec<BlindSpot> {
    let mut invocation = Invocation::bare(RunnerKind::NodeTest, &draft.suite.launch.folder);
    invocation.launch.env.clone_from(&draft.suite.launch.env);
    let mut reader = Reader::new(resolver, &invocation);
    for (name, value) in &invocation.launch.env {
        match name.as_str() {
            "NODE_OPTIONS" => {
                reader.add_preloads(draft, &node_test::node_options(&scripts::words(value).unwrap_or_default()))
            }
            "NODE_PATH" => {
                draft.lookup.module_paths.extend(value.split(':').filter_map(|at| reader.locate(reader.folder(), at)))
            }
            "TS_NODE_PROJECT" | "TSX_TSCONFIG_PATH" | "SWC_NODE_PROJECT" => {
                draft.suite.tooling.extend(reader.module(draft, value));
                reader.add_tsconfig(draft, reader.folder(), value);
            }
            // `DOTENV_CONFIG_PATH=config/test.env`
            _ => reader.add_named_files(draft, std::slice::from_ref(value)),
        }
    }
    for folder in path::upwards(reader.folder()) {
        let options = reader.node_options_in(&path::to_absolute(&path::child(folder, ".npmrc")), "node-options");
        reader.add_preloads(draft, &options);
    }
    compilers::add(&mut reader, draft);
    type_checkers::add_ts_node(&reader, draft);
    add_generators(&reader, draft);
    let workspaces = &resolver.workspaces;
    let inside =
        workspaces.all().iter().map(|it| it.folder.as_str()).filter(|it| path::is_within(it, &draft.suite.root));
    let own: Vec<_> = inside.chain([draft.suite.root.as_str()]).map(|folder| workspaces.of(folder)).collect();
    draft.lookup.reach = workspaces.with_dependencies(&own);
    let suite = &mut draft.suite;
    let extended = resolver.tsconfigs.partly_seen(&suite.root).into_iter().flat_map(|config| &config.packages);
    suite.tooling.extend(extended.map(|name| Target::Package(name.as_str().into())));
    suite.add_data_files(&reader.files.snapshot, &reader.evaluator.data_files);
    for targets in [&mut suite.setup, &mut suite.tooling] {
        let mut seen = FxHashSet::default();
        targets.retain(|target| *target != Target::Builtin && seen.insert(target.clone()));
    }
    draft.triggers.retain(|glob| Globs::runner(std::slice::from_ref(glob)).is_ok());
    suite.triggers = Globs::runner(&draft.triggers).unwrap_or_default();
    draft.tests.sort_unstable();
    draft.tests.dedup();
    std::mem::take(&mut reader.blind_spots)
}
