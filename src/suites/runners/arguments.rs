//! Splits a runner's command line into options and file arguments.

use crate::basics::path::locate;
use crate::scripts::Leg;
use crate::suites::{Launch, RunnerKind};

/// Which options take a value. A wrong guess must never lose a test.
#[derive(Clone, Copy)]
pub(super) enum Grammar {
    /// File arguments narrow the run, so a word after an option that is not one of these flags is its value.
    Flags(&'static str),
    /// File arguments add to the run, so only these options take a value.
    Valued(&'static str),
}

/// Options that take every word up to the next option.
const VARIADIC: &str = "roots projects selectProjects ignoreProjects testMatch testRegex testPathIgnorePatterns \
    testPathPatterns modulePathIgnorePatterns setupFiles setupFilesAfterEnv modulePaths reporters coverageReporters";

/// One start of a runner.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Invocation {
    pub runner: RunnerKind,
    pub launch: Launch,
    /// By name, without dashes. A flag's value is empty.
    pub options: Vec<(String, String)>,
    pub operands: Vec<String>,
    /// Nothing but a dependency says that this runner is used.
    pub guessed: bool,
}

fn is_among(name: &str, names: &str) -> bool {
    names.split(' ').any(|known| known == name)
}

impl Invocation {
    pub(super) fn bare(runner: RunnerKind, folder: &str) -> Self {
        let launch = Launch { folder: folder.into(), ..Launch::default() };
        Self { runner, launch, options: Vec::new(), operands: Vec::new(), guessed: false }
    }

    /// `config` names the options that give the configuration file.
    pub(super) fn parse(runner: RunnerKind, leg: &Leg, args: &[String], grammar: Grammar, config: &str) -> Self {
        let mut invocation = Self::bare(runner, &leg.folder);
        invocation.launch.env.clone_from(&leg.env);
        let mut rest = args;
        while let Some((word, after)) = rest.split_first() {
            if word == "--" || !word.starts_with('-') {
                invocation.operands.extend((word != "--").then(|| word.clone()));
                rest = after;
                continue;
            }
            let (name, inline) = word.split_once('=').map_or((&**word, None), |(name, value)| (name, Some(value)));
            let name = name.trim_start_matches('-');
            let takes_value = inline.is_none()
                && match grammar {
                    Grammar::Flags(flags) => !is_among(name, flags) && !name.starts_with("no-"),
                    Grammar::Valued(valued) => is_among(name, valued),
                };
            let most =
                if is_among(name, VARIADIC) && inline.is_none() { after.len() } else { usize::from(takes_value) };
            let count = after.iter().take(most).take_while(|word| !word.starts_with('-')).count();
            let mut values: Vec<_> = inline.into_iter().chain(after[..count].iter().map(String::as_str)).collect();
            match values.first().filter(|file| is_among(name, config) && !file.starts_with('{')) {
                Some(file) => invocation.launch.config = locate(&leg.folder, file).or(Some((*file).into())),
                None => invocation.launch.args.extend_from_slice(&rest[..=count]),
            }
            values.resize(values.len().max(1), "");
            invocation.options.extend(values.into_iter().map(|value| (name.into(), value.into())));
            rest = &after[count..];
        }
        invocation
    }

    /// The values of the options with one of these names.
    pub(super) fn values(&self, names: &str) -> Vec<String> {
        let named = self.options.iter().filter(|(name, value)| is_among(name, names) && !value.is_empty());
        named.map(|(_, value)| value.clone()).collect()
    }

    pub(super) fn has(&self, names: &str) -> bool {
        self.options.iter().any(|(name, value)| is_among(name, names) && value != "false")
    }

    /// The file arguments, unless the shell computes one.
    pub(super) fn readable_operands(&self) -> Option<&[String]> {
        let is_computed = |word: &String| word.trim_end_matches('$').contains(['$', '`']);
        (!self.operands.iter().any(is_computed)).then_some(&self.operands)
    }

    /// Whether the two differ only in how they report.
    pub(super) fn collects_like(&self, other: &Self) -> bool {
        const SELECTING: &str = "project projects selectProjects ignoreProjects dir root rootDir roots exclude \
            testMatch testRegex testPathPattern testPathPatterns testPathIgnorePatterns require r import recursive \
            spec extension ignore file mode";
        (self.runner, &self.launch.folder, &self.launch.config)
            == (other.runner, &other.launch.folder, &other.launch.config)
            && (&self.operands, &self.launch.env) == (&other.operands, &other.launch.env)
            && self.values(SELECTING) == other.values(SELECTING)
    }
}
