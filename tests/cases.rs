//! Runs each case in `fixtures/` as a test of its own, named `folder::file`.

mod support;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};

use support::Case;

fn main() -> ExitCode {
    let folders = entries(&Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).filter(|path| path.is_dir());
    let files = folders.flat_map(|folder| entries(&folder));
    let trials: Vec<_> = files.filter(|file| file.extension().is_some_and(|it| it == "case")).map(trial).collect();
    assert!(!trials.is_empty(), "fixtures/ holds no cases");
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(file: PathBuf) -> Trial {
    let stem = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    let name = format!("{}::{}", stem(file.parent().unwrap()), stem(&file));
    Trial::test(name, move || Ok(Case::parse(&fs::read_to_string(file)?).check()?))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths.into_iter()
}
