//! The answer of `ripple stats`.

use std::collections::BTreeSet;
use std::fmt::Write;

use fixedbitset::FixedBitSet;
use serde::Serialize;

use super::accounts::Accounts;
use super::detection::{FindingText, SpotText, spot_texts};
use super::record::Comparison;
use super::{count, printable};
use crate::explain::LoadCost;
use crate::facts::{ModuleFlags, RequestKind};
use crate::graph::{Graph, Linked, Program, Site};
use crate::modules::Timing as Load;
use crate::resolve::Target;
use crate::settings::{BlindSpot, Gap};
use crate::suites::TestKind;

/// How many blind spots and load-time calls are listed for people. `--json` has them all.
const MOST_BLIND_SPOTS: usize = 20;
const MOST_CALLS: usize = 10;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Stats {
    files: usize,
    modules: usize,
    /// The modules that some test leads to.
    tested_modules: usize,
    unparsed_modules: usize,
    unit_tests: usize,
    integration_tests: usize,
    #[serde(flatten)]
    accounts: Accounts,
    nodes: usize,
    edges: usize,
    /// The npm packages that modules import.
    packages: usize,
    detected: Vec<FindingText>,
    blind_spots: Vec<SpotText>,
    load_time_calls: Vec<Call>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recording: Option<Comparison>,
    timings: Vec<Timing>,
    cache: CacheUse,
}

#[derive(Serialize)]
pub(crate) struct Timing {
    pub stage: &'static str,
    pub seconds: f64,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct CacheUse {
    parsed_files: usize,
    written_bytes: u64,
}

/// Calls on load that make all who load them depend on all that they refer to.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Call {
    name: String,
    calls: usize,
    /// The sum, over the calls, of the tests that load them.
    test_loads: usize,
    example: String,
    /// The code that could not be followed.
    stopped_at: String,
    /// The field of the configuration that would take the name.
    field: &'static str,
    /// What adding it there claims.
    vouches: &'static str,
}

impl Call {
    fn of(program: &Program<'_>, cost: &LoadCost) -> Self {
        let place = |site: Site| format!("{}:{}", program.path(site.module), program.node(site).line);
        let (field, vouches) = match (cost.stores, cost.is_object) {
            (true, _) => ("registrars", "it only stores its arguments in module state"),
            (false, true) => ("pure.objects", "its methods have no effect that a test can see"),
            (false, false) => ("pure.functions", "it has no effect that a test can see"),
        };
        let stopped_at =
            format!("{} ({})", program[cost.pinned_by.module].facts.label(cost.pinned_by.node), place(cost.pinned_by));
        Self {
            name: cost.name.clone(),
            calls: cost.calls,
            test_loads: cost.test_loads,
            example: place(cost.example),
            stopped_at,
            field,
            vouches,
        }
    }
}

/// What cannot be followed in one module. Only a failure to parse matters where no test leads.
fn blind_spots_in(linked: &Linked<'_>, path: &str, is_tested: bool) -> Vec<BlindSpot> {
    let facts = &linked.facts;
    let spot = |line, gap| BlindSpot::new(path, Some(line), gap);
    let mut spots = Vec::new();
    if facts.has(ModuleFlags::UNPARSED) {
        spots.push(spot(facts.header.error_line, Gap::UnparsedModule(facts.text(facts.header.error).into())));
    }
    for load in linked.module.named.unknown_loads.iter().filter(|_| is_tested) {
        spots.push(spot(load.line, Gap::ComputedLoad(facts.label(load.node))));
    }
    let requests = facts.requests.iter().zip(&linked.module.requests);
    for (request, resolved) in requests
        .filter(|(it, resolved)| is_tested && resolved.timing != Load::Heritage && it.kind != RequestKind::MOCK_FACTORY)
    {
        let specifier = facts.text(request.specifier).to_owned();
        match resolved.targets.first() {
            Some(Target::Missing) => spots.push(spot(request.line, Gap::MissingImport(specifier))),
            Some(Target::Folder(folder)) => {
                spots.push(spot(request.line, Gap::NoKnownSource { specifier, folder: folder.to_string() }));
            }
            _ => {}
        }
    }
    spots
}

impl Stats {
    pub(crate) fn of(
        graph: &Graph<'_>,
        tested: &FixedBitSet,
        costs: &[LoadCost],
        timings: Vec<Timing>,
        (parsed_files, written_bytes): (usize, u64),
    ) -> Self {
        let (program, project) = (&graph.program, &graph.program.modules.project);
        let modules = || program.ids().map(|id| &program[id]).filter(|linked| project.is_module(linked.module.file));
        let targets = modules().flat_map(|linked| &linked.module.requests).flat_map(|resolved| &resolved.targets);
        let packages: BTreeSet<_> =
            targets.filter_map(|target| if let Target::Package(name) = target { Some(name) } else { None }).collect();
        let tests = |kind| project.tests().iter().filter(|test| test.kind == kind && !test.excluded).count();
        let is_tested = |linked: &Linked<'_>| tested.contains(linked.module.file.index());
        let in_code =
            program.ids().flat_map(|id| blind_spots_in(&program[id], program.path(id), is_tested(&program[id])));
        let in_code = spot_texts(&in_code.collect::<Vec<_>>());
        Self {
            files: project.snapshot().len(),
            modules: modules().count(),
            tested_modules: modules().filter(|linked| is_tested(linked)).count(),
            unparsed_modules: modules().filter(|linked| linked.facts.has(ModuleFlags::UNPARSED)).count(),
            unit_tests: tests(TestKind::Unit),
            integration_tests: tests(TestKind::Integration),
            accounts: Accounts::of(project),
            nodes: program.ids().map(|id| program[id].facts.nodes.len()).sum(),
            edges: graph.edge_count(),
            packages: packages.len(),
            detected: project.detected().into_iter().map(FindingText::of).collect(),
            blind_spots: spot_texts(project.blind_spots()).into_iter().chain(in_code).collect(),
            load_time_calls: costs.iter().map(|cost| Call::of(program, cost)).collect(),
            recording: None,
            timings,
            cache: CacheUse { parsed_files, written_bytes },
        }
    }

    pub(crate) fn text(&self) -> String {
        let mut lines = vec![
            format!("files     {}", self.files),
            format!(
                "modules   {} ({} that tests lead to, {} that do not parse)",
                self.modules, self.tested_modules, self.unparsed_modules
            ),
            format!("tests     {} unit, {} integration", self.unit_tests, self.integration_tests),
            format!("          {}", self.accounts.counts()),
            format!("graph     {}, {}", count(self.nodes, "node"), count(self.edges, "edge")),
            format!("packages  {}", self.packages),
            "\nDetected".to_owned(),
        ];
        let indented = |depth: usize, text: String| format!("{}{}", "  ".repeat(depth), printable(&text));
        lines.extend(self.detected.iter().map(|it| indented(1, it.to_string())));
        lines.extend(self.accounts.lines());
        lines.push(if self.blind_spots.is_empty() { "\nNo blind spots" } else { "\nBlind spots" }.to_owned());
        for spot in self.blind_spots.iter().take(MOST_BLIND_SPOTS) {
            let line = spot.line.map(|line| format!(":{line}")).unwrap_or_default();
            lines.extend([
                indented(1, format!("{}{line}: {}", spot.path, spot.problem)),
                indented(2, spot.remedy.clone()),
            ]);
        }
        lines.extend(
            self.blind_spots
                .get(MOST_BLIND_SPOTS)
                .map(|_| format!("  and {} more in --json", self.blind_spots.len() - MOST_BLIND_SPOTS)),
        );
        lines.extend(self.load_time_calls.first().map(|_| "\nCalls on load that widen selection most".to_owned()));
        for call in self.load_time_calls.iter().take(MOST_CALLS) {
            lines.extend([
                indented(
                    1,
                    format!(
                        "{}: {}, {} by tests, as at {}",
                        call.name,
                        count(call.calls, "call"),
                        count(call.test_loads, "load"),
                        call.example
                    ),
                ),
                indented(2, format!("not followed past {}", call.stopped_at)),
                indented(2, format!("add \"{}\" to `{}` if {}", call.name, call.field, call.vouches)),
            ]);
        }
        lines.extend(self.recording.iter().flat_map(Comparison::lines));
        let stages: Vec<_> =
            self.timings.iter().map(|it| format!("{} {:.0} ms", it.stage, it.seconds * 1000.0)).collect();
        lines.push(format!("\nTime: {}; parsed {}", stages.join(", "), count(self.cache.parsed_files, "file")));
        lines.iter().fold(String::new(), |mut text, line| {
            _ = writeln!(text, "{line}");
            text
        })
    }
}
