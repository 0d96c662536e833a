//! A suite while it is being read.

use rustc_hash::FxHashSet;

use super::arguments::Invocation;
use super::reader::Reader;
use super::{compilers, node_test};
use crate::basics::globs::Globs;
use crate::resolve::{Lookup, Resolver, Target};
use crate::scripts;
use crate::settings::BlindSpot;
use crate::snapshot::FileId;
use crate::suites::{RunnerKind, Suite};

/// A suite with what it collects.
#[derive(Clone, Default)]
pub(crate) struct Draft {
    pub suite: Suite,
    pub lookup: Lookup,
    pub tests: Vec<FileId>,
    pub type_tests: Vec<FileId>,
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
    let mut reader = Reader::new(resolver, invocation);
    let mut drafts = suites(&mut reader);
    let hides_tests = reader.blind_spots.iter().any(|spot| spot.gap.hides_tests());
    for draft in &mut drafts {
        draft.suite.tooling.extend(reader.evaluator.data_files.iter().copied().map(Target::File));
        draft.is_wholly_read = !hides_tests && invocation.readable_operands().is_some();
    }
    blind_spots.append(&mut reader.blind_spots);
    drafts
}

/// Adds what governs a suite whatever its runner, and puts its lists in order.
pub(crate) fn finish(resolver: &Resolver, draft: &mut Draft, blind_spots: &mut Vec<BlindSpot>) {
    let mut invocation = Invocation::bare(RunnerKind::NodeTest, &draft.suite.launch.folder);
    invocation.launch.env.clone_from(&draft.suite.launch.env);
    let mut reader = Reader::new(resolver, &invocation);
    compilers::add(&mut reader, draft);
    for (name, value) in &invocation.launch.env {
        match name.as_str() {
            "NODE_OPTIONS" => {
                reader.add_preloads(draft, &node_test::node_options(&scripts::words(value).unwrap_or_default()))
            }
            "NODE_PATH" => {
                draft.lookup.module_paths.extend(value.split(':').filter_map(|at| reader.locate(reader.folder(), at)))
            }
            "TS_NODE_PROJECT" | "TSX_TSCONFIG_PATH" => draft.suite.tooling.extend(reader.module(draft, value)),
            _ => {}
        }
    }
    if draft.suite.setup.iter().chain(&draft.suite.tooling).any(|target| *target == Target::Package("ts-node".into())) {
        reader.add_declared(draft, &["typescript"]);
    }
    let suite = &mut draft.suite;
    let extended = resolver.tsconfigs.family(&suite.root).iter().flat_map(|config| &config.packages);
    suite.tooling.extend(extended.map(|name| Target::Package(name.as_str().into())));
    suite.tooling.extend(reader.evaluator.data_files.iter().copied().map(Target::File));
    for targets in [&mut suite.setup, &mut suite.tooling] {
        let mut seen = FxHashSet::default();
        targets.retain(|target| *target != Target::Builtin && seen.insert(target.clone()));
    }
    draft.triggers.retain(|glob| Globs::runner(std::slice::from_ref(glob)).is_ok());
    suite.triggers = Globs::runner(&draft.triggers).unwrap_or_default();
    draft.tests.sort_unstable();
    draft.tests.dedup();
    blind_spots.append(&mut reader.blind_spots);
}
