//! Follows a script through other scripts, wrappers and shell files, down to its legs.

use std::sync::Arc;

use super::programs::{
    FORMATTERS, MANAGERS, ORCHESTRATORS, SHELLS, STATEFUL, TASK_RUNNERS, WRAPPERS, is_among, is_chore, is_chore_name,
};
use super::shell::{self, Step, substitutes, words};
use super::{Join, Leg, Role, Script, Wrapper, is_verb};
use crate::basics::globs::Globs;
use crate::basics::path;
use crate::settings::files::Files;
use crate::settings::manifest::Manifest;

const MAX_DEPTH: usize = 16;
const MAX_STEPS: usize = 2_000;

pub(super) struct Reader<'a> {
    manifest: &'a Manifest,
    files: Option<&'a Files>,
    is_runner: fn(&str) -> bool,
    legs: Vec<Leg>,
    /// The scripts and shell files that are being read, outermost first.
    running: Vec<Script>,
    /// The first operator since the last leg: in `a; cd web && b`, `b` does not wait for `a` to succeed.
    join: Option<Join>,
    steps: usize,
}

impl<'a> Reader<'a> {
    pub(super) fn new(manifest: &'a Manifest, files: Option<&'a Files>, is_runner: fn(&str) -> bool) -> Self {
        Self { manifest, files, is_runner, legs: Vec::new(), running: Vec::new(), join: Some(Join::Always), steps: 0 }
    }

    pub(super) fn read(mut self, script: &str) -> Vec<Leg> {
        self.script(self.manifest, script, &[], &Leg::default());
        self.legs
    }

    pub(super) fn read_line(mut self, line: &str) -> Vec<Leg> {
        self.line(line, &[], Leg { folder: self.manifest.folder.clone(), ..Leg::default() });
        self.legs
    }

    /// The manifest whose scripts `npm run` means where the leg runs.
    fn manifest_for(&self, leg: &Leg) -> Option<&'a Manifest> {
        match self.files {
            Some(files) => files.manifests_above(&leg.folder).next(),
            None => Some(self.manifest).filter(|own| own.folder == leg.folder),
        }
    }

    fn script(&mut self, manifest: &Manifest, name: &str, extra: &[String], outer: &Leg) {
        let script = |name: &str| Script { folder: manifest.folder.clone(), name: name.into() };
        if self.running.contains(&script(name)) {
            return;
        }
        self.running.push(script(name));
        for (name, extra) in [(format!("pre{name}"), &[][..]), (name.into(), extra), (format!("post{name}"), &[])] {
            if let Some(line) = manifest.script(&name) {
                self.join.get_or_insert(Join::OnSuccess);
                let (folder, is_in_chore) = (manifest.folder.clone(), is_chore_name(&name, outer.is_in_chore));
                self.line(line, extra, Leg { script: script(&name), folder, is_in_chore, ..outer.clone() });
            }
        }
        self.running.pop();
    }

    fn line(&mut self, line: &str, extra: &[String], mut context: Leg) {
        context.inherited_wrappers = context.wrappers.len();
        let is_within_limits = self.running.len() <= MAX_DEPTH && self.steps < MAX_STEPS;
        let Some(mut steps) = is_within_limits.then(|| shell::parse(line)).flatten() else {
            return self.add_unreadable(line, context);
        };
        let mut whole = Leg { text: line.into(), ..context.clone() };
        whole.is_tangled |= is_tangled(&steps);
        if let Some(Step::Command { words, text, .. }) = steps.last_mut() {
            for word in extra.iter().filter(|word| *word != "--") {
                words.push(word.clone());
                let quoted = format!(" '{}'", word.replace('\'', r"'\''"));
                *text += &quoted;
                whole.text += &quoted;
            }
        }
        let first = self.legs.len();
        self.steps(steps, context);
        self.enclose(first, whole);
    }

    /// Notes that the legs from `first` on lie within `outer`.
    fn enclose(&mut self, first: usize, outer: Leg) {
        let outer = Arc::new(Leg { first_held: first, ..outer });
        self.legs[first..].iter_mut().for_each(|leg| leg.within.insert(0, outer.clone()));
    }

    /// Reads what a command calls.
    fn call(&mut self, caller: &Leg, read: impl FnOnce(&mut Self)) {
        let first = self.legs.len();
        read(self);
        let called = &self.legs[first..];
        // What runs beside the tests may be their server, which never ends by itself.
        let may_serve = |leg: &Leg| {
            let is_interpreter = matches!(&*leg.program, "node" | "tsx" | "ts-node" | "bun");
            let starts_tests = !is_interpreter || leg.args.iter().any(|arg| arg == "--test" || arg == "test");
            leg.role() != Role::Check && !((self.is_runner)(&leg.program) && starts_tests)
        };
        let is_tangled = caller.is_tangled || (runs_side_by_side(caller) && called.iter().any(may_serve));
        self.enclose(first, Leg { is_tangled, ..caller.clone() });
    }

    fn steps(&mut self, steps: Vec<Step>, mut context: Leg) {
        for step in steps {
            match step {
                Step::Subshell(inner) => self.steps(inner, context.clone()),
                Step::Command { join, words, text } => {
                    self.join.get_or_insert(join);
                    match words.as_slice() {
                        [cd, to] if cd == "cd" => context.folder = path::join(&context.folder, to).unwrap_or_default(),
                        [export, rest @ ..] if export == "export" => {
                            context.env.extend(rest.iter().filter_map(|word| assignment(word)))
                        }
                        _ => self.command(&words, Leg { text, ..context.clone() }),
                    }
                }
            }
        }
    }

    fn add(&mut self, leg: Leg) {
        self.legs.push(Leg { join: self.join.take().unwrap_or_default(), ..leg });
    }

    fn add_unreadable(&mut self, text: &str, leg: Leg) {
        self.add(Leg { program: text.into(), text: text.into(), args: Vec::new(), is_unreadable: true, ..leg });
    }

    fn command(&mut self, mut words: &[String], mut leg: Leg) {
        // A variable may come from a wrapper such as `dotenv`, and only the shell within that knows it.
        leg.is_tangled |= leg.text.contains('$') && leg.wrappers.iter().any(|it| it.around_part().is_some());
        while let Some((first, args)) = words.split_first() {
            self.steps += 1;
            if self.steps > MAX_STEPS {
                return self.add_unreadable(&leg.text.clone(), leg);
            }
            if let Some(variable) = assignment(first) {
                leg.is_tangled |= substitutes(first);
                leg.env.push(variable);
                words = args;
                continue;
            }
            let program = program_name(first);
            (leg.program, leg.args) = (program.into(), args.to_vec());
            let operand = args.iter().position(|word| !word.starts_with('-') && !is_verb(word));
            let known = args.iter().position(|word| self.is_known(word));
            let script = |name| self.manifest_for(&leg).filter(|it| it.script(name).is_some());
            let wrapped = match (program, operand) {
                ("bun", Some(0)) if args[0] == "test" => return self.add(leg),
                (_, Some(at))
                    if is_among(program, MANAGERS)
                        && !leg.fans_out()
                        && !args[..at].iter().any(|word| word == "exec")
                        && let name = if args[at] == "t" { "test" } else { &args[at] }
                        && let Some(manifest) = script(name) =>
                {
                    return self.call(&leg, |it| it.script(manifest, name, &args[at + 1..], &leg));
                }
                ("node", Some(at))
                    if args[0] == "--run"
                        && let Some(manifest) = script(&args[at]) =>
                {
                    return self.call(&leg, |it| it.script(manifest, &args[at], &args[at + 1..], &leg));
                }
                _ if is_chore(program, args) || leg.fans_out() => return self.add(leg),
                _ if is_among(program, WRAPPERS) => {
                    let is_program = |word: &String| !word.starts_with('-') && assignment(word).is_none();
                    let after_options = args.iter().position(|word| word == "--").map(|at| at + 1);
                    let Some(start) = known.or(after_options).or(args.iter().position(is_program)) else { return };
                    leg.env.extend(args[..start].iter().filter_map(|word| assignment(word)));
                    start
                }
                ("run-s" | "run-p" | "npm-run-all" | "npm-run-all2" | "concurrently", _) => {
                    return self.call(&leg, |it| it.many(&leg));
                }
                ("node", _) if let Some(at) = known.filter(|&at| program_name(&args[at]) != args[at]) => at,
                (_, Some(at)) if is_among(program, MANAGERS) => at,
                (_, Some(at)) if is_among(program, SHELLS) && args[..at].iter().any(|option| option.ends_with('c')) => {
                    return self.call(&leg, |it| it.line(&args[at], &[], leg.clone()));
                }
                _ if let Some(text) = self.shell_file(&leg, operand) => return self.file(&text, leg),
                // A runner's own arguments may hold any word, but for Node.js a later one is a script's.
                _ if let Some(at) = known
                    && !is_among(program, TASK_RUNNERS)
                    && (!(self.is_runner)(program) || (program == "node" && operand.is_some_and(|it| it < at)))
                    && !args.iter().any(|arg| arg == "--test") =>
                {
                    leg.guessed_wrappers.extend_from_slice(&words[..=at]);
                    at
                }
                _ => return self.add(leg),
            };
            let wrapper = Wrapper { folder: leg.folder.clone(), words: words[..=wrapped].to_vec() };
            leg.is_tangled |= wrapper.is_tangled() || !leg.guessed_wrappers.is_empty();
            leg.wrappers.push(wrapper);
            words = &args[wrapped..];
        }
    }

    /// The text of the file in `./test.sh` or `bash -e test.sh`.
    fn shell_file(&self, leg: &Leg, operand: Option<usize>) -> Option<String> {
        let is_shell = is_among(&leg.program, SHELLS);
        let written = if is_shell { &leg.args[operand?] } else { Some(&leg.program).filter(|it| it.contains('/'))? };
        let text = self.files?.text_if_small(self.files?.find(&path::join(&leg.folder, written)?)?)?;
        let interpreter = text
            .lines()
            .next()?
            .strip_prefix("#!")
            .and_then(|line| line.rsplit(['/', ' ']).find(|it| !it.starts_with('-')));
        (is_shell || written.ends_with(".sh") || interpreter.is_some_and(|it| is_among(it, SHELLS))).then_some(text)
    }

    /// A shell file may set up anything for what it starts, so it counts as a wrapper that is not understood.
    fn file(&mut self, text: &str, mut leg: Leg) {
        let file = Script { folder: leg.folder.clone(), name: leg.text.clone() };
        if self.running.contains(&file) {
            return;
        }
        self.running.push(file);
        leg.guessed_wrappers.extend([leg.program.clone()].into_iter().chain(leg.args.clone()));
        leg.is_tangled = true;
        self.call(&leg, |it| it.line(text, &[], leg.clone()));
        self.running.pop();
    }

    /// Programs whose arguments are script names, patterns of them, or whole command lines.
    fn many(&mut self, leg: &Leg) {
        let join = if runs_side_by_side(leg) { Join::Alongside } else { Join::OnSuccess };
        for task in leg.args.iter().filter(|arg| !arg.starts_with('-')) {
            let shorthand = task.split_once(':').filter(|(manager, _)| is_among(manager, MANAGERS));
            let words = words(shorthand.map_or(task, |(_, name)| name));
            let Some(words) = words.filter(|_| leg.program != "concurrently" || shorthand.is_some()) else {
                self.join.get_or_insert(join);
                self.line(task, &[], leg.clone());
                continue;
            };
            let Some((pattern, extra)) = words.split_first() else { continue };
            let names = Globs::runner(&[pattern.replace(':', "/")]).unwrap_or_default();
            let Some(manifest) = self.manifest_for(leg) else { return self.add(leg.clone()) };
            for name in manifest.script_names().filter(|name| names.matches(&name.replace(':', "/"))) {
                self.join.get_or_insert(join);
                self.script(manifest, name, extra, leg);
            }
        }
    }

    fn is_known(&self, word: &str) -> bool {
        let name = program_name(word);
        (self.is_runner)(name)
            || [MANAGERS, WRAPPERS, ORCHESTRATORS].iter().any(|list| is_among(name, list))
            || matches!(name, "eslint" | "tsc" | "prettier")
    }
}

fn runs_side_by_side(leg: &Leg) -> bool {
    let is_asked_to = || leg.args.iter().any(|arg| arg == "-p" || arg == "--parallel");
    matches!(&*leg.program, "run-p" | "concurrently") || (leg.program.starts_with("npm-run-all") && is_asked_to())
}

/// Whether the commands of a line depend on one another by more than their order, folder and exported variables.
fn is_tangled(steps: &[Step]) -> bool {
    steps.iter().any(|step| {
        let (join, words) = match step {
            Step::Subshell(inner) => return is_tangled(inner),
            Step::Command { join, words, .. } => (join, words),
        };
        let Some((program, args)) = words.split_first() else { return true };
        let alters_shell = match program.as_str() {
            "cd" => !matches!(args, [to] if !to.contains(['$', '`', '*']) && !to.starts_with(['/', '~', '-'])),
            "export" => args.iter().any(|arg| assignment(arg).is_none() || substitutes(arg)),
            _ => is_among(program, STATEFUL) || words.iter().all(|word| assignment(word).is_some()),
        };
        let is_in_sequence = matches!(join, Join::Always | Join::OnSuccess);
        alters_shell || !(is_in_sequence || (*join == Join::Pipe && is_among(program, FORMATTERS)))
    })
}

/// `jest` for `./node_modules/.bin/jest`, `node_modules/jest/bin/jest.js`, `$(yarn bin jest)` and `$(npm bin)/jest`.
fn program_name(word: &str) -> &str {
    let words = || word.split(['(', ')', '`', '/', ' ']).filter(|it| !it.is_empty());
    if word.starts_with(['$', '`']) && words().any(|it| matches!(it, "which" | "bin")) && word.contains(' ') {
        return words().next_back().unwrap_or(word);
    }
    if word.contains("node_modules/") { path::file_name(word).split('.').next().unwrap_or(word) } else { word }
}

fn assignment(word: &str) -> Option<(String, String)> {
    let (name, value) = word.split_once('=')?;
    let is_name = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    is_name.then(|| (name.into(), value.into()))
}
