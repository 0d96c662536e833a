//! What parses, what does not, and that no input does anything else.

use oxc_semantic::SemanticBuilder;

use super::Dialect::{JavaScript, Tsx, TypeScript};
use super::*;

/// The number of scopes, found by a real recursive reader.
fn analyze(source: impl AsRef<[u8]>, dialect: Dialect) -> Result<usize, SyntaxError> {
    parse(source.as_ref(), dialect, |program| SemanticBuilder::new().build(program).semantic.scoping().scopes_len())
}

fn error(source: impl AsRef<[u8]>, dialect: Dialect) -> String {
    let error = analyze(source, dialect).unwrap_err();
    format!("{}: {}", error.line, error.message)
}

fn nested(open: &str, middle: &str, close: &str, depth: usize) -> String {
    format!("{}{middle}{}", open.repeat(depth), close.repeat(depth))
}

const NESTINGS: &[(&str, &str, &str)] = &[
    ("(", "a", ")"),
    ("[", "a", "]"),
    ("{", "a", "}"),
    ("f({a:", "a", "})"),
    ("`${", "a", "}`"),
    ("<a>", "a", "</a>"),
    ("!", "a", ""),
    ("a=", "a", ""),
    ("a=>", "a", ""),
    ("a?a:", "a", ""),
    ("if(a);else ", "a", ""),
    ("", "a", "+a"),
    ("", "a", ".b()"),
    ("", "a", "!"),
];

#[test]
fn an_error_names_its_line() {
    assert_eq!(error("let a;\r\n\r\nlet b = ;\r\n", TypeScript), "3: Unexpected token");
    assert!(error("f(\n1,\n2;\n", JavaScript).starts_with("3: "));
}

#[test]
fn sloppy_scripts_and_modules_both_parse() {
    for source in [
        "with (a) { var await = 010; }\nif (b) return;",
        "if (new.target) module.exports = <a />;",
        "const a = await load();",
        "for await (const a of b) {}",
        "await (a); export {};",
        "\u{FEFF}#!/usr/bin/env node\nrun();",
    ] {
        assert!(analyze(source, JavaScript).is_ok(), "{source}");
    }
}

#[test]
fn what_only_a_type_checker_refuses_parses() {
    for source in ["function f(a?: 1, b: 2) {}", "declare class A { a = 1 }", "type A = [a?: 1, b: 2];"] {
        assert!(analyze(source, TypeScript).is_ok(), "{source}");
    }
}

#[test]
fn only_a_declaration_file_may_leave_a_constant_without_a_value() {
    let parses = |path| analyze("export const a: string[];", Dialect::of_path(path).unwrap()).is_ok();
    assert_eq!(["a.d.ts", "a.d.mts", "a.ts", "d.ts"].map(parses), [true, true, false, false]);
}

#[test]
fn errors_that_the_parser_recovers_from_still_count() {
    for source in ["const a;", "a ?? b || c;", "function f() { await g(); }", "f({ a = 1 });", "'\\u{';"] {
        assert!(analyze(source, TypeScript).is_err(), "{source}");
    }
    assert!(analyze("let a: number;", JavaScript).is_err());
}

#[test]
fn different_invalid_bytes_give_different_text() {
    let strings: [&[u8]; 5] = [b"\xE9\xFF", b"\xE8\xFF", b"\xC3\xA9\xFF", b"\xF4\x8F\xBF\xA9\xFF", b"\xEF\xBF\xBD\xFF"];
    let text =
        |bytes: &[u8]| parse(&[b"'", bytes, b"'"].concat(), JavaScript, |tree| tree.source_text.to_owned()).unwrap();
    assert_eq!(strings.map(text).iter().collect::<std::collections::BTreeSet<_>>().len(), strings.len());
    assert_ne!(text(b"\xE9"), text("é".as_bytes()));
}

#[test]
fn utf_16_is_refused_by_name() {
    assert!(error(b"\xFF\xFEa\0;\0", TypeScript).contains("UTF-16"));
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    assert!(error(" ".repeat(MAX_SOURCE_BYTES + 1), TypeScript).contains("larger than the limit"));
}

#[test]
fn nesting_far_beyond_real_code_parses() {
    for (open, middle, close) in NESTINGS {
        let result = analyze(nested(open, middle, close, 1000), Tsx);
        assert!(result.is_ok(), "{open}{close}: {result:?}");
    }
    assert!(analyze(nested("", "a", "+a", MAX_TREE_DEPTH - 10), Tsx).is_ok());
    assert!(analyze(nested("", "a", ".b()", MAX_TREE_DEPTH / 2 - 10), Tsx).is_ok());
}

#[test]
fn nesting_past_the_limit_is_an_error() {
    for (open, middle, close) in NESTINGS {
        assert!(error(nested(open, middle, close, 200_000), Tsx).contains("nested deeper"), "{open}{close}");
    }
    let name = "a.".repeat(200_000);
    for source in [
        format!("<{name}a></{name}a>"),
        format!("<{name}a></b>"),
        format!("interface A extends {name}a {{}}"),
        format!("@{name}a class A {{}}"),
        format!("namespace {name}a {{}}"),
        format!("type A = {}", nested("", "a", "[]", 200_000)),
    ] {
        assert!(analyze(&source, Tsx).is_err(), "{source:.30}");
    }
}

#[test]
fn brackets_in_text_are_no_nesting() {
    let brackets = "([{<".repeat(50_000);
    assert!(analyze(format!("'{brackets}'; /{brackets}]/; `{brackets}`; // {brackets}"), TypeScript).is_ok());
}

#[test]
fn endless_backtracking_is_an_error() {
    assert!(error("a<".repeat(2000) + "a", TypeScript).contains("backtrack"));
    assert!(error(nested("(a=", "a", ")", 1000), TypeScript).contains("backtrack"));
    let over_a_comment = format!("{}/*{}*/a", "a<".repeat(100), " ".repeat(100_000));
    assert!(error(over_a_comment, TypeScript).contains("backtrack"));
}

#[test]
fn a_panic_while_reading_is_an_error_of_that_file_alone() {
    let error = parse(b"a", TypeScript, |tree| tree.body[tree.body.len()].is_declaration()).unwrap_err();
    assert!(error.is_panic && error.message.contains("out of bounds"), "{error:?}");
    assert_eq!(analyze("{ a }", TypeScript).unwrap(), 2);
}

#[test]
fn a_tree_outlives_a_parse_made_while_reading_it() {
    let counts = parse(b"a; b", TypeScript, |outer| {
        let inner = parse(b"c", TypeScript, |inner| inner.body.len()).unwrap();
        (outer.body.len(), inner)
    });
    assert_eq!(counts.unwrap(), (2, 1));
}
