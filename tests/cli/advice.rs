//! `ripple replay --advise`

use serde_json::{Value, json};

use crate::support::{Case, Repo};

/// The advice for the last commit. Each piece is checked against a replay under the lines that it gives.
fn advice(repo: &Repo) -> Vec<Value> {
    let replay = |args: &[&str]| repo.ripple(&[&["replay", "--since", "HEAD~1", "--json"], args].concat()).json();
    let advised = replay(&["--advise"]);
    let checked = |advice: &Value| {
        repo.write("../advised.jsonc", advice["config"].to_string());
        assert_eq!(replay(&["--config", "../advised.jsonc"])["strategies"]["ripple"]["mean"], advice["mean"]);
        json!([advice["config"], advice["saved"]])
    };
    advised["advice"].as_array().unwrap().iter().map(checked).collect()
}

const PLUGINS: &str = "
-- base: a&b.js --
export const plugin = () => import(process.env.PLUGIN);
-- base: theme.js --
export const theme = () => import(process.env.THEME);
-- base: both.test.js --
import { plugin } from './a&b.js';
import { theme } from './theme.js';
test('both', () => [plugin(), theme()]);
-- base: sum.test.js --
import { sum } from './sum.js';
test('sum', () => sum());
-- base: sum.js --
export const sum = () => 1;
-- head: sum.js --
export const sum = () => 2;
";

#[test]
fn loads_that_spare_a_test_only_together_are_advised_together() {
    let repo = Case::parse(PLUGINS).repo();
    assert_eq!(advice(&repo), [json!([{ "loads": { "a&b.js": [], "theme.js": [] } }, 0.5])]);
    let text = repo.ripple(&["replay", "--since", "HEAD~1", "--advise", "--html", "../page.html"]).stdout;
    insta::assert_snapshot!(text);
    let page = repo.read("../page.html");
    assert!(page.contains("<pre>&quot;loads&quot;: { &quot;a&amp;b.js&quot;") && !page.contains("a&b"), "{page}");
}

#[test]
fn advice_adds_to_the_configuration_that_each_commit_has() {
    let configured = format!("-- base: ripple.jsonc --\n{}{PLUGINS}", json!({ "loads": { "theme.js": [] } }));
    let summary = Case::parse(&configured).repo().ripple(&["replay", "--since", "HEAD~1", "--advise", "--json"]).json();
    let advice = &summary["advice"][0];
    assert_eq!(json!([advice["config"], advice["saved"]]), json!([{ "loads": { "a&b.js": [] } }, 0.5]));
}

#[test]
fn a_call_on_load_is_advised_only_if_the_replay_shows_a_saving() {
    let project = |other: &str| {
        let case = format!(
            "
-- base: wrap.js --
export function wrap(f) {{ globalThis.count = 1; return f; }}
-- base: view.js --
import {{ wrap }} from './wrap.js';
import {{ draw }} from './draw.js';
export const view = wrap(() => draw());
export const title = 'a';
-- base: view.test.js --
import {{ view }} from './view.js';
test('view', () => view());
-- base: title.test.js --
import {{ title }} from './view.js';
import {{ draw }} from './draw.js';
const a = () => b(), b = () => c(), c = () => d(), d = () => e(), e = () => f(), f = () => {other};
test('title', () => [title, a()]);
-- base: draw.js --
export function draw() {{ return 1; }}
-- head: draw.js --
export function draw() {{ return 2; }}
"
        );
        Case::parse(&case).repo()
    };
    assert_eq!(advice(&project("1")), [json!([{ "pure": { "functions": ["wrap"] } }, 0.5])]);
    assert_eq!(advice(&project("draw()")), [Value::Null; 0]);
}

#[test]
fn an_unknown_command_is_advised_to_name_its_files() {
    let case = r#"
-- base: package.json --
{ "name": "shop", "scripts": { "test": "make check" } }
-- base: test/a.test.js --
import { a } from '../a.js';
test('a', () => a());
-- base: test/b.test.js --
test('b', () => 1);
-- base: a.js --
export const a = () => 1;
-- head: a.js --
export const a = () => 2;
"#;
    let advice = advice(&Case::parse(case).repo());
    assert_eq!(advice[0][0]["tests"]["suites"]["test"]["files"], json!(["test/**/*.test.js"]), "{advice:?}");
    assert_eq!(advice[0][1], 0.5);
}

#[test]
fn a_computed_load_in_the_runners_setup_is_advised_too() {
    let case = r#"
-- base: package.json --
{ "name": "shop", "scripts": { "test": "vitest" } }
-- base: vitest.config.js --
export default { test: { globalSetup: './setup.js' } };
-- base: setup.js --
export default () => import(process.env.DRIVER);
-- base: a.test.js --
test('a', () => 1);
-- head: unused.js --
export const unused = 1;
"#;
    assert_eq!(advice(&Case::parse(case).repo()), [json!([{ "loads": { "setup.js": [] } }, 1.0])]);
}
