//! The evaluator, on small configuration modules.

use std::sync::Arc;

use super::*;
use crate::basics::path::ROOT;
use crate::settings::Config;
use crate::settings::files::Files;
use crate::snapshot::Snapshot;

/// The list `x` of the first file's configuration: `a?` may be absent, and `...` is what could not be read.
fn listed(files: &[(&str, &str)]) -> String {
    let resolver =
        Resolver::new(Arc::new(Files::new(Snapshot::of(files), Arc::default())), &Config::default(), Vec::new());
    let mut evaluator = Evaluator::new(&resolver, "", &[("DIR".into(), "$PWD/e".into())]);
    let list = evaluator.config(resolver.files.find(files[0].0).unwrap()).get("x").list();
    let items = list
        .items
        .iter()
        .map(|(item, certain)| format!("{}{}", item.as_text().unwrap(), if *certain { "" } else { "?" }));
    let marks = [(list.defaults, "defaults"), (list.unreadable, "...")].into_iter().filter(|(holds, _)| *holds);
    items.chain(marks.map(|(_, mark)| mark.into())).collect::<Vec<_>>().join(" ").replace(ROOT, "")
}

#[track_caller]
fn check(source: &str, expected: &str) {
    assert_eq!(listed(&[("c/config.ts", source), ("p/a/i.ts", ""), ("p/b/i.ts", ""), ("p/n.md", "")]), expected);
}

#[test]
fn paths_are_worked_out_from_the_file() {
    check(
        "\u{feff}import path from 'node:path';\r\nimport { fileURLToPath } from 'url';\r\n// Paths.\r\n\
         export default { x: [path.resolve(__dirname, '../a'), fileURLToPath(new URL('./b', import.meta.url)), \
         path.join(import.meta.dirname, `${'c'}.ts`), process.env.DIR,] satisfies string[] }",
        "/a /c/b /c/c.ts /e",
    );
}

#[test]
fn undecided_branches_give_both_results() {
    check("export default { x: process.env.CI ? ['a', 'b'] : ['a', 'c'] }", "a b? c?");
    check("const x = ['a']; if (process.env.CI) x.push('b'); module.exports = { x }", "a b?");
    check(
        "export default ({ mode }) => { switch (mode) { case 1: return { x: 'a' }; case 2: return { x: 'b' } } }",
        "a? b?",
    );
    check("export default { x: ['a'], ...(process.env.CI && { x: ['b'] }) }", "a? b?");
}

#[test]
fn what_is_not_understood_is_marked() {
    check("import { more } from 'pkg'; export default { x: ['a', ...more] }", "a ...");
    check("import base from 'pkg'; export default { x: ['a'], ...base }", "a? ...");
    check("import wrap from 'pkg'; export default wrap({ test: {}, x: ['a'] })", "a ...");
    check("const c = { x: ['a'] }; other().forEach((n) => c.x.push(n)); export default c", "a ...");
    check("export default {", "...");
    check(
        "import { configDefaults as d } from 'vitest/config'; export default { x: [...d.exclude, 'a'] }",
        "a defaults",
    );
}

#[test]
fn loops_read_the_snapshot() {
    check(
        "const fs = require('fs'); const x = [];
         for (const d of fs.readdirSync('p')) { if (!fs.statSync(`p/${d}`).isDirectory()) continue; x.push(name(d)); }
         function name(d, { prefix = '@' } = {}) { return prefix + d.toUpperCase(); }
         exports.x = x;",
        "@A @B",
    );
}

#[test]
fn imports_are_followed_and_merged() {
    let files = [
        (
            "a.ts",
            "import { mergeConfig } from 'vite'; import b from './b'; export default mergeConfig(b, { x: ['a'] })",
        ),
        ("b.ts", "import './a'; import { c } from './c'; export default { x: [c] }"),
        ("c.ts", "export * from './d.cjs'"),
        ("d.cjs", "module.exports = { c: require('./e.json').name }"),
        ("e.json", r#"{ "name": "e" }"#),
    ];
    assert_eq!(listed(&files), "e a");
}

#[test]
fn endless_work_ends_as_unknown() {
    check("const f = () => [f(), f()]; export default { x: f() }", "...");
    check(&format!("let x = ['a']; {} export default {{ x }}", "x = [...x, ...x];".repeat(60)), "...");
    check(&format!("let x = 'ab'; {} export default {{ x }}", "x += x;".repeat(60)), "...");
    check(&format!("export default {{ x: {}{} }}", "[".repeat(100), "]".repeat(100)), "...");
    check("import { mergeConfig as m } from 'vite'; const a = {}; a.a = a; export default m(a, a)", "...");
}

#[test]
fn an_unknown_call_may_change_what_it_is_given() {
    check("const x = ['a']; x.push.apply(x, ['b']); export default { x }", "a? ...");
    check("import add from 'pkg'; const c = { x: ['a'] }; add({ c }); export default c", "a? ...");
    check("const c = { x: ['a'] }; console.log(c); export default c", "a");
    check("const all = [{ x: ['a'] }]; all.find((c) => c.x).x.push('b'); export default all[0]", "a b?");
    check("import join from 'pkg'; export default join({ test: {}, x: ['a'] }, { test: {}, x: ['b'] })", "a? b? ...");
    check("export default { x: [...new Set(['a', 'b'])] }", "a b");
}

#[test]
fn a_module_that_always_throws_is_unknown() {
    check("module.exports = { x: ['a'] }; throw new Error()", "...");
}

#[test]
fn settings_may_be_given_to_a_setter() {
    let listed = |source| {
        let files = Arc::new(Files::new(Snapshot::of(&[("k.js", source)]), Arc::default()));
        let resolver = Resolver::new(files, &Config::default(), Vec::new());
        let list = Evaluator::new(&resolver, "", &[]).config_set_by(FileId::new(0)).get("x").list();
        (list.texts().join(" "), list.unreadable)
    };
    let twice = "module.exports = async (c) => { c.set({ x: ['a'] }); c.set({ y: 1 }); c.x.push('b') }";
    assert_eq!(listed(twice), ("a b".into(), false));
    assert_eq!(listed("module.exports = (c) => {}"), (String::new(), true));
}
