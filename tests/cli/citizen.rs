//! What ripple leaves behind when it is stopped, and what it lets a repository write to a CI log.

use std::process::Stdio;
use std::time::Duration;
use std::{fs, thread};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Output, Repo};
use crate::team::Team;

#[test]
fn a_signal_ends_all_that_the_runner_started_and_leaves_no_temporary_file() {
    let stubborn =
        "process.on('SIGTERM', () => {}); require('fs').writeFileSync('started.tmp', ''); setInterval(() => {}, 1000);";
    let test =
        format!("require('child_process').spawn(process.execPath, ['-e', {stubborn:?}], {{ stdio: 'inherit' }});");
    for (signal, status) in [(Signal::TERM, 143), (Signal::INT, 130)] {
        let team = Team::new(&json!({ "scripts": { "test": "dotenv -- mocha a.test.js" } }), &[]);
        team.write("a.test.js", format!("{test}\nit('waits', (done) => {{}}).timeout(0);"));
        fs::create_dir(team.path("../temporary")).unwrap();
        let mut command = team.ripple_command();
        command.arg("run").env("TMPDIR", team.path("../temporary")).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut ripple = command.spawn().unwrap();
        while !team.path("started.tmp").exists() {
            assert!(ripple.try_wait().unwrap().is_none());
            thread::sleep(Duration::from_millis(20));
        }
        kill_process(Pid::from_child(&ripple), signal).unwrap();
        // The pipes end only when the last process that shares them has.
        assert_eq!(ripple.wait_with_output().unwrap().status.code(), Some(status));
        assert_eq!(fs::read_dir(team.path("../temporary")).unwrap().count(), 0);
    }
}

#[test]
fn no_name_passes_for_a_command_of_a_ci_system() {
    for name in ["::error::x", " ::error::x", "a##vso[task.complete]", "##[error]x", "##teamcity[x]", "--- x"] {
        let repo = Repo::empty();
        repo.write("package.json", json!({ "scripts": { "test": "vitest run" } }).to_string());
        repo.write(&format!("{name}.js"), "import './gone'; export const f = () => 1;");
        repo.write(&format!("{name}.test.js"), format!("import {{ f }} from './{name}'; test('t', () => {{ f(); }});"));
        repo.commit("base");
        repo.write(&format!("{name}.js"), "import './gone'; export const f = () => 2;");
        repo.commit("head");
        let test = format!("--test={name}.test.js");
        let lines = ["affected", "plan", "units", "run --dry-run", "why"].map(|it| format!("{it} --base HEAD~1"));
        for line in lines.iter().map(String::as_str).chain(["stats", "replay --since HEAD~1", "blame --since HEAD~1"]) {
            let takes_test = line.starts_with("why") || line.starts_with("blame");
            for form in [None, Some("--json")] {
                let args = line.split(' ').chain(takes_test.then_some(&*test)).chain(form);
                let Output { stdout, stderr, .. } = Output::of(repo.ripple_command().args(args));
                for printed in stdout.lines().chain(stderr.lines()).map(str::trim_start) {
                    let has_marker = ["##[", "##vso[", "##teamcity["].iter().any(|it| printed.contains(it));
                    assert!(
                        !has_marker && !printed.starts_with("::") && !printed.starts_with("--- "),
                        "{line}: {printed}"
                    );
                }
            }
        }
        assert_eq!(
            repo.ripple(&["affected", "--base", "HEAD~1", "--json"]).json()["tests"][0],
            format!("{name}.test.js")
        );
        assert_eq!(repo.ripple(&["affected", "--base", "HEAD~1", "-0"]).stdout, format!("{name}.test.js\0"));
    }
}
