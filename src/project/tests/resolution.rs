//! Resolution, through the project.

use crate::project::Project;
use crate::snapshot::Snapshot;

const MONOREPO: (&str, &str) = ("package.json", r#"{ "name": "root", "workspaces": ["p/*"] }"#);

/// Checks what each specifier gives when the first file imports it.
#[track_caller]
fn check(files: &[(&str, &str)], expected: &[(&str, &str)]) {
    let project = Project::of(files);
    let from = project.snapshot().find(files[0].0).unwrap();
    for (specifier, targets) in expected {
        assert_eq!(project.label(&project.resolve(from, specifier)), *targets, "{specifier}");
    }
}

fn empty(paths: &'static str) -> Vec<(&'static str, &'static str)> {
    paths.split(' ').map(|path| (path, "")).collect()
}

#[test]
fn relative_specifiers_follow_node_and_typescript() {
    check(
        &empty("s/a.ts s/b.tsx s/c.x.ts s/d/index.js s/d.mts s/e.json s/t.d.ts s/both.js s/both.ts s/q.sql s/index.ts"),
        &[
            ("./b.js", "s/b.tsx"),
            ("./c.x", "s/c.x.ts"),
            ("./d", "s/d.mts"),
            ("./d/", "s/d/index.js"),
            (".", "s/index.ts"),
            ("./e", "s/e.json"),
            ("./t", "Builtin"),
            ("./t.d.ts", "Builtin"),
            ("./both", "s/both.js s/both.ts"),
            ("./q.sql?raw", "raw:s/q.sql"),
            ("./b?worker", "s/b.tsx"),
            ("./gone", "Missing"),
            ("../../out", "Missing"),
        ],
    );
}

#[test]
fn bare_specifiers_are_platform_modules_or_packages() {
    let expected =
        [("fs/promises", "Builtin"), ("bun:test", "Builtin"), ("@a/b/c", "npm:@a/b"), ("@/x", "/** Missing")];
    check(&empty("a.ts"), &expected);
}

#[test]
fn links_are_followed_unless_they_loop_or_leave() {
    check(
        &[
            ("a.ts", ""),
            ("r/b.ts", ""),
            ("l", "-> r"),
            ("f.ts", "-> l/b.ts"),
            ("o", "-> o"),
            ("x", "-> ../x"),
            ("y", "-> /r"),
        ],
        &[("./l/b", "r/b.ts"), ("./f", "r/b.ts"), ("./o/b", "Missing"), ("./x/b", "Missing"), ("./y/b", "Missing")],
    );
}

#[test]
fn tsconfig_paths_come_from_the_reference_that_includes_the_file() {
    let base =
        "\u{feff}{\r\n// c\r\n\"compilerOptions\": { \"paths\": { \"@x/*\": [\"../gone/*\", \"../lib/*\",], }, }, }";
    check(
        &[
            ("src/a.ts", ""),
            ("tsconfig.json", r#"{ "files": [], "references": [{ "path": "./app.json" }] }"#),
            ("app.json", r#"{ "extends": "./c/base", "include": ["src"] }"#),
            ("c/base.json", base),
            ("lib/b.ts", ""),
        ],
        &[("@x/b", "lib/b.ts"), ("@x/c", "npm:@x/c Missing")],
    );
}

#[test]
fn a_broken_tsconfig_keeps_edges_and_widens_unknown_names() {
    let files =
        [("a.ts", ""), ("b.ts", ""), ("tsconfig.json", "{\n,,"), ("package.json", r#"{"dependencies":{"x":"1"}}"#)];
    check(&files, &[("./b", "b.ts"), ("x", "npm:x"), ("lib/b", "npm:lib npm:x /**")]);
    assert_eq!(Project::of(&files).blind_spots()[0].line, Some(2));
}

#[test]
fn every_condition_of_exports_and_imports_counts() {
    let exports = r#"{ "name": "b", "exports": {
        ".": { "types": "./i.d.ts", "browser": "./w.js", "node": { "import": "./n.js" } }, "./o/*": "./ops/*.js" } }"#;
    let imports =
        r##"{ "name": "a", "imports": { "#x/*": "./src/*.js", "#dep": { "node": "b/o/k", "default": "z" } } }"##;
    let manifests = [MONOREPO, ("p/a/package.json", imports), ("p/b/package.json", exports)];
    check(
        &[&empty("p/a/src/a.ts p/b/i.d.ts p/b/w.js p/b/n.js p/b/ops/k.ts"), &manifests[..]].concat(),
        &[
            ("b", "p/b/n.js p/b/w.js"),
            ("b/o/k", "p/b/ops/k.ts"),
            ("#x/a", "p/a/src/a.ts"),
            ("#dep", "p/b/ops/k.ts npm:z"),
        ],
    );
}

#[test]
fn build_output_maps_to_source_or_to_the_whole_workspace() {
    let settings = [
        MONOREPO,
        ("p/b/package.json", r#"{ "name": "b", "main": "o/m.js" }"#),
        ("p/b/tsconfig.json", r#"{ "compilerOptions": { "outDir": "o", "rootDir": "code" } }"#),
        (
            "p/c/package.json",
            r#"{ "name": "c", "exports": { "import": "./dist/esm/i.js", "require": "./dist/i.umd.cjs" } }"#,
        ),
        ("p/d/package.json", r#"{ "name": "d", "main": "build/all.js", "dependencies": { "c": "*", "n": "1" } }"#),
    ];
    check(
        &[&empty("a.ts p/b/code/m.ts p/c/src/i.ts"), &settings[..]].concat(),
        &[
            ("b", "p/b/code/m.ts"),
            ("c", "p/c/src/i.ts"),
            ("d", "npm:n p/c/** p/d/**"),
            ("./p/c/dist/i.js", "p/c/src/i.ts"),
            ("./p/c/dist/bundle.js", "p/c/**"),
        ],
    );
}

#[test]
fn a_workspace_with_a_broken_manifest_is_depended_on_whole() {
    check(&[("a.ts", ""), MONOREPO, ("p/b/package.json", r#"{ "name": "b" "main": "m.js" }"#)], &[("b", "p/b/**")]);
}

#[test]
fn entries_that_name_each_other_end() {
    let files =
        [("a.ts", ""), ("b/package.json", r#"{ "main": "../c" }"#), ("c/package.json", r#"{ "main": "../b" }"#)];
    check(&files, &[("./b", "b/**")]);
}

#[test]
fn aliases_expand_to_paths_that_need_not_exist() {
    let project = Project::of(&[("a.ts", ""), ("ripple.jsonc", r#"{ "pathAliases": { "vs/": "src/vs/" } }"#)]);
    let expand = |text| project.expand_alias(project.snapshot().find("a.ts").unwrap(), text).join(" ");
    assert_eq!([expand("vs/a/"), expand("vs/"), expand("vsx/a")], ["src/vs/a/", "", ""]);
}

#[test]
fn only_options_that_alter_code_change_the_digest() {
    let digest = |options: &str| {
        let project =
            Project::of(&[("a.ts", ""), ("tsconfig.json", &format!(r#"{{ "compilerOptions": {{ {options} }} }}"#))]);
        project.emit(project.snapshot().find("a.ts").unwrap()).digest
    };
    assert_eq!(digest(r#""target": "es2022""#), digest(r#""noUnusedLocals": true, "paths": {}, "target": "ES2022""#));
    assert_ne!(digest(""), digest(r#""useDefineForClassFields": true"#));
}

#[test]
fn a_project_is_reused_only_while_its_settings_are_the_same() {
    let files = [
        ("a.ts", "1"),
        ("d.json", "1"),
        ("tsconfig.json", r#"{ "extends": "./b.json" }"#),
        ("b.json", "{}"),
        ("l", "-> a"),
    ];
    let reusable = |index: usize, text| {
        let mut edited = files;
        edited[index].1 = text;
        Project::of(&files).reuse_for(Snapshot::of(&edited)).is_some()
    };
    assert!(reusable(0, "2") && reusable(1, "2"));
    assert!(!reusable(2, "{}") && !reusable(3, "{ }") && !reusable(4, "-> b"));
}

#[test]
fn workspaces_know_their_dependents_and_their_gaps() {
    let project = Project::of(&[
        ("pnpm-workspace.yaml", "\u{feff}packages:\r\n  - '!p/x' # apart\r\n  - p/*\r\n"),
        ("p/a/package.json", r#"{ "name": "a", "dependencies": { "renamed": "workspace:b@*" } }"#),
        ("p/b/package.json", r#"{ "name": "b" }"#),
        ("p/x/package.json", r#"{ "name": "x" }"#),
    ]);
    let workspaces = project.workspaces();
    assert_eq!(workspaces.with_dependents(&[workspaces.of("p/b/i.ts")]), [workspaces.of("p/a"), workspaces.of("p/b")]);
    assert!(workspaces[workspaces.of("p/x/i.ts")].excluded);
    assert_eq!(workspaces.unmapped_folder("p/new/s/i.ts").as_deref(), Some("p/new"));
    assert_eq!(workspaces.unmapped_folder("p/notes.txt"), None);
}

#[test]
fn a_mapped_name_does_not_stand_for_all_that_its_unbuilt_workspace_declares() {
    let files = [
        ("p/b/a.ts", ""),
        MONOREPO,
        ("tsconfig.json", r#"{ "compilerOptions": { "paths": { "b": ["./p/b/a.ts"] } } }"#),
        ("p/b/package.json", r#"{ "name": "b", "main": "build/all.js", "dependencies": { "n": "1" } }"#),
    ];
    check(&files, &[("b", "p/b/a.ts")]);
}

#[test]
fn paths_that_many_tsconfigs_share_are_read_and_listed_once() {
    let mut files = vec![("base.json".to_owned(), r#"{ "compilerOptions": { "paths": { "a": ["./a.ts"] } } }"#)];
    for index in 0..20 {
        files.extend([
            (format!("p{index}/package.json"), r#"{ "scripts": { "test": "vitest" } }"#),
            (format!("p{index}/tsconfig.json"), r#"{ "extends": "../base.json" }"#),
            (format!("p{index}/a.test.ts"), ""),
        ]);
    }
    let project = Project::of(&Vec::from_iter(files.iter().map(|(path, text)| (path.as_str(), *text))));
    let aliases =
        project.detected().into_iter().filter(|it| matches!(it.finding, crate::project::Finding::Alias { .. }));
    assert_eq!(aliases.map(|it| it.source).collect::<Vec<_>>(), ["base.json"]);
    let configs = project.shared.resolver.tsconfigs.all();
    assert!(configs.len() == 20 && configs.iter().all(|it| std::sync::Arc::ptr_eq(&it.paths, &configs[0].paths)));
}

#[test]
fn a_file_is_governed_through_any_number_of_references_but_by_no_stranger() {
    let project = Project::of(&[
        ("app/tsconfig.json", r#"{ "files": [], "references": [{ "path": "../near" }] }"#),
        ("near/tsconfig.json", r#"{ "references": [{ "path": "../far" }, { "path": "../app" }] }"#),
        ("far/tsconfig.json", r#"{ "include": ["../app/src"] }"#),
        ("tsconfig.json", "{}"),
    ]);
    let governing =
        |file| Vec::from_iter(project.shared.resolver.tsconfigs.governing(file).iter().map(|it| it.path.clone()));
    assert_eq!(governing("app/src/a.ts"), ["far/tsconfig.json"]);
    assert_eq!(governing("app/other.ts"), ["app/tsconfig.json"]);
}
