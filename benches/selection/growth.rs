//! Repositories that differ in one dial, and how each command's cost follows that.

use std::collections::BTreeMap;

use anyhow::{Result, ensure};
use serde_json::{Map, Value, json};

use crate::measure::{self, Sample};
use crate::scratch::Scratch;

const FACTOR: usize = 10;
const MOST_TIME: f64 = 13.0;
const MOST_MEMORY: f64 = 11.0;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub enum Dial {
    /// Each depends on two others
    Workspaces,
    /// Each extends one base
    Tsconfigs,
    /// The `paths` of one tsconfig, each of which a test imports
    Paths,
    /// Both at once: workspaces whose tsconfigs extend a base with a path for each
    SharedPaths,
    /// tsconfigs that each reference two others
    References,
    /// Those of the runner, each of which a test imports
    Aliases,
    /// The projects of one runner
    Suites,
    Tests,
    /// Modules that each have a test, and are edited
    ChangedFiles,
    /// The same, moved to another folder
    Renames,
    /// Modules that no test loads, added beside as many files that nothing reads
    AddedFiles,
    /// The modules between a test and the edit
    ChainDepth,
    /// The packages in a lockfile, of which one changes
    Lockfile,
}

type Files = BTreeMap<String, String>;

impl Dial {
    fn smaller_size(self) -> usize {
        match self {
            Self::Workspaces | Self::SharedPaths | Self::Suites => 100,
            Self::Tsconfigs | Self::Paths | Self::References | Self::Aliases => 200,
            _ => 1000,
        }
    }

    /// The base and the head. Each has one function that is edited, whatever the dial adds.
    fn versions(self, size: usize) -> [Files; 2] {
        let mut base = Files::new();
        add_tested(&mut base, "main", "./m");
        base.insert("package.json".into(), json!({ "scripts": { "test": "vitest run" } }).to_string());
        (0..size).for_each(|index| self.add_part(&mut base, index));
        self.add_settings(&mut base, size);

        let mut head = base.clone();
        head.insert("main/m.ts".into(), function(1));
        for index in 0..size {
            match self {
                Self::ChangedFiles => _ = head.insert(format!("{}/m.ts", folder(index)), function(index + 1)),
                Self::Renames => {
                    for path in ["m.ts", "m.test.ts"].map(|name| format!("{}/{name}", folder(index))) {
                        let text = head.remove(&path);
                        head.extend(text.map(|text| (format!("moved/{path}"), text)));
                    }
                }
                Self::AddedFiles => head.extend([
                    (format!("build/{index}.ts"), caller(&format!("./{}", index / 2))),
                    (format!("build/{index}.ts.map"), "{}".to_owned()),
                ]),
                _ => {}
            }
        }
        if let Self::Lockfile = self {
            head.insert("package-lock.json".into(), lockfile(size, "2.0.0"));
        }
        [base, head]
    }

    fn add_part(self, files: &mut Files, index: usize) {
        let (folder, name) = (folder(index), name(index));
        let earlier = || [index.saturating_sub(1), index / 2].into_iter().filter(|&it| it < index);
        match self {
            Self::ChainDepth => _ = files.insert(format!("chain/{index}.ts"), caller(&format!("./{}", index + 1))),
            Self::Paths | Self::SharedPaths | Self::Aliases => add_tested(files, &folder, &name),
            Self::AddedFiles | Self::Lockfile => {}
            _ => add_tested(files, &folder, "./m"),
        }
        let mut add = |file: &str, settings: Value| files.insert(format!("{folder}/{file}"), settings.to_string());
        if let Self::Workspaces | Self::SharedPaths = self {
            let used: Map<_, _> = earlier().map(|it| (self::name(it), json!("*"))).collect();
            add("package.json", json!({ "name": name, "scripts": { "test": "vitest run" }, "dependencies": used }));
        }
        if let Self::Tsconfigs | Self::SharedPaths = self {
            add("tsconfig.json", json!({ "extends": "../../tsconfig.json" }));
        }
        if let Self::References = self {
            let references: Vec<_> = earlier().map(|it| json!({ "path": format!("../p{it}") })).collect();
            add("tsconfig.json", json!({ "references": references }));
        }
    }

    fn add_settings(self, files: &mut Files, size: usize) {
        let by_name = |value: fn(String) -> Value| Map::from_iter((0..size).map(|it| (name(it), value(folder(it)))));
        let config = |settings: Value| ("vitest.config.ts".to_owned(), format!("export default {settings};"));
        if let Self::Workspaces | Self::SharedPaths = self {
            files.insert("package.json".into(), json!({ "workspaces": ["main", "libs/*"] }).to_string());
            files.insert(
                "main/package.json".into(),
                json!({ "name": "main", "scripts": { "test": "vitest run" } }).to_string(),
            );
        }
        files.extend(match self {
            Self::Tsconfigs => vec![("tsconfig.json".into(), "{}".into())],
            Self::Paths | Self::SharedPaths => {
                let paths = by_name(|folder| json!([format!("./{folder}/m.ts")]));
                vec![("tsconfig.json".into(), json!({ "compilerOptions": { "paths": paths } }).to_string())]
            }
            Self::Aliases => {
                vec![config(json!({ "resolve": { "alias": by_name(|it| json!(format!("/{it}/m.ts"))) } }))]
            }
            Self::Suites => {
                let project = |at: String| json!({ "test": { "name": at, "include": [format!("{at}/*.test.ts")] } });
                let projects: Vec<_> = (0..size).map(folder).chain(["main".into()]).map(project).collect();
                vec![config(json!({ "test": { "projects": projects } }))]
            }
            Self::ChainDepth => {
                vec![("main/m.test.ts".into(), test("../chain/0")), (format!("chain/{size}.ts"), caller("../main/m"))]
            }
            Self::Lockfile => vec![
                ("package-lock.json".into(), lockfile(size, "1.0.0")),
                ("main/uses.test.ts".into(), test(&name(size - 1))),
            ],
            _ => Vec::new(),
        });
    }
}

fn folder(index: usize) -> String {
    format!("libs/p{index}")
}

fn name(index: usize) -> String {
    format!("@libs/p{index}")
}

fn function(value: usize) -> String {
    format!("export function f() {{ return {value}; }}\n")
}

fn caller(specifier: &str) -> String {
    format!("import {{ f as g }} from '{specifier}';\nexport function f() {{ return g(); }}\n")
}

fn test(specifier: &str) -> String {
    format!("import {{ test }} from 'vitest';\nimport {{ f }} from '{specifier}';\ntest('f', () => {{ f(); }});\n")
}

fn add_tested(files: &mut Files, folder: &str, specifier: &str) {
    files.extend([(format!("{folder}/m.ts"), function(0)), (format!("{folder}/m.test.ts"), test(specifier))]);
}

/// Each package depends on two earlier ones. `version` is that of the first.
fn lockfile(size: usize, version: &str) -> String {
    let package = |index: usize| {
        let used: Map<_, _> =
            [index.saturating_sub(1), index / 2].map(|it| (name(it), json!("*"))).into_iter().collect();
        let entry = json!({ "version": if index == 0 { version } else { "1.0.0" }, "dependencies": used });
        (format!("node_modules/{}", name(index)), entry)
    };
    let root = (String::new(), json!({ "dependencies": { name(size - 1): "*" } }));
    json!({ "lockfileVersion": 3, "packages": Map::from_iter((0..size).map(package).chain([root])) }).to_string()
}

/// All that answer from the repository alone, and end.
const COMMANDS: [&str; 10] = [
    "affected --base HEAD~1 --head HEAD",
    "affected --base HEAD~1",
    "why main/m.test.ts --base HEAD~1 --head HEAD",
    "run --dry-run --base HEAD~1 --head HEAD",
    "plan --base HEAD~1 --shards 4",
    "units --base HEAD~1 --head HEAD",
    "stats",
    "replay --since HEAD~1",
    "blame --test main/m.test.ts --since HEAD~1",
    "init",
];

fn costs(dial: Dial, size: usize, runs: usize) -> Result<Vec<Sample>> {
    let (scratch, [base, head]) = (Scratch::empty(None)?, dial.versions(size));
    let removed: Vec<_> = base.keys().filter(|path| !head.contains_key(*path)).cloned().collect();
    let bytes = |files: Files| files.into_iter().map(|(path, text)| (path, text.into_bytes()));
    let base = scratch.commit(None, bytes(base))?;
    scratch.git(&["update-ref", "HEAD", &scratch.commit_without(Some(&base), bytes(head), &removed)?], b"")?;
    scratch.git(&["repack", "-adfq", "--depth=0"], b"")?;
    scratch.check_out()?;
    let cost = |command: &str| {
        let run = |_| {
            _ = std::fs::remove_file(scratch.path("repo/ripple.jsonc"));
            measure::once(scratch.ripple(&Vec::from_iter(command.split(' '))).arg("--no-cache"))
        };
        let samples = (0..runs).map(run).collect::<Result<Vec<_>>>()?;
        Ok(samples.into_iter().min_by_key(|sample| sample.cpu).unwrap_or_default())
    };
    COMMANDS.into_iter().map(cost).collect()
}

/// Fails if any cost outgrows its input. CPU time is compared, the least of `runs`.
pub fn print(dials: &[Dial], runs: usize) -> Result<()> {
    println!("{:<14} {:<46} {:>8} {:>7} {:>9}", "dial", "command", "CPU ms", "× time", "× memory");
    let mut excesses = 0;
    for &dial in dials {
        let (small, large) =
            (costs(dial, dial.smaller_size(), runs)?, costs(dial, FACTOR * dial.smaller_size(), runs)?);
        for ((small, large), command) in small.iter().zip(large).zip(COMMANDS) {
            let time = large.cpu.div_duration_f64(small.cpu);
            let memory =
                large.peak_bytes.zip(small.peak_bytes).map_or(0.0, |(large, small)| large as f64 / small as f64);
            let is_excess = time > MOST_TIME || memory > MOST_MEMORY;
            let (name, milliseconds, mark) =
                (format!("{dial:?}"), large.cpu.as_millis(), if is_excess { " !" } else { "" });
            println!("{name:<14} {command:<46} {milliseconds:>8} {time:>7.1} {memory:>9.1}{mark}");
            excesses += usize::from(is_excess);
        }
    }
    ensure!(excesses == 0, "{excesses} costs outgrow their input");
    Ok(())
}
