//! The answer of `ripple debug`: what each stage makes of one file.

use std::collections::BTreeSet;

use anyhow::Result;
use serde::Serialize;

use super::{printable, reasons};
use crate::basics::path;
use crate::explain::Rule;
use crate::explain::inputs::{Compared, compared};
use crate::facts::NodeHash;
use crate::graph::{Graph, NodeId, Site};
use crate::inputs::{Dependencies, Input};
use crate::modules::{Follow, Modules};
use crate::pipeline::Analysis;
use crate::scope::{Reason, Settings};
use crate::snapshot::FileId;

#[derive(Default, Serialize)]
pub(crate) struct Inspection {
    path: String,
    facts: Vec<String>,
    edges: Vec<String>,
    /// Of both sides. Those that differ start with `*`.
    inputs: BTreeSet<String>,
    /// The rules that add or spare the test, whatever its inputs.
    rules: BTreeSet<String>,
    /// Null for a file that is no test.
    selected: Option<bool>,
}

impl Inspection {
    pub(crate) fn of_each(analysis: &Analysis<'_>, settings: &Settings, paths: &[String]) -> Result<Vec<Self>> {
        let (head, mut all) = (analysis.head(), Vec::new());
        let dependencies =
            analysis.versions.modules.try_map(|it| Dependencies::of(it, settings.config_path.as_deref()))?;
        let is_named = |&file: &FileId| paths.iter().any(|named| path::is_within(head.path(file), named));
        let files: Vec<_> = head.snapshot().files().filter(is_named).collect();
        let graph = Graph::link(head, &head.explore(files.iter().copied(), Follow::Link)?, &[]);
        for file in files {
            let mut own = Self { path: head.path(file).to_owned(), ..Self::default() };
            own.add_code(&graph, file, &head.hashes(file)?);
            if let Some(test) = head.project.test_at(file) {
                own.selected = Some(analysis.scope.tests.contains(test));
                own.inputs = compared(analysis, &dependencies, test)?.iter().map(|it| input(analysis, it)).collect();
                let mut rules = analysis.scope.rules(&head.project);
                rules.retain(|(tests, it)| {
                    tests.contains(test) && !matches!(it, Reason::Input(..) | Reason::RunnerUses { .. })
                });
                own.rules.extend(rules.iter().map(|(_, reason)| reasons::text(reason)));
                let loads = analysis.selection.loaders.iter().filter(|it| it.test == test).map(|it| Rule::Loads(*it));
                let holds = analysis
                    .selection
                    .causes_of(test)
                    .filter(|&it| analysis.diff[it].path == own.path)
                    .map(Rule::Holds);
                own.rules.extend(loads.chain(holds).map(|rule| reasons::rule(analysis, &rule)));
                own.rules.extend(head.project[test].excluded.then(|| "excluded".to_owned()));
            }
            all.push(own);
        }
        Ok(all)
    }

    fn add_code(&mut self, graph: &Graph<'_>, file: FileId, hashes: &[NodeHash]) {
        let program = &graph.program;
        let Some(module) = program.module_of(file) else { return };
        let facts = &program[module].facts;
        let name = |node: NodeId| match program.locate(node) {
            Some((module, local)) => {
                let label = local.map_or("(linker)".to_owned(), |it| program[module].facts.label(it));
                format!("{label} in {}", program.path(module))
            }
            None => "(a method's name)".to_owned(),
        };
        for (request, resolved) in facts.requests.iter().zip(&program[module].module.requests) {
            let specifier = facts.text(request.specifier);
            self.facts.push(format!("{}: {:?} {specifier}, {:?}", request.line, request.kind, resolved.timing));
        }
        for id in facts.ids() {
            let (node, label, from) = (facts.node(id), facts.label(id), program.id(Site { module, node: id }));
            self.facts.push(format!("{}: {:?} {label}, hash {:016x}", node.line, node.kind, hashes[id.index()].whole));
            self.edges.extend(
                graph.edges(from).iter().map(|it| format!("{label} → {} [{:?}]", name(it.target()), it.kind())),
            );
            for gate in graph.gates(from) {
                let (other, edge) = (name(gate.other), gate.edge);
                self.edges.push(format!("{label} and {other} → {} [{:?}]", name(edge.target()), edge.kind()));
            }
        }
    }

    pub(crate) fn text(&self) -> String {
        let mut text = printable(&self.path) + "\n";
        let (inputs, rules) = (Vec::from_iter(self.inputs.clone()), Vec::from_iter(self.rules.clone()));
        for (title, lines) in [("facts", &self.facts), ("edges", &self.edges), ("inputs", &inputs), ("rules", &rules)] {
            text.extend(lines.first().map(|_| format!("  {title}\n")));
            text.extend(lines.iter().map(|line| format!("    {}\n", printable(line))));
        }
        text
    }
}

fn input(analysis: &Analysis<'_>, Compared { side, kind, input, differs }: &Compared<'_>) -> String {
    let modules: &Modules = analysis.versions.modules[*side];
    let what = match *input {
        Input::Node(file, node) => {
            format!(
                "{} in {}",
                modules.get(file).map(|it| it.facts().label(node)).unwrap_or_default(),
                modules.path(file)
            )
        }
        Input::Surface(file) => format!("(exports) in {}", modules.path(file)),
        Input::Matching(ref globs) => {
            let paths = modules.snapshot().files().map(|file| modules.path(file));
            format!("Matching({:?})", paths.filter(|at| globs.matches(at)).collect::<Vec<_>>())
        }
        _ => format!("{input:?}"),
    };
    format!("{}{}: {what}", if *differs { "* " } else { "" }, reasons::input_kind(kind))
}
