//! The one change that separates a program's base from its head.

use std::ops::Range;

use fastrand::Rng;

use super::Theme;
use super::language::KINDS;
use crate::program::{Line, Presence, Program, Source};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mutation {
    /// A digit becomes another.
    Literal,
    /// A line's holes are filled anew.
    Rewrite,
    /// A declaration or statement takes another shape. The generator writes both.
    Replace,
    /// A module gains a declaration that nothing uses, with its imports. The generator writes it.
    Extend,
    /// A statement, member, import or export is added, removed or moved among its siblings.
    Add,
    Remove,
    Move,
    /// A name, or what an import or export binds, becomes another of its kind.
    Retarget,
    /// An arrow function inside other code gives another result. Only a later change is of this kind.
    Offset,
}

/// The lines that a mutation may pick.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Target {
    Any,
    Import,
}

/// Not every module has something that a mutation applies to.
const MOST_ATTEMPTS: usize = 20;

impl Mutation {
    pub fn of(seed: u64) -> Self {
        use Mutation::*;
        [Literal, Literal, Rewrite, Replace, Extend, Extend, Add, Remove, Move, Move, Retarget][(seed % 11) as usize]
    }

    pub(super) fn apply(self, program: &mut Program, rng: &mut Rng) {
        // A name that only an alternative uses is imported by neither version, or by just one.
        let tidies_imports = self == Self::Rewrite || rng.bool();
        let is_about_loads = matches!(program.theme, Theme::Cycles | Theme::Mocks);
        let is_structural = matches!(self, Self::Add | Self::Remove | Self::Move);
        let target = if is_about_loads && is_structural && rng.u8(..3) > 0 { Target::Import } else { Target::Any };
        let mut modules: Vec<_> = program.sources.iter_mut().filter(|source| !source.is_test()).collect();
        for _ in 0..MOST_ATTEMPTS {
            let module = rng.usize(..modules.len());
            if self.change(modules[module], target, rng).is_some() {
                break;
            }
        }
        modules.into_iter().filter(|_| tidies_imports).for_each(drop_unused_imports);
    }

    fn change(self, source: &mut Source, target: Target, rng: &mut Rng) -> Option<()> {
        // Members far outnumber statements, whose order matters more often.
        let is_top_level = self == Self::Move && rng.u8(..4) > 0;
        let mut blocks = source.blocks();
        blocks.retain(|block| !is_top_level || !source.lines[block.start].text.starts_with(' '));
        blocks.retain(|block| target == Target::Any || source.lines[block.start].text.contains("'./"));
        blocks.retain(|block| self != Self::Offset || with_offset(&source.lines[block.start].text).is_some());
        let block = rng.choice(blocks)?;
        let line = &source.lines[block.start];
        match self {
            Self::Literal => edit(source, block.start, with_other_digit(&line.text, rng)?),
            Self::Rewrite => edit(source, block.start, line.alternative.clone()?),
            Self::Retarget => edit(source, block.start, with_other_name(source, line, rng)?),
            Self::Offset => edit(source, block.start, with_offset(&line.text)?),
            Self::Replace | Self::Extend => {}
            Self::Add => confine(source, block, Presence::Head),
            Self::Remove => confine(source, block, Presence::Base),
            Self::Move => {
                // A short move is less likely to fail the load outright.
                let siblings = source.siblings(&block);
                let choices = [rng.choice(&siblings)?, rng.choice(&siblings)?];
                let sibling = choices.into_iter().min_by_key(|it| it.start.abs_diff(block.start))?;
                let place = if sibling.start < block.start { sibling.start } else { sibling.end };
                // The order that was generated is the one most likely to load, so each version gets its turn.
                let (stays, moved) =
                    if rng.bool() { (Presence::Base, Presence::Head) } else { (Presence::Head, Presence::Base) };
                let copy: Vec<_> =
                    source.lines[block.clone()].iter().map(|it| Line { presence: moved, ..it.clone() }).collect();
                confine(source, block, stays);
                source.lines.splice(place..place, copy);
            }
        }
        Some(())
    }
}

fn confine(source: &mut Source, block: Range<usize>, presence: Presence) {
    source.lines[block].iter_mut().for_each(|line| line.presence = presence);
}

fn edit(source: &mut Source, index: usize, text: String) {
    source.lines[index].presence = Presence::Base;
    source.lines.insert(index + 1, Line { presence: Presence::Head, ..Line::new(text) });
}

/// The names and numbers in a text, each with its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = text.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(move |word| (word.as_ptr().addr() - text.as_ptr().addr(), word))
}

fn with_other_digit(text: &str, rng: &mut Rng) -> Option<String> {
    let digits: Vec<_> = words(text).filter_map(|(at, word)| Some((at, word.parse::<u8>().ok()?))).collect();
    let (at, digit) = rng.choice(digits)?;
    Some(format!("{}{}{}", &text[..at], (digit + rng.u8(1..10)) % 10, &text[at + 1..]))
}

fn with_offset(text: &str) -> Option<String> {
    let (before, body) = text.rsplit_once("=> ").filter(|(_, body)| !body.starts_with('{'))?;
    (before.starts_with(' ') || before.contains("=>")).then(|| format!("{before}=> 1 + {body}"))
}

fn kind_of(word: &str) -> Option<&str> {
    let kind = word.trim_end_matches(|it: char| it.is_ascii_digit());
    let mut kinds = KINDS.iter().chain(Theme::ALL.iter().flat_map(|theme| theme.kinds()));
    (kind != word && kinds.any(|it| it.name == kind)).then_some(kind)
}

fn with_other_name(source: &Source, line: &Line, rng: &mut Rng) -> Option<String> {
    let text = &line.text;
    let (at, old) = rng.choice(words(text).filter(|(_, word)| kind_of(word).is_some()).collect::<Vec<_>>())?;
    let all = source.lines.iter().flat_map(|line| words(&line.text)).map(|(_, word)| word);
    let new = rng.choice(all.filter(|word| *word != old && kind_of(word) == kind_of(old)).collect::<Vec<_>>())?;
    let (before, after) = (&text[..at], &text[at + old.len()..]);
    match before {
        "import { " | "export { " if after.starts_with(" }") => Some(format!("{before}{new} as {old}{after}")),
        "const { " | "  " if after.starts_with(" }") => Some(format!("{before}{new}: {old}{after}")),
        "  " if after == "," => Some(format!("{before}{old}: {new}{after}")),
        _ if ["const ", "let ", "var ", "function ", "class "].iter().any(|it| before.ends_with(it)) => None,
        _ => Some(format!("{before}{new}{after}")),
    }
}

/// Keeps an import only in the versions that use it, as an editor would.
fn drop_unused_imports(source: &mut Source) {
    for index in (0..source.lines.len()).rev() {
        let line = &source.lines[index];
        let Some(name) = line.binds.as_deref().filter(|_| line.presence == Presence::Both) else { continue };
        let is_used =
            |absent| source.without(absent).filter(|it| words(&it.text).any(|(_, word)| word == name)).count() > 1;
        match (is_used(Presence::Head), is_used(Presence::Base)) {
            (true, true) => {}
            (true, false) => source.lines[index].presence = Presence::Base,
            (false, true) => source.lines[index].presence = Presence::Head,
            (false, false) => _ = source.lines.remove(index),
        }
    }
}
