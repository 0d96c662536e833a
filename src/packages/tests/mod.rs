//! Each test is a small repository before and after a change, and the imports that it affects.

mod lockfiles;
mod manifests;

use super::PackageChanges;
use crate::snapshot::Snapshot;

/// `edits` replace or add files. The text `deleted` removes one.
fn change(base: &[(&str, &str)], edits: &[(&str, &str)]) -> PackageChanges {
    let kept = base.iter().filter(|(path, _)| edits.iter().all(|(edited, _)| edited != path));
    let head: Vec<_> = kept.chain(edits).filter(|(_, text)| *text != "deleted").copied().collect();
    let (base, head) = (Snapshot::of(base), Snapshot::of(&head));
    let changes = head.changes_since(&base);
    PackageChanges::between(&base, &head, &changes, &["test".to_owned()], &["buildId".to_owned()]).unwrap()
}

/// Replaces `old` with `new` in each file that has it.
fn replace(base: &[(&str, &str)], old: &str, new: &str) -> PackageChanges {
    let edited = base.iter().filter(|(_, text)| text.contains(old));
    let edited: Vec<_> = edited.map(|(path, text)| (*path, text.replace(old, new))).collect();
    assert!(!edited.is_empty(), "no file has {old}");
    change(base, &edited.iter().map(|(path, text)| (*path, text.as_str())).collect::<Vec<_>>())
}

/// Imports are written `name` from the root, or `folder:name`.
#[track_caller]
fn check(changes: &PackageChanges, affected: &str, unaffected: &str) {
    assert_eq!(changes.unreadable(), []);
    for (imports, expected) in [(affected, true), (unaffected, false)] {
        for import in imports.split_whitespace() {
            let (folder, name) = import.split_once(':').unwrap_or(("", import));
            assert_eq!(changes.affects(folder, name, super::Aspect::Code), expected, "{import}");
        }
    }
}

// One project in every format. The root has `table` (which needs `@t/width` 1), `colour`, `plugin` (whose peer is
// `colour`) and `old`, an alias of `@t/width` 1. The workspace `app` has `@t/width` 2.

const ROOT: (&str, &str) = (
    "package.json",
    r#"{ "name": "root", "workspaces": ["app"],
  "dependencies": { "table": "^1.0.0", "colour": "^3.0.0", "plugin": "^1.0.0", "old": "npm:@t/width@^1.0.0" } }"#,
);
const APP: (&str, &str) = ("app/package.json", r#"{ "name": "app", "dependencies": { "@t/width": "^2.0.0" } }"#);

const NPM: (&str, &str) = (
    "package-lock.json",
    r#"{ "lockfileVersion": 3, "packages": {
  "": { "dependencies": { "table": "^1.0.0", "colour": "^3.0.0", "plugin": "^1.0.0", "old": "npm:@t/width@^1.0.0" } },
  "app": { "dependencies": { "@t/width": "^2.0.0" } },
  "app/node_modules/@t/width": { "version": "2.0.0", "integrity": "width-two" },
  "node_modules/@t/width": { "version": "1.0.0", "integrity": "width-one" },
  "node_modules/app": { "link": true, "resolved": "app" },
  "node_modules/colour": { "version": "3.0.0", "integrity": "colour-hash", "hasInstallScript": true,
    "resolved": "https://registry.example.test/colour.tgz" },
  "node_modules/old": { "name": "@t/width", "version": "1.0.0", "integrity": "width-one" },
  "node_modules/plugin": { "version": "1.0.0", "peerDependencies": { "colour": "*" } },
  "node_modules/table": { "version": "1.0.0", "dependencies": { "@t/width": "^1.0.0" } } } }"#,
);

const PNPM_9: (&str, &str) = (
    "pnpm-lock.yaml",
    "lockfileVersion: '9.0'
importers:
  .:
    dependencies:
      table: {specifier: ^1.0.0, version: 1.0.0}
      colour: {specifier: ^3.0.0, version: 3.0.0}
      plugin: {specifier: ^1.0.0, version: 1.0.0(colour@3.0.0)}
      old: {specifier: 'npm:@t/width@^1.0.0', version: '@t/width@1.0.0'}
      app: {specifier: 'workspace:*', version: 'link:app'}
  app:
    dependencies:
      '@t/width': {specifier: ^2.0.0, version: 2.0.0}
packages:
  '@t/width@1.0.0': {resolution: {integrity: width-one}}
  '@t/width@2.0.0': {resolution: {integrity: width-two}}
  colour@3.0.0: {resolution: {integrity: colour-hash}}
  plugin@1.0.0: {resolution: {integrity: p}}
  table@1.0.0: {resolution: {integrity: t}}
snapshots:
  '@t/width@1.0.0': {}
  '@t/width@2.0.0': {}
  colour@3.0.0: {}
  plugin@1.0.0(colour@3.0.0): {dependencies: {colour: 3.0.0}}
  table@1.0.0: {dependencies: {'@t/width': 1.0.0}}
",
);

const PNPM_6: (&str, &str) = (
    "pnpm-lock.yaml",
    "lockfileVersion: '6.0'
importers:
  .:
    dependencies:
      table: {specifier: ^1.0.0, version: 1.0.0}
      colour: {specifier: ^3.0.0, version: 3.0.0}
      plugin: {specifier: ^1.0.0, version: 1.0.0(colour@3.0.0)}
      old: {specifier: 'npm:@t/width@^1.0.0', version: /@t/width@1.0.0}
      app: {specifier: 'workspace:*', version: 'link:app'}
  app:
    dependencies:
      '@t/width': {specifier: ^2.0.0, version: 2.0.0}
packages:
  /@t/width@1.0.0: {resolution: {integrity: width-one}}
  /@t/width@2.0.0: {resolution: {integrity: width-two}}
  /colour@3.0.0: {resolution: {integrity: colour-hash}}
  /plugin@1.0.0(colour@3.0.0): {resolution: {integrity: p}, dependencies: {colour: 3.0.0}}
  /table@1.0.0: {resolution: {integrity: t}, dependencies: {'@t/width': 1.0.0}}
",
);

const YARN_CLASSIC: (&str, &str) = (
    "yarn.lock",
    r#""@t/width@^1.0.0", "old@npm:@t/width@^1.0.0":
  version "1.0.0"
  integrity width-one
"@t/width@^2.0.0":
  version "2.0.0"
  integrity width-two
colour@^3.0.0:
  version "3.0.0"
  integrity colour-hash
plugin@^1.0.0:
  version "1.0.0"
table@^1.0.0:
  version "1.0.0"
  dependencies:
    "@t/width" "^1.0.0"
"#,
);

const YARN_BERRY: (&str, &str) = (
    "yarn.lock",
    r#"__metadata:
  version: 8
"@t/width@npm:^1.0.0, old@npm:@t/width@^1.0.0": {version: 1.0.0, resolution: "@t/width@npm:1.0.0", checksum: width-one}
"@t/width@npm:^2.0.0": {version: 2.0.0, resolution: "@t/width@npm:2.0.0", checksum: width-two}
"app@workspace:app": {resolution: "app@workspace:app", dependencies: {"@t/width": "npm:^2.0.0"}}
"colour@npm:^3.0.0": {version: 3.0.0, resolution: "colour@npm:3.0.0", checksum: 10c0/colour-hash}
"plugin@npm:^1.0.0": {version: 1.0.0, resolution: "plugin@npm:1.0.0", peerDependencies: {colour: "*"}}
"table@npm:^1.0.0": {version: 1.0.0, resolution: "table@npm:1.0.0", dependencies: {"@t/width": "npm:^1.0.0"}}
"root@workspace:.":
  resolution: "root@workspace:."
  dependencies: {table: "npm:^1.0.0", colour: "npm:^3.0.0", plugin: "npm:^1.0.0", old: "npm:@t/width@^1.0.0"}
"#,
);

const BUN: (&str, &str) = (
    "bun.lock",
    r#"{ "lockfileVersion": 1, "workspaces": {
    "": { "name": "root",
      "dependencies": { "table": "^1.0.0", "colour": "^3.0.0", "plugin": "^1.0.0", "old": "npm:@t/width@^1.0.0" } },
    "app": { "name": "app", "dependencies": { "@t/width": "^2.0.0" } }, },
  "packages": {
    "@t/width": ["@t/width@1.0.0", "", {}, "width-one"],
    "app": ["app@workspace:app"],
    "app/@t/width": ["@t/width@2.0.0", "", {}, "width-two"],
    "colour": ["colour@3.0.0", "https://registry.example.test/colour.tgz", {}, "colour-hash"],
    "old": ["@t/width@1.0.0", "", {}, "width-one"],
    "plugin": ["plugin@1.0.0", "", { "peerDependencies": { "colour": "*" } }, "p"],
    "table": ["table@1.0.0", "", { "dependencies": { "@t/width": "^1.0.0" } }, "t"], } }"#,
);

const LOCKFILES: [(&str, &str); 6] = [NPM, PNPM_9, PNPM_6, YARN_CLASSIC, YARN_BERRY, BUN];
