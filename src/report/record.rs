//! Words what a recording holds, why one cannot be used, and what it shows the analysis to lack.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::Serialize;

use super::run::Run;
use super::{STRONG, count, print_notices, printable, tell};
use crate::basics::error::problem;
use crate::execute::Agenda;
use crate::observed::{Gap, Verdict};
use crate::project::Project;
use crate::recording::{Fault, Flaw, Recording, Recordings};
use crate::scope::Use;

/// How many missing links are listed for people. `--json` has them all.
const MOST_LINKS: usize = 20;

/// The answer of `ripple record`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Recorded {
    #[serde(flatten)]
    pub run: Run,
    out: String,
    #[serde(flatten)]
    contents: Contents,
    /// The test files that ran, but that the recording does not hold.
    not_recorded: BTreeSet<String>,
    unmapped_scripts: BTreeSet<String>,
}

#[derive(Serialize)]
struct Contents {
    commit: String,
    /// How many test files it holds.
    recorded: usize,
    /// Those that it can never clear, by the reason.
    flawed: BTreeMap<Flaw, Vec<String>>,
}

impl Contents {
    fn of(recordings: &[&Recording]) -> Self {
        let (tests, mut flawed) = (|| recordings.iter().flat_map(|it| &it.tests), BTreeMap::<_, Vec<_>>::new());
        for test in tests() {
            test.flaws.iter().for_each(|&flaw| flawed.entry(flaw).or_default().push(test.path.clone()));
        }
        Self { commit: recordings[0].commit.clone(), recorded: tests().count(), flawed }
    }

    fn flaw_lines(&self) -> impl Iterator<Item = String> {
        self.flawed.iter().map(|(flaw, tests)| {
            let reason = match flaw {
                Flaw::Failed => "failed",
                Flaw::CutShort => "did not end well in each suite",
                Flaw::Filtered => "ran under a filter",
                Flaw::Shared => "shared modules with others",
                Flaw::Unfollowed => "started a process or a worker that could not be followed",
                Flaw::Unmapped => "used a script that could not be mapped to its source",
                Flaw::Altered => "ran on files that were not the commit's",
            };
            format!("{} {reason}, such as {}; no test that did is cleared", count(tests.len(), "test file"), tests[0])
        })
    }
}

impl Recorded {
    pub(crate) fn of(
        run: Run,
        agenda: &Agenda,
        recording: &Recording,
        unmapped_scripts: BTreeSet<String>,
        out: &Path,
    ) -> Self {
        let files = agenda.steps().flat_map(|step| &step.files);
        let not_recorded = files.filter(|file| recording.test(file).is_none()).cloned().collect();
        Self {
            run,
            out: out.display().to_string(),
            contents: Contents::of(&[recording]),
            not_recorded,
            unmapped_scripts,
        }
    }

    pub(crate) fn print_summary(&self) {
        let unrecorded = self.not_recorded.first().map(|first| {
            format!("{} could not be recorded, such as {first}", count(self.not_recorded.len(), "test file"))
        });
        let unmapped = self.unmapped_scripts.first().map(|first| {
            format!("{} could not be mapped, such as {first}", count(self.unmapped_scripts.len(), "script"))
        });
        print_notices(&Vec::from_iter(unrecorded.into_iter().chain(self.contents.flaw_lines()).chain(unmapped)));
        let Contents { commit, recorded, .. } = &self.contents;
        tell(format_args!(
            "{STRONG}recorded {}{STRONG:#} of {commit:.10} in {}",
            count(*recorded, "test file"),
            printable(&self.out)
        ));
    }
}

/// The cause and the remedy.
pub(super) fn fault_text(name: &str, fault: &Fault) -> (String, &'static str) {
    const AGAIN: &str = "make a new one with `ripple record`";
    match fault {
        Fault::Unreadable(why) => {
            (format!("cannot read the recording {name}: {why}"), "check its path, or make it with `ripple record`")
        }
        Fault::Oversized { most_mebibytes } => {
            (format!("{name} is larger than {most_mebibytes} MiB, the most for a recording"), "record in shards")
        }
        Fault::Foreign => (format!("{name} is not a recording"), "name a file that `ripple record` wrote"),
        Fault::Newer(version) => (format!("{name} has format {version}, which a later ripple wrote"), "upgrade ripple"),
        Fault::Damaged => (format!("the recording {name} is damaged"), AGAIN),
        Fault::MissingCommit(commit) => (
            format!("the recording {name} is of the commit {commit:.64}, which this clone lacks"),
            "fetch that commit, or check that the recording is of this repository",
        ),
    }
}

/// For a command that has no answer without the recording.
pub(crate) fn error(file: &Path, fault: &Fault) -> anyhow::Error {
    let (cause, remedy) = fault_text(&file.display().to_string(), fault);
    problem(cause, remedy)
}

/// For a command that has no caveats.
pub(crate) fn print_faults(recordings: &Recordings) {
    let texts = recordings.faults.iter().map(|(name, fault)| fault_text(name, fault));
    print_notices(&Vec::from_iter(texts.map(|(cause, remedy)| format!("{cause}, so it clears no test; {remedy}"))));
}

pub(super) fn notice(Verdict { recording, commit, recorded, unchanged, cleared }: &Verdict) -> String {
    let (recorded, cleared) = (count(*recorded, "test file"), cleared.len());
    format!(
        "{recording}, of {commit:.10}, still speaks for {unchanged} of its {recorded}, and clears {cleared} from the selection"
    )
}

/// `execute total in src/cart.ts`, to follow "was seen to".
pub(super) fn use_text(used: &Use) -> String {
    match used {
        Use::Executed { path, declaration } => format!("execute {declaration} in {path}"),
        Use::Loaded(path) => format!("load {path}"),
        Use::Read(path) => format!("read {}", super::shown_folder(path)),
        Use::Listed(path) => format!("list {}", super::shown_folder(path)),
        Use::Sought(path) => format!("look for {path}"),
    }
}

/// The part of `ripple stats` that holds the analysis against a recording.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Comparison {
    #[serde(flatten)]
    contents: Contents,
    missing_links: Vec<MissingLink>,
}

#[derive(Serialize)]
struct MissingLink {
    path: String,
    /// What the tests were seen to do.
    used: String,
    tests: Vec<String>,
    remedy: String,
}

impl Comparison {
    /// There must be a recording.
    pub(crate) fn of(project: &Project, recordings: &[&Recording], gaps: &[Gap]) -> Self {
        let link = |Gap { used, tests }: &Gap| {
            let tests: Vec<_> = tests.iter().map(|&test| project.test_path(test).to_owned()).collect();
            let own = globset::escape(used.path());
            let files = if project.snapshot().find(used.path()).is_some() {
                own
            } else {
                crate::basics::path::child(&own, "**")
            };
            let remedy = format!(
                "select with `--recording`, or add {} to `reads`",
                serde_json::json!({ globset::escape(&tests[0]): [files] })
            );
            MissingLink { path: used.path().to_owned(), used: use_text(used), tests, remedy }
        };
        Self { contents: Contents::of(recordings), missing_links: gaps.iter().map(link).collect() }
    }

    pub(super) fn lines(&self) -> Vec<String> {
        let (Contents { commit, recorded, .. }, links) = (&self.contents, &self.missing_links);
        let mut lines = vec![format!("\nRecording of {commit:.10}, with {}", count(*recorded, "test file"))];
        lines.extend(self.contents.flaw_lines().map(|line| format!("  {}", printable(&line))));
        lines.push(
            if links.is_empty() {
                "\nThe analysis has every link that was seen"
            } else {
                "\nLinks that the analysis lacks"
            }
            .to_owned(),
        );
        for MissingLink { used, tests, remedy, .. } in links.iter().take(MOST_LINKS) {
            let others =
                if tests.len() > 1 { format!(" and {} more were", tests.len() - 1) } else { " was".to_owned() };
            lines.push(format!("  {}", printable(&format!("{}{others} seen to {used}", tests[0]))));
            lines.push(format!("    {}", printable(remedy)));
        }
        lines.extend(links.get(MOST_LINKS).map(|_| format!("  and {} more in --json", links.len() - MOST_LINKS)));
        lines
    }
}
