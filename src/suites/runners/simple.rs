//! The runners that a few lists describe. To add one, add a row to [`TABLE`] and a case to `fixtures/runners`.

use super::arguments::{Grammar, Invocation, Operands, as_setting, is_among};
use super::reader::{Reader, anchored, included};
use super::{CONFIG_EXTENSIONS, Draft, Runner};
use crate::basics::{json, path};
use crate::resolve::Target;
use crate::scripts::Leg;
use crate::settings::Governed;
use crate::suites::eval::Value;
use crate::suites::suite::Listing;
use crate::suites::{RunnerKind, TypeChecker, WholeStart};

pub(super) const CYPRESS: RunnerKind = RunnerKind::Simple("Cypress");
pub(super) const ANGULAR: RunnerKind = RunnerKind::Simple("Angular");

/// Keys are dotted paths in the runner's settings, and `--name` is an option. Lists are separated by spaces.
struct Simple {
    name: &'static str,
    programs: &'static [&'static str],
    /// One of these follows the program, if there are any. The first runs the tests once.
    subcommands: &'static str,
    /// Its npm package, which is also its field in `package.json`.
    package: &'static [&'static str],
    /// The names of its configuration files, with or without an extension.
    configs: &'static [&'static str],
    grammar: Grammar,
    /// The keys of the folder that the patterns start from.
    base: &'static str,
    /// Each list of keys that name tests, with the globs that apply when none is set. File arguments replace them all.
    tests: &'static [(&'static str, &'static str)],
    /// The keys that leave files out, and the globs that are always left out.
    ignored: (&'static str, &'static str),
    /// The keys that name setup files, and the globs that stand for them otherwise.
    setup: (&'static str, &'static str),
    /// Any change to these runs the suite.
    triggers: &'static str,
    /// Its tests open an application that they do not import.
    visits: bool,
    /// Before version 1 it runs `tsc` first where there is a tsconfig, and then looks for tests in the `outDir`.
    compiles: bool,
    /// `None` if it cannot be handed files.
    narrowing: Option<Narrowing>,
}

/// How a runner is made to run some of its files.
struct Narrowing {
    listing: Listing,
    /// Flags to leave out, as they watch or judge coverage.
    dropped: &'static str,
    /// Variables that keep it from judging coverage.
    env: &'static [(&'static str, &'static str)],
    /// With one of these keys set, some of its files could fail where all of them pass.
    unless: &'static str,
}

const PATTERNS: Narrowing = Narrowing {
    listing: Listing { is_spec_option: false, is_literal: false, skips_typescript: false },
    dropped: "",
    env: &[],
    unless: "",
};

const PLAIN: Simple = Simple {
    name: "",
    programs: &[],
    subcommands: "",
    package: &[],
    configs: &[],
    grammar: Grammar::EMPTY,
    base: "",
    tests: &[],
    ignored: ("", ""),
    setup: ("", ""),
    triggers: "",
    visits: false,
    compiles: false,
    narrowing: None,
};

static TABLE: [Simple; 9] = [
    Simple {
        name: "bun test",
        programs: &["bun"],
        subcommands: "test",
        configs: &["bunfig.toml"],
        grammar: Grammar {
            config: "config c",
            flags: "coverage watch only todo update-snapshots u randomize concurrent dots smol pass-with-no-tests",
            valued: "preload r require timeout rerun-each t test-name-pattern reporter* coverage-* seed env-file max-concurrency",
            harmless: "bail",
            operands: Operands::Narrow,
            ..Grammar::EMPTY
        },
        base: "test.root",
        tests: &[("", "**/*{.,_}{test,spec}.*")],
        setup: ("preload test.preload --preload --r --require", ""),
        narrowing: Some(Narrowing {
            listing: Listing { is_literal: true, ..PATTERNS.listing },
            dropped: "watch",
            unless: "test.coverageThreshold --t --test-name-pattern",
            ..PATTERNS
        }),
        ..PLAIN
    },
    Simple {
        name: "AVA",
        programs: &["ava"],
        package: &["ava"],
        configs: &["ava.config"],
        grammar: Grammar {
            config: "config",
            flags: "fail-fast serial s tap t update-snapshots u verbose v watch w color worker-threads",
            valued: "concurrency c match m timeout T node-arguments",
            ..Grammar::EMPTY
        },
        tests: &[("files", "{,src/,source/}test.* **/test-*.* **/*.{spec,test}.* **/{test,tests,__tests__}/**")],
        ignored: (
            "",
            "**/_* **/_!(_tests__)/** **/{test,tests}/**/{helper,fixture}?(s)/** **/__{helper,fixture}?(s)__/**",
        ),
        setup: ("require nodeArguments", ""),
        narrowing: Some(Narrowing { dropped: "watch w", unless: "match --match --m", ..PATTERNS }),
        ..PLAIN
    },
    Simple {
        name: "Jasmine",
        programs: &["jasmine", "jasmine-ts", "jasmine-browser-runner"],
        package: &["jasmine"],
        configs: &["spec/support/jasmine", "spec/support/jasmine-browser"],
        grammar: Grammar {
            config: "config",
            flags: "color fail-fast verbose",
            valued: "filter helper require random seed reporter parallel",
            ..Grammar::EMPTY
        },
        base: "spec_dir specDir",
        tests: &[("spec_files specFiles", "**/*[sS]pec.*")],
        setup: ("helpers requires --helper --require", ""),
        narrowing: Some(Narrowing { unless: "--filter specFiles", ..PATTERNS }),
        ..PLAIN
    },
    Simple {
        name: "tap",
        programs: &["tap"],
        package: &["tap"],
        configs: &[".taprc"],
        grammar: Grammar {
            config: "rcfile",
            flags: "bail b color c *coverage coverage-* 100 only O ts jsx esm J jobs-auto typecheck passes comments",
            valued: "reporter* R timeout t jobs j before after node-arg test-arg test-env grep g include exclude coverage-report",
            ..Grammar::EMPTY
        },
        tests: &[(
            "files include --include",
            "**/{test,tests,__test__,__tests__,tap}/** **/*.{test,tests,spec}.* **/test?(s).*",
        )],
        ignored: ("exclude --exclude", "**/fixture*/** **/tap-snapshots/**"),
        setup: ("before after node-arg --before --after --node-arg", ""),
        narrowing: Some(Narrowing {
            dropped: "100 check-coverage",
            env: &[
                ("TAP_CHECK_COVERAGE", "0"),
                ("TAP_ALLOW_INCOMPLETE_COVERAGE", "1"),
                ("TAP_ALLOW_EMPTY_COVERAGE", "1"),
            ],
            ..PATTERNS
        }),
        ..PLAIN
    },
    Simple {
        name: "borp",
        programs: &["borp"],
        package: &["borp"],
        configs: &[".borp"],
        grammar: Grammar {
            flags: "coverage C check-coverage only o watch w expose-gc",
            valued: "pattern p ignore i timeout t concurrency c reporter r coverage-exclude X post-compile P lines branches functions statements",
            ..Grammar::EMPTY
        },
        tests: &[("files --pattern --p", "**/*.test.*")],
        ignored: ("--ignore --i", ""),
        compiles: true,
        narrowing: Some(Narrowing { dropped: "check-coverage watch w", unless: "files", ..PATTERNS }),
        ..PLAIN
    },
    Simple {
        name: "uvu",
        programs: &["uvu"],
        package: &["uvu"],
        grammar: Grammar { flags: "bail b color c", valued: "require r ignore i", ..Grammar::EMPTY },
        tests: &[("", "**/{test,tests,__test__,__tests__}/** **/*.{test,tests,spec}.* test?(s).*")],
        setup: ("--require --r", ""),
        ..PLAIN
    },
    Simple {
        name: "Cypress",
        programs: &["cypress"],
        subcommands: "run open",
        package: &["cypress"],
        configs: &["cypress.config", "cypress.json"],
        grammar: Grammar {
            config: "config-file C",
            flags: "e2e component headed headless record parallel quiet q",
            valued: "browser b env e key k group tag t reporter* r o ci-build-id port p spec s",
            ..Grammar::EMPTY
        },
        tests: &[
            ("e2e.specPattern specPattern", "cypress/e2e/**/*.cy.* cypress/integration/**"),
            ("component.specPattern", "**/*.cy.*"),
        ],
        setup: ("e2e.supportFile component.supportFile supportFile", "{cypress,src}/support/{e2e,component,index}.*"),
        triggers: "cypress/{fixtures,plugins}/** cypress.env.json",
        visits: true,
        narrowing: Some(Narrowing {
            listing: Listing { is_spec_option: true, ..PATTERNS.listing },
            unless: "component --spec --s",
            ..PATTERNS
        }),
        ..PLAIN
    },
    Simple {
        name: "Web Test Runner",
        programs: &["wtr", "web-test-runner"],
        package: &["@web/test-runner"],
        configs: &["web-test-runner.config"],
        grammar: Grammar {
            config: "config",
            flags: "coverage watch node-resolve playwright puppeteer manual open debug preserve-symlinks update-snapshots",
            valued: "group concurrency concurrent-browsers port esbuild-target root-dir",
            lists: "files browsers",
            ..Grammar::EMPTY
        },
        tests: &[("files groups.files --files", "")],
        narrowing: Some(Narrowing { dropped: "watch", unless: "groups --files", ..PATTERNS }),
        ..PLAIN
    },
    Simple { name: "Angular", package: &["@angular/cli"], tests: &[("", "**/*.{spec,test}.ts")], ..PLAIN },
];

pub(super) fn runners() -> impl Iterator<Item = Runner> {
    TABLE.iter().map(|row| Runner {
        kind: RunnerKind::Simple(row.name),
        name: row.name,
        programs: row.programs,
        provides: &[],
        packages: row.package,
        configs: row.configs,
        recognize,
        suites,
    })
}

fn recognize(leg: &Leg) -> Option<Invocation> {
    let row = TABLE.iter().find(|row| row.programs.contains(&&*leg.program))?;
    let is_subcommand = |word: &String| row.subcommands.split(' ').any(|known| known == word);
    let args =
        if row.subcommands.is_empty() { &leg.args } else { leg.args.split_first().filter(|it| is_subcommand(it.0))?.1 };
    let mut invocation = Invocation::parse(RunnerKind::Simple(row.name), leg, args, &row.grammar);
    invocation.launch.program = Some(leg.program.clone());
    Some(invocation)
}

fn suites(reader: &mut Reader) -> Vec<Draft> {
    let (folder, invocation) = (reader.folder(), reader.invocation);
    let Some(row) = TABLE.iter().find(|row| RunnerKind::Simple(row.name) == invocation.runner) else {
        return Vec::new();
    };
    let exact = row.configs.iter().find_map(|name| reader.files.find_in(folder, name));
    let (file, in_file) = reader.config_or(reader.find(folder, row.configs, &CONFIG_EXTENSIONS).or(exact));
    let package = row.package.first().copied().unwrap_or_default();
    let mut draft = reader.draft(folder, file.as_slice(), package);
    let field = reader.files.manifest(folder).map(|manifest| &manifest.json[package]).filter(|field| field.is_object());
    draft.suite.settings_digest = field.map_or(0, |field| json::digest(field.clone()));
    let settings = Settings([in_file, field.map(|field| reader.evaluator.json(field)).unwrap_or_default()]);

    let base = settings.get(reader, row.base);
    let base = reader.folders(&base, folder, folder).swap_remove(0);
    collect(reader, &mut draft, row, &settings, &base);
    add_setup(reader, &mut draft, row, &settings, &base);
    draft.triggers.extend(anchored(folder, &Vec::from_iter(row.triggers.split_whitespace())));
    (draft.suite.opens_pages, draft.suite.starts_server) = (row.visits, row.visits);
    set_launch(reader, &mut draft, row, &settings);
    vec![draft]
}

/// Leaves in the launch all the words that come before the files, or else gives the suite a whole start.
fn set_launch(reader: &mut Reader, draft: &mut Draft, row: &Simple, settings: &Settings) {
    let (folder, invocation, suite) = (reader.folder(), reader.invocation, &mut draft.suite);
    let launch = &mut suite.launch;
    launch.program = launch.program.take().or(row.programs.first().map(|&program| program.into()));
    let option = row.grammar.config.split(' ').next().unwrap_or_default();
    let config = launch.config.iter().map(|at| format!("--{option}={}", path::relative(folder, at)));
    launch.args.splice(0..0, row.subcommands.split_whitespace().take(1).map(Into::into).chain(config));

    let tsconfig = path::upwards(folder).find_map(|above| reader.files.find_in(above, "tsconfig.json"));
    let compiles = row.compiles && reader.major(row.name) == Some(0);
    let tsconfig = tsconfig.filter(|_| compiles && !invocation.has("no-typescript T"));
    suite.type_checker = tsconfig.map(|_| TypeChecker::Tsc);
    let runs_output = tsconfig.is_some_and(|file| reader.resolver.tsconfigs.load(file).out_dir.is_some());
    // A word that may have been an option's value is missing from the launch.
    let can_narrow = |it: &&Narrowing| {
        !runs_output && invocation.doubtful.is_empty() && settings.get(reader, it.unless).is_undefined()
    };
    match row.narrowing.iter().find(can_narrow) {
        Some(narrowing) => {
            launch
                .args
                .retain(|arg| !arg.starts_with('-') || !is_among(arg.trim_start_matches('-'), narrowing.dropped));
            launch.env.extend(narrowing.env.iter().map(|&(name, value)| (name.into(), value.into())));
            let skips_typescript = compiles && invocation.operands.is_empty() && !invocation.has("pattern p");
            launch.listing = Listing { skips_typescript, ..narrowing.listing };
        }
        None => {
            let words = launch.program.iter().chain(&launch.args).map(String::as_str);
            let line = shlex::try_join(words).unwrap_or_default();
            suite.whole_start = Some(WholeStart::Line { folder: folder.into(), line });
        }
    }
}

/// What the configuration file says, and what `package.json` does.
struct Settings([Value; 2]);

impl Settings {
    /// All that any of `keys` holds, as one list. Undefined if none is set.
    fn get(&self, reader: &mut Reader, keys: &str) -> Value {
        let mut values = Vec::new();
        for key in keys.split_whitespace() {
            match key.strip_prefix("--") {
                Some(option) => values.extend(reader.invocation.values(option).iter().map(|it| as_setting(it))),
                None => values.extend(self.0.iter().flat_map(|source| values_at(source, key))),
            }
        }
        if values.is_empty() { Value::Undefined } else { reader.evaluator.array(values) }
    }
}

/// The items at a dotted key, through any lists on the way: `groups.files`.
fn values_at(value: &Value, key: &str) -> Vec<Value> {
    let (first, rest) = key.split_once('.').unwrap_or((key, ""));
    let list = value.get(first).list();
    let items = list.items.into_iter().map(|(item, _)| item);
    let mut found: Vec<_> =
        if rest.is_empty() { items.collect() } else { items.flat_map(|it| values_at(&it, rest)).collect() };
    found.extend(list.unreadable.then_some(Value::Unknown));
    found
}

fn collect(reader: &mut Reader, draft: &mut Draft, row: &Simple, settings: &Settings, base: &str) {
    let ignored = settings.get(reader, row.ignored.0).list().certain_texts();
    let ignored = ignored.iter().map(String::as_str).chain(row.ignored.1.split_whitespace());
    let ignored = anchored(base, &ignored.map(|glob| format!("!{glob}")).collect::<Vec<_>>());
    // A folder stands for all that is in it, and a glob of output for its sources.
    let find = |reader: &Reader, base: &str, globs: &[String]| {
        let inside =
            globs.iter().filter(|it| reader.locate(base, it).is_some_and(|at| reader.files.snapshot.is_folder(&at)));
        let globs =
            anchored(base, &globs.iter().cloned().chain(inside.map(|it| format!("{it}/**"))).collect::<Vec<_>>());
        let found = reader.glob(&[&globs[..], &ignored].concat());
        if found.is_empty() { reader.sources_of(&globs) } else { found }
    };
    let invocation = reader.invocation;
    let operands = [&invocation.operands[..], &invocation.doubtful].concat();
    let named = find(reader, reader.folder(), &operands);
    if row.grammar.operands == Operands::Add {
        draft.tests.extend(&named);
        if !named.is_empty() && invocation.readable_operands().is_some() && !invocation.operands.is_empty() {
            return;
        }
    }
    for (keys, defaults) in row.tests {
        let list = settings.get(reader, keys).list();
        let (mut globs, is_unreadable) = included(&list, &Vec::from_iter(defaults.split_whitespace()));
        // AVA's `files` may hold nothing but exclusions.
        if globs.iter().all(|glob| glob.starts_with('!')) {
            globs.extend(defaults.split_whitespace().map(Into::into));
        }
        draft.tests.extend(find(reader, base, &globs));
        if is_unreadable {
            reader.unreadable(draft, keys.split([' ', '.']).next().unwrap_or_default(), Governed::Tests);
        }
    }
    if row.grammar.operands == Operands::Narrow {
        reader.narrow(&mut draft.tests, &invocation.filters(), |_, _| false);
        // `bun test ./smoke.ts` runs a file of any name.
        draft.tests.extend(operands.iter().filter_map(|it| reader.files.find(&reader.locate(reader.folder(), it)?)));
    }
}

fn add_setup(reader: &mut Reader, draft: &mut Draft, row: &Simple, settings: &Settings, base: &str) {
    let named = settings.get(reader, row.setup.0).list();
    // Of `--import=tsx`, the value names the module.
    let names = named.texts().into_iter().map(|it| it.rsplit('=').next().unwrap_or_default().to_owned());
    let names: Vec<_> = names.filter(|name| !name.starts_with('-')).collect();
    let globs =
        [anchored(base, &names), anchored(reader.folder(), &Vec::from_iter(row.setup.1.split_whitespace()))].concat();
    let files = reader.glob(&globs);
    draft.tests.retain(|test| !files.contains(test));
    draft.suite.setup.extend(files.into_iter().map(Target::File));
    let modules = names.iter().filter(|name| !name.contains('*')).map(|name| Value::text(name));
    let modules = reader.evaluator.array(modules.chain(named.unreadable.then_some(Value::Unknown)).collect());
    let key = row.setup.0.split([' ', '.']).next().unwrap_or_default();
    let record = reader.evaluator.record([(key, modules)]);
    reader.add_setup(draft, &record, &[key]);
}
