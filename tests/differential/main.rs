//! Generates programs, changes one thing in each, and runs both versions under Node.js: a test that behaves
//! differently must be selected. The same programs serve to check the laws in `laws/`.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `DIFFERENTIAL_SEED` | The first seed. Each program has the next. |
//! | `DIFFERENTIAL_PROGRAMS` | How many programs are generated of each theme. |
//! | `DIFFERENTIAL_THEME` | The only [`Theme`] to generate, such as `Cycles`. |
//! | `DIFFERENTIAL_BATCH` | How many share a repository. |
//! | `DIFFERENTIAL_SHRINK` | How many misses are shrunk and printed as cases. |
//! | `DIFFERENTIAL_BINARY` | The absolute path of a ripple to test instead of the one that was built. |
//! | `DIFFERENTIAL_TREE` | A work tree whose TypeScript files are mutated to check the hashes. |
//! | `DIFFERENTIAL_MUTANTS` | How many such mutants are tried. |

mod batch;
mod check;
mod generate;
#[path = "../runners/installed.rs"]
mod installed;
mod laws;
mod node;
mod program;
#[cfg(unix)]
mod recorded;
mod shrink;
mod sittings;
#[path = "../support/mod.rs"]
mod support;
#[path = "../support/watching.rs"]
mod watching;

use std::ops::Range;
use std::str::FromStr;

use batch::Selected;
use check::Tally;
use generate::Theme;
use program::Change;
use support::{Case, Output};

fn setting<T: FromStr>(name: &str) -> Option<T> {
    let value = std::env::var(format!("DIFFERENTIAL_{name}")).ok()?;
    Some(value.parse().unwrap_or_else(|_| panic!("DIFFERENTIAL_{name} cannot be {value}")))
}

fn seeds(default_count: u64) -> Range<u64> {
    let first = setting("SEED").unwrap_or(0);
    first..first + setting("PROGRAMS").unwrap_or(default_count)
}

#[test]
fn every_test_that_behaves_differently_is_selected() {
    let mut tally = Tally::default();
    for theme in setting("THEME").map_or(Theme::ALL.to_vec(), |theme| vec![theme]) {
        let count = if theme == Theme::Plain { 330 } else { 44 };
        let part = check::check_seeds(theme, seeds(count), setting("BATCH").unwrap_or(100), batch::select);
        println!("\n{theme:?}\n{part}");
        for miss in part.misses.iter().take(setting("SHRINK").unwrap_or(1)) {
            match shrink::shrink(miss, batch::select) {
                Some(small) => println!("\n{}", shrink::as_case(&small)),
                None => println!("\nSeed {} misses {} only in its batch.", miss.program.seed, miss.test),
            }
        }
        tally = tally.merge(part);
    }
    println!("\nIn all\n{tally}");
    assert!(tally.misses.is_empty(), "a test that behaves differently was not selected");
    assert!(tally.changed_programs * 10 >= tally.programs, "too few changes show in a test to prove anything");
}

/// ripple's answer, as if it did not follow references from one module to the next.
fn select_direct_importers(changes: &[Change]) -> Vec<Selected> {
    let mut selected = batch::select(changes);
    for (tests, Change { base, head }) in selected.iter_mut().zip(changes) {
        tests.retain(|test| head.iter().any(|(path, text)| base[path] != *text && head[test].contains(path)));
    }
    selected
}

#[test]
fn a_selector_that_lacks_a_rule_is_caught_with_a_case_that_really_fails() {
    let programs: Vec<_> = (0..100).map(generate::plain).filter(|it| !it.is_compiled()).collect();
    let tally = check::check(&programs, select_direct_importers);
    let miss = tally.misses.first().expect("the harness saw nothing wrong");
    let small = shrink::shrink(miss, select_direct_importers).unwrap();
    let size = |program: &program::Program| program.sources.iter().map(|source| source.lines.len()).sum::<usize>();
    assert!(size(&small.program) * 2 < size(&miss.program));

    let case = Case::parse(&shrink::as_case(&small));
    case.check().unwrap();
    let repo = case.repo();
    let passes = || Output::of(repo.command("node").arg(&small.test)).status == Some(0);
    assert!(!passes(), "the head passes under Node.js's own loader");
    repo.git(&["checkout", "--quiet", "HEAD~1"]);
    assert!(passes(), "the base fails under Node.js's own loader");
}
