//! `ripple.jsonc`, read strictly: a misspelt field would otherwise shrink the selection unnoticed.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::basics::error::problem;
use crate::basics::globs;
use crate::basics::globs::Globs;
use crate::basics::json::{self, RepeatedKeys};
use crate::basics::path;
use crate::snapshot::Snapshot;

/// Configuration for ripple. Every field is optional, and replaces what would be detected for it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Config {
    /// The JSON Schema that editors check this file against.
    #[serde(rename = "$schema", skip_serializing_if = "Option::is_none")]
    pub schema: Option<String>,
    /// Globs of the files to analyze. Default: every script but declaration files and `node_modules`.
    pub modules: Option<Vec<String>>,
    /// Import prefixes, and the repository paths that they stand for.
    pub path_aliases: BTreeMap<String, String>,
    /// Which files are tests, and what is part of them.
    pub tests: TestsConfig,
    /// Named groups of globs. A change to a file in one, or to a script that it loads, runs every test.
    pub run_everything: BTreeMap<String, Vec<String>>,
    /// Like `runEverything`, for the integration tests alone.
    pub run_every_integration_test: BTreeMap<String, Vec<String>>,
    /// How changes to packages and to `package.json` count.
    pub packages: PackagesConfig,
    /// Globals that the build defines, and the file that each one's value comes from.
    pub injected_globals: BTreeMap<String, String>,
    /// Names whose calls have no effect while a module loads.
    pub pure: PureConfig,
    /// Methods that are called without being named, and so come with their class.
    pub implicit_methods: Vec<String>,
    /// How far an instance is followed to code that may call its methods without naming them.
    pub escapes: Escapes,
    /// Functions that load the module named by their first argument.
    pub module_loaders: Vec<String>,
    /// Functions and objects whose calls only store their arguments.
    pub registrars: Vec<String>,
    /// Globs of tests, and globs of the files that they read in a way that no analysis sees.
    pub reads: BTreeMap<String, Vec<String>>,
    /// Globs of modules that load or start a computed path, and globs of all the files that this can be.
    pub loads: BTreeMap<String, Vec<String>>,
    /// Globs of more files that affect no test unless code reads them.
    pub inert: Vec<String>,
    /// Tags for `ripple units`, and the globs of the files that carry them.
    pub tags: BTreeMap<String, Vec<String>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Escapes {
    /// Through any number of calls and properties, whatever types the code declares.
    #[default]
    Far,
    /// Through at most one method of another module, and not to a receiver that has a type of the repository.
    Near,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct TestsConfig {
    /// Globs of the unit test files. Default: what the detected runners collect.
    pub unit: Option<Vec<String>>,
    /// Globs of the integration test files. A file that is also a unit test counts as one of these.
    pub integration: Vec<String>,
    /// More suites, by name. Unlike `unit`, they add to what is detected.
    pub suites: BTreeMap<String, SuiteConfig>,
    /// Globs of the scripts that run the tests. A change to what they use runs every test.
    pub runners: Vec<String>,
    /// Globs of the files that are part of every test. Default: each runner's setup files.
    pub setup: Option<Vec<String>>,
    /// Globs of the tests to select whenever a file that is not inert changes.
    pub always: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct SuiteConfig {
    /// Globs of its test files. With `script`, an empty list says that the script's unknown commands run no tests.
    pub files: Vec<String>,
    /// The `package.json` script that runs it. Its commands that ripple does not know run these files and no others.
    pub script: Option<String>,
    /// The folder of that `package.json`. Default: the root.
    #[serde(default)]
    pub folder: String,
    /// Globs of the files that are part of each of its tests.
    #[serde(default)]
    pub setup: Vec<String>,
    /// Whether its files are integration tests.
    #[serde(default)]
    pub integration: bool,
}

impl SuiteConfig {
    pub(crate) fn is_started_by(&self, folder: &str, script: &str) -> bool {
        self.folder == folder && self.script.as_deref() == Some(script)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct PackagesConfig {
    /// Packages that build or run the tests. A change to one runs every test.
    pub toolchain: Vec<String>,
    /// The `package.json` scripts that run the tests.
    pub test_scripts: Vec<String>,
    /// Fields of `package.json` that affect only code that imports or reads the file.
    pub ignored_fields: Vec<String>,
}

impl Default for PackagesConfig {
    fn default() -> Self {
        Self { toolchain: Vec::new(), test_scripts: vec!["test".into()], ignored_fields: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct PureConfig {
    /// Functions whose calls have no effect.
    pub functions: Vec<String>,
    /// Objects whose methods have no effect.
    pub objects: Vec<String>,
}

impl Config {
    pub(crate) const FILE_NAME: &str = "ripple.jsonc";

    /// Reads `file_on_disk`, else the file at the root of `head`, else gives the defaults.
    pub(crate) fn load(file_on_disk: Option<&Path>, head: &Snapshot) -> Result<Self> {
        if let Some(file) = file_on_disk {
            let bytes = std::fs::read(file).map_err(|error| {
                problem(format!("cannot read {}: {error}", file.display()), "check the path given to --config")
            })?;
            return Self::parse(&file.display().to_string(), &bytes);
        }
        if head.find(Self::FILE_NAME).is_none() {
            return Ok(Self::default());
        }
        let target = super::files::follow_links(head, Self::FILE_NAME)?.and_then(|real| head.find(&real));
        let file = target.ok_or_else(|| {
            problem("ripple.jsonc is a link to no file of the repository", "commit its target, or pass --config FILE")
        })?;
        Self::parse(Self::FILE_NAME, &super::files::read_settings(head, file)?)
    }

    pub(crate) fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let text = std::str::from_utf8(bytes)
            .map_err(|error| problem(format!("{name} is not UTF-8: {error}"), "save it as UTF-8"))?;
        let invalid = |error: json::JsonError| {
            let line = error.line.map(|line| format!(":{line}")).unwrap_or_default();
            problem(format!("{name}{line}: {}", error.message), "correct it; docs/configuration.md lists every field")
        };
        // serde would also fill a struct from an array, by position.
        json::parse::<serde_json::Map<_, _>>(text, RepeatedKeys::Reject).map_err(invalid)?;
        let mut config: Self = json::parse(text, RepeatedKeys::Reject).map_err(invalid)?;
        let place = |value: &str| match text.lines().position(|line| line.contains(value)) {
            Some(index) => format!("{name}:{}", index + 1),
            None => name.to_owned(),
        };
        for glob in config.globs() {
            if let Err(error) = Globs::new(std::slice::from_ref(glob)) {
                return Err(problem(format!("{}: {error}", place(glob)), globs::SYNTAX));
            }
        }
        for (alias, target) in &config.path_aliases {
            if alias.is_empty() || alias.contains('*') || path::join("", target).is_none() {
                let cause = format!("{}: `{alias}` is not a prefix for a path in the repository", place(alias));
                return Err(problem(cause, r#"write an alias as "@/": "src/""#));
            }
        }
        for (title, suite) in &mut config.tests.suites {
            suite.folder = path::join("", &suite.folder).filter(|_| !title.is_empty()).ok_or_else(|| {
                let cause =
                    format!("{}: the suite `{title}` needs a name, and a folder in the repository", place(title));
                problem(cause, r#"write the folder from the root, as in "packages/api""#)
            })?;
        }
        for (global, file) in &mut config.injected_globals {
            *file = path::join("", file).filter(|it| !it.is_empty()).ok_or_else(|| {
                let cause = format!("{}: the value of `{global}` is no file of the repository", place(global));
                problem(cause, r#"write its path from the root, as in "package.json""#)
            })?;
        }
        Ok(config)
    }

    /// The injected globals that hold the file at `path`.
    pub(crate) fn globals_from(&self, path: &str) -> impl Iterator<Item = &str> {
        self.injected_globals.iter().filter(move |(_, file)| *file == path).map(|(name, _)| name.as_str())
    }

    fn globs(&self) -> impl Iterator<Item = &String> {
        let tests = &self.tests;
        let optional = [&self.modules, &tests.unit, &tests.setup].into_iter().flatten();
        let lists = [&tests.integration, &tests.runners, &tests.always, &self.inert];
        let groups = [&self.run_everything, &self.run_every_integration_test, &self.reads, &self.loads, &self.tags];
        let optional = optional.chain(tests.suites.values().flat_map(|suite| [&suite.files, &suite.setup]));
        optional
            .chain(lists)
            .chain(groups.into_iter().flat_map(BTreeMap::values))
            .flatten()
            .chain(self.reads.keys())
            .chain(self.loads.keys())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn error(text: &str) -> String {
        Config::parse("ripple.jsonc", text.as_bytes()).unwrap_err().to_string()
    }

    #[test]
    fn a_file_as_people_save_it_reads_like_a_clean_one() {
        let saved = "\u{feff}{\r\n  // Ours.\r\n  \"$schema\": \"s\", \"inert\": [\"a/**\",], /* x */\r\n}\r\n";
        let clean = r#"{ "$schema": "s", "inert": ["a/**"] }"#;
        assert_eq!(Config::parse("a", saved.as_bytes()).unwrap(), Config::parse("a", clean.as_bytes()).unwrap());
    }

    #[test]
    fn mistakes_are_errors_with_their_line() {
        for (text, start) in [
            ("{\n\"tests\": {\n\"units\": [] } }", "ripple.jsonc:3: unknown field `units`"),
            ("{\n\"inert\": [],\n\"inert\": [] }", "ripple.jsonc:3: repeated key `inert`"),
            ("{ \"reads\": {\r\n\"a\": [],\r\n\r\n\"a\": [] } }", "ripple.jsonc:4: repeated key `a`"),
            ("{\n\"inert\": [\"src/{a\"] }", "ripple.jsonc:2: `src/{a` is not a glob"),
            ("{\n\"inert\": 1 }", "ripple.jsonc:2: "),
            ("{\n\"pathAliases\": { \"@/\": \"../x\" } }", "ripple.jsonc:2: `@/` is not a prefix"),
            ("{\n\"injectedGlobals\": { \"G\": \"../x.json\" } }", "ripple.jsonc:2: the value of `G` is no file"),
            ("[]", "ripple.jsonc:1: "),
        ] {
            assert!(error(text).starts_with(start), "{}", error(text));
        }
    }

    #[test]
    fn the_file_of_a_global_is_found_however_its_path_is_spelt() {
        let text = r#"{ "injectedGlobals": { "A": "./a.json", "B": "b/../a.json", "C": "c.json" } }"#;
        let config = Config::parse("a", text.as_bytes()).unwrap();
        assert_eq!(config.globals_from("a.json").collect::<Vec<_>>(), ["A", "B"]);
    }

    #[test]
    fn huge_and_deep_files_are_refused() {
        assert!(error(&"[".repeat(1_000_000)).contains("nested"));
        assert!(error(&" ".repeat(5 << 20)).contains("larger"));
    }

    #[test]
    fn a_linked_file_is_followed() {
        let head = Snapshot::of(&[("ripple.jsonc", "-> ci/r.jsonc"), ("ci/r.jsonc", r#"{ "inert": ["a"] }"#)]);
        assert_eq!(Config::load(None, &head).unwrap().inert, ["a"]);
    }
}
