//! `ripple blame`

use serde_json::Value;

use crate::support::Repo;

const PRICE: &str = "export function price() { return 1; }\n";
const TAX: &str = "export function tax() { return 2; }\nexport function unused() {}\n";
const TEST: &str = "import { price } from './price';\ntest('price', () => price());\n";

fn project() -> Repo {
    let repo = Repo::empty();
    repo.write("price.ts", PRICE);
    repo.write("tax.ts", TAX);
    repo.write("price.test.ts", TEST);
    repo.commit("root");
    repo.git(&["tag", "green"]);
    repo
}

fn commit(repo: &Repo, subject: &str, path: &str, text: &str) {
    repo.write(path, text);
    repo.commit(subject);
}

/// Each candidate as `subject: link`.
fn candidates(repo: &Repo, test: &str) -> Vec<String> {
    let output = repo.ripple(&["blame", "--json", "--test", test, "--since", "green"]);
    let blame: Value = serde_json::from_str(&output.stdout).unwrap_or_else(|_| panic!("{output}"));
    let describe = |it: &Value| format!("{}: {}", it["subject"].as_str().unwrap(), it["link"].as_str().unwrap());
    blame["candidates"].as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn each_candidate_has_its_declaration_or_its_reason() {
    let repo = project();
    commit(&repo, "raise the price", "price.ts", &PRICE.replace('1', "3"));
    commit(&repo, "raise the tax", "tax.ts", &TAX.replace('2', "4"));
    commit(&repo, "pin Node.js", ".nvmrc", "24");
    let output = repo.ripple(&["blame", "--test", "price.test.ts", "--since", "green"]);
    insta::with_settings!({ filters => [(r"(?m)^[0-9a-f]{7,} ", "[id] ")] }, {
        insta::assert_snapshot!(output, @"
        status: 0
        --- stdout
        [id] raise the price
          reaches price in price.ts
        [id] pin Node.js
          every test runs (runtime settings: .nvmrc changed)
        --- stderr
        2 of 3 commits can affect price.test.ts
        ");
    });
}

#[test]
fn both_halves_of_a_conflict_are_candidates() {
    for tax in [TAX.replace('2', "4"), "export function unused() {}\n".to_owned()] {
        let repo = project();
        commit(&repo, "change the tax", "tax.ts", &tax);
        commit(&repo, "change something else", "tax.ts", &tax.replace("{}", "{ return 5; }"));
        commit(
            &repo,
            "use the tax",
            "price.ts",
            &format!("import {{ tax }} from './tax';\n{}", PRICE.replace('1', "tax()")),
        );
        assert_eq!(candidates(&repo, "price.test.ts"), ["change the tax: reached-later", "use the tax: selected"]);
    }
}

#[test]
fn a_renamed_test_is_followed() {
    let repo = project();
    commit(&repo, "before", "price.ts", &PRICE.replace('1', "3"));
    repo.remove("price.test.ts");
    commit(&repo, "rename", "cost.test.ts", &format!("{TEST}// Costs.\n"));
    commit(&repo, "unrelated", "tax.ts", "");
    commit(&repo, "after", "price.ts", PRICE);
    assert_eq!(candidates(&repo, "cost.test.ts"), ["before: selected", "rename: selected", "after: selected"]);
}

#[test]
fn an_added_test_blames_earlier_changes_to_what_it_uses() {
    let repo = project();
    commit(&repo, "raise the price", "price.ts", &PRICE.replace('1', "3"));
    commit(&repo, "raise the tax", "tax.ts", &TAX.replace('2', "4"));
    commit(&repo, "change the data", "data/rates.txt", "4");
    commit(&repo, "test", "tax.test.ts", "import { tax } from './tax';\ntest('t', () => tax('./data/rates.txt'));\n");
    let expected = ["raise the tax: reached-later", "change the data: reached-later", "test: selected"];
    assert_eq!(candidates(&repo, "tax.test.ts"), expected);
}

#[test]
fn a_commit_that_cannot_be_analyzed_is_not_ruled_out() {
    let repo = project();
    commit(&repo, "misconfigure", "ripple.jsonc", "{ nonsense");
    commit(&repo, "repair", "ripple.jsonc", "{}");
    assert_eq!(candidates(&repo, "price.test.ts"), ["misconfigure: unanalyzed", "repair: selected"]);
}

#[test]
fn a_path_that_is_no_test_is_an_error() {
    insta::assert_snapshot!(project().ripple(&["blame", "--test", "price.ts", "--since", "2024-01-01"]), @"
    status: 2
    --- stdout
    --- stderr
    error: price.ts is not a test file
    hint: the closest are price.test.ts
    ");
}
