//! Reads `package.json` scripts as the programs that they end up starting.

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
const RUNNERS: [&str; 14] = [
    "vitest",
    "jest",
    "mocha",
    "_mocha",
    "ts-mocha",
    "playwright",
    "react-scripts",
    "craco",
    "react-app-rewired",
    "node",
    "tsx",
    "ts-node",
    "tsd",
    "vp",
];
/// Programs that run no tests, and so do not keep a script from being only a fan-out.
const CHORES: [&str; 12] =
    ["echo", "tsc", "eslint", "prettier", "biome", "oxlint", "rm", "rimraf", "date", "exit", "true", "mkdir"];

/// One program, with wrappers and package managers taken off.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Command {
    pub folder: String,
    pub program: String,
    pub args: Vec<String>,
    pub env: Vec<(String, String)>,
}

impl Command {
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
    let commands: Vec<_> = scripts.iter().flat_map(|script| commands(manifest, script)).collect();
    commands.iter().any(Command::fans_out) && !commands.iter().any(Command::may_run_tests)
}

/// What `npm run SCRIPT` starts, in order.
pub(crate) fn commands(manifest: &Manifest, script: &str) -> Vec<Command> {
    let mut reader = Reader { manifest, commands: Vec::new(), running: Vec::new(), steps: 0 };
    reader.script(script, &[], &Command { folder: manifest.folder.clone(), ..Command::default() });
    reader.commands
}

struct Reader<'a> {
    manifest: &'a Manifest,
    commands: Vec<Command>,
    running: Vec<String>,
    steps: usize,
}

impl Reader<'_> {
    fn script(&mut self, name: &str, extra: &[String], outer: &Command) {
        if self.running.len() == MAX_DEPTH || self.running.iter().any(|running| running == name) {
            return;
        }
        self.running.push(name.into());
        for (name, extra) in [(format!("pre{name}"), &[][..]), (name.into(), extra), (format!("post{name}"), &[])] {
            if let Some(line) = self.manifest.script(&name) {
                self.line(line, extra, outer);
            }
        }
        self.running.pop();
    }

    fn line(&mut self, line: &str, extra: &[String], outer: &Command) {
        let mut context = outer.clone();
        let mut parts = split_commands(line);
        if let Some(last) = parts.last_mut() {
            last.extend(extra.iter().filter(|word| *word != "--").cloned());
        }
        for words in parts {
            match words.as_slice() {
                [cd, to] if cd == "cd" => context.folder = path::join(&context.folder, to).unwrap_or_default(),
                [export, rest @ ..] if export == "export" => {
                    context.env.extend(rest.iter().filter_map(|w| assignment(w)))
                }
                _ => self.command(&words, context.clone()),
            }
        }
    }

    fn command(&mut self, mut words: &[String], mut command: Command) {
        while self.steps < MAX_STEPS {
            self.steps += 1;
            let Some((first, args)) = words.split_first() else { return };
            words = args;
            if let Some(variable) = assignment(first) {
                command.env.push(variable);
                continue;
            }
            let program = program_name(first);
            if WRAPPERS.contains(&program) {
                let start = args.iter().position(|word| is_known(word)).unwrap_or(0);
                command.env.extend(args[..start].iter().filter_map(|word| assignment(word)));
                words = &args[start..];
                continue;
            }
            (command.program, command.args) = (program.into(), args.to_vec());
            let operand = args.iter().position(|word| !word.starts_with('-') && !is_verb(word));
            match (program, operand) {
                ("run-s" | "run-p" | "npm-run-all" | "npm-run-all2" | "concurrently", _) => return self.many(&command),
                ("node", Some(at)) if args[0] == "--run" => return self.script(&args[at], &args[at + 1..], &command),
                ("node", _) if let Some(at) = args.iter().position(|w| w.contains("node_modules/") && is_known(w)) => {
                    words = &args[at..];
                }
                (_, Some(at)) if MANAGERS.contains(&program) && !command.fans_out() => {
                    let name = if args[at] == "t" { "test" } else { &args[at] };
                    let is_binary =
                        args[..at].iter().any(|word| word == "exec") || (program, &*args[0]) == ("bun", "test");
                    if self.manifest.script(name).is_some() && !is_binary && command.folder == self.manifest.folder {
                        return self.script(name, &args[at + 1..], &command);
                    }
                    words = &args[at..];
                }
                _ => return self.commands.push(command),
            }
        }
    }

    /// Programs whose arguments are script names, patterns of them, or whole command lines.
    fn many(&mut self, command: &Command) {
        for task in command.args.iter().filter(|arg| !arg.starts_with('-')) {
            let shorthand = task.split_once(':').filter(|(manager, _)| MANAGERS.contains(manager));
            if command.program == "concurrently" && shorthand.is_none() {
                self.line(task, &[], command);
                continue;
            }
            let words = shlex::split(shorthand.map_or(task, |(_, name)| name)).unwrap_or_default();
            let Some((pattern, extra)) = words.split_first() else { continue };
            let names = Globs::runner(&[pattern.replace(':', "/")]).unwrap_or_default();
            for name in self.manifest.script_names().filter(|name| names.matches(&name.replace(':', "/"))) {
                self.script(name, extra, command);
            }
        }
    }
}

fn is_verb(word: &str) -> bool {
    matches!(word, "run" | "run-script" | "exec" | "dlx" | "x")
}

fn is_known(word: &str) -> bool {
    let name = program_name(word);
    RUNNERS.contains(&name) || MANAGERS.contains(&name) || WRAPPERS.contains(&name)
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

/// The words of each command of a shell line, without redirections.
fn split_commands(line: &str) -> Vec<Vec<String>> {
    let line = line.replace("2>&1", "");
    let (mut quote, mut escaped, mut substitutions, mut previous) = (None, false, 0, ' ');
    let parts = line.split(|character: char| {
        let was_escaped = std::mem::take(&mut escaped);
        let before = std::mem::replace(&mut previous, character);
        match character {
            _ if was_escaped => {}
            '\\' if quote != Some('\'') => escaped = true,
            _ if quote == Some(character) => quote = None,
            _ if quote.is_some() => {}
            '"' | '\'' | '`' => quote = Some(character),
            '(' if !" &|;".contains(before) => substitutions += 1,
            ')' if substitutions > 0 => substitutions -= 1,
            '&' | '|' | ';' | '\n' | '(' | ')' => return substitutions == 0,
            _ => {}
        }
        false
    });
    let is_redirection = |word: &String| word.trim_start_matches(['1', '2']).starts_with('>');
    let is_keyword = |word: &String| matches!(word.as_str(), "if" | "then" | "else" | "do" | "fi" | "done");
    let words =
        parts.map(|part| shlex::split(part).unwrap_or_else(|| part.split_whitespace().map(Into::into).collect()));
    words
        .map(|words| words.into_iter().skip_while(is_keyword).take_while(|w| !is_redirection(w)).collect::<Vec<_>>())
        .filter(|words| !words.is_empty())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn manifest(scripts: serde_json::Value) -> Manifest {
        Manifest::parse("", &serde_json::json!({ "scripts": scripts }).to_string())
    }

    fn started(test: &str) -> Vec<String> {
        let manifest = manifest(serde_json::json!({ "test": test, "t:a": "jest -c a.js", "t:b": "npm test && mocha" }));
        let line = |command: Command| {
            let env = command.env.iter().map(|(name, value)| format!("{name}={value} ")).collect::<String>();
            format!("{}> {env}{} {}", command.folder, command.program, command.args.join(" ")).trim().to_owned()
        };
        commands(&manifest, "test").into_iter().map(line).collect()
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
