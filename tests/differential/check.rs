//! Holds a selector to what the tests of generated programs really do.

use std::ops::Range;

use rayon::prelude::*;

use crate::batch::Selected;
use crate::generate::{self, Mutation, Theme};
use crate::node::{self, Behaviour};
use crate::program::{Change, Program, render_all};

pub type Selector = fn(&[Change]) -> Vec<Selected>;

/// A test that passes in the base, behaves otherwise in the head, and was not selected.
pub struct Miss {
    pub program: Program,
    pub test: String,
    pub behaviour: Behaviour,
}

#[derive(Default)]
pub struct Tally {
    /// Those that parse in both versions.
    pub programs: usize,
    pub changed_programs: usize,
    tests: usize,
    changed_tests: usize,
    selected_tests: usize,
    /// At most one for each program.
    pub misses: Vec<Miss>,
}

pub fn check_seeds(theme: Theme, seeds: Range<u64>, batch_size: usize, selector: Selector) -> Tally {
    // ripple takes shortcuts where all changes are of one sort, which a mixed batch would never try.
    let mut seeds: Vec<_> = seeds.collect();
    seeds.sort_by_key(|&seed| Mutation::of(seed));
    let sorts = seeds.chunk_by(|&a, &b| Mutation::of(a) == Mutation::of(b));
    let batches: Vec<_> = sorts.flat_map(|sort| sort.chunks(batch_size)).collect();
    let programs =
        batches.par_iter().map(|seeds| seeds.iter().map(|&seed| generate::program(theme, seed)).collect::<Vec<_>>());
    programs.map(|programs| check(&programs, selector)).reduce(Tally::default, Tally::merge)
}

pub fn check(programs: &[Program], selector: Selector) -> Tally {
    let changes = render_all(programs);
    let behaviours = node::execute(&changes);
    let runs = programs.iter().zip(behaviours).zip(changes);
    let (runs, changes): (Vec<_>, Vec<_>) = runs
        .filter_map(|((program, behaviour), mut change)| {
            let mut behaviour = behaviour?;
            // A real base is green. A test that was red already would stand in for one that shows the change.
            for (test, _) in behaviour.extract_if(.., |_, it| it.base.throws) {
                change.base.remove(&test);
                change.head.remove(&test);
            }
            Some(((program, behaviour), change))
        })
        .unzip();
    let mut tally = Tally { programs: runs.len(), ..Tally::default() };
    for ((program, behaviour), selected) in runs.into_iter().zip(selector(&changes)) {
        let changed: Vec<_> = behaviour.iter().filter(|(_, it)| it.base != it.head).collect();
        tally.changed_programs += usize::from(!changed.is_empty());
        tally.tests += behaviour.len();
        tally.changed_tests += changed.len();
        tally.selected_tests += selected.len();
        // One failing test is enough to show a load that throws.
        let fails_to_load = |test: &String| behaviour[test].head.load_throws;
        let shows_load = selected.iter().any(fails_to_load);
        let missed = changed.iter().find(|(test, _)| !(selected.contains(*test) || fails_to_load(test) && shows_load));
        if let Some(test) = missed.map(|(test, _)| (*test).clone()) {
            tally.misses.push(Miss { program: program.clone(), test, behaviour });
        }
    }
    tally
}

impl Tally {
    pub fn merge(mut self, other: Self) -> Self {
        self.programs += other.programs;
        self.changed_programs += other.changed_programs;
        self.tests += other.tests;
        self.changed_tests += other.changed_tests;
        self.selected_tests += other.selected_tests;
        self.misses.extend(other.misses);
        self
    }
}

impl std::fmt::Display for Tally {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { programs, changed_programs, tests, changed_tests, selected_tests, misses } = self;
        writeln!(f, "{programs} programs ran; {changed_programs} changed their behaviour")?;
        writeln!(f, "{tests} test files ran; {changed_tests} changed their behaviour; {selected_tests} were selected")?;
        let seeds: Vec<_> = misses.iter().map(|miss| miss.program.seed).collect();
        write!(f, "{} programs had a miss: {seeds:?}", seeds.len())
    }
}
