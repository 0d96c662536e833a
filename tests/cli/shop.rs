//! A small project with three test files, which the tests of `plan`, `run` and `audit` share.

use serde_json::Value;

use crate::support::{Output, Repo};

/// A test script, and how a test file gets `it` under it.
pub struct Runner(pub &'static str, pub &'static str);

pub const NODE: Runner = Runner("node --test", "const { it } = require('node:test');");

pub const SUMS: &str = "exports.total = (a, b) => a + b;\nexports.tax = (a) => a / 5;\nexports.unused = () => 0;\n";

/// `main` holds the project, and the branch `topic` is checked out. Each test logs its name to `../ran`.
pub fn shop(Runner(script, preamble): &Runner) -> Repo {
    let repo = Repo::empty();
    repo.write("package.json", serde_json::json!({ "name": "shop", "scripts": { "test": script } }).to_string());
    repo.write("src/sums.js", SUMS);
    for (name, check) in [("[id]", "total(1, 2) === 3"), ("i", "tax(5) === 1"), ("total", "total(2, 2) === 4")] {
        let log = format!("require('node:fs').appendFileSync(process.env.RAN, '{name}\\n');");
        let body = format!("{log} if (!(require('./sums.js').{check})) throw new Error('wrong');");
        repo.write(&format!("src/{name}.test.js"), format!("{preamble}\nit('adds up', () => {{ {body} }});\n"));
    }
    repo.commit("base");
    repo.git(&["switch", "--quiet", "--create", "topic"]);
    repo
}

/// Edits `total`, which `[id].test.js` and `total.test.js` call.
pub fn edit_total(repo: &Repo, body: &str) {
    repo.write("src/sums.js", SUMS.replace("a + b", body));
}

/// The project with a harmless edit of `total` committed on `topic`.
pub fn edited_shop() -> Repo {
    let repo = shop(&NODE);
    edit_total(&repo, "b + a");
    repo.commit("edit");
    repo
}

/// Runs a command that starts tests, and gives the names of those that ran, sorted.
pub fn logging(repo: &Repo, command: &mut std::process::Command) -> (Output, String) {
    repo.write("../ran", "");
    let output = Output::of(command.env("RAN", repo.path("../ran")));
    let log = read(repo, "../ran");
    let mut names: Vec<_> = log.lines().collect();
    names.sort_unstable();
    (output, names.join(" "))
}

pub fn read(repo: &Repo, path: &str) -> String {
    std::fs::read_to_string(repo.path(path)).unwrap()
}

pub fn plan(repo: &Repo, args: &[&str]) -> Value {
    let output = Output::of(repo.ripple_command().arg("plan").args(args));
    assert_eq!(output.status, Some(0), "{output}");
    serde_json::from_str(&output.stdout).unwrap()
}

/// Writes `../junit.xml`, with the seconds of `[id]`, `i` and `total`, and a failure in each file named.
pub fn write_report(repo: &Repo, seconds: [u32; 3], failing: &[&str]) {
    let suite = |(name, seconds): (&str, u32)| {
        let failure = if failing.contains(&name) { "<failure/>" } else { "" };
        let case = format!("<testcase name='adds up' time='{seconds}'>{failure}</testcase>");
        format!("<testsuite name='src/{name}.test.js'>{case}</testsuite>")
    };
    let suites: String = ["[id]", "i", "total"].into_iter().zip(seconds).map(suite).collect();
    repo.write("../junit.xml", format!("<testsuites>{suites}</testsuites>"));
}
