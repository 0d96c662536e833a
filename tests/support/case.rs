//! The `.case` format: a repository's two commits and what ripple must answer. See `fixtures/README.md`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Repo;

const DEFAULT_MANIFEST: &str =
    "{ \"name\": \"case\", \"type\": \"module\", \"devDependencies\": { \"vitest\": \"^4.0.0\" } }\n";

#[derive(Default)]
pub struct Case {
    about: String,
    pub fails: Vec<String>,
    pub selects: Vec<String>,
    pub skips: Vec<String>,
    pub runner: Runner,
    caveats: Vec<String>,
    everything: Option<bool>,
    sections: Vec<Section>,
}

/// What a case's tests are written for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Runner {
    #[default]
    Vitest,
    Jest,
    Mocha,
    Node,
    None,
}

struct Section {
    kind: String,
    path: String,
    body: String,
}

impl Case {
    /// Headers are optional here, for tests that want only the repository.
    pub fn parse(text: &str) -> Self {
        let mut case = Self::default();
        for line in text.split_inclusive('\n') {
            match (Section::opened_by(line), case.sections.last_mut()) {
                (Some(section), _) => case.sections.push(section),
                (None, Some(section)) => section.body.push_str(line),
                (None, None) if line.trim().is_empty() => {}
                (None, None) => case.read_header(line),
            }
        }
        for test in case.tests() {
            assert!(case.paths().any(|path| path == test), "no such file in the case: {test}");
        }
        case
    }

    fn read_header(&mut self, line: &str) {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        let list = value.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned);
        match (key, value.trim()) {
            ("about", about) => self.about = about.to_owned(),
            ("fails", _) => self.fails.extend(list),
            ("selects", _) => self.selects.extend(list),
            ("skips", _) => self.skips.extend(list),
            ("caveats", _) => self.caveats.extend(list),
            ("everything", answer @ ("yes" | "no")) => self.everything = Some(answer == "yes"),
            ("runner", "vitest") => self.runner = Runner::Vitest,
            ("runner", "jest") => self.runner = Runner::Jest,
            ("runner", "mocha") => self.runner = Runner::Mocha,
            ("runner", "node") => self.runner = Runner::Node,
            ("runner", "none") => self.runner = Runner::None,
            _ => panic!("unknown header: {line}"),
        }
    }

    /// The test files that the headers name.
    pub fn tests(&self) -> impl Iterator<Item = &str> {
        self.fails.iter().chain(&self.selects).chain(&self.skips).map(String::as_str)
    }

    /// The files of either commit.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.sections.iter().map(|section| section.path.as_str())
    }

    /// The base as `HEAD~1` and the head as `HEAD`, with nothing installed.
    pub fn repo(&self) -> Repo {
        let repo = Repo::empty();
        self.commit_base(&repo);
        self.commit_head(&repo);
        repo.git(&["clean", "-fdxq"]);
        repo
    }

    /// The same, where `rewrite` may replace one file. It gets the file's text, and whether that is the head's.
    pub(super) fn repo_with(&self, path: &str, rewrite: impl Fn(&str, bool) -> Option<String>) -> Repo {
        let repo = Repo::empty();
        let own = |kind: &str| self.sections.iter().find(|it| it.path == path && it.kind == kind).map(|it| &it.body);
        let amend = |text: Option<&String>, is_head| {
            if let Some(text) = text.and_then(|text| rewrite(text, is_head)) {
                repo.write(path, text);
                repo.git(&["commit", "--quiet", "--all", "--amend", "--no-edit", "--allow-empty"]);
            }
        };
        self.commit_base(&repo);
        amend(own("base"), false);
        self.commit_head(&repo);
        amend(own("head").or(own("base")), true);
        repo
    }

    pub(super) fn changes(&self, path: &str) -> bool {
        self.sections.iter().any(|section| section.path == path && section.kind == "head")
    }

    /// What the case has under `node_modules/` is written too, and git ignores it.
    pub fn commit_base(&self, repo: &Repo) {
        repo.write("package.json", DEFAULT_MANIFEST);
        for Section { kind, path, body } in &self.sections {
            match kind.as_str() {
                "base" => repo.write(path, body),
                "link" => repo.link(path, body.trim()),
                _ => {}
            }
        }
        repo.commit("base");
    }

    pub fn commit_head(&self, repo: &Repo) {
        for Section { kind, path, body } in &self.sections {
            match kind.as_str() {
                "head" => repo.write(path, body),
                "delete" => {
                    repo.remove(path);
                    // A checkout leaves no empty folder.
                    _ = repo.path(path).parent().map(std::fs::remove_dir);
                }
                _ => {}
            }
        }
        repo.commit("head");
    }

    /// Holds `affected` and `plan` to the headers. The error lists all that falls short.
    pub fn check(&self) -> Result<(), String> {
        let expects_something = self.tests().next().is_some() || self.everything.is_some();
        assert!(!self.about.is_empty() && expects_something, "a case needs `about` and an expectation");
        let repo = self.repo();
        let run = |command| {
            let output = repo.ripple(&[command, "--base", "HEAD~1", "--head", "HEAD"]);
            if output.status == Some(0) { Ok(output) } else { Err(format!("`ripple {command}` failed\n{output}")) }
        };
        let affected = run("affected")?;
        let plan =
            serde_json::from_str(&run("plan")?.stdout).map_err(|error| format!("the plan is not JSON: {error}"))?;
        let selected = affected.stdout.lines().collect();
        let mut problems = self.selection_problems(&selected, &repo);
        problems.extend(self.plan_problems(&plan, &selected));
        problems.extend(super::cache_law::breach(&repo, &affected));
        problems.extend(super::inputs_law::breaches(&repo));
        problems.extend(super::unreadable_law::breaches(self, &repo));
        if problems.is_empty() { Ok(()) } else { Err(format!("{}\n{}\n{affected}", self.about, problems.join("\n"))) }
    }

    fn selection_problems(&self, selected: &BTreeSet<&str>, repo: &Repo) -> Vec<String> {
        let missed = self.fails.iter().chain(&self.selects).filter(|test| !selected.contains(test.as_str()));
        let extra = self.skips.iter().filter(|test| selected.contains(test.as_str()));
        let absent = selected.iter().filter(|test| !repo.path(test).exists());
        (missed.map(|test| format!("MISSED {test}")))
            .chain(extra.map(|test| format!("EXTRA {test}")))
            .chain(absent.map(|test| format!("EXTRA {test} (no such file)")))
            .collect()
    }

    fn plan_problems(&self, plan: &Value, selected: &BTreeSet<&str>) -> Vec<String> {
        let mut problems = Vec::new();
        if self.everything.is_some_and(|everything| plan["select"] != !everything) {
            problems.push(format!("PLAN select is {}", plan["select"]));
        }
        let planned = items(&plan["unit"]).chain(items(&plan["integration"]["files"]));
        if planned.filter_map(Value::as_str).collect::<BTreeSet<_>>() != *selected {
            problems.push("PLAN lists other files than `affected`".to_owned());
        }
        let kinds: BTreeSet<_> = items(&plan["caveats"]).filter_map(|caveat| caveat["kind"].as_str()).collect();
        if self.caveats == ["none"] {
            problems.extend(kinds.iter().map(|kind| format!("CAVEAT unexpected {kind}")));
        } else {
            let missing = self.caveats.iter().filter(|kind| !kinds.contains(kind.as_str()));
            problems.extend(missing.map(|kind| format!("CAVEAT missing {kind}")));
        }
        problems
    }
}

impl Section {
    fn opened_by(line: &str) -> Option<Self> {
        let (kind, path) = line.trim_end_matches('\n').strip_prefix("-- ")?.strip_suffix(" --")?.split_once(": ")?;
        let section = Self { kind: kind.to_owned(), path: path.to_owned(), body: String::new() };
        matches!(kind, "base" | "head" | "delete" | "link").then_some(section)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The name and the text of each `FOLDER/NAME.case` in `fixtures/`. The name is `FOLDER::NAME`.
#[allow(dead_code, reason = "not every test binary reads them")]
pub fn fixtures() -> impl Iterator<Item = (String, String)> {
    let entries = |folder: PathBuf| {
        let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.into_iter()
    };
    let stem = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
    let folders = entries(Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures")).filter(|path| path.is_dir());
    let files = folders.flat_map(entries).filter(|file| file.extension().is_some_and(|it| it == "case"));
    files.map(move |file| {
        (format!("{}::{}", stem(file.parent().unwrap()), stem(&file)), fs::read_to_string(file).unwrap())
    })
}
