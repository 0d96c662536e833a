//! Reads a `package.json` script as its legs: the programs that it ends up starting.
//!
//! Invariant: no part of a script vanishes. A line that cannot be read is a leg too, since it may run tests.

mod programs;
mod reader;
mod role;
mod shell;
mod wrapper;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::programs::{ORCHESTRATORS, is_among, is_chore};
pub(crate) use self::programs::{TEST_WORDS, names_check, words_of_name};
use self::reader::Reader;
pub(crate) use self::role::Role;
use self::shell::Step;
pub(crate) use self::shell::{substitutes, words};
pub(crate) use self::wrapper::Wrapper;
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;

/// One program, with wrappers and package managers taken off.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Leg {
    pub folder: String,
    /// For an unreadable leg, the text that could not be read.
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
    /// Outermost first.
    pub wrappers: Vec<Wrapper>,
    /// How many of those are around its whole line, and so not in `text`.
    pub inherited_wrappers: usize,
    /// The unknown programs that seem to wrap it, as `wrap.js` does in `node wrap.js mocha`, by their first words.
    pub guessed_wrappers: Vec<String>,
    /// The command as it is written, with its own wrappers, quotes and redirections.
    pub text: String,
    /// The innermost script that holds it.
    pub script: Script,
    /// Its script is named as a check or a build, or is part of one that is.
    pub is_in_chore: bool,
    pub join: Join,
    pub is_unreadable: bool,
    /// The lines that hold it and the commands that call those, outermost first. Their legs share each.
    pub within: Vec<Arc<Leg>>,
    /// For one of those, the place of the first leg that it holds. It tells two calls of one script apart.
    pub first_held: usize,
    /// Only a shell can run it as it is meant, so nothing in it can be left out or narrowed: `jest || retry`.
    pub is_tangled: bool,
}

/// A script of the `package.json` in `folder`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Script {
    pub folder: String,
    pub name: String,
}

/// When a leg starts, given the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// It opens a part of an `if`, a `case` or a loop, or follows `!`: its status is not the script's.
    Branch,
}

impl Leg {
    /// Whether it runs scripts of other workspaces.
    pub(crate) fn fans_out(&self) -> bool {
        // npm reads its options anywhere before `--`; the others pass on what follows the script's name.
        let (end, flags) = match self.program.as_str() {
            program if is_among(program, ORCHESTRATORS) => return true,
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

    /// Whether it can be started apart from the rest of its script, and with other arguments.
    pub(crate) fn stands_alone(&self) -> bool {
        !self.is_tangled && !self.within.iter().any(|outer| outer.is_tangled)
    }

    /// Whether it might run tests by itself.
    pub(crate) fn may_run_tests(&self) -> bool {
        !self.fans_out() && !is_chore(&self.program, &self.args) && !self.is_in_chore
    }
}

pub(crate) fn only_fans_out(manifest: &Manifest, scripts: &[String]) -> bool {
    let legs: Vec<_> = scripts.iter().flat_map(|script| legs(manifest, script, |_| false)).collect();
    legs.iter().any(Leg::fans_out) && !legs.iter().any(Leg::may_run_tests)
}

/// What `npm run SCRIPT` starts, in order. `is_runner` tells where a wrapper's own arguments end: `nyc -x test mocha`.
pub(crate) fn legs(manifest: &Manifest, script: &str, is_runner: fn(&str) -> bool) -> Vec<Leg> {
    Reader::new(manifest, None, is_runner).read(script)
}

/// The same, also through the shell files that it runs and the scripts of other folders: `cd web && npm test`.
pub(crate) fn legs_through(files: &Files, manifest: &Manifest, script: &str, is_runner: fn(&str) -> bool) -> Vec<Leg> {
    Reader::new(manifest, Some(files), is_runner).read(script)
}

/// The legs of a line that is no script's, such as a task runner's command.
pub(crate) fn legs_of_line(files: &Files, folder: &str, line: &str, is_runner: fn(&str) -> bool) -> Vec<Leg> {
    Reader::new(&Manifest::parse(folder, "{}"), Some(files), is_runner).read_line(line)
}

/// The words of each command of a line, with nothing taken off. `None` if it does not parse.
pub(crate) fn commands(line: &str) -> Option<Vec<Vec<String>>> {
    fn flatten(step: Step) -> Vec<Vec<String>> {
        match step {
            Step::Command { words, .. } => vec![words],
            Step::Subshell(steps) => steps.into_iter().flat_map(flatten).collect(),
        }
    }
    shell::parse(line).map(|steps| flatten(Step::Subshell(steps)))
}

fn is_verb(word: &str) -> bool {
    matches!(word, "run" | "run-script" | "exec" | "dlx" | "x")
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
        assert_eq!(legs[1].wrappers[0].words, ["c8", "--all"]);
        assert_eq!(legs[4].args, ["z"]);
    }

    #[test]
    fn a_leg_stands_alone_unless_a_shell_must_decide_when_or_how_it_runs() {
        let stands_alone = |test| legs_of(test).iter().find(|leg| leg.program == "jest").unwrap().stands_alone();
        for test in ["a; export A=$B && (cd web && jest) > log", "jest | tap-spec", "run-p t:*", "npx --yes jest"] {
            assert!(stands_alone(test), "{test}");
        }
        let tangled = [
            "jest || true",
            "jest | tee log",
            "serve & jest",
            "! jest",
            "for a in 1 2; do jest; done",
            ". ./env && npm run t:a",
            "export $(cat .env) && jest",
            "A=1; jest",
            "A=$(pwd) npm run t:a",
            "concurrently serve jest",
            "npx -p node@18 jest",
            "dotenv -- sh -c 'A=$FROM_DOTENV jest'",
        ];
        for test in tangled {
            assert!(!stands_alone(test), "{test}");
        }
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
