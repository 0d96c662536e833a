//! Edits, undoes and runs generated programs at random, with `ripple watch` going and `run --skip-passed` in between.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use fastrand::Rng;
use rayon::prelude::*;
use serde_json::{Value, json};

use crate::batch::{Batch, MANIFEST, answer};
use crate::generate::{self, Theme};
use crate::program::{Change, Files};
use crate::support::Output;
use crate::watching::Watching;
use crate::{node, seeds, setting};

const VERSIONS: usize = 4;
const PROGRAMS_OF_SITTING: usize = 2;
const STEPS: usize = 6;

type Tests = BTreeSet<String>;

/// One version of a program. A test fails if it does not do what it did in the first.
struct Version {
    files: Files,
    failing: Tests,
}

fn versions(theme: Theme, seed: u64, place: usize) -> Vec<Version> {
    let (mut rng, suffix) = (Rng::with_seed(!seed), format!("_{seed}"));
    let next = |last: &_| Some(generate::successor(last, &mut rng));
    let steps: Vec<_> = std::iter::successors(Some(generate::program(theme, seed)), next).take(VERSIONS).collect();
    let first = steps[0].render(&suffix).base;
    let heads = [first.clone()].into_iter().chain(steps.iter().map(|it| it.render(&suffix).head));
    let changes: Vec<_> = heads.map(|head| Change { base: first.clone(), head }).collect();
    let version = |(behaviour, change): (Option<node::Behaviour>, Change)| {
        let failing = behaviour?.into_iter().filter(|(_, it)| it.head.throws || it.head != it.base);
        Some(Version { files: change.head, failing: failing.map(|(test, _)| Batch::path(place, &test)).collect() })
    };
    node::execute(&changes).into_iter().zip(changes).filter_map(version).collect()
}

fn strings(list: &Value) -> Tests {
    list.as_array().into_iter().flatten().map(|it| it.as_str().unwrap().to_owned()).collect()
}

struct Sitting {
    batch: Batch,
    programs: Vec<Vec<Version>>,
    /// The version of each program that is on disk.
    current: Vec<usize>,
}

impl Sitting {
    /// Node.js's own runner starts each file, which ends at once with the verdict that is known for it.
    fn ripple(&self) -> Command {
        let mut command = self.batch.ripple();
        command.env("NODE_OPTIONS", format!("--import={}", node::script_path("verdict.mjs").display()));
        command.env("FAILING", self.batch.repo.path("../failing.json")).stdin(Stdio::null());
        command
    }

    fn failing(&self) -> Tests {
        self.programs.iter().zip(&self.current).flat_map(|(versions, &it)| versions[it].failing.clone()).collect()
    }

    fn write(&self) {
        self.batch.repo.write("../failing.json", json!(self.failing()).to_string());
        for (place, (versions, &current)) in self.programs.iter().zip(&self.current).enumerate() {
            for (path, text) in versions[current].files.iter().filter(|(path, _)| !path.starts_with("node_modules/")) {
                let (path, text) = (Batch::path(place, path), Batch::placed(place, text));
                if std::fs::read_to_string(self.batch.repo.path(&path)).unwrap() != text {
                    self.batch.repo.write(&path, text);
                }
            }
        }
    }

    /// A commit of the working tree that neither the index nor any branch knows of.
    fn commit_aside(&self) -> String {
        let mut shell = self.batch.repo.command("sh");
        shell.args(["-c", "git add --all && git commit-tree -m aside $(git write-tree)"]);
        Output::of(shell.env("GIT_INDEX_FILE", self.batch.repo.path("../index"))).stdout.trim().to_owned()
    }
}

/// Gives how many test files were skipped.
fn sit(theme: Theme, seeds: &[u64]) -> usize {
    let programs = seeds.iter().enumerate().map(|(place, &seed)| versions(theme, seed, place));
    let programs: Vec<_> = programs.take_while(|versions| !versions.is_empty()).collect();
    if programs.is_empty() {
        return 0;
    }
    let first: Vec<_> = programs.iter().map(|versions| [&versions[0].files]).collect();
    let batch = Batch::of_versions(&[("package.json", MANIFEST)], &first);
    batch.repo.git(&["reset", "--quiet", "--hard"]);
    let mut sitting = Sitting { batch, current: vec![0; programs.len()], programs };
    let (mut rng, context) = (Rng::with_seed(seeds[0]), format!("{theme:?} {seeds:?}"));
    let watching = Watching::start(sitting.ripple().stderr(Stdio::null()), &[]);
    watching.round();
    let (mut before, mut still_failing, mut skipped) = (sitting.commit_aside(), Tests::new(), 0);
    for _ in 0..STEPS {
        let place = rng.usize(..sitting.programs.len());
        let (versions, old) = (&sitting.programs[place], sitting.current[place]);
        let new = rng.usize(..versions.len());
        if versions[new].files == versions[old].files {
            continue;
        }
        sitting.current[place] = new;
        let round = watching.after(&sitting.batch.repo, || sitting.write());
        let now = sitting.commit_aside();
        let fresh =
            answer(sitting.ripple().args(["affected", "--json", "--no-cache", "--base", &before, "--head", &now]));
        assert_eq!(round["selected"]["affected"], fresh, "{context}");
        assert_eq!(strings(&round["selected"]["tests"]), &strings(&fresh["tests"]) | &still_failing, "{context}");
        let ran: Tests =
            round["finished"]["runs"].as_array().unwrap().iter().flat_map(|it| strings(&it["files"])).collect();
        (before, still_failing) = (now, &ran & &sitting.failing());
        assert_eq!(strings(&round["idle"]["failing"]), still_failing, "{context}");

        let run: Value =
            serde_json::from_str(&Output::of(sitting.ripple().args(["run", "--skip-passed", "--json"])).stdout)
                .unwrap();
        for test in run["passedBefore"].as_array().into_iter().flatten() {
            assert!(!sitting.failing().contains(test["file"].as_str().unwrap()), "{context} skips {test}");
            skipped += 1;
        }
    }
    skipped
}

#[test]
fn watch_answers_as_affected_does_and_no_failing_test_is_skipped() {
    let themes = setting("THEME").map_or(Theme::ALL.to_vec(), |theme| vec![theme]);
    let seeds: Vec<_> = seeds(PROGRAMS_OF_SITTING as u64).collect();
    let sittings: Vec<_> =
        themes.iter().flat_map(|&theme| seeds.chunks(PROGRAMS_OF_SITTING).map(move |it| (theme, it))).collect();
    let skipped: usize = sittings.par_iter().map(|&(theme, seeds)| sit(theme, seeds)).sum();
    println!("{} sittings skipped {skipped} test files", sittings.len());
    assert!(skipped > 0, "nothing was skipped, which proves nothing");
}
