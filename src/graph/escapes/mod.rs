//! Follows flows backwards from the places where code may call methods unnamed, to the classes that get there.
//!
//! Each place that is asked about gets a node: "what is here escapes". A flow is a gate from its target's node to its
//! source's, which opens once the code that moves the value is reached. So an escape counts only for the tests that
//! run every step of it.

mod arrivals;
mod depth;
mod inflows;
mod queries;
mod spots;
mod steps;
mod values;

use rayon::prelude::*;

use self::arrivals::{Arrivals, FlowId, Which, arrivals};
use self::inflows::{Inflows, Known};
use self::queries::{Demand, Query, Sink};
use self::spots::{Spot, declared_spots, spots_of};
use self::steps::{Point, Step};
use self::values::FunctionValues;
use super::edges::Links;
use super::names::Names;
use super::program::{ClassSite, ModuleId, NodeId, Opening, Program, Site};
use crate::facts::{FlowSource, LocalId, Place, Ref, Referent, Usage};
use crate::modules::files_of;
use crate::settings::Escapes;

/// Several run at once. Each question is answered by the one that came to it first.
struct Search<'p, 'm> {
    program: &'p Program<'m>,
    names: &'p Names<'m>,
    inflows: &'p Inflows,
    values: &'p FunctionValues,
    /// The latest is taken first, which keeps the search within one module's tables for longer.
    unanswered: Vec<(Spot, Query, Known<'p>)>,
    steps: Vec<Step>,
}

/// It adds nodes after those of the names, and says how many.
pub(super) fn link<'m>(program: &Program<'m>, names: &Names<'m>) -> (Links, usize) {
    let escapes = program.modules.project.config().escapes;
    let mut by_module: Vec<_> = program.par_ids().map(|module| arrivals(program, module, escapes)).collect();
    let inflows = Inflows::new(by_module.iter_mut().map(|it| std::mem::take(&mut it.at_spots)).collect());
    let values = match escapes {
        Escapes::Far => FunctionValues::of(program, &by_module, &inflows),
        Escapes::Near => FunctionValues::default(),
    };
    let search_from = |(module, arrivals)| {
        let (inflows, values) = (&inflows, &values);
        let mut search = Search { program, names, inflows, values, unanswered: Vec::new(), steps: Vec::new() };
        search.start(module, arrivals, |sink| Query::at(sink, escapes));
        search.finish()
    };
    let steps: Vec<_> = program.par_ids().zip(by_module).map(search_from).collect();
    steps::link(&steps, &inflows.into_asked(), program.len() + names.len())
}

impl Search<'_, '_> {
    /// Asks about all that a module gives to unseen code.
    fn start(&mut self, module: ModuleId, arrivals: Arrivals, at: impl Fn(Sink) -> Query) {
        let program = self.program;
        arrivals.outside.iter().for_each(|&(flow, sink)| self.follow(flow, Which::All, at(sink), None));
        for (flow, which) in arrivals.unplaced {
            self.follow(flow, which, at(Sink::Unplaced), Some(self.names.any_package().into()));
        }
        for flow in arrivals.to_values {
            self.follow(flow, Which::All, at(Sink::MaybeIndexed), Some(self.names.any_indexer().into()));
        }
        for entry in &program[module].module.named.entries {
            if let Some(run) = program.module_of(entry.file) {
                self.ask(program.id(Site { module, node: entry.node }).into(), Spot::Exports(run), at(Sink::Untraced));
            }
        }
        // A package's base class sees the fields of its subclasses.
        for instance in program.heirs_of_packages(module) {
            self.ask(program.id(instance).into(), Spot::Value(instance), at(Sink::HandedOver));
        }
    }

    fn finish(mut self) -> Vec<Step> {
        while let Some((spot, query, known)) = self.unanswered.pop() {
            let question = Point::of_question(known.number, query);
            known.flows().for_each(|flow| self.follow(flow, Which::All, query, Some(question)));
            self.open(question, spot, query);
        }
        self.steps
    }

    /// `None` where nothing can be.
    fn question(&mut self, spot: Spot, query: Query) -> Option<Point> {
        let Some(known) = self.inflows.find(spot) else { return self.question(spot.anywhere()?, query.after_guess()?) };
        let question = Point::of_question(known.number, query);
        if self.inflows.ask(&known, query) {
            self.unanswered.push((spot, query, known));
        }
        Some(question)
    }

    /// Once the flow's code is reached, and `condition` too, `query` holds for what the flow brings.
    fn follow(&mut self, flow: FlowId, which: Which, query: Query, condition: Option<Point>) {
        let (facts, site) = (&self.program[flow.module].facts, flow.site(self.program));
        for source in facts.sources_of(flow.index()).iter().filter(|source| which.has(source)) {
            query.through(source).into_iter().for_each(|query| self.follow_source(site, source, query, condition));
        }
    }

    fn follow_source(&mut self, site: Site, source: &FlowSource, query: Query, condition: Option<Point>) {
        let (program, code) = (self.program, self.program.id(site));
        let step = |to| Step { from: condition.unwrap_or(code.into()), code: condition.map(|_| code), to };
        if source.place == Place::METHOD {
            return self.steps.extend(self.names.get(source.name).map(|name| step(name.into())));
        }
        if let (Place::ARGUMENT, Referent::Node(node), true) =
            (source.place, source.reference().referent(), query.is_far())
        {
            // A function that is used as a value may get the argument from any call of a value.
            let (function, values) = (Site { node, ..site }, self.values);
            let calls = Spot::Passed(source.position, program.class_at(function).is_some());
            let from = condition.unwrap_or(code.into());
            values.users(program, function).for_each(|user| self.ask_once_reached(from, user, calls, query));
        }
        spots_of(program, site.module, source, &mut |spot| {
            let next = self.next_point(spot, query);
            self.steps.extend(next.map(step));
        });
    }

    /// Where the search goes on, to learn what is at `spot`.
    fn next_point(&mut self, spot: Spot, query: Query) -> Option<Point> {
        match (spot, query.demand) {
            // Where a test uses any package, all that is given to a value escapes anyway.
            (Spot::Passed(..), Demand::Anything) => query.is_far().then(|| self.names.lost_track().into()),
            _ => self.question(query.widen(spot)?, query),
        }
    }

    fn edge(&mut self, from: Point, to: NodeId) {
        self.steps.push(Step { from, code: None, to: to.into() });
    }

    fn ask(&mut self, from: Point, spot: Spot, query: Query) {
        let question = self.question(spot, query);
        self.steps.extend(question.map(|to| Step { from, code: None, to }));
    }

    fn ask_once_reached(&mut self, from: Point, code: NodeId, spot: Spot, query: Query) {
        let next = self.next_point(spot, query);
        self.steps.extend(next.map(|to| Step { from, code: Some(code), to }));
    }

    /// What a query means for a name in other modules, for a class, and for the members of an object or a module.
    fn open(&mut self, from: Point, spot: Spot, query: Query) {
        let (program, is_deep) = (self.program, query.is_deep());
        if let Some((spot, query)) = spot.anywhere().zip(query.after_guess()) {
            return self.ask(from, spot, query);
        }
        let (site, is_downward) = match spot {
            Spot::Value(site) => (site, false),
            Spot::Subclasses(site) => (site, true),
            Spot::Passed(position, false) => {
                let values = self.values;
                return values
                    .holders(position)
                    .for_each(|(code, calls)| self.ask_once_reached(from, code, calls, query));
            }
            Spot::Exports(module) if is_deep => return self.open_exports(from, module, query),
            _ => return,
        };
        if let Some(class) = program.class_at(site) {
            self.open_class(from, class, query, is_downward);
        }
        if is_deep && program.node(site).whole != LocalId::NONE {
            let members = program[site.module].facts.members_of(site.node).iter().map(|member| member.node);
            self.ask_declared(from, site.module, members.chain([program.node(site).whole]), query);
        }
    }

    fn ask_declared(&mut self, from: Point, module: ModuleId, nodes: impl Iterator<Item = LocalId>, query: Query) {
        for node in nodes {
            let own = Ref::new(Referent::Node(node), &[], Usage::empty());
            declared_spots(self.program, module, &own, &mut |spot| self.ask(from, spot, query));
        }
    }

    fn open_class(&mut self, from: Point, class: ClassSite, query: Query, is_downward: bool) {
        let program = self.program;
        // A mixin's base, and what the fields and the iterator hold, flow to the instance node.
        self.ask(from, Spot::Value(class.site(program.class(class).instance)), query);
        for parent in program.lineage(class).skip(1).filter(|_| query.is_far()) {
            let inherited = self.inflows.find(Spot::Value(parent.site(program.class(parent).instance)));
            inherited.iter().flat_map(Known::flows).for_each(|flow| self.follow(flow, Which::All, query, Some(from)));
        }
        if let Demand::Open(opening, _) = query.demand {
            return self.edge(from, program.opening(class, opening, is_downward));
        }
        self.edge(from, program.opening(class, Opening::Methods, is_downward));
        self.edge(from, program.opening(class, Opening::Itself, is_downward));
        let Some(query) = query.after_guess() else { return };
        for class in program.lineage(class) {
            for method in program.methods(class).iter().filter(|it| !program[class.module].facts.is_private(it.node)) {
                self.ask(from, Spot::Value(class.site(method.node)), query);
            }
        }
    }

    fn open_exports(&mut self, from: Point, module: ModuleId, query: Query) {
        let (program, facts) = (self.program, &self.program[module].facts);
        let exports = facts.members_of(LocalId::INIT).iter().map(|export| export.node);
        self.ask_declared(from, module, exports.chain(facts.exports_object()), query);
        for target in program[module].module.star_targets() {
            for source in files_of(std::slice::from_ref(target)).filter_map(|file| program.module_of(file)) {
                self.ask(from, Spot::Exports(source), query);
            }
        }
    }
}
