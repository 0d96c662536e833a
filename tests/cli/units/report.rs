//! What `ripple units` prints, the tests of each unit, and what narrows the diff.

use serde_json::{Value, json};

use super::{changed, items, json, texts};
use crate::support::Output;

const LIB: &str = "export function add() {\n  return «1|2»;\n}\n\nexport function sub() {\n  return «3|4»;\n}\n";
const TEST: &str = "import { add } from './lib';\ntest('adds', () => add() === «1|2»);\n";

fn each<'v>(report: &'v Value, field: &str) -> Vec<Vec<&'v str>> {
    items(report, "units").map(|unit| texts(unit, field)).collect()
}

#[test]
fn the_text_gives_each_units_parts_reasons_and_tests() {
    let other = ("other.test.ts", "test('other', () => 1);\n");
    let repo = changed(&[("lib.ts", LIB), ("lib.test.ts", TEST), other, ("README.md", "«|Hello\n»")]);
    insta::assert_snapshot!(repo.ripple(&["units", "--base", "HEAD"]), @r#"
    status: 0
    --- stdout
    unit 1: add (2 files, +2 -2)
      lib.test.ts [test]
        2             +1 -1      test "adds"
      lib.ts
        2             +1 -1      add
      touches:  1 function, 1 test
      together: test "adds" refers to add
      tests:    lib.test.ts

    unit 2: sub (1 file, +1 -1)
      lib.ts
        6             +1 -1      sub
      touches:  1 function
      tests:    NONE: no test reaches it

    unit 3: README.md (1 file, +1)
      README.md (new) [docs]
        1             +1
      touches:  1 unknown edit
      tests:    none (only layout, types, comments, or what no test runs or reads)
    --- stderr
    base 96be73d06d (from HEAD) is HEAD itself, so only uncommitted changes count; --base or --target names another
    3 units from 4 fragments in 3 files, selecting 1 test file; no test reaches 1 unit
    "#);
}

#[test]
fn renames_binaries_and_empty_files_are_kept() {
    let repo = changed(&[
        ("old.ts", "«export const moved = 1;\n|»"),
        ("new.ts", "«|export const moved = 1;\n»"),
        ("a.png", "\0«1|2»"),
    ]);
    repo.write("empty.ts", "");
    let report = json(&repo, "units", &[]);
    let changes: Vec<_> =
        items(&report, "changes").map(|it| json!([it["path"], it["oldPath"], it["status"], it["binary"]])).collect();
    let expected = json!([
        ["a.png", null, "modified", true],
        ["empty.ts", null, "added", false],
        ["new.ts", "old.ts", "renamed", false]
    ]);
    assert_eq!(
        (json!(changes), each(&report, "files")),
        (expected, vec![vec!["a.png"], vec!["empty.ts"], vec!["new.ts"]])
    );
}

#[test]
fn a_script_that_does_not_parse_makes_the_report_incomplete() {
    let complete = |text| json(&changed(&[("a.ts", text)]), "units", &[])["complete"].clone();
    assert_eq!([complete("let a = «1|2»;\n"), complete("let a = «1|(»;\n")], [true, false]);
}

#[test]
fn a_byte_order_mark_and_crlf_change_no_grouping() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let clean = json(&changed(&[("lib.ts", LIB), ("lib.test.ts", TEST)]), "units", &[]);
    let report = json(&changed(&[("lib.ts", &saved(LIB)), ("lib.test.ts", &saved(TEST))]), "units", &[]);
    assert_eq!(super::units(&report), super::units(&clean));
}

#[test]
fn tests_that_a_rule_adds_go_with_the_file_that_set_it_off() {
    let repo = changed(&[
        (".nvmrc", "«22|24»"),
        ("lib.ts", LIB),
        ("lib.test.ts", TEST),
        ("z.test.ts", "test('z', () => 1);\n"),
    ]);
    let report = json(&repo, "units", &[]);
    assert_eq!(each(&report, "tests"), [&["lib.test.ts", "z.test.ts"][..], &["lib.test.ts"], &[]]);
    assert_eq!(each(&report, "reasons")[0], ["runtime settings: .nvmrc changed"]);
}

#[test]
fn tests_of_a_rebound_declaration_go_with_the_import() {
    let lib = "import { x } from './«a|b»';\nexport const add = () => x;\n\nexport const other = «1|2»;\n";
    let test = "import { add } from './lib';\ntest('adds', add);\n";
    let repo = changed(&[
        ("a.ts", "export const x = 1;"),
        ("b.ts", "export const x = 2;"),
        ("lib.ts", lib),
        ("lib.test.ts", test),
    ]);
    assert_eq!(each(&json(&repo, "units", &[]), "tests")[0], ["lib.test.ts"]);
}

#[test]
fn tests_of_a_constructor_go_with_its_fields_and_not_the_methods_between() {
    let class = "export class A {\n  a = «1|2»;\n\n  m() { return «1|2»; }\n\n  constructor() {}\n\n  z = 0;\n}\n";
    let repo = changed(&[("a.ts", class), ("a.test.ts", "import { A } from './a';\ntest('a', () => new A());\n")]);
    assert_eq!(each(&json(&repo, "units", &[]), "tests"), [&["a.test.ts"][..], &[]]);
}

#[test]
fn tags_and_paths_narrow_the_diff() {
    let config = r#"{ "tags": { "schema": ["**/*.sql"] } }"#;
    let paths = ["a.gen.ts", "db/a.sql", "docs/a.txt", "src/a.test.ts", "src/a.ts", "yarn.lock"];
    let repo = changed(&paths.map(|path| (path, "«|// New.\n»")));
    repo.write("../ripple.jsonc", config);
    let files = |args: &[&str]| {
        each(&json(&repo, "units", &[&["--config", "../ripple.jsonc"], args].concat()), "files").concat().join(" ")
    };
    assert_eq!(files(&["--exclude-tag", "generated,docs,test", "--exclude-tag", "lockfile"]), "src/a.ts db/a.sql");
    assert_eq!(files(&["--exclude-tag", "schema", "db", "src/a.ts"]), "src/a.ts");
    let from_folder =
        Output::of(repo.ripple_command().current_dir(repo.path("src")).args(["units", "--base", "HEAD", "."]));
    assert!(from_folder.stderr.contains("4 changed files left out"), "{from_folder}");
}

#[test]
fn an_unknown_tag_or_path_is_an_error() {
    let repo = changed(&[("lib.ts", LIB)]);
    let run = |args: &[&str]| repo.ripple(&[&["units", "--base", "HEAD"], args].concat()).to_string();
    insta::assert_snapshot!(run(&["--exclude-tag", "tests"]) + &run(&["lob.ts"]), @r#"
    status: 2
    --- stdout
    --- stderr
    base 4d24657ef4 (from HEAD) is HEAD itself, so only uncommitted changes count; --base or --target names another
    error: there is no tag "tests"
    hint: use one of docs, generated, lockfile, test, or add it to `tags` in ripple.jsonc
    status: 2
    --- stdout
    --- stderr
    base 4d24657ef4 (from HEAD) is HEAD itself, so only uncommitted changes count; --base or --target names another
    error: lob.ts is in neither the base nor the head
    hint: name a file or a folder, from the current folder or the repository's root
    "#);
}

#[test]
fn what_goes_with_a_deleted_file_takes_one_row() {
    let repo = changed(&[("old.ts", "«const app = make();\napp.get('/a');\napp.get('/b');\n|»")]);
    let text = repo.ripple(&["units", "--base", "HEAD"]).stdout;
    assert!(text.starts_with("unit 1: app, deleted with old.ts"), "{text}");
    assert!(text.contains("old 1-3       -3         app, app.get('/a'), app.get('/b')\n"), "{text}");
}
