//! What `affected`, `why`, `stats` and `init` show, and how bad input is refused.

use crate::support::{Case, Output, Repo};

const SHOP: &str = "
-- base: src/cart.ts --
export class Cart {
  total() { return tax(100); }
  clear() { return 0; }
}
function tax(amount: number) { return amount * 1.1; }
export function currency() { return 'EUR'; }
-- base: src/commands.ts --
const commands = new Map<string, () => unknown>();
export function register(id: string, handler: () => unknown) { commands.set(id, handler); }
export function execute(id: string) { return commands.get(id)!(); }
-- base: src/save.ts --
import { register } from './commands';
function save() { return 'saved'; }
register('save', save);
-- base: src/total.test.ts --
import { Cart } from './cart';
test('total', () => new Cart().total());
-- base: src/clear.test.ts --
import { Cart } from './cart';
test('clear', () => new Cart().clear());
-- base: src/currency.test.ts --
import { currency } from './cart';
test('currency', () => currency());
-- base: src/save.test.ts --
import './save';
import { execute } from './commands';
test('save', () => execute('save'));
-- base: src/apart.test.ts --
test('apart', () => 1);
";

/// With uncommitted edits to `tax` and `save`.
fn shop() -> Repo {
    let repo = Case::parse(SHOP).repo();
    repo.replace("src/cart.ts", "1.1", "1.2");
    repo.replace("src/save.ts", "'saved'", "'lost'");
    repo
}

#[test]
fn affected_lists_tests_and_tells_what_changed() {
    let repo = shop();
    insta::assert_snapshot!(repo.ripple(&["affected"]));
    assert_eq!(repo.ripple(&["affected", "-0"]).stdout, "src/save.test.ts\0src/total.test.ts\0");
}

#[test]
fn affected_gives_the_reason_when_everything_runs() {
    let repo = shop();
    repo.write(".nvmrc", "24\n");
    insta::assert_snapshot!(repo.ripple(&["affected"]));
}

#[test]
fn why_shows_the_path_or_the_nearest_miss() {
    let repo = shop();
    repo.replace("src/apart.test.ts", "=> 1", "=> (1)");
    let why = |test| format!("$ ripple why {test}\n{}", repo.ripple(&["why", &format!("src/{test}.test.ts")]));
    insta::assert_snapshot!(["total", "save", "clear", "currency", "apart", "totl"].map(why).join("\n"));
}

#[test]
fn stats_says_what_was_detected_and_what_is_unseen() {
    let repo = shop();
    repo.write("src/apart.test.ts", "test('apart', () => import(process.env.PLUGIN));\n");
    insta::with_settings!({ filters => vec![(r"\d+(\.\d+)? ?m?s\b", "[time]"), (r"\d+ bytes", "[size]")] }, {
        insta::assert_snapshot!(repo.ripple(&["stats", "--no-cache"]));
    });
}

#[test]
fn init_writes_a_configuration_that_changes_nothing_and_never_overwrites() {
    let repo = shop();
    let before = repo.ripple(&["affected"]).stdout;
    let (first, written, second) = (repo.ripple(&["init"]), repo.read("ripple.jsonc"), repo.ripple(&["init"]));
    let transcript = format!("{first}\n{written}\n{second}");
    insta::assert_snapshot!(transcript.replace(&*repo.path("").to_string_lossy(), ""));
    repo.git(&["add", "ripple.jsonc"]);
    repo.git(&["commit", "--quiet", "--message", "configure"]);
    assert_eq!(repo.ripple(&["affected"]).stdout, before);
}

#[test]
fn a_warm_run_parses_only_what_was_edited() {
    let repo = shop();
    let work = || {
        let cache = &repo.ripple(&["stats", "--json"]).json()["cache"];
        (cache["parsedFiles"].as_u64().unwrap(), cache["writtenBytes"].as_u64().unwrap() > 0)
    };
    assert_eq!(work(), (8, true));
    assert_eq!(work(), (0, false));
    repo.replace("src/cart.ts", "EUR", "USD");
    assert_eq!(work(), (1, true));
    repo.commit("the same bytes, now from git");
    assert_eq!(work(), (0, false));
}

#[test]
fn bad_input_is_refused_with_its_cause_and_remedy() {
    let repo = shop();
    let mut refusals = vec![repo.ripple(&["affected", "--base", "mian"])];
    refusals.push(repo.ripple(&["affected", "--config", "absent.jsonc"]));
    repo.write("ripple.jsonc", "{\n  \"tests\": { \"units\": [] }\n}\n");
    refusals.push(repo.ripple(&["affected"]));
    repo.remove("ripple.jsonc");
    let blob = repo.git(&["rev-parse", "HEAD:src/cart.ts"]);
    repo.remove(&format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));
    refusals.push(repo.ripple(&["affected"]));
    insta::assert_snapshot!(refusals.iter().map(Output::to_string).collect::<Vec<_>>().join("\n"));

    std::fs::remove_dir_all(repo.path(".git")).unwrap();
    repo.ripple(&["affected"]).assert_refused("cannot open a git repository");
}

const MONOREPO: &str = r#"
-- base: package.json --
{ "name": "root", "workspaces": ["p/*", "!p/old"], "scripts": { "test": "turbo test" },
  "devDependencies": { "core": "*", "vitest": "^4.0.0" } }
-- base: p/core/package.json --
{ "name": "core", "main": "index.ts", "scripts": { "test": "vitest" } }
-- base: p/core/index.ts --
export function one() { return 1; }
export function two() { return 2; }
-- base: p/core/one.test.ts --
import { one } from './index';
test('one', () => one());
-- base: p/core/two.test.ts --
import { two } from './index';
test('two', () => two());
-- base: p/app/package.json --
{ "name": "app", "dependencies": { "core": "*" }, "scripts": { "test": "vitest" } }
-- base: p/app/app.test.ts --
test('app', () => 1);
-- base: p/native/package.json --
{ "name": "native", "dependencies": { "core": "*" }, "scripts": { "test": "make check" } }
-- base: p/apart/package.json --
{ "name": "apart", "scripts": { "test": "vitest" } }
-- base: p/apart/apart.test.ts --
test('apart', () => 1);
-- base: p/old/package.json --
{ "name": "old", "scripts": { "test": "vitest" } }
"#;

fn listed(repo: &Repo, args: &[&str]) -> String {
    let output = repo.ripple(&[&["affected"], args].concat());
    assert_eq!(output.status, Some(0), "{output}");
    output.stdout.lines().map(|path| path.trim_end_matches(".test.ts")).collect::<Vec<_>>().join(" ")
}

#[test]
fn coarser_grains_select_more() {
    let repo = Case::parse(MONOREPO).repo();
    repo.replace("p/core/index.ts", "return 1", "return 0");
    assert_eq!(listed(&repo, &[]), "p/core/one");
    assert_eq!(listed(&repo, &["--by", "file"]), "p/core/one p/core/two");
    assert_eq!(listed(&repo, &["--by", "workspace"]), "p/app/app p/core/one p/core/two");
}

#[test]
fn workspaces_hold_a_selected_test_or_depend_on_the_change_with_no_known_test() {
    let repo = Case::parse(MONOREPO).repo();
    repo.replace("p/core/index.ts", "return 1", "return 0");
    assert_eq!(listed(&repo, &["--workspaces"]), "p/core p/native");
    assert_eq!(listed(&repo, &["--workspaces", "--by", "workspace"]), "p/app p/core p/native");
}

#[test]
fn strict_widens_a_caveat_to_dependents_or_to_everything() {
    let repo = Case::parse(MONOREPO).repo();
    repo.write("p/core/schema.sql", "select 1;\n");
    assert_eq!(listed(&repo, &[]), "");
    assert_eq!(listed(&repo, &["--strict"]), "p/app/app p/core/one p/core/two");
    repo.write("schema.sql", "select 1;\n");
    assert_eq!(listed(&repo, &["--strict"]), "p/apart/apart p/app/app p/core/one p/core/two");
}

#[test]
fn a_test_in_doubt_is_named_and_strict_adds_no_other() {
    let repo = Case::parse(include_str!("../../fixtures/soundness/caveat-for-a-value-stored-by-a-key.case")).repo();
    repo.replace("src/cart.js", "return 3", "return 4");
    let doubt = "may reach the change to src/cart.js through a method that no code names";
    let answer = repo.ripple(&["affected", "--json"]).json();
    assert_eq!(answer["caveats"][0]["kind"], "unnamed-call");
    assert!(answer["caveats"][0]["message"].as_str().unwrap().starts_with(&format!("src/unsure.test.js {doubt}")));
    let why = |test: &str, flags: &[&str]| repo.ripple(&[&["why", test, "--json"], flags].concat()).json();
    assert!(why("src/unsure.test.js", &[])["reason"].as_str().unwrap().contains(doubt));
    assert!(!why("src/plain.test.js", &[])["reason"].as_str().unwrap().contains(doubt));
    assert_eq!(why("src/unsure.test.js", &["--strict"])["selected"], true);
    assert_eq!(repo.ripple(&["affected"]).stdout, "");
    assert_eq!(repo.ripple(&["affected", "--strict"]).stdout, "src/unsure.test.js\n");
}

#[test]
fn every_caveat_is_reported_strongest_first() {
    let repo = Case::parse(MONOREPO).repo();
    repo.write("p/apart/broken.ts", "export {");
    repo.write("p/apart/apart.test.ts", "import './broken';\n");
    repo.write("p/app/app.test.ts", "test('app', () => import(process.env.PLUGIN));\n");
    repo.write("p/nameless/package.json", "{}");
    repo.commit("standing faults");
    repo.replace("p/core/index.ts", "export function one", "import './generated';\nexport function one");
    repo.write("p/core/schema.sql", "select 1;\n");
    for added in ["p/nameless/a.ts", "p/loose/a.ts", "p/app/plugin.ts", "p/old/a.ts"] {
        repo.write(added, "export const a = 1;\n");
    }
    let answer = repo.ripple(&["affected", "--json"]).json();
    let kinds: Vec<_> = answer["caveats"].as_array().unwrap().iter().map(|it| it["kind"].as_str().unwrap()).collect();
    assert_eq!(
        kinds.join(" "),
        "parse-error workspace-graph unmapped-workspace unresolved-import dynamic-load unclaimed-file \
         excluded-workspace wide-selection root-fan-out"
    );
    insta::assert_snapshot!(repo.ripple(&["affected"]));
}
