//! The `.case` format: a repository's two commits and what ripple must answer. See `fixtures/README.md`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Repo;

const DEFAULT_MANIFEST: &str =
    "{ \"name\": \"case\", \"type\": \"module\", \"devDependencies\": { \"vitest\": \"^4.0.0\" } }\n";

#[derive(Default)]
pub struct Case {
    about: String,
    selects: Vec<String>,
    skips: Vec<String>,
    caveats: Vec<String>,
    everything: Option<bool>,
    sections: Vec<Section>,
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
        for test in case.selects.iter().chain(&case.skips) {
            assert!(case.sections.iter().any(|section| section.path == *test), "no such file in the case: {test}");
        }
        case
    }

    fn read_header(&mut self, line: &str) {
        let (key, value) = line.split_once(':').unwrap_or((line, ""));
        let list = value.split(',').map(str::trim).filter(|item| !item.is_empty()).map(str::to_owned);
        match (key, value.trim()) {
            ("about", about) => self.about = about.to_owned(),
            ("fails" | "selects", _) => self.selects.extend(list),
            ("skips", _) => self.skips.extend(list),
            ("caveats", _) => self.caveats.extend(list),
            ("everything", answer @ ("yes" | "no")) => self.everything = Some(answer == "yes"),
            ("runner", "vitest" | "jest" | "mocha" | "node" | "none") => {}
            _ => panic!("unknown header: {line}"),
        }
    }

    /// The base as `HEAD~1` and the head as `HEAD`, with nothing installed.
    pub fn repo(&self) -> Repo {
        let repo = Repo::empty();
        repo.write("package.json", DEFAULT_MANIFEST);
        for side in ["base", "head"] {
            for Section { kind, path, body } in &self.sections {
                match (side, kind.as_str()) {
                    _ if path.split('/').any(|segment| segment == "node_modules") => {}
                    ("base", "base") | ("head", "head") => repo.write(path, body),
                    ("base", "link") => repo.link(path, body.trim()),
                    ("head", "delete") => repo.remove(path),
                    _ => {}
                }
            }
            repo.commit(side);
        }
        repo.git(&["clean", "-fdxq"]);
        repo
    }

    /// Holds `affected` and `plan` to the headers. The error lists all that falls short.
    pub fn check(&self) -> Result<(), String> {
        let expects_something = !self.selects.is_empty() || !self.skips.is_empty() || self.everything.is_some();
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
        if problems.is_empty() { Ok(()) } else { Err(format!("{}\n{}\n{affected}", self.about, problems.join("\n"))) }
    }

    fn selection_problems(&self, selected: &BTreeSet<&str>, repo: &Repo) -> Vec<String> {
        let missed = self.selects.iter().filter(|test| !selected.contains(test.as_str()));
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
