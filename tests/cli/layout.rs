//! Each module of `src/` imports only from those before it in `src/lib.rs`, and only `commands/` may cut corners.

use std::fs;
use std::path::Path;
use std::sync::LazyLock;

use fancy_regex::Regex;

/// What ends the process or leaks memory, as a path's last two names. A stage that does either cannot be called twice.
const SHORTCUTS: [[&str; 2]; 5] =
    [["process", "exit"], ["process", "abort"], ["mem", "forget"], ["Box", "leak"], ["ManuallyDrop", "new"]];

/// Rust's tokens, roughly. Comments and literals match whole, so that nothing in them counts as code.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    let literals = r###"b?r##".*?"##|b?r#".*?"#|b?r"[^"]*"|"(\\.|[^"\\])*"|'(\\.|[^'\\])'"###;
    Regex::new(&format!(r"(?s)//[^\n]*|/\*.*?\*/|{literals}|\w+|::|\S")).unwrap()
});

fn tokens(text: &str) -> Vec<&str> {
    let all = TOKEN.find_iter(text).map(|token| token.unwrap().as_str());
    all.filter(|token| !token.starts_with("//") && !token.starts_with("/*")).collect()
}

/// Reads the path or group that `tokens` starts with, and gives each path in it: `a::{b, c::d}` has `a::b` and `a::c::d`.
fn read_paths<'t>(tokens: &mut &[&'t str]) -> Vec<Vec<&'t str>> {
    match **tokens {
        [name, "::", ..] => {
            *tokens = &tokens[2..];
            read_paths(tokens).into_iter().map(|rest| [vec![name], rest].concat()).collect()
        }
        ["{", ..] => {
            let mut paths = Vec::new();
            *tokens = &tokens[1..];
            while tokens[0] != "}" {
                paths.extend(read_paths(tokens));
            }
            *tokens = &tokens[1..];
            paths
        }
        [",", ..] | [] => {
            tokens.split_off_first();
            Vec::new()
        }
        [name, "as", _, ..] => {
            *tokens = &tokens[3..];
            vec![vec![name]]
        }
        [name, ..] => {
            *tokens = &tokens[1..];
            vec![vec![name]]
        }
    }
}

/// The paths in a file, each with the number of inline modules around it.
fn paths_in(text: &str) -> Vec<(Vec<&str>, usize)> {
    let tokens = tokens(text);
    let (mut rest, mut paths) = (&tokens[..], Vec::new());
    // For each open brace, whether it is a module's.
    let mut braces = Vec::new();
    while !rest.is_empty() {
        match *rest {
            [name, "::", ..] if name.starts_with(char::is_alphabetic) => {
                let depth = braces.iter().filter(|&&is_module| is_module).count();
                paths.extend(read_paths(&mut rest).into_iter().map(|path| (path, depth)));
                continue;
            }
            ["mod", _, "{", ..] => {
                braces.push(true);
                rest = &rest[2..];
            }
            ["{", ..] => braces.push(false),
            ["}", ..] => _ = braces.pop(),
            _ => {}
        }
        rest = &rest[1..];
    }
    paths
}

/// What is wrong with the file at `file`, a path from `src/`.
fn violations(order: &[&str], file: &str, text: &str) -> Vec<String> {
    let own: Vec<_> = file.trim_end_matches(".rs").split('/').filter(|&name| name != "mod").collect();
    let rank = |module: &str| order.iter().position(|&it| it == module).unwrap_or(order.len());
    let mut found = Vec::new();
    for (path, inline_depth) in paths_in(text) {
        let relative = path.strip_prefix(&["self"]).unwrap_or(&path);
        let climbs = relative.iter().take_while(|&&name| name == "super").count();
        let from_crate = match relative {
            ["crate", rest @ ..] => rest,
            _ if climbs == own.len() + inline_depth => &relative[climbs..],
            _ => &[],
        };
        if from_crate.first().is_some_and(|module| rank(module) > rank(own[0])) {
            found.push(format!("{file} imports {}", path.join("::")));
        }
        if rank(own[0]) < rank("commands") && SHORTCUTS.iter().any(|shortcut| path.ends_with(shortcut)) {
            found.push(format!("{file} calls {}", path.join("::")));
        }
    }
    found
}

fn rust_files(path: &Path) -> Vec<std::path::PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|it| it == "rs") => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

#[test]
fn modules_import_only_from_those_before_them_and_take_no_shortcuts() {
    let src = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let library = fs::read_to_string(src.join("lib.rs")).unwrap();
    let order: Vec<_> = tokens(&library).windows(2).filter(|pair| pair[0] == "mod").map(|pair| pair[1]).collect();
    assert!(order.contains(&"commands"), "{order:?}");
    let mut found = Vec::new();
    for module in &order {
        let files = [rust_files(&src.join(module)), rust_files(&src.join(module).with_extension("rs"))].concat();
        let files: Vec<_> = files.into_iter().filter(|file| file.exists()).collect();
        assert!(!files.is_empty(), "{module} has no files");
        for file in files {
            let name = file.strip_prefix(&src).unwrap().to_str().unwrap().replace('\\', "/");
            found.extend(violations(&order, &name, &fs::read_to_string(file).unwrap()));
        }
    }
    assert!(found.is_empty(), "move the code, or the module in src/lib.rs:\n{}", found.join("\n"));
}

const SAMPLE_ORDER: [&str; 4] = ["facts", "graph", "report", "commands"];

#[test]
fn each_way_to_break_the_layout_is_caught() {
    for (file, text, expected) in [
        ("graph/mod.rs", "use crate::report::Plan;", "imports crate::report::Plan"),
        ("graph/mod.rs", "use crate::{facts::{A, B as C}, report::{self}};", "imports crate::report::self"),
        ("graph/mod.rs", "use crate::*;", "imports crate::*"),
        ("graph/walk.rs", "fn f() { g('\"', crate::report::print::<u8>()) }", "imports crate::report::print::<"),
        ("graph/mod.rs", "use super::report;", "imports super::report"),
        ("graph/walk.rs", "use super::{super::report, Graph};", "imports super::super::report"),
        ("graph.rs", "mod tests { fn f() {} use super::super::report; }", "imports super::super::report"),
        ("graph/mod.rs", "fn f() { std::process::exit(1) }", "calls std::process::exit"),
        ("graph/mod.rs", "use std::mem::{forget, take};", "calls std::mem::forget"),
        ("report/mod.rs", "fn f() { names.map(Box::leak) }", "calls Box::leak"),
    ] {
        assert_eq!(violations(&SAMPLE_ORDER, file, text), [format!("{file} {expected}")]);
    }
}

#[test]
fn what_keeps_the_layout_is_let_through() {
    for (file, text) in [
        ("graph/mod.rs", "pub(crate) use crate::{facts::report, graph::Graph};"),
        ("graph/walk.rs", "use super::report; mod tests { use super::super::report; }"),
        ("graph/mod.rs", "// crate::report\nconst A: [&str; 2] = [\"\\\"crate::report\", r#\"\"crate::report\"#];"),
        ("commands/mod.rs", "fn f() { std::process::exit(crate::report::STATUS) }"),
    ] {
        assert_eq!(violations(&SAMPLE_ORDER, file, text), [""; 0]);
    }
}
