//! Says what was detected, for `ripple stats` and `ripple init`.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::Project;
use crate::basics::json;
use crate::basics::path::{child, from_absolute};
use crate::resolve::Target;
use crate::settings::BlindSpot;
use crate::settings::Config;
use crate::suites::{RunnerKind, SuiteId};

const LOCKFILES: [&str; 6] =
    ["package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"];

/// One finding, and the file that it comes from.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub(crate) struct Detected {
    pub what: String,
    pub value: String,
    pub source: String,
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

impl Project {
    pub(crate) fn detected(&self) -> Vec<Detected> {
        let mut found = Vec::new();
        let mut add = |what: &str, value: String, source: &str| {
            let finding = Detected { what: what.into(), value, source: source.into() };
            if !found.contains(&finding) {
                found.push(finding);
            }
        };
        let lookups = &self.shared.inventory.lookups;
        for (index, (suite, lookup)) in self.suites().iter().zip(lookups).enumerate() {
            let tests = self.tests().iter().filter(|test| test.suites.contains(&SuiteId::new(index))).count();
            let name = suite.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
            let runner = suite.runner.map_or("none known", RunnerKind::name);
            let is_listed = suite.runner.is_none() && self.config.tests.unit.is_some();
            let source = if is_listed { Config::FILE_NAME } else { &lookup.source };
            add("runner", format!("{runner}{name}, {}", counted(tests, "test file")), source);
        }
        for (suite, lookup) in self.suites().iter().zip(lookups) {
            let source = if self.config.tests.setup.is_some() { Config::FILE_NAME } else { &lookup.source };
            for target in &suite.setup {
                match target {
                    Target::File(file) => add("setup", self.snapshot.path(*file).into(), source),
                    Target::Package(name) => add("setup", name.to_string(), source),
                    _ => {}
                }
            }
        }
        for (alias, to) in &self.config.path_aliases {
            add("alias", format!("{alias} → {to}"), Config::FILE_NAME);
        }
        for lookup in lookups {
            for alias in &lookup.aliases {
                let to: Vec<_> = alias.replacements.iter().map(|to| from_absolute(to).unwrap_or(to.clone())).collect();
                add("alias", format!("{} → {}", alias.label, to.join(", ")), &lookup.source);
            }
        }
        let roots: BTreeSet<_> = self.suites().iter().map(|suite| suite.root.as_str()).chain([""]).collect();
        for config in roots.iter().flat_map(|root| self.shared.resolver.tsconfigs.family(root)) {
            for (pattern, to) in config.options.get("paths").and_then(|paths| paths.as_object()).into_iter().flatten() {
                add("alias", format!("{pattern} → {}", json::strings(to).join(", ")), &config.path);
            }
        }
        let workspaces = self.workspaces();
        if workspaces.all().len() > 1 {
            add("workspaces", counted(workspaces.all().len() - 1, "package"), workspaces.source());
        }
        for (root, name) in roots.iter().flat_map(|root| LOCKFILES.map(|name| (root, name))) {
            if self.snapshot.find(&child(root, name)).is_some() {
                add("lockfile", name.into(), &child(root, name));
            }
        }
        found
    }

    pub(crate) fn blind_spots(&self) -> &[BlindSpot] {
        self.shared.blind_spots.get_or_init(|| {
            let resolver = &self.shared.resolver;
            let mut spots = self.shared.inventory.blind_spots.clone();
            spots.extend(self.workspaces().blind_spots());
            spots.extend(resolver.tsconfigs.all().iter().flat_map(|config| config.problems.clone()));
            for manifest in resolver.files.package_folders().into_iter().filter_map(|f| resolver.files.manifest(f)) {
                if let Some(error) = &manifest.error {
                    spots.retain(|spot| spot.path != manifest.path());
                    let problem = format!("it does not parse: {}", error.message);
                    spots.push(BlindSpot {
                        line: error.line,
                        ..BlindSpot::new(&manifest.path(), &problem, "correct its syntax")
                    });
                }
            }
            spots.sort();
            spots.dedup();
            spots
        })
    }

    /// A `ripple.jsonc` that only reports what was detected: writing it into fields would freeze it.
    pub(crate) fn starter_config(&self) -> String {
        const SHOWN: usize = 12;
        let mut text = String::from("// Every field is optional, and replaces what ripple would detect for it.\n");
        let detected = self.detected().into_iter().filter(|found| found.what != "alias");
        let detected = detected.map(|found| format!("{}: {} (from {})", found.what, found.value, found.source));
        let unseen = self.blind_spots().iter().map(|spot| format!("{}: {}; {}", spot.path, spot.problem, spot.remedy));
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
