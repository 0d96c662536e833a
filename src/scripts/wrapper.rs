//! The programs around a leg, and what of each a narrowed run repeats.

use serde::{Deserialize, Serialize};

use super::programs::{COVERAGE_TOOLS, MANAGERS, is_among};
use super::{is_verb, substitutes};
use crate::basics::path;

/// They only find the program, or set variables that the leg has noted.
const LAUNCHERS: &str = "npx pnpx bunx corepack exec command time env cross-env cross-env-shell";
const IDLE_OPTIONS: &str = "-- -y --yes --no --no-install -s --silent -q --quiet -T --top-level";
/// Without `--`, these take the options of the wrapped program for their own.
const GREEDY: &str = "dotenv dotenv-cli";

/// A program that was taken off a leg.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Wrapper {
    /// Where it starts.
    pub folder: String,
    /// Never empty: `["c8", "--all"]`, `["node", "--expose-gc"]`.
    pub words: Vec<String>,
}

impl Wrapper {
    fn program(&self) -> &str {
        path::file_name(&self.words[0])
    }

    fn is_launcher(&self) -> bool {
        is_among(self.program(), LAUNCHERS) || is_among(self.program(), MANAGERS)
    }

    /// Whether its effect cannot be had around another command: `npx -p node@18`, `istanbul cover`.
    pub(super) fn is_tangled(&self) -> bool {
        let is_idle = |word: &String| {
            is_verb(word) || is_among(word, IDLE_OPTIONS) || (word.contains('=') && !word.starts_with('-'))
        };
        self.words.iter().any(|word| substitutes(word))
            || self.program() == "istanbul"
            || (self.is_launcher() && !self.words[1..].iter().all(is_idle))
    }

    pub(crate) fn measures_coverage(&self) -> bool {
        is_among(self.program(), COVERAGE_TOOLS)
    }

    /// Those in `node --expose-gc node_modules/.bin/mocha`.
    pub(crate) fn node_options(&self) -> &[String] {
        if self.program() == "node" { &self.words[1..] } else { &[] }
    }

    /// The words to put before a command that does all that it wraps, unless it has nothing to add.
    pub(crate) fn around_whole(&self) -> Option<Vec<String>> {
        let mut words = self.words.clone();
        if is_among(self.program(), GREEDY) && words.last().is_some_and(|last| last != "--") {
            words.push("--".into());
        }
        (!self.is_launcher() && self.program() != "node").then_some(words)
    }

    /// The same for a part of what it wraps. It checks no coverage then.
    pub(crate) fn around_part(&self) -> Option<Vec<String>> {
        let mut words = self.around_whole()?;
        if self.measures_coverage() {
            words.retain(|word| word != "--100" && word != "--");
            words.push("--check-coverage=false".into());
            words.extend((self.program() == "c8").then(|| "--100=false".into()));
        }
        Some(words)
    }
}
