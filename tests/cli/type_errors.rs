//! Where the runner checks types, a type error is a failing test, though no test is selected for it.

use serde_json::{Value, json};

use crate::team::{Team, note};

/// The test loads `price.ts`, which uses a type of `kinds.ts` at second hand. No test loads `broken.ts`.
fn team(mut manifest: Value, script: &str, more: &[(&str, &str)]) -> Team {
    manifest["scripts"] = json!({ "test": script });
    let test = format!("import {{ price }} from './price';\nit('price', () => {{ price(); {} }});\n", note("price"));
    let options = json!({ "strict": true, "module": "commonjs", "skipLibCheck": true, "types": ["node", "mocha"] });
    let files = [
        ("tsconfig.json", &*json!({ "compilerOptions": options }).to_string()),
        ("kinds.ts", "export type Amount = number;\nexport type Spare = number;\n"),
        ("all.ts", "export type { Amount } from './kinds';\n"),
        ("price.ts", "import type { Amount } from './all';\nexport const price = (): Amount => 1;\n"),
        ("price.test.ts", &test),
        ("broken.ts", "export const text: string = 1;\n"),
    ];
    Team::new(&manifest, &[&files, more].concat())
}

fn covers_type_errors(team: &Team) {
    team.edit("broken.ts", "1", "2");
    assert!(team.shell("ripple run").0.stderr.ends_with("nothing to run\n"));
    team.edit("kinds.ts", "Spare = number", "Spare = string");
    assert_eq!(team.outcome("ripple run"), (0, String::new()));
    team.edit("kinds.ts", "Amount = number", "Amount = string");
    team.agrees(false, "");
}

#[test]
fn under_ts_jest() {
    covers_type_errors(&team(json!({ "jest": { "preset": "ts-jest" } }), "jest", &[]));
}

#[test]
fn under_ts_node() {
    covers_type_errors(&team(json!({}), "mocha -r ts-node/register '*.test.ts'", &[]));
}

#[test]
fn under_ts_node_that_a_script_registers() {
    let manifest = json!({ "devDependencies": { "ts-node": "10" } });
    covers_type_errors(&team(
        manifest,
        "mocha -r ./boot.js '*.test.ts'",
        &[("boot.js", "require('ts-node').register();")],
    ));
}

#[test]
fn a_compiler_that_only_transpiles_needs_no_check() {
    let jest = json!({ "jest": { "transform": { "\\.ts$": ["ts-jest", { "diagnostics": false }] } } });
    for team in [team(jest, "jest", &[]), team(json!({}), "mocha -r ts-node/register/transpile-only '*.test.ts'", &[])]
    {
        team.edit("kinds.ts", "Amount = number", "Amount = string");
        assert!(team.shell("ripple run").0.stderr.ends_with("nothing to run\n"));
    }
}

#[test]
fn the_plan_has_the_check_in_one_shard_and_affected_has_a_notice() {
    let team = team(json!({}), "mocha -r ts-node/register '*.test.ts'", &[]);
    team.remove("kinds.ts");
    team.commit("remove the types");
    let affected = team.shell("ripple affected --base HEAD~1 --workspaces").0;
    assert!(affected.stdout == ".\n" && affected.stderr.contains("notice: ts-node checks types in the suite test"));
    team.write("kinds.ts", "export type Amount = string;\n");
    team.commit("break the types");
    let plan = team.ripple(&["plan", "--base", "HEAD~2", "--shards", "4", "--out-dir", ".."]).json();
    assert_eq!((&plan["unit"], &plan["suites"][0]["typeCheck"]), (&json!([]), &json!(true)));
    assert_eq!(plan["shards"], json!([{ "index": 1, "files": [], "seconds": 0.1, "typeChecks": ["test"] }]));
    for (shard, status) in [("", 1), ("--shard 1", 1), ("--shard 2", 0)] {
        assert_eq!(team.outcome(&format!("ripple run --plan ../plan.json {shard}")).0, status);
    }
}

#[test]
fn a_siblings_types_are_checked_as_it_builds_them_and_not_in_its_source() {
    let library = json!({ "name": "lib", "main": "dist/index.js", "scripts": { "build": "tsc" } }).to_string();
    let lax = json!({ "compilerOptions": { "outDir": "dist", "declaration": true, "types": [] }, "include": ["src"] });
    let files = [
        ("lib/package.json", &*library),
        ("lib/tsconfig.json", &lax.to_string()),
        ("lib/src/index.ts", "export type Id = number;\nexport const same = (anything) => anything;\n"),
        ("lib.test.ts", "import { type Id, same } from 'lib';\nconst id: Id = 1;\nit('same', () => same(id));\n"),
    ];
    let team = team(json!({ "workspaces": ["lib"] }), "mocha -r ts-node/register '*.test.ts'", &files);
    team.link("node_modules/lib", "../lib");
    for (id, status) in [("number | null", 0), ("string", 1)] {
        team.edit("lib/src/index.ts", "Id = number", &format!("Id = {id}"));
        assert_eq!(team.outcome("ripple run"), (status, String::new()));
    }
}
