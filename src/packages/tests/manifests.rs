//! Changes to manifests, settings and patches.

use super::*;

fn root_with(fields: &str) -> String {
    ROOT.1.replacen('{', &format!("{{ {fields},"), 1)
}

#[test]
fn a_range_changed_without_the_lockfile_changes_that_package() {
    let edited = ROOT.1.replace("^3.0.0", "^4.0.0");
    for lockfile in LOCKFILES {
        check(&change(&[ROOT, APP, lockfile], &[(ROOT.0, &edited)]), "colour", "table");
    }
    check(&change(&[ROOT, APP, NPM], &[(ROOT.0, &edited)]), "plugin", "");
    check(&change(&[ROOT, APP], &[(ROOT.0, &edited)]), "colour app:colour", "table");
}

#[test]
fn an_unrelated_lockfile_edit_does_not_vouch_for_a_range() {
    for (path, text) in LOCKFILES {
        let edits = [(ROOT.0, &*ROOT.1.replace("^3.0.0", "^4.0.0")), (path, &*text.replace("width-two", "other"))];
        check(&change(&[ROOT, APP, (path, text)], &edits), "colour", "table");
    }
}

#[test]
fn a_range_that_the_lockfile_followed_to_the_same_copy_is_no_change() {
    for lockfile in LOCKFILES {
        check(&replace(&[ROOT, APP, lockfile], "^3.0.0", "~3.0.0"), "", "colour plugin");
    }
}

#[test]
fn a_dependency_added_without_the_lockfile_changes_for_its_folder_only() {
    let edited = APP.1.replace(r#""@t/width""#, r#""new": "1", "@t/width""#);
    check(&change(&[ROOT, APP, NPM], &[(APP.0, &edited)]), "app:new", "new app:@t/width");
}

#[test]
fn a_manifest_that_is_no_workspace_leaves_the_lockfiles_packages_alone() {
    for lockfile in LOCKFILES {
        let fixture =
            ("fixture/package.json", r#"{ "dependencies": { "colour": "1" }, "overrides": { "table": "2" } }"#);
        check(&change(&[ROOT, APP, lockfile], &[fixture]), "fixture:colour", "colour table");
    }
}

#[test]
fn an_override_changes_its_package_and_without_a_lockfile_all() {
    for field in [
        r#""overrides": { "table": { "@t/width": "1.1.0" } }"#,
        r#""resolutions": { "**/@t/width": "1.1.0" }"#,
        r#""pnpm": { "overrides": { "table@1>@t/width@<2": "1.1.0" } }"#,
    ] {
        for lockfile in LOCKFILES {
            check(&change(&[ROOT, APP, lockfile], &[(ROOT.0, &root_with(field))]), "table", "colour");
        }
        check(&change(&[ROOT], &[(ROOT.0, &root_with(field))]), "table colour", "");
        check(&change(&[ROOT, ("bun.lockb", "")], &[(ROOT.0, &root_with(field))]), "table colour", "");
    }
}

#[test]
fn an_override_that_the_lockfile_records_changes_only_what_moved() {
    let lockfile = format!("{}overrides: {{colour: 3.0.0}}\n", PNPM_9.1);
    let edits = [("pnpm-workspace.yaml", "overrides: {colour: 3.0.0}"), (PNPM_9.0, &lockfile)];
    assert!(change(&[ROOT, APP, PNPM_9], &edits).is_empty());
}

#[test]
fn a_catalog_entry_changes_the_workspaces_that_use_it() {
    let app = (APP.0, &*APP.1.replace("^2.0.0", "catalog:"));
    let lockfile = PNPM_9.1.replace("^2.0.0", "'catalog:'") + "catalogs: {default: {'@t/width': {specifier: ^2.0.0}}}";
    let settings = ("pnpm-workspace.yaml", "catalog: {'@t/width': ^2.0.0}\ncatalogs: {other: {table: 1}}");
    let base = [ROOT, app, settings, (PNPM_9.0, &lockfile)];
    check(&replace(&base, "'@t/width': ^2.0.0", "'@t/width': ^2.5.0"), "app:@t/width", "table old");
    check(&replace(&base[..3], "^2.0.0", "^2.5.0"), "app:@t/width", "table old");
    assert!(replace(&base, "^2.0.0", "~2.0.0").is_empty());
    assert!(replace(&base, "table: 1", "table: 2").is_empty());
}

#[test]
fn an_edited_patch_changes_the_copy_that_it_applies_to() {
    let yarn = r#""resolutions": { "x": "patch:@t/width@npm%3A1.0.0#~/.yarn/patches/w.patch" }"#;
    for (field, patch, lockfile) in [
        (r#""a": 1"#, "patches/@t+width+1.0.0.patch", NPM),
        (r#""a": 1"#, "patches/table++@t+width+1.0.0+001+fix.dev.patch", YARN_CLASSIC),
        (r#""pnpm": { "patchedDependencies": { "@t/width@1.0.0": "./fixes/w.diff" } }"#, "fixes/w.diff", PNPM_9),
        (r#""patchedDependencies": { "@t/width@1.0.0": "patches/w.patch" }"#, "patches/w.patch", BUN),
        (yarn, ".yarn/patches/w.patch", YARN_BERRY),
    ] {
        let changes = change(&[(ROOT.0, &root_with(field)), APP, lockfile, (patch, "old")], &[(patch, "new")]);
        check(&changes, "table old", "colour app:@t/width");
        assert!(changes.claims(patch));
    }
}

#[test]
fn a_patch_of_no_package_is_not_claimed() {
    let changes = change(&[ROOT, NPM], &[("fixtures/one.patch", "")]);
    assert!(changes.is_empty() && !changes.claims("fixtures/one.patch"));
}

#[test]
fn permission_to_run_install_scripts_changes_a_package() {
    for field in [
        r#""allowScripts": { "@t/width@1.0.0": true }"#,
        r#""trustedDependencies": ["@t/width"]"#,
        r#""dependenciesMeta": { "@t/width": { "built": false } }"#,
        r#""pnpm": { "onlyBuiltDependencies": ["@t/*"] }"#,
    ] {
        check(&change(&[ROOT, APP, PNPM_9], &[(ROOT.0, &root_with(field))]), "table", "colour");
    }
    let first_allow_list = root_with(r#""allowScripts": {}"#);
    check(&change(&[ROOT, APP, NPM], &[(ROOT.0, &first_allow_list)]), "colour", "table");
}

#[test]
fn moving_a_setting_to_the_pnpm_workspace_file_is_no_change() {
    let before = root_with(r#""pnpm": { "onlyBuiltDependencies": ["colour"] }"#);
    let edits = [ROOT, ("pnpm-workspace.yaml", "allowBuilds: {colour: true}\nminimumReleaseAge: 60")];
    check(&change(&[(ROOT.0, &before), APP, PNPM_9], &edits), "", "colour table");
}

#[test]
fn an_unknown_setting_or_a_broken_file_changes_every_package_under_its_folder() {
    for settings in ["nodeLinker: hoisted", "catalog: {"] {
        check(&change(&[ROOT, APP, PNPM_9], &[("pnpm-workspace.yaml", settings)]), "colour app:table", "");
    }
    let broken = change(&[ROOT, APP, NPM], &[(APP.0, "{")]);
    check(&broken, "app/src:colour app:anything", "colour");
    assert!(broken.changed_for_globals(APP.0));
}

#[test]
fn a_test_script_includes_its_hooks_and_what_it_runs() {
    let manifest = r#"{ "scripts": { "test": "npm run unit && run-s 'check:*' && vitest run", "pretest": "A",
        "unit": "B", "postunit": "C", "check:types": "D", "lint": "E", "vitest": "F" } }"#;
    for (old, expected) in
        [("A", "pretest"), ("B", "unit"), ("C", "postunit"), ("D", "check:types"), ("E", ""), ("F", "")]
    {
        let changes = replace(&[("app/package.json", manifest)], old, "new");
        let names: String = changes.changed_test_scripts().iter().map(|(_, name)| name.as_str()).collect();
        assert_eq!(names, expected);
    }
}

#[test]
fn a_test_script_includes_the_workspace_scripts_that_it_fans_out_to() {
    let base = [
        ("package.json", r#"{ "scripts": { "test": "pnpm -r unit" } }"#),
        ("app/package.json", r#"{ "scripts": { "unit": "old" } }"#),
    ];
    assert_eq!(replace(&base, "old", "new").changed_test_scripts(), [("app".to_owned(), "unit".to_owned())]);
}

#[test]
fn globals_see_neither_scripts_nor_metadata_nor_ignored_fields() {
    let manifest =
        r#"{ "description": "A", "scripts": { "lint": "B" }, "buildId": "C", "version": "D", "channel": "E" }"#;
    for (old, expected) in [("A", false), ("B", false), ("C", false), ("D", true), ("E", true)] {
        assert_eq!(replace(&[(ROOT.0, manifest)], old, "new").changed_for_globals(ROOT.0), expected, "{old}");
    }
}
