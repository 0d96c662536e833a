//! Words what was detected of a project, and what could not be.

use std::collections::BTreeSet;
use std::fmt::{self, Write};

use serde::Serialize;

use super::count;
use crate::project::{Detected, Finding, Project};
use crate::settings::{BlindSpot, Gap, Governed, WorkspaceProblem};
use crate::suites::RunnerKind;

#[derive(Serialize)]
pub(super) struct FindingText {
    what: &'static str,
    value: String,
    source: String,
}

impl FindingText {
    pub(super) fn of(Detected { finding, source }: Detected) -> Self {
        let (what, value) = match finding {
            Finding::Suite { runner, name, tests } => {
                let runner = runner.map_or("none known", RunnerKind::name);
                let name = name.map(|name| format!(" ({name})")).unwrap_or_default();
                ("runner", format!("{runner}{name}, {}", count(tests, "test file")))
            }
            Finding::Setup(module) => ("setup", module),
            Finding::Alias { from, to } => ("alias", format!("{from} → {}", to.join(", "))),
            Finding::Workspaces(packages) => ("workspaces", count(packages, "package")),
            Finding::Lockfile(name) => ("lockfile", name.into()),
        };
        Self { what, value, source }
    }
}

impl fmt::Display for FindingText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} (from {})", self.what, self.value, self.source)
    }
}

/// A blind spot, and what would close it.
#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct SpotText {
    pub path: String,
    pub line: Option<u32>,
    pub problem: String,
    pub remedy: String,
}

/// In order, and once where several read alike.
pub(super) fn spot_texts(spots: &[BlindSpot]) -> BTreeSet<SpotText> {
    spots.iter().map(SpotText::of).collect()
}

impl SpotText {
    pub(super) fn of(spot: &BlindSpot) -> Self {
        let problem = match &spot.gap {
            Gap::Workspace(problem) => problem.to_string(),
            Gap::Syntax(message) | Gap::UnparsedModule(message) => format!("it does not parse: {message}"),
            Gap::MissingBase(base) => format!("it extends `{base}`, which is not in the repository"),
            Gap::EndlessExtends => "its `extends` chain does not end".into(),
            Gap::UnreadableSetting { key, .. } if key.starts_with('-') => {
                format!("ripple does not know the option `{key}`")
            }
            Gap::UnreadableSetting { key, .. } => match spot.line {
                Some(_) => format!("`{key}` cannot be read without running code"),
                None => "it takes settings from something that cannot be read".into(),
            },
            Gap::UnknownTestCommand(line) => {
                format!("its test script starts `{line}`, which is no runner that ripple knows")
            }
            Gap::HiddenTests(paths) => {
                format!("`tests.unit` hides {}, such as {}", count(paths.len(), "detected test file"), paths[0])
            }
            Gap::IgnoredConfiguration => "it is ignored, as only the root's is read".into(),
            Gap::WebServer => {
                "`webServer` is taken to serve only the tests' workspace and those that it declares".into()
            }
            Gap::ComputedLoad(label) => {
                format!("{label} loads a computed path, so its tests depend on their whole workspace")
            }
            Gap::MissingImport(specifier) => format!("{specifier} is not in the repository"),
            Gap::NoKnownSource { specifier, folder } => {
                format!("{specifier} has no known source, so it depends on all of {folder}/")
            }
        };
        Self { path: spot.path.clone(), line: spot.line, problem, remedy: remedy(spot) }
    }
}

fn remedy(spot: &BlindSpot) -> String {
    let remedy = match &spot.gap {
        Gap::Workspace(_) => "give each workspace a valid package.json with a name of its own",
        Gap::Syntax(_) => "correct its syntax",
        Gap::MissingBase(_) => "list the aliases that it defines in `pathAliases`",
        Gap::EndlessExtends => "remove the cycle",
        Gap::UnreadableSetting { governs: Governed::Aliases, .. } => "list the aliases in `pathAliases`",
        Gap::UnreadableSetting { governs: Governed::Tooling, .. } => "list the files that it names in `runEverything`",
        Gap::UnreadableSetting { governs: Governed::Setup, .. } => "list the setup files in `tests.setup`",
        Gap::UnreadableSetting { governs: Governed::Tests, .. } => "list the tests in `tests.unit`",
        Gap::UnknownTestCommand(_) => "give its files and its script in `tests.suites`",
        Gap::HiddenTests(_) => "to add tests without hiding others, declare them in `tests.suites`",
        Gap::IgnoredConfiguration => "move it to the root, and write its paths from there",
        Gap::WebServer => "name any other files that it serves in `reads`",
        Gap::UnparsedModule(_) => "fix it, or list it in `inert` if no test loads it",
        Gap::ComputedLoad(_) => {
            let path = serde_json::Value::from(globset::escape(&spot.path));
            return format!(r#"list all that it can be in `"loads": {{ {path}: [] }}`"#);
        }
        Gap::MissingImport(_) => "if it is generated, name its sources in `reads`",
        Gap::NoKnownSource { .. } => "map it to its source in `pathAliases`",
    };
    remedy.to_owned()
}

impl fmt::Display for WorkspaceProblem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax(message) => write!(f, "its package.json does not parse: {message}"),
            Self::Nameless => f.write_str("its package.json has no name"),
            Self::SharedName(name) => write!(f, "another workspace is also named `{name}`"),
            Self::UnreadableList { source, message } => write!(f, "{source} cannot be read: {message}"),
        }
    }
}

/// A `ripple.jsonc` that only reports what was detected: writing it into fields would freeze it.
pub(crate) fn starter_config(project: &Project) -> String {
    const SHOWN: usize = 12;
    let mut text = String::from("// Every field is optional, and replaces what ripple would detect for it.\n");
    let detected = project.detected().into_iter().filter(|found| !matches!(found.finding, Finding::Alias { .. }));
    let detected = detected.map(|found| FindingText::of(found).to_string());
    let unseen = spot_texts(project.blind_spots())
        .into_iter()
        .map(|spot| format!("{}: {}; {}", spot.path, spot.problem, spot.remedy));
    for (title, lines) in [("Detected", detected.collect::<Vec<_>>()), ("Blind spots", unseen.collect())] {
        if !lines.is_empty() {
            let _ = writeln!(text, "//\n// {title}:");
        }
        for line in lines.iter().take(SHOWN) {
            let one_line = line.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
            let _ = writeln!(text, "//   {one_line}");
        }
        if lines.len() > SHOWN {
            let _ = writeln!(text, "//   and {} more: see `ripple stats`", lines.len() - SHOWN);
        }
    }
    text + STARTER_FIELDS
}

const STARTER_FIELDS: &str = r#"{
  "tests": {
    // Selected whenever a file that is not inert changes.
    "always": [],
  },
  // Files that run every test, by reason: { "database": ["docker-compose.yml"] }
  "runEverything": {},
  // Files that tests read by a computed path: { "src/db/**/*.test.ts": ["migrations/**"] }
  "reads": {},
  // Files that affect no test: ["design/**"]
  "inert": [],
}
"#;

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Config;

    #[test]
    fn the_starter_configuration_loads_whatever_names_it_quotes() {
        let config = r"export default { test: { name: 'a\n}\u2028{' } }";
        let starter = starter_config(&Project::of(&[("vitest.config.ts", config), ("a.test.ts", "")]));
        assert!(starter.contains("Vitest"));
        assert_eq!(Config::parse("", starter.as_bytes()).unwrap(), Config::default());
    }
}
