//! Shares the selected tests out among the fragments that account for them.
//!
//! Invariant: every selected test lands on a fragment. Where the cause has no changed line, it lands on all
//! that can be behind it.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{ChangedFile, Fragment, Kind, Status};
use crate::basics::sides::Side;
use crate::diff::{Cause, CauseKind, Difference};
use crate::pipeline::Analysis;
use crate::scope::Reason;
use crate::suites::TestSet;

#[derive(Clone, Default)]
pub(crate) struct Coverage {
    pub tests: TestSet,
    /// The rules that add tests beyond those that reach it, by their place in the scope's `rules`.
    pub reasons: BTreeSet<usize>,
    /// False for types, comments and files that no code is known to read.
    pub changes_code: bool,
}

impl Coverage {
    pub(super) fn add(&mut self, other: &Self) {
        self.tests.add_all(&other.tests);
        self.reasons.extend(&other.reasons);
        self.changes_code |= other.changes_code;
    }
}

struct Places<'a> {
    analysis: &'a Analysis<'a>,
    files: &'a [ChangedFile],
    fragments: &'a [Fragment],
    /// Each changed file's fragments, under both of its paths.
    by_path: FxHashMap<&'a str, Range<usize>>,
}

pub(super) fn attach(analysis: &Analysis<'_>, files: &[ChangedFile], fragments: &[Fragment]) -> Vec<Coverage> {
    let mut places = Places { analysis, files, fragments, by_path: FxHashMap::default() };
    for (index, fragment) in fragments.iter().enumerate() {
        for path in files[fragment.file].paths() {
            places.by_path.entry(path).or_insert(index..index).end = index + 1;
        }
    }
    let scope = &analysis.scope;
    let (mut coverage, mut unplaced) = (vec![Coverage::default(); fragments.len()], scope.tests.clone());
    let mut give = |to: Vec<usize>, tests: &TestSet, rule: Option<usize>| {
        let tests = tests.common_with(&scope.tests);
        unplaced.remove_all(&tests);
        let share = Coverage { tests, reasons: rule.into_iter().collect(), changes_code: rule.is_none() };
        to.into_iter().for_each(|fragment| coverage[fragment].add(&share));
    };
    for (cause, tests) in analysis.diff.causes.iter().zip(&analysis.selection.by_cause) {
        give(places.of_cause(cause), tests, None);
    }
    for (index, (tests, reason)) in scope.rules(&analysis.head().project).iter().enumerate() {
        give(places.of_rule(tests, reason), tests, Some(index));
    }
    coverage.iter_mut().for_each(|it| it.tests.add_all(&unplaced));
    coverage
}

impl Places<'_> {
    fn in_file(&self, path: &str) -> Range<usize> {
        self.by_path.get(path).cloned().unwrap_or_default()
    }

    fn in_files(&self, holds: impl Fn(&ChangedFile) -> bool) -> Vec<usize> {
        self.files.iter().filter(|file| holds(file)).flat_map(|file| self.in_file(&file.path)).collect()
    }

    fn of_cause(&self, cause: &Cause) -> Vec<usize> {
        let own = self.in_file(&cause.path);
        let overlaps = |&index: &usize| {
            Side::BOTH.into_iter().any(|side| {
                let lines = &self.fragments[index].lines[side];
                !lines.is_empty()
                    && cause.lines[side].iter().any(|&(first, last)| lines.start < last && first <= lines.end)
            })
        };
        let is_import = |&index: &usize| self.fragments[index].is_import(&self.files[self.fragments[index].file]);
        let is_moved = |&index: &usize| self.files[self.fragments[index].file].status() == Status::Renamed;
        match cause.kind {
            CauseKind::Package => self.first_of([&|| self.in_files(|file| self.is_about_packages(file))]),
            CauseKind::Settings => self.first_of([&|| self.in_files(|file| self.is_setting(file))]),
            CauseKind::File => self.first_of([&|| own.clone().collect()]),
            // Where no changed line is in it, an import changed, or what one resolves to.
            _ => self.first_of([
                &|| {
                    own.clone().filter(|&index| cause.is_instance && self.is_in_instance(index, &cause.label)).collect()
                },
                &|| own.clone().filter(overlaps).collect(),
                &|| own.clone().filter(|it| is_import(it) || is_moved(it)).collect(),
                &|| own.clone().collect(),
                &|| self.in_files(|file| file.status() != Status::Modified || self.is_setting(file)),
            ]),
        }
    }

    /// A constructor and the fields are one declaration, which may have methods between its parts.
    fn is_in_instance(&self, index: usize, label: &str) -> bool {
        let Some((class, _)) = label.rsplit_once('.') else { return false };
        self.fragments[index].each_element().any(|(side, index_in_outline)| {
            let outline = &self.files[self.fragments[index].file].outlines[side];
            let element = &outline.elements[index_in_outline];
            (element.kind == Kind::Field || element.name == "constructor")
                && element.parent.is_some_and(|parent| outline.label(parent) == class)
        })
    }

    fn of_rule(&self, tests: &TestSet, reason: &Reason) -> Vec<usize> {
        let named = match reason {
            Reason::Strict(_, paths) => &paths[..],
            Reason::Input(_, Difference::File(path) | Difference::Declared { manifest: path }) => {
                std::slice::from_ref(path)
            }
            _ => &[],
        };
        let names = |file: &ChangedFile| file.paths().any(|path| named.iter().any(|it| it == path));
        let own_files = || tests.iter().map(|test| self.by_path.get(self.analysis.test_path(test)).cloned());
        self.first_of([
            &|| reason.path().iter().flat_map(|path| self.in_file(path)).collect(),
            &|| self.in_files(names),
            &|| self.in_files(|file| self.is_about_packages(file) || self.is_setting(file)),
            &|| own_files().collect::<Option<Vec<_>>>().into_iter().flatten().flatten().collect(),
        ])
    }

    /// The first choice that has any fragments, else all.
    fn first_of<const N: usize>(&self, choices: [&dyn Fn() -> Vec<usize>; N]) -> Vec<usize> {
        let found = choices.into_iter().map(|choice| choice()).find(|fragments| !fragments.is_empty());
        found.unwrap_or_else(|| (0..self.fragments.len()).collect())
    }

    fn is_about_packages(&self, file: &ChangedFile) -> bool {
        file.paths().any(|path| self.analysis.versions.packages.claims(path))
    }

    fn is_setting(&self, file: &ChangedFile) -> bool {
        let modules = self.analysis.versions.modules;
        file.paths().any(|path| modules.head.project.is_setting(path) || modules.base.project.is_setting(path))
    }
}
