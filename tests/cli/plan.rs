//! What `ripple plan` answers.

use insta::assert_snapshot;
use serde_json::json;

use crate::shop::{NODE, SUMS, edit_total, edited_shop, plan, shop, write_report};
use crate::support::Case;

#[test]
fn a_plan_has_its_fields_in_order_and_ignores_the_working_tree() {
    let repo = shop(&NODE);
    repo.write("src/sums.js", SUMS.replace("a + b", "b + a").replace("=> 0", "=> 1"));
    repo.write("schema.sql", "");
    repo.commit("edit");
    repo.write("src/i.test.js", "");
    assert_snapshot!(repo.ripple(&["plan"]));
}

#[test]
fn running_everything_lists_every_test_and_no_limit_cuts_it() {
    let repo = shop(&NODE);
    repo.write(".nvmrc", "24\n");
    repo.commit("upgrade");
    assert_snapshot!(repo.ripple(&["plan", "--max-seconds", "0", "--shards", "2"]));
}

#[test]
fn integration_tests_have_their_own_switch_and_no_part_in_the_share() {
    let repo = Case::parse(
        r#"
-- base: ripple.jsonc --
{ "tests": { "unit": ["*.test.ts"], "integration": ["*.it.ts"] }, "runEveryIntegrationTest": { "launcher": ["it.sh"] } }
-- base: a.test.ts --
test('a', () => 1);
-- base: b.it.ts --
test('b', () => 1);
-- head: it.sh --
true
"#,
    )
    .repo();
    let plan = plan(&repo, &["--base", "HEAD~1", "--max-seconds", "0"]);
    assert_eq!(json!([plan["select"], plan["share"], plan["unit"]]), json!([true, 0.0, []]));
    assert_eq!(
        plan["integration"],
        json!({ "select": false, "reason": "launcher: it.sh changed", "files": ["b.it.ts"] })
    );
    assert_eq!(plan["shards"][0]["files"], json!(["b.it.ts"]));
}

#[test]
fn untested_names_what_is_at_most_loaded_but_nothing_removed_or_in_a_test() {
    let repo = Case::parse(
        "
-- base: a.ts --
export function used() { return 1; }
export const table = new Map([[1, 2]]);
export function gone() {}
-- base: a.test.ts --
import { used } from './a';
test('a', () => used());
-- base: b.test.ts --
test('b', () => 1);
-- head: a.ts --
export function used() { return 1; }
export const table = new Map([[1, 3]]);
-- head: b.test.ts --
function helper() {}
test('b', () => 1);
",
    )
    .repo();
    let plan = plan(&repo, &["--base", "HEAD~1"]);
    assert_eq!(plan["unit"], json!(["a.test.ts", "b.test.ts"]));
    assert_eq!(plan["untested"], json!([{ "path": "a.ts", "declaration": "table", "line": 2 }]));
}

#[test]
fn timings_weigh_the_share_the_shards_and_the_cut() {
    let repo = edited_shop();
    write_report(&repo, [6, 1, 3], &[]);
    let timed = |args: &[&str]| plan(&repo, &[args, &["--timings", "../junit.xml"]].concat());
    let shards = json!([
        { "index": 1, "files": ["src/[id].test.js"], "seconds": 6.0 },
        { "index": 2, "files": ["src/total.test.js"], "seconds": 3.0 },
    ]);
    assert_eq!(timed(&[])["share"], 0.9);
    assert_eq!(timed(&["--shards", "5"])["shards"], shards);
    assert_eq!(timed(&["--shard-seconds", "8"])["shards"], shards);

    let cut = timed(&["--max-seconds", "5"]);
    assert_eq!(json!([cut["unit"], cut["notRun"]]), json!([["src/total.test.js"], ["src/[id].test.js"]]));
    assert_eq!(json!([cut["share"], cut["shards"][0]["files"]]), json!([0.3, cut["unit"]]));
}

#[test]
fn a_plan_of_the_index_has_no_head_commit() {
    let repo = shop(&NODE);
    edit_total(&repo, "b + a");
    repo.git(&["add", "."]);
    let plan = plan(&repo, &["--staged"]);
    assert_eq!(json!([plan["head"], plan["unit"]]), json!([null, ["src/[id].test.js", "src/total.test.js"]]));
}
