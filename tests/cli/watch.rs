//! `ripple watch`, with the real runners.

use std::fs::{self, File};
use std::io::Write;
use std::process::{Command, Stdio};

use rustix::pty::{self, OpenptFlags};
use rustix::termios::{LocalModes, tcgetattr};
use serde_json::{Value, json};

use crate::pair::{self, LIBRARY, NODE_TEST};
use crate::shop::read;
use crate::team::Team;
use crate::watching::Watching;

fn ripple(team: &Team) -> Command {
    let mut command = team.ripple_command();
    command.env("LOG", team.path("../log")).stdin(Stdio::null()).stderr(Stdio::null());
    command
}

/// It has nothing to run at first.
fn watch(team: &Team, flags: &[&str]) -> Watching {
    let watching = Watching::start(&mut ripple(team), flags);
    assert_eq!(names(&watching.round()), "");
    watching
}

/// The tests of a round, in their order.
fn names(round: &Value) -> String {
    let tests = round["selected"]["tests"].as_array().unwrap_or_else(|| panic!("nothing was selected: {round}"));
    let names = tests.iter().filter_map(|it| it.as_str()?.rsplit('/').next()?.split('.').next());
    names.collect::<Vec<_>>().join(" ")
}

fn edit(watching: &Watching, team: &Team, from: &str, to: &str) -> Value {
    watching.after(team, || team.edit("lib.js", from, to))
}

#[test]
fn each_save_runs_what_it_can_affect_after_what_still_fails() {
    let team = pair::plain(&[]);
    team.edit("lib.js", "a + b", "b + a");
    let watching = Watching::start(&mut ripple(&team), &[]);
    assert_eq!(names(&watching.round()), "add", "the change of the branch");
    assert_eq!(names(&edit(&watching, &team, "Sums", "All sums")), "");
    let round = edit(&watching, &team, "a * b", "a ** b");
    assert_eq!([&round["finished"]["failures"][0]["file"], &round["idle"]["failing"][0]], ["test/multiply.test.js"; 2]);
    assert_eq!(names(&edit(&watching, &team, "b + a", "a + b")), "multiply add");
    let round = edit(&watching, &team, "a ** b", "a * b");
    assert_eq!((names(&round), &round["finished"]["passed"]), ("multiply".to_owned(), &json!(true)));
    assert_eq!(names(&edit(&watching, &team, "a + b", "b + a")), "add");
}

#[test]
fn a_file_that_does_not_parse_waits() {
    let team = pair::plain(&[]);
    let watching = watch(&team, &[]);
    let round = edit(&watching, &team, "a + b;", "(b + ;");
    assert_eq!(
        [&round["waiting"]["path"], &round["waiting"]["line"], &round["selected"]],
        [&json!("lib.js"), &json!(3), &Value::Null]
    );
    assert_eq!(names(&edit(&watching, &team, "(b + ;", "b + a;")), "add");

    let manifest = read(&team, "package.json");
    assert_eq!(watching.after(&team, || team.write("package.json", &manifest[1..]))["waiting"]["path"], "package.json");
    assert_eq!(names(&watching.after(&team, || team.write("package.json", &manifest))), "");
    assert!(watching.after(&team, || team.write("ripple.jsonc", "{"))["error"]["remedy"].is_string());
    let always = r#"{ "tests": { "always": ["test/multiply.test.js"] } }"#;
    assert_eq!(watching.after(&team, || team.write("ripple.jsonc", always))["selected"]["affected"]["select"], false);
    assert_eq!(names(&edit(&watching, &team, "b + a", "a + b")), "add multiply");
}

#[test]
fn it_follows_files_and_folders_that_come_go_and_move() {
    let team = pair::plain(&[]);
    let watching = watch(&team, &["--list"]);
    let rename = |from, to| fs::rename(team.path(from), team.path(to)).unwrap();
    let test = pair::test(NODE_TEST, "new", "lib.add").replace("../lib", "../../../lib");
    assert_eq!(names(&watching.after(&team, || team.write("test/a/b/new.test.js", &test))), "new");
    assert_eq!(names(&watching.after(&team, || rename("test/a", "test/c"))), "new");
    assert_eq!(names(&watching.after(&team, || team.edit("test/c/b/new.test.js", "works", "still works"))), "new");
    let round = watching.after(&team, || {
        fs::remove_dir_all(team.path("test/c")).unwrap();
        team.write("test/c/b/other.test.js", &test);
    });
    assert_eq!(names(&round), "other");
    assert_eq!(names(&watching.after(&team, || team.remove("test/c/b/other.test.js"))), "");
    for (from, to, tests) in [("a + b", "b + a", "add"), ("a * b", "b * a", "multiply")] {
        let round = watching.after(&team, || {
            team.write("lib.js.new", read(&team, "lib.js").replace(from, to));
            rename("lib.js.new", "lib.js");
        });
        assert_eq!(
            (names(&round), &round["selected"]["affected"]["changedFiles"]),
            (tests.to_owned(), &json!(["lib.js"]))
        );
    }
    assert!(!team.path("../log").exists(), "--list runs nothing");
}

#[test]
fn it_follows_a_switch_of_branch_and_what_git_ignores() {
    let team = pair::plain(&[]);
    team.git(&["checkout", "--quiet", "-b", "topic"]);
    team.edit("lib.js", "a * b", "b * a");
    team.commit("swap");
    team.git(&["checkout", "--quiet", "main"]);
    let watching = watch(&team, &["--list"]);
    team.git(&["checkout", "--quiet", "topic"]);
    assert_eq!(names(&watching.round()), "multiply");

    let round = watching.after(&team, || {
        team.write("dist/built.test.js", "require('../lib');");
        team.write("scratch.tmp", "");
        team.edit("lib.js", "a + b", "b + a");
    });
    assert_eq!(round["selected"]["affected"]["changedFiles"], json!(["lib.js"]));
    assert_eq!(names(&watching.after(&team, || team.edit(".gitignore", "dist\n", ""))), "built");
    assert_eq!(names(&watching.after(&team, || team.write("dist/built.test.js", "require('../lib').add();"))), "built");
}

#[test]
fn a_configuration_outside_the_tree_is_followed_too() {
    let team = pair::plain(&[]);
    team.write("../outside.jsonc", "{}");
    let watching = watch(&team, &["--list", "--config", "../outside.jsonc"]);
    assert_eq!(names(&edit(&watching, &team, "a + b", "b + a")), "add");
    let always = r#"{ "tests": { "always": ["test/multiply.test.js"] } }"#;
    assert_eq!(names(&watching.after(&team, || team.write("../outside.jsonc", always))), "add multiply");
}

#[test]
fn a_save_during_a_run_is_not_lost() {
    let waits = "(() => { while (require('node:fs').existsSync(process.env.LOG + '.hold')); return lib.add; })()";
    let team = pair::plain(&[("test/slow.test.js", &pair::test(NODE_TEST, "slow", waits))]);
    let watching = watch(&team, &[]);
    for step in 0..3 {
        team.write("../log.hold", "");
        team.write("lib.js", LIBRARY.replace("a + b", &format!("a + b + {step} * 0")));
        while !watching.event()["tests"].as_array().is_some_and(|it| it.contains(&json!("test/slow.test.js"))) {}
        team.edit("lib.js", "a * b", "b * a");
        team.remove("../log.hold");
        watching.round();
        assert_eq!(names(&watching.round()), "multiply");
    }
}

#[test]
fn the_output_of_a_test_does_not_make_it_loop() {
    let writes = "require('node:fs').readFileSync('state.txt') && !require('node:fs').appendFileSync('state.txt', 'x') && lib.add";
    let team = pair::plain(&[("state.txt", ""), ("test/writes.test.js", &pair::test(NODE_TEST, "writes", writes))]);
    let watching = watch(&team, &[]);
    edit(&watching, &team, "a + b", "b + a");
    assert_eq!(names(&watching.round()), "writes", "it might have been a person");
    // Whether or not the last write has been seen by now, it starts no run of its own.
    assert!(names(&edit(&watching, &team, "a * b", "b * a")).contains("multiply"));
    assert!(read(&team, "state.txt").len() <= 3);
}

#[test]
fn output_under_ever_new_names_does_not_make_it_loop_either() {
    let writes =
        "!require('node:fs').writeFileSync(require('node:path').join('test/out', `${process.pid}.txt`), '') && lib.add";
    let team =
        pair::plain(&[("test/out/0.txt", ""), ("test/writes.test.js", &pair::test(NODE_TEST, "writes", writes))]);
    let watching = watch(&team, &[]);
    edit(&watching, &team, "a + b", "b + a");
    assert_eq!(names(&watching.round()), "writes");
    assert!(names(&edit(&watching, &team, "a * b", "b * a")).contains("multiply"));
}

#[test]
fn a_run_is_repeated_if_a_file_was_otherwise_for_a_part_of_it() {
    let waits = "(() => { while (require('node:fs').existsSync(process.env.LOG + '.hold')); return lib.add; })()";
    let team = pair::plain(&[("test/slow.test.js", &pair::test(NODE_TEST, "slow", waits))]);
    let watching = watch(&team, &[]);
    team.write("../log.hold", "");
    team.edit("lib.js", "a + b", "a - b");
    assert_eq!(watching.event()["event"], "selected");
    team.git(&["stash", "--quiet"]);
    team.git(&["stash", "pop", "--quiet"]);
    team.remove("../log.hold");
    watching.round();
    assert_eq!(watching.round()["idle"]["failing"], json!(["test/add.test.js"]));
}

#[test]
fn vitest_stays_for_edits_of_code_and_starts_anew_for_its_configuration() {
    let config =
        "require('node:fs').appendFileSync(process.env.LOG, 'started '); module.exports = { test: { globals: true } };";
    let test = "import { add } from '../sum'; it('adds', () => expect(add(2, 3)).toBe(5));";
    let team = Team::new(
        &json!({ "scripts": { "test": "vitest run" } }),
        &[("vitest.config.cjs", config), ("sum.ts", "export const add = (a, b) => a + b;"), ("test/add.test.ts", test)],
    );
    let watching = watch(&team, &[]);
    let passes = |path, from, to| watching.after(&team, || team.edit(path, from, to))["finished"]["passed"].clone();
    assert_eq!(
        [passes("sum.ts", "a + b", "a - b"), passes("sum.ts", "a - b", "b + a"), passes("sum.ts", "b + a", "b")],
        [false, true, false]
    );
    assert_eq!(read(&team, "../log"), "started ");
    assert_eq!(passes("sum.ts", "=> b", "=> a + b"), true);
    team.write(".git/info/exclude", ".env.local");
    team.write(".env.local", "VITE_STEP=1");
    assert_eq!(passes("sum.ts", "a + b", "a + b + (import.meta.env.VITE_STEP ?? 0)"), false);
    assert_eq!(passes("vitest.config.cjs", "globals: true", "globals: false"), false);
    assert_eq!(read(&team, "../log"), "started started started ");
}

#[test]
fn keys_act_at_once_in_a_terminal_which_is_then_as_it_was() {
    let keyboard = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&keyboard).and_then(|()| pty::unlockpt(&keyboard)).unwrap();
    let name = pty::ptsname(&keyboard, Vec::new()).unwrap().into_string().unwrap();
    let terminal = File::options().read(true).write(true).open(name).unwrap();
    let (mut keyboard, team) = (File::from(keyboard), pair::plain(&[]));
    let takes_lines = || tcgetattr(&terminal).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO);

    let mut watching = Watching::start(ripple(&team).stdin(terminal.try_clone().unwrap()), &[]);
    watching.round();
    assert!(!takes_lines());
    for key in [b"a", b"\r"] {
        keyboard.write_all(key).unwrap();
        assert_eq!(names(&watching.round()), "add multiply");
    }
    edit(&watching, &team, "a * b", "a ** b");
    keyboard.write_all(b"f").unwrap();
    assert_eq!(names(&watching.round()), "multiply");

    team.write("../log", "");
    team.edit("lib.js", "return a ** b", "for (;;)");
    while read(&team, "../log").is_empty() {
        std::thread::yield_now();
    }
    keyboard.write_all(b"q").unwrap();
    assert_eq!(watching.process.wait().unwrap().code(), Some(0), "it stops a run that would never end");
    assert!(takes_lines());
}
