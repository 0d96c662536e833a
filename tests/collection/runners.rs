//! Each runner's options and settings, drawn at random.

use serde_json::json;

use crate::generate::Project;

pub const ALL: [fn(&mut Project); 5] = [vitest, jest, mocha, node, playwright];

const GLOBS: [&str; 14] = [
    "**/*.check.js",
    "test/**/*.js",
    "./src/**/*.{js,ts}",
    "**/*.(test|check).?(m)js",
    "**/__tests__/*",
    "v{1..12}/*",
    "**/!(*.test).js",
    "{src,spec}/*.js",
    "src/**.js",
    "**/[a-f].*",
    "app/[id]/*.js",
    "**/*_test.js",
    "*/*.js",
    "packages/*/**/*.@(js|cjs)",
];
const EXCLUDED: [&str; 10] = [
    "**/deep/**",
    "e2e",
    "./test/unit",
    "**/*.e2e.*",
    "*.js",
    "test/*",
    "**/slow/**",
    "**/!(a).test.js",
    "src/*/",
    "**/f.js",
];
const FILTERS: [&str; 10] =
    ["src", "test/", "./test/unit", "deep", "SPEC", "test/*.js", "packages/*/test", "a.test", "./e2e", "src/*"];

/// Options and file arguments, in either order.
fn arguments(project: &mut Project, options: &[&str], operands: &[&str]) -> String {
    let mut parts = [project.some(3, options), project.some(2, operands)];
    if project.one_in(2) {
        parts.reverse();
    }
    parts.concat().join(" ")
}

fn vitest_settings(project: &mut Project) -> String {
    let settings = [
        ("include", project.list(&GLOBS)),
        ("include", project.list(&GLOBS)),
        ("exclude", project.list(&EXCLUDED)),
        ("dir", json!(project.pick(&["src", "test", "./packages/a", "."])).to_string()),
    ];
    let root = [("root", json!(project.pick(&["packages/a", "./test", "."])).to_string())];
    [project.fields(3, &settings), project.fields(6, &root)]
        .map(|it| if it.is_empty() { it } else { it + "," })
        .concat()
}

fn vitest(project: &mut Project) {
    let mut options = vec![
        "--globals",
        "--coverage=false",
        "--silent=true",
        "--isolate false",
        "--dir src",
        "--dir=test",
        "--no-color",
        "--exclude '**/deep/**'",
        "--test-timeout 50",
        "-t name",
        "--pool forks",
        "--passWithNoTests",
        "--bail 1",
    ];
    let mut test = vitest_settings(project);
    if project.one_in(2) {
        let extends = project.pick(&["", "extends: true,", "root: 'packages/b',", "extends: false,"]);
        let inline = format!("{{ {extends} test: {{ {} name: 'one' }} }}", vitest_settings(project));
        test += &format!(
            "projects: [{inline}, {}]",
            project.pick(&["'packages/*'", "'./packages/a'", "'packages/*/vite.config.cjs'"])
        );
        let own = format!("{{ {} test: {{ {} }} }}", project.pick(&["", "root: 'test',"]), vitest_settings(project));
        let own = project.module(&own);
        project.settings.insert("packages/a/vite.config.cjs".into(), own);
        options.extend(["--project one", "--project a", "--project '!one'", "--project 'o*'"]);
    }
    let plugin = format!("{{ name: 'p', config: () => ({{ test: {{ include: {} }} }}) }}", project.list(&GLOBS));
    let top = [("plugins", format!("[{plugin}]")), ("root", json!(project.pick(&["src", "."])).to_string())];
    let config = format!("{{ test: {{ {test} }}, {} }}", project.fields(6, &top));
    let config = project.module(&config);
    let (file, option) = match project.pick(&["default", "default", "named", "rooted"]) {
        "named" => ("config/unit.cjs", "-c config/unit.cjs"),
        "rooted" if !test.contains("projects") => ("packages/a/own.cjs", "--root packages/a --config own.cjs"),
        _ => ("vitest.config.cjs", ""),
    };
    project.settings.insert(file.into(), config);
    let operands: &[&str] = if project.one_in(2) { &FILTERS } else { &[] };
    let args = format!("{option} {}", arguments(project, &options, operands));
    project.start("vitest", &format!("vitest run {args}"), &format!("vitest list {args} --filesOnly --json"));
}

fn jest_settings(project: &mut Project) -> String {
    let globs = [
        "**/*.check.js",
        "<rootDir>/test/**/*.js",
        "<rootDir>/src/**/*.{js,ts}",
        "**/*/*.test.js",
        "**/?(*.)+(spec|test).js",
        "**/__tests__/**",
        "!**/deep/**",
        "!test/*.js",
        "!<rootDir>/src/**",
        "**/(f|g).*",
    ];
    let ignored = ["/deep/", "<rootDir>/test/", "/__.*__/", "e2e", "\\.spec\\.", "^/src", "<rootDir>/(dist|v2)"];
    let pattern = match project.one_in(2) {
        true => ("testMatch", project.list(&globs)),
        false => ("testRegex", project.list(&["check\\.js$", "/test/.*\\.js$", "(_test|spec)\\.c?js$", "/src/[^/]*$"])),
    };
    let common = [pattern, ("testPathIgnorePatterns", project.list(&ignored))];
    let rare = [
        ("roots", project.list(&["<rootDir>/src", "test", "<rootDir>"])),
        ("rootDir", json!(project.pick(&[".", "packages/a", "./"])).to_string()),
        ("modulePathIgnorePatterns", project.list(&ignored)),
    ];
    let fields = [project.fields(2, &common), project.fields(6, &rare), "\"transform\": {}".into()];
    fields.into_iter().filter(|it| !it.is_empty()).collect::<Vec<_>>().join(", ")
}

fn jest(project: &mut Project) {
    let mut options = vec![
        "--ci",
        "--coverage false",
        "--coverage=false",
        "-i",
        "--verbose true",
        "--maxConcurrency 2",
        "--silent",
        "-t name",
        "--testPathIgnorePatterns=e2e deep",
        "--test-path-ignore-patterns dist",
        "--roots src test",
        "--no-cache",
        "--bail",
        "--rootDir packages/a",
        "--env=node",
    ];
    let mut settings = jest_settings(project);
    if project.one_in(3) {
        let inline = format!("{{ \"displayName\": \"one\", {} }}", jest_settings(project));
        settings +=
            &format!(", \"projects\": [{inline}, {}]", json!(project.pick(&["<rootDir>/packages/*", "packages/a"])));
        let own = format!("{{ \"displayName\": \"One\", {} }}", jest_settings(project));
        project.settings.insert("packages/a/jest.config.json".into(), own);
        options.extend(["--selectProjects one", "--ignoreProjects one", "--projects packages/a packages/b"]);
    }
    let object = format!("{{ {settings} }}");
    let mut option = "";
    match project.pick(&["module", "module", "manifest", "named", "preset"]) {
        "manifest" => project.manifest["jest"] = serde_json::from_str(&object).unwrap(),
        "named" => {
            project.settings.insert("unit.json".into(), object);
            option = "--config unit.json";
        }
        "preset" => {
            project.settings.insert("tools/jest-preset.json".into(), object);
            project.manifest["jest"] = json!({ "preset": "./tools" });
        }
        _ => {
            let module = project.module(&object);
            project.settings.insert("jest.config.cjs".into(), module);
        }
    }
    let operands = if project.one_in(2) { [&FILTERS[..], &["'^src/'", "'(a|b)\\.'"]].concat() } else { Vec::new() };
    let args = format!("{option} {}", arguments(project, &options, &operands));
    let listing = format!("jest {args} --listTests --no-watchman --cacheDirectory \"$COLLECTED.cache\"");
    project.start("jest", &format!("jest {args}"), &listing);
}

const SPECS: [&str; 12] = [
    "test",
    "./test/unit",
    "spec/",
    "src/*.js",
    "./src/**/*.js",
    "test/*",
    "packages/*/test",
    "e2e/f",
    "{spec,v2}/*.js",
    "./test/**/*.{js,cjs}",
    "src/__tests__",
    "app/*",
];

fn mocha_settings(project: &mut Project) -> String {
    let ignored = [&EXCLUDED[..], &["./test/*.js", "./src/**", "test/**", "src/*.js"]].concat();
    let settings = [
        ("spec", project.list(&SPECS)),
        ("recursive", "true".into()),
        (project.pick(&["ignore", "exclude"]), project.list(&ignored)),
        ("extension", project.list(&["js", ".cjs", "test.js", "js,ts", "mjs"])),
    ];
    format!("{{ {} }}", project.fields(3, &settings))
}

fn mocha(project: &mut Project) {
    let options = [
        "--recursive",
        "--exit",
        "-b",
        "-t 500",
        "--timeout=500",
        "-R dot",
        "--extension js,ts",
        "--no-config",
        "--no-package",
        "--ignore 'test/**/a.*'",
        "--exclude './test/*.js'",
        "--spec e2e",
        "--check-leaks",
        "-S",
        "--ui bdd",
        "--no-diff",
    ];
    for file in project.some(2, &[".mocharc.cjs", ".mocharc.json", ".mocharc.yml", "manifest"]) {
        let settings = mocha_settings(project);
        if file == "manifest" {
            project.manifest["mocha"] = serde_json::from_str(&settings).unwrap();
        } else {
            let text = if file.ends_with("cjs") { project.module(&settings) } else { settings };
            project.settings.insert(file.into(), text);
        }
    }
    let quoted = SPECS.map(|spec| format!("'{spec}'"));
    let operands: Vec<_> = SPECS.into_iter().chain(quoted.iter().map(String::as_str)).collect();
    let start = project.pick(&["", "", "", "MOCHA_OPTIONS='--recursive spec' ", "cd packages/a && "]);
    let command = format!("{start}mocha {}", arguments(project, &options, &operands));
    project.start("mocha", &command, &format!("{command} >/dev/null"));
}

fn node(project: &mut Project) {
    let options = [
        "--no-warnings",
        "--test-reporter dot",
        "--test-reporter=tap",
        "--test-concurrency 2",
        "--enable-source-maps",
        "--test-timeout=60000",
        "--max-old-space-size=512",
        "--title tests",
        "-C dev",
        "--stack-trace-limit=5",
        "--expose-gc",
        "--dns-result-order ipv4first",
    ];
    let (before, after) = (project.some(1, &options[..1]).join(" "), project.some(3, &options).join(" "));
    let operands =
        project.some(2, &["test", "src", "./spec/", "src/*.js", "test/*", "packages/*/test", "e2e/**/*js", "app/*"]);
    let start = project.pick(&["", "", "cd packages/a && ", "cd test && ", "cd src && "]);
    let operands = if start.is_empty() { operands.join(" ") } else { String::new() };
    let command = format!("{start}node {before} --test {after} {operands}");
    project.start("", &command, &format!("{command} >/dev/null"));
}

fn playwright_settings(project: &mut Project, rarity: u8) -> String {
    let patterns =
        ["/check/", "/\\/e2e\\//i", "'*.js'", "'unit/*'", "['**/*_test.js', /spec/]", "'**/j.test.js'", "undefined"];
    let ignored = ["/deep/", "/\\/__.*__\\//", "'**/slow/**'", "'./test/*.js'", "['e2e', '*.spec.*']", "'*/a.test.js'"];
    let settings = [
        ("testDir", project.pick(&["'e2e'", "'./test'", "__dirname + '/src'", "'.'", "undefined"]).into()),
        ("testMatch", project.pick(&patterns).into()),
        ("testIgnore", project.pick(&ignored).into()),
    ];
    project.fields(rarity, &settings)
}

fn playwright(project: &mut Project) {
    let mut options = vec!["--forbid-only", "-x", "--workers 1", "--retries=0", "-g name", "--quiet", "--trace off"];
    let mut parts = vec![format!("{{ {} }}", playwright_settings(project, 2))];
    if project.one_in(2) {
        let needs = project.pick(&["", "dependencies: ['one'],", "teardown: 'one',"]);
        let (one, two) = (playwright_settings(project, 2), playwright_settings(project, 3));
        parts.push(format!("{{ projects: [{{ name: 'one', {one} }}, {{ name: 'two', {needs} {two} }}] }}"));
        options.extend(["--project=two", "--project one two"]);
        if project.one_in(3) {
            parts.push(format!("{{ projects: [{{ name: 'two', {} }}] }}", playwright_settings(project, 2)));
        }
    }
    if project.one_in(3) {
        parts.push(format!("{{ {} }}", playwright_settings(project, 2)));
    }
    let config = project.module(&format!("require('@playwright/test').defineConfig({})", parts.join(", ")));
    let (file, option) = match project.pick(&["default", "default", "folder", "named"]) {
        "folder" => ("packages/a/playwright.config.cjs", "-c packages/a"),
        "named" => ("browser.cjs", "--config=browser.cjs"),
        _ => ("playwright.config.cjs", ""),
    };
    project.settings.insert(file.into(), config);
    let operands = if project.one_in(2) { [&FILTERS[..], &["/deep/", "a.test.js:3"]].concat() } else { Vec::new() };
    let command = format!("playwright test {option} {}", arguments(project, &options, &operands));
    project.start(
        "@playwright/test",
        &command,
        &format!("PWTEST_CACHE_DIR=\"$COLLECTED.cache\" {command} --list >/dev/null"),
    );
}
