//! Joins the journal of a run, its outcome and the commit into a recording.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::Result;
use fixedbitset::FixedBitSet;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::journal::{How, Journal, Notes, Script};
use super::positions::{Mapping, Source};
use super::source_maps::{self, Origins, Text};
use crate::basics::path;
use crate::execute::step::Action;
use crate::execute::{Agenda, Outcome};
use crate::modules::Modules;
use crate::recording::{Flaw, RecordedFile, RecordedTest, Recording};
use crate::snapshot::FileId;
use crate::suites::TestId;
use crate::syntax::Dialect;

/// A run that has ended.
pub(crate) struct Attempt<'a> {
    pub commit: String,
    pub modules: &'a Modules,
    pub work_dir: &'a Path,
    pub agenda: &'a Agenda,
    pub outcomes: &'a [Option<Outcome>],
    /// The names that `--suite` gave.
    pub asked: &'a [String],
    /// Files of the commit were otherwise on disk.
    pub is_altered: bool,
}

/// The files that a script came from. One without a mapping counts as executed whole.
struct Traced {
    sources: Vec<(FileId, Option<Mapping>)>,
    is_unmapped: bool,
}

/// What one test did, by path.
#[derive(Default)]
struct Draft {
    test: RecordedTest,
    loaded: BTreeMap<String, FixedBitSet>,
    /// What it read, listed and sought.
    used: [BTreeSet<String>; 3],
    unmapped: BTreeSet<String>,
}

struct Assembly<'a> {
    attempt: &'a Attempt<'a>,
    sources: FxHashMap<FileId, Source>,
}

/// Gives the scripts that could not be mapped, too.
pub(super) fn assemble(attempt: &Attempt<'_>, journal: Journal) -> Result<(Recording, BTreeSet<String>)> {
    let generated: Vec<_> = (journal.scripts.par_iter())
        .map(|(key, script)| {
            let text = Text::new(&script.text);
            (key, script, source_maps::origins(script, &text), text)
        })
        .collect();
    let of_scripts = generated
        .iter()
        .flat_map(|(_, script, origins, _)| origins.iter().flat_map(|it| &it.sources).chain([&script.path]));
    let loaded = journal.tests.values().flat_map(|notes| &notes.used).filter(|it| it.1 == How::Loaded).map(|it| &it.0);
    let files: BTreeSet<_> = of_scripts.chain(loaded).filter_map(|at| attempt.file(at)).collect();
    let source =
        |file| Ok((file, Source::new(&attempt.modules.snapshot().read(file)?, &attempt.modules.layers(file)?)));
    let assembly = Assembly { attempt, sources: files.into_par_iter().map(source).collect::<Result<_>>()? };
    let traced: FxHashMap<_, _> = (generated.into_par_iter())
        .map(|(key, script, origins, text)| (key.as_str(), assembly.trace(script, origins, &text)))
        .collect();

    let started = attempt.started_tests();
    let notes = journal.tests.par_iter().filter(|(_, notes)| !notes.runs.is_empty());
    let drafts = notes.filter_map(|(at, notes)| {
        let test = *started.get(&attempt.inside(&dunce::canonicalize(at).ok()?)?)?;
        Some(assembly.draft(test, notes, &journal, &traced))
    });
    let mut drafts: Vec<_> = drafts.collect();
    drafts.sort_by(|a, b| a.test.path.cmp(&b.test.path));
    // One that ran under two names has two drafts, and each is cut short.
    drafts.dedup_by(|a, b| a.test.path == b.test.path);
    attempt.doubt_unexplained_failures(&mut drafts);
    let unmapped = drafts.iter().flat_map(|it| &it.unmapped).cloned().collect();
    Ok((assembly.number(drafts), unmapped))
}

impl Attempt<'_> {
    /// The repository's path for one on disk.
    fn inside(&self, at: &Path) -> Option<String> {
        at.strip_prefix(self.work_dir).ok().map(path::of_relative)
    }

    fn file(&self, at: &Path) -> Option<FileId> {
        self.modules.snapshot().find(&self.inside(at)?)
    }

    /// The tests by the file that a runner was given, which may be a built one.
    fn started_tests(&self) -> FxHashMap<String, TestId> {
        let pairs = self.agenda.steps().flat_map(|step| {
            let on_disk = if let Action::Runner { paths, .. } = &step.action { paths } else { &step.files };
            on_disk.iter().zip(&step.files)
        });
        pairs.filter_map(|(at, test)| Some((at.clone(), self.modules.project.find_test(test)?))).collect()
    }

    /// A runner may fail for what a test did after its verdict, such as to leave a promise that rejects.
    fn doubt_unexplained_failures(&self, drafts: &mut [Draft]) {
        for (step, outcome) in self.agenda.steps().zip(self.outcomes) {
            let own = step.files.iter().filter_map(|file| drafts.binary_search_by_key(&file, |it| &it.test.path).ok());
            let own: Vec<_> = own.collect();
            let is_explained = own.iter().any(|&it| drafts[it].test.flaws.contains(&Flaw::Failed));
            if outcome.as_ref().is_none_or(|outcome| outcome.status != 0) && !is_explained {
                own.into_iter().for_each(|it| drafts[it].test.flaws.push(Flaw::CutShort));
            }
        }
    }
}

impl Assembly<'_> {
    fn trace(&self, script: &Script, origins: Option<Origins>, generated: &Text) -> Traced {
        let own = self.attempt.file(&script.path);
        if let Some((file, source)) = own.map(|file| (file, &self.sources[&file])) {
            let copy = source_maps::place_of(&source.text, &script.text)
                .and_then(|at| Mapping::of_copy(source, generated, at));
            // Data and markup need no mapping, and neither does a script without functions.
            if copy.is_some() || source.functions.is_empty() {
                return Traced { sources: vec![(file, copy)], is_unmapped: false };
            }
        }
        let (mut sources, Origins { sources: paths, tokens }) = (Vec::new(), origins.unwrap_or_default());
        let mut by_source: Vec<Vec<_>> = paths.iter().map(|_| Vec::new()).collect();
        tokens.iter().for_each(|token| by_source.get_mut(token.source).into_iter().for_each(|it| it.push(token)));
        for (file, tokens) in
            paths.iter().zip(by_source).filter_map(|(at, tokens)| Some((self.attempt.file(at)?, tokens)))
        {
            sources.push((file, Mapping::of_tokens(&self.sources[&file], generated, tokens.into_iter())));
        }
        // A source that the map does not fit counts as executed whole. What a plugin makes up counts by the plugin's inputs.
        let is_unmapped = sources.is_empty() && !script.path.to_string_lossy().contains('\0');
        sources.extend(own.filter(|own| sources.iter().all(|(file, _)| file != own)).map(|own| (own, None)));
        Traced { sources, is_unmapped }
    }

    fn draft(&self, test: TestId, notes: &Notes, journal: &Journal, traced: &FxHashMap<&str, Traced>) -> Draft {
        let (modules, project) = (self.attempt.modules, &self.attempt.modules.project);
        let (mut draft, mut is_unmapped) = (Draft::default(), false);
        let mut load = |file: FileId, executed: Option<FixedBitSet>| {
            let executed = executed.unwrap_or_else(|| (0..self.sources[&file].functions.len()).collect());
            draft.loaded.entry(modules.path(file).to_owned()).or_default().union_with(&executed);
        };
        for (key, ranges) in &notes.ran {
            let traced = traced.get(key.as_str());
            if traced.is_none_or(|it| it.is_unmapped) {
                is_unmapped = true;
                draft.unmapped.extend(journal.scripts.get(key).and_then(|it| self.attempt.inside(&it.path)));
            }
            for (file, mapping) in traced.iter().flat_map(|it| &it.sources) {
                load(*file, mapping.as_ref().map(|it| it.executed(&self.sources[file], ranges)));
            }
        }
        for (at, how, is_old) in &notes.used {
            let Some(at) = self.attempt.inside(at).map(|at| project.real_path(&at).into_owned()) else { continue };
            let file = modules.snapshot().find(&at);
            // A script that is not in the commit was built from sources that are not known.
            if file.is_none() && Dialect::of_path(&at).is_some() && (*is_old || *how == How::Loaded) {
                is_unmapped = true;
                draft.unmapped.insert(at.clone());
            }
            match how {
                How::Loaded if project.is_setting(&at) => {}
                How::Loaded => {
                    file.into_iter().filter(|it| self.sources.contains_key(it)).for_each(|file| load(file, None))
                }
                How::Read => _ = draft.used[0].insert(at),
                How::Listed => _ = draft.used[1].insert(at),
                How::Sought => _ = draft.used[2].insert(at),
            }
        }
        let suites = project.suites_of(&project[test]).filter(|suite| suite.runs_under(self.attempt.asked));
        let suites: Vec<_> = suites.map(|suite| suite.title.clone()).collect();
        let has_ended = |parts: &[String]| parts.iter().all(|id| journal.ended.contains(id));
        let flaws = [
            (Flaw::Failed, notes.verdicts.contains(&false)),
            (
                Flaw::CutShort,
                !has_ended(&notes.runs) || notes.runs.len() < suites.len() || notes.verdicts.len() < notes.runs.len(),
            ),
            (Flaw::Unfollowed, !has_ended(&notes.children)),
            (Flaw::Unmapped, is_unmapped),
            (Flaw::Altered, self.attempt.is_altered),
        ];
        let flaws = flaws.into_iter().filter(|(_, has)| *has).map(|(flaw, _)| flaw).chain(notes.flaws.iter().copied());
        let (path, milliseconds) = (project.test_path(test).to_owned(), notes.milliseconds);
        Draft {
            test: RecordedTest { path, suites, milliseconds, flaws: flaws.collect(), ..RecordedTest::default() },
            ..draft
        }
    }

    /// Gives each path and each way to execute a file its number.
    fn number(&self, drafts: Vec<Draft>) -> Recording {
        let paths: BTreeSet<_> =
            drafts.iter().flat_map(|it| it.loaded.keys().chain(it.used.iter().flatten())).collect();
        let file = |at: &String| {
            let source = self.attempt.modules.snapshot().find(at).and_then(|file| self.sources.get(&file));
            let functions = source.iter().flat_map(|it| &it.functions).map(|it| it.parameters).collect();
            RecordedFile { path: at.clone(), functions, executions: Vec::new() }
        };
        let files = paths.into_iter().map(file).collect();
        let mut recording = Recording { commit: self.attempt.commit.clone(), files, tests: Vec::new() };
        for Draft { mut test, loaded, used, .. } in drafts {
            [test.read, test.listed, test.sought] =
                used.map(|paths| paths.iter().filter_map(|at| recording.file(at)).collect());
            for (index, executed) in
                loaded.iter().filter_map(|(at, it)| Some((recording.file(at)?, it))).collect::<Vec<_>>()
            {
                let file = &mut recording.files[index as usize];
                let mut bits = vec![0; file.functions.len().div_ceil(8)];
                executed.ones().for_each(|function| bits[function / 8] |= 1 << (function % 8));
                let way = file.executions.iter().position(|it| *it == bits).unwrap_or(file.executions.len());
                file.executions.extend((way == file.executions.len()).then_some(bits));
                test.loaded.push((index, way as u32));
            }
            test.flaws.sort_unstable();
            test.flaws.dedup();
            recording.tests.push(test);
        }
        recording
    }
}
