//! Records each program, changes it one to five times, and holds `--by execution` to what its tests then do.

use std::ops::Range;

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::json;

use crate::batch::{Batch, Selected, answer};
use crate::generate::{self, Theme};
use crate::node::{self, Behaviour};
use crate::program::{Change, Files};
use crate::{seeds, setting};

const MOST_CHANGES: usize = 5;
const SETTINGS: [(&str, &str); 2] = [
    (
        "package.json",
        r#"{ "name": "case", "type": "module", "scripts": { "test": "run-batch" }, "dependencies": { "kit": "1.0.0" } }"#,
    ),
    ("ripple.jsonc", r#"{ "tests": { "suites": { "all": { "files": ["**/*.test.js"], "script": "test" } } } }"#),
];

#[derive(Clone, Copy, PartialEq)]
enum Recorder {
    Real,
    ForgetsNested,
}

/// A program as it was recorded, and a later change. The base is the recorded version, or one on the way to the head.
struct History {
    seed: u64,
    recorded: Files,
    change: Change,
}

#[derive(Debug, Default)]
struct Tally {
    programs: usize,
    /// Test files: those that behave otherwise in the head, and those that each way selects.
    changed: usize,
    by_declaration: usize,
    by_execution: usize,
    misses: Vec<String>,
}

impl Tally {
    fn merge(mut self, other: Self) -> Self {
        self.programs += other.programs;
        self.changed += other.changed;
        self.by_declaration += other.by_declaration;
        self.by_execution += other.by_execution;
        self.misses.extend(other.misses);
        self
    }
}

fn history(theme: Theme, seed: u64, suffix: &str) -> History {
    let mut rng = Rng::with_seed(!seed);
    let mut steps = vec![generate::program(theme, seed)];
    for _ in 0..rng.usize(..MOST_CHANGES) {
        steps.push(generate::successor(steps.last().unwrap(), &mut rng));
    }
    let [first, base, last] = [0, rng.usize(..steps.len()), steps.len() - 1].map(|step| steps[step].render(suffix));
    History { seed, recorded: first.base, change: Change { base: base.base, head: last.head } }
}

/// Each history that parses, with what its tests do across its change, and from the recorded version to the head.
fn execute(histories: Vec<History>) -> Vec<(History, Behaviour, Behaviour)> {
    let since = |it: &History| Change { base: it.recorded.clone(), head: it.change.head.clone() };
    let changes: Vec<_> = histories.iter().flat_map(|it| [it.change.clone(), since(it)]).collect();
    let mut behaviours = node::execute(&changes).into_iter();
    let with_behaviour = |mut history: History| {
        let (mut change, since) = behaviours.next()?.zip(behaviours.next()?)?;
        // A real base is green. A test that was red already would stand in for one that shows the change.
        for (test, _) in change.extract_if(.., |_, it| it.base.throws) {
            for files in [&mut history.recorded, &mut history.change.base, &mut history.change.head] {
                files.remove(&test);
            }
        }
        Some((history, change, since))
    };
    histories.into_iter().filter_map(with_behaviour).collect()
}

/// What is selected for each history: by declaration, and by execution.
fn select(histories: &[&History], recorder: Recorder) -> [Vec<Selected>; 2] {
    let versions: Vec<_> = histories.iter().map(|it| [&it.recorded, &it.change.base, &it.change.head]).collect();
    let batch = Batch::of_versions(&SETTINGS, &versions);
    let placed = |(index, history): (usize, &&History)| -> Files {
        history.recorded.iter().map(|(path, text)| (path.clone(), Batch::placed(index, text))).collect()
    };
    let programs: Vec<Files> = node::run("compile.mjs", &Vec::from_iter(histories.iter().enumerate().map(placed)));
    let job = json!({ "programs": programs, "forgetsNested": recorder == Recorder::ForgetsNested });
    batch.repo.write("../batch.json", job.to_string());
    let runner = node::script_path("record.mjs");
    batch.repo.program(
        "../node_modules/.bin/run-batch",
        &format!("exec node --experimental-vm-modules --no-warnings '{}'", runner.display()),
    );

    batch.repo.git(&["checkout", "--quiet", "--force", "--detach", "main~2"]);
    let mut record = batch.ripple();
    record.args(["record", "--out", "../recording", "--json"]).env("BATCH", batch.repo.path("../batch.json"));
    assert_eq!(answer(&mut record)["notRecorded"], json!([]));
    batch.repo.git(&["symbolic-ref", "HEAD", "refs/heads/main"]);
    [&["affected"][..], &["affected", "--by", "execution", "--recording", "../recording"]]
        .map(|args| batch.split(&batch.ask(args)))
}

fn check(theme: Theme, seeds: &[u64], recorder: Recorder) -> Tally {
    let runs = execute(seeds.iter().map(|&seed| history(theme, seed, &format!("_{seed}"))).collect());
    let [by_declaration, by_execution] = select(&Vec::from_iter(runs.iter().map(|run| &run.0)), recorder);
    let mut tally = Tally { programs: runs.len(), ..Tally::default() };
    tally.by_declaration = by_declaration.iter().map(Selected::len).sum();
    for ((history, change, since), selected) in runs.iter().zip(by_execution) {
        // A test that is back to what it did when it was recorded passed then.
        let is_as_recorded = |test: &String| since[test].base == since[test].head && !since[test].head.throws;
        let changed: Vec<_> = change.iter().filter(|(test, it)| it.base != it.head && !is_as_recorded(test)).collect();
        tally.changed += changed.len();
        tally.by_execution += selected.len();
        // One failing test is enough to show a load that throws.
        let fails_to_load = |test: &String| change[test].head.load_throws;
        let shows_load = selected.iter().any(fails_to_load);
        let missed = changed.iter().find(|(test, _)| !(selected.contains(*test) || fails_to_load(test) && shows_load));
        if let Some((test, _)) = missed {
            let History { seed, recorded, change } = history;
            let versions = json!({ "recorded": recorded, "base": change.base, "head": change.head });
            tally.misses.push(format!("{theme:?} {seed} misses {test}: {versions}"));
        }
    }
    tally
}

fn check_seeds(theme: Theme, seeds: Range<u64>, recorder: Recorder) -> Tally {
    let seeds: Vec<_> = seeds.collect();
    let batches = seeds.par_chunks(setting("BATCH").unwrap_or(50));
    batches.map(|seeds| check(theme, seeds, recorder)).reduce(Tally::default, Tally::merge)
}

#[test]
fn no_test_that_behaves_differently_is_cleared_by_a_recording() {
    let themes = setting("THEME").map_or(Theme::ALL.to_vec(), |theme| vec![theme]);
    let parts = themes.into_par_iter().map(|theme| check_seeds(theme, seeds(25), Recorder::Real));
    let Tally { programs, changed, by_declaration, by_execution, misses } = parts.reduce(Tally::default, Tally::merge);
    println!("{programs} programs ran; {changed} test files changed their behaviour");
    println!("{by_declaration} were selected by declaration, and {by_execution} by execution");
    assert!(misses.is_empty(), "{} programs had a miss:\n{}", misses.len(), misses.join("\n"));
    assert!(by_execution < by_declaration, "the recordings cleared nothing, which proves nothing");
}

#[test]
fn a_recorder_that_forgets_nested_functions_is_caught() {
    let is_caught = |first| !check_seeds(Theme::Plain, first..first + 100, Recorder::ForgetsNested).misses.is_empty();
    println!(
        "caught from seed {} on",
        (0..2000).step_by(100).find(|&first| is_caught(first)).expect("it was not caught")
    );
}
