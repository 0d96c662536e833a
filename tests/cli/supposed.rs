//! `--edit PATH[:LINE]`

use crate::pair::{self, NODE_TEST};
use crate::team::Team;

const SHAPE: &str = "import type { Size } from './size';
export class Shape {
  constructor(private size: Size) {}

  area() {
    return this.size * this.size;
  }

  outline() {
    return this.size * 4;
  }
}
";

fn team() -> Team {
    let of_shape = |method: &str| format!("import {{ Shape }} from '../shape'; new Shape(2).{method}();");
    let reader = pair::test(
        NODE_TEST,
        "rates",
        "require('node:fs').readFileSync('rates.csv') && require('../limits.json').most",
    );
    pair::plain(&[
        ("shape.ts", SHAPE),
        ("size.ts", "export type Size = number;"),
        ("rates.csv", "1,2"),
        ("limits.json", r#"{ "most": 1 }"#),
        ("test/area.test.js", &of_shape("area")),
        ("test/outline.test.js", &of_shape("outline")),
        ("test/rates.test.js", &reader),
    ])
}

fn selected(team: &Team, line: &str) -> String {
    let (output, _) = team.shell(line);
    assert_eq!(output.status, Some(0));
    output.stdout.lines().filter_map(|it| it.split(['/', '.']).nth(1)).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_line_stands_for_its_declaration_and_a_path_for_all_of_its_file() {
    let team = team();
    for (edits, tests) in [
        ("lib.js:3", "add"),
        ("lib.js:6:10", "multiply"),
        ("lib.js:2 --edit lib.js:8", "add multiply"),
        ("lib.js", "add multiply rates"),
        ("shape.ts:6", "area"),
        ("shape.ts:3", "area outline"),
        ("shape.ts:2", "area outline"),
        ("size.ts", ""),
        ("rates.csv", "rates"),
        ("limits.json", "rates"),
        ("test/add.test.js", "add"),
        ("package.json", "add area multiply outline rates"),
    ] {
        assert_eq!(selected(&team, &format!("ripple affected --edit {edits}")), tests, "{edits}");
    }
    assert_eq!(selected(&team, "cd test && ripple affected --edit ../lib.js:3 --edit shape.ts:6"), "add area");
    assert_eq!(team.git(&["status", "--porcelain"]), "");
}

#[test]
fn the_first_line_of_an_export_stands_for_what_it_declares() {
    let answer = team().ripple(&["affected", "--json", "--edit", "shape.ts:2"]).json();
    assert!(answer["changedDeclarations"].to_string().contains("Shape.area"), "{answer}");
}

#[test]
fn real_changes_count_only_beside_a_base() {
    let team = team();
    team.edit("lib.js", "a * b", "b * a");
    assert_eq!(selected(&team, "ripple affected --edit lib.js:3"), "add");
    assert_eq!(selected(&team, "ripple affected --edit lib.js:3 --base HEAD"), "add multiply");
}

#[test]
fn run_and_why_take_it() {
    let team = team();
    assert_eq!(team.outcome("ripple run --edit lib.js:3"), (0, "add".to_owned()));
    let why = |test| team.ripple(&["why", test, "--edit", "lib.js:3"]).stdout;
    assert!(why("test/add.test.js").contains(" is selected"));
    assert!(why("test/multiply.test.js").contains(" is not selected"));
}

#[test]
fn what_is_not_there_is_an_error() {
    let team = team();
    for (edit, cause) in [
        ("gone.js:3", "gone.js is not a file"),
        ("test", "test is a folder"),
        ("lib.js:0", "line 0 of lib.js is in no declaration"),
        ("lib.js:1", "line 1 of lib.js is in no declaration"),
        ("lib.js:5", "line 5 of lib.js is in no declaration"),
        ("lib.js:99", "line 99 of lib.js is in no declaration"),
        ("shape.ts:1", "line 1 of shape.ts is in no declaration"),
    ] {
        let output = team.ripple(&["affected", "--edit", edit]);
        assert_eq!((output.status, &*output.stdout), (Some(2), ""), "{edit}");
        assert!(output.stderr.contains(cause), "{output}");
    }
}
