//! The likeliest failure comes first, in a plan and in a run.

use serde_json::json;

use crate::shop::plan;
use crate::support::{Case, Repo};

/// Each test is named for the evidence against it, and their paths sort the other way round.
const PROJECT: &str = "
-- base: package.json --
{ \"name\": \"shop\", \"scripts\": { \"test\": \"vitest\" } }
-- base: src/tax.js --
export function tax(options) { return options.rate; }
-- base: src/total.js --
import { tax } from './tax.js';
const net = () => tax({});
export const total = () => net();
-- base: test/a-swept.test.js --
test('a', () => import(process.env.PLUGIN));
-- base: test/b-far.test.js --
import { total } from '../src/total.js';
test('b', () => total('tax'));
-- base: test/c-near.test.js --
import { tax } from '../src/tax.js';
test('c', () => tax({}));
-- base: test/d-mentions.test.js --
import { total } from '../src/total.js';
test('d', () => total('tax', { discount: 1 }));
-- base: test/tax.test.js --
import { total } from '../src/total.js';
test('t', () => total());
-- base: test/z-changed.test.js --
test('z', () => 1);
-- head: test/z-changed.test.js --
test('z', () => 2);
-- head: src/tax.js --
export function tax(options) { return options.rate - options.discount; }
";

fn order() -> [String; 6] {
    ["z-changed", "tax", "d-mentions", "c-near", "b-far", "a-swept"].map(|name| format!("test/{name}.test.js"))
}

fn run_order(repo: &Repo, args: &[&str]) -> serde_json::Value {
    repo.ripple(&[&["run", "--dry-run", "--json", "--exec", "node {}"], args].concat()).json()["commands"][0]["files"]
        .clone()
}

#[test]
fn a_plan_its_cut_and_a_run_follow_the_evidence() {
    let repo = Case::parse(PROJECT).repo();
    assert_eq!(plan(&repo, &["--base", "HEAD~1"])["shards"][0]["files"], json!(order()));
    assert_eq!(plan(&repo, &["--base", "HEAD~1", "--max-seconds", "0.3"])["shards"][0]["files"], json!(order()[..3]));
    assert_eq!(run_order(&repo, &["--base", "HEAD~1"]), json!(order()));
}

#[test]
fn the_order_holds_when_everything_runs_and_in_a_saved_plan() {
    let repo = Case::parse(&format!("{PROJECT}-- head: .nvmrc --\n24\n")).repo();
    let saved = plan(&repo, &["--base", "HEAD~1", "--out-dir", "../plan"]);
    assert_eq!(json!([saved["select"], saved["shards"][0]["files"]]), json!([false, order()]));
    assert_eq!(run_order(&repo, &["--plan", "../plan/plan.json"]), json!(order()));
}

#[test]
fn the_files_of_a_suite_that_starts_whole_are_in_order_too() {
    let repo = Case::parse(&PROJECT.replace("vitest", "make check")).repo();
    let shard = &plan(&repo, &["--base", "HEAD~1"])["shards"][0];
    assert_eq!(json!([shard["suites"], shard["files"]]), json!([["test"], order()]));
}
