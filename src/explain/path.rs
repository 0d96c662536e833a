//! How a test's code comes to a change, or how near it gets.

use crate::basics::sides::Side;
use crate::diff::{CauseId, CauseKind, Mark};
use crate::facts::{LocalId, ModuleFlags, NodeKind};
use crate::graph::walk::{Arrival, trace};
use crate::graph::{EdgeKind, Graph, NodeId, Site};
use crate::link::marked;
use crate::pipeline::Analysis;
use crate::suites::TestId;

/// From a test's code to a change, in the graph of one side.
pub(crate) struct Route {
    pub steps: Vec<Step>,
    pub cause: CauseId,
    pub side: Side,
    /// The change is to a file that the last step does not name, but that fits a path which it reads.
    pub is_by_pattern: bool,
}

pub(crate) struct Place {
    pub path: String,
    pub line: u32,
    /// `None` for the module's exports as a whole.
    pub declaration: Option<String>,
}

/// A place that a test's code comes to.
pub(crate) struct Step {
    pub place: Place,
    /// Why it follows from the step before, where that is no plain reference.
    pub note: Option<Note>,
}

/// A place that is `None` is the test itself.
pub(crate) enum Note {
    /// The path came by the class, and the method's name is used elsewhere.
    NamedIn {
        name: String,
        user: Option<Place>,
        maker: Option<Place>,
    },
    /// The path came by the name, and the class comes from elsewhere.
    NamedOn {
        name: String,
        user: Option<Place>,
        maker: Option<Place>,
    },
    Registered {
        state: String,
        user: Option<Place>,
    },
    /// On load it calls a function of `object`, which `user` may have replaced.
    Replaced {
        object: String,
        user: Option<Place>,
    },
    Loaded,
    RunsOnLoad,
    Implicit,
    /// With the code that hands the instance over, or indexes it.
    Escaped {
        by: Option<Place>,
    },
    /// A path in the step before names its module.
    Run,
    /// It loads or starts a path that cannot be worked out.
    ComputedLoad,
}

/// What a test that reaches `holder` never does.
pub(crate) enum Shortfall {
    Unnamed { holder: String, name: String },
    NoInstance { holder: String },
    Overridden { holder: String, name: String },
    Unused { holder: String, member: String },
}

struct Walked<'g, 'm> {
    graph: &'g Graph<'m>,
    arrivals: Vec<Option<Arrival>>,
}

/// The shortest path from a test's code to a marked node.
pub(super) fn shortest(analysis: &Analysis<'_>, test: TestId) -> Option<Route> {
    Side::BOTH.into_iter().find_map(|side| {
        let walked = Walked::of(analysis, test, side)?;
        let reached = marked(walked.graph, &analysis.diff.marks, side)
            .filter_map(|(node, mark)| Some((walked.arrivals[node.index()]?.order, node, mark)));
        let (_, node, mark) = reached.min_by_key(|&(order, _, mark)| (order, mark.cause))?;
        let is_by_pattern = is_by_pattern(analysis, mark);
        Some(Route { steps: walked.steps_to(node), cause: mark.cause, side, is_by_pattern })
    })
}

fn is_by_pattern(analysis: &Analysis<'_>, mark: &Mark) -> bool {
    let (modules, cause) = (analysis.versions.modules[mark.side], &analysis.diff[mark.cause]);
    let is_module = modules.snapshot().find(&cause.path).is_some_and(|file| modules.project.is_module(file));
    let reads = modules.get(mark.file).into_iter().flat_map(|module| &module.named.reads);
    let own = reads.filter(|it| Some(it.node) == mark.node && it.covers(&modules.project, &cause.path, is_module));
    cause.kind == CauseKind::File && own.map(|read| read.is_one_file()).max() == Some(false)
}

/// The changes in modules that a test loads and does not reach, nearest first.
pub(super) fn unreached(analysis: &Analysis<'_>, test: TestId) -> Vec<(CauseId, Option<Shortfall>)> {
    let mut misses = Vec::new();
    for (side, walked) in Side::BOTH.into_iter().filter_map(|side| Some((side, Walked::of(analysis, test, side)?))) {
        let program = &walked.graph.program;
        for (node, mark) in marked(walked.graph, &analysis.diff.marks, side) {
            let loaded = program.site(node).filter(|site| walked.reaches(program.init(site.module)));
            if let Some(site) = loaded.filter(|_| misses.iter().all(|(cause, _)| *cause != mark.cause)) {
                misses.push((mark.cause, walked.shortfall(site)));
            }
        }
    }
    misses.sort_by_key(|(_, shortfall)| shortfall.is_none());
    misses
}

impl<'g, 'm> Walked<'g, 'm> {
    fn of(analysis: &'g Analysis<'m>, test: TestId, side: Side) -> Option<Self> {
        let graph = analysis.graphs.sides[side].as_ref()?;
        Some(Self { graph, arrivals: trace(graph, graph.start(analysis.graphs.tests.binary_search(&test).ok()?)) })
    }

    fn reaches(&self, node: NodeId) -> bool {
        self.arrivals[node.index()].is_some()
    }

    fn label(&self, site: Site) -> String {
        self.graph.program[site.module].facts.label(site.node)
    }

    fn place(&self, site: Site) -> Place {
        let program = &self.graph.program;
        Place {
            path: program.path(site.module).into(),
            line: program.node(site).line,
            declaration: Some(self.label(site)),
        }
    }

    /// A node and those that the walk came by, back to its start.
    fn way_back(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |node| {
            self.arrivals[node.index()].map(|it| it.from).filter(|from| from != node)
        })
    }

    /// The nearest piece of code on the way back from a node.
    fn code_before(&self, node: NodeId, skip: impl Fn(Site) -> bool) -> Option<Place> {
        self.way_back(node).filter_map(|it| self.graph.program.site(it)).find(|&it| !skip(it)).map(|it| self.place(it))
    }

    fn steps_to(&self, target: NodeId) -> Vec<Step> {
        let program = &self.graph.program;
        let mut steps: Vec<Step> = Vec::new();
        for node in self.way_back(target).collect::<Vec<_>>().into_iter().rev() {
            let Some((module, local)) = program.locate(node) else { continue };
            let site = Site { module, node: local.unwrap_or(LocalId::INIT) };
            let is_plumbing = local.is_none() || matches!(program.node(site).kind, NodeKind::EXPORT | NodeKind::ALIAS);
            let is_start = steps.is_empty() && site.node == LocalId::INIT;
            let place = Place { declaration: local.map(|_| self.label(site)), ..self.place(site) };
            let is_repeat = steps
                .last()
                .is_some_and(|it| (&it.place.path, &it.place.declaration) == (&place.path, &place.declaration));
            if !is_repeat && (node == target || !is_plumbing && !is_start) {
                let note = local.and(self.arrivals[node.index()]).and_then(|arrival| self.note(site, arrival));
                steps.push(Step { place, note });
            }
        }
        steps
    }

    fn note(&self, site: Site, arrival: Arrival) -> Option<Note> {
        let (program, facts) = (&self.graph.program, &self.graph.program[site.module].facts);
        let mut inputs = [Some(arrival.from), arrival.with].into_iter().flatten();
        let is_whole = |site| program.node(site).kind == NodeKind::WHOLE;
        match arrival.kind {
            EdgeKind::Named => {
                let (node, key) = (program.node(site), inputs.find(|&input| self.graph.is_name(input))?);
                let (name, user) = (facts.text(node.label).to_owned(), self.code_before(key, |_| false));
                let is_class = |it| is_whole(it) || program.node(it).kind == NodeKind::INSTANCE;
                let maker = self.code_before(program.id(Site { node: node.parent, ..site }), is_class);
                let is_by_name = key == arrival.from;
                Some(if is_by_name { Note::NamedOn { name, user, maker } } else { Note::NamedIn { name, user, maker } })
            }
            EdgeKind::Registration => {
                let state = inputs.filter(|&it| it != program.init(site.module)).find_map(|it| program.site(it))?;
                let user = self.code_before(program.id(state), |it| it == state || is_whole(it));
                Some(Note::Registered { state: self.label(state), user })
            }
            EdgeKind::Replaced => {
                let object = inputs.find_map(|it| program.site(it))?;
                let user = self.code_before(program.id(object), |it| it == object || is_whole(it));
                Some(Note::Replaced { object: self.label(object), user })
            }
            EdgeKind::Load if !facts.has(ModuleFlags::OPAQUE) => Some(Note::Loaded),
            EdgeKind::RunsOnLoad => Some(Note::RunsOnLoad),
            EdgeKind::Implicit => Some(Note::Implicit),
            EdgeKind::Escape => Some(Note::Escaped { by: self.code_before(arrival.from, |_| false) }),
            _ if self.is_run_by_path(arrival.from) => Some(Note::Run),
            _ => None,
        }
    }

    /// Whether the walk came to a node of the linker's by a path, with no code in between.
    fn is_run_by_path(&self, node: NodeId) -> bool {
        let mut plumbing = self.way_back(node).take_while(|&it| self.graph.program.site(it).is_none());
        plumbing.any(|it| self.arrivals[it.index()].is_some_and(|arrival| arrival.kind == EdgeKind::Path))
    }

    fn shortfall(&self, site: Site) -> Option<Shortfall> {
        let (program, facts) = (&self.graph.program, &self.graph.program[site.module].facts);
        let node = facts.node(site.node);
        let parent = Site { node: node.parent.get()?, ..site };
        let class =
            facts.class_of(parent.node).map(|class| Site { node: facts.classes[class.index()].definition, ..site });
        match node.kind {
            NodeKind::METHOD if self.reaches(program.id(parent)) => {
                let (holder, name) = (self.label(class?), facts.text(node.label).to_owned());
                let is_hidden = program.inheritors(site).is_some_and(|all| !all.into_iter().any(|it| self.reaches(it)));
                Some(if is_hidden {
                    Shortfall::Overridden { holder, name }
                } else {
                    Shortfall::Unnamed { holder, name }
                })
            }
            NodeKind::METHOD | NodeKind::INSTANCE if self.reaches(program.id(class?)) => {
                Some(Shortfall::NoInstance { holder: self.label(class?) })
            }
            NodeKind::EXPORT | NodeKind::METHOD => None,
            _ => (self.reaches(program.id(parent)))
                .then(|| Shortfall::Unused { holder: self.label(parent), member: self.label(site) }),
        }
    }
}
