//! Reads a `package.json` script as its legs: the programs that it ends up starting.
//!
//! Invariant: no part of a script vanishes. A line that cannot be read is a leg too, since it may run tests.

mod shell;

use self::shell::Step;
pub(crate) use self::shell::words;
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::settings::manifest::Manifest;

const MAX_DEPTH: usize = 16;
const MAX_STEPS: usize = 2_000;
const MANAGERS: [&str; 4] = ["npm", "pnpm", "yarn", "bun"];
/// Programs that start the program named among their arguments.
const WRAPPERS: [&str; 15] = [
    "c8",
    "nyc",
    "istanbul",
    "npx",
    "pnpx",
    "bunx",
    "env",
    "cross-env",
    "cross-env-shell",
    "dotenv",
    "dotenvx",
    "env-cmd",
    "xvfb-run",
    "time",
    "corepack",
];
/// Programs that run no tests, and so do not keep a script from being only a fan-out.
const CHORES: [&str; 12] =
    ["echo", "tsc", "eslint", "prettier", "biome", "oxlint", "rm", "rimraf", "date", "exit", "true", "mkdir"];

/// One program, with wrappers and package managers taken off.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Leg {
    pub folder: String,
    /// For an unreadable leg, the text that could not be read.
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// The words of each program that was taken off, outermost first: `["c8", "--all"]`, `["node", "--expose-gc"]`.
    pub wrappers: Vec<Vec<String>>,
    /// The innermost script that holds it.
    pub script: Script,
    pub join: Join,
    pub is_unreadable: bool,
}

/// A script of the `package.json` in `folder`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Script {
    pub folder: String,
    pub name: String,
}

/// When a leg starts, given the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Join {
    /// `a; b`, and the first leg.
    #[default]
    Always,
    /// `a && b`, and a script after its `pre` hook.
    OnSuccess,
    /// `a || b`
    OnFailure,
    /// `a | b`
    Pipe,
    /// `a & b`, `run-p a b`
    Alongside,
    /// It opens a part of an `if`, a `case` or a loop, and may run any number of times.
    Branch,
}

impl Leg {
    /// Whether it runs scripts of other workspaces.
    fn fans_out(&self) -> bool {
        // npm reads its options anywhere before `--`; the others pass on what follows the script's name.
        let (end, flags) = match self.program.as_str() {
            "turbo" | "nx" | "lerna" | "wsrun" | "lage" | "rush" | "moon" | "ultra" => return true,
            "npm" => (self.args.iter().position(|arg| arg == "--"), "--workspaces -ws --ws -w --workspace --prefix"),
            "pnpm" | "yarn" | "bun" => (
                self.args.iter().position(|arg| !arg.starts_with('-') && !is_verb(arg)),
                "-r --recursive recursive --filter -F workspaces workspace -C --dir --cwd",
            ),
            _ => return false,
        };
        let own = self.args.iter().take(end.map_or(usize::MAX, |end| end + 1));
        own.filter_map(|arg| arg.split('=').next()).any(|name| flags.split(' ').any(|flag| flag == name))
    }

    /// Whether it might run tests by itself.
    pub(crate) fn may_run_tests(&self) -> bool {
        !self.fans_out() && !CHORES.contains(&self.program.as_str())
    }
}

pub(crate) fn only_fans_out(manifest: &Manifest, scripts: &[String]) -> bool {
    let legs: Vec<_> = scripts.iter().flat_map(|script| legs(manifest, script, |_| false)).collect();
    legs.iter().any(Leg::fans_out) && !legs.iter().any(Leg::may_run_tests)
}

/// What `npm run SCRIPT` starts, in order. `is_runner` tells where a wrapper's own arguments end: `nyc -x test mocha`.
pub(crate) fn legs(manifest: &Manifest, script: &str, is_runner: fn(&str) -> bool) -> Vec<Leg> {
    let join = Some(Join::Always);
    let mut reader = Reader { manifest, is_runner, legs: Vec::new(), running: Vec::new(), join, steps: 0 };
    reader.script(script, &[], &Leg { folder: manifest.folder.clone(), ..Leg::default() });
    reader.legs
}

/// The words of each command of a line, with nothing taken off. `None` if it does not parse.
pub(crate) fn commands(line: &str) -> Option<Vec<Vec<String>>> {
    fn flatten(step: Step) -> Vec<Vec<String>> {
        match step {
            Step::Command(_, words) => vec![words],
            Step::Subshell(steps) => steps.into_iter().flat_map(flatten).collect(),
        }
    }
    shell::parse(line).map(|steps| flatten(Step::Subshell(steps)))
}

struct Reader<'a> {
    manifest: &'a Manifest,
    is_runner: fn(&str) -> bool,
    legs: Vec<Leg>,
    running: Vec<String>,
    /// The first operator since the last leg: in `a; cd web && b`, `b` does not wait for `a` to succeed.
    join: Option<Join>,
    steps: usize,
}

impl Reader<'_> {
    fn script(&mut self, name: &str, extra: &[String], outer: &Leg) {
        if self.running.iter().any(|running| running == name) {
            return;
        }
        self.running.push(name.into());
        for (name, extra) in [(format!("pre{name}"), &[][..]), (name.into(), extra), (format!("post{name}"), &[])] {
            if let Some(line) = self.manifest.script(&name) {
                self.join.get_or_insert(Join::OnSuccess);
                let script = Script { folder: self.manifest.folder.clone(), name };
                self.line(line, extra, Leg { script, ..outer.clone() });
            }
        }
        self.running.pop();
    }

    fn line(&mut self, line: &str, extra: &[String], context: Leg) {
        let is_within_limits = self.running.len() <= MAX_DEPTH && self.steps < MAX_STEPS;
        let Some(mut steps) = is_within_limits.then(|| shell::parse(line)).flatten() else {
            return self.add(Leg { program: line.into(), args: Vec::new(), is_unreadable: true, ..context });
        };
        if let Some(Step::Command(_, last)) = steps.last_mut() {
            last.extend(extra.iter().filter(|word| *word != "--").cloned());
        }
        self.steps(steps, context);
    }

    fn steps(&mut self, steps: Vec<Step>, mut context: Leg) {
        for step in steps {
            match step {
                Step::Subshell(inner) => self.steps(inner, context.clone()),
                Step::Command(join, words) => {
                    self.join.get_or_insert(join);
                    match words.as_slice() {
                        [cd, to] if cd == "cd" => context.folder = path::join(&context.folder, to).unwrap_or_default(),
                        [export, rest @ ..] if export == "export" => {
                            context.env.extend(rest.iter().filter_map(|word| assignment(word)))
                        }
                        _ => self.command(&words, context.clone()),
                    }
                }
            }
        }
    }

    fn add(&mut self, leg: Leg) {
        self.legs.push(Leg { join: self.join.take().unwrap_or_default(), ..leg });
    }

    fn command(&mut self, mut words: &[String], mut leg: Leg) {
        while let Some((first, args)) = words.split_first() {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return self.add(Leg { program: words.join(" "), args: Vec::new(), is_unreadable: true, ..leg });
            }
            if let Some(variable) = assignment(first) {
                leg.env.push(variable);
                words = args;
                continue;
            }
            let program = program_name(first);
            (leg.program, leg.args) = (program.into(), args.to_vec());
            let operand = args.iter().position(|word| !word.starts_with('-') && !is_verb(word));
            let is_installed_program = |word: &String| word.contains("node_modules/") && self.is_known(word);
            let wrapped = match (program, operand) {
                _ if WRAPPERS.contains(&program) => {
                    let start = args.iter().position(|word| self.is_known(word)).unwrap_or(0);
                    leg.env.extend(args[..start].iter().filter_map(|word| assignment(word)));
                    start
                }
                ("run-s" | "run-p" | "npm-run-all" | "npm-run-all2" | "concurrently", _) => return self.many(&leg),
                ("node", Some(at)) if args[0] == "--run" => return self.script(&args[at], &args[at + 1..], &leg),
                ("node", _) if let Some(at) = args.iter().position(is_installed_program) => at,
                (_, Some(at)) if MANAGERS.contains(&program) && !leg.fans_out() => {
                    let name = if args[at] == "t" { "test" } else { &args[at] };
                    let is_binary =
                        args[..at].iter().any(|word| word == "exec") || (program, &*args[0]) == ("bun", "test");
                    if self.manifest.script(name).is_some() && !is_binary && leg.folder == self.manifest.folder {
                        return self.script(name, &args[at + 1..], &leg);
                    }
                    at
                }
                _ => return self.add(leg),
            };
            leg.wrappers.push(words[..=wrapped].to_vec());
            words = &args[wrapped..];
        }
    }

    /// Programs whose arguments are script names, patterns of them, or whole command lines.
    fn many(&mut self, leg: &Leg) {
        let is_parallel = matches!(leg.program.as_str(), "run-p" | "concurrently")
            || leg.args.iter().any(|arg| arg == "-p" || arg == "--parallel");
        let join = if is_parallel { Join::Alongside } else { Join::OnSuccess };
        for task in leg.args.iter().filter(|arg| !arg.starts_with('-')) {
            let shorthand = task.split_once(':').filter(|(manager, _)| MANAGERS.contains(manager));
            let words = words(shorthand.map_or(task, |(_, name)| name));
            let Some(words) = words.filter(|_| leg.program != "concurrently" || shorthand.is_some()) else {
                self.join.get_or_insert(join);
                self.line(task, &[], leg.clone());
                continue;
            };
            let Some((pattern, extra)) = words.split_first() else { continue };
            let names = Globs::runner(&[pattern.replace(':', "/")]).unwrap_or_default();
            for name in self.manifest.script_names().filter(|name| names.matches(&name.replace(':', "/"))) {
                self.join.get_or_insert(join);
                self.script(name, extra, leg);
            }
        }
    }

    fn is_known(&self, word: &str) -> bool {
        let name = program_name(word);
        (self.is_runner)(name) || MANAGERS.contains(&name) || WRAPPERS.contains(&name)
    }
}

fn is_verb(word: &str) -> bool {
    matches!(word, "run" | "run-script" | "exec" | "dlx" | "x")
}

/// `jest` for `./node_modules/.bin/jest` and `node_modules/jest/bin/jest.js`.
fn program_name(word: &str) -> &str {
    if word.contains("node_modules/") { path::file_name(word).split('.').next().unwrap_or(word) } else { word }
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.into(), value.into()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest(scripts: serde_json::Value) -> Manifest {
        Manifest::parse("", &serde_json::json!({ "scripts": scripts }).to_string())
    }

    fn legs_of(test: &str) -> Vec<Leg> {
        let manifest = manifest(serde_json::json!({ "test": test, "t:a": "jest -c a.js", "t:b": "npm test && mocha" }));
        legs(&manifest, "test", |program| matches!(program, "jest" | "mocha"))
    }

    fn started(test: &str) -> Vec<String> {
        let line = |leg: Leg| {
            let env = leg.env.iter().map(|(name, value)| format!("{name}={value} ")).collect::<String>();
            format!("{}> {env}{} {}", leg.folder, leg.program, leg.args.join(" ")).trim().to_owned()
        };
        legs_of(test).into_iter().map(line).collect()
    }

    #[test]
    fn a_leg_knows_how_it_came_to_start() {
        let legs = legs_of("(cd web; a) || c8 --all npm run t:a | b; if x; then y 2>&1 z; fi");
        let joins: Vec<_> = legs.iter().map(|leg| leg.join).collect();
        assert_eq!(joins, [Join::Always, Join::OnFailure, Join::Pipe, Join::Branch, Join::Branch]);
        assert_eq!((&*legs[0].folder, &*legs[1].folder, &*legs[1].script.name), ("web", "", "t:a"));
        assert_eq!(legs[1].wrappers, [["c8", "--all"]]);
        assert_eq!(legs[4].args, ["z"]);
    }

    #[test]
    fn a_line_that_cannot_be_read_is_a_leg() {
        let nested = ["(", "$(", "if ", "{ ", "\"${a:-", "[[ ! "].map(|opening| opening.repeat(50_000));
        for line in nested.iter().map(String::as_str).chain(["jest 'a", "jest &&", "a $(", "a <<'' ", "99999999999>a"])
        {
            assert!(matches!(&legs_of(line)[..], [leg] if leg.is_unreadable && leg.may_run_tests()), "{line:.20}");
        }
    }

    #[test]
    fn wrappers_and_other_scripts_are_seen_through() {
        assert_eq!(started("cross-env TZ=UTC npm run t:a -- --ci"), ["> TZ=UTC jest -c a.js --ci"]);
        assert_eq!(started("nyc --exclude test mocha 'a|b' > log&&tsc"), ["> mocha a|b", "> tsc"]);
        assert_eq!(started("yarn mocha -r tsx --recursive"), ["> mocha -r tsx --recursive"]);
        assert_eq!(started("run-s t:*"), ["> jest -c a.js", "> mocha"]);
        assert_eq!(started("(cd web; pnpm exec vitest run)"), ["web> vitest run"]);
        assert_eq!(started("node --expose-gc node_modules/jest/bin/jest.js x"), ["> jest x"]);
    }

    #[test]
    fn a_script_that_also_runs_tests_is_no_mere_fan_out() {
        let fans_out = |test| only_fans_out(&manifest(serde_json::json!({ "test": test })), &["test".into()]);
        assert!(fans_out("tsc && pnpm -r test") && fans_out("npx turbo run test"));
        assert!(!fans_out("vitest && pnpm -r test") && !fans_out("echo none"));
    }
}
