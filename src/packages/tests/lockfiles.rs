//! Changes to lockfiles.

use super::*;

#[test]
fn a_copy_changes_its_dependents_and_aliases_and_no_other_copy() {
    for lockfile in LOCKFILES {
        let changes = replace(&[ROOT, APP, lockfile], "width-one", "other");
        check(&changes, "table old app/src:table", "colour plugin app/src:@t/width");
    }
}

#[test]
fn a_workspace_has_its_own_copy() {
    for lockfile in LOCKFILES {
        let changes = replace(&[ROOT, APP, lockfile], "width-two", "other");
        check(&changes, "app:@t/width app/src/deep:@t/width", "table old app:table");
        assert!(changes.affects_any_copy("@t/width") && !changes.affects_any_copy("table"));
    }
}

#[test]
fn a_link_depends_on_what_its_workspace_does() {
    for lockfile in [NPM, PNPM_9, PNPM_6, YARN_BERRY, BUN] {
        check(&replace(&[ROOT, APP, lockfile], "width-two", "other"), "app", "");
    }
}

#[test]
fn a_peer_changes_the_package_that_asks_for_it() {
    for lockfile in [NPM, PNPM_9, PNPM_6, YARN_BERRY, BUN] {
        check(&replace(&[ROOT, APP, lockfile], "colour-hash", "other"), "colour plugin", "table");
    }
}

#[test]
fn an_undeclared_import_gets_the_hoisted_copy_or_else_any() {
    for lockfile in LOCKFILES {
        let hoisting_is_known = [NPM, BUN].contains(&lockfile);
        check(&replace(&[ROOT, APP, lockfile], "width-one", "other"), "@t/width", "");
        assert_eq!(
            replace(&[ROOT, APP, lockfile], "width-two", "other").affects(
                "",
                "@t/width",
                crate::packages::Aspect::Code
            ),
            !hoisting_is_known
        );
    }
}

#[test]
fn line_ends_a_byte_order_mark_and_the_registry_are_no_change() {
    for (path, text) in LOCKFILES {
        let resaved = format!("\u{feff}{}", text.replace('\n', "\r\n\r\n").replace("registry.", "mirror."));
        let changes = change(&[ROOT, APP, (path, text)], &[(path, &resaved)]);
        assert!(changes.is_empty() && changes.claims(path), "{path}: {:?}", changes.unreadable());
    }
}

#[test]
fn moving_a_copy_in_the_tree_does_not_change_its_dependents() {
    let moved =
        replace(&[ROOT, APP, NPM], r#""node_modules/@t/width""#, r#""node_modules/table/node_modules/@t/width""#);
    check(&moved, "@t/width", "table old app:@t/width");
}

#[test]
fn upgrading_the_format_is_no_change() {
    assert!(change(&[ROOT, APP, PNPM_6], &[PNPM_9]).is_empty());
}

#[test]
fn an_added_or_removed_lockfile_changes_every_package_in_it() {
    for lockfile in LOCKFILES {
        check(&change(&[ROOT, APP], &[lockfile]), "table colour app:@t/width", "absent");
        check(&change(&[ROOT, APP, lockfile], &[(lockfile.0, "deleted")]), "table colour app:@t/width", "absent");
    }
}

#[test]
fn conflict_markers_make_a_lockfile_unreadable_on_either_side() {
    for (path, text) in LOCKFILES {
        let conflicted = format!("{text}\n<<<<<<< HEAD\n=======\n>>>>>>> topic\n");
        for (base, head) in [(text, &*conflicted), (&conflicted, text)] {
            let changes = change(&[ROOT, (path, base)], &[(path, head)]);
            assert!(matches!(changes.unreadable(), [(file, why)] if file == path && why.contains("conflict")));
        }
    }
}

#[test]
fn binary_malformed_unknown_and_deeply_nested_lockfiles_are_unreadable() {
    let deep = "[".repeat(200_000);
    let nested = format!("{{{}", r#""dependencies":{"a":{"#.repeat(50_000));
    for lockfile in [
        ("bun.lockb", "binary"),
        ("bun.lock", &deep),
        ("pnpm-lock.yaml", &format!("overrides: {deep}")),
        ("pnpm-lock.yaml", "lockfileVersion: '12.0'"),
        ("pnpm-lock.yaml", ""),
        ("package-lock.json", &nested),
        ("package-lock.json", r#"{ "lockfileVersion": 9 }"#),
        ("yarn.lock", "not a lockfile"),
    ] {
        assert_eq!(change(&[ROOT], &[lockfile]).unreadable().len(), 1, "{}", lockfile.0);
    }
}

#[test]
fn the_last_document_of_a_pnpm_lockfile_is_the_projects() {
    let text = format!("---\nlockfileVersion: '9.0'\nimporters:\n  .: {{configDependencies: {{}}}}\n---\n{}", PNPM_9.1);
    check(&replace(&[ROOT, APP, (PNPM_9.0, &text)], "width-one", "other"), "table", "colour");
}

#[test]
fn a_pnpm_5_lockfile_without_workspaces_is_read() {
    let text = "lockfileVersion: 5.4
specifiers: {a: ^1.0.0, c: ^1.0.0}
dependencies: {a: 1.0.0_c@1.0.0, c: 1.0.0}
packages:
  /a/1.0.0_c@1.0.0: {dependencies: {'@s/b': 1.0.0}}
  /@s/b/1.0.0: {resolution: {integrity: old}}
  /c/1.0.0: {}
";
    check(&replace(&[("pnpm-lock.yaml", text)], "old", "new"), "a @s/b", "c");
}

#[test]
fn a_version_1_shrinkwrap_is_followed_through_its_nesting() {
    let text = r#"{ "lockfileVersion": 1, "dependencies": {
      "a": { "version": "1.0.0", "requires": { "b": "1" }, "dependencies": { "b": { "version": "1.5.0" } } },
      "b": { "version": "2.0.0", "resolved": false }, "c": { "version": "1.0.0", "requires": { "b": "2" } } } }"#;
    check(&replace(&[("npm-shrinkwrap.json", text)], "1.5.0", "1.6.0"), "a", "b c");
}

#[test]
fn a_git_dependency_changes_with_its_commit() {
    let text =
        r#"{ "packages": { "node_modules/a": { "version": "1.0.0", "resolved": "git+ssh://example.test/a#abc" } } }"#;
    check(&replace(&[("package-lock.json", text)], "#abc", "#def"), "a", "");
}

#[test]
fn a_nested_lockfile_governs_its_folder_and_hides_what_it_installs() {
    let base = [
        ROOT,
        NPM,
        ("tool/package.json", r#"{ "dependencies": { "colour": "^4.0.0" } }"#),
        ("tool/yarn.lock", "colour@^4.0.0:\n  version \"4.0.0\"\n"),
    ];
    check(&replace(&base, "\"4.0.0", "\"4.1.0"), "tool/src:colour", "colour tools:colour");
    check(&replace(&base, "colour-hash", "other"), "colour tool:plugin", "tool/src:colour");
}

#[test]
fn a_long_cycle_is_followed_without_recursion() {
    let count = 50_000;
    let entry = |n| {
        format!(r#""node_modules/p{n}": {{ "version": "v{n}.", "dependencies": {{ "p{}": "*" }} }},"#, (n + 1) % count)
    };
    let text =
        format!(r#"{{ "packages": {{ {} "node_modules/apart": {{}} }} }}"#, (0..count).map(entry).collect::<String>());
    check(&replace(&[("package-lock.json", &text)], "v49999.", "new"), "p0 p25000", "apart");
}

#[test]
fn a_pnpm_lockfile_may_exceed_the_yaml_parsers_default_budget() {
    let entries: String = (0..45_000).map(|n| format!("  p{n}@1.0.0: {{resolution: {{integrity: h{n}}}}}\n")).collect();
    let text = format!("lockfileVersion: '9.0'\npackages:\n{entries}");
    check(&change(&[], &[("pnpm-lock.yaml", &text)]), "p44999", "");
}

#[test]
fn unrecorded_peers_are_assumed_for_frameworks_and_plugins() {
    let names = ["react", "formik", "chai", "sinon-chai", "chain", "jest"];
    let each = |entry: fn(&str) -> String, separator| names.map(entry).join(separator);
    let manifest = format!(r#"{{ "dependencies": {{ {} }} }}"#, each(|name| format!(r#""{name}": "*""#), ","));
    let yarn = each(|name| format!("{name}@*:\n  version \"1.0.0-{name}.1\"\n"), "\n");
    let npm = each(|name| format!(r#""{name}": {{ "version": "1.0.0-{name}.1" }}"#), ",");
    let npm = format!(r#"{{ "lockfileVersion": 1, "dependencies": {{ {npm} }} }}"#);
    for lockfile in [("yarn.lock", &*yarn), ("package-lock.json", &*npm)] {
        let base = [("package.json", &*manifest), lockfile];
        check(&replace(&base, "0-react.1", "0-react.2"), "react formik", "jest");
        check(&replace(&base, "0-chai.1", "0-chai.2"), "chai sinon-chai", "chain formik react jest");
    }
}
