//! Suites come from the cache exactly when nothing that they were read from differs.

use std::sync::Arc;

use crate::cache::Cache;
use crate::project::Project;
use crate::settings::Config;
use crate::snapshot::Snapshot;

const FILES: [(&str, &str); 6] = [
    ("package.json", r#"{ "scripts": { "test": "npm run unit && npm run unit", "unit": "vitest run" } }"#),
    (
        "vitest.config.js",
        "import setup from './setup.json'; \
         export default { resolve: { alias: [{ find: /^@(.*)/, replacement: '/src/$1' }] }, \
         test: { setupFiles: setup, includeSource: ['src/*.js'] } };",
    ),
    ("setup.json", "[]"),
    ("src/a.js", "export const a = 1;"),
    ("src/a.test.js", "import '@a';"),
    ("src/b.js", ""),
];

/// All that later stages ask of a project's suites.
fn summary(project: &Project) -> String {
    let suites =
        project.suites().iter().map(|it| (&it.title, it.runner, &it.place, &it.launch, &it.setup, &it.tooling));
    let imported = project.resolve(project.snapshot().find("src/a.test.js").unwrap(), "@a");
    format!("{:?} {:?} {}", project.tests(), Vec::from_iter(suites), project.label(&imported))
}

/// Whether the suites were recalled once `FILES` had this text at this path. They must be those of a cold run.
fn is_recalled(cache: &Arc<Cache>, edit: (&str, &str)) -> bool {
    let mut files = Vec::from_iter(FILES.into_iter().filter(|(path, _)| *path != edit.0));
    files.push(edit);
    let snapshot = Snapshot::of(&files);
    let config = Arc::new(Config::load(None, &snapshot).unwrap());
    let project = Project::load(snapshot, config, cache.clone()).unwrap();
    assert_eq!(summary(&project), summary(&Project::of(&files)));
    project.keep();
    project.shared.unkept.is_none()
}

#[test]
fn an_edit_to_code_reads_no_configuration_again() {
    let cache = Arc::default();
    assert!(!is_recalled(&cache, FILES[3]));
    assert!(is_recalled(&cache, ("src/a.js", "export const a = 2;")));
}

#[test]
fn each_version_of_the_settings_is_read_once() {
    let cache = Arc::default();
    let versions = [
        FILES[0],
        ("package.json", r#"{ "scripts": { "test": "mocha src" } }"#),
        ("setup.json", r#"["./src/b.js"]"#),
        ("src/b.js", "if (import.meta.vitest) {}"),
        ("src/c.test.js", ""),
    ];
    assert_eq!(versions.map(|edit| is_recalled(&cache, edit)), [false; 5]);
    assert_eq!(versions.map(|edit| is_recalled(&cache, edit)), [true; 5]);
}
