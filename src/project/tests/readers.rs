//! What the readers of the runners make of options and settings that they do not wholly understand.

use super::detection::{project, resolve, script, suite, tests};
use crate::project::Project;
use crate::settings::Gap;
use crate::snapshot::Snapshot;

fn hides_tests(project: &Project) -> bool {
    project.blind_spots().iter().any(|spot| spot.gap.hides_tests())
}

fn is_test(project: &Project, path: &str) -> bool {
    tests(project).split(' ').any(|test| test == path)
}

fn setup(project: &Project, test: &str) -> String {
    project.label(&suite(project, test).setup)
}

fn tooling(project: &Project, test: &str) -> String {
    project.label(&suite(project, test).tooling)
}

#[test]
fn the_word_after_an_unknown_option_may_be_its_value_or_a_file_argument() {
    for (command, wanted) in [
        ("jest --new one", "two/b.test.js"),
        ("jest two --new one", "one/a.test.js"),
        ("vitest run two --new one", "one/a.test.js"),
        ("mocha --new one", "one/a.test.js"),
        ("mocha --new one", "test/c.js"),
        ("node --test --test-new one", "test/c.js"),
    ] {
        let project = project(&[("package.json", &script(command))], "one/a.test.js two/b.test.js test/c.js");
        assert!(is_test(&project, wanted) && hides_tests(&project), "{command}");
    }
}

#[test]
fn known_options_leave_the_tests_wholly_read() {
    for command in ["jest --ci --test-timeout 5 -w 2", "vitest run --silent --coverage.all", "mocha --expose-gc -t 5"] {
        assert!(!hides_tests(&project(&[("package.json", &script(command))], "test/a.test.js")), "{command}");
    }
}

#[test]
fn a_configuration_that_cannot_be_read_gives_the_defaults_and_stand_ins() {
    for (command, file, default) in [
        ("vitest", "vitest.config.js", "b.spec.js"),
        ("jest", "jest.config.js", "__tests__/c.js"),
        ("mocha", ".mocharc.js", "test/d.js"),
        ("playwright test", "playwright.config.js", "b.spec.js"),
    ] {
        for text in ["module.exports = {", "module.exports = require('house')", "throw new Error()"] {
            let files = [("package.json", &*script(command)), (file, text)];
            let project = project(&files, "x/a.test.js b.spec.js __tests__/c.js test/d.js x/setup.js");
            assert!(is_test(&project, "x/a.test.js") && is_test(&project, default), "{command}: {text}");
            assert!(hides_tests(&project), "{command}: {text}");
            assert!(
                command.starts_with("play") || setup(&project, default).contains("x/setup.js"),
                "{command}: {text}"
            );
        }
    }
}

#[test]
fn what_an_unknown_key_or_plugin_names_is_tooling() {
    let config = "import pages from 'vite-plugin-any'; import dts from 'vite-plugin-dts';
        export default { plugins: [pages({ from: 'pages' }), dts({ entryRoot: 'src', entry: 'src/m.ts' })],
            build: { lib: { entry: 'src/m.ts' } }, test: { novel: { seed: './seed.sql' } } }";
    let project = project(&[("vitest.config.ts", config)], "a.test.ts pages/p.ts pages/p.md seed.sql src/m.ts");
    assert_eq!(tooling(&project, "a.test.ts"), "vitest.config.ts npm:vitest pages/p.ts seed.sql");
    assert!(suite(&project, "a.test.ts").triggers.matches("pages/p.md"));
    assert!(resolve(&project, "a.test.ts", "generated-pages").contains("/**"));
}

#[test]
fn preloads_come_from_wrappers_and_from_files_of_variables() {
    for (command, file, text) in [
        ("nyc --require ./boot.js -r lcov mocha", "other.txt", ""),
        ("nyc mocha", ".nycrc", r#"{ "require": ["./boot.js"] }"#),
        ("mocha", ".npmrc", "fund=false\r\nnode-options = --require ./boot.js\r\n"),
        ("node --env-file=ci.env --test", "ci.env", "NODE_OPTIONS=\"--import ./boot.js\""),
        ("mocha -r 'boot*.js'", "other.txt", ""),
    ] {
        let project = project(&[("package.json", &script(command)), (file, text)], "test/a.js boot.js");
        assert!(setup(&project, "test/a.js").contains("boot.js"), "{command}");
    }
}

#[test]
fn the_option_after_a_script_is_not_that_of_node() {
    let project = project(&[("package.json", &script("node run.js --test"))], "run.js a.test.js");
    assert!(project.blind_spots().iter().all(|spot| !matches!(spot.gap, Gap::UnreadableSetting { .. })));
    assert_eq!(suite(&project, "a.test.js").runner, None);
}

#[test]
fn an_edit_of_a_mocha_test_keeps_the_project_unless_it_adds_a_root_hook() {
    let manifest = script("mocha");
    let files = |text| [("package.json", manifest.as_str()), ("test/a.js", text)];
    let is_kept = |text| Project::of(&files("it('a')")).reuse_for(Snapshot::of(&files(text))).is_some();
    assert!(is_kept("describe('a', () => {\n  before(f);\n})"));
    assert!(!is_kept("it('a');\r\nbefore (f);"));
}

#[test]
fn aliases_come_from_helpers_and_from_the_manifest() {
    let mapped = "const { pathsToModuleNameMapper: map } = require('ts-jest');
        module.exports = { moduleNameMapper: map({ '@lib/*': ['lib/*'] }, { prefix: '<rootDir>' }) }";
    let by_helper = project(&[("jest.config.js", mapped)], "a.test.js lib/m.js");
    assert!(by_helper.blind_spots().is_empty());
    let by_field = project(&[("package.json", r#"{ "_moduleAliases": { "@lib": "lib" } }"#)], "a.test.js lib/m.js");
    for project in [by_helper, by_field] {
        assert_eq!(resolve(&project, "a.test.js", "@lib/m"), "lib/m.js");
    }
}

#[test]
fn any_tool_may_list_the_workspaces() {
    for (file, text) in [
        ("lerna.json", "{}"),
        ("nx.json", "{}"),
        ("rush.json", r#"{ /* Ours. */ "projects": [{ "projectFolder": "packages/b" }] }"#),
        ("packages/package.json", r#"{ "workspaces": ["*"] }"#),
        ("package.json", r#"{ "overrides": { "b": "file:packages/b" } }"#),
    ] {
        let files = [(file, text), ("packages/b/package.json", r#"{ "name": "b" }"#)];
        let project = project(&files, "packages/a.js packages/b/index.js packages/b/project.json");
        assert!(resolve(&project, "packages/a.js", "b").contains("packages/b/index.js"), "{file}");
    }
}

#[test]
fn a_workspace_of_a_subfolder_is_not_found_from_outside_it() {
    let files = [("web/package.json", r#"{ "workspaces": ["b"] }"#), ("web/b/package.json", r#"{ "name": "b" }"#)];
    assert_eq!(resolve(&project(&files, "a.js web/b/index.js"), "a.js", "b"), "npm:b");
}

#[test]
fn a_client_that_prisma_writes_elsewhere_leads_to_its_schema() {
    let schema = "generator client {\r\n  output = \"../src/client\"\r\n}";
    let project = project(&[("db/main.prisma", schema)], "src/a.ts");
    assert_eq!(resolve(&project, "src/a.ts", "./client/enums"), "db/main.prisma Missing");
    assert_eq!(resolve(&project, "src/a.ts", "./gone"), "Missing");
}

#[test]
fn an_absent_default_folder_of_mocha_is_no_build_output() {
    let project = project(&[("package.json", &script("mocha"))], "latest.js");
    assert_eq!(tests(&project), "");
}

#[test]
fn a_negated_glob_of_jest_excludes_only_what_jest_lets_it() {
    let config = "module.exports = { testMatch: ['**/*.x.js', '!<rootDir>/a/**', '!b/**', '!**/c/**'] }";
    assert_eq!(tests(&project(&[("jest.config.js", config)], "a/t.x.js b/t.x.js c/t.x.js")), "a/t.x.js b/t.x.js");
    let in_one_branch = "module.exports = process.env.CI ? { testMatch: ['!**/c/**'] } : {}";
    assert!(is_test(&project(&[("jest.config.js", in_one_branch)], "a.js b.test.js"), "a.js"));
}
