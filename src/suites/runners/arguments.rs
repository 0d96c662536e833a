//! Splits a runner's command line into options and file arguments.

use crate::basics::path::locate;
use crate::scripts::{Leg, Wrapper};
use crate::suites::eval::Value;
use crate::suites::{Launch, RunnerKind};

/// A runner's options, by name without dashes. A name may start or end in `*`. One in no list is unknown: it may
/// take a value, and may add tests.
pub(super) struct Grammar {
    pub operands: Operands,
    /// They take the configuration file.
    pub config: &'static str,
    /// They take nothing, or `true` or `false`.
    pub flags: &'static str,
    pub valued: &'static str,
    /// They take every word up to the next option; after `=` too, unless they are also `valued`.
    pub lists: &'static str,
    /// They add no tests, and whether they take the next word depends on the word or the version.
    pub harmless: &'static str,
}

/// What file arguments do to a run.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operands {
    /// They filter what the configuration collects.
    Narrow,
    /// They name the tests.
    Add,
}

impl Grammar {
    pub(super) const EMPTY: Self =
        Self { operands: Operands::Add, config: "", flags: "", valued: "", lists: "", harmless: "" };
}

/// One start of a runner.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Invocation {
    pub runner: RunnerKind,
    pub launch: Launch,
    /// By name, without dashes. A flag's value is empty.
    pub options: Vec<(String, String)>,
    pub operands: Vec<String>,
    /// Words that may be file arguments, or the values of the options before them.
    pub doubtful: Vec<String>,
    /// The values of `--ignore` and `--exclude` that stand without quotes, so that a shell may expand them.
    pub bare_exclusions: Vec<String>,
    /// The options that the grammar does not have, as written.
    pub unknown: Vec<String>,
    /// As in [`Leg::wrappers`].
    pub wrappers: Vec<Wrapper>,
    /// Nothing but a dependency says that this runner is used.
    pub guessed: bool,
}

/// `test-match` is `testMatch`, but `-c` is not `-C`.
pub(super) fn is_among(name: &str, names: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = u8> {
        name.bytes().filter(|byte| *byte != b'-').map(|byte| byte.to_ascii_lowercase())
    }
    names.split_whitespace().any(|known| match (known.strip_suffix('*'), known.strip_prefix('*')) {
        (Some(start), _) => letters(name).take(letters(start).count()).eq(letters(start)),
        (_, Some(end)) => name.ends_with(end),
        _ if name.len() == 1 => name == known,
        _ => letters(name).eq(letters(known)),
    })
}

/// Whether the shell works the word out: `$FILES`, `$(ls)`, but not the pattern `a$|b$`, or `$1` in JSON.
pub(super) fn is_computed(word: &str) -> bool {
    let expands = |rest: &str| rest.starts_with(|next: char| next.is_ascii_alphanumeric() || "_{(@*".contains(next));
    !word.starts_with("{\"") && (word.contains('`') || word.split('$').skip(1).any(expands))
}

/// A word as a setting would hold it.
pub(super) fn as_setting(word: &str) -> Value {
    if is_computed(word) { Value::Unknown } else { Value::text(word) }
}

impl Invocation {
    pub(super) fn bare(runner: RunnerKind, folder: &str) -> Self {
        Self {
            runner,
            launch: Launch { folder: folder.into(), ..Launch::default() },
            options: Vec::new(),
            operands: Vec::new(),
            doubtful: Vec::new(),
            bare_exclusions: Vec::new(),
            unknown: Vec::new(),
            wrappers: Vec::new(),
            guessed: false,
        }
    }

    pub(super) fn parse(runner: RunnerKind, leg: &Leg, args: &[String], grammar: &Grammar) -> Self {
        let mut invocation = Self { wrappers: leg.wrappers.clone(), ..Self::bare(runner, &leg.folder) };
        invocation.launch.env.clone_from(&leg.env);
        let mut rest = args;
        while let Some((word, after)) = rest.split_first() {
            rest = after;
            match word.as_str() {
                // Jest filters by what follows, and Vitest ignores it.
                "--" if grammar.operands == Operands::Narrow => {
                    invocation.doubtful.extend_from_slice(std::mem::take(&mut rest))
                }
                "--" => {}
                _ if word.starts_with('-') => rest = &after[invocation.add_option(word, after, grammar)..],
                _ => {
                    invocation.launch.variables.extend(word.starts_with('$').then(|| word.clone()));
                    invocation.operands.push(word.clone());
                }
            }
        }
        let exclusions = args.array_windows().filter(|[option, _]| matches!(&**option, "--ignore" | "--exclude"));
        let is_bare = |glob: &&String| leg.text.split_whitespace().any(|word| word == *glob);
        invocation.bare_exclusions.extend(exclusions.map(|[_, glob]| glob).filter(is_bare).cloned());
        invocation
    }

    /// Puts the paths that a shell makes of an exclusion in its place. The option takes only the first.
    pub(super) fn expand_exclusion(&mut self, glob: &str, paths: &[String]) {
        let [first, others @ ..] = paths else { return };
        let words = self.options.iter_mut().map(|(_, value)| value).chain(&mut self.launch.args);
        words.filter(|word| *word == glob).for_each(|word| word.clone_from(first));
        self.doubtful.extend_from_slice(others);
    }

    /// Adds an option, and says how many of the words `after` it are its own.
    fn add_option(&mut self, word: &str, after: &[String], grammar: &Grammar) -> usize {
        let (written, inline) = word.split_once('=').map_or((word, None), |(name, value)| (name, Some(value)));
        let name = written.trim_start_matches('-');
        let words = &after[..after.iter().take_while(|word| !word.starts_with('-')).count()];
        let is = |names| is_among(name, names);
        let is_valued = is(grammar.valued) || is(grammar.config);
        let is_flag = is(grammar.flags) || name.starts_with("no-");
        if !is_valued && !is_flag && !is(grammar.lists) && !is(grammar.harmless) {
            self.unknown.push(written.into());
        }
        let is_number = |word: &str| word.parse::<f64>().is_ok();
        let count = match words.first().map(String::as_str) {
            _ if is(grammar.lists) && (inline.is_none() || !is_valued) => words.len(),
            Some(_) if inline.is_some() => 0,
            Some("true" | "false") => 1,
            Some(_) if is_valued => 1,
            None => 0,
            Some(_) if is_flag => 0,
            Some(next) if grammar.operands == Operands::Add && is_number(next) => 1,
            Some(next) => {
                self.doubtful.push(next.into());
                // A test that stayed among the options would run whether or not it is selected.
                if grammar.operands == Operands::Add {
                    self.add_option(word, &[], &Grammar { harmless: "*", ..Grammar::EMPTY });
                    return 1;
                }
                1
            }
        };
        let mut values: Vec<_> = inline.into_iter().chain(words[..count].iter().map(String::as_str)).collect();
        match values.first().filter(|file| is(grammar.config) && !file.starts_with('{')) {
            Some(file) => self.launch.config = locate(&self.launch.folder, file).or(Some((*file).into())),
            None => self.launch.args.extend([word.to_owned()].into_iter().chain(words[..count].iter().cloned())),
        }
        values.resize(values.len().max(1), "");
        self.options.extend(values.into_iter().map(|value| (name.into(), value.into())));
        count
    }

    /// The values of the options with one of these names.
    pub(super) fn values(&self, names: &str) -> Vec<String> {
        let named = self.options.iter().filter(|(name, value)| is_among(name, names) && !value.is_empty());
        named.map(|(_, value)| value.clone()).collect()
    }

    /// Like [`Self::values`], where one that the shell computes is unknown.
    pub(super) fn settings(&self, names: &str) -> Vec<Value> {
        self.values(names).iter().map(|value| as_setting(value)).collect()
    }

    pub(super) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, value)| is_among(name, names) && value != "false")
    }

    /// The file arguments, unless the shell computes one.
    pub(super) fn readable_operands(&self) -> Option<&[String]> {
        (!self.operands.iter().chain(&self.doubtful).any(|word| is_computed(word))).then_some(&self.operands)
    }

    /// For [`Operands::Narrow`]: the words of which a test passes one. Empty if every test may run.
    pub(super) fn filters(&self) -> Vec<String> {
        match self.readable_operands() {
            None | Some([]) => Vec::new(),
            Some(operands) => [operands, &self.doubtful].concat(),
        }
    }

    /// Whether the two differ only in how they report.
    pub(super) fn collects_like(&self, other: &Self) -> bool {
        const SELECTING: &str = "project projects selectProjects ignoreProjects dir root rootDir roots exclude \
            testMatch testRegex testPathPattern testPathPatterns testPathIgnorePatterns require r import recursive \
            spec extension ignore file mode";
        (self.runner, &self.launch.folder, &self.launch.config)
            == (other.runner, &other.launch.folder, &other.launch.config)
            && (&self.operands, &self.doubtful) == (&other.operands, &other.doubtful)
            && self.launch.env == other.launch.env
            && self.values(SELECTING) == other.values(SELECTING)
    }
}
