//! Detection, through the project.

use crate::project::Project;
use crate::suites::{Suite, TestKind};

/// A project of the given files, and of an empty file for each of `empty`.
pub(super) fn project(files: &[(&str, &str)], empty: &str) -> Project {
    Project::of(&files.iter().copied().chain(empty.split(' ').map(|path| (path, ""))).collect::<Vec<_>>())
}

pub(super) fn tests(project: &Project) -> String {
    project.tests().iter().map(|test| project.snapshot().path(test.file)).collect::<Vec<_>>().join(" ")
}

pub(super) fn suite<'p>(project: &'p Project, test: &str) -> &'p Suite {
    let test = project.tests().iter().find(|known| project.snapshot().path(known.file) == test).unwrap();
    &project.suites()[test.suites[0].index()]
}

pub(super) fn resolve(project: &Project, from: &str, specifier: &str) -> String {
    project.label(&project.resolve(project.snapshot().find(from).unwrap(), specifier))
}

pub(super) fn script(test: &str) -> String {
    serde_json::json!({ "scripts": { "test": test } }).to_string()
}

#[test]
fn without_a_runner_names_decide() {
    let project = project(&[], "a.spec.js a.bench.js b.test-d.ts node_modules/c.test.js d.test.json");
    assert_eq!(tests(&project), "a.spec.js b.test-d.ts");
    assert!(project.tests()[1].is_type_test);
}

#[test]
fn vitest_projects_have_their_own_tests_setup_and_aliases() {
    let root = "export default { test: { setupFiles: 's.ts', projects: ['p/*', \
        { extends: true, test: { include: ['x/(*.)+(check).ts'], exclude: ['x/skip.*'] } }] } }";
    let own = "export default { resolve: { alias: { '@': __dirname + '/src' } } }";
    let by_regex = r"export default { test: { alias: [{ find: /^@\/(.*)$/, replacement: __dirname + '/lib/$1' }] } }";
    let project = project(
        &[("vitest.config.ts", root), ("p/a/vitest.config.ts", own), ("p/b/vite.config.ts", by_regex)],
        "s.ts x/a.check.ts x/skip.check.ts x/a.test.ts p/a/a.test.ts p/a/src/m.ts p/b/b.test.ts p/b/lib/m.ts shared.ts",
    );
    assert_eq!(tests(&project), "p/a/a.test.ts p/b/b.test.ts x/a.check.ts");
    assert_eq!(project.label(&suite(&project, "x/a.check.ts").setup), "s.ts");
    assert_eq!(
        project.label(&suite(&project, "p/a/a.test.ts").tooling),
        "vitest.config.ts p/a/vitest.config.ts npm:vitest"
    );
    assert_eq!(resolve(&project, "p/a/a.test.ts", "@/m"), "p/a/src/m.ts");
    assert_eq!(resolve(&project, "p/a/src/m.ts", "@/m"), "p/a/src/m.ts p/b/lib/m.ts");
    assert_eq!(resolve(&project, "p/b/b.test.ts", "@/m"), "p/b/lib/m.ts");
    assert_eq!(resolve(&project, "shared.ts", "@/m"), "p/a/src/m.ts p/b/lib/m.ts");
}

#[test]
fn vitest_collects_type_tests_and_tests_in_source() {
    let config = "export default { test: { typecheck: { enabled: true }, includeSource: ['s/*.ts'], forceRerunTriggers: ['**/db/**'] } }";
    let project =
        project(&[("vitest.config.js", config), ("s/a.ts", "if (import.meta.vitest) {}")], "s/b.ts c.test-d.ts");
    assert_eq!(tests(&project), "c.test-d.ts s/a.ts");
    assert!(suite(&project, "s/a.ts").triggers.matches("x/db/1.sql"));
}

#[test]
fn unreadable_settings_widen_and_are_named() {
    let config = "import { a, b } from 'x';\nexport default { resolve: { alias: a },\ntest: { include: b, exclude: [b], setupFiles: b } }";
    let project = project(&[("vitest.config.ts", config)], "a.test.ts t/setup.ts");
    assert_eq!(tests(&project), "a.test.ts");
    assert_eq!(project.label(&suite(&project, "a.test.ts").setup), "t/setup.ts");
    assert_eq!(resolve(&project, "a.test.ts", "lib/x"), "npm:lib /**");
    assert_eq!(project.blind_spots().iter().map(|spot| spot.line).collect::<Vec<_>>(), [Some(2), Some(3), Some(3)]);
}

#[test]
fn jest_takes_computed_projects_from_the_configuration_that_the_script_names() {
    let config = "const base = { rootDir: '.', roots: ['<rootDir>/src'], preset: './c' };
        const all = () => [{ ...base, testMatch: ['**/*.(spec|test).ts?(x)', '!**/skip*'] }, { ...base, testRegex: 'check' }];
        module.exports = { projects: all() };";
    let preset = r#"{ "setupFiles": ["<rootDir>/c/s.js"], "moduleNameMapper": { "^~(.*)$": "<rootDir>/src/$1" } }"#;
    let project = project(
        &[
            ("package.json", &script("cross-env TZ=UTC jest --config c/j.js --ci")),
            ("c/j.js", config),
            ("c/jest-preset.json", preset),
        ],
        "c/s.js src/a.test.tsx src/skip.test.ts src/check.js src/m.ts other/b.test.ts",
    );
    assert_eq!(tests(&project), "src/a.test.tsx src/check.js");
    let suite = suite(&project, "src/check.js");
    assert_eq!(project.label(&suite.setup), "c/s.js");
    assert_eq!((suite.launch.config.as_deref(), &suite.launch.args[..]), (Some("c/j.js"), &["--ci".to_owned()][..]));
    assert_eq!(resolve(&project, "src/check.js", "~m"), "src/m.ts");
}

#[test]
fn react_scripts_brings_its_own_defaults() {
    let project =
        project(&[("package.json", &script("react-scripts test"))], "src/a.test.js src/setupTests.ts b.test.js");
    assert_eq!(tests(&project), "src/a.test.js");
    assert_eq!(project.label(&suite(&project, "src/a.test.js").setup), "src/setupTests.ts");
}

#[test]
fn babel_files_govern_their_own_project_with_the_packages_they_name() {
    let babel = "\u{feff}{ // Saved by hand.\r\n\"presets\": [[\"@babel/react\", { \"pragma\": \"h\" }]], \"plugins\": [\"x\",], }";
    let project = project(
        &[
            ("jest.config.js", "module.exports = { projects: ['<rootDir>/p/*'] }"),
            ("p/a/.babelrc", babel),
            ("p/a/package.json", "{}"),
            ("p/b/package.json", "{}"),
        ],
        ".env.test p/a/a.test.js p/b/b.test.js",
    );
    let tooling = |test| project.label(&suite(&project, test).tooling);
    assert_eq!(
        tooling("p/a/a.test.js"),
        "jest.config.js npm:jest .env.test p/a/.babelrc npm:@babel/preset-react npm:babel-plugin-x"
    );
    assert_eq!(tooling("p/b/b.test.js"), "jest.config.js npm:jest .env.test");
    assert!(project.emit(project.tests()[0].file).jsx_factories.contains(&"h".into()));
}

#[test]
fn mocha_adds_up_its_settings() {
    let project = project(
        &[
            ("package.json", &script("nyc mocha --require test/s/env --exit test/ 'e/**/*.ts'")),
            (".mocharc.yml", "\u{feff}spec: more\r\nrequire: tsx # TypeScript\r\nignore: [test/no.js]\r\n"),
        ],
        "test/a.js test/no.js test/s/env.js e/x/b.ts more/c.cjs d.test.js",
    );
    assert_eq!(tests(&project), "e/x/b.ts more/c.cjs test/a.js");
    assert_eq!(project.label(&suite(&project, "test/a.js").setup), "npm:tsx test/s/env.js");
}

#[test]
fn node_collects_by_default_names_by_globs_or_from_sources() {
    let collected =
        |test| tests(&project(&[("package.json", &script(test))], "a_test.js b.spec.js src/c.test.ts test/d/e.mjs"));
    assert_eq!(collected("node --test"), "a_test.js src/c.test.ts test/d/e.mjs");
    assert_eq!(collected("tsx --test --test-reporter spec src/*.test.*"), "src/c.test.ts");
    assert_eq!(collected("tsc && node --test dist/**/*.test.js"), "src/c.test.ts");
    assert_eq!(collected("node --test generated.js"), "a_test.js b.spec.js src/c.test.ts test/d/e.mjs");
    assert_eq!(collected("node --test $(find . -name '*.spec.js')"), "a_test.js b.spec.js src/c.test.ts test/d/e.mjs");
}

#[test]
fn a_playwright_project_is_served_by_its_dependencies() {
    let config = r"export default { testDir: 'e', webServer: {}, projects: [{ name: 'in', testMatch: /setup/ },
        { testMatch: 'a/*.ts', dependencies: ['in'] }, { testMatch: 'b/*.ts' }] }";
    let project = project(&[("playwright.config.ts", config)], "e/setup.ts e/a/x.ts e/b/y.ts src/u.test.ts");
    assert_eq!(tests(&project), "e/a/x.ts e/b/y.ts e/setup.ts src/u.test.ts");
    assert_eq!(["e/a/x.ts", "e/b/y.ts"].map(|test| project.label(&suite(&project, test).setup)), ["e/setup.ts", ""]);
    assert_eq!(project.blind_spots()[0].gap, crate::settings::Gap::WebServer);
}

#[test]
fn each_package_of_a_monorepo_has_its_own_runner() {
    let project = project(
        &[
            ("package.json", r#"{ "workspaces": ["p/*"], "scripts": { "test": "turbo test" } }"#),
            (
                "p/a/package.json",
                r#"{ "name": "a", "scripts": { "test:watch": "vitest -w", "test:lib": "vitest run src" } }"#,
            ),
            ("p/b/package.json", &script("ava")),
        ],
        "p/a/src/a.test.ts p/a/old/a.test.ts p/b/b.test.js",
    );
    assert_eq!(suite(&project, "p/a/src/a.test.ts").launch.folder, "p/a");
    assert_eq!(suite(&project, "p/b/b.test.js").runner.map(|runner| runner.name()), Some("AVA"));
    assert!(project.workspaces().all()[0].fans_out);
}

#[test]
fn a_configured_list_of_tests_keeps_the_detected_setup() {
    let config = r#"{ "tests": { "unit": ["t/*.ts"], "integration": ["t/i.ts"] } }"#;
    let vitest = "export default { test: { setupFiles: ['./s.ts'] } }";
    let project = project(&[("ripple.jsonc", config), ("vitest.config.ts", vitest)], "s.ts t/i.ts t/u.ts a.test.ts");
    assert_eq!(tests(&project), "t/i.ts t/u.ts");
    assert_eq!(
        project.tests().iter().map(|test| test.kind).collect::<Vec<_>>(),
        [TestKind::Integration, TestKind::Unit]
    );
    assert_eq!(project.label(&suite(&project, "t/u.ts").setup), "s.ts");
}

#[test]
fn a_relative_jsx_runtime_is_found_from_the_file_or_the_root() {
    let config = "export default { oxc: { jsx: { importSource: './src/jsx' } } }";
    let project = project(&[("vitest.config.ts", config)], "src/jsx/jsx-runtime.ts src/jsx/dom/a.test.tsx");
    let test = project.tests()[0].file;
    assert_eq!(project.emit(test).jsx_import_sources, ["./src/jsx"]);
    for source in ["./src/jsx", "../"] {
        assert_eq!(project.label(&project.resolve_jsx_runtime(test, source)), "src/jsx/jsx-runtime.ts");
    }
}

#[test]
fn an_alias_that_matches_in_vain_yields_to_a_later_one() {
    let config = "export default { resolve: { alias: { v: '/a/index.ts', 'v/b': '/b.ts' } } }";
    let project = project(&[("vitest.config.ts", config)], "a/index.ts b.ts c.test.ts");
    assert_eq!(["v/b", "v/c"].map(|specifier| resolve(&project, "c.test.ts", specifier)), ["b.ts", "Missing"]);
}

#[test]
fn the_roots_own_name_is_a_package_that_jest_can_mock() {
    let manifest = r#"{ "name": "day", "main": "day.min.js", "jest": { "roots": ["t"] } }"#;
    let project = project(&[("package.json", manifest)], "t/a.test.js t/x/__mocks__/day.js");
    assert_eq!(resolve(&project, "t/a.test.js", "day"), "npm:day");
    assert_eq!(suite(&project, "t/a.test.js").mock_folders, ["t", "t/x"]);
}

#[test]
fn an_untracked_env_file_does_not_tie_a_suite_to_every_file() {
    let project = project(&[("package.json", &script("node --env-file=.env --test"))], "a.test.js");
    assert_eq!(project.label(&suite(&project, "a.test.js").tooling), "Missing");
}

#[test]
fn the_wrapper_of_next_js_keeps_a_configuration_readable() {
    let config =
        "const wrap = require('next/jest')({ dir: './' }); module.exports = wrap({ testMatch: ['**/u/*.js'] })";
    let project = project(&[("jest.config.js", config)], "next.config.mjs u/a.js e2e/b.spec.js");
    assert_eq!(tests(&project), "u/a.js");
    assert_eq!(project.label(&suite(&project, "u/a.js").tooling), "jest.config.js npm:jest next.config.mjs");
}

#[test]
fn type_tests_of_another_script_are_launched_with_type_checking() {
    let manifest = r#"{ "scripts": { "test": "vitest", "types": "vitest --typecheck" } }"#;
    let project = project(&[("package.json", manifest)], "a.test-d.ts");
    assert_eq!(suite(&project, "a.test-d.ts").launch.args, ["--typecheck"]);
}

#[test]
fn an_unknown_jest_preset_may_set_aliases_and_test_patterns() {
    let with = |preset: &str| {
        let config = format!("module.exports = {{ preset: '{preset}' }}");
        project(&[("jest.config.js", &config), ("package.json", "{}")], "a.test.js src/m.js")
    };
    let (unknown, plain) = (with("@acme/preset"), with("ts-jest/presets/default-esm"));
    assert!(resolve(&unknown, "a.test.js", "@app/m").contains("/**"));
    assert!(unknown.blind_spots().iter().any(|spot| spot.gap.hides_tests()));
    assert_eq!(resolve(&plain, "a.test.js", "@app/m"), "npm:@app/m");
    assert!(plain.blind_spots().is_empty());
}

#[test]
fn a_setting_that_is_read_late_and_cannot_be_fails_the_check() {
    let huge = " ".repeat(5 << 20);
    let project = project(&[("fixtures/p/tsconfig.json", &huge)], "a.test.js fixtures/p/m.js");
    assert!(project.check().is_ok());
    project.emit(project.snapshot().find("fixtures/p/m.js").unwrap());
    assert!(project.check().unwrap_err().to_string().starts_with("fixtures/p/tsconfig.json is larger"));
}
