//! Any edit that changes what the TypeScript compiler emits is a change to ripple.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::json;

use crate::batch::Batch;
use crate::program::{Change, Files};
use crate::support::Output;
use crate::{node, setting};

const MUTANTS_IN_BATCH: usize = 250;
/// In a longer file a mutant only takes longer to compile.
const LONGEST_SOURCE: usize = 20_000;

#[derive(Deserialize)]
struct Mutant {
    path: String,
    base: String,
    head: String,
    /// The line before and after.
    edit: String,
}

impl Mutant {
    fn module(&self) -> &'static str {
        if self.path.ends_with(".tsx") { "module.tsx" } else { "module.ts" }
    }

    fn change(&self) -> Change {
        let test = format!("import * as all from './{}';\ntest('uses', () => use(all));\n", self.module());
        let files =
            |text: &str| Files::from([(self.module().into(), text.into()), ("use.test.js".into(), test.clone())]);
        Change { base: files(&self.base), head: files(&self.head) }
    }
}

/// The TypeScript files of the tree that the environment names, or else a sample of dense syntax.
fn sources() -> Vec<(String, String)> {
    let Some(tree) = setting::<PathBuf>("TREE") else {
        return vec![("syntax.tsx".into(), include_str!("../../../fixtures/generated/syntax.tsx").into())];
    };
    let listed =
        Output::of(Command::new("git").args(["ls-files", "-z", "*.ts", "*.tsx", ":!*.d.ts"]).current_dir(&tree));
    let read = |path: &str| Some((path.to_owned(), fs::read_to_string(Path::new(&tree).join(path)).ok()?));
    listed.stdout.split('\0').filter_map(read).filter(|(_, text)| text.len() <= LONGEST_SOURCE).collect()
}

/// The mutants for which ripple neither lists a declaration nor selects the test.
fn unnoticed<'m>(mutants: &[&'m Mutant]) -> Vec<&'m Mutant> {
    let batch = Batch::of(&mutants.iter().map(|it| it.change()).collect::<Vec<_>>());
    let affected = batch.ask(&["affected", "--no-cache"]);
    let declarations = affected["changedDeclarations"].as_array().unwrap();
    let is_listed =
        |index, mutant: &Mutant| declarations.iter().any(|it| it["path"] == Batch::path(index, mutant.module()));
    let rest = mutants.iter().zip(batch.split(&affected)).enumerate().filter(|(index, (it, _))| !is_listed(*index, it));
    let rest = rest.map(|(_, (mutant, tests))| (*mutant, tests));
    if affected["select"] == true || mutants.len() == 1 {
        return rest.filter(|(_, tests)| tests.is_empty()).map(|(mutant, _)| mutant).collect();
    }
    // One of them ran everything, which says nothing of the others.
    rest.flat_map(|(mutant, _)| unnoticed(&[mutant])).collect()
}

#[test]
fn a_change_of_emitted_javascript_is_noticed() {
    let (sources, count) = (sources(), setting("MUTANTS").unwrap_or(MUTANTS_IN_BATCH));
    assert!(!sources.is_empty(), "git lists no TypeScript files in DIFFERENTIAL_TREE");
    let check = |batch: usize| {
        let mut rng = fastrand::Rng::with_seed(setting("SEED").unwrap_or(0) + batch as u64);
        let files = rng.choose_multiple(&sources, MUTANTS_IN_BATCH / 10);
        let dice: Vec<_> = (0..MUTANTS_IN_BATCH).map(|_| [(); 3].map(|()| rng.u32(..))).collect();
        let mutants: Vec<Mutant> = node::run("mutants.mjs", &json!({ "files": files, "dice": dice }));
        let unnoticed = unnoticed(&mutants.iter().collect::<Vec<_>>());
        (mutants.len(), unnoticed.iter().map(|it| format!("{}\n{}", it.path, it.edit)).collect::<Vec<_>>())
    };
    let (counts, unnoticed): (Vec<_>, Vec<_>) =
        (0..count.div_ceil(MUTANTS_IN_BATCH)).into_par_iter().map(check).unzip();
    let (changed, unnoticed) = (counts.iter().sum::<usize>(), unnoticed.concat());
    println!("{count} edits, of which {changed} parse and change the emitted code; {} went unnoticed", unnoticed.len());
    assert!(unnoticed.is_empty(), "{}", unnoticed.join("\n"));
    assert!(changed * 10 >= count, "too few edits changed anything");
}
