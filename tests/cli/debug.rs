//! `ripple debug`.

use insta::assert_snapshot;

use crate::support::Case;

#[test]
fn a_test_is_shown_with_its_facts_its_edges_and_the_inputs_that_differ() {
    let repo = Case::parse(
        "\
-- base: .nvmrc --
22
-- base: queue.ts --
import pad from 'pad';
export class Queue { drain() { return pad('./limits.json'); } fill() {} }
-- base: limits.json --
{}
-- base: queue.test.ts --
import { Queue } from './queue';
test('drains', () => new Queue().drain());
",
    )
    .repo();
    repo.write("limits.json", "[]");
    let output = repo.ripple(&["debug", "queue.test.ts"]).to_string();
    insta::with_settings!({ filters => [("hash [0-9a-f]{16}", "hash …")] }, { assert_snapshot!(output) });
}
