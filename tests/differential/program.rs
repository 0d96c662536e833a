//! A program in two versions, as lines that belong to the base, the head or both.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::generate::Theme;

/// Ends each method name. Names open methods across a repository, so programs that share one must differ in them.
pub const UNIQUE: &str = "§";
/// Stands for the folder that a program lies in, with its slash, which is known only once its batch is.
pub const FOLDER: &str = "¶";
/// Stands where a test's expected value goes, which is known only once the base has run.
pub const EXPECTED: &str = "'?'";

/// Texts by path.
pub type Files = BTreeMap<String, String>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Presence {
    Both,
    Base,
    Head,
}

#[derive(Clone)]
pub struct Line {
    pub text: String,
    pub presence: Presence,
    /// The name that it imports.
    pub binds: Option<String>,
    /// Another text that would fit in its place.
    pub alternative: Option<String>,
}

#[derive(Clone)]
pub struct Source {
    pub path: String,
    pub lines: Vec<Line>,
}

#[derive(Clone)]
pub struct Program {
    pub theme: Theme,
    pub seed: u64,
    /// Paths and texts that neither a change nor shrinking touches.
    pub fixed_files: &'static [(&'static str, &'static str)],
    pub sources: Vec<Source>,
}

#[derive(Clone, Default, serde::Serialize)]
pub struct Change {
    pub base: Files,
    pub head: Files,
}

impl Line {
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), presence: Presence::Both, binds: None, alternative: None }
    }

    fn depth(&self) -> usize {
        self.text.len() - self.text.trim_start().len()
    }

    fn closes(&self) -> bool {
        self.text.trim_start().starts_with(['}', ']'])
    }
}

impl Source {
    pub fn is_test(&self) -> bool {
        is_test(&self.path)
    }

    /// Each statement and member, to any depth, as the lines that it spans.
    pub fn blocks(&self) -> Vec<Range<usize>> {
        let starts = self.lines.iter().enumerate().filter(|(_, line)| !line.closes());
        let block = |(start, first): (usize, &Line)| {
            let is_inside =
                |line: &&Line| line.depth() > first.depth() || line.depth() == first.depth() && line.closes();
            start..start + 1 + self.lines[start + 1..].iter().take_while(is_inside).count()
        };
        starts.map(block).collect()
    }

    /// The other blocks that stand directly in the one around `block`.
    pub fn siblings(&self, block: &Range<usize>) -> Vec<Range<usize>> {
        let depth = self.lines[block.start].depth();
        let is_sibling = |other: &Range<usize>| {
            let between = &self.lines[other.start.min(block.start)..other.start.max(block.start)];
            other != block && self.lines[other.start].depth() == depth && between.iter().all(|it| it.depth() >= depth)
        };
        self.blocks().into_iter().filter(is_sibling).collect()
    }

    /// The lines of the version that lacks those marked `absent`.
    pub fn without(&self, absent: Presence) -> impl Iterator<Item = &Line> {
        self.lines.iter().filter(move |line| line.presence != absent)
    }
}

impl Program {
    /// Both versions, with `suffix` on each method name.
    pub fn render(&self, suffix: &str) -> Change {
        let version = |absent| {
            let text = |source: &Source| source.without(absent).flat_map(|it| [&it.text, "\n"]).collect::<String>();
            let fixed = self.fixed_files.iter().map(|&(path, text)| (path.to_owned(), text.to_owned()));
            let files = self.sources.iter().map(|source| (source.path.clone(), text(source))).chain(fixed);
            files.map(|(path, text)| (path, text.replace(UNIQUE, suffix))).collect()
        };
        Change { base: version(Presence::Head), head: version(Presence::Base) }
    }

    pub fn is_compiled(&self) -> bool {
        self.sources.iter().any(|source| source.path.ends_with(".ts") || source.path.ends_with(".jsx"))
    }
}

/// Renders programs that are to share a repository.
pub fn render_all(programs: &[Program]) -> Vec<Change> {
    let suffix = |index| if programs.len() == 1 { String::new() } else { format!("_{index}") };
    programs.iter().enumerate().map(|(index, program)| program.render(&suffix(index))).collect()
}

pub fn is_test(path: &str) -> bool {
    path.ends_with(".test.js")
}
