//! Each rule that merges fragments, each thing that is no relation, and the bounds.

use serde_json::json;

use super::{changed, items, json, units};

#[track_caller]
fn check(files: &[(&str, &str)], args: &[&str], expected: &[&str]) {
    assert_eq!(units(&json(&changed(files), "units", args)), expected);
}

const F: &str = "export function f() {\n  return «1|2»;\n}\n";
const G: &str = "export function g() {\n  return «3|4»;\n}\n";
const H: &str = "export function h() {\n  return «5|6»;\n}\n";
const G_CALLS_F: &str = "import { f } from './f';\nexport function g() {\n  return f(«3|4»);\n}\n";

#[test]
fn edits_of_one_declaration_merge() {
    let function = "function f() {\n«  old();\n|»  kept();\n«|  added();\n»}\n";
    check(&[("a.ts", function)], &[], &["f, f [same-declaration]"]);
    let statement = "«|// Moved down.\n\n»run(\n«  1,\n|»  2,\n«|  3,\n»);\n";
    check(&[("a.ts", statement)], &[], &["a.ts", "run(, run( [same-declaration]"]);
}

#[test]
fn a_declaration_merges_with_what_it_contains() {
    let class = "class A «|extends Error »{\n\n  m() {\n    return «1|2»;\n  }\n}\n";
    check(&[("a.ts", class)], &[], &["A, A.m [containment]"]);
}

#[test]
fn a_reference_merges_even_below_the_limit_and_where_no_test_looks() {
    check(&[("f.ts", F), ("g.ts", G_CALLS_F)], &["--max-units", "9"], &["f, g [reference]"]);
}

#[test]
fn references_pass_through_barrels_namespaces_and_commonjs() {
    for (barrel, user) in [
        ("export * from './f';", "import { f as e } from './barrel';\nconst g = () => e(«3|4»);\n"),
        ("export { f as default } from './f';", "import e from './barrel';\nconst g = () => e(«3|4»);\n"),
        ("export * as ns from './f';", "import { ns } from './barrel';\nconst g = () => ns.f(«3|4»);\n"),
        ("export * from './f';", "import * as ns from './barrel';\nconst g = () => ns.f(«3|4»);\n"),
        ("export * from './f';", "const { f } = require('./barrel');\nconst g = () => f(«3|4»);\n"),
    ] {
        check(&[("barrel.ts", barrel), ("f.ts", F), ("g.ts", user)], &[], &["f, g [reference]"]);
    }
    let exporter = "function f() {\n  return «1|2»;\n}\nmodule.exports = { f };\n";
    check(
        &[("f.js", exporter), ("g.js", "const m = require('./f');\nconst g = () => m.f(«3|4»);\n")],
        &[],
        &["f, g [reference]"],
    );
}

#[test]
fn a_type_is_a_declaration_too() {
    let user = "import type { T } from './barrel';\nexport const g = (t: T) => t.«a|b»;\n";
    for barrel in ["export type { T } from './t';", "export { T } from './t';", "export type * from './t';"] {
        let files = [("barrel.ts", barrel), ("g.ts", user), ("t.ts", "export interface T { «a|b»: 1 }\n")];
        check(&files, &[], &["g, T [reference]"]);
    }
}

#[test]
fn removed_code_merges_with_its_former_user() {
    check(
        &[("a.ts", "«function f() {}\n|»\nconst kept = 1;\n\nconst g = () => «f()|1»;\n")],
        &[],
        &["f, g [reference]"],
    );
}

#[test]
fn a_method_is_referred_to_through_this_or_through_its_class() {
    let class = "export class A {\n  m() { return «1|2»; }\n\n  n() { return this.m(«|1»); }\n\n  #p = «1|2»;\n\n  q() { return «|-»this.#p; }\n}\n";
    let user = "import { A } from './a';\nconst g = (a: A) => a.n(«|1»);\n";
    check(&[("a.ts", class), ("g.ts", user)], &[], &["A.m, A.n, g [reference] [reference]", "A.#p, A.q [reference]"]);
}

#[test]
fn a_test_case_goes_with_the_code_that_it_or_its_setup_refers_to() {
    let tests = "import { f } from './f';\nimport { g } from './g';\n\
        describe('f', () => {\n  const made = f();\n  it('one', () => made === «1|2»);\n});\nit('two', () => g() === «3|4»);\n";
    let expected = ["test \"one\", f [reference]", "test \"two\", g [reference]"];
    check(&[("a.test.ts", tests), ("f.ts", F), ("g.ts", G)], &[], &expected);
}

#[test]
fn the_cases_of_a_suite_that_refer_to_no_change_stay_together() {
    let tests = "import { f } from './f';\ndescribe('s', () => {\n«|  it('a', () => 1);\n  it('b', f);\n  it('c', () => 1);\n»});\n";
    check(
        &[("a.test.ts", tests), ("f.ts", F)],
        &[],
        &["test \"b\", f [reference]", "test \"a\", test \"c\" [same-suite]"],
    );
}

#[test]
fn documentation_is_part_of_its_declaration() {
    check(&[("a.ts", &format!("let a;\n\n/** «Old|New». */\n\n{F}"))], &[], &["f, f [same-declaration]"]);
}

#[test]
fn an_import_joins_each_of_its_users_and_never_merges_them() {
    let text = "import { x«|, y» } from 'p';\n\nconst f = () => «1|y»;\n\nconst g = () => «2|y»;\n\nconst h = () => x(«|3»);\n";
    check(&[("a.ts", text)], &[], &["import from p, f [import]", "import from p, g [import]", "h"]);
}

#[test]
fn a_files_unknown_edits_form_one_unit() {
    let text = "«a|b»\nkept\n«c|d»\n";
    let broken = "let a = «1|2»;\n\nlet b = «1|(»;\n";
    let expected = ["a.py, a.py [unknown-edits]", "b.py, b.py [unknown-edits]", "c.ts, c.ts [unknown-edits]"];
    check(&[("a.py", text), ("b.py", text), ("c.ts", broken)], &[], &expected);
}

#[test]
fn a_files_loose_imports_form_another() {
    let text = "// «Old|New».\n\nimport '«a|b»';\nimport 'kept';\n«|import { c } from 'c';\n»";
    check(&[("a.ts", text)], &[], &["a.ts", "import from b & import from a, import from c [loose-imports]"]);
}

#[test]
fn a_shared_unchanged_dependency_is_no_relation() {
    let user = |name| format!("import {{ shared }} from './shared';\nexport const {name} = () => shared(«1|2»);\n");
    check(
        &[("f.ts", &user("f")), ("g.ts", &user("g")), ("shared.ts", "export function shared() {}\n")],
        &[],
        &["f", "g"],
    );
}

#[test]
fn a_path_through_unchanged_code_is_no_relation() {
    check(&[("a.ts", &format!("{F}const between = () => f();\nconst g = () => between(«3|4»);\n"))], &[], &["f", "g"]);
}

#[test]
fn an_equal_name_is_no_relation() {
    check(&[("a.ts", F), ("b.ts", F)], &[], &["f", "f"]);
    check(&[("a.ts", &format!("{F}const g = (f) => f(«3|4»);\n"))], &[], &["f", "g"]);
    check(&[("a.ts", "run(«1|2»,\n  0);\n\nrun(«1|2»,\n  0);\n")], &[], &["run(2, & run(1,", "run(2, & run(1,"]);
}

#[test]
fn a_method_matched_by_name_alone_is_no_relation() {
    let text = "class A {\n  send() { return «1|2»; }\n}\nconst g = (socket) => socket.send(«3|4»);\n";
    check(&[("a.ts", text)], &[], &["A.send", "g"]);
}

#[test]
fn sharing_a_file_or_an_unchanged_class_is_no_relation() {
    check(&[("a.ts", "class A {\n  m() { return «1|2»; }\n\n  n() { return «3|4»; }\n}\n")], &[], &["A.m", "A.n"]);
}

#[test]
fn with_a_limit_units_of_one_file_merge_nearest_first() {
    let text = format!("{F}\n\n\n\n{G}{H}");
    check(&[("a.ts", &text)], &["--max-units", "1", "--max-lines", "4"], &["f", "g, h [same-file]"]);
}

#[test]
fn only_while_over_the_limit_units_merge_under_the_deepest_folder() {
    let files = [("p/a.ts", F), ("p/q/b.ts", G), ("p/q/c.ts", H)];
    check(&files, &["--max-units", "3"], &["f", "g", "h"]);
    check(&files, &["--max-units", "2"], &["f", "g, h [same-folder]"]);
    check(&files, &["--max-units", "1"], &["f, g, h [same-folder] [same-folder]"]);
}

#[test]
fn per_file_makes_one_unit_of_each_file() {
    check(&[("f.ts", &format!("{F}{H}")), ("g.ts", G_CALLS_F)], &["--per-file"], &["f, h [same-file]", "g"]);
}

#[test]
fn each_bound_cuts_a_relation_and_the_limit_is_soft() {
    let repo = changed(&[("f.ts", F), ("g.ts", G_CALLS_F)]);
    for (bound, most) in [("files", "1"), ("lines", "3"), ("bytes", "40")] {
        let report = json(&repo, "units", &["--max-units", "1", &format!("--max-{bound}"), most]);
        assert_eq!(units(&report), ["f", "g"]);
        let cuts: Vec<_> = items(&report, "cutRelations").map(|cut| [&cut["bound"], &cut["evidence"]]).collect();
        assert_eq!(cuts, [[bound, "g refers to f"]]);
        assert_eq!([&report["limitExceeded"], &report["budgetExceeded"]], [true, false]);
    }
}

#[test]
fn a_replacement_stays_whole_even_past_a_bound() {
    let repo = changed(&[("a.ts", "const a = «1|2»;\nconst b = «1|2»;\n")]);
    let report = json(&repo, "units", &["--max-lines", "1"]);
    assert_eq!((units(&report), &report["budgetExceeded"]), (vec!["a & b".to_owned()], &json!(true)));
}

#[test]
fn added_lines_are_cut_between_declarations() {
    let text = "«|import 'p';\n\n/** A. */\nclass A {\n  m() {}\n}\n\ntype T = 1;\n»";
    check(&[("a.ts", text)], &[], &["import from p", "A", "T"]);
}
