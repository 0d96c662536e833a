//! The harness builds the repository that a case describes, and can fail.

use crate::support::Case;

#[test]
fn a_case_becomes_two_commits_with_its_exact_bytes() {
    let repo = Case::parse(
        "-- base: a.ts --\n1\n-- base: b.ts --\n-- base: node_modules/c.js --\n-- link: d.ts --\na.ts\n\
         -- head: a.ts --\n\u{FEFF}2\r\n3\n-- delete: b.ts --\n",
    )
    .repo();
    assert_eq!(repo.git(&["ls-tree", "-r", "--name-only", "HEAD~1"]), "a.ts\nb.ts\nd.ts\npackage.json");
    assert_eq!(repo.git(&["diff", "--name-status", "HEAD~1", "HEAD"]), "M\ta.ts\nD\tb.ts");
    assert_eq!(repo.git(&["show", "HEAD:a.ts"]), "\u{FEFF}2\r\n3");
    assert_eq!(repo.git(&["show", "HEAD:d.ts"]), "a.ts");
}

#[test]
fn a_case_with_wrong_expectations_names_each_one() {
    let case = Case::parse(
        "about: Wrong on purpose.
fails: same.test.ts
skips: new.test.ts
everything: yes
caveats: parse-error
-- base: same.test.ts --
test('same', () => {});
-- head: new.test.ts --
test('new', () => {});
",
    );
    let report = case.check().unwrap_err();
    for problem in ["MISSED same.test.ts", "EXTRA new.test.ts", "PLAN select is true", "CAVEAT missing parse-error"] {
        assert!(report.contains(problem), "{problem} is not in:\n{report}");
    }
}
