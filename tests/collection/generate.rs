//! What the projects of all runners share: a layout, a manifest, and a script around the runner's command.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::{Value, json};

use crate::installed::INSTALLED;
use crate::runners;
use crate::support::Repo;

const FOLDERS: [&str; 16] = [
    "",
    "src/",
    "src/__tests__/",
    "src/deep/",
    "test/",
    "test/unit/",
    "test/unit/deep/",
    "spec/",
    "e2e/",
    "e2e/Slow/",
    "dist/",
    "v2/",
    "app/[id]/",
    "packages/a/",
    "packages/a/test/",
    "packages/b/src/",
];
const NAMES: [&str; 13] = [
    "a.test.js",
    "b.spec.js",
    "c.test.ts",
    "d.test.mjs",
    "e.spec.cjs",
    "f.js",
    "g.check.js",
    "h_test.js",
    "test-i.js",
    "test.js",
    "J.Test.js",
    "k.e2e.test.js",
    ".l.test.js",
];
const PREFIXES: [&str; 6] = ["", "", "TZ=UTC ", "env CI=1 ", "true && ", "(cd src; true); "];

pub struct Project {
    rng: fastrand::Rng,
    pub manifest: Value,
    /// The files besides the manifest and the scripts.
    pub settings: BTreeMap<String, String>,
    /// Each may be a test. When it is loaded, it adds its path to the file `$COLLECTED`.
    pub scripts: BTreeSet<String>,
    /// The command line that makes the runner list or load what the `test` script would run.
    pub listing: String,
    has_link: bool,
}

pub fn project(seed: u64) -> Project {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut scripts = BTreeSet::new();
    for folder in FOLDERS {
        scripts.extend((0..2).map(|_| format!("{folder}{}", NAMES[rng.usize(..NAMES.len())])));
    }
    let has_link = rng.u8(..6) == 0;
    let manifest = json!({ "name": "generated" });
    let mut project = Project { rng, manifest, settings: BTreeMap::new(), scripts, listing: String::new(), has_link };
    for name in ["a", "b"] {
        project.settings.insert(format!("packages/{name}/package.json"), json!({ "name": name }).to_string());
    }
    runners::ALL[seed as usize % runners::ALL.len()](&mut project);
    project
}

impl Project {
    pub fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    pub fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.rng.usize(..choices.len())]
    }

    /// Up to `most` of the choices, in any order.
    pub fn some<'a>(&mut self, most: usize, choices: &[&'a str]) -> Vec<&'a str> {
        let mut choices = choices.to_vec();
        self.rng.shuffle(&mut choices);
        choices.truncate(self.rng.usize(..=most));
        choices
    }

    /// A list of one or two of the strings, as JavaScript and as JSON.
    pub fn list(&mut self, choices: &[&str]) -> String {
        let mut chosen = self.some(1, choices);
        chosen.insert(0, self.pick(choices));
        json!(chosen).to_string()
    }

    /// The inside of an object that has each of the settings one time in `rarity`.
    pub fn fields(&mut self, rarity: u8, settings: &[(&str, String)]) -> String {
        let chosen = settings.iter().filter(|_| self.one_in(rarity));
        chosen.map(|(key, value)| format!("\"{key}\": {value}")).collect::<Vec<_>>().join(", ")
    }

    /// A CommonJS module that exports `object`, in one of the ways in which people write that.
    pub fn module(&mut self, object: &str) -> String {
        let forms = [
            "module.exports = OBJECT;",
            "const base = OBJECT;\r\nmodule.exports = { ...base };",
            "const make = () => (OBJECT); module.exports = process.env.COLLECTED ? make() : {};",
            "const config = {}; Object.assign(config, OBJECT); module.exports = config;",
        ];
        self.pick(&forms).replace("OBJECT", object)
    }

    /// Declares the installed version of `package`, and sets the commands to test and to list.
    pub fn start(&mut self, package: &str, test: &str, listing: &str) {
        if let Ok(text) = std::fs::read_to_string(INSTALLED.join("node_modules").join(package).join("package.json")) {
            let installed: Value = serde_json::from_str(&text).unwrap();
            let range = if self.one_in(5) { json!("latest") } else { installed["version"].clone() };
            self.manifest["devDependencies"] = json!({ package: range });
        }
        let prefix = self.pick(&PREFIXES);
        self.manifest["scripts"] = match self.one_in(4) {
            true => json!({ "test": "npm run inner", "inner": format!("{prefix}{test}") }),
            false => json!({ "test": format!("{prefix}{test}") }),
        };
        self.listing = format!("{prefix}{listing}");
    }

    pub fn write(&self, repo: &Repo) {
        repo.write("package.json", self.manifest.to_string());
        self.settings.iter().for_each(|(path, text)| repo.write(path, text));
        for path in &self.scripts {
            repo.write(
                path,
                format!("process.getBuiltinModule('fs').appendFileSync(process.env.COLLECTED, '{path}\\n');"),
            );
        }
        if self.has_link {
            repo.link("test/linked", "../v2");
        }
    }
}

impl fmt::Display for Project {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "  package.json: {}", self.manifest)?;
        self.settings.iter().try_for_each(|(path, text)| writeln!(f, "  {path}: {text}"))
    }
}
